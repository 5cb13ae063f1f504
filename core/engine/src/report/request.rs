//! Formats each operation as an AWS request for one example row of the sample.

mod composite;
mod read;
mod sql;
mod write;

use crate::keys::{ATTRIBUTE_SEPARATOR, Condition, KeyTemplate, Placeholder, RolloverSchedule};
use crate::plan::{
    AccessPlan, ApiOperation, PlaceholderBinding, Service, StoredEntity, Workload,
    parse_field_value,
};
use keyheat_units::FieldId;

/// Returns the index of the last stored row that matches the filter of `access_plan`, or else of
/// the last stored row.
pub(crate) fn find_example_row(stored_entity: &StoredEntity, access_plan: &AccessPlan) -> usize {
    let population = &stored_entity.population;
    let rows = (!access_plan.selection.filter.is_empty())
        .then(|| population.select_rows(&access_plan.selection.filter, None));
    let is_stored = |row: &usize| stored_entity.statistics.key_by_row[*row] != 0;
    let matching = rows.and_then(|rows| rows.iter().rev().map(|row| *row as usize).find(is_stored));
    matching
        .or_else(|| (0..population.sample.table.row_count).rev().find(is_stored))
        .unwrap_or(0)
}

struct RequestFormatter<'a> {
    stored_entity: &'a StoredEntity,
    access_plan: &'a AccessPlan,
    row: usize,
    /// Values of `by` that replace those of `row`.
    parameters: Vec<Condition>,
    /// Whether the displayed lookup is that of the last time bucket, and not the first.
    shows_last_bucket: bool,
}

fn quote_key(key: &str, template: &KeyTemplate) -> String {
    let is_number = template
        .iter_placeholders()
        .next()
        .is_some_and(|placeholder| placeholder.is_number_key)
        && !key.contains(ATTRIBUTE_SEPARATOR);
    if is_number {
        key.to_owned()
    } else {
        key.split(ATTRIBUTE_SEPARATOR)
            .map(|attribute| serde_json::Value::from(attribute).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl RequestFormatter<'_> {
    fn get_filter_value(&self, field: FieldId) -> Option<&String> {
        self.parameters
            .iter()
            .chain(&self.access_plan.selection.filter)
            .find(|(column, _)| *column == field)
            .map(|(_, value)| value)
    }

    fn get_field_value(&self, field: FieldId) -> String {
        let column = &self.stored_entity.population.sample.table.columns[field];
        self.get_filter_value(field)
            .cloned()
            .unwrap_or_else(|| column.texts.get(column.codes[self.row]).to_owned())
    }

    fn format_placeholder_at_time(&self, placeholder: &Placeholder, seconds: f64) -> String {
        RolloverSchedule::from_clock(&self.stored_entity.population.sample)
            .render_placeholder(placeholder, seconds)
    }

    fn shows_oldest_bucket(&self) -> bool {
        self.access_plan
            .plan
            .request
            .bucket_traversal
            .is_some_and(|traversal| !traversal.is_newest_first)
            != self.shows_last_bucket
    }

    /// Returns a time in the displayed time bucket, in seconds relative to the scenario's
    /// start.
    fn get_displayed_bucket_time(&self) -> f64 {
        let span = self.stored_entity.population.sample.get_span_seconds().0;
        match (self.shows_oldest_bucket(), self.get_range_times()) {
            (true, [start, _]) => start.unwrap_or(-span),
            (false, [start, end]) => end.unwrap_or(start.unwrap_or(0.0).max(0.0)),
        }
    }

    fn format_placeholder(
        &self,
        placeholder: &Placeholder,
        part: PlaceholderBinding,
    ) -> Option<String> {
        let population = &self.stored_entity.population;
        let filter_value = placeholder
            .field
            .and_then(|field| Some((field, self.get_filter_value(field)?)));
        let is_new =
            self.access_plan.selection.new_rows && !self.access_plan.access_pattern.op.is_read();
        let is_time_dependent = placeholder.field.is_some_and(|field| {
            population.sample.time_dependences[field] != crate::data::TimeDependence::Independent
        });
        match (
            part,
            filter_value.and_then(|(field, value)| {
                match population.sample.distributions.get(field.index()) {
                    Some(distribution) => Some(distribution.parse_value(value)),
                    None => (self
                        .parameters
                        .iter()
                        .any(|(parameter, _)| *parameter == field))
                    .then(|| parse_field_value(population, field, value)),
                }
            }),
        ) {
            (PlaceholderBinding::Enumerated(count), _)
                if placeholder.get_shard_counts().is_some() =>
            {
                Some(format!("{{0…{}}}", count - 1.0))
            }
            (PlaceholderBinding::Enumerated(count), _) => Some(format!("{{×{count}}}")),
            (PlaceholderBinding::Bucket(_), _) => {
                Some(self.format_placeholder_at_time(placeholder, self.get_displayed_bucket_time()))
            }
            (_, Some(value)) => placeholder.render_value(value),
            _ if is_new && is_time_dependent => {
                Some(self.format_placeholder_at_time(placeholder, 0.0))
            }
            _ => population
                .evaluator
                .render_placeholder(placeholder, self.row),
        }
    }

    /// Renders `template` up to the first placeholder that has no entry in `parts`. The flag is
    /// true if the key is complete.
    fn format_key_prefix(
        &self,
        template: &KeyTemplate,
        parts: &[PlaceholderBinding],
    ) -> (String, bool) {
        let pk = &self.stored_entity.key_schema.pk;
        let mut parts = parts.iter();
        let find_partition_key_part = |placeholder: &Placeholder| {
            pk.iter_placeholders()
                .zip(&self.access_plan.plan.lookup.bindings)
                .find(|(candidate, _)| candidate.id == placeholder.id)
                .map(|(_, part)| *part)
        };
        template.render_prefix(|placeholder| {
            parts.next().and_then(|part| {
                self.format_placeholder(
                    placeholder,
                    find_partition_key_part(placeholder).unwrap_or(*part),
                )
            })
        })
    }

    fn format_full_key(&self, template: &KeyTemplate) -> String {
        quote_key(
            &self
                .format_key_prefix(
                    template,
                    &vec![PlaceholderBinding::Known; template.iter_placeholders().count()],
                )
                .0,
            template,
        )
    }

    fn format_primary_key(&self) -> String {
        let key_schema = &self.stored_entity.key_schema;
        format!(
            "pk = {}{}",
            self.format_full_key(&key_schema.pk),
            key_schema.sk.as_ref().map_or(String::new(), |sk| format!(
                ", sk = {}",
                self.format_full_key(sk)
            ))
        )
    }
}

impl<'a> RequestFormatter<'a> {
    fn new(workload: &'a Workload, step: &'a AccessPlan) -> Option<Self> {
        let stored_entity =
            workload.stores[step.plan.store].find_stored_entity(step.access_pattern.entity)?;
        Some(Self {
            stored_entity,
            access_plan: step,
            row: find_example_row(stored_entity, step),
            parameters: Vec::new(),
            shows_last_bucket: false,
        })
    }

    /// Formats one repetition of the step as a request of its own.
    fn format_step(&self, workload: &Workload) -> String {
        let plan = &self.access_plan.plan;
        let store = &workload.stores[plan.store];
        match &plan.write {
            Some(write) if workload.service == Service::S3 => self.format_object_write(write),
            Some(write) => self.format_item_write(write),
            None if plan.method == ApiOperation::Athena => self.format_sql_query(
                store
                    .as_bucket()
                    .is_some_and(|bucket| bucket.files.is_some()),
            ),
            None => self.format_read_request(store),
        }
    }
}

/// Formats the requests of one operation, separated by semicolons.
pub(crate) fn format_request(workload: &Workload, access_plan: &AccessPlan) -> String {
    format_example_request(workload, access_plan, &[])
}

/// Formats the requests with the values of `by` in `parameters`, which has an entry for each step
/// or is empty.
pub(crate) fn format_example_request(
    workload: &Workload,
    access_plan: &AccessPlan,
    parameters: &[Vec<Condition>],
) -> String {
    let steps = access_plan.get_steps().iter();
    let Some(mut formatters) = steps
        .map(|step| RequestFormatter::new(workload, step))
        .collect::<Option<Vec<_>>>()
    else {
        return String::new();
    };
    composite::share_parameters(&mut formatters);
    for (formatter, parameters) in formatters.iter_mut().zip(parameters) {
        formatter.parameters.clone_from(parameters);
    }
    if access_plan.steps.is_empty() {
        return formatters[0].format_step(workload);
    }
    let requests: Vec<String> = access_plan
        .requests
        .iter()
        .map(|request| composite::format_planned_request(workload, request, &formatters))
        .collect();
    requests.join("; ")
}
