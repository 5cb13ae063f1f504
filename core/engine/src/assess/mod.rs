//! Assesses a workload: its verdict, throttle probability, cost and findings.

mod breaking_point;
mod bucket_cost;
mod collection_growth;
mod cost;
pub mod findings;
mod forecast;
mod hot_keys;
mod lifetime;
mod paged_reads;
mod placement_summary;
mod projection;
pub mod quotas;
mod remarks;
mod stored_objects;
mod table_features;
mod validation;
mod volume_remark;

pub(crate) use breaking_point::find_breaking_point;
pub use bucket_cost::QueryCost;
pub(crate) use bucket_cost::{BucketUsage, PricedQuantity};
pub(crate) use cost::TablePricer;

pub use cost::{Cost, CostOption, CostParts, MONTH_SECONDS, TablePrices, get_table_prices};
pub use findings::{Finding, FindingKind};
pub use forecast::{Forecast, ForecastLimit, ForecastMonth};
pub use hot_keys::HotKey;
pub use placement_summary::{PlacementSummary, RISKY_PROBABILITY, Verdict};
pub use validation::check_bucket;
pub(crate) use validation::check_projections;

use crate::keys::Population;
use crate::plan::Workload;
use crate::simulate::{
    Bottleneck, PeakLoadAnalysis, Placement, SimulationTrace, StoreLimits, ThrottleReason,
    Timeline, count_rate_changes, find_last_period,
};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{Design, Diagnostic, ScenarioInputs, limits};
use keyheat_units::{
    AccessPatternId, Fraction, IdVec, OpsPerSecond, PerAccess, StoreId, UnitsPerSecond,
};
use std::rc::Rc;
use stored_objects::StoredObjects;

/// A design with the scenario inputs and populations that it is assessed against.
#[derive(Clone, Copy)]
pub struct AssessmentInput<'a> {
    pub inputs: &'a ScenarioInputs,
    pub design: &'a Design,
    pub populations: &'a [Rc<Population>],
}

pub struct Assessment {
    pub workload: Workload,
    pub placement_summary: PlacementSummary,
    pub verdict: Verdict,
    /// Simulation of the reported placement: the median, or the requested one.
    pub trace: SimulationTrace,
    /// Each limit relative to its peak demand on the initial partitions, without burst capacity.
    /// Sorted by ascending headroom.
    pub bottlenecks: Vec<Bottleneck>,
    /// Peak read and write demand of each store.
    pub peaks: IdVec<StoreId, PerAccess<UnitsPerSecond>>,
    pub hot_keys: Vec<HotKey>,
    /// For a bucket, the objects of each entity.
    pub(crate) stored_objects: Vec<StoredObjects>,
    pub cost: Cost,
    /// Sorted with the root cause first.
    pub findings: Vec<Finding>,
    pub remarks: Vec<Message>,
}

fn check_rate_changes(workload: &Workload) -> Result<(), Diagnostic> {
    let change_count = count_rate_changes(workload);
    let Some(period) = find_last_period(workload).filter(|_| change_count > limits::RATE_CHANGES)
    else {
        return Ok(());
    };
    let cycles = workload.access_plans.iter().filter_map(|access_plan| {
        Some((access_plan.rate.cycle?.period, &access_plan.access_pattern))
    });
    let shortest = cycles.min_by(|left, right| left.0.total_cmp(&right.0));
    let path = shortest.map(|(_, access_pattern)| {
        access_pattern.path.join(match access_pattern.every {
            Some(_) => traffic::EVERY.key,
            None => traffic::REPEAT.key,
        })
    });
    let message = msg!(
        "too-many-rate-changes",
        n = change_count.round(),
        length = keyheat_messages::formatting::format_duration(period.get_end().0),
        most = limits::RATE_CHANGES
    );
    Err(Diagnostic::new(path.unwrap_or_default(), message))
}

impl AssessmentInput<'_> {
    pub fn build_workload(self) -> Result<Workload, Diagnostic> {
        let mut workload = Workload::new(self.inputs, self.design, self.populations)?;
        for access_plan in &mut workload.access_plans {
            access_plan
                .access_pattern
                .retry
                .get_or_insert(self.inputs.retry);
        }
        paged_reads::apply_pulses(&mut workload, self.design);
        check_rate_changes(&workload)?;
        for (table_id, table) in self.design.iter_tables() {
            check_projections(table, &self.design.get_table_path(table_id))?;
        }
        check_bucket(&workload, &self.design.path)?;
        match workload
            .stores
            .ids()
            .map(|store| StoreLimits::new(&workload, store).partition_count)
            .max()
        {
            Some(partition_count) if partition_count > limits::PARTITIONS => Err(Diagnostic::new(
                self.design.path.clone(),
                msg!(
                    "too-many-partitions-to-run",
                    n = partition_count,
                    most = limits::PARTITIONS
                ),
            )),
            _ => Ok(workload),
        }
    }

    pub fn assess_design(self, placement: Option<u64>) -> Result<Assessment, Diagnostic> {
        let mut assessment = self.assess_workload(self.build_workload()?, placement);
        assessment.remarks = remarks::collect_remarks(self, &assessment);
        assessment
            .remarks
            .extend(table_features::collect_remarks(self, &assessment.workload));
        Ok(assessment)
    }

    /// Assesses `workload`, which is the result of `build_workload`. Collects no remarks.
    pub fn assess_workload(self, workload: Workload, placement: Option<u64>) -> Assessment {
        let peak_load = PeakLoadAnalysis::new(&workload);
        let placement_summary = PlacementSummary::new(&workload, &peak_load);
        let placement = Placement::new(placement.unwrap_or(placement_summary.median_placement));
        let bottlenecks = peak_load.list_bottlenecks(placement);
        let hot_keys = hot_keys::find_hot_keys(&workload, &peak_load);
        let peaks: IdVec<StoreId, PerAccess<UnitsPerSecond>> = workload
            .stores
            .ids()
            .map(|store| PerAccess::from_fn(|access| peak_load.get_peak_units(store, access)))
            .collect();
        let trace = Timeline::record_trace(&workload, placement);
        let stored_objects = match self.design.as_bucket() {
            Some(_) => StoredObjects::from_workload(&workload),
            None => Vec::new(),
        };
        let cost = Cost::new(self, &workload, &trace, &peaks, &stored_objects);
        let verdict = placement_summary.verdict;
        let findings = Vec::new();
        let remarks = Vec::new();
        let mut assessment = Assessment {
            workload,
            placement_summary,
            verdict,
            trace,
            bottlenecks,
            peaks,
            hot_keys,
            stored_objects,
            cost,
            findings,
            remarks,
        };
        assessment.findings = findings::collect_findings(self, &assessment);
        if assessment
            .findings
            .iter()
            .any(|finding| finding.group == findings::FindingGroup::WrongData)
        {
            assessment.verdict = Verdict::Broken;
        } else if assessment.verdict == Verdict::Ok
            && assessment
                .get_finding(FindingKind::TransactionConflict)
                .is_some()
        {
            assessment.verdict = Verdict::Risky;
        }
        assessment
    }
}

impl Assessment {
    pub fn get_finding(&self, kind: FindingKind) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == kind)
    }

    pub(crate) fn find_bottleneck(&self, reason: ThrottleReason) -> Option<&Bottleneck> {
        self.bottlenecks
            .iter()
            .find(|bottleneck| bottleneck.reason == reason)
    }

    /// Returns the fraction of operations throttled, over the access plans that satisfy
    /// `is_included`.
    pub fn compute_throttled_fraction(
        &self,
        is_included: impl Fn(&crate::plan::AccessPlan) -> bool,
    ) -> Fraction {
        let plan_indexes: Vec<AccessPatternId> = self
            .workload
            .access_plans
            .ids()
            .filter(|plan_index| is_included(&self.workload.access_plans[*plan_index]))
            .collect();
        let demand = self.trace.compute_mean(|step| {
            plan_indexes
                .iter()
                .map(|plan_index| step.demand[*plan_index])
                .sum::<OpsPerSecond>()
        });
        let served = self.trace.compute_mean(|step| {
            plan_indexes
                .iter()
                .map(|plan_index| step.served[*plan_index])
                .sum::<OpsPerSecond>()
        });
        if demand > OpsPerSecond::ZERO {
            Fraction((1.0 - served / demand).max(0.0))
        } else {
            Fraction::ZERO
        }
    }
}
