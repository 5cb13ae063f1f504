//! Parses a script or a JSON file.

use super::{Script, Span, nesting::find_excessive_nesting};
use crate::DiagnosticKind;
use oxc_ast::ast::Statement;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

/// The maximum source file size. A larger file is a bundle or data.
pub const MAX_FILE_BYTES: usize = 2 << 20;
pub(super) const SCRIPT_EXTENSIONS: [&str; 8] =
    [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
/// Makes a JSON file, with or without comments, a CommonJS module with the same line numbers.
const JSON_PREFIX: &str = "module.exports=";

pub fn is_script_path(path: &str) -> bool {
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| path.ends_with(suffix));
    has_suffix(&SCRIPT_EXTENSIONS) && !has_suffix(&[".d.ts", ".d.mts", ".d.cts", ".min.js"])
}

impl<'a> Script<'a> {
    /// Returns the file's index, or `None` if it cannot be read.
    pub(super) fn parse_file(&mut self, path: &str) -> Option<u32> {
        if let Some(index) = self.file_indexes.get(path) {
            return Some(*index);
        }
        let source = self.source_files.read_text(path)?;
        let prefix = if path.ends_with(".json") {
            JSON_PREFIX
        } else {
            ""
        };
        let text = self
            .allocator
            .alloc_concat_strs_array([prefix, source.trim_start_matches('\u{feff}')]);
        let file_index = self.trace.add_file(path, text);
        let statements = self.parse_text(path, text);
        self.file_indexes.insert(path.to_owned(), file_index);
        self.programs.push(statements.as_ref().ok().copied());
        if let Err((kind, detail, offset)) = statements {
            let span = Span {
                file_index,
                start: offset,
                end: offset,
            };
            self.diagnostics.push((kind, detail, span));
        }
        Some(file_index)
    }

    /// The error has a diagnostic's kind, detail and offset.
    fn parse_text(
        &self,
        path: &str,
        text: &'a str,
    ) -> Result<&'a [Statement<'a>], (DiagnosticKind, String, u32)> {
        if text.len() > MAX_FILE_BYTES {
            return Err((
                DiagnosticKind::LimitExceeded,
                format!("{} B", text.len()),
                0,
            ));
        }
        if let Some(offset) = find_excessive_nesting(text) {
            let excerpt = text
                .get(offset..)
                .unwrap_or_default()
                .chars()
                .take(20)
                .collect();
            return Err((DiagnosticKind::LimitExceeded, excerpt, offset as u32));
        }
        let source_type = SourceType::from_path(path).unwrap_or(SourceType::mjs());
        let source_type = source_type.with_jsx(source_type.is_jsx() || source_type.is_javascript());
        let options = ParseOptions {
            allow_return_outside_function: true,
            preserve_parens: false,
            ..ParseOptions::default()
        };
        let result = Parser::new(self.allocator, text, source_type)
            .with_options(options)
            .parse();
        // After a recoverable error, such as a misplaced modifier, the tree is complete.
        if !result.fatal_error {
            return Ok(&self.allocator.alloc(result.program).body);
        }
        let error = result.diagnostics.errors().last();
        let label = error.and_then(|error| error.labels.first());
        Err((
            DiagnosticKind::SyntaxError,
            error
                .map(|error| error.message.to_string())
                .unwrap_or_default(),
            label.map_or(0, |label| label.offset()),
        ))
    }
}
