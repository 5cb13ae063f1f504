//! Prices each key of one entity once, by planning a design that has only that key. The planner
//! therefore decides which reads a key serves, and at what cost.

use super::entity::{EntityModel, Operation, Read};
use super::price::{OVERWRITE_VIOLATIONS, Price, SCAN_VIOLATIONS, WASTE_VIOLATIONS};
use super::shapes::{self, KeyShape, is_subset, push_distinct};
use super::sharding::{self, KeyLoads};
use super::templates::{self, KeyTemplates};
use crate::DesignEvaluator;
use crate::evaluator::Sampling;
use keyheat_engine::keys::Population;
use keyheat_engine::plan::{Access, AccessPlan, ApiOperation, Workload};
use keyheat_engine::units::{Bytes, Dollars, EntityId, FieldId, StoreId};
use keyheat_scenario::quantity::MINUTE;
use keyheat_scenario::{
    Design, Diagnostic, IndexDesign, KeyDefinition, Projection, ScenarioInputs, TableDesign,
};
use std::rc::Rc;

/// The load of a key does not depend on the length of the run, but its planning time does.
const MAX_PLANNED_SECONDS: f64 = 10.0 * MINUTE;
/// The maximum number of `INCLUDE` projections that are priced for one key.
const MAX_PROJECTIONS: usize = 4;
/// Breaks ties between table keys of equal cost in favor of the one that is listed first.
const TIE_BREAK: Dollars = Dollars(1e-4);
/// Breaks ties in favor of a table key that needs no index.
const INDEX_TIE_BREAK: Dollars = Dollars(0.01);

/// Keys of different entities can be in one store only if they have the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Table,
    /// A GSI that projects every attribute.
    FullIndex,
    /// A GSI that projects the keys and some attributes.
    PartialIndex,
    /// A GSI that cannot be overloaded, because it has `when` or a Number key.
    DedicatedIndex,
}

#[derive(Clone, Debug)]
pub struct ReadPrice {
    pub price: Price,
    pub bytes: Bytes,
    /// Whether the read's items are contiguous in an item collection that other entities can share.
    pub can_share_query: bool,
    /// The fields that the read filters or sorts by.
    evaluated_fields: Vec<FieldId>,
}

/// One key of one entity, in the table or in a GSI.
#[derive(Clone, Debug)]
pub struct KeyOption {
    pub shape: KeyShape,
    pub kind: KeyKind,
    pub projects_all: bool,
    pub projected: Vec<FieldId>,
    /// See `templates::format_collection_name`.
    pub collection: String,
    /// The cost of the entity's writes and storage in this store.
    pub upkeep: Price,
    /// For each read of the entity, `None` if the key cannot serve it.
    pub reads: Vec<Option<ReadPrice>>,
    /// Whether one key value takes a substantial part of a partition's write limit.
    pub is_busy: bool,
}

pub struct OptionPricer<'a> {
    entity: &'a EntityModel,
    /// The scenario with only this entity.
    inputs: ScenarioInputs,
    population: Rc<Population>,
    byte_price: Dollars,
    is_only_entity: bool,
}

fn to_definitions(templates: Vec<String>) -> Vec<KeyDefinition> {
    let definition = (!templates.is_empty()).then_some(KeyDefinition {
        entity: None,
        templates,
    });
    definition.into_iter().collect()
}

fn price_operation(operation: &Operation, plan: &AccessPlan, store: Option<StoreId>) -> Dollars {
    let demands = plan.demands.iter();
    let demands = demands.filter(|demand| store.is_none_or(|store| demand.origin == store));
    operation.unit_price * demands.map(|demand| demand.get_mean_units().0).sum::<f64>()
}

impl<'a> OptionPricer<'a> {
    pub fn new(evaluator: &DesignEvaluator, entity: &'a EntityModel, byte_price: Dollars) -> Self {
        let inputs = &evaluator.inputs;
        Self {
            entity,
            inputs: ScenarioInputs {
                entities: vec![inputs.entities[entity.id.index()].clone()],
                duration: inputs.duration.min(MAX_PLANNED_SECONDS),
                ..inputs.clone()
            },
            population: evaluator.get_populations(Sampling::Subsample)[entity.id.index()].clone(),
            byte_price,
            is_only_entity: inputs.entities.len() == 1,
        }
    }

    fn format_key(&self, shape: &KeyShape, is_index: bool) -> KeyTemplates {
        match self.is_only_entity || !self.is_concatenable(shape) {
            true => templates::format_plain_key(self.entity, shape, is_index),
            false => templates::format_labeled_key(self.entity, shape),
        }
    }

    fn is_concatenable(&self, shape: &KeyShape) -> bool {
        shape.sk.iter().all(|id| self.entity.is_concatenable(*id))
    }

    /// Returns `None` if `plan` does not use `option`.
    fn price_read(&self, read: &Read, plan: &AccessPlan, option: &KeyOption) -> Option<ReadPrice> {
        let (entity, shape, request) = (self.entity, &option.shape, &plan.plan);
        let is_scan = request.method == ApiOperation::Scan;
        let is_valid = request.method == ApiOperation::Get || !read.needs_full_key;
        if option.kind != KeyKind::Table && (is_scan || !is_valid) {
            return None;
        }
        let page_count = request.requests.0 - request.items_fetched.0;
        let has_many_pages = page_count > 1.5 * request.lookups.0;
        let is_wasteful = if entity.is_locked || entity.has_high_cardinality(&shape.pk) {
            has_many_pages && plan.is_overfetching()
        } else {
            // A filter over a low-cardinality key is a Scan in all but name.
            plan.is_overfetching()
                || (has_many_pages && request.items_read.0 > 1.5 * request.items_returned.0)
        };
        let violations = match is_scan {
            _ if !is_valid => 10.0 * SCAN_VIOLATIONS,
            true if entity.needs_scan(read) => 0.0,
            true => SCAN_VIOLATIONS,
            false if is_wasteful => WASTE_VIOLATIONS,
            false => KeyLoads::new([plan], Access::Read, None).get_violations(),
        };
        let predicates = request.request.iter_predicates();
        let filtered = predicates.filter_map(|predicate| predicate.get_field());
        let sorted = read.order.filter(|_| request.request.sort.is_some());
        Some(ReadPrice {
            price: Price {
                violations,
                dollars: price_operation(&read.operation, plan, None),
                requests: read.operation.frequency.0 * request.requests.0,
            },
            bytes: request.bytes,
            can_share_query: read.can_share_query
                && !is_scan
                && option.kind != KeyKind::DedicatedIndex
                && shape.shard.is_none()
                && request.items_fetched.0 == 0.0
                && request.lookup.fixed_sort_count == 0
                && shape.pk.len() == read.by.len()
                && is_subset(&shape.pk, &read.by),
            evaluated_fields: filtered.chain(sorted).collect(),
        })
    }

    /// Plans the entity's operations on `table`, and fills in the prices of `option`, which is the
    /// table's key or its only index. Returns the write load of the option's heaviest keys.
    fn price_option(
        &mut self,
        table: TableDesign,
        option: &mut KeyOption,
    ) -> Result<KeyLoads, Diagnostic> {
        let entity = self.entity;
        let is_index = option.kind != KeyKind::Table;
        let is_planned = |read: &Read| {
            !is_index
                || (!read.is_consistent
                    && !entity.needs_scan(read)
                    && is_subset(&option.shape.pk, &read.list_known_fields()))
        };
        let reads = entity.reads.iter().filter(|read| is_planned(read));
        let operations = entity
            .writes
            .iter()
            .chain(reads.map(|read| &read.operation));
        self.inputs.access_patterns = operations.map(|it| it.pattern.clone()).collect();
        let design = Design::from_table("option", table);
        let populations = std::slice::from_ref(&self.population);
        let workload = Workload::new(&self.inputs, &design, populations)?;
        let (write_plans, read_plans) = workload.access_plans.split_at(entity.writes.len());

        let store = workload.iter_index_ids().next().filter(|_| is_index);
        let mut read_plans = read_plans.iter();
        let mut reads = Vec::new();
        for read in &entity.reads {
            let plan = is_planned(read).then(|| read_plans.next()).flatten();
            let plan = plan.filter(|plan| store.is_none_or(|store| plan.plan.store == store));
            reads.push(plan.and_then(|plan| self.price_read(read, plan, option)));
        }
        let stores = workload.stores.iter_enumerated();
        let stores = stores.filter(|(id, _)| store.is_none_or(|store| *id == store));
        let bytes: f64 = stores.map(|(_, store)| store.get_billed_bytes().0).sum();
        let writes = entity.writes.iter().zip(write_plans);
        let write_cost: Dollars = writes
            .map(|(it, plan)| price_operation(it, plan, store))
            .sum();
        let loads = KeyLoads::new(write_plans, Access::Write, store);
        let statistics = &workload.get_base_entity(EntityId::new(0)).statistics;
        let overwrites = f64::from(statistics.overwritten_count > 0) * OVERWRITE_VIOLATIONS;
        option.reads = reads;
        option.is_busy = loads.is_busy();
        option.upkeep = Price {
            violations: loads.get_violations() + overwrites,
            dollars: write_cost + self.byte_price * bytes,
            requests: 0.0,
        };
        Ok(loads)
    }

    fn create_option(&self, shape: KeyShape, kind: KeyKind) -> KeyOption {
        KeyOption {
            collection: templates::format_collection_name(self.entity, &shape),
            shape,
            kind,
            projects_all: true,
            projected: Vec::new(),
            upkeep: Price::default(),
            reads: Vec::new(),
            is_busy: false,
        }
    }

    fn build_table(&self, option: &KeyOption) -> TableDesign {
        let is_index = option.kind != KeyKind::Table;
        let KeyTemplates { pk, sk } = self.format_key(&option.shape, is_index);
        let (pk, sk) = (to_definitions(pk), to_definitions(sk));
        if !is_index {
            return TableDesign {
                pk,
                sk,
                ..TableDesign::default()
            };
        }
        let names = option.projected.iter();
        let names = names.map(|field| self.entity.get_name(*field).to_owned());
        let index = IndexDesign {
            name: "gsi1".to_owned(),
            pk,
            sk,
            project: match option.projects_all {
                true => Projection::All,
                false => Projection::Fields(names.collect()),
            },
            when: self.entity.to_filter(&option.shape.when),
            ..IndexDesign::default()
        };
        // No read can use a random table key, and it is as long as a typical one.
        TableDesign {
            pk: KeyDefinition::build_shared_definitions(templates::RANDOM_ID),
            indexes: vec![index],
            ..TableDesign::default()
        }
    }

    /// Whether the partition key of `option` has few values, although every read that it serves
    /// well knows a field with many.
    fn is_needlessly_concentrated(&self, option: &KeyOption) -> bool {
        let entity = self.entity;
        let needs_key = |(read, price): (&Read, &Option<ReadPrice>)| {
            let is_served = |it: &ReadPrice| it.price.violations < WASTE_VIOLATIONS;
            price.as_ref().is_some_and(is_served)
                && !entity.has_high_cardinality(&read.list_known_fields())
        };
        !entity.has_high_cardinality(&option.shape.pk)
            && !entity.reads.iter().zip(&option.reads).any(needs_key)
    }

    /// Appends `option` with its prices to `options`, and then its sharded variant if it is hot.
    fn add_option(
        &mut self,
        mut option: KeyOption,
        options: &mut Vec<KeyOption>,
    ) -> Result<(), Diagnostic> {
        let loads = self.price_option(self.build_table(&option), &mut option)?;
        if !options.is_empty() && self.is_needlessly_concentrated(&option) {
            return Ok(());
        }
        let shard = sharding::choose_shard(self.entity, &option.shape, &loads);
        options.push(option.clone());
        if shard.is_some() {
            option.shape.shard = shard;
            option.collection = templates::format_collection_name(self.entity, &option.shape);
            self.price_option(self.build_table(&option), &mut option)?;
            options.push(option);
        }
        Ok(())
    }

    /// Returns the candidate projections for the key of `option`: the attributes that all its reads
    /// select, only what they filter and sort by, and what each selects.
    fn list_projections(&self, option: &KeyOption) -> Vec<Vec<FieldId>> {
        let mut minimal = Vec::new();
        let mut by_read = Vec::new();
        for (read, price) in self.entity.reads.iter().zip(&option.reads) {
            let Some(price) = price else { continue };
            if price.price.violations < WASTE_VIOLATIONS {
                minimal.extend(&price.evaluated_fields);
                by_read.extend(read.select.clone());
            }
        }
        let covering = by_read.concat();
        let mut projections = Vec::new();
        for selected in [covering, Vec::new()].into_iter().chain(by_read) {
            let mut fields: Vec<FieldId> = Vec::new();
            for field in selected.iter().chain(&minimal) {
                if !option.shape.uses_field(*field) {
                    push_distinct(&mut fields, *field);
                }
            }
            push_distinct(&mut projections, fields);
        }
        projections.truncate(MAX_PROJECTIONS);
        projections
    }

    fn add_index_options(
        &mut self,
        shape: &KeyShape,
        options: &mut Vec<KeyOption>,
    ) -> Result<(), Diagnostic> {
        let is_dedicated = !shape.when.is_empty() || !self.is_concatenable(shape);
        let choose_kind = |kind| {
            if is_dedicated {
                KeyKind::DedicatedIndex
            } else {
                kind
            }
        };
        let full = self.create_option(shape.clone(), choose_kind(KeyKind::FullIndex));
        let position = options.len();
        self.add_option(full.clone(), options)?;
        let serves_reads = |option: &KeyOption| option.reads.iter().any(Option::is_some);
        if !options.get(position).is_some_and(serves_reads) {
            options.truncate(position);
            return Ok(());
        }
        for projected in self.list_projections(&options[position]) {
            let partial = KeyOption {
                kind: choose_kind(KeyKind::PartialIndex),
                projects_all: false,
                projected,
                ..full.clone()
            };
            self.add_option(partial, options)?;
        }
        Ok(())
    }

    /// Returns the entity's table keys and index keys with their prices. If `locked` is given, its
    /// key and indexes together are the only table key; `shape` is then its partition key.
    pub fn list_options(
        mut self,
        locked: Option<(TableDesign, KeyShape)>,
    ) -> Result<Vec<KeyOption>, Diagnostic> {
        let shapes = shapes::list_shapes(self.entity);
        let mut options = Vec::new();
        if let Some((table, shape)) = locked {
            let mut option = self.create_option(shape, KeyKind::Table);
            self.price_option(table, &mut option)?;
            options.push(option);
        } else {
            for shape in shapes::list_table_shapes(self.entity, &shapes) {
                self.add_option(self.create_option(shape, KeyKind::Table), &mut options)?;
            }
        }
        for (rank, option) in options.iter_mut().enumerate() {
            option.upkeep.dollars += TIE_BREAK * rank as f64;
        }
        let table_count = options.len();
        for shape in &shapes {
            // An index with the key that every layout's table has could only narrow the items.
            let is_table_key = |option: &KeyOption| {
                option.shape.pk == shape.pk && option.shape.sk.starts_with(&shape.sk)
            };
            let mut reads = self.entity.reads.iter();
            let is_redundant = options[..table_count].iter().all(is_table_key)
                && shape.when.is_empty()
                && reads.all(|read| read.select.is_none() && !read.can_share_query);
            if !is_redundant || self.entity.is_locked {
                self.add_index_options(shape, &mut options)?;
            }
        }
        for option in &mut options[table_count..] {
            option.upkeep.dollars += INDEX_TIE_BREAK;
        }
        Ok(options)
    }
}
