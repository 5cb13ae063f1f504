//! Selects and names the results of a schema search: the extremes of the Pareto front of monthly
//! cost, requests per operation and index count.

use super::context::{SearchContext, SeededCandidate};
use crate::evaluator::Sampling;
use crate::score::is_materially_less;
use crate::{DesignScore, Recommendation, TrafficSource, explanation, unfixable};
use keyheat_engine::assess::Verdict;
use keyheat_engine::units::Dollars;
use keyheat_messages::{Message, msg};
use keyheat_scenario::TableDesign;
use serde::{Deserialize, Serialize};

/// Request counts within this ratio of the lowest count as equal to it.
const REQUEST_TOLERANCE: f64 = 1.002;
/// The design with the fewest requests also counts as the cheapest within this ratio of its cost.
const COST_TOLERANCE: f64 = 1.002;
/// The user's keys win against new keys unless they cost more than this multiple.
const MIGRATION_MARGIN: f64 = 1.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SearchObjective {
    Cheapest,
    FewestRequests,
    Simplest,
}

impl SearchObjective {
    pub const ALL: [Self; 3] = [Self::Cheapest, Self::FewestRequests, Self::Simplest];

    pub fn as_str(self) -> &'static str {
        ["cheapest", "fewest-requests", "simplest"][self as usize]
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Cheapest => msg!("objective-cheapest"),
            Self::FewestRequests => msg!("objective-fewest-requests"),
            Self::Simplest => msg!("objective-simplest"),
        }
    }

    /// Returns the index of the best of `scores`, each with its cost for ranking. Of equal scores,
    /// the first is best.
    fn find_best_index(self, scores: &[(&DesignScore, Dollars)]) -> Option<usize> {
        let requests = scores.iter().map(|(score, _)| score.requests_per_operation);
        let max_requests = requests.reduce(f64::min)? * REQUEST_TOLERANCE;
        (0..scores.len()).min_by_key(|index| {
            let (score, cost) = scores[*index];
            let has_more_requests = score.requests_per_operation > max_requests;
            let primary = match self {
                Self::Cheapest => 0,
                Self::FewestRequests => usize::from(has_more_requests),
                Self::Simplest => score.index_count,
            };
            let cents = (cost.0 * 100.0).round() as u64;
            (
                primary,
                score.is_marginal(),
                cents,
                score.index_count,
                has_more_requests,
            )
        })
    }

    /// Whether `score` is enough better than `before` under this objective to change a design.
    fn is_improved_by(self, score: &DesignScore, before: &DesignScore) -> bool {
        match self {
            Self::Cheapest => is_materially_less(score.monthly_dollars, before.monthly_dollars),
            Self::FewestRequests => {
                score.requests_per_operation * REQUEST_TOLERANCE < before.requests_per_operation
            }
            Self::Simplest => score.index_count < before.index_count,
        }
    }
}

/// Returns the monthly cost of `entry`, raised by `MIGRATION_MARGIN` if it replaces the keys or
/// indexes of the user's design.
fn compute_ranking_cost(context: &SearchContext, entry: &SeededCandidate) -> Dollars {
    let has_same_keys = |(old, new): (&TableDesign, &TableDesign)| {
        let mut indexes = old.indexes.iter().zip(&new.indexes);
        (&old.pk, &old.sk, old.indexes.len()) == (&new.pk, &new.sk, new.indexes.len())
            && indexes.all(|(old, new)| old.has_same_definition(new))
    };
    let needs_migration = context.baseline.as_ref().is_some_and(|(design, _)| {
        let tables = entry.candidate.design.get_tables();
        !design.get_tables().iter().zip(tables).all(has_same_keys)
    });
    let factor = if needs_migration {
        MIGRATION_MARGIN
    } else {
        1.0
    };
    Dollars(entry.candidate.score.monthly_dollars * factor)
}

/// Returns the best of `candidates` for each objective, without repeating a design. The user's
/// design is not a result, nor is one that is no better under any of its objectives.
pub fn select_front(
    context: &SearchContext,
    candidates: &[SeededCandidate],
) -> Vec<Recommendation> {
    let mut healthy: Vec<&SeededCandidate> = candidates.iter().collect();
    let get_severity = |it: &&SeededCandidate| it.candidate.score.get_severity();
    let best_severity = healthy.iter().map(get_severity).min();
    healthy.retain(|it| Some(get_severity(it)) == best_severity);
    let scores: Vec<(&DesignScore, Dollars)> = healthy
        .iter()
        .map(|it| (&it.candidate.score, compute_ranking_cost(context, it)))
        .collect();
    let mut winners = SearchObjective::ALL.map(|objective| objective.find_best_index(&scores));
    if let [Some(cheapest), Some(fewest), simplest] = winners
        && scores[fewest].1 < scores[cheapest].1 * COST_TOLERANCE
        && scores[fewest].0.index_count <= scores[cheapest].0.index_count
    {
        let simplest = simplest.filter(|it| *it != cheapest).or(Some(fewest));
        winners = [Some(fewest), Some(fewest), simplest];
    }
    let baseline = context.to_baseline_candidate().map(|it| it.candidate.score);
    let build_recommendation = |(position, winner): (usize, &Option<usize>)| {
        let entry = healthy[winner.filter(|_| !winners[..position].contains(winner))?];
        let mut objectives = SearchObjective::ALL.to_vec();
        objectives.retain(|objective| winners[*objective as usize] == *winner);
        let score = &entry.candidate.score;
        let is_improvement = baseline.as_ref().is_none_or(|before| {
            score.is_less_severe_than(before)
                || (context.traffic_source == TrafficSource::Stated
                    && objectives.iter().any(|it| it.is_improved_by(score, before)))
        });
        if !is_improvement {
            return None;
        }
        let design = &entry.candidate.design;
        let assessment = context.evaluator.assess_design(design, Sampling::Full)?;
        Some(Recommendation {
            objectives,
            unfixable_reason: (score.verdict != Verdict::Ok)
                .then(|| unfixable::explain_unfixable_design(&context.evaluator, &assessment)),
            stores: explanation::explain_stores(design, &assessment.workload),
            ..context.create_recommendation(entry.clone())?
        })
    };
    winners
        .iter()
        .enumerate()
        .filter_map(build_recommendation)
        .collect()
}
