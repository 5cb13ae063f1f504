//! Converts the `a.schema({…})` of Amplify Gen 2 to the equivalent GraphQL type definitions.

use super::models::add_models;
use super::names::uppercase_initial;
use super::schema::{Directive, FieldDefinition, Schema, TypeDefinition};
use crate::DiagnosticKind;
use crate::builder::ModelBuilder;
use crate::javascript::{Call, Kind, Property, Reference, Root, Script, Value};
use serde_json::{Value as Json, json};
use std::rc::Rc;

/// The GraphQL type of each field builder that does not give a string.
const FIELD_TYPES: [(&str, &str); 7] = [
    ("integer", "Int"),
    ("float", "Float"),
    ("boolean", "Boolean"),
    ("datetime", "AWSDateTime"),
    ("timestamp", "AWSTimestamp"),
    ("json", "AWSJSON"),
    ("customType", "AWSJSON"),
];

/// Returns the chain of method calls whose result is `value`, from first to last.
fn list_chained_calls(script: &Script, value: &Value) -> Vec<Rc<Call>> {
    let last = value.as_call().map(|id| script.get_call(id));
    let get_previous = |call: &Rc<Call>| call.get_receiver().map(|id| script.get_call(id));
    let mut calls: Vec<Rc<Call>> = std::iter::successors(last, get_previous).collect();
    calls.reverse();
    calls
}

struct SchemaReader<'a, 'b, 'c> {
    script: &'a mut Script<'c>,
    builder: &'a mut ModelBuilder<'b>,
    schema: Schema,
}

impl SchemaReader<'_, '_, '_> {
    /// Returns null, and reports the argument, if it is not a string or a list of strings.
    fn read_argument(&mut self, call: &Call, index: usize) -> Json {
        let Some(value) = call.get_argument(index) else {
            return Json::Null;
        };
        let names: Option<Json> = match value.as_array() {
            Some(elements) => elements.iter().map(Value::as_str).collect(),
            None => value.as_str().map(Json::from),
        };
        if names.is_none() {
            (self.script).report_diagnostic(
                DiagnosticKind::UnresolvedDeclaration,
                value.span,
                self.builder,
            );
        }
        names.unwrap_or_default()
    }

    fn create_directive(&self, name: &str, arguments: Json, call: &Call) -> Directive {
        // A chained call starts where its chain does, so its argument has the more exact line.
        let span = call.get_argument(0).map_or(call.span, |first| first.span);
        Directive {
            name: name.to_owned(),
            arguments,
            location: self.script.locate_span(span),
        }
    }

    fn add_enum(&mut self, name: &str, call: &Call) {
        let values = call.get_argument(0).and_then(Value::as_array);
        let values = values.unwrap_or_default().iter().map(Value::format_scalar);
        let values: Option<Vec<String>> = values.collect();
        (self.schema.enums).insert(name.to_owned(), values.unwrap_or_default());
    }

    fn read_field(&mut self, model_name: &str, property: &Property) -> FieldDefinition {
        let mut field = FieldDefinition {
            name: property.name.to_string(),
            ..FieldDefinition::default()
        };
        for call in list_chained_calls(self.script, &property.value) {
            match call.callee.get_name() {
                "required" => field.is_required = true,
                "array" => (field.is_list, field.is_required) = (true, false),
                "enum" => {
                    field.type_name = format!("{model_name}{}", uppercase_initial(&field.name));
                    self.add_enum(&field.type_name, &call);
                }
                name @ ("ref" | "hasOne" | "hasMany" | "belongsTo") => {
                    let type_name = self.read_argument(&call, 0);
                    field.type_name = type_name.as_str().unwrap_or_default().to_owned();
                    field.is_list = name == "hasMany";
                    let arguments = json!({ "references": self.read_argument(&call, 1) });
                    (field.directives).push(self.create_directive(name, arguments, &call));
                }
                name => {
                    if let Some((_, type_name)) = FIELD_TYPES.iter().find(|entry| entry.0 == name) {
                        field.type_name = (*type_name).to_owned();
                    }
                }
            }
        }
        field
    }

    /// Returns the partition key's field and the `@index` of `index("field").sortKeys([…])…`.
    fn read_index(&mut self, model_name: &str, value: &Value) -> Option<(Json, Directive)> {
        let calls = list_chained_calls(self.script, value);
        let field = self.read_argument(calls.first()?, 0);
        let mut directive = self.create_directive("index", json!({}), &calls[0]);
        for call in &calls[1..] {
            let argument = self.read_argument(call, 0);
            let arguments = &mut directive.arguments;
            match call.callee.get_name() {
                "sortKeys" => arguments["sortKeyFields"] = argument,
                "projection" => {
                    let names = self.read_argument(call, 1);
                    arguments["projection"] =
                        json!({ "type": argument, "nonKeyAttributes": names });
                }
                name => arguments[name] = argument,
            }
        }
        if directive.arguments.get("queryField").is_none() {
            let mut names = vec![field.as_str()?.to_owned()];
            names.extend(directive.get_names("sortKeyFields"));
            let names: Vec<String> = names.iter().map(|name| uppercase_initial(name)).collect();
            let query_name = format!(
                "list{}By{}",
                uppercase_initial(model_name),
                names.join("And")
            );
            directive.arguments["queryField"] = json!(query_name);
        }
        Some((field, directive))
    }

    /// Returns the directives that a method of a model adds, each with the name of its field.
    fn read_keys(&mut self, model_name: &str, call: &Call) -> Vec<(Json, Directive)> {
        match (call.callee.get_name(), call.get_argument(0)) {
            ("identifier", _) => {
                let names = self.read_argument(call, 0);
                let arguments =
                    json!({ "sortKeyFields": names.as_array().and_then(|all| all.get(1..)) });
                vec![(
                    names[0].clone(),
                    self.create_directive("primaryKey", arguments, call),
                )]
            }
            ("secondaryIndexes", Some(callback)) => {
                let index_builder = Value {
                    kind: Kind::Reference(Reference {
                        root: Root::Global,
                        path: vec!["index".into()],
                    }),
                    span: callback.span,
                };
                let list = self.script.call_function(callback, &[index_builder]);
                let elements = list.as_array().unwrap_or(std::slice::from_ref(&list));
                let read_element = |element: &Value| {
                    let index = self.read_index(model_name, element);
                    if index.is_none() {
                        let kind = DiagnosticKind::UnresolvedDeclaration;
                        self.script
                            .report_diagnostic(kind, element.span, self.builder);
                    }
                    index
                };
                elements.iter().filter_map(read_element).collect()
            }
            _ => Vec::new(),
        }
    }

    fn read_type(&mut self, property: &Property) {
        let calls = list_chained_calls(self.script, &property.value);
        let Some(first) = calls.first() else {
            let kind = DiagnosticKind::UnresolvedDeclaration;
            return self
                .script
                .report_diagnostic(kind, property.value.span, self.builder);
        };
        let mut definition = TypeDefinition {
            name: property.name.to_string(),
            location: self.script.locate_span(property.span),
            ..TypeDefinition::default()
        };
        match (first.callee.get_name(), first.get_argument(0)) {
            ("enum", _) => return self.add_enum(&property.name, first),
            ("model", Some(fields)) => {
                (definition.directives).push(self.create_directive("model", json!({}), first));
                definition.fields = (fields.iter_properties())
                    .map(|field| self.read_field(&property.name, field))
                    .collect();
            }
            _ => {}
        }
        for call in &calls[1..] {
            for (name, directive) in self.read_keys(&property.name, call) {
                match definition
                    .fields
                    .iter_mut()
                    .find(|field| name == field.name)
                {
                    Some(field) => field.directives.push(directive),
                    // A generated field, such as `createdAt`.
                    None => definition
                        .fields
                        .extend(name.as_str().map(|name| FieldDefinition {
                            name: name.to_owned(),

                            directives: vec![directive],
                            ..FieldDefinition::default()
                        })),
                }
            }
        }
        self.schema.types.push(definition);
    }
}

/// Schemas form one API, as with `a.combine`, until one repeats the name of a type.
pub fn read_typescript_schemas(script: &mut Script, builder: &mut ModelBuilder) {
    let calls = script.list_calls();
    let mut reader = SchemaReader {
        script,
        builder,
        schema: Schema::default(),
    };
    for call in calls {
        let is_amplify = (call.callee.get_module_specifier())
            .is_some_and(|name| name.starts_with("@aws-amplify/"));
        let is_schema = is_amplify && call.callee.ends_with(&["a", "schema"]);
        let Some(types) = call.get_argument(0).filter(|_| is_schema) else {
            continue;
        };
        if (reader.schema.types.iter()).any(|other| types.get(&other.name).is_some()) {
            add_models(&std::mem::take(&mut reader.schema), reader.builder);
        }
        for property in types.iter_properties() {
            reader.read_type(property);
        }
    }
    add_models(&reader.schema, reader.builder);
}
