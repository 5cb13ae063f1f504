use keyheat_aws::athena::MAX_FIREHOSE_ACTIVE_PARTITIONS;
use keyheat_engine::assess::{FindingKind, Verdict};
use keyheat_engine::plan::ApiOperation;
use keyheat_engine::report::DesignReport;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::Design;
use serde::Deserialize;

/// A challenge's requirements, in addition to an `Ok` verdict and no scans.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ChallengeGoal {
    pub monthly: Option<f64>,
    pub lookups: Option<f64>,
    pub without: Vec<FindingKind>,
    pub cache: bool,
}

impl ChallengeGoal {
    /// Returns each requirement and whether `design` meets it. `initial_design` is the challenge's
    /// starting design.
    pub fn grade_design(
        &self,
        initial_design: &Design,
        design: &Design,
        report: &DesignReport,
    ) -> Vec<(Message, bool)> {
        let mut results = vec![
            (msg!("goal-holds"), report.verdict == Verdict::Ok),
            (
                msg!("goal-no-scan"),
                report
                    .traffic
                    .iter()
                    .all(|access_pattern| access_pattern.plan != ApiOperation::Scan),
            ),
        ];
        if let Some(max) = self.lookups {
            let reads = report.traffic.iter().filter(|access_pattern| {
                matches!(
                    access_pattern.plan,
                    ApiOperation::Get | ApiOperation::Query | ApiOperation::List
                )
            });
            let actual = reads
                .map(|access_pattern| access_pattern.lookups.0)
                .fold(0.0, f64::max);
            results.push((
                msg!("goal-lookups", most = max, now = actual),
                actual <= max,
            ));
        }
        if let Some(max) = self.monthly {
            let actual = report.monthly_cost.total.0;
            results.push((
                msg!(
                    "goal-monthly",
                    most = formatting::format_dollars(max),
                    now = formatting::format_dollars(actual)
                ),
                actual <= max,
            ));
        }
        for kind in &self.without {
            let is_absent = report.findings.iter().all(|finding| finding.id != *kind);
            results.push((msg!("goal-without", finding = kind.get_title()), is_absent));
        }
        // Batching hides the request rate, but needs one buffer for each prefix that it writes to.
        let open_prefix_count: f64 = report
            .stores
            .iter()
            .flat_map(|store| &store.datasets)
            .map(|(layout, _)| layout.open_partition_count.0)
            .sum();
        if open_prefix_count > MAX_FIREHOSE_ACTIVE_PARTITIONS {
            let condition = msg!(
                "goal-open-prefixes",
                most = MAX_FIREHOSE_ACTIVE_PARTITIONS,
                now = open_prefix_count.round()
            );
            results.push((condition, false));
        }
        // A cache, a warm bucket and a ramp change the workload conditions, not the keys, so their
        // requirements are added to `results` only if violated.
        let is_warm = |design: &Design| design.as_bucket().map(|bucket| bucket.warm);
        if !self.cache && design.cache.iter().any(|(_, ratio)| *ratio > 0.0) {
            results.push((msg!("goal-no-cache"), false));
        }
        if is_warm(design) != is_warm(initial_design)
            || design.ramp != initial_design.ramp
            || design.ttl != initial_design.ttl
        {
            results.push((msg!("goal-same-start"), false));
        }
        results
    }
}
