//! Summarizes an entity's sample for the data form.

use crate::data::{Column, ColumnType};
use crate::keys::Population;
use keyheat_messages::Message;
use keyheat_units::{Bytes, Fraction, ItemCount};
use serde::{Deserialize, Serialize};

const TOP_VALUE_COUNT: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataSummary {
    pub name: String,
    pub count: ItemCount,
    pub rows: usize,
    pub item_bytes: Bytes,
    pub clock: Option<String>,
    pub fields: Vec<FieldSummary>,
    pub notices: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldSummary {
    pub name: String,
    pub kind: ColumnType,
    pub distinct: usize,
    pub missing: usize,
    /// The most frequent values, each with its fraction of the rows.
    pub top_values: Vec<(String, Fraction)>,
}

fn summarize_field(column: &Column) -> FieldSummary {
    let is_unique = column.get_distinct_count() == column.codes.len();
    let counts = if is_unique {
        [
            vec![0],
            vec![1; column.get_distinct_count().min(TOP_VALUE_COUNT)],
        ]
        .concat()
    } else {
        column.count_rows_by_code()
    };
    let mut top_codes: Vec<usize> = Vec::new();
    for code in 1..counts.len() {
        if top_codes
            .get(TOP_VALUE_COUNT - 1)
            .is_none_or(|last| counts[code] > counts[*last])
        {
            top_codes.insert(
                top_codes.partition_point(|existing| counts[*existing] >= counts[code]),
                code,
            );
            top_codes.truncate(TOP_VALUE_COUNT);
        }
    }
    let describe_value = |code: usize| {
        (
            column.texts.get(code as u32).chars().take(200).collect(),
            Fraction(f64::from(counts[code]) / column.codes.len() as f64),
        )
    };
    FieldSummary {
        name: column.name.clone(),
        kind: column.kind,
        distinct: column.get_distinct_count(),
        missing: counts[0] as usize,
        top_values: top_codes.into_iter().map(describe_value).collect(),
    }
}

impl DataSummary {
    pub fn from_population(population: &Population) -> Self {
        let sample = &population.sample;
        Self {
            name: sample.name.clone(),
            count: sample.count,
            rows: sample.table.row_count,
            item_bytes: sample.compute_mean_size(),
            clock: sample
                .clock
                .map(|clock| population.get_field_name(clock).to_owned()),
            fields: sample.table.columns.iter().map(summarize_field).collect(),
            notices: sample
                .table
                .notices
                .iter()
                .map(|(_, notice)| notice.clone())
                .collect(),
        }
    }

    /// Returns the name of the input field for a computed shard: the highest-cardinality non-time
    /// field with no missing values.
    pub fn find_shard_source_field(&self) -> Option<&str> {
        let candidates = self.fields.iter().filter(|field| {
            field.missing == 0
                && field.kind != ColumnType::Time
                && field.distinct >= 1000.min(self.rows).max(2)
        });
        candidates
            .rev()
            .max_by_key(|field| field.distinct)
            .map(|field| field.name.as_str())
    }
}
