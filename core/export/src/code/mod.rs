//! Generates Python, TypeScript and ElectroDB code for a design: the item types, the key builders and a function
//! for each operation.
//! One generator writes both languages, which keeps their behavior consistent.

mod append;
mod backfill;
mod bucket;
mod collection;
mod conditions;
mod counter;
mod cursor;
mod dialect;
mod electrodb;
mod enumeration;
mod expression;
mod function;
mod item_type;
mod items;
mod key_attributes;
mod key_builders;
mod key_condition;
mod key_pattern;
mod lookups;
pub mod object_writes;
mod placeholder_values;
mod predicates;
mod query;
mod range;
mod read_function;
mod request;
mod runtime;
mod steps;
mod stores;
mod template_functions;
mod time;
mod updates;
mod writes;

pub(super) use backfill::generate_backfill;
use dialect::CodeDialect;
pub(super) use placeholder_values::enumerate_placeholder_values;
pub(super) use range::get_future_span;
pub(super) use time::parse_directives;

use super::names::NameAllocator;
use super::schema::TableSchema;
use super::{ExportContext, ExportKind};
use dialect::FunctionBody;
use electrodb::EntityModel;
use function::{GeneratedFunction, Parameter};
use items::GeneratedEntity;
use keyheat_engine::plan::{AccessPlan, Workload};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{AccessPattern, Diagnostic, OperationKind};
use lookups::ReadOptions;
use runtime::RuntimeLibrary;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use writes::WriteMode;

/// Local variables of the generated functions, which a field's variable must not shadow.
const LOCAL_VARIABLES: [&str; 9] = [
    "previous",
    "page",
    "filter_page",
    "results",
    "periods",
    "instant",
    "updated",
    "etag",
    "old_key",
];

/// Reserved for functions as well as variables. A change here renames users' generated functions.
const RESERVED_NAMES: [&str; 18] = [
    "table",
    "bucket",
    "key",
    "body",
    "item",
    "found",
    "read",
    "since",
    "until",
    "span",
    "at",
    "period",
    "changed",
    "batch",
    "a",
    "b",
    "strftime",
    "shardCount",
];

struct CodeGenerator<'a> {
    dialect: CodeDialect,
    context: ExportContext<'a>,
    workload: &'a Workload,
    /// The schema of each table. Empty for a bucket.
    schemas: &'a [TableSchema],
    /// Indexed by entity.
    entities: Vec<GeneratedEntity<'a>>,
    uses_electrodb: bool,
    /// Indexed by entity. Empty unless `uses_electrodb`.
    models: Vec<EntityModel>,
    /// The identifiers that are in use in the functions of any entity.
    variables: RefCell<NameAllocator>,
    /// The module-level identifiers of the generated file.
    names: RefCell<NameAllocator>,
    /// The name and source of each design-specific helper function.
    shared_functions: RefCell<Vec<(String, String)>>,
    directives: RefCell<BTreeMap<String, String>>,
    /// The first error that prevents the generated code from implementing the design exactly.
    first_error: OnceCell<Message>,
}

impl<'a> CodeGenerator<'a> {
    fn new(
        context: ExportContext<'a>,
        dialect: CodeDialect,
        schemas: &'a [TableSchema],
        runtime: &RuntimeLibrary,
    ) -> Self {
        let table_names = [stores::TABLES_TYPE, stores::TABLES_PARAMETER]
            .into_iter()
            .filter(|_| schemas.len() > 1);
        Self {
            dialect,
            context,
            workload: &context.evaluation.assessment.workload,
            schemas,
            entities: Vec::new(),
            uses_electrodb: false,
            models: Vec::new(),
            variables: RefCell::default(),
            names: RefCell::new(NameAllocator::with_reserved(
                (dialect.iter_reserved_words().chain(runtime.iter_names()))
                    .chain(RESERVED_NAMES)
                    .chain(table_names),
            )),
            shared_functions: RefCell::default(),
            directives: RefCell::default(),
            first_error: OnceCell::new(),
        }
    }

    fn get_entity(&self, step: &AccessPlan) -> &GeneratedEntity<'a> {
        &self.entities[step.access_pattern.entity.index()]
    }

    /// Returns the identifier for `words` as a local variable that shadows no field's variable.
    fn get_local_name(&self, words: &str) -> String {
        let name = self.dialect.format_identifier(words, "value");
        self.variables.borrow().find_unused_name(&name)
    }

    /// Allocates a module-level identifier that no field's variable shadows.
    fn allocate_global_name(&self, words: &str) -> String {
        let name = self
            .variables
            .borrow_mut()
            .allocate_name(&self.dialect.format_identifier(words, "value"));
        self.names.borrow_mut().allocate_name(&name)
    }

    fn format_message(&self, message: Message) -> String {
        self.context.catalogue.format_message(&message)
    }

    fn reject_design(&self, cause: Message) {
        self.first_error
            .get_or_init(|| msg!("export-cannot-code", cause = cause));
    }

    fn record_error(&self, cause: Message) {
        self.first_error.get_or_init(|| cause);
    }

    fn iter_access_patterns(
        &self,
        entity: &GeneratedEntity,
    ) -> impl Iterator<Item = &AccessPattern> {
        let entity_index = entity.stored_entity.entity;
        self.workload
            .iter_steps()
            .map(|(_, step)| &step.access_pattern)
            .filter(move |access_pattern| access_pattern.entity == entity_index)
    }

    fn allocate_identifier(&self, words: &str, fallback: &str) -> String {
        self.names
            .borrow_mut()
            .allocate_name(&self.dialect.format_identifier(words, fallback))
    }

    /// Returns the name of the function that `format_source` generates, adding it to the file
    /// unless an identical one exists.
    fn register_shared_function(
        &self,
        base_name: &str,
        format_source: impl Fn(&str) -> String,
    ) -> String {
        let mut shared = self.shared_functions.borrow_mut();
        if let Some((name, _)) = shared
            .iter()
            .find(|(name, existing)| format_source(name) == *existing)
        {
            return name.clone();
        }
        let suffix = if shared.is_empty() {
            String::new()
        } else {
            (shared.len() + 1).to_string()
        };
        let name = self.dialect.format_helper_name(base_name) + &suffix;
        shared.push((name.clone(), format_source(&name)));
        name
    }

    /// Builds a function that sends AWS requests. Its first parameter is the table or the bucket.
    fn build_operation(
        &self,
        name: &str,
        doc: &[Message],
        parameters: Vec<Parameter>,
        return_type: &str,
        body: FunctionBody,
    ) -> GeneratedFunction {
        let sentences: Vec<String> = doc
            .iter()
            .map(|sentence| self.format_message(sentence.clone()))
            .collect();
        GeneratedFunction {
            name: name.to_owned(),
            doc: sentences.join(" "),
            parameters: [vec![self.build_store_parameter()], parameters].concat(),
            return_type: return_type.to_owned(),
            is_async: true,
            body,
        }
    }

    /// Generates the function for one operation on one entity. `options` applies to a read, and
    /// `mode` to a write to a table.
    fn generate_step(
        &self,
        name: &str,
        step: &AccessPlan,
        options: ReadOptions,
        mode: WriteMode,
    ) -> GeneratedFunction {
        match (
            step.access_pattern.op.is_read(),
            self.get_entity(step).schema,
        ) {
            (true, Some(schema)) => self.generate_table_read(name, step, schema, options),
            (true, None) => self.generate_bucket_read(name, step, options),
            (false, Some(schema)) => self.generate_table_write(name, step, schema, mode),
            (false, None) => self.generate_bucket_write(name, step),
        }
    }

    fn generate_operation(
        &self,
        name: &str,
        declaration: &AccessPattern,
        access_plan: &AccessPlan,
    ) -> Vec<String> {
        if !access_plan.steps.is_empty() {
            return self.generate_steps(name, declaration, access_plan);
        }
        let options = ReadOptions {
            is_paged: self.can_page(access_plan),
            ..ReadOptions::default()
        };
        let function = self.generate_step(name, access_plan, options, WriteMode::Send);
        vec![self.select_table(function, access_plan).to_source()]
    }

    fn generate_definitions(&mut self) -> Vec<String> {
        let operations: Vec<(&AccessPattern, &AccessPlan)> =
            (self.context.scenario.inputs.access_patterns.iter())
                .zip(self.workload.access_plans.iter())
                .filter(|(declaration, _)| declaration.op != OperationKind::Athena)
                .collect();
        // Function names are allocated first, so that a collision renames the variable instead.
        let mut entities: Vec<GeneratedEntity> = (self.workload.iter_base_entities())
            .map(|stored_entity| GeneratedEntity::new(self, stored_entity))
            .collect();
        let names: Vec<String> = (operations.iter())
            .map(|(declaration, _)| {
                self.allocate_identifier(&declaration.name, declaration.op.as_str())
            })
            .collect();
        self.variables.replace(self.names.borrow().clone());
        for entity in &mut entities {
            entity.allocate_variable_names(self);
        }
        if self.uses_electrodb {
            self.models = self.build_models(&entities);
        }
        self.entities = entities;

        let mut definitions = Vec::from_iter(self.generate_tables_type());
        for entity in &self.entities {
            definitions.extend(match entity.schema {
                Some(schema) => self.generate_entity_definitions(entity, schema),
                None => vec![self.generate_object_key_builder(entity).to_source()],
            });
        }
        definitions.extend(self.generate_services());
        for ((declaration, access_plan), name) in operations.into_iter().zip(&names) {
            definitions.extend(self.generate_operation(name, declaration, access_plan));
        }
        definitions.extend(
            self.shared_functions
                .borrow()
                .iter()
                .map(|(_, source)| source.clone())
                .chain(self.generate_time_formatter()),
        );
        definitions
    }
}

/// Generates the export `kind`, which is Python, TypeScript or ElectroDB.
pub(super) fn generate_code(
    context: ExportContext,
    kind: ExportKind,
) -> Result<String, Diagnostic> {
    let dialect = match kind {
        ExportKind::Python => CodeDialect::Python,
        _ => CodeDialect::TypeScript,
    };
    let schemas = match context.design.as_bucket() {
        Some(_) => Vec::new(),
        None => TableSchema::list_schemas(context)?,
    };
    let runtime = RuntimeLibrary::from_dialect(dialect);
    let mut generator = CodeGenerator::new(context, dialect, &schemas, &runtime);
    generator.uses_electrodb = kind == ExportKind::ElectroDb;
    let definitions = generator.generate_definitions();
    if let Some(cause) = generator.first_error.get() {
        return Err(Diagnostic::new(context.design.path.clone(), cause.clone()));
    }
    let (header, helpers) = runtime.resolve_dependencies(&definitions.concat());
    let header_comment = generator.format_header_comment(&header);
    Ok([
        vec![format!("{header_comment}\n{header}")],
        definitions,
        helpers,
    ]
    .concat()
    .join(dialect.select_by_dialect("\n\n", "\n")))
}
