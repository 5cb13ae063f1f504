//! Input errors, rendered with their source locations.

use crate::print::sanitize_text;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use keyheat_export::quote_shell_argument;
use keyheat_import::ImportPrompt;
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::{Diagnostic, ScenarioDocument};
use std::io::IsTerminal;

/// A scenario's text, and its file name if it was read from a file.
#[derive(Clone, Default)]
pub struct ScenarioSource {
    pub file: Option<String>,
    pub text: String,
}

pub enum CliError {
    Diagnostic(Box<Diagnostic>, ScenarioSource),
    /// The import prompts for which no command-line option supplies a value.
    Unanswered(Vec<ImportPrompt>),
}

impl ScenarioSource {
    pub fn create_error(&self, diagnostic: Diagnostic) -> CliError {
        CliError::Diagnostic(Box::new(diagnostic), self.clone())
    }
}

impl From<Message> for CliError {
    fn from(cause: Message) -> Self {
        ScenarioSource::default().create_error(cause.into())
    }
}

/// Returns the command-line option that supplies `value` for `prompt`.
fn format_answer_option(prompt: &ImportPrompt, value: &str) -> String {
    match prompt.id.as_str() {
        "table" => format!("--table {}", quote_shell_argument(value)),
        id => format!(
            "--answer {}",
            quote_shell_argument(&format!("{id}={value}"))
        ),
    }
}

impl CliError {
    pub fn render_message(&self, catalogue: &Catalogue) -> String {
        let renderer = if std::io::stderr().is_terminal() {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let build_title = |message: &Message| {
            Level::ERROR.primary_title(sanitize_text(catalogue.format_message(message)))
        };
        match self {
            Self::Diagnostic(diagnostic, ScenarioSource { file, text }) => {
                let snippet =
                    ScenarioDocument::locate_diagnostic(text, diagnostic).map(|location| {
                        Snippet::source(text)
                            .path(file.as_deref())
                            .annotation(AnnotationKind::Primary.span(location.span))
                    });
                renderer.render(&[build_title(&diagnostic.message).elements(snippet)])
            }
            Self::Unanswered(prompts) => {
                let render_prompt = |prompt: &ImportPrompt| {
                    let values = prompt
                        .options
                        .iter()
                        .map(String::as_str)
                        .chain(prompt.options.is_empty().then_some("VALUE"));
                    let hints = values.map(|value| {
                        sanitize_text(catalogue.format_message(&msg!(
                            "answer-with",
                            option = format_answer_option(prompt, value)
                        )))
                    });
                    renderer.render(&[build_title(&prompt.question)
                        .elements(hints.map(|hint| Level::HELP.message(hint)))])
                };
                prompts
                    .iter()
                    .map(render_prompt)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
        }
    }
}
