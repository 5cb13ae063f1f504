//! Formats the templates of a key shape.

use super::entity::EntityModel;
use super::shapes::KeyShape;
use crate::keys;
use keyheat_aws::dynamodb::MAX_KEY_ATTRIBUTES;
use keyheat_engine::units::FieldId;
use keyheat_scenario::quantity::DAY;

pub const RANDOM_ID: &str = "{uuid()}";
/// The sort key of the item that the partition key identifies.
pub const OWNER_LABEL: &str = "META";

/// The templates of the attributes of one entity's key. `sk` is empty if there is no sort key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyTemplates {
    pub pk: Vec<String>,
    pub sk: Vec<String>,
}

fn format_field(entity: &EntityModel, field: FieldId, functions: &str) -> String {
    keys::format_placeholder(&entity.population, field, functions)
}

/// Formats `field` as a part of a String key. A field that a read sorts by keeps its order.
fn format_part(entity: &EntityModel, field: FieldId, is_sort_key: bool) -> String {
    let is_date = entity.get_column(field).style.step as f64 >= DAY * 1000.0;
    match entity.is_time(field) {
        true if is_date => format_field(entity, field, " | day"),
        true => format_field(entity, field, " | iso"),
        false if is_sort_key && entity.is_sorted_by(field) => {
            keys::format_sortable_placeholder(&entity.population, field)
        }
        false => format_field(entity, field, ""),
    }
}

/// Formats `field` as a key attribute of its own, which keeps the field's type.
fn format_attribute(entity: &EntityModel, field: FieldId) -> String {
    if entity.is_time(field) && !entity.population.is_sortable_by_time(field) {
        format_part(entity, field, true)
    } else {
        format_field(entity, field, "")
    }
}

fn list_sort_parts(entity: &EntityModel, shape: &KeyShape) -> Vec<String> {
    let parts = shape
        .sk
        .iter()
        .map(|field| format_part(entity, *field, true));
    let random_id = shape.has_random_id.then(|| RANDOM_ID.to_owned());
    parts.chain(random_id).collect()
}

/// Returns the labels of the partition key. Entities with equal results share item collections.
pub fn format_collection_name(entity: &EntityModel, shape: &KeyShape) -> String {
    let labels = shape.pk.iter().map(|field| entity.get_label(*field));
    let labels: String = labels.collect();
    match (&shape.shard, shape.pk.is_empty()) {
        (None, false) => labels,
        _ => format!("{labels}{}", entity.label),
    }
}

/// Formats the partition key for a store that holds several entities. `is_exclusive` gives the
/// entity item collections of its own.
pub fn format_labeled_partition_key(
    entity: &EntityModel,
    shape: &KeyShape,
    is_exclusive: bool,
) -> String {
    let format_labeled = |field: &FieldId| {
        let part = format_part(entity, *field, false);
        format!("{}{part}", entity.get_label(*field))
    };
    let mut parts: Vec<String> = shape.pk.iter().map(format_labeled).collect();
    if parts.is_empty() || is_exclusive || shape.shard.is_some() {
        parts.push(entity.label.clone());
    }
    parts.extend(shape.shard.clone());
    parts.join("#")
}

/// Whether the partition key of `shape` is the id of `entity`, which then owns the item collection.
pub fn is_collection_owner(entity: &EntityModel, shape: &KeyShape) -> bool {
    shape.sk.is_empty() && matches!(shape.pk[..], [field] if entity.is_own_id(field))
}

/// Formats the sort key that starts with `label`. Entries of an index that would have equal keys
/// are sorted by the entity's identity.
pub fn format_labeled_sort_key(entity: &EntityModel, shape: &KeyShape, label: &str) -> String {
    let mut parts = vec![label.to_owned()];
    parts.extend(list_sort_parts(entity, shape));
    if parts.len() == 1 && !entity.is_identified_by(&shape.pk) {
        let ids = entity.identity.iter().filter(|id| !shape.pk.contains(id));
        parts.extend(ids.map(|id| format_part(entity, *id, true)));
    }
    parts.join("#")
}

/// Formats a key for a store that holds several entities, with the default labels.
pub fn format_labeled_key(entity: &EntityModel, shape: &KeyShape) -> KeyTemplates {
    KeyTemplates {
        pk: vec![format_labeled_partition_key(entity, shape, false)],
        sk: vec![format_labeled_sort_key(entity, shape, &entity.label)],
    }
}

/// Formats a key without labels, for a store that holds only `entity`. The key of a GSI consists of
/// the item's own attributes, so that writes maintain no concatenated copy.
pub fn format_plain_key(entity: &EntityModel, shape: &KeyShape, is_index: bool) -> KeyTemplates {
    let max_attributes = if is_index { MAX_KEY_ATTRIBUTES } else { 1 };
    let choose_templates = |fields: &[FieldId], parts: Vec<String>| match parts.len() {
        0 => Vec::new(),
        count if count == fields.len() && count <= max_attributes => {
            let attributes = fields.iter().map(|field| format_attribute(entity, *field));
            attributes.collect()
        }
        _ => vec![parts.join("#")],
    };
    if shape.pk.is_empty() && shape.sk.is_empty() && shape.has_random_id {
        return KeyTemplates {
            pk: vec![RANDOM_ID.to_owned()],
            sk: Vec::new(),
        };
    }
    let parts = shape.pk.iter().map(|id| format_part(entity, *id, false));
    let constant = shape.pk.is_empty().then(|| format!("ALL#{}", entity.label));
    let parts = parts.chain(constant).chain(shape.shard.clone());
    KeyTemplates {
        pk: choose_templates(&shape.pk, parts.collect()),
        sk: choose_templates(&shape.sk, list_sort_parts(entity, shape)),
    }
}
