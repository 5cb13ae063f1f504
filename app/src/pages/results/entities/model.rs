//! The content of the entity diagram, which is compared after each edit so that only a change of
//! the entities redraws it.

use keyheat_engine::report::DataSummary;
use keyheat_messages::formatting;
use keyheat_scenario::ScenarioInputs;
use keyheat_units::EntityId;

/// The number of attributes that a box lists, unless more of them are keys.
const MAX_LISTED_ATTRIBUTES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum AttributeRole {
    Unique,
    Reference,
    Lookup,
    Plain,
}

#[derive(Clone, PartialEq)]
pub struct EntityBox {
    pub name: String,
    pub caption: String,
    pub attributes: Vec<(String, AttributeRole)>,
    pub unlisted_count: usize,
}

#[derive(Clone, PartialEq)]
pub struct Relation {
    pub parent: EntityId,
    pub child: EntityId,
    /// The child's `ref` attribute.
    pub attribute: String,
    /// The mean number of children of one parent.
    pub mean_child_count: f64,
    pub is_to_many: bool,
}

#[derive(Clone, PartialEq)]
pub struct EntityModel {
    pub boxes: Vec<EntityBox>,
    pub relations: Vec<Relation>,
}

fn build_box(inputs: &ScenarioInputs, entity: EntityId, summary: &DataSummary) -> EntityBox {
    let relations = inputs.get_relations();
    let get_role = |name: &str| match name {
        _ if relations.find_reference(entity, name).is_some() => AttributeRole::Reference,
        _ if relations.find_lookup(entity, name).is_some() => AttributeRole::Lookup,
        _ if relations.get_entity(entity).is_unique_field(name) => AttributeRole::Unique,
        _ => AttributeRole::Plain,
    };
    let fields = summary.fields.iter();
    let (plain, mut attributes): (Vec<_>, Vec<_>) = fields
        .map(|field| (field.name.clone(), get_role(&field.name)))
        .partition(|(_, role)| *role == AttributeRole::Plain);
    // "1 more" would take the line of the attribute that it replaces.
    let line_count =
        MAX_LISTED_ATTRIBUTES + usize::from(summary.fields.len() == MAX_LISTED_ATTRIBUTES + 1);
    attributes.extend(
        plain
            .into_iter()
            .take(line_count.saturating_sub(attributes.len())),
    );
    EntityBox {
        name: summary.name.clone(),
        caption: format!(
            "{} × {}",
            formatting::format_compact_number(summary.count.0),
            formatting::format_bytes(summary.item_bytes.0)
        ),
        unlisted_count: summary.fields.len() - attributes.len(),
        attributes,
    }
}

/// Returns `None` until `summaries` describes the entities of `inputs`.
pub fn build_entity_model(
    inputs: &ScenarioInputs,
    summaries: &[DataSummary],
) -> Option<EntityModel> {
    let summarized_names = summaries.iter().map(|summary| &summary.name);
    if !summarized_names.eq(inputs.entities.iter().map(|entity| &entity.name)) {
        return None;
    }
    let mut relations = Vec::new();
    for reference in inputs.get_relations().list_all_references() {
        let child = &summaries[reference.child.entity.index()];
        let parent = &summaries[reference.parent.entity.index()];
        let field = child
            .fields
            .iter()
            .find(|field| field.name == reference.child.name)?;
        let present_fraction = 1.0 - field.missing as f64 / child.rows.max(1) as f64;
        let child_entity = inputs.get_relations().get_entity(reference.child.entity);
        relations.push(Relation {
            parent: reference.parent.entity,
            child: reference.child.entity,
            attribute: field.name.clone(),
            mean_child_count: child.count.0 * present_fraction / parent.count.0.max(1.0),
            is_to_many: !child_entity.is_unique_field(&field.name),
        });
    }
    let indexed_summaries = summaries.iter().enumerate();
    let boxes =
        indexed_summaries.map(|(index, summary)| build_box(inputs, EntityId::new(index), summary));
    Some(EntityModel {
        boxes: boxes.collect(),
        relations,
    })
}
