//! Executes statements. Both sides of an unresolved condition are executed.

use super::builtins::{create_object, get_truth_value, list_elements, set_property};
use super::evaluator::{Branch, Evaluator, Frame, create_unknown};
use super::objects::{Class, ObjectId, ObjectKind, Variable, create_object_value};
use crate::javascript::{Kind, Span, Value};
use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFor, StmtIf};

const MAX_ANCESTORS: usize = 32;
/// A higher count would exceed the depth limit of a value.
const MAX_MERGED_BRANCHES: usize = 40;
/// Bases that add no members.
const MARKER_BASES: [&str; 4] = ["Generic", "ABC", "Protocol", "object"];

/// The control flow after a statement.
#[derive(Clone, Copy, PartialEq)]
pub enum Completion {
    Normal,
    Continue,
    Break,
    Return,
}

pub fn create_conditional(test: Value, consequent: Value, alternate: Value) -> Value {
    if consequent.kind == alternate.kind {
        return consequent;
    }
    Value {
        span: test.span,
        kind: Kind::Conditional(Box::new([test, consequent, alternate])),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn execute_block(&mut self, statements: &'a [Stmt], frame: Frame) -> Completion {
        for statement in statements {
            let span = frame.get_span(statement);
            match self.run_step(span, |evaluator| {
                evaluator.execute_statement(statement, frame)
            }) {
                Some(Completion::Normal) => {}
                completion => return completion.unwrap_or(Completion::Return),
            }
        }
        Completion::Normal
    }

    fn enter_branch(&mut self, test: &Value, expected: bool) {
        self.branch_count += 1;
        self.branches.push(Branch {
            id: self.branch_count,
            test: test.clone(),
            expected,
        });
    }

    pub fn run_branch<T>(&mut self, test: &Value, action: impl FnOnce(&mut Self) -> T) -> T {
        self.enter_branch(test, true);
        let result = action(self);
        self.branches.pop();
        result
    }

    fn execute_statement(&mut self, statement: &'a Stmt, frame: Frame) -> Completion {
        match statement {
            Stmt::Expr(node) => drop(self.evaluate_expression(&node.value, frame)),
            Stmt::Assign(node) => {
                let value = self.evaluate_expression(&node.value, frame);
                for target in &node.targets {
                    self.assign_target(target, value.clone(), frame);
                }
            }
            Stmt::AnnAssign(node) => {
                let scope = &mut self.program.objects[frame.scope].kind;
                if let (ObjectKind::Class(class), Expr::Name(name)) = (scope, &*node.target) {
                    class.field_names.push(name.id.as_str().into());
                }
                if let Some(value) = &node.value {
                    let value = self.evaluate_expression(value, frame);
                    self.assign_target(&node.target, value, frame);
                }
            }
            Stmt::AugAssign(node) => {
                let span = frame.get_span(node);
                let value = self.evaluate_operator(&node.target, node.op, &node.value, span, frame);
                self.assign_target(&node.target, value, frame);
            }
            Stmt::Import(node) => self.execute_import(node, frame),
            Stmt::ImportFrom(node) => self.execute_import_from(node, frame),
            Stmt::FunctionDef(node) => {
                let kind = ObjectKind::Function(self.functions.len());
                self.functions.push((node, frame));
                let id = self.program.objects.add(kind, None);
                self.define_object(id, node.name.as_str(), frame.get_span(&node.name), frame);
            }
            Stmt::ClassDef(node) => self.define_class(node, frame),
            Stmt::If(node) => return self.execute_if(node, frame),
            Stmt::For(node) => return self.execute_for(node, frame),
            Stmt::With(node) => return self.execute_block(&node.body, frame),
            Stmt::Try(node) => {
                return match self.execute_block(&node.body, frame) {
                    Completion::Normal => self.execute_block(&node.orelse, frame),
                    completion => completion,
                };
            }
            Stmt::Return(node) => {
                if let Some(value) = &node.value {
                    let value = self.evaluate_expression(value, frame);
                    (self.return_values).push((value, self.branches.last().cloned()));
                }
                return Completion::Return;
            }
            Stmt::Continue(_) => return Completion::Continue,
            Stmt::Break(_) => return Completion::Break,
            _ => {}
        }
        Completion::Normal
    }

    fn execute_if(&mut self, node: &'a StmtIf, frame: Frame) -> Completion {
        let others = node.elif_else_clauses.iter();
        let clauses = std::iter::once((Some(&*node.test), &node.body))
            .chain(others.map(|clause| (clause.test.as_ref(), &clause.body)));
        let outer_count = self.branches.len();
        for (test, body) in clauses {
            let test = test.map(|test| self.evaluate_expression(test, frame));
            match test.as_ref().map(|test| (test, get_truth_value(test))) {
                Some((_, Some(false))) => {}
                Some((test, None)) => {
                    self.run_branch(test, |evaluator| evaluator.execute_block(body, frame));
                    self.enter_branch(test, false);
                }
                _ if self.branches.len() == outer_count => return self.execute_block(body, frame),
                _ => {
                    self.execute_block(body, frame);
                    break;
                }
            }
        }
        self.branches.truncate(outer_count);
        Completion::Normal
    }

    fn execute_for(&mut self, node: &'a StmtFor, frame: Frame) -> Completion {
        let iterable = self.evaluate_expression(&node.iter, frame);
        for element in list_elements(&iterable) {
            let is_resolved = element.kind != Kind::Unknown;
            let execute_body = |evaluator: &mut Self| {
                evaluator.assign_target(&node.target, element, frame);
                evaluator.execute_block(&node.body, frame)
            };
            if !is_resolved {
                self.run_branch(&create_unknown(iterable.span), execute_body);
                continue;
            }
            match execute_body(self) {
                Completion::Break => break,
                Completion::Return => return Completion::Return,
                _ => {}
            }
        }
        Completion::Normal
    }

    /// Binds `name` to a function or class. Of several definitions, the last applies.
    fn define_object(&mut self, id: ObjectId, name: &str, span: Span, frame: Frame) {
        let branches = std::mem::take(&mut self.branches);
        self.assign_variable(frame.scope, name, create_object_value(id, span), span);
        self.branches = branches;
    }

    /// Returns the scope that the body of a function or class in `frame` can read.
    pub fn get_closure(&self, frame: Frame) -> Option<ObjectId> {
        let scope = &self.program.objects[frame.scope];
        match scope.kind {
            ObjectKind::Class(_) => scope.parent,
            _ => Some(frame.scope),
        }
    }

    pub fn create_class(&mut self, name: &str, bases: &[Value], span: Span) -> ObjectId {
        let objects = &mut self.program.objects;
        let id = objects.add(ObjectKind::Locals, None);
        let mut resolution_order = vec![id];
        let mut external_bases = Vec::new();
        for base in bases {
            if let Some(class) = base.as_object_id().and_then(|base| objects.get_class(base)) {
                // A shared ancestor follows all of its subclasses.
                resolution_order.retain(|other| !class.resolution_order.contains(other));
                resolution_order.extend(&class.resolution_order);
                external_bases.extend_from_slice(&class.external_bases);
            }
            let reference = base.as_reference();
            external_bases.extend(
                reference
                    .filter(|base| !MARKER_BASES.contains(&base.get_name()))
                    .cloned(),
            );
            resolution_order.truncate(MAX_ANCESTORS);
            external_bases.truncate(MAX_ANCESTORS);
        }
        objects[id].kind = ObjectKind::Class(Class {
            name: name.into(),
            resolution_order,
            external_bases,
            keywords: create_object(Vec::new(), span),
            field_names: Vec::new(),
            span,
        });
        id
    }

    fn define_class(&mut self, node: &'a StmtClassDef, frame: Frame) {
        let arguments = (node.arguments.as_deref())
            .map(|arguments| self.evaluate_arguments(arguments, frame))
            .unwrap_or_default();
        let mut span = frame.get_span(node);
        span.start = frame.get_span(&node.name).start;
        let scope = self.create_class(node.name.as_str(), &arguments.positional, span);
        self.program.objects[scope].parent = self.get_closure(frame);
        if let ObjectKind::Class(class) = &mut self.program.objects[scope].kind {
            class.keywords.kind = Kind::Object(arguments.keywords);
        }
        self.execute_block(&node.body, Frame { scope, ..frame });
        self.define_object(scope, node.name.as_str(), frame.get_span(&node.name), frame);
    }

    pub fn assign_variable(&mut self, scope: ObjectId, name: &str, mut value: Value, span: Span) {
        if let Some(call) = value.as_call() {
            self.program.trace.set_call_variable_name(call, name);
        }
        let branch_id = self.branch_count;
        let previous = self.program.objects[scope].get_variable(name);
        if let Some(previous) = previous
            .filter(|other| other.imported_name.is_none())
            .cloned()
        {
            // Ids increase, so these are the branches that were entered after the previous assignment.
            let branches = self.branches.iter().rev();
            let entered = branches.take_while(|branch| branch.id > previous.branch_id);
            for branch in entered.take(MAX_MERGED_BRANCHES) {
                value = branch.select_value(value, previous.value.clone());
            }
        }
        let value = self.limit_value(value);
        self.program.objects[scope].set_variable(Variable {
            name: name.into(),
            value,
            imported_name: None,
            span,
            branch_id,
        });
    }

    pub fn assign_target(&mut self, target: &'a Expr, value: Value, frame: Frame) {
        let span = frame.get_span(target);
        match target {
            Expr::Name(name) => self.assign_variable(frame.scope, name.id.as_str(), value, span),
            Expr::Attribute(node) => {
                if let Some(owner) = self.evaluate_expression(&node.value, frame).as_object_id() {
                    self.assign_variable(owner, node.attr.as_str(), value, span);
                }
            }
            // A dict is immutable here, so its variable gets a modified copy.
            Expr::Subscript(node) => {
                let mut container = self.evaluate_expression(&node.value, frame);
                let key = self.evaluate_expression(&node.slice, frame);
                if let Kind::Object(object) = &mut container.kind {
                    match key.format_scalar() {
                        Some(name) => set_property(object, &name, value, span),
                        None => object.unresolved_spread = Some(span),
                    }
                    self.assign_target(&node.value, container, frame);
                }
            }
            Expr::Tuple(tuple) => {
                for (index, target) in tuple.elts.iter().enumerate() {
                    let elements = value.as_array().filter(|all| all.len() == tuple.elts.len());
                    let element = elements.map(|elements| elements[index].clone());
                    let element = element.unwrap_or(create_unknown(frame.get_span(target)));
                    self.assign_target(target, element, frame);
                }
            }
            _ => {}
        }
    }
}
