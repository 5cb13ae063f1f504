//! Generates a function for each read of a table from the steps of its `ReadRequest`.

use super::dialect::{FunctionBody, build_string_list};
use super::expression::CodeType;
use super::function::{GeneratedFunction, Parameter, ParameterRole};
use super::lookups::{ReadLookups, ReadOptions};
use super::predicates::SortValues;
use super::read_function::ReadFunction;
use super::request::ReadRequestBuilder;
use super::{CodeDialect, CodeGenerator};
use crate::layout::{SourceNode, quote_string};
use crate::schema::TableSchema;
use keyheat_engine::plan::{AccessPlan, ApiOperation, ClientSort, FetchMode, Predicate};
use keyheat_messages::{Message, msg};

pub struct TableRead<'a> {
    pub lookups: &'a ReadLookups<'a>,
    pub schema: &'a TableSchema,
    /// The attributes that a projection must include besides those of the plan and the cursor.
    pub extra_attributes: Vec<&'a str>,
}

impl<'a> TableRead<'a> {
    pub fn new(lookups: &'a ReadLookups<'a>, schema: &'a TableSchema) -> Self {
        Self {
            lookups,
            schema,
            extra_attributes: Vec::new(),
        }
    }

    pub fn create_request_builder(&self) -> ReadRequestBuilder<'a> {
        let mut builder = ReadRequestBuilder::new(self.lookups, self.schema);
        builder.extra_attributes = [
            self.extra_attributes.clone(),
            self.list_position_attributes(),
        ]
        .concat();
        builder
    }

    fn is_counter(&self) -> bool {
        !self.lookups.entity.counters.is_empty()
    }

    /// Returns the planned fetch mode. For a counter, `BeforeFilter` replaces `AfterLimit`, because
    /// shards must be fetched before they are summed.
    fn get_fetch_mode(&self) -> Option<FetchMode> {
        match self.lookups.access_plan.plan.request.get_fetch_mode() {
            Some(FetchMode::AfterLimit) if self.is_counter() => Some(FetchMode::BeforeFilter),
            mode => mode,
        }
    }

    pub fn is_fetched_by_service(&self) -> bool {
        self.get_fetch_mode() == Some(FetchMode::ByService)
    }

    /// Returns the expressions that are assigned to `page`, in order.
    pub fn build_page_transforms(&self) -> Vec<SourceNode> {
        let lookups = self.lookups;
        let request = &lookups.access_plan.plan.request;
        let format_filter = |predicates: &mut dyn Iterator<Item = &Predicate>| {
            let conditions =
                predicates.flat_map(|predicate| lookups.format_predicate(*predicate, "item"));
            lookups
                .generator
                .dialect
                .build_page_filter(&conditions.collect::<Vec<_>>())
        };
        let key_filters = request.filter.iter().filter(|predicate| {
            self.create_request_builder()
                .is_on_key_attribute(**predicate)
        });
        let steps = [
            format_filter(&mut request.client_filter.iter().chain(key_filters)),
            (self.get_fetch_mode() == Some(FetchMode::BeforeFilter))
                .then(|| self.create_request_builder().build_batch_get_call("page")),
            format_filter(&mut request.fetch.iter().flat_map(|fetch| &fetch.filter)),
        ];
        steps.into_iter().flatten().collect()
    }

    fn generate_shard_sum(&self, body: &mut FunctionBody) {
        let entity = self.lookups.entity;
        let identity = build_string_list(
            entity
                .list_key_fields()
                .into_iter()
                .map(|field| entity.fields[field].column.name.as_str()),
        );
        let arguments = [
            "results".into(),
            identity,
            build_string_list(entity.counters.iter().map(String::as_str)),
        ];
        body.write_results_assignment(
            self.lookups
                .generator
                .dialect
                .build_helper_call("sum_shards", arguments),
            None,
        );
    }

    fn generate_result_sort(&self, body: &mut FunctionBody, sort: ClientSort) {
        let lookups = self.lookups;
        let dialect = lookups.generator.dialect;
        let sort_key = &self.schema.get_store(lookups.access_plan.plan.store).sk;
        let (get_values, is_descending): (SortValues, bool) = match sort {
            ClientSort::Key { is_descending } => {
                let get_values = move |item: &str| {
                    sort_key
                        .iter()
                        .map(|key| {
                            dialect.format_comparable_value(
                                dialect.format_member_access(item, &key.name),
                                key.is_binary,
                            )
                        })
                        .collect()
                };
                (Box::new(get_values), is_descending)
            }
            ClientSort::Field {
                field,
                is_descending,
            } => (
                Box::new(move |item| vec![lookups.format_sort_value(field, item)]),
                is_descending,
            ),
        };
        dialect.generate_sort_statement(body, &get_values, is_descending);
    }

    /// Whether the read returns one item or none, instead of a list.
    fn is_single_item(&self) -> bool {
        let lookups = self.lookups;
        let is_one_counter = self.is_counter()
            && lookups
                .entity
                .list_key_fields()
                .iter()
                .all(|field| lookups.is_bound_field(*field));
        lookups.access_plan.plan.method == ApiOperation::Get
            && !lookups.options.has_several_entities
            && (!lookups.has_fan_out() || is_one_counter)
    }

    /// Converts the list expression `items` to the read's result.
    fn build_result(&self, mut items: String) -> ReadResult {
        let entity = self.lookups.entity;
        let dialect = self.lookups.generator.dialect;
        let item_type = self
            .lookups
            .generator
            .format_item_type(self.lookups.access_plan);
        if let Some(names) = &self.lookups.access_plan.access_pattern.select {
            let fields = names
                .iter()
                .filter_map(|name| entity.get_sample().table.find_column(name));
            let names =
                build_string_list(fields.map(|field| entity.fields[field].column.name.as_str()));
            items = dialect
                .build_helper_call("project_items", [items.into(), names])
                .format_inline(dialect.to_syntax());
        }
        let has_type = |kinds: &[CodeType]| {
            entity
                .fields
                .iter()
                .any(|field| kinds.contains(&field.kind))
        };
        if dialect == CodeDialect::Python
            && (has_type(&[CodeType::Int, CodeType::BigInt]) || self.is_counter())
        {
            items = format!("_convert_integers({items})");
        }
        if dialect == CodeDialect::Python && has_type(&[CodeType::Binary]) {
            items = format!("_convert_binary({items})");
        }
        let is_single_item = self.is_single_item();
        let return_type = if is_single_item {
            format!("{item_type} | {}", dialect.get_null_literal())
        } else {
            dialect.format_list_type(&item_type)
        };
        let expression = match (dialect, is_single_item) {
            (CodeDialect::Python, true) => format!("{items}[0] if results else None"),
            (CodeDialect::Python, false) => items,
            (CodeDialect::TypeScript, true) => format!("{items}[0] as {return_type}"),
            (CodeDialect::TypeScript, false) => format!("{items} as {return_type}"),
        };
        match self.find_paging_mode() {
            Some(_) => ReadResult {
                expression: self.format_pager_call("attach_cursor", &expression),
                type_name: (self.lookups.generator)
                    .format_list_result_type(self.lookups.access_plan, true),
            },
            None => ReadResult {
                expression,
                type_name: return_type,
            },
        }
    }

    /// Writes the statements that sum, sort, limit and fetch the items in `results`. `limit` is the
    /// limit that the lookups have not applied.
    pub fn write_result(&self, body: &mut FunctionBody, limit: Option<f64>) -> ReadResult {
        let dialect = self.lookups.generator.dialect;
        if self.is_counter() {
            self.generate_shard_sum(body);
        }
        if self.is_single_item() {
            return self.build_result("results".to_owned());
        }
        self.write_position_marker(body);
        if let Some(sort) = self.create_request_builder().get_sort_order() {
            self.generate_result_sort(body, sort);
        }
        let mut items =
            (self.format_page_selection()).unwrap_or_else(|| dialect.format_limited_results(limit));
        if self.get_fetch_mode() == Some(FetchMode::AfterLimit) {
            body.write_results_assignment(
                self.create_request_builder().build_batch_get_call(&items),
                None,
            );
            items = "results".to_owned();
        }
        self.build_result(items)
    }

    /// Builds the call that performs one lookup. `page_filter` is a function that it applies to
    /// each page.
    fn build_lookup_call(&self, page_filter: Option<SourceNode>) -> SourceNode {
        let access_plan = self.lookups.access_plan;
        let dialect = self.lookups.generator.dialect;
        let builder = self.create_request_builder();
        let helper = match access_plan.plan.method {
            ApiOperation::Get => {
                let is_transaction = access_plan.access_pattern.transaction;
                let helper = if is_transaction {
                    "transact_get_item"
                } else {
                    "get_item"
                };
                let arguments = ["table".into(), builder.build_get_request()];
                return dialect.build_helper_call(helper, arguments.into_iter().chain(page_filter));
            }
            ApiOperation::Scan => "scan_items",
            _ => "query_items",
        };
        let limit = dialect.format_limit(access_plan.plan.request.stop_after.map(f64::from));
        let arguments = ["table".into(), limit, builder.build_paged_request()];
        self.build_resumable_call(helper, arguments.into_iter().chain(page_filter).collect())
    }

    pub fn list_remarks(&self) -> Vec<Message> {
        let remarks = [
            self.is_counter().then(|| msg!("code-counter-total")),
            (self.create_request_builder().is_fetched_by_caller()).then(|| msg!("code-fetch")),
            self.find_paging_mode().map(|_| msg!("code-cursor")),
        ];
        remarks.into_iter().flatten().collect()
    }
}

/// An expression of the variable `results`, and its type.
pub struct ReadResult {
    pub expression: String,
    pub type_name: String,
}

impl CodeGenerator<'_> {
    /// Returns the type of an item as the SDK returns it.
    pub fn get_element_type(&self) -> &'static str {
        self.dialect.select_by_dialect("Any", "Attributes")
    }

    /// Returns the type of an item that the read `step` returns.
    fn format_item_type(&self, step: &AccessPlan) -> String {
        let type_name = &self.get_entity(step).type_name;
        match step.access_pattern.select {
            Some(_) => (self.dialect)
                .select_by_dialect("Attributes".to_owned(), format!("Partial<{type_name}>")),
            None => type_name.clone(),
        }
    }

    /// Returns the type of the list of items that the read `step` returns.
    pub fn format_list_result_type(&self, step: &AccessPlan, is_paged: bool) -> String {
        let item_type = self.format_item_type(step);
        match is_paged {
            true => (self.dialect).select_by_dialect(
                format!("PagedItems[{item_type}]"),
                format!("PagedItems<{item_type}>"),
            ),
            false => self.dialect.format_list_type(&item_type),
        }
    }

    pub fn generate_table_read(
        &self,
        name: &str,
        access_plan: &AccessPlan,
        schema: &TableSchema,
        options: ReadOptions,
    ) -> GeneratedFunction {
        let lookups = ReadLookups::new(self, access_plan, options);
        let read = TableRead::new(&lookups, schema);
        let mut body = FunctionBody::new(self.dialect);
        let element_type = self.get_element_type();
        let filter_name = self.dialect.format_identifier("filter page", "");
        let page_filter =
            body.define_page_filter(&filter_name, element_type, read.build_page_transforms());
        let lookup = read.build_lookup_call(page_filter);
        lookups.write_lookups(
            &mut body,
            lookup,
            element_type,
            read.format_traversal_limit(),
        );
        let result = read.write_result(&mut body, lookups.get_merge_limit());
        body.write_results_return(&result.expression);
        let doc = self.describe_read(&lookups, read.list_remarks());
        ReadFunction::new(self, &[&lookups], body)
            .with_pager(read.build_pager())
            .into_function(name, &doc, &result.type_name)
    }

    /// Generates the function that returns the GetItem requests of one read of a batch, or its
    /// actions if `is_transaction`.
    pub fn generate_get_requests(
        &self,
        name: &str,
        lookups: &ReadLookups,
        schema: &TableSchema,
        is_transaction: bool,
    ) -> GeneratedFunction {
        let dialect = self.dialect;
        let mut read = TableRead::new(lookups, schema);
        if !is_transaction {
            // BatchGetItem returns items in any order, so they are matched by key.
            let keys = schema.get_table().iter_key_attributes();
            read.extra_attributes = keys.map(|key| key.name.as_str()).collect();
        }
        let mut request = read.create_request_builder().build_get_request();
        if is_transaction {
            let arguments = ["table".into(), quote_string("Get").into(), request];
            request = dialect.build_helper_call("build_action", arguments);
        }
        let requests = SourceNode::new_list([request]);
        let mut body = FunctionBody::new(dialect);
        if lookups.has_fan_out() {
            let lookup = dialect.select_by_dialect(
                requests.clone(),
                SourceNode::new_call("_keepPage", [requests]),
            );
            lookups.write_lookups(&mut body, lookup, "Attributes", None);
            body.write_results_return("results");
        } else {
            body.write_return_statement(requests);
        }
        let return_type = dialect.format_list_type("Attributes");
        ReadFunction::new(self, &[lookups], body).into_function(name, &[], &return_type)
    }

    /// Generates the function that converts `page`, the items that the requests of
    /// `generate_get_requests` found, to the result of the read.
    pub fn generate_get_result(
        &self,
        name: &str,
        lookups: &ReadLookups,
        schema: &TableSchema,
    ) -> GeneratedFunction {
        let read = TableRead::new(lookups, schema);
        let mut body = FunctionBody::new(self.dialect);
        for transform in read.build_page_transforms() {
            body.write_statement(transform.with_affixes("page = ", ""));
        }
        body.write_results_assignment("page", None);
        let result = read.write_result(&mut body, lookups.get_merge_limit());
        body.write_results_return(&result.expression);
        let mut function =
            ReadFunction::new(self, &[lookups], body).into_function(name, &[], &result.type_name);
        let page = Parameter::new(
            "page",
            &self.dialect.format_list_type(self.get_element_type()),
        );
        function
            .parameters
            .insert(0, page.with_role(ParameterRole::Page));
        function
    }
}
