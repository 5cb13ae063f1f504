//! The output of an evaluation: the source text of its files, and the recorded calls.

use super::{Call, CallId, Span};
use crate::{DiagnosticKind, SourceLocation, builder::ModelBuilder};
use std::{collections::BTreeMap, rc::Rc};

struct TracedFile {
    path: String,
    text: String,
    /// The offset of each line but the first.
    line_starts: Vec<usize>,
}

#[derive(Default)]
pub struct Trace {
    files: Vec<TracedFile>,
    calls: Vec<Rc<Call>>,
    /// For each call, whether the lists omit it.
    is_hidden: Vec<bool>,
    /// The method calls on the result of each call.
    method_calls: BTreeMap<CallId, Vec<CallId>>,
}

impl Trace {
    /// Returns the file's index, for its spans.
    pub fn add_file(&mut self, path: &str, text: &str) -> u32 {
        let line_starts = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|offset| offset + 1)
            .collect();
        self.files.push(TracedFile {
            path: path.to_owned(),
            text: text.to_owned(),
            line_starts,
        });
        self.files.len() as u32 - 1
    }

    pub fn get_path(&self, file_index: u32) -> &str {
        &self.files[file_index as usize].path
    }

    pub fn iter_paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// Sets the id of `call`, and returns it.
    pub fn add_call(&mut self, mut call: Call) -> CallId {
        let id = CallId(self.calls.len());
        call.id = id;
        if let Some(receiver) = call.get_receiver() {
            self.method_calls.entry(receiver).or_default().push(id);
        }
        self.calls.push(Rc::new(call));
        self.is_hidden.push(false);
        id
    }

    /// Sets the call's `variable_name`, unless it has one.
    pub fn set_call_variable_name(&mut self, id: CallId, name: &str) {
        if let Some(call) = Rc::get_mut(&mut self.calls[id.0]) {
            call.variable_name.get_or_insert_with(|| name.into());
        }
    }

    pub fn hide_call(&mut self, id: CallId) {
        self.is_hidden[id.0] = true;
    }

    pub fn clear_calls(&mut self) {
        *self = Self {
            files: std::mem::take(&mut self.files),
            ..Self::default()
        };
    }

    fn select_calls(&self, ids: impl Iterator<Item = CallId>) -> Vec<Rc<Call>> {
        ids.filter(|id| !self.is_hidden[id.0])
            .map(|id| self.get_call(id))
            .collect()
    }

    /// Returns the calls in the order of their execution.
    pub fn list_calls(&self) -> Vec<Rc<Call>> {
        self.select_calls((0..self.calls.len()).map(CallId))
    }

    pub fn get_call(&self, id: CallId) -> Rc<Call> {
        self.calls[id.0].clone()
    }

    /// Returns the method calls on the result of `receiver`.
    pub fn list_method_calls(&self, receiver: CallId) -> Vec<Rc<Call>> {
        self.select_calls(
            self.method_calls
                .get(&receiver)
                .into_iter()
                .flatten()
                .copied(),
        )
    }

    pub fn locate_span(&self, span: Span) -> SourceLocation {
        self.locate_with_column(span).0
    }

    /// The column is in bytes, and starts at 1.
    pub(super) fn locate_with_column(&self, span: Span) -> (SourceLocation, usize) {
        let Some(file) = self.files.get(span.file_index as usize) else {
            return (SourceLocation::default(), 1);
        };
        let offset = span.start as usize;
        let line_index = file.line_starts.partition_point(|start| *start <= offset);
        let line_start = file.line_starts[..line_index].last().copied().unwrap_or(0);
        let location = SourceLocation {
            file: file.path.clone(),
            line: line_index as u32 + 1,
        };
        (location, offset - line_start + 1)
    }

    pub fn get_text(&self, span: Span) -> &str {
        let file = self.files.get(span.file_index as usize);
        file.and_then(|file| file.text.get(span.start as usize..span.end as usize))
            .unwrap_or_default()
    }

    /// Adds a diagnostic whose detail is the source text of `span`.
    pub fn report_diagnostic(&self, kind: DiagnosticKind, span: Span, builder: &mut ModelBuilder) {
        builder.add_diagnostic(kind, self.get_text(span), self.locate_span(span));
    }
}
