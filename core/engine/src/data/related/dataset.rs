//! Loads the samples of a scenario's entities, and reuses those that an edit has not changed.

use super::base_entity::{build_base_entity, list_pinned_rows};
use super::field_model::FieldSource;
use super::model_builder::{ModelBuilder, build_marginal_distribution};
use super::row_space::RowSpace;
use super::{FieldModel, Requirements};
use crate::data::memory::{find_row_limit, measure_samples};
use crate::data::{ColumnTable, Sample};
use keyheat_messages::{formatting, msg};
use keyheat_scenario::{
    Diagnostic, Entity, EntityField, EntitySource, FieldDefinition, FieldKind, Relations,
    ScenarioInputs, ScenarioPath, limits, schema,
};
use keyheat_units::{Bytes, EntityId, FieldId};
use std::rc::Rc;

/// The fraction of the memory budget that generated entities get however large the files are.
const MIN_GENERATED_BUDGET_FRACTION: f64 = 0.1;

/// Everything that determines a base sample, but for the contents of its file.
#[derive(Clone, PartialEq)]
struct BaseKey {
    entity: Entity,
    start_ms: i64,
    pinned_rows: Vec<u64>,
    /// The row count before the memory budget reduced it, if it did.
    requested_rows: Option<usize>,
}

#[derive(Clone)]
struct CachedModel {
    definition: Option<FieldDefinition>,
    dependencies: Vec<Rc<FieldModel>>,
    model: Rc<FieldModel>,
}

#[derive(Clone)]
struct CachedEntity {
    key: BaseKey,
    rows: Rc<RowSpace>,
    /// The fields that are related or that others depend on.
    models: Vec<CachedModel>,
    /// The resolved sample, with the models that it was built from.
    sample: Option<(Vec<Rc<FieldModel>>, Rc<Sample>)>,
}

/// The samples of the most recently loaded scenario.
pub struct Dataset {
    entities: Vec<CachedEntity>,
    /// The definitions and the `start_ms` that `entities` were loaded from.
    source: (Vec<Entity>, i64),
    memory_budget: Bytes,
}

impl Default for Dataset {
    fn default() -> Self {
        Self::with_memory_budget(Bytes(limits::SAMPLE_MEMORY))
    }
}

fn are_same_models(left: &[Rc<FieldModel>], right: &[Rc<FieldModel>]) -> bool {
    left.iter().map(Rc::as_ptr).eq(right.iter().map(Rc::as_ptr))
}

impl Dataset {
    /// `memory_budget` limits the samples of all entities together.
    pub fn with_memory_budget(memory_budget: Bytes) -> Self {
        Self {
            entities: Vec::new(),
            source: (Vec::new(), 0),
            memory_budget,
        }
    }

    /// Drops every sample if `inputs` changes an entity, and the samples are too large to coexist
    /// with their replacements. Returns true if it did.
    pub fn evict_large_samples(&mut self, inputs: &ScenarioInputs) -> bool {
        let samples = self.entities.iter().map(|cached| &*cached.rows.sample);
        let is_evicted = measure_samples(samples).0 > self.memory_budget.0 / 2.0
            && (self.source.0 != inputs.entities || self.source.1 != inputs.start_ms);
        if is_evicted {
            self.entities.clear();
        }
        is_evicted
    }

    /// Drops the samples that were read from the file `name`.
    pub fn invalidate_file(&mut self, name: &str) {
        self.entities.retain(
            |cached| !matches!(&cached.key.entity.source, EntitySource::File(file) if file == name),
        );
    }

    fn load_base(
        &self,
        key: BaseKey,
        file: Option<&ColumnTable>,
    ) -> Result<CachedEntity, Diagnostic> {
        if let Some(cached) = self.entities.iter().find(|cached| cached.key == key) {
            return Ok(cached.clone());
        }
        let mut sample = Sample::new(&key.entity, key.start_ms, file, &key.pinned_rows)?;
        if let Some(requested_rows) = key.requested_rows {
            let notice = msg!(
                "memory-rows-reduced",
                entity = &key.entity.name,
                rows = sample.table.row_count,
                requested = requested_rows,
                most = formatting::format_bytes(self.memory_budget.0)
            );
            Rc::make_mut(&mut sample.table).notices.push((None, notice));
        }
        Ok(CachedEntity {
            key,
            rows: Rc::new(RowSpace::new(Rc::new(sample))),
            models: Vec::new(),
            sample: None,
        })
    }

    /// Returns each entity's sample. It is the same `Rc` as in the previous call unless the entity,
    /// or a field that it depends on, has changed.
    pub fn load_samples<'a>(
        &mut self,
        inputs: &ScenarioInputs,
        get_file: &dyn Fn(&str) -> Option<&'a ColumnTable>,
    ) -> Result<Vec<Rc<Sample>>, Diagnostic> {
        let relations = inputs.get_relations();
        let build_key = |entity, pinned_rows, requested_rows| BaseKey {
            entity,
            start_ms: inputs.start_ms,
            pinned_rows,
            requested_rows,
        };
        // Rows that are read come first, because a ref needs the row count of its parent.
        let read_entity = |entity: &Entity| {
            let file = match &entity.source {
                EntitySource::Fields(_) => return Ok(None),
                EntitySource::File(name) => get_file(name),
                EntitySource::Items(_) => None,
            };
            let base = Entity {
                relations: Vec::new(),
                ..entity.clone()
            };
            self.load_base(build_key(base, Vec::new(), None), file)
                .map(Some)
        };
        let read_entities: Vec<Option<CachedEntity>> = inputs
            .entities
            .iter()
            .map(read_entity)
            .collect::<Result<_, _>>()?;
        let count_rows = |name: &str| {
            let id = relations.find_entity(name).unwrap_or_default();
            let generated_count = relations.get_entity(id).get_generated_count();
            read_entities[id.index()]
                .as_ref()
                .map_or(generated_count, |read| read.rows.count)
        };
        // Generated entities share the memory that the rows that are read leave.
        let read_samples = read_entities.iter().flatten();
        let read_bytes = measure_samples(read_samples.map(|read| &*read.rows.sample));
        let generated: Vec<&Entity> = inputs
            .entities
            .iter()
            .filter(|entity| matches!(entity.source, EntitySource::Fields(_)))
            .collect();
        let budget = (self.memory_budget.0 - read_bytes.0)
            .max(self.memory_budget.0 * MIN_GENERATED_BUDGET_FRACTION);
        let row_limit = find_row_limit(&generated, Bytes(budget));
        let mut entities = Vec::new();
        for (index, entity) in inputs.entities.iter().enumerate() {
            entities.push(match &read_entities[index] {
                Some(read) => read.clone(),
                None => {
                    let mut pinned_rows = list_pinned_rows(relations, EntityId::new(index));
                    let mut base = build_base_entity(entity, &count_rows);
                    let row_count = Sample::count_generated_rows(entity);
                    let reduced_rows = row_limit
                        .filter(|limit| *limit < row_count && !Sample::exceeds_cell_limit(entity));
                    base.rows = reduced_rows.or(base.rows);
                    if reduced_rows.is_none() && row_count as u64 == entity.get_generated_count() {
                        pinned_rows.clear();
                    }
                    let requested_rows = reduced_rows.map(|_| row_count);
                    self.load_base(build_key(base, pinned_rows, requested_rows), None)
                        .map_err(|diagnostic| explain_identity_error(entity, diagnostic))?
                }
            });
        }
        let mut resolver = Resolver {
            relations,
            models: vec![Vec::new(); entities.len()],
            entities: &mut entities,
        };
        let samples: Result<Vec<_>, _> = (0..inputs.entities.len())
            .map(|index| resolver.resolve_sample(EntityId::new(index)))
            .collect();
        let models = resolver.models;
        if samples.is_ok() {
            for (entity, models) in entities.iter_mut().zip(models) {
                entity.models = models;
            }
        }
        self.entities = entities;
        self.source = (inputs.entities.clone(), inputs.start_ms);
        samples
    }
}

/// A lookup adds no combinations to an `identity`, which the error for too few combinations omits.
fn explain_identity_error(entity: &Entity, diagnostic: Diagnostic) -> Diagnostic {
    let lookup = entity
        .identity
        .iter()
        .find_map(|name| match &entity.find_field(name)?.kind {
            FieldKind::Lookup { via, .. } if !entity.identity.contains(via) => Some((name, via)),
            _ => None,
        });
    match lookup.filter(|_| diagnostic.path == entity.get_path().join(schema::entity::IDENTITY.key))
    {
        Some((name, via)) => Diagnostic {
            message: msg!("identity-has-lookup", field = name, via = via),
            ..diagnostic
        },
        None => diagnostic,
    }
}

/// Builds field models in the order of their dependencies, which the scenario has checked for
/// cycles.
struct Resolver<'a> {
    relations: Relations<'a>,
    entities: &'a mut [CachedEntity],
    /// For each entity, the models that this scenario has needed so far.
    models: Vec<Vec<CachedModel>>,
}

impl Resolver<'_> {
    fn resolve_sample(&mut self, id: EntityId) -> Result<Rc<Sample>, Diagnostic> {
        let entity = self.relations.get_entity(id);
        let fields = entity.list_declared_fields();
        let base = self.entities[id.index()].rows.sample.clone();
        if !fields.iter().any(FieldDefinition::is_dependent) {
            return Ok(base);
        }
        let models: Vec<Rc<FieldModel>> = fields
            .iter()
            .map(|field| self.resolve_field(id, &field.name, &entity.get_field_path(&field.name)))
            .collect::<Result<_, _>>()?;
        let cached = &mut self.entities[id.index()].sample;
        if let Some((cached_models, sample)) = cached
            && are_same_models(cached_models, &models)
        {
            return Ok(sample.clone());
        }
        let sample = Rc::new(if base.is_generated() {
            build_generated_sample(&base, fields, &models)
        } else {
            let joined = models
                .iter()
                .filter(|model| matches!(model.source, FieldSource::Joined));
            base.with_added_columns(joined.map(|model| model.column.clone()).collect())
        });
        *cached = Some((models, sample.clone()));
        Ok(sample)
    }

    /// Returns the model of the field `name`. `path` is the location of the property that names it.
    fn resolve_field(
        &mut self,
        id: EntityId,
        name: &str,
        path: &ScenarioPath,
    ) -> Result<Rc<FieldModel>, Diagnostic> {
        let entity = self.relations.get_entity(id);
        let rows = self.entities[id.index()].rows.clone();
        let table = &rows.sample.table;
        let definition = entity.find_field(name);
        let name = definition.map_or(name, |definition| &definition.name);
        let column = table.find_column(name);
        let name = column.map_or(name, |column| &table.columns[column].name);
        let has_name = |cached: &&CachedModel| cached.model.column.name == name;
        if let Some(cached) = self.models[id.index()].iter().find(has_name) {
            return Ok(cached.model.clone());
        }
        let is_lookup =
            definition.is_some_and(|field| matches!(field.kind, FieldKind::Lookup { .. }));
        if column.is_none() && !is_lookup {
            let cause = msg!("entity-lacks-field", entity = &entity.name, field = name);
            return Err(Diagnostic::new(
                path.clone(),
                cause.with_suggestion(name, table.iter_names()),
            ));
        }

        let path = entity.get_field_path(definition.map_or(name, |field| &field.name));
        let mut dependencies = Vec::new();
        for local in definition
            .iter()
            .flat_map(|field| field.list_local_dependencies())
        {
            dependencies.push(self.resolve_field(id, local, &path)?);
        }
        if let Some(source) = self.relations.find_source(EntityField { entity: id, name }) {
            let field_path = path.join(schema::field::FIELD.key);
            if is_lookup && let Some(lookup) = self.relations.find_lookup(id, name) {
                let target = lookup.via.parent;
                dependencies.push(self.resolve_field(target.entity, target.name, &field_path)?);
            }
            dependencies.push(self.resolve_field(source.entity, source.name, &field_path)?);
        }
        let mut previous_models = self.entities[id.index()].models.iter();
        let previous = previous_models.find(has_name).filter(|cached| {
            cached.definition.as_ref() == definition
                && are_same_models(&cached.dependencies, &dependencies)
        });
        let model = match previous {
            Some(cached) => cached.model.clone(),
            None => {
                // A joined column follows the file's own, in the order of `relations`.
                let relations = entity.relations.iter();
                let joined_index = relations.take_while(|field| field.name != name).count();
                let builder = ModelBuilder {
                    rows: &rows,
                    field: column.unwrap_or(FieldId::new(table.columns.len() + joined_index)),
                    dependencies: &dependencies,
                    path: &path,
                };
                Rc::new(builder.build_model(definition)?)
            }
        };
        self.models[id.index()].push(CachedModel {
            definition: definition.cloned(),
            dependencies,
            model: model.clone(),
        });
        Ok(model)
    }
}

fn build_generated_sample(
    base: &Sample,
    fields: &[FieldDefinition],
    models: &[Rc<FieldModel>],
) -> Sample {
    let columns = models.iter().map(|model| model.column.clone()).collect();
    let distributions = fields.iter().zip(models).map(|(definition, model)| {
        let mut requirements = Requirements::default();
        requirements.require_field(model, None);
        let mut distribution = build_marginal_distribution(model, &base.distributions[model.field]);
        distribution.field = FieldDefinition {
            missing: (1.0 - requirements.compute_fraction()).max(0.0),
            ..definition.clone()
        };
        distribution
    });
    base.with_related_fields(
        ColumnTable::from_columns(columns),
        distributions.collect(),
        models.to_vec(),
    )
}
