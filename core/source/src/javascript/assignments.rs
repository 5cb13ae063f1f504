//! Assignments to variables and members.

use super::{Kind, Script, Value, functions::Frame};
use oxc_ast::ast::{AssignmentExpression, MemberExpression, SimpleAssignmentTarget};

const ARITHMETIC_OPERATORS: [&str; 5] = ["+", "-", "*", "/", "%"];

impl<'a> Script<'a> {
    pub(super) fn evaluate_target(
        &mut self,
        target: &'a SimpleAssignmentTarget<'a>,
        frame: &Frame,
    ) -> Value {
        let span = frame.get_span(target);
        match (target, target.as_member_expression()) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier), _) => {
                self.evaluate_identifier(identifier.name.as_str(), span, frame)
            }
            (_, Some(member)) => self.evaluate_member(member, frame),
            _ => Kind::Unknown.into_value(span),
        }
    }

    pub(super) fn evaluate_assignment(
        &mut self,
        assignment: &'a AssignmentExpression<'a>,
        frame: &Frame,
    ) -> Value {
        let span = frame.get_span(assignment);
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            return self.evaluate_expression(&assignment.right, frame);
        };
        let value = match assignment.operator.as_str().trim_end_matches('=') {
            "" => self.evaluate_expression(&assignment.right, frame),
            operator @ ("&&" | "||" | "??") => {
                let left = self.evaluate_target(target, frame);
                self.evaluate_logical(operator, left, &assignment.right, span, frame)
            }
            operator if ARITHMETIC_OPERATORS.contains(&operator) => {
                let left = self.evaluate_target(target, frame);
                let right = self.evaluate_expression(&assignment.right, frame);
                self.apply_binary_operator(operator, left, right, span)
            }
            _ => Kind::Unknown.into_value(span),
        };
        self.assign_target(target, value.clone(), frame);
        value
    }

    pub(super) fn assign_target(
        &mut self,
        target: &'a SimpleAssignmentTarget<'a>,
        value: Value,
        frame: &Frame,
    ) {
        if let Some(member) = target.as_member_expression() {
            self.assign_member(member, value, frame);
        } else if let SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) = target {
            let name = identifier.name.as_str();
            let owner = self
                .iter_chain(frame.scope)
                .find(|(_, scope)| scope.get_own_property(name).is_some());
            let scope = owner.map_or(frame.scope, |(id, _)| id);
            self.assign_property(scope, name, value, frame.get_span(target));
        }
    }

    pub(super) fn assign_member(
        &mut self,
        member: &'a MemberExpression<'a>,
        value: Value,
        frame: &Frame,
    ) {
        let span = frame.get_span(member);
        let object = self.evaluate_expression(member.object(), frame);
        let name = self.evaluate_member_name(member, frame).format_scalar();
        match (self.find_object_id(&object), name, object.kind) {
            (Some(id), Some(name), _) => self.assign_property(id, &name, value, span),
            (Some(id), None, _) => self.spread_properties(id, &Kind::Unknown.into_value(span)),
            // `table.name = value` is recorded as a call of the method `name=`.
            (None, Some(name), Kind::Reference(mut reference)) => {
                reference.path.push(format!("{name}=").into());
                self.record_call(reference, &[value], false, span);
            }
            _ => {}
        }
    }
}
