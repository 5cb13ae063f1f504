//! One file for each finding. Its title and explanation are the messages `finding-<id>` and `finding-<id>-why`.

mod ambiguous_key;
mod cold_bucket;
mod cold_table;
mod filter_waste;
mod hidden_burst;
mod hot_item;
mod hot_key;
mod hot_object;
mod hot_partition;
mod hot_tail;
mod index_amplification;
mod index_backpressure;
mod index_fetch;
mod invalid_key;
mod item_growth;
mod large_item;
mod list_fanout;
mod listing_cost;
mod lsi_limit;
mod moving_hot_key;
mod needs_scan;
mod no_pruning;
mod overwrite;
mod registry;
mod retry_storm;
mod scatter_gather;
mod shard_collision;
mod small_files;
mod sorted_load;
mod sparse_directories;
mod time_first_key;
mod too_many_partitions;
mod transaction_conflict;
mod under_provisioned;
mod whale;
mod write_fanout;
mod wrong_order;

pub use registry::{FindingKind, FindingRule, RULES, RuleService};

use super::{Assessment, AssessmentInput, HotKey, PlacementSummary, Verdict};
use crate::keys::{ATTRIBUTE_SEPARATOR, KeyEvaluator};
use crate::plan::{Access, AccessPlan, ApiOperation, Service, Workload};
use crate::simulate::{LimitKind, ThrottleReason};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_units::{AccessPatternId, Seconds, StepId, StoreId};
use serde::{Deserialize, Serialize};

/// Ordered by descending severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingGroup {
    /// Sets the verdict to `Verdict::Broken`.
    WrongData,
    /// Checked only when a limit is exceeded.
    Throughput,

    Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingKind,
    pub group: FindingGroup,
    /// One-sentence message that includes the scenario's keys and measured values.
    pub summary: Message,
    /// True if the finding is independent of the placement and the assumptions; false if it is
    /// estimated.
    pub certain: bool,
    /// True if an earlier finding causes this one.
    pub symptom: bool,
    /// The affected store. `access`, `time`, `access_pattern` and `key` optionally identify the location
    /// within it.
    pub store: StoreId,
    pub access: Option<Access>,
    /// The limit that is exceeded, for a finding about throttling.
    pub limit: Option<LimitKind>,
    pub time: Option<Seconds>,
    /// The time at which growth reaches a size limit, if that is after today.
    pub limit_time: Option<Seconds>,
    pub access_pattern: Option<AccessPatternId>,
    /// The step of `access_pattern`.
    pub step: StepId,
    pub key: Option<String>,
}

/// The inputs of a finding rule.
pub struct RuleContext<'a> {
    input: AssessmentInput<'a>,
    assessment: &'a Assessment,
    workload: &'a Workload,
    /// Findings of the rules that precede this one in `RULES`.
    previous_findings: &'a [Finding],
}

impl Finding {
    fn new_certain(summary: Message) -> Self {
        Self {
            certain: true,
            ..Self::new_estimated(summary)
        }
    }

    /// `collect_findings` sets `id`, and raises `group` to that of the rule. A DynamoDB rule must set
    /// `store`.
    fn new_estimated(summary: Message) -> Self {
        Self {
            id: RULES[0].kind,
            group: FindingGroup::Cost,
            summary,
            certain: false,
            symptom: false,
            store: StoreId::default(),
            access: None,
            limit: None,
            time: None,
            limit_time: None,
            access_pattern: None,
            step: StepId::default(),
            key: None,
        }
    }

    fn with_store(self, store: StoreId) -> Self {
        Self { store, ..self }
    }

    fn with_hot_key(self, hot_key: &HotKey) -> Self {
        Self {
            store: hot_key.store,
            access: Some(hot_key.access),
            limit: Some(LimitKind::KeyRange),
            time: Some(hot_key.time),
            access_pattern: Some(hot_key.plan_index),
            step: hot_key.step,
            key: Some(hot_key.key.to_string()),
            ..self
        }
    }

    fn with_throttle_reason(self, reason: ThrottleReason, time: Option<Seconds>) -> Self {
        Self {
            store: reason.store,
            access: Some(reason.access),
            limit: Some(reason.limit),
            time,
            ..self
        }
    }

    fn with_access_plan(self, plan_index: AccessPatternId, access_plan: &AccessPlan) -> Self {
        Self {
            store: access_plan.plan.store,
            access_pattern: Some(plan_index),
            step: access_plan.step_id,
            ..self
        }
    }

    pub fn get_throttle_reason(&self) -> Option<ThrottleReason> {
        Some(ThrottleReason {
            store: self.store,
            access: self.access?,
            limit: self.limit?,
        })
    }

    /// True if the finding reports a cost and not a design error.
    pub fn is_informational(&self) -> bool {
        matches!(
            self.id,
            FindingKind::ScatterGather
                | FindingKind::ListFanout
                | FindingKind::LargeItem
                | FindingKind::IndexFetch
                | FindingKind::WriteFanout
        )
    }

    pub fn is_waste(&self) -> bool {
        self.group == FindingGroup::Cost && !self.is_informational()
    }

    pub fn get_title(&self) -> Message {
        self.id.get_title()
    }

    pub fn get_explanation(&self) -> Message {
        self.id.get_explanation()
    }
}

/// Formats `key` for a message: replaces attribute separators and backticks, and truncates to 80
/// characters.
pub fn format_display_key(key: &str) -> String {
    const MAX_CHARACTERS: usize = 80;
    let key = key.replace(ATTRIBUTE_SEPARATOR, " · ").replace('`', "'");
    if key.chars().count() > MAX_CHARACTERS {
        format!("{}…", key.chars().take(MAX_CHARACTERS).collect::<String>())
    } else {
        key
    }
}

fn format_primary_key(
    evaluator: &KeyEvaluator,
    key_schema: &crate::keys::KeySchema,
    row: usize,
) -> String {
    let keys = std::iter::once(&key_schema.pk)
        .chain(&key_schema.sk)
        .filter_map(|template| evaluator.render_key(template, row));
    format_display_key(&keys.collect::<Vec<_>>().join(" / "))
}

impl<'a> RuleContext<'a> {
    fn find_previous_finding(&self, kind: FindingKind) -> Option<&'a Finding> {
        self.previous_findings
            .iter()
            .find(|finding| finding.id == kind)
    }

    /// Iterates over the hot keys, excluding those caused by a sorted bulk load.
    fn iter_hot_keys(&self) -> impl Iterator<Item = &'a HotKey> + use<'a> {
        let sorted_load_index = self
            .find_previous_finding(FindingKind::SortedLoad)
            .and_then(|finding| finding.access_pattern);
        self.assessment
            .hot_keys
            .iter()
            .filter(move |hot_key| Some(hot_key.plan_index) != sorted_load_index)
    }

    /// Iterates over the steps of every access plan.
    fn iter_access_plans(
        &self,
    ) -> impl Iterator<Item = (AccessPatternId, &'a AccessPlan)> + use<'a> {
        self.workload.iter_steps()
    }

    /// Returns the throttle reasons of the representative throttled placement whose limit satisfies
    /// `includes_limit`.
    fn list_throttle_reasons(
        &self,
        includes_limit: impl Fn(LimitKind) -> bool,
    ) -> Vec<ThrottleReason> {
        self.assessment
            .placement_summary
            .find_throttled_outcome()
            .iter()
            .flat_map(|outcome| &outcome.reasons)
            .copied()
            .filter(|reason| includes_limit(reason.limit))
            .collect()
    }

    fn get_first_throttle_time(&self) -> Option<Seconds> {
        self.assessment
            .placement_summary
            .find_throttled_outcome()?
            .first_throttle
    }

    fn get_store_label(&self, store: StoreId) -> Message {
        self.workload.describe_store(store)
    }

    /// Applies `modify` to a copy of the workload and simulates it.
    fn simulate_modified_workload(&self, modify: impl FnOnce(&mut Workload)) -> PlacementSummary {
        let mut workload = self.workload.clone();
        modify(&mut workload);
        PlacementSummary::from_workload(&workload)
    }
}

pub fn get_units_label(access: Access) -> Message {
    match access {
        Access::Read => msg!("read-units"),
        Access::Write => msg!("write-units"),
    }
}

/// True if `finding` reports an inefficient read, and the other reads do not throttle when its
/// demands are removed.
fn is_read_throttling_cause(context: &RuleContext, finding: &Finding) -> bool {
    let is_wasteful = matches!(
        finding.id,
        FindingKind::NeedsScan
            | FindingKind::FilterWaste
            | FindingKind::TooManyPartitions
            | FindingKind::NoPruning
            | FindingKind::SmallFiles
    );
    let Some(wasteful_plan_index) = finding.access_pattern.filter(|_| is_wasteful) else {
        return false;
    };
    let other_reads = context.simulate_modified_workload(|workload| {
        for (plan_index, access_plan) in workload.access_plans.ids().zip(&mut workload.access_plans)
        {
            if plan_index == wasteful_plan_index
                || access_plan.plan.method == ApiOperation::Scan
                || !access_plan.access_pattern.op.is_read()
            {
                access_plan.demands.clear();
            }
        }
    });
    other_reads.verdict == Verdict::Ok
}

/// True if the throttling in `finding` continues after all effective partition splits.
fn is_persistent(context: &RuleContext, finding: &Finding) -> bool {
    let is_splittable = |hot_key: &HotKey| {
        (hot_key.store, Some(&*hot_key.key)) == (finding.store, finding.key.as_deref())
            && hot_key.can_split
            && hot_key.point.is_none()
    };
    let is_transient = match finding.id {
        FindingKind::HotKey
        | FindingKind::ShardCollision
        | FindingKind::ColdTable
        | FindingKind::ColdBucket
        | FindingKind::HotPartition => true,
        FindingKind::Whale | FindingKind::IndexBackpressure => {
            context.iter_hot_keys().any(is_splittable)
        }
        _ => false,
    };
    let Some(outcome) = context
        .assessment
        .placement_summary
        .find_throttled_outcome()
    else {
        return false;
    };
    let is_recurring = |reason| outcome.recurring_reasons.contains(&reason);
    finding.id != FindingKind::RetryStorm
        && (finding.get_throttle_reason().is_some_and(is_recurring)
            || !is_transient && has_reason_in(finding, &outcome.persistent_reasons))
}

/// True if one of `reasons` has the store and the access of `finding`.
fn has_reason_in(finding: &Finding, reasons: &[ThrottleReason]) -> bool {
    let mut reasons = reasons.iter();
    reasons.any(|reason| (reason.store, Some(reason.access)) == (finding.store, finding.access))
}

/// Sorts each cause before its symptoms, and sets `symptom` on the latter.
fn sort_findings_by_cause(context: &RuleContext) -> Vec<Finding> {
    let mut findings = context.previous_findings.to_vec();
    let find_position = |findings: &[Finding], kind: FindingKind| {
        findings.iter().position(|finding| finding.id == kind)
    };
    // Moves the finding that determines the verdict to the front of the throughput findings. If
    // none does, moves one whose limit throttles.
    let placement_summary = &context.assessment.placement_summary;
    if let Some(first) = findings
        .iter()
        .position(|finding| finding.group == FindingGroup::Throughput)
    {
        let reasons = context.list_throttle_reasons(|_| true);
        let find_cause =
            |is_cause: &dyn Fn(&Finding) -> bool| findings[first..].iter().position(is_cause);
        let cause = find_cause(&|finding| {
            placement_summary.verdict == Verdict::Throttles && is_persistent(context, finding)
        })
        .or_else(|| find_cause(&|finding| has_reason_in(finding, &reasons)));
        findings[first..=first + cause.unwrap_or(0)].rotate_right(1);
    }
    if let Some((backpressure_index, collision_index)) =
        find_position(&findings, FindingKind::IndexBackpressure)
            .zip(find_position(&findings, FindingKind::ShardCollision))
        && backpressure_index < collision_index
        && findings[backpressure_index].store == findings[collision_index].store
        && !is_persistent(context, &findings[backpressure_index])
    {
        findings[backpressure_index..=collision_index].rotate_right(1);
    }
    let is_read_throttling = |finding: &Finding| {
        finding.group == FindingGroup::Throughput && finding.access == Some(Access::Read)
    };
    if let Some(first) = findings.iter().position(is_read_throttling)
        && let Some(cause) = findings
            .iter()
            .position(|finding| is_read_throttling_cause(context, finding))
    {
        findings[first..=cause].rotate_right(1);
        findings
            .iter_mut()
            .for_each(|finding| finding.symptom = is_read_throttling(finding));
    }
    // A hot key and insufficient capacity need separate fixes, so neither is a symptom of the
    // other.
    let are_independent = |left: &Finding, right: &Finding| {
        left.id == FindingKind::UnderProvisioned && right.key.is_some()
    };
    for plan_index in 0..findings.len() {
        let current = &findings[plan_index];
        let is_cause = |earlier: &Finding| {
            let has_different_key = earlier
                .key
                .as_ref()
                .zip(current.key.as_ref())
                .is_some_and(|(left, right)| left != right);
            earlier.group == FindingGroup::Throughput
                && (earlier.store, earlier.access) == (current.store, current.access)
                && !has_different_key
                && !are_independent(earlier, current)
                && !are_independent(current, earlier)
        };
        findings[plan_index].symptom |= current.group == FindingGroup::Throughput
            && findings[..plan_index].iter().any(is_cause);
    }
    findings
}

pub(super) fn collect_findings(input: AssessmentInput, assessment: &Assessment) -> Vec<Finding> {
    let workload = &assessment.workload;
    let is_limit_exceeded = assessment.placement_summary.verdict != Verdict::Ok;
    let mut findings = Vec::new();
    let service = match workload.service {
        Service::DynamoDb => RuleService::DynamoDb,
        Service::S3 => RuleService::S3,
    };
    for rule in RULES.iter().filter(|rule| {
        [service, RuleService::Any].contains(&rule.service)
            && (rule.group != FindingGroup::Throughput
                || is_limit_exceeded
                || rule.kind == FindingKind::LsiLimit)
    }) {
        let Some(mut finding) = (rule.detect_finding)(&RuleContext {
            input,
            assessment,
            workload,
            previous_findings: &findings,
        }) else {
            continue;
        };
        let summary_includes_store = matches!(
            rule.kind,
            FindingKind::IndexBackpressure | FindingKind::UnderProvisioned | FindingKind::ColdTable
        );
        if workload.stores[finding.store].is_index()
            && rule.group != FindingGroup::Cost
            && !summary_includes_store
        {
            finding.summary = msg!(
                "in-index",
                index = &workload.stores[finding.store].name,
                summary = finding.summary
            );
        }
        let store = &workload.stores[finding.store];
        let summary_includes_table = matches!(
            rule.kind,
            FindingKind::UnderProvisioned | FindingKind::ColdTable
        );
        if workload.has_several_tables() && !summary_includes_table {
            finding.summary = msg!(
                "in-design-table",
                table = &store.table_name,
                summary = finding.summary
            );
        }
        if store.is_replica() {
            finding.summary = msg!(
                "in-region",
                region = &store.region,
                summary = finding.summary
            );
        }
        findings.push(Finding {
            id: rule.kind,
            group: rule.group.min(finding.group),
            ..finding
        });
    }
    findings.stable_sort_by_key(|finding| finding.group);
    sort_findings_by_cause(&RuleContext {
        input,
        assessment,
        workload,
        previous_findings: &findings,
    })
}
