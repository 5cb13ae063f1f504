//! The distribution of placeholder values over rows: exact, or estimated for a larger population.

use super::field_distribution::PROBE_COUNT;
use crate::keys::estimate::estimate_frequencies;
use crate::keys::{
    HEAVY_KEY_FRACTION, KeyEvaluator, Placeholder, ValueDistribution, list_placeholder_ids,
};
use foldhash::{HashMap, HashMapExt};
use keyheat_columns::sorting::StableSort;
use keyheat_units::Fraction;
use std::rc::Rc;

pub(super) fn build_tail_distribution(
    placeholders: &[&Placeholder],
    collision: f64,
) -> ValueDistribution {
    ValueDistribution {
        placeholder_ids: list_placeholder_ids(placeholders),
        heavy_keys: Vec::new(),
        tail_fraction: Fraction(1.0),
        tail_collision: collision,
    }
}

fn build_heavy_keys(
    evaluator: &KeyEvaluator,
    placeholders: &[&Placeholder],
    groups: impl Iterator<Item = (usize, f64)>,
) -> Vec<(Vec<Rc<str>>, f64)> {
    let (first_row, columns): (_, Vec<_>) = (
        &evaluator.group_rows(placeholders).first_row,
        placeholders
            .iter()
            .map(|placeholder| evaluator.get_placeholder_column(placeholder))
            .collect(),
    );
    let get_texts = |row: u32| {
        columns
            .iter()
            .map(|column| Rc::from(column.texts.get(column.codes[row as usize])))
            .collect()
    };
    groups
        .map(|(group, fraction)| (get_texts(first_row[group]), fraction))
        .collect()
}

/// Returns the exact distribution over `rows`. The caller must apply `into_canonical`.
pub(crate) fn compute_row_distribution(
    evaluator: &KeyEvaluator,
    placeholders: &[&Placeholder],
    rows: Option<&[u32]>,
    weights: Option<&[f64]>,
) -> ValueDistribution {
    let groups = evaluator.group_rows(placeholders);
    let get_weight = |index: usize| weights.map_or(1.0, |weights| weights[index]);
    if rows.is_none() && weights.is_none() {
        if groups.has_only_singletons() && groups.group_by_row.len() >= PROBE_COUNT {
            return build_tail_distribution(placeholders, 1.0 / groups.group_by_row.len() as f64);
        }
        let sums = groups
            .get_row_counts()
            .iter()
            .enumerate()
            .map(|(group, count)| (group, f64::from(*count)));
        return build_distribution_from_sums(
            evaluator,
            placeholders,
            sums,
            groups.group_by_row.len() as f64,
        );
    }
    let mut sums: Vec<(u32, f64)>;
    if let Some(rows) = rows {
        let mut by_group: HashMap<u32, f64> = HashMap::new();
        rows.iter().enumerate().for_each(|(index, row)| {
            *by_group
                .entry(groups.group_by_row[*row as usize])
                .or_default() += get_weight(index)
        });
        sums = by_group.into_iter().collect();
        sums.stable_sort_by_key(|(group, _)| *group);
    } else {
        sums = (0..groups.first_row.len() as u32)
            .map(|group| (group, 0.0))
            .collect();
        groups
            .group_by_row
            .iter()
            .enumerate()
            .for_each(|(row, group)| sums[*group as usize].1 += get_weight(row));
    }
    let total = sums.iter().map(|(_, sum)| sum).sum();
    build_distribution_from_sums(
        evaluator,
        placeholders,
        sums.into_iter().map(|(group, sum)| (group as usize, sum)),
        total,
    )
}

fn build_distribution_from_sums(
    evaluator: &KeyEvaluator,
    placeholders: &[&Placeholder],
    sums: impl Iterator<Item = (usize, f64)>,
    total: f64,
) -> ValueDistribution {
    let total = total.max(f64::MIN_POSITIVE);
    let mut tail_sum = 0.0;
    let mut tail_sum_of_squares = 0.0;
    let mut heavy_groups = Vec::new();
    for (group, sum) in sums.filter(|(group, _)| *group != 0) {
        if sum >= total * (HEAVY_KEY_FRACTION / 2.0) {
            heavy_groups.push((group, sum / total));
        } else {
            (tail_sum, tail_sum_of_squares) = (tail_sum + sum, tail_sum_of_squares + sum * sum);
        }
    }
    ValueDistribution {
        placeholder_ids: list_placeholder_ids(placeholders),
        heavy_keys: build_heavy_keys(evaluator, placeholders, heavy_groups.into_iter()),
        tail_fraction: Fraction(tail_sum / total),
        tail_collision: tail_sum_of_squares / total / total,
    }
}

/// Estimates the distribution in the population that `rows` are sampled from.
pub(super) fn estimate_population_distribution(
    evaluator: &KeyEvaluator,
    placeholders: &[&Placeholder],
    rows: Option<&[u32]>,
    is_real_data: bool,
) -> ValueDistribution {
    let groups = evaluator.group_rows(placeholders);
    if rows.is_none() && groups.has_only_singletons() {
        return build_tail_distribution(placeholders, 0.0);
    }
    let selected_counts = rows.map(|rows| {
        let mut counts = vec![0; groups.first_row.len()];
        rows.iter()
            .for_each(|row| counts[groups.group_by_row[*row as usize] as usize] += 1);
        counts
    });
    let estimated = estimate_frequencies(
        selected_counts
            .as_deref()
            .unwrap_or_else(|| groups.get_row_counts()),
        is_real_data,
    );
    let heavy_keys = build_heavy_keys(evaluator, placeholders, estimated.heavy_groups.into_iter());
    ValueDistribution {
        placeholder_ids: list_placeholder_ids(placeholders),
        heavy_keys,
        tail_fraction: Fraction(estimated.tail_fraction),
        tail_collision: estimated.tail_collision,
    }
}
