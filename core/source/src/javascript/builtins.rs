//! The built-in functions and methods that declarations use.

use super::{
    Kind, ObjectId, Reference, Root, Script, Span, Value,
    operators::{SCALAR_METHODS, apply_operator, concatenate_values, create_conditional},
    statements::split_optional_element,
};

const CONVERSIONS: [&str; 5] = ["String", "Number", "Boolean", "parseInt", "parseFloat"];
const MATH_FUNCTIONS: [&str; 4] = ["min", "max", "floor", "ceil"];

fn find_name(names: &[&'static str], name: &str) -> Option<&'static str> {
    names.iter().copied().find(|candidate| *candidate == name)
}

impl Script<'_> {
    /// Returns `None` if `callee` is not a supported global function.
    pub(super) fn call_global_function(
        &mut self,
        callee: &Reference,
        arguments: &[Value],
        span: Span,
    ) -> Option<Value> {
        let first = arguments.first().filter(|_| callee.root == Root::Global)?;
        let path: Vec<&str> = callee.path.iter().map(|name| &**name).collect();
        Some(match path[..] {
            [name] => apply_operator(find_name(&CONVERSIONS, name)?, arguments.to_vec(), span),
            ["Math", name] => {
                apply_operator(find_name(&MATH_FUNCTIONS, name)?, arguments.to_vec(), span)
            }
            ["Object", "freeze" | "seal"] | ["Promise", "resolve" | "all"] => first.clone(),
            ["Array", "from"] if arguments.len() == 1 => first.clone(),
            ["Array", "isArray"] if !first.is_unresolved() => {
                Kind::Boolean(self.list_elements(first).is_some()).into_value(span)
            }
            ["Object", part @ ("keys" | "values" | "entries")] => {
                self.list_entries(part, first, span)
            }
            ["Object", "assign"] => {
                let target = self.find_object_id(first)?;
                for source in &arguments[1..] {
                    self.spread_properties(target, source);
                }
                first.clone()
            }
            ["Object", "fromEntries"] => {
                let id = self.create_object(None);
                for entry in self.list_elements(first)? {
                    let value = self.get_member(&entry, "1", span);
                    match self.get_member(&entry, "0", span).format_scalar() {
                        Some(name) => self
                            .get_object(id)
                            .set_own_property(&name, value, entry.span),
                        None => self.spread_properties(id, &Kind::Unknown.into_value(span)),
                    }
                }
                Kind::Mutable(id).into_value(span)
            }
            ["console", _] => Kind::Undefined.into_value(span),
            _ => return None,
        })
    }

    /// Returns the array of an object's `keys`, `values` or `entries`, according to `part`.
    pub(super) fn list_entries(&mut self, part: &str, object: &Value, span: Span) -> Value {
        let Some(id) = self.find_object_id(object) else {
            return Kind::Unknown.into_value(span);
        };
        let entries: Vec<(Value, Value)> = match self.list_elements(object) {
            Some(elements) => (elements.into_iter().enumerate())
                .map(|(index, element)| {
                    (
                        Kind::from_text(&index.to_string()).into_value(span),
                        element,
                    )
                })
                .collect(),
            None => (self.get_object(id).properties.iter())
                .filter(|property| property.value.is_defined())
                .map(|property| {
                    (
                        Kind::String(property.name.clone()).into_value(property.span),
                        property.value.clone(),
                    )
                })
                .collect(),
        };
        let mut elements = Vec::new();
        for (key, value) in entries {
            let key_span = key.span;
            elements.push(match part {
                "keys" => key,
                "values" => value,
                _ => self.create_array(vec![key, value], key_span),
            });
        }
        elements.extend(
            self.get_object(id)
                .base
                .as_ref()
                .map(|base| Kind::Unknown.into_value(base.span)),
        );
        self.create_array(elements, span)
    }

    pub(super) fn call_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let id = self.find_object_id(receiver);
        if let Some(id) = id.filter(|id| self.state.heap[id.0].elements.is_some()) {
            return self
                .call_array_method(id, receiver, name, arguments, span)
                .unwrap_or(Kind::Unknown.into_value(span));
        }
        if let (None, Some(method)) = (id, find_name(&SCALAR_METHODS, name)) {
            let result = apply_operator(
                method,
                std::iter::once(receiver)
                    .chain(arguments)
                    .cloned()
                    .collect(),
                span,
            );
            self.consume_steps(result.as_str().map_or(0, str::len) / 64, span);
            return result;
        }
        match (&receiver.kind, name, arguments) {
            (Kind::Undefined, ..) => receiver.clone(),
            (Kind::Conditional(operands), ..) => {
                self.evaluate_branches(operands, span, &mut |script, branch| {
                    script.call_method(branch, name, arguments, span)
                })
            }
            (
                Kind::String(text),
                "split",
                [
                    Value {
                        kind: Kind::String(separator),
                        ..
                    },
                ],
            ) if !separator.is_empty() => {
                let parts = text
                    .split(&**separator)
                    .map(|part| Kind::from_text(part).into_value(span));
                self.create_array(parts.collect(), span)
            }
            (Kind::Function(_), "call", [this, arguments @ ..]) if id.is_none() => {
                self.call_value(receiver, Some(this), arguments, span)
            }
            (
                Kind::Reference(_) | Kind::Unknown,
                "forEach" | "map",
                [
                    callback @ Value {
                        kind: Kind::Function(_),
                        ..
                    },
                ],
            ) => {
                let element = Kind::Unknown.into_value(receiver.span);
                self.run_under_condition(&element, true, |script| {
                    script.call_value(callback, None, &[element.clone(), element.clone()], span)
                });
                Kind::Unknown.into_value(span)
            }
            _ => {
                let method = self.get_member(receiver, name, span);
                self.call_value(&method, Some(receiver), arguments, span)
            }
        }
    }

    fn call_array_method(
        &mut self,
        id: ObjectId,
        array: &Value,
        name: &str,
        arguments: &[Value],
        span: Span,
    ) -> Option<Value> {
        if name == "push" {
            for argument in arguments {
                let element = self.merge_assignment(id, argument.clone(), None);
                self.get_object(id).elements.as_mut()?.push(element);
            }
            return None;
        }
        let mut elements = self.list_elements(array)?;
        let results = match (name, arguments) {
            ("join", _) => {
                let separator = arguments
                    .first()
                    .cloned()
                    .unwrap_or(Kind::from_text(",").into_value(span));
                let parts = elements
                    .into_iter()
                    .flat_map(|element| [separator.clone(), element]);
                return Some(concatenate_values(
                    parts.skip(1).filter(Value::is_defined).collect(),
                    span,
                ));
            }
            ("includes", [expected]) => {
                let tests = elements
                    .into_iter()
                    .map(|element| apply_operator("===", vec![expected.clone(), element], span));
                return Some(
                    tests.rfold(Kind::Boolean(false).into_value(span), |rest, test| {
                        select_value(test, Kind::Boolean(true).into_value(span), rest)
                    }),
                );
            }
            ("concat", _) => self.flatten_arrays(std::iter::once(array).chain(arguments)),
            ("flat", []) => self.flatten_arrays(elements.iter()),
            ("slice", []) => elements,
            ("slice", [start]) if start.as_number()? >= 0.0 => {
                elements.split_off(elements.len().min(start.as_number()? as usize))
            }
            ("reduce", [callback, initial]) => {
                return Some(elements.into_iter().enumerate().fold(
                    initial.clone(),
                    |result, (index, element)| {
                        self.call_value(
                            callback,
                            None,
                            &[result, element, Kind::Number(index as f64).into_value(span)],
                            span,
                        )
                    },
                ));
            }
            ("forEach" | "map", [callback]) => self.map_elements(elements, callback, span),
            ("flatMap", [callback]) => {
                let results = self.map_elements(elements, callback, span);
                self.flatten_arrays(results.iter())
            }
            ("filter" | "find", [callback]) => {
                let tests = self.map_elements(elements.clone(), callback, span);
                let pairs = tests.into_iter().zip(elements);
                if name == "find" {
                    return Some(
                        pairs.rfold(Kind::Undefined.into_value(span), |rest, (test, element)| {
                            select_value(test, element, rest)
                        }),
                    );
                }
                let selected = pairs.map(|(test, element)| {
                    select_value(test, element, Kind::Undefined.into_value(span))
                });
                selected.filter(Value::is_defined).collect()
            }
            ("pop" | "shift" | "unshift" | "splice" | "sort" | "reverse" | "fill", _) => {
                self.get_object(id).elements = Some(vec![Kind::Unknown.into_value(span)]);
                return None;
            }
            _ => return None,
        };
        Some(self.create_array(results, span))
    }

    fn flatten_arrays<'v>(&mut self, values: impl Iterator<Item = &'v Value>) -> Vec<Value> {
        values
            .flat_map(|value| {
                self.list_elements(value)
                    .unwrap_or_else(|| vec![value.clone()])
            })
            .collect()
    }

    fn map_elements(&mut self, elements: Vec<Value>, callback: &Value, span: Span) -> Vec<Value> {
        let map_element = |(index, element): (usize, Value)| {
            let (test, element) = split_optional_element(element);
            let mut arguments = vec![element];
            // `Boolean` and `String` take no index.
            arguments.extend(
                matches!(callback.kind, Kind::Function(_))
                    .then(|| Kind::Number(index as f64).into_value(span)),
            );
            if !test.is_unresolved() {
                return self.call_value(callback, None, &arguments, span);
            }
            let result = self.run_under_condition(&test, true, |script| {
                script.call_value(callback, None, &arguments, span)
            });
            if test.kind == Kind::Unknown {
                test
            } else {
                select_value(test, result, Kind::Undefined.into_value(span))
            }
        };
        elements.into_iter().enumerate().map(map_element).collect()
    }
}

/// Returns `test ? consequent : alternate`.
fn select_value(test: Value, consequent: Value, alternate: Value) -> Value {
    match test.to_truthiness() {
        Some(true) => consequent,
        Some(false) => alternate,
        None => {
            let span = consequent.span;
            create_conditional(test, consequent, alternate, span)
        }
    }
}
