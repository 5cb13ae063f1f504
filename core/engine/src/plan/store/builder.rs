//! Builds the stores of a design in the scenario's Region.

use super::entity_size::{build_index_entity, build_stored_entity};
use super::key_compiler::KeyCompiler;
use super::key_memory::KeyMemory;
use super::{Store, StoreRole, StoredEntity};
use crate::keys::{KeyLimits, KeySchema, KeyTemplate, Population};
use crate::plan::{ItemCollection, KeyDistribution};
use keyheat_messages::msg;
use keyheat_scenario::{
    BucketDesign, Design, Diagnostic, OperationKind, ScenarioInputs, ScenarioPath, TableDesign,
    limits, schema,
};
use keyheat_units::{Bytes, EntityId, IdVec, StoreId, StoreLocation, TableId};
use std::rc::Rc;

const BUCKET_NAME: &str = "bucket";

/// The properties that a table shares with its indexes.
#[derive(Clone, Copy)]
struct BaseStore<'a> {
    id: StoreId,
    table: TableId,
    name: &'a str,
}

/// `index` is the position and the name of an index of `base`, or `None` for `base` itself.
fn create_store(
    inputs: &ScenarioInputs,
    base: BaseStore,
    index: Option<(usize, &str)>,
    role: StoreRole,
    mut stored_entities: Vec<StoredEntity>,
) -> Store {
    for position in 0..stored_entities.len() {
        stored_entities[position].item_collection =
            ItemCollection::new(&stored_entities, &stored_entities[position]);
    }
    let is_loaded = |stored_entity: &StoredEntity| {
        inputs.access_patterns.iter().any(|access_pattern| {
            access_pattern.entity == stored_entity.entity
                && access_pattern.op == OperationKind::Load
        })
    };
    let storage_distribution = KeyDistribution::from_stored_entities(
        &stored_entities,
        matches!(role, StoreRole::Bucket(_)),
    );
    Store {
        name: index.map_or(base.name, |(_, name)| name).to_owned(),
        role,
        base: base.id,
        table_name: base.name.to_owned(),
        location: StoreLocation {
            table: base.table,
            index: index.map(|(position, _)| position),
        },
        region: inputs.prices.region.clone(),
        replica_of: None,
        starts_empty: stored_entities.iter().all(is_loaded),
        stored_entities,
        storage_distribution,
    }
}

fn build_table_stores(
    inputs: &ScenarioInputs,
    path: &ScenarioPath,
    table: &TableDesign,
    base: BaseStore,
    populations: &[Rc<Population>],
    memory: &mut KeyMemory,
) -> Result<Vec<Store>, Diagnostic> {
    table.validate_capacity_modes(path)?;
    let mut stored_entities = Vec::new();
    let mut index_entities: Vec<(Vec<StoredEntity>, Option<Diagnostic>)> =
        vec![(Vec::new(), None); table.indexes.len()];
    let entities: Vec<EntityId> = (0..populations.len())
        .map(EntityId::new)
        .filter(|entity| table.has_entity(&inputs.entities[entity.index()].name))
        .collect();
    for &entity in &entities {
        let population = &populations[entity.index()];
        let compiler = KeyCompiler { inputs, population };
        let pk = compiler.compile_required_key(&table.pk, path.join(schema::table::PK.key))?;
        let sk = (!table.sk.is_empty())
            .then(|| compiler.compile_required_key(&table.sk, path.join(schema::table::SK.key)))
            .transpose()?;
        let mut added_attributes: Vec<(KeyTemplate, u32)> =
            sk.iter().map(|sk| (sk.clone(), 2)).collect();
        let mut entries = Vec::new();
        for (position, index) in table.indexes.iter().enumerate() {
            let path = path.join(schema::table::INDEX.key).join(position);
            if index.local && sk.is_none() {
                return Err(Diagnostic::new(
                    path.join(schema::index::LOCAL.key),
                    msg!("lsi-needs-sort-key"),
                ));
            }
            match compiler.compile_index_keys(index, &path, &pk, entities.len() == 1) {
                Ok(keys) => entries.extend(keys.map(|keys| (position, keys))),
                // If the template is shared by all entities, an entity that does not define its
                // fields is excluded, as in a sparse index.
                Err(diagnostic)
                    if index
                        .pk
                        .iter()
                        .chain(&index.sk)
                        .all(|key| key.entity.is_none()) =>
                {
                    index_entities[position].1.get_or_insert(diagnostic);
                }
                Err(diagnostic) => return Err(diagnostic),
            }
        }
        for (index, keys) in entries
            .iter()
            .map(|(position, keys)| (&table.indexes[*position], keys))
            .filter(|(_, keys)| keys.conditions.is_empty())
        {
            let table_entry = (!index.local)
                .then_some(&keys.pk)
                .into_iter()
                .chain(&keys.sk);
            added_attributes.extend(
                table_entry.map(|template| (template.clone(), index.name.len() as u32 + 3)),
            );
        }
        added_attributes.retain(|(template, _)| {
            !template.has_only_existing_attributes() && population.sample.declared_size.is_none()
        });
        let pk_name_bytes = (!pk.has_only_existing_attributes()).then_some(2);
        let key_schema = KeySchema {
            pk,
            sk,
            conditions: Vec::new(),
            limits: KeyLimits::TABLE,
            is_unique: !inputs.entities[entity.index()].log,
            pk_name_bytes,
            added_attributes,
        };
        let table_entry = build_stored_entity(inputs, entity, population, key_schema);
        memory.add_keys(&table_entry, path)?;
        for (position, keys) in entries {
            let entry = build_index_entity(inputs, &table_entry, &table.indexes[position], keys);
            memory.add_keys(&entry, path)?;
            index_entities[position].0.push(entry);
        }
        stored_entities.push(table_entry);
    }
    let role = StoreRole::Table {
        capacity: table.capacity.clone(),
    };
    let mut stores = vec![create_store(inputs, base, None, role, stored_entities)];
    for (position, (stored_entities, diagnostic)) in index_entities.into_iter().enumerate() {
        let index = &table.indexes[position];
        if let Some(diagnostic) = diagnostic.filter(|_| stored_entities.is_empty()) {
            return Err(diagnostic);
        }
        let role = if index.local {
            StoreRole::Lsi { table: base.id }
        } else {
            StoreRole::Gsi {
                table: base.id,
                capacity: index.capacity.as_ref().unwrap_or(&table.capacity).clone(),
            }
        };
        stores.push(create_store(
            inputs,
            base,
            Some((position, &index.name)),
            role,
            stored_entities,
        ));
    }
    Ok(stores)
}

fn build_bucket_store(
    inputs: &ScenarioInputs,
    path: &ScenarioPath,
    bucket: &BucketDesign,
    base: BaseStore,
    populations: &[Rc<Population>],
    memory: &mut KeyMemory,
) -> Result<Store, Diagnostic> {
    let build_entity = |(index, population): (usize, &Rc<Population>)| {
        let entity = EntityId::new(index);
        let pk = KeyCompiler { inputs, population }
            .compile_required_key(&bucket.key, path.join(schema::bucket::KEY.key))?;
        let limits = KeyLimits::BUCKET;
        let is_unique = bucket.files.is_none() && !inputs.entities[entity.index()].log;
        let stored_entity = build_stored_entity(
            inputs,
            entity,
            population,
            KeySchema {
                pk,
                sk: None,
                conditions: Vec::new(),
                limits,
                is_unique,
                pk_name_bytes: None,
                added_attributes: Vec::new(),
            },
        );
        memory.add_keys(&stored_entity, path)?;
        Ok(stored_entity)
    };
    let stored_entities = populations
        .iter()
        .enumerate()
        .map(build_entity)
        .collect::<Result<_, Diagnostic>>()?;
    let role = StoreRole::Bucket(bucket.clone());
    Ok(create_store(inputs, base, None, role, stored_entities))
}

/// Returns the bucket, or each table followed by its indexes.
pub(crate) fn build_stores(
    inputs: &ScenarioInputs,
    design: &Design,
    populations: &[Rc<Population>],
) -> Result<IdVec<StoreId, Store>, Diagnostic> {
    let mut stores = Vec::new();
    let mut memory = KeyMemory::new(populations, Bytes(limits::SCENARIO_MEMORY));
    if let Some(bucket) = design.as_bucket() {
        let base = BaseStore {
            id: StoreId::new(stores.len()),
            table: TableId::default(),
            name: BUCKET_NAME,
        };
        stores.push(build_bucket_store(
            inputs,
            &design.path,
            bucket,
            base,
            populations,
            &mut memory,
        )?);
    }
    for (table_id, table) in design.iter_tables() {
        let base = BaseStore {
            id: StoreId::new(stores.len()),
            table: table_id,
            name: table.get_name(),
        };
        let path = design.get_table_path(table_id);
        stores.extend(build_table_stores(
            inputs,
            &path,
            table,
            base,
            populations,
            &mut memory,
        )?);
    }
    Ok(stores.into())
}
