//! Resolves values that have a default, so that their prompts are optional.

use crate::builder::{ModelBuilder, format_excerpt};
use crate::javascript::{Trace, Value};
use crate::{QuestionKind, SourceQuestion, SourceTable};

impl Trace {
    /// Returns `value` as text. If neither the answers nor the code's own fallbacks resolve it, lists
    /// one question about all of it, with `guess`, and returns `None` unless that has an answer.
    pub fn resolve_text_or_prompt(
        &self,
        value: &Value,
        guess: &str,
        builder: &mut ModelBuilder,
    ) -> Option<String> {
        if self
            .resolve_text(value, &mut builder.create_scratch_builder())
            .is_ok()
        {
            return self.resolve_text(value, builder).ok();
        }
        let question = self.create_question(value, QuestionKind::Value);
        let answer = builder.get_answer(&question.id).map(str::to_owned);
        builder.ask_question(SourceQuestion {
            guess: Some(guess.to_owned()),
            ..question
        });
        answer
    }

    pub fn resolve_with_guess(
        &self,
        value: &Value,
        guess: &str,
        builder: &mut ModelBuilder,
    ) -> String {
        (self.resolve_text_or_prompt(value, guess, builder)).unwrap_or_else(|| guess.to_owned())
    }

    /// Sets the `TableName` of `table`, unless `name` is unresolved: its label is then the guess.
    pub fn set_table_name(
        &self,
        table: &mut SourceTable,
        name: &Value,
        builder: &mut ModelBuilder,
    ) {
        if name.is_unresolved() {
            table.name_expression = Some(format_excerpt(self.get_text(name.span)));
        }
        if name.is_defined()
            && name.skip_fallbacks().as_str() != Some("")
            && let Some(text) = self.resolve_text_or_prompt(name, &table.label, builder)
        {
            table.properties["TableName"] = text.into();
        }
    }
}
