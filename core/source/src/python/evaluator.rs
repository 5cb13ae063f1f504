//! The evaluator's state, its limits, and the order in which it evaluates a repository.

use super::calls::Arguments;
use super::objects::{ObjectId, ObjectKind, Objects};
use super::statements::create_conditional;
use crate::builder::ModelBuilder;
use crate::javascript::{Kind, Span, Trace, Value};
use crate::{DiagnosticKind, SourceFiles};
use ruff_python_ast::{ModModule, StmtFunctionDef};
use ruff_text_size::Ranged;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// For each file or uncalled function. A step is a statement, or a node of a computed value.
const MAX_STEPS: usize = 2_000_000;
const MAX_TOTAL_STEPS: usize = 10 * MAX_STEPS;
/// The files that may be imported without being listed.
const MAX_UNLISTED_FILES: usize = 500;
const MAX_RECURSION_DEPTH: usize = 96;
/// A larger or deeper value is unresolved.
const MAX_VALUE_NODES: usize = 5_000;
const MAX_VALUE_DEPTH: usize = 32;

/// The result of evaluation.
#[derive(Default)]
pub struct Program {
    pub trace: Trace,
    pub objects: Objects,
    /// The class, the name and the keyword arguments of each call of a class method that is
    /// inherited from outside the repository.
    pub class_method_calls: Vec<(ObjectId, Rc<str>, Value)>,
}

/// The execution context of a statement.
#[derive(Clone, Copy)]
pub struct Frame {
    pub file_index: u32,
    pub module: ObjectId,
    pub scope: ObjectId,
    /// The class of the current method, and its first argument.
    pub method: Option<(ObjectId, ObjectId)>,
}

impl Frame {
    pub fn get_span(self, node: &impl Ranged) -> Span {
        Span {
            file_index: self.file_index,
            start: node.start().into(),
            end: node.end().into(),
        }
    }
}

/// A branch that is taken only if `test`, which is unresolved, has the truth value `expected`.
#[derive(Clone)]
pub struct Branch {
    pub id: usize,
    pub test: Value,
    pub expected: bool,
}

impl Branch {
    /// Returns the value that is `inside` if the branch is taken, and else `outside`.
    pub fn select_value(&self, inside: Value, outside: Value) -> Value {
        match self.expected {
            true => create_conditional(self.test.clone(), inside, outside),
            false => create_conditional(self.test.clone(), outside, inside),
        }
    }
}

pub struct Evaluator<'a, 'b> {
    pub program: Program,
    pub files: &'a dyn SourceFiles,
    pub builder: &'a mut ModelBuilder<'b>,
    /// The unused slots for syntax trees, which outlive the evaluator.
    pub tree_slots: std::slice::Iter<'a, OnceCell<ModModule>>,
    /// The listed Python files. Others are found by reading them.
    pub listed_paths: BTreeSet<String>,
    /// Whether each path that was tried is a file.
    pub probed_paths: BTreeMap<String, bool>,
    pub modules: BTreeMap<Rc<str>, ObjectId>,
    /// Each function's definition, and the frame that contains it.
    pub functions: Vec<(&'a StmtFunctionDef, Frame)>,
    /// The functions being executed. A recursive call is unresolved.
    pub active_functions: Vec<ObjectId>,
    /// The branches that enclose the current statement, outermost first.
    pub branches: Vec<Branch>,
    pub branch_count: usize,
    /// The return values of the current function, each with its innermost branch.
    pub return_values: Vec<(Value, Option<Branch>)>,
    remaining_steps: usize,
    remaining_total_steps: usize,
    depth: usize,
}

pub fn create_unknown(span: Span) -> Value {
    Kind::Unknown.into_value(span)
}

/// Adds the number of nodes in `value` to `count`. Returns false if it is too deep or too large.
fn count_nodes(value: &Value, depth: usize, count: &mut usize) -> bool {
    *count += 1;
    if depth > MAX_VALUE_DEPTH || *count > MAX_VALUE_NODES {
        return false;
    }
    let children: &[Value] = match &value.kind {
        Kind::Array(values) => values,
        Kind::Object(object) => {
            let mut properties = object.properties.iter();
            return properties.all(|property| count_nodes(&property.value, depth + 1, count));
        }
        Kind::Reference(reference) => return reference.path.len() <= MAX_VALUE_DEPTH,
        _ => value.get_operands(),
    };
    (children.iter()).all(|child| count_nodes(child, depth + 1, count))
}

impl Evaluator<'_, '_> {
    /// Returns the result of `action`, or `None` if a limit is exceeded.
    pub fn run_step<T>(&mut self, span: Span, action: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.remaining_steps == 0 || self.depth >= MAX_RECURSION_DEPTH {
            return None;
        }
        self.remaining_steps -= 1;
        self.depth += 1;
        let result = action(self);
        self.depth -= 1;
        if self.remaining_steps == 0 && self.depth == 0 {
            (self.program.trace).report_diagnostic(
                DiagnosticKind::LimitExceeded,
                span,
                self.builder,
            );
        }
        Some(result)
    }

    /// Charges a step for each node of `value`. Returns it, or an unresolved value if it is too large.
    pub fn limit_value(&mut self, value: Value) -> Value {
        let mut count = 0;
        let is_bounded = count_nodes(&value, 0, &mut count);
        self.remaining_steps = self.remaining_steps.saturating_sub(count);
        match is_bounded {
            true => value,
            false => create_unknown(value.span),
        }
    }

    /// Runs `action` with the step count reset.
    fn run_entry_point(&mut self, action: impl FnOnce(&mut Self)) {
        let allowance = MAX_STEPS.min(self.remaining_total_steps).max(1);
        self.remaining_steps = allowance;
        action(self);
        let used_steps = allowance - self.remaining_steps;
        self.remaining_total_steps = self.remaining_total_steps.saturating_sub(used_steps);
    }

    /// Returns the rank and the span of a class or function that may declare a table when it is
    /// called. Stacks come first, since they call the others with real arguments.
    fn rank_entry_point(&self, id: ObjectId) -> Option<(usize, Span)> {
        let object = &self.program.objects[id];
        let (rank, span) = match &object.kind {
            ObjectKind::Class(class) => {
                self.program.objects.find_member(id, "__init__")?;
                let mut bases = class.external_bases.iter();
                let is_stack = bases.any(|base| base.get_name().ends_with("Stack"));
                (usize::from(!is_stack), class.span)
            }
            ObjectKind::Function(index) => {
                let (definition, frame) = self.functions[*index];
                (frame.scope == frame.module).then_some(())?;
                (2, frame.get_span(definition))
            }
            _ => return None,
        };
        let text = self.program.trace.get_text(span);
        let words = ["Table", "create_table(", "class Meta"];
        let is_relevant = rank == 0 || words.iter().any(|word| text.contains(word));
        (is_relevant && !object.is_used).then_some((rank, span))
    }

    /// Calls the uncalled classes and functions with unresolved arguments.
    fn call_entry_points(&mut self) {
        for current_rank in 0..3 {
            for id in self.program.objects.list_ids() {
                let entry_point = self.rank_entry_point(id);
                if let Some((_, span)) = entry_point.filter(|(rank, _)| *rank == current_rank) {
                    self.run_entry_point(|evaluator| {
                        evaluator.call_object(id, Arguments::create_unresolved(), span);
                    });
                }
            }
        }
    }
}

/// Evaluates the modules at `paths`, and their dependencies in `files`.
pub fn evaluate_files(
    files: &dyn SourceFiles,
    paths: &[String],
    builder: &mut ModelBuilder,
) -> Program {
    if paths.is_empty() {
        return Program::default();
    }
    let mut listed_paths = BTreeSet::from_iter(files.list_paths());
    listed_paths.retain(|path| path.ends_with(".py"));
    let tree_slots = vec![OnceCell::new(); listed_paths.len() + MAX_UNLISTED_FILES];
    let mut evaluator = Evaluator {
        program: Program::default(),
        files,
        builder,
        tree_slots: tree_slots.iter(),
        listed_paths,
        probed_paths: BTreeMap::new(),
        modules: BTreeMap::new(),
        functions: Vec::new(),
        active_functions: Vec::new(),
        branches: Vec::new(),
        branch_count: 0,
        return_values: Vec::new(),
        remaining_steps: 0,
        remaining_total_steps: MAX_TOTAL_STEPS,
        depth: 0,
    };
    for path in paths {
        evaluator.run_entry_point(|evaluator| evaluator.execute_file(path));
    }
    evaluator.call_entry_points();
    evaluator.program
}
