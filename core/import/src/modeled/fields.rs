//! Guesses the generated fields and the item count of declared entities, from the types and names of
//! their attributes.

use super::ModeledEntity;
use super::templates::{
    FieldSource, get_stored_name, get_time_conversion, is_number_type, is_time_function,
    iter_placeholders,
};
use crate::default_scenario::normalize_name;
use crate::definition::TableDefinition;
use crate::draft::ScenarioDraft;
use crate::entities::{ImportedEntity, list_template_fields};
use crate::relations::{find_id_stem, names_entity};
use crate::synthesize::field::{InferredField, InferredFieldKind};
use crate::synthesize::{GUESSED_ITEM_BYTES, GUESSED_ITEM_COUNT, add_fields, estimate_id_count};
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::schema::{self, Entry};
use keyheat_scenario::{GeneratorKind, Literal, ScenarioPath};
use keyheat_source::{AttributeType, KeyFunction, KeyTemplate, SourceAttribute, ValueGenerator};

/// Attributes past this count are omitted unless a key uses them. They affect only the item size,
/// which is a guess.
const MAX_FIELDS: usize = 60;
const CHILDREN_PER_PARENT: f64 = 10.0;
/// The number of levels of ancestors over which the item count decreases.
const MAX_GENERATIONS: usize = 3;
/// The number of values that `InferredField` gives a category with no examples.
const GUESSED_CATEGORY_COUNT: f64 = 3.0;

struct PlannedField {
    field: InferredField<'static>,
    attribute: SourceAttribute,
    /// The position of the entity that the field refers to.
    parent: Option<usize>,
}

struct PlannedEntity<'a> {
    table_index: usize,
    declared: &'a ModeledEntity,
    entity: ImportedEntity,
    fields: Vec<PlannedField>,
    /// The position in `fields` of the id by which other entities refer to this one.
    id_position: Option<usize>,
}

fn create_generator(
    kind: GeneratorKind,
    entries: impl IntoIterator<Item = Entry>,
    reason: Message,
) -> Option<(Vec<Entry>, Message)> {
    let kind = schema::field::KIND.encode_entry(&kind);
    Some((std::iter::once(kind).chain(entries).collect(), reason))
}

fn create_range_generator(min: f64, max: f64, reason: Message) -> Option<(Vec<Entry>, Message)> {
    let bounds = [
        (schema::field::MIN.key, Some(min.into())),
        (schema::field::MAX.key, Some(max.into())),
    ];
    create_generator(GeneratorKind::Number, bounds, reason)
}

fn create_enumeration_generator(attribute: &SourceAttribute) -> Option<(Vec<Entry>, Message)> {
    let numbers: Option<Vec<i32>> = attribute
        .values
        .iter()
        .map(|value| value.parse().ok())
        .collect();
    // A `choice` is text, so a Number attribute takes the range of its values.
    if let Some(numbers) = numbers.filter(|_| is_number_type(attribute.attribute_type)) {
        let (min, max) = (numbers.iter().min()?, numbers.iter().max()?);
        return create_range_generator(
            f64::from(*min),
            f64::from(*max),
            msg!("guess-declared-values"),
        );
    }
    let weights = attribute
        .values
        .iter()
        .map(|value| (value.clone(), 1.0.into()));
    let weights = (
        schema::field::WEIGHTS.key,
        Some(Literal::Table(weights.collect())),
    );
    create_generator(
        GeneratorKind::Choice,
        [weights],
        msg!("guess-declared-values"),
    )
}

impl PlannedField {
    /// `templates` are the entity's keys. An attribute that no key uses has its stored name.
    fn new(attribute: SourceAttribute, is_in_key: bool, templates: &[KeyTemplate]) -> Self {
        let functions: Vec<&KeyFunction> = (templates.iter().flat_map(iter_placeholders))
            .filter(|(name, _)| **name == attribute.name)
            .flat_map(|(_, functions)| functions)
            .collect();
        let is_number_key = |template: &KeyTemplate| {
            template.is_number
                && iter_placeholders(template).any(|(name, _)| *name == attribute.name)
        };
        let is_number = is_number_type(attribute.attribute_type)
            || templates.iter().any(is_number_key)
            || functions
                .iter()
                .any(|function| matches!(function, KeyFunction::PadStart { .. }));
        let mut field = InferredField::new(&attribute.name, None, is_number, is_in_key);
        let is_time = attribute.generator == Some(ValueGenerator::CurrentTime)
            || functions.iter().any(|function| is_time_function(function));
        match attribute.attribute_type {
            _ if !attribute.values.is_empty() => {
                field.kind = InferredFieldKind::Category;
                field.relation = create_enumeration_generator(&attribute);
            }
            AttributeType::Boolean => field.kind = InferredFieldKind::Flag,
            AttributeType::IsoTime
            | AttributeType::EpochSeconds
            | AttributeType::EpochMilliseconds => {
                field.kind = InferredFieldKind::Time { whole_days: false };
            }
            _ if is_time => field.kind = InferredFieldKind::Time { whole_days: false },
            _ if attribute.generator.is_some() => field.kind = InferredFieldKind::Reference,
            _ if is_number
                && !is_in_key
                && field.kind == InferredFieldKind::Reference
                && find_id_stem(&attribute.name).is_none() =>
            {
                field.kind = InferredFieldKind::Amount;
                field.relation = create_range_generator(0.0, 1000.0, msg!("guess-number"));
            }
            _ => {}
        }
        if !is_in_key {
            field.name = get_stored_name(&attribute).to_owned();
        }
        Self {
            field,
            attribute,
            parent: None,
        }
    }

    fn get_conversion(&self) -> &'static str {
        match (self.field.kind, self.attribute.attribute_type) {
            (InferredFieldKind::Time { .. }, AttributeType::Number) => {
                get_time_conversion(AttributeType::EpochMilliseconds)
            }
            (InferredFieldKind::Time { .. }, attribute_type) => get_time_conversion(attribute_type),
            _ => "",
        }
    }

    fn make_unique(&mut self) {
        self.field.kind = InferredFieldKind::Unique;
        self.parent = None;
        let is_ulid = self.attribute.generator == Some(ValueGenerator::Ulid);
        self.field.relation = is_ulid
            .then(|| create_generator(GeneratorKind::Ulid, [], msg!("guess-own")))
            .flatten();
    }

    fn is_id(&self) -> bool {
        matches!(
            self.field.kind,
            InferredFieldKind::Reference | InferredFieldKind::Unique
        )
    }

    /// Whether the field's name says that it identifies an item of the entity `name`.
    fn names_entity(&self, name: &str) -> bool {
        let stem = find_id_stem(&self.attribute.name)
            .unwrap_or_else(|| normalize_name(&self.attribute.name));
        let name = ["Entity", "Model"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name);
        names_entity(&stem, name)
    }

    /// Returns the number of values, if the code fixes it.
    fn get_declared_value_count(&self) -> Option<f64> {
        match self.attribute.values.len() {
            0 => (self.attribute.attribute_type == AttributeType::Boolean).then_some(2.0),
            count => Some(count as f64),
        }
    }
}

impl<'a> PlannedEntity<'a> {
    fn new(
        name: String,
        table_index: usize,
        definition: &TableDefinition,
        declared_index: usize,
        declared: &'a ModeledEntity,
    ) -> Self {
        let templates = declared.resolve_templates(definition);
        let list_fields = |template: &KeyTemplate| {
            let get_source = |name: &str| FieldSource {
                name: name.to_owned(),
                conversion: "",
            };
            list_template_fields(&declared.format_template(template, &get_source))
        };
        let primary_count = definition.list_primary_attributes().len();
        let mut key_fields: Vec<String> = Vec::new();
        let mut identity = Vec::new();
        for (position, template) in templates.iter().enumerate() {
            for name in list_fields(template) {
                key_fields.extend((!key_fields.contains(&name)).then_some(name));
            }
            if position < primary_count {
                identity.clone_from(&key_fields);
            }
        }
        let conditions = declared
            .keys
            .iter()
            .filter_map(|keys| keys.condition.as_ref()?.test.as_ref());
        let tests: Vec<_> = conditions.collect();
        let mut fields: Vec<PlannedField> = Vec::new();
        for name in &key_fields {
            let undeclared = || SourceAttribute {
                name: name.clone(),
                ..SourceAttribute::default()
            };
            let attribute = declared
                .find_attribute(name)
                .cloned()
                .unwrap_or_else(undeclared);
            fields.push(PlannedField::new(attribute, true, &templates));
        }
        for attribute in &declared.attributes {
            let is_listed = |field: &PlannedField| {
                field.attribute.name == attribute.name
                    || field.field.name == get_stored_name(attribute)
            };
            let is_key_attribute = templates
                .iter()
                .any(|template| template.attribute == get_stored_name(attribute));
            if fields.len() < MAX_FIELDS
                && !attribute.name.is_empty()
                && !is_key_attribute
                && !fields.iter().any(is_listed)
            {
                fields.push(PlannedField::new(attribute.clone(), false, &templates));
            }
        }
        // An index's condition must be true of some generated items.
        for test in tests.iter().filter(|test| !test.values.is_empty()) {
            let is_tested = |field: &&mut PlannedField| {
                field.attribute.name == test.attribute && field.get_declared_value_count().is_none()
            };
            if let Some(field) = fields.iter_mut().find(is_tested) {
                field.attribute.values = [&test.values[..], &["other".to_owned()]].concat();
                field.field.kind = InferredFieldKind::Category;
                field.field.relation = create_enumeration_generator(&field.attribute)
                    .map(|(entries, _)| (entries, msg!("guess-category")));
            }
        }
        if fields.is_empty() {
            // A scenario's entity has at least one field.
            let attribute = SourceAttribute {
                name: "value".to_owned(),
                ..SourceAttribute::default()
            };
            fields.push(PlannedField::new(attribute, false, &templates));
        }
        let get_source = |name: &str| FieldSource {
            name: name.to_owned(),
            conversion: fields
                .iter()
                .find(|field| field.field.name == name)
                .map_or("", PlannedField::get_conversion),
        };
        let entity = ImportedEntity {
            name,
            keys: templates
                .iter()
                .map(|template| {
                    (
                        template.attribute.clone(),
                        declared.format_template(template, &get_source),
                    )
                })
                .collect(),
            fields: fields
                .iter()
                .map(|field| field.field.name.clone())
                .collect(),
            identity,
            size: definition
                .item_bytes
                .unwrap_or(GUESSED_ITEM_BYTES)
                .round()
                .max(1.0),
            declared_index: Some(declared_index),
            ..ImportedEntity::default()
        };
        Self {
            table_index,
            declared,
            entity,
            fields,
            id_position: None,
        }
    }

    /// The fields of the primary key, which are the first of `fields`.
    fn get_identity_fields(&self) -> &[PlannedField] {
        &self.fields[..self.entity.identity.len()]
    }

    /// Returns the position of the field of the primary key that is unique to each item. `names` are
    /// those of the other entities.
    fn find_id(&self, names: &[&str]) -> Option<usize> {
        let fields = self.get_identity_fields();
        let is_foreign = |field: &PlannedField| {
            field.attribute.reference.is_some() || names.iter().any(|name| field.names_entity(name))
        };
        let is_named = |field: &PlannedField| {
            field.names_entity(&self.declared.name)
                || find_id_stem(&field.attribute.name).is_some_and(|stem| stem.is_empty())
        };
        let has_time = fields
            .iter()
            .any(|field| matches!(field.field.kind, InferredFieldKind::Time { .. }));
        let is_own = |field: &PlannedField| field.is_id() && !is_foreign(field);
        // The items of a time series share their id.
        let named = fields
            .iter()
            .rposition(|field| field.is_id() && is_named(field));
        let generated = || {
            fields
                .iter()
                .rposition(|field| is_own(field) && field.attribute.generator.is_some())
        };
        let last = || {
            fields
                .len()
                .checked_sub(1)
                .filter(|last| is_own(&fields[*last]) && (!has_time || *last > 0))
        };
        named
            .filter(|position| !has_time || *position > 0)
            .or_else(generated)
            .or_else(last)
    }

    /// Makes one field of the primary key unique, if its fields have too few values between them.
    fn ensure_key_cardinality(&mut self) {
        let count = self.entity.identity.len();
        let fields = &mut self.fields[..count];
        let is_time =
            |field: &PlannedField| matches!(field.field.kind, InferredFieldKind::Time { .. });
        if self.id_position.is_some() || fields.iter().filter(|field| field.is_id()).count() > 1 {
            return;
        }
        if let Some(time) = fields.iter_mut().rfind(|field| is_time(field)) {
            time.field.kind = InferredFieldKind::Time { whole_days: false };
        } else if let Some(field) = fields
            .iter_mut()
            .rfind(|field| field.get_declared_value_count().is_none())
        {
            field.make_unique();
        }
    }

    /// Returns the position of the parent of `field` among `entities`, which include this one.
    fn find_parent(&self, field: &PlannedField, entities: &[Self]) -> Option<usize> {
        let is_parent = |parent: &Self, by_name: bool| {
            let Some(id) = parent
                .id_position
                .map(|position| &parent.fields[position].attribute)
            else {
                return false;
            };
            let has_same_type =
                is_number_type(id.attribute_type) == is_number_type(field.attribute.attribute_type);
            let has_same_name = id.name == field.attribute.name
                && find_id_stem(&id.name).is_none_or(|stem| !stem.is_empty());
            has_same_type
                && match &field.attribute.reference {
                    Some(reference) => {
                        reference.entity == parent.declared.name && reference.attribute == id.name
                    }
                    None if by_name => field.names_entity(&parent.declared.name),
                    None => has_same_name,
                }
        };
        let find = |by_name| {
            entities
                .iter()
                .position(|parent| !std::ptr::eq(parent, self) && is_parent(parent, by_name))
        };
        match field.field.kind {
            InferredFieldKind::Reference => find(true).or_else(|| find(false)),
            InferredFieldKind::Category if field.attribute.values.is_empty() => find(true),
            _ => None,
        }
    }

    /// Returns the number of distinct primary keys that the generators can produce.
    fn estimate_key_count(&self, counts: &[f64], id_count: f64) -> f64 {
        let estimate = |field: &PlannedField| match (
            field.parent,
            field.get_declared_value_count(),
            field.field.kind,
        ) {
            (Some(parent), ..) => counts[parent],
            (_, Some(count), _) => count,
            (_, _, InferredFieldKind::Category) => GUESSED_CATEGORY_COUNT,
            _ => field.field.estimate_cardinality(id_count),
        };
        self.get_identity_fields().iter().map(estimate).product()
    }
}

/// Sets each entity's id, and the parent of each field that refers to one.
fn link_entities(entities: &mut [PlannedEntity]) {
    for position in 0..entities.len() {
        let others = entities
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != position);
        let names: Vec<&str> = others
            .map(|(_, entity)| entity.declared.name.as_str())
            .collect();
        let id_position = entities[position].find_id(&names);
        let entity = &mut entities[position];
        entity.id_position = id_position;
        if let Some(id) = id_position {
            entity.fields[id].make_unique();
            // An entity that is keyed by another attribute, such as an email address, may also have an `id`.
            let is_own_id =
                |field: &&mut PlannedField| field.attribute.name == "id" && field.is_id();
            let mut other_fields = entity.fields.iter_mut().skip(entity.entity.identity.len());
            other_fields
                .find(is_own_id)
                .into_iter()
                .for_each(PlannedField::make_unique);
        }
        entity.ensure_key_cardinality();
    }
    for position in 0..entities.len() {
        let entity = &entities[position];
        let parents: Vec<_> = entity
            .fields
            .iter()
            .map(|field| entity.find_parent(field, entities))
            .collect();
        for (field_position, parent) in parents.into_iter().enumerate() {
            let Some((parent, id_position)) =
                parent.and_then(|parent| Some((parent, entities[parent].id_position?)))
            else {
                continue;
            };
            let id = entities[parent].fields[id_position].field.name.clone();
            let parent_name = schema::field::ENTITY.encode_entry(&entities[parent].entity.name);
            let field = &mut entities[position].fields[field_position];
            let id = schema::field::FIELD
                .encode_optional_entry(Some(&id).filter(|id| **id != field.field.name));
            field.field.relation = create_generator(
                GeneratorKind::Ref,
                [parent_name, id],
                msg!("guess-ref-by-name"),
            );
            field.parent = Some(parent);
        }
    }
}

/// Divides each table's item count among its entities, so that a parent has fewer items than its
/// children. `totals` has one element for each table.
fn estimate_counts(entities: &[PlannedEntity], totals: &[f64], id_count: f64) -> Vec<f64> {
    let mut weights = vec![1.0; entities.len()];
    for _ in 0..MAX_GENERATIONS {
        let previous = weights.clone();
        for (entity, weight) in entities.iter().zip(previous) {
            for parent in entity.fields.iter().filter_map(|field| field.parent) {
                weights[parent] = f64::min(weights[parent], weight / CHILDREN_PER_PARENT);
            }
        }
    }
    let compute_share = |(entity, weight): (&PlannedEntity, &f64)| {
        let siblings = entities
            .iter()
            .zip(&weights)
            .filter(|(other, _)| other.table_index == entity.table_index);
        let table_weight = siblings.map(|(_, weight)| weight).sum::<f64>().max(1.0);
        formatting::round_to_significant_digits(
            totals[entity.table_index] * weight / table_weight,
            2,
        )
        .round()
        .max(1.0)
    };
    let shares: Vec<f64> = entities.iter().zip(&weights).map(compute_share).collect();
    let limit_count = |(entity, share): (&PlannedEntity, &f64)| match entity
        .estimate_key_count(&shares, id_count)
    {
        key_count if key_count <= 1.0 => 1.0,
        // Random keys rarely fill their whole space.
        key_count => share.min((key_count / 2.0).ceil()),
    };
    entities.iter().zip(&shares).map(limit_count).collect()
}

fn write_entity(
    draft: &mut ScenarioDraft,
    planned: PlannedEntity,
    id_count: f64,
) -> ImportedEntity {
    let PlannedEntity { entity, fields, .. } = planned;
    let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&entity.name);
    draft.set_guess(
        path.join(schema::entity::COUNT.key),
        entity.count,
        msg!("guess-count"),
    );
    draft.set_guess(
        path.join(schema::entity::SIZE.key),
        format!("{}B", entity.size).as_str(),
        msg!("guess-size"),
    );
    if fields
        .iter()
        .any(|field| !field.attribute.values.is_empty())
    {
        draft.hide_declared_values(&entity.name);
    }
    let (constants, fields): (Vec<_>, Vec<_>) =
        (fields.into_iter()).partition(|field| field.attribute.values.len() == 1);
    let fields: Vec<InferredField> = fields.into_iter().map(|field| field.field).collect();
    add_fields(draft, &entity, &fields, id_count);
    // A constant is not a guess.
    for PlannedField { field, .. } in constants {
        let path = path.join(schema::entity::FIELDS.key).join(&field.name);
        draft.set_value(path, field.build_definition(id_count).0);
    }
    entity
}

/// Adds a generated entity for some of the declared entities of each table. Each element of `tables`
/// has a table, the positions of those entities, and their total item count if it is known. Returns
/// the entities of each table.
pub fn add_generated_entities(
    draft: &mut ScenarioDraft,
    tables: &[(&TableDefinition, Vec<usize>, Option<f64>)],
) -> Vec<Vec<ImportedEntity>> {
    let mut entities = Vec::new();
    for (table_index, (definition, positions, _)) in tables.iter().enumerate() {
        for position in positions {
            let declared = &definition.model.entities[*position];
            let name = draft.generate_entity_name(&declared.name);
            // Reserves the name, so that the next entity gets another.
            let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&name);
            draft.set_value(path.join(schema::entity::COUNT.key), 1.0);
            entities.push(PlannedEntity::new(
                name,
                table_index,
                definition,
                *position,
                declared,
            ));
        }
    }
    link_entities(&mut entities);
    let totals: Vec<f64> = tables
        .iter()
        .map(|(.., total)| total.unwrap_or(GUESSED_ITEM_COUNT))
        .collect();
    let id_count = estimate_id_count(totals.iter().copied().fold(0.0, f64::max));
    let counts = estimate_counts(&entities, &totals, id_count);
    let mut output: Vec<Vec<ImportedEntity>> = tables.iter().map(|_| Vec::new()).collect();
    for (mut planned, count) in entities.into_iter().zip(counts) {
        planned.entity.count = count;
        output[planned.table_index].push(write_entity(draft, planned, id_count));
    }
    output
}
