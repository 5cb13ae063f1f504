//! Collects the tables, entities, questions and diagnostics of all readers.

use crate::{
    Answers, DiagnosticKind, SourceDiagnostic, SourceLocation, SourceModel, SourceQuestion,
    SourceTable,
};

const MAX_EXCERPT_CHARS: usize = 120;

/// Returns `text` on one line, truncated to `MAX_EXCERPT_CHARS`.
pub fn format_excerpt(text: &str) -> String {
    let mut characters = text
        .split_whitespace()
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut excerpt: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
    excerpt.extend(characters.next().map(|_| '…'));
    excerpt
}

pub struct ModelBuilder<'a> {
    pub model: SourceModel,
    answers: &'a Answers,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(answers: &'a Answers) -> Self {
        Self {
            model: SourceModel::default(),
            answers,
        }
    }

    /// Returns the table's index.
    pub fn add_table(&mut self, table: SourceTable) -> usize {
        self.model.tables.push(table);
        self.model.tables.len() - 1
    }

    /// Returns an empty builder with the same answers, for a trial evaluation whose questions are
    /// discarded.
    pub fn create_scratch_builder(&self) -> Self {
        Self::new(self.answers)
    }

    pub fn get_answer(&self, id: &str) -> Option<&'a str> {
        self.answers.get(id).map(String::as_str)
    }

    /// Returns the user's answer. Without one, lists `question` and returns its guess.
    pub fn ask_question(&mut self, mut question: SourceQuestion) -> Option<String> {
        if let Some(answer) = self.answers.get(&question.id) {
            return Some(answer.clone());
        }
        let guess = question.guess.clone();
        let questions = &mut self.model.questions;
        match questions.iter_mut().find(|other| other.id == question.id) {
            // One use without a fallback makes the answer necessary.
            Some(other) if guess.is_none() => other.guess = None,
            Some(_) => {}
            None => {
                question.expression = format_excerpt(&question.expression);
                questions.push(question);
            }
        }
        guess
    }

    pub fn add_diagnostic(&mut self, kind: DiagnosticKind, detail: &str, location: SourceLocation) {
        let diagnostic = SourceDiagnostic {
            kind,
            detail: format_excerpt(detail),
            location,
        };
        if !self.model.diagnostics.contains(&diagnostic) {
            self.model.diagnostics.push(diagnostic);
        }
    }
}
