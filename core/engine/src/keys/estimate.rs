//! Estimates a population's distribution from sample counts without introducing false hot keys.
//!
//! A statistical outlier is assigned its observed fraction. The other values are assumed to be
//! equally frequent. If the sample covers nearly all of them (Good-Turing: few singletons), each is
//! assigned their mean fraction. Otherwise they represent unseen values and form the tail.

use super::HEAVY_KEY_FRACTION;
use keyheat_columns::sorting::StableSort;

pub struct FrequencyEstimate {
    /// The index and fraction of each group that is not in the tail.
    pub(crate) heavy_groups: Vec<(usize, f64)>,
    pub(crate) tail_fraction: f64,
    pub(crate) tail_collision: f64,
}

/// Whether `count` has a probability below 5% among `value_count` equally frequent values with this
/// `mean`.
fn is_outlier(count: f64, mean: f64, value_count: f64) -> bool {
    count * libm::log(count / mean) - (count - mean) > libm::log(value_count) + 3.0
}

/// `counts[0]` is the number of rows with a missing value. If `is_real_data`, a value in at least
/// 10% of the rows is assigned its observed fraction. This rule does not apply to generated rows,
/// because their uniformity is declared.
pub(crate) fn estimate_frequencies(counts: &[u32], is_real_data: bool) -> FrequencyEstimate {
    let [
        mut row_count,
        mut value_count,
        mut singletons,
        mut doubletons,
    ] = [0_u32; 4];
    let mut sum_of_squares = 0_u64;
    for &count in &counts[1..] {
        row_count += count;
        value_count += u32::from(count > 0);
        singletons += u32::from(count == 1);
        doubletons += u32::from(count == 2);
        sum_of_squares += u64::from(count) * u64::from(count);
    }
    let [
        mut remaining_rows,
        mut distinct_count,
        singleton_count,
        doubleton_count,
    ] = [row_count, value_count, singletons, doubletons].map(f64::from);
    let mut colliding_pairs = sum_of_squares as f64 - remaining_rows;
    let total_rows = (remaining_rows + f64::from(counts[0])).max(1.0);
    let unseen_count = singleton_count * (singleton_count - 1.0) / (2.0 * (doubleton_count + 1.0));
    let min_count = (total_rows * HEAVY_KEY_FRACTION / 2.0).max(2.0);
    let mut candidates: Vec<usize> = (1..counts.len())
        .filter(|&group| f64::from(counts[group]) >= min_count)
        .collect();
    candidates.stable_sort_by_key(|&group| std::cmp::Reverse(counts[group]));

    let mut heavy_groups: Vec<(usize, f64)> = Vec::new();
    for group in candidates {
        let count = f64::from(counts[group]);
        let value_count = distinct_count + unseen_count;
        if !(is_outlier(count, remaining_rows / value_count, value_count)
            || (is_real_data && count >= 3.0 && count * 10.0 >= total_rows))
        {
            break;
        }
        heavy_groups.push((group, count / total_rows));
        (remaining_rows, distinct_count, colliding_pairs) = (
            remaining_rows - count,
            distinct_count - 1.0,
            colliding_pairs - count * (count - 1.0),
        );
    }

    let mean = remaining_rows / (distinct_count + unseen_count).max(1.0);
    if remaining_rows == 0.0 || singleton_count * 10.0 > remaining_rows || mean < min_count {
        return FrequencyEstimate {
            heavy_groups,
            tail_fraction: remaining_rows / total_rows,
            tail_collision: colliding_pairs / (total_rows * (total_rows - 1.0)).max(1.0),
        };
    }
    let mut is_remaining: Vec<bool> = counts.iter().map(|count| *count > 0).collect();
    heavy_groups
        .iter()
        .for_each(|(group, _)| is_remaining[*group] = false);
    let remaining_groups = (1..counts.len()).filter(|&group| is_remaining[group]);
    let (outliers, uniform_groups): (Vec<usize>, Vec<usize>) = remaining_groups
        .partition(|&group| is_outlier(f64::from(counts[group]), mean, distinct_count));
    let fraction = uniform_groups
        .iter()
        .map(|&group| f64::from(counts[group]))
        .sum::<f64>()
        / uniform_groups.len() as f64
        / total_rows;
    heavy_groups.extend(uniform_groups.into_iter().map(|group| (group, fraction)));
    heavy_groups.extend(
        outliers
            .into_iter()
            .map(|group| (group, f64::from(counts[group]) / total_rows)),
    );
    FrequencyEstimate {
        heavy_groups,
        tail_fraction: 0.0,
        tail_collision: 0.0,
    }
}
