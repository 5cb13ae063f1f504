//! The type definitions of one API, and its project's settings.

use crate::SourceLocation;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Schema {
    pub types: Vec<TypeDefinition>,
    /// The values of each enum, by its name.
    pub enums: BTreeMap<String, Vec<String>>,
    /// `amplify/cli.json`, or null.
    pub project_settings: Value,
    /// The API's `parameters.json`, or null.
    pub parameters: Value,
}

#[derive(Default)]
pub struct TypeDefinition {
    pub name: String,
    pub directives: Vec<Directive>,
    pub fields: Vec<FieldDefinition>,
    pub location: SourceLocation,
}

#[derive(Default)]
pub struct FieldDefinition {
    pub name: String,
    /// For a list, the type of its elements.
    pub type_name: String,
    pub is_list: bool,
    pub is_required: bool,
    pub directives: Vec<Directive>,
}

pub struct Directive {
    pub name: String,
    /// An object. Enum values are strings.
    pub arguments: Value,
    pub location: SourceLocation,
}

impl Schema {
    /// Returns a feature flag of the GraphQL transformer, or `None` if `cli.json` was not found. A
    /// flag that the file lacks is off, since the project predates it.
    pub fn get_feature_flag(&self, lowercase_name: &str) -> Option<bool> {
        fn find_member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
            let mut members = object.as_object()?.iter();
            Some(members.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
        }
        let features = self.project_settings.get("features")?;
        let flag = find_member(features, "graphqltransformer")
            .and_then(|flags| find_member(flags, lowercase_name));
        Some(flag.is_some_and(|flag| flag == true))
    }
}

impl TypeDefinition {
    pub fn find_directive(&self, name: &str) -> Option<&Directive> {
        self.directives.iter().find(|other| other.name == name)
    }

    pub fn is_model(&self) -> bool {
        self.find_directive("model").is_some()
    }
}

impl FieldDefinition {
    pub fn find_relation(&self) -> Option<&Directive> {
        let names = ["hasOne", "hasMany", "belongsTo", "manyToMany", "connection"];
        let mut directives = self.directives.iter();
        directives.find(|directive| names.contains(&directive.name.as_str()))
    }
}

impl Directive {
    pub fn get_text(&self, argument: &str) -> Option<&str> {
        self.arguments[argument].as_str()
    }

    /// GraphQL coerces one value to a list of it.
    pub fn get_list(&self, argument: &str) -> &[Value] {
        match &self.arguments[argument] {
            Value::Null => &[],
            Value::Array(elements) => elements,
            value => std::slice::from_ref(value),
        }
    }

    pub fn get_names(&self, argument: &str) -> Vec<String> {
        let names = self.get_list(argument).iter().filter_map(Value::as_str);
        names.map(str::to_owned).collect()
    }
}
