//! Evaluates calls of the repository's functions and classes, and records all others.

use super::builtins::{
    call_builtin, call_value_method, create_object, list_elements, merge_properties, set_property,
};
use super::evaluator::{Evaluator, Frame, create_unknown};
use super::objects::{Instance, ObjectId, ObjectKind, create_object_value};
use super::statements::create_conditional;
use crate::javascript::{Call, CallId, Kind, Object, Reference, Root, Span, Value};
use ruff_python_ast::{self as ast, Expr, ExprCall};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Object,
    /// Whether the caller is not known, so that a parameter without an argument may have any value.
    pub is_unresolved: bool,
}

impl Arguments {
    pub fn create_unresolved() -> Self {
        Self {
            is_unresolved: true,
            ..Self::default()
        }
    }

    fn take_keyword(&mut self, name: &str) -> Option<Value> {
        let properties = &mut self.keywords.properties;
        let index = properties.iter().position(|other| &*other.name == name)?;
        Some(properties.remove(index).value)
    }
}

fn convert_to_camel_case(name: &str) -> Rc<str> {
    let mut words = name.split('_');
    let mut result = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut characters = word.chars();
        result.extend(characters.next().map(|first| first.to_ascii_uppercase()));
        result.extend(characters);
    }
    result.into()
}

/// Renames the members of the structures in `value` as jsii does between Python and JavaScript.
fn convert_structures(value: &mut Value) {
    match &mut value.kind {
        Kind::Object(object) => {
            for property in &mut object.properties {
                property.name = convert_to_camel_case(&property.name);
                convert_structures(&mut property.value);
            }
        }
        Kind::Array(values) => values.iter_mut().for_each(convert_structures),
        Kind::Conditional(values) => values.iter_mut().for_each(convert_structures),
        Kind::Fallback(values) => values.iter_mut().for_each(convert_structures),
        _ => {}
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn evaluate_arguments(&mut self, node: &'a ast::Arguments, frame: Frame) -> Arguments {
        let mut arguments = Arguments {
            positional: self.evaluate_elements(&node.args, frame),
            ..Arguments::default()
        };
        for keyword in &node.keywords {
            let value = self.evaluate_expression(&keyword.value, frame);
            let keywords = &mut arguments.keywords;
            match &keyword.arg {
                Some(name) => set_property(keywords, name.as_str(), value, frame.get_span(name)),
                None => merge_properties(keywords, &value),
            }
        }
        arguments
    }

    pub fn evaluate_call(&mut self, node: &'a ExprCall, frame: Frame) -> Value {
        let span = frame.get_span(node);
        let Expr::Attribute(method) = &*node.func else {
            let callee = self.evaluate_expression(&node.func, frame);
            let arguments = self.evaluate_arguments(&node.arguments, frame);
            let is_super = (callee.as_reference())
                .is_some_and(|callee| callee.root == Root::Global && callee.get_name() == "super");
            if let Some((class, receiver)) = frame.method.filter(|_| is_super) {
                let id = (self.program.objects).add(ObjectKind::Super(class, receiver), None);
                return create_object_value(id, span);
            }
            return self.call_value(&callee, arguments, span);
        };
        let mut owner = self.evaluate_expression(&method.value, frame);
        let name = method.attr.as_str();
        let mut arguments = self.evaluate_arguments(&node.arguments, frame);
        // A list or dict is immutable here, so its variable gets a modified copy.
        match (&mut owner.kind, name, &arguments.positional[..]) {
            (Kind::Array(elements), "append", [element]) => elements.push(element.clone()),
            (Kind::Array(elements), "extend", [other]) => elements.extend(list_elements(other)),
            (Kind::Object(object), "update", others) => {
                let keywords = create_object(arguments.keywords.properties, span);
                (others.iter().chain([&keywords]))
                    .for_each(|other| merge_properties(object, other));
            }
            (Kind::Conditional(_), "append" | "extend" | "update", _) => {
                owner = create_unknown(span)
            }
            _ => {
                if let Some(result) = call_value_method(&owner, name, &arguments, span) {
                    return result;
                }
                // `Base.__init__(self, …)` of an external base.
                let receiver = arguments.positional.first().and_then(Value::as_object_id);
                if let (Some(_), "__init__", Some(receiver)) =
                    (owner.as_reference(), name, receiver)
                {
                    arguments.positional.remove(0);
                    self.initialize_base(receiver, arguments, span);
                    return create_unknown(span);
                }
                return self.call_method(&owner, name, arguments, span);
            }
        }
        self.assign_target(&method.value, owner, frame);
        create_unknown(span)
    }

    fn call_method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let callee = self.get_member(owner, name, span);
        let Some(id) = owner
            .as_object_id()
            .filter(|_| callee.kind == Kind::Unknown)
        else {
            return self.call_value(&callee, arguments, span);
        };
        match self.program.objects[id].kind {
            ObjectKind::Super(_, receiver) if name == "__init__" => {
                self.initialize_base(receiver, arguments, span);
            }
            ObjectKind::Class(_) => {
                let keywords = create_object(arguments.keywords.properties, span);
                (self.program.class_method_calls).push((id, name.into(), keywords));
            }
            _ => {}
        }
        callee
    }

    fn call_value(&mut self, callee: &Value, arguments: Arguments, span: Span) -> Value {
        match &callee.kind {
            Kind::Function(id) => self.call_object(id.0, arguments, span),
            Kind::Reference(reference) => {
                if let (Root::Global, "type", [name, bases, members]) = (
                    &reference.root,
                    reference.get_name(),
                    &arguments.positional[..],
                ) {
                    let name = name.as_str().unwrap_or_default();
                    let class = self.create_class(name, &list_elements(bases), span);
                    for member in members.iter_properties() {
                        self.assign_variable(
                            class,
                            &member.name,
                            member.value.clone(),
                            member.span,
                        );
                    }
                    return create_object_value(class, span);
                }
                call_builtin(reference, &arguments, span).unwrap_or_else(|| {
                    self.call_external_function(reference.clone(), arguments, span)
                })
            }
            Kind::Conditional(operands) => {
                let [test, consequent, alternate] = &**operands;
                let [consequent, alternate] = [consequent, alternate]
                    .map(|operand| self.call_value(operand, arguments.clone(), span));
                create_conditional(test.clone(), consequent, alternate)
            }
            _ => create_unknown(span),
        }
    }

    /// Records a call in JavaScript's calling convention: the keyword arguments are its last
    /// argument.
    fn call_external_function(
        &mut self,
        mut callee: Reference,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let is_new = callee.get_name().starts_with(char::is_uppercase);
        let mut keywords = Kind::Object(arguments.keywords).into_value(span);
        let mut positional = arguments.positional;
        let is_cdk = callee.get_module_specifier() == Some("aws_cdk");
        if is_cdk || matches!(callee.root, Root::Call(_)) {
            convert_structures(&mut keywords);
            if let Some(name) = callee.path.last_mut() {
                *name = convert_to_camel_case(name);
            }
        }
        if is_cdk && is_new && positional.len() < 2 {
            match keywords.get("id").cloned() {
                Some(id) => positional = vec![create_unknown(span), id],
                None if positional.is_empty() => return keywords,
                None => {}
            }
        }
        // A construct's scope is its stack, which a reader finds through its constructor call.
        if let Some(scope) = positional.first_mut()
            && let Some(id) = scope.as_object_id()
            && let Some(instance) = self.program.objects.get_instance(id)
            && let Some(call) = instance.base_call
        {
            scope.kind = Kind::Reference(Reference {
                root: Root::Call(call),
                path: Vec::new(),
            });
        }
        positional.push(keywords);
        let id = self.program.trace.add_call(Call {
            id: CallId(0),
            callee,
            arguments: positional,
            is_new,
            is_conditional: !self.branches.is_empty(),
            variable_name: None,
            span,
        });
        let reference = Reference {
            root: Root::Call(id),
            path: Vec::new(),
        };
        Kind::Reference(reference).into_value(span)
    }

    /// Records the call of the constructor of the first external base of the instance `id`.
    fn initialize_base(&mut self, id: ObjectId, arguments: Arguments, span: Span) {
        let objects = &self.program.objects;
        let class =
            (objects.get_instance(id)).and_then(|instance| objects.get_class(instance.class));
        let Some(base) = class.and_then(|class| class.external_bases.first()) else {
            return;
        };
        let call = self
            .call_external_function(base.clone(), arguments, span)
            .as_call();
        if let ObjectKind::Instance(instance) = &mut self.program.objects[id].kind {
            instance.base_call = call;
        }
    }

    fn instantiate_class(
        &mut self,
        class: ObjectId,
        mut arguments: Arguments,
        span: Span,
    ) -> Value {
        let objects = &mut self.program.objects;
        let ancestors = objects.list_ancestors(class).to_vec();
        (ancestors.iter()).for_each(|ancestor| objects[*ancestor].is_used = true);
        let instance = Instance {
            class,
            base_call: None,
        };
        let id = objects.add(ObjectKind::Instance(instance), None);
        let constructor = objects.find_member(class, "__init__");
        if let Some(function) = constructor.and_then(|member| member.value.as_object_id()) {
            arguments
                .positional
                .insert(0, create_object_value(id, span));
            self.call_function(function, arguments, span);
            return create_object_value(id, span);
        }
        // The fields of a data class.
        let names: Vec<Rc<str>> = (ancestors.iter().rev())
            .filter_map(|ancestor| objects.get_class(*ancestor))
            .flat_map(|ancestor| ancestor.field_names.clone())
            .collect();
        for (name, value) in names.iter().zip(&arguments.positional) {
            self.assign_variable(id, name, value.clone(), span);
        }
        for keyword in &arguments.keywords.properties {
            self.assign_variable(id, &keyword.name, keyword.value.clone(), keyword.span);
        }
        self.initialize_base(id, arguments, span);
        create_object_value(id, span)
    }

    pub fn call_object(&mut self, id: ObjectId, mut arguments: Arguments, span: Span) -> Value {
        let result = self.run_step(span, |evaluator| match evaluator.program.objects[id].kind {
            ObjectKind::Class(_) => evaluator.instantiate_class(id, arguments, span),
            ObjectKind::Method(function, receiver) => {
                (arguments.positional).insert(0, create_object_value(receiver, span));
                evaluator.call_function(function, arguments, span)
            }
            _ => evaluator.call_function(id, arguments, span),
        });
        result.unwrap_or(create_unknown(span))
    }

    fn call_function(&mut self, id: ObjectId, arguments: Arguments, span: Span) -> Value {
        let ObjectKind::Function(index) = self.program.objects[id].kind else {
            return create_unknown(span);
        };
        if self.active_functions.contains(&id) {
            return create_unknown(span);
        }
        let (definition, outer) = self.functions[index];
        let closure = self.get_closure(outer);
        let objects = &mut self.program.objects;
        objects[id].is_used = true;
        let receiver = (arguments.positional.first().and_then(Value::as_object_id))
            .filter(|_| objects.get_class(outer.scope).is_some());
        let frame = Frame {
            scope: objects.add(ObjectKind::Locals, closure),
            method: receiver.map(|receiver| (outer.scope, receiver)),
            ..outer
        };
        self.active_functions.push(id);
        self.bind_parameters(&definition.parameters, arguments, outer, frame.scope);
        let outer_results = std::mem::take(&mut self.return_values);
        self.execute_block(&definition.body, frame);
        self.active_functions.pop();
        let mut results = std::mem::replace(&mut self.return_values, outer_results);
        let mut result = results.pop().map_or(create_unknown(span), |last| last.0);
        for (value, branch) in results.into_iter().rev() {
            if let Some(branch) = branch {
                result = self.limit_value(branch.select_value(value, result));
            }
        }
        result
    }

    /// `outer` is the frame of the function's definition, where defaults are evaluated.
    fn bind_parameters(
        &mut self,
        parameters: &'a ast::Parameters,
        mut arguments: Arguments,
        outer: Frame,
        scope: ObjectId,
    ) {
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        let positional_count = parameters.posonlyargs.len() + parameters.args.len();
        for (index, node) in parameters.iter_non_variadic_params().enumerate() {
            let name = node.parameter.name.as_str();
            let span = outer.get_span(&node.parameter.name);
            let argument = (index < positional_count).then(|| positional.next());
            let argument = argument.flatten().or_else(|| arguments.take_keyword(name));
            let value = argument
                .or_else(|| Some(self.evaluate_expression(node.default.as_deref()?, outer)));
            let parameter = Reference {
                root: Root::Parameter(name.into()),
                path: Vec::new(),
            };
            let value = value.unwrap_or(Kind::Reference(parameter).into_value(span));
            self.assign_variable(scope, name, value, span);
        }
        if let Some(node) = &parameters.kwarg
            && arguments.is_unresolved
        {
            arguments.keywords.unresolved_spread = Some(outer.get_span(&node.name));
        }
        for (node, kind) in [
            (&parameters.vararg, Kind::Array(positional.collect())),
            (&parameters.kwarg, Kind::Object(arguments.keywords)),
        ] {
            if let Some(node) = node {
                let span = outer.get_span(&node.name);
                self.assign_variable(scope, node.name.as_str(), kind.into_value(span), span);
            }
        }
    }
}
