//! Explains findings that no key design can resolve.

use super::DesignEvaluator;
use super::capacity_repairs::is_cacheable;
use super::counter::is_increment;
use super::fields::EntityFields;
use super::score::{is_avoidable_scan, is_full_read, is_scan};
use keyheat_engine::assess::{Assessment, FindingKind};
use keyheat_engine::plan::{Access, AccessPlan, ApiOperation, Service};
use keyheat_engine::simulate::LimitKind;
use keyheat_engine::units::AccessPatternId;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{Design, OperationKind, Volume, VolumeInput};

/// Explains an `Overwrite` finding that only a random key would resolve, if an update or delete
/// could not compute that key.
fn explain_missing_identity(
    evaluator: &DesignEvaluator,
    assessment: &Assessment,
) -> Option<Message> {
    assessment.get_finding(FindingKind::Overwrite)?;
    let mut stored_entities = assessment.workload.iter_base_entities();
    stored_entities.find_map(|stored_entity| {
        let fields = EntityFields::new(evaluator, stored_entity.entity);
        let write = fields.find_update_or_delete()?;
        let entity = &fields.population.sample.name;
        fields
            .format_tiebreaker(Some(&stored_entity.key_schema))
            .is_none()
            .then(|| msg!("dead-end-identity", entity = entity, write = &write.name))
    })
}

/// Whether a strongly consistent read that no key serves scans a table whose reads exceed a limit.
fn is_throttled_by_consistent_scan(assessment: &Assessment) -> bool {
    let workload = &assessment.workload;
    workload.iter_step_plans().any(|step| {
        step.access_pattern.consistent
            && is_avoidable_scan(workload, step)
            && assessment.bottlenecks.iter().any(|bottleneck| {
                let reason = bottleneck.reason;
                (reason.store, reason.access) == (step.plan.store, Access::Read)
                    && bottleneck.headroom.0 < 1.0
            })
    })
}

/// Returns the reason that no fix or search result has the verdict `ok`.
pub(super) fn explain_unfixable_design(
    evaluator: &DesignEvaluator,
    assessment: &Assessment,
) -> Message {
    let workload = &assessment.workload;
    if let Some(reason) = explain_missing_identity(evaluator, assessment) {
        return reason;
    }
    let hot_update = assessment
        .hot_keys
        .iter()
        .filter(|hot_key| {
            !workload.stores[hot_key.store].is_index() && hot_key.get_hot_item().is_some()
        })
        .map(|hot_key| &hot_key.get_step(workload).access_pattern)
        .find(|pattern| {
            pattern.op == OperationKind::Update
                && !is_increment(EntityFields::new(evaluator, pattern.entity), pattern)
        });
    let exceeds_quota = |access: Access| {
        assessment.bottlenecks.iter().any(|bottleneck| {
            let reason = bottleneck.reason;
            (reason.limit, reason.access) == (LimitKind::Quota, access)
                && bottleneck.headroom.0 < 1.0
        })
    };
    let hot_reads = assessment
        .hot_keys
        .iter()
        .filter(|hot_key| hot_key.access == Access::Read && hot_key.get_hot_item().is_some());
    let uncacheable_read = hot_reads
        .map(|hot_key| &hot_key.get_step(workload).access_pattern)
        .find(|read| !is_cacheable(read));
    let has_consistent_scan = workload.iter_step_plans().any(|access_plan| {
        access_plan.plan.method == ApiOperation::Scan && access_plan.access_pattern.consistent
    });
    match (
        assessment.findings.first().map(|finding| finding.id),
        uncacheable_read,
    ) {
        (Some(FindingKind::InvalidKey), _) => msg!("dead-end-item"),
        (Some(FindingKind::ItemGrowth), _) => msg!("dead-end-item-growth"),
        (_, Some(read)) => msg!("dead-end-consistent", read = &read.name),
        _ if workload.service == Service::S3 => msg!("dead-end-bucket"),
        _ if let Some(update) = hot_update => msg!("dead-end-update", write = &update.name),
        (Some(FindingKind::TransactionConflict), _) => msg!("dead-end-conflict"),
        (Some(FindingKind::LsiLimit), _) => msg!("dead-end-lsi"),
        (Some(FindingKind::NeedsScan), _) if has_consistent_scan => msg!("dead-end-scan"),
        _ if is_throttled_by_consistent_scan(assessment) && !exceeds_quota(Access::Write) => {
            msg!("dead-end-scan")
        }
        _ if Access::BOTH.into_iter().any(exceeds_quota) => {
            msg!("dead-end-quota", quota = workload.assumptions.quota)
        }
        _ if workload
            .access_plans
            .iter()
            .any(|access_plan| access_plan.load_row_count.is_some()) =>
        {
            msg!("dead-end-load")
        }
        _ => msg!("dead-end"),
    }
}

/// Returns one message for each scan or costly listing that returns every item that it reads.
pub(super) fn explain_full_reads(assessment: &Assessment) -> Vec<Message> {
    let costly_listing = assessment
        .get_finding(FindingKind::ListingCost)
        .and_then(|finding| finding.access_pattern);
    let explain_read = |(index, access_plan): (AccessPatternId, &AccessPlan)| {
        let read = &access_plan.access_pattern.name;
        let is_flagged =
            is_scan(&assessment.workload, access_plan) || costly_listing == Some(index);
        (is_flagged && is_full_read(access_plan)).then(|| match access_plan.access_pattern.limit {
            _ if assessment.workload.service == Service::S3 => {
                msg!(
                    "full-read-bucket",
                    read = read,
                    requests = access_plan.plan.requests.0
                )
            }
            Some(_) => msg!(
                "full-read-limited",
                read = read,
                units = access_plan.plan.units.0
            ),
            None => msg!(
                "full-read-table",
                read = read,
                units = access_plan.plan.units.0
            ),
        })
    };
    assessment
        .workload
        .access_plans
        .iter_enumerated()
        .filter_map(explain_read)
        .collect()
}

/// Returns one message for each entity in batched files whose `count`, time span and insert rate
/// are inconsistent, since the file sizes depend on them.
pub(super) fn explain_inconsistent_volumes(
    evaluator: &DesignEvaluator,
    design: &Design,
) -> Vec<Message> {
    if design
        .as_bucket()
        .is_none_or(|bucket| bucket.files.is_none())
    {
        return Vec::new();
    }
    let samples = evaluator
        .populations
        .iter()
        .map(|population| &population.sample);
    samples
        .enumerate()
        .filter(|(_, sample)| sample.has_timestamp())
        .filter_map(|(entity, sample)| {
            Volume::from_measurements(
                &evaluator.inputs,
                entity,
                sample.count.0,
                sample.get_span_seconds().0,
            )
        })
        .filter(|volume| !volume.is_consistent())
        .map(|volume| {
            msg!(
                "reconcile-count",
                mismatch = volume.describe_mismatch(),
                count = volume.derive_value(VolumeInput::Count)
            )
        })
        .collect()
}
