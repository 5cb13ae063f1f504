//! Runs the schema search, and simulates and repairs the few designs that it proposes.

use super::capacity::{self, BillReduction};
use super::context::{SearchContext, SeededCandidate};
use crate::evaluator::Sampling;
use crate::schema_search::{SchemaSearch, is_locked_table};
use crate::{DesignScore, SearchObjective, TrafficSource, index_repairs};
use keyheat_engine::assess::Verdict;
use keyheat_scenario::{Design, Diagnostic};
use std::collections::VecDeque;
use std::rc::Rc;

/// The number of repairs after which a design is abandoned, if another is already `ok`.
const MAX_OPTIONAL_REPAIRS: usize = 3;

enum Task {
    /// Starts a schema search. See `SchemaSearch::new`.
    Start {
        keeps_indexes: bool,
    },
    PriceEntity(Box<SchemaSearch>),
    Repair(Design),
    /// The flag is whether auto scaling may be tried.
    ChooseCapacity(SeededCandidate, bool),
    Verify(SeededCandidate),
    /// Proposes a table for each group of entities, if no design so far is `ok`.
    SeparateTables(Box<SchemaSearch>),
}

pub struct ProposalSearch {
    context: Rc<SearchContext>,
    tasks: VecDeque<Task>,
    proposed: Vec<Design>,
    priced_entity_count: usize,
}

impl ProposalSearch {
    pub fn new(context: Rc<SearchContext>) -> Self {
        let mut tasks = VecDeque::from([Task::Start {
            keeps_indexes: true,
        }]);
        let tables = context.current.iter().flat_map(Design::get_tables);
        let mut indexes = tables
            .filter(|it| is_locked_table(it))
            .flat_map(|it| &it.indexes);
        if context.can_drop_indexes() && indexes.any(|index| !index.locked && !index.local) {
            tasks.push_back(Task::Start {
                keeps_indexes: false,
            });
        }
        // The user's keys compete on their cheapest capacity mode too.
        let baseline = context.to_baseline_candidate();
        let is_healthy = |it: &SeededCandidate| it.candidate.score.verdict == Verdict::Ok;
        tasks.extend(
            baseline
                .filter(is_healthy)
                .map(|it| Task::ChooseCapacity(it, true)),
        );
        Self {
            context,
            tasks,
            proposed: Vec::new(),
            priced_entity_count: 0,
        }
    }

    /// Returns an upper estimate.
    pub fn count_remaining_steps(&self) -> usize {
        const STEPS_PER_DESIGN: usize = 3;
        let entity_count = self.context.evaluator.inputs.entities.len();
        let search_steps = entity_count + 2 + STEPS_PER_DESIGN * SearchObjective::ALL.len();
        let count_steps = |task: &Task| match task {
            Task::Start { .. } => search_steps + 1,
            Task::PriceEntity(_) => search_steps - self.priced_entity_count,
            Task::Repair(_) => STEPS_PER_DESIGN,
            Task::ChooseCapacity(..) => STEPS_PER_DESIGN - 1,
            Task::Verify(_) | Task::SeparateTables(_) => 1,
        };
        self.tasks.iter().map(count_steps).sum()
    }

    /// Schedules the new elements of `designs` before every other task.
    fn schedule_designs(&mut self, designs: impl IntoIterator<Item = Design>) {
        let start = self.proposed.len();
        for design in designs {
            if !self.proposed.contains(&design) {
                self.proposed.push(design);
            }
        }
        let added = self.proposed[start..].iter().rev().cloned();
        added.for_each(|design| self.tasks.push_front(Task::Repair(design)));
    }

    /// Returns `design` without the GSIs that the planner does not use, and with the changes that
    /// make its verdict `ok` on the subsamples. If `is_optional`, gives up after a few repairs.
    fn repair_design(&self, design: Design, is_optional: bool) -> Option<SeededCandidate> {
        let context = &self.context;
        let evaluator = &context.evaluator;
        let design = context.add_required_settings(design);
        let mut seed = capacity::provision_added_indexes(context, design)?;
        let assessment = evaluator.assess_design(&seed, Sampling::Subsample)?;
        let workload = &assessment.workload;
        if context.can_drop_indexes() {
            let drops = workload.iter_base_store_ids().filter_map(|table| {
                let indexes = workload.iter_table_index_ids(table);
                let global = indexes.filter(|index| !workload.stores[*index].is_lsi());
                index_repairs::drop_unread_indexes(&seed, workload, global, TrafficSource::Stated)
            });
            seed = evaluator.apply_changes(&seed, &drops.collect::<Vec<_>>());
        } else if !context.has_locked_table() {
            seed = context.add_unread_indexes(&seed);
        }
        let optimizer = context.create_optimizer(&seed);
        let is_finished: fn(&DesignScore, usize) -> bool = match is_optional {
            true => |score, count| score.verdict == Verdict::Ok || count >= MAX_OPTIONAL_REPAIRS,
            false => |score, _| score.verdict == Verdict::Ok,
        };
        let candidate =
            optimizer.repair_design_until(Vec::new(), Sampling::Subsample, is_finished)?;
        match candidate.score.verdict {
            Verdict::Ok if candidate.changes.len() > 1 => {
                Some(context.minimize_changes(&seed, candidate))
            }
            verdict if verdict != Verdict::Ok && is_optional => None,
            _ => Some(SeededCandidate { seed, candidate }),
        }
    }

    fn verify_candidate(&self, estimate: SeededCandidate) -> Option<SeededCandidate> {
        let SeededCandidate { seed, candidate } = estimate;
        let candidate = self
            .context
            .create_optimizer(&seed)
            .verify_candidate(candidate)?;
        Some(SeededCandidate { seed, candidate })
    }

    /// Runs one task, and appends a design that it verified to `verified`. Returns false if no work
    /// remained.
    pub fn run_step(&mut self, verified: &mut Vec<SeededCandidate>) -> Result<bool, Diagnostic> {
        let context = self.context.clone();
        let evaluator = &context.evaluator;
        let Some(task) = self.tasks.pop_front() else {
            return Ok(false);
        };
        let mut found = verified
            .iter()
            .skip(usize::from(context.baseline.is_some()));
        let has_healthy_result = found.any(|it| it.candidate.score.verdict == Verdict::Ok);
        match task {
            Task::Start { keeps_indexes } => {
                let can_provision = context.can_change_billing() && !context.has_locked_table();
                let current = context.current.as_ref();
                let search = SchemaSearch::new(evaluator, current, keeps_indexes, can_provision)?;
                self.priced_entity_count = 0;
                self.tasks.push_front(Task::PriceEntity(Box::new(search)));
            }
            Task::PriceEntity(mut search) => {
                if search.price_next_entity(evaluator)? {
                    self.priced_entity_count += 1;
                    self.tasks.push_front(Task::PriceEntity(search));
                } else {
                    let designs = search.propose_designs(evaluator);
                    self.tasks.push_front(Task::SeparateTables(search));
                    self.schedule_designs(designs);
                }
            }
            Task::Repair(design) => {
                if let Some(estimate) = self.repair_design(design, has_healthy_result) {
                    self.tasks.push_front(Task::ChooseCapacity(estimate, true));
                }
            }
            Task::ChooseCapacity(estimate, allows_scaling) => {
                match capacity::reduce_bill(&context, &estimate, allows_scaling) {
                    BillReduction::Verified(cheaper) => verified.push(*cheaper),
                    BillReduction::ScalingFailed => {
                        self.tasks.push_front(Task::ChooseCapacity(estimate, false));
                    }
                    BillReduction::Unavailable => self.tasks.push_front(Task::Verify(estimate)),
                }
            }
            Task::Verify(estimate) => verified.extend(self.verify_candidate(estimate)),
            Task::SeparateTables(_) if has_healthy_result => {}
            Task::SeparateTables(search) => {
                self.schedule_designs(search.propose_separate_tables(evaluator));
            }
        }
        Ok(true)
    }
}
