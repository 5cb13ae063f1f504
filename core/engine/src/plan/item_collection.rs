//! Determines which entities of a store share partition keys, from the constant text of their
//! templates.

use super::StoredEntity;
use super::condition::list_segment_literals;
use crate::keys::KeyTemplate;

/// The other entities whose items can share a partition key with one entity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemCollection {
    /// The entities that a condition on the sort key's constant prefix also selects, as indexes
    /// into `Store::stored_entities`. A Query is billed for their items.
    pub(crate) selected_entities: Vec<usize>,
    /// Whether some placeholder values can select another entity's item, so that a read requires
    /// `Predicate::Entity`.
    pub(crate) needs_entity_filter: bool,
}

/// Whether the constant prefixes of `left` and `right` allow a key of either template to start with
/// a key prefix of the other.
fn has_overlapping_prefix(left: &KeyTemplate, right: &KeyTemplate) -> bool {
    let covers = |short: &KeyTemplate, long: &KeyTemplate| {
        short.iter_placeholders().next().is_some()
            && long
                .get_constant_prefix()
                .starts_with(short.get_constant_prefix())
    };
    left.get_constant_prefix() == right.get_constant_prefix()
        || covers(left, right)
        || covers(right, left)
}

fn get_sort_key_prefix(stored_entity: &StoredEntity) -> &str {
    stored_entity
        .key_schema
        .sk
        .as_ref()
        .map_or("", KeyTemplate::get_constant_prefix)
}

impl ItemCollection {
    /// `stored_entities` lists all entities in the store that contains `stored_entity`.
    pub(super) fn new(stored_entities: &[StoredEntity], stored_entity: &StoredEntity) -> Self {
        let keys = &stored_entity.key_schema;
        let mut collection = Self::default();
        for (index, other) in stored_entities.iter().enumerate() {
            if other.entity == stored_entity.entity {
                continue;
            }
            let other_keys = &other.key_schema;
            if list_segment_literals(&other_keys.pk) == list_segment_literals(&keys.pk)
                && get_sort_key_prefix(other).starts_with(get_sort_key_prefix(stored_entity))
            {
                collection.selected_entities.push(index);
            }
            let sort_keys = keys.sk.as_ref().zip(other_keys.sk.as_ref());
            collection.needs_entity_filter |= has_overlapping_prefix(&keys.pk, &other_keys.pk)
                && sort_keys.is_none_or(|(sk, other_sk)| has_overlapping_prefix(sk, other_sk));
        }
        collection
    }
}
