//! Formats a request that serves several steps, or several repetitions of one.

use super::read::format_api_call;
use super::{RequestFormatter, quote_key};
use crate::keys::ATTRIBUTE_SEPARATOR;
use crate::plan::{
    CollectionQuery, PlaceholderBinding, PlannedRequest, RequestKind, Service, SortKeyCondition,
    Workload, WriteKind,
};
use keyheat_messages::formatting;
use keyheat_units::{ItemCount, StepId};

/// Gives the reads of one access pattern's entities the values of `by` of the one with most items.
pub(super) fn share_parameters(formatters: &mut [RequestFormatter]) {
    let is_same_read = |left: &RequestFormatter, right: &RequestFormatter| {
        let [left, right] = [left, right].map(|formatter| &formatter.access_plan.access_pattern);
        left.op.is_read() && left.path == right.path
    };
    for group in formatters
        .chunk_by_mut(is_same_read)
        .filter(|group| group.len() > 1)
    {
        let get_item_count = |formatter: &RequestFormatter| formatter.access_plan.plan.items_read.0;
        let Some(source) = group
            .iter()
            .max_by(|left, right| get_item_count(left).total_cmp(&get_item_count(right)))
        else {
            continue;
        };
        let step = source.access_plan;
        let table = &source.stored_entity.population.sample.table;
        let values: Vec<String> = (step.access_pattern.by.iter())
            .filter_map(|name| Some(source.get_field_value(table.find_column(name)?)))
            .collect();
        for formatter in group {
            let population = &formatter.stored_entity.population;
            formatter.parameters = formatter
                .access_plan
                .bind_parameters(population, step, &values);
        }
    }
}

impl RequestFormatter<'_> {
    /// Returns `×` and the step's repetitions, or nothing if it is performed once.
    fn format_repetitions(&self) -> String {
        match self.access_plan.repetitions {
            1.0 => String::new(),
            count => format!(" ×{}", formatting::round_to_significant_digits(count, 6)),
        }
    }

    /// Formats the step as one action of a transaction or a batch.
    fn format_action(&self) -> String {
        let Some(write) = &self.access_plan.plan.write else {
            return format!(
                "Get {}{}",
                self.format_primary_key(),
                self.format_repetitions()
            );
        };
        let action = match write.kind {
            WriteKind::Insert | WriteKind::Load | WriteKind::Replace => "Put",
            WriteKind::Update | WriteKind::Increment => "Update",
            WriteKind::Move => "Delete + Put",
            WriteKind::Delete => "Delete",
        };
        format!(
            "{action} {}{}",
            self.format_write_parameters(write),
            self.format_repetitions()
        )
    }
}

fn format_sort_key_condition(
    query: &CollectionQuery,
    formatters: &[RequestFormatter],
) -> Option<String> {
    let main = &formatters[query.main_step.index()];
    let sk = main.stored_entity.key_schema.sk.as_ref()?;
    let format_bound = |step: Option<StepId>, side: usize| {
        let formatter = &formatters[step?.index()];
        let sk = formatter.stored_entity.key_schema.sk.as_ref()?;
        Some(quote_key(&formatter.format_sort_key_bounds(sk)[side], sk))
    };
    match &query.sort_key {
        SortKeyCondition::Prefix(template) => {
            let bindings = vec![PlaceholderBinding::Known; template.iter_placeholders().count()];
            let (prefix, _) = main.format_key_prefix(template, &bindings);
            let prefix = prefix.trim_end_matches(ATTRIBUTE_SEPARATOR);
            (!prefix.is_empty()).then(|| format!("begins_with(sk, {})", quote_key(prefix, sk)))
        }
        SortKeyCondition::Between { lower, upper } => {
            match (format_bound(*lower, 0), format_bound(*upper, 1)) {
                (Some(lower), Some(upper)) => Some(format!("sk BETWEEN {lower} AND {upper}")),
                (Some(lower), None) => Some(format!("sk >= {lower}")),
                (None, upper) => Some(format!("sk <= {}", upper?)),
            }
        }
    }
}

fn format_collection_query(
    workload: &Workload,
    query: &CollectionQuery,
    steps: &[StepId],
    formatters: &[RequestFormatter],
) -> String {
    let main = &formatters[query.main_step.index()];
    let store = &workload.stores[main.access_plan.plan.store];
    let mut key_condition = format!(
        "pk = {}",
        main.format_full_key(&main.stored_entity.key_schema.pk)
    );
    key_condition.extend(
        format_sort_key_condition(query, formatters).map(|condition| format!(" AND {condition}")),
    );
    let parameters = [
        store
            .is_index()
            .then(|| format!("IndexName: {}", store.name)),
        Some(key_condition),
        query
            .is_reversed
            .then(|| "ScanIndexForward: false".to_owned()),
        main.access_plan
            .access_pattern
            .consistent
            .then(|| "ConsistentRead: true".to_owned()),
        query
            .page_size
            .map(|ItemCount(page_size)| format!("Limit: {page_size}")),
    ];
    let mut text = format_api_call("Query", parameters);
    for formatter in steps.iter().map(|step| &formatters[step.index()]) {
        let entity = &formatter.stored_entity.population.sample.name;
        for client_step in formatter.list_client_steps(Service::DynamoDb) {
            text += &format!(" → {entity}.{client_step}");
        }
    }
    text + &main.format_repetitions()
}

pub(super) fn format_planned_request(
    workload: &Workload,
    request: &PlannedRequest,
    formatters: &[RequestFormatter],
) -> String {
    let first = &formatters[request.steps[0].index()];
    let is_read = first.access_plan.plan.write.is_none();
    let operation = match (&request.kind, is_read) {
        (RequestKind::Single, _) => {
            return first.format_step(workload) + &first.format_repetitions();
        }
        (RequestKind::Collection(query), _) => {
            return format_collection_query(workload, query, &request.steps, formatters);
        }
        (RequestKind::Batch { .. }, _) if workload.service == Service::S3 => {
            let key = first.format_full_key(&first.stored_entity.key_schema.pk);
            return format!("DeleteObjects [{key}{}]", first.format_repetitions());
        }
        (RequestKind::Batch { .. }, true) => "BatchGetItem",
        (RequestKind::Batch { .. }, false) => "BatchWriteItem",
        (RequestKind::Transaction, true) => "TransactGetItems",
        (RequestKind::Transaction, false) => "TransactWriteItems",
    };
    let members = || request.steps.iter().map(|step| &formatters[step.index()]);
    let actions: Vec<String> = members()
        .map(|formatter| format!("[{}]", formatter.format_action()))
        .collect();
    let client_steps = members()
        .filter(|_| is_read)
        .flat_map(|formatter| formatter.list_client_steps(Service::DynamoDb));
    let call = format!("{operation} {}", actions.join(" "));
    std::iter::once(call)
        .chain(client_steps)
        .collect::<Vec<_>>()
        .join(" → ")
}
