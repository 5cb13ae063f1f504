//! Evaluates expressions, names and members.

use super::builtins::{
    BUILTIN_NAMES, apply_operator, concatenate_values, create_environment_variable,
    create_fallback, create_string, get_element, get_truth_value, list_elements, merge_properties,
    set_property,
};
use super::evaluator::{Evaluator, Frame, create_unknown};
use super::objects::{ObjectId, ObjectKind, create_object_value};
use super::statements::create_conditional;
use crate::javascript::{Kind, Object, Reference, Root, Span, Value};
use ruff_python_ast::{
    BoolOp, CmpOp, Expr, ExprBoolOp, ExprCompare, ExprDict, ExprFString, ExprListComp,
    FStringPartRef, InterpolatedStringElement, Number, Operator, UnaryOp,
};

/// Returns `reference.name`.
pub fn extend_reference(reference: &Reference, name: &str, span: Span) -> Value {
    let mut reference = reference.clone();
    reference.path.push(name.into());
    Kind::Reference(reference).into_value(span)
}

/// Returns `None` unless both values are resolved enough to compare.
fn are_equal(left: &Value, right: &Value) -> Option<bool> {
    let is_scalar = |value: &Value| !value.is_defined() || value.format_scalar().is_some();
    let is_present = |value: &Value| match &value.kind {
        Kind::Array(_) | Kind::Object(_) | Kind::Function(_) | Kind::Concatenation(_) => true,
        // A member of a library, such as an enum value.
        Kind::Reference(reference) => reference.get_module_specifier() == Some("aws_cdk"),
        _ => false,
    };
    if is_scalar(left) && is_scalar(right) {
        return Some(left.kind == right.kind);
    }
    (is_present(left) && !right.is_defined()).then_some(false)
}

impl<'a> Evaluator<'a, '_> {
    pub fn evaluate_expression(&mut self, expression: &'a Expr, frame: Frame) -> Value {
        let span = frame.get_span(expression);
        let value = self.run_step(span, |evaluator| evaluator.evaluate_node(expression, frame));
        self.limit_value(value.unwrap_or(create_unknown(span)))
    }

    fn evaluate_node(&mut self, expression: &'a Expr, frame: Frame) -> Value {
        let span = frame.get_span(expression);
        let kind = match expression {
            Expr::StringLiteral(node) => return create_string(node.value.to_str(), span),
            Expr::FString(node) => return self.evaluate_f_string(node, frame),
            Expr::NumberLiteral(node) => match &node.value {
                Number::Int(int) => int
                    .as_u64()
                    .map_or(Kind::Unknown, |int| Kind::Number(int as f64)),
                Number::Float(float) => Kind::Number(*float),
                Number::Complex { .. } => Kind::Unknown,
            },
            Expr::BooleanLiteral(node) => Kind::Boolean(node.value),
            Expr::NoneLiteral(_) => Kind::Undefined,
            Expr::Name(node) => return self.evaluate_name(node.id.as_str(), span, frame),
            Expr::Attribute(node) => {
                let owner = self.evaluate_expression(&node.value, frame);
                return self.get_member(&owner, node.attr.as_str(), span);
            }
            Expr::Subscript(node) => {
                let container = self.evaluate_expression(&node.value, frame);
                return get_element(
                    container,
                    &self.evaluate_expression(&node.slice, frame),
                    span,
                );
            }
            Expr::Call(node) => return self.evaluate_call(node, frame),
            Expr::List(node) => Kind::Array(self.evaluate_elements(&node.elts, frame)),
            Expr::Tuple(node) => Kind::Array(self.evaluate_elements(&node.elts, frame)),
            Expr::Set(node) => Kind::Array(self.evaluate_elements(&node.elts, frame)),
            Expr::ListComp(node) => self.evaluate_comprehension(node, frame),
            Expr::Dict(node) => self.evaluate_dict(node, frame),
            Expr::BinOp(node) => {
                return self.evaluate_operator(&node.left, node.op, &node.right, span, frame);
            }
            Expr::BoolOp(node) => return self.evaluate_logical(node, frame),
            Expr::UnaryOp(node) if node.op == UnaryOp::Not => {
                let truth = get_truth_value(&self.evaluate_expression(&node.operand, frame));
                truth.map_or(Kind::Unknown, |truth| Kind::Boolean(!truth))
            }
            Expr::Compare(node) => self
                .evaluate_comparison(node, frame)
                .unwrap_or(Kind::Unknown),
            Expr::If(node) => {
                let test = self.evaluate_expression(&node.test, frame);
                if let Some(truth) = get_truth_value(&test) {
                    return self
                        .evaluate_expression(if truth { &node.body } else { &node.orelse }, frame);
                }
                let [consequent, alternate] = [&node.body, &node.orelse].map(|operand| {
                    self.run_branch(&test, |evaluator| {
                        evaluator.evaluate_expression(operand, frame)
                    })
                });
                let value = create_conditional(test, consequent, alternate);
                return Value { span, ..value };
            }
            _ => Kind::Unknown,
        };
        kind.into_value(span)
    }

    pub fn evaluate_operator(
        &mut self,
        left: &'a Expr,
        operator: Operator,
        right: &'a Expr,
        span: Span,
        frame: Frame,
    ) -> Value {
        let left = self.evaluate_expression(left, frame);
        apply_operator(left, operator, self.evaluate_expression(right, frame), span)
    }

    pub fn evaluate_elements(&mut self, expressions: &'a [Expr], frame: Frame) -> Vec<Value> {
        let mut elements = Vec::new();
        for expression in expressions {
            match expression {
                Expr::Starred(node) => {
                    elements.extend(list_elements(&self.evaluate_expression(&node.value, frame)));
                }
                _ => elements.push(self.evaluate_expression(expression, frame)),
            }
        }
        elements
    }

    fn evaluate_comprehension(&mut self, node: &'a ExprListComp, frame: Frame) -> Kind {
        let [generator] = &node.generators[..] else {
            return Kind::Unknown;
        };
        let iterable = self.evaluate_expression(&generator.iter, frame);
        let scope = (self.program.objects).add(ObjectKind::Locals, Some(frame.scope));
        let frame = Frame { scope, ..frame };
        let mut elements = Vec::new();
        for element in list_elements(&iterable) {
            let is_resolved = element.kind != Kind::Unknown;
            self.assign_target(&generator.target, element, frame);
            let tests = self.evaluate_elements(&generator.ifs, frame);
            if tests
                .iter()
                .any(|test| get_truth_value(test) == Some(false))
            {
                continue;
            }
            if is_resolved && tests.iter().all(|test| get_truth_value(test).is_some()) {
                elements.push(self.evaluate_expression(&node.elt, frame));
            } else {
                self.run_branch(&iterable, |evaluator| {
                    evaluator.evaluate_expression(&node.elt, frame)
                });
                elements.push(create_unknown(frame.get_span(node)));
            }
        }
        Kind::Array(elements)
    }

    fn evaluate_dict(&mut self, node: &'a ExprDict, frame: Frame) -> Kind {
        let mut object = Object::default();
        for item in &node.items {
            let value = self.evaluate_expression(&item.value, frame);
            let Some(key) = &item.key else {
                merge_properties(&mut object, &value);
                continue;
            };
            match self.evaluate_expression(key, frame).format_scalar() {
                Some(name) => set_property(&mut object, &name, value, frame.get_span(key)),
                None => object.unresolved_spread = Some(frame.get_span(key)),
            }
        }
        Kind::Object(object)
    }

    fn evaluate_f_string(&mut self, node: &'a ExprFString, frame: Frame) -> Value {
        let span = frame.get_span(node);
        let mut parts = Vec::new();
        for part in node.value.iter() {
            let elements = match part {
                FStringPartRef::Literal(literal) => {
                    parts.push(create_string(&literal.value, span));
                    continue;
                }
                FStringPartRef::FString(string) => &string.elements,
            };
            for element in elements {
                parts.push(match element {
                    InterpolatedStringElement::Literal(text) => create_string(&text.value, span),
                    InterpolatedStringElement::Interpolation(field) => match field.format_spec {
                        None => self.evaluate_expression(&field.expression, frame),
                        Some(_) => create_unknown(frame.get_span(field)),
                    },
                });
            }
        }
        concatenate_values(parts, span)
    }

    fn evaluate_logical(&mut self, node: &'a ExprBoolOp, frame: Frame) -> Value {
        let span = frame.get_span(node);
        let is_or = node.op == BoolOp::Or;
        let mut result: Option<Value> = None;
        for (index, operand) in node.values.iter().enumerate() {
            let value = self.evaluate_expression(operand, frame);
            let truth = get_truth_value(&value);
            if truth == Some(!is_or) && index + 1 < node.values.len() {
                continue;
            }
            result = Some(match result {
                Some(left) if is_or => self.limit_value(create_fallback(left, value, span)),
                Some(_) if truth != Some(false) => create_unknown(span),
                _ => value,
            });
            if truth == Some(is_or) {
                break;
            }
        }
        result.unwrap_or(create_unknown(span))
    }

    fn evaluate_comparison(&mut self, node: &'a ExprCompare, frame: Frame) -> Option<Kind> {
        let operands = self.evaluate_elements(&node.operands, frame);
        let ([operator], [left, right]) = (&node.ops[..], &operands[..]) else {
            return None;
        };
        let is_negated = matches!(operator, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn);
        let result = match (operator, &right.kind) {
            (CmpOp::Eq | CmpOp::Is | CmpOp::NotEq | CmpOp::IsNot, _) => {
                let Some(is_equal) = are_equal(left, right) else {
                    return Some(Kind::Operation(
                        if is_negated { "!==" } else { "===" },
                        operands,
                    ));
                };
                is_equal
            }
            (CmpOp::In | CmpOp::NotIn, Kind::Array(_) | Kind::Object(_)) => {
                let mut elements = list_elements(right).into_iter();
                elements.try_fold(false, |found, other| {
                    Some(found || are_equal(left, &other)?)
                })?
            }
            _ => return None,
        };
        Some(Kind::Boolean(result != is_negated))
    }

    fn evaluate_name(&mut self, name: &str, span: Span, frame: Frame) -> Value {
        if name == "__name__" {
            return create_string("__main__", span);
        }
        let mut scope = Some(frame.scope);
        while let Some(id) = scope {
            if let Some(value) = self.find_variable(id, name, span) {
                return value;
            }
            scope = self.program.objects[id].parent;
        }
        // Of the external modules that are imported with `*`, only these are searched.
        let wildcard = (self.program.objects[frame.module].wildcard_imports.iter())
            .filter_map(Value::as_reference)
            .find(|module| matches!(module.get_module_specifier(), Some("pynamodb" | "aws_cdk")))
            .filter(|_| !BUILTIN_NAMES.contains(&name));
        let global = Reference {
            root: Root::Global,
            path: Vec::new(),
        };
        extend_reference(wildcard.unwrap_or(&global), name, span)
    }

    pub fn get_member(&mut self, owner: &Value, name: &str, span: Span) -> Value {
        let member = self.run_step(span, |evaluator| match &owner.kind {
            Kind::Reference(_) if name == "TYPE_CHECKING" => {
                Some(Kind::Boolean(false).into_value(span))
            }
            Kind::Reference(reference) => Some(extend_reference(reference, name, span)),
            Kind::Function(id) => evaluator.find_object_member(id.0, name, span),
            Kind::Conditional(operands) => {
                let [test, consequent, alternate] = &**operands;
                let [consequent, alternate] = [consequent, alternate]
                    .map(|operand| evaluator.get_member(operand, name, span));
                Some(create_conditional(test.clone(), consequent, alternate))
            }
            // A keyword structure of the CDK.
            Kind::Object(_) => owner.get(name).cloned(),
            // A member of an `Enum` is represented by its value.
            Kind::String(_) | Kind::Number(_) if name == "value" => Some(owner.clone()),
            _ => None,
        });
        member.flatten().unwrap_or(create_unknown(span))
    }

    fn find_object_member(&mut self, id: ObjectId, name: &str, span: Span) -> Option<Value> {
        let objects = &self.program.objects;
        let (receiver, variable) = match objects[id].kind {
            ObjectKind::Module(_) => return self.find_module_member(id, name, span),
            ObjectKind::Super(class, receiver) => {
                let ancestors = objects.list_ancestors(receiver).iter();
                let mut later = ancestors.skip_while(|other| **other != class).skip(1);
                let variable = later.find_map(|other| objects[*other].get_variable(name));
                (receiver, variable)
            }
            _ => (id, objects.find_member(id, name)),
        };
        let class = objects.get_class(*objects.list_ancestors(receiver).first()?)?;
        let instance = objects.get_instance(receiver);
        let Some(variable) = variable else {
            let reference = Reference {
                root: Root::Call(instance?.base_call?),
                path: Vec::new(),
            };
            return Some(extend_reference(&reference, name, span));
        };
        let value = variable.value.clone();
        if let Some(function) = value.as_object_id() {
            return Some(self.bind_method(function, receiver, span));
        }
        // An environment variable overrides each field of Pydantic's settings.
        let mut bases = class.external_bases.iter();
        if instance.is_some() && bases.any(|base| base.get_name() == "BaseSettings") {
            let variable = create_environment_variable(&name.to_uppercase(), variable.span);
            return Some(create_fallback(variable, value, span));
        }
        Some(value)
    }

    /// Returns the member `function` of `receiver`. It is unchanged if it is not a method.
    fn bind_method(&mut self, function: ObjectId, receiver: ObjectId, span: Span) -> Value {
        let objects = &mut self.program.objects;
        let ObjectKind::Function(index) = objects[function].kind else {
            return create_object_value(function, span);
        };
        let has_decorator = |expected: &str| {
            let mut decorators = self.functions[index].0.decorator_list.iter();
            decorators.any(|decorator| match &decorator.expression {
                Expr::Name(name) => name.id.as_str().ends_with(expected),
                _ => false,
            })
        };
        let class = objects
            .get_instance(receiver)
            .map(|instance| instance.class);
        let first_argument = match class {
            _ if has_decorator("classmethod") => class.unwrap_or(receiver),
            Some(_) if !has_decorator("staticmethod") => receiver,
            _ => return create_object_value(function, span),
        };
        let method = objects.add(ObjectKind::Method(function, first_argument), None);
        match has_decorator("property") {
            true => self.call_object(method, Default::default(), span),
            false => create_object_value(method, span),
        }
    }
}
