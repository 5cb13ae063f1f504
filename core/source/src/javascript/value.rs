//! The results of static evaluation: immutable values, and calls of external functions.

use std::rc::Rc;

/// A range of bytes in a parsed file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub(crate) file_index: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub kind: Kind,
    /// The expression that produced the value.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `undefined` or `null`.
    Undefined,
    Boolean(bool),
    Number(f64),
    String(Rc<str>),
    /// An element that is spread from an unresolved value is one `Unknown`.
    Array(Vec<Value>),
    Object(Object),
    /// A function or class of the repository.
    Function(FunctionId),
    /// An external value, or one of its members.
    Reference(Reference),
    /// A string with at least one part that is not a constant.
    Concatenation(Vec<Value>),
    /// `[test, consequent, alternate]`, where `test` is unresolved.
    Conditional(Box<[Value; 3]>),
    /// `[left, right]` of `left ?? right` or `left || right`, where `left` is unresolved.
    Fallback(Box<[Value; 2]>),
    /// An operator with an unresolved operand: `===`, `!==`, `!`, `&&`, `%` and so on. Or a
    /// built-in method such as `toLowerCase`, whose first operand is its receiver.
    Operation(&'static str, Vec<Value>),
    Unknown,
    /// An object or array during evaluation. A reader receives an `Object` or an `Array` instead.
    Mutable(ObjectId),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub properties: Vec<Property>,
    /// The first spread of an unresolved value, or unresolved computed key: it may add any property.
    pub unresolved_spread: Option<Span>,
    /// The value of that spread.
    pub spread_source: Option<Box<Value>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub name: Rc<str>,
    pub value: Value,
    /// The property's key in the object literal.
    pub span: Span,
}

/// `root.path[0].path[1]…`
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub root: Root,
    pub path: Vec<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// A module that is not among the files, by its specifier. A named import is the first element
    /// of the path; a default import, a namespace import and `require` add nothing to it.
    Module(Rc<str>),
    /// The global object: `sst.aws.Dynamo` has the path `sst`, `aws`, `Dynamo`.
    Global,
    /// The result of a call.
    Call(CallId),
    /// A parameter, by name, of a function that no evaluated code calls.
    Parameter(Rc<str>),
    /// The item that a reader passes to a function of the repository.
    Item,
}

/// A call or `new` of an external function or class. `super(…)` in a class that extends
/// such a class is a `new` of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: CallId,
    /// For `table.addIndex(…)`, the root is the call that returned `table`, and the path is `addIndex`.
    pub callee: Reference,
    pub arguments: Vec<Value>,
    pub is_new: bool,
    /// Whether it is executed only under an unresolved condition, or in a loop over an unresolved list.
    pub is_conditional: bool,
    /// The variable or property that the result is first assigned to.
    pub variable_name: Option<Rc<str>>,
    pub span: Span,
}

impl Reference {
    /// Returns the last element of the path, or an empty string.
    pub fn get_name(&self) -> &str {
        self.path.last().map_or("", |name| name)
    }

    pub fn get_module_specifier(&self) -> Option<&str> {
        match &self.root {
            Root::Module(specifier) => Some(specifier),
            _ => None,
        }
    }

    pub fn ends_with(&self, suffix: &[&str]) -> bool {
        let names = self.path.iter().rev().map(|name| &**name);
        names.take(suffix.len()).eq(suffix.iter().rev().copied())
    }
}

impl Call {
    /// Returns `None` for an argument that is absent or `undefined`.
    pub fn get_argument(&self, index: usize) -> Option<&Value> {
        self.arguments.get(index).filter(|value| value.is_defined())
    }

    /// Returns the call on whose result this one is a method call.
    pub fn get_receiver(&self) -> Option<CallId> {
        match self.callee.root {
            Root::Call(id) if self.callee.path.len() == 1 => Some(id),
            _ => None,
        }
    }
}

impl Kind {
    pub fn into_value(self, span: Span) -> Value {
        Value { kind: self, span }
    }

    pub fn from_text(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl Value {
    /// Whether the value depends on a runtime value.
    pub fn is_unresolved(&self) -> bool {
        matches!(
            self.kind,
            Kind::Reference(_)
                | Kind::Concatenation(_)
                | Kind::Conditional(_)
                | Kind::Fallback(_)
                | Kind::Operation(..)
                | Kind::Unknown
        )
    }

    /// Returns the operands of a concatenation, a conditional, a fallback or an operation.
    pub fn get_operands(&self) -> &[Self] {
        match &self.kind {
            Kind::Concatenation(operands) | Kind::Operation(_, operands) => operands,
            Kind::Conditional(operands) => &**operands,
            Kind::Fallback(operands) => &**operands,
            _ => &[],
        }
    }

    /// Returns the value as JavaScript converts it to a boolean, or `None` if that is unresolved.
    pub fn to_truthiness(&self) -> Option<bool> {
        match &self.kind {
            Kind::Undefined => Some(false),
            Kind::Boolean(value) => Some(*value),
            Kind::Number(number) => Some(*number != 0.0 && !number.is_nan()),
            Kind::String(text) => Some(!text.is_empty()),
            Kind::Concatenation(parts) => {
                let is_literal = |part: &Self| part.as_str().is_some_and(|text| !text.is_empty());
                parts.iter().any(is_literal).then_some(true)
            }
            _ => (!self.is_unresolved()).then_some(true),
        }
    }

    /// Returns the property `name` if it is a constant string.
    pub fn get_str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.kind, Kind::Undefined)
    }

    /// Returns the right operand of a `Fallback`, or else the value itself.
    pub fn skip_fallbacks(&self) -> &Self {
        match &self.kind {
            Kind::Fallback(operands) => operands[1].skip_fallbacks(),
            _ => self,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match &self.skip_fallbacks().kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Returns an object's properties that are not `undefined`.
    pub fn iter_properties(&self) -> impl Iterator<Item = &Property> {
        let properties = self
            .as_object()
            .into_iter()
            .flat_map(|object| &object.properties);
        properties.filter(|property| property.value.is_defined())
    }

    /// Returns `None` if the value is not an object, or the property is absent or `undefined`.
    pub fn get_property(&self, name: &str) -> Option<&Property> {
        self.iter_properties()
            .find(|property| &*property.name == name)
    }

    /// Returns the value of `get_property`.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.get_property(name).map(|property| &property.value)
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        match &self.skip_fallbacks().kind {
            Kind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self.kind {
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.kind {
            Kind::Boolean(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_reference(&self) -> Option<&Reference> {
        match &self.kind {
            Kind::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    /// Returns the call whose result is the value.
    pub fn as_call(&self) -> Option<CallId> {
        match self.as_reference()? {
            Reference {
                root: Root::Call(id),
                path,
            } if path.is_empty() => Some(*id),
            _ => None,
        }
    }

    /// Returns a string, number or boolean as JavaScript converts it to text.
    pub fn format_scalar(&self) -> Option<String> {
        match &self.kind {
            Kind::String(text) => Some(text.to_string()),
            Kind::Number(number) => Some(number.to_string()),
            Kind::Boolean(value) => Some(value.to_string()),
            _ => None,
        }
    }
}
