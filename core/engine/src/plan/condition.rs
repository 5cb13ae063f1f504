//! Determines which conditions of a read the key condition enforces, and which require a filter or
//! a sort.

use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::{BucketTraversal, ClientSort, KeyRange, PlaceholderBinding, Predicate};
use crate::keys::{ATTRIBUTE_SEPARATOR, KeyTemplate, Placeholder, TemplateSegment, TimeOrder};
use keyheat_units::{FieldId, ItemCount};

/// Returns the constant text of each segment, or an empty string for a placeholder.
pub(crate) fn list_segment_literals(template: &KeyTemplate) -> Vec<&str> {
    template
        .segments
        .iter()
        .map(|segment| {
            if let TemplateSegment::Text(text) = segment {
                text.as_str()
            } else {
                ""
            }
        })
        .collect()
}

/// Returns the placeholders of `template` that `bindings` enumerates as time buckets.
pub(crate) fn list_bucket_placeholders<'a>(
    template: &'a KeyTemplate,
    bindings: &[PlaceholderBinding],
) -> Vec<&'a Placeholder> {
    template
        .iter_placeholders()
        .zip(bindings)
        .filter(|(_, binding)| matches!(binding, PlaceholderBinding::Bucket(_)))
        .map(|(placeholder, _)| placeholder)
        .collect()
}

/// Builds the key range over the placeholders of `template` at indexes `first..=last`.
pub(crate) fn build_key_range(
    template: &KeyTemplate,
    first: usize,
    last: usize,
    order: TimeOrder,
) -> KeyRange {
    KeyRange {
        template: template.slice_placeholders(first, last),
        is_descending: order == TimeOrder::Descending,
        is_per_bucket: false,
        upper_suffix: template
            .iter_placeholders()
            .nth(last)
            .and_then(|placeholder| template.get_upper_bound_suffix(placeholder)),
    }
}

impl ReadPlanner<'_> {
    /// Returns the key range that serves the read's `range` or `within`, starting at the placeholder
    /// of `template` at index `first`.
    pub(crate) fn find_key_range(
        &self,
        template: &KeyTemplate,
        first: usize,
        bucket_placeholders: &[&Placeholder],
    ) -> Option<KeyRange> {
        if self.has_time_range() {
            self.find_time_range(template, first, bucket_placeholders)
        } else {
            self.find_number_range(self.range.as_ref()?, template, first)
        }
    }

    /// Returns the range over the longest sequence of time placeholders, starting at index `first`
    /// of `template`, whose rendered text sorts by the time that the read's range bounds, or else
    /// by creation time.
    pub(crate) fn find_time_range(
        &self,
        template: &KeyTemplate,
        first: usize,
        bucket_placeholders: &[&Placeholder],
    ) -> Option<KeyRange> {
        let population = self.context.population;
        let mut run_length = 0;
        for placeholder in template
            .iter_placeholders()
            .skip(first)
            .take_while(|placeholder| match self.has_time_range() {
                true => self.renders_range_value(placeholder),
                false => self.renders_creation_time(placeholder),
            })
        {
            // A key condition can bound only one attribute of a multi-attribute key.
            let range_template = template.slice_placeholders(first, first + run_length);
            if list_segment_literals(&range_template)
                .iter()
                .any(|text| text.contains(ATTRIBUTE_SEPARATOR))
            {
                break;
            }
            run_length += 1;
            if placeholder.is_injective() {
                break;
            }
        }
        (first..first + run_length).rev().find_map(|last| {
            let range_template = template.slice_placeholders(first, last);
            let overall = population.get_time_order(&range_template, &[]);
            let order = overall
                .or_else(|| population.get_time_order(&range_template, bucket_placeholders))?;
            Some(KeyRange {
                is_per_bucket: overall.is_none(),
                ..build_key_range(template, first, last, order)
            })
        })
    }

    /// Returns the read's conditions that are not enforced by the placeholders in `fixed`, by
    /// `time` or by a sparse index.
    pub(crate) fn list_residual_predicates(
        &self,
        fixed: &[&Placeholder],
        time: &TimeCoverage,
    ) -> Vec<Predicate> {
        let population = self.context.population;
        let key_schema = &self.stored_entity.key_schema;
        let is_enforced = |field: FieldId| {
            population.is_lossless(fixed, field)
                || key_schema
                    .conditions
                    .iter()
                    .any(|(column, _)| *column == field)
        };
        let equalities = self
            .parameter_fields
            .iter()
            .copied()
            .filter(|field| !is_enforced(*field))
            .map(Predicate::Equals);
        let time_range = self
            .get_range_field()
            .filter(|_| !time.is_exact)
            .map(Predicate::InRange);
        let may_be_missing = |field: &FieldId| {
            !self.parameter_fields.contains(field)
                && self.get_range_field() != Some(*field)
                && population.get_present_fraction(*field).0 < 1.0
                && !key_schema.iter_placeholders().any(|placeholder| {
                    placeholder.field == Some(*field) && placeholder.requires_value()
                })
        };
        equalities
            .chain(time_range)
            .chain(self.order.filter(may_be_missing).map(Predicate::Exists))
            .collect()
    }

    /// Adds an equality to `predicates` if no separator follows the last of the `fixed_count` bound
    /// placeholders of `template`, because the prefix `ab` then also matches the value `abc`.
    pub(crate) fn add_prefix_predicate(
        &self,
        template: &KeyTemplate,
        fixed_count: usize,
        predicates: &mut Vec<Predicate>,
    ) {
        let Some(last) = fixed_count
            .checked_sub(1)
            .filter(|_| fixed_count < template.iter_placeholders().count())
        else {
            return;
        };
        if let [
            TemplateSegment::Placeholder(placeholder),
            TemplateSegment::Placeholder(_),
        ] = template
            .slice_placeholders(last, fixed_count)
            .segments
            .as_slice()
            && let Some(field) = placeholder
                .field
                .filter(|field| self.parameter_fields.contains(field))
            && !predicates.contains(&Predicate::Equals(field))
        {
            predicates.push(Predicate::Equals(field));
        }
    }

    /// Returns the field to order by, or `None` if it is supplied as a read parameter and is
    /// therefore constant across the results.
    pub(crate) fn get_sort_field(&self) -> Option<FieldId> {
        self.order
            .filter(|field| !self.parameter_fields.contains(field))
    }

    pub(crate) fn is_descending(&self) -> bool {
        self.context
            .access_pattern
            .order
            .as_ref()
            .is_some_and(|order| order.descending)
    }

    pub(crate) fn build_field_sort(&self) -> Option<ClientSort> {
        self.get_sort_field().map(|field| ClientSort::Field {
            field,
            is_descending: self.is_descending(),
        })
    }

    /// Whether `bucket_placeholders` derive from the field that the read is ordered by.
    pub(crate) fn is_ordered_by_buckets(&self, bucket_placeholders: &[&Placeholder]) -> bool {
        let population = self.context.population;
        let follows = |order: FieldId, field: FieldId| {
            order == field
                || (population.is_creation_time(order) && population.is_creation_time(field))
        };
        self.order.is_some_and(|order| {
            bucket_placeholders
                .iter()
                .filter_map(|placeholder| placeholder.field)
                .all(|bucket_field| follows(order, bucket_field))
        })
    }

    /// Whether the placeholders of `template` from index `first` also order items across time
    /// buckets. False for a time of day.
    pub(crate) fn is_ordered_across_buckets(
        &self,
        template: &KeyTemplate,
        first: usize,
        bucket_placeholders: &[&Placeholder],
    ) -> bool {
        bucket_placeholders.is_empty()
            || !self.is_ordered_by_buckets(bucket_placeholders)
            || self.find_time_range(template, first, &[]).is_some()
    }

    /// Returns a sequential traversal of the time buckets that stops at the read's limit. Returns
    /// `None` if there is no early-stop limit, `bucket_placeholders` is empty, or the bucket order
    /// differs from the result order.
    pub(crate) fn plan_bucket_traversal(
        &self,
        bucket_placeholders: &[&Placeholder],
        buckets: &TimeCoverage,
    ) -> Option<BucketTraversal> {
        let is_unordered = self.get_sort_field().is_none();
        let is_in_order = is_unordered
            || (self.is_ordered_by_buckets(bucket_placeholders) && buckets.cycle.is_none());
        let stop_after = self
            .get_early_stop_limit()
            .filter(|_| !bucket_placeholders.is_empty() && is_in_order)?;
        Some(BucketTraversal {
            is_newest_first: is_unordered || self.is_descending(),
            stop_after: ItemCount(stop_after),
        })
    }

    /// Returns the read's limit, or `None` if a row is the sum of several counter shards, all of
    /// which must be read.
    pub(crate) fn get_early_stop_limit(&self) -> Option<f64> {
        self.context
            .access_pattern
            .limit
            .filter(|_| self.stored_entity.items_per_row == 1.0)
    }
}
