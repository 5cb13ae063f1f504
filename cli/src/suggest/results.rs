//! Formats the designs that `keyheat suggest` added, as text and as JSON.

use crate::error::CliError;
use crate::input::CliSession;
use crate::print::sanitize_text;
use keyheat_advisor::{Recommendation, StoreExplanation, compute_throughput_lower_bound};
use keyheat_engine::plan::Service;
use keyheat_engine::report;
use keyheat_messages::{Catalogue, Message, formatting, msg};
use keyheat_scenario::ScenarioDocument;
use serde_json::{Value, json};

pub struct AddedDesign {
    pub name: String,
    pub recommendation: Recommendation,
}

fn format_messages(messages: &[Message], catalogue: &Catalogue) -> Vec<String> {
    let texts = messages.iter().map(|it| catalogue.format_message(it));
    texts.collect()
}

/// Returns the objectives and the three metrics of a search result, or `None` for a fix.
pub fn summarize_result(recommendation: &Recommendation, catalogue: &Catalogue) -> Option<Message> {
    let labels: Vec<Message> = recommendation
        .objectives
        .iter()
        .map(|it| it.get_label())
        .collect();
    let score = &recommendation.score;
    (!labels.is_empty()).then(|| {
        msg!(
            "search-result-summary",
            objectives = format_messages(&labels, catalogue).join(" · "),
            cost = formatting::format_dollars(score.monthly_dollars),
            requests = format!("{:.2}", score.requests_per_operation),
            indexes = score.index_count
        )
    })
}

/// Returns one message for each key that serves an access pattern.
pub fn list_served_patterns(recommendation: &Recommendation) -> Vec<Message> {
    let mut messages = Vec::new();
    for store in &recommendation.stores {
        for key in store.keys.iter().filter(|key| !key.uses.is_empty()) {
            let names = key.uses.iter().map(|it| format!("`{}`", it.access_pattern));
            messages.push(msg!(
                "search-key-serves",
                entity = &key.entity,
                store = &store.name,
                patterns = names.collect::<Vec<_>>().join(", ")
            ));
        }
    }
    messages
}

/// Formats each search result of `added`: its stores, their keys, and what each key serves.
pub fn format_explanations(added: &[AddedDesign], catalogue: &Catalogue) -> String {
    let mut text = String::new();
    for AddedDesign {
        name,
        recommendation,
    } in added
    {
        let Some(summary) = summarize_result(recommendation, catalogue) else {
            continue;
        };
        let verdict = recommendation.score.verdict;
        let [label, summary] =
            [verdict.get_label(), summary].map(|it| catalogue.format_message(&it));
        text += &format!("{name}  {} {label}\n{summary}\n", verdict.get_symbol());
        if let Some(reason) = &recommendation.unfixable_reason {
            text += &format!("{}\n", catalogue.format_message(reason));
        }
        for store in &recommendation.stores {
            let summary = format_messages(&store.summary, catalogue).join("; ");
            text += &format!("\n  {} ({summary})\n", store.name);
            for key in &store.keys {
                let sk = key
                    .sk
                    .as_ref()
                    .map_or(String::new(), |sk| format!("  sk {sk}"));
                text += &format!("    {}  pk {}{sk}\n", key.entity, key.pk);
                for key_use in &key.uses {
                    let reasons = format_messages(&key_use.reasons, catalogue).join(" ");
                    text += &format!("      {}: {reasons}\n", key_use.access_pattern);
                }
            }
        }
        text.push('\n');
    }
    sanitize_text(text)
}

fn convert_store(store: &StoreExplanation, catalogue: &Catalogue) -> Value {
    let keys = store.keys.iter().map(|key| {
        let uses = key.uses.iter().map(|key_use| {
            let reasons = format_messages(&key_use.reasons, catalogue);
            json!({ "access_pattern": key_use.access_pattern, "reasons": reasons })
        });
        json!({ "entity": key.entity, "pk": key.pk, "sk": key.sk, "serves": Value::from_iter(uses) })
    });
    let summary = format_messages(&store.summary, catalogue);
    json!({ "name": store.name, "summary": summary, "keys": Value::from_iter(keys) })
}

/// Formats the report of `keyheat run --json` for `added`, which are designs of `document`, with the
/// search's additions.
pub fn format_json(
    session: &mut CliSession,
    document: &ScenarioDocument,
    added: &[AddedDesign],
    catalogue: &Catalogue,
) -> Result<String, CliError> {
    let inputs = session.scenario.inputs.clone();
    let evaluations = session.run_workbench_operation(|workbench| {
        let designs = document.to_scenario()?.designs;
        let is_added = |name: &str| added.iter().any(|design| design.name == name);
        let designs = designs.iter().filter(|design| is_added(&design.name));
        let evaluations = designs.map(|it| workbench.evaluate_design(&inputs, it, None));
        evaluations.collect::<Result<Vec<_>, _>>()
    })?;
    let reports: Vec<_> = evaluations.iter().map(|it| it.report.clone()).collect();
    let mut output: Value =
        serde_json::from_str(&report::format_json(&reports, catalogue)).unwrap_or_default();
    for (index, AddedDesign { recommendation, .. }) in added.iter().enumerate() {
        let design = &mut output["designs"][index];
        let stores = recommendation.stores.iter();
        design["objectives"] = recommendation
            .objectives
            .iter()
            .map(|it| it.as_str())
            .collect();
        design["requests_per_operation"] = recommendation.score.requests_per_operation.into();
        design["index_count"] = recommendation.score.index_count.into();
        design["steps"] = format_messages(&recommendation.steps, catalogue).into();
        let reason = recommendation.unfixable_reason.as_ref();
        design["unfixable_reason"] = reason.map(|it| catalogue.format_message(it)).into();
        design["explanation"] = stores.map(|it| convert_store(it, catalogue)).collect();
    }
    let workloads = evaluations.iter().map(|it| &it.assessment.workload);
    let lower_bound = workloads
        .filter(|workload| workload.service == Service::DynamoDb)
        .map(|workload| compute_throughput_lower_bound(&inputs.prices, workload).0)
        .reduce(f64::min);
    output["throughput_lower_bound"] = lower_bound.into();
    output["scenario"] = document.to_toml().into();
    Ok(format!("{output:#}\n"))
}
