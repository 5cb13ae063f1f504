//! Finds the load verdict of later months with few simulations.

use super::{MIN_CHANGE, get_month_time};
use crate::assess::projection::{ProjectedState, Projection};
use crate::assess::{Assessment, PlacementSummary, Verdict, paged_reads};
use crate::plan::{Access, StoreRole, Workload};
use crate::simulate::StoreLimits;
use keyheat_scenario::{Capacity, Design};
use keyheat_units::{ItemCount, Seconds, StoreId};
use std::ops::Range;

/// Headroom is that of the median placement. Below this fraction of it, no placement is at risk.
const SAFE_HEADROOM_FRACTION: f64 = 0.5;
/// Bounds the simulated growth of a rate or of a Scan.
const MAX_FACTOR: f64 = 1e9;
/// More partitions from storage change no verdict, and make the simulation slower.
const MAX_STORAGE_PARTITIONS: f64 = 500.0;
/// An on-demand table serves this multiple of its previous peak (DynamoDB Developer Guide, on-demand
/// capacity mode).
const PREVIOUS_PEAK_MULTIPLE: f64 = 2.0;

pub struct VerdictSolver<'a> {
    assessment: &'a Assessment,
    design: &'a Design,
    projection: &'a Projection<'a>,
    headroom: f64,
}

fn sum_peak_units(workload: &Workload, store: StoreId, access: Access) -> f64 {
    (workload.iter_store_demands(store, access))
        .map(|(plan_index, demand)| workload.compute_peak_units(plan_index, demand).0)
        .sum()
}

impl<'a> VerdictSolver<'a> {
    pub(crate) fn new(
        assessment: &'a Assessment,
        design: &'a Design,
        projection: &'a Projection<'a>,
        headroom: Option<f64>,
    ) -> Self {
        Self {
            assessment,
            design,
            projection,
            headroom: headroom.unwrap_or(f64::INFINITY),
        }
    }

    /// Returns the verdict at `state` if it follows from today's, without a simulation.
    pub(crate) fn infer_verdict(&self, state: &ProjectedState) -> Option<Verdict> {
        let workload = &self.assessment.workload;
        let (min_factor, max_factor) = (workload.iter_demands())
            .map(
                |(plan_index, demand)| match &workload.access_plans[plan_index] {
                    access_plan if access_plan.load_row_count.is_some() => 0.0,
                    access_plan => state.get_load_factor(access_plan, demand),
                },
            )
            .fold((1.0f64, 1.0f64), |(min, max), factor| {
                (min.min(factor), max.max(factor))
            });
        let has_grown = max_factor > 1.0 + MIN_CHANGE;
        let has_shrunk = min_factor < 1.0 - MIN_CHANGE;
        let today = self.assessment.placement_summary.verdict;
        let is_unchanged = match today {
            _ if state.time == Seconds::ZERO => true,
            Verdict::Ok => !has_grown || max_factor < SAFE_HEADROOM_FRACTION * self.headroom,
            Verdict::Risky | Verdict::Heals => !has_grown && !has_shrunk,
            Verdict::Throttles | Verdict::Broken => !has_shrunk,
        };
        is_unchanged.then_some(today)
    }

    fn project_traffic(&self, workload: &mut Workload, state: &ProjectedState) {
        let today = &self.assessment.workload;
        let get_rate_factor = |original| state.get_rate_factor(original).min(MAX_FACTOR);
        for (access_plan, original) in workload.access_plans.iter_mut().zip(&today.access_plans) {
            for demand in &mut access_plan.demands {
                demand.units.0 *= state
                    .get_unit_factor(original, demand)
                    .clamp(1.0 / MAX_FACTOR, MAX_FACTOR);
            }
            if original.load_row_count.is_some() {
                access_plan.demands.clear();
            }
            // `apply_pulses` derives the bursts of a paged read from its stated rate and its pages.
            if original.access_pattern.op.is_read() {
                access_plan.plan.requests.0 *= state.get_scan_factor(original).min(MAX_FACTOR);
                for step in &mut access_plan.steps {
                    step.plan.requests.0 *= state.get_scan_factor(step).min(MAX_FACTOR);
                }
                let rate = original
                    .access_pattern
                    .rate
                    .to_scaled(get_rate_factor(original));
                access_plan.access_pattern.rate = rate.clone();
                access_plan.rate = rate;
            }
        }
        paged_reads::apply_pulses(workload, self.design);
        for (access_plan, original) in workload.access_plans.iter_mut().zip(&today.access_plans) {
            if !original.access_pattern.op.is_read() {
                access_plan.rate = original.rate.to_scaled(get_rate_factor(original));
            }
        }
    }

    /// Sets the stored data, and the partitions and capacity that the previous month leaves.
    fn project_store(&self, workload: &mut Workload, id: StoreId, state: &ProjectedState) {
        let today = &self.assessment.workload;
        let peaks = Access::BOTH.map(|access| sum_peak_units(workload, id, access));
        let store = &mut workload.stores[id];
        let max_bytes =
            (MAX_STORAGE_PARTITIONS * StoreLimits::PARTITION_BYTES).max(store.get_total_bytes().0);
        let scale = (max_bytes / state.get_total_bytes(id).0).min(1.0);
        store.starts_empty = false;
        for (stored, items) in store.stored_entities.iter_mut().zip(&state.stores[id]) {
            stored.item_count = ItemCount(items.count * scale);
            stored.item_bytes = items.item_bytes;
        }
        let capacity = match &mut store.role {
            StoreRole::Table { capacity } | StoreRole::Gsi { capacity, .. } => capacity,
            StoreRole::Bucket(bucket) => return bucket.warm = true,
            StoreRole::Lsi { .. } => return,
        };
        let quota = today.assumptions.quota;
        for (access, peak) in Access::BOTH.into_iter().zip(peaks) {
            let previous_peak = peak / (1.0 + today.growth.0);
            match capacity {
                Capacity::OnDemand { warm, .. } => {
                    let units = (PREVIOUS_PEAK_MULTIPLE * previous_peak).min(quota);
                    warm[access] = Some(units.max(warm[access].unwrap_or(0.0)));
                }
                Capacity::Provisioned {
                    units,
                    autoscale: Some(autoscale),
                } => {
                    let initial_peak = sum_peak_units(today, id, access).max(f64::MIN_POSITIVE);
                    let scaled = (units[access] * peak / initial_peak).min(peak / autoscale.target);
                    autoscale.min[access].get_or_insert(units[access]);
                    let max = autoscale.max[access].unwrap_or(quota);
                    units[access] = scaled.ceil().min(max).max(units[access]);
                }
                Capacity::Provisioned { .. } => {}
            }
        }
    }

    fn solve_month(&self, month: usize) -> Verdict {
        let state = self.projection.project_state(get_month_time(month));
        self.infer_verdict(&state).unwrap_or_else(|| {
            let mut workload = self.assessment.workload.clone();
            self.project_traffic(&mut workload, &state);
            for store in self.assessment.workload.stores.ids() {
                self.project_store(&mut workload, store, &state);
            }
            PlacementSummary::from_workload(&workload).verdict
        })
    }

    /// Sets the verdicts between the first and the last of `verdicts`, by bisection. The first is
    /// that of `first_month`.
    fn fill_verdicts(&self, first_month: usize, verdicts: &mut [Verdict]) {
        let last_index = verdicts.len() - 1;
        if verdicts[0] == verdicts[last_index] {
            verdicts.fill(verdicts[0]);
        } else if last_index > 1 {
            let middle = last_index / 2;
            verdicts[middle] = self.solve_month(first_month + middle);
            self.fill_verdicts(first_month, &mut verdicts[..=middle]);
            self.fill_verdicts(first_month + middle, &mut verdicts[middle..]);
        }
    }

    /// Returns the verdict of each of `months`. It assumes that all months between two with the same
    /// verdict have that verdict.
    pub(crate) fn solve_months(&self, months: Range<usize>) -> Vec<Verdict> {
        if months.is_empty() {
            return Vec::new();
        }
        let mut verdicts = vec![self.solve_month(months.start); months.len()];
        if let [_, .., last] = verdicts.as_mut_slice() {
            *last = self.solve_month(months.end - 1);
            self.fill_verdicts(months.start, &mut verdicts);
        }
        verdicts
    }
}
