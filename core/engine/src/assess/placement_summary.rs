//! Computes the verdict over many random placements, because AWS's partition hash function is not
//! public.

use crate::plan::{Store, Workload};
use crate::simulate::{
    PeakLoadAnalysis, Placement, SimulationOutcome, Timeline, count_rate_changes, find_last_period,
};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::{Message, msg};
use keyheat_scenario::Capacity;
use keyheat_scenario::quantity::{HOUR, MINUTE};
use keyheat_units::Fraction;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;

pub const RISKY_PROBABILITY: f64 = 0.05;
/// At or below this fraction of timelines, throttling at the rollover after the run is within
/// sampling error.
const MIN_ROLLOVER_FRACTION: f64 = 0.25;
const PLACEMENT_COUNT: u64 = 1000;
const MAX_TIMELINE_COUNT: usize = 31;
/// Multiplies the timeline count when the initial key ranges do not predict which placements
/// throttle.
const TIMELINE_MULTIPLIER: usize = 7;
/// Maximum of epochs × heavy keys, summed over all timelines. A key with a short rollover period
/// samples many placements per timeline, so fewer timelines are required.
const TIMELINE_BUDGET: usize = 400_000;
/// The maximum of simulated seconds, summed over all timelines, for a workload that `is_estimate`.
const ESTIMATE_SECONDS_BUDGET: f64 = 2.0 * HOUR * MAX_TIMELINE_COUNT as f64;

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Risky,
    Heals,
    Throttles,
    Broken,
}

impl Verdict {
    /// Returns a distinct symbol for each verdict, so that color is not the only indicator.
    pub fn get_symbol(self) -> &'static str {
        ["✓", "◆", "◐", "▲", "✕"][self as usize]
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Ok => msg!("verdict-ok"),
            Self::Risky => msg!("verdict-risky"),
            Self::Heals => msg!("verdict-heals"),
            Self::Throttles => msg!("verdict-throttles"),
            Self::Broken => msg!("verdict-broken"),
        }
    }

    pub fn as_str(self) -> &'static str {
        ["ok", "risky", "heals", "throttles", "broken"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct PlacementSummary {
    /// Based on load only; data correctness findings are applied separately.
    pub verdict: Verdict,
    pub throttle_probability: Fraction,
    /// The number of placements of which `throttle_probability` is a fraction.
    pub(crate) placement_count: usize,
    pub median_placement: u64,
    /// One outcome per timeline, least throttled first.
    pub(crate) outcomes: Vec<SimulationOutcome>,
}

fn choose_timeline_count(workload: &Workload) -> usize {
    let epochs = workload
        .iter_demands()
        .flat_map(|(_, demand)| &demand.keys.epochs);
    let work: usize = epochs
        .map(|epoch| epoch.distribution.heavy_keys.len() + 60)
        .sum();
    // Auto scaling adds up to one step per minute, and a step costs about as much as 10 heavy keys.
    let has_autoscaling = |store: &&Store| {
        matches!(
            store.get_capacity(),
            Some(Capacity::Provisioned {
                autoscale: Some(_),
                ..
            })
        )
    };
    let last_period = find_last_period(workload);
    let end = last_period.map_or(workload.duration.0, |period| period.get_end().0);
    let cycle_steps = last_period.map_or(0.0, |_| count_rate_changes(workload));
    let scaling_steps =
        workload.stores.iter().filter(has_autoscaling).count() as f64 * end / MINUTE;
    let work = work + 10 * (cycle_steps + scaling_steps) as usize;
    let mut count = TIMELINE_BUDGET / work.max(1);
    if workload.is_estimate {
        count = count.min((ESTIMATE_SECONDS_BUDGET / end) as usize);
    }
    count.clamp(5, MAX_TIMELINE_COUNT) | 1
}

fn compute_true_fraction(flags: impl ExactSizeIterator<Item = bool>) -> f64 {
    let total_count = flags.len();
    flags.filter(|flag| *flag).count() as f64 / total_count as f64
}

/// Selects `count` placements with the same overloaded fraction as `overloads`, so that their
/// median is consistent with the throttle probability.
fn select_representative_placements(overloads: &[bool], count: usize) -> Vec<u64> {
    let probability = compute_true_fraction(overloads.iter().copied());
    let overloaded_count = ((probability * count as f64 - 0.5).ceil() as usize)
        .max(usize::from(probability > RISKY_PROBABILITY));
    let iter_placements = |overload: bool| {
        (0..)
            .zip(overloads)
            .filter(move |(_, is_overloaded)| **is_overloaded == overload)
            .map(|(number, _)| number)
    };
    iter_placements(true)
        .take(overloaded_count)
        .chain(iter_placements(false).take(count - overloaded_count))
        .collect()
}

/// Returns the outcomes with their placement numbers, the throttle probability, and the number of
/// placements that it is estimated from.
fn sample_timelines(
    workload: &Workload,
    peak_load: &PeakLoadAnalysis,
) -> (Vec<(u64, SimulationOutcome)>, f64, usize) {
    let depends_on_placement = peak_load.is_placement_dependent();
    let (overloads, count) = if depends_on_placement {
        (
            peak_load.find_overloaded_placements(PLACEMENT_COUNT),
            choose_timeline_count(workload),
        )
    } else {
        (peak_load.find_overloaded_placements(1), 1)
    };
    let shared_outcome = OnceCell::new();
    let run_timeline = |number: u64| {
        (
            number,
            Timeline::simulate_shared_outcome(workload, Placement::new(number), &shared_outcome),
        )
    };
    let is_throttled = |(_, outcome): &(u64, SimulationOutcome)| outcome.first_throttle.is_some();
    let placement_numbers = select_representative_placements(&overloads, count);
    let mut runs = vec![run_timeline(placement_numbers[0])];
    let first_outcome = runs[0].1.clone();
    let are_identical = !overloads.contains(&true)
        && first_outcome.first_overload.is_none()
        && first_outcome.finish_times.iter().all(Option::is_none);
    runs.extend(placement_numbers[1..].iter().map(|number| {
        if are_identical {
            (*number, first_outcome.clone())
        } else {
            run_timeline(*number)
        }
    }));
    if runs
        .iter()
        .all(|result| is_throttled(result) == overloads[result.0 as usize])
    {
        let probability = compute_true_fraction(overloads.iter().copied());
        return (runs, probability, overloads.len());
    }
    if depends_on_placement && !runs.iter().all(is_throttled) {
        let get_or_run = |number: u64| match runs.iter().find(|run| run.0 == number) {
            Some(run) => run.clone(),
            None => run_timeline(number),
        };
        runs = (0..(count * TIMELINE_MULTIPLIER) as u64)
            .map(get_or_run)
            .collect();
    }
    let probability = compute_true_fraction(runs.iter().map(is_throttled));
    let placement_count = runs.len();
    (runs, probability, placement_count)
}

impl PlacementSummary {
    pub fn from_workload(workload: &Workload) -> Self {
        Self::new(workload, &PeakLoadAnalysis::new(workload))
    }

    pub(crate) fn new(workload: &Workload, peak_load: &PeakLoadAnalysis) -> Self {
        let (runs, probability, placement_count) = sample_timelines(workload, peak_load);
        let persistent_fraction =
            compute_true_fraction(runs.iter().map(|(_, outcome)| outcome.is_permanent()));
        // Counts throttling at a rollover even if the run ends before that rollover.
        let is_rollover_dominant = persistent_fraction > MIN_ROLLOVER_FRACTION
            && probability <= 0.5
            && persistent_fraction > probability;
        let (probability, placement_count) = if is_rollover_dominant {
            (persistent_fraction, runs.len())
        } else {
            (probability, placement_count)
        };
        let verdict = match probability {
            _ if persistent_fraction > 0.5 => Verdict::Throttles,
            probability if probability > 0.5 => Verdict::Heals,
            probability if probability > RISKY_PROBABILITY => Verdict::Risky,
            _ => Verdict::Ok,
        };

        let get_severity_key = |number: u64, outcome: &SimulationOutcome| {
            let finish_time = outcome
                .finish_times
                .iter()
                .flatten()
                .map(|time| time.0)
                .fold(0.0, f64::max);
            let utilization = if runs.len() > 1 {
                peak_load.compute_peak_utilization(Placement::new(number))
            } else {
                0.0
            };
            let severity = u8::from(outcome.first_overload.is_some())
                + u8::from(outcome.first_throttle.is_some());
            [
                f64::from(severity),
                finish_time,
                outcome.throttled_count.0.round(),
                utilization,
            ]
        };
        let mut ranked: Vec<_> = runs
            .iter()
            .map(|(number, outcome)| (get_severity_key(*number, outcome), number, outcome))
            .collect();
        ranked.stable_sort_by(|left, right| {
            left.0
                .partial_cmp(&right.0)
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        // The reported placement throttles, in the run or at the next rollover, if and only if the
        // verdict is worse than `Risky`.
        let safe_count = ranked.partition_point(|(_, _, outcome)| outcome.first_overload.is_none());
        let last_index = if verdict <= Verdict::Risky {
            safe_count.saturating_sub(1)
        } else {
            ranked.len()
        };
        let median = *ranked[(ranked.len() / 2).min(last_index)].1;
        Self {
            verdict,
            throttle_probability: Fraction(probability),
            placement_count,
            median_placement: median,
            outcomes: ranked
                .into_iter()
                .map(|(_, _, outcome)| outcome.clone())
                .collect(),
        }
    }

    pub(crate) fn get_median_outcome(&self) -> &SimulationOutcome {
        &self.outcomes[self.outcomes.len() / 2]
    }

    /// Returns the median outcome if it throttles, otherwise the least severe outcome that does.
    pub fn find_throttled_outcome(&self) -> Option<&SimulationOutcome> {
        self.outcomes[self.outcomes.len() / 2..]
            .iter()
            .find(|outcome| outcome.first_throttle.is_some())
    }
}
