//! Evaluates uncalled functions and classes with symbolic arguments.
//!
//! If a later speculation calls such a function with real arguments, that call supersedes the
//! function's own speculation, so that its tables are not declared twice.

use super::{Call, CallId, FunctionId, Kind, Script, Span, Value, functions::Arguments};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const MAX_SPECULATIONS: usize = 50_000;

#[derive(Clone, Copy)]
pub(super) struct SpeculationId(usize);

struct Speculation {
    function: FunctionId,
    span: Span,
    this: Option<Value>,
    /// The speculation that created the function or its `this`.
    parent: Option<SpeculationId>,
}

#[derive(Default)]
pub(super) struct Speculations {
    pub current: Option<SpeculationId>,
    pending: VecDeque<Speculation>,
    started: Vec<Speculation>,
    latest_by_span: BTreeMap<Span, SpeculationId>,
    called_spans: BTreeSet<Span>,
}

impl Speculations {
    fn iter_ancestors(&self, id: Option<SpeculationId>) -> impl Iterator<Item = &Speculation> {
        let get = |id: Option<SpeculationId>| id.map(|id| &self.started[id.0]);
        std::iter::successors(get(id), move |speculation| get(speculation.parent))
    }

    pub fn is_superseded(&self, id: Option<SpeculationId>) -> bool {
        self.iter_ancestors(id)
            .any(|speculation| self.called_spans.contains(&speculation.span))
    }

    pub fn mark_function_called(&mut self, span: Span) {
        if self
            .iter_ancestors(self.current)
            .all(|speculation| speculation.span != span)
        {
            self.called_spans.insert(span);
        }
    }
}

impl Script<'_> {
    /// Queues a function of an entry file, to be evaluated unless it is called first.
    pub(super) fn queue_speculation(&mut self, function: FunctionId, this: Option<Value>) {
        let span = self.state.closures[function.0].span;
        if self.state.entry_files.contains(&span.file_index) {
            let speculations = &mut self.state.speculations;
            let parent = speculations.current;
            speculations.pending.push_back(Speculation {
                function,
                span,
                this,
                parent,
            });
        }
    }

    pub(super) fn run_speculations(&mut self) {
        while let Some(speculation) = self.state.speculations.pending.pop_front() {
            let speculations = &mut self.state.speculations;
            let (function, span, this) = (
                speculation.function,
                speculation.span,
                speculation.this.clone(),
            );
            let previous = speculations.latest_by_span.get(&span).copied();
            if speculations.called_spans.contains(&span)
                || speculations.is_superseded(speculation.parent)
                || (previous.is_some() && !speculations.is_superseded(previous))
            {
                continue;
            }
            let id = SpeculationId(speculations.started.len());
            if id.0 == MAX_SPECULATIONS {
                self.report_limit(span);
                break;
            }
            speculations.started.push(speculation);
            speculations.latest_by_span.insert(span, id);
            speculations.current = Some(id);
            self.start_task();
            if self.state.closures[function.0].is_class() {
                self.construct_instance(function, Arguments::Symbolic, span);
            } else {
                self.call_closure(function, this.as_ref(), Arguments::Symbolic, span);
            }
        }
        self.state.speculations.current = None;
        for (index, speculation) in self.state.call_speculations.iter().enumerate() {
            if self.state.speculations.is_superseded(*speculation) {
                self.trace.hide_call(CallId(index));
            }
        }
    }

    /// Returns the names of the uncalled top-level functions and classes whose
    /// evaluation makes a call that `is_declaration` accepts. Their callers are in other files.
    pub fn list_uncalled_functions(
        &self,
        is_declaration: impl Fn(&Call) -> bool,
    ) -> BTreeSet<String> {
        let speculations = &self.state.speculations;
        let calls = self
            .list_calls()
            .into_iter()
            .filter(|call| is_declaration(call));
        let functions: BTreeSet<usize> = calls
            .flat_map(|call| speculations.iter_ancestors(self.state.call_speculations[call.id.0]))
            .map(|speculation| speculation.function.0)
            .collect();
        let scopes = self
            .state
            .modules
            .values()
            .map(|module| &self.state.heap[module.scope.0]);
        scopes
            .flat_map(|scope| &scope.properties)
            .filter(|variable| matches!(variable.value.kind, Kind::Function(id) if functions.contains(&id.0)))
            .map(|variable| variable.name.to_string())
            .collect()
    }
}
