//! Fits a surrogate field to a partition key. Generated fields are independent and contain
//! pseudonyms, so a key built from correlated fields, or from part of a value, could otherwise have
//! a different distribution.

use super::fit;
use keyheat_engine::data::TimeDependence;
use keyheat_engine::keys::syntax::{escape_braces, quote_field};
use keyheat_engine::keys::{ATTRIBUTE_SEPARATOR, Placeholder, TemplateSegment};
use keyheat_engine::plan::{StoredEntity, Workload};
use keyheat_engine::units::{EntityId, FieldId, StoreId};
use keyheat_scenario::schema;
use keyheat_scenario::{Design, DocumentEdit, KeyDefinition, Literal, ScenarioPath};

pub struct SurrogateField {
    pub name: String,
    pub field: Literal,
    pub store: StoreId,
    /// Column indexes of the fields that the surrogate replaces.
    pub replaced_fields: Vec<FieldId>,
    /// True if the key contains the full value of each of `replaced_fields`, so a read by the
    /// surrogate does not require them as parameters.
    is_lossless: bool,
    key_edit: DocumentEdit,
}

fn find_key_path(
    design: &Design,
    store: StoreId,
    stored_entity: &StoredEntity,
    is_only_entity: bool,
) -> Option<ScenarioPath> {
    let path = design.get_store_path(store);
    let (path, keys) = match (design.as_bucket(), design.find_index(store)) {
        (Some(bucket), _) => (path.join(schema::bucket::KEY.key), &bucket.key),
        (None, Some(index)) => (path.join(schema::index::PK.key), &index.pk),
        (None, None) => (
            path.join(schema::table::PK.key),
            &design.find_table(store)?.pk,
        ),
    };
    match &KeyDefinition::find_entity_definition(keys, &stored_entity.population.sample.name)?
        .entity
    {
        Some(entity) => Some(path.join(entity)),
        None => is_only_entity.then_some(path),
    }
}

impl SurrogateField {
    /// Returns `None` if independent fields already reproduce the key's distribution.
    pub fn from_partition_key(
        design: &Design,
        workload: &Workload,
        store: StoreId,
        entity: EntityId,
    ) -> Option<Self> {
        let stored_entity = workload.stores[store].find_stored_entity(entity)?;
        let population = &stored_entity.population;
        let pk = &stored_entity.key_schema.pk;
        let is_time_independent = |field: FieldId| {
            population.sample.time_dependences[field] == TimeDependence::Independent
        };
        let is_replaced = |placeholder: &Placeholder| {
            placeholder.field.is_some_and(|field| {
                is_time_independent(field)
                    && !(population.is_unique(field) && placeholder.is_injective())
            })
        };
        let placeholders: Vec<&Placeholder> = pk
            .iter_placeholders()
            .filter(|placeholder| is_replaced(placeholder))
            .collect();
        let is_lossless = placeholders
            .iter()
            .all(|placeholder| placeholder.is_injective());
        if placeholders.len() < 1 + usize::from(is_lossless)
            || pk
                .iter_placeholders()
                .any(|placeholder| placeholder.get_selector_field().is_some())
        {
            return None;
        }
        let replaced_fields: Vec<FieldId> = placeholders
            .iter()
            .filter_map(|placeholder| placeholder.field)
            .collect();
        let names: Vec<&str> = replaced_fields
            .iter()
            .map(|field| population.get_field_name(*field))
            .collect();
        let name = format!("{} as key {}", names.join(" and "), store.index() + 1);

        let mut parts: Vec<String> = Vec::new();
        for (index, segment) in pk.segments.iter().enumerate() {
            match segment {
                TemplateSegment::Placeholder(placeholder)
                    if std::ptr::eq(placeholder, placeholders[0]) =>
                {
                    parts.push(format!("{{{}}}", quote_field(&name)))
                }
                // Removes each other replaced placeholder and its preceding separator.
                TemplateSegment::Placeholder(placeholder) if is_replaced(placeholder) => drop(
                    parts.pop_if(|_| matches!(pk.segments[index - 1], TemplateSegment::Text(_))),
                ),
                TemplateSegment::Placeholder(placeholder) => parts.push(placeholder.text.clone()),
                TemplateSegment::Text(text) => parts.push(escape_braces(text)),
            }
        }
        let path = find_key_path(
            design,
            store,
            stored_entity,
            workload.get_base_store(entity).stored_entities.len() == 1,
        )?;
        let key_edit = DocumentEdit::Set(
            path,
            Literal::Text(parts.concat().replace(ATTRIBUTE_SEPARATOR, "#")),
        );
        Some(Self {
            name,
            field: fit::fit_joint_field(population, &placeholders),
            store,
            replaced_fields,
            is_lossless,
            key_edit,
        })
    }

    /// Returns edits that add `surrogates` to their key templates, and to each `by` or `set` list
    /// that contains the replaced fields.
    pub fn build_document_edits(
        surrogates: &[Self],
        workload: &Workload,
        entity: EntityId,
    ) -> Vec<DocumentEdit> {
        let table = &workload.get_base_entity(entity).population.sample.table;
        let mut edits: Vec<DocumentEdit> = surrogates
            .iter()
            .map(|surrogate| surrogate.key_edit.clone())
            .collect();
        for access_plan in workload
            .access_plans
            .iter()
            .filter(|access_plan| access_plan.access_pattern.entity == entity)
        {
            let contains_field = |names: &[String], field: &FieldId| {
                names
                    .iter()
                    .any(|name| table.find_column(name) == Some(*field))
            };
            let access_pattern = &access_plan.access_pattern;
            let mut lookup_fields = access_plan.access_pattern.by.clone();
            let mut updated_fields = access_plan.access_pattern.set.clone();
            for surrogate in surrogates {
                if surrogate.store == access_plan.plan.store
                    && surrogate
                        .replaced_fields
                        .iter()
                        .all(|field| contains_field(&access_pattern.by, field))
                {
                    let is_replaced = |name: &String| {
                        table
                            .find_column(name)
                            .is_some_and(|field| surrogate.replaced_fields.contains(&field))
                    };
                    lookup_fields.retain(|name| !(surrogate.is_lossless && is_replaced(name)));
                    lookup_fields.push(surrogate.name.clone());
                    edits.push(DocumentEdit::Set(
                        access_pattern.path.join(schema::traffic::BY.key),
                        Literal::from_texts(&lookup_fields),
                    ));
                }
                if surrogate
                    .replaced_fields
                    .iter()
                    .any(|field| contains_field(&access_pattern.set, field))
                {
                    updated_fields.push(surrogate.name.clone());
                    edits.push(DocumentEdit::Set(
                        access_pattern.path.join(schema::traffic::SET.key),
                        Literal::from_texts(&updated_fields),
                    ));
                }
            }
        }
        edits
    }
}
