//! Translates a placeholder's functions to expressions that produce the same bytes as `keys::TemplateFunction`.

use super::expression::{CodeExpression, CodeType, MAX_SAFE_INTEGER, format_integer};
use super::{CodeDialect, CodeGenerator};
use crate::layout::quote_string;
use keyheat_engine::keys::{Placeholder, ShardCounts, TemplateFunction};
use keyheat_engine::units::FieldId;

impl CodeGenerator<'_> {
    /// Converts `value` to Python's `int` or TypeScript's `bigint`.
    fn format_exact_integer(&self, value: &CodeExpression) -> String {
        let code = &value.code;
        match value.kind {
            CodeType::Natural | CodeType::Int | CodeType::BigInt => self
                .dialect
                .select_by_dialect(value.to_operand(), format!("BigInt({code})")),
            _ => self.dialect.select_by_dialect(
                format!("floor(Decimal({code}))"),
                format!("_floorToBigint({code})"),
            ),
        }
    }

    fn translate_arithmetic(
        &self,
        function: &TemplateFunction,
        value: &CodeExpression,
        constant: i64,
    ) -> CodeExpression {
        let integer = self.format_exact_integer(value);
        let operand = value.to_operand();
        let literal = format_integer(constant);
        let is_safe_integer = matches!(value.kind, CodeType::Natural | CodeType::Int)
            && constant <= MAX_SAFE_INTEGER / 2;
        match (self.dialect, function) {
            (CodeDialect::Python, TemplateFunction::Mod(_)) => {
                CodeExpression::from_compound(format!("{integer} % {literal}"), CodeType::Int)
            }
            (CodeDialect::Python, TemplateFunction::Div(_)) => {
                CodeExpression::from_compound(format!("{integer} // {literal}"), CodeType::Int)
            }
            (CodeDialect::Python, _) => {
                CodeExpression::from_compound(format!("{literal} - {integer}"), CodeType::Int)
            }
            (_, TemplateFunction::Mod(_)) if is_safe_integer && value.kind == CodeType::Natural => {
                CodeExpression::from_compound(format!("{operand} % {literal}"), CodeType::Natural)
            }
            (_, TemplateFunction::Mod(_)) => CodeExpression::new(
                format!("_floorModulo({integer}, {literal}n)"),
                CodeType::BigInt,
            ),
            (_, TemplateFunction::Div(_)) if is_safe_integer => {
                CodeExpression::new(format!("Math.floor({operand} / {literal})"), value.kind)
            }
            (_, TemplateFunction::Div(_)) => CodeExpression::new(
                format!("_floorDivide({integer}, {literal}n)"),
                CodeType::BigInt,
            ),
            _ if is_safe_integer => {
                CodeExpression::from_compound(format!("{literal} - {operand}"), CodeType::Int)
            }
            _ => CodeExpression::from_compound(format!("{literal}n - {integer}"), CodeType::BigInt),
        }
    }

    fn translate_pad_function(&self, value: &CodeExpression, width: usize) -> CodeExpression {
        let text = self.build_text_conversion(value);
        match (self.dialect, value.kind) {
            (CodeDialect::Python, CodeType::Natural | CodeType::Int | CodeType::BigInt) => {
                CodeExpression::from_format_spec(
                    &value.code,
                    &format!("0{width}d"),
                    CodeType::Ascii,
                )
            }
            (_, CodeType::Natural) => CodeExpression::new(
                format!("{}.padStart({width}, \"0\")", text.code),
                CodeType::Ascii,
            ),
            _ => CodeExpression::new(
                format!(
                    "{}({}, {width})",
                    self.dialect.format_helper_name("pad_number"),
                    text.code
                ),
                text.kind,
            ),
        }
    }

    /// Returns an expression for the shard count. `selector_value` is the value of the field that
    /// selects the count.
    pub fn format_shard_count(
        &self,
        shards: &ShardCounts,
        selector_value: Option<CodeExpression>,
    ) -> String {
        let Some(selector_value) = selector_value.filter(|_| !shards.overrides.is_empty()) else {
            return shards.get_max_count().to_string();
        };
        let default_count = shards.default_count;
        let format_override = |(value, count): &(String, u32)| {
            self.dialect.select_by_dialect(
                format!("{}: {count}", quote_string(value)),
                format!("[{}, {count}]", quote_string(value)),
            )
        };
        let counts = shards
            .overrides
            .iter()
            .map(format_override)
            .collect::<Vec<_>>()
            .join(", ");
        let name = self.register_shared_function("get_shard_count", |name| match self.dialect {
            CodeDialect::Python => format!("def {name}(value: str) -> int:\n    return {{{counts}}}.get(value, {default_count})\n"),
            CodeDialect::TypeScript => {
                format!("function {name}(value: string): number {{\n  return new Map([{counts}]).get(value) ?? {default_count};\n}}\n")
            }
        });
        format!(
            "{name}({})",
            self.build_text_conversion(&selector_value).code
        )
    }

    fn translate_text_function(
        &self,
        function: &TemplateFunction,
        value: &CodeExpression,
        shard_count: &str,
    ) -> CodeExpression {
        let dialect = self.dialect;
        let text = self.build_text_conversion(value);
        let code = &text.code;
        let operand = text.to_operand();
        let build_expression = |python: String, typescript: String, kind| {
            CodeExpression::new(dialect.select_by_dialect(python, typescript), kind)
        };
        let build_digest = |name: &str| {
            let typescript = format!("createHash(\"{name}\").update({code}).digest(\"hex\")");
            build_expression(
                format!("{name}({operand}.encode()).hexdigest()"),
                typescript,
                CodeType::Ascii,
            )
        };
        let build_slice = |python: String, bounds: String| match text.kind {
            CodeType::Ascii => build_expression(
                python,
                format!("{operand}.slice({bounds})"),
                CodeType::Ascii,
            ),
            _ => build_expression(
                python,
                format!("[...{operand}].slice({bounds}).join(\"\")"),
                CodeType::Text,
            ),
        };
        let crc32 = build_expression(
            format!("crc32({operand}.encode())"),
            format!("crc32({code})"),
            CodeType::Natural,
        );
        match function {
            TemplateFunction::Shard(_) => CodeExpression::from_compound(
                format!("{} % {shard_count}", crc32.code),
                CodeType::Natural,
            ),
            TemplateFunction::Crc32 => crc32,
            TemplateFunction::Md5 => build_digest("md5"),
            TemplateFunction::Sha256 => build_digest("sha256"),
            TemplateFunction::Murmur3 => build_expression(
                format!("mmh3.hash({code}, signed=False)"),
                format!("_computeMurmur3({code})"),
                CodeType::Natural,
            ),
            TemplateFunction::JavaHash => CodeExpression::new(
                format!(
                    "{}({code})",
                    dialect.format_helper_name("compute_java_hash")
                ),
                CodeType::Int,
            ),
            TemplateFunction::First(length) => {
                build_slice(format!("{operand}[:{length}]"), format!("0, {length}"))
            }
            TemplateFunction::Last(length) => {
                build_slice(format!("{operand}[-{length}:]"), format!("-{length}"))
            }
            TemplateFunction::Reverse => build_expression(
                format!("{operand}[::-1]"),
                format!("[...{operand}].reverse().join(\"\")"),
                text.kind,
            ),
            TemplateFunction::Lower => build_expression(
                format!("{operand}.lower()"),
                format!("{operand}.toLowerCase()"),
                text.kind,
            ),
            TemplateFunction::Upper => build_expression(
                format!("{operand}.upper()"),
                format!("{operand}.toUpperCase()"),
                text.kind,
            ),
            _ => text.clone(),
        }
    }

    fn translate_default_function(&self, value: &CodeExpression, fallback: &str) -> CodeExpression {
        let text = self.build_text_conversion(value);
        let fallback = quote_string(fallback);
        let present = match value.kind.is_text() {
            true => format!(
                "{} {} {fallback}",
                text.to_operand(),
                self.dialect.select_by_dialect("or", "||")
            ),
            false => text.code,
        };
        let code = match &value.absence_condition {
            // For an untransformed string, the falsy test for an empty value also covers a missing
            // one.
            Some(condition)
                if !(value.kind.is_text()
                    && *condition == self.format_absence_check(&value.code)) =>
            {
                self.dialect.select_by_dialect(
                    format!("{fallback} if {condition} else {present}"),
                    format!("{condition} ? {fallback} : {present}"),
                )
            }
            _ => present,
        };
        CodeExpression::from_compound(code, CodeType::Text)
    }

    pub fn format_absence_check(&self, code: &str) -> String {
        format!(
            "{code} {}",
            self.dialect.select_by_dialect("is None", "=== undefined")
        )
    }

    fn translate_function(
        &self,
        function: &TemplateFunction,
        value: &CodeExpression,
        shard_count: &str,
    ) -> CodeExpression {
        let dialect = self.dialect;
        match function {
            TemplateFunction::Random(_) => CodeExpression::new(
                format!(
                    "{}({shard_count})",
                    dialect.select_by_dialect("randrange", "randomInt")
                ),
                CodeType::Natural,
            ),
            TemplateFunction::Uuid => CodeExpression::new(
                dialect.select_by_dialect("str(uuid4())", "randomUUID()"),
                CodeType::Ascii,
            ),
            TemplateFunction::Mod(constant)
            | TemplateFunction::Div(constant)
            | TemplateFunction::Invert(constant) => {
                self.translate_arithmetic(function, value, *constant)
            }
            TemplateFunction::Pad(width) => self.translate_pad_function(value, *width),
            TemplateFunction::Bits(width) => {
                let integer = self.format_exact_integer(value);
                let typescript = format!(
                    "BigInt.asUintN({width}, {integer}).toString(2).padStart({width}, \"0\")"
                );
                let python = CodeExpression::from_format_spec(
                    &format!("{integer} % 2**{width}"),
                    &format!("0{width}b"),
                    CodeType::Ascii,
                );
                dialect.select_by_dialect(python, CodeExpression::new(typescript, CodeType::Ascii))
            }
            TemplateFunction::Default(fallback) => self.translate_default_function(value, fallback),
            _ if is_time_function(function) => {
                self.translate_time_function(function, value.time.as_deref().unwrap_or_default())
            }
            _ => self.translate_text_function(function, value, shard_count),
        }
    }

    /// Translates `placeholder` to an expression. `get_field` returns the expression for each field
    /// that it uses.
    pub fn translate_placeholder(
        &self,
        placeholder: &Placeholder,
        get_field: &dyn Fn(FieldId) -> CodeExpression,
    ) -> CodeExpression {
        let shard_count = placeholder
            .get_shard_counts()
            .map(|shards| self.format_shard_count(shards, shards.field.map(get_field)))
            .unwrap_or_default();
        let mut value = placeholder
            .field
            .map_or(CodeExpression::new("", CodeType::Text), get_field);
        for (index, function) in placeholder.functions.iter().enumerate() {
            match function {
                TemplateFunction::Default(_)
                    if !has_effective_default(&placeholder.functions[index..]) => {}
                TemplateFunction::Default(_) => {
                    value = self.translate_function(function, &value, &shard_count)
                }
                _ => {
                    value = CodeExpression {
                        absence_condition: value.absence_condition.clone(),
                        ..self.translate_function(function, &value, &shard_count)
                    }
                }
            }
        }
        value
    }
}

fn is_time_function(function: &TemplateFunction) -> bool {
    use TemplateFunction::{Date, EpochMillis, EpochSeconds, Floor, Iso};
    matches!(
        function,
        Date { .. } | Floor(_) | Iso | EpochSeconds | EpochMillis
    )
}

/// Whether a `default` in `functions` produces a key for a missing value. False if a time function
/// such as `day` follows it, because the default text is not a time.
pub fn has_effective_default(functions: &[TemplateFunction]) -> bool {
    let default_index = functions
        .iter()
        .rposition(|function| matches!(function, TemplateFunction::Default(_)));
    default_index.is_some_and(|index| !functions[index..].iter().any(is_time_function))
}
