//! The bounds of a read's `range` or `within`, as variables, field values and keys.

use super::CodeDialect;
use super::expression::{CodeExpression, CodeType, StringSegment};
use super::items;
use super::lookups::ReadLookups;
use keyheat_engine::data::Sample;
use keyheat_engine::keys::Placeholder;
use keyheat_engine::plan::{KeyRange, RangeCondition};
use keyheat_engine::units::{FieldId, Seconds};
use keyheat_scenario::FieldKind;

/// Returns how far past the current time the values of the time `field` run.
pub fn get_future_span(sample: &Sample, field: FieldId) -> Seconds {
    let distribution = sample.distributions.get(field.index());
    match distribution.and_then(|distribution| distribution.get_origin_kind()) {
        Some(FieldKind::Time { future, .. }) => *future,
        _ => Seconds(0.0),
    }
}

/// One bound of a `KeyRange`, excluding the fixed prefix.
pub struct RangeBound {
    pub segments: Vec<StringSegment>,
    /// The condition on `period` under which the bound applies. `None` if it applies to every
    /// lookup.
    condition: Option<String>,
}

impl RangeBound {
    /// Returns an expression that is `bounded` in the lookups that the bound applies to, and
    /// `unbounded` in the others.
    pub fn build_conditional_value(
        &self,
        dialect: CodeDialect,
        bounded: CodeExpression,
        unbounded: CodeExpression,
    ) -> CodeExpression {
        let Some(condition) = &self.condition else {
            return bounded;
        };
        let code = dialect
            .build_conditional(
                condition,
                &bounded.to_operand(),
                unbounded.to_operand().into(),
            )
            .format_inline(dialect.to_syntax());
        CodeExpression::from_compound(code, bounded.kind)
    }
}

impl ReadLookups<'_> {
    /// Returns the read's `range`. `None` if it has only `within`.
    pub fn find_declared_range(&self) -> Option<RangeCondition> {
        let range = self.access_plan.plan.lookup.range;
        range.filter(|_| self.access_plan.access_pattern.range.is_some())
    }

    pub fn find_time_range(&self) -> Option<RangeCondition> {
        self.find_declared_range()
            .filter(|range| range.bounds.is_time())
    }

    pub fn find_number_range(&self) -> Option<RangeCondition> {
        self.find_declared_range()
            .filter(|range| !range.bounds.is_time())
    }

    /// Returns the names of the variables for the first and the last instant that the read covers.
    pub fn get_time_variables(&self) -> [String; 2] {
        if self.find_time_range().is_none() {
            return ["since", "until"].map(str::to_owned);
        }
        let prefix = &self.options.variable_prefix;
        ["start", "end"].map(|side| {
            self.generator
                .get_local_name(&format!("{prefix} range {side}"))
        })
    }

    /// Returns `get_time_variables`, with `None` for a side on which the range has no bound.
    pub fn get_time_bounds(&self) -> [Option<String>; 2] {
        let bounds = self.find_time_range().map(|range| range.bounds.to_array());
        let [start, end] = self.get_time_variables();
        [(start, 0), (end, 1)].map(|(name, side)| {
            bounds
                .is_none_or(|bounds| bounds[side].is_some())
                .then_some(name)
        })
    }

    /// Returns expressions for the variables of `get_time_variables`, relative to the variable `now`.
    /// A range with no `to` ends at the field's latest value, and one with no `from` has no start.
    pub fn format_time_range(&self, range: RangeCondition, now: &str) -> [Option<String>; 2] {
        let generator = self.generator;
        let dialect = generator.dialect;
        let step = generator.format_duration(((range.step * 1000.0).round() as i64).max(1));
        let format_bound = |seconds: f64, adjustment: &str| {
            let offset = match (seconds * 1000.0).round() as i64 {
                0 => String::new(),
                ms @ 1.. => format!(" + {}", generator.format_duration(ms)),
                ms => format!(" - {}", generator.format_duration(-ms)),
            };
            dialect.select_by_dialect(
                format!("_ceil_time({now}{offset}, {step}){adjustment}"),
                format!("new Date(_ceilTime({now}.getTime(){offset}, {step}){adjustment})"),
            )
        };
        let latest = get_future_span(self.entity.get_sample(), range.field).0;
        let [from, to] = range.bounds.to_array();
        [
            from.map(|from| format_bound(from, "")),
            Some(match to {
                Some(to) => format_bound(to, &format!(" - {step}")),
                None => format_bound(latest.max(from.unwrap_or(latest)), ""),
            }),
        ]
    }

    pub fn build_number_literal(&self, number: f64) -> CodeExpression {
        let kind = if number.fract() == 0.0 {
            CodeType::Int
        } else {
            CodeType::Decimal
        };
        // Adding zero converts -0 to 0.
        let code = self
            .generator
            .format_literal(&(number + 0.0).to_string(), kind);
        CodeExpression {
            needs_parentheses: number < 0.0,
            ..CodeExpression::new(code, kind)
        }
    }

    /// Returns an expression for the value of `placeholder` at `time`. A time-ordered id has a
    /// range of values per instant: `is_upper_bound` selects the maximum instead of the minimum.
    pub fn build_placeholder_at_time(
        &self,
        placeholder: &Placeholder,
        time: &str,
        is_upper_bound: bool,
    ) -> CodeExpression {
        self.generator.translate_placeholder(placeholder, &|field| {
            self.build_field_at_time(field, time, is_upper_bound)
        })
    }

    pub fn build_field_at_time(
        &self,
        field: FieldId,
        time: &str,
        is_upper_bound: bool,
    ) -> CodeExpression {
        self.generator.encode_time_value(
            &self.entity.fields[field].column,
            &self.entity.get_sample().time_dependences[field],
            time,
            is_upper_bound,
        )
    }

    /// Builds the lower and upper bounds of `range`, with `None` for an unbounded side.
    pub fn build_range_bounds(&self, range: &KeyRange) -> [Option<RangeBound>; 2] {
        let dialect = self.generator.dialect;
        let numbers = (self.find_number_range())
            .map(|range| range.get_inclusive_bounds(self.entity.get_sample()));
        let times = self.get_time_bounds();
        let build_bound = |is_last: bool| {
            let side = usize::from(is_last);
            let index = if is_last { -1 } else { 0 };
            let condition = dialect.select_by_dialect(
                format!("period == periods[{index}]"),
                format!("period === periods.at({index})"),
            );
            let segments = match numbers {
                Some(numbers) => {
                    let value = self.build_number_literal(numbers[side]?);
                    items::build_segments(&range.template, |placeholder| {
                        Some(
                            self.generator
                                .translate_placeholder(placeholder, &|_| value.clone()),
                        )
                    })
                }
                None => {
                    let time = times[side].as_ref()?;
                    items::build_segments(&range.template, |placeholder| {
                        Some(self.build_placeholder_at_time(placeholder, time, is_last))
                    })
                }
            };
            let is_per_bucket = range.is_per_bucket && self.period_parameter.is_some();
            Some(RangeBound {
                segments,
                condition: is_per_bucket.then_some(condition),
            })
        };
        let mut bounds = [build_bound(false), build_bound(true)];
        bounds.rotate_left(usize::from(range.is_descending));
        bounds
    }
}
