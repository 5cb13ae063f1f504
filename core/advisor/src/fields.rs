//! Selects the fields of an entity that a key may use.

use super::counter::is_increment;
use super::{DesignEvaluator, keys};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{ColumnType, TimeDependence};
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::keys::{KeySchema, Population};
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::{AccessPattern, FieldKind, Filter, OperationKind};
use std::cmp::Reverse;

/// Minimum cardinality of a field that distributes load across partitions.
pub(super) const MIN_HIGH_CARDINALITY: usize = 50;
/// Maximum cardinality of a field used in the condition of a sparse index.
const MAX_CONDITION_CARDINALITY: usize = 32;

/// The fields of one entity, with the access patterns that use them.
#[derive(Clone, Copy)]
pub struct EntityFields<'a> {
    access_patterns: &'a [AccessPattern],
    entity: EntityId,
    entity_count: usize,
    pub population: &'a Population,
}

/// The keys that serve one read.
pub struct ReadKeys {
    pub pk: String,
    pub sk: Option<String>,
    /// The condition that makes an index with these keys sparse.
    pub when: Filter,
    /// True if an update modifies a field of these keys, which makes them invalid as table keys.
    pub is_mutable: bool,
}

impl<'a> EntityFields<'a> {
    pub fn new(evaluator: &'a DesignEvaluator, entity: EntityId) -> Self {
        Self {
            access_patterns: &evaluator.steps,
            entity,
            entity_count: evaluator.populations.len(),
            population: &evaluator.populations[entity.index()],
        }
    }

    pub fn iter_access_patterns(self) -> impl Iterator<Item = &'a AccessPattern> + Clone {
        self.access_patterns
            .iter()
            .filter(move |access_pattern| access_pattern.entity == self.entity)
    }

    pub fn iter_reads(self) -> impl Iterator<Item = &'a AccessPattern> + Clone {
        self.iter_access_patterns()
            .filter(|access_pattern| access_pattern.op.is_read())
    }

    pub fn find_field(self, name: &str) -> Option<FieldId> {
        self.population.sample.table.find_column(name)
    }

    pub fn get_field_name(self, field: FieldId) -> String {
        self.population.get_field_name(field).to_owned()
    }

    fn count_distinct_values(self, field: FieldId) -> usize {
        self.population.sample.table.columns[field].get_distinct_count()
    }

    pub fn is_time(self, field: FieldId) -> bool {
        self.population.sample.table.columns[field].kind == ColumnType::Time
    }

    /// Returns the indexes of the fields in the `by` and `where` of `read`.
    pub fn list_read_parameter_fields(self, read: &AccessPattern) -> Vec<FieldId> {
        let mut fields = Vec::new();
        for name in read
            .by
            .iter()
            .chain(read.filter.iter().map(|(name, _)| name))
        {
            fields.extend(
                self.find_field(name)
                    .filter(|field| !fields.contains(field)),
            );
        }
        fields
    }

    fn count_reads_by_field(self, field: FieldId) -> usize {
        self.iter_reads()
            .filter(|read| self.list_read_parameter_fields(read).contains(&field))
            .count()
    }

    /// Returns true if `field` is part of `current_key` or of the entity's `identity`, or is
    /// supplied as a read parameter.
    pub fn is_available_to_reads(self, field: FieldId, current_key: Option<&KeySchema>) -> bool {
        let sample = &self.population.sample;
        current_key.is_some_and(|key| key.uses_field(field))
            || sample.identity.contains(&field)
            || self.count_reads_by_field(field) > 0
            || (sample.clock == Some(field) && self.iter_reads().any(|read| read.within.is_some()))
    }

    pub fn is_mutable(self, field: FieldId) -> bool {
        let updates = self
            .iter_access_patterns()
            .filter(|access_pattern| access_pattern.op == OperationKind::Update);
        updates
            .flat_map(|access_pattern| &access_pattern.set)
            .any(|name| self.find_field(name) == Some(field))
    }

    /// Returns true if `field` is a quantity, such as a size or a price, and not an identifier.
    pub fn is_measure(self, field: FieldId) -> bool {
        let sample = &self.population.sample;
        if let Some(distribution) = sample.distributions.get(field.index()) {
            return matches!(distribution.field.kind, FieldKind::Number { .. });
        }
        let name = self.get_field_name(field).to_lowercase();
        let is_named_as_id = ["id", "key", "no", "number", "code"]
            .iter()
            .any(|suffix| name.ends_with(suffix));
        sample.table.columns[field].is_numeric
            && sample.time_dependences[field] == TimeDependence::Independent
            && !is_named_as_id
    }

    /// Returns the immutable non-time fields with no missing values, sorted by the descending
    /// number of reads that use them as parameters, with measures last.
    fn list_immutable_fields(self) -> Vec<FieldId> {
        let columns = &self.population.sample.table.columns;
        let is_eligible = |field: &FieldId| {
            !self.is_time(*field) && !self.is_mutable(*field) && !columns[*field].codes.contains(&0)
        };
        let mut fields: Vec<FieldId> = FieldId::iter_all(columns.len())
            .filter(is_eligible)
            .collect();
        fields.stable_sort_by_key(|field| {
            (
                Reverse(self.count_reads_by_field(*field)),
                self.is_measure(*field),
                Reverse(self.count_distinct_values(*field)),
            )
        });
        fields
    }

    /// Returns the immutable fields that are unique or have at least `MIN_HIGH_CARDINALITY` values.
    pub fn list_high_cardinality_fields(self) -> Vec<FieldId> {
        let mut fields = self.list_immutable_fields();
        fields.retain(|field| {
            self.count_distinct_values(*field) >= MIN_HIGH_CARDINALITY
                || self.population.is_unique(*field)
        });
        fields
    }

    /// Returns an immutable field whose values are unique.
    pub fn find_id_field(self) -> Option<FieldId> {
        let is_id = |field: &FieldId| {
            self.population.is_unique(*field)
                && (!self.is_measure(*field) || self.is_available_to_reads(*field, None))
        };
        self.list_immutable_fields().into_iter().find(is_id)
    }

    /// Returns placeholders that identify an item by its fields.
    pub fn format_identity(self) -> Option<String> {
        let identity = self.population.sample.identity.iter();
        let parts: Vec<String> = identity
            .map(|field| keys::format_sortable_placeholder(self.population, *field))
            .collect();
        let id = self
            .find_id_field()
            .map(|field| keys::format_placeholder(self.population, field, ""));
        id.or_else(|| (!parts.is_empty()).then(|| parts.join("#")))
    }

    /// Returns placeholders that make a key unique. The result may be a random UUID, so it must be
    /// the key's suffix. Returns `None` if an update or delete would require that UUID as a
    /// parameter, unless `current_key` already contains a random identifier.
    pub fn format_tiebreaker(self, current_key: Option<&KeySchema>) -> Option<String> {
        let has_random_id = current_key.is_some_and(|key| {
            key.iter_placeholders().any(|placeholder| {
                placeholder.field.is_none() && placeholder.get_shard_counts().is_none()
            })
        });
        self.format_identity().or_else(|| {
            (has_random_id || self.find_update_or_delete().is_none()).then(|| "{uuid()}".to_owned())
        })
    }

    /// Returns the first update or delete access pattern. Both operations require the full primary
    /// key of an existing item.
    pub fn find_update_or_delete(self) -> Option<&'a AccessPattern> {
        self.iter_access_patterns().find(|pattern| {
            matches!(
                pattern.replay_as.unwrap_or(pattern.op),
                OperationKind::Update | OperationKind::Delete
            )
        })
    }

    pub fn find_increment(self) -> Option<&'a AccessPattern> {
        self.iter_access_patterns()
            .find(|pattern| is_increment(self, pattern))
    }

    /// Returns the field of `key` with the highest cardinality. Its hash is computable from the
    /// full key.
    pub fn find_hash_source(self, key: &KeySchema) -> Option<FieldId> {
        let fields = key
            .iter_placeholders()
            .filter(|placeholder| placeholder.is_injective())
            .filter_map(|placeholder| placeholder.field);
        fields
            .filter(|field| {
                self.population.is_unique(*field)
                    || self.count_distinct_values(*field) >= MIN_HIGH_CARDINALITY
            })
            .max_by_key(|field| {
                (
                    !self.is_time(*field) && self.population.is_unique(*field),
                    self.count_distinct_values(*field),
                )
            })
    }

    /// Returns the key templates that serve `read`, or `None` if `read` has no condition usable as
    /// a key condition.
    pub fn choose_read_keys(self, read: &AccessPattern) -> Option<ReadKeys> {
        let population = self.population;
        let sample = &population.sample;
        let mut known: Vec<FieldId> = read
            .by
            .iter()
            .map(|name| self.find_field(name))
            .collect::<Option<_>>()?;
        let is_shared_filter = self
            .iter_reads()
            .filter(|access_pattern| access_pattern.by == read.by)
            .all(|access_pattern| access_pattern.filter == read.filter);
        let mut when = Filter::new();
        for (name, value) in &read.filter {
            let field = self.find_field(name)?;
            if population
                .get_matching_fraction(&[(field, value.clone())])
                .0
                > 0.5
            {
                continue;
            }
            if !known.contains(&field) {
                known.push(field);
            }
            if is_shared_filter && self.count_distinct_values(field) <= MAX_CONDITION_CARDINALITY {
                when.push((name.clone(), value.clone()));
            }
        }
        if let Some(id) = known
            .iter()
            .find(|field| population.is_unique(**field) && Some(**field) != sample.clock)
        {
            let pk = keys::format_placeholder(population, *id, "");
            return Some(ReadKeys {
                pk,
                sk: None,
                when: Filter::new(),
                is_mutable: self.is_mutable(*id),
            });
        }
        if known.len() > when.len() {
            known.retain(|field| {
                when.iter()
                    .all(|(name, _)| self.find_field(name) != Some(*field))
            });
        }
        let time_field = population.find_time_field();
        let order_field = read
            .order
            .as_ref()
            .and_then(|order| self.find_field(&order.field));
        let range_field = read
            .range
            .as_ref()
            .and_then(|range| self.find_field(&range.field));
        let sort_field = order_field
            .or(range_field)
            .or(time_field.filter(|_| read.within.is_some()));
        let placeholders: Vec<String> = known
            .iter()
            .map(|field| keys::format_placeholder(population, *field, ""))
            .collect();
        // A constant partition key is useful only if `is_bounded` is true, or if it separates this
        // entity from other entities.
        let is_bounded = read.within.is_some()
            || range_field.is_some()
            || (order_field.is_some() && read.limit.is_some());
        let pk = match placeholders.as_slice() {
            [] if is_bounded || self.entity_count > 1 => {
                escape_braces(&format!("ALL#{}", sample.name.to_uppercase()))
            }
            [] => return None,
            _ => placeholders.join("#"),
        };
        let sk = sort_field.map(|field| keys::format_sortable_placeholder(population, field));
        let is_mutable = known
            .iter()
            .chain(&sort_field)
            .any(|field| self.is_mutable(*field));
        Some(ReadKeys {
            pk,
            sk,
            when,
            is_mutable,
        })
    }
}
