//! Builds the key distribution of one epoch: its heavy keys and their sort key positions.

use super::{BaseKey, BaseKeySet, PlaceholderGroups, StreamBuilder};
use crate::keys::{Placeholder, TemplateSegment, ValueDistribution};
use crate::plan::stream::{HeavyKey, KeyDistribution, SortKeyPoint, select_surrogate_keys};
use foldhash::{HashMap, HashMapExt};
use keyheat_units::Fraction;
use std::rc::Rc;

impl StreamBuilder<'_> {
    /// Returns the frequent items or append points of each heavy key of `partition_distribution`.
    fn build_sort_key_points(
        groups: &PlaceholderGroups,
        partition_distribution: &ValueDistribution,
        item_distribution: &ValueDistribution,
    ) -> Vec<Rc<[SortKeyPoint]>> {
        let mut items_by_key: HashMap<Vec<Rc<str>>, Vec<(String, f64)>> = HashMap::new();
        for (values, fraction) in &item_distribution.heavy_keys {
            let get_value = |placeholder: &Placeholder| {
                item_distribution.get_placeholder_value(values, &placeholder.id)
            };
            let store_key = groups.sk.map(|sk| sk.render_prefix(get_value).0);
            let table_key = groups
                .tiebreakers
                .iter()
                .filter_map(|placeholder| Some(get_value(placeholder)?.to_string()));
            let sort_key = store_key
                .into_iter()
                .chain(table_key)
                .collect::<Vec<_>>()
                .join(" / ");
            items_by_key
                .entry(item_distribution.project_values(values, partition_distribution))
                .or_default()
                .push((sort_key, *fraction));
        }
        let is_single_point = groups.item_placeholders.as_ref().is_some_and(Vec::is_empty);
        let points = |(values, total): &(Vec<Rc<str>>, f64)| {
            let items = items_by_key.get(values).map_or(&[][..], Vec::as_slice);
            let total = total.max(items.iter().map(|(_, fraction)| fraction).sum());
            let point = |(sort_key, fraction): &(String, f64)| SortKeyPoint {
                fraction: Fraction(fraction / total),
                is_append_point: groups.has_append_point,
                ..SortKeyPoint::from_sort_key(sort_key, is_single_point)
            };
            items.iter().map(point).collect()
        };
        partition_distribution
            .heavy_keys
            .iter()
            .map(points)
            .collect()
    }

    /// Returns the heavy keys without their time-dependent placeholders, and the fraction of rows
    /// that have a key.
    pub(super) fn build_base_keys(
        &self,
        groups: &PlaceholderGroups,
        get_distribution: &dyn Fn(&[&Placeholder]) -> Rc<ValueDistribution>,
        get_rows: &dyn Fn() -> Rc<Vec<u32>>,
        surrogates: usize,
    ) -> BaseKeySet {
        let placeholders: Vec<&Placeholder> = groups
            .pk
            .iter_placeholders()
            .filter(|placeholder| !groups.time_dependent.contains(placeholder))
            .collect();
        let partition_distribution = get_distribution(&placeholders);
        let points = match groups
            .item_placeholders
            .as_ref()
            .filter(|_| !partition_distribution.heavy_keys.is_empty())
        {
            Some(item_placeholders) => Self::build_sort_key_points(
                groups,
                &partition_distribution,
                &get_distribution(&[placeholders.as_slice(), item_placeholders].concat()),
            ),
            None => vec![Rc::default(); partition_distribution.heavy_keys.len()],
        };
        let present_fraction = partition_distribution.get_total_fraction().0;
        let base_key = |((values, fraction), points): (&(Vec<Rc<str>>, f64), _)| {
            let field_values = placeholders
                .iter()
                .filter(|placeholder| placeholder.functions.is_empty())
                .filter_map(|placeholder| {
                    Some((
                        placeholder.field?,
                        partition_distribution
                            .get_placeholder_value(values, &placeholder.id)?
                            .to_string(),
                    ))
                });
            BaseKey {
                values: values.clone(),
                fraction: fraction / present_fraction,
                points,
                is_surrogate: false,
                field_values: field_values.collect(),
            }
        };
        let mut keys: Vec<BaseKey> = partition_distribution
            .heavy_keys
            .iter()
            .zip(points)
            .map(base_key)
            .collect();
        if self.is_ordered && partition_distribution.tail_fraction.0 > 0.0 {
            let surrogates = select_surrogate_keys(
                &self.population.evaluator,
                &placeholders,
                &partition_distribution,
                &get_rows(),
                surrogates,
            );
            let fraction =
                partition_distribution.tail_fraction.0 / present_fraction / surrogates.len() as f64;
            keys.extend(surrogates.into_iter().map(|values| BaseKey {
                values,
                fraction,
                points: Rc::default(),
                is_surrogate: true,
                field_values: Rc::default(),
            }));
        }
        BaseKeySet {
            distribution: partition_distribution,
            keys,
            present_fraction,
        }
    }

    /// Returns the number of trailing bytes of a bucket's newest keys that change within a minute.
    fn count_varying_suffix_bytes(&self, groups: &PlaceholderGroups, position: f64) -> usize {
        let Some(placeholder) = groups
            .time_dependent
            .last()
            .filter(|_| self.is_ordered && groups.has_append_point)
        else {
            return 0;
        };
        let [now, later] = [position, position + 60.0 * self.window]
            .map(|position| self.schedule.render_placeholder(placeholder, position));
        let common_bytes: usize = now
            .chars()
            .zip(later.chars())
            .take_while(|(left, right)| left == right)
            .map(|(left, _)| left.len_utf8())
            .sum();
        let suffix_bytes = if let Some(TemplateSegment::Text(text)) = groups.pk.segments.last() {
            text.len()
        } else {
            0
        };
        now.len() - common_bytes + suffix_bytes
    }

    pub(super) fn build_epoch_distribution(
        &self,
        groups: &PlaceholderGroups,
        base_keys: &BaseKeySet,
        position: f64,
        bucket_count: usize,
    ) -> KeyDistribution {
        let mut distribution = KeyDistribution::default();
        for lag in 0..bucket_count {
            let offset = if lag == 0 {
                0.0
            } else {
                lag as f64 * groups.period
            };
            let position = if self.load_order.is_some() {
                position + offset
            } else {
                position - offset
            };
            let texts: Vec<String> = groups
                .time_dependent
                .iter()
                .map(|placeholder| self.schedule.render_placeholder(placeholder, position))
                .collect();
            let varying_suffix_bytes = self.count_varying_suffix_bytes(groups, position);
            for BaseKey {
                values,
                fraction,
                points,
                is_surrogate,
                field_values,
            } in &base_keys.keys
            {
                let time_dependent = |placeholder: &Placeholder| {
                    groups
                        .time_dependent
                        .iter()
                        .position(|time_dependent| time_dependent.id == placeholder.id)
                        .map(|index| texts[index].as_str())
                };
                let (key, is_complete) = groups.pk.render_prefix(|placeholder| {
                    time_dependent(placeholder).or_else(|| {
                        base_keys
                            .distribution
                            .get_placeholder_value(values, &placeholder.id)
                            .map(|value| &**value)
                    })
                });
                distribution.heavy_keys.push(HeavyKey {
                    is_surrogate: *is_surrogate,
                    values: field_values.clone(),
                    varying_suffix_bytes: if is_complete { varying_suffix_bytes } else { 0 },
                    ..HeavyKey::new(
                        key,
                        Fraction(fraction / bucket_count as f64),
                        points.clone(),
                    )
                });
            }
        }
        distribution.with_remainder_as_tail()
    }
}
