//! Renders charts as standalone SVG, each with a data table. Used by the page and the decision
//! record.

mod advice;
mod canvas;
pub mod diagram;
mod forecast;
mod keys;
pub mod markup;
mod observed;
mod time;

pub use advice::{render_granularity_chart, render_shard_chart};
pub use forecast::render_forecast_chart;
pub use keys::{compute_peak_load, render_partition_chart, render_rank_chart};
pub use observed::render_observed_chart;
pub use time::{
    compute_peak_demand, format_clock_time, render_caller_chart, render_demand_chart,
    render_heat_map,
};

use keyheat_messages::{Catalogue, Message, MessageId};

/// A chart's size in pixels and its message catalogue.
#[derive(Clone, Copy)]
pub struct ChartOptions<'a> {
    pub width: u32,
    pub height: u32,
    pub catalogue: &'a Catalogue,
}

impl ChartOptions<'_> {
    fn format_message(&self, message: Message) -> String {
        self.catalogue.format_message(&message)
    }

    fn build_table(
        &self,
        headings: &[MessageId],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> ChartTable {
        ChartTable {
            headings: headings
                .iter()
                .map(|id| self.format_message(Message::new(*id)))
                .collect(),
            rows: rows.collect(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RenderedChart {
    pub svg: String,
    /// Top and bottom pixel coordinates of the plot area.
    pub vertical_range: (i32, i32),
    /// Left and right pixel coordinates of the mark for each row of `table`.
    pub hover_ranges: Vec<(i32, i32)>,
    pub table: ChartTable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChartTable {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl ChartTable {
    /// Returns the table as CSV with a UTF-8 byte-order mark, which Excel requires to decode Korean
    /// text.
    pub fn to_csv(&self) -> String {
        let mut writer = csv::WriterBuilder::new()
            .flexible(true)
            .from_writer("\u{feff}".as_bytes().to_vec());
        for row in std::iter::once(&self.headings).chain(&self.rows) {
            // Writing to memory cannot fail.
            let _ = writer.write_record(row.iter().map(|cell| escape_formula(cell)));
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// Prefixes `cell` with an apostrophe if a spreadsheet would evaluate it as a formula.
fn escape_formula(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}
