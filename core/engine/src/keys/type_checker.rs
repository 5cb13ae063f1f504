//! Compiles a placeholder's function calls, and checks their types against an entity's fields.

use super::function::{FUNCTIONS, ShardCounts, TemplateFunction};
use super::syntax::{CallArgument, FunctionCall, Span, TemplateError};
use crate::data::{ColumnTable, ColumnType, FieldValue, TypeAmbiguity, infer, times};
use jiff::tz::TimeZone;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{limits, quantity};
use keyheat_units::FieldId;

/// Compiles calls to functions, checking each one's input type against the previous output type.
pub struct TypeChecker<'a> {
    pub(crate) table: &'a ColumnTable,
    pub(crate) params: &'a [(String, i64)],
}

pub(crate) fn build_error(span: &Span, message: Message) -> TemplateError {
    TemplateError {
        message,
        span: span.clone(),
    }
}

impl TypeChecker<'_> {
    fn resolve_integer(
        &self,
        call: &FunctionCall,
        word: &str,
        span: &Span,
        min: i64,
        max: i64,
    ) -> Result<i64, TemplateError> {
        let param = self
            .params
            .iter()
            .find(|(name, _)| name == word)
            .map(|(_, value)| *value);
        let number = param.or(word.replace('_', "").parse().ok());
        match number {
            Some(number) if (min..=max).contains(&number) => Ok(number),
            None if word.starts_with(char::is_alphabetic) => {
                let param_names = self.params.iter().map(|(name, _)| name.as_str());
                Err(build_error(
                    span,
                    msg!("unknown-param", name = word).with_suggestion(word, param_names),
                ))
            }
            _ => Err(build_error(
                span,
                msg!(
                    "argument-range",
                    function = &call.name,
                    value = number.map_or_else(|| word.to_owned(), |number| number.to_string()),
                    least = min as f64,
                    most = max as f64
                ),
            )),
        }
    }

    fn parse_shard_counts(
        &self,
        call: &FunctionCall,
        usage_error: TemplateError,
    ) -> Result<ShardCounts, TemplateError> {
        let count = |word: &str, span: &Span| {
            self.resolve_integer(call, word, span, 1, limits::SHARDS)
                .map(|count| count as u32)
        };
        let pairs = call
            .arguments
            .iter()
            .filter_map(|(argument, span)| match argument {
                CallArgument::Pair(value, word) => {
                    Some(count(word, span).map(|count| (value.clone(), count)))
                }
                _ => None,
            });
        let overrides: Vec<(String, u32)> = pairs.collect::<Result<_, _>>()?;
        let field = |name: &str, span: &Span| {
            self.table
                .require_column(name)
                .map(Some)
                .map_err(|cause| build_error(span, cause))
        };
        let (default_count, field) = match (
            &call.arguments[..call.arguments.len() - overrides.len()],
            overrides.is_empty(),
        ) {
            ([(CallArgument::Word(word), span)], true) => (count(word, span)?, None),
            ([(CallArgument::Word(name), span)], false) => (1, field(name, span)?),
            (
                [
                    (CallArgument::Word(word), count_span),
                    (CallArgument::Word(name), span),
                ],
                false,
            ) => (count(word, count_span)?, field(name, span)?),
            _ => return Err(usage_error),
        };
        Ok(ShardCounts {
            default_count,
            field,
            overrides,
        })
    }

    fn compile_date_function(
        pattern: &str,
        pattern_span: &Span,
        zone: Option<(&str, &Span)>,
    ) -> Result<TemplateFunction, TemplateError> {
        let zone = match zone {
            Some((name, span)) => super::time_zones::resolve_time_zone(name)
                .ok_or_else(|| build_error(span, msg!("unknown-zone", name = name)))?,
            None => TimeZone::UTC,
        };
        if !pattern.contains('%') || times::format_zoned_timestamp(0, pattern, &zone).is_none() {
            return Err(build_error(
                pattern_span,
                msg!("bad-date-pattern", pattern = pattern),
            ));
        }
        Ok(TemplateFunction::Date {
            pattern: pattern.to_owned(),
            zone,
        })
    }

    fn compile_call(&self, call: &FunctionCall) -> Result<TemplateFunction, TemplateError> {
        use CallArgument::{Quoted, Word};
        let iter_names = || FUNCTIONS.iter().map(|function| function.name);
        let signature = FUNCTIONS
            .iter()
            .find(|function| function.name.eq_ignore_ascii_case(&call.name));
        let build_unknown_error = || {
            build_error(
                &call.span,
                msg!("unknown-function", name = &call.name)
                    .with_suggestion(&call.name, iter_names()),
            )
        };
        let signature = signature.ok_or_else(build_unknown_error)?;
        let usage_error = build_error(
            &call.span,
            msg!(
                "function-usage",
                function = signature.name,
                example = signature.example
            ),
        );
        let build_utc_date = |pattern: &str| TemplateFunction::Date {
            pattern: pattern.to_owned(),
            zone: TimeZone::UTC,
        };
        let date_pattern = [
            ("day", "%Y-%m-%d"),
            ("hour", "%Y-%m-%d-%H"),
            ("month", "%Y-%m"),
            ("year", "%Y"),
        ];
        let date_pattern = date_pattern
            .into_iter()
            .find(|(name, _)| *name == signature.name)
            .map(|(_, pattern)| pattern);
        Ok(
            match (signature.name, call.arguments.as_slice(), date_pattern) {
                (_, [], Some(pattern)) => build_utc_date(pattern),
                (_, [(Quoted(zone), span)], Some(pattern)) => {
                    Self::compile_date_function(pattern, span, Some((zone, span)))?
                }
                ("date", [(Quoted(pattern), span)], _) => {
                    Self::compile_date_function(pattern, span, None)?
                }
                ("date", [(Quoted(pattern), span), (Quoted(zone), zone_span)], _) => {
                    Self::compile_date_function(pattern, span, Some((zone, zone_span)))?
                }
                ("floor", [(Quoted(text) | Word(text), _)], _) => {
                    let seconds = quantity::parse_seconds(text)
                        .filter(|seconds| (0.001..=limits::SPAN).contains(seconds));
                    TemplateFunction::Floor((seconds.ok_or(usage_error)? * 1000.0).round() as i64)
                }
                ("iso", [], _) => TemplateFunction::Iso,
                ("epoch_s", [], _) => TemplateFunction::EpochSeconds,
                ("epoch_ms", [], _) => TemplateFunction::EpochMillis,
                ("random", ..) => {
                    TemplateFunction::Random(self.parse_shard_counts(call, usage_error)?)
                }
                ("shard", ..) => {
                    TemplateFunction::Shard(self.parse_shard_counts(call, usage_error)?)
                }
                ("uuid", [], _) => TemplateFunction::Uuid,
                ("md5", [], _) => TemplateFunction::Md5,
                ("sha256", [], _) => TemplateFunction::Sha256,
                ("crc32", [], _) => TemplateFunction::Crc32,
                ("murmur3", [], _) => TemplateFunction::Murmur3,
                ("java_hash", [], _) => TemplateFunction::JavaHash,
                ("mod", [(Word(word), span)], _) => {
                    TemplateFunction::Mod(self.resolve_integer(call, word, span, 1, i64::MAX)?)
                }
                ("div", [(Word(word), span)], _) => {
                    TemplateFunction::Div(self.resolve_integer(call, word, span, 1, i64::MAX)?)
                }
                ("invert", [(Word(word), span)], _) => {
                    TemplateFunction::Invert(self.resolve_integer(call, word, span, 0, i64::MAX)?)
                }
                ("pad", [(Word(word), span)], _) => {
                    TemplateFunction::Pad(self.resolve_integer(call, word, span, 1, 64)? as usize)
                }
                ("bits", [(Word(word), span)], _) => {
                    TemplateFunction::Bits(self.resolve_integer(call, word, span, 1, 64)? as usize)
                }
                ("first", [(Word(word), span)], _) => TemplateFunction::First(
                    self.resolve_integer(call, word, span, 1, 2048)? as usize,
                ),
                ("last", [(Word(word), span)], _) => {
                    TemplateFunction::Last(self.resolve_integer(call, word, span, 1, 2048)? as usize)
                }
                ("text", [], _) => TemplateFunction::Text,
                ("reverse", [], _) => TemplateFunction::Reverse,
                ("lower", [], _) => TemplateFunction::Lower,
                ("upper", [], _) => TemplateFunction::Upper,
                ("default", [(Quoted(text) | Word(text), _)], _) => {
                    TemplateFunction::Default(text.clone())
                }
                _ => return Err(usage_error),
            },
        )
    }

    /// Returns the functions compiled from `calls` and whether the last one returns a number.
    /// `input_name` identifies the input in error messages.
    pub(crate) fn compile_calls(
        &self,
        field: Option<FieldId>,
        input_name: &str,
        calls: &[FunctionCall],
    ) -> Result<(Vec<TemplateFunction>, bool), TemplateError> {
        use TemplateFunction::{
            Bits, Crc32, Date, Default, Div, EpochMillis, EpochSeconds, Floor, Invert, Iso,
            JavaHash, Mod, Murmur3, Random, Shard,
        };
        let column = field.map(|field| &self.table.columns[field]);
        let (mut kind, mut yields_number) = column.map_or((ColumnType::Text, false), |column| {
            (column.kind, column.is_numeric)
        });
        // A digit string, such as `007`, is valid input for arithmetic.
        let mut is_numeric_input = yields_number
            || column.is_none_or(|column| {
                column
                    .texts
                    .iter_values()
                    .take(100)
                    .any(|text| FieldValue::Text(text.into()).to_integer().is_some())
            });
        let has_grouped_numbers = column.is_some_and(|column| {
            matches!(
                column.ambiguity.as_deref(),
                Some(TypeAmbiguity::GroupedNumbers | TypeAmbiguity::DecimalSeparator { .. })
            )
        });
        let mut functions = Vec::new();
        for call in calls {
            let function = self.compile_call(call)?;
            let notice = self.table.notices.iter().find(|(notice_field, _)| {
                functions.is_empty() && notice_field.as_deref() == Some(input_name)
            });
            let warning = notice.map(|(_, warning)| warning);
            match function {
                _ if function.is_generator() && (field.is_some() || !functions.is_empty()) => {
                    return Err(build_error(
                        &call.span,
                        msg!("function-stands-alone", function = &call.name),
                    ));
                }
                Date { .. } | Floor(_) | Iso | EpochSeconds | EpochMillis
                    if kind != ColumnType::Time =>
                {
                    let cause = column
                        .filter(|_| functions.is_empty())
                        .and_then(infer::describe_date_serials)
                        .unwrap_or_else(|| {
                            msg!("needs-time", function = &call.name, field = input_name)
                        });
                    return Err(build_error(&call.span, warning.cloned().unwrap_or(cause)));
                }
                Mod(_) | Div(_) | Invert(_) | Bits(_)
                    if let Some(warning) = warning.filter(|_| has_grouped_numbers) =>
                {
                    return Err(build_error(&call.span, warning.clone()));
                }
                Mod(_) | Div(_) | Invert(_) | Bits(_) if !is_numeric_input => {
                    return Err(build_error(
                        &call.span,
                        msg!("needs-number", function = &call.name, field = input_name),
                    ));
                }
                _ => {}
            }
            (kind, yields_number) = match &function {
                Floor(_) => (ColumnType::Time, false),
                EpochSeconds | EpochMillis | Random(_) | Shard(_) | Crc32 | Murmur3 | JavaHash
                | Mod(_) | Div(_) | Invert(_) => (ColumnType::Number, true),
                Default(text) => (
                    kind,
                    yields_number && text.parse::<f64>().is_ok_and(f64::is_finite),
                ),
                _ => (ColumnType::Text, false),
            };
            is_numeric_input = !matches!(
                function,
                TemplateFunction::Md5 | TemplateFunction::Sha256 | Iso | Floor(_)
            );
            functions.push(function);
        }
        Ok((functions, yields_number))
    }
}
