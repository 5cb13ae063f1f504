//! Compares two designs: which tables can be changed in place, and how.

use super::DesignSchemas;
use crate::names::NameAllocator;
use crate::schema::{KeyAttribute, StoreSchema, TableSchema};
use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::Store;
use keyheat_engine::units::{EntityId, StoreId};
use keyheat_messages::{Message, msg};
use keyheat_scenario::Design;

/// How one table of the target design comes to exist.
pub struct TableChange {
    pub name: String,
    pub entities: Vec<EntityId>,
    /// The position of the source design's table that is changed in place. `None` for a new table.
    pub source_position: Option<usize>,
    /// The positions in the target's `TableDesign::indexes` of the GSIs to add in place.
    pub added_indexes: Vec<usize>,
    /// The names of the source's GSIs to delete.
    pub removed_indexes: Vec<String>,
    /// The attributes that existing items lack, in a table that is changed in place.
    pub added_attributes: Vec<String>,
}

fn is_same_attribute(left: &KeyAttribute, right: &KeyAttribute) -> bool {
    let has_template = |(entity, template): &(EntityId, KeyTemplate)| {
        (right.find_template(*entity))
            .is_some_and(|other| other.to_cache_key() == template.to_cache_key())
    };
    left.name == right.name
        && left.get_type_code() == right.get_type_code()
        && left.templates.len() == right.templates.len()
        && left.templates.iter().all(has_template)
}

/// A table or an index of one design.
#[derive(Clone, Copy)]
struct SchemaStore<'a> {
    schema: &'a StoreSchema,
    store: &'a Store,
}

impl SchemaStore<'_> {
    fn has_same_keys(self, other: SchemaStore) -> bool {
        let is_same_key = |left: &[KeyAttribute], right: &[KeyAttribute]| {
            left.len() == right.len()
                && (left.iter().zip(right)).all(|(left, right)| is_same_attribute(left, right))
        };
        is_same_key(&self.schema.pk, &other.schema.pk)
            && is_same_key(&self.schema.sk, &other.schema.sk)
            && self.store.stored_entities.iter().all(|stored| {
                (other.store.find_stored_entity(stored.entity)).is_some_and(|other| {
                    other.key_schema.conditions == stored.key_schema.conditions
                })
            })
    }

    fn is_same_index(self, other: SchemaStore) -> bool {
        self.has_same_keys(other)
            && self.schema.name == other.schema.name
            && self.schema.is_local == other.schema.is_local
            && self.schema.included == other.schema.included
    }
}

/// Returns the table of `schema`, followed by its indexes.
fn list_stores<'a>(side: &'a DesignSchemas, schema: &'a TableSchema) -> Vec<SchemaStore<'a>> {
    let build_store = |(offset, store_schema): (usize, &'a StoreSchema)| SchemaStore {
        schema: store_schema,
        store: &side.get_workload().stores[StoreId::new(schema.base.index() + offset)],
    };
    schema.stores.iter().enumerate().map(build_store).collect()
}

/// Returns the position of the table of `source` that has the entities, the primary key and the
/// LSIs of `stores`. DynamoDB cannot change the last two.
fn find_source_table(source: &DesignSchemas, stores: &[SchemaStore]) -> Option<usize> {
    let has_local_indexes = |left: &[SchemaStore], right: &[SchemaStore]| {
        (left.iter().filter(|store| store.schema.is_local))
            .all(|index| right.iter().any(|other| index.is_same_index(*other)))
    };
    source.schemas.iter().position(|schema| {
        let old_stores = list_stores(source, schema);
        old_stores[0].has_same_keys(stores[0])
            && has_local_indexes(&old_stores, stores)
            && has_local_indexes(stores, &old_stores)
    })
}

/// Renames each GSI of `design` that has the name of a different GSI of `source`, since both exist
/// during the migration. `target` describes `design`. Returns a note for each.
pub fn rename_changed_indexes(
    source: &DesignSchemas,
    target: &DesignSchemas,
    design: &mut Design,
) -> Vec<Message> {
    let mut notes = Vec::new();
    for (schema, table) in target.schemas.iter().zip(design.get_tables_mut()) {
        let stores = list_stores(target, schema);
        let Some(position) = find_source_table(source, &stores) else {
            continue;
        };
        let old_stores = list_stores(source, &source.schemas[position]);
        let mut names = NameAllocator::with_reserved(
            (old_stores.iter().chain(&stores)).map(|store| store.schema.name.as_str()),
        );
        for (store, index) in stores[1..].iter().zip(&mut table.indexes) {
            let old_name = &store.schema.name;
            if (old_stores[1..].iter())
                .any(|old| old.schema.name == *old_name && !old.is_same_index(*store))
            {
                index.name = allocate_versioned_name(old_name, &mut names);
                notes.push(msg!(
                    "migration-index-renamed",
                    index = old_name,
                    name = &index.name
                ));
            }
        }
    }
    notes
}

fn allocate_versioned_name(name: &str, names: &mut NameAllocator) -> String {
    (2..)
        .map(|version| format!("{name}-v{version}"))
        .find(|candidate| names.reserve_name(candidate))
        .unwrap_or_default()
}

/// Returns the computed attributes of `new` that `old` lacks, or `None` if one would overwrite an
/// attribute that has another meaning in `old`.
fn list_added_attributes(old: &TableSchema, new: &TableSchema) -> Option<Vec<String>> {
    let old_attributes = old.list_key_attributes();
    let mut names = Vec::new();
    for attribute in new.list_key_attributes() {
        match old_attributes.iter().find(|old| old.name == attribute.name) {
            _ if !attribute.is_added => {}
            None => names.push(attribute.name.clone()),
            Some(old) if is_same_attribute(old, attribute) => {}
            // A deployed attribute that the source design does not use has no templates.
            Some(old) if old.templates.is_empty() => names.push(attribute.name.clone()),
            Some(_) => return None,
        }
    }
    names.extend((new.discriminator.clone()).filter(|_| new.discriminator != old.discriminator));
    Some(names)
}

pub fn list_table_changes(source: &DesignSchemas, target: &DesignSchemas) -> Vec<TableChange> {
    let mut names = NameAllocator::with_reserved(
        (source.schemas.iter()).map(|schema| schema.get_table().name.as_str()),
    );
    let build_change = |schema: &TableSchema| {
        let stores = list_stores(target, schema);
        let entities: Vec<EntityId> = (stores[0].store.stored_entities.iter())
            .map(|stored| stored.entity)
            .collect();
        let in_place = find_source_table(source, &stores).and_then(|position| {
            Some((
                position,
                list_added_attributes(&source.schemas[position], schema)?,
            ))
        });
        let Some((position, added_attributes)) = in_place else {
            let name = &schema.get_table().name;
            return TableChange {
                name: match names.reserve_name(name) {
                    true => name.clone(),
                    false => allocate_versioned_name(name, &mut names),
                },
                entities,
                source_position: None,
                added_indexes: Vec::new(),
                removed_indexes: Vec::new(),
                added_attributes: Vec::new(),
            };
        };
        let old_stores = list_stores(source, &source.schemas[position]);
        let is_absent = |index: &SchemaStore, others: &[SchemaStore]| {
            !others[1..].iter().any(|other| index.is_same_index(*other))
        };
        TableChange {
            name: old_stores[0].schema.name.clone(),
            entities,
            source_position: Some(position),
            added_indexes: (0..stores.len() - 1)
                .filter(|index| is_absent(&stores[index + 1], &old_stores))
                .collect(),
            removed_indexes: (old_stores[1..].iter())
                .filter(|index| is_absent(index, &stores))
                .map(|index| index.schema.name.clone())
                .collect(),
            added_attributes,
        }
    };
    target.schemas.iter().map(build_change).collect()
}

/// Whether the objects of two bucket designs differ in their keys, batching or storage class.
pub fn has_new_layout(source: &DesignSchemas, target: &DesignSchemas) -> bool {
    let (Some(old), Some(new)) = (
        source.context.design.as_bucket(),
        target.context.design.as_bucket(),
    ) else {
        return false;
    };
    old.files != new.files
        || source.get_workload().iter_base_entities().any(|stored| {
            let name = &stored.population.sample.name;
            let new_stored = target.get_workload().get_base_entity(stored.entity);
            stored.key_schema.pk.to_cache_key() != new_stored.key_schema.pk.to_cache_key()
                || old.get_storage_policy(name).class != new.get_storage_policy(name).class
        })
}
