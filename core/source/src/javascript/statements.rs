//! Statements. Both branches of an unresolved condition are executed.

use super::{
    Kind, Script, Value,
    functions::{Code, Frame},
    modules::DEFAULT_EXPORT,
    operators::{apply_operator, build_truthiness_condition, create_conditional, limit_size},
};
use oxc_ast::ast::{
    Declaration, ExportDefaultDeclarationKind, Expression, ForStatementInit, ForStatementLeft,
    Statement, SwitchStatement, TSEnumDeclaration, TSNamespaceDeclaration,
    TSNamespaceDeclarationBody, VariableDeclaration,
};

const MAX_LOOP_ITERATIONS: usize = 1_000;

/// An unresolved condition under which code runs.
pub(super) struct Condition {
    pub test: Value,
    /// The size of the heap when the condition began. A later object exists only if it holds.
    pub heap_size: usize,
}

/// The control flow after a statement.
pub(super) enum Flow {
    Normal,
    Break,
    Continue,
    Return(Value),
    Throw,
}

fn get_declaration<'a>(statement: &'a Statement<'a>) -> Option<&'a Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

impl<'a> Script<'a> {
    /// Calls `run` under the condition that the truthiness of `test` is `expected`.
    pub(super) fn run_under_condition<T>(
        &mut self,
        test: &Value,
        expected: bool,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let heap_size = self.state.heap.len();
        self.state.conditions.push(Condition {
            test: build_truthiness_condition(test, expected),
            heap_size,
        });
        let result = run(self);
        self.state.conditions.pop();
        result
    }

    /// Returns `None` if the truthiness of `value` is unresolved.
    pub(super) fn get_truthiness(&self, value: &Value) -> Option<bool> {
        value
            .to_truthiness()
            .or_else(|| self.is_library_value(value).then_some(true))
    }

    fn hoist_functions(&mut self, statements: &'a [Statement<'a>], frame: &Frame) {
        for statement in statements {
            if let Some(Declaration::FunctionDeclaration(function)) = get_declaration(statement)
                && let (Some(name), Some(_)) = (function.name(), &function.body)
            {
                let value = self.create_function(Code::Function(function), frame);
                self.declare_variable(name.as_str(), value, frame);
            }
        }
    }

    /// Executes every statement, even after one that throws.
    pub(super) fn execute_module(&mut self, statements: &'a [Statement<'a>], frame: &Frame) {
        self.hoist_functions(statements, frame);
        for statement in statements {
            self.execute_statement(statement, frame);
        }
    }

    pub(super) fn execute_statements(
        &mut self,
        statements: &'a [Statement<'a>],
        frame: &Frame,
    ) -> Flow {
        self.hoist_functions(statements, frame);
        let mut flows = statements
            .iter()
            .map(|statement| self.execute_statement(statement, frame));
        flows
            .find(|flow| !matches!(flow, Flow::Normal))
            .unwrap_or(Flow::Normal)
    }

    fn execute_block(&mut self, statements: &'a [Statement<'a>], frame: &Frame) -> Flow {
        let frame = self.enter_scope(frame);
        self.execute_statements(statements, &frame)
    }

    fn execute_statement(&mut self, statement: &'a Statement<'a>, frame: &Frame) -> Flow {
        let span = frame.get_span(statement);
        if !self.enter_level(span) {
            return Flow::Return(Kind::Unknown.into_value(span));
        }
        let flow = match statement {
            Statement::BlockStatement(block) => self.execute_block(&block.body, frame),
            Statement::TryStatement(statement) => self.execute_block(&statement.block.body, frame),
            Statement::LabeledStatement(statement) => {
                self.execute_statement(&statement.body, frame)
            }
            Statement::BreakStatement(_) => Flow::Break,
            Statement::ContinueStatement(_) => Flow::Continue,
            Statement::ThrowStatement(_) => Flow::Throw,
            Statement::ReturnStatement(statement) => Flow::Return(match &statement.argument {
                Some(argument) => self.evaluate_expression(argument, frame),
                None => Kind::Undefined.into_value(span),
            }),
            Statement::IfStatement(statement) => {
                let test = self.evaluate_expression(&statement.test, frame);
                self.execute_branches(&test, frame, &mut |script, is_consequent| {
                    let branch = if is_consequent {
                        Some(&statement.consequent)
                    } else {
                        statement.alternate.as_ref()
                    };
                    branch.map_or(Flow::Normal, |branch| {
                        script.execute_statement(branch, frame)
                    })
                })
            }
            Statement::SwitchStatement(statement) => self.execute_switch(statement, frame),
            Statement::ForOfStatement(statement) => {
                let list = self.evaluate_expression(&statement.right, frame);
                self.execute_for_each(&statement.left, &list, &statement.body, frame)
            }
            Statement::ForInStatement(statement) => {
                let object = self.evaluate_expression(&statement.right, frame);
                let keys = self.list_entries("keys", &object, object.span);
                self.execute_for_each(&statement.left, &keys, &statement.body, frame)
            }
            Statement::ForStatement(statement) => {
                let frame = self.enter_scope(frame);
                if let Some(ForStatementInit::VariableDeclaration(variables)) = &statement.init {
                    self.declare_variables(variables, &frame);
                } else if let Some(expression) = statement
                    .init
                    .as_ref()
                    .and_then(ForStatementInit::as_expression)
                {
                    self.evaluate_expression(expression, &frame);
                }
                self.execute_loop(
                    statement.test.as_ref(),
                    statement.update.as_ref(),
                    &statement.body,
                    &frame,
                )
            }
            Statement::WhileStatement(statement) => {
                self.execute_loop(Some(&statement.test), None, &statement.body, frame)
            }
            _ => {
                self.execute_simple_statement(statement, frame);
                Flow::Normal
            }
        };
        self.leave_level();
        flow
    }

    fn execute_simple_statement(&mut self, statement: &'a Statement<'a>, frame: &Frame) {
        match statement {
            Statement::ExpressionStatement(statement) => {
                drop(self.evaluate_expression(&statement.expression, frame))
            }
            Statement::TSExportAssignment(export) => {
                let value = self.evaluate_expression(&export.expression, frame);
                let module = self
                    .get_object(frame.scope)
                    .get_own_property("module")
                    .cloned();
                if let Some(id) = module.and_then(|module| self.find_object_id(&module)) {
                    self.assign_property(id, "exports", value, frame.get_span(statement));
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                let (name, value) = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => (
                        function.name(),
                        self.create_function(Code::Function(function), frame),
                    ),
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                        (class.name(), self.create_class(class, frame))
                    }
                    declaration => match declaration.as_expression() {
                        Some(expression) => (None, self.evaluate_expression(expression, frame)),
                        None => return,
                    },
                };
                for name in name
                    .map(|name| name.as_str())
                    .into_iter()
                    .chain([DEFAULT_EXPORT])
                {
                    self.get_object(frame.scope)
                        .set_own_property(name, value.clone(), value.span);
                }
            }
            _ => match get_declaration(statement).filter(|declaration| !declaration.declare()) {
                Some(Declaration::VariableDeclaration(variables)) => {
                    self.declare_variables(variables, frame)
                }
                Some(Declaration::TSEnumDeclaration(declaration)) => {
                    self.declare_enum(declaration, frame)
                }
                Some(Declaration::TSNamespaceDeclaration(namespace)) => {
                    self.declare_namespace(namespace, frame)
                }
                Some(Declaration::ClassDeclaration(class)) => {
                    let value = self.create_class(class, frame);
                    self.declare_variable(
                        class.name().map_or("", |name| name.as_str()),
                        value,
                        frame,
                    );
                }
                _ => {}
            },
        }
    }

    fn declare_variables(&mut self, variables: &'a VariableDeclaration<'a>, frame: &Frame) {
        for variable in &variables.declarations {
            let value = match &variable.init {
                Some(initializer) => self.evaluate_expression(initializer, frame),
                None => Kind::Undefined.into_value(frame.get_span(variable)),
            };
            self.bind_pattern(&variable.id, value, frame);
        }
    }

    fn declare_enum(&mut self, declaration: &'a TSEnumDeclaration<'a>, frame: &Frame) {
        // An initializer may name an earlier member.
        let members = self.enter_scope(frame);
        let mut next_number = 0.0;
        for member in &declaration.body.members {
            let value = match &member.initializer {
                Some(initializer) => self.evaluate_expression(initializer, &members),
                None => Kind::Number(next_number).into_value(frame.get_span(member)),
            };
            next_number = value.as_number().unwrap_or(next_number) + 1.0;
            self.declare_variable(member.id.static_name().as_str(), value, &members);
        }
        self.declare_scope_copy(
            declaration.id.name.as_str(),
            &members,
            frame.get_span(declaration),
            frame,
        );
    }

    fn declare_namespace(&mut self, namespace: &'a TSNamespaceDeclaration<'a>, frame: &Frame) {
        if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body {
            let members = self.enter_scope(frame);
            self.execute_module(&block.body, &members);
            self.declare_scope_copy(
                namespace.id.name.as_str(),
                &members,
                frame.get_span(namespace),
                frame,
            );
        }
    }

    /// Adds the variables of `members` to the object `name`, which is declared if it is new.
    fn declare_scope_copy(
        &mut self,
        name: &str,
        members: &Frame,
        span: super::Span,
        frame: &Frame,
    ) {
        let existing = self.get_object(frame.scope).get_own_property(name).cloned();
        let id = existing
            .and_then(|value| self.find_object_id(&value))
            .unwrap_or_else(|| {
                let id = self.create_object(None);
                self.declare_variable(name, Kind::Mutable(id).into_value(span), frame);
                id
            });
        self.spread_properties(id, &Kind::Mutable(members.scope).into_value(span));
    }

    /// Calls `execute` with the truthiness of `test`, or with both values if that is unresolved.
    fn execute_branches(
        &mut self,
        test: &Value,
        frame: &Frame,
        execute: &mut dyn FnMut(&mut Self, bool) -> Flow,
    ) -> Flow {
        if let Some(is_truthy) = self.get_truthiness(test) {
            return execute(self, is_truthy);
        }
        let consequent = self.run_under_condition(test, true, |script| execute(script, true));
        let alternate = self.run_under_condition(test, false, |script| execute(script, false));
        let (expected, value) = match (consequent, alternate) {
            (Flow::Return(consequent), Flow::Return(alternate)) => {
                return Flow::Return(create_conditional(
                    test.clone(),
                    consequent,
                    alternate,
                    test.span,
                ));
            }
            (Flow::Throw, flow) | (flow, Flow::Throw) => return flow,
            (Flow::Return(value), _) => (true, value),
            (_, Flow::Return(value)) => (false, value),
            _ => return Flow::Normal,
        };
        let outer_conditions = self.state.conditions.iter().skip(frame.condition_count);
        let test =
            outer_conditions.rfold(build_truthiness_condition(test, expected), |test, outer| {
                let span = test.span;
                limit_size(Kind::Operation("&&", vec![outer.test.clone(), test]).into_value(span))
            });
        frame.early_returns.borrow_mut().push((test, value));
        Flow::Normal
    }

    fn execute_switch(&mut self, statement: &'a SwitchStatement<'a>, frame: &Frame) -> Flow {
        let discriminant = self.evaluate_expression(&statement.discriminant, frame);
        let frame = self.enter_scope(frame);
        self.execute_cases(statement, &discriminant, 0, &frame)
    }

    /// Executes the first case from `first_index` on that matches, or else the default.
    fn execute_cases(
        &mut self,
        statement: &'a SwitchStatement<'a>,
        discriminant: &Value,
        first_index: usize,
        frame: &Frame,
    ) -> Flow {
        let execute_from = |script: &mut Self, index: usize| {
            let mut flows = statement.cases[index..]
                .iter()
                .map(|case| script.execute_statements(&case.consequent, frame));
            match flows.find(|flow| !matches!(flow, Flow::Normal)) {
                None | Some(Flow::Break) => Flow::Normal,
                Some(flow) => flow,
            }
        };
        let mut cases = statement.cases.iter().enumerate().skip(first_index);
        let Some((index, label)) =
            cases.find_map(|(index, case)| Some((index, case.test.as_ref()?)))
        else {
            let default_index = statement.cases.iter().position(|case| case.test.is_none());
            return default_index.map_or(Flow::Normal, |index| execute_from(self, index));
        };
        let label = self.evaluate_expression(label, frame);
        if !self.enter_level(label.span) {
            return Flow::Return(Kind::Unknown.into_value(label.span));
        }
        let test = apply_operator("===", vec![discriminant.clone(), label], discriminant.span);
        let flow = self.execute_branches(&test, frame, &mut |script, is_match| {
            if is_match {
                execute_from(script, index)
            } else {
                script.execute_cases(statement, discriminant, index + 1, frame)
            }
        });
        self.leave_level();
        flow
    }

    fn execute_for_each(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        list: &Value,
        body: &'a Statement<'a>,
        frame: &Frame,
    ) -> Flow {
        let mut elements = Vec::new();
        self.spread_elements(&mut elements, list);
        for element in elements {
            let (test, element) = split_optional_element(element);
            let flow = self.execute_branches(&test, frame, &mut |script, is_present| {
                if !is_present {
                    return Flow::Normal;
                }
                let frame = script.enter_scope(frame);
                if let ForStatementLeft::VariableDeclaration(variables) = left
                    && let Some(variable) = variables.declarations.first()
                {
                    script.bind_pattern(&variable.id, element.clone(), &frame);
                } else if let Some(target) = left.as_simple_assignment_target() {
                    script.assign_target(target, element.clone(), &frame);
                }
                script.execute_statement(body, &frame)
            });
            match flow {
                Flow::Normal | Flow::Continue => {}
                Flow::Break => break,
                flow => return flow,
            }
        }
        Flow::Normal
    }

    /// A loop whose end is unresolved is executed once, conditionally.
    fn execute_loop(
        &mut self,
        test: Option<&'a Expression<'a>>,
        update: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
        frame: &Frame,
    ) -> Flow {
        let span = frame.get_span(body);
        for _ in 0..MAX_LOOP_ITERATIONS {
            let test = match test {
                None | Some(Expression::BooleanLiteral(_)) => Kind::Unknown.into_value(span),
                Some(test) => self.evaluate_expression(test, frame),
            };
            let flow = self.execute_branches(&test, frame, &mut |script, is_entered| {
                if is_entered {
                    script.execute_statement(body, frame)
                } else {
                    Flow::Break
                }
            });
            match flow {
                Flow::Normal | Flow::Continue if !test.is_unresolved() => {}
                Flow::Normal | Flow::Continue | Flow::Break => return Flow::Normal,
                flow => return flow,
            }
            if let Some(update) = update {
                self.evaluate_expression(update, frame);
            }
        }
        self.report_limit(span);
        Flow::Normal
    }
}

/// Returns the test under which an array has `element`, and the element's value if it does.
pub(super) fn split_optional_element(element: Value) -> (Value, Value) {
    match element.kind {
        Kind::Conditional(operands) if !operands[2].is_defined() => {
            let [test, value, _] = *operands;
            (test, value)
        }
        Kind::Unknown => (element.clone(), element),
        _ => (Kind::Boolean(true).into_value(element.span), element),
    }
}
