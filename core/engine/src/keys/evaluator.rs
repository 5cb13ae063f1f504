//! Evaluates key templates over a table's rows. Rows are grouped by dictionary code, and each
//! distinct key is rendered and hashed once.

use super::placeholder_column::PlaceholderColumn;
use super::{
    KeyTemplate, LruCache, Placeholder, RowGroups, TemplateCacheKey, TemplateSegment,
    list_placeholder_ids,
};
use crate::data::{ColumnTable, FieldValue, Random, StringPool, size};
use foldhash::{HashMap, HashMapExt};
use keyheat_columns::{KeySegment, hash_keys};
use std::rc::Rc;

/// The distinct keys that a template produces.
pub struct DistinctKeys {
    pub groups: Rc<RowGroups>,
    pub hashes: Vec<u64>,
    /// The size of each key: UTF-8 bytes, or the stored size of a Number.
    pub(crate) lengths: Vec<u32>,
    /// Two rows with different placeholder values that render to the same key.
    pub(crate) ambiguous_rows: Option<(usize, usize)>,
}

pub struct KeyEvaluator {
    pub table: Rc<ColumnTable>,
    column_cache: LruCache<String, PlaceholderColumn>,
    /// Keyed by placeholder ids.
    group_cache: LruCache<Vec<String>, RowGroups>,
    key_cache: LruCache<TemplateCacheKey, DistinctKeys>,
}

impl KeyEvaluator {
    pub fn new(table: Rc<ColumnTable>) -> Self {
        let row_count = table.row_count;
        Self {
            table,
            column_cache: LruCache::from_row_count(row_count),
            group_cache: LruCache::from_row_count(row_count),
            key_cache: LruCache::from_row_count(row_count),
        }
    }

    /// Renders `placeholder` for `row` without evaluating the other rows.
    pub fn render_placeholder(&self, placeholder: &Placeholder, row: usize) -> Option<String> {
        Some(
            self.evaluate_row(
                placeholder,
                row,
                Random::from_name(&placeholder.id).next_u64(),
            )
            .into_text()?
            .into_owned(),
        )
    }

    fn evaluate_row<'a>(
        &'a self,
        placeholder: &'a Placeholder,
        row: usize,
        seed: u64,
    ) -> FieldValue<'a> {
        let value = placeholder.field.map_or(FieldValue::Missing, |field| {
            self.table.columns[field].get_value(row)
        });
        let selector_value = placeholder
            .get_selector_field()
            .map(|field| &self.table.columns[field])
            .map_or("", |column| column.texts.get(column.codes[row]));
        placeholder.evaluate_value(
            value,
            selector_value,
            crate::data::mix_bits(seed ^ row as u64),
        )
    }

    pub fn render_key(&self, template: &KeyTemplate, row: usize) -> Option<String> {
        template.render_key(|placeholder| self.render_placeholder(placeholder, row))
    }

    pub fn get_placeholder_column(&self, placeholder: &Placeholder) -> Rc<PlaceholderColumn> {
        self.column_cache
            .get_or_compute(&placeholder.id, || self.evaluate_placeholder(placeholder))
    }

    fn evaluate_placeholder(&self, placeholder: &Placeholder) -> PlaceholderColumn {
        match placeholder
            .field
            .filter(|_| placeholder.get_selector_field().is_none())
        {
            Some(field) => PlaceholderColumn::from_column(placeholder, &self.table.columns[field]),
            None => {
                let seed = Random::from_name(&placeholder.id).next_u64();
                PlaceholderColumn::from_values(
                    (0..self.table.row_count).map(|row| self.evaluate_row(placeholder, row, seed)),
                )
            }
        }
    }

    pub fn group_rows(&self, placeholders: &[&Placeholder]) -> Rc<RowGroups> {
        let columns: Vec<Rc<PlaceholderColumn>> = placeholders
            .iter()
            .map(|placeholder| self.get_placeholder_column(placeholder))
            .collect();
        let unique_index = columns
            .iter()
            .position(|column| column.texts.get_code_count() > self.table.row_count);
        if let Some(unique_index) = unique_index.filter(|_| {
            columns.len() > 1 && !columns.iter().any(|column| column.has_missing_values())
        }) {
            return self.group_rows(&placeholders[unique_index..=unique_index]);
        }

        self.group_cache
            .get_or_compute(&list_placeholder_ids(placeholders), || {
                match columns.as_slice() {
                    [] => RowGroups::new(Rc::new(vec![1; self.table.row_count]), 2),
                    [single_column] => RowGroups::new(
                        single_column.codes.clone(),
                        single_column.texts.get_code_count(),
                    ),
                    [first, second, rest @ ..] => {
                        let pairs = RowGroups::from_code_pairs(first.as_codes(), second.as_codes());
                        rest.iter().fold(pairs, |groups, column| {
                            RowGroups::from_code_pairs(groups.as_codes(), column.as_codes())
                        })
                    }
                }
            })
    }

    /// Whether each key of `template` has exactly one parse into placeholder values.
    pub(crate) fn is_unambiguous(&self, template: &KeyTemplate) -> bool {
        self.is_prefix_free(
            template,
            template.iter_placeholders().count().saturating_sub(1),
        )
    }

    /// Whether the end of each of the first `placeholders` placeholders is unambiguous: a delimiter
    /// follows it, or its values have a fixed length.
    pub(crate) fn is_prefix_free(&self, template: &KeyTemplate, placeholders: usize) -> bool {
        let segments = template.segments.iter().enumerate();
        let placeholders = segments
            .filter_map(|(index, segment)| {
                if let TemplateSegment::Placeholder(placeholder) = segment {
                    Some((placeholder, template.segments.get(index + 1)))
                } else {
                    None
                }
            })
            .take(placeholders);
        placeholders.into_iter().all(|(placeholder, next)| {
            let texts = &self.get_placeholder_column(placeholder).texts;
            let delimited = matches!(next, Some(TemplateSegment::Text(text)) if text.chars().take(1).any(|first| !texts.contains_character(first)));
            delimited || texts.get_max_length() * (texts.get_code_count() - 1) == texts.get_total_bytes()
        })
    }

    pub fn get_distinct_keys(&self, template: &KeyTemplate) -> Rc<DistinctKeys> {
        self.key_cache.get_or_compute(&template.to_cache_key(), || {
            let keys = self.hash_group_keys(template);
            if self.is_unambiguous(template) {
                keys
            } else {
                keys.merge_equal_keys()
            }
        })
    }

    fn hash_group_keys(&self, template: &KeyTemplate) -> DistinctKeys {
        let placeholders: Vec<&Placeholder> = template.iter_placeholders().collect();
        let groups = self.group_rows(&placeholders);
        let prefix = template.get_constant_prefix();
        let mut segments: Vec<KeySegment> = Vec::new();
        for segment in template
            .segments
            .iter()
            .skip(usize::from(!prefix.is_empty()))
        {
            match (segment, segments.last_mut()) {
                // Appending the literal once per distinct value is faster than once per key.
                (TemplateSegment::Text(text), Some(KeySegment { texts, .. }))
                    if texts.get_code_count() * 16 < groups.first_row.len() =>
                {
                    *texts = Rc::new(texts.with_suffix(text));
                }
                (TemplateSegment::Text(text), _) => segments.push(KeySegment {
                    texts: Rc::new(StringPool::default().with_suffix(text)),
                    codes: None,
                }),
                (TemplateSegment::Placeholder(placeholder), _) => {
                    let column = self.get_placeholder_column(placeholder);
                    segments.push(KeySegment {
                        texts: column.texts.clone(),
                        codes: Some(column.codes.clone()),
                    });
                }
            }
        }
        let measure_number: fn(&[u8]) -> u32 =
            |key| size::measure_number(&String::from_utf8_lossy(key));
        let is_number =
            matches!(placeholders.as_slice(), [placeholder] if placeholder.is_number_key);
        let (hashes, lengths) = hash_keys(
            prefix,
            &segments,
            &groups.first_row,
            is_number.then_some(measure_number),
        );
        DistinctKeys {
            groups,
            hashes,
            lengths,
            ambiguous_rows: None,
        }
    }

    /// Returns each row's key length in bytes, or 0 for a row with no key.
    pub(crate) fn compute_key_lengths(&self, template: &KeyTemplate) -> Vec<u32> {
        let literal_lengths = template.segments.iter().map(|segment| {
            if let TemplateSegment::Text(text) = segment {
                text.len()
            } else {
                0
            }
        });
        let mut lengths = vec![literal_lengths.sum::<usize>() as u32; self.table.row_count];
        for placeholder in template.iter_placeholders() {
            let column = self.get_placeholder_column(placeholder);
            if placeholder.is_number_key {
                let length_by_code: Vec<u32> = [u32::MAX]
                    .into_iter()
                    .chain(column.texts.iter_values().map(size::measure_number))
                    .collect();
                let rows = lengths.iter_mut().zip(column.codes.iter());
                rows.for_each(|(sum, code)| {
                    *sum = sum.saturating_add(length_by_code[*code as usize])
                });
            } else {
                column
                    .texts
                    .add_lengths(&column.codes, 0, u32::MAX, &mut lengths);
            }
        }
        lengths
            .iter_mut()
            .for_each(|length| *length *= u32::from(*length != u32::MAX));
        lengths
    }
}

impl DistinctKeys {
    fn merge_equal_keys(self) -> Self {
        let mut key_by_hash: HashMap<u64, u32> = HashMap::with_capacity(self.hashes.len());
        let mut hashes = vec![0];
        let mut lengths = vec![0];
        let mut first_row = vec![0];
        let mut ambiguous_rows = None;
        let mut key_by_group = vec![0];
        for (group, hash) in self.hashes.iter().enumerate().skip(1) {
            let key = *key_by_hash.entry(*hash).or_insert(hashes.len() as u32);
            if key as usize == hashes.len() {
                hashes.push(*hash);
                lengths.push(self.lengths[group]);
                first_row.push(self.groups.first_row[group]);
            } else {
                ambiguous_rows.get_or_insert((
                    first_row[key as usize] as usize,
                    self.groups.first_row[group] as usize,
                ));
            }
            key_by_group.push(key);
        }
        let group_by_row = Rc::new(
            self.groups
                .group_by_row
                .iter()
                .map(|group| key_by_group[*group as usize])
                .collect(),
        );
        Self {
            groups: Rc::new(RowGroups::with_first_rows(group_by_row, first_row)),
            hashes,
            lengths,
            ambiguous_rows,
        }
    }
}
