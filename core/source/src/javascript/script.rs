//! The evaluator's state, its limits, and its API for readers.

use super::{
    Call, CallId, Kind, ObjectId, Reference, Root, Span, Trace, Value,
    functions::Closure,
    heap::HeapObject,
    modules::Module,
    paths::{PathAliases, index_package_directories},
    speculation::{SpeculationId, Speculations},
    statements::Condition,
};
use crate::{DiagnosticKind, SourceFiles, builder::ModelBuilder};
use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

/// The limit of nested expressions, statements, calls and imports together.
const MAX_DEPTH: usize = 160;
/// The step limit for one entry file or one uncalled function.
const MAX_TASK_STEPS: usize = 400_000;
const MAX_TOTAL_STEPS: usize = 4_000_000;

/// The evaluated scripts of a repository.
pub struct Script<'a> {
    pub(super) allocator: &'a Allocator,
    pub(super) source_files: &'a dyn SourceFiles,
    /// The directories that may be packages of a workspace, by their last segment.
    pub(super) package_directories: BTreeMap<String, BTreeSet<String>>,
    pub(super) path_aliases: BTreeMap<String, PathAliases>,
    /// The file that each importing file and specifier resolve to.
    pub(super) imported_files: BTreeMap<(u32, String), Option<u32>>,
    pub(super) trace: Trace,
    /// The statements of each file, or `None` if it cannot be parsed.
    pub(super) programs: Vec<Option<&'a [Statement<'a>]>>,
    pub(super) file_indexes: BTreeMap<String, u32>,
    pub(super) diagnostics: Vec<(DiagnosticKind, String, Span)>,
    pub(super) state: State<'a>,
}

/// The state of one evaluation of the entry files.
#[derive(Default)]
pub(super) struct State<'a> {
    pub entry_files: BTreeSet<u32>,
    pub modules: BTreeMap<u32, Module<'a>>,
    pub heap: Vec<HeapObject>,
    pub closures: Vec<Closure<'a>>,
    /// The speculation in which each call was made.
    pub call_speculations: Vec<Option<SpeculationId>>,
    pub speculations: Speculations,
    /// The unresolved conditions under which the current code runs, outermost first.
    pub conditions: Vec<Condition>,
    /// The functions being called, outermost first.
    pub call_stack: Vec<Span>,
    depth: usize,
    total_steps: usize,
    step_limit: usize,
    has_reported_limit: bool,
}

impl Deref for Script<'_> {
    type Target = Trace;
    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl<'a> Script<'a> {
    /// `paths` are those of `source_files`.
    pub fn new(
        allocator: &'a Allocator,
        source_files: &'a dyn SourceFiles,
        paths: &[String],
    ) -> Self {
        Self {
            allocator,
            source_files,
            package_directories: index_package_directories(paths),
            path_aliases: BTreeMap::new(),
            imported_files: BTreeMap::new(),
            trace: Trace::default(),
            programs: Vec::new(),
            file_indexes: BTreeMap::new(),
            diagnostics: Vec::new(),
            state: State::default(),
        }
    }

    /// Evaluates the files `entry_paths` and their dependencies. Replaces any earlier evaluation.
    pub fn evaluate_files(&mut self, entry_paths: &[String]) {
        let indexes: Vec<u32> = entry_paths
            .iter()
            .filter_map(|path| self.parse_file(path))
            .collect();
        self.trace.clear_calls();
        self.state = State {
            entry_files: indexes.iter().copied().collect(),
            ..State::default()
        };
        for index in indexes {
            self.start_task();
            self.load_module(index);
        }
        self.run_speculations();
    }

    pub(super) fn start_task(&mut self) {
        let state = &mut self.state;
        // Past the total limit, a small budget still suffices for a plain declaration.
        let budget = if state.total_steps < MAX_TOTAL_STEPS {
            MAX_TASK_STEPS
        } else {
            2_000
        };
        state.step_limit = state.total_steps + budget;
        state.has_reported_limit = false;
    }

    /// Counts `step_count` steps. Returns false, and reports `span`, if that exceeds the limit.
    pub(super) fn consume_steps(&mut self, step_count: usize, span: Span) -> bool {
        let is_allowed = self.state.total_steps < self.state.step_limit;
        if is_allowed {
            self.state.total_steps += step_count;
        } else {
            self.report_limit(span);
        }
        is_allowed
    }

    pub(super) fn report_limit(&mut self, span: Span) {
        if !std::mem::replace(&mut self.state.has_reported_limit, true) {
            let excerpt = crate::builder::format_excerpt(self.get_text(span));
            self.diagnostics
                .push((DiagnosticKind::LimitExceeded, excerpt, span));
        }
    }

    /// Returns false if a limit forbids one more level. Otherwise `leave_level` must follow.
    pub(super) fn enter_level(&mut self, span: Span) -> bool {
        if self.state.depth >= MAX_DEPTH {
            self.report_limit(span);
            return false;
        }
        let is_allowed = self.consume_steps(1, span);
        self.state.depth += usize::from(is_allowed);
        is_allowed
    }

    pub(super) fn leave_level(&mut self) {
        self.state.depth -= 1;
    }

    /// Records a call of an external function, and returns its result.
    pub(super) fn record_call(
        &mut self,
        callee: Reference,
        arguments: &[Value],
        is_new: bool,
        span: Span,
    ) -> Value {
        let call = Call {
            id: CallId(0),
            callee,
            arguments: arguments
                .iter()
                .map(|argument| self.freeze_value(argument))
                .collect(),
            is_new,
            is_conditional: !self.state.conditions.is_empty(),
            variable_name: None,
            span,
        };
        let id = self.trace.add_call(call);
        self.state
            .call_speculations
            .push(self.state.speculations.current);
        Kind::Reference(Reference {
            root: Root::Call(id),
            path: Vec::new(),
        })
        .into_value(span)
    }

    /// Gives `name` to the call whose result is `value`, unless it has one. The `exports` of
    /// `module.exports` is not a name.
    pub(super) fn set_call_variable_name(&mut self, value: &Value, name: &str) {
        if let Some(id) = value.as_call().filter(|_| name != "exports") {
            self.trace.set_call_variable_name(id, name);
        }
    }

    /// Returns each object that has all the properties `names`, whether or not a call receives it.
    pub fn find_objects(&mut self, names: &[&str]) -> Vec<Value> {
        let mut objects = Vec::new();
        for index in 0..self.state.heap.len() {
            let object = &self.state.heap[index];
            if let Some(span) = object.literal_span
                && names
                    .iter()
                    .all(|name| object.get_own_property(name).is_some())
                && !self.state.speculations.is_superseded(object.speculation)
            {
                self.start_task();
                objects.push(self.freeze_value(&Kind::Mutable(ObjectId(index)).into_value(span)));
            }
        }
        objects
    }

    /// Returns the result of a function of the repository. The result of any other `function` is
    /// unresolved.
    pub fn call_function(&mut self, function: &Value, arguments: &[Value]) -> Value {
        self.start_task();
        let result = self.call_value(function, None, arguments, function.span);
        self.freeze_value(&result)
    }

    /// Adds the parsed files and the evaluator's own diagnostics to the model.
    pub fn add_to_model(self, builder: &mut ModelBuilder) {
        for (kind, detail, span) in &self.diagnostics {
            builder.add_diagnostic(*kind, detail, self.locate_span(*span));
        }
        builder
            .model
            .parsed_files
            .extend(self.iter_paths().map(str::to_owned));
    }
}
