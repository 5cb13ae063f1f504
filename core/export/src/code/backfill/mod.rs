//! Generates the backfill script of a migration: the target design's key builders, a mapping for
//! each entity, and the runtime files of this directory.

mod patterns;

use super::dialect::{FunctionBody, build_string_list};
use super::expression::{CodeExpression, CodeType};
use super::function::{GeneratedFunction, Parameter};
use super::items::{GeneratedEntity, build_segments, list_required_fields};
use super::object_writes::get_storage_class_name;
use super::runtime::{RuntimeLibrary, collect_identifiers};
use super::{CodeDialect, CodeGenerator};
use crate::ExportKind;
use crate::layout::{SourceNode, quote_string, to_single_line};
use crate::migration::Migration;
use crate::schema::TableSchema;
use keyheat_engine::keys::{KeyTemplate, Placeholder, TemplateFunction};
use keyheat_engine::plan::StoredEntity;
use keyheat_engine::units::{FieldId, OpsPerSecond};
use keyheat_messages::msg;
use keyheat_scenario::Diagnostic;
use patterns::{build_key_regex, collect_literals, get_capture_name};

/// The attribute name under which the runtime holds an object's key.
const OBJECT_KEY: &str = "key";
/// The number of items for each scan segment, within the range of `SEGMENT_COUNTS`.
const SEGMENT_ITEM_COUNT: f64 = 10_000.0;
const SEGMENT_COUNTS: (f64, f64) = (16.0, 4096.0);

/// Returns the imports and the definitions of the runtime.
fn load_runtime(dialect: CodeDialect, has_tables: bool) -> (String, String) {
    let sources = dialect.select_by_dialect(
        [
            include_str!("script.py"),
            include_str!("table.py"),
            include_str!("bucket.py"),
        ],
        [
            include_str!("script.ts"),
            include_str!("table.ts"),
            include_str!("bucket.ts"),
        ],
    );
    let (mut imports, mut definitions) = (Vec::new(), Vec::new());
    for source in [sources[0], sources[if has_tables { 1 } else { 2 }]] {
        // The first paragraph is a comment about the file, and the second has the imports.
        let mut paragraphs = source.splitn(3, "\n\n").skip(1);
        imports.extend(paragraphs.next());
        definitions.extend(paragraphs.next().map(str::trim_start));
    }
    (
        imports.join("\n") + "\n",
        definitions.join(dialect.select_by_dialect("\n\n", "\n")),
    )
}

fn push_distinct(names: &mut Vec<String>, name: &str) {
    if names.iter().all(|other| other != name) {
        names.push(name.to_owned());
    }
}

/// The names of the values from which the target design's keys are computed.
#[derive(Default)]
struct KeyInputs {
    all: Vec<String>,
    required: Vec<String>,
}

struct BackfillGenerator<'a> {
    migration: &'a Migration<'a>,
    generator: &'a CodeGenerator<'a>,
}

impl<'a> BackfillGenerator<'a> {
    fn get_source_entity(&self, entity: &GeneratedEntity) -> &'a StoredEntity {
        (self.migration.source.get_workload()).get_base_entity(entity.stored_entity.entity)
    }

    /// Returns the source design's primary key attributes or object key, with their templates.
    fn list_source_keys(&self, entity: &GeneratedEntity) -> Vec<(&'a str, &'a KeyTemplate)> {
        let stored = self.get_source_entity(entity);
        match self.migration.source.find_schema(stored.entity) {
            Some(schema) => (schema.get_table().iter_key_attributes())
                .filter_map(|key| Some((key.name.as_str(), key.find_template(stored.entity)?)))
                .collect(),
            None => vec![(OBJECT_KEY, &stored.key_schema.pk)],
        }
    }

    /// Returns the capture name of `placeholder`, if the old object key has the same text and the
    /// text is not a field's value.
    fn find_captured_text(
        &self,
        entity: &GeneratedEntity,
        placeholder: &Placeholder,
    ) -> Option<String> {
        let stored = self.get_source_entity(entity);
        (stored.key_schema.pk.iter_placeholders())
            .find(|old| old.id == placeholder.id && get_capture_name(stored, old) == old.text)
            .map(|old| old.text.clone())
    }

    fn generate_object_key_builder(&self, entity: &GeneratedEntity) -> String {
        let (generator, dialect) = (self.generator, self.generator.dialect);
        let get_field = |field_index: FieldId| {
            let field = &entity.fields[field_index];
            let name = &field.column.name;
            let access = dialect.format_member_access("fields", name);
            let absence_condition = dialect.select_by_dialect(
                format!("{} not in fields", quote_string(name)),
                generator.format_absence_check(&access),
            );
            let mut value = generator
                .attach_parsed_time(&field.column, CodeExpression::new(access, field.kind));
            value.absence_condition = field.is_optional.then_some(absence_condition);
            value
        };
        let template = &entity.stored_entity.key_schema.pk;
        let segments = build_segments(template, |placeholder| {
            Some(match self.find_captured_text(entity, placeholder) {
                Some(name) => CodeExpression::new(
                    dialect.format_member_access("fields", &name),
                    CodeType::Text,
                ),
                None => generator.translate_placeholder(placeholder, &get_field),
            })
        });
        let mut body = FunctionBody::new(dialect);
        let key = generator.build_concatenation(&segments).code;
        body.write_return_statement(SourceNode::new_object([
            dialect.build_object_entry(OBJECT_KEY, key)
        ]));
        GeneratedFunction {
            name: entity.key_builder.clone(),
            doc: template.to_source(),
            parameters: vec![Parameter::new("fields", "Fields")],
            return_type: "Fields".to_owned(),
            is_async: false,
            body,
        }
        .to_source()
    }

    fn list_key_inputs(&self, entity: &GeneratedEntity) -> KeyInputs {
        let mut inputs = KeyInputs::default();
        let mut add_input = |name: &str, is_required: bool| {
            push_distinct(&mut inputs.all, name);
            if is_required {
                push_distinct(&mut inputs.required, name);
            }
        };
        let id = entity.stored_entity.entity;
        let stores = self.generator.workload.stores.iter();
        for stored in stores.filter_map(|store| store.find_stored_entity(id)) {
            let mut fields = Vec::new();
            for placeholder in stored.key_schema.iter_placeholders() {
                match (self.find_captured_text(entity, placeholder))
                    .filter(|_| entity.schema.is_none())
                {
                    Some(name) => add_input(&name, true),
                    None => {
                        fields.extend(placeholder.field);
                        fields.extend(list_required_fields(std::iter::once(placeholder)));
                    }
                }
            }
            fields.extend(stored.key_schema.conditions.iter().map(|(field, _)| *field));
            for field in fields.into_iter().map(|field| &entity.fields[field]) {
                add_input(&field.column.name, !field.is_optional);
            }
        }
        if entity.schema.is_some() && self.migration.is_copied(id) {
            // A copy lacks the old key attributes, so it must have the fields that they encode.
            for field in list_required_fields(
                self.get_source_entity(entity)
                    .key_schema
                    .iter_placeholders(),
            ) {
                add_input(&entity.fields[field].column.name, true);
            }
        }
        inputs
    }

    /// Returns the attributes that the script computes, and those that a copy omits.
    fn list_changed_attributes(&self, entity: &GeneratedEntity) -> [Vec<String>; 2] {
        let id = entity.stored_entity.entity;
        let list_computed = |schema: &TableSchema| -> Vec<String> {
            (schema.list_key_attributes().into_iter())
                .filter(|key| key.is_added && key.find_template(id).is_some())
                .map(|key| key.name.clone())
                .chain(schema.discriminator.clone())
                .collect()
        };
        let migration = self.migration;
        let (Some(old), Some(new), Some(change)) = (
            migration.source.find_schema(id),
            entity.schema,
            migration.find_table_change(id),
        ) else {
            return [vec![OBJECT_KEY.to_owned()], Vec::new()];
        };
        let mut computed = list_computed(new);
        if !migration.is_copied(id) {
            computed.retain(|name| change.added_attributes.contains(name));
            return [computed, Vec::new()];
        }
        let mut removed = list_computed(old);
        removed.retain(|name| entity.fields.iter().all(|field| field.column.name != *name));
        [computed, removed]
    }

    fn build_mapping(&self, entity: &GeneratedEntity) -> SourceNode {
        let (migration, dialect) = (self.migration, self.generator.dialect);
        let id = entity.stored_entity.entity;
        let stored = self.get_source_entity(entity);
        let to_list = |names: &[String]| build_string_list(names.iter().map(String::as_str));
        let keys = self.list_source_keys(entity);
        let patterns = keys.iter().map(|(attribute, template)| {
            let names: Vec<String> = (template.iter_placeholders())
                .map(|placeholder| get_capture_name(stored, placeholder))
                .collect();
            SourceNode::new_object([
                dialect.build_object_entry("attribute", quote_string(attribute)),
                dialect
                    .build_object_entry("regex", quote_string(&build_key_regex(stored, template))),
                dialect.build_object_entry("groups", to_list(&names)),
            ])
        });
        let literal_length: usize = (keys.iter())
            .map(|(_, template)| collect_literals(template).len())
            .sum();
        let types = entity.fields.iter().map(|field| {
            let type_code = match field.kind {
                CodeType::Binary => "B",
                kind if kind.is_text() => "S",
                _ => "N",
            };
            dialect.build_object_entry(&field.column.name, quote_string(type_code))
        });
        let inputs = self.list_key_inputs(entity);
        let [computed, removed] = self.list_changed_attributes(entity);
        let discriminator =
            (migration.source.find_schema(id)).and_then(|schema| schema.discriminator.as_deref());
        let name = &entity.get_sample().name;
        let mut entries: Vec<(&str, SourceNode)> = vec![
            ("name", quote_string(name).into()),
            (
                "source",
                quote_string(&migration.get_source_name(id)).into(),
            ),
            (
                "target",
                quote_string(&migration.get_target_name(id)).into(),
            ),
            (
                "discriminator",
                quote_string(discriminator.unwrap_or_default()).into(),
            ),
            ("patterns", SourceNode::new_list(patterns)),
            ("specificity", literal_length.to_string().into()),
            ("types", SourceNode::new_object(types)),
            ("inputs", to_list(&inputs.all)),
            ("required", to_list(&inputs.required)),
            ("computed", to_list(&computed)),
            ("removed", to_list(&removed)),
        ];
        let builder = match migration.target.context.design.as_bucket() {
            Some(bucket) => {
                let class = get_storage_class_name(bucket.get_storage_policy(name).class);
                entries.push(("storage", quote_string(class.unwrap_or("STANDARD")).into()));
                &entity.key_builder
            }
            None => &entity.item_builder,
        };
        entries.push(("build", builder.into()));
        SourceNode::new_object(
            (entries.into_iter()).map(|(key, value)| dialect.build_object_entry(key, value)),
        )
    }

    /// Returns the types of the primary key attributes of each table or bucket.
    fn build_key_types(&self, entities: &[GeneratedEntity]) -> SourceNode {
        let (migration, dialect) = (self.migration, self.generator.dialect);
        let mut names = Vec::new();
        let mut stores = Vec::new();
        for id in entities.iter().map(|entity| entity.stored_entity.entity) {
            for (name, side) in [
                (migration.get_source_name(id), &migration.source),
                (migration.get_target_name(id), &migration.target),
            ] {
                let keys: Vec<(&str, &str)> = match side.find_schema(id) {
                    Some(schema) => (schema.get_table().iter_key_attributes())
                        .map(|key| (key.name.as_str(), key.get_type_code()))
                        .collect(),
                    None => vec![(OBJECT_KEY, "S")],
                };
                if !names.contains(&name) {
                    let pairs = (keys.into_iter())
                        .map(|(name, type_code)| build_string_list([name, type_code]));
                    stores.push(dialect.build_object_entry(&name, SourceNode::new_list(pairs)));
                    names.push(name);
                }
            }
        }
        SourceNode::new_object(stores)
    }

    fn generate_constants(&self, entities: &[GeneratedEntity], rate: OpsPerSecond) -> String {
        let dialect = self.generator.dialect;
        let get_shard_count = |placeholder: &Placeholder| match placeholder.functions.first() {
            Some(TemplateFunction::Random(counts)) => Some(counts.default_count),
            _ => None,
        };
        let shard_count = (self.generator.workload.stores.iter())
            .flat_map(|store| &store.stored_entities)
            .flat_map(|stored| stored.key_schema.iter_placeholders())
            .filter_map(get_shard_count)
            .max();
        let item_count = (self.migration).count_items(&self.migration.list_scanned_entities());
        let segment_count =
            (item_count / SEGMENT_ITEM_COUNT).clamp(SEGMENT_COUNTS.0, SEGMENT_COUNTS.1);
        let mappings = entities.iter().map(|entity| self.build_mapping(entity));
        let constants: [(&str, SourceNode); 5] = [
            ("DEFAULT_RATE", rate.0.to_string().into()),
            (
                "DEFAULT_SEGMENT_COUNT",
                segment_count.ceil().to_string().into(),
            ),
            (
                "MAX_SHARD_COUNT",
                shard_count.unwrap_or(0).to_string().into(),
            ),
            (
                dialect.select_by_dialect(
                    "PRIMARY_KEYS: dict[str, list[list[str]]]",
                    "PRIMARY_KEYS: Record<string, [string, string][]>",
                ),
                self.build_key_types(entities),
            ),
            (
                dialect.select_by_dialect(
                    "ENTITIES: list[EntityMapping]",
                    "ENTITIES: EntityMapping[]",
                ),
                SourceNode::new_list(mappings),
            ),
        ];
        let (keyword, terminator) = dialect.select_by_dialect(("", ""), ("export const ", ";"));
        let format_constant = |(name, value): (&str, SourceNode)| {
            value
                .with_affixes(&format!("{keyword}{name} = "), terminator)
                .format_lines(dialect.to_syntax(), 0)
        };
        constants.map(format_constant).concat()
    }

    fn format_header_comment(&self, imports: &str) -> String {
        let (migration, dialect) = (self.migration, self.generator.dialect);
        let packages = match (dialect, migration.tables.is_empty()) {
            (CodeDialect::Python, _) if imports.contains("import mmh3") => "pip install boto3 mmh3",
            (CodeDialect::Python, _) => "pip install boto3",
            (_, true) => "npm install @aws-sdk/client-s3",
            (_, false) => {
                "npm install @aws-sdk/client-dynamodb @aws-sdk/lib-dynamodb @aws-sdk/util-dynamodb"
            }
        };
        let heading = msg!(
            "migration-script-heading",
            source = &migration.source.context.design.name,
            target = &migration.target.context.design.name
        );
        let prefix = dialect.select_by_dialect("#", "//");
        // Python parses an encoding declaration on lines 1 and 2, so the designs' names follow them.
        let lines = [
            heading,
            msg!("migration-script-usage"),
            msg!("migration-script-warning"),
        ]
        .map(|line| {
            format!(
                "{prefix} {}\n",
                to_single_line(&self.generator.format_message(line))
            )
        });
        format!("{prefix} {packages}\n{prefix}\n{}", lines.concat())
    }
}

/// Generates the export `kind`, which is a backfill script. `rate` is its default items per second.
pub(crate) fn generate_backfill(
    migration: &Migration,
    kind: ExportKind,
    rate: OpsPerSecond,
) -> Result<String, Diagnostic> {
    let dialect = match kind {
        ExportKind::Backfill => CodeDialect::Python,
        _ => CodeDialect::TypeScript,
    };
    let context = migration.target.context;
    let (imports, runtime_source) = load_runtime(dialect, !migration.tables.is_empty());
    let top_level: Vec<&str> = (imports.lines())
        .chain(runtime_source.lines().filter(|line| !line.starts_with(' ')))
        .collect();
    let runtime_names = collect_identifiers(&top_level.join("\n"));
    let mut library = RuntimeLibrary::from_dialect(dialect);
    let generator = CodeGenerator::new(context, dialect, &migration.target.schemas, &library);
    for name in &runtime_names {
        generator.names.borrow_mut().reserve_name(name);
    }
    // The runtime replaces the random functions with ones that are seeded by an item's key.
    library.remove_imports(&runtime_names);

    let mut entities: Vec<GeneratedEntity> = (migration.list_scanned_entities().into_iter())
        .map(|entity| GeneratedEntity::new(&generator, generator.workload.get_base_entity(entity)))
        .collect();
    for entity in &mut entities {
        entity.allocate_variable_names(&generator);
    }
    let backfill = BackfillGenerator {
        migration,
        generator: &generator,
    };
    let mut definitions = Vec::new();
    for entity in &entities {
        definitions.extend(match entity.schema {
            Some(schema) => generator.generate_entity_definitions(entity, schema),
            None => vec![backfill.generate_object_key_builder(entity)],
        });
    }
    let shared_functions = generator.shared_functions.take();
    definitions.extend(shared_functions.into_iter().map(|(_, source)| source));
    definitions.extend(generator.generate_time_formatter());
    if let Some(cause) = generator.first_error.get() {
        return Err(Diagnostic::new(context.design.path.clone(), cause.clone()));
    }
    let (library_header, helpers) = library.resolve_dependencies(&definitions.concat());
    let header = [
        backfill.format_header_comment(&library_header),
        imports,
        library_header,
    ];
    let entry_point = dialect.select_by_dialect(
        "if __name__ == \"__main__\":\n    sys.exit(main())\n",
        "if (import.meta.main) process.exitCode = await main();\n",
    );
    Ok([
        vec![header.join("\n").trim_end().to_owned() + "\n"],
        definitions,
        vec![backfill.generate_constants(&entities, rate)],
        helpers,
        vec![runtime_source, entry_point.to_owned()],
    ]
    .concat()
    .join(dialect.select_by_dialect("\n\n", "\n")))
}
