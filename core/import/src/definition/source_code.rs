//! Converts the tables and entities that source code declares to table candidates.

use super::cloudformation::read_scaling_targets;
use super::declaration::{Declared, Scalar, StoreDeclaration, TableDeclaration};
use super::intrinsics::IntrinsicResolver;
use super::origin::DefinitionOrigin;
use super::settings::read_settings;
use super::{TableCandidate, properties};
use crate::context::ImportContext;
use crate::modeled::{ModeledEntity, TableModel, format_location};
use crate::prompts::PromptAnswers;
use crate::repository::FileTree;
use keyheat_messages::{Message, msg};
use keyheat_scenario::DefinitionFormat;
use keyheat_source::{DiagnosticKind, SourceDiagnostic, SourceEntity, SourceModel, SourceTable};
use serde_json::{Map, Value};

/// The maximum number of diagnostics, and of assumed values, in a preview.
const MAX_NOTES: usize = 10;

pub fn describe_diagnostic(diagnostic: &SourceDiagnostic, tree: &FileTree) -> Message {
    let mut location = diagnostic.location.clone();
    tree.qualify_location(&mut location);
    let (location, detail) = (format_location(&location), &diagnostic.detail);
    match diagnostic.kind {
        DiagnosticKind::SyntaxError => {
            msg!("source-syntax-error", location = location, detail = detail)
        }
        DiagnosticKind::LimitExceeded => msg!("source-limit-exceeded", location = location),
        DiagnosticKind::UnresolvedDeclaration => {
            msg!("source-unresolved", location = location, detail = detail)
        }
        DiagnosticKind::ConditionalDeclaration => {
            msg!("source-conditional", location = location, detail = detail)
        }
        DiagnosticKind::InvalidDeclaration => {
            msg!("source-invalid", location = location, detail = detail)
        }
        DiagnosticKind::UnsupportedSetting => {
            msg!("source-unsupported", location = location, detail = detail)
        }
    }
}

fn is_unresolved(value: &Scalar) -> bool {
    matches!(value, Declared::Unresolved(_))
}

/// Removes the unresolved members of `values`. Returns whether there were any.
fn remove_unresolved_members<'a>(values: impl IntoIterator<Item = &'a mut Scalar>) -> bool {
    let unresolved = values.into_iter().filter(|value| is_unresolved(value));
    unresolved.map(std::mem::take).count() > 0
}

/// Replaces capacity that the code does not determine with on-demand mode, since it affects no key.
/// An index without units takes those of its table.
/// Returns whether any capacity setting is a guess.
fn guess_capacity(declaration: &mut TableDeclaration) -> bool {
    let TableDeclaration {
        table,
        global_indexes,
        billing_mode,
        table_class,
        scaling,
        ..
    } = declaration;
    let is_unstated = billing_mode.is_absent()
        && scaling.is_empty()
        && table.provisioned_units.iter().all(Scalar::is_absent);
    let mut stores: Vec<&mut StoreDeclaration> = vec![table];
    if let Declared::Value(indexes) = global_indexes {
        stores.extend(indexes);
    }
    let mut is_mode_unknown = is_unstated || is_unresolved(billing_mode);
    let mut has_guess = remove_unresolved_members([table_class]);
    for store in &mut stores {
        is_mode_unknown |= store.provisioned_units.iter().any(is_unresolved);
        has_guess |= remove_unresolved_members(
            store
                .warm_units
                .iter_mut()
                .chain(&mut store.max_on_demand_units),
        );
    }
    for target in scaling.iter_mut() {
        is_mode_unknown |= is_unresolved(&target.min_units);
        has_guess |= remove_unresolved_members([&mut target.max_units, &mut target.target_percent]);
    }
    if is_mode_unknown {
        *billing_mode = Scalar::Value("PAY_PER_REQUEST".to_owned());
        scaling.clear();
        for store in stores {
            store.provisioned_units = Default::default();
            store.always_sends_units = false;
        }
    } else if scaling.is_empty() {
        let table_units = stores[0].provisioned_units.clone();
        for store in stores {
            if store.provisioned_units != table_units
                && store.provisioned_units.iter().all(Scalar::is_absent)
            {
                store.provisioned_units.clone_from(&table_units);
                has_guess = true;
            }
        }
    }
    has_guess || is_mode_unknown
}

/// Builds the candidate of a table that no export can edit. `table` has CloudFormation's properties.
pub(super) fn build_candidate(
    label: &str,
    table: &Value,
    scaling_resources: &Map<String, Value>,
    model: TableModel,
) -> TableCandidate {
    let origin = DefinitionOrigin {
        format: DefinitionFormat::SourceCode,
        address: Some(label.to_owned()),
        settings: read_settings(table),
        ..DefinitionOrigin::default()
    };
    let file = model
        .location
        .as_ref()
        .map_or("", |location| &location.file);
    let declaration = properties::read_table_declaration(table, true);
    let mut candidate = TableCandidate::new(file, label, declaration, origin);
    let resources: Vec<(&str, &Value)> = (scaling_resources.iter())
        .map(|(id, resource)| (id.as_str(), resource))
        .collect();
    let resolver = IntrinsicResolver::new(&Value::Null, PromptAnswers(&[]));
    let scaling = read_scaling_targets(&resources, &candidate, &resolver);
    candidate.declaration.scaling.splice(..0, scaling);
    let has_guessed_capacity = guess_capacity(&mut candidate.declaration);
    if has_guessed_capacity {
        // An export then reports that it does not reproduce the table's capacity.
        candidate
            .origin
            .settings
            .untranslated
            .push("BillingMode".to_owned());
    }
    candidate.model = TableModel {
        has_guessed_capacity,
        ..model
    };
    candidate
}

fn convert_entity(entity: &SourceEntity, tree: &FileTree) -> ModeledEntity {
    let mut entity = ModeledEntity {
        name: entity.name.clone(),
        location: entity.location.clone(),
        attributes: entity.attributes.clone(),
        keys: entity.keys.clone(),
        operations: Vec::new(),
    };
    tree.qualify_location(&mut entity.location);
    for keys in &mut entity.keys {
        let templates = keys.partition_key.iter_mut().chain(&mut keys.sort_key);
        (templates.map(|template| &mut template.location))
            .chain(
                keys.condition
                    .as_mut()
                    .map(|condition| &mut condition.location),
            )
            .chain([&mut keys.location])
            .for_each(|location| tree.qualify_location(location));
    }
    entity
}

fn convert_table(
    table: &SourceTable,
    entities: Vec<ModeledEntity>,
    source: &SourceModel,
    tree: &FileTree,
) -> TableCandidate {
    let mut model = TableModel {
        entities,
        location: Some(table.location.clone()),
        stores: table.stores.clone(),
        questions: source.questions.clone(),
        is_client: !table.library.is_infrastructure(),
        name_expression: table.name_expression.clone(),
        ..TableModel::default()
    };
    let store_locations = model.stores.iter_mut().flat_map(|store| {
        (store.partition_key.iter_mut().chain(&mut store.sort_key)).chain([&mut store.location])
    });
    (model
        .questions
        .iter_mut()
        .map(|question| &mut question.location))
    .chain(store_locations)
    .chain(&mut model.location)
    .for_each(|location| tree.qualify_location(location));
    build_candidate(
        &table.label,
        &table.properties,
        &table.scaling_resources,
        model,
    )
}

pub fn add_candidates(context: &mut ImportContext, source: &SourceModel, tree: &FileTree) {
    for (table_index, table) in source.tables.iter().enumerate() {
        let entities = (source.entities.iter())
            .filter(|entity| entity.table_index == table_index)
            .map(|entity| convert_entity(entity, tree));
        let candidate = convert_table(table, entities.collect(), source, tree);
        context.definition_files.push(candidate.file.clone());
        context.candidates.push(candidate);
    }
    if source.tables.is_empty() && context.candidates.is_empty() {
        return;
    }
    let describe_guess = |question: &keyheat_source::SourceQuestion| {
        let mut location = question.location.clone();
        tree.qualify_location(&mut location);
        Some(msg!(
            "source-value-assumed",
            location = format_location(&location),
            expression = &question.expression,
            value = question.guess.as_ref()?,
            id = &question.id
        ))
    };
    let guesses = source.questions.iter().filter_map(describe_guess);
    let diagnostics =
        (source.diagnostics.iter()).map(|diagnostic| describe_diagnostic(diagnostic, tree));
    for notes in [guesses.collect::<Vec<_>>(), diagnostics.collect()] {
        let omitted_count = notes.len().saturating_sub(MAX_NOTES);
        context.notes.extend(notes.into_iter().take(MAX_NOTES));
        context
            .notes
            .extend((omitted_count > 0).then(|| msg!("source-notes-omitted", n = omitted_count)));
    }
}
