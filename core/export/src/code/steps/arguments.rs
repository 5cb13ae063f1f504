//! The parameters of the public function, and the arguments that it passes to each step.
//!
//! The entities of one read share their parameters, and other steps only those in `shared_values`.
//! A repeated step takes a list, with one element for each repetition.

use super::{Callee, RequestCall, StepComposer, is_repeated};
use crate::code::CodeDialect;
use crate::code::function::{Parameter, ParameterRole};
use crate::layout::{SourceNode, quote_string};
use crate::names::NameAllocator;
use keyheat_engine::plan::StepOrigin;
use keyheat_engine::units::{EntityId, FieldId, StepId};
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;

enum ArgumentSource {
    /// A parameter of the public function, or a member of one.
    Parameter(String),
    /// The element of the group's list.
    Element,
    /// The member of that element with the name of the step's parameter.
    ElementMember,
}

/// The list parameter of a repeated step, and the variable for one of its elements.
#[derive(Clone)]
pub struct Repetition {
    pub list: String,
    pub element: String,
}

#[derive(Default)]
struct GroupArguments {
    /// The source of each parameter of the group's callees, by its name.
    sources: Vec<(String, ArgumentSource)>,
    repetition: Option<Repetition>,
}

pub struct Arguments {
    parameters: Vec<Parameter>,
    groups: Vec<GroupArguments>,
    /// The parameter that has the new value of each field that a step updates.
    new_values: Vec<((EntityId, FieldId), String)>,
    /// The identifiers in use in the public function.
    pub scope: NameAllocator,
}

impl Arguments {
    pub fn into_parameters(self) -> Vec<Parameter> {
        let (required, optional): (Vec<_>, Vec<_>) =
            (self.parameters.into_iter()).partition(|parameter| parameter.default.is_none());
        [required, optional].concat()
    }

    fn add_parameter(&mut self, parameter: &Parameter) -> String {
        let name = match parameter.role {
            ParameterRole::Time => parameter.name.clone(),
            _ => self.scope.allocate_name(&parameter.name),
        };
        if self.parameters.iter().all(|other| other.name != name) {
            self.parameters.push(Parameter {
                name: name.clone(),
                ..parameter.clone()
            });
        }
        name
    }
}

impl StepComposer<'_> {
    /// Returns the public parameter with the new value of the field that `field` of the rewrite
    /// `id` looks up.
    fn find_copied_value(
        &self,
        arguments: &Arguments,
        id: StepId,
        field: FieldId,
    ) -> Option<String> {
        let generator = self.generator;
        let step = self.get_step(id);
        let name = &generator.get_entity(step).fields[field].column.name;
        let relations = generator.context.scenario.inputs.get_relations();
        let source = relations
            .find_lookup(step.access_pattern.entity, name)?
            .source;
        let parent = generator.workload.get_base_entity(source.entity);
        let source_field = parent.population.sample.table.find_column(source.name)?;
        let mut candidates =
            (arguments.new_values.iter()).filter(|(key, _)| *key == (source.entity, source_field));
        let (_, parameter) = candidates.next()?;
        // If two steps update the source, the caller must specify which value each child receives.
        let is_unambiguous = candidates.all(|(_, other)| other == parameter);
        (step.origin == StepOrigin::LookupRewrite && is_unambiguous).then(|| parameter.clone())
    }

    /// Adds the list parameter of the repeated step `id`, whose elements supply `parameters`.
    fn add_list_parameter(
        &mut self,
        arguments: &mut Arguments,
        id: StepId,
        parameters: &[&Parameter],
    ) -> Repetition {
        let dialect = self.generator.dialect;
        let entity = self.get_entity_name(id);
        let step = self.get_step(id);
        let (list, element, element_type) = if let [parameter] = parameters {
            let stem = parameter.name.trim_end_matches('_');
            (
                format!("{stem}s"),
                parameter.name.as_str(),
                parameter.type_name.clone(),
            )
        } else {
            let noun = match step.access_pattern.op {
                OperationKind::Read | OperationKind::Delete => "key",
                operation => operation.as_str(),
            };
            let type_name = self.allocate_type_name(&format!("{entity} {noun}"));
            let members: Vec<Parameter> = parameters.iter().copied().cloned().collect();
            self.definitions
                .push(dialect.format_object_type(&type_name, &members));
            (
                dialect.format_identifier(&format!("{entity} {noun}s"), "entries"),
                "entry",
                type_name,
            )
        };
        let list = arguments.add_parameter(&Parameter::new(
            &list,
            &dialect.format_list_type(&element_type),
        ));
        self.add_remark(match step.origin {
            StepOrigin::LookupRewrite => {
                msg!(
                    "code-lookup-rewrite",
                    list = &list,
                    entity = entity,
                    fields = step.access_pattern.set.join(", ")
                )
            }
            StepOrigin::Declared => {
                msg!("code-repeated-step", list = &list)
            }
        });
        Repetition {
            list,
            element: arguments.scope.allocate_name(element),
        }
    }

    fn bind_group_arguments(
        &mut self,
        arguments: &mut Arguments,
        id: StepId,
        parameters: &[&Parameter],
    ) -> GroupArguments {
        let step = self.get_step(id);
        let mut group = GroupArguments::default();
        let mut repeated = Vec::new();
        for parameter in parameters {
            let field = match parameter.role {
                ParameterRole::NewValue(field) => Some(field),
                _ => None,
            };
            let name = match field.and_then(|field| self.find_copied_value(arguments, id, field)) {
                Some(name) => name,
                None if is_repeated(step) && parameter.role != ParameterRole::Time => {
                    repeated.push(*parameter);
                    continue;
                }
                None => arguments.add_parameter(parameter),
            };
            (arguments.new_values)
                .extend(field.map(|field| ((step.access_pattern.entity, field), name.clone())));
            group
                .sources
                .push((parameter.name.clone(), ArgumentSource::Parameter(name)));
        }
        for parameter in &repeated {
            let source = if repeated.len() == 1 {
                ArgumentSource::Element
            } else {
                ArgumentSource::ElementMember
            };
            group.sources.push((parameter.name.clone(), source));
        }
        group.repetition =
            (!repeated.is_empty()).then(|| self.add_list_parameter(arguments, id, &repeated));
        group
    }

    pub(super) fn bind_arguments(&mut self, calls: &[RequestCall]) -> Arguments {
        let mut arguments = Arguments {
            parameters: Vec::new(),
            groups: Vec::new(),
            new_values: Vec::new(),
            scope: self.generator.names.borrow().clone(),
        };
        for name in [
            self.generator.build_public_store_parameter().name,
            self.generator.get_local_name("now"),
        ] {
            arguments.scope.reserve_name(&name);
        }
        let callees: Vec<&Callee> = calls.iter().flat_map(RequestCall::list_callees).collect();
        let list_parameters = |group: &Vec<StepId>| {
            let mut seen = NameAllocator::default();
            (callees.iter().copied())
                .filter(|callee| group.contains(&callee.step))
                .flat_map(|callee| &callee.parameters)
                .filter(|parameter| {
                    !matches!(parameter.role, ParameterRole::Store | ParameterRole::Page)
                })
                .filter(|parameter| seen.reserve_name(&parameter.name))
                .collect::<Vec<&Parameter>>()
        };
        let mut group_parameters: Vec<_> = self.groups.iter().map(list_parameters).collect();
        let shared_values = self.list_shared_values(&group_parameters);
        for (group, parameters) in group_parameters.iter_mut().enumerate() {
            parameters.retain(|parameter| {
                !(shared_values.iter())
                    .any(|shared| shared.group == group && shared.name == parameter.name)
            });
            let id = self.groups[group][0];
            let bound = self.bind_group_arguments(&mut arguments, id, parameters);
            arguments.groups.push(bound);
        }
        for shared in shared_values {
            let sources = &arguments.groups[shared.source_group].sources;
            let Some((_, ArgumentSource::Parameter(name))) =
                sources.iter().find(|(name, _)| *name == shared.source_name)
            else {
                unreachable!("the source of a shared value is a parameter of a single step");
            };
            let expression = match &shared.source_member {
                Some(member) => self.generator.dialect.format_member_access(name, member),
                None => name.clone(),
            };
            (arguments.groups[shared.group].sources)
                .push((shared.name, ArgumentSource::Parameter(expression)));
        }
        arguments
    }

    pub(super) fn find_repetition(&self, arguments: &Arguments, id: StepId) -> Option<Repetition> {
        arguments.groups[self.get_group_index(id)]
            .repetition
            .clone()
    }

    /// Builds a call of `callee`. `element` is the expression for the current element of its list,
    /// and `page` that for the items that it converts.
    pub(super) fn build_call(
        &self,
        arguments: &Arguments,
        callee: &Callee,
        element: &str,
        page: &str,
    ) -> SourceNode {
        let dialect = self.generator.dialect;
        let sources = &arguments.groups[self.get_group_index(callee.step)].sources;
        let format_argument = |parameter: &Parameter| {
            let source = sources.iter().find(|(name, _)| *name == parameter.name);
            match (
                parameter.role,
                source.map(|(_, source)| source),
                &parameter.default,
            ) {
                (ParameterRole::Store, ..) => {
                    self.generator.format_store(self.get_step(callee.step))
                }
                (ParameterRole::Page, ..) => page.to_owned(),
                (_, Some(ArgumentSource::Parameter(name)), _) => name.clone(),
                (_, Some(ArgumentSource::ElementMember), Some(default))
                    if dialect == CodeDialect::Python =>
                {
                    format!(
                        "{element}.get({}, {default})",
                        quote_string(&parameter.name)
                    )
                }
                (_, Some(ArgumentSource::ElementMember), _) => {
                    dialect.format_member_access(element, &parameter.name)
                }
                (_, Some(ArgumentSource::Element) | None, _) => element.to_owned(),
            }
        };
        match &callee.name {
            Some(name) => SourceNode::new_call(
                name,
                callee
                    .parameters
                    .iter()
                    .map(|parameter| format_argument(parameter).into()),
            ),
            None => element.into(),
        }
    }
}
