//! The sections on what callers see, and on the arithmetic of the figures.

use super::RecordWriter;
use super::page::{RichText, TextSpan, build_plain_text};
use keyheat_engine::report::{AccessPatternReport, Calculation, CalculationRow, DesignReport};
use keyheat_messages::{message_id, msg};

/// Markdown and HTML collapse ordinary spaces.
const INDENT: &str = "\u{2003}";

impl RecordWriter<'_> {
    pub(super) fn write_callers(&mut self, report: &DesignReport) {
        let format_row = |pattern: &AccessPatternReport| {
            let cells = pattern
                .list_caller_cells()
                .map(|cell| self.format_rich_text(cell));
            std::iter::once(build_plain_text(&pattern.name))
                .chain(cells)
                .collect()
        };
        let patterns = report
            .traffic
            .iter()
            .filter(|pattern| pattern.has_throttled_callers());
        let rows: Vec<Vec<RichText>> = patterns.map(format_row).collect();
        if rows.is_empty() {
            return;
        }
        self.write_section(msg!("callers-title"));
        self.write_table(AccessPatternReport::CALLER_HEADINGS, 1, rows);
        for policy in report.list_retry_policies() {
            self.write_paragraph(policy);
        }
    }

    pub(super) fn write_arithmetic(&mut self, report: &DesignReport) {
        let format_row = |row: CalculationRow| {
            let mut label = self.format_rich_text(row.label);
            let value = self.format_message(row.value);
            if row.depth == 0 {
                return vec![label, vec![TextSpan::Strong(value)]];
            }
            label.insert(
                0,
                TextSpan::Plain(format!("{}{} ", INDENT.repeat(row.depth), row.symbol)),
            );
            vec![label, build_plain_text(value)]
        };
        let rows = report
            .iter_main_calculations()
            .flat_map(Calculation::list_rows);
        let rows: Vec<Vec<RichText>> = rows.map(format_row).collect();
        self.write_section(msg!("calculation-title"));
        self.write_table(
            &[
                message_id!("calculation-column-figure"),
                message_id!("calculation-column-value"),
            ],
            1,
            rows,
        );
    }
}
