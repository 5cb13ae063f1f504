//! Builds the scenario for a link. Private rows are replaced by a fitted profile: generated fields
//! with the same cardinality, skew and sizes, and pseudonyms instead of values.

mod declared;
mod fit;
mod relations;
mod rows;
mod surrogate;

use fit::{ColumnRole, FittedField};
use foldhash::HashSet;
use keyheat_engine::assess::Assessment;
use keyheat_engine::data::Column;
use keyheat_engine::keys::Population;
use keyheat_engine::keys::syntax::{self, CallArgument, Span, SyntaxNode};
use keyheat_engine::plan::Workload;
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::schema;
use keyheat_scenario::{
    Design, DocumentEdit, Entity, EntitySource, Filter, Literal, OperationKind, Scenario,
    ScenarioDocument, ScenarioPath, limits,
};
use relations::{FittedEntities, ParentPositions};
use std::rc::Rc;
use surrogate::SurrogateField;

/// The scenario and data from which a profile is built.
pub struct ProfileInput<'a> {
    pub document: &'a ScenarioDocument,
    pub scenario: &'a Scenario,
    pub populations: &'a [Rc<Population>],
    /// The selected design and its assessment, if it has one.
    pub selected_design: Option<(&'a Design, &'a Assessment)>,
}

/// A scenario without private rows. Its names and labels are not yet redacted.
pub struct Profile {
    pub document: ScenarioDocument,
    /// The pseudonyms that replace data values in filters and templates.
    pub pseudonyms: HashSet<String>,
}

/// Maps a field name to its redacted name, which is also the prefix of the field's pseudonyms.
type FieldRenamer<'a> = dyn Fn(&str) -> String + 'a;

/// A field value with an explicit shard count in a template.
struct ShardOverride {
    field: String,
    value: String,
    count: String,
    span: Span,
}

fn parse_shard_overrides(template: &str) -> Vec<ShardOverride> {
    let mut overrides = Vec::new();
    for node in syntax::parse_template(template, &[]).nodes {
        let SyntaxNode::Placeholder { calls, .. } = node else {
            continue;
        };
        let mut field = String::new();
        for (argument, span) in calls.into_iter().flat_map(|call| call.arguments) {
            match argument {
                CallArgument::Word(word) => field = word,
                CallArgument::Pair(value, count) => overrides.push(ShardOverride {
                    field: field.clone(),
                    value,
                    count,
                    span,
                }),
                CallArgument::Quoted(_) => {}
            }
        }
    }
    overrides
}

/// Replaces each replay with its aggregate rate curve, because the per-row timestamps are private.
fn convert_replays_to_inserts(workload: &Workload, entity: EntityId) -> Vec<DocumentEdit> {
    let mut edits = Vec::new();
    let replays = workload.access_plans.iter().filter(|access_plan| {
        access_plan.access_pattern.op == OperationKind::Replay
            || access_plan.access_pattern.replay_as.is_some()
    });
    for access_plan in replays.filter(|access_plan| access_plan.access_pattern.entity == entity) {
        let format_point = |(time, rate): &(f64, f64)| {
            Literal::List(vec![
                Literal::from_seconds(*time),
                fit::round_to_three_digits(*rate).into(),
            ])
        };
        let path = &access_plan.access_pattern.path;
        let points = access_plan
            .rate
            .points
            .iter()
            .take(limits::RATE_POINTS)
            .map(format_point);
        edits.push(DocumentEdit::Set(
            path.join(schema::traffic::OP.key),
            access_plan
                .access_pattern
                .replay_as
                .unwrap_or(OperationKind::Insert)
                .as_str()
                .into(),
        ));
        edits.push(DocumentEdit::Remove(path.join(schema::traffic::AS.key)));
        edits.push(DocumentEdit::Remove(path.join(schema::traffic::SPEED.key)));
        edits.push(DocumentEdit::Set(
            path.join(schema::traffic::RATE.key),
            Literal::List(points.collect()),
        ));
    }
    edits
}

impl ProfileInput<'_> {
    fn iter_entity_indexes(
        &self,
        predicate: fn(&Entity) -> bool,
    ) -> impl Iterator<Item = EntityId> {
        let entities = &self.scenario.inputs.entities;
        (0..entities.len())
            .filter(move |index| predicate(&entities[*index]))
            .map(EntityId::new)
    }

    fn iter_templates(&self) -> impl Iterator<Item = (ScenarioPath, &str)> {
        self.scenario
            .designs
            .iter()
            .flat_map(Design::list_templates)
    }

    /// Returns every `where`, `set` and `when` that can apply to `entity`, with its path.
    fn list_filters(&self, entity: EntityId) -> Vec<(ScenarioPath, &Filter)> {
        let mut filters = Vec::new();
        for step in self.scenario.inputs.iter_steps() {
            if step.entity == entity || step.other_entities.contains(&entity) {
                filters.push((step.path.join(schema::traffic::WHERE.key), &step.filter));
                filters.push((step.path.join(schema::traffic::SET.key), &step.set_values));
            }
        }
        for design in &self.scenario.designs {
            filters.extend(design.iter_indexes().map(|(location, index)| {
                (
                    design
                        .get_location_path(location)
                        .join(schema::index::WHEN.key),
                    &index.when,
                )
            }));
        }
        filters
    }

    /// Returns each (field, value) pair that occurs in a `where`, a `when` or a shard override.
    fn list_referenced_values(&self, entity: EntityId) -> Filter {
        let filters = self
            .list_filters(entity)
            .into_iter()
            .flat_map(|(_, filter)| filter.clone());
        filters
            .chain(
                self.iter_templates()
                    .flat_map(|(_, text)| parse_shard_overrides(text))
                    .map(|shard_override| (shard_override.field, shard_override.value)),
            )
            .collect()
    }

    fn fit_columns(&self, entity: EntityId, rename_field: &FieldRenamer) -> Vec<FittedField> {
        let population = &self.populations[entity.index()];
        let table = &self.populations[entity.index()].sample.table;
        let referenced_values = self.list_originating_values(entity);
        let template_text: String = self
            .iter_templates()
            .map(|(_, text)| text.to_lowercase())
            .collect();
        let fit = |(field, column): (FieldId, &Column)| {
            let column_filters = referenced_values
                .iter()
                .filter(|(name, _)| table.find_column(name) == Some(field));
            let column_values: Vec<_> = column_filters
                .map(|(_, value)| (field, value.clone()))
                .collect();
            let role = if self.is_ref_target(entity, field) {
                ColumnRole::RefTarget
            } else if template_text.contains(&column.name.to_lowercase()) {
                ColumnRole::Key
            } else {
                ColumnRole::Other
            };
            fit::fit_column(
                population,
                field,
                &rename_field(&column.name),
                &column_values,
                role,
            )
        };
        FieldId::enumerate_fields(&table.columns).map(fit).collect()
    }

    /// Replaces values with pseudonyms in each `where`, `when` and shard override.
    fn pseudonymize_referenced_values(
        &self,
        document: &mut ScenarioDocument,
        entity: EntityId,
        fitted: &FittedEntities,
    ) {
        let get_pseudonym =
            |name: &str, value: &str| self.find_pseudonym(fitted, entity, name, value);
        for (path, filter) in self.list_filters(entity) {
            let renamed = filter
                .iter()
                .filter_map(|(name, value)| Some((name, get_pseudonym(name, value)?)));
            renamed.for_each(|(name, value)| {
                document.apply_edit(&DocumentEdit::Set(path.join(name), value.into()))
            });
        }
        for (path, _) in self.iter_templates() {
            let Some(Literal::Text(mut template)) = document.get(&path) else {
                continue;
            };
            for ShardOverride {
                field,
                value,
                count,
                span,
            } in parse_shard_overrides(&template).into_iter().rev()
            {
                let Some(value) = get_pseudonym(&field, &value) else {
                    continue;
                };
                template.replace_range(span, &format!("{} = {count}", syntax::quote_text(value)));
            }
            document.apply_edit(&DocumentEdit::Set(path, Literal::Text(template)));
        }
    }

    /// Returns the fields to declare as `identity`. Generated fields are independent, so a key that
    /// is unique in the file would otherwise collide.
    fn derive_identity(
        &self,
        entity: EntityId,
        surrogates: &[SurrogateField],
    ) -> Option<Vec<String>> {
        let (_, assessment) = self.selected_design.filter(|(_, assessment)| {
            assessment
                .get_finding(keyheat_engine::assess::FindingKind::Overwrite)
                .is_none()
        })?;
        let population = &self.populations[entity.index()];
        let key_schema = &assessment.workload.get_base_entity(entity).key_schema;
        let fields: Vec<FieldId> = key_schema
            .iter_placeholders()
            .map(|placeholder| placeholder.field)
            .collect::<Option<_>>()?;
        if !key_schema.is_unique
            || fields.iter().any(|field| {
                population.is_unique(*field) && population.sample.clock != Some(*field)
            })
        {
            return None;
        }
        let surrogate = surrogates
            .iter()
            .find(|surrogate| surrogate.store == assessment.workload.get_base_store_id(entity));
        let is_in_sort_key = |field: FieldId| {
            key_schema
                .sk
                .as_ref()
                .is_some_and(|sk| sk.uses_field(field))
        };
        let is_retained = |field: &FieldId| {
            is_in_sort_key(*field)
                || (fields.contains(field)
                    && surrogate.is_none_or(|candidate| !candidate.replaced_fields.contains(field)))
        };
        let names = population
            .sample
            .table
            .iter_fields()
            .filter(is_retained)
            .map(|field| population.get_field_name(field));
        Some(
            names
                .chain(surrogate.map(|candidate| candidate.name.as_str()))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Returns the mean item size, including the key attributes of the selected design.
    fn format_item_size(&self, entity: EntityId) -> Literal {
        let path = self.scenario.inputs.entities[entity.index()]
            .get_path()
            .join(schema::entity::SIZE.key);
        if let Some(range @ Literal::Table(_)) = self.document.get(&path) {
            return range;
        }
        let stored_bytes = self
            .selected_design
            .map(|(_, assessment)| assessment.workload.get_base_entity(entity).item_bytes.0);
        let size = stored_bytes
            .filter(|bytes| *bytes > 0.0)
            .unwrap_or_else(|| {
                self.populations[entity.index()]
                    .sample
                    .compute_mean_size()
                    .0
            });
        Literal::Text(format!("{}B", size.round().max(1.0)))
    }

    fn build_entity(
        &self,
        entity: EntityId,
        columns: &[Literal],
        surrogates: &[SurrogateField],
    ) -> Literal {
        let population = &self.populations[entity.index()];
        let sample = &self.populations[entity.index()].sample;
        let column_fields = sample
            .table
            .iter_names()
            .zip(columns)
            .map(|(name, field)| (name.to_owned(), field.clone()));
        let fields = column_fields.chain(
            surrogates
                .iter()
                .map(|surrogate| (surrogate.name.clone(), surrogate.field.clone())),
        );
        Literal::from_entries(vec![
            (
                schema::field::COUNT.key,
                Some(sample.count.0.round().max(1.0).into()),
            ),
            ("size", Some(self.format_item_size(entity))),
            (
                schema::entity::TTL.key,
                (self.scenario.inputs.entities[entity.index()].ttl)
                    .map(|ttl| Literal::from_seconds(ttl.0)),
            ),
            (
                "clock",
                Some(
                    sample
                        .clock
                        .map_or("", |clock| population.get_field_name(clock))
                        .into(),
                ),
            ),
            (
                "log",
                self.scenario.inputs.entities[entity.index()]
                    .log
                    .then_some(Literal::Flag(true)),
            ),
            (
                "identity",
                self.derive_identity(entity, surrogates)
                    .filter(|names| !names.is_empty())
                    .map(|names| Literal::from_texts(&names)),
            ),
            ("fields", Some(Literal::Table(fields.collect()))),
        ])
    }

    /// Replaces the rows of `entity` in `document` with the generated fields `columns`.
    fn replace_entity_rows(
        &self,
        document: &mut ScenarioDocument,
        entity: EntityId,
        columns: &[Literal],
        with_surrogates: bool,
    ) {
        let mut surrogates = Vec::new();
        if let Some((design, Assessment { workload, .. })) = self.selected_design {
            let stores = workload.stores.ids().filter(|_| with_surrogates);
            surrogates.extend(stores.filter_map(|store| {
                SurrogateField::from_partition_key(design, workload, store, entity)
            }));
            let edits = [
                SurrogateField::build_document_edits(&surrogates, workload, entity),
                convert_replays_to_inserts(workload, entity),
            ];
            edits
                .iter()
                .flatten()
                .for_each(|edit| document.apply_edit(edit));
        }
        let path = self.scenario.inputs.entities[entity.index()].get_path();
        document.apply_edit(&DocumentEdit::Set(
            path,
            self.build_entity(entity, columns, &surrogates),
        ));
    }

    /// Returns the scenario with a profile for each private entity. If `with_surrogates` is true,
    /// also fits a surrogate field to each partition key of the selected design.
    pub fn build_profile(&self, with_surrogates: bool, rename_field: &FieldRenamer) -> Profile {
        let mut document = self.inline_entity_rows(|entity| !entity.private);
        let entities = &self.scenario.inputs.entities;
        let mut pseudonym_map = declared::PseudonymMap::default();
        let mut fitted = FittedEntities::new();
        for (index, entity) in (0..).map(EntityId::new).zip(entities) {
            fitted.push(match &entity.source {
                _ if !entity.private => Vec::new(),
                EntitySource::Fields(fields) => declared::pseudonymize_fields(
                    &mut document,
                    &entity.get_path(),
                    fields,
                    &self.list_originating_values(index),
                    &mut pseudonym_map,
                    rename_field,
                ),
                EntitySource::File(_) | EntitySource::Items(_) => {
                    self.fit_columns(index, rename_field)
                }
            });
        }
        let mut positions = ParentPositions::default();
        let mut is_fitted = self.scenario.is_fitted_profile();
        for (index, entity) in (0..).map(EntityId::new).zip(entities) {
            if entity.private && !matches!(entity.source, EntitySource::Fields(_)) {
                is_fitted = true;
                let fields = self.fit_related_fields(index, &fitted, &mut positions);
                self.replace_entity_rows(&mut document, index, &fields, with_surrogates);
            }
            self.pseudonymize_declared_values(&mut document, index, &fitted, &mut positions);
            self.pseudonymize_referenced_values(&mut document, index, &fitted);
        }
        let pairs = fitted
            .into_iter()
            .flatten()
            .flat_map(|column| column.pseudonyms);
        let pseudonyms = pairs
            .map(|(_, pseudonym)| pseudonym)
            .chain(positions.iter_keys())
            .collect();
        reset_provenance(&mut document, is_fitted);
        Profile {
            document,
            pseudonyms,
        }
    }
}

/// Removes the private word and attribute lists from the `[provenance]` section of `document`, and
/// records `is_fitted`.
fn reset_provenance(document: &mut ScenarioDocument, is_fitted: bool) {
    let path = ScenarioPath::from_key(schema::root::PROVENANCE.key);
    document.apply_edit(&match is_fitted {
        true => DocumentEdit::Set(
            path,
            Literal::from_entries(vec![(
                schema::provenance::FITTED.key,
                Some(Literal::Flag(true)),
            )]),
        ),
        false => DocumentEdit::Remove(path),
    });
}
