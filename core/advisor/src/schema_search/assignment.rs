//! Chooses one layout for each entity of a table. Entities depend on each other only through the
//! number of overloaded GSIs and through multi-entity reads, so for each number of GSIs a branch
//! and bound runs over each group of entities that such reads connect.

use super::layouts::{IndexCounts, Layout};
use super::model::{CollectionRead, SearchModel};
use super::options::{KeyKind, KeyOption};
use super::price::{Price, Weights};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::size::compute_read_units;
use keyheat_engine::units::{Bytes, EntityId, IdVec};

/// The number of nodes after which a branch and bound returns the best assignment so far.
const MAX_NODES: usize = 4000;

/// The key options of one entity, and their combinations.
pub struct EntityChoices {
    pub options: Vec<KeyOption>,
    pub layouts: Vec<Layout>,
}

/// The layout of each entity of a table; `None` for the entities of other tables.
pub type Assignment<'a> = IdVec<EntityId, Option<&'a Layout>>;

/// One entity's items in a `SharedQuery`.
#[derive(Clone, Copy, Debug)]
pub struct QueryMember {
    pub entity: EntityId,
    /// Indexes into the entity's options and reads.
    pub option: usize,
    pub read: usize,
}

/// One Query that returns the items of several entities.
pub struct SharedQuery {
    pub members: Vec<QueryMember>,
    /// The difference from one request for each member.
    pub saving: Price,
}

#[derive(Clone, Copy)]
pub struct AssignmentProblem<'a> {
    pub model: &'a SearchModel,
    pub choices: &'a IdVec<EntityId, EntityChoices>,
    pub weights: Weights,
}

/// The state of a branch and bound over one group of entities.
struct GroupSearch<'a, 'b> {
    problem: AssignmentProblem<'a>,
    entities: &'b [EntityId],
    /// For each of `entities`, its layouts by ascending score.
    candidates: Vec<Vec<(f64, &'a Layout)>>,
    /// For each of `entities`, the multi-entity reads of which it is the last entity.
    completed_reads: Vec<Vec<&'a CollectionRead>>,
    /// For each depth, a lower bound on the score of the remaining entities.
    bounds: Vec<f64>,
    current: Assignment<'a>,
    best: (f64, Vec<&'a Layout>),
    node_count: usize,
}

impl GroupSearch<'_, '_> {
    fn visit_node(&mut self, depth: usize, score: f64) {
        if score + self.bounds[depth] >= self.best.0 || self.node_count > MAX_NODES {
            return;
        }
        self.node_count += 1;
        let Some(entity) = self.entities.get(depth) else {
            let layouts = self.entities.iter().filter_map(|id| self.current[*id]);
            self.best = (score, layouts.collect());
            return;
        };
        for index in 0..self.candidates[depth].len() {
            let (layout_score, layout) = self.candidates[depth][index];
            self.current[*entity] = Some(layout);
            let saving: f64 = self.completed_reads[depth]
                .iter()
                .filter_map(|read| self.problem.find_shared_query(read, &self.current))
                .map(|query| self.problem.weights.score_price(query.saving))
                .sum();
            self.visit_node(depth + 1, score + layout_score - saving);
        }
    }
}

impl<'a> AssignmentProblem<'a> {
    /// Returns the Query for `read` on the item collection of `anchor`, or `None` if it would read
    /// fewer than two entities or consume more RCU than separate requests.
    fn build_shared_query(
        self,
        read: &CollectionRead,
        assignment: &Assignment,
        anchor: &KeyOption,
    ) -> Option<SharedQuery> {
        let mut query = SharedQuery {
            members: Vec::new(),
            saving: Price::default(),
        };
        let (mut bytes, mut separate_units, mut has_edge) = (Bytes::ZERO, 0.0, false);
        for (entity, part) in &read.parts {
            let (Some(layout), options) = (assignment[*entity], &self.choices[*entity].options)
            else {
                continue;
            };
            // A limit or a range ends the Query inside one entity, so only one can have either.
            let is_edge = self.model.entities[*entity].reads[*part].edge.is_some();
            let shared = layout.options.iter().find_map(|id| {
                let option = &options[*id];
                let price = option.reads[*part].as_ref()?;
                let is_shared =
                    option.kind == anchor.kind && option.collection == anchor.collection;
                (is_shared && price.can_share_query && !(is_edge && has_edge))
                    .then_some((*id, price))
            });
            let separate = options[layout.sources[*part]].reads[*part].as_ref();
            let Some(((option, shared), separate)) = shared.zip(separate) else {
                continue;
            };
            has_edge |= is_edge;
            bytes += shared.bytes;
            separate_units += compute_read_units(shared.bytes).0.max(1.0);
            query.saving = query.saving + (separate.price - shared.price);
            query.members.push(QueryMember {
                entity: *entity,
                option,
                read: *part,
            });
        }
        let saved_requests = query.members.len().checked_sub(1).filter(|n| *n > 0)?;
        let saved_units = separate_units - compute_read_units(bytes).0.max(1.0);
        query.saving = query.saving + read.price_saving(saved_units, saved_requests);
        (query.saving.dollars.0 > -1e-9 && query.saving.violations >= 0.0).then_some(query)
    }

    /// Returns the Query that saves the most on `read`.
    pub fn find_shared_query(
        self,
        read: &CollectionRead,
        assignment: &Assignment,
    ) -> Option<SharedQuery> {
        let mut anchors: Vec<&KeyOption> = Vec::new();
        for (entity, part) in &read.parts {
            let ids = assignment[*entity]
                .iter()
                .flat_map(|layout| &layout.options);
            for option in ids.map(|id| &self.choices[*entity].options[*id]) {
                let is_new = anchors.iter().all(|anchor| {
                    anchor.kind != option.kind || anchor.collection != option.collection
                });
                let price = option.reads[*part].as_ref();
                if is_new && price.is_some_and(|price| price.can_share_query) {
                    anchors.push(option);
                }
            }
        }
        let get_score = |query: &SharedQuery| self.weights.score_price(query.saving);
        anchors
            .into_iter()
            .filter_map(|anchor| self.build_shared_query(read, assignment, anchor))
            .min_by(|left, right| get_score(right).total_cmp(&get_score(left)))
    }

    /// Returns the layouts of `entity` within `budget` by ascending score, without those for which
    /// a better layout shares the same collections.
    fn list_candidates(self, entity: EntityId, budget: IndexCounts) -> Vec<(f64, &'a Layout)> {
        let score_layout = |layout: &'a Layout| {
            let counts = layout.index_counts;
            let score = self.weights.score_price(layout.price)
                + self.weights.per_index * counts.dedicated as f64;
            (counts.full <= budget.full && counts.partial <= budget.partial)
                .then_some((score, layout))
        };
        let layouts = self.choices[entity].layouts.iter();
        let mut ranked: Vec<(f64, &Layout)> = layouts.filter_map(score_layout).collect();
        ranked.stable_sort_by(|left, right| left.0.total_cmp(&right.0));
        let mut candidates: Vec<(f64, &Layout)> = Vec::new();
        for (score, layout) in ranked {
            let is_dominated = candidates
                .iter()
                .any(|(_, better)| layout.collection_mask & !better.collection_mask == 0);
            if !is_dominated {
                candidates.push((score, layout));
            }
        }
        candidates
    }

    /// Returns the lowest score of `entities` within `budget`, and their layouts.
    fn solve_group(self, entities: &[EntityId], budget: IndexCounts) -> (f64, Vec<&'a Layout>) {
        let candidates: Vec<_> = entities
            .iter()
            .map(|entity| self.list_candidates(*entity, budget))
            .collect();
        let mut completed_reads = vec![Vec::new(); entities.len()];
        for read in &self.model.collection_reads {
            let last = entities.iter().rposition(|id| read.has_entity(*id));
            if let Some(depth) = last {
                completed_reads[depth].push(read);
            }
        }
        let mut bounds = vec![0.0; entities.len() + 1];
        for depth in (0..entities.len()).rev() {
            let max_savings = completed_reads[depth].iter().map(|read| {
                let saved_count = read.parts.len() - 1;
                let saving = read.price_saving(saved_count as f64, saved_count);
                self.weights.score_price(saving)
            });
            let min_score = candidates[depth].first().map_or(0.0, |(score, _)| *score);
            bounds[depth] = bounds[depth + 1] + min_score - max_savings.sum::<f64>();
        }
        let mut search = GroupSearch {
            problem: self,
            entities,
            candidates,
            completed_reads,
            bounds,
            current: self.choices.iter().map(|_| None).collect(),
            best: (f64::INFINITY, Vec::new()),
            node_count: 0,
        };
        search.visit_node(0, 0.0);
        search.best
    }

    /// Returns the best layouts for a table that holds `entities`, or `None` if one has no layout.
    pub fn solve_table(self, entities: &[EntityId]) -> Option<Assignment<'a>> {
        let groups = self.model.list_connected_groups(entities);
        let layouts = entities.iter().flat_map(|id| &self.choices[*id].layouts);
        let counts = layouts.map(|layout| layout.index_counts);
        let max_full = counts.clone().map(|counts| counts.full).max()?;
        let max_partial = counts.map(|counts| counts.partial).max()?;
        let mut best = (f64::INFINITY, None);
        for (full, partial) in
            (0..=max_full).flat_map(|full| (0..=max_partial).map(move |partial| (full, partial)))
        {
            let budget = IndexCounts {
                full,
                partial,
                dedicated: 0,
            };
            let mut score = self.weights.per_index * (full + partial) as f64;
            let mut assignment: Assignment = self.choices.iter().map(|_| None).collect();
            for group in &groups {
                let (group_score, layouts) = self.solve_group(group, budget);
                score += group_score;
                for (entity, layout) in group.iter().zip(layouts) {
                    assignment[*entity] = Some(layout);
                }
            }
            if score < best.0 {
                best = (score, Some(assignment));
            }
        }
        best.1
    }

    pub fn get_option(self, entity: EntityId, option: usize) -> &'a KeyOption {
        &self.choices[entity].options[option]
    }

    pub fn is_in_table(self, member: QueryMember) -> bool {
        self.get_option(member.entity, member.option).kind == KeyKind::Table
    }
}
