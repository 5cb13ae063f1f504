//! Distributes the entities over tables, and keeps what the current design has locked.

use super::entity::EntityModel;
use super::model::SearchModel;
use super::render::{choose_unique_name, is_valid_name};
use super::shapes::KeyShape;
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::keys::{KeyTemplate, TemplateSegment};
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::{Design, IndexDesign, KeyDefinition, ScenarioInputs, TableDesign};

/// A table before the search adds its keys.
#[derive(Clone, Debug, PartialEq)]
pub struct TablePlan {
    pub entities: Vec<EntityId>,
    /// The settings, and the keys and indexes that are kept.
    pub base: TableDesign,
}

/// Whether the keys of `table` must be kept. An index cannot outlive its table's keys.
pub fn is_locked_table(table: &TableDesign) -> bool {
    table.locked || table.indexes.iter().any(|index| index.locked)
}

fn compile_key(
    inputs: &ScenarioInputs,
    entity: &EntityModel,
    definitions: &[KeyDefinition],
) -> Option<KeyTemplate> {
    let definition = KeyDefinition::find_entity_definition(definitions, &entity.name)?;
    let table = &entity.population.sample.table;
    let compile = |text: &String| KeyTemplate::from_source(text, table, &inputs.params).ok();
    let attributes: Option<Vec<_>> = definition.templates.iter().map(compile).collect();
    attributes.map(KeyTemplate::from_attributes)
}

/// The tables of the current design, as constraints on the search.
pub struct CurrentTables(Vec<TableDesign>);

impl CurrentTables {
    /// `keeps_indexes` is whether a locked table also keeps its GSIs that are not locked.
    pub fn new(current: Option<&Design>, keeps_indexes: bool) -> Self {
        let mut tables = current.map_or(Vec::new(), |design| design.get_tables().to_vec());
        for table in &mut tables {
            let is_kept = |index: &IndexDesign| keeps_indexes || index.locked || index.local;
            table.indexes.retain(is_kept);
        }
        Self(tables)
    }

    /// Returns the locked table that has a key for `entity`, with its index and that key.
    fn find_locked_key(
        &self,
        inputs: &ScenarioInputs,
        entity: &EntityModel,
    ) -> Option<(usize, KeyTemplate)> {
        let position = self.0.iter().position(|it| it.has_entity(&entity.name))?;
        let table = Some(&self.0[position]).filter(|table| is_locked_table(table))?;
        Some((position, compile_key(inputs, entity, &table.pk)?))
    }

    /// Marks the entities of locked tables, and gives every ref the label that a locked partition
    /// key has for it, so that a new entity can join a live item collection.
    pub fn apply_locks(&self, inputs: &ScenarioInputs, model: &mut SearchModel) {
        let mut labels: Vec<(String, String)> = Vec::new();
        for entity in model.entities.iter_mut() {
            let Some((_, pk)) = self.find_locked_key(inputs, entity) else {
                continue;
            };
            entity.is_locked = true;
            if let [
                TemplateSegment::Text(text),
                TemplateSegment::Placeholder(id),
            ] = &pk.segments[..]
                && let Some(field) = id.field.filter(|_| id.functions.is_empty())
            {
                labels.push((entity.field_labels[field].clone(), escape_braces(text)));
            }
        }
        for label in model
            .entities
            .iter_mut()
            .flat_map(|it| &mut it.field_labels)
        {
            if let Some((_, locked)) = labels.iter().find(|(default, _)| default == label) {
                label.clone_from(locked);
            }
        }
    }

    /// Returns the locked table of `entity` as it would be with no other entity, and the shape of
    /// its partition key if new entities can share it.
    pub fn isolate_locked_table(
        &self,
        inputs: &ScenarioInputs,
        entity: &EntityModel,
    ) -> Option<(TableDesign, KeyShape)> {
        let (position, pk) = self.find_locked_key(inputs, entity)?;
        let table = &self.0[position];
        let names: Vec<&str> = entity.population.sample.table.iter_names().collect();
        let has_key =
            |keys: &[KeyDefinition]| keys.is_empty() || compile_key(inputs, entity, keys).is_some();
        let indexes = table.indexes.iter();
        let indexes = indexes.filter(|index| has_key(&index.pk) && has_key(&index.sk));
        let isolated = TableDesign {
            pk: table.pk.clone(),
            sk: table.sk.clone(),
            indexes: Vec::from_iter(indexes.map(|index| IndexDesign {
                project: index.project.restrict_to_fields(&names),
                capacity: None,
                ..index.clone()
            })),
            ..TableDesign::default()
        };
        let fields = pk.iter_placeholders().filter_map(|it| it.field);
        let mut fields: Vec<FieldId> = fields.collect();
        let is_labeled =
            |id: &FieldId| escape_braces(pk.get_constant_prefix()) == entity.get_label(*id);
        fields.retain(|id| pk.segments.len() == 2 && is_labeled(id));
        let shape = KeyShape {
            pk: fields,
            ..KeyShape::default()
        };
        Some((isolated, shape))
    }

    /// Returns the table that stores `entity`, without the entities.
    fn build_base_table(&self, inputs: &ScenarioInputs, entity: &EntityModel) -> TableDesign {
        if let Some((position, _)) = self.find_locked_key(inputs, entity) {
            return self.0[position].clone();
        }
        let Some(table) = self.0.iter().find(|table| table.has_entity(&entity.name)) else {
            return TableDesign::default();
        };
        let is_overloaded =
            |keys: &[KeyDefinition]| keys.first().is_some_and(|key| key.entity.is_some());
        if is_locked_table(table) && is_overloaded(&table.pk) && is_overloaded(&table.sk) {
            return table.clone();
        }
        // These settings are requirements of the application, so no design saves by omitting them.
        TableDesign {
            replicas: table.replicas.clone(),
            pitr: table.pitr,
            stream: table.stream,
            ..TableDesign::default()
        }
    }

    /// Returns as few tables as possible. An entity that a read scans has a table of its own, so
    /// that the Scan reads nothing else. Entities that are not locked share a table only if
    /// `get_group` returns the same value for them.
    pub fn plan_tables(
        &self,
        inputs: &ScenarioInputs,
        model: &SearchModel,
        get_group: impl Fn(EntityId) -> usize,
    ) -> Vec<TablePlan> {
        let mut plans: Vec<(TablePlan, (usize, Option<EntityId>))> = Vec::new();
        for entity in &model.entities {
            let base = self.build_base_table(inputs, entity);
            let is_scanned = entity.reads.iter().any(|read| entity.needs_scan(read));
            let group = match is_locked_table(&base) {
                true => (0, None),
                false => (get_group(entity.id), is_scanned.then_some(entity.id)),
            };
            match plans
                .iter_mut()
                .find(|it| it.0.base == base && it.1 == group)
            {
                Some((plan, _)) => plan.entities.push(entity.id),
                None => {
                    let entities = vec![entity.id];
                    plans.push((TablePlan { entities, base }, group));
                }
            }
        }
        let mut plans: Vec<TablePlan> = plans.into_iter().map(|(plan, _)| plan).collect();
        if plans.len() > 1 {
            assign_table_names(&mut plans, model);
        }
        plans
    }
}

/// Lists the entities of each table, and names a new table after its largest entity.
fn assign_table_names(plans: &mut [TablePlan], model: &SearchModel) {
    for index in 0..plans.len() {
        let entities = plans[index].entities.iter().map(|id| &model.entities[*id]);
        let names: Vec<String> = entities.clone().map(|it| it.name.clone()).collect();
        let largest = entities
            .max_by(|left, right| (left.get_total_bytes()).total_cmp(&right.get_total_bytes()));
        let stems = largest
            .into_iter()
            .flat_map(|it| [it.name.clone(), format!("{}-table", it.name)]);
        let mut stems = stems.filter(|name| is_valid_name(name));
        let stem = stems.next().unwrap_or_else(|| "table".to_owned());
        let is_taken = |name: &str| plans.iter().any(|it| it.base.name.as_deref() == Some(name));
        let name = choose_unique_name(&stem, is_taken);
        let table = &mut plans[index].base;
        table.name.get_or_insert(name);
        table.entities = names;
    }
}
