//! Compares a search result with the user's design. A result's changes are relative to its seed, so
//! they exclude the differences between the seed and the user's design.

use super::DesignEvaluator;
use super::fields::EntityFields;
use super::object_key::ObjectKey;
use keyheat_engine::plan::{Service, Workload};
use keyheat_engine::units::FieldId;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{
    Capacity, Design, IndexDesign, KeyDefinition, ServiceDesign, TableClass, TableDesign,
};

/// Returns true if the object keys of `after` retain the directories and labels of `before`. A
/// directory may be removed only if the entity has read access patterns and the key remains unique.
pub(super) fn preserves_directories(
    evaluator: &DesignEvaluator,
    before: &Workload,
    after: &Workload,
) -> bool {
    let mut entities = before.iter_base_entities().zip(after.iter_base_entities());
    before.service == Service::DynamoDb
        || entities.all(|(old, new)| {
            let fields = EntityFields::new(evaluator, old.entity);
            let is_optional = |field: FieldId| {
                fields.iter_reads().next().is_some()
                    && (new.key_schema.uses_field(field)
                        || !fields.population.sample.identity.contains(&field))
            };
            !ObjectKey::from_template(&old.key_schema.pk).has_directory_missing_from(
                &ObjectKey::from_template(&new.key_schema.pk),
                fields.population,
                is_optional,
            )
        })
}

fn format_key_definitions(definitions: &[KeyDefinition]) -> String {
    let templates: Vec<&str> = definitions
        .iter()
        .flat_map(|definition| &definition.templates)
        .map(String::as_str)
        .collect();
    templates.join(", ")
}

fn describe_keys(design: &Design) -> Vec<Message> {
    let describe_table_keys = |table: &TableDesign| match table.sk.is_empty() {
        true => msg!("fix-partition-key", pk = format_key_definitions(&table.pk)),
        false => msg!(
            "fix-primary-key",
            pk = format_key_definitions(&table.pk),
            sk = format_key_definitions(&table.sk)
        ),
    };
    match &design.service {
        ServiceDesign::Bucket(bucket) => vec![msg!(
            "fix-object-key",
            key = format_key_definitions(&bucket.key)
        )],
        ServiceDesign::Tables(tables) => tables.iter().map(describe_table_keys).collect(),
    }
}

/// Returns one message for each index or capacity setting of `before` that is absent from `after`.
fn describe_table_removals(before: &TableDesign, after: &TableDesign) -> Vec<Message> {
    let is_kept = |old: &IndexDesign| after.indexes.iter().any(|new| new.has_same_definition(old));
    let dropped = before.indexes.iter().filter(|index| !is_kept(index));
    let mut steps: Vec<Message> = dropped
        .map(|index| msg!("fix-remove-index", name = &index.name))
        .collect();
    match (&before.capacity, &after.capacity) {
        (Capacity::Provisioned { .. }, Capacity::OnDemand { .. }) => {
            steps.push(msg!("fix-on-demand"))
        }
        (Capacity::OnDemand { max, .. }, Capacity::OnDemand { max: new_max, .. }) => {
            for (index, name) in ["max_read", "max_write"].into_iter().enumerate() {
                if max[index].is_some() && new_max[index].is_none() {
                    steps.push(msg!("fix-remove-setting", name = name));
                }
            }
        }
        _ => {}
    }
    if before.class != after.class && after.class == TableClass::default() {
        steps.push(msg!("fix-remove-setting", name = "class"));
    }
    steps
}

/// Returns one message for each index or setting of `after` that is absent from `before`.
fn describe_table_additions(before: Option<&TableDesign>, after: &TableDesign) -> Vec<Message> {
    let old_indexes = before.map_or(&[][..], |table| &table.indexes);
    let is_new = |new: &&IndexDesign| !old_indexes.iter().any(|old| old.has_same_definition(new));
    let added = after.indexes.iter().filter(is_new);
    let mut steps: Vec<Message> = added
        .map(|index| msg!("fix-add-index", name = &index.name))
        .collect();
    let old_class = before.map(|table| table.class).unwrap_or_default();
    if after.class != old_class && after.class != TableClass::default() {
        steps.push(msg!("fix-table-class", class = after.class.get_label()));
    }
    if after.capacity.is_provisioned() && before.is_none_or(|old| old.capacity != after.capacity) {
        steps.push(msg!("fix-auto-scaling"));
    }
    steps
}

/// Returns the steps from `current` to `result` that are not among the changes applied to `seed`.
pub(super) fn describe_seed_differences(
    evaluator: &DesignEvaluator,
    current: (&Design, &Workload),
    seed: &Design,
    result: &Design,
) -> Vec<Message> {
    let (current, workload) = current;
    let mut steps = Vec::new();
    let list_keys = |workload: &Workload| -> Vec<_> {
        let schemas = workload
            .iter_base_entities()
            .map(|entity| &entity.key_schema);
        schemas
            .flat_map(|schema| std::iter::once(&schema.pk).chain(&schema.sk))
            .map(|key| key.to_cache_key())
            .collect()
    };
    let has_new_keys = evaluator
        .plan_workload(seed)
        .is_none_or(|seed_workload| list_keys(&seed_workload) != list_keys(workload));
    if has_new_keys {
        steps.extend(describe_keys(seed));
    }
    for before in current.get_tables() {
        let is_successor = |after: &&TableDesign| {
            before
                .entities
                .first()
                .is_none_or(|entity| after.has_entity(entity))
        };
        let Some(after) = result.get_tables().iter().find(is_successor) else {
            continue;
        };
        steps.extend(describe_table_removals(before, after));
    }
    for after in seed.get_tables() {
        let is_predecessor = |before: &&TableDesign| {
            (after.entities.first()).is_none_or(|entity| before.has_entity(entity))
        };
        let before = current.get_tables().iter().find(is_predecessor);
        steps.extend(describe_table_additions(before, after));
    }
    let removals = [
        ("cache", !current.cache.is_empty() && seed.cache.is_empty()),
        (
            "load_order",
            current.load_order.is_some() && result.load_order.is_none(),
        ),
        ("ttl", !current.ttl.is_empty() && result.ttl.is_empty()),
        ("ramp", current.ramp.is_some() && result.ramp.is_none()),
    ];
    for (name, is_removed) in removals {
        if is_removed {
            steps.push(msg!("fix-remove-setting", name = name));
        }
    }
    steps
}
