//! Closures, calls, and the patterns that bind parameters and variables.

use super::{
    FunctionId, Kind, ObjectId, Reference, Root, Script, Span, Value,
    operators::{create_conditional, limit_size},
    statements::Flow,
};
use oxc_ast::ast::{
    ArrowFunctionExpression, BindingPattern, Class, Expression, FormalParameters, Function,
    Statement,
};
use oxc_span::GetSpan;
use std::{cell::RefCell, rc::Rc};

/// The maximum recursion depth of one function. Recursion on a symbolic value does not terminate.
const MAX_RECURSION: usize = 4;

/// The context in which code is evaluated.
#[derive(Clone)]
pub(super) struct Frame {
    pub file_index: u32,
    pub scope: ObjectId,
    pub this: Value,
    /// The class whose method is running.
    pub class: Option<FunctionId>,
    /// The number of unresolved conditions when the function was entered.
    pub condition_count: usize,
    /// The test and the value of each `return` so far that is under an unresolved condition.
    pub early_returns: Rc<RefCell<Vec<(Value, Value)>>>,
}

impl Frame {
    pub fn new(scope: ObjectId, span: Span) -> Self {
        Self {
            file_index: span.file_index,
            scope,
            this: Kind::Undefined.into_value(span),
            class: None,
            condition_count: 0,
            early_returns: Rc::default(),
        }
    }

    pub fn get_span(&self, node: &impl GetSpan) -> Span {
        let span = node.span();
        Span {
            file_index: self.file_index,
            start: span.start,
            end: span.end,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Code<'a> {
    Function(&'a Function<'a>),
    Arrow(&'a ArrowFunctionExpression<'a>),
    Class(&'a Class<'a>),
}

#[derive(Clone)]
pub(super) struct Closure<'a> {
    pub code: Code<'a>,
    pub frame: Frame,
    pub span: Span,
    pub is_getter: bool,
    /// A class's static members, its methods, and the class that it extends.
    pub statics: Option<ObjectId>,
    pub prototype: Option<ObjectId>,
    pub superclass: Option<Value>,
}

impl Closure<'_> {
    pub fn is_class(&self) -> bool {
        matches!(self.code, Code::Class(_))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arguments<'v> {
    Values(&'v [Value]),
    /// Each parameter is a `Root::Parameter`.
    Symbolic,
}

impl<'a> Script<'a> {
    pub(super) fn create_closure(&mut self, code: Code<'a>, frame: &Frame) -> FunctionId {
        let span = match code {
            Code::Function(function) => frame.get_span(function),
            Code::Arrow(arrow) => frame.get_span(arrow),
            Code::Class(class) => frame.get_span(class),
        };
        self.state.closures.push(Closure {
            code,
            frame: frame.clone(),
            span,
            is_getter: false,
            statics: None,
            prototype: None,
            superclass: None,
        });
        FunctionId(self.state.closures.len() - 1)
    }

    pub(super) fn create_function(&mut self, code: Code<'a>, frame: &Frame) -> Value {
        let id = self.create_closure(code, frame);
        self.queue_speculation(id, None);
        Kind::Function(id).into_value(self.state.closures[id.0].span)
    }

    /// Returns `frame` with a new scope inside its own.
    pub(super) fn enter_scope(&mut self, frame: &Frame) -> Frame {
        Frame {
            scope: self.create_object(Some(frame.scope)),
            ..frame.clone()
        }
    }

    pub(super) fn call_value(
        &mut self,
        callee: &Value,
        this: Option<&Value>,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        match &callee.kind {
            Kind::Function(id) => self.call_closure(*id, this, Arguments::Values(arguments), span),
            Kind::Reference(reference) => {
                match self.call_global_function(reference, arguments, span) {
                    Some(result) => result,
                    None => self.record_call(reference.clone(), arguments, false, span),
                }
            }
            Kind::Conditional(operands) => {
                self.evaluate_branches(operands, span, &mut |script, branch| {
                    script.call_value(branch, this, arguments, span)
                })
            }
            Kind::Fallback(operands) => self.call_value(&operands[1], this, arguments, span),
            _ => Kind::Unknown.into_value(span),
        }
    }

    /// Applies `evaluate` to each branch of a `Kind::Conditional`, under its condition.
    pub(super) fn evaluate_branches(
        &mut self,
        [test, consequent, alternate]: &[Value; 3],
        span: Span,
        evaluate: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let consequent =
            self.run_under_condition(test, true, |script| evaluate(script, consequent));
        let alternate = self.run_under_condition(test, false, |script| evaluate(script, alternate));
        create_conditional(test.clone(), consequent, alternate, span)
    }

    pub(super) fn call_closure(
        &mut self,
        id: FunctionId,
        this: Option<&Value>,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let closure = self.state.closures[id.0].clone();
        let recursion_count = self
            .state
            .call_stack
            .iter()
            .filter(|caller| **caller == closure.span)
            .count();
        if recursion_count >= MAX_RECURSION || !self.enter_level(span) {
            return Kind::Unknown.into_value(span);
        }
        self.state.speculations.mark_function_called(closure.span);
        self.state.call_stack.push(closure.span);
        let mut frame = self.enter_scope(&closure.frame);
        frame.condition_count = self.state.conditions.len();
        frame.early_returns = Rc::default();
        let result = match closure.code {
            Code::Function(function) => {
                frame.this = this.cloned().unwrap_or(Kind::Unknown.into_value(span));
                self.bind_parameters(&function.params, arguments, &frame);
                match &function.body {
                    Some(body) => self.execute_body(&body.statements, &frame, span),
                    None => Kind::Unknown.into_value(span),
                }
            }
            Code::Arrow(arrow) => {
                self.bind_parameters(&arrow.params, arguments, &frame);
                match (arrow.get_expression(), arrow.get_function_body()) {
                    (Some(expression), _) => self.evaluate_expression(expression, &frame),
                    (_, Some(body)) => self.execute_body(&body.statements, &frame, span),
                    _ => Kind::Unknown.into_value(span),
                }
            }
            Code::Class(_) => Kind::Unknown.into_value(span),
        };
        self.state.call_stack.pop();
        self.leave_level();
        // A question about the result names the call, which may be one of several.
        if result.kind == Kind::Unknown {
            Kind::Unknown.into_value(span)
        } else {
            result
        }
    }

    fn execute_body(
        &mut self,
        statements: &'a [Statement<'a>],
        frame: &Frame,
        span: Span,
    ) -> Value {
        let flow = self.execute_statements(statements, frame);
        let mut early_returns = frame.early_returns.take();
        let last_result = match flow {
            Flow::Return(value) => value,
            Flow::Throw => early_returns
                .pop()
                .map_or(Kind::Unknown.into_value(span), |(_, value)| value),
            _ => Kind::Undefined.into_value(span),
        };
        early_returns
            .into_iter()
            .rfold(last_result, |result, (test, value)| {
                create_conditional(test, value, result, span)
            })
    }

    fn bind_parameters(
        &mut self,
        parameters: &'a FormalParameters<'a>,
        arguments: Arguments,
        frame: &Frame,
    ) {
        for (index, parameter) in parameters.items.iter().enumerate() {
            let span = frame.get_span(&parameter.pattern);
            let name = parameter
                .pattern
                .get_identifier_name()
                .map(|name| name.as_str());
            let value = match arguments {
                Arguments::Values(values) => values
                    .get(index)
                    .cloned()
                    .unwrap_or(Kind::Undefined.into_value(span)),
                Arguments::Symbolic => {
                    let root = Root::Parameter(name.unwrap_or("props").into());
                    Kind::Reference(Reference {
                        root,
                        path: Vec::new(),
                    })
                    .into_value(span)
                }
            };
            let value = match &parameter.initializer {
                Some(default) => self.apply_default(value, default, frame),
                None => value,
            };
            // TypeScript's parameter property: `constructor(private table: Table)`.
            if let (true, Some(name), Kind::Mutable(this)) =
                (parameter.has_modifier(), name, &frame.this.kind)
            {
                self.get_object(*this)
                    .set_own_property(name, value.clone(), span);
            }
            self.bind_pattern(&parameter.pattern, value, frame);
        }
        if let Some(rest) = &parameters.rest {
            let span = frame.get_span(&rest.rest);
            let value = match arguments {
                Arguments::Values(values) => self.create_array(
                    values
                        .iter()
                        .skip(parameters.items.len())
                        .cloned()
                        .collect(),
                    span,
                ),
                Arguments::Symbolic => Kind::Unknown.into_value(span),
            };
            self.bind_pattern(&rest.rest.argument, value, frame);
        }
    }

    fn apply_default(&mut self, value: Value, default: &'a Expression<'a>, frame: &Frame) -> Value {
        match &value.kind {
            Kind::Undefined => self.evaluate_expression(default, frame),
            Kind::Reference(_) | Kind::Unknown if !self.is_library_value(&value) => {
                let (span, default) = (value.span, self.evaluate_expression(default, frame));
                limit_size(Kind::Fallback(Box::new([value, default])).into_value(span))
            }
            _ => value,
        }
    }

    /// Whether `value` is a package's constant or a new instance, and so neither absent nor falsy.
    pub(super) fn is_library_value(&self, value: &Value) -> bool {
        value
            .as_reference()
            .is_some_and(|reference| match &reference.root {
                Root::Module(specifier) => {
                    specifier.contains("aws-cdk") || specifier.contains("dynamodb")
                }
                Root::Call(id) => reference.path.is_empty() && self.get_call(*id).is_new,
                _ => false,
            })
    }

    /// Declares the variables of `pattern` in the frame's scope.
    pub(super) fn bind_pattern(
        &mut self,
        pattern: &'a BindingPattern<'a>,
        value: Value,
        frame: &Frame,
    ) {
        let span = frame.get_span(pattern);
        match pattern {
            BindingPattern::BindingIdentifier(identifier) => {
                self.declare_variable(identifier.name.as_str(), value, frame)
            }
            BindingPattern::AssignmentPattern(pattern) => {
                let value = self.apply_default(value, &pattern.right, frame);
                self.bind_pattern(&pattern.left, value, frame);
            }
            BindingPattern::ObjectPattern(pattern) => {
                let mut names = Vec::new();
                for property in &pattern.properties {
                    let span = frame.get_span(&property.key);
                    let name = self.evaluate_key(&property.key, frame);
                    let member = name
                        .as_ref()
                        .map_or(Kind::Unknown.into_value(span), |name| {
                            self.get_member(&value, name, span)
                        });
                    self.bind_pattern(&property.value, member, frame);
                    names.extend(name);
                }
                if let Some(rest) = &pattern.rest {
                    let id = self.create_object(None);
                    self.spread_properties(id, &value);
                    for name in names {
                        self.get_object(id).set_own_property(
                            &name,
                            Kind::Undefined.into_value(span),
                            span,
                        );
                    }
                    self.bind_pattern(&rest.argument, Kind::Mutable(id).into_value(span), frame);
                }
            }
            BindingPattern::ArrayPattern(pattern) => {
                for (index, element) in pattern.elements.iter().enumerate() {
                    if let Some(element) = element {
                        let member =
                            self.get_member(&value, &index.to_string(), frame.get_span(element));
                        self.bind_pattern(element, member, frame);
                    }
                }
                if let Some(rest) = &pattern.rest {
                    let remainder = match self.list_elements(&value) {
                        Some(elements) => self.create_array(
                            elements.into_iter().skip(pattern.elements.len()).collect(),
                            span,
                        ),
                        None => Kind::Unknown.into_value(span),
                    };
                    self.bind_pattern(&rest.argument, remainder, frame);
                }
            }
        }
    }

    pub(super) fn declare_variable(&mut self, name: &str, value: Value, frame: &Frame) {
        self.set_call_variable_name(&value, name);
        let span = value.span;
        self.get_object(frame.scope)
            .set_own_property(name, value, span);
    }
}
