//! Generates a function for each write to a table. Each sends one request, conditional on all the
//! item's expected values. Updates are in `updates` and `counter`.

use super::dialect::FunctionBody;
use super::function::{GeneratedFunction, Parameter};
use super::items::{EntityField, GeneratedEntity};
use super::{CodeDialect, CodeGenerator};
use crate::layout::{SourceNode, quote_string};
use crate::schema::TableSchema;
use keyheat_engine::plan::{AccessPlan, Precondition, WriteKind, WriteRequest};
use keyheat_messages::{Message, msg};
use keyheat_scenario::LoadOrder;

/// How a generated write function handles its request.
#[derive(Clone, Copy, PartialEq)]
pub enum WriteMode {
    Send,
    /// Sends it from one of several threads. In Python, only the client is thread-safe.
    SendConcurrently,
    /// Returns its actions, which the caller adds to a transaction.
    ReturnActions,
}

#[derive(Clone, Copy)]
pub enum WriteAction {
    Put,
    Update,
    Delete,
}

impl WriteAction {
    fn as_str(self) -> &'static str {
        match self {
            Self::Put => "Put",
            Self::Update => "Update",
            Self::Delete => "Delete",
        }
    }
}

pub fn get_write_request(access_plan: &AccessPlan) -> &WriteRequest {
    access_plan
        .plan
        .write
        .as_ref()
        .expect("the plan of a write has a `WriteRequest`")
}

pub struct TableWriter<'a> {
    pub generator: &'a CodeGenerator<'a>,
    pub entity: &'a GeneratedEntity<'a>,
    pub access_plan: &'a AccessPlan,
    pub request: &'a WriteRequest,
    mode: WriteMode,
    pub schema: &'a TableSchema,
    pub parameters: Vec<Parameter>,
    pub doc: Vec<Message>,
    pub body: FunctionBody,
    returns_key: bool,
}

impl<'a> TableWriter<'a> {
    /// Builds the statement that sends or returns the list expression `actions`.
    pub fn build_transaction_statement(&self, actions: SourceNode) -> SourceNode {
        let dialect = self.generator.dialect;
        match self.mode {
            WriteMode::ReturnActions => actions.with_affixes("return ", ""),
            _ => dialect.build_await_expression(
                dialect.build_helper_call("transact_write", ["table".into(), actions]),
            ),
        }
    }

    /// Builds the statement for `action`. `request` is an object of the request parameters,
    /// excluding the table name, and `argument` is the same as an argument of the SDK call.
    fn build_request_statement(
        &self,
        action: WriteAction,
        request: SourceNode,
        argument: SourceNode,
    ) -> SourceNode {
        let dialect = self.generator.dialect;
        let action = action.as_str();
        if self.request.is_transaction || self.mode == WriteMode::ReturnActions {
            let arguments = ["table".into(), quote_string(action).into(), request];
            let action = dialect.build_helper_call("build_action", arguments);
            return self.build_transaction_statement(SourceNode::new_list([action]));
        }
        let method = format!("{}_item", action.to_lowercase());
        match dialect {
            CodeDialect::Python if self.mode == WriteMode::SendConcurrently => {
                SourceNode::new_call(
                    &format!("table.meta.client.{method}"),
                    ["TableName=table.name".into(), argument],
                )
            }
            CodeDialect::Python => SourceNode::new_call(&format!("table.{method}"), [argument]),
            CodeDialect::TypeScript => {
                let input = SourceNode::new_object(["TableName: table.name".into(), argument]);
                let command = SourceNode::new_call(&format!("new {action}Command"), [input]);
                SourceNode::new_call("await table.client.send", [command])
            }
        }
    }

    /// Builds the statement for `action` with no condition and a single parameter, `name`, set to
    /// `value`.
    fn build_unconditional_call(
        &self,
        action: WriteAction,
        name: &str,
        value: SourceNode,
    ) -> SourceNode {
        let dialect = self.generator.dialect;
        let entry = dialect.build_object_entry(name, value.clone());
        let argument =
            dialect.select_by_dialect(value.with_affixes(&format!("{name}="), ""), entry.clone());
        self.build_request_statement(action, SourceNode::new_object([entry]), argument)
    }

    pub fn generate_table_request(&mut self, action: WriteAction, request: SourceNode) {
        let argument = self.generator.dialect.build_spread(request.clone());
        let statement = self.build_request_statement(action, request, argument);
        self.body.write_statement(statement);
    }

    /// Builds the list of expected values from `expected` and the access pattern's `where`.
    pub fn build_expected_values(
        &mut self,
        expected: impl IntoIterator<Item = SourceNode>,
    ) -> SourceNode {
        let filter = self
            .generator
            .build_expected_filter_values(self.entity, self.access_plan);
        if filter.is_some() {
            let conditions = self
                .access_plan
                .access_pattern
                .filter
                .iter()
                .map(|(name, value)| format!("{name} = {value}"));
            self.doc.push(msg!(
                "code-where-condition",
                conditions = conditions.collect::<Vec<_>>().join(", ")
            ));
        }
        SourceNode::new_list(expected.into_iter().chain(filter))
    }

    pub fn build_field_entries(&self, fields: &[&EntityField]) -> Vec<SourceNode> {
        fields
            .iter()
            .map(|field| {
                self.generator
                    .dialect
                    .build_object_entry(&field.column.name, &field.variable)
            })
            .collect()
    }

    pub fn add_item_parameter(&mut self) -> &'a str {
        self.parameters.push(self.entity.to_parameter());
        &self.entity.variable
    }

    /// Returns the stored item's key: computed from the variable `item`, or else from new parameters.
    pub fn add_key_parameters(&mut self, item: Option<&str>) -> SourceNode {
        if self.entity.has_random_key() {
            self.parameters
                .insert(0, Parameter::new("key", "Attributes"));
            self.doc.push(msg!("code-random-key"));
            return "key".into();
        }
        self.parameters.extend(
            self.generator
                .list_key_parameters(self.entity)
                .into_iter()
                .filter(|_| item.is_none()),
        );
        self.generator.build_key_builder_call(self.entity, item)
    }

    pub fn build_item_builder_call(&self, variable: &str) -> SourceNode {
        format!("{}({variable})", self.entity.item_builder).into()
    }

    /// Generates a statement that returns the key of the variable `item`, if the key has a random
    /// component.
    pub fn generate_random_key_return(&mut self) {
        if self.entity.has_random_key() && self.mode != WriteMode::ReturnActions {
            let dialect = self.generator.dialect;
            let key_attributes = self.schema.get_table().iter_key_attributes();
            let entries = key_attributes.map(|key| {
                dialect
                    .build_object_entry(&key.name, dialect.format_member_access("item", &key.name))
            });
            self.body
                .write_return_statement(SourceNode::new_object(entries));
            self.doc.push(msg!("code-returns-key"));
            self.returns_key = true;
        }
    }

    fn generate_item_insert(&mut self) {
        let variable = self.add_item_parameter();
        self.body
            .define_variable("item", self.build_item_builder_call(variable));
        if self.request.precondition == Precondition::None {
            self.body.write_statement(self.build_unconditional_call(
                WriteAction::Put,
                "Item",
                "item".into(),
            ));
        } else {
            let partition_key = quote_string(&self.schema.get_table().pk[0].name);
            self.doc.push(msg!("code-insert-condition"));
            self.generate_table_request(
                WriteAction::Put,
                self.generator.dialect.build_helper_call(
                    "build_insert_request",
                    ["item".into(), partition_key.into()],
                ),
            );
        }
        self.generate_random_key_return();
    }

    fn generate_bulk_load(&mut self) {
        let dialect = self.generator.dialect;
        let entity = self.entity;
        let element = &entity.variable;
        let list = entity
            .scope
            .clone()
            .allocate_name(&format!("{}s", element.trim_end_matches('_')));
        self.parameters.push(Parameter::new(
            &list,
            &dialect.format_list_type(&entity.type_name),
        ));
        self.doc.push(msg!("code-load"));
        let mut ordered = list.clone();
        if self.access_plan.access_pattern.load_order == LoadOrder::Shuffled {
            self.doc.push(msg!("code-shuffled"));
            ordered = dialect.select_by_dialect(
                format!("sample({list}, len({list}))"),
                format!("_shuffleValues({list})"),
            );
        }
        if self.request.is_transaction {
            let put = self.build_unconditional_call(
                WriteAction::Put,
                "Item",
                self.build_item_builder_call(element),
            );
            return self
                .body
                .write_for_loop(element, &ordered, |body| body.write_statement(put));
        }
        let builder = &entity.item_builder;
        let items = dialect.select_by_dialect(
            format!("list(map({builder}, {ordered}))"),
            format!("{ordered}.map({builder})"),
        );
        let key_names = self.schema.build_key_name_list();
        self.body.write_statement(dialect.build_await_expression(
            dialect.build_helper_call("put_items", ["table".into(), key_names, items.into()]),
        ));
    }

    fn generate_item_delete(&mut self) {
        let key = self.add_key_parameters(None);
        let must_exist = self.request.precondition == Precondition::Exists;
        if !must_exist && self.access_plan.selection.filter.is_empty() {
            return self.body.write_statement(self.build_unconditional_call(
                WriteAction::Delete,
                "Key",
                key,
            ));
        }
        self.doc
            .extend(must_exist.then(|| msg!("code-delete-condition")));
        let expected = self.build_expected_values([]);
        self.generate_table_request(
            WriteAction::Delete,
            self.generator
                .dialect
                .build_helper_call("build_delete_request", [key, expected]),
        );
    }
}

impl CodeGenerator<'_> {
    pub fn generate_table_write(
        &self,
        name: &str,
        access_plan: &AccessPlan,
        schema: &TableSchema,
        mode: WriteMode,
    ) -> GeneratedFunction {
        let entity = self.get_entity(access_plan);
        let body = FunctionBody::new(self.dialect);
        let request = get_write_request(access_plan);
        let mut writer = TableWriter {
            request,
            mode,
            generator: self,
            entity,
            access_plan,
            schema,
            parameters: Vec::new(),
            doc: Vec::new(),
            body,
            returns_key: false,
        };
        match request.kind {
            _ if !entity.counters.is_empty() => writer.generate_counter_increment(),
            WriteKind::Load => writer.generate_bulk_load(),
            WriteKind::Update | WriteKind::Increment | WriteKind::Replace | WriteKind::Move => {
                writer.generate_item_update()
            }
            WriteKind::Delete => writer.generate_item_delete(),
            WriteKind::Insert => writer.generate_item_insert(),
        }
        let return_type = match mode {
            WriteMode::ReturnActions => self.dialect.format_list_type("Attributes"),
            _ if writer.returns_key => "Attributes".to_owned(),
            _ => self.dialect.get_void_type().to_owned(),
        };
        GeneratedFunction {
            is_async: mode != WriteMode::ReturnActions,
            ..self.build_operation(
                name,
                &writer.doc,
                writer.parameters,
                &return_type,
                writer.body,
            )
        }
    }
}
