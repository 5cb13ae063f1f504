//! One entity with its operations, and what they imply about its fields.

use super::shapes::{is_subset, push_distinct};
use keyheat_engine::data::{Column, ColumnType, FieldValue, TimeDependence};
use keyheat_engine::keys::Population;
use keyheat_engine::units::{Bytes, Dollars, EntityId, FieldId, Fraction};
use keyheat_scenario::{AccessPattern, Filter};
use std::rc::Rc;

/// The largest entity for which one partition key value can hold every item.
const MAX_SMALL_BYTES: Bytes = Bytes(10e6);

/// One step of an access pattern.
pub struct Operation {
    /// The step as the only entity's access pattern, at its peak rate.
    pub pattern: AccessPattern,
    /// The monthly cost of one capacity unit per repetition.
    pub unit_price: Dollars,
    /// The mean repetitions of this step, divided by the mean rate of all access patterns.
    pub frequency: Fraction,
}

/// The position that an entity with a limit or a range must have among the entities of one Query,
/// in ascending key order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    First,
    Last,
}

pub struct Read {
    pub operation: Operation,
    /// The fields of `by` that `conditions` do not fix.
    pub by: Vec<FieldId>,
    pub conditions: Vec<(FieldId, String)>,
    pub order: Option<FieldId>,
    /// The field of `range` or `within`.
    pub range: Option<FieldId>,
    pub select: Option<Vec<FieldId>>,
    pub is_consistent: bool,
    /// Whether only GetItem can serve the read, as in a transaction or a batch.
    pub needs_full_key: bool,
    /// Whether the read is part of a multi-entity read, and its range permits adjacent items.
    pub can_share_query: bool,
    pub edge: Option<Edge>,
}

impl Read {
    /// Returns the fields whose values the caller supplies.
    pub fn list_known_fields(&self) -> Vec<FieldId> {
        let constants = self.conditions.iter().map(|(field, _)| *field);
        self.by.iter().copied().chain(constants).collect()
    }

    fn is_unconditional(&self) -> bool {
        self.by.is_empty() && self.conditions.is_empty() && self.range.is_none()
    }
}

pub struct EntityModel {
    pub id: EntityId,
    pub name: String,
    /// The name in upper case, as template text.
    pub label: String,
    pub population: Rc<Population>,
    pub reads: Vec<Read>,
    pub writes: Vec<Operation>,
    /// The immutable fields that identify an item; empty if there are none.
    pub identity: Vec<FieldId>,
    pub mutable_fields: Vec<FieldId>,
    /// For each field, the text that precedes its value in a partition key.
    pub field_labels: Vec<String>,
    /// The immutable fields with many values, best first.
    pub grouping_fields: Vec<FieldId>,
    /// Whether an update or a delete needs the primary key of an item.
    pub is_addressed: bool,
    pub is_log: bool,
    /// Whether a locked table has the entity's keys.
    pub is_locked: bool,
}

impl EntityModel {
    pub fn get_column(&self, field: FieldId) -> &Column {
        &self.population.sample.table.columns[field]
    }

    pub fn get_name(&self, field: FieldId) -> &str {
        &self.get_column(field).name
    }

    pub fn get_label(&self, field: FieldId) -> &str {
        &self.field_labels[field]
    }

    pub fn find_field(&self, name: &str) -> Option<FieldId> {
        let table = &self.population.sample.table;
        table.find_column(name)
    }

    pub fn to_filter(&self, conditions: &[(FieldId, String)]) -> Filter {
        let to_entry = |(id, value): &(FieldId, String)| (self.get_name(*id).into(), value.clone());
        conditions.iter().map(to_entry).collect()
    }

    pub fn is_time(&self, field: FieldId) -> bool {
        self.get_column(field).kind == ColumnType::Time
    }

    /// Whether no two items have the same value. A timestamp can repeat, even if it is unique in
    /// the sample.
    pub fn is_unique(&self, field: FieldId) -> bool {
        self.identity == [field]
            || (self.population.is_unique(field) && self.grouping_fields.contains(&field))
    }

    pub fn is_identified_by(&self, fields: &[FieldId]) -> bool {
        fields.iter().any(|field| self.is_unique(*field))
            || (!self.identity.is_empty() && is_subset(&self.identity, fields))
    }

    /// Whether `field` is the id that the entity's label represents.
    pub fn is_own_id(&self, field: FieldId) -> bool {
        self.identity == [field] && self.get_label(field).strip_suffix('#') == Some(&self.label)
    }

    /// Whether every item has `field`, and no update changes it.
    pub fn is_stable(&self, field: FieldId) -> bool {
        !self.mutable_fields.contains(&field)
            && self.population.get_present_fraction(field).0 > 1.0 - 1e-9
    }

    pub fn is_sorted_by(&self, field: FieldId) -> bool {
        let sorts = |sort_field: FieldId| {
            sort_field == field || self.find_time_ordered_id(sort_field) == Some(field)
        };
        let reads = self.reads.iter();
        reads
            .flat_map(|read| [read.order, read.range])
            .flatten()
            .any(sorts)
    }

    /// Whether `field` keeps its order as part of a String key. Padding does not align decimals.
    pub fn is_concatenable(&self, field: FieldId) -> bool {
        let column = self.get_column(field);
        let is_integer = |text: &str| FieldValue::Text(text.into()).to_integer().is_some();
        column.kind != ColumnType::Number
            || self.population.sample.is_generated()
            || !self.is_sorted_by(field)
            || column.texts.iter_values().all(is_integer)
    }

    /// Returns the entity's id if it sorts like `field`, as a ULID sorts like the clock.
    pub fn find_time_ordered_id(&self, field: FieldId) -> Option<FieldId> {
        let sample = &self.population.sample;
        let [id] = self.identity[..] else { return None };
        let dependence = &sample.time_dependences[id];
        let is_time_ordered = matches!(dependence, TimeDependence::TimeOrderedId(_));
        (is_time_ordered && sample.clock == Some(field)).then_some(id)
    }

    /// Whether a partition key of `fields` has enough values to distribute the load.
    pub fn has_high_cardinality(&self, fields: &[FieldId]) -> bool {
        let has_many_values = |field: &FieldId| {
            self.get_column(*field).get_distinct_count() >= crate::fields::MIN_HIGH_CARDINALITY
        };
        fields.iter().any(has_many_values) || self.is_identified_by(fields)
    }

    pub fn get_total_bytes(&self) -> Bytes {
        let sample = &self.population.sample;
        sample.count.0 * sample.compute_mean_size()
    }

    pub fn is_small(&self) -> bool {
        self.get_total_bytes() <= MAX_SMALL_BYTES
    }

    /// Whether `read` has no condition that a key could use, and the entity is too large for one
    /// item collection. An `order` is such a condition if it has a limit or omits some items.
    pub fn needs_scan(&self, read: &Read) -> bool {
        let selects_items = |order: FieldId| {
            read.operation.pattern.limit.is_some()
                || self.population.get_present_fraction(order).0 < 0.9
        };
        read.is_unconditional() && !read.order.is_some_and(selects_items) && !self.is_small()
    }

    pub fn allows_random_id(&self) -> bool {
        !self.is_addressed && !self.is_log
    }

    pub fn count_reads_with_known_field(&self, field: FieldId) -> usize {
        let reads = self.reads.iter();
        reads
            .filter(|read| read.list_known_fields().contains(&field))
            .count()
    }

    /// Iterates over the reads that look an item up by its identity. Their parameters are what the
    /// caller of an update or a delete is assumed to know.
    pub fn iter_identity_reads(&self) -> impl Iterator<Item = &Read> + Clone {
        let reads = self.reads.iter();
        reads.filter(|read| !self.identity.is_empty() && is_subset(&self.identity, &read.by))
    }

    /// Records that an update sets `field`, and therefore the fields that depend on it.
    pub fn add_mutable_field(&mut self, field: FieldId) {
        let dependents = self.population.list_dependent_fields(field);
        for field in dependents.into_iter().chain([field]) {
            push_distinct(&mut self.mutable_fields, field);
        }
    }
}
