//! Enumerates the keys that can serve the reads of one entity.

use super::entity::{EntityModel, Read};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::units::FieldId;
use std::cmp::Reverse;

/// The maximum number of shapes of an entity, beyond the first shape of each read.
const MAX_SHAPES: usize = 40;

/// The fields of a key, without labels or formatting.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyShape {
    /// Empty for a constant partition key.
    pub pk: Vec<FieldId>,
    pub sk: Vec<FieldId>,
    /// The condition of a sparse index.
    pub when: Vec<(FieldId, String)>,
    /// The placeholder that shards the partition key.
    pub shard: Option<String>,
    /// Whether a random UUID ends the sort key, because no field identifies an item.
    pub has_random_id: bool,
}

impl KeyShape {
    pub fn iter_fields(&self) -> impl Iterator<Item = FieldId> + Clone + '_ {
        self.pk.iter().chain(&self.sk).copied()
    }

    pub fn uses_field(&self, field: FieldId) -> bool {
        self.iter_fields().any(|used| used == field)
    }
}

pub fn is_subset(fields: &[FieldId], others: &[FieldId]) -> bool {
    fields.iter().all(|field| others.contains(field))
}

pub fn push_distinct<T: PartialEq>(values: &mut Vec<T>, value: T) {
    if !values.contains(&value) {
        values.push(value);
    }
}

/// Returns the subsets of `known` that are candidates for a partition key: those that another read
/// can share, then the fields of `by`, then all of `known`.
fn list_partition_keys(entity: &EntityModel, read: &Read, known: &[FieldId]) -> Vec<Vec<FieldId>> {
    let mut keys = Vec::new();
    let is_selective = |fields: &[FieldId]| entity.has_high_cardinality(fields);
    if is_selective(&read.by) {
        keys.push(read.by.clone());
    }
    for other in entity
        .reads
        .iter()
        .filter(|other| !entity.needs_scan(other))
    {
        let other_known = other.list_known_fields();
        let mut common = known.to_vec();
        common.retain(|field| other_known.contains(field));
        if is_selective(&common) || is_subset(&other_known, &common) {
            push_distinct(&mut keys, common);
        }
    }
    let unique = known.iter().find(|field| entity.is_unique(**field));
    if let Some(field) = unique {
        push_distinct(&mut keys, vec![*field]);
    }
    push_distinct(&mut keys, known.to_vec());
    // The first shape of a read must serve it without a filter or a hot key, if any does.
    keys.stable_sort_by_key(|key| !is_selective(key));
    keys
}

/// Returns the shapes that serve `read`, the most direct first. A `where` field is part of the key,
/// the condition of a sparse index, or left to a filter.
fn list_read_shapes(entity: &EntityModel, read: &Read) -> Vec<KeyShape> {
    let mut variants = vec![(read.list_known_fields(), Vec::new())];
    if !read.conditions.is_empty() {
        variants.push((read.by.clone(), read.conditions.clone()));
        variants.push((read.by.clone(), Vec::new()));
    }
    let mut shapes = Vec::new();
    for (known, when) in variants {
        let mut sort_fields = Vec::new();
        for field in read.order.into_iter().chain(read.range) {
            if !known.contains(&field) && !entity.is_identified_by(&known) {
                push_distinct(&mut sort_fields, Some(field));
            }
        }
        if sort_fields.is_empty() {
            sort_fields.push(None);
        }
        for mut pk in list_partition_keys(entity, read, &known) {
            let mut prefix = known.clone();
            prefix.retain(|field| !pk.contains(field));
            if entity.is_identified_by(&pk) {
                prefix.clear();
            }
            prefix.stable_sort_by_key(|field| Reverse(entity.count_reads_with_known_field(*field)));
            if pk.is_empty() {
                pk.extend(when.iter().map(|(field, _)| *field));
            }
            pk.stable_sort_by_key(|field| entity.get_label(*field).to_owned());
            shapes.extend(sort_fields.iter().map(|sort_field| KeyShape {
                pk: pk.clone(),
                sk: prefix.iter().copied().chain(*sort_field).collect(),
                when: when.clone(),
                ..KeyShape::default()
            }));
        }
    }
    shapes
}

/// Returns the distinct shapes that serve a read of `entity`.
pub fn list_shapes(entity: &EntityModel) -> Vec<KeyShape> {
    let reads = entity.reads.iter().filter(|read| !entity.needs_scan(read));
    let by_read: Vec<Vec<KeyShape>> = reads.map(|read| list_read_shapes(entity, read)).collect();
    let mut shapes = Vec::new();
    for rank in 0..by_read.iter().map(Vec::len).max().unwrap_or(0) {
        for shape in by_read.iter().filter_map(|shapes| shapes.get(rank)) {
            if rank == 0 || shapes.len() < MAX_SHAPES {
                push_distinct(&mut shapes, shape.clone());
            }
        }
    }
    shapes
}

/// Appends the fields that make `shape` unique.
fn complete_table_shape(entity: &EntityModel, mut shape: KeyShape) -> KeyShape {
    let fields: Vec<FieldId> = shape.iter_fields().collect();
    if !entity.is_identified_by(&fields) {
        let missing = entity.identity.iter().filter(|id| !fields.contains(id));
        shape.sk.extend(missing);
        shape.has_random_id = entity.identity.is_empty() && entity.allows_random_id();
    }
    shape
}

/// Returns the key of an entity that no read constrains: its identity.
fn build_default_shape(entity: &EntityModel) -> KeyShape {
    let candidates = match entity.identity.as_slice() {
        [] => entity.grouping_fields.clone(),
        identity => identity.to_vec(),
    };
    let mut selective = candidates.iter().copied();
    let leading = selective.find(|field| entity.has_high_cardinality(&[*field]));
    let shape = KeyShape {
        pk: leading.map_or_else(|| entity.identity.clone(), |field| vec![field]),
        ..KeyShape::default()
    };
    complete_table_shape(entity, shape)
}

/// Whether `shape` can be the table key of `entity`: its fields never change, every item has them,
/// and the caller of an update or a delete knows them.
fn is_valid_table_shape(entity: &EntityModel, shape: &KeyShape) -> bool {
    let fields: Vec<FieldId> = shape.iter_fields().collect();
    let is_stable = |field: &FieldId| entity.is_stable(*field) && entity.is_concatenable(*field);
    // A strongly consistent read cannot use a GSI, so it takes precedence over the other rules.
    let is_required = entity.reads.iter().any(|read| {
        let known = read.list_known_fields();
        read.is_consistent && !entity.is_identified_by(&known) && is_subset(&shape.pk, &known)
    });
    let mut lookups = entity.iter_identity_reads();
    let is_addressable =
        !entity.is_addressed || lookups.clone().all(|read| is_subset(&fields, &read.by));
    let is_distributed =
        entity.has_high_cardinality(&shape.pk) || entity.is_small() || lookups.next().is_none();
    fields.iter().all(is_stable) && (is_required || (is_addressable && is_distributed))
}

/// Returns the valid table keys of `entity`, the default first. Never empty.
pub fn list_table_shapes(entity: &EntityModel, shapes: &[KeyShape]) -> Vec<KeyShape> {
    let mut table_shapes = vec![build_default_shape(entity)];
    for shape in shapes.iter().filter(|shape| shape.when.is_empty()) {
        // A time-ordered id replaces the clock, and a prefix of the sort key omits a field that is
        // not valid in a table key.
        let mut by_id = shape.clone();
        for field in &mut by_id.sk {
            *field = entity.find_time_ordered_id(*field).unwrap_or(*field);
        }
        let prefixes = (0..shape.sk.len()).rev().map(|length| KeyShape {
            sk: shape.sk[..length].to_vec(),
            ..shape.clone()
        });
        let complete = |shape| complete_table_shape(entity, shape);
        let is_valid = |shape: &KeyShape| is_valid_table_shape(entity, shape);
        let mut valid: Vec<KeyShape> = [by_id, shape.clone()].map(complete).into();
        valid.retain(is_valid);
        if valid.is_empty() {
            valid.extend(prefixes.map(complete).find(is_valid));
        }
        for shape in valid {
            push_distinct(&mut table_shapes, shape);
        }
    }
    table_shapes
}
