//! Generates the update of a sharded counter: an atomic `ADD` on one random shard, which is created
//! if it does not exist.

use super::expression::CodeType;
use super::function::Parameter;
use super::items::EntityField;
use super::writes::{TableWriter, WriteAction};
use crate::layout::SourceNode;
use keyheat_engine::units::FieldId;
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;

impl TableWriter<'_> {
    /// Rejects a write that would require updating every shard or reading the new total.
    fn validate_counter_write(&self, set_fields: &[FieldId]) {
        let entity = self.entity;
        let is_counter =
            |field: &FieldId| entity.counters.contains(&entity.fields[*field].column.name);
        if self.access_plan.access_pattern.op == OperationKind::Delete
            || self.access_plan.access_pattern.append.is_some()
            || !set_fields.iter().all(is_counter)
            || !self.access_plan.access_pattern.set_values.is_empty()
        {
            self.generator.record_error(msg!(
                "code-one-shard-only",
                name = &self.access_plan.access_pattern.name
            ));
        }
        for index in &entity.indexes {
            if entity
                .list_index_input_fields(index, self.schema)
                .iter()
                .any(is_counter)
            {
                let key_schema = &index.stored_entity.key_schema;
                let uses_counter = |field: FieldId| is_counter(&field);
                let sort_key = key_schema.sk.as_ref().filter(|key| {
                    key.iter_placeholders()
                        .filter_map(|placeholder| placeholder.field)
                        .any(uses_counter)
                });
                self.generator.reject_design(msg!(
                    "export-counter-in-key",
                    key = sort_key.unwrap_or(&key_schema.pk).to_source()
                ));
            }
        }
    }

    pub fn generate_counter_increment(&mut self) {
        let generator = self.generator;
        let entity = self.entity;
        let dialect = generator.dialect;
        let set_fields = entity.list_updated_fields(&self.access_plan.access_pattern);
        self.validate_counter_write(&set_fields);

        let is_parameter = |field: &FieldId| {
            !entity.fields[*field].is_optional
                || set_fields.contains(field)
                || entity.stored_entity.key_schema.uses_field(*field)
        };
        let fields = FieldId::iter_all(entity.fields.len())
            .filter(is_parameter)
            .map(|field| &entity.fields[field]);
        let (counters, constants): (Vec<&EntityField>, Vec<&EntityField>) =
            fields.partition(|field| entity.counters.contains(&field.column.name));
        self.parameters.extend(
            constants
                .iter()
                .map(|field| generator.build_parameter(field)),
        );
        // With several counters, each amount defaults to 0, so only those passed as arguments are
        // incremented.
        let default_amount = if entity.counters.len() > 1 { "0" } else { "1" };
        self.parameters.extend(counters.iter().map(|field| {
            generator
                .build_parameter(field)
                .with_default(default_amount)
        }));
        let mut increments = self.build_field_entries(&counters);
        if increments.is_empty() {
            let amount = entity.scope.clone().allocate_name("amount");
            self.parameters.push(
                Parameter::new(&amount, CodeType::Int.get_type_name(dialect)).with_default("1"),
            );
            increments.push(dialect.build_object_entry(&entity.counters[0], amount));
        }

        let is_key = |field: &EntityField| {
            self.schema
                .get_table()
                .iter_key_attributes()
                .any(|key| key.name == field.column.name)
        };
        let non_key_constants: Vec<&EntityField> = constants
            .iter()
            .copied()
            .filter(|field| !is_key(field))
            .collect();
        let mut values = self.build_field_entries(&non_key_constants);
        values.extend(generator.build_discriminator_entry(entity, self.schema));
        values.extend(generator.build_expiration_entry(entity, self.schema));
        values.extend(
            (generator.find_model(entity).into_iter())
                .flat_map(|model| model.build_identifier_entries()),
        );
        if !entity.indexes.is_empty() {
            let item =
                SourceNode::new_object(self.build_field_entries(&[constants, counters].concat()));
            self.body
                .define_variable(&format!("{}: {}", entity.variable, entity.type_name), item);
            values.extend(
                entity
                    .indexes
                    .iter()
                    .map(|index| generator.build_index_key_spread(index, &entity.variable)),
            );
        }
        self.doc.push(msg!("code-counter-add"));
        let expected = self.build_expected_values([]);
        let arguments = [
            generator.build_key_builder_call(entity, None),
            SourceNode::new_object(values),
            expected,
            SourceNode::new_object(increments),
        ];
        self.generate_table_request(
            WriteAction::Update,
            dialect.build_helper_call("build_update_request", arguments),
        );
    }
}
