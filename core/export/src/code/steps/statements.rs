//! The statements of the public function: one for each planned request, and its result.

use super::arguments::Arguments;
use super::{Callee, RequestCall, StepComposer};
use crate::code::CodeDialect;
use crate::code::dialect::FunctionBody;
use crate::code::function::Parameter;
use crate::code::runtime;
use crate::layout::SourceNode;
use crate::names::NameAllocator;
use keyheat_engine::units::StepId;
use keyheat_messages::msg;

/// An expression for the result of a step, and its type.
#[derive(Clone)]
struct StepResult {
    step: StepId,
    value: SourceNode,
    type_name: String,
}

impl StepComposer<'_> {
    /// Builds the result of `callee`, or the list of its results if its step is repeated.
    fn build_repeated_call(&self, arguments: &Arguments, callee: &Callee) -> SourceNode {
        let dialect = self.generator.dialect;
        let Some(repetition) = self.find_repetition(arguments, callee.step) else {
            let call = self.build_call(arguments, callee, "", "");
            return if callee.is_async {
                dialect.build_await_expression(call)
            } else {
                call
            };
        };
        let call = self.build_call(arguments, callee, &repetition.element, "");
        if callee.name.is_none() {
            return repetition.list.into();
        }
        if !callee.is_async {
            return dialect.build_list_map(&repetition.list, &repetition.element, call);
        }
        let send = call.with_affixes(&dialect.format_lambda(&repetition.element, ""), "");
        dialect.build_await_expression(
            dialect.build_helper_call("map_parallel", [send, repetition.list.into()]),
        )
    }

    /// Builds the list with the result of `callee` for each repetition of its step.
    fn build_call_list(&self, arguments: &Arguments, callee: &Callee) -> SourceNode {
        let calls = self.build_repeated_call(arguments, callee);
        match self.find_repetition(arguments, callee.step) {
            Some(_) => calls,
            None => SourceNode::new_list([calls]),
        }
    }

    fn build_step_result(
        &self,
        arguments: &Arguments,
        step: StepId,
        value: SourceNode,
        type_name: &str,
    ) -> StepResult {
        let type_name = match self.find_repetition(arguments, step) {
            Some(_) => self.generator.dialect.format_list_type(type_name),
            None => type_name.to_owned(),
        };
        StepResult {
            step,
            value,
            type_name,
        }
    }

    /// Applies `callee` to the list expression `pages`, which has the items of each repetition.
    fn build_converted_pages(
        &self,
        arguments: &Arguments,
        callee: &Callee,
        pages: &str,
    ) -> StepResult {
        let dialect = self.generator.dialect;
        let assertion = dialect.select_by_dialect("", "!");
        let value = match self.find_repetition(arguments, callee.step) {
            None => self.build_call(arguments, callee, "", &format!("{pages}[0]{assertion}")),
            Some(repetition) => {
                let mut scope = arguments.scope.clone();
                let [page, index] = ["page", "index"].map(|name| scope.allocate_name(name));
                let element = format!("{}[{index}]{assertion}", repetition.list);
                let call = self.build_call(arguments, callee, &element, &page);
                match (
                    runtime::collect_identifiers(&call.format_inline(dialect.to_syntax()))
                        .contains(&index),
                    dialect,
                ) {
                    (false, _) => dialect.build_list_map(pages, &page, call),
                    (true, CodeDialect::Python) => dialect.build_list_map(
                        &format!("enumerate({pages})"),
                        &format!("{index}, {page}"),
                        call,
                    ),
                    (true, CodeDialect::TypeScript) => {
                        dialect.build_list_map(pages, &format!("{page}, {index}"), call)
                    }
                }
            }
        };
        self.build_step_result(arguments, callee.step, value, &callee.return_type)
    }

    /// On a later page, replaces `value` with an empty list unless `step` is the paged one.
    fn restrict_to_first_page(&self, step: StepId, value: SourceNode) -> SourceNode {
        let generator = self.generator;
        match self.paged_step.is_some_and(|paged_step| paged_step != step) {
            true => (generator.dialect).build_conditional(
                &generator.get_local_name("cursor"),
                "[]",
                value,
            ),
            false => value,
        }
    }

    fn define_local(
        &self,
        body: &mut FunctionBody,
        arguments: &mut Arguments,
        words: &str,
        value: SourceNode,
    ) -> String {
        let name = (arguments.scope)
            .allocate_name(&self.generator.dialect.format_identifier(words, "value"));
        body.define_variable(&name, value);
        name
    }

    /// Builds a call of the runtime function `helper` on the store of `step`.
    fn build_store_call(
        &self,
        helper: &str,
        step: StepId,
        arguments: impl IntoIterator<Item = SourceNode>,
    ) -> SourceNode {
        let dialect = self.generator.dialect;
        let store = self.generator.format_store(self.get_step(step)).into();
        dialect.build_await_expression(
            dialect.build_helper_call(helper, std::iter::once(store).chain(arguments)),
        )
    }

    fn build_batch_call(&self, arguments: &Arguments, helper: &str, callee: &Callee) -> SourceNode {
        let schema = self.generator.get_entity(self.get_step(callee.step)).schema;
        let key_names = schema.map(|schema| schema.build_key_name_list());
        self.build_store_call(
            helper,
            callee.step,
            key_names
                .into_iter()
                .chain([self.build_call_list(arguments, callee)]),
        )
    }

    fn build_transaction_actions(&self, arguments: &Arguments, callees: &[Callee]) -> SourceNode {
        let dialect = self.generator.dialect;
        let build_actions = |callee: &Callee| {
            let calls = self.build_repeated_call(arguments, callee);
            let (prefix, suffix) = match self.find_repetition(arguments, callee.step) {
                Some(_) => dialect
                    .select_by_dialect(("itertools.chain.from_iterable(", ")"), ("", ".flat()")),
                None => ("", ""),
            };
            dialect.build_list_spread(calls.with_affixes(prefix, suffix))
        };
        SourceNode::new_list(callees.iter().map(build_actions))
    }

    fn write_collection_call(
        &self,
        body: &mut FunctionBody,
        arguments: &mut Arguments,
        callee: &Callee,
        steps: &[StepId],
    ) -> Vec<StepResult> {
        let dialect = self.generator.dialect;
        let call = self.build_repeated_call(arguments, callee);
        let variable = self.define_local(body, arguments, "collection", call);
        let build_result = |step: &StepId| {
            let member = self.get_member_name(*step);
            let value = match self.find_repetition(arguments, *step) {
                Some(repetition) => {
                    let access = dialect.format_member_access(&repetition.element, &member);
                    dialect.build_list_map(&variable, &repetition.element, access.into())
                }
                None => self.restrict_to_first_page(
                    *step,
                    dialect.format_member_access(&variable, &member).into(),
                ),
            };
            let type_name = self
                .generator
                .format_list_result_type(self.get_step(*step), self.paged_step == Some(*step));
            self.build_step_result(arguments, *step, value, &type_name)
        };
        steps.iter().map(build_result).collect()
    }

    /// Writes the statement that sends `call`, and returns the results of its steps.
    fn write_request(
        &self,
        body: &mut FunctionBody,
        arguments: &mut Arguments,
        call: &RequestCall,
    ) -> Vec<StepResult> {
        let dialect = self.generator.dialect;
        match call {
            RequestCall::Direct(callee) if callee.return_type != dialect.get_void_type() => {
                let value = self.restrict_to_first_page(
                    callee.step,
                    self.build_repeated_call(arguments, callee),
                );
                let words = format!("{} result", self.get_entity_name(callee.step));
                let variable = self.define_local(body, arguments, &words, value);
                return vec![self.build_step_result(
                    arguments,
                    callee.step,
                    variable.into(),
                    &callee.return_type,
                )];
            }
            RequestCall::Collection(callee, steps) => {
                return self.write_collection_call(body, arguments, callee, steps);
            }
            RequestCall::BatchGet([requests, result]) => {
                let call = self.build_batch_call(arguments, "batch_get_items", requests);
                let pages = self.define_local(body, arguments, "pages", call);
                return vec![self.build_converted_pages(arguments, result, &pages)];
            }
            RequestCall::TransactGet(pairs) => {
                let reads = SourceNode::new_list(
                    pairs
                        .iter()
                        .map(|[requests, _]| self.build_call_list(arguments, requests)),
                );
                let call = self.build_store_call("transact_get_items", pairs[0][0].step, [reads]);
                let pages = self.define_local(body, arguments, "pages", call);
                let assertion = dialect.select_by_dialect("", "!");
                return (pairs.iter().enumerate())
                    .map(|(index, [_, result])| {
                        self.build_converted_pages(
                            arguments,
                            result,
                            &format!("{pages}[{index}]{assertion}"),
                        )
                    })
                    .collect();
            }
            RequestCall::Direct(callee) => {
                body.write_statement(self.build_repeated_call(arguments, callee))
            }
            RequestCall::BatchWrite(callee, helper) => {
                body.write_statement(self.build_batch_call(arguments, helper, callee))
            }
            RequestCall::TransactWrite(callees) => {
                let actions = self.build_transaction_actions(arguments, callees);
                body.write_statement(self.build_store_call(
                    "transact_write",
                    callees[0].step,
                    [actions],
                ));
            }
        }
        Vec::new()
    }

    /// Combines `members` into one object, and defines its type, whose name ends in `suffix`.
    fn combine_results(&mut self, suffix: &str, members: &[(String, StepResult)]) -> StepResult {
        let dialect = self.generator.dialect;
        let type_name = self.allocate_type_name(suffix);
        let types: Vec<Parameter> = (members.iter())
            .map(|(name, result)| Parameter::new(name, &result.type_name))
            .collect();
        self.definitions
            .push(dialect.format_object_type(&type_name, &types));
        let entries = (members.iter())
            .map(|(name, result)| dialect.build_object_entry(name, result.value.clone()));
        StepResult {
            step: members[0].1.step,
            value: SourceNode::new_object(entries),
            type_name,
        }
    }

    /// Returns the result of each declared operation that has one, with its name.
    fn list_group_results(&mut self, results: &[StepResult]) -> Vec<(String, StepResult)> {
        let dialect = self.generator.dialect;
        let mut names = NameAllocator::with_reserved(dialect.iter_member_keywords());
        let mut group_results = Vec::new();
        for group in self.groups.clone() {
            let step_name = &self.get_step(group[0]).access_pattern.name;
            let words = if *step_name == self.declaration.name {
                self.get_entity_name(group[0])
            } else {
                step_name
            };
            let members: Vec<(String, StepResult)> = (group.iter())
                .filter_map(|id| {
                    Some((
                        self.get_member_name(*id),
                        results.iter().find(|result| result.step == *id)?.clone(),
                    ))
                })
                .collect();
            let result = match members.as_slice() {
                [] => continue,
                [(_, result)] => result.clone(),
                _ => {
                    self.add_remark(msg!("code-by-entity"));
                    let prefix = if self.groups.len() > 1 { words } else { "" };
                    self.combine_results(&format!("{prefix} result"), &members)
                }
            };
            group_results.push((
                names.allocate_name(&dialect.format_identifier(words, "step")),
                result,
            ));
        }
        group_results
    }

    /// Writes the statements of the public function, and returns its return type.
    pub(super) fn write_statements(
        &mut self,
        body: &mut FunctionBody,
        calls: &[RequestCall],
        arguments: &mut Arguments,
    ) -> String {
        let results: Vec<StepResult> = calls
            .iter()
            .flat_map(|call| self.write_request(body, arguments, call))
            .collect();
        let group_results = self.list_group_results(&results);
        let result = match group_results.as_slice() {
            [] => return self.generator.dialect.get_void_type().to_owned(),
            [(_, result)] => result.clone(),
            _ => self.combine_results("result", &group_results),
        };
        if self.paged_step.is_some() {
            self.doc.push(msg!("code-cursor"));
            self.doc
                .extend((results.len() > 1).then(|| msg!("code-first-page-only")));
        }
        body.write_inlined_return(result.value);
        result.type_name
    }
}
