//! Builds the key streams of writes with a deterministic row order: a replay or a sequential bulk
//! load.

use super::{
    KeyDepth, LAST_SORT_POSITION, MAX_ACTIVE_BUCKETS, MAX_EPOCHS, MAX_HEAVY_KEYS, StreamBuilder,
};
use crate::keys::{Placeholder, compute_siphash};
use crate::plan::StoredEntity;
use crate::plan::stream::{Epoch, HeavyKey, KeyDistribution, KeyStream, SortKeyPoint};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::LoadOrder;
use keyheat_units::Fraction;
use std::rc::Rc;

impl StreamBuilder<'_> {
    /// Builds a stream with one epoch per entry of `intervals`, computed from the rows of that
    /// interval. Keys below the interval's `min_fraction` are added to `tail_fraction`.
    pub(crate) fn build_replay_stream(
        &self,
        stored_entity: &StoredEntity,
        intervals: &[(f64, &[u32], f64)],
    ) -> KeyStream {
        let mut groups = self.group_placeholders(
            &stored_entity.key_schema.pk,
            stored_entity.key_schema.sk.as_ref(),
            KeyDepth::Item,
        );
        let period = std::mem::replace(&mut groups.period, f64::INFINITY);
        groups.time_dependent.clear();
        let build_epoch = |(end, rows, min_fraction): &(f64, &[u32], f64)| {
            let get_distribution = |placeholders: &[&Placeholder]| {
                Rc::new(
                    self.population
                        .compute_distribution_over_rows(placeholders, rows),
                )
            };
            let mut base_keys =
                self.build_base_keys(&groups, &get_distribution, &|| Rc::new(rows.to_vec()), 32);
            let heavy_count = base_keys
                .keys
                .iter()
                .take_while(|base_key| base_key.fraction >= *min_fraction)
                .count();
            base_keys.keys.truncate(if self.is_ordered {
                usize::MAX
            } else {
                heavy_count.max(3)
            });
            Epoch {
                end: *end,
                distribution: self.build_epoch_distribution(&groups, &base_keys, 0.0, 1),
                sort_offset: 0.0,
            }
        };
        KeyStream {
            epochs: intervals.iter().map(build_epoch).collect(),
            is_progress_based: false,
            period,
            has_only_sort_key_rollover: false,
        }
    }

    /// Builds the stream of a bulk load in key order or scan order, which writes the keys
    /// sequentially. Returns `None` if one second's rows span more than `MAX_ACTIVE_BUCKETS` keys,
    /// so that the order has no effect.
    pub(crate) fn build_sequential_stream(
        &self,
        stored_entity: &StoredEntity,
    ) -> Option<KeyStream> {
        let pk = &stored_entity.key_schema.pk;
        let count = self.population.sample.count.0;
        let rows_per_key = (count
            * self
                .population
                .get_distribution(&pk.iter_placeholders().collect::<Vec<_>>(), &self.selection)
                .get_collision_probability()
                .0)
            .max(1.0);
        let is_scan_order = self.load_order == Some(LoadOrder::Scan) && !self.is_ordered;
        let concurrent_keys = if is_scan_order || self.is_ordered {
            1.0
        } else {
            (self.window / rows_per_key).ceil()
        };
        if concurrent_keys > MAX_ACTIVE_BUCKETS {
            return None;
        }
        let rows = self.population.select_rows(&[], None);
        let mut keys: Vec<String> = rows
            .iter()
            .step_by(rows.len().div_ceil(8192))
            .filter_map(|row| self.population.evaluator.render_key(pk, *row as usize))
            .collect();
        keys.stable_sort_by(|left, right| {
            if is_scan_order {
                compute_siphash(left.as_bytes()).cmp(&compute_siphash(right.as_bytes()))
            } else {
                pk.compare_keys(left, right)
            }
        });
        let epoch_count = (MAX_HEAVY_KEYS / 4 / concurrent_keys as usize).min(MAX_EPOCHS);
        let points: Rc<[SortKeyPoint]> = Rc::new([SortKeyPoint {
            position: LAST_SORT_POSITION,
            fraction: Fraction(1.0),
            is_append_point: true,
            sort_key: "".into(),
        }]);
        let build_epoch = |epoch_index: usize| {
            let upcoming_keys = keys[epoch_index * keys.len() / epoch_count..]
                .chunk_by(|left, right| left == right)
                .chain(keys.chunk_by(|left, right| left == right));
            let heavy_keys = upcoming_keys
                .take(concurrent_keys as usize)
                .map(|duplicates| {
                    HeavyKey::new(
                        duplicates[0].clone(),
                        Fraction(1.0 / concurrent_keys),
                        points.clone(),
                    )
                })
                .collect();
            let end = if epoch_index + 1 == epoch_count {
                f64::INFINITY
            } else {
                count * (epoch_index + 1) as f64 / epoch_count as f64
            };
            Epoch {
                end,
                distribution: KeyDistribution {
                    heavy_keys,
                    tail_fraction: Fraction::ZERO,
                    has_fixed_positions: is_scan_order,
                }
                .with_remainder_as_tail(),
                sort_offset: 0.0,
            }
        };
        Some(KeyStream {
            epochs: (0..epoch_count).map(build_epoch).collect(),
            is_progress_based: true,
            period: rows_per_key,
            has_only_sort_key_rollover: false,
        })
    }
}
