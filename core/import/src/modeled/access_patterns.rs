//! The access patterns of declared entities: those that a schema states, or else those that their
//! keys suggest. Every rate is a guess.

use super::{ModeledOperation, OperationKind};
use crate::definition::{TableDefinition, iter_key_attributes};
use crate::draft::ScenarioDraft;
use crate::entities::ImportedEntity;
use crate::traffic::{GUESSED_QUERY_LIMIT, GUESSED_QUERY_RATE, MIN_READ_ITEM_COUNT, round_rate};
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{IndexDesign, Literal, Projection};
use keyheat_source::AttributeType;

const GUESSED_BATCH_SIZE: f64 = 10.0;

type Entries = Vec<(&'static str, Option<Literal>)>;

struct GuessedPattern {
    entries: Entries,
    /// `None` for a daily operation.
    rate: Option<f64>,
    reason: Message,
}

fn create_entries(name: Option<String>, entity: Literal, op: &str) -> Entries {
    vec![
        ("name", name.map(Literal::Text)),
        ("entity", Some(entity)),
        ("op", Some(op.into())),
    ]
}

fn encode_names(names: &[String]) -> Option<Literal> {
    (!names.is_empty()).then(|| Literal::from_texts(names))
}

/// Adds the first `max_count` of `patterns`.
fn write_patterns(draft: &mut ScenarioDraft, patterns: Vec<GuessedPattern>, max_count: usize) {
    let omitted_count = patterns.len().saturating_sub(max_count);
    (draft.preview)
        .extend((omitted_count > 0).then(|| msg!("access-patterns-omitted", n = omitted_count)));
    for GuessedPattern {
        entries,
        rate,
        reason,
    } in patterns.into_iter().take(max_count)
    {
        let path = draft.add_access_pattern(entries);
        match rate {
            Some(rate) => draft.set_guess(path.join(traffic::RATE.key), round_rate(rate), reason),
            None => draft.set_guess(path.join(traffic::EVERY.key), "1d", reason),
        }
    }
}

/// The fields of an entity's keys in the table or in one index.
struct StoreKeys {
    partition: Vec<String>,
    /// Without the fields of `partition`.
    sort: Vec<String>,
}

impl StoreKeys {
    fn new(
        entity: &ImportedEntity,
        definition: &TableDefinition,
        index: Option<&IndexDesign>,
    ) -> Self {
        let table = &definition.design;
        let pk = index
            .filter(|index| !index.local)
            .map_or(&table.pk, |index| &index.pk);
        let partition = entity.list_key_fields(pk).unwrap_or_default();
        let mut sort = entity
            .list_key_fields(index.map_or(&table.sk, |index| &index.sk))
            .unwrap_or_default();
        sort.retain(|field| !partition.contains(field));
        Self { partition, sort }
    }

    /// Returns the entries of a Query that supplies the first `sort_count` fields of the sort key.
    fn build_query_entries(&self, sort_count: usize, is_ordered: bool) -> Entries {
        let by = [&self.partition[..], &self.sort[..sort_count]].concat();
        let order = self
            .sort
            .get(sort_count)
            .filter(|_| is_ordered || by.is_empty());
        vec![
            ("by", encode_names(&by)),
            ("order", order.map(|field| field.as_str().into())),
            ("limit", Some(GUESSED_QUERY_LIMIT.into())),
        ]
    }
}

/// Returns the entries that let a read of `entity` use `index` as its code does.
fn build_index_entries(
    entity: &ImportedEntity,
    definition: &TableDefinition,
    index: &IndexDesign,
) -> Entries {
    let keys = StoreKeys::new(entity, definition, Some(index));
    let mut projected = [
        entity.identity.clone(),
        keys.partition,
        keys.sort,
        index.project.as_fields().to_vec(),
    ]
    .concat();
    projected.retain(|field| entity.fields.contains(field));
    projected.sort();
    projected.dedup();
    let filter = super::find_index_filter(definition, std::slice::from_ref(entity), index);
    vec![
        ("where", filter.map(|filter| Literal::from_pairs(&[filter]))),
        (
            "select",
            encode_names(&projected).filter(|_| index.project != Projection::All),
        ),
    ]
}

fn build_query(
    entity: &ImportedEntity,
    definition: &TableDefinition,
    index: Option<&IndexDesign>,
) -> Option<GuessedPattern> {
    let keys = StoreKeys::new(entity, definition, index);
    if keys.sort.is_empty() && (index.is_none() || keys.partition.is_empty()) {
        return None;
    }
    let index_name = index.map(|index| &index.name);
    let declared = entity
        .declared_index
        .map(|position| &definition.model.entities[position]);
    // Numbers within text may sort wrongly, which matters only if the code relies on their order.
    let is_number = |field: &String| {
        let attribute = declared.and_then(|declared| declared.find_attribute(field));
        attribute.is_some_and(|attribute| attribute.attribute_type == AttributeType::Number)
    };
    let is_ordered = index.is_some_and(|index| index.local) || keys.partition.is_empty();
    let mut sort_attributes =
        iter_key_attributes(index.map_or(&definition.design.sk, |index| &index.sk));
    if is_ordered
        && keys.sort.first().is_some_and(is_number)
        && !sort_attributes.any(|name| definition.has_type(name, "N"))
    {
        return None;
    }
    let declared_name = (declared.iter().flat_map(|declared| &declared.keys))
        .find(|keys| keys.index_name.as_ref() == index_name)
        .and_then(|keys| keys.access_pattern.as_ref());
    let name = match index_name {
        Some(index_name) => format!(
            "query {} {}",
            entity.name,
            declared_name.unwrap_or(index_name)
        ),
        None => format!("query {}", entity.name),
    };
    let mut entries = create_entries(Some(name), entity.name.as_str().into(), "read");
    entries.extend(keys.build_query_entries(0, is_ordered));
    entries.extend(
        index
            .map(|index| build_index_entries(entity, definition, index))
            .unwrap_or_default(),
    );
    Some(GuessedPattern {
        entries,
        rate: Some(GUESSED_QUERY_RATE),
        reason: msg!("guess-query"),
    })
}

/// Returns a read of each collection whose entities have the same partition key fields.
fn list_collection_reads(
    definition: &TableDefinition,
    entities: &[ImportedEntity],
) -> Vec<GuessedPattern> {
    let mut collections: Vec<(&String, Vec<String>, Vec<String>)> = Vec::new();
    for entity in entities {
        let declared = entity
            .declared_index
            .map(|position| &definition.model.entities[position]);
        for keys in declared.iter().flat_map(|declared| &declared.keys) {
            let index = (definition.design.indexes.iter())
                .find(|index| keys.index_name.as_ref() == Some(&index.name));
            let by = StoreKeys::new(entity, definition, index).partition;
            let is_stored =
                index.map_or(keys.index_name.is_none(), |index| entity.is_in_index(index));
            for name in keys
                .collections
                .iter()
                .filter(|_| is_stored && !by.is_empty())
            {
                match collections.iter_mut().find(|(other, ..)| *other == name) {
                    Some((_, fields, members)) if *fields == by => {
                        members.push(entity.name.clone())
                    }
                    Some(_) => {}
                    None => collections.push((name, by.clone(), vec![entity.name.clone()])),
                }
            }
        }
    }
    let build_read = |(name, by, members): (&String, Vec<String>, Vec<String>)| {
        let mut entries = create_entries(
            Some(format!("collection {name}")),
            Literal::from_texts(&members),
            "read",
        );
        entries.extend([
            ("by", encode_names(&by)),
            ("limit", Some(GUESSED_QUERY_LIMIT.into())),
        ]);
        GuessedPattern {
            entries,
            rate: Some(GUESSED_QUERY_RATE),
            reason: msg!("guess-collection"),
        }
    };
    collections
        .into_iter()
        .filter(|(.., members)| members.len() > 1)
        .map(build_read)
        .collect()
}

/// Adds at most `max_count` reads: a Query of each index and collection, and for each entity a GetItem
/// and a Query of the table. The GetItems divide `rate` by item count.
pub fn add_guessed_reads(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &[ImportedEntity],
    rate: f64,
    max_count: usize,
) {
    let item_count: f64 = entities.iter().map(|entity| entity.count).sum();
    let mut patterns = Vec::new();
    for index in &definition.design.indexes {
        let members = entities.iter().filter(|entity| entity.is_in_index(index));
        patterns.extend(members.filter_map(|entity| build_query(entity, definition, Some(index))));
    }
    patterns.extend(list_collection_reads(definition, entities));
    for entity in entities
        .iter()
        .filter(|entity| entity.count >= MIN_READ_ITEM_COUNT)
    {
        let mut entries = create_entries(
            Some(format!("get {}", entity.name)),
            entity.name.as_str().into(),
            "read",
        );
        entries.push(("by", encode_names(&entity.identity)));
        patterns.push(GuessedPattern {
            entries,
            rate: Some(rate * entity.count / item_count),
            reason: msg!("guess-rate"),
        });
    }
    patterns.extend(
        entities
            .iter()
            .filter_map(|entity| build_query(entity, definition, None)),
    );
    write_patterns(draft, patterns, max_count);
}

/// Returns the entries of `operation` without its name.
fn build_operation_entries(
    operation: &ModeledOperation,
    entity: &ImportedEntity,
    definition: &TableDefinition,
) -> Entries {
    let op = match operation.kind {
        OperationKind::Get | OperationKind::Query | OperationKind::Scan => "read",
        OperationKind::Put => "insert",
        OperationKind::Update => "update",
        OperationKind::Delete => "delete",
    };
    let name = (!operation.is_transaction_step).then(|| operation.name.clone());
    let mut entries = create_entries(name, entity.name.as_str().into(), op);
    let index = (definition.design.indexes.iter()).find(|index| {
        operation.index_name.as_ref() == Some(&index.name) && entity.is_in_index(index)
    });
    let list_fields = |names: &[String]| -> Vec<String> {
        names
            .iter()
            .filter(|name| entity.fields.contains(name))
            .cloned()
            .collect()
    };
    match operation.kind {
        OperationKind::Get => entries.push(("by", encode_names(&entity.identity))),
        OperationKind::Query => {
            let mut keys = StoreKeys::new(entity, definition, index);
            let supplied_count = keys
                .sort
                .iter()
                .take_while(|field| operation.parameters.contains(field))
                .count();
            // A range applies to the last field of the sort key that the caller supplies.
            let is_range_named = operation.has_range && supplied_count == keys.sort.len();
            let sort_count = supplied_count.saturating_sub(usize::from(is_range_named));
            for field in list_fields(&operation.filtered_attributes) {
                if !keys.partition.contains(&field) && !keys.sort.contains(&field) {
                    keys.partition.push(field);
                }
            }
            entries.extend(keys.build_query_entries(sort_count, operation.has_range));
            entries.extend(
                index
                    .map(|index| build_index_entries(entity, definition, index))
                    .unwrap_or_default(),
            );
        }
        OperationKind::Update => {
            let mut changed = list_fields(&operation.parameters);
            changed.retain(|field| !entity.identity.contains(field));
            entries.push(("set", encode_names(&changed)));
        }
        OperationKind::Scan | OperationKind::Put | OperationKind::Delete => {}
    }
    entries.push((
        "batch",
        operation.is_batch.then_some(GUESSED_BATCH_SIZE.into()),
    ));
    entries.push((
        "consistent",
        (operation.is_consistent && op == "read").then_some(Literal::Flag(true)),
    ));
    entries
}

/// Whether a schema states access patterns of the table alone.
pub fn has_operations(definition: &TableDefinition) -> bool {
    let mut operations = definition
        .model
        .entities
        .iter()
        .flat_map(|entity| &entity.operations);
    operations.any(|operation| !operation.is_transaction_step)
}

fn iter_operations<'a>(
    definition: &'a TableDefinition,
    entities: &'a [ImportedEntity],
) -> impl Iterator<Item = (&'a ModeledOperation, &'a ImportedEntity)> {
    entities.iter().flat_map(|entity| {
        let declared = entity
            .declared_index
            .map(|position| &definition.model.entities[position]);
        (declared
            .into_iter()
            .flat_map(|declared| &declared.operations))
        .map(move |operation| (operation, entity))
    })
}

/// Adds at most `max_count` of the operations that the schema states, except transactions. Those on
/// single items divide `rates`, which is `[reads, writes]` a second.
pub fn add_declared_operations(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &[ImportedEntity],
    rates: [f64; 2],
    max_count: usize,
) {
    let get_access_index = |operation: &ModeledOperation| match operation.kind {
        OperationKind::Get => Some(0),
        OperationKind::Put | OperationKind::Update | OperationKind::Delete => Some(1),
        OperationKind::Query | OperationKind::Scan => None,
    };
    let operations: Vec<_> = iter_operations(definition, entities)
        .filter(|(operation, _)| !operation.is_transaction_step)
        .collect();
    let sum_counts = |access_index: usize| -> f64 {
        let matching = operations
            .iter()
            .filter(|(operation, _)| get_access_index(operation) == Some(access_index));
        matching.map(|(_, entity)| entity.count).sum()
    };
    let build_pattern =
        |(operation, entity): &(&ModeledOperation, &ImportedEntity)| GuessedPattern {
            entries: build_operation_entries(operation, entity, definition),
            rate: match get_access_index(operation) {
                Some(access_index) if entity.count >= MIN_READ_ITEM_COUNT => {
                    let batch_size = if operation.is_batch {
                        GUESSED_BATCH_SIZE
                    } else {
                        1.0
                    };
                    Some(rates[access_index] * entity.count / sum_counts(access_index) / batch_size)
                }
                _ => (operation.kind != OperationKind::Scan).then_some(GUESSED_QUERY_RATE),
            },
            reason: msg!("guess-rate"),
        };
    write_patterns(
        draft,
        operations.iter().map(build_pattern).collect(),
        max_count,
    );
}

/// Adds at most `max_count` of the transactions that the schema states, which may span `tables`.
pub fn add_transactions(
    draft: &mut ScenarioDraft,
    tables: &[(TableDefinition, Vec<ImportedEntity>)],
    max_count: usize,
) {
    let mut transactions: Vec<(&String, Vec<Literal>)> = Vec::new();
    for (definition, entities) in tables {
        for (operation, entity) in iter_operations(definition, entities)
            .filter(|(operation, _)| operation.is_transaction_step)
        {
            let step =
                Literal::from_entries(build_operation_entries(operation, entity, definition));
            match transactions
                .iter_mut()
                .find(|(name, _)| **name == operation.name)
            {
                Some((_, steps)) => steps.push(step),
                None => transactions.push((&operation.name, vec![step])),
            }
        }
    }
    let build_pattern = |(name, steps): (&String, Vec<Literal>)| GuessedPattern {
        entries: vec![
            ("name", Some(name.as_str().into())),
            ("transaction", Some(Literal::Flag(true))),
            ("step", Some(Literal::List(steps))),
        ],
        rate: Some(GUESSED_QUERY_RATE),
        reason: msg!("guess-rate"),
    };
    write_patterns(
        draft,
        transactions.into_iter().map(build_pattern).collect(),
        max_count,
    );
}
