//! Compares the metrics of a design with those of its baseline.

use super::DesignView;
use crate::baseline::{AccessPatternSummary, DesignSummary};
use keyheat_engine::assess::Verdict;
use keyheat_messages::formatting::{format_dollars, format_number};
use keyheat_messages::{Catalogue, msg};

/// The number of changed access patterns that are listed.
const MAX_ACCESS_PATTERNS: usize = 10;
/// A smaller relative change in the units of an access pattern is not listed.
const MIN_UNITS_CHANGE: f64 = 0.05;
const NO_VALUE: &str = "–";

pub struct ComparisonRow {
    pub label: String,
    /// Whether `label` is the name of an access pattern.
    pub is_access_pattern: bool,
    /// `None` if the design has no baseline.
    pub before: Option<String>,
    pub after: String,
}

fn format_verdict(design: &DesignSummary, catalogue: &Catalogue) -> String {
    use Verdict::{Broken, Heals, Ok, Risky, Throttles};
    let mut verdicts = [Ok, Risky, Heals, Throttles, Broken].into_iter();
    match verdicts.find(|verdict| verdict.as_str() == design.verdict) {
        Some(verdict) => {
            let label = catalogue.format_message(&verdict.get_label());
            format!("{} {label}", verdict.get_symbol())
        }
        None => design.verdict.clone(),
    }
}

fn has_changed(before: &AccessPatternSummary, after: &AccessPatternSummary) -> bool {
    (&before.plan, &before.index) != (&after.plan, &after.index)
        || (after.units - before.units).abs() > before.units * MIN_UNITS_CHANGE
}

/// Returns the rows of the overall metrics, then those of the changed access patterns.
pub fn list_comparison_rows(design: &DesignView, catalogue: &Catalogue) -> Vec<ComparisonRow> {
    let after = DesignSummary::from_report(&design.checked.report, catalogue);
    let build_row = |label, format_value: &dyn Fn(&DesignSummary) -> String| ComparisonRow {
        label: catalogue.format_message(&label),
        is_access_pattern: false,
        before: design.baseline.map(format_value),
        after: format_value(&after),
    };
    let format_headroom = |summary: &DesignSummary| match summary.headroom {
        Some(factor) => format!("{}×", format_number(factor)),
        None => NO_VALUE.to_owned(),
    };
    // A baseline has no pseudonyms, so a redacted comparison names no index.
    let format_indexes = |summary: &DesignSummary| match summary.list_indexes() {
        names if names.is_empty() || design.has_pseudonyms => names.len().to_string(),
        names => names.join(", "),
    };
    let mut rows = vec![
        build_row(msg!("check-figure-verdict"), &|it| {
            format_verdict(it, catalogue)
        }),
        build_row(msg!("check-figure-cost"), &|it| {
            format_dollars(it.monthly_cost.total.0)
        }),
        build_row(msg!("check-figure-headroom"), &format_headroom),
    ];
    if !after.list_indexes().is_empty()
        || design
            .baseline
            .is_some_and(|it| !it.list_indexes().is_empty())
    {
        rows.push(build_row(msg!("check-figure-indexes"), &format_indexes));
    }
    let Some(baseline) = design.baseline else {
        return rows;
    };
    let is_bucket = (after.stores.iter()).any(|store| store.role.as_deref() == Some("bucket"));
    let format_plan = |pattern: &AccessPatternSummary| {
        let plan = match pattern.index.as_ref().filter(|_| !design.has_pseudonyms) {
            Some(index) => format!("{} ({index})", pattern.plan),
            None => pattern.plan.clone(),
        };
        let units = format_number(pattern.units);
        match pattern.plan.as_str() {
            _ if is_bucket => plan,
            "get" | "query" | "scan" => format!("{plan}, {units} RCU"),
            _ => format!("{plan}, {units} WCU"),
        }
    };
    let mut changed: Vec<(bool, ComparisonRow)> = Vec::new();
    for (pattern, shown) in after.traffic.iter().zip(&design.report.traffic) {
        let before = baseline.find_access_pattern(&pattern.name);
        if before.is_none_or(|before| has_changed(before, pattern)) {
            let row = ComparisonRow {
                label: shown.name.clone(),
                is_access_pattern: true,
                before: Some(before.map_or(NO_VALUE.to_owned(), format_plan)),
                after: format_plan(pattern),
            };
            changed.push((before.is_some_and(|it| it.plan != pattern.plan), row));
        }
    }
    let (replanned, others): (Vec<_>, Vec<_>) = changed
        .into_iter()
        .partition(|(has_new_plan, _)| *has_new_plan);
    let changed = replanned.into_iter().chain(others).map(|(_, row)| row);
    rows.extend(changed.take(MAX_ACCESS_PATTERNS));
    rows
}
