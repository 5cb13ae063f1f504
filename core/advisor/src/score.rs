//! The metrics by which designs are compared, and the definition of an improvement.

use super::TrafficSource;
use keyheat_engine::assess::{Assessment, Verdict};
use keyheat_engine::plan::{AccessPlan, ApiOperation, Service, Workload};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use serde::{Deserialize, Serialize};

/// Target throttle probability of a fix, which leaves a margin below the `risky` threshold.
pub(super) const TARGET_THROTTLE_PROBABILITY: f64 = 0.02;
/// Costs and request counts within this ratio of each other count as equal.
const TOLERANCE: f64 = 1.02;
/// The smallest change in the monthly cost that affects a recommendation, in dollars.
pub(super) const MIN_MONTHLY_DOLLARS: f64 = 20.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DesignScore {
    pub verdict: Verdict,
    pub throttle_probability: f64,
    pub throttled_fraction: f64,
    /// Number of reads that no key serves.
    pub scan_count: usize,
    /// Number of findings, excluding informational cost findings.
    pub issue_count: usize,
    /// Maximum number of lookups for one read.
    pub fan_out: f64,
    /// Sum over all read access patterns of the request count per operation.
    pub read_requests: f64,
    /// The mean request count of one operation, weighted by the rates of the access patterns.
    pub requests_per_operation: f64,
    pub index_count: usize,
    pub monthly_dollars: f64,
    pub load_seconds: Option<f64>,
}

pub(super) fn is_materially_less(value: f64, other: f64) -> bool {
    value * TOLERANCE + 0.01 < other
}

/// Returns true if the monthly saving exceeds both 20% of `before` and $20.
pub(super) fn is_significant_saving(before: f64, after: f64) -> bool {
    before - after > (0.2 * before).max(MIN_MONTHLY_DOLLARS)
}

/// Returns true if `access_plan` is a Scan. A Scan of a sparse index that contains only matching
/// items is excluded, because its cost equals that of a Query.
pub(super) fn is_scan(workload: &Workload, access_plan: &AccessPlan) -> bool {
    let plan = &access_plan.plan;
    let reads_only_matches = workload.stores[plan.store].is_index()
        && !plan.lookup.parameter_fields.is_empty()
        && plan.items_read.0 <= 1.01 * plan.items_returned.0;
    plan.method == ApiOperation::Scan && !reads_only_matches
}

pub(super) fn count_scans(workload: &Workload) -> usize {
    workload
        .iter_step_plans()
        .filter(|access_plan| is_scan(workload, access_plan))
        .count()
}

/// Returns true if `access_plan` is a scan or listing that returns at least 90% of the items read.
/// No key design reduces its cost.
pub(super) fn is_full_read(access_plan: &AccessPlan) -> bool {
    /// At or below this item count, a keyed read returns most items only because the store is
    /// small.
    const MIN_ITEMS: f64 = 100.0;
    let plan = &access_plan.plan;
    matches!(plan.method, ApiOperation::Scan | ApiOperation::List)
        && plan.items_returned.0 >= 0.9 * plan.items_read.0
        && (access_plan.access_pattern.by.is_empty() || plan.items_read.0 > MIN_ITEMS)
}

pub(super) fn is_avoidable_scan(workload: &Workload, access_plan: &AccessPlan) -> bool {
    is_scan(workload, access_plan) && !is_full_read(access_plan)
}

/// Returns true if a keyed read in `before` is a scan in `after`, or if a single-item read requires
/// several lookups in `after`. A sharded counter is exempt, because its read sums all shards.
pub(super) fn degrades_reads(before: &Workload, after: &Workload) -> bool {
    before
        .iter_step_plans()
        .zip(after.iter_step_plans())
        .any(|(old, new)| {
            let is_random_sharded = || {
                let key = &after
                    .get_base_entity(new.access_pattern.entity)
                    .key_schema
                    .pk;
                after.service == Service::DynamoDb
                    && key.iter_placeholders().any(|placeholder| {
                        placeholder.field.is_none() && placeholder.get_shard_counts().is_some()
                    })
            };
            let starts_scanning = !is_scan(before, old) && is_scan(after, new);
            let starts_fan_out = old.plan.method == ApiOperation::Get
                && old.plan.lookups.0 < 1.5
                && new.plan.lookups.0 >= 1.5;
            starts_scanning || (starts_fan_out && !is_random_sharded())
        })
}

fn compute_requests_per_operation(workload: &Workload) -> f64 {
    let plans = workload.access_plans.iter();
    let total_rate: f64 = plans.clone().map(|it| it.mean_rate.0).sum();
    let request_rate: f64 = plans.map(|it| it.mean_rate.0 * it.plan.requests.0).sum();
    request_rate / total_rate.max(f64::MIN_POSITIVE)
}

impl DesignScore {
    pub fn from_assessment(assessment: &Assessment) -> Self {
        let workload = &assessment.workload;
        let iter_reads = || {
            workload
                .iter_step_plans()
                .filter(|access_plan| access_plan.access_pattern.op.is_read())
        };
        Self {
            verdict: assessment.verdict,
            throttle_probability: assessment.placement_summary.throttle_probability.0,
            throttled_fraction: assessment.compute_throttled_fraction(|_| true).0,
            scan_count: count_scans(workload),
            issue_count: assessment
                .findings
                .iter()
                .filter(|finding| !finding.is_informational())
                .count(),
            fan_out: iter_reads()
                .map(|access_plan| access_plan.plan.lookups.0)
                .fold(0.0, f64::max),
            read_requests: iter_reads()
                .map(|access_plan| access_plan.plan.requests.0)
                .sum(),
            requests_per_operation: compute_requests_per_operation(workload),
            index_count: workload.iter_index_ids().count(),
            monthly_dollars: assessment.cost.total.0,
            load_seconds: assessment
                .trace
                .outcome
                .finish_times
                .iter()
                .flatten()
                .map(|time| time.0)
                .reduce(f64::max),
        }
    }

    /// Returns `(verdict, scan_count)`. Lower is better.
    pub(super) fn get_severity(&self) -> (Verdict, usize) {
        (self.verdict, self.scan_count)
    }

    /// Returns true if the verdict is `ok` but `throttle_probability` exceeds
    /// `TARGET_THROTTLE_PROBABILITY`.
    pub(super) fn is_marginal(&self) -> bool {
        self.verdict == Verdict::Ok && self.throttle_probability > TARGET_THROTTLE_PROBABILITY
    }

    /// Returns true if `self` resolves an issue of `other`. A lower `issue_count` qualifies only if
    /// `monthly_dollars` does not increase, since the cost has otherwise been shifted, not
    /// eliminated.
    pub fn is_less_severe_than(&self, other: &Self) -> bool {
        if self.get_severity() != other.get_severity() {
            return self.get_severity() < other.get_severity();
        }
        match self.verdict {
            Verdict::Ok => {
                self.issue_count < other.issue_count
                    && !is_materially_less(other.monthly_dollars, self.monthly_dollars)
            }
            Verdict::Broken => false,
            _ => {
                self.throttled_fraction < 0.5 * other.throttled_fraction
                    || self.throttle_probability < 0.5 * other.throttle_probability
            }
        }
    }

    /// Returns true if `self` improves on `before` enough to be recommended.
    pub fn is_improvement_over(&self, before: &Self, traffic_source: TrafficSource) -> bool {
        if self.is_less_severe_than(before) {
            return true;
        }
        if self.get_severity() != before.get_severity() || self.verdict != Verdict::Ok {
            return false;
        }
        let is_cheaper = is_significant_saving(before.monthly_dollars, self.monthly_dollars)
            || (self.index_count < before.index_count
                && self.monthly_dollars < before.monthly_dollars);
        let has_fewer_requests = self.read_requests < 0.5 * before.read_requests
            && !is_materially_less(before.monthly_dollars, self.monthly_dollars)
            && self.monthly_dollars < before.monthly_dollars + MIN_MONTHLY_DOLLARS;
        (is_cheaper && traffic_source == TrafficSource::Stated)
            || has_fewer_requests
            || self.has_faster_load_than(before)
    }

    fn has_faster_load_than(&self, other: &Self) -> bool {
        self.load_seconds
            .zip(other.load_seconds)
            .is_some_and(|(seconds, other)| seconds < 0.8 * other)
    }

    /// Describes the improvements over `before`, and any change in monthly cost or index count.
    pub(super) fn describe_improvements(&self, before: &Self) -> Vec<Message> {
        let mut gains = Vec::new();
        if self.verdict != before.verdict {
            gains.push(msg!(
                "gain-verdict",
                before = before.verdict.get_label(),
                after = self.verdict.get_label()
            ));
        } else if self.verdict != Verdict::Ok {
            let [before, after] =
                [before, self].map(|score| formatting::format_percent(score.throttled_fraction));
            gains.push(msg!("gain-throttled", before = before, after = after));
        }
        if self.scan_count < before.scan_count {
            gains.push(msg!(
                "gain-scans",
                before = before.scan_count,
                after = self.scan_count
            ));
        } else if self.verdict == before.verdict && self.issue_count < before.issue_count {
            gains.push(msg!(
                "gain-findings",
                before = before.issue_count,
                after = self.issue_count
            ));
        }
        if self.index_count != before.index_count {
            gains.push(msg!(
                "gain-indexes",
                before = before.index_count,
                after = self.index_count
            ));
        }
        if is_materially_less(self.read_requests, before.read_requests) {
            gains.push(msg!(
                "gain-requests",
                before = before.read_requests,
                after = self.read_requests
            ));
        }
        if self.has_faster_load_than(before) {
            let [before, after] = [before, self]
                .map(|score| formatting::format_duration(score.load_seconds.unwrap_or(0.0)));
            gains.push(msg!("gain-load", before = before, after = after));
        }
        let [old_cost, new_cost] =
            [before, self].map(|score| formatting::format_dollars(score.monthly_dollars));
        if old_cost != new_cost {
            gains.push(msg!("gain-cost", before = old_cost, after = new_cost));
        }
        gains
    }
}
