//! Generates the update of an item: an UpdateItem request, a replacement, or a move to another key.

use super::function::{Parameter, ParameterRole};
use super::items::{EntityField, EntityIndex};
use super::writes::{TableWriter, WriteAction};
use crate::layout::SourceNode;
use keyheat_engine::data::ColumnType;
use keyheat_engine::plan::{StepOrigin, WriteKind};
use keyheat_engine::units::FieldId;
use keyheat_messages::msg;
use keyheat_scenario::{FieldDefinition, FieldKind};

/// The value of a field after an update.
#[derive(Clone, PartialEq)]
enum NewValue {
    Constant(String),
    Parameter,
    /// A parameter whose null value removes the attribute.
    NullableParameter,
    Absent,
}

/// The changed fields in column order, each with its new value.
type FieldChanges = Vec<(FieldId, NewValue)>;

fn find_change(changes: &FieldChanges, field: FieldId) -> Option<&NewValue> {
    let change = changes
        .iter()
        .find(|(changed_field, _)| *changed_field == field);
    change.map(|(_, value)| value)
}

impl TableWriter<'_> {
    fn is_lookup_rewrite(&self) -> bool {
        self.access_plan.origin == StepOrigin::LookupRewrite
    }

    /// Returns the value of `field` after the update, if the access pattern states it.
    fn find_constant<'c>(
        &'c self,
        changes: &'c FieldChanges,
        field: FieldId,
    ) -> Option<&'c String> {
        match find_change(changes, field) {
            Some(NewValue::Constant(value)) => Some(value),
            Some(_) => None,
            None => (self.access_plan.selection.filter.iter())
                .find_map(|(filter_field, value)| (*filter_field == field).then_some(value)),
        }
    }

    /// Returns the new value of a field that `changes` affect through its `definition`.
    fn resolve_dependent_value(
        &self,
        changes: &FieldChanges,
        definition: &FieldDefinition,
    ) -> NewValue {
        let table = &self.entity.get_sample().table;
        // Each element is whether one presence condition holds, or `None` if that is unknown.
        let mut conditions: Vec<Option<bool>> = (definition.present_when.iter())
            .map(|(name, choices)| {
                Some(choices.contains(self.find_constant(changes, table.find_column(name)?)?))
            })
            .collect();
        conditions.extend(definition.present_with.iter().map(|name| {
            match find_change(changes, table.find_column(name)?)? {
                NewValue::NullableParameter => None,
                value => Some(*value != NewValue::Absent),
            }
        }));
        let is_optional =
            definition.missing > 0.0 || matches!(definition.kind, FieldKind::Lookup { .. });
        if conditions.contains(&Some(false)) {
            NewValue::Absent
        } else if is_optional || conditions.contains(&None) {
            NewValue::NullableParameter
        } else {
            NewValue::Parameter
        }
    }

    fn list_field_changes(&self) -> FieldChanges {
        let entity = self.entity;
        let get_parameter = |field: FieldId, is_nullable: bool| match is_nullable
            && entity.fields[field].is_optional
        {
            true => NewValue::NullableParameter,
            false => NewValue::Parameter,
        };
        let mut changes = FieldChanges::new();
        for assignment in &self.request.assignments {
            let field = assignment.field;
            let parameter = get_parameter(field, self.is_lookup_rewrite());
            changes.push((
                field,
                assignment
                    .value
                    .clone()
                    .map_or(parameter, NewValue::Constant),
            ));
        }
        let definitions =
            &self.generator.context.scenario.inputs.entities[entity.stored_entity.entity.index()];
        for field in self.request.dependent_fields.iter().copied() {
            let definition = definitions.find_field(&entity.fields[field].column.name);
            let value = match definition
                .map(|definition| self.resolve_dependent_value(&changes, definition))
            {
                Some(NewValue::NullableParameter) | None => get_parameter(field, true),
                Some(value) => value,
            };
            changes.push((field, value));
        }
        FieldId::iter_all(entity.fields.len())
            .filter_map(|field| Some((field, find_change(&changes, field)?.clone())))
            .collect()
    }

    fn get_absent_literal(&self) -> &'static str {
        self.generator
            .dialect
            .select_by_dialect("_ABSENT", "undefined")
    }

    fn build_change_entries(&self, changes: &FieldChanges) -> Vec<SourceNode> {
        let dialect = self.generator.dialect;
        let build_entry = |(field, value): &(FieldId, NewValue)| {
            let EntityField {
                variable,
                column,
                kind,
                ..
            } = &self.entity.fields[*field];
            let code = match value {
                NewValue::Constant(text) => self.generator.format_literal(text, *kind),
                NewValue::Parameter => variable.clone(),
                NewValue::NullableParameter => dialect.select_by_dialect(
                    format!("_ABSENT if {variable} is None else {variable}"),
                    variable.clone(),
                ),
                NewValue::Absent => self.get_absent_literal().to_owned(),
            };
            dialect.build_object_entry(&column.name, code)
        };
        changes.iter().map(build_entry).collect()
    }

    fn add_value_parameters(&mut self, changes: &FieldChanges) {
        let generator = self.generator;
        for (field, value) in changes {
            let parameter = (generator.build_parameter(&self.entity.fields[*field]))
                .with_role(ParameterRole::NewValue(*field));
            let name = &self.entity.fields[*field].column.name;
            match value {
                NewValue::Constant(text) => {
                    self.doc
                        .push(msg!("code-sets-constant", field = name, value = text))
                }
                NewValue::Absent => self.doc.push(msg!("code-removes", field = name)),
                NewValue::Parameter => self.parameters.push(parameter),
                NewValue::NullableParameter => self
                    .parameters
                    .push(parameter.into_nullable(generator.dialect)),
            }
        }
    }

    /// Adds parameters for the caller's copy of the item and the new values, and returns the stored
    /// item's key.
    fn add_copy_parameters(&mut self, changes: &FieldChanges) -> SourceNode {
        let item = self.add_item_parameter();
        let key = self.add_key_parameters(Some(item));
        self.add_value_parameters(changes);
        key
    }

    fn define_updated_item(&mut self, changes: &FieldChanges) {
        let dialect = self.generator.dialect;
        let item = &self.entity.variable;
        let entries = self.build_change_entries(changes);
        let can_remove = (changes.iter())
            .any(|(_, value)| matches!(value, NewValue::Absent | NewValue::NullableParameter));
        let value = match can_remove {
            true => dialect.build_helper_call(
                "apply_changes",
                [item.into(), SourceNode::new_object(entries)],
            ),
            false => SourceNode::new_object([vec![dialect.build_spread(item)], entries].concat()),
        };
        (self.body).define_variable(&format!("updated: {}", self.entity.type_name), value);
    }

    fn generate_item_move(&mut self, changes: &FieldChanges) {
        let generator = self.generator;
        self.doc.extend([
            msg!("code-moves"),
            msg!("code-item-condition", item = &self.entity.variable),
        ]);
        let key = self.add_copy_parameters(changes);
        self.define_updated_item(changes);
        let item =
            self.add_appended_entry("append_to_item", self.build_item_builder_call("updated"));
        self.body.define_variable("item", item);
        let expected = generator.build_expected_item(self.entity, self.access_plan, self.schema);
        let arguments = [
            "table".into(),
            key,
            "item".into(),
            self.build_expected_values([expected]),
        ];
        let actions = generator
            .dialect
            .build_helper_call("build_move_actions", arguments);
        self.body
            .write_statement(self.build_transaction_statement(actions));
        self.generate_random_key_return();
    }

    fn generate_item_replacement(&mut self) {
        let generator = self.generator;
        let entity = self.entity;
        let dialect = generator.dialect;
        let copy = self.add_item_parameter();
        self.doc.extend([
            msg!("code-replaces"),
            msg!("code-item-condition", item = copy),
        ]);
        let key = self.add_key_parameters(Some(copy));
        self.parameters
            .push(Parameter::new("updated", &entity.type_name));
        let mut item = self.build_item_builder_call("updated");
        if entity.has_random_key() {
            let model = generator.find_model(entity);
            let random_attributes =
                model.and_then(|model| model.build_random_attributes(copy, self.schema.base));
            let parts = [item, key.clone()].map(|part| dialect.build_spread(part));
            item = SourceNode::new_object(parts.into_iter().chain(random_attributes));
        }
        // The second condition rejects an `updated` whose key fields differ from the copy's.
        let expected = self.build_expected_values([
            generator.build_expected_item(entity, self.access_plan, self.schema),
            generator.build_expected_fields(entity, "updated", &entity.list_key_fields()),
        ]);
        self.generate_table_request(
            WriteAction::Put,
            dialect.build_helper_call("build_replace_request", [key, item, expected]),
        );
    }

    fn join_field_names(&self, fields: &[FieldId]) -> String {
        let names: Vec<&str> = (fields.iter())
            .map(|field| self.entity.fields[*field].column.name.as_str())
            .collect();
        names.join(", ")
    }

    /// If the caller supplies numbers, adds the optional parameter `previous`, which makes a
    /// read-modify-write conditional on them. Returns their expected values.
    fn add_previous_parameter(&mut self, changes: &FieldChanges) -> Option<SourceNode> {
        let entity = self.entity;
        let dialect = self.generator.dialect;
        let numbers: Vec<FieldId> = (changes.iter())
            .filter(|(field, value)| {
                *value == NewValue::Parameter
                    && entity.fields[*field].column.kind == ColumnType::Number
            })
            .map(|(field, _)| *field)
            .collect();
        numbers.first().filter(|_| !self.is_lookup_rewrite())?;
        self.doc.push(msg!(
            "code-previous-condition",
            fields = self.join_field_names(&numbers)
        ));
        (self.parameters)
            .push(Parameter::new("previous", &entity.type_name).into_optional(dialect));
        let (prefix, suffix) = dialect.select_by_dialect(
            ("{} if previous is None else ", ""),
            ("previous ? ", " : {}"),
        );
        let expected = self
            .generator
            .build_expected_fields(entity, "previous", &numbers);
        Some(expected.with_affixes(prefix, suffix))
    }

    /// Whether `changes` exclude every item from `index`, regardless of its other attributes.
    fn is_removed_from_index(
        &self,
        changes: &FieldChanges,
        index: &EntityIndex,
        inputs: &[FieldId],
    ) -> bool {
        let key_schema = &index.stored_entity.key_schema;
        let required_fields = super::items::list_required_fields(key_schema.iter_placeholders());
        let fails_condition =
            |(field, expected): &(FieldId, String)| match find_change(changes, *field) {
                Some(NewValue::Constant(value)) => value != expected,
                value => value == Some(&NewValue::Absent),
            };
        let is_removed = |field: &FieldId| {
            required_fields.contains(field)
                && find_change(changes, *field) == Some(&NewValue::Absent)
        };
        key_schema.conditions.iter().any(fails_condition) || inputs.iter().any(is_removed)
    }

    /// Returns the entries that set or remove the index key attributes that depend on `changes`, and
    /// the fields from which they are computed.
    fn build_index_entries(&self, changes: &FieldChanges) -> (Vec<SourceNode>, Vec<FieldId>) {
        let generator = self.generator;
        let dialect = generator.dialect;
        let mut entries = Vec::new();
        let mut all_inputs = Vec::new();
        for index in &self.entity.indexes {
            let inputs = self.entity.list_index_input_fields(index, self.schema);
            if inputs
                .iter()
                .all(|field| find_change(changes, *field).is_none())
            {
                continue;
            }
            // Removing an item's index key attributes removes it from a sparse index.
            let names = self
                .entity
                .list_removable_key_attributes(index, self.schema);
            let removals = (names.iter())
                .map(|name| dialect.build_object_entry(name, self.get_absent_literal()));
            if self.is_removed_from_index(changes, index, &inputs) {
                entries.extend(removals);
                continue;
            }
            if !generator
                .list_exclusion_conditions(self.entity, index.stored_entity)
                .is_empty()
            {
                entries.push(dialect.build_spread(SourceNode::new_object(removals)));
            }
            entries.push(generator.build_index_key_spread(index, "updated"));
            all_inputs.extend(inputs);
        }
        (entries, all_inputs)
    }

    /// Returns the refs through which the rewritten `lookup` fields among `changes` copy their value.
    fn list_lookup_references(&self, changes: &FieldChanges) -> Vec<FieldId> {
        let entity = self.entity;
        let relations = self.generator.context.scenario.inputs.get_relations();
        let find_reference = |(field, _): &(FieldId, NewValue)| {
            let lookup = relations.find_lookup(
                entity.stored_entity.entity,
                &entity.fields[*field].column.name,
            )?;
            entity.get_sample().table.find_column(lookup.via.child.name)
        };
        (changes.iter().filter(|_| self.is_lookup_rewrite()))
            .filter_map(find_reference)
            .collect()
    }

    /// Generates an update that applies `changes` and recomputes the dependent index keys from the
    /// caller's copy.
    fn generate_partial_update(&mut self, changes: &FieldChanges) {
        let generator = self.generator;
        let entity = self.entity;
        let (index_entries, index_inputs) = self.build_index_entries(changes);
        let values =
            SourceNode::new_object([self.build_change_entries(changes), index_entries].concat());
        let key = if index_inputs.is_empty() && !self.is_lookup_rewrite() {
            let key = self.add_key_parameters(None);
            self.add_value_parameters(changes);
            key
        } else {
            self.add_copy_parameters(changes)
        };
        if !index_inputs.is_empty() {
            self.define_updated_item(changes);
        }
        // Table key attributes are always equal in the caller's copy and the stored item, so they
        // are not compared.
        let is_table_key = |field: &FieldId| {
            (self.schema.get_table().iter_key_attributes())
                .any(|key| key.name == entity.fields[*field].column.name)
        };
        let list_copied_fields = |fields: &[FieldId]| -> Vec<FieldId> {
            FieldId::iter_all(entity.fields.len())
                .filter(|field| fields.contains(field) && find_change(changes, *field).is_none())
                .filter(|field| !is_table_key(field))
                .collect()
        };
        let index_fields = list_copied_fields(&index_inputs);
        // A child that has moved to another parent must not receive this parent's value.
        let copied_fields =
            list_copied_fields(&[index_inputs, self.list_lookup_references(changes)].concat());
        self.doc.push(msg!("code-update-condition"));
        if !index_fields.is_empty() {
            let fields = self.join_field_names(&index_fields);
            self.doc.push(msg!(
                "code-index-condition",
                item = &entity.variable,
                fields = fields
            ));
        }
        let copy = (!copied_fields.is_empty())
            .then(|| generator.build_expected_fields(entity, &entity.variable, &copied_fields));
        let previous = self.add_previous_parameter(changes);
        let expected = self.build_expected_values(copy.into_iter().chain(previous));
        let request =
            (generator.dialect).build_helper_call("build_update_request", [key, values, expected]);
        let request = self.add_appended_entry("add_list_append_action", request);
        self.generate_table_request(WriteAction::Update, request);
    }

    pub fn generate_item_update(&mut self) {
        let changes = self.list_field_changes();
        let mut fields = changes.iter().map(|(field, _)| &self.entity.fields[*field]);
        if let Some(field) = fields.find(|field| field.is_derived) {
            (self.generator).reject_design(msg!("code-derived-field", field = &field.column.name));
        }
        if self.request.kind == WriteKind::Move {
            self.generate_item_move(&changes);
        } else if changes.is_empty() && self.access_plan.access_pattern.append.is_none() {
            self.generate_item_replacement();
        } else {
            self.generate_partial_update(&changes);
        }
    }
}
