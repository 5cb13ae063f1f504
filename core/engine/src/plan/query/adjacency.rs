//! Determines whether the items that several reads return are adjacent in one item collection, and
//! the sort key condition that selects exactly those items.

use super::access_path::AccessPath;
use crate::keys::{ATTRIBUTE_SEPARATOR, KeyTemplate, Placeholder, TemplateSegment};
use crate::plan::condition::list_segment_literals;
use crate::plan::key_layout::{KeyPrefix, KeyToken, take_tokens};
use crate::plan::{PlaceholderBinding, SortKeyCondition, StoredEntity};
use keyheat_scenario::{EntityField, Relations};
use keyheat_units::StepId;
use std::cmp::Ordering;

/// The read parameters of several steps. Fields that take the same value have the same index.
pub struct Parameters<'a> {
    relations: Relations<'a>,
    origins: Vec<EntityField<'a>>,
}

impl<'a> Parameters<'a> {
    pub(crate) fn new(relations: Relations<'a>, paths: &[&AccessPath<'a>]) -> Self {
        let origins = paths.iter().flat_map(|path| {
            let stored_entity = path.planner.stored_entity;
            path.lookup.parameter_fields.iter().map(move |field| {
                let name = stored_entity.population.get_field_name(*field);
                relations.find_origin(stored_entity.entity, name)
            })
        });
        let origins = origins.collect();
        Self { relations, origins }
    }

    /// Returns the first parameter that has the origin or the name of the field of `placeholder`.
    fn find_parameter(
        &self,
        stored_entity: &StoredEntity,
        placeholder: &Placeholder,
    ) -> Option<usize> {
        let name = stored_entity.population.get_field_name(placeholder.field?);
        let origin = self.relations.find_origin(stored_entity.entity, name);
        let has_same_name = |other: &EntityField| other.name.eq_ignore_ascii_case(origin.name);
        let is_joined = |field: EntityField| {
            let references = self.relations.list_all_references();
            references.iter().any(|reference| reference.parent == field)
        };
        // Two fields that refs distinguish, such as each entity's own `id`, are different values.
        self.origins.iter().position(|other| {
            *other == origin
                || (has_same_name(other)
                    && !(is_joined(*other)
                        && self
                            .relations
                            .get_entity(origin.entity)
                            .is_unique_field(origin.name)))
        })
    }
}

/// One read's access path on the store.
pub struct Member<'a, 'p> {
    pub step: StepId,
    pub path: &'p AccessPath<'a>,
    pub prefix: KeyPrefix<'a>,
}

impl<'a, 'p> Member<'a, 'p> {
    /// Returns `None` if the store has no sort key, or the sort key repeats an enumerated part of
    /// the partition key.
    pub(crate) fn new(
        step: StepId,
        path: &'p AccessPath<'a>,
        parameters: &Parameters,
    ) -> Option<Self> {
        let planner = path.planner;
        let stored_entity = planner.stored_entity;
        let Some(sk) = &stored_entity.key_schema.sk else {
            let next = Some(('\0', char::MAX));
            let tokens = Vec::new();
            let prefix = KeyPrefix { tokens, next };
            return Some(Self { step, path, prefix });
        };
        let mut fixed = sk.iter_placeholders().take(path.lookup.fixed_sort_count);
        let prefix = KeyPrefix::new(stored_entity, sk, &|placeholder| {
            let parameter = parameters.find_parameter(stored_entity, placeholder);
            parameter.filter(|_| planner.is_bound_by_parameters(placeholder))
        });
        fixed
            .all(|placeholder| planner.is_bound_by_parameters(placeholder))
            .then_some(Self { step, path, prefix })
    }

    fn get_stored_entity(&self) -> &'a StoredEntity {
        self.path.planner.stored_entity
    }

    /// Whether the two reads request the same partition keys.
    pub(crate) fn has_same_partition_keys(&self, other: &Self, parameters: &Parameters) -> bool {
        let [left, right] = [self, other].map(Self::get_stored_entity);
        let [left_pk, right_pk] = [left, right].map(|entity| &entity.key_schema.pk);
        let bindings = self.path.lookup.bindings.iter();
        let mut placeholders = left_pk
            .iter_placeholders()
            .zip(right_pk.iter_placeholders());
        list_segment_literals(left_pk) == list_segment_literals(right_pk)
            && self.path.lookup.bindings == other.path.lookup.bindings
            && bindings
                .zip(&mut placeholders)
                .all(|(binding, (own, theirs))| {
                    own.functions == theirs.functions
                        && match binding {
                            PlaceholderBinding::Known => {
                                parameters.find_parameter(left, own)
                                    == parameters.find_parameter(right, theirs)
                            }
                            PlaceholderBinding::Enumerated(_) => {
                                own.get_max_cardinality(0).is_some()
                            }
                            PlaceholderBinding::Bucket(_) | PlaceholderBinding::Unknown => false,
                        }
                })
    }

    /// Returns whether the read's range has a lower and an upper bound, in key order.
    fn list_range_bounds(&self) -> [bool; 2] {
        let condition = self.path.lookup.range;
        let Some((range, condition)) = self.path.request.range.as_ref().zip(condition) else {
            return [false; 2];
        };
        let mut bounds = condition.bounds.to_array().map(|bound| bound.is_some());
        bounds.rotate_left(usize::from(range.is_descending));
        bounds
    }

    /// Whether the two reads' key ranges have the same bounds.
    fn has_same_range(&self, other: &Self) -> bool {
        let list_functions = |template: &'p KeyTemplate| {
            (template
                .iter_placeholders()
                .map(|placeholder| &placeholder.functions))
            .collect::<Vec<_>>()
        };
        match (&self.path.request.range, &other.path.request.range) {
            (None, None) => true,
            (Some(own), Some(theirs)) => {
                self.prefix.tokens == other.prefix.tokens
                    && own.upper_suffix == theirs.upper_suffix
                    && list_segment_literals(&own.template)
                        == list_segment_literals(&theirs.template)
                    && list_functions(&own.template) == list_functions(&theirs.template)
            }
            _ => false,
        }
    }

    /// Returns the sort key prefix of `other` if its items can be in the item collections that
    /// this read requests.
    pub(crate) fn find_neighbor_prefix(
        &self,
        other: &'a StoredEntity,
        parameters: &Parameters,
    ) -> Option<KeyPrefix<'a>> {
        let own = self.get_stored_entity();
        let [own_pk, other_pk] = [own, other].map(|entity| &entity.key_schema.pk);
        let find_parameter =
            |placeholder: &Placeholder| parameters.find_parameter(other, placeholder);
        // With no constant text to relate them, unrelated fields are taken to have distinct values.
        let is_unrelated = matches!(&other_pk.segments[..], [TemplateSegment::Placeholder(only)]
            if find_parameter(only).is_none());
        if list_segment_literals(own_pk) != list_segment_literals(other_pk) || is_unrelated {
            return None;
        }
        let unordered = KeyPrefix {
            tokens: Vec::new(),
            next: Some(('\0', char::MAX)),
        };
        let sk = other.key_schema.sk.as_ref();
        Some(sk.map_or(unordered, |sk| KeyPrefix::new(other, sk, &find_parameter)))
    }
}

/// Groups `members` into blocks whose keys can interleave, in ascending key order.
pub(crate) fn group_into_blocks<'m, 'a, 'p>(
    members: impl Iterator<Item = &'m Member<'a, 'p>>,
) -> Vec<Vec<&'m Member<'a, 'p>>> {
    let mut blocks: Vec<Vec<&Member>> = Vec::new();
    for member in members {
        let is_ordered = |block: &&Vec<&Member>, expected: Ordering| {
            (block.iter()).all(|other| other.prefix.compare_prefixes(&member.prefix) == expected)
        };
        let start = (blocks.iter())
            .take_while(|block| is_ordered(block, Ordering::Less))
            .count();
        let following_count = (blocks[start..].iter().rev())
            .take_while(|block| is_ordered(block, Ordering::Greater))
            .count();
        let end = blocks.len() - following_count;
        let mut block: Vec<&Member> = blocks.drain(start..end).flatten().collect();
        block.push(member);
        blocks.insert(start, block);
    }
    blocks
}

/// Returns the condition that selects the items of `blocks` and none with a prefix in `neighbors`,
/// or `None` if those items are not adjacent. A `Prefix` is taken from the sort key of `main`.
pub(crate) fn find_sort_key_condition(
    blocks: &[Vec<&Member>],
    neighbors: &[KeyPrefix],
    main: &Member,
    parameters: &Parameters,
) -> Option<SortKeyCondition> {
    let members = || blocks.iter().flatten();
    let stored_entity = main.get_stored_entity();
    let key_schema = &stored_entity.key_schema;
    let common_count =
        (members().map(|member| member.prefix.count_common_tokens(&main.prefix))).min()?;
    let common = &main.prefix.tokens[..common_count];
    // A parameter that is not in the partition key selects part of an entity's items.
    let is_selective = |token: &KeyToken| {
        matches!(token, KeyToken::Parameter { parameter, .. } if !key_schema.pk.iter_placeholders().any(
            |placeholder| placeholder.is_injective()
                && parameters.find_parameter(stored_entity, placeholder) == Some(*parameter)))
    };
    if members().any(|member| {
        member.prefix.tokens[common_count..]
            .iter()
            .any(is_selective)
    }) {
        return None;
    }
    // After `p1`, a separator that sorts before the digits excludes the keys of `p10`.
    let ends_with_parameter = common.last().is_some_and(is_selective);
    let is_separated = |member: &&Member| {
        (member.prefix.get_character(common_count)).is_none_or(|(_, highest)| highest < '0')
    };
    if ends_with_parameter && !members().all(is_separated) {
        return None;
    }
    let mut has_neighbor = [common.iter().any(is_selective); 2];
    for neighbor in neighbors {
        let mut orderings = members().map(|member| neighbor.compare_prefixes(&member.prefix));
        let first = orderings.next()?;
        if first.is_eq() || orderings.any(|ordering| ordering != first) {
            return None;
        }
        has_neighbor[usize::from(first.is_gt())] = true;
    }
    let mut has_range = [false; 2];
    for (index, block) in blocks.iter().enumerate() {
        let [has_lower, has_upper] = block[0].list_range_bounds();
        if (has_lower && index > 0)
            || (has_upper && index + 1 < blocks.len())
            || !block.iter().all(|member| member.has_same_range(block[0]))
        {
            return None;
        }
        has_range = [has_range[0] || has_lower, has_range[1] || has_upper];
    }

    let prefix = take_tokens(
        key_schema.sk.as_ref().unwrap_or(&KeyTemplate::default()),
        common_count,
    );
    let open_prefix = KeyPrefix {
        tokens: common.to_vec(),
        next: Some(('\0', char::MAX)),
    };
    let is_excluded = |neighbor: &KeyPrefix| {
        neighbor.count_common_tokens(&open_prefix) < common_count
            && neighbor.compare_prefixes(&open_prefix).is_ne()
    };
    if has_range == [false; 2] && !ends_with_parameter && neighbors.iter().all(is_excluded) {
        return Some(SortKeyCondition::Prefix(prefix));
    }
    // BETWEEN cannot span the attributes of a multi-attribute key.
    let separator = ATTRIBUTE_SEPARATOR
        .chars()
        .next()
        .map(KeyToken::Character)?;
    if members().any(|member| member.prefix.tokens[common_count..].contains(&separator)) {
        return None;
    }
    let find_bound = |side: usize, block: &[&Member]| {
        if !has_neighbor[side] && !has_range[side] {
            return Some(None);
        }
        let is_bound = |member: &&&Member| {
            let is_outside =
                |neighbor: &KeyPrefix| has_range[side] || !member.prefix.is_prefix_of(neighbor);
            block
                .iter()
                .all(|other| member.prefix.is_prefix_of(&other.prefix))
                && neighbors
                    .iter()
                    .filter(|neighbor| {
                        neighbor.compare_prefixes(&member.prefix).is_gt() == (side == 1)
                    })
                    .all(is_outside)
        };
        block.iter().find(is_bound).map(|member| Some(member.step))
    };
    Some(SortKeyCondition::Between {
        lower: find_bound(0, blocks.first()?)?,
        upper: find_bound(1, blocks.last()?)?,
    })
}
