//! Generates the function for an access pattern with several steps or repetitions. Each step is a
//! private function, which the public one calls in the order of the planned requests.

mod arguments;
mod shared_values;
mod statements;

use super::CodeGenerator;
use super::collection::CollectionMember;
use super::dialect::FunctionBody;
use super::expression::CodeType;
use super::function::{GeneratedFunction, Parameter, ParameterRole};
use super::lookups::{ReadLookups, ReadOptions};
use super::runtime;
use super::writes::WriteMode;
use crate::names::{self, NameAllocator};
use keyheat_engine::plan::{
    AccessPlan, ApiOperation, CollectionQuery, PlannedRequest, RequestKind, StepOrigin,
};
use keyheat_engine::units::{FieldId, StepId};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{AccessPattern, OperationKind};

/// A generated function that the public function calls for a step.
#[derive(Clone)]
struct Callee {
    step: StepId,
    /// `None` represents a function that returns its only argument.
    name: Option<String>,
    parameters: Vec<Parameter>,
    return_type: String,
    is_async: bool,
}

/// How the public function sends one `PlannedRequest`.
enum RequestCall {
    Direct(Callee),
    Collection(Callee, Vec<StepId>),
    /// The callee builds one item or key for the runtime function with this name.
    BatchWrite(Callee, &'static str),
    /// The first callee builds the requests of one read, and the second converts its items.
    BatchGet([Callee; 2]),
    TransactWrite(Vec<Callee>),
    TransactGet(Vec<[Callee; 2]>),
}

impl RequestCall {
    fn list_callees(&self) -> Vec<&Callee> {
        match self {
            Self::Direct(callee) | Self::Collection(callee, _) | Self::BatchWrite(callee, _) => {
                vec![callee]
            }
            Self::BatchGet(callees) => callees.iter().collect(),
            Self::TransactWrite(callees) => callees.iter().collect(),
            Self::TransactGet(pairs) => pairs.iter().flatten().collect(),
        }
    }
}

struct StepComposer<'a> {
    generator: &'a CodeGenerator<'a>,
    name: &'a str,
    /// The access pattern as the scenario states it.
    declaration: &'a AccessPattern,
    access_plan: &'a AccessPlan,
    /// The steps of each declared operation: several for a read of several entities.
    groups: Vec<Vec<StepId>>,
    paged_step: Option<StepId>,
    /// The types and private functions that precede the public function.
    definitions: Vec<String>,
    doc: Vec<Message>,
}

fn is_repeated(step: &AccessPlan) -> bool {
    let access_pattern = &step.access_pattern;
    step.origin == StepOrigin::LookupRewrite
        || access_pattern.batch.is_some()
        || access_pattern.count.is_some_and(|count| count != 1.0)
}

fn group_steps(access_plan: &AccessPlan) -> Vec<Vec<StepId>> {
    let ids: Vec<StepId> = access_plan.steps.ids().collect();
    let is_same_read = |left: &StepId, right: &StepId| {
        let [left, right] = [left, right].map(|id| &access_plan.steps[*id].access_pattern);
        left.op.is_read() && right.op.is_read() && left.path == right.path
    };
    ids.chunk_by(is_same_read).map(<[StepId]>::to_vec).collect()
}

impl<'a> StepComposer<'a> {
    fn get_step(&self, id: StepId) -> &'a AccessPlan {
        self.access_plan.get_step(id)
    }

    fn get_entity_name(&self, id: StepId) -> &'a str {
        &self
            .generator
            .get_entity(self.get_step(id))
            .get_sample()
            .name
    }

    fn get_group_index(&self, id: StepId) -> usize {
        (self.groups.iter().position(|group| group.contains(&id)))
            .expect("every step is in a group")
    }

    fn add_remark(&mut self, remark: Message) {
        self.doc
            .extend((!self.doc.contains(&remark)).then_some(remark));
    }

    /// Returns the step that takes a cursor: the only one with a limit in a single read.
    fn find_paged_step(&self) -> Option<StepId> {
        let [group] = self.groups.as_slice() else {
            return None;
        };
        let mut limited =
            (group.iter().copied()).filter(|id| self.get_step(*id).access_pattern.limit.is_some());
        let id = limited.next().filter(|_| limited.next().is_none())?;
        let step = self.get_step(id);
        (self.generator.can_page(step) && !is_repeated(step) && !self.declaration.transaction)
            .then_some(id)
    }

    /// Returns the name of the step `id` among the entities of its read.
    fn get_member_name(&self, id: StepId) -> String {
        let dialect = self.generator.dialect;
        let mut names = NameAllocator::with_reserved(dialect.iter_member_keywords());
        let mut name = String::new();
        for member in self.groups[self.get_group_index(id)]
            .iter()
            .take_while(|member| **member <= id)
        {
            name = names
                .allocate_name(&dialect.format_identifier(self.get_entity_name(*member), "entity"));
        }
        name
    }

    /// Returns each `by` field of the step `id` that takes the value of a differently named `by`
    /// field of the declared read, with that field's variable.
    fn list_joined_parameters(&self, id: StepId) -> Vec<(FieldId, String)> {
        let generator = self.generator;
        let step = &self.get_step(id).access_pattern;
        let relations = generator.context.scenario.inputs.get_relations();
        let declared = self
            .declaration
            .get_steps()
            .iter()
            .find(|declared| declared.path == step.path);
        let declared_names = declared.map_or(&[][..], |declared| &declared.by);
        let find_parameter = |name: &String| {
            let field = generator
                .get_entity(self.get_step(id))
                .get_sample()
                .table
                .find_column(name)?;
            let variable = declared_names.iter().find_map(|declared_name| {
                let (owner, owner_field) =
                    self.groups[self.get_group_index(id)]
                        .iter()
                        .find_map(|member| {
                            let owner = generator.get_entity(self.get_step(*member));
                            Some((owner, owner.get_sample().table.find_column(declared_name)?))
                        })?;
                relations
                    .have_same_origin(
                        (step.entity, name),
                        (owner.stored_entity.entity, declared_name),
                    )
                    .then(|| owner.fields[owner_field].variable.clone())
            })?;
            Some((field, variable))
        };
        let is_declared = |name: &String| {
            declared_names
                .iter()
                .any(|other| other.eq_ignore_ascii_case(name))
        };
        step.by
            .iter()
            .filter(|name| !is_declared(name))
            .filter_map(find_parameter)
            .collect()
    }

    fn get_read_options(&self, id: StepId) -> ReadOptions {
        ReadOptions {
            is_paged: self.paged_step == Some(id),
            has_several_entities: self.groups[self.get_group_index(id)].len() > 1,
            joined_parameters: self.list_joined_parameters(id),
            variable_prefix: String::new(),
        }
    }

    /// Allocates the name of a private function, such as `_post_insert_feed_item`.
    fn allocate_function_name(&self, verb: &str, id: StepId, suffix: &str) -> String {
        let words = format!("{} {verb} {} {suffix}", self.name, self.get_entity_name(id));
        let name = format!(
            "_{}",
            self.generator.dialect.format_identifier(&words, "step")
        );
        self.generator.names.borrow_mut().allocate_name(&name)
    }

    fn allocate_type_name(&self, suffix: &str) -> String {
        let name = names::to_pascal_case(&format!("{} {suffix}", self.name), "step");
        self.generator.names.borrow_mut().allocate_name(&name)
    }

    fn define_callee(&mut self, step: StepId, mut function: GeneratedFunction) -> Callee {
        let used_names = runtime::collect_identifiers(&function.body.text);
        (function.parameters).retain(|parameter| {
            parameter.role != ParameterRole::Store || used_names.contains(&parameter.name)
        });
        self.definitions.push(function.to_source());
        Callee {
            step,
            name: Some(function.name),
            parameters: function.parameters,
            return_type: function.return_type,
            is_async: function.is_async,
        }
    }

    fn define_step_function(&mut self, id: StepId, mode: WriteMode) -> Callee {
        let step = self.get_step(id);
        if step.access_pattern.batch.is_some() && step.plan.method == ApiOperation::Scan {
            (self.generator).reject_design(msg!("code-batch-scan", name = &self.declaration.name));
        }
        let suffix = if mode == WriteMode::ReturnActions {
            "actions"
        } else {
            ""
        };
        let name = self.allocate_function_name(step.access_pattern.op.as_str(), id, suffix);
        let function = self
            .generator
            .generate_step(&name, step, self.get_read_options(id), mode);
        self.define_callee(id, function)
    }

    fn define_get_functions(&mut self, id: StepId, is_transaction: bool) -> [Callee; 2] {
        let generator = self.generator;
        let step = self.get_step(id);
        let schema = generator.get_schema(step);
        let lookups = ReadLookups::new(generator, step, self.get_read_options(id));
        let name = self.allocate_function_name("list", id, "requests");
        let mut requests = generator.generate_get_requests(&name, &lookups, schema, is_transaction);
        // In TypeScript, lookups are enumerated asynchronously.
        requests.is_async = generator
            .dialect
            .select_by_dialect(false, lookups.has_fan_out());
        let name = self.allocate_function_name("convert", id, "items");
        let result = GeneratedFunction {
            is_async: false,
            ..generator.generate_get_result(&name, &lookups, schema)
        };
        [requests, result].map(|function| self.define_callee(id, function))
    }

    /// Returns the function of the Query and the definition of its return type.
    fn generate_collection(
        &self,
        name: &str,
        ids: &[StepId],
        query: &CollectionQuery,
    ) -> (GeneratedFunction, String) {
        let group = &self.groups[self.get_group_index(query.main_step)];
        let has_range = |id: &&StepId| self.get_step(**id).access_pattern.range.is_some();
        let has_several_ranges = ids.iter().filter(has_range).count() > 1;
        let build_member = |id: &StepId| {
            let name = self.get_member_name(*id);
            let variable_prefix = if has_several_ranges {
                name.clone()
            } else {
                String::new()
            };
            CollectionMember {
                id: *id,
                step: self.get_step(*id),
                name,
                options: ReadOptions {
                    variable_prefix,
                    ..self.get_read_options(*id)
                },
            }
        };
        let members: Vec<_> = group
            .iter()
            .filter(|id| ids.contains(id))
            .map(build_member)
            .collect();
        let type_name = self.allocate_type_name(if name == self.name {
            "result"
        } else {
            "collection"
        });
        let schema = self.generator.get_schema(self.get_step(query.main_step));
        (self.generator).generate_collection_read([name, &type_name], query, &members, schema)
    }

    fn plan_batch_write(&mut self, id: StepId) -> RequestCall {
        let generator = self.generator;
        let step = self.get_step(id);
        let entity = generator.get_entity(step);
        if !entity.counters.is_empty() {
            generator.record_error(msg!("code-one-shard-only", name = &self.declaration.name));
        }
        let (helper, key_type) = match entity.schema {
            _ if step.access_pattern.op != OperationKind::Delete => ("put_items", ""),
            Some(_) => ("delete_items", "Attributes"),
            None => (
                "delete_objects",
                CodeType::Text.get_type_name(generator.dialect),
            ),
        };
        let (name, parameters) = if step.access_pattern.op != OperationKind::Delete {
            (Some(&entity.item_builder), vec![entity.to_parameter()])
        } else if entity.has_random_key()
            || generator.is_batched()
            || entity.list_key_fields().is_empty()
        {
            (None, vec![Parameter::new("key", key_type)])
        } else {
            (
                Some(&entity.key_builder),
                generator.list_key_parameters(entity),
            )
        };
        self.add_remark(msg!("code-batch-write", entity = self.get_entity_name(id)));
        let callee = Callee {
            step: id,
            name: name.cloned(),
            parameters,
            return_type: String::new(),
            is_async: false,
        };
        RequestCall::BatchWrite(callee, helper)
    }

    fn plan_transaction(&mut self, ids: &[StepId]) -> RequestCall {
        let first = &self.get_step(ids[0]).access_pattern;
        if !self.declaration.transaction && first.count.is_some_and(|count| count != 1.0) {
            (self.generator).reject_design(msg!(
                "code-repeated-transaction",
                name = &self.declaration.name
            ));
        }
        let entities: Vec<&str> = ids.iter().map(|id| self.get_entity_name(*id)).collect();
        self.add_remark(msg!("code-transaction", entities = entities.join(", ")));
        if first.op.is_read() {
            return RequestCall::TransactGet(
                ids.iter()
                    .map(|id| self.define_get_functions(*id, true))
                    .collect(),
            );
        }
        let callees = ids
            .iter()
            .map(|id| self.define_step_function(*id, WriteMode::ReturnActions));
        RequestCall::TransactWrite(callees.collect())
    }

    fn plan_request_call(&mut self, request: &PlannedRequest) -> RequestCall {
        let id = request.steps[0];
        let step = self.get_step(id);
        match &request.kind {
            RequestKind::Collection(query) => {
                let name = self.allocate_function_name("query", query.main_step, "collection");
                let (function, result_type) =
                    self.generate_collection(&name, &request.steps, query);
                self.definitions.push(result_type);
                RequestCall::Collection(
                    self.define_callee(query.main_step, function),
                    request.steps.clone(),
                )
            }
            RequestKind::Batch { .. } if step.access_pattern.op.is_read() => {
                self.add_remark(msg!("code-batch-get"));
                RequestCall::BatchGet(self.define_get_functions(id, false))
            }
            RequestKind::Batch { .. } => self.plan_batch_write(id),
            RequestKind::Transaction
                if (self.declaration.transaction
                    && step.access_pattern.op != OperationKind::Load)
                    || step.access_pattern.batch.is_some() =>
            {
                self.plan_transaction(&request.steps)
            }
            RequestKind::Transaction | RequestKind::Single => {
                let mode = if is_repeated(step) {
                    WriteMode::SendConcurrently
                } else {
                    WriteMode::Send
                };
                RequestCall::Direct(self.define_step_function(id, mode))
            }
        }
    }

    fn generate_public_function(&mut self) -> GeneratedFunction {
        let generator = self.generator;
        let requests = &self.access_plan.requests;
        if let [
            PlannedRequest {
                kind: RequestKind::Collection(query),
                steps,
                ..
            },
        ] = requests.as_slice()
            && !is_repeated(self.get_step(query.main_step))
        {
            let (function, result_type) = self.generate_collection(self.name, steps, query);
            self.definitions.push(result_type);
            return generator.select_table(function, self.get_step(query.main_step));
        }
        if requests.len() > 1 && !self.access_plan.access_pattern.op.is_read() {
            self.add_remark(msg!("code-steps-in-order"));
        }
        let calls: Vec<RequestCall> = requests
            .iter()
            .map(|request| self.plan_request_call(request))
            .collect();
        let mut arguments = self.bind_arguments(&calls);
        let mut body = FunctionBody::new(generator.dialect);
        let return_type = self.write_statements(&mut body, &calls, &mut arguments);
        self.add_remark(msg!(
            "code-api-calls",
            count = self.access_plan.count_api_calls().0
        ));
        let mut function = generator.build_operation(
            self.name,
            &self.doc,
            arguments.into_parameters(),
            &return_type,
            body,
        );
        function.parameters[0] = generator.build_public_store_parameter();
        function
    }
}

impl CodeGenerator<'_> {
    /// Returns the definitions for `access_plan`, which has steps. The last is the function `name`.
    pub fn generate_steps(
        &self,
        name: &str,
        declaration: &AccessPattern,
        access_plan: &AccessPlan,
    ) -> Vec<String> {
        let mut composer = StepComposer {
            generator: self,
            name,
            declaration,
            access_plan,
            groups: group_steps(access_plan),
            paged_step: None,
            definitions: Vec::new(),
            doc: Vec::new(),
        };
        composer.paged_step = composer.find_paged_step();
        let function = composer.generate_public_function();
        composer.definitions.push(function.to_source());
        composer.definitions
    }
}
