//! Expressions.

use super::{
    Kind, ObjectId, Reference, Root, Script, Span, Value,
    functions::{Arguments, Code, Frame},
    modules::NAMESPACE,
    operators::{apply_operator, concatenate_values, create_conditional, limit_size},
};
use oxc_ast::ast::{
    Argument, ArrayExpression, ArrayExpressionElement, CallExpression, ChainElement, Expression,
    MemberExpression, ObjectExpression, ObjectPropertyKind, PropertyKey, PropertyKind,
    TemplateLiteral,
};

/// The limit of properties for which `object[unresolved]` is a choice among them.
const MAX_LOOKUP_PROPERTIES: usize = 12;

impl<'a> Script<'a> {
    pub(super) fn evaluate_expression(
        &mut self,
        expression: &'a Expression<'a>,
        frame: &Frame,
    ) -> Value {
        let expression = expression.get_inner_expression();
        let span = frame.get_span(expression);
        if !self.enter_level(span) {
            return Kind::Unknown.into_value(span);
        }
        let value = match expression {
            Expression::Identifier(identifier) => {
                self.evaluate_identifier(identifier.name.as_str(), span, frame)
            }
            Expression::ObjectExpression(object) => self.evaluate_object(object, frame),
            Expression::ArrayExpression(array) => self.evaluate_array(array, frame),
            Expression::CallExpression(call) => self.evaluate_call(call, frame),
            _ => match expression.as_member_expression() {
                Some(member) => self.evaluate_member(member, frame),
                None => self.evaluate_other_expression(expression, span, frame),
            },
        };
        self.leave_level();
        value
    }

    fn evaluate_other_expression(
        &mut self,
        expression: &'a Expression<'a>,
        span: Span,
        frame: &Frame,
    ) -> Value {
        match expression {
            Expression::NullLiteral(_) => Kind::Undefined.into_value(span),
            Expression::BooleanLiteral(literal) => Kind::Boolean(literal.value).into_value(span),
            Expression::NumericLiteral(literal) => Kind::Number(literal.value).into_value(span),
            Expression::StringLiteral(literal) => {
                limit_size(Kind::from_text(literal.value.as_str()).into_value(span))
            }
            Expression::TemplateLiteral(template) => self.evaluate_template(template, frame),
            Expression::ThisExpression(_) => frame.this.clone(),
            Expression::FunctionExpression(function) => {
                self.create_function(Code::Function(function), frame)
            }
            Expression::ArrowFunctionExpression(arrow) => {
                self.create_function(Code::Arrow(arrow), frame)
            }
            Expression::ClassExpression(class) => self.create_class(class, frame),
            Expression::AwaitExpression(expression) => {
                self.evaluate_expression(&expression.argument, frame)
            }
            Expression::AssignmentExpression(assignment) => {
                self.evaluate_assignment(assignment, frame)
            }
            Expression::NewExpression(expression) => {
                let callee = self.evaluate_expression(&expression.callee, frame);
                let arguments = self.evaluate_arguments(&expression.arguments, frame);
                self.construct_value(&callee, &arguments, span)
            }
            Expression::ImportExpression(import) => {
                self.evaluate_import(&import.source, span, frame)
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.evaluate_call(call, frame),
                ChainElement::TSNonNullExpression(inner) => {
                    self.evaluate_expression(&inner.expression, frame)
                }
                element => match element.as_member_expression() {
                    Some(member) => self.evaluate_member(member, frame),
                    None => Kind::Unknown.into_value(span),
                },
            },
            Expression::SequenceExpression(sequence) => (sequence.expressions.iter())
                .fold(Kind::Undefined.into_value(span), |_, element| {
                    self.evaluate_expression(element, frame)
                }),
            Expression::UnaryExpression(unary) => {
                let operand = self.evaluate_expression(&unary.argument, frame);
                match unary.operator.as_str() {
                    "!" if self.is_library_value(&operand) => Kind::Boolean(false).into_value(span),
                    "delete" => {
                        if let Some(member) = unary.argument.as_member_expression() {
                            self.assign_member(member, Kind::Undefined.into_value(span), frame);
                        }
                        Kind::Boolean(true).into_value(span)
                    }
                    operator => apply_operator(operator, vec![operand], span),
                }
            }
            Expression::BinaryExpression(binary) => {
                let left = self.evaluate_expression(&binary.left, frame);
                let right = self.evaluate_expression(&binary.right, frame);
                self.apply_binary_operator(binary.operator.as_str(), left, right, span)
            }
            Expression::LogicalExpression(logical) => {
                let left = self.evaluate_expression(&logical.left, frame);
                self.evaluate_logical(logical.operator.as_str(), left, &logical.right, span, frame)
            }
            Expression::UpdateExpression(update) => {
                let previous = self.evaluate_target(&update.argument, frame);
                let operands = vec![previous.clone(), Kind::Number(1.0).into_value(span)];
                let value = apply_operator(&update.operator.as_str()[..1], operands, span);
                self.assign_target(&update.argument, value.clone(), frame);
                if update.prefix { value } else { previous }
            }
            Expression::ConditionalExpression(conditional) => {
                let test = self.evaluate_expression(&conditional.test, frame);
                let evaluate = |script: &mut Self, is_truthy: bool| {
                    script.evaluate_expression(
                        if is_truthy {
                            &conditional.consequent
                        } else {
                            &conditional.alternate
                        },
                        frame,
                    )
                };
                if let Some(is_truthy) = self.get_truthiness(&test) {
                    return evaluate(self, is_truthy);
                }
                let consequent =
                    self.run_under_condition(&test, true, |script| evaluate(script, true));
                let alternate =
                    self.run_under_condition(&test, false, |script| evaluate(script, false));
                // `a ? a : b` is `a || b`.
                if test.as_reference().is_some()
                    && test.kind == consequent.kind
                    && alternate.is_defined()
                {
                    return limit_size(
                        Kind::Fallback(Box::new([test, alternate])).into_value(span),
                    );
                }
                create_conditional(test, consequent, alternate, span)
            }
            _ => Kind::Unknown.into_value(span),
        }
    }

    pub(super) fn apply_binary_operator(
        &mut self,
        operator: &'static str,
        left: Value,
        right: Value,
        span: Span,
    ) -> Value {
        let is_constant = |value: &Value| self.is_library_value(value) || !value.is_defined();
        if matches!(operator, "===" | "==" | "!==" | "!=")
            && is_constant(&left)
            && is_constant(&right)
        {
            // Two imports may name one constant by different paths.
            let is_equal = match (left.as_reference(), right.as_reference()) {
                (Some(left), Some(right)) if left.get_module_specifier().is_some() => {
                    left.get_name() == right.get_name()
                }
                _ => left.kind == right.kind,
            };
            return Kind::Boolean(is_equal == operator.starts_with('=')).into_value(span);
        }
        if let ("in", Some(name), Kind::Mutable(_)) = (operator, left.as_str(), &right.kind) {
            let member = self.get_member(&right, name, span);
            return apply_operator("!==", vec![member, Kind::Undefined.into_value(span)], span);
        }
        self.consume_steps(left.as_str().map_or(0, str::len) / 64, span);
        apply_operator(operator, vec![left, right], span)
    }

    pub(super) fn evaluate_identifier(&mut self, name: &str, span: Span, frame: &Frame) -> Value {
        match self.find_variable(frame.scope, name, span, frame.file_index) {
            Some(value) => value,
            None if name == "undefined" => Kind::Undefined.into_value(span),
            None => Kind::Reference(Reference {
                root: Root::Global,
                path: vec![name.into()],
            })
            .into_value(span),
        }
    }

    fn evaluate_import(
        &mut self,
        specifier: &'a Expression<'a>,
        span: Span,
        frame: &Frame,
    ) -> Value {
        match self.evaluate_expression(specifier, frame).as_str() {
            Some(specifier) => self.import_value(frame.file_index, specifier, NAMESPACE, span),
            None => Kind::Unknown.into_value(span),
        }
    }

    fn evaluate_template(&mut self, template: &'a TemplateLiteral<'a>, frame: &Frame) -> Value {
        let mut parts = Vec::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            let text = quasi.value.cooked.unwrap_or(quasi.value.raw);
            parts.push(Kind::from_text(text.as_str()).into_value(frame.get_span(quasi)));
            parts.extend(
                template
                    .expressions
                    .get(index)
                    .map(|part| self.evaluate_expression(part, frame)),
            );
        }
        let value = concatenate_values(parts, frame.get_span(template));
        self.consume_steps(value.as_str().map_or(0, str::len) / 64, value.span);
        value
    }

    pub(super) fn evaluate_logical(
        &mut self,
        operator: &str,
        left: Value,
        right: &'a Expression<'a>,
        span: Span,
        frame: &Frame,
    ) -> Value {
        let truthiness = self.get_truthiness(&left);
        let needs_right = match operator {
            "&&" => truthiness,
            "||" => truthiness.map(|is_truthy| !is_truthy),
            _ => truthiness.map(|_| !left.is_defined()),
        };
        match needs_right {
            Some(true) => return self.evaluate_expression(right, frame),
            Some(false) => return left,
            None => {}
        }
        let is_and = operator == "&&";
        // A fallback is the guess, so it is not conditional: `props.table ?? new Table(…)`.
        let is_test = matches!(
            left.kind,
            Kind::Operation(
                "===" | "!==" | "==" | "!=" | "!" | "&&" | "<" | ">" | "<=" | ">=",
                _
            ) | Kind::Conditional(_)
        );
        if !is_and && !is_test {
            let right = self.evaluate_expression(right, frame);
            return if right.is_defined() {
                limit_size(Kind::Fallback(Box::new([left, right])).into_value(span))
            } else {
                left
            };
        }
        let right = self.run_under_condition(&left, is_and, |script| {
            script.evaluate_expression(right, frame)
        });
        match (&left.kind, operator) {
            (_, "&&") => limit_size(Kind::Operation("&&", vec![left, right]).into_value(span)),
            (_, "||") => create_conditional(left.clone(), left, right, span),
            _ => {
                let is_absent = apply_operator(
                    "===",
                    vec![left.clone(), Kind::Undefined.into_value(span)],
                    span,
                );
                create_conditional(is_absent, right, left, span)
            }
        }
    }

    /// Returns `None` if the key is computed from an unresolved value.
    pub(super) fn evaluate_key(
        &mut self,
        key: &'a PropertyKey<'a>,
        frame: &Frame,
    ) -> Option<String> {
        match key.as_expression() {
            Some(expression) => self.evaluate_expression(expression, frame).format_scalar(),
            None => key.name().map(String::from),
        }
    }

    /// Evaluates a key of the object literal `id`. An unresolved key marks the object as incomplete.
    /// If it is a constant of an absent file, the constant's identifier is used as the key.
    fn evaluate_literal_key(
        &mut self,
        id: ObjectId,
        key: &'a PropertyKey<'a>,
        frame: &Frame,
    ) -> Option<String> {
        let Some(expression) = key.as_expression() else {
            return self.evaluate_key(key, frame);
        };
        let value = self.evaluate_expression(expression, frame);
        value.format_scalar().or_else(|| {
            self.spread_properties(id, &Kind::Unknown.into_value(frame.get_span(key)));
            let constant = value
                .as_reference()
                .filter(|reference| reference.get_module_specifier().is_some())?;
            Some(constant.get_name().to_owned())
        })
    }

    fn evaluate_object(&mut self, object: &'a ObjectExpression<'a>, frame: &Frame) -> Value {
        let id = self.create_object(None);
        self.get_object(id).literal_span = Some(frame.get_span(object));
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let source = self.evaluate_expression(&spread.argument, frame);
                    self.spread_properties(id, &source);
                }
                ObjectPropertyKind::ObjectProperty(property)
                    if property.kind == PropertyKind::Set => {}
                ObjectPropertyKind::ObjectProperty(property) => {
                    let span = frame.get_span(&property.key);
                    let name = self.evaluate_literal_key(id, &property.key, frame);
                    let value = self.evaluate_expression(&property.value, frame);
                    if let (PropertyKind::Get, Kind::Function(function)) =
                        (property.kind, &value.kind)
                    {
                        self.state.closures[function.0].is_getter = true;
                    }
                    if let Some(name) = name {
                        self.get_object(id).set_own_property(&name, value, span);
                    }
                }
            }
        }
        Kind::Mutable(id).into_value(frame.get_span(object))
    }

    fn evaluate_array(&mut self, array: &'a ArrayExpression<'a>, frame: &Frame) -> Value {
        let span = frame.get_span(array);
        let mut elements = Vec::new();
        for element in &array.elements {
            if let ArrayExpressionElement::SpreadElement(spread) = element {
                let source = self.evaluate_expression(&spread.argument, frame);
                self.spread_elements(&mut elements, &source);
            } else {
                let value = element
                    .as_expression()
                    .map(|element| self.evaluate_expression(element, frame));
                elements.push(value.unwrap_or(Kind::Undefined.into_value(span)));
            }
        }
        self.create_array(elements, span)
    }

    fn evaluate_arguments(&mut self, arguments: &'a [Argument<'a>], frame: &Frame) -> Vec<Value> {
        let mut values = Vec::new();
        for argument in arguments {
            if let Argument::SpreadElement(spread) = argument {
                let source = self.evaluate_expression(&spread.argument, frame);
                self.spread_elements(&mut values, &source);
            } else {
                values.extend(
                    argument
                        .as_expression()
                        .map(|argument| self.evaluate_expression(argument, frame)),
                );
            }
        }
        values
    }

    pub(super) fn evaluate_member_name(
        &mut self,
        member: &'a MemberExpression<'a>,
        frame: &Frame,
    ) -> Value {
        let name = match member {
            MemberExpression::ComputedMemberExpression(member) => {
                return self.evaluate_expression(&member.expression, frame);
            }
            MemberExpression::StaticMemberExpression(member) => member.property.name,
            MemberExpression::PrivateFieldExpression(member) => member.field.name,
        };
        Kind::from_text(name.as_str()).into_value(frame.get_span(member))
    }

    pub(super) fn evaluate_member(
        &mut self,
        member: &'a MemberExpression<'a>,
        frame: &Frame,
    ) -> Value {
        let span = frame.get_span(member);
        let object = self.evaluate_expression(member.object(), frame);
        let key = self.evaluate_member_name(member, frame);
        if let Some(name) = key.format_scalar() {
            return self.get_member(&object, &name, span);
        }
        // `settings[stage]` selects a property according to the answer for `stage`.
        let properties = self
            .find_object_id(&object)
            .map(|id| &self.state.heap[id.0].properties);
        let properties =
            properties.filter(|properties| (1..=MAX_LOOKUP_PROPERTIES).contains(&properties.len()));
        let Some(properties) = properties.filter(|_| key.is_unresolved()) else {
            return Kind::Unknown.into_value(span);
        };
        properties
            .iter()
            .rfold(Kind::Undefined.into_value(span), |alternate, property| {
                let test = apply_operator(
                    "===",
                    vec![
                        key.clone(),
                        Kind::String(property.name.clone()).into_value(span),
                    ],
                    span,
                );
                create_conditional(test, property.value.clone(), alternate, span)
            })
    }

    fn evaluate_call(&mut self, call: &'a CallExpression<'a>, frame: &Frame) -> Value {
        let span = frame.get_span(call);
        let callee = call.callee.get_inner_expression();
        if let (Expression::Identifier(identifier), Some(argument)) = (
            callee,
            call.arguments.first().and_then(Argument::as_expression),
        ) {
            match identifier.name.as_str() {
                "require" => return self.evaluate_import(argument, span, frame),
                // TypeScript's compiler wraps `require` in these.
                "__importStar" | "__importDefault" => {
                    return self.evaluate_expression(argument, frame);
                }
                _ => {}
            }
        }
        if let (Expression::Super(_), Some(class)) = (callee, frame.class) {
            let arguments = self.evaluate_arguments(&call.arguments, frame);
            self.run_super_constructor(class, &frame.this, Arguments::Values(&arguments), span);
            return Kind::Undefined.into_value(span);
        }
        let Some(member) = callee.as_member_expression() else {
            let function = self.evaluate_expression(callee, frame);
            let arguments = self.evaluate_arguments(&call.arguments, frame);
            return self.call_value(&function, None, &arguments, span);
        };
        let receiver = self.evaluate_expression(member.object(), frame);
        let name = self.evaluate_member_name(member, frame).format_scalar();
        let arguments = self.evaluate_arguments(&call.arguments, frame);
        match (name, member.object()) {
            (None, _) => Kind::Unknown.into_value(span),
            (Some(name), Expression::Super(_)) => {
                let method = self.get_super_method(&name, span, frame);
                self.call_value(&method, Some(&frame.this), &arguments, span)
            }
            (Some(name), _) => self.call_method(&receiver, &name, &arguments, span),
        }
    }

    fn get_super_method(&mut self, name: &str, span: Span, frame: &Frame) -> Value {
        let prototype = frame
            .class
            .and_then(|class| self.state.closures[class.0].prototype);
        let mut prototypes = prototype
            .into_iter()
            .flat_map(|prototype| self.iter_chain(prototype).skip(1));
        let method = prototypes
            .find_map(|(_, prototype)| prototype.get_own_property(name))
            .cloned();
        drop(prototypes);
        let base = self
            .find_object_id(&frame.this)
            .and_then(|this| self.state.heap[this.0].base.clone());
        method.unwrap_or_else(|| {
            self.get_member(&base.unwrap_or(Kind::Unknown.into_value(span)), name, span)
        })
    }
}
