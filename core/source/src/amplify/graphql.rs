//! Parses GraphQL files, and groups them into the schemas of APIs.

use super::models::add_models;
use super::schema::{Directive, FieldDefinition, Schema, TypeDefinition};
use crate::builder::ModelBuilder;
use crate::{DiagnosticKind, SourceFiles, SourceLocation};
use apollo_parser::Parser;
use apollo_parser::cst::{self, CstNode};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const MAX_NESTING_DEPTH: usize = 32;
/// Field directives of Graphcool and Grafbase, whose `@model` is not a DynamoDB table.
const FOREIGN_DIRECTIVES: [&str; 3] = ["isUnique", "unique", "relation"];

struct DocumentReader<'a> {
    path: &'a str,
    newline_offsets: Vec<usize>,
}

fn get_name(name: Option<cst::Name>) -> String {
    name.map(|name| name.text().to_string()).unwrap_or_default()
}

fn convert_value(value: Option<cst::Value>) -> Value {
    match value {
        Some(cst::Value::StringValue(text)) => String::from(text).into(),
        Some(cst::Value::EnumValue(value)) => get_name(value.name()).into(),
        Some(cst::Value::ListValue(list)) => list.values().map(Some).map(convert_value).collect(),
        Some(cst::Value::ObjectValue(object)) => object
            .object_fields()
            .map(|field| (get_name(field.name()), convert_value(field.value())))
            .collect(),
        _ => Value::Null,
    }
}

impl DocumentReader<'_> {
    fn locate_offset(&self, offset: usize) -> SourceLocation {
        let line_index = self.newline_offsets.partition_point(|end| *end < offset);
        SourceLocation {
            file: self.path.to_owned(),
            line: line_index as u32 + 1,
        }
    }

    fn locate_name(&self, name: Option<cst::Name>) -> SourceLocation {
        self.locate_offset(name.map_or(0, |name| name.syntax().text_range().start().into()))
    }

    fn read_directives(&self, directives: Option<cst::Directives>) -> Vec<Directive> {
        let read_directive = |directive: cst::Directive| Directive {
            name: get_name(directive.name()),
            arguments: (directive.arguments().iter())
                .flat_map(cst::Arguments::arguments)
                .map(|argument| (get_name(argument.name()), convert_value(argument.value())))
                .collect(),
            location: self.locate_name(directive.name()),
        };
        let directives = directives.iter().flat_map(cst::Directives::directives);
        directives.map(read_directive).collect()
    }

    fn read_field(&self, definition: cst::FieldDefinition) -> FieldDefinition {
        let mut field_type = definition.ty();
        let mut field = FieldDefinition {
            name: get_name(definition.name()),
            is_required: matches!(field_type, Some(cst::Type::NonNullType(_))),
            directives: self.read_directives(definition.directives()),

            ..FieldDefinition::default()
        };
        while let Some(outer) = field_type {
            field_type = match outer {
                cst::Type::NonNullType(inner) => (inner.named_type().map(cst::Type::NamedType))
                    .or(inner.list_type().map(cst::Type::ListType)),
                cst::Type::ListType(list) => {
                    field.is_list = true;
                    list.ty()
                }
                cst::Type::NamedType(named) => {
                    field.type_name = get_name(named.name());
                    None
                }
            };
        }
        field
    }

    fn read_type(
        &self,
        name: Option<cst::Name>,
        directives: Option<cst::Directives>,
        fields: Option<cst::FieldsDefinition>,
    ) -> TypeDefinition {
        let fields = fields.iter().flat_map(|list| list.field_definitions());
        TypeDefinition {
            name: get_name(name.clone()),
            directives: self.read_directives(directives),
            fields: fields.map(|field| self.read_field(field)).collect(),
            location: self.locate_name(name),
        }
    }
}

/// Adds the definitions in `text` to `schema`, and its type extensions to `extensions`.
fn parse_document(
    path: &str,
    text: &str,
    schema: &mut Schema,
    extensions: &mut Vec<TypeDefinition>,
    builder: &mut ModelBuilder,
) {
    let reader = DocumentReader {
        path,
        newline_offsets: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
    };
    let tree = Parser::new(text).recursion_limit(MAX_NESTING_DEPTH).parse();
    if let Some(error) = tree.errors().next() {
        let kind = match error.is_limit() {
            true => DiagnosticKind::LimitExceeded,
            false => DiagnosticKind::SyntaxError,
        };
        // A file that contains only comments is also a parse error.
        if text.contains('{') {
            builder.add_diagnostic(kind, error.message(), reader.locate_offset(error.index()));
        }
        return;
    }
    builder.model.parsed_files.push(path.to_owned());
    for definition in tree.document().definitions() {
        match definition {
            cst::Definition::ObjectTypeDefinition(node) => {
                let fields = node.fields_definition();
                (schema.types).push(reader.read_type(node.name(), node.directives(), fields));
            }
            cst::Definition::ObjectTypeExtension(node) => {
                let fields = node.fields_definition();
                extensions.push(reader.read_type(node.name(), node.directives(), fields));
            }
            cst::Definition::EnumTypeDefinition(node) => {
                let values = (node.enum_values_definition().iter())
                    .flat_map(|list| list.enum_value_definitions())
                    .filter_map(|value| Some(get_name(value.enum_value()?.name())))
                    .collect();
                schema.enums.insert(get_name(node.name()), values);
            }
            _ => {}
        }
    }
}

/// Returns the enclosing directory named `schema`, with a final `/`. Its files form one schema.
fn find_schema_directory(path: &str) -> Option<&str> {
    let (start, name) = (path.rmatch_indices("schema/"))
        .find(|(start, _)| *start == 0 || path[..*start].ends_with('/'))?;
    Some(&path[..start + name.len()])
}

/// Reads the schemas that contain `paths`.
pub fn read_graphql(files: &dyn SourceFiles, paths: &[String], builder: &mut ModelBuilder) {
    if paths.is_empty() {
        return;
    }
    let all_paths: BTreeSet<String> = files.list_paths().into_iter().collect();
    let read_json = |path: String| {
        let text = files.read_text(&path)?;
        serde_json::from_str::<Value>(&text).ok()
    };
    // Amplify keeps a copy of the deployed schema in `#current-cloud-backend`.
    let roots: BTreeSet<&str> = (paths.iter())
        .filter(|path| !path.contains("#current-cloud-backend/"))
        .map(|path| find_schema_directory(path).unwrap_or(path))
        .collect();
    for root in roots {
        let mut schema = Schema::default();
        let mut extensions = Vec::new();
        let members = (all_paths.range(root.to_owned()..))
            .take_while(|path| path.starts_with(root))
            .filter(|path| path.ends_with(".graphql") || path.ends_with(".gql"));
        for path in members {
            if let Some(text) = files.read_text(path) {
                parse_document(path, &text, &mut schema, &mut extensions, builder);
            }
        }
        let types = schema.types.iter().enumerate();
        let type_indexes: BTreeMap<String, usize> = types
            .map(|(index, definition)| (definition.name.clone(), index))
            .collect();
        for extension in extensions {
            if let Some(index) = type_indexes.get(&extension.name) {
                schema.types[*index].fields.extend(extension.fields);
                schema.types[*index].directives.extend(extension.directives);
            }
        }
        let is_foreign = (schema.types.iter())
            .flat_map(|definition| &definition.fields)
            .flat_map(|field| &field.directives)
            .any(|directive| FOREIGN_DIRECTIVES.contains(&directive.name.as_str()));
        if is_foreign {
            continue;
        }
        let api_end = (root.trim_end_matches('/').rfind('/')).map_or(0, |index| index + 1);
        schema.parameters =
            read_json(format!("{}parameters.json", &root[..api_end])).unwrap_or_default();
        schema.project_settings = (root.rfind("backend/api/"))
            .and_then(|end| read_json(format!("{}cli.json", &root[..end])))
            .unwrap_or_default();
        add_models(&schema, builder);
    }
}
