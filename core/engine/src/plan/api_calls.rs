//! Counts the API calls that send a step, as batches or a transaction, within AWS's limits.

use super::composition::DesignPlanner;
use super::{AccessPlan, ApiOperation, PlannedRequest, RequestKind, Service, WriteKind};
use keyheat_aws::dynamodb::{
    MAX_BATCH_BYTES, MAX_BATCH_GET_ITEMS, MAX_BATCH_WRITE_ITEMS, MAX_TRANSACTION_ACTIONS,
    MAX_TRANSACTION_BYTES,
};
use keyheat_aws::s3::MAX_DELETE_KEYS;
use keyheat_messages::{formatting, msg};
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{AccessPattern, Diagnostic};
use keyheat_units::{RequestCount, StepId};

/// Returns the number of calls that send a mean of `item_count` items, `max_items` at a time.
fn count_batches(item_count: f64, max_items: f64) -> f64 {
    (item_count / max_items - 1e-9)
        .ceil()
        .min(item_count)
        .max(0.0)
}

impl DesignPlanner<'_> {
    fn get_item_bytes(&self, step: &AccessPlan) -> f64 {
        let entity = step.access_pattern.entity;
        let store = &self.stores[self.stores[step.plan.store].base];
        (store.find_stored_entity(entity)).map_or(0.0, |stored_entity| stored_entity.item_bytes.0)
    }

    /// Returns the number of items of `step` that one BatchGetItem returns.
    fn get_batch_get_size(&self, step: &AccessPlan) -> f64 {
        (MAX_BATCH_BYTES / self.get_item_bytes(step).max(1.0))
            .floor()
            .clamp(1.0, MAX_BATCH_GET_ITEMS)
    }

    /// Returns the API calls of `step` in one operation, if only its follow-up reads are batched.
    pub(crate) fn count_step_calls(&self, step: &AccessPlan) -> f64 {
        let plan = &step.plan;
        let fetched = plan.count_follow_up_reads();
        let calls = match plan.write.as_ref() {
            _ if self.stores[plan.store].get_service() == Service::S3 => plan.requests.0,
            Some(write) if write.kind == WriteKind::Load && !write.is_transaction => {
                plan.requests.0 / MAX_BATCH_WRITE_ITEMS
            }
            _ => plan.requests.0 - fetched + count_batches(fetched, self.get_batch_get_size(step)),
        };
        step.repetitions * calls
    }

    /// Returns the maximum item count per call, or `None` if `step` has no `batch` or no batch API.
    fn find_batch_size(&self, step: &AccessPlan) -> Option<f64> {
        step.access_pattern.batch?;
        let plan = &step.plan;
        let write_kind = plan.write.as_ref().map(|write| write.kind);
        match (self.stores[plan.store].get_service(), write_kind) {
            (Service::DynamoDb, None) if plan.method == ApiOperation::Get => {
                Some(self.get_batch_get_size(step))
            }
            // BatchWriteItem has no conditions, so writes with `miss` are sent one at a time.
            (Service::DynamoDb, Some(_)) if step.access_pattern.miss.0 == 0.0 => {
                Some(MAX_BATCH_WRITE_ITEMS)
            }
            (Service::S3, Some(WriteKind::Delete)) => Some(MAX_DELETE_KEYS),
            _ => None,
        }
    }

    /// Checks `steps`, which `owner` sends `call_count` times as one transaction, against AWS's
    /// limits.
    pub(crate) fn check_transaction(
        &self,
        owner: &AccessPattern,
        steps: &[&AccessPlan],
        call_count: f64,
    ) -> Result<(), Diagnostic> {
        let path = owner.path.join(traffic::TRANSACTION.key);
        let mut actions = 0.0;
        let mut bytes = 0.0;
        for step in steps {
            let store = &self.stores[step.plan.store];
            if store.get_service() == Service::S3 {
                return Err(Diagnostic::new(path, msg!("transaction-needs-table")));
            }
            let read = &step.access_pattern;
            if read.op.is_read() && step.plan.method != ApiOperation::Get {
                let entity = &self.inputs.entities[read.entity.index()].name;
                let cause = msg!("transaction-needs-key", entity = entity);
                return Err(Diagnostic::new(read.path.join(traffic::BY.key), cause));
            }
            let item_count = (step.repetitions / call_count - 1e-9).ceil();
            actions += item_count * step.plan.lookups.0.ceil();
            bytes += item_count * self.get_item_bytes(step);
        }
        let cause = if actions > MAX_TRANSACTION_ACTIONS {
            msg!(
                "transaction-too-many-actions",
                count = actions,
                max = MAX_TRANSACTION_ACTIONS
            )
        } else if bytes > MAX_TRANSACTION_BYTES {
            msg!(
                "transaction-too-large",
                size = formatting::format_bytes(bytes),
                max = formatting::format_bytes(MAX_TRANSACTION_BYTES)
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(path, cause))
    }

    /// Returns the request of a step that shares it with no other.
    pub(crate) fn plan_step_request(
        &self,
        id: StepId,
        step: &AccessPlan,
    ) -> Result<PlannedRequest, Diagnostic> {
        let access_pattern = &step.access_pattern;
        let count = access_pattern.count.unwrap_or(1.0);
        let is_transaction = access_pattern.transaction
            && self.stores[step.plan.store].get_service() == Service::DynamoDb
            && (step.plan.write.is_some() || step.plan.method == ApiOperation::Get);
        if access_pattern.transaction && access_pattern.batch.is_some() {
            self.check_transaction(access_pattern, &[step], count)?;
        }
        let (kind, api_calls) = match self.find_batch_size(step) {
            _ if is_transaction => (RequestKind::Transaction, count),
            Some(size) => {
                let item_count = step.repetitions / count * step.plan.lookups.0;
                let max_items = size as u32;
                (
                    RequestKind::Batch { max_items },
                    count * count_batches(item_count, size),
                )
            }
            None => (RequestKind::Single, self.count_step_calls(step)),
        };
        let steps = vec![id];
        Ok(PlannedRequest {
            kind,
            steps,
            api_calls: RequestCount(api_calls),
        })
    }
}
