//! The cursor of a table read that has a `limit`.

use super::CodeGenerator;
use super::dialect::{FunctionBody, build_string_list};
use super::expression::CodeType;
use super::function::Parameter;
use super::query::TableRead;
use super::request::ReadRequestBuilder;
use crate::layout::SourceNode;
use crate::names::NameAllocator;
use keyheat_engine::plan::{AccessPlan, ApiOperation, ClientSort};

#[derive(Clone, Copy, PartialEq)]
pub enum PagingMode {
    /// Each lookup returns items in the requested order, and resumes at its `ExclusiveStartKey`.
    ResumeLookups,
    /// The client sorts all matching items, and skips those up to the last one returned.
    SkipReturned,
}

impl CodeGenerator<'_> {
    /// Whether the read `step` can have more items than it returns, and can continue after them.
    pub fn can_page(&self, step: &AccessPlan) -> bool {
        let entity = self.get_entity(step);
        let is_one_item = step.plan.method == ApiOperation::Get && !step.plan.lookup.has_fan_out();
        step.access_pattern.limit.is_some()
            && entity.schema.is_some()
            && entity.counters.is_empty()
            && !is_one_item
    }

    pub fn build_cursor_parameter(&self) -> Parameter {
        let type_name = CodeType::Text.get_type_name(self.dialect);
        Parameter::new(&self.get_local_name("cursor"), type_name).into_optional(self.dialect)
    }
}

impl<'a> TableRead<'a> {
    pub fn find_paging_mode(&self) -> Option<PagingMode> {
        let plan = &self.lookups.access_plan.plan;
        let is_resumable = plan.request.stop_after.is_some() && plan.method != ApiOperation::Get;
        self.lookups.options.is_paged.then_some(match is_resumable {
            true => PagingMode::ResumeLookups,
            false => PagingMode::SkipReturned,
        })
    }

    /// Returns the attributes that a cursor stores of an item.
    pub fn list_position_attributes(&self) -> Vec<&'a str> {
        let Some(mode) = self.find_paging_mode() else {
            return Vec::new();
        };
        let store = self.schema.get_store(self.lookups.access_plan.plan.store);
        let keys =
            (self.schema.get_table().iter_key_attributes()).chain(store.iter_key_attributes());
        let mut names: Vec<&str> = keys.map(|key| key.name.as_str()).collect();
        let sort = ReadRequestBuilder::new(self.lookups, self.schema).get_sort_order();
        if let (PagingMode::SkipReturned, Some(ClientSort::Field { field, .. })) = (mode, sort) {
            names.push(&self.lookups.entity.fields[field].column.name);
        }
        let mut seen = NameAllocator::default();
        names.retain(|name| seen.reserve_name(name));
        names
    }

    /// Builds the value of the variable `pager`, if the read is paged.
    pub fn build_pager(&self) -> Option<SourceNode> {
        self.find_paging_mode()?;
        let generator = self.lookups.generator;
        let arguments = [
            generator.get_local_name("cursor").into(),
            generator
                .dialect
                .format_limit(self.lookups.access_plan.access_pattern.limit),
            build_string_list(self.list_position_attributes()),
        ];
        Some(SourceNode::new_call(
            generator
                .dialect
                .select_by_dialect("_Pager", "_createPager"),
            arguments,
        ))
    }

    pub fn format_pager_call(&self, helper: &str, argument: &str) -> String {
        let generator = self.lookups.generator;
        let helper = generator.dialect.format_helper_name(helper);
        format!(
            "{helper}({}, {argument})",
            generator.get_local_name("pager")
        )
    }

    /// Builds a call of the runtime function `helper`, which starts at the cursor's position.
    pub fn build_resumable_call(&self, helper: &str, arguments: Vec<SourceNode>) -> SourceNode {
        let generator = self.lookups.generator;
        let dialect = generator.dialect;
        if self.find_paging_mode() != Some(PagingMode::ResumeLookups) {
            return dialect.build_helper_call(helper, arguments);
        }
        let leading = [
            generator.get_local_name("pager"),
            dialect.format_helper_name(helper),
        ];
        dialect.build_helper_call(
            "resume_lookup",
            leading.map(SourceNode::from).into_iter().chain(arguments),
        )
    }

    /// Returns the planned traversal limit, plus the items of earlier pages if they are read again.
    pub fn format_traversal_limit(&self) -> Option<String> {
        let limit = self.lookups.format_traversal_limit()?;
        Some(match self.find_paging_mode() {
            Some(PagingMode::SkipReturned) => {
                format!(
                    "{}.count + {limit}",
                    self.lookups.generator.get_local_name("pager")
                )
            }
            _ => limit,
        })
    }

    pub fn write_position_marker(&self, body: &mut FunctionBody) {
        if self.find_paging_mode() == Some(PagingMode::SkipReturned) {
            body.write_results_assignment(
                self.format_pager_call("prepend_position", "results"),
                None,
            );
        }
    }

    /// Returns an expression for the current page of the sorted `results`, if the read is paged.
    pub fn format_page_selection(&self) -> Option<String> {
        let helper = match self.find_paging_mode()? {
            PagingMode::ResumeLookups => "take_page",
            PagingMode::SkipReturned => "take_sorted_page",
        };
        Some(self.format_pager_call(helper, "results"))
    }
}
