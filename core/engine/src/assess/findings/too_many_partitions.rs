//! The partition count exceeds Athena's limits, or the active partition count exceeds Firehose's
//! limit.

use super::{Finding, RuleContext};
use keyheat_aws::athena::{
    MAX_FIREHOSE_ACTIVE_PARTITIONS, MAX_SCANNED_PARTITIONS, MAX_TABLE_PARTITIONS,
};
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let file_layouts = context.workload.get_bucket().list_file_layouts();
    let query_finding = context
        .iter_access_plans()
        .find_map(|(plan_index, access_plan)| {
            let scanned_count = access_plan.plan.athena_scan?.partitions.0;
            let total_count = file_layouts[access_plan.access_pattern.entity.index()]
                .partitions
                .0;
            let summary = match total_count > MAX_TABLE_PARTITIONS {
                true => msg!(
                    "too-many-partitions-table",
                    n = total_count.round(),
                    most = MAX_TABLE_PARTITIONS
                ),
                false => {
                    msg!(
                        "too-many-partitions-scan",
                        read = &access_plan.access_pattern.name,
                        n = scanned_count.round(),
                        most = MAX_SCANNED_PARTITIONS
                    )
                }
            };
            (total_count > MAX_TABLE_PARTITIONS || scanned_count > MAX_SCANNED_PARTITIONS)
                .then(|| Finding::new_estimated(summary).with_access_plan(plan_index, access_plan))
        });
    let active_count = file_layouts
        .iter()
        .map(|file_layout| file_layout.open_partition_count.0.round())
        .find(|active_count| *active_count > MAX_FIREHOSE_ACTIVE_PARTITIONS);
    query_finding.or(active_count.map(|active_count| {
        Finding::new_estimated(msg!(
            "too-many-partitions-firehose",
            n = active_count,
            most = MAX_FIREHOSE_ACTIVE_PARTITIONS
        ))
    }))
}
