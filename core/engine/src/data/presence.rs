//! Infers which other column decides whether a column has a value.

use super::{Column, ColumnTable, ColumnType};
use keyheat_units::{FieldId, Fraction};

/// The maximum number of rows and of deciding columns examined, which bounds the cost for a wide
/// file.
const MAX_ROWS: usize = 20_000;
const MAX_CANDIDATES: usize = 32;
/// The maximum number of distinct values of a column whose value decides another's presence.
const MAX_CATEGORIES: usize = 12;
/// A condition that only some of its rows follow must be less likely than this by chance.
const MAX_COINCIDENCE: f64 = 1e-4;

#[derive(Clone, Debug, PartialEq)]
pub struct InferredPresence {
    /// The column that must have a value.
    pub column: FieldId,
    /// If set, its value must be one of these.
    pub values: Option<Vec<String>>,
    /// The fraction of the rows that meet the condition and still lack the value.
    pub missing_fraction: Fraction,
}

/// Finds presence conditions among the columns of one table.
pub struct PresenceInference<'a> {
    table: &'a ColumnTable,
    weights: Option<&'a [f64]>,
    present_counts: Vec<usize>,
}

impl<'a> PresenceInference<'a> {
    pub fn new(table: &'a ColumnTable, weights: Option<&'a [f64]>) -> Self {
        let count_present =
            |column: &Column| column.codes.iter().filter(|code| **code != 0).count();
        Self {
            table,
            weights,
            present_counts: table.columns.iter().map(count_present).collect(),
        }
    }

    /// Whether `other` may decide the presence of `column`. It is a strict order, so conditions
    /// have no cycle.
    fn can_decide(&self, other: FieldId, column: FieldId) -> bool {
        let candidate = &self.table.columns[other];
        match self.present_counts[other] {
            count if count == self.table.row_count => {
                candidate.kind != ColumnType::Time
                    && (2..=MAX_CATEGORIES.min(count / 2)).contains(&candidate.get_distinct_count())
            }
            count => (count, column) > (self.present_counts[column], other),
        }
    }

    /// Returns the condition on `other` that all rows with `column` meet, and the number of
    /// examined rows that it excludes, if that is unlikely to be a coincidence.
    fn test_condition(&self, column: FieldId, other: FieldId) -> Option<(usize, InferredPresence)> {
        let codes = &self.table.columns[column].codes;
        let candidate = &self.table.columns[other];
        let is_category = self.present_counts[other] == self.table.row_count;
        let get_class = |row: usize| match is_category {
            true => candidate.codes[row] as usize,
            false => usize::from(candidate.codes[row] != 0),
        };
        // For each class: its rows, its weight, and its weight with a value.
        let mut classes = [(0, 0.0, 0.0); MAX_CATEGORIES + 1];
        let mut present_count = 0;
        for row in (0..codes.len()).step_by(codes.len().div_ceil(MAX_ROWS)) {
            let weight = self.weights.map_or(1.0, |weights| weights[row]);
            let (count, total, present) = &mut classes[get_class(row)];
            *count += 1;
            *total += weight;
            *present += weight * f64::from(codes[row] != 0);
            present_count += usize::from(codes[row] != 0);
        }
        let iter_classes = |is_included: bool| {
            classes
                .iter()
                .filter(move |(_, _, present)| (*present > 0.0) == is_included)
        };
        let excluded_count: usize = iter_classes(false).map(|class| class.0).sum();
        let included_count: usize = iter_classes(true).map(|class| class.0).sum();
        let present_fraction = present_count as f64 / (included_count + excluded_count) as f64;
        let is_exact = present_count == included_count
            && present_count.min(excluded_count) > usize::from(is_category);
        let is_significant =
            libm::pow(1.0 - present_fraction, excluded_count as f64) < MAX_COINCIDENCE;
        if classes[0].2 > 0.0 || !(is_exact || is_significant) {
            return None;
        }
        let values = is_category.then(|| {
            let texts = candidate.texts.iter_values().zip(&classes[1..]);
            texts
                .filter(|(_, class)| class.2 > 0.0)
                .map(|(text, _)| text.to_owned())
                .collect()
        });
        let sum_included =
            |get: fn(&(usize, f64, f64)) -> f64| iter_classes(true).map(get).sum::<f64>();
        let presence = InferredPresence {
            column: other,
            values,
            missing_fraction: Fraction(
                1.0 - sum_included(|class| class.2) / sum_included(|class| class.1),
            ),
        };
        Some((excluded_count, presence))
    }

    /// Returns the condition that explains the most missing values of `column`, among the columns
    /// that `is_candidate` accepts. Its arguments are a column and whether its values would count.
    pub fn infer_condition(
        &self,
        column: FieldId,
        is_candidate: &dyn Fn(FieldId, bool) -> bool,
    ) -> Option<InferredPresence> {
        let row_count = self.table.row_count;
        if self.present_counts[column] == row_count {
            return None;
        }
        let candidates = self.table.iter_fields().filter(|other| {
            self.can_decide(*other, column)
                && is_candidate(*other, self.present_counts[*other] == row_count)
        });
        let conditions = candidates
            .take(MAX_CANDIDATES)
            .filter_map(|other| self.test_condition(column, other));
        let best = conditions.min_by_key(|(excluded_count, presence)| {
            (
                std::cmp::Reverse(*excluded_count),
                presence.values.is_none(),
            )
        });
        best.map(|(_, presence)| presence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_deciding_value_and_the_deciding_column() {
        let text = "status,closed_by,note,tag\nDONE,a,,\nOPEN,,x,p\nDONE,b,y,q\nOPEN,,,\nDONE,c,,\nOPEN,,,\n";
        let table = ColumnTable::from_reader(&mut text.as_bytes()).unwrap();
        let inference = PresenceInference::new(&table, None);
        let infer = |column| {
            let presence = inference.infer_condition(FieldId::new(column), &|_, _| true)?;
            Some((presence.column.index(), presence.values))
        };
        assert_eq!(infer(1), Some((0, Some(vec!["DONE".to_owned()]))));
        assert_eq!(infer(2), None);
        assert_eq!(infer(3), Some((2, None)));
    }
}
