//! Decomposes a scenario into entities with single-entity operations, which are priced separately,
//! and the multi-entity reads that connect them.

use super::entity::{Edge, EntityModel, Operation, Read};
use super::price::Price;
use crate::DesignEvaluator;
use crate::fields::EntityFields;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::assess::{Cost, MONTH_SECONDS, get_table_prices};
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::plan::{Access, StepExpander};
use keyheat_engine::units::{Dollars, EntityId, FieldId, Fraction, IdVec, UnitsPerSecond};
use keyheat_scenario::quantity::GB;
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{
    AccessPattern, Diagnostic, OperationKind, RateCurve, ScenarioInputs, TableClass,
};

/// A read of several entities.
pub struct CollectionRead {
    /// Each entity, with an index into its reads.
    pub parts: Vec<(EntityId, usize)>,
    /// The monthly cost of 4 KB per operation.
    pub unit_price: Dollars,
    pub frequency: Fraction,
}

impl CollectionRead {
    pub fn has_entity(&self, entity: EntityId) -> bool {
        self.parts.iter().any(|(id, _)| *id == entity)
    }

    pub fn price_saving(&self, units: f64, request_count: usize) -> Price {
        Price {
            violations: 0.0,
            dollars: self.unit_price * units,
            requests: self.frequency.0 * request_count as f64,
        }
    }
}

pub struct SearchModel {
    pub entities: IdVec<EntityId, EntityModel>,
    pub collection_reads: Vec<CollectionRead>,
    /// The monthly cost of one stored byte.
    pub byte_price: Dollars,
}

/// Returns the mean and the peak number of repetitions of `step` per second.
fn measure_rates(evaluator: &DesignEvaluator, step: &AccessPattern) -> (f64, f64) {
    let duration = evaluator.inputs.duration;
    let sample = &evaluator.populations[step.entity.index()].sample;
    let peak_rate = step.rate.compute_peak_rate(duration) * step.get_repetitions();
    match step.op {
        OperationKind::Load => (0.0, peak_rate),
        OperationKind::Replay => {
            let rate = sample.count.0 * step.speed / sample.get_span_seconds().0.max(1.0);
            (rate, rate)
        }
        _ => {
            let mean_rate = step.rate.compute_mean_rate(duration);
            (mean_rate * step.get_repetitions(), peak_rate)
        }
    }
}

fn get_access(step: &AccessPattern) -> Access {
    match step.op.is_read() {
        true => Access::Read,
        false => Access::Write,
    }
}

/// Converts steps to operations.
struct OperationPricer<'a> {
    evaluator: &'a DesignEvaluator,
    total_rate: f64,
    /// The ratio of the cheapest capacity mode's price to the on-demand price.
    discount: f64,
}

impl<'a> OperationPricer<'a> {
    fn new(evaluator: &'a DesignEvaluator, can_provision: bool) -> Self {
        let inputs = &evaluator.inputs;
        let (mut total_rate, mut on_demand, mut provisioned) = (0.0, Dollars::ZERO, Dollars::ZERO);
        for line in &inputs.access_patterns {
            let (mean_rate, peak_rate) = measure_rates(evaluator, line);
            let prices = get_table_prices(&inputs.prices, TableClass::Standard, get_access(line));
            total_rate += mean_rate / line.get_repetitions();
            on_demand += prices.request_unit * mean_rate * MONTH_SECONDS;
            provisioned += prices.capacity_unit
                * Cost::compute_provisioned_capacity(UnitsPerSecond(peak_rate)).0;
        }
        let is_cheaper = can_provision && provisioned < on_demand;
        Self {
            evaluator,
            total_rate: total_rate.max(f64::MIN_POSITIVE),
            discount: if is_cheaper {
                provisioned / on_demand
            } else {
                1.0
            },
        }
    }

    fn build_operation(&self, step: &AccessPattern) -> Operation {
        let (mean_rate, peak_rate) = measure_rates(self.evaluator, step);
        let prices = &self.evaluator.inputs.prices;
        let price = get_table_prices(prices, TableClass::Standard, get_access(step)).request_unit;
        // A transactional read is planned as a strongly consistent one at twice the price, so that
        // a key that cannot serve it is not an error.
        let is_transactional_read = step.transaction && step.op.is_read();
        let factor = if is_transactional_read { 2.0 } else { 1.0 };
        let op = step.replay_as.unwrap_or(step.op);
        Operation {
            pattern: AccessPattern {
                op: if op.is_insertion() {
                    OperationKind::Insert
                } else {
                    op
                },
                replay_as: None,
                entity: EntityId::new(0),
                rate: RateCurve::from_constant(peak_rate),
                every: None,
                count: None,
                batch: None,
                region: None,
                transaction: step.transaction && !is_transactional_read,
                consistent: step.consistent || is_transactional_read,
                ..step.clone()
            },
            unit_price: price * mean_rate * MONTH_SECONDS * self.discount * factor,
            frequency: Fraction(mean_rate / self.total_rate),
        }
    }
}

fn build_read(
    entity: &EntityModel,
    step: &AccessPattern,
    operation: Operation,
    is_multi_entity: bool,
) -> Result<Read, Diagnostic> {
    let population = &entity.population;
    let resolve_field =
        |name: &String, key: &str| population.resolve_field(name, &step.path.join(key));
    let resolve_fields = |names: &[String], key: &str| -> Result<Vec<FieldId>, Diagnostic> {
        names.iter().map(|name| resolve_field(name, key)).collect()
    };
    let conditions =
        population.resolve_conditions(&step.filter, &step.path.join(traffic::WHERE.key))?;
    let mut by = resolve_fields(&step.by, traffic::BY.key)?;
    by.retain(|field| conditions.iter().all(|(fixed, _)| fixed != field));
    let order = step.order.as_ref();
    let time_field = step.within.and(population.find_time_field());
    let range = step.range.as_ref();
    let bounds = range.map_or([step.within, None], |range| range.bounds.to_array());
    let limit_edge = match order {
        Some(order) if order.descending => Edge::First,
        _ => Edge::Last,
    };
    let edge = match bounds {
        [Some(_), None] => Some(Edge::First),
        [None, Some(_)] => Some(Edge::Last),
        _ => step.limit.map(|_| limit_edge),
    };
    Ok(Read {
        by,
        conditions,
        order: order
            .map(|order| resolve_field(&order.field, traffic::READ_ORDER.key))
            .transpose()?,
        range: range
            .map(|range| resolve_field(&range.field, traffic::RANGE.key))
            .transpose()?
            .or(time_field),
        select: (step.select.as_ref())
            .map(|names| resolve_fields(names, traffic::SELECT.key))
            .transpose()?,
        is_consistent: operation.pattern.consistent,
        needs_full_key: step.transaction,
        can_share_query: is_multi_entity && !step.transaction && bounds.contains(&None),
        edge,
        operation,
    })
}

fn format_label(name: &str) -> String {
    escape_braces(&name.to_uppercase().replace([' ', '#'], "_"))
}

/// Returns `name` without a suffix such as `_id`, or `None` if it has no such suffix.
fn strip_id_suffix(name: &str) -> Option<&str> {
    let suffixes = ["_id", "_ID", "-id", "Id", "ID"];
    let stem = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix));
    stem.or((name == "id").then_some(""))
}

/// Returns the immutable fields that identify an item. Without a declared identity, it is the unique
/// field that other entities refer to, or else the one that is named as an id.
fn choose_identity(inputs: &ScenarioInputs, entity: &EntityModel) -> Vec<FieldId> {
    let declared = entity.population.sample.identity.clone();
    if !declared.is_empty() && declared.iter().all(|field| entity.is_stable(*field)) {
        return declared;
    }
    let references = inputs.get_relations().list_all_references();
    let mut fields = entity.grouping_fields.clone();
    fields.retain(|field| entity.is_unique(*field));
    fields.stable_sort_by_key(|field| {
        let name = entity.get_name(*field);
        let mut parents = references.iter().map(|reference| reference.parent);
        (
            !parents.any(|parent| parent.entity == entity.id && parent.name == name),
            strip_id_suffix(name).is_none(),
            entity.count_reads_with_known_field(*field) == 0,
            *field,
        )
    });
    fields.truncate(1);
    fields
}

impl SearchModel {
    /// `can_provision` is whether throughput is priced at the cheaper of the two capacity modes.
    pub fn new(evaluator: &DesignEvaluator, can_provision: bool) -> Result<Self, Diagnostic> {
        let inputs = &evaluator.inputs;
        let create_entity = |(index, population): (usize, &std::rc::Rc<_>)| EntityModel {
            id: EntityId::new(index),
            name: inputs.entities[index].name.clone(),
            label: format_label(&inputs.entities[index].name),
            population: std::rc::Rc::clone(population),
            reads: Vec::new(),
            writes: Vec::new(),
            identity: Vec::new(),
            mutable_fields: Vec::new(),
            field_labels: Vec::new(),
            grouping_fields: Vec::new(),
            is_addressed: false,
            is_log: inputs.entities[index].log,
            is_locked: false,
        };
        let gb_price = TableClass::Standard.get_price_keys().gb_month;
        let populations = evaluator.populations.as_slice();
        let mut model = Self {
            entities: populations.iter().enumerate().map(create_entity).collect(),
            collection_reads: Vec::new(),
            byte_price: Dollars(inputs.prices.get_price(gb_price) / GB),
        };
        let pricer = OperationPricer::new(evaluator, can_provision);
        let expander = StepExpander {
            inputs,
            populations,
        };
        for line in &inputs.access_patterns {
            for group in expander.expand_access_pattern(line)? {
                model.add_steps(&group.steps, &pricer)?;
            }
        }
        for entity in model.entities.iter_mut() {
            let fields = EntityFields::new(evaluator, entity.id);
            let mut grouping = fields.list_high_cardinality_fields();
            grouping.retain(|field| {
                entity.is_stable(*field)
                    && (!fields.is_measure(*field) || fields.is_available_to_reads(*field, None))
            });
            entity.grouping_fields = grouping.into_iter().collect();
            entity.identity = choose_identity(inputs, entity);
        }
        for id in model.entities.ids() {
            model.entities[id].field_labels = model.list_field_labels(inputs, id);
        }
        Ok(model)
    }

    /// Adds the steps of one declared operation: one for each entity of a read, and otherwise one.
    fn add_steps(
        &mut self,
        steps: &[AccessPattern],
        pricer: &OperationPricer,
    ) -> Result<(), Diagnostic> {
        let mut parts = Vec::new();
        for step in steps {
            let operation = pricer.build_operation(step);
            let entity = &mut self.entities[step.entity];
            if step.op.is_read() {
                let read = build_read(entity, step, operation, steps.len() > 1)?;
                parts.push((step.entity, entity.reads.len()));
                entity.reads.push(read);
                continue;
            }
            entity.is_addressed |= operation.pattern.op != OperationKind::Insert;
            if operation.pattern.op == OperationKind::Update {
                let path = step.path.join(traffic::SET.key);
                for name in &step.set {
                    let field = entity.population.resolve_field(name, &path)?;
                    entity.add_mutable_field(field);
                }
            }
            entity.writes.push(operation);
        }
        if let [(entity, read), _, ..] = parts[..] {
            let read = &self.entities[entity].reads[read];
            let operation = &read.operation;
            let factor = if read.is_consistent { 1.0 } else { 0.5 };
            self.collection_reads.push(CollectionRead {
                unit_price: operation.unit_price * factor * (1.0 - operation.pattern.cache),
                frequency: operation.frequency,
                parts,
            });
        }
        Ok(())
    }

    /// Labels each field after its origin, so that a ref and the id that it refers to have the same
    /// label. The id of an entity has the entity's label.
    fn list_field_labels(&self, inputs: &ScenarioInputs, entity: EntityId) -> Vec<String> {
        let relations = inputs.get_relations();
        let label_column = |name: &str| {
            let origin = relations.find_origin(entity, name);
            let owner = &self.entities[origin.entity];
            let is_id = owner
                .find_field(origin.name)
                .is_some_and(|id| owner.identity == [id]);
            // Without refs, entities are related by the names of their fields.
            let is_shared_name = self.entities.iter().any(|other| {
                other.id != owner.id
                    && other.find_field(origin.name).is_some()
                    && relations.find_origin(other.id, origin.name) != origin
            });
            match strip_id_suffix(origin.name) {
                Some("") if is_id => owner.label.clone(),
                _ if is_id && !is_shared_name => owner.label.clone(),
                Some(stem) if !stem.is_empty() => format_label(stem),
                _ => format_label(origin.name),
            }
        };
        let columns = self.entities[entity].population.sample.table.columns.iter();
        columns
            .map(|column| label_column(&column.name) + "#")
            .collect()
    }

    /// Partitions `entities` into the groups that multi-entity reads connect.
    pub fn list_connected_groups(&self, entities: &[EntityId]) -> Vec<Vec<EntityId>> {
        let mut groups: Vec<Vec<EntityId>> = entities.iter().map(|id| vec![*id]).collect();
        for read in &self.collection_reads {
            let is_read = |group: &mut Vec<EntityId>| group.iter().any(|id| read.has_entity(*id));
            let joined: Vec<EntityId> = groups.extract_if(.., is_read).flatten().collect();
            groups.extend((!joined.is_empty()).then_some(joined));
        }
        groups
    }
}
