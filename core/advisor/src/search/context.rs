//! The inputs of a search, and the operations on candidates that its stages share.

use crate::evaluator::Sampling;
use crate::optimizer::{CandidateDesign, DesignOptimizer};
use crate::schema_search::{choose_unique_name, is_locked_table};
use crate::{
    DesignEvaluator, DesignScore, Recommendation, TrafficSource, difference, index_repairs, savings,
};
use keyheat_engine::assess::Assessment;
use keyheat_scenario::{AccessPattern, Design, IndexDesign};
use std::rc::Rc;

/// A candidate with the seed that its changes apply to.
#[derive(Clone)]
pub struct SeededCandidate {
    pub seed: Design,
    pub candidate: CandidateDesign,
}

#[derive(Clone)]
pub struct SearchContext {
    pub evaluator: Rc<DesignEvaluator>,
    /// The user's design, even if it is invalid.
    pub current: Option<Design>,
    /// The user's design and its assessment.
    pub baseline: Option<(Design, Rc<Assessment>)>,
    pub traffic_source: TrafficSource,
    pub is_on_demand_only: bool,
}

impl SearchContext {
    pub fn has_locked_table(&self) -> bool {
        let mut tables = self.current.iter().flat_map(Design::get_tables);
        tables.any(is_locked_table)
    }

    /// Whether the scenario lists every read, so that an index that none uses is needless.
    pub fn can_drop_indexes(&self) -> bool {
        self.traffic_source == TrafficSource::Stated && self.evaluator.has_reads()
    }

    /// Whether a table may have provisioned capacity or another class.
    pub fn can_change_billing(&self) -> bool {
        self.traffic_source == TrafficSource::Stated && !self.is_on_demand_only
    }

    /// Returns `design` with a replica in each Region to which an access pattern sends its table a
    /// request. With one entity, the table also keeps the current replicas, backups and stream.
    pub fn add_required_settings(&self, mut design: Design) -> Design {
        let inputs = &self.evaluator.inputs;
        let current = self.current.as_ref().map_or(&[][..], Design::get_tables);
        for table in design.get_tables_mut() {
            if let ([old], 1) = (current, inputs.entities.len()) {
                table.replicas.clone_from(&old.replicas);
                (table.pitr, table.stream) = (old.pitr, old.stream);
            }
            for line in &inputs.access_patterns {
                let steps = line.get_steps().iter();
                let mut entities = steps.flat_map(AccessPattern::iter_entities);
                if let Some(region) = &line.region
                    && *region != inputs.prices.region
                    && !table.replicas.contains(region)
                    && entities.any(|id| table.has_entity(&inputs.entities[id.index()].name))
                {
                    table.replicas.push(region.clone());
                }
            }
        }
        design
    }

    pub fn to_baseline_candidate(&self) -> Option<SeededCandidate> {
        let (design, assessment) = self.baseline.as_ref()?;
        Some(SeededCandidate {
            seed: design.clone(),
            candidate: CandidateDesign {
                changes: Vec::new(),
                design: design.clone(),
                score: DesignScore::from_assessment(assessment),
            },
        })
    }

    pub fn create_optimizer<'a>(&'a self, base: &'a Design) -> DesignOptimizer<'a> {
        let baseline = self
            .baseline
            .as_ref()
            .map(|(_, assessment)| &assessment.workload);
        DesignOptimizer {
            evaluator: &self.evaluator,
            base,
            baseline,
            traffic_source: if self.evaluator.has_reads() {
                self.traffic_source
            } else {
                TrafficSource::Guessed
            },
        }
    }

    /// Returns `seed` with the baseline's unused indexes added, if `traffic_source` is `Guessed` or
    /// the scenario has no reads.
    pub fn add_unread_indexes(&self, seed: &Design) -> Design {
        let mut seed = seed.clone();
        if !self.can_drop_indexes()
            && let Some((design, assessment)) = &self.baseline
            && let [table] = seed.get_tables_mut()
        {
            let unread = (design
                .iter_indexes()
                .map(|(_, index)| index)
                .zip(assessment.workload.iter_index_ids()))
            .filter(|(_, store)| index_repairs::is_unread_index(&assessment.workload, *store));
            for (index, _) in unread {
                let is_taken = |name: &str| table.indexes.iter().any(|it| it.name == name);
                table.indexes.push(IndexDesign {
                    name: choose_unique_name(&index.name, is_taken),
                    capacity: None,
                    ..index.clone()
                });
            }
        }
        seed
    }

    pub fn create_recommendation(&self, entry: SeededCandidate) -> Option<Recommendation> {
        let Some((design, assessment)) = &self.baseline else {
            return Recommendation::new(&self.evaluator, entry.candidate, None);
        };
        let mut steps = difference::describe_seed_differences(
            &self.evaluator,
            (design, &assessment.workload),
            &entry.seed,
            &entry.candidate.design,
        );
        let mut recommendation =
            Recommendation::new(&self.evaluator, entry.candidate, Some(assessment))?;
        steps.append(&mut recommendation.steps);
        recommendation.steps = steps;
        Some(recommendation)
    }

    /// Removes the changes that reduce neither severity nor monthly cost.
    pub fn minimize_changes(&self, seed: &Design, candidate: CandidateDesign) -> SeededCandidate {
        let max_monthly = candidate.score.monthly_dollars + 0.005;
        let candidate = self
            .create_optimizer(seed)
            .minimize_changes(candidate, 0, |score| score.monthly_dollars <= max_monthly);
        SeededCandidate {
            seed: seed.clone(),
            candidate,
        }
    }

    /// Returns `original` with cheaper capacity or storage, if that does not increase its severity.
    pub fn find_cheaper_variant(&self, original: &SeededCandidate) -> Option<SeededCandidate> {
        let SeededCandidate { seed, candidate } = original;
        if self.is_on_demand_only && candidate.design.as_bucket().is_none() {
            return None;
        }
        let assessment = self
            .evaluator
            .assess_design(&candidate.design, Sampling::Full)?;
        let savings = savings::propose_savings(
            &self.evaluator,
            &candidate.design,
            &assessment,
            self.traffic_source,
        );
        let variants = savings.into_iter().filter_map(|saving| {
            let changes = candidate.changes.iter().cloned().chain([saving]).collect();
            self.create_optimizer(seed)
                .evaluate_changes(changes, Sampling::Full)
        });
        let cheapest = variants
            .filter(|variant| !candidate.score.is_less_severe_than(&variant.score))
            .filter(|variant| {
                variant.score.monthly_dollars < 0.95 * candidate.score.monthly_dollars
            })
            .min_by(|left, right| {
                left.score
                    .monthly_dollars
                    .total_cmp(&right.score.monthly_dollars)
            })?;
        Some(self.minimize_changes(seed, cheapest))
    }
}
