//! Replaces the private strings of reports, charts and data summaries.

use super::{DesignResult, HIDDEN_TEXT, ScenarioResults};
use crate::Evaluation;
use crate::sharing::redactor::{Redactor, WordLog};
use crate::sharing::slots::rewrite_template;
use foldhash::HashMap;
use keyheat_engine::assess::Finding;
use keyheat_engine::keys::Population;
use keyheat_engine::report::{AccessPatternReport, DesignReport, StoreReport};
use keyheat_messages::{Message, MessageArgument};
use keyheat_scenario::{Design, Diagnostic, Scenario, TableDesign};
use std::rc::Rc;

/// True if `text` is formatted as a percentage, a price, a size or a time of day.
fn is_formatted_quantity(text: &str) -> bool {
    let is_number = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_digit() || b".,-".contains(&byte))
    };
    let is_size =
        |(number, unit)| is_number(number) && ["B", "KB", "MB", "GB", "TB", "PB"].contains(&unit);
    text.trim_start_matches('<')
        .strip_suffix('%')
        .is_some_and(is_number)
        || text.strip_prefix('$').is_some_and(is_number)
        || text.split_once(' ').is_some_and(is_size)
        || (text.contains(':')
            && text
                .split(':')
                .all(|part| part.len() == 2 && is_number(part)))
}

/// Returns the user-editable names in `scenario`, in an order that redaction preserves.
fn list_editable_names(scenario: &Scenario) -> Vec<String> {
    let mut names: Vec<String> = scenario
        .inputs
        .entities
        .iter()
        .map(|entity| entity.name.clone())
        .collect();
    names.extend(
        scenario
            .inputs
            .access_patterns
            .iter()
            .map(|access_pattern| access_pattern.name.clone()),
    );
    for design in &scenario.designs {
        names.push(design.name.clone());
        names.extend(
            design
                .get_tables()
                .iter()
                .filter_map(|table| table.name.clone()),
        );
        names.extend(design.iter_indexes().map(|(_, index)| index.name.clone()));
    }
    names
}

/// Redacts reports. The methods destructure every report field, so that a new field causes a
/// compile error until it is redacted or explicitly ignored.
pub(super) struct ResultRedactor<'a> {
    /// Maps each displayable string to its redacted form.
    public_texts: HashMap<String, String>,
    populations: &'a [Rc<Population>],
}

impl<'a> ResultRedactor<'a> {
    pub(super) fn new(
        redactor: &Redactor,
        [original, redacted]: [&Scenario; 2],
        populations: &'a [Rc<Population>],
        evaluations: &[Result<Rc<Evaluation>, Diagnostic>],
    ) -> Self {
        let mut public_texts = HashMap::default();
        let templates: Vec<&str> = redacted
            .designs
            .iter()
            .flat_map(Design::list_templates)
            .map(|(_, text)| text)
            .collect();
        for stores in evaluations
            .iter()
            .flatten()
            .map(|evaluation| &evaluation.assessment.workload.stores)
        {
            // A bucket and a table without `name` have a name that the engine generates, and a
            // Region code is a keyword.
            for store in stores {
                let is_generated =
                    store.as_bucket().is_some() || store.name == TableDesign::DEFAULT_NAME;
                for text in is_generated
                    .then_some(&store.name)
                    .into_iter()
                    .chain([&store.region])
                {
                    public_texts.insert(text.clone(), text.clone());
                }
            }
            let key_schemas = stores
                .iter()
                .flat_map(|store| &store.stored_entities)
                .map(|stored_entity| &stored_entity.key_schema);
            let keys = key_schemas
                .flat_map(|key_schema| std::iter::once(&key_schema.pk).chain(&key_schema.sk));
            for text in keys.flat_map(|key| {
                key.iter_placeholders()
                    .map(|placeholder| placeholder.text.clone())
                    .chain([key.to_source()])
            }) {
                let mut log = WordLog::default();
                let new_text = rewrite_template(&text, &mut |slot, text| {
                    redactor.redact_text(slot, text, &mut log)
                });
                if new_text
                    .split(" · ")
                    .all(|part| templates.iter().any(|template| template.contains(part)))
                {
                    public_texts.insert(text, new_text);
                }
            }
        }
        let fields = populations
            .iter()
            .flat_map(|population| population.sample.table.iter_names());
        public_texts
            .extend(fields.map(|field| (field.to_owned(), redactor.redact_field_name(field))));
        public_texts.extend(
            list_editable_names(original)
                .into_iter()
                .zip(list_editable_names(redacted)),
        );
        Self {
            public_texts,
            populations,
        }
    }

    fn redact_text(&self, text: &mut String) {
        *text = self
            .public_texts
            .get(text)
            .map_or(HIDDEN_TEXT, String::as_str)
            .to_owned();
    }

    fn is_data_value(&self, text: &str) -> bool {
        let mut columns = self
            .populations
            .iter()
            .flat_map(|population| &population.sample.table.columns);
        columns.any(|column| column.find_code(text).is_some())
    }

    fn redact_message(&self, message: &mut Message) {
        for (name, argument) in &mut message.args {
            let is_key = ["key", "prefix", "value"].contains(&name.as_str());
            match argument {
                MessageArgument::Text(text)
                    if !is_key && is_formatted_quantity(text) && !self.is_data_value(text) => {}
                MessageArgument::Text(text) => self.redact_text(text),
                MessageArgument::Message(inner) => self.redact_message(inner),
                MessageArgument::Number(_) => {}
            }
        }
    }

    fn redact_store_report(&self, store: &mut StoreReport) {
        let StoreReport {
            name,
            label,
            role,
            table,
            region,
            is_replica,
            rows: _,
            distinct_keys: _,
            overwritten: _,
            without_key: _,
            top_keys,
            sample_weight: _,
            partitions: _,
            items: _,
            bytes: _,
            datasets: file_layouts,
        } = store;
        let names_table = role.is_index() && label.starts_with(&format!("{table} / "));
        self.redact_text(name);
        self.redact_text(table);
        *label = keyheat_engine::plan::format_store_label(
            names_table.then_some(table),
            name,
            is_replica.then_some(region),
        );
        top_keys
            .iter_mut()
            .for_each(|count| HIDDEN_TEXT.clone_into(&mut count.key));
        file_layouts
            .iter_mut()
            .flat_map(|(_, remark)| remark)
            .for_each(|remark| self.redact_message(remark));
    }

    fn redact_access_pattern(
        &self,
        pattern_report: &mut AccessPatternReport,
        stores: &[StoreReport],
    ) {
        let AccessPatternReport {
            name,
            plan: _,
            store,
            request,
            index,
            requests: _,
            api_calls: _,
            lookups: _,
            units: _,
            bytes: _,
            items_read: _,
            items_returned: _,
            items_fetched: _,
            scanned: _,
            query_cost: _,
            served: _,
            attempts: _,
            failed: _,
            throttled_fraction: _,
            served_fraction: _,
            retry_delay: _,
            retry_policy: _,
            reasons: _,
            finishes_after: _,
        } = pattern_report;
        let is_index = stores
            .iter()
            .any(|candidate| candidate.role.is_index() && candidate.name == *store);
        self.redact_text(name);
        self.redact_text(store);
        index.iter_mut().for_each(|name| self.redact_text(name));
        // A request starts with the name of the API call.
        let call: String = request
            .chars()
            .take_while(char::is_ascii_alphanumeric)
            .collect();
        let index = if is_index {
            format!("IndexName: {store}, ")
        } else {
            String::new()
        };
        *request = format!("{call} {index}{HIDDEN_TEXT}");
    }

    fn redact_report(&self, report: &mut DesignReport) {
        let DesignReport {
            name,
            verdict: _,
            headline,
            summary,
            under_load,
            throttle_chance: _,
            headroom: _,
            breaks_at: _,
            breaks_on,
            throttled_fractions: _,
            limit: _,
            billing_mode: _,
            calculations,
            capacity_plans,
            placement: _,
            monthly_cost,
            forecast: _,
            observed: _,
            findings,
            remarks,
            stores,
            traffic: pattern_reports,
        } = report;
        breaks_on
            .iter_mut()
            .chain([name])
            .for_each(|name| self.redact_text(name));
        let labels = monthly_cost
            .options
            .iter_mut()
            .map(|option| &mut option.label);
        let messages = [headline, summary]
            .into_iter()
            .chain(under_load)
            .chain(remarks)
            .chain(&mut monthly_cost.remarks)
            .chain(labels);
        messages.for_each(|message| self.redact_message(message));
        *capacity_plans = None;
        for (_, calculation) in calculations {
            calculation.visit_labels(&|label| self.redact_message(label));
        }
        for finding in findings {
            let Finding {
                id: _,
                group: _,
                summary,
                certain: _,
                limit_time: _,
                symptom: _,
                store: _,
                access: _,
                time: _,
                limit: _,
                access_pattern: _,
                step: _,
                key,
            } = finding;
            self.redact_message(summary);
            key.iter_mut().for_each(|key| HIDDEN_TEXT.clone_into(key));
        }
        pattern_reports
            .iter_mut()
            .for_each(|pattern_report| self.redact_access_pattern(pattern_report, stores));
        stores
            .iter_mut()
            .for_each(|store| self.redact_store_report(store));
    }

    pub(super) fn redact_results(&self, results: &mut ScenarioResults) {
        for design in &mut results.designs {
            let Ok(DesignResult { report, charts, .. }) = design else {
                // An error message can list a field's values.
                *design = Err(None);
                continue;
            };
            self.redact_report(report);
            for store in &mut charts.stores {
                store.top_keys.clear();
                store.examples.clear();
                for frame in store
                    .frames
                    .iter_mut()
                    .chain([&mut store.stored, &mut store.rows])
                {
                    frame.hottest_keys = [None, None];
                    frame.bars.iter_mut().for_each(|bar| bar.boundary.clear());
                }
            }
        }
        for summary in &mut results.data {
            summary.notices.clear();
            summary
                .clock
                .iter_mut()
                .chain([&mut summary.name])
                .for_each(|name| self.redact_text(name));
            for field in &mut summary.fields {
                self.redact_text(&mut field.name);
                field
                    .top_values
                    .iter_mut()
                    .for_each(|(value, _)| HIDDEN_TEXT.clone_into(value));
            }
        }
        results
            .verdict_mismatches
            .iter_mut()
            .for_each(|message| self.redact_message(message));
    }
}
