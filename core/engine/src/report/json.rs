//! The public JSON format of `keyheat run --json`. Every property name and enum value is defined in
//! this module, so renaming an internal type changes no output. Add properties; never rename them.

mod details;
mod observed;

use super::{AccessPatternReport, DesignReport, LimitReport, StoreReport};
use crate::assess::findings::FindingGroup;
use crate::assess::{Cost, Finding};
use crate::plan::{Access, ApiOperation, StoreKind};
use crate::simulate::LimitKind;
use details::{CapacityPlanV1, FigureV1, convert_capacity_plan, convert_figure};
use keyheat_messages::Catalogue;
use keyheat_units::OpsPerSecond;
use serde::Serialize;

#[derive(Serialize)]
struct DesignV1<'a> {
    name: &'a str,
    verdict: &'static str,
    headline: String,
    summary: String,
    under_load: Option<String>,
    throttle_chance: f64,
    headroom: Option<f64>,
    limit: Option<LimitV1>,
    breaks_at: Option<f64>,
    breaks_on: &'a [String],
    /// Throttled fractions as (read, write).
    refused: (f64, f64),
    placement: u64,
    billing_mode: String,
    monthly_cost: CostV1,
    forecast: Vec<ForecastMonthV1<'a>>,
    forecast_limit: Option<ForecastLimitV1<'a>>,
    findings: Vec<FindingV1<'a>>,
    remarks: Vec<String>,
    stores: Vec<StoreV1<'a>>,
    traffic: Vec<AccessPatternV1<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    observed: Vec<observed::ObservedV1<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    arithmetic: Vec<FigureV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capacity_plans: Option<Vec<CapacityPlanV1>>,
}

#[derive(Serialize)]
struct ForecastMonthV1<'a> {
    month: usize,
    date: &'a str,
    items: f64,
    bytes: f64,
    monthly_cost: f64,
    verdict: &'static str,
}

#[derive(Serialize)]
struct ForecastLimitV1<'a> {
    month: usize,
    date: &'a str,
    verdict: &'static str,
    summary: String,
}

#[derive(Serialize)]
struct LimitV1 {
    store: usize,
    access: &'static str,
    kind: &'static str,
    time: f64,
    headroom: f64,
}

#[derive(Serialize)]
struct RetryDelayV1 {
    p50: f64,
    p99: f64,
}

#[derive(Serialize)]
struct CostV1 {
    throughput: f64,
    storage: f64,
    early_deletion: f64,
    replication: f64,
    backup: f64,
    stream: f64,
    total: f64,
    billed: f64,
    one_off: f64,
    by_operation: Vec<f64>,
    /// (throughput cost, storage cost) for each store.
    by_store: Vec<(f64, f64)>,
    options: Vec<CostOptionV1>,
}

#[derive(Serialize)]
struct CostOptionV1 {
    label: String,
    throughput: f64,
    storage: f64,
    current: bool,
}

#[derive(Serialize)]
struct FindingV1<'a> {
    id: &'static str,
    group: &'static str,
    summary: String,
    certain: bool,
    symptom: bool,
    store: usize,
    access: Option<&'static str>,
    time: Option<f64>,
    line: Option<usize>,
    key: Option<&'a str>,
}

#[derive(Serialize)]
struct StoreV1<'a> {
    name: &'a str,
    role: &'static str,
    table: &'a str,
    region: &'a str,
    rows: usize,
    distinct_keys: usize,
    overwritten: usize,
    without_key: usize,
    top_keys: Vec<KeyCountV1<'a>>,
    sample_weight: f64,
    partitions: &'a [usize],
    items: f64,
    bytes: f64,
    /// Each file layout, with its remark on lifecycle rules.
    datasets: Vec<(FileLayoutV1, Option<String>)>,
}

#[derive(Serialize)]
struct KeyCountV1<'a> {
    key: &'a str,
    rows: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct FileLayoutV1 {
    partitions: f64,
    files: f64,
    file_bytes: f64,
    open_at_once: f64,
}

#[derive(Serialize)]
struct AccessPatternV1<'a> {
    name: &'a str,
    plan: &'static str,
    store: &'a str,
    request: &'a str,
    index: Option<&'a str>,
    requests: f64,
    api_calls: f64,
    items: f64,
    lookups: f64,
    units: f64,
    bytes: f64,
    items_read: f64,
    items_returned: f64,
    items_fetched: f64,
    scanned: Option<AthenaScanV1>,
    dollars_a_query: Option<f64>,
    served: &'a [OpsPerSecond],
    attempts: &'a [OpsPerSecond],
    failed: &'a [OpsPerSecond],
    retry_delay: RetryDelayV1,
    throttled_share: f64,
    served_share: f64,
    reasons: &'a [String],
    finishes_after: Option<f64>,
}

#[derive(Serialize)]
struct AthenaScanV1 {
    partitions: f64,
    files: f64,
    lists: f64,
    pruned: bool,
    folder_span: Option<f64>,
}

fn convert_design<'a>(report: &'a DesignReport, catalogue: &Catalogue) -> DesignV1<'a> {
    let format_message = |message| catalogue.format_message(message);
    let findings = report.findings.iter();
    let stores = report.stores.iter();
    DesignV1 {
        name: &report.name,
        verdict: report.verdict.as_str(),
        headline: format_message(&report.headline),
        summary: format_message(&report.summary),
        under_load: report.under_load.as_ref().map(format_message),
        throttle_chance: report.throttle_chance.0,
        headroom: report.headroom.map(f64::from),
        limit: report.limit.map(convert_limit),
        breaks_at: report.breaks_at.map(f64::from),
        breaks_on: &report.breaks_on,
        refused: (
            report.throttled_fractions.read.0,
            report.throttled_fractions.write.0,
        ),
        placement: report.placement,
        observed: report
            .observed
            .iter()
            .map(observed::convert_comparison)
            .collect(),
        arithmetic: (report.calculations.iter())
            .map(|(figure, calculation)| convert_figure(*figure, calculation, catalogue))
            .collect(),
        capacity_plans: (report.capacity_plans.as_ref()).map(|plans| {
            plans
                .iter()
                .map(|plan| convert_capacity_plan(plan, catalogue))
                .collect()
        }),
        billing_mode: format_message(&report.billing_mode),
        monthly_cost: convert_cost(&report.monthly_cost, catalogue),
        forecast: (report.forecast.months.iter().enumerate())
            .map(|(month, row)| ForecastMonthV1 {
                month,
                date: &row.date,
                items: row.item_count.0,
                bytes: row.bytes.0,
                monthly_cost: super::round_report_value(row.monthly_cost.0),
                verdict: row.verdict.as_str(),
            })
            .collect(),
        forecast_limit: report.forecast.limit.as_ref().map(|limit| ForecastLimitV1 {
            month: limit.month,
            date: &limit.date,
            verdict: limit.verdict.as_str(),
            summary: format_message(&limit.summary),
        }),
        findings: findings
            .map(|finding| convert_finding(finding, catalogue))
            .collect(),
        remarks: report.remarks.iter().map(format_message).collect(),
        stores: stores
            .map(|store| convert_store(store, catalogue))
            .collect(),
        traffic: report.traffic.iter().map(convert_access_pattern).collect(),
    }
}

fn convert_access(access: Access) -> &'static str {
    match access {
        Access::Read => "Read",
        Access::Write => "Write",
    }
}

fn convert_limit(limit: LimitReport) -> LimitV1 {
    LimitV1 {
        store: limit.store.index(),
        access: convert_access(limit.access),
        kind: match limit.kind {
            LimitKind::KeyRange => "partition",
            LimitKind::Provisioned => "provisioned",
            LimitKind::Quota => "quota",
            LimitKind::Maximum => "maximum",
        },
        time: limit.time.0,
        headroom: limit.headroom.0,
    }
}

fn convert_cost(cost: &Cost, catalogue: &Catalogue) -> CostV1 {
    let options = cost.options.iter().map(|option| CostOptionV1 {
        label: catalogue.format_message(&option.label),
        throughput: option.throughput.0,
        storage: option.storage.0,
        current: option.current,
    });
    CostV1 {
        throughput: cost.throughput.0,
        storage: cost.storage.0,
        early_deletion: cost.early_deletion.0,
        replication: cost.replication.0,
        backup: cost.backup.0,
        stream: cost.stream.0,
        total: cost.total.0,
        billed: cost.billed.0,
        one_off: cost.one_off.0,
        by_operation: cost.by_operation.iter().map(|dollars| dollars.0).collect(),
        by_store: cost
            .by_store
            .iter()
            .map(|parts| (parts.throughput.0, parts.storage.0))
            .collect(),
        options: options.collect(),
    }
}

fn convert_finding<'a>(finding: &'a Finding, catalogue: &Catalogue) -> FindingV1<'a> {
    FindingV1 {
        id: finding.id.as_str(),
        group: match finding.group {
            FindingGroup::WrongData => "wrong-data",
            FindingGroup::Throughput => "throughput",
            FindingGroup::Cost => "cost",
        },
        summary: catalogue.format_message(&finding.summary),
        certain: finding.certain,
        symptom: finding.symptom,
        store: finding.store.index(),
        access: finding.access.map(convert_access),
        time: finding.time.map(f64::from),
        line: finding.access_pattern.map(usize::from),
        key: finding.key.as_deref(),
    }
}

fn convert_store<'a>(store: &'a StoreReport, catalogue: &Catalogue) -> StoreV1<'a> {
    let top_keys = store.top_keys.iter().map(|key_count| KeyCountV1 {
        key: &key_count.key,
        rows: key_count.rows,
        bytes: key_count.bytes,
    });
    let datasets = store.datasets.iter().map(|(layout, remark)| {
        let layout = FileLayoutV1 {
            partitions: layout.partitions.0,
            files: layout.files.0,
            file_bytes: layout.file_bytes.0,
            open_at_once: layout.open_partition_count.0,
        };
        (
            layout,
            remark
                .as_ref()
                .map(|remark| catalogue.format_message(remark)),
        )
    });
    StoreV1 {
        name: &store.name,
        role: match store.role {
            StoreKind::Table => "table",
            StoreKind::Gsi => "gsi",
            StoreKind::Lsi => "lsi",
            StoreKind::Bucket => "bucket",
        },
        table: &store.table,
        region: &store.region,
        rows: store.rows,
        distinct_keys: store.distinct_keys,
        overwritten: store.overwritten,
        without_key: store.without_key,
        top_keys: top_keys.collect(),
        sample_weight: store.sample_weight,
        partitions: &store.partitions,
        items: store.items.0,
        bytes: store.bytes.0,
        datasets: datasets.collect(),
    }
}

fn convert_access_pattern(report: &AccessPatternReport) -> AccessPatternV1<'_> {
    AccessPatternV1 {
        name: &report.name,
        plan: match report.plan {
            ApiOperation::Put => "put",
            ApiOperation::Update => "update",
            ApiOperation::Delete => "delete",
            ApiOperation::Get => "get",
            ApiOperation::Query => "query",
            ApiOperation::List => "list",
            ApiOperation::Scan => "scan",
            ApiOperation::Athena => "athena",
        },
        store: &report.store,
        request: &report.request,
        index: report.index.as_deref(),
        requests: report.requests.0,
        api_calls: report.api_calls.0,
        items: report.items_returned.0,
        lookups: report.lookups.0,
        units: report.units.0,
        bytes: report.bytes.0,
        items_read: report.items_read.0,
        items_returned: report.items_returned.0,
        items_fetched: report.items_fetched.0,
        scanned: report.scanned.map(|scan| AthenaScanV1 {
            partitions: scan.partitions.0,
            files: scan.files.0,
            lists: scan.lists.0,
            pruned: scan.pruned,
            folder_span: scan.partition_span,
        }),
        dollars_a_query: report.query_cost.map(f64::from),
        served: &report.served,
        attempts: &report.attempts,
        failed: &report.failed,
        retry_delay: RetryDelayV1 {
            p50: report.retry_delay.p50.0,
            p99: report.retry_delay.p99.0,
        },
        throttled_share: report.throttled_fraction.0,
        served_share: report.served_fraction.0,
        reasons: &report.reasons,
        finishes_after: report.finishes_after.map(f64::from),
    }
}

/// Formats `designs` with each message localized by `catalogue`, and the properties of each object
/// in alphabetical order.
pub fn format_json(designs: &[DesignReport], catalogue: &Catalogue) -> String {
    let designs: Vec<DesignV1> = designs
        .iter()
        .map(|design| convert_design(design, catalogue))
        .collect();
    let report =
        serde_json::json!({ "format": keyheat_scenario::FORMAT_VERSION, "designs": designs });
    format!("{report:#}\n")
}
