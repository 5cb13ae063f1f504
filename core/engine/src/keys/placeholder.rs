//! One `{…}` placeholder of a template, type-checked against an entity's fields.

use super::function::{ShardCounts, TemplateFunction};
use crate::data::{ColumnTable, FieldValue};
use keyheat_units::FieldId;

#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    /// Equal for placeholders that always render the same value. It is the cache key and the random
    /// seed.
    pub id: String,
    /// The source text, including the braces.
    pub text: String,
    /// `None` for `random` and `uuid`.
    pub field: Option<FieldId>,
    pub functions: Vec<TemplateFunction>,
    pub yields_number: bool,
    /// True if this placeholder is the entire key and yields a number. The key is then a Number
    /// attribute and sorts by value.
    pub is_number_key: bool,
}

pub(crate) fn list_placeholder_ids(placeholders: &[&Placeholder]) -> Vec<String> {
    placeholders
        .iter()
        .map(|placeholder| placeholder.id.clone())
        .collect()
}

impl Placeholder {
    pub fn new(
        text: String,
        field: Option<FieldId>,
        functions: Vec<TemplateFunction>,
        yields_number: bool,
    ) -> Self {
        Self {
            id: super::seed::encode_placeholder(field, &functions),
            text,
            field,
            functions,
            yields_number,
            is_number_key: false,
        }
    }

    pub fn from_field(table: &ColumnTable, field: FieldId) -> Self {
        let column = &table.columns[field];
        Self::new(
            format!("{{{}}}", super::syntax::quote_field(&column.name)),
            Some(field),
            Vec::new(),
            column.is_numeric,
        )
    }

    /// Returns the index of the `shard` or `random` function, and its shard counts.
    fn find_shard_function(&self) -> Option<(usize, &ShardCounts)> {
        self.functions
            .iter()
            .enumerate()
            .find_map(|(index, function)| match function {
                TemplateFunction::Random(shards) | TemplateFunction::Shard(shards) => {
                    Some((index, shards))
                }
                _ => None,
            })
    }

    pub fn get_shard_counts(&self) -> Option<&ShardCounts> {
        self.find_shard_function().map(|(_, shards)| shards)
    }

    /// Returns the field whose value selects the shard count.
    pub fn get_selector_field(&self) -> Option<FieldId> {
        self.get_shard_counts()?.field
    }

    #[inline]
    pub(super) fn apply_functions<'a>(
        functions: &'a [TemplateFunction],
        value: FieldValue<'a>,
        selector_value: &str,
        random_bits: u64,
    ) -> FieldValue<'a> {
        functions.iter().fold(value, |value, function| {
            let shards = if let TemplateFunction::Random(shards) | TemplateFunction::Shard(shards) =
                function
            {
                shards.get_count(selector_value)
            } else {
                1
            };
            function
                .evaluate_call(value, shards, random_bits)
                .unwrap_or(FieldValue::Missing)
        })
    }

    /// `selector_value` is the row's value of the field that `get_selector_field` returns.
    #[inline]
    pub fn evaluate_value<'a>(
        &'a self,
        value: FieldValue<'a>,
        selector_value: &str,
        random_bits: u64,
    ) -> FieldValue<'a> {
        Self::apply_functions(&self.functions, value, selector_value, random_bits)
    }

    pub fn render_value(&self, value: FieldValue) -> Option<String> {
        Some(self.evaluate_value(value, "", 0).into_text()?.into_owned())
    }

    /// Returns the rendered value of each shard in `0..count`.
    pub fn render_shards(&self, count: u32) -> Vec<String> {
        let remaining_functions = self
            .find_shard_function()
            .map_or(&[][..], |(index, _)| &self.functions[index + 1..]);
        (0..count)
            .filter_map(|shard| {
                Some(
                    Self::apply_functions(
                        remaining_functions,
                        FieldValue::Int(shard.into()),
                        "",
                        0,
                    )
                    .into_text()?
                    .into_owned(),
                )
            })
            .collect()
    }

    pub fn is_injective(&self) -> bool {
        self.functions.iter().all(TemplateFunction::is_injective)
    }

    /// Whether the key is undefined for a row whose `field` is missing. False if `functions`
    /// includes `default`.
    pub(crate) fn requires_value(&self) -> bool {
        !self
            .functions
            .iter()
            .any(|function| matches!(function, TemplateFunction::Default(_)))
    }

    pub fn inverts_order(&self) -> bool {
        self.functions
            .iter()
            .any(|function| matches!(function, TemplateFunction::Invert(_)))
    }

    pub fn discards_order(&self) -> bool {
        self.functions.iter().any(TemplateFunction::discards_order)
    }

    /// Returns the data-independent maximum number of distinct values, which is the number that a
    /// read must enumerate. `hex_digits` is the number of leading hexadecimal digits in the field's
    /// values.
    pub(crate) fn get_max_cardinality(&self, hex_digits: usize) -> Option<f64> {
        // `digits` is the base and count of the leading digits; `cardinality` is the number of
        // possible values.
        let mut digits = (hex_digits > 0).then_some((16.0, hex_digits));
        let mut cardinality = None;
        for function in &self.functions {
            let is_bounded = cardinality.is_some() || digits.is_some();
            (digits, cardinality) = match function {
                TemplateFunction::Md5 => (Some((16.0, 32)), cardinality),
                TemplateFunction::Uuid => (Some((16.0, 8)), None),
                TemplateFunction::Sha256 => (Some((16.0, 64)), cardinality),
                TemplateFunction::Bits(width) => {
                    (Some((2.0, *width)), Some(libm::pow(2.0, *width as f64)))
                }
                TemplateFunction::Random(shards) | TemplateFunction::Shard(shards) => {
                    (None, Some(f64::from(shards.get_max_count())))
                }
                TemplateFunction::Mod(divisor) => (None, Some(*divisor as f64)),
                TemplateFunction::Crc32
                | TemplateFunction::Murmur3
                | TemplateFunction::JavaHash => (None, cardinality.or(Some(4_294_967_296.0))),
                TemplateFunction::Div(divisor) => (
                    None,
                    cardinality.map(|cardinality: f64| (cardinality / *divisor as f64).ceil()),
                ),
                TemplateFunction::First(count) | TemplateFunction::Last(count) if is_bounded => {
                    let (base, _) = digits
                        .filter(|(_, digit_count)| count <= digit_count)
                        .unwrap_or((
                            if digits.is_some() {
                                f64::INFINITY
                            } else {
                                10.0
                            },
                            0,
                        ));
                    let truncated_cardinality =
                        libm::pow(base, *count as f64).min(cardinality.unwrap_or(f64::INFINITY));
                    (
                        digits.map(|(base, digit_count)| (base, digit_count.min(*count))),
                        Some(truncated_cardinality)
                            .filter(|truncated_cardinality| truncated_cardinality.is_finite()),
                    )
                }
                _ => (digits, cardinality),
            };
        }
        cardinality
    }
}
