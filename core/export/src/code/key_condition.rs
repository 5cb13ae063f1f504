//! The key condition of a Query, as one comparison for each key attribute.

use super::expression::{CodeExpression, CodeType, MAX_SAFE_INTEGER, StringSegment};
use super::lookups::ReadLookups;
use crate::schema::{KeyAttribute, StoreSchema};
use keyheat_engine::keys::TemplateSegment;
use keyheat_engine::plan::KeyRange;

#[derive(Clone)]
pub enum KeyComparison {
    Equal(CodeExpression),
    BeginsWith(CodeExpression),
    Between([CodeExpression; 2]),
    AtLeast(CodeExpression),
    AtMost(CodeExpression),
}

#[derive(Clone)]
pub struct KeyCondition<'a> {
    pub attribute: &'a KeyAttribute,
    /// The leading segments of the attribute's template, which have the same value in every item.
    pub prefix: Vec<StringSegment>,
    pub comparison: KeyComparison,
}

impl ReadLookups<'_> {
    /// Builds the value of `attribute`, whose placeholders must all be bound by read parameters or
    /// enumerated.
    pub fn build_key_value(&self, attribute: &KeyAttribute) -> Option<CodeExpression> {
        let template = attribute.find_template(self.stored_entity.entity)?;
        let segments = self.build_segments(template, &mut { usize::MAX });
        Some(self.generator.build_attribute_value(&segments, attribute))
    }

    /// Builds the lowest and the highest value of `attribute` that continues `prefix`.
    pub fn build_prefix_bounds(
        &self,
        attribute: &KeyAttribute,
        prefix: &[StringSegment],
    ) -> [CodeExpression; 2] {
        if attribute.is_number {
            return [-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER]
                .map(|bound| CodeExpression::new(bound.to_string(), CodeType::Int));
        }
        // A key condition value cannot be an empty string.
        ['\0', char::MAX].map(|suffix| {
            let segments = [prefix, &[StringSegment::Text(suffix.to_string())]].concat();
            self.generator.build_attribute_value(&segments, attribute)
        })
    }

    /// Builds the `BETWEEN` bounds for `range` on `attribute`, whose value starts with `prefix`.
    pub fn build_key_bounds(
        &self,
        attribute: &KeyAttribute,
        prefix: &[StringSegment],
        range: &KeyRange,
    ) -> [CodeExpression; 2] {
        let generator = self.generator;
        let [low, high] = self.build_range_bounds(range);
        let [minimum, maximum] = self.build_prefix_bounds(attribute, prefix);
        [(low, None, minimum), (high, range.upper_suffix, maximum)].map(
            |(bound, suffix, unbounded)| {
                let Some(bound) = bound else { return unbounded };
                let mut segments = [prefix, &bound.segments].concat();
                segments.extend(suffix.map(|suffix| StringSegment::Text(suffix.to_string())));
                let bounded = generator.build_attribute_value(&segments, attribute);
                bound.build_conditional_value(generator.dialect, bounded, unbounded)
            },
        )
    }

    pub fn list_partition_key_conditions<'s>(
        &self,
        store: &'s StoreSchema,
    ) -> Vec<KeyCondition<'s>> {
        let build_condition = |attribute: &'s KeyAttribute| {
            let template = attribute.find_template(self.stored_entity.entity)?;
            let prefix = self.build_segments(template, &mut { usize::MAX });
            let value = self.generator.build_attribute_value(&prefix, attribute);
            Some(KeyCondition {
                attribute,
                prefix,
                comparison: KeyComparison::Equal(value),
            })
        };
        store.pk.iter().filter_map(build_condition).collect()
    }

    pub fn list_sort_key_conditions<'s>(&self, store: &'s StoreSchema) -> Vec<KeyCondition<'s>> {
        let plan = &self.access_plan.plan;
        let mut conditions = Vec::new();
        let mut fixed_count = plan.lookup.fixed_sort_count;
        for attribute in &store.sk {
            let Some(template) = attribute.find_template(self.stored_entity.entity) else {
                break;
            };
            let prefix = self.build_segments(template, &mut fixed_count);
            let value = self.generator.build_attribute_value(&prefix, attribute);
            let is_complete = !matches!(
                template.segments.get(prefix.len()),
                Some(TemplateSegment::Placeholder(_))
            );
            let comparison = match &plan.request.range {
                _ if is_complete => KeyComparison::Equal(value),
                Some(range) => {
                    KeyComparison::Between(self.build_key_bounds(attribute, &prefix, range))
                }
                None if prefix.is_empty() => break,
                None => KeyComparison::BeginsWith(value),
            };
            conditions.push(KeyCondition {
                attribute,
                prefix,
                comparison,
            });
            if !is_complete {
                break;
            }
        }
        conditions
    }

    pub fn list_key_conditions<'s>(&self, store: &'s StoreSchema) -> Vec<KeyCondition<'s>> {
        [
            self.list_partition_key_conditions(store),
            self.list_sort_key_conditions(store),
        ]
        .concat()
    }
}
