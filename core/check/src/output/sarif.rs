//! The result as a SARIF 2.1.0 log, for code scanning.

use super::{OutputContext, ViolationView};
use keyheat_messages::msg;
use keyheat_source::SourceLocation;
use keyheat_workbench::sharing::{Redacted, ScenarioResults};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const SCHEMA_URI: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// The percent-encoded characters: all except `/` and the unreserved characters of RFC 3986.
const ENCODED_CHARACTERS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Escapes placeholders and embedded links (sections 3.11.5 and 3.11.6 of the specification).
fn build_message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]") })
}

/// A relative path is relative to the repository's root.
fn build_location(location: &SourceLocation) -> Value {
    let path = utf8_percent_encode(&location.file, ENCODED_CHARACTERS).to_string();
    let artifact = match path.starts_with('/') {
        true => json!({ "uri": format!("file://{path}") }),
        false => json!({ "uri": path, "uriBaseId": "%SRCROOT%" }),
    };
    json!({ "physicalLocation": {
        "artifactLocation": artifact,
        "region": { "startLine": location.line },
    } })
}

fn build_rule(context: OutputContext, violation: &ViolationView) -> Value {
    let [title, explanation] = [&violation.rule.title, &violation.rule.explanation]
        .map(|message| build_message(&context.catalogue.format_message(message)));
    json!({
        "id": violation.rule.id,
        "shortDescription": title,
        "fullDescription": explanation,
        "help": explanation,
        "defaultConfiguration": { "level": "error" },
    })
}

pub fn format_sarif(context: OutputContext, redacted: &Redacted<ScenarioResults>) -> String {
    let designs = context.list_designs(Some(redacted));
    let (mut rules, mut results): (Vec<Value>, Vec<Value>) = (Vec::new(), Vec::new());
    for design in &designs {
        for violation in context.list_violations(design) {
            let position = rules
                .iter()
                .position(|rule| rule["id"] == violation.rule.id);
            let rule_index = position.unwrap_or_else(|| {
                rules.push(build_rule(context, &violation));
                rules.len() - 1
            });
            let message = match designs.len() {
                1 => violation.message,
                _ => context.catalogue.format_message(&msg!(
                    "check-in-design",
                    design = &design.report.name,
                    cause = violation.message
                )),
            };
            let mut result = json!({
                "ruleId": violation.rule.id,
                "ruleIndex": rule_index,
                "level": "error",
                "message": build_message(&message),
                "locations": Vec::from_iter(violation.location.as_ref().map(build_location)),
            });
            if let Some(is_new) = violation.is_new {
                result["baselineState"] = if is_new { "new" } else { "unchanged" }.into();
            }
            results.push(result);
        }
    }
    let log = json!({
        "$schema": SCHEMA_URI,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "keyheat",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "language": context.catalogue.language.as_tag(),
            "results": results,
        }],
    });
    format!("{log:#}\n")
}
