//! Classes and their instances.

use super::{
    FunctionId, Kind, Script, Span, Value,
    functions::{Arguments, Code, Frame},
};
use oxc_ast::ast::{Class, ClassElement, MethodDefinitionKind};

const CONSTRUCTOR: &str = "constructor";

impl<'a> Script<'a> {
    pub(super) fn create_class(&mut self, class: &'a Class<'a>, frame: &Frame) -> Value {
        let superclass = class
            .heritage_expression()
            .map(|parent| self.evaluate_expression(parent, frame));
        let mut frame = self.enter_scope(frame);
        let id = self.create_closure(Code::Class(class), &frame);
        let value = Kind::Function(id).into_value(frame.get_span(class));
        let parent = self
            .find_class(superclass.as_ref())
            .map(|parent| self.state.closures[parent.0].clone());
        let statics = self.create_object(parent.as_ref().and_then(|parent| parent.statics));
        let prototype = self.create_object(parent.and_then(|parent| parent.prototype));
        self.get_object(statics).base = superclass.clone().filter(Value::is_unresolved);
        let closure = &mut self.state.closures[id.0];
        (closure.statics, closure.prototype, closure.superclass) =
            (Some(statics), Some(prototype), superclass);
        self.queue_speculation(id, None);
        if let Some(name) = class.name() {
            self.declare_variable(name.as_str(), value.clone(), &frame);
            self.get_object(statics).set_own_property(
                "name",
                Kind::from_text(name.as_str()).into_value(value.span),
                value.span,
            );
        }
        (frame.this, frame.class) = (value.clone(), Some(id));
        for element in &class.body.body {
            if let ClassElement::MethodDefinition(method) = element
                && method.kind != MethodDefinitionKind::Set
                && method.value.body.is_some()
                && let Some(name) = self.evaluate_key(&method.key, &frame)
            {
                let function = self.create_closure(Code::Function(&method.value), &frame);
                self.state.closures[function.0].is_getter =
                    method.kind == MethodDefinitionKind::Get;
                let span = frame.get_span(&*method.value);
                let owner = if method.r#static { statics } else { prototype };
                self.get_object(owner).set_own_property(
                    &name,
                    Kind::Function(function).into_value(span),
                    span,
                );
                if method.r#static {
                    self.queue_speculation(function, Some(value.clone()));
                }
            }
        }
        self.initialize_fields(class, true, &frame);
        value
    }

    /// Returns the id of `value` if it is a class of the repository.
    fn find_class(&self, value: Option<&Value>) -> Option<FunctionId> {
        match value?.kind {
            Kind::Function(id) if self.state.closures[id.0].is_class() => Some(id),
            _ => None,
        }
    }

    fn initialize_fields(&mut self, class: &'a Class<'a>, is_static: bool, frame: &Frame) {
        let Some(owner) = self.find_object_id(&frame.this) else {
            return;
        };
        for element in &class.body.body {
            match element {
                ClassElement::PropertyDefinition(field) if field.r#static == is_static => {
                    if let (Some(name), Some(initializer)) =
                        (self.evaluate_key(&field.key, frame), &field.value)
                    {
                        let value = self.evaluate_expression(initializer, frame);
                        self.assign_property(owner, &name, value, frame.get_span(&field.key));
                    }
                }
                ClassElement::StaticBlock(block) if is_static => {
                    let frame = self.enter_scope(frame);
                    self.execute_statements(&block.body, &frame);
                }
                _ => {}
            }
        }
    }

    pub(super) fn construct_value(
        &mut self,
        callee: &Value,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        match &callee.skip_fallbacks().kind {
            Kind::Function(id) => self.construct_instance(*id, Arguments::Values(arguments), span),
            Kind::Reference(reference) => {
                self.record_call(reference.clone(), arguments, true, span)
            }
            Kind::Conditional(operands) => {
                self.evaluate_branches(operands, span, &mut |script, branch| {
                    script.construct_value(branch, arguments, span)
                })
            }
            _ => Kind::Unknown.into_value(span),
        }
    }

    pub(super) fn construct_instance(
        &mut self,
        class: FunctionId,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let id = self.create_object(self.state.closures[class.0].prototype);
        self.get_object(id).is_instance = true;
        let this = Kind::Mutable(id).into_value(span);
        self.run_constructor(class, &this, arguments, span);
        let members = self
            .iter_chain(id)
            .skip(1)
            .flat_map(|(_, prototype)| &prototype.properties);
        let methods: Vec<_> = members
            .filter(|method| &*method.name != CONSTRUCTOR)
            .map(|method| method.value.kind.clone())
            .collect();
        self.consume_steps(methods.len(), span);
        for method in methods {
            if let Kind::Function(method) = method {
                self.queue_speculation(method, Some(this.clone()));
            }
        }
        this
    }

    fn run_constructor(
        &mut self,
        class: FunctionId,
        this: &Value,
        arguments: Arguments,
        span: Span,
    ) {
        let closure = &self.state.closures[class.0];
        let Some(prototype) = closure.prototype else {
            self.call_closure(class, Some(this), arguments, span);
            return;
        };
        let (class_span, has_superclass) = (closure.span, closure.superclass.is_some());
        if !self.enter_level(span) {
            return;
        }
        self.state.speculations.mark_function_called(class_span);
        let constructor = self
            .get_object(prototype)
            .get_own_property(CONSTRUCTOR)
            .map(|value| value.kind.clone());
        if constructor.is_none() || !has_superclass {
            self.run_super_constructor(class, this, arguments, span);
        }
        if let Some(Kind::Function(constructor)) = constructor {
            self.call_closure(constructor, Some(this), arguments, span);
        }
        self.leave_level();
    }

    /// Runs the constructor of the superclass of `class`, if any, and then initializes its fields.
    pub(super) fn run_super_constructor(
        &mut self,
        class: FunctionId,
        this: &Value,
        arguments: Arguments,
        span: Span,
    ) {
        let closure = self.state.closures[class.0].clone();
        let base = match (
            closure.superclass.map(|superclass| superclass.kind),
            arguments,
        ) {
            (None, _) => None,
            (Some(Kind::Function(parent)), _) => {
                self.run_constructor(parent, this, arguments, span);
                None
            }
            (Some(Kind::Reference(parent)), Arguments::Values(values)) => {
                Some(self.record_call(parent, values, true, span))
            }
            _ => Some(Kind::Unknown.into_value(span)),
        };
        if let (Some(base), Kind::Mutable(id)) = (base, &this.kind) {
            self.get_object(*id).base = Some(base);
        }
        if let Code::Class(code) = closure.code {
            self.initialize_fields(
                code,
                false,
                &Frame {
                    this: this.clone(),
                    class: Some(class),
                    ..closure.frame
                },
            );
        }
    }
}
