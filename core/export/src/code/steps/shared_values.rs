//! Finds the parameters of different steps that denote one value, such as a child's ref and its
//! parent's id. The public function takes that value once.

use super::{StepComposer, is_repeated};
use crate::code::function::Parameter;
use keyheat_engine::plan::StepOrigin;
use keyheat_engine::units::{EntityId, StepId};

/// The parameter `name` of `group` receives the parameter `source_name` of `source_group`.
pub(super) struct SharedValue {
    pub group: usize,
    pub name: String,
    pub source_group: usize,
    pub source_name: String,
    /// The attribute that has the value, if the source is an item.
    pub source_member: Option<String>,
}

/// A field whose value a step receives in the parameter `parameter_name`.
struct FieldArgument<'a> {
    group: usize,
    parameter_name: &'a str,
    entity: EntityId,
    field_name: &'a str,
    type_name: String,
    /// True if the parameter is the whole item.
    is_member: bool,
}

impl StepComposer<'_> {
    /// Whether the step `id` addresses one item, and no other declared step has its entity. Two
    /// steps on one entity can address different items, as in a transfer.
    fn is_only_step_of_entity(&self, id: StepId) -> bool {
        let step = self.get_step(id);
        let has_same_entity = |other: &&StepId| {
            let other = self.get_step(**other);
            other.origin == StepOrigin::Declared
                && other.access_pattern.entity == step.access_pattern.entity
        };
        !is_repeated(step) && self.groups.iter().flatten().filter(has_same_entity).count() == 1
    }

    /// Returns the fields of the step `id` that `parameters` supply and that can identify an item.
    fn list_field_arguments<'b>(
        &'b self,
        id: StepId,
        parameters: &[&'b Parameter],
    ) -> Vec<FieldArgument<'b>> {
        let step = self.get_step(id);
        let entity = self.generator.get_entity(step);
        let entity_id = step.access_pattern.entity;
        let relations = self.generator.context.scenario.inputs.get_relations();
        let mut arguments = Vec::new();
        for field in &entity.fields {
            let name = field.column.name.as_str();
            let is_updated =
                (step.access_pattern.set.iter()).any(|other| other.eq_ignore_ascii_case(name));
            // With two refs to one parent, as in a sender and a recipient, either could be meant.
            let is_ambiguous = relations.find_reference(entity_id, name).is_some()
                && (relations.list_fields_with_origin(entity_id, (entity_id, name))).len() > 1;
            let is_lookup = relations.find_lookup(entity_id, name).is_some();
            if is_updated || is_ambiguous || is_lookup || field.is_optional || field.is_derived {
                continue;
            }
            let expected = self.generator.build_parameter(field);
            for &parameter in parameters {
                let is_member = *parameter == entity.to_parameter();
                if is_member || *parameter == expected {
                    arguments.push(FieldArgument {
                        group: self.get_group_index(id),
                        parameter_name: &parameter.name,
                        entity: entity_id,
                        field_name: name,
                        type_name: expected.type_name.clone(),
                        is_member,
                    });
                }
            }
        }
        arguments
    }

    /// Whether one field is a ref to the other, or both are refs with one name and one origin.
    fn is_same_value(&self, left: &FieldArgument, right: &FieldArgument) -> bool {
        let relations = self.generator.context.scenario.inputs.get_relations();
        let is_reference_to = |child: &FieldArgument, parent: &FieldArgument| {
            (relations.find_reference(child.entity, child.field_name)).is_some_and(|reference| {
                reference.parent.entity == parent.entity
                    && reference
                        .parent
                        .name
                        .eq_ignore_ascii_case(parent.field_name)
            })
        };
        let are_sibling_refs = left.field_name == right.field_name
            && relations.have_same_origin(
                (left.entity, left.field_name),
                (right.entity, right.field_name),
            );
        left.group != right.group
            && left.type_name == right.type_name
            && (are_sibling_refs || is_reference_to(left, right) || is_reference_to(right, left))
    }

    /// `group_parameters` has the parameters of each of `self.groups`.
    pub(super) fn list_shared_values(
        &self,
        group_parameters: &[Vec<&Parameter>],
    ) -> Vec<SharedValue> {
        let mut arguments = Vec::new();
        for (group, parameters) in self.groups.iter().zip(group_parameters) {
            for &id in group.iter().filter(|id| self.is_only_step_of_entity(**id)) {
                arguments.extend(self.list_field_arguments(id, parameters));
            }
        }
        // An item is always a parameter, so its attributes are the first sources.
        let (mut sources, scalars): (Vec<_>, Vec<_>) = arguments
            .into_iter()
            .partition(|argument| argument.is_member);
        let mut shared_values = Vec::new();
        let mut seen = Vec::new();
        for argument in scalars {
            // The entities of one read have the same parameter.
            if seen.contains(&(argument.group, argument.parameter_name)) {
                continue;
            }
            seen.push((argument.group, argument.parameter_name));
            let matches: Vec<&FieldArgument> = (sources.iter())
                .filter(|source| self.is_same_value(source, &argument))
                .collect();
            match matches.as_slice() {
                [source, others @ ..]
                    if others.iter().all(|other| self.is_same_value(source, other)) =>
                {
                    shared_values.push(SharedValue {
                        group: argument.group,
                        name: argument.parameter_name.to_owned(),
                        source_group: source.group,
                        source_name: source.parameter_name.to_owned(),
                        source_member: source.is_member.then(|| source.field_name.to_owned()),
                    });
                }
                _ => sources.push(argument),
            }
        }
        shared_values
    }
}
