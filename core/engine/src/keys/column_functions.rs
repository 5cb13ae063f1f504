//! Applies a placeholder's leading functions to all of a column's distinct values at once, for the
//! functions that have such a form. `TemplateFunction::evaluate_call` defines their results.

use super::TemplateFunction;
use crate::data::{Column, ColumnType, NO_TIME, StringPool, times};
use keyheat_columns::ascii::AsciiFunction;
use keyheat_columns::digest::DigestAlgorithm;
use keyheat_columns::timestamps::{format_iso_timestamps, is_strictly_ascending};

pub(super) struct MappedValues<'a> {
    /// The result for each code of the column.
    pub texts: StringPool,
    /// Whether `texts` is known to have no duplicates.
    pub is_distinct: bool,
    pub remaining_functions: &'a [TemplateFunction],
}

/// Applies the first of `functions`, and a `first` that directly follows a hash.
fn map_texts<'a>(
    texts: &StringPool,
    functions: &'a [TemplateFunction],
) -> Option<MappedValues<'a>> {
    let (function, remaining_functions) = functions.split_first()?;
    let hash_texts = |algorithm: DigestAlgorithm| {
        let (digit_count, remaining_functions) = match remaining_functions {
            [TemplateFunction::First(count), rest @ ..] => (*count, rest),
            _ => (algorithm.get_digit_count(), remaining_functions),
        };
        Some(MappedValues {
            texts: algorithm.hash_strings(texts, digit_count),
            is_distinct: digit_count >= algorithm.get_digit_count(),
            remaining_functions,
        })
    };
    let function = match function {
        TemplateFunction::Md5 => return hash_texts(DigestAlgorithm::Md5),
        TemplateFunction::Sha256 => return hash_texts(DigestAlgorithm::Sha256),
        TemplateFunction::First(count) => AsciiFunction::First(*count),
        TemplateFunction::Last(count) => AsciiFunction::Last(*count),
        TemplateFunction::Reverse => AsciiFunction::Reverse,
        TemplateFunction::Lower => AsciiFunction::Lower,
        TemplateFunction::Upper => AsciiFunction::Upper,
        _ => return None,
    };
    Some(MappedValues {
        texts: function.apply_to_strings(texts)?,
        is_distinct: function == AsciiFunction::Reverse,
        remaining_functions,
    })
}

/// Returns `None` if the first of `functions` has to be applied to one value at a time.
pub(super) fn map_column<'a>(
    column: &Column,
    functions: &'a [TemplateFunction],
) -> Option<MappedValues<'a>> {
    let mut mapped = match (column.kind, functions) {
        (ColumnType::Time, [TemplateFunction::Iso, remaining_functions @ ..]) => {
            let values = column
                .times
                .get(1..)
                .filter(|values| !values.contains(&NO_TIME))?;
            MappedValues {
                texts: format_iso_timestamps(values, times::format_iso_timestamp)?,
                is_distinct: is_strictly_ascending(values),
                remaining_functions,
            }
        }
        // A generated time has no text until it is formatted.
        (ColumnType::Time, _) => return None,
        _ => map_texts(&column.texts, functions)?,
    };
    while let Some(next) = map_texts(&mapped.texts, mapped.remaining_functions) {
        mapped = MappedValues {
            is_distinct: mapped.is_distinct && next.is_distinct,
            ..next
        };
    }
    Some(mapped)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Placeholder;
    use TemplateFunction::{First, Iso, Last, Lower, Md5, Pad, Reverse, Sha256, Upper};
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn assert_matches_single_values(column: &Column, functions: &[TemplateFunction]) {
        let Some(mapped) = map_column(column, functions) else {
            return assert!(
                functions[0] == Pad(3) || column.texts.iter_values().any(|text| !text.is_ascii())
            );
        };
        let applied_functions = &functions[..functions.len() - mapped.remaining_functions.len()];
        for code in 1..column.texts.get_code_count() as u32 {
            let expected =
                Placeholder::apply_functions(applied_functions, column.decode_value(code), "", 0);
            assert_eq!(
                Some(mapped.texts.get(code)),
                expected.into_text().as_deref()
            );
        }
        let distinct_texts: std::collections::BTreeSet<_> = mapped.texts.iter_values().collect();
        assert!(!mapped.is_distinct || distinct_texts.len() == column.get_distinct_count());
    }

    fn create_column(values: impl Iterator<Item = String>) -> Column {
        let mut texts = StringPool::default();
        let codes = values.map(|value| texts.push(&value)).collect();
        Column::new("value".to_owned(), ColumnType::Text, codes, texts)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn text_functions_match_single_values(
            values in prop_oneof![btree_set("[aAb1 ]{1,6}", 0..20), btree_set("[aß가]{1,30}", 0..20)],
            functions in vec(proptest::sample::select(vec![Md5, Sha256, First(2), Last(3), Reverse, Lower, Upper, Pad(3)]), 1..4),
        ) {
            assert_matches_single_values(&create_column(values.into_iter()), &functions);
        }

        #[test]
        fn iso_matches_single_values(times in vec(prop_oneof![-3..3_i64, -200_000_000..200_000_000_i64], 0..20)) {
            let mut column = create_column((0..times.len()).map(|index| index.to_string()));
            column.kind = ColumnType::Time;
            column.times = [&[NO_TIME], times.as_slice()].concat().into();
            assert_matches_single_values(&column, &[Iso]);
        }
    }
}
