//! The report of `keyheat run --json`, with the result of the check added.

use super::OutputContext;
use keyheat_engine::report::{self, DesignReport};
use serde_json::json;

pub fn format_json(context: OutputContext) -> String {
    let mut reports = Vec::new();
    let mut violations = Vec::new();
    for design in context.list_designs(None) {
        reports.push(DesignReport {
            calculations: Vec::new(),
            ..design.report.clone()
        });
        for violation in context.list_violations(&design) {
            let location = violation.location.as_ref();
            violations.push(json!({
                "design": design.report.name,
                "id": violation.rule.id,
                "message": violation.message,
                "file": location.map(|location| &location.file),
                "line": location.map(|location| location.line),
                "new": violation.is_new,
            }));
        }
    }
    let report = report::format_json(&reports, context.catalogue);
    let check = json!({ "passed": context.result.has_passed(), "violations": violations });
    // The two objects are joined as text, because parsing the report would change the last digit of
    // some numbers.
    let head = format!("{:#}", json!({ "check": check }));
    let head = head.strip_suffix("\n}").unwrap_or(&head);
    format!("{head},{}", report.trim_start_matches('{'))
}
