//! Formats a planned GetItem, Query or Scan request, and the BatchGetItem requests that follow it.

use super::dialect::build_string_list;
use super::expression::{CodeExpression, CodeType};
use super::key_condition::{KeyComparison, KeyCondition};
use super::lookups::ReadLookups;
use crate::layout::{SourceNode, quote_string};
use crate::names::{self, NameAllocator};
use crate::schema::{StoreSchema, TableSchema};
use keyheat_engine::plan::{ApiOperation, ClientSort, FetchMode, Predicate};
use keyheat_engine::units::FieldId;

/// The placeholders of the key conditions that ElectroDB builds.
const ELECTRODB_PLACEHOLDERS: [&str; 5] = ["#pk", "#sk1", ":pk", ":sk1", ":sk2"];

impl TableSchema {
    /// Builds a list of the names of the table's key attributes.
    pub(super) fn build_key_name_list(&self) -> SourceNode {
        build_string_list(
            self.get_table()
                .iter_key_attributes()
                .map(|key| key.name.as_str()),
        )
    }
}

pub struct ReadRequestBuilder<'a> {
    lookups: &'a ReadLookups<'a>,
    schema: &'a TableSchema,
    /// The table or the index that the request reads.
    store_schema: &'a StoreSchema,
    /// Each attribute name with its placeholder.
    names: Vec<(String, String)>,
    values: Vec<SourceNode>,
    placeholders: NameAllocator,
    /// The attributes that a projection must include besides those of the plan.
    pub extra_attributes: Vec<&'a str>,
}

impl<'a> ReadRequestBuilder<'a> {
    pub fn new(lookups: &'a ReadLookups<'a>, schema: &'a TableSchema) -> Self {
        let store_schema = schema.get_store(lookups.access_plan.plan.store);
        Self {
            lookups,
            schema,
            store_schema,
            names: Vec::new(),
            values: Vec::new(),
            placeholders: NameAllocator::with_reserved(
                ELECTRODB_PLACEHOLDERS
                    .into_iter()
                    .filter(|_| lookups.generator.uses_electrodb),
            ),
            extra_attributes: Vec::new(),
        }
    }

    fn allocate_placeholder(&mut self, sigil: char, hint: &str) -> String {
        let word = Some(names::to_snake_case(hint, "field"))
            .filter(|word| word.is_ascii())
            .unwrap_or("field".to_owned());
        self.placeholders.allocate_name(&format!("{sigil}{word}"))
    }

    /// Returns the `#` placeholder for `attribute`, because DynamoDB has hundreds of reserved
    /// words. `pk` and `sk` are not reserved and are returned unchanged.
    fn add_attribute_name(&mut self, attribute: &str) -> String {
        if ["pk", "sk"].contains(&attribute) {
            return attribute.to_owned();
        }
        if let Some((_, placeholder)) = self.names.iter().find(|(name, _)| name == attribute) {
            return placeholder.clone();
        }
        let placeholder = self.allocate_placeholder('#', attribute);
        self.names.push((attribute.to_owned(), placeholder.clone()));
        placeholder
    }

    fn add_attribute_value(&mut self, hint: &str, value: CodeExpression) -> String {
        let placeholder = self.allocate_placeholder(':', hint);
        self.values.push(
            self.lookups
                .generator
                .dialect
                .build_object_entry(&placeholder, value.code),
        );
        placeholder
    }

    fn format_equality_condition(&mut self, attribute: &str, value: CodeExpression) -> String {
        format!(
            "{} = {}",
            self.add_attribute_name(attribute),
            self.add_attribute_value(attribute, value)
        )
    }

    fn format_between_condition(
        &mut self,
        attribute: &str,
        hints: [&str; 2],
        [low, high]: [CodeExpression; 2],
    ) -> String {
        let name = self.add_attribute_name(attribute);
        format!(
            "{name} BETWEEN {} AND {}",
            self.add_attribute_value(hints[0], low),
            self.add_attribute_value(hints[1], high)
        )
    }

    pub fn format_key_condition(&mut self, condition: &KeyCondition) -> String {
        let attribute = &condition.attribute.name;
        let mut format_comparison = |operator: &str, hint: &str, value: &CodeExpression| {
            let name = self.add_attribute_name(attribute);
            format!(
                "{name} {operator} {}",
                self.add_attribute_value(hint, value.clone())
            )
        };
        match &condition.comparison {
            KeyComparison::Equal(value) => format_comparison("=", attribute, value),
            KeyComparison::AtLeast(value) => format_comparison(">=", "low", value),
            KeyComparison::AtMost(value) => format_comparison("<=", "high", value),
            KeyComparison::Between(bounds) => {
                self.format_between_condition(attribute, ["low", "high"], bounds.clone())
            }
            KeyComparison::BeginsWith(prefix) => {
                let name = self.add_attribute_name(attribute);
                format!(
                    "begins_with({name}, {})",
                    self.add_attribute_value("prefix", prefix.clone())
                )
            }
        }
    }

    fn format_range_filter(&mut self, field: FieldId) -> String {
        let attribute = &self.lookups.entity.fields[field].column.name;
        let comparisons = self.lookups.list_range_comparisons(field);
        if let [(">=", low), ("<=", high)] = comparisons.as_slice() {
            return self.format_between_condition(
                attribute,
                ["since", "until"],
                [low.clone(), high.clone()],
            );
        }
        let format_comparison = |(operator, bound): (&str, CodeExpression)| {
            let name = self.add_attribute_name(attribute);
            let hint = if operator == ">=" { "from" } else { "to" };
            format!(
                "{name} {operator} {}",
                self.add_attribute_value(hint, bound)
            )
        };
        let conditions: Vec<String> = comparisons.into_iter().map(format_comparison).collect();
        conditions.join(" AND ")
    }

    /// Whether `predicate` references a key attribute, which is invalid in a Query's
    /// `FilterExpression`. The planner handles attributes that are bare fields, but in an imported
    /// definition any key attribute can have the same name as a field.
    pub fn is_on_key_attribute(&self, predicate: Predicate) -> bool {
        let name = predicate
            .get_field()
            .map(|field| &self.lookups.entity.fields[field].column.name);
        self.lookups.access_plan.plan.method == ApiOperation::Query
            && self
                .store_schema
                .iter_key_attributes()
                .any(|key| Some(&key.name) == name)
    }

    fn format_filter_condition(&mut self, predicate: Predicate) -> Option<String> {
        let lookups = self.lookups;
        let get_name = |field: FieldId| lookups.entity.fields[field].column.name.as_str();
        Some(match predicate {
            _ if self.is_on_key_attribute(predicate) => return None,
            Predicate::Equals(field) => self
                .format_equality_condition(get_name(field), lookups.build_bound_field_value(field)),
            Predicate::InRange(field) => self.format_range_filter(field),
            Predicate::Exists(field) => {
                format!(
                    "attribute_exists({})",
                    self.add_attribute_name(get_name(field))
                )
            }
            Predicate::Entity => {
                let entity_name = CodeExpression::new(
                    quote_string(&lookups.entity.get_sample().name),
                    CodeType::Text,
                );
                self.format_equality_condition(self.schema.discriminator.as_ref()?, entity_name)
            }
        })
    }

    /// Returns the planned fields, plus the attributes required to filter, merge, sum and page
    /// items. `None` requests every attribute.
    pub fn list_projected_attributes(&self) -> Option<Vec<&'a str>> {
        let entity = self.lookups.entity;
        let request = &self.lookups.access_plan.plan.request;
        let mut fields = request.projection.clone()?;
        let key_filters = request
            .filter
            .iter()
            .filter(|predicate| self.is_on_key_attribute(**predicate));
        fields.extend(key_filters.filter_map(|predicate| predicate.get_field()));
        if !entity.counters.is_empty() {
            fields.extend(entity.list_key_fields());
        }
        let mut attributes: Vec<&str> = fields
            .iter()
            .map(|field| entity.fields[*field].column.name.as_str())
            .collect();
        if matches!(self.get_sort_order(), Some(ClientSort::Key { .. })) {
            attributes.extend(self.store_schema.sk.iter().map(|key| key.name.as_str()));
        }
        if attributes.is_empty() || self.is_fetched_by_caller() {
            attributes.extend(
                self.schema
                    .get_table()
                    .iter_key_attributes()
                    .map(|key| key.name.as_str()),
            );
        }
        attributes.extend(&self.extra_attributes);
        Some(attributes)
    }

    pub fn build_projection_entry(&mut self, attributes: Option<Vec<&str>>) -> Option<SourceNode> {
        let mut attributes = attributes?;
        let mut seen = NameAllocator::default();
        attributes.retain(|name| seen.reserve_name(name));
        let placeholders: Vec<String> = attributes
            .iter()
            .map(|name| self.add_attribute_name(name))
            .collect();
        Some(self.lookups.generator.dialect.build_object_entry(
            "ProjectionExpression",
            quote_string(&placeholders.join(", ")),
        ))
    }

    /// Returns the planned sort. Without one, the results of several lookups are merged by sort
    /// key, as the workbench displays them.
    pub fn get_sort_order(&self) -> Option<ClientSort> {
        let request = &self.lookups.access_plan.plan.request;
        let merges = self.lookups.has_fan_out() && !self.store_schema.sk.is_empty();
        request.sort.or(merges.then_some(ClientSort::Key {
            is_descending: request.is_reversed,
        }))
    }

    pub fn is_fetched_by_caller(&self) -> bool {
        matches!(
            self.lookups.access_plan.plan.request.get_fetch_mode(),
            Some(FetchMode::BeforeFilter | FetchMode::AfterLimit)
        )
    }

    /// Builds the non-empty `ExpressionAttributeNames` and `ExpressionAttributeValues` entries.
    fn build_expression_attribute_entries(&self) -> impl Iterator<Item = SourceNode> {
        let dialect = self.lookups.generator.dialect;
        let names = self
            .names
            .iter()
            .map(|(name, placeholder)| dialect.build_object_entry(placeholder, quote_string(name)))
            .collect();
        [
            ("ExpressionAttributeNames", names),
            ("ExpressionAttributeValues", self.values.clone()),
        ]
        .into_iter()
        .filter(|(_, entries): &(_, Vec<SourceNode>)| !entries.is_empty())
        .map(move |(name, entries)| {
            dialect.build_object_entry(name, SourceNode::new_object(entries))
        })
    }

    fn build_consistent_read_entry(&self) -> Option<SourceNode> {
        let access_plan = self.lookups.access_plan;
        let dialect = self.lookups.generator.dialect;
        // TransactGetItems has no `ConsistentRead` parameter, and there is no transactional Query
        // or Scan.
        let is_consistent = if access_plan.access_pattern.transaction {
            access_plan.plan.method != ApiOperation::Get
        } else {
            access_plan.access_pattern.consistent
        };
        is_consistent.then(|| {
            dialect.build_object_entry("ConsistentRead", dialect.select_by_dialect("True", "true"))
        })
    }

    /// Builds the parameters of the GetItem request of one lookup.
    pub fn build_get_request(mut self) -> SourceNode {
        let lookups = self.lookups;
        let dialect = lookups.generator.dialect;
        let key = match lookups.has_fan_out() {
            true => {
                SourceNode::new_object(self.store_schema.iter_key_attributes().filter_map(|key| {
                    Some(dialect.build_object_entry(&key.name, lookups.build_key_value(key)?.code))
                }))
            }
            false => lookups
                .generator
                .build_key_builder_call(lookups.entity, None),
        };
        let mut members = vec![dialect.build_object_entry("Key", key)];
        members.extend(self.build_projection_entry(self.list_projected_attributes()));
        members.extend(
            self.build_expression_attribute_entries()
                .chain(self.build_consistent_read_entry()),
        );
        SourceNode::new_object(members)
    }

    /// Builds the parameters of the Query or Scan request of one lookup.
    pub fn build_paged_request(self) -> SourceNode {
        let lookups = self.lookups;
        let plan = &lookups.access_plan.plan;
        let is_query = plan.method == ApiOperation::Query;
        let key_conditions = if is_query {
            lookups.list_key_conditions(self.store_schema)
        } else {
            Vec::new()
        };
        let model = lookups
            .generator
            .find_model(lookups.entity)
            .filter(|_| is_query);
        let query = PagedQuery {
            electrodb_query: model.map(|model| model.build_query(lookups, &key_conditions)),
            key_conditions,
            filter: &plan.request.filter,
            projection: self
                .list_projected_attributes()
                .filter(|_| !self.is_fetched_by_caller()),
            selects_all_attributes: plan.request.get_fetch_mode() == Some(FetchMode::ByService)
                && plan.request.projection.is_none(),
            is_reversed: plan.request.is_reversed,
            page_size: plan.request.page_size.map(f64::from),
        };
        self.format_paged_query(query)
    }

    pub fn format_paged_query(mut self, query: PagedQuery) -> SourceNode {
        let dialect = self.lookups.generator.dialect;
        let format_expression = |name: &str, conditions: Vec<String>| {
            (!conditions.is_empty())
                .then(|| dialect.build_object_entry(name, quote_string(&conditions.join(" AND "))))
        };
        let mut members = Vec::new();
        members.extend(
            (self.lookups.access_plan.plan.store != self.schema.base).then(|| {
                dialect.build_object_entry("IndexName", quote_string(&self.store_schema.name))
            }),
        );
        if query.electrodb_query.is_none() {
            let conditions = (query.key_conditions.iter())
                .map(|condition| self.format_key_condition(condition))
                .collect();
            members.extend(format_expression("KeyConditionExpression", conditions));
        }
        let filters = (query.filter.iter())
            .filter_map(|predicate| self.format_filter_condition(*predicate))
            .collect();
        members.extend(format_expression("FilterExpression", filters));
        if query.selects_all_attributes {
            members.push(dialect.build_object_entry("Select", quote_string("ALL_ATTRIBUTES")));
        } else {
            members.extend(self.build_projection_entry(query.projection));
        }
        members.extend(self.build_expression_attribute_entries());
        members.extend(query.is_reversed.then(|| {
            dialect.build_object_entry(
                "ScanIndexForward",
                dialect.select_by_dialect("False", "false"),
            )
        }));
        members.extend(self.build_consistent_read_entry());
        members.extend(
            query
                .page_size
                .map(|page_size| dialect.build_object_entry("Limit", page_size.to_string())),
        );
        let request = SourceNode::new_object(members);
        match query.electrodb_query {
            Some(chain) => dialect.build_helper_call("add_key_condition", [chain, request]),
            None => request,
        }
    }

    /// Builds the call that reads the table item for each index entry in the list `entries`.
    pub fn build_batch_get_call(mut self, entries: &str) -> SourceNode {
        let dialect = self.lookups.generator.dialect;
        let projection = self.build_projection_entry(self.list_projected_attributes());
        let options = SourceNode::new_object(
            projection
                .into_iter()
                .chain(self.build_expression_attribute_entries()),
        );
        let arguments = [
            "table".into(),
            self.schema.build_key_name_list(),
            entries.into(),
            options,
        ];
        dialect.build_await_expression(dialect.build_helper_call("fetch_items", arguments))
    }
}

/// The parts of a Query or a Scan, for one entity or for several.
pub struct PagedQuery<'a> {
    pub key_conditions: Vec<KeyCondition<'a>>,
    /// The parameters of an ElectroDB query, whose key condition replaces `key_conditions`.
    pub electrodb_query: Option<SourceNode>,
    pub filter: &'a [Predicate],
    pub projection: Option<Vec<&'a str>>,
    pub selects_all_attributes: bool,
    pub is_reversed: bool,
    pub page_size: Option<f64>,
}
