//! The mutable state of evaluation: scopes, modules, functions, classes and instances.

use crate::javascript::{CallId, FunctionId, Kind, Reference, Span, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

/// An index into `Objects`. A `Kind::Function` holds one for any kind of object.
pub type ObjectId = usize;

#[derive(Clone)]
pub struct Variable {
    pub name: Rc<str>,
    /// If `imported_name` is present, the module that has it.
    pub value: Value,
    /// The name in `from module import name`. The module is parsed only once the variable is read.
    pub imported_name: Option<Rc<str>>,
    /// The name in its assignment.
    pub span: Span,
    /// The id of the last branch that was entered before its assignment, or 0.
    pub branch_id: usize,
}

pub struct Class {
    pub name: Rc<str>,
    /// The class and its ancestors in the repository, in method resolution order.
    pub resolution_order: Vec<ObjectId>,
    /// Its ancestors outside the repository.
    pub external_bases: Vec<Reference>,
    /// The keyword arguments of the `class` statement.
    pub keywords: Value,
    /// The annotated names, which are the parameters of a data class.
    pub field_names: Vec<Rc<str>>,
    pub span: Span,
}

pub struct Instance {
    pub class: ObjectId,
    /// The call of the constructor of an external base.
    pub base_call: Option<CallId>,
}

pub enum ObjectKind {
    /// The path without `.py` or `/__init__.py`.
    Module(Rc<str>),
    /// An index into the evaluator's function definitions.
    Function(usize),
    Class(Class),
    Instance(Instance),
    /// A function, and its first argument.
    Method(ObjectId, ObjectId),
    /// The result of `super()`: the class of the current method, and its receiver.
    Super(ObjectId, ObjectId),
    /// The local variables of a call.
    Locals,
}

pub struct Object {
    pub kind: ObjectKind,
    /// The enclosing scope.
    pub parent: Option<ObjectId>,
    /// In the order of their first assignment.
    pub variables: Vec<Variable>,
    variable_indexes: BTreeMap<Rc<str>, usize>,
    /// The modules of `from module import *`.
    pub wildcard_imports: Vec<Value>,
    /// Whether a module was executed, a function called or a class instantiated.
    pub is_used: bool,
}

impl Object {
    pub fn get_variable(&self, name: &str) -> Option<&Variable> {
        Some(&self.variables[*self.variable_indexes.get(name)?])
    }

    pub fn set_variable(&mut self, variable: Variable) {
        let next_index = self.variables.len();
        let entry = self.variable_indexes.entry(variable.name.clone());
        match self.variables.get_mut(*entry.or_insert(next_index)) {
            Some(previous) => *previous = variable,
            None => self.variables.push(variable),
        }
    }
}

#[derive(Default)]
pub struct Objects(Vec<Object>);

impl std::ops::Index<ObjectId> for Objects {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.0[id]
    }
}

impl std::ops::IndexMut<ObjectId> for Objects {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.0[id]
    }
}

impl Objects {
    pub fn add(&mut self, kind: ObjectKind, parent: Option<ObjectId>) -> ObjectId {
        self.0.push(Object {
            kind,
            parent,
            variables: Vec::new(),
            variable_indexes: BTreeMap::new(),
            wildcard_imports: Vec::new(),
            is_used: false,
        });
        self.0.len() - 1
    }

    pub fn list_ids(&self) -> std::ops::Range<ObjectId> {
        0..self.0.len()
    }

    pub fn get_class(&self, id: ObjectId) -> Option<&Class> {
        match &self[id].kind {
            ObjectKind::Class(class) => Some(class),
            _ => None,
        }
    }

    pub fn get_instance(&self, id: ObjectId) -> Option<&Instance> {
        match &self[id].kind {
            ObjectKind::Instance(instance) => Some(instance),
            _ => None,
        }
    }

    /// Returns the resolution order of a class, or of an instance's class.
    pub fn list_ancestors(&self, id: ObjectId) -> &[ObjectId] {
        let class = self.get_instance(id).map_or(id, |instance| instance.class);
        (self.get_class(class)).map_or(&[], |class| &class.resolution_order)
    }

    /// Returns a variable of a class or an instance, which may be inherited.
    pub fn find_member(&self, id: ObjectId, name: &str) -> Option<&Variable> {
        let mut owners = std::iter::once(&id).chain(self.list_ancestors(id));
        owners.find_map(|owner| self[*owner].get_variable(name))
    }

    /// Returns the variables of the class `id` and of its ancestors, the ancestors' first.
    pub fn list_members(&self, id: ObjectId) -> Vec<&Variable> {
        let is_visible = |variable: &&Variable| {
            (self.find_member(id, &variable.name))
                .is_some_and(|other| std::ptr::eq(other, *variable))
        };
        let owners = self.list_ancestors(id).iter().rev();
        let variables = owners.flat_map(|owner| &self[*owner].variables);
        variables.filter(is_visible).collect()
    }
}

impl Value {
    /// Returns the Python object that the value refers to.
    pub(crate) fn as_object_id(&self) -> Option<ObjectId> {
        match self.kind {
            Kind::Function(FunctionId(id)) => Some(id),
            _ => None,
        }
    }
}

pub fn create_object_value(id: ObjectId, span: Span) -> Value {
    Kind::Function(FunctionId(id)).into_value(span)
}
