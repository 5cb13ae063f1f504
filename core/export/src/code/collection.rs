//! Generates the function for one Query that returns the items of several entities.

use super::CodeGenerator;
use super::dialect::FunctionBody;
use super::expression::{CodeExpression, StringSegment};
use super::function::{GeneratedFunction, Parameter};
use super::key_condition::{KeyComparison, KeyCondition};
use super::lookups::{ReadLookups, ReadOptions};
use super::query::TableRead;
use super::read_function::ReadFunction;
use super::request::PagedQuery;
use crate::layout::{SourceNode, quote_string};
use crate::schema::{KeyAttribute, StoreSchema, TableSchema};
use keyheat_engine::keys::{ATTRIBUTE_SEPARATOR, KeyTemplate};
use keyheat_engine::plan::{AccessPlan, CollectionQuery, SortKeyCondition};
use keyheat_engine::units::StepId;
use keyheat_messages::msg;

/// A step of the Query, with its name in the result.
pub struct CollectionMember<'a> {
    pub id: StepId,
    pub step: &'a AccessPlan,
    pub name: String,
    pub options: ReadOptions,
}

struct CollectionRead<'a> {
    generator: &'a CodeGenerator<'a>,
    query: &'a CollectionQuery,
    members: &'a [CollectionMember<'a>],
    /// The read of each member.
    reads: Vec<TableRead<'a>>,
    store: &'a StoreSchema,
    /// The quoted name of the attribute that stores an item's entity.
    discriminator: String,
}

/// Splits `segments` of a multi-attribute key into those of each attribute.
fn split_attributes(segments: Vec<StringSegment>) -> Vec<Vec<StringSegment>> {
    let mut attributes = Vec::new();
    let mut current = Vec::new();
    for segment in segments {
        let StringSegment::Text(text) = segment else {
            current.push(segment);
            continue;
        };
        for (index, part) in text.split(ATTRIBUTE_SEPARATOR).enumerate() {
            attributes.extend((index > 0).then(|| std::mem::take(&mut current)));
            current.extend((!part.is_empty()).then(|| StringSegment::Text(part.to_owned())));
        }
    }
    attributes.push(current);
    attributes
}

impl<'a> CollectionRead<'a> {
    fn get_read(&self, step: StepId) -> &TableRead<'a> {
        let index = self.members.iter().position(|member| member.id == step);
        &self.reads[index.expect("a `CollectionQuery` names only its own steps")]
    }

    fn list_prefix_conditions(&self, template: &KeyTemplate) -> Vec<KeyCondition<'a>> {
        let main = self.get_read(self.query.main_step).lookups;
        let prefixes = split_attributes(main.build_segments(template, &mut { usize::MAX }));
        let last_index = prefixes.len() - 1;
        let build_condition =
            |(index, (prefix, attribute)): (usize, (Vec<StringSegment>, &'a KeyAttribute))| {
                prefix.first()?;
                let value = self.generator.build_attribute_value(&prefix, attribute);
                let comparison = match index < last_index || attribute.is_number {
                    true => KeyComparison::Equal(value),
                    false => KeyComparison::BeginsWith(value),
                };
                Some(KeyCondition {
                    attribute,
                    prefix,
                    comparison,
                })
            };
        (prefixes.into_iter().zip(&self.store.sk).enumerate())
            .filter_map(build_condition)
            .collect()
    }

    /// Returns the conditions from the lowest key that `steps[0]` selects to the highest that
    /// `steps[1]` selects.
    fn list_between_conditions(&self, steps: [Option<StepId>; 2]) -> Vec<KeyCondition<'a>> {
        let [lower, upper] = steps.map(|step| {
            step.map_or(Vec::new(), |step| {
                self.get_read(step)
                    .lookups
                    .list_sort_key_conditions(self.store)
            })
        });
        let is_common = |(left, right): &(&KeyCondition, &KeyCondition)| {
            matches!(
                (&left.comparison, &right.comparison),
                (KeyComparison::Equal(left), KeyComparison::Equal(right)) if left.code == right.code
            )
        };
        let common_count = lower.iter().zip(&upper).take_while(is_common).count();
        let mut conditions = lower[..common_count].to_vec();
        let main = self.get_read(self.query.main_step).lookups;
        if lower.len().max(upper.len()) > common_count + 1 {
            let name = &main.access_plan.access_pattern.name;
            (self.generator).reject_design(msg!(
                "code-collection-bounds",
                name = name,
                index = &self.store.name
            ));
        }
        let find_bound = |conditions: &[KeyCondition], side: usize| -> Option<CodeExpression> {
            let condition = conditions.get(common_count)?;
            Some(match &condition.comparison {
                KeyComparison::Between(bounds) => bounds[side].clone(),
                KeyComparison::BeginsWith(_) if side == 1 => {
                    main.build_prefix_bounds(condition.attribute, &condition.prefix)[1].clone()
                }
                KeyComparison::BeginsWith(value)
                | KeyComparison::Equal(value)
                | KeyComparison::AtLeast(value)
                | KeyComparison::AtMost(value) => value.clone(),
            })
        };
        let comparison = match (find_bound(&lower, 0), find_bound(&upper, 1)) {
            (Some(low), Some(high)) => KeyComparison::Between([low, high]),
            (Some(low), None) => KeyComparison::AtLeast(low),
            (None, Some(high)) => KeyComparison::AtMost(high),
            (None, None) => return conditions,
        };
        let attribute = &self.store.sk[common_count];
        conditions.push(KeyCondition {
            attribute,
            prefix: Vec::new(),
            comparison,
        });
        conditions
    }

    fn build_request(&self) -> SourceNode {
        let main = self.get_read(self.query.main_step);
        let partition_key = main.lookups.list_partition_key_conditions(self.store);
        let sort_key = match &self.query.sort_key {
            SortKeyCondition::Prefix(template) => self.list_prefix_conditions(template),
            SortKeyCondition::Between { lower, upper } => {
                self.list_between_conditions([*lower, *upper])
            }
        };
        let builders: Vec<_> = self
            .reads
            .iter()
            .map(TableRead::create_request_builder)
            .collect();
        let projections: Option<Vec<Vec<&str>>> = (builders.iter())
            .map(|builder| {
                builder
                    .list_projected_attributes()
                    .filter(|_| !builder.is_fetched_by_caller())
            })
            .collect();
        let is_fetched_by_service = self.reads.iter().any(TableRead::is_fetched_by_service);
        // ElectroDB's query of a collection has no condition on a templated sort key.
        let model =
            (self.generator.find_model(main.lookups.entity)).filter(|_| sort_key.is_empty());
        main.create_request_builder()
            .format_paged_query(PagedQuery {
                electrodb_query: model
                    .and_then(|model| model.build_collection_query(main.lookups, &partition_key)),
                key_conditions: [partition_key, sort_key].concat(),
                filter: &[],
                selects_all_attributes: is_fetched_by_service && projections.is_none(),
                projection: projections.map(|attributes| attributes.concat()),
                is_reversed: self.query.is_reversed,
                page_size: self.query.page_size.map(f64::from),
            })
    }

    fn build_entity_selection(&self, read: &TableRead, items: &str) -> SourceNode {
        let entity = quote_string(&read.lookups.entity.get_sample().name);
        let arguments = [items, &self.discriminator, &entity].map(SourceNode::from);
        self.generator
            .dialect
            .build_helper_call("select_entity", arguments)
    }

    /// Defines the function that applies each member's filters to its items in a page, if any member
    /// has one.
    fn define_page_filter(&self, body: &mut FunctionBody) -> Option<SourceNode> {
        let generator = self.generator;
        let dialect = generator.dialect;
        let element_type = generator.get_element_type();
        let mut has_filter = false;
        let mut parts = Vec::new();
        for (member, read) in self.members.iter().zip(&self.reads) {
            let name = generator.get_local_name(&format!("filter {} page", member.name));
            let mut items = self.build_entity_selection(read, "page");
            if body
                .define_page_filter(&name, element_type, read.build_page_transforms())
                .is_some()
            {
                has_filter = true;
                items = dialect.build_await_expression(SourceNode::new_call(&name, [items]));
            }
            parts.push(dialect.build_list_spread(items));
        }
        let steps = Vec::from_iter(has_filter.then(|| SourceNode::new_list(parts)));
        body.define_page_filter(
            &dialect.format_identifier("filter page", ""),
            element_type,
            steps,
        )
    }

    /// Writes the statements that set `results` to the items of all members.
    fn write_query(&self, body: &mut FunctionBody, paged_read: Option<&TableRead>) {
        let dialect = self.generator.dialect;
        let main = self.get_read(self.query.main_step);
        let page_filter = self.define_page_filter(body);
        let counts = self.reads.iter().filter_map(|read| {
            let count = read.lookups.access_plan.plan.request.stop_after?.0;
            Some(
                dialect
                    .build_object_entry(&read.lookups.entity.get_sample().name, count.to_string()),
            )
        });
        let limits = SourceNode::new_bracketed(
            dialect.select_by_dialect("(", "["),
            [
                self.discriminator.as_str().into(),
                SourceNode::new_object(counts),
            ],
            dialect.select_by_dialect(")", "]"),
        );
        let arguments = ["table".into(), limits, self.build_request()];
        let lookup = (paged_read.unwrap_or(main)).build_resumable_call(
            "query_collection",
            arguments.into_iter().chain(page_filter).collect(),
        );
        (main.lookups).write_lookups(body, lookup, self.generator.get_element_type(), None);
    }
}

impl CodeGenerator<'_> {
    /// Returns the function, and the definition of its return type `type_name`.
    pub fn generate_collection_read(
        &self,
        [name, type_name]: [&str; 2],
        query: &CollectionQuery,
        members: &[CollectionMember],
        schema: &TableSchema,
    ) -> (GeneratedFunction, String) {
        let dialect = self.dialect;
        let discriminator = (schema.discriminator.as_deref())
            .expect("the table of a `CollectionQuery` has a discriminator");
        let lookups: Vec<ReadLookups> = (members.iter())
            .map(|member| ReadLookups::new(self, member.step, member.options.clone()))
            .collect();
        let reads = lookups.iter().map(|lookups| TableRead {
            extra_attributes: vec![discriminator],
            ..TableRead::new(lookups, schema)
        });
        let collection = CollectionRead {
            generator: self,
            query,
            members,
            reads: reads.collect(),
            store: schema.get_store(members[0].step.plan.store),
            discriminator: quote_string(discriminator),
        };
        let paged_read = collection
            .reads
            .iter()
            .find(|read| read.find_paging_mode().is_some());
        let mut body = FunctionBody::new(dialect);
        collection.write_query(&mut body, paged_read);
        let items = self.get_local_name("collection");
        body.define_variable(&items, "results");

        let mut entries = Vec::new();
        let mut member_types = Vec::new();
        let mut doc = vec![msg!("code-by-entity")];
        for (member, read) in members.iter().zip(&collection.reads) {
            let mut selection = collection.build_entity_selection(read, &items);
            if paged_read.is_some() && read.find_paging_mode().is_none() {
                selection =
                    dialect.build_conditional(&self.get_local_name("cursor"), "[]", selection);
            }
            body.write_results_assignment(selection, None);
            let result = read.write_result(&mut body, member.step.access_pattern.limit);
            let variable = self.get_local_name(&format!("{} result", member.name));
            body.define_variable(&variable, result.expression);
            entries.push(dialect.build_object_entry(&member.name, variable));
            member_types.push(Parameter::new(&member.name, &result.type_name));
            for remark in [self.describe_selection(read.lookups), read.list_remarks()].concat() {
                doc.extend((!doc.contains(&remark)).then_some(remark));
            }
        }
        body.write_return_statement(SourceNode::new_object(entries));
        doc.extend(paged_read.map(|_| msg!("code-first-page-only")));
        doc.extend(
            self.describe_read(collection.get_read(query.main_step).lookups, Vec::new())
                .pop(),
        );
        let all_lookups: Vec<&ReadLookups> = lookups.iter().collect();
        let function = ReadFunction::new(self, &all_lookups, body)
            .with_pager(paged_read.and_then(TableRead::build_pager))
            .into_function(name, &doc, type_name);
        (
            function,
            dialect.format_object_type(type_name, &member_types),
        )
    }
}
