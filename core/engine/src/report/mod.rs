//! Plain data derived from an assessment: the report that both front ends display, and the page's
//! chart data.

mod arithmetic;
mod bands;
mod calculation;
mod capacity_plan;
mod charts;
mod data;
mod day_prefix;
mod headline;
mod inspect;
mod item_view;
mod items;
mod json;
mod key_counts;
mod metrics;
mod observed;
mod request;
mod series;

pub use calculation::{Calculation, CalculationRow, Figure, Operator, ValueFormat};
pub use capacity_plan::{CapacityPlan, CapacityPlanKind};
pub use charts::{ChartData, KeyFractions, PartitionBar, PartitionFrame, StoreChart};
pub use data::{DataSummary, FieldSummary};
pub use inspect::{Inspection, InspectionQuery, PartitionMetric, PrefixEntry, inspect_assessment};
pub use item_view::{
    ItemUsage, ItemView, ItemViewCollection, ItemViewEntity, ItemViewItem, ItemViewQuery,
    build_item_view,
};
pub use items::ItemTable;
pub use json::format_json;
pub use key_counts::{KeyCount, KeyCounts};
pub use metrics::{LimitReport, Metric};
pub use observed::{
    Agreement, FIT_TOLERANCE, ObservedComparison, PredictedMetrics, SeriesDistance,
    compare_observed_metrics, compute_units_per_operation, count_events_per_operation,
};
pub use series::ThroughputSeries;

use crate::assess::{
    Assessment, AssessmentInput, Cost, Finding, Forecast, Verdict, find_breaking_point,
};
use crate::plan::{AccessPlan, ApiOperation, AthenaScan, FileLayout, StoreKind, Workload};
use crate::simulate::{Backoff, Bottleneck, RetryDelay};
use headline::{build_load_headline, build_summary};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_units::{
    Access, AccessPatternId, Bytes, Dollars, Fraction, ItemCount, OpsPerSecond, PerAccess,
    RateFactor, RequestCount, Seconds, StoreId, Units,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DesignReport {
    pub name: String,
    pub verdict: Verdict,
    pub headline: Message,
    pub summary: Message,
    /// For a `Broken` verdict, the headline for the throughput result.
    pub under_load: Option<Message>,
    pub throttle_chance: Fraction,
    /// The factor by which all rates can be multiplied before the reported placement throttles.
    pub headroom: Option<RateFactor>,
    pub limit: Option<LimitReport>,
    /// The rate at which `limit` is reached.
    pub breaks_at: Option<OpsPerSecond>,
    /// Names of the operations whose rates sum to `breaks_at`, in descending order of rate.
    pub breaks_on: Vec<String>,
    /// The fractions of reads and of writes that exceeded a limit in the run, before any retry.
    pub throttled_fractions: PerAccess<Fraction>,
    pub placement: u64,
    pub billing_mode: Message,
    pub monthly_cost: Cost,
    /// See `complete_forecast`.
    pub forecast: Forecast,
    pub findings: Vec<Finding>,
    pub remarks: Vec<Message>,
    pub stores: Vec<StoreReport>,
    pub traffic: Vec<AccessPatternReport>,
    /// Empty unless this is the first design of a scenario that has `[[observed]]`.
    pub observed: Vec<ObservedComparison>,
    pub calculations: Vec<(Figure, Calculation)>,
    /// `None` unless a front end has added the advisor's plans.
    pub capacity_plans: Option<Vec<CapacityPlan>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoreReport {
    pub name: String,
    /// `name`, with the table and the Region if they are needed to identify the store.
    pub label: String,
    pub role: StoreKind,
    /// The name of the table or the bucket.
    pub table: String,
    pub region: String,
    pub is_replica: bool,
    pub rows: usize,
    pub distinct_keys: usize,
    pub overwritten: usize,
    /// Number of rows with no valid key. For an index, the number of unindexed rows.
    pub without_key: usize,
    pub top_keys: Vec<KeyCount>,
    /// Sum of the row weights, in the same unit as `top_keys`.
    pub sample_weight: f64,
    /// Partition count at the start of each minute.
    pub partitions: Vec<usize>,
    /// Item count at production scale, at the start of the run.
    pub items: ItemCount,
    pub bytes: Bytes,
    /// For a bucket, each entity's file layout, and a message on whether a lifecycle rule can
    /// select one day by prefix.
    pub datasets: Vec<(FileLayout, Option<Message>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessPatternReport {
    pub name: String,
    pub plan: ApiOperation,
    pub store: String,
    /// The formatted AWS request for one example row of the sample.
    pub request: String,
    /// The index that a read uses.
    pub index: Option<String>,
    pub requests: RequestCount,
    /// The number of `requests` after batching.
    pub api_calls: RequestCount,
    pub lookups: RequestCount,
    pub units: Units,
    pub bytes: Bytes,
    pub items_read: ItemCount,
    pub items_returned: ItemCount,
    /// Number of table items or objects fetched for attributes that are missing from the index or
    /// the listing.
    pub items_fetched: ItemCount,
    pub scanned: Option<AthenaScan>,
    pub query_cost: Option<Dollars>,
    /// The means of each minute. `served` includes operations that succeed at a retry, and `failed`
    /// has those whose last attempt is throttled.
    pub served: Vec<OpsPerSecond>,
    pub attempts: Vec<OpsPerSecond>,
    pub failed: Vec<OpsPerSecond>,
    /// The fraction of the operations that exceed a limit, before any retry.
    pub throttled_fraction: Fraction,
    /// The fraction of the operations that do not fail.
    pub served_fraction: Fraction,
    pub retry_delay: RetryDelay,
    pub retry_policy: Message,
    pub reasons: Vec<String>,
    /// For a bulk load, its duration.
    pub finishes_after: Option<Seconds>,
}

/// Rounds `value` to 10 significant digits, which removes floating-point noise from the JSON.
fn round_report_value(value: f64) -> f64 {
    formatting::round_to_significant_digits(value, 10)
}

/// Rounds each of `rates` to ten significant digits. A week has 10,080 of them, so this avoids the
/// text conversion of `round_report_value`.
fn round_rates(rates: &[OpsPerSecond]) -> Vec<OpsPerSecond> {
    let round_rate = |rate: &OpsPerSecond| {
        let mut scale = 1e12;
        while rate.0 * scale >= 1e10 && scale > 1.0 {
            scale /= 10.0;
        }
        OpsPerSecond((rate.0 * scale).round() / scale)
    };
    rates.iter().map(round_rate).collect()
}

fn describe_retry_policy(access_plan: &AccessPlan, backoff: &Backoff) -> Message {
    let attempts = f64::from(backoff.attempt_count);
    let base = formatting::format_duration(backoff.base_delay.0);
    let description = match backoff.client_count.map(f64::from) {
        _ if backoff.attempt_count == 1 => msg!("retry-description-none"),
        Some(clients) => msg!(
            "retry-description-quota",
            attempts = attempts,
            base = base,
            clients = clients
        ),
        None => msg!("retry-description", attempts = attempts, base = base),
    };
    match access_plan.access_pattern.retry == Some(keyheat_scenario::RetryPolicy::default()) {
        true => msg!("retry-description-assumed", description = description),
        false => description,
    }
}

fn build_access_pattern_report(
    input: AssessmentInput,
    assessment: &Assessment,
    plan_index: AccessPatternId,
    access_plan: &AccessPlan,
) -> AccessPatternReport {
    let trace = &assessment.trace;
    let plan = &access_plan.plan;
    let workload = &assessment.workload;
    let callers = &trace.callers[plan_index];
    let first_served_fraction = trace.compute_served_fraction(plan_index);
    let throttle_events = trace
        .steps
        .iter()
        .flat_map(|step| &step.throttled)
        .filter(|throttled| throttled.plan_index == plan_index);
    let mut reasons = Vec::new();
    for throttled in throttle_events {
        if !reasons.contains(&throttled.reason) {
            reasons.push(throttled.reason);
        }
    }
    let mut reasons: Vec<String> = reasons
        .into_iter()
        .map(|reason| reason.format_aws_name(&workload.stores[reason.store].role))
        .collect();
    reasons.stable_sort();
    reasons.dedup();
    AccessPatternReport {
        name: access_plan.access_pattern.name.clone(),
        plan: plan.method,
        store: workload.stores[plan.store].name.clone(),
        request: request::format_request(workload, access_plan),
        index: std::iter::once(access_plan)
            .chain(&access_plan.steps)
            .map(|step| &workload.stores[step.plan.store])
            .find(|store| store.is_index())
            .map(|store| store.name.clone()),
        requests: RequestCount(round_report_value(plan.requests.0)),
        api_calls: RequestCount(round_report_value(access_plan.count_api_calls().0)),
        lookups: RequestCount(round_report_value(plan.lookups.0)),
        units: Units(round_report_value(plan.units.0)),
        bytes: Bytes(round_report_value(plan.bytes.0)),
        items_read: ItemCount(round_report_value(plan.items_read.0)),
        items_returned: ItemCount(round_report_value(plan.items_returned.0)),
        items_fetched: ItemCount(round_report_value(plan.items_fetched.0)),
        scanned: plan.athena_scan,
        query_cost: plan
            .athena_scan
            .map(|_| Cost::compute_query_cost(&input.inputs.prices, access_plan))
            .map(|cost| cost.scan + cost.requests),
        served: round_rates(&callers.served),
        attempts: round_rates(&callers.attempts),
        failed: round_rates(&callers.failed),
        throttled_fraction: Fraction(round_report_value((1.0 - first_served_fraction.0).max(0.0))),
        served_fraction: Fraction(round_report_value(match access_plan.load_row_count {
            Some(_) => first_served_fraction.0,
            None => (1.0 - callers.failed_fraction.0).max(0.0),
        })),
        retry_delay: callers.delay,
        retry_policy: describe_retry_policy(access_plan, &callers.backoff),
        reasons,
        finishes_after: trace.outcome.finish_times[plan_index],
    }
}

fn list_bottleneck_operations(workload: &Workload, bottleneck: &Bottleneck) -> Vec<String> {
    let demands = workload.iter_store_demands(bottleneck.reason.store, bottleneck.reason.access);
    let mut access_plans: Vec<&AccessPlan> = demands
        .map(|(access_plan, _)| &workload.access_plans[access_plan])
        .collect();
    access_plans.dedup_by(|left, right| std::ptr::eq(*left, *right));
    access_plans.stable_sort_by(|left, right| {
        right
            .rate
            .get_rate_at(bottleneck.time.0)
            .total_cmp(&left.rate.get_rate_at(bottleneck.time.0))
    });
    access_plans
        .iter()
        .map(|access_plan| access_plan.access_pattern.name.clone())
        .collect()
}

impl DesignReport {
    /// True if the verdict is `Ok` but a finding reports avoidable cost.
    pub fn is_wasteful(&self) -> bool {
        self.verdict == Verdict::Ok && self.findings.iter().any(Finding::is_waste)
    }

    /// Simulates the later months of `forecast`, and adds a remark if growth causes throttling.
    pub fn complete_forecast(
        &mut self,
        design: &keyheat_scenario::Design,
        assessment: &Assessment,
    ) {
        if !self.forecast.is_complete {
            self.forecast
                .simulate_months(design, assessment, self.headroom);
            let limit = self
                .forecast
                .limit
                .as_ref()
                .filter(|limit| limit.verdict != Verdict::Broken);
            self.remarks
                .extend(limit.map(|limit| limit.summary.clone()));
        }
    }

    pub fn new(
        input: AssessmentInput,
        assessment: &Assessment,
        store_key_counts: &[KeyCounts],
    ) -> Self {
        let workload = &assessment.workload;
        let trace = &assessment.trace;
        let breaking_point = find_breaking_point(assessment, None);
        let leading_limit = metrics::find_leading_limit(assessment, breaking_point.as_ref());
        let bottleneck = leading_limit.as_ref();
        let build_store_report = |(store_index, key_counts): (StoreId, &KeyCounts)| {
            let planned_store = &workload.stores[store_index];
            let host_store = workload.stores[store_index].get_physical_store(store_index);
            let sum_statistic = |get_value: fn(&crate::keys::KeyStatistics) -> usize| {
                planned_store
                    .list_data_entities()
                    .iter()
                    .map(|stored_entity| get_value(&stored_entity.statistics))
                    .sum()
            };
            StoreReport {
                name: planned_store.name.clone(),
                label: workload.format_store_label(store_index),
                role: planned_store.get_kind(),
                table: planned_store.table_name.clone(),
                region: planned_store.region.clone(),
                is_replica: planned_store.is_replica(),
                rows: sum_statistic(|statistics| statistics.row_count),
                distinct_keys: key_counts.distinct_count,
                overwritten: sum_statistic(|statistics| statistics.overwritten_count),
                without_key: sum_statistic(|statistics| statistics.rejected_count),
                top_keys: key_counts.top_keys.clone(),
                sample_weight: round_report_value(planned_store.compute_sample_weight()),
                partitions: (0..trace.get_minute_count())
                    .map(|minute| {
                        trace
                            .find_step(minute as f64 * Seconds::MINUTE)
                            .partition_counts[host_store]
                    })
                    .collect(),
                items: ItemCount(planned_store.get_item_count().0.round()),
                bytes: Bytes(planned_store.get_total_bytes().0.round()),
                datasets: planned_store
                    .list_file_layouts()
                    .into_iter()
                    .zip(
                        planned_store
                            .stored_entities
                            .iter()
                            .map(day_prefix::describe_lifecycle_rules),
                    )
                    .collect(),
            }
        };
        let observed = observed::get_design_series(input);
        let is_broken = assessment.verdict == Verdict::Broken;
        Self {
            name: input.design.name.clone(),
            verdict: assessment.verdict,
            headline: if is_broken {
                msg!(
                    "headline-broken",
                    fault = assessment.findings[0].get_title()
                )
            } else {
                build_load_headline(assessment)
            },
            summary: build_summary(input, assessment, bottleneck),
            under_load: (is_broken && !assessment.bottlenecks.is_empty())
                .then(|| build_load_headline(assessment)),
            throttle_chance: assessment.placement_summary.throttle_probability,
            forecast: Forecast::new(
                input,
                assessment,
                breaking_point
                    .as_ref()
                    .map(|bottleneck| bottleneck.headroom.0)
                    .map(RateFactor),
            ),
            headroom: breaking_point
                .map(|bottleneck| round_report_value(bottleneck.headroom.0))
                .map(RateFactor),
            limit: bottleneck.map(|bottleneck| LimitReport {
                store: bottleneck.reason.store,
                access: bottleneck.reason.access,
                kind: bottleneck.reason.limit,
                time: bottleneck.time.min(trace.duration),
                headroom: RateFactor(round_report_value(bottleneck.headroom.0)),
            }),
            breaks_at: bottleneck.map(|bottleneck| {
                OpsPerSecond(round_report_value(
                    bottleneck.headroom.0 * bottleneck.rate.0,
                ))
            }),
            breaks_on: bottleneck.map_or(Vec::new(), |bottleneck| {
                list_bottleneck_operations(workload, bottleneck)
            }),
            throttled_fractions: PerAccess::from_fn(|access| {
                let fraction = assessment.compute_throttled_fraction(|access_plan| {
                    access_plan.access_pattern.op.is_read() == (access == Access::Read)
                });
                Fraction(round_report_value(fraction.0))
            }),
            billing_mode: metrics::describe_billing_mode(input.design),
            calculations: arithmetic::list_calculations(input, assessment, bottleneck),
            capacity_plans: None,
            placement: trace.placement.number,
            monthly_cost: assessment.cost.clone(),
            findings: assessment.findings.clone(),
            remarks: [
                assessment.remarks.clone(),
                observed::list_uncompared_remarks(observed, input.design, trace.duration),
            ]
            .concat(),
            observed: compare_observed_metrics(observed, input.design, workload, trace),
            stores: workload
                .stores
                .ids()
                .zip(store_key_counts)
                .map(build_store_report)
                .collect(),
            traffic: workload
                .access_plans
                .iter_enumerated()
                .map(|(plan_index, access_plan)| {
                    build_access_pattern_report(input, assessment, plan_index, access_plan)
                })
                .collect(),
        }
    }
}
