//! Generates a function for each read of a bucket from the steps of its `ReadRequest`.
//! A listing returns keys, and a GetObject returns the object's body.

use super::dialect::FunctionBody;
use super::expression::{CodeExpression, CodeType, StringSegment};
use super::function::GeneratedFunction;
use super::items::GeneratedEntity;
use super::lookups::{ReadLookups, ReadOptions};
use super::predicates::SortValues;
use super::read_function::ReadFunction;
use super::{CodeDialect, CodeGenerator};
use crate::layout::SourceNode;
use keyheat_engine::keys::{Placeholder, TemplateFunction, TemplateSegment, TimeOrder};
use keyheat_engine::plan::{AccessPlan, ApiOperation, ClientSort, Predicate};
use keyheat_engine::units::{FieldId, ItemCount};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;

/// Returns the separator between the key template of `entity` and a batched file's name.
pub fn get_directory_separator(entity: &GeneratedEntity) -> &'static str {
    let has_slash = matches!(entity.stored_entity.key_schema.pk.segments.last(), Some(TemplateSegment::Text(text)) if text.ends_with('/'));
    if has_slash { "" } else { "/" }
}

fn format_parsed_number(dialect: CodeDialect, text: &str) -> String {
    dialect.select_by_dialect(format!("Decimal({text})"), format!("_parseNumber({text})"))
}

struct BucketRead<'a> {
    lookups: &'a ReadLookups<'a>,
    /// Conditions on a listed entry. `content_conditions` apply to the fields of a fetched object.
    entry_conditions: Vec<String>,
    content_conditions: Vec<String>,
    sort: Option<(SortValues<'a>, bool)>,
    parses_keys: bool,
    parses_contents: bool,
    /// True if the generated code cannot evaluate some filter or the sort, so that the limit could
    /// discard a requested row.
    is_inexact: bool,
    remarks: Vec<Message>,
}

impl<'a> BucketRead<'a> {
    fn is_get(&self) -> bool {
        self.lookups.access_plan.plan.method == ApiOperation::Get
    }

    fn add_remark(&mut self, remark: Message) {
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    fn add_content_predicate(&mut self, predicate: Predicate) {
        let fields = self
            .lookups
            .generator
            .dialect
            .format_member_access("item", "Fields");
        self.content_conditions
            .extend(self.lookups.format_predicate(predicate, &fields));
        self.parses_contents = true;
    }

    /// Filters by the time in the key, and also by `LastModified` if the key's time is missing or
    /// inexact.
    fn add_time_range(&mut self) {
        let lookups = self.lookups;
        let generator = lookups.generator;
        let dialect = generator.dialect;
        let key_time = lookups.find_time_placeholders();
        if let Some(time) = key_time.as_ref().filter(|_| !self.is_get()) {
            let join_placeholders = |get_text: &dyn Fn(&Placeholder) -> CodeExpression| {
                generator
                    .build_concatenation(
                        &time
                            .placeholders
                            .iter()
                            .map(|placeholder| StringSegment::Value(get_text(placeholder)))
                            .collect::<Vec<_>>(),
                    )
                    .to_operand()
            };
            let instant = if let [placeholder] = time.placeholders.as_slice() {
                lookups.build_capture_group_access(placeholder, "item").time
            } else {
                None
            };
            self.entry_conditions.push(match instant {
                Some(instant) => {
                    dialect.format_range_condition(&instant, lookups.get_time_bounds())
                }
                None => {
                    let [start, end] = lookups.get_time_bounds();
                    let mut bounds = [(start, false), (end, true)].map(|(instant, is_last)| {
                        let instant = instant?;
                        Some(join_placeholders(&|placeholder| {
                            lookups.build_placeholder_at_time(placeholder, &instant, is_last)
                        }))
                    });
                    bounds.rotate_left(usize::from(time.order != TimeOrder::Ascending));
                    dialect.format_range_condition(
                        &join_placeholders(&|placeholder| {
                            lookups.build_capture_group_access(placeholder, "item")
                        }),
                        bounds,
                    )
                }
            });
            self.parses_keys = true;
        }
        if key_time.is_none_or(|time| !time.is_exact) {
            let modified = dialect.format_member_access("item", "LastModified");
            // A batched file's `LastModified` is later than its rows' timestamps, so the end of the
            // range is not an upper bound.
            let [start, end] = lookups.get_time_bounds();
            let bounds = [start, end.filter(|_| !generator.is_batched())];
            if bounds.iter().any(Option::is_some) {
                (self.entry_conditions).push(dialect.format_range_condition(&modified, bounds));
            }
            self.add_remark(msg!("code-last-modified"));
        }
    }

    /// Filters by a `range` on `field`, which is not the creation time.
    fn add_field_range(&mut self, field: FieldId) {
        let lookups = self.lookups;
        let dialect = lookups.generator.dialect;
        let is_readable = |placeholder: &&Placeholder| {
            placeholder.field == Some(field)
                && (placeholder.functions.iter())
                    .all(|function| matches!(function, TemplateFunction::Pad(_)))
        };
        let key = &lookups.stored_entity.key_schema.pk;
        let plan = &lookups.access_plan.plan;
        let Some(placeholder) = key.iter_placeholders().find(is_readable) else {
            if self.is_get() || plan.request.fetch.is_some() || !lookups.generator.is_batched() {
                return self.add_content_predicate(Predicate::InRange(field));
            }
            self.is_inexact = true;
            let name = &lookups.entity.fields[field].column.name;
            return self.add_remark(msg!("code-cannot-select", fields = name));
        };
        let group = lookups.build_capture_group_access(placeholder, "item");
        self.parses_keys = true;
        self.entry_conditions.push(match group.time {
            Some(time) => dialect.format_range_condition(&time, lookups.get_time_bounds()),
            None => {
                lookups.format_range_comparisons(field, &format_parsed_number(dialect, &group.code))
            }
        });
    }

    /// Whether `field` is determined by a unique `by` field that the key encodes losslessly and
    /// that identifies the row.
    fn is_implied_by_key(&self, field: FieldId) -> bool {
        let lookups = self.lookups;
        let population = &lookups.stored_entity.population;
        let placeholders: Vec<&Placeholder> = lookups
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .collect();
        let identifies_row = |known_field: &FieldId| {
            population.is_unique(*known_field)
                && population.is_lossless(&placeholders, *known_field)
        };
        lookups.get_filter_value(field).is_none()
            && lookups
                .access_plan
                .plan
                .lookup
                .parameter_fields
                .iter()
                .any(identifies_row)
    }

    fn add_client_predicate(&mut self, predicate: Predicate) {
        let lookups = self.lookups;
        let placeholders: Vec<&Placeholder> = lookups
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .collect();
        match predicate {
            Predicate::InRange(field)
                if lookups.find_declared_range().is_some()
                    && !lookups.stored_entity.population.is_creation_time(field) =>
            {
                self.add_field_range(field)
            }
            Predicate::InRange(_) => self.add_time_range(),
            Predicate::Equals(field) if self.is_get() && self.is_implied_by_key(field) => {}
            _ if self.is_get() => self.add_content_predicate(predicate),
            Predicate::Equals(field) | Predicate::Exists(field)
                if !lookups
                    .stored_entity
                    .population
                    .is_lossless(&placeholders, field) =>
            {
                // `field` is stored in a batched file's body, although the key can contain its
                // shard or date.
                self.parses_keys |= lookups.stored_entity.key_schema.uses_field(field);
                self.is_inexact = true;
                self.add_remark(msg!(
                    "code-cannot-select",
                    fields = &lookups.entity.fields[field].column.name
                ));
            }
            _ => self.parses_keys = true,
        }
    }

    /// Returns the sort by a placeholder that preserves the order of `field`, and whether it
    /// reverses that order.
    fn find_sort_by_key(&self, field: FieldId) -> Option<(SortValues<'a>, bool)> {
        let lookups = self.lookups;
        let dialect = lookups.generator.dialect;
        let population = &lookups.stored_entity.population;
        let (placeholders, is_reversed) = if population.is_creation_time(field) {
            lookups
                .find_time_placeholders()
                .filter(|time| time.is_exact)
                .map(|time| (time.placeholders, time.order == TimeOrder::Descending))?
        } else {
            let preserves_order = |placeholder: &&Placeholder| {
                placeholder.field == Some(field)
                    && !placeholder.discards_order()
                    && population.is_lossless(&[placeholder], field)
            };
            lookups
                .stored_entity
                .key_schema
                .pk
                .iter_placeholders()
                .find(preserves_order)
                .map(|placeholder| (vec![placeholder], placeholder.inverts_order()))?
        };
        let format_value = move |placeholder: &Placeholder, entry: &str| {
            let group = lookups.build_capture_group_access(placeholder, entry);
            match group.time {
                Some(time) => dialect.format_timestamp(&time),
                None if lookups.is_decimal_text(placeholder) => {
                    format_parsed_number(dialect, &group.code)
                }
                None => group.code,
            }
        };
        Some((
            Box::new(move |entry| {
                placeholders
                    .iter()
                    .map(|placeholder| format_value(placeholder, entry))
                    .collect()
            }),
            is_reversed,
        ))
    }

    fn configure_sort(&mut self, sort: ClientSort) {
        let lookups = self.lookups;
        let dialect = lookups.generator.dialect;
        let (field, is_descending) = match sort {
            ClientSort::Key { is_descending } => {
                self.sort = Some((
                    Box::new(move |entry| vec![dialect.format_member_access(entry, "Suffix")]),
                    is_descending,
                ));
                return;
            }
            ClientSort::Field {
                field,
                is_descending,
            } => (field, is_descending),
        };
        if let Some((get_values, is_reversed)) = self.find_sort_by_key(field) {
            self.sort = Some((get_values, is_descending != is_reversed));
            self.parses_keys = true;
        } else if lookups.stored_entity.population.is_creation_time(field) {
            let get_values = move |entry: &str| {
                vec![dialect.format_timestamp(&dialect.format_member_access(entry, "LastModified"))]
            };
            self.sort = Some((Box::new(get_values), is_descending));
            self.add_remark(msg!("code-last-modified"));
        } else if self.is_get() || lookups.access_plan.plan.request.fetch.is_some() {
            let get_values = move |entry: &str| {
                vec![
                    lookups
                        .format_sort_value(field, &dialect.format_member_access(entry, "Fields")),
                ]
            };
            self.sort = Some((Box::new(get_values), is_descending));
            self.parses_contents = true;
        } else {
            self.is_inexact = true;
            self.add_remark(msg!(
                "code-cannot-sort",
                field = &lookups.entity.fields[field].column.name
            ));
        }
    }

    /// Returns the expressions that are assigned to `page`, in order.
    fn build_page_transforms(&self) -> Vec<SourceNode> {
        let dialect = self.lookups.generator.dialect;
        let match_keys = || {
            dialect.build_helper_call(
                "match_keys",
                ["page".into(), self.lookups.build_key_regex().code.into()],
            )
        };
        let fetch = || {
            dialect.build_await_expression(
                dialect.build_helper_call("fetch_objects", ["bucket".into(), "page".into()]),
            )
        };
        let steps = [
            self.parses_keys.then(match_keys),
            dialect.build_page_filter(&self.entry_conditions),
            (self.parses_contents && !self.is_get()).then(fetch),
            self.parses_contents
                .then(|| dialect.build_helper_call("parse_bodies", ["page".into()])),
            dialect.build_page_filter(&self.content_conditions),
        ];
        steps.into_iter().flatten().collect()
    }

    fn build_get_object_call(&self, page_filter: Option<SourceNode>) -> SourceNode {
        let lookups = self.lookups;
        let generator = lookups.generator;
        let key = match lookups.has_fan_out() {
            true => generator
                .build_concatenation(
                    &lookups
                        .build_segments(&lookups.stored_entity.key_schema.pk, &mut { usize::MAX }),
                )
                .code
                .into(),
            false => generator.build_key_builder_call(lookups.entity, None),
        };
        generator.dialect.build_helper_call(
            "get_object",
            ["bucket".into(), key].into_iter().chain(page_filter),
        )
    }

    fn build_list_objects_call(&self, page_filter: Option<SourceNode>) -> SourceNode {
        let lookups = self.lookups;
        let generator = lookups.generator;
        let dialect = generator.dialect;
        let request = &lookups.access_plan.plan.request;
        let prefix = lookups.build_segments(&request.prefix, &mut { usize::MAX });
        let mut members =
            vec![dialect.build_object_entry("Prefix", generator.build_concatenation(&prefix).code)];
        let mut end = SourceNode::from(dialect.get_null_literal());
        if let Some(range) = &request.range {
            let [low, high] = lookups.build_range_bounds(range).map(|bound| {
                let bound = bound?;
                let key =
                    generator.build_concatenation(&[prefix.as_slice(), &bound.segments].concat());
                Some(
                    bound
                        .build_conditional_value(
                            dialect,
                            key,
                            generator.build_concatenation(&prefix),
                        )
                        .code,
                )
            });
            // `StartAfter` is exclusive, and a key that ends with the time can equal the bound.
            let start_after =
                low.map(
                    |low| match range.upper_suffix.is_some() || generator.is_batched() {
                        true => low.into(),
                        false => dialect.build_helper_call("get_preceding_key", [low.into()]),
                    },
                );
            members.extend(start_after.map(|key| dialect.build_object_entry("StartAfter", key)));
            end = high.map_or(end, SourceNode::from);
        }
        members.extend(request.page_size.map(|ItemCount(page_size)| {
            dialect.build_object_entry("MaxKeys", page_size.to_string())
        }));
        let limit = dialect.format_limit(
            request
                .stop_after
                .map(f64::from)
                .filter(|_| !self.is_inexact),
        );
        dialect.build_helper_call(
            "list_objects",
            ["bucket".into(), limit, SourceNode::new_object(members), end]
                .into_iter()
                .chain(page_filter),
        )
    }

    /// Writes the statement that returns the keys, bodies or versions in `results`. Returns the
    /// generated function's return type.
    fn write_return_statement(&self, body: &mut FunctionBody) -> String {
        let lookups = self.lookups;
        let generator = lookups.generator;
        let dialect = generator.dialect;
        // An update requires the ETag of the version that it replaces.
        let is_updated = generator
            .iter_access_patterns(lookups.entity)
            .any(|access_pattern| access_pattern.op == OperationKind::Update);
        let (helper, element_type) = match (self.is_get(), is_updated) {
            (false, _) => ("extract_keys", CodeType::Text.get_type_name(dialect)),
            (true, false) => ("extract_bodies", CodeType::Binary.get_type_name(dialect)),
            (true, true) => ("extract_versions", "ObjectVersion"),
        };
        let is_single_object =
            self.is_get() && !lookups.has_fan_out() && !lookups.options.has_several_entities;
        let limit = lookups
            .get_merge_limit()
            .filter(|_| !self.is_inexact && !is_single_object);
        let list = format!(
            "{}({})",
            dialect.format_helper_name(helper),
            dialect.format_limited_results(limit)
        );
        if is_single_object {
            body.write_results_return(&format!(
                "{list}[0]{}",
                dialect.select_by_dialect(" if results else None", "")
            ));
            return format!("{element_type} | {}", dialect.get_null_literal());
        }
        body.write_results_return(&list);
        dialect.format_list_type(element_type)
    }
}

impl CodeGenerator<'_> {
    pub fn is_batched(&self) -> bool {
        self.context
            .design
            .as_bucket()
            .is_some_and(|bucket| bucket.files.is_some())
    }

    pub fn generate_bucket_read(
        &self,
        name: &str,
        access_plan: &AccessPlan,
        options: ReadOptions,
    ) -> GeneratedFunction {
        let request = &access_plan.plan.request;
        let lookups = ReadLookups::new(self, access_plan, options);
        let mut read = BucketRead {
            lookups: &lookups,
            entry_conditions: Vec::new(),
            content_conditions: Vec::new(),
            sort: None,
            parses_keys: false,
            parses_contents: false,
            is_inexact: false,
            remarks: Vec::new(),
        };
        for predicate in &request.client_filter {
            read.add_client_predicate(*predicate);
        }
        for predicate in request.fetch.iter().flat_map(|fetch| &fetch.filter) {
            read.add_content_predicate(*predicate);
        }
        if let Some(sort) = request.sort {
            read.configure_sort(sort);
        }
        if read.parses_contents {
            read.add_remark(msg!("code-object-json"));
        }

        let mut statements = FunctionBody::new(self.dialect);
        let element_type = self.dialect.select_by_dialect("Any", "ObjectEntry");
        let page_filter = statements.define_page_filter(
            &self.dialect.format_identifier("filter page", ""),
            element_type,
            read.build_page_transforms(),
        );
        let lookup = if read.is_get() {
            read.build_get_object_call(page_filter)
        } else {
            read.build_list_objects_call(page_filter)
        };
        lookups.write_lookups(
            &mut statements,
            lookup,
            element_type,
            lookups.format_traversal_limit(),
        );
        if let Some((get_values, is_descending)) = &read.sort {
            self.dialect
                .generate_sort_statement(&mut statements, get_values, *is_descending);
        }
        let return_type = read.write_return_statement(&mut statements);
        let doc = self.describe_read(&lookups, read.remarks.clone());
        ReadFunction::new(self, &[&lookups], statements).into_function(name, &doc, &return_type)
    }
}
