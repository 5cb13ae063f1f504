//! The charts of a design in a decision record. They show the store and the access type of
//! the limit that the verdict describes.

use super::page::RecordChart;
use crate::layout::to_single_line;
use keyheat_chart::ChartOptions;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::plan::Access;
use keyheat_engine::report::{ChartData, DesignReport, PartitionFrame, PartitionMetric};
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message, formatting};
use keyheat_workbench::sharing::DesignResult;

pub const WIDTH: u32 = 760;
const MAX_SHARED_AXIS_RATIO: f64 = 10.0;
/// The length of a full bar in a text chart, in characters.
const BAR_LENGTH: f64 = 32.0;
const MAX_TEXT_BARS: usize = 8;

pub struct ChartBuilder<'a> {
    report: &'a DesignReport,
    charts: &'a ChartData,
    store: usize,
    metric: PartitionMetric,
    slot: usize,
    catalogue: &'a Catalogue,
}

fn compute_max_offered_load(frame: &PartitionFrame, access: Access) -> f64 {
    frame
        .bars
        .iter()
        .map(|bar| f64::from(bar.offered[access]))
        .fold(0.0, f64::max)
}

impl<'a> ChartBuilder<'a> {
    pub(super) fn from_result(
        DesignResult { report, charts, .. }: &'a DesignResult,
        catalogue: &'a Catalogue,
    ) -> Self {
        let is_described = |store: usize, access: Access| {
            report
                .limit
                .is_none_or(|limit| (limit.store.index(), limit.access) == (store, access))
        };
        let mut store = 0;
        let mut metric = PartitionMetric::Stored;
        let mut slot = 0;
        let mut max_utilization = 0.0;
        for (store_index, store_charts) in charts
            .stores
            .iter()
            .enumerate()
            .filter(|(store_index, store_charts)| store_charts.host_store.index() == *store_index)
        {
            for access in Access::BOTH
                .into_iter()
                .filter(|access| store_charts.active[*access] && is_described(store_index, *access))
            {
                for (slot_index, frame) in charts.slots.iter().enumerate() {
                    let utilization =
                        compute_max_offered_load(&store_charts.frames[*frame], access)
                            / store_charts.partition_limits[access].0;
                    if utilization > max_utilization * 1.001 {
                        (store, metric, slot, max_utilization) = (
                            store_index,
                            PartitionMetric::Live(access),
                            slot_index,
                            utilization,
                        );
                    }
                }
            }
        }
        Self {
            report,
            charts,
            store,
            metric,
            slot,
            catalogue,
        }
    }

    /// Returns the y-axis maximum. Charts of the same metric share an axis, excluding peaks above
    /// `MAX_SHARED_AXIS_RATIO` times this chart's peak.
    fn compute_shared_y_max(&self, all_builders: &[Self]) -> f64 {
        let get_peak = |builder: &Self| {
            keyheat_chart::compute_peak_load(&builder.charts.stores[builder.store], builder.metric)
        };
        let peaks = all_builders
            .iter()
            .filter(|other| other.metric == self.metric)
            .map(get_peak);
        peaks
            .filter(|other| *other <= MAX_SHARED_AXIS_RATIO * get_peak(self))
            .fold(0.0, f64::max)
    }

    fn build_chart(&self, title: Message, caption: Message, svg: String) -> RecordChart {
        let format_plain_text =
            |message: &Message| self.catalogue.format_message(message).replace('`', "");
        RecordChart {
            title: format_plain_text(&title),
            caption: format_plain_text(&caption),
            svg,
            text_chart: String::new(),
        }
    }

    fn build_chart_options(&self, width: u32, height: u32) -> ChartOptions<'a> {
        ChartOptions {
            width,
            height,
            catalogue: self.catalogue,
        }
    }

    fn build_caption(&self) -> Message {
        let PartitionMetric::Live(access) = self.metric else {
            return msg!("record-stored");
        };
        let units = match (
            self.charts.service == keyheat_engine::plan::Service::S3,
            access,
        ) {
            (true, Access::Read) => msg!("record-read-requests"),
            (true, Access::Write) => msg!("record-write-requests"),
            (false, Access::Read) => msg!("read-units"),
            (false, Access::Write) => msg!("write-units"),
        };
        let time = keyheat_chart::format_clock_time(
            self.charts,
            self.slot as f64 / self.charts.slots.len() as f64,
        );
        let store = &self.report.stores[self.store];
        let caption = match store.role.is_index() {
            true => msg!(
                "record-index-moment",
                index = &store.label,
                units = units,
                time = time
            ),
            false => msg!("record-moment", units = units, time = time),
        };
        let base_count = self
            .report
            .stores
            .iter()
            .filter(|store| !store.role.is_index())
            .count();
        match base_count > 1 && !store.role.is_index() {
            true => msg!("in-design-table", table = &store.label, summary = caption),
            false => caption,
        }
    }

    /// Renders the partitions with the highest load as a text bar chart. Throttled load is shaded.
    fn render_text_chart(&self, y_max: f64) -> String {
        let store = &self.charts.stores[self.store];
        let (frame, access, limit) = match self.metric {
            PartitionMetric::Live(access) => (
                &store.frames[self.charts.slots[self.slot]],
                access,
                store.partition_limits[access].0,
            ),
            PartitionMetric::Stored => (&store.stored, Access::Read, 0.0),
        };
        let format_value = if self.metric == PartitionMetric::Stored {
            formatting::format_bytes
        } else {
            formatting::format_number
        };
        let y_max = compute_max_offered_load(frame, access)
            .max(limit)
            .max(y_max)
            .max(f64::MIN_POSITIVE);
        let to_bar_length = |units: f32| (f64::from(units) / y_max * BAR_LENGTH).round() as usize;
        let mut bars: Vec<_> = frame.bars.iter().collect();
        bars.stable_sort_by(|left, right| right.offered[access].total_cmp(&left.offered[access]));
        let mut lines = String::new();
        for (rank, bar) in bars
            .into_iter()
            .take(MAX_TEXT_BARS)
            .enumerate()
            .filter(|(rank, bar)| *rank == 0 || bar.offered[access] > 0.0)
        {
            let served = to_bar_length(bar.served[access]);
            let offered = to_bar_length(bar.offered[access]);
            let bar_text =
                "█".repeat(served.min(offered)) + &"░".repeat(offered.saturating_sub(served));
            let key = frame.hottest_keys[access]
                .as_deref()
                .filter(|_| rank == 0)
                .map(to_single_line)
                .unwrap_or_default();
            let line = format!(
                "{:>4} {bar_text:32} {:>7}  {key}",
                bar.partition + 1,
                format_value(f64::from(bar.offered[access]))
            );
            lines += &format!("{}\n", line.trim_end());
        }
        if limit > 0.0 {
            let legend = msg!(
                "record-drawing",
                partitions = frame.partitions,
                limit = limit
            );
            lines += &format!("     {}\n", self.catalogue.format_message(&legend));
        }
        lines
    }

    fn build_partition_chart(
        &self,
        title: Message,
        options: ChartOptions,
        y_max: f64,
    ) -> RecordChart {
        let rendered = keyheat_chart::render_partition_chart(
            options,
            self.charts,
            self.store,
            self.metric,
            self.slot,
            y_max,
        );
        RecordChart {
            text_chart: self.render_text_chart(y_max),
            ..self.build_chart(title, self.build_caption(), rendered.svg)
        }
    }

    /// Builds a half-width partition chart for comparing the designs in `all_builders`.
    pub fn build_comparison_chart(&self, all_builders: &[Self]) -> RecordChart {
        let title = format!("{} {}", self.report.verdict.get_symbol(), self.report.name);
        RecordChart {
            title,
            ..self.build_partition_chart(
                Message::default(),
                self.build_chart_options(WIDTH / 2 - 12, 170),
                self.compute_shared_y_max(all_builders),
            )
        }
    }

    pub fn build_detail_charts(&self) -> Vec<RecordChart> {
        let mut charts = vec![self.build_partition_chart(
            msg!("record-partitions"),
            self.build_chart_options(WIDTH, 220),
            0.0,
        )];
        if let PartitionMetric::Live(access) = self.metric {
            let heat = keyheat_chart::render_heat_map(
                self.build_chart_options(WIDTH, 170),
                self.charts,
                self.store,
                access,
            );
            charts.push(self.build_chart(msg!("record-heat"), msg!("record-heat-about"), heat.svg));
            let demand = keyheat_chart::render_demand_chart(
                self.build_chart_options(WIDTH, 150),
                self.charts,
                access,
                false,
                0.0,
            );
            let caption = if access == Access::Read {
                msg!("record-demand-reads")
            } else {
                msg!("record-demand-writes")
            };
            charts.push(self.build_chart(msg!("record-demand"), caption, demand.svg));
        }
        charts
    }
}
