//! No key supports a read, and no sparse index contains only the requested rows.

use super::{Finding, RuleContext};
use crate::plan::{AccessPlan, ApiOperation, RequestPlan, Service, Workload};
use keyheat_messages::{Message, msg};
use keyheat_units::AccessPatternId;

impl Workload {
    /// Iterates over the steps that scan because no key supports them.
    pub fn iter_scans(&self) -> impl Iterator<Item = (AccessPatternId, &AccessPlan)> {
        // A Scan of a sparse index that contains only the requested rows reads the same items as a
        // Query.
        let reads_only_matches = |plan: &RequestPlan| {
            self.stores[plan.store].is_index()
                && !plan.lookup.parameter_fields.is_empty()
                && plan.items_read <= plan.items_returned * 1.01
        };
        self.iter_steps().filter(move |(_, access_plan)| {
            access_plan.plan.method == ApiOperation::Scan && !reads_only_matches(&access_plan.plan)
        })
    }

    /// `read` is the name of the access pattern that `access_plan` is a step of.
    pub fn describe_scan(&self, access_plan: &AccessPlan, read: &str) -> Message {
        let items = access_plan.plan.items_read.0.round();
        match self.service {
            Service::S3 => msg!(
                "needs-scan-bucket",
                read = read,
                items = items,
                requests = access_plan.plan.requests.0
            ),
            Service::DynamoDb => msg!(
                "needs-scan-summary",
                read = read,
                items = items,
                units = access_plan.plan.units.0
            ),
        }
    }
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let (plan_index, access_plan) = context.workload.iter_scans().next()?;
    let summary = (context.workload).describe_scan(access_plan, &access_plan.access_pattern.name);
    Some(Finding::new_certain(summary).with_access_plan(plan_index, access_plan))
}
