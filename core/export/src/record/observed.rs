//! The section on predicted and observed throttling.

use super::RecordWriter;
use super::charts::WIDTH;
use super::page::{RecordBlock, RecordChart};
use keyheat_chart::ChartOptions;
use keyheat_engine::report::ObservedComparison;
use keyheat_messages::{formatting, msg};
use keyheat_workbench::sharing::DesignResult;

impl RecordWriter<'_> {
    pub(super) fn write_observed_metrics(
        &mut self,
        DesignResult { report, charts, .. }: &DesignResult,
    ) {
        if report.observed.is_empty() {
            return;
        }
        self.write_section(msg!("observed-title"));
        self.write_paragraph(ObservedComparison::summarize_agreement(&report.observed));
        let rows = report.list_observed_rows().into_iter();
        let rows = rows.map(|cells| cells.map(|cell| self.format_rich_text(cell)).to_vec());
        let rows: Vec<_> = rows.collect();
        self.write_table(ObservedComparison::HEADINGS, 2, rows);
        let options = ChartOptions {
            width: WIDTH,
            height: 170,
            catalogue: self.catalogue,
        };
        for comparison in &report.observed {
            if comparison.compute_distance().scale > 0.0 {
                let label = &report.stores[comparison.store.index()].label;
                let period = formatting::format_duration(comparison.period.0);
                self.blocks.push(RecordBlock::Chart(RecordChart {
                    title: self.format_message(comparison.describe_series(label)),
                    caption: self.format_message(msg!("observed-chart-caption", period = period)),
                    svg: keyheat_chart::render_observed_chart(options, charts, comparison).svg,
                    text_chart: String::new(),
                }));
            }
        }
    }
}
