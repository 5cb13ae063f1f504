//! Generates a function for each write to a bucket. Conditional requests prevent lost updates
//! between concurrent callers.

use super::bucket::get_directory_separator;
use super::dialect::FunctionBody;
use super::expression::{CodeExpression, CodeType, StringSegment};
use super::function::{GeneratedFunction, Parameter};
use super::items::GeneratedEntity;
use super::{CodeDialect, CodeGenerator};
use crate::layout::{SourceNode, quote_string};
use keyheat_engine::plan::{AccessPlan, Precondition, WriteKind, WriteRequest};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::StorageClass;

/// Returns the API name of `class`, or `None` for a bucket's default storage class.
pub fn get_storage_class_name(class: StorageClass) -> Option<&'static str> {
    Some(match class {
        StorageClass::Standard | StorageClass::Express => return None,
        StorageClass::IntelligentTiering => "INTELLIGENT_TIERING",
        StorageClass::StandardIa => "STANDARD_IA",
        StorageClass::OneZoneIa => "ONEZONE_IA",
        StorageClass::GlacierInstant => "GLACIER_IR",
        StorageClass::GlacierFlexible => "GLACIER",
        StorageClass::DeepArchive => "DEEP_ARCHIVE",
    })
}

/// Request parameters, each with the expression for its value.
type RequestParameters = Vec<(&'static str, String)>;

struct ObjectWriter<'a> {
    generator: &'a CodeGenerator<'a>,
    entity: &'a GeneratedEntity<'a>,
    access_plan: &'a AccessPlan,
    request: &'a WriteRequest,
    parameters: Vec<Parameter>,
    doc: Vec<Message>,
    body: FunctionBody,
}

impl ObjectWriter<'_> {
    fn generate_object_request(&mut self, action: &str, members: RequestParameters) {
        let dialect = self.generator.dialect;
        let members = [vec![("Bucket", "bucket.name".to_owned())], members].concat();
        self.body.write_statement(match dialect {
            CodeDialect::Python => {
                let arguments = members
                    .iter()
                    .map(|(name, value)| format!("{name}={value}").into());
                SourceNode::new_call(
                    &format!("bucket.meta.client.{}_object", action.to_lowercase()),
                    arguments,
                )
            }
            CodeDialect::TypeScript => {
                let request = SourceNode::new_object(
                    members
                        .iter()
                        .map(|(name, value)| dialect.build_object_entry(name, value)),
                );
                SourceNode::new_call(
                    "await bucket.client.send",
                    [SourceNode::new_call(
                        &format!("new {action}ObjectCommand"),
                        [request],
                    )],
                )
            }
        });
    }

    /// Whether an object's key can be computed from its fields.
    fn is_key_computable(&self) -> bool {
        !self.generator.is_batched() && !self.entity.has_random_key()
    }

    /// Defines the variable `key` for a new object from `builder_call`.
    fn define_new_key(&mut self, builder_call: SourceNode) {
        let dialect = self.generator.dialect;
        if !self.generator.is_batched() {
            return self.body.define_variable("key", builder_call);
        }
        let prefix = StringSegment::Value(CodeExpression::new(
            builder_call.format_inline(dialect.to_syntax()),
            CodeType::Text,
        ));
        let file_name = StringSegment::Value(CodeExpression::new(
            dialect.select_by_dialect("uuid4()", "randomUUID()"),
            CodeType::Text,
        ));
        let separator = StringSegment::Text(get_directory_separator(self.entity).to_owned());
        self.body.define_variable(
            "key",
            self.generator
                .build_concatenation(&[prefix, separator, file_name])
                .code,
        );
    }

    /// Binds `variable` to the key of an existing object, and checks the access pattern's `where`
    /// against the key's fields.
    fn bind_existing_key(&mut self, variable: &str) {
        let generator = self.generator;
        let entity = self.entity;
        let mut unchecked_names = Vec::new();
        for (field_index, value) in &self.access_plan.selection.filter {
            let field = &entity.fields[*field_index];
            if self.is_key_computable() && entity.stored_entity.key_schema.uses_field(*field_index)
            {
                let arguments = [
                    quote_string(&field.variable),
                    field.variable.clone(),
                    generator.format_literal(value, field.kind),
                ];
                self.body.write_statement(
                    generator
                        .dialect
                        .build_helper_call("require_value", arguments.map(SourceNode::from)),
                );
            } else {
                unchecked_names.push(field.column.name.as_str());
            }
        }
        if !unchecked_names.is_empty() {
            self.doc.push(msg!(
                "code-cannot-select",
                fields = unchecked_names.join(", ")
            ));
        }
        if self.is_key_computable() {
            self.parameters
                .extend(generator.list_key_parameters(entity));
            self.body
                .define_variable(variable, generator.build_key_builder_call(entity, None));
        } else {
            self.parameters.push(Parameter::new(
                variable,
                CodeType::Text.get_type_name(generator.dialect),
            ));
            self.doc.push(msg!("code-random-key"));
        }
    }

    /// Adds the `body` parameter, and returns the members of the PutObject request.
    fn add_body_parameter(&mut self) -> RequestParameters {
        let body_type = self
            .generator
            .dialect
            .select_by_dialect("bytes", "ObjectBody");
        self.parameters.push(Parameter::new("body", body_type));
        let class = self
            .generator
            .context
            .design
            .as_bucket()
            .and_then(|bucket| get_storage_class_name(bucket.class));
        let members = [("Key", "key".to_owned()), ("Body", "body".to_owned())];
        members
            .into_iter()
            .chain(class.map(|class| ("StorageClass", quote_string(class))))
            .collect()
    }

    fn add_etag_parameter(&mut self) {
        self.parameters.push(Parameter::new(
            "etag",
            CodeType::Text.get_type_name(self.generator.dialect),
        ));
        self.doc.push(msg!("code-object-etag"));
    }

    fn generate_object_insert(&mut self) {
        self.parameters
            .extend(self.generator.list_key_parameters(self.entity));
        self.define_new_key(self.generator.build_key_builder_call(self.entity, None));
        let mut members = self.add_body_parameter();
        if self.generator.is_batched() {
            self.doc.push(msg!("code-batch"));
        } else if self.request.precondition == Precondition::Absent {
            members.push(("IfNoneMatch", quote_string("*")));
            self.doc.push(msg!("code-insert-condition"));
        }
        self.generate_object_request("Put", members);
    }

    fn generate_object_replacement(&mut self) {
        self.bind_existing_key("key");
        let mut members = self.add_body_parameter();
        self.add_etag_parameter();
        members.push(("IfMatch", "etag".to_owned()));
        self.generate_object_request("Put", members);
    }

    fn generate_object_move(&mut self) {
        let generator = self.generator;
        let entity = self.entity;
        let dialect = generator.dialect;
        let old_key = dialect.format_identifier("old key", "");
        self.doc.push(msg!("code-object-moves"));
        self.bind_existing_key(&old_key);
        let mut scope = entity.scope.clone();
        let mut arguments = Vec::new();
        for field_index in entity.list_key_fields() {
            let field = &entity.fields[field_index];
            let assignment = (self.request.assignments.iter())
                .find(|assignment| assignment.field == field_index);
            if let Some(value) = assignment.and_then(|assignment| assignment.value.as_ref()) {
                arguments.push(generator.format_literal(value, field.kind).into());
                continue;
            }
            let is_set =
                assignment.is_some() || self.request.dependent_fields.contains(&field_index);
            let variable = match is_set {
                true => scope.allocate_name(
                    &dialect.format_identifier(&format!("new {}", field.variable), ""),
                ),
                false => field.variable.clone(),
            };
            if is_set || !self.is_key_computable() {
                self.parameters
                    .push(Parameter::new(&variable, field.kind.get_type_name(dialect)));
            }
            arguments.push(variable.into());
        }
        self.define_new_key(SourceNode::new_call(&entity.key_builder, arguments));
        let members = self.add_body_parameter();
        self.add_etag_parameter();
        let request = SourceNode::new_object(
            members
                .iter()
                .map(|(name, value)| dialect.build_object_entry(name, value)),
        );
        let call = dialect.build_helper_call(
            "move_object",
            ["bucket".into(), old_key.into(), "etag".into(), request],
        );
        self.body
            .write_statement(dialect.build_await_expression(call));
    }

    fn generate_object_delete(&mut self) {
        self.bind_existing_key("key");
        let mut members = vec![("Key", "key".to_owned())];
        if self.request.precondition == Precondition::Exists {
            members.push(("IfMatch", quote_string("*")));
            self.doc.push(msg!("code-delete-condition"));
        }
        self.generate_object_request("Delete", members);
    }
}

impl CodeGenerator<'_> {
    pub fn generate_bucket_write(&self, name: &str, access_plan: &AccessPlan) -> GeneratedFunction {
        let entity = self.get_entity(access_plan);
        let body = FunctionBody::new(self.dialect);
        let request = super::writes::get_write_request(access_plan);
        let mut writer = ObjectWriter {
            request,
            generator: self,
            entity,
            access_plan,
            parameters: Vec::new(),
            doc: Vec::new(),
            body,
        };
        match request.kind {
            WriteKind::Insert | WriteKind::Load => writer.generate_object_insert(),
            WriteKind::Replace | WriteKind::Update | WriteKind::Increment => {
                writer.generate_object_replacement()
            }
            WriteKind::Move => writer.generate_object_move(),
            WriteKind::Delete => writer.generate_object_delete(),
        }
        let mut return_type = self.dialect.get_void_type();
        if request.kind != WriteKind::Delete {
            writer.body.write_return_statement("key");
            return_type = CodeType::Text.get_type_name(self.dialect);
        }
        self.build_operation(
            name,
            &writer.doc,
            writer.parameters,
            return_type,
            writer.body,
        )
    }
}
