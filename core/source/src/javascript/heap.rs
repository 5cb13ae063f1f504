//! Mutable objects, arrays and scopes.

use super::{
    FunctionId, Kind, Object, ObjectId, Property, Reference, Script, Span, Value,
    functions::Arguments,
    operators::{create_conditional, limit_size},
    speculation::SpeculationId,
};
use std::{collections::BTreeMap, rc::Rc};

const MAX_REFERENCE_LENGTH: usize = 16;
const MAX_FROZEN_DEPTH: usize = 24;
const MAX_FROZEN_VALUES: usize = 50_000;

#[derive(Default)]
pub(super) struct HeapObject {
    pub properties: Vec<Property>,
    property_indexes: BTreeMap<Rc<str>, usize>,
    /// Present for an array.
    pub elements: Option<Vec<Value>>,
    /// A scope's enclosing scope, or an object's prototype.
    pub parent: Option<ObjectId>,
    /// The unresolved value that has the other properties: a spread, or the result of `super(…)`.
    pub base: Option<Value>,
    pub is_instance: bool,
    /// Present for an object literal.
    pub literal_span: Option<Span>,
    pub speculation: Option<SpeculationId>,
}

impl HeapObject {
    pub fn get_own_property(&self, name: &str) -> Option<&Value> {
        self.property_indexes
            .get(name)
            .map(|index| &self.properties[*index].value)
    }

    pub fn set_own_property(&mut self, name: &str, value: Value, span: Span) {
        let property = Property {
            name: name.into(),
            value,
            span,
        };
        if let Some(index) = self.property_indexes.get(name) {
            self.properties[*index] = property;
        } else {
            self.property_indexes
                .insert(property.name.clone(), self.properties.len());
            self.properties.push(property);
        }
    }
}

impl Script<'_> {
    pub(super) fn create_object(&mut self, parent: Option<ObjectId>) -> ObjectId {
        let speculation = self.state.speculations.current;
        self.state.heap.push(HeapObject {
            parent,
            speculation,
            ..HeapObject::default()
        });
        ObjectId(self.state.heap.len() - 1)
    }

    pub(super) fn create_array(&mut self, elements: Vec<Value>, span: Span) -> Value {
        if !self.consume_steps(elements.len(), span) {
            return Kind::Unknown.into_value(span);
        }
        let id = self.create_object(None);
        self.get_object(id).elements = Some(elements);
        Kind::Mutable(id).into_value(span)
    }

    pub(super) fn get_object(&mut self, id: ObjectId) -> &mut HeapObject {
        &mut self.state.heap[id.0]
    }

    /// Returns `id` and then its parents.
    pub(super) fn iter_chain(&self, id: ObjectId) -> impl Iterator<Item = (ObjectId, &HeapObject)> {
        let ids = std::iter::successors(Some(id), |id| self.state.heap[id.0].parent);
        ids.map(|id| (id, &self.state.heap[id.0]))
    }

    /// Returns the object that holds the properties of `value`.
    pub(super) fn find_object_id(&self, value: &Value) -> Option<ObjectId> {
        match value.skip_fallbacks().kind {
            Kind::Mutable(id) => Some(id),
            Kind::Function(FunctionId(index)) => self.state.closures[index].statics,
            _ => None,
        }
    }

    /// Returns `None` if `value` is not an array.
    pub(super) fn list_elements(&mut self, value: &Value) -> Option<Vec<Value>> {
        let elements = self.state.heap[self.find_object_id(value)?.0]
            .elements
            .clone()?;
        self.consume_steps(elements.len(), value.span)
            .then_some(elements)
    }

    pub(super) fn get_member(&mut self, object: &Value, name: &str, span: Span) -> Value {
        let kind = match &object.kind {
            Kind::Undefined => Kind::Undefined,
            Kind::String(text) if name == "length" => {
                Kind::Number(text.encode_utf16().count() as f64)
            }
            Kind::Reference(reference)
                if reference.get_module_specifier().is_some()
                    && reference.path.is_empty()
                    && name == "default" =>
            {
                object.kind.clone()
            }
            Kind::Reference(Reference { root, path }) if path.len() < MAX_REFERENCE_LENGTH => {
                let path = path.iter().cloned().chain([name.into()]).collect();
                Kind::Reference(Reference {
                    root: root.clone(),
                    path,
                })
            }
            Kind::Conditional(operands) => {
                let [test, consequent, alternate] = &**operands;
                let consequent = self.get_member(consequent, name, span);
                let alternate = self.get_member(alternate, name, span);
                return create_conditional(test.clone(), consequent, alternate, span);
            }
            Kind::Fallback(operands) => {
                let [left, right] = operands
                    .each_ref()
                    .map(|operand| self.get_member(operand, name, span));
                match right.kind {
                    Kind::Undefined => return left,
                    _ if !left.is_unresolved() => return right,
                    _ => {
                        return limit_size(
                            Kind::Fallback(Box::new([left, right])).into_value(span),
                        );
                    }
                }
            }
            _ => match self.find_object_id(object) {
                Some(id) => return self.get_heap_member(id, object, name, span),
                None => Kind::Unknown,
            },
        };
        kind.into_value(span)
    }

    /// Looks `name` up in `id` and its prototypes. A getter receives `this`.
    pub(super) fn get_heap_member(
        &mut self,
        id: ObjectId,
        this: &Value,
        name: &str,
        span: Span,
    ) -> Value {
        if let Some(elements) = &self.state.heap[id.0].elements {
            if elements
                .iter()
                .any(|element| matches!(element.kind, Kind::Unknown))
            {
                return Kind::Unknown.into_value(span);
            }
            return match name.parse::<usize>() {
                Ok(index) => elements
                    .get(index)
                    .cloned()
                    .unwrap_or(Kind::Undefined.into_value(span)),
                Err(_) if name == "length" => Kind::Number(elements.len() as f64).into_value(span),
                Err(_) => Kind::Undefined.into_value(span),
            };
        }
        let member = self
            .iter_chain(id)
            .find_map(|(_, object)| object.get_own_property(name))
            .cloned();
        match member {
            Some(Value {
                kind: Kind::Function(function),
                ..
            }) if self.state.closures[function.0].is_getter => {
                self.call_closure(function, Some(this), Arguments::Values(&[]), span)
            }
            Some(member) => member,
            None => {
                let base = self
                    .iter_chain(id)
                    .find_map(|(_, object)| object.base.clone());
                match base {
                    Some(
                        base @ Value {
                            kind: Kind::Reference(_),
                            ..
                        },
                    ) => self.get_member(&base, name, span),
                    Some(_) => Kind::Unknown.into_value(span),
                    None => Kind::Undefined.into_value(span),
                }
            }
        }
    }

    /// Returns the result of assigning `value` to a property of `id` whose value was `previous`,
    /// given the unresolved conditions that began after `id` was created.
    pub(super) fn merge_assignment(
        &self,
        id: ObjectId,
        value: Value,
        previous: Option<Value>,
    ) -> Value {
        let conditions = self.state.conditions.iter().rev();
        let span = value.span;
        let previous = previous.unwrap_or(Kind::Undefined.into_value(span));
        conditions
            .take_while(|condition| id.0 < condition.heap_size)
            .fold(value, |value, condition| {
                create_conditional(condition.test.clone(), value, previous.clone(), span)
            })
    }

    pub(super) fn assign_property(&mut self, id: ObjectId, name: &str, value: Value, span: Span) {
        self.set_call_variable_name(&value, name);
        let previous = self.get_object(id).get_own_property(name).cloned();
        let value = self.merge_assignment(id, value, previous);
        let object = self.get_object(id);
        match (&mut object.elements, name.parse::<usize>()) {
            (Some(elements), Ok(index)) if index < elements.len() => elements[index] = value,
            (Some(elements), Ok(index)) if index == elements.len() => elements.push(value),
            (Some(elements), _) => elements.push(Kind::Unknown.into_value(span)),
            (None, _) => object.set_own_property(name, value, span),
        }
    }

    /// Copies the properties of `source` to `target`, as `{...source}` does.
    pub(super) fn spread_properties(&mut self, target: ObjectId, source: &Value) {
        match &source.kind {
            Kind::Conditional(operands) => {
                let [test, consequent, alternate] = &**operands;
                self.run_under_condition(test, true, |script| {
                    script.spread_properties(target, consequent)
                });
                self.run_under_condition(test, false, |script| {
                    script.spread_properties(target, alternate)
                });
            }
            Kind::Operation("&&", operands) => {
                self.run_under_condition(&operands[0], true, |script| {
                    script.spread_properties(target, &operands[1])
                });
            }
            Kind::Fallback(operands) => {
                self.spread_properties(target, &operands[1]);
                self.spread_properties(target, &operands[0]);
            }
            Kind::Mutable(id) => {
                let object = self.get_object(*id);
                let (properties, base) = (object.properties.clone(), object.base.clone());
                if !self.consume_steps(properties.len(), source.span) {
                    self.get_object(target).base = Some(Kind::Unknown.into_value(source.span));
                    return;
                }
                for property in properties {
                    self.assign_property(target, &property.name, property.value, property.span);
                }
                let target = self.get_object(target);
                target.base = target.base.take().or(base);
            }
            _ if source.is_unresolved() => {
                self.get_object(target)
                    .base
                    .get_or_insert_with(|| source.clone());
            }
            _ => {}
        }
    }

    /// Appends the elements of `source` to `elements`, as `[...source]` does.
    pub(super) fn spread_elements(&mut self, elements: &mut Vec<Value>, source: &Value) {
        if let Kind::Conditional(operands) = &source.kind {
            for (branch, is_consequent) in [(&operands[1], true), (&operands[2], false)] {
                let mut branch_elements = Vec::new();
                self.spread_elements(&mut branch_elements, branch);
                elements.extend(branch_elements.into_iter().map(|element| {
                    let span = element.span;
                    let test =
                        super::operators::build_truthiness_condition(&operands[0], is_consequent);
                    create_conditional(test, element, Kind::Undefined.into_value(span), span)
                }));
            }
        } else if source.is_defined() {
            elements.extend(
                self.list_elements(source)
                    .unwrap_or_else(|| vec![Kind::Unknown.into_value(source.span)]),
            );
        }
    }

    /// Returns an immutable copy of `value`. A part that is cyclic or exceeds the depth or size
    /// limit is `Unknown`.
    pub(super) fn freeze_value(&mut self, value: &Value) -> Value {
        let mut remaining_count = MAX_FROZEN_VALUES;
        if !self.consume_steps(1, value.span) {
            return Kind::Unknown.into_value(value.span);
        }
        let frozen = self.copy_value(value, &mut Vec::new(), &mut remaining_count);
        self.consume_steps(MAX_FROZEN_VALUES - remaining_count, value.span);
        if remaining_count == 0 {
            self.report_limit(value.span);
            return Kind::Unknown.into_value(value.span);
        }
        frozen
    }

    /// `ancestors` has an element for each enclosing value: its id, if it is an object.
    fn copy_value(
        &self,
        value: &Value,
        ancestors: &mut Vec<Option<ObjectId>>,
        remaining_count: &mut usize,
    ) -> Value {
        let id = match value.kind {
            Kind::Mutable(id) => Some(id),
            _ => None,
        };
        if *remaining_count == 0
            || ancestors.len() > MAX_FROZEN_DEPTH
            || (id.is_some() && ancestors.contains(&id))
        {
            return Kind::Unknown.into_value(value.span);
        }
        *remaining_count -= 1;
        ancestors.push(id);
        let mut copy = |value: &Value| self.copy_value(value, ancestors, remaining_count);
        let kind = match &value.kind {
            Kind::Mutable(id) => match &self.state.heap[id.0] {
                HeapObject {
                    elements: Some(elements),
                    ..
                } => Kind::Array(elements.iter().map(copy).collect()),
                HeapObject {
                    is_instance: true,
                    base: Some(base),
                    ..
                } => copy(base).kind,
                object => Kind::Object(Object {
                    properties: (object.properties.iter())
                        .map(|property| Property {
                            name: property.name.clone(),
                            value: copy(&property.value),
                            span: property.span,
                        })
                        .collect(),
                    unresolved_spread: object.base.as_ref().map(|base| base.span),
                    spread_source: object.base.as_ref().map(|base| Box::new(copy(base))),
                }),
            },
            Kind::Concatenation(parts) => Kind::Concatenation(parts.iter().map(copy).collect()),
            Kind::Operation(operator, operands) => {
                Kind::Operation(operator, operands.iter().map(copy).collect())
            }
            Kind::Conditional(operands) => {
                Kind::Conditional(Box::new(operands.each_ref().map(copy)))
            }
            Kind::Fallback(operands) => Kind::Fallback(Box::new(operands.each_ref().map(copy))),
            kind => kind.clone(),
        };
        ancestors.pop();
        kind.into_value(value.span)
    }
}
