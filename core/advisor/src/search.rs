//! Searches for designs given only data and access patterns, in short resumable steps.

mod capacity;
mod context;
mod front;
mod proposals;
mod seeded;

pub use front::SearchObjective;

use crate::evaluator::Sampling;
use crate::{DesignEvaluator, Recommendation, TrafficSource};
use context::{SearchContext, SeededCandidate};
use keyheat_scenario::{Design, Diagnostic, OperationKind};
use proposals::ProposalSearch;
use seeded::SeedSearch;
use std::rc::Rc;

/// With one entity and at most this many reads, the search only tries to improve the current
/// design's key, and weighs each result against the cost of migrating.
const MAX_READS_OF_SIMPLE_TABLE: usize = 2;
/// With more reads than this, a table search omits the seeds. A seed needs one repair, and so one
/// simulation, for each read that its key does not serve.
const MAX_READS_FOR_SEEDS: usize = 8;

struct SearchStages {
    proposals: Option<ProposalSearch>,
    seeds: Option<SeedSearch>,
    /// The verified candidates of both stages, after the user's design.
    candidates: Vec<SeededCandidate>,
}

pub struct DesignSearch {
    context: Rc<SearchContext>,
    /// `None` before the first step.
    stages: Option<SearchStages>,
    progress: f64,
    /// The best designs so far. Each is simulated on the full samples.
    pub recommendations: Vec<Recommendation>,
    /// The error in an access pattern that ended the search.
    pub diagnostic: Option<Diagnostic>,
}

impl SearchStages {
    fn new(context: &Rc<SearchContext>) -> Self {
        let inputs = &context.evaluator.inputs;
        let count_steps = |op| inputs.iter_steps().filter(|step| step.op == op).count();
        let targets_bucket = count_steps(OperationKind::Athena) > 0
            || context.current.iter().any(|it| it.as_bucket().is_some());
        let read_count = count_steps(OperationKind::Read);
        let has_seeds = targets_bucket
            || (inputs.entities.len() == 1
                && read_count <= MAX_READS_FOR_SEEDS
                && !context.has_locked_table());
        let is_simple_table =
            has_seeds && context.baseline.is_some() && read_count <= MAX_READS_OF_SIMPLE_TABLE;
        let has_proposals = !targets_bucket && !is_simple_table;
        Self {
            proposals: has_proposals.then(|| ProposalSearch::new(context.clone())),
            seeds: has_seeds.then(|| SeedSearch::new(context.clone())),
            candidates: Vec::from_iter(context.to_baseline_candidate()),
        }
    }

    fn count_remaining_steps(&self) -> usize {
        let proposals = self
            .proposals
            .as_ref()
            .map(ProposalSearch::count_remaining_steps);
        let seeds = self.seeds.as_ref().map(SeedSearch::count_remaining_steps);
        proposals.unwrap_or(0) + seeds.unwrap_or(0) + 1
    }
}

impl DesignSearch {
    /// Searches bucket designs if `current` is a bucket or an access pattern is an Athena query,
    /// and table designs otherwise.
    pub fn new(evaluator: Rc<DesignEvaluator>, current: Option<&Design>) -> Self {
        let assessment = current.and_then(|it| evaluator.assess_design(it, Sampling::Full));
        Self {
            context: Rc::new(SearchContext {
                evaluator,
                current: current.cloned(),
                baseline: current.cloned().zip(assessment),
                traffic_source: TrafficSource::Stated,
                is_on_demand_only: false,
            }),
            stages: None,
            progress: 0.0,
            recommendations: Vec::new(),
            diagnostic: None,
        }
    }

    pub fn with_traffic_source(mut self, traffic_source: TrafficSource) -> Self {
        Rc::make_mut(&mut self.context).traffic_source = traffic_source;
        self
    }

    /// If `is_on_demand_only`, no table is given provisioned capacity or another table class.
    pub fn with_on_demand_only(mut self, is_on_demand_only: bool) -> Self {
        Rc::make_mut(&mut self.context).is_on_demand_only = is_on_demand_only;
        self
    }

    /// Returns a value from 0 to 1 that never decreases.
    pub fn get_progress(&self) -> f64 {
        self.progress
    }

    fn advance_stages(&mut self) -> Result<bool, Diagnostic> {
        let context = &self.context;
        let stages = self
            .stages
            .get_or_insert_with(|| SearchStages::new(context));
        self.progress += (1.0 - self.progress) / stages.count_remaining_steps() as f64;
        if let Some(proposals) = &mut stages.proposals {
            let known_count = stages.candidates.len();
            if proposals.run_step(&mut stages.candidates)? {
                if stages.candidates.len() > known_count {
                    self.recommendations = front::select_front(context, &stages.candidates);
                }
                return Ok(true);
            }
        }
        if stages.seeds.as_mut().is_some_and(SeedSearch::run_step) {
            return Ok(true);
        }
        self.recommendations = match (&stages.proposals, &stages.seeds) {
            (None, Some(seeds)) => seeds.select_recommendations(),
            (_, seeds) => {
                let mut candidates = stages.candidates.clone();
                candidates.extend(seeds.iter().flat_map(SeedSearch::list_candidates));
                front::select_front(context, &candidates)
            }
        };
        Ok(false)
    }

    /// Prices one entity, repairs or verifies one design, or selects the results. Returns true if
    /// work remains.
    pub fn run_step(&mut self) -> bool {
        let has_more = self.advance_stages().unwrap_or_else(|diagnostic| {
            self.diagnostic = Some(diagnostic);
            false
        });
        if !has_more {
            self.progress = 1.0;
        }
        has_more
    }

    pub fn run_to_completion(mut self) -> Vec<Recommendation> {
        while self.run_step() {}
        self.recommendations
    }
}
