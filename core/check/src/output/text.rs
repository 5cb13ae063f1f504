//! The result for a terminal or a job's log.

use super::OutputContext;
use super::comparison::list_comparison_rows;
use crate::locations::format_location;
use keyheat_engine::report::DesignReport;

/// Each violation is one line, `FILE:LINE: error[ID]: MESSAGE`, which editors and CI systems link.
/// `format_verdict` returns the lines that introduce a design.
pub fn format_text(
    context: OutputContext,
    format_verdict: &dyn Fn(&DesignReport) -> String,
) -> String {
    let mut text = String::new();
    for design in context.list_designs(None) {
        text += &format_verdict(design.report);
        if design.baseline.is_some() {
            for row in list_comparison_rows(&design, context.catalogue) {
                let before = row.before.unwrap_or_default();
                text += &format!("    {}: {before} → {}\n", row.label, row.after);
            }
        }
        for violation in context.list_violations(&design) {
            if let Some(location) = &violation.location {
                text += &format!("{}: ", format_location(location));
            }
            let message = violation.message.replace('\n', " ");
            text += &format!("error[{}]: {message}\n", violation.rule.id);
        }
    }
    if !context.result.has_passed() {
        text += &format!("{}\n", context.format_outcome());
    }
    text
}
