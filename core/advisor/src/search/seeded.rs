//! Searches the layouts of a bucket, or the keys of a table with one entity. Each seed is a
//! plausible key; repairs add its indexes, shards and capacity.

use super::context::{SearchContext, SeededCandidate};
use crate::evaluator::Sampling;
use crate::{DesignScore, Recommendation, difference, seeds};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::Design;
use std::rc::Rc;

const MAX_RESULTS: usize = 3;

pub struct SeedSearch {
    context: Rc<SearchContext>,
    seeds: Vec<Design>,
    step_count: usize,
    /// The repaired seeds, evaluated on the subsamples.
    estimates: Vec<SeededCandidate>,
    /// The best of `estimates`, evaluated on the full samples.
    verified: Vec<SeededCandidate>,
}

/// Sorts `candidates` by ascending severity, issue count and cost, and removes equivalent designs.
fn rank_candidates(candidates: &mut Vec<SeededCandidate>) {
    let get_rank = |SeededCandidate { candidate, .. }: &SeededCandidate| {
        let score = &candidate.score;
        let cents = (score.monthly_dollars * 100.0).round();
        (
            score.get_severity(),
            score.issue_count,
            score.is_marginal(),
            cents,
            score.fan_out,
            candidate.changes.len(),
        )
    };
    candidates.stable_sort_by(|left, right| {
        get_rank(left)
            .partial_cmp(&get_rank(right))
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut seen: Vec<Design> = Vec::new();
    candidates.retain(|SeededCandidate { candidate, .. }| {
        let is_new = !seen
            .iter()
            .any(|design| design.is_equivalent_to(&candidate.design));
        seen.push(candidate.design.clone());
        is_new
    });
}

impl SeedSearch {
    pub fn new(context: Rc<SearchContext>) -> Self {
        let workload = context.baseline.as_ref().map(|(_, it)| &it.workload);
        Self {
            seeds: seeds::list_seeds(&context.evaluator, context.current.as_ref(), workload),
            context,
            step_count: 0,
            estimates: Vec::new(),
            verified: Vec::new(),
        }
    }

    pub fn count_remaining_steps(&self) -> usize {
        (self.seeds.len() + MAX_RESULTS).saturating_sub(self.step_count)
    }

    /// Returns the verified designs, and each with its cheapest capacity.
    pub fn list_candidates(&self) -> Vec<SeededCandidate> {
        let verified = self.verified.iter();
        let variants = verified
            .clone()
            .filter_map(|it| self.context.find_cheaper_variant(it));
        variants.chain(verified.cloned()).collect()
    }

    fn preserves_directories(&self, design: &Design) -> bool {
        self.context.baseline.as_ref().is_none_or(|(_, baseline)| {
            design.as_bucket().is_none()
                || self
                    .context
                    .evaluator
                    .plan_workload(design)
                    .is_some_and(|workload| {
                        difference::preserves_directories(
                            &self.context.evaluator,
                            &baseline.workload,
                            &workload,
                        )
                    })
        })
    }

    /// Retains the `candidates` that improve on the baseline. New keys must also improve on the
    /// baseline's cheapest variant, so that the gain is attributable to the keys.
    fn retain_improvements(&self, candidates: &mut Vec<SeededCandidate>) {
        let Some(baseline) = self.context.to_baseline_candidate() else {
            return;
        };
        let cheaper = self.context.find_cheaper_variant(&baseline);
        let before = baseline.candidate.score;
        if let Some(cheaper) = cheaper {
            candidates.retain(|entry| {
                entry
                    .candidate
                    .score
                    .is_improvement_over(&cheaper.candidate.score, self.context.traffic_source)
            });
            candidates.push(cheaper);
        }
        candidates.retain(|entry| {
            entry
                .candidate
                .score
                .is_improvement_over(&before, self.context.traffic_source)
        });
    }

    /// Returns the cheapest variant of each verified design, and also the best design unchanged.
    pub fn select_recommendations(&self) -> Vec<Recommendation> {
        let mut best = self.verified.clone();
        rank_candidates(&mut best);
        let cheapest: Vec<SeededCandidate> = best
            .iter()
            .map(|entry| {
                // If there is a baseline, the additional migration step must satisfy
                // `is_improvement_over` independently.
                let is_worthwhile = |variant: &SeededCandidate| {
                    self.context.baseline.is_none()
                        || (variant.candidate.score).is_improvement_over(
                            &entry.candidate.score,
                            self.context.traffic_source,
                        )
                };
                self.context
                    .find_cheaper_variant(entry)
                    .filter(is_worthwhile)
                    .unwrap_or_else(|| entry.clone())
            })
            .collect();
        best.truncate(1);
        let max_monthly = best
            .first()
            .map_or(0.0, |first| 2.0 * first.candidate.score.monthly_dollars);
        best.extend(
            cheapest
                .into_iter()
                .filter(|entry| entry.candidate.score.monthly_dollars <= max_monthly),
        );
        self.retain_improvements(&mut best);
        rank_candidates(&mut best);
        let best_severity = best
            .first()
            .map(|first| first.candidate.score.get_severity());
        best.retain(|entry| Some(entry.candidate.score.get_severity()) == best_severity);
        let mut recommendations: Vec<Recommendation> = best
            .into_iter()
            .filter_map(|entry| self.context.create_recommendation(entry))
            .filter(|recommendation| {
                self.context
                    .baseline
                    .as_ref()
                    .is_none_or(|(_, assessment)| {
                        let before = DesignScore::from_assessment(assessment);
                        recommendation.is_net_improvement_over(&before, self.context.traffic_source)
                    })
            })
            .collect();
        if self.context.baseline.is_some() {
            let unfiltered = recommendations.clone();
            recommendations.retain(|recommendation| {
                !unfiltered.iter().any(|other| {
                    let is_dominated = other.steps.len() <= recommendation.steps.len()
                        && other.is_dominant_over(recommendation);
                    let is_needless_migration = other.steps.len() < recommendation.steps.len()
                        && other.risk <= recommendation.risk
                        && !recommendation.is_net_improvement_over(
                            &other.get_amortized_score(),
                            self.context.traffic_source,
                        );
                    is_dominated || is_needless_migration
                })
            });
        }
        recommendations
    }

    /// Repairs one seed or verifies one estimate. Returns false if no work remained.
    pub fn run_step(&mut self) -> bool {
        let index = self.step_count;
        self.step_count += 1;
        if let Some(seed) = self.seeds.get(index) {
            let seed = self.context.add_unread_indexes(seed);
            let seed = self.context.add_required_settings(seed);
            let candidate = self
                .context
                .create_optimizer(&seed)
                .repair_design(Vec::new(), Sampling::Subsample)
                .filter(|candidate| self.preserves_directories(&candidate.design));
            self.estimates
                .extend(candidate.map(|candidate| SeededCandidate { seed, candidate }));
            rank_candidates(&mut self.estimates);
            return true;
        }
        if let Some(estimate) = self
            .estimates
            .iter()
            .take(MAX_RESULTS)
            .nth(index - self.seeds.len())
        {
            let candidate = self
                .context
                .create_optimizer(&estimate.seed)
                .verify_candidate(estimate.candidate.clone());
            let minimal =
                candidate.map(|candidate| self.context.minimize_changes(&estimate.seed, candidate));
            self.verified.extend(minimal);
            return true;
        }
        self.step_count = self.seeds.len() + MAX_RESULTS;
        false
    }
}
