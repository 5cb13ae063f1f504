//! Proposes DynamoDB designs for a whole application, without simulating them.
//!
//! 1. `model` splits the access patterns into operations on one entity.
//! 2. `shapes` lists each entity's candidate keys, and `options` prices each with the planner.
//! 3. `layouts` combines an entity's keys, and `assignment` chooses one layout for each entity.
//! 4. `render` overloads the GSIs and writes the templates.

mod assignment;
mod entity;
mod labels;
mod layouts;
mod model;
mod options;
mod price;
mod render;
mod shapes;
mod sharding;
mod tables;
mod templates;

pub use render::choose_unique_name;
pub use tables::is_locked_table;

use crate::{DesignEvaluator, SearchObjective};
use assignment::{AssignmentProblem, EntityChoices};
use keyheat_engine::assess::get_table_prices;
use keyheat_engine::plan::Access;
use keyheat_engine::units::{Dollars, EntityId, IdVec};
use keyheat_scenario::{Design, Diagnostic, ServiceDesign, TableClass};
use model::SearchModel;
use options::{KeyKind, OptionPricer};
use price::Weights;
use render::TableRenderer;
use tables::{CurrentTables, TablePlan};

/// The fraction of the bill that a table in the Standard-IA class must save.
const MIN_TABLE_SAVING: f64 = 0.05;

pub struct SchemaSearch {
    model: SearchModel,
    current_tables: CurrentTables,
    /// Has one element for each entity that is priced so far.
    choices: IdVec<EntityId, EntityChoices>,
}

impl SchemaSearch {
    /// See `CurrentTables::new` and `SearchModel::new` for the flags.
    pub fn new(
        evaluator: &DesignEvaluator,
        current: Option<&Design>,
        keeps_indexes: bool,
        can_provision: bool,
    ) -> Result<Self, Diagnostic> {
        let mut model = SearchModel::new(evaluator, can_provision)?;
        let current_tables = CurrentTables::new(current, keeps_indexes);
        current_tables.apply_locks(&evaluator.inputs, &mut model);
        Ok(Self {
            model,
            current_tables,
            choices: IdVec::default(),
        })
    }

    /// Prices the keys of one entity. Returns false if every entity was already priced.
    pub fn price_next_entity(&mut self, evaluator: &DesignEvaluator) -> Result<bool, Diagnostic> {
        let Some(entity) = self.model.entities.get(EntityId::new(self.choices.len())) else {
            return Ok(false);
        };
        let locked = self
            .current_tables
            .isolate_locked_table(&evaluator.inputs, entity);
        let pricer = OptionPricer::new(evaluator, entity, self.model.byte_price);
        self.choices.push(EntityChoices {
            options: pricer.list_options(locked)?,
            layouts: Vec::new(),
        });
        if self.choices.len() == self.model.entities.len() {
            let bill = self.estimate_bill();
            let objectives = [SearchObjective::Cheapest, SearchObjective::FewestRequests]
                .map(|objective| Weights::new(objective, bill));
            for choices in self.choices.iter_mut() {
                choices.layouts = layouts::list_layouts(&choices.options, &objectives);
            }
        }
        Ok(true)
    }

    /// Returns the cost of `entity` with its cheapest table key, if each read used its best key and
    /// indexes were free.
    fn estimate_entity_cost(&self, entity: EntityId) -> Dollars {
        let options = self.choices[entity].options.iter();
        let tables = options
            .clone()
            .filter(|option| option.kind == KeyKind::Table);
        let upkeep = tables
            .map(|option| option.upkeep.dollars)
            .reduce(Dollars::min);
        let reads = (0..self.model.entities[entity].reads.len()).filter_map(|read| {
            let prices = options
                .clone()
                .filter_map(|option| option.reads[read].as_ref());
            prices.map(|read| read.price.dollars).reduce(Dollars::min)
        });
        upkeep.into_iter().chain(reads).sum()
    }

    fn estimate_bill(&self) -> Dollars {
        self.choices
            .ids()
            .map(|id| self.estimate_entity_cost(id))
            .sum()
    }

    /// Returns the entities that cost less in the Standard-IA class, if they save enough to have a
    /// table. Entities that one read combines stay together.
    fn list_cold_entities(&self, evaluator: &DesignEvaluator) -> Vec<EntityId> {
        let prices = &evaluator.inputs.prices;
        let classes = [TableClass::Standard, TableClass::InfrequentAccess];
        let storage = classes.map(|class| prices.get_price(class.get_price_keys().gb_month));
        let writes = classes.map(|it| get_table_prices(prices, it, Access::Write).request_unit);
        let compute_saving = |entity: &EntityId| {
            let storage_cost =
                self.model.byte_price * self.model.entities[*entity].get_total_bytes().0;
            let throughput_cost = self.estimate_entity_cost(*entity) - storage_cost;
            storage_cost * (1.0 - storage[1] / storage[0])
                - throughput_cost * (writes[1] / writes[0] - 1.0)
        };
        let sum_savings = |group: &[EntityId]| group.iter().map(compute_saving).sum::<Dollars>();
        let entities: Vec<EntityId> = self.choices.ids().collect();
        let mut groups = self.model.list_connected_groups(&entities);
        groups.retain(|group| sum_savings(group) > Dollars::ZERO);
        let mut cold = groups.concat();
        // One table has one class, so the comparison is with the cheaper class for all entities.
        let saving = sum_savings(&cold) - sum_savings(&entities).max(Dollars::ZERO);
        if saving
            < (self.estimate_bill() * MIN_TABLE_SAVING)
                .max(Dollars(crate::score::MIN_MONTHLY_DOLLARS))
        {
            cold.clear();
        }
        cold
    }

    fn build_design(&self, plans: &[TablePlan], objective: SearchObjective) -> Option<Design> {
        let problem = AssignmentProblem {
            model: &self.model,
            choices: &self.choices,
            weights: Weights::new(objective, self.estimate_bill()),
        };
        let build_table = |plan: &TablePlan| {
            let assignment = problem.solve_table(&plan.entities)?;
            Some(TableRenderer::new(problem, &assignment).render_table(plan.base.clone()))
        };
        let tables = plans.iter().map(build_table).collect::<Option<_>>()?;
        Some(Design::new("found", ServiceDesign::Tables(tables)))
    }

    /// Returns the best design for each objective on as few tables as possible, and then the
    /// cheapest with a table for the entities whose storage dominates their cost.
    pub fn propose_designs(&self, evaluator: &DesignEvaluator) -> Vec<Design> {
        let plan_tables = |cold: &[EntityId]| {
            let get_group = |entity| usize::from(cold.contains(&entity));
            (self.current_tables).plan_tables(&evaluator.inputs, &self.model, get_group)
        };
        let (merged, split) = (
            plan_tables(&[]),
            plan_tables(&self.list_cold_entities(evaluator)),
        );
        let mut designs = Vec::new();
        for objective in SearchObjective::ALL {
            designs.extend(self.build_design(&merged, objective));
        }
        if split != merged {
            designs.extend(self.build_design(&split, SearchObjective::Cheapest));
        }
        designs
    }

    /// Returns the cheapest design with a table for each group of entities that reads connect. Each
    /// table has its own throughput quota and its own limits on indexes.
    pub fn propose_separate_tables(&self, evaluator: &DesignEvaluator) -> Option<Design> {
        let entities: Vec<EntityId> = self.choices.ids().collect();
        let groups = self.model.list_connected_groups(&entities);
        let get_group = |id| groups.iter().position(|it| it.contains(&id)).unwrap_or(0);
        let plans = (self.current_tables).plan_tables(&evaluator.inputs, &self.model, get_group);
        self.build_design(&plans, SearchObjective::Cheapest)
    }
}
