//! One field's value in every production row of its entity.

use super::base_entity::parse_sequence_row;
use super::row_space::RowSpace;
use super::{NO_ROW, ParentSelector};
use crate::data::{Column, ColumnBuilder, Dictionary, FieldDistribution, FieldValue, Random};
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub(super) enum FieldSource {
    /// The base sample's column, generated or read.
    Independent,
    /// A lookup that was added to a file's rows by joining them with their parents.
    Joined,
    Reference(ParentSelector),
    Lookup {
        via: Rc<FieldModel>,
        source: Rc<FieldModel>,
    },
}

/// A field of the same row that must be present and, if there are `values`, have one of them.
#[derive(Clone)]
pub(super) struct FieldCondition {
    pub(crate) field: Rc<FieldModel>,
    pub(crate) values: Option<Vec<String>>,
}

impl FieldCondition {
    fn accepts_text(&self, text: &str) -> bool {
        let values = self.values.as_ref();
        values.is_none_or(|values| values.iter().any(|value| value == text))
    }

    /// Clears `matches` for each row of `column` that fails the condition.
    pub(crate) fn filter_rows(&self, column: &Column, matches: &mut [bool]) {
        let texts = column.texts.iter_values();
        let by_code: Vec<bool> = std::iter::once(false)
            .chain(texts.map(|text| self.accepts_text(text)))
            .collect();
        for (is_match, code) in matches.iter_mut().zip(column.codes.iter()) {
            *is_match &= by_code[*code as usize];
        }
    }
}

pub struct FieldModel {
    pub(super) rows: Rc<RowSpace>,
    /// The field's column in the base sample.
    pub(super) field: FieldId,
    pub(super) source: FieldSource,
    /// What `present_when`, `present_with` and `via` require of the row.
    pub(super) conditions: Vec<FieldCondition>,
    /// The values of the sample rows.
    pub(super) column: Column,
    seed: u64,
    row_index: OnceCell<RowIndex>,
}

/// Finds the sample row that has a value.
struct RowIndex {
    dictionary: RefCell<Dictionary>,
    row_by_code: Vec<u32>,
}

/// Returns the column of `prototype`'s values at `sample_rows`. A row that is `None` takes the
/// result of `get_other_value` for its position.
pub(super) fn gather_column<'a>(
    prototype: &'a Column,
    sample_rows: impl Iterator<Item = Option<usize>>,
    get_other_value: &dyn Fn(usize) -> FieldValue<'a>,
) -> Column {
    let mut builder = ColumnBuilder::new(&prototype.name);
    let mut new_codes: Vec<Option<u32>> = vec![None; prototype.texts.get_code_count()];
    for (position, row) in sample_rows.enumerate() {
        let Some(code) = row.map(|row| prototype.codes[row]) else {
            builder.push_value(get_other_value(position));
            continue;
        };
        match new_codes[code as usize] {
            Some(new_code) => builder.codes.push(new_code),
            None => {
                builder.push_value(prototype.decode_value(code));
                new_codes[code as usize] = builder.codes.last().copied();
            }
        }
    }
    builder.into_column_like(prototype)
}

impl FieldModel {
    /// `base_column` is the field's column in the base sample of `rows`, or the joined column.
    pub(super) fn new(
        rows: Rc<RowSpace>,
        field: FieldId,
        base_column: &Column,
        source: FieldSource,
        conditions: Vec<FieldCondition>,
    ) -> Self {
        let stream_name = format!("{}.{} unsampled", rows.sample.name, base_column.name);
        let mut model = Self {
            rows,
            field,
            source,
            conditions,
            column: base_column.clone(),
            seed: Random::from_name(&stream_name).next_u64(),
            row_index: OnceCell::new(),
        };
        let parents = model
            .find_selector()
            .map(|selector| &selector.sampled_parents[..]);
        model.column = model.resolve_column(base_column, parents.unwrap_or_default(), &|field| {
            field.column.clone()
        });
        model
    }

    /// Returns the field's values for the rows of `base_column`. `parents` are those rows' parents
    /// if the field is a ref or a lookup, and `get_column` returns their other fields.
    pub(super) fn resolve_column(
        &self,
        base_column: &Column,
        parents: &[u64],
        get_column: &dyn Fn(&FieldModel) -> Column,
    ) -> Column {
        let source = self.get_parent_field();
        if source.is_none() && self.conditions.is_empty() {
            return base_column.clone();
        }
        let mut is_present: Vec<bool> = base_column.codes.iter().map(|code| *code != 0).collect();
        for condition in &self.conditions {
            condition.filter_rows(&get_column(&condition.field), &mut is_present);
        }
        let rows = is_present
            .iter()
            .enumerate()
            .map(|(row, is_present)| is_present.then_some(row));
        let Some(source) = source else {
            return gather_column(base_column, rows, &|_| FieldValue::Missing);
        };
        let parents: Vec<u64> = rows
            .map(|row| row.map_or(NO_ROW, |row| parents[row]))
            .collect();
        Column {
            name: base_column.name.clone(),
            ..source.gather_rows(&parents)
        }
    }

    /// The selector of a ref, or of the ref that a lookup goes through.
    pub(crate) fn find_selector(&self) -> Option<&ParentSelector> {
        match &self.source {
            FieldSource::Reference(selector) => Some(selector),
            FieldSource::Lookup { via, .. } => via.find_selector(),
            FieldSource::Independent | FieldSource::Joined => None,
        }
    }

    /// The parent's field that a ref or lookup takes its values from.
    pub(crate) fn get_parent_field(&self) -> Option<&Rc<FieldModel>> {
        match &self.source {
            FieldSource::Reference(selector) => Some(&selector.target),
            FieldSource::Lookup { source, .. } => Some(source),
            FieldSource::Independent | FieldSource::Joined => None,
        }
    }

    /// Returns the column of the ref if this field is a lookup, and otherwise its own.
    pub(crate) fn get_root_field(&self) -> FieldId {
        match &self.source {
            FieldSource::Lookup { via, .. } => via.field,
            _ => self.field,
        }
    }

    /// The columns whose values decide whether this field is present.
    pub(crate) fn iter_condition_fields(&self) -> impl Iterator<Item = FieldId> {
        self.conditions
            .iter()
            .map(|condition| condition.field.field)
    }

    /// The field's distribution in the base sample, if it is generated.
    pub(crate) fn get_base_distribution(&self) -> Option<&FieldDistribution> {
        self.rows.sample.distributions.get(self.field.index())
    }

    pub(crate) fn is_from_file(&self) -> bool {
        !self.rows.sample.is_generated()
    }

    /// Whether every row of the entity has a different value.
    pub(crate) fn is_unique(&self) -> bool {
        self.rows.sample.identity == [self.field]
            || match self.get_base_distribution() {
                Some(distribution) => distribution.is_unique(),
                None => self.column.get_distinct_count() == self.column.codes.len(),
            }
    }

    fn find_parent_row(&self, row: u64) -> u64 {
        match &self.source {
            FieldSource::Reference(selector) => {
                selector.resolve_rank(&self.rows.generate_value(self.field, self.seed, row))
            }
            FieldSource::Lookup { via, .. } => via.find_parent_row(row),
            FieldSource::Independent | FieldSource::Joined => NO_ROW,
        }
    }

    /// Returns the value in the production `row`.
    pub(crate) fn get_value(&self, row: u64) -> FieldValue<'_> {
        if row == NO_ROW {
            return FieldValue::Missing;
        }
        if let Ok(sample_row) = self.rows.find_sample_row(row) {
            return self.column.get_value(sample_row);
        }
        if matches!(self.source, FieldSource::Joined) {
            return self.column.get_value(self.rows.find_prototype_row(row));
        }
        let is_met = |condition: &FieldCondition| {
            let text = condition.field.get_value(row).into_text();
            text.is_some_and(|text| condition.accepts_text(&text))
        };
        let base_value = self.rows.generate_value(self.field, self.seed, row);
        if base_value == FieldValue::Missing || !self.conditions.iter().all(is_met) {
            return FieldValue::Missing;
        }
        match self.get_parent_field() {
            Some(source) => source.get_value(self.find_parent_row(row)),
            None => base_value,
        }
    }

    /// Returns the column of the values in the production `rows`.
    pub(crate) fn gather_rows(&self, rows: &[u64]) -> Column {
        if rows.len() == self.column.codes.len() && rows == self.rows.get_sampled_rows() {
            return self.column.clone();
        }
        let find_sample_row = |row: &u64| match *row {
            NO_ROW => None,
            row => self.rows.find_sample_row(row).ok(),
        };
        gather_column(
            &self.column,
            rows.iter().map(find_sample_row),
            &|position| self.get_value(rows[position]),
        )
    }

    /// Returns the production row whose value of this unique field is `text`. It finds every row of
    /// a sequence, and the sampled rows of any other field.
    pub(crate) fn find_row(&self, text: &str) -> Option<u64> {
        let kind = self
            .get_base_distribution()
            .map(|distribution| &distribution.field.kind);
        if let Some(FieldKind::Sequence { prefix }) = kind {
            return parse_sequence_row(text, prefix).filter(|row| *row < self.rows.count);
        }
        let index = self.row_index.get_or_init(|| {
            let mut dictionary = Dictionary::default();
            let mut row_by_code = vec![0];
            for row in 0..self.column.codes.len() {
                let code = self
                    .column
                    .get_text(row)
                    .map_or(0, |text| dictionary.encode_value(text));
                if code as usize == row_by_code.len() {
                    row_by_code.push(row as u32);
                }
            }
            RowIndex {
                dictionary: dictionary.into(),
                row_by_code,
            }
        });
        let code = index
            .dictionary
            .borrow_mut()
            .find_code(text)
            .filter(|code| *code != 0)?;
        Some(self.rows.get_sampled_rows()[index.row_by_code[code as usize] as usize])
    }
}
