//! The values of a base sample's fields in every production row.

use crate::data::{
    ColumnType, FieldValue, InsertionPoint, Random, Sample, TimeDependence, mix_bits,
};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;
use std::cell::OnceCell;
use std::rc::Rc;

/// An entity's production rows, numbered from 0 in order of creation.
pub struct RowSpace {
    pub(crate) sample: Rc<Sample>,
    pub(crate) count: u64,
    sampled_rows: OnceCell<Vec<u64>>,
    /// The ascending offsets that the sample's single `identity` field has used.
    used_offsets: OnceCell<Vec<u64>>,
    cumulative_weights: OnceCell<Vec<f64>>,
    /// The last value of each numeric column of a file, in ascending order.
    max_numbers: Vec<OnceCell<i128>>,
}

/// Returns the number at `index` among the numbers from 0 that are not in the ascending `used`.
pub(crate) fn find_unused_number(used: &[u64], index: u64) -> u64 {
    let mut skipped = 0..used.len();
    while !skipped.is_empty() {
        let middle = skipped.start + skipped.len() / 2;
        if used[middle] - middle as u64 <= index {
            skipped.start = middle + 1;
        } else {
            skipped.end = middle;
        }
    }
    index + skipped.start as u64
}

impl RowSpace {
    pub(crate) fn new(sample: Rc<Sample>) -> Self {
        Self {
            count: (sample.count.0.round() as u64).max(sample.table.row_count as u64),
            max_numbers: vec![OnceCell::new(); sample.table.columns.len()],
            sample,
            sampled_rows: OnceCell::new(),
            used_offsets: OnceCell::new(),
            cumulative_weights: OnceCell::new(),
        }
    }

    pub(crate) fn is_fully_sampled(&self) -> bool {
        self.count == self.sample.table.row_count as u64
    }

    /// The production row of each sample row, in ascending order.
    pub(crate) fn get_sampled_rows(&self) -> &[u64] {
        self.sampled_rows.get_or_init(|| {
            let row_count = self.sample.table.row_count;
            if self.is_fully_sampled() || !self.sample.is_generated() {
                return (0..row_count as u64).collect();
            }
            let points = self
                .sample
                .build_generator()
                .list_insertion_points(row_count);
            points.iter().map(|point| point.row).collect()
        })
    }

    /// Returns the sample row of the production `row`, or else the number of sample rows before it.
    pub(crate) fn find_sample_row(&self, row: u64) -> Result<usize, usize> {
        if self.is_fully_sampled() {
            Ok(row as usize)
        } else {
            self.get_sampled_rows().binary_search(&row)
        }
    }

    fn get_insertion_point(&self, row: u64) -> InsertionPoint {
        let progress = (row as f64 + 0.5) / self.count as f64;
        InsertionPoint {
            row,
            ..self.sample.build_generator().get_insertion_point(progress)
        }
    }

    /// Returns the value of `field` in a production `row` that is not in the sample. `seed` is the
    /// same in every call for one field.
    pub(crate) fn generate_value(&self, field: FieldId, seed: u64, row: u64) -> FieldValue<'_> {
        let mut random = Random::new(seed ^ mix_bits(row));
        if !self.sample.is_generated() {
            return self.extend_file_column(field, row, &mut random);
        }
        self.generate_identity_value(field, row).unwrap_or_else(|| {
            let point = self.get_insertion_point(row);
            let generator = self.sample.build_generator();
            generator.draw_value(field, random.next_f64(), point, &mut random)
        })
    }

    /// Gives each unsampled row its own value of a numbered field that is the whole `identity`.
    fn generate_identity_value(&self, field: FieldId, row: u64) -> Option<FieldValue<'static>> {
        let (prefix, first) = match &self.sample.distributions[field].field.kind {
            _ if self.sample.identity != [field] => return None,
            FieldKind::Id { prefix, .. } => (prefix.as_str(), 1),
            FieldKind::Number { min, .. } => ("", *min),
            _ => return None,
        };
        let used = self.used_offsets.get_or_init(|| {
            let parse_offset = |text: &str| {
                u64::try_from(text.strip_prefix(prefix)?.parse::<i64>().ok()? - first).ok()
            };
            let texts = self.sample.table.columns[field].texts.iter_values();
            let mut offsets: Vec<u64> = texts.filter_map(parse_offset).collect();
            offsets.stable_sort();
            offsets.dedup();
            offsets
        });
        let index = row - self.find_sample_row(row).err()? as u64;
        let number = first + find_unused_number(used, index) as i64;
        Some(FieldValue::from_string(format!("{prefix}{number}")))
    }

    /// Returns the row of a file that the unsampled production `row` resembles.
    pub(crate) fn find_prototype_row(&self, row: u64) -> usize {
        let row_count = self.sample.table.row_count;
        let Some(weights) = &self.sample.weights else {
            return (row % row_count as u64) as usize;
        };
        let sums = self.cumulative_weights.get_or_init(|| {
            let accumulate = |sum: &mut f64, weight: &f64| {
                *sum += weight;
                Some(*sum)
            };
            weights.iter().scan(0.0, accumulate).collect()
        });
        let position = Random::new(row).next_f64() * sums[row_count - 1];
        sums.partition_point(|sum| *sum <= position)
            .min(row_count - 1)
    }

    /// Repeats a file's rows, with a new value in each column whose values are all distinct.
    fn extend_file_column(&self, field: FieldId, row: u64, random: &mut Random) -> FieldValue<'_> {
        let column = &self.sample.table.columns[field];
        let prototype = column.get_value(self.find_prototype_row(row));
        if column.get_distinct_count() < column.codes.len() {
            return prototype;
        }
        let dependence = &self.sample.time_dependences[field];
        if matches!(
            dependence,
            TimeDependence::Counter { .. } | TimeDependence::TimeOrderedId(_)
        ) {
            return dependence.generate_value(self.get_insertion_point(row), random);
        }
        match prototype {
            FieldValue::Time(..) => {
                let ms = self.get_insertion_point(row).ms;
                FieldValue::Time(ms, column.style.format_timestamp(ms).into())
            }
            _ if column.kind == ColumnType::Number => {
                let max = self.max_numbers[field].get_or_init(|| {
                    let values = column.codes.iter().map(|code| column.decode_value(*code));
                    values
                        .filter_map(|value| value.to_integer())
                        .max()
                        .unwrap_or(0)
                });
                let offset = row + 1 - column.codes.len() as u64;
                FieldValue::from_integer(max.saturating_add(i128::from(offset)))
            }
            value => {
                FieldValue::from_string(format!("{}-{row}", value.into_text().unwrap_or_default()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::find_unused_number;

    #[test]
    fn unused_numbers_skip_used_ones() {
        let numbers = [0, 1, 2, 3].map(|index| find_unused_number(&[0, 2, 3, 6], index));
        assert_eq!(numbers, [1, 4, 5, 7]);
    }
}
