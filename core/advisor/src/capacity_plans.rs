//! Finds the cheapest settings of each capacity mode with which a design does not throttle.

mod load_profile;
mod reservation;
mod schedule;

use super::evaluator::{DesignEvaluator, Sampling};
use keyheat_aws::dynamodb::DEFAULT_WARM_THROUGHPUT;
use keyheat_engine::assess::{Assessment, Verdict};
use keyheat_engine::report::{CapacityPlan, CapacityPlanKind};
use keyheat_engine::units::{Access, Fraction, PerAccess, UnitsPerSecond};
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::schema::table;
use keyheat_scenario::{Autoscale, Capacity, Design, DocumentEdit};
use load_profile::LoadProfile;
use std::rc::Rc;

/// The utilizations at the peak that are tried, cheapest first. A lower one also adds partitions.
const UTILIZATIONS: [f64; 7] = [0.9, 0.8, 0.7, 0.6, 0.5, 0.35, 0.2];
/// The minimum capacities of auto scaling that are tried, as fractions of the peak. A higher minimum
/// retains more burst capacity for a sudden rise.
const MIN_CAPACITY_FRACTIONS: [f64; 4] = [0.0, 0.25, 0.5, 0.75];
/// The warm throughputs that are tried, as multiples of the peak.
const WARM_MULTIPLES: [f64; 3] = [0.0, 2.0, 4.0];

struct Candidate {
    design: Design,
    assessment: Rc<Assessment>,
    description: Message,
}

impl Candidate {
    fn is_unthrottled(&self) -> bool {
        self.assessment.placement_summary.verdict == Verdict::Ok
    }

    /// Returns the cheaper of two unthrottled candidates, and otherwise the better verdict.
    fn select_best_candidate(self, other: Self) -> Self {
        let get_rank = |candidate: &Self| {
            let assessment = &candidate.assessment;
            (assessment.placement_summary.verdict, assessment.cost.total)
        };
        if get_rank(&other) < get_rank(&self) {
            other
        } else {
            self
        }
    }

    fn to_plan(&self, kind: CapacityPlanKind, profiles: &[LoadProfile]) -> CapacityPlan {
        let build_edit = |profile: &LoadProfile| {
            let capacity = match self.design.get_index(profile.location) {
                Some(index) => index.capacity.as_ref()?,
                None => &self.design.get_table(profile.location.table)?.capacity,
            };
            let path = self.design.get_location_path(profile.location);
            Some(DocumentEdit::Set(
                path.join(table::CAPACITY.key),
                capacity.to_literal(),
            ))
        };
        CapacityPlan {
            kind,
            verdict: self.assessment.placement_summary.verdict,
            monthly_cost: self.assessment.cost.total,
            description: self.description.clone(),
            is_cheapest: false,
            edits: profiles.iter().filter_map(build_edit).collect(),
        }
    }
}

struct PlanFinder<'a> {
    evaluator: &'a DesignEvaluator,
    design: &'a Design,
    profiles: &'a [LoadProfile],
}

/// Returns the capacity at which `load` has `utilization`.
fn compute_capacity(load: UnitsPerSecond, utilization: f64) -> f64 {
    (load.0 / utilization - 1e-9)
        .ceil()
        .clamp(1.0, keyheat_scenario::limits::CAPACITY)
}

fn to_pair(units: PerAccess<f64>) -> [f64; 2] {
    [units.read, units.write]
}

impl PlanFinder<'_> {
    /// Simulates the design with the capacity that `build_capacity` returns for each table and GSI.
    fn evaluate_capacity(
        &self,
        description: Message,
        build_capacity: &dyn Fn(&LoadProfile) -> Option<Capacity>,
    ) -> Option<Candidate> {
        let mut design = self.design.clone();
        for profile in self.profiles {
            let capacity = build_capacity(profile)?;
            let table = design.get_table_mut(profile.location.table)?;
            match profile.location.index {
                Some(position) => table.indexes[position].capacity = Some(capacity),
                None => table.capacity = capacity,
            }
        }
        let assessment = self.evaluator.assess_design(&design, Sampling::Full)?;
        Some(Candidate {
            design,
            assessment,
            description,
        })
    }

    /// Returns the candidate of the first of `settings` that does not throttle, or else the best.
    fn find_first_unthrottled(
        settings: &[f64],
        evaluate: &dyn Fn(f64) -> Option<Candidate>,
    ) -> Option<Candidate> {
        let mut best: Option<Candidate> = None;
        for candidate in settings.iter().filter_map(|setting| evaluate(*setting)) {
            if candidate.is_unthrottled() {
                return Some(candidate);
            }
            best = best
                .into_iter()
                .chain([candidate])
                .reduce(Candidate::select_best_candidate);
        }
        best
    }

    fn find_on_demand_plan(&self) -> Option<Candidate> {
        Self::find_first_unthrottled(&WARM_MULTIPLES, &|multiple| {
            let description = match multiple {
                0.0 => msg!("capacity-plan-on-demand-about"),
                _ => msg!("capacity-plan-on-demand-warm", n = multiple),
            };
            self.evaluate_capacity(description, &|profile| {
                let warm = Access::BOTH.map(|access| {
                    let units = compute_capacity(profile.peak[access] * multiple, 1.0);
                    let units = units.max(profile.warm_units[access].0);
                    (units > DEFAULT_WARM_THROUGHPUT[access].0).then_some(units)
                });
                Some(Capacity::OnDemand {
                    warm,
                    max: [None; 2],
                })
            })
        })
    }

    fn find_provisioned_plan(&self) -> Option<Candidate> {
        Self::find_first_unthrottled(&UTILIZATIONS, &|utilization| {
            let get_units = |profile: &LoadProfile| {
                profile.peak.map(|peak| compute_capacity(peak, utilization))
            };
            let total = PerAccess::from_fn(|access| {
                self.profiles
                    .iter()
                    .map(|profile| get_units(profile)[access])
                    .sum::<f64>()
            });
            let description = msg!(
                "capacity-plan-provisioned-about",
                read = total.read,
                write = total.write
            );
            self.evaluate_capacity(description, &|profile| {
                let units = to_pair(get_units(profile));
                Some(Capacity::Provisioned {
                    units,
                    autoscale: None,
                })
            })
        })
    }

    fn evaluate_auto_scaling(&self, target: f64, min_fraction: f64) -> Option<Candidate> {
        let percent = formatting::format_percent(target);
        let description = match min_fraction {
            0.0 => msg!("capacity-plan-auto-scaling-about", target = percent),
            _ => msg!(
                "capacity-plan-auto-scaling-minimum",
                target = percent,
                minimum = formatting::format_percent(min_fraction)
            ),
        };
        self.evaluate_capacity(description, &|profile| {
            let min = PerAccess::from_fn(|access| {
                let floor = compute_capacity(profile.peak[access] * min_fraction, 1.0);
                compute_capacity(profile.get_minimum_load(access), target).max(floor)
            });
            let autoscale = Autoscale {
                target,
                min: to_pair(min).map(Some),
                ..Autoscale::DEFAULT
            };
            let units = Access::BOTH.map(|access| {
                compute_capacity(profile.initial_load[access], target).max(min[access])
            });
            Some(Capacity::Provisioned {
                units,
                autoscale: Some(autoscale),
            })
        })
    }

    /// Tries each target with no raised minimum, and then each minimum at the default target.
    fn find_auto_scaling_plan(&self) -> Option<Candidate> {
        let by_target = Self::find_first_unthrottled(&UTILIZATIONS, &|target| {
            self.evaluate_auto_scaling(target, 0.0)
        })?;
        let is_cheapest = matches!(
            by_target.design.get_tables().first().map(|table| &table.capacity),
            Some(Capacity::Provisioned { autoscale: Some(autoscale), .. })
                if autoscale.target >= Autoscale::DEFAULT_TARGET
        );
        if by_target.is_unthrottled() && is_cheapest {
            return Some(by_target);
        }
        let by_minimum = Self::find_first_unthrottled(&MIN_CAPACITY_FRACTIONS[1..], &|fraction| {
            self.evaluate_auto_scaling(Autoscale::DEFAULT_TARGET, fraction)
        });
        std::iter::once(by_target)
            .chain(by_minimum)
            .reduce(Candidate::select_best_candidate)
    }

    fn find_scheduled_plan(&self) -> Option<Candidate> {
        Self::find_first_unthrottled(&UTILIZATIONS, &|utilization| {
            let build_capacity = |profile: &LoadProfile| {
                let delay = self.evaluator.inputs.assumptions.autoscale_delay;
                schedule::build_scheduled_capacity(
                    profile,
                    Fraction(utilization),
                    keyheat_engine::units::Seconds(delay),
                )
            };
            let count_actions = |profile| match build_capacity(profile)? {
                Capacity::Provisioned { autoscale, .. } => Some(autoscale?.schedule.len()),
                Capacity::OnDemand { .. } => None,
            };
            let action_count: usize = self
                .profiles
                .iter()
                .map(count_actions)
                .sum::<Option<usize>>()?;
            let target = formatting::format_percent(utilization);
            let description = msg!(
                "capacity-plan-scheduled-about",
                n = action_count,
                target = target
            );
            (action_count > 0).then(|| self.evaluate_capacity(description, &build_capacity))?
        })
    }
}

/// Returns a plan of each kind that applies to `design`, whose assessment is `assessment`. The
/// capacity of a locked table is not changed. A bucket has no plans.
pub fn list_capacity_plans(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Vec<CapacityPlan> {
    let profiles = &LoadProfile::list_profiles(design, assessment);
    if profiles.is_empty() || assessment.bottlenecks.is_empty() {
        return Vec::new();
    }
    let finder = PlanFinder {
        evaluator,
        design,
        profiles,
    };
    let candidates = [
        (CapacityPlanKind::OnDemand, finder.find_on_demand_plan()),
        (
            CapacityPlanKind::Provisioned,
            finder.find_provisioned_plan(),
        ),
        (
            CapacityPlanKind::AutoScaling,
            finder.find_auto_scaling_plan(),
        ),
        (CapacityPlanKind::Scheduled, finder.find_scheduled_plan()),
    ];
    let mut plans = Vec::new();
    let mut reserved_plans = Vec::new();
    for (kind, candidate) in candidates {
        let Some(candidate) = candidate else { continue };
        let plan = candidate.to_plan(kind, profiles);
        if candidate.is_unthrottled() {
            let prices = &evaluator.inputs.prices;
            reserved_plans.extend(reservation::add_reservation(
                &plan, &candidate, profiles, prices,
            ));
        }
        plans.push(plan);
    }
    let compare_costs = |left: &CapacityPlan, right: &CapacityPlan| {
        left.monthly_cost.total_cmp(&right.monthly_cost)
    };
    plans.extend(reserved_plans.into_iter().min_by(compare_costs));
    let unthrottled = plans.iter_mut().filter(|plan| plan.verdict == Verdict::Ok);
    if let Some(cheapest) = unthrottled.min_by(|left, right| compare_costs(left, right)) {
        cheapest.is_cheapest = true;
    }
    plans
}
