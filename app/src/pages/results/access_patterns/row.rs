//! The text of the access pattern table. A row is compared after each edit, and is rendered again
//! only if it differs.

use crate::protocol::AnalysisResult;
use keyheat_chart::ChartTable;
use keyheat_engine::plan::{ApiOperation, Service};
use keyheat_engine::report::{AccessPatternReport, Figure};
use keyheat_messages::formatting::{self, format_number};
use keyheat_units::AccessPatternId;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Name,
    Store,
    Requests,
    ItemsRead,
    ItemsReturned,
    Units,
    Served,
    Cost,
}

#[derive(Clone, PartialEq)]
pub struct Cell {
    pub column: Column,
    pub text: String,
    pub figure: Option<Figure>,
    pub is_warning: bool,
}

#[derive(Clone, PartialEq)]
pub struct PatternRow {
    pub name: String,
    pub cells: Vec<Cell>,
    pub request: String,
    pub detail: Option<String>,
}

pub fn list_columns(service: Service) -> &'static [Column] {
    use Column::*;
    match service {
        Service::DynamoDb => &[
            Name,
            Store,
            Requests,
            ItemsRead,
            ItemsReturned,
            Units,
            Served,
            Cost,
        ],
        Service::S3 => &[Name, Requests, ItemsRead, ItemsReturned, Served, Cost],
    }
}

impl Column {
    pub fn format_heading(self) -> String {
        match self {
            Self::Name => t!("column-operation"),
            Self::Store => t!("column-store"),
            Self::Requests => t!("column-requests"),
            Self::ItemsRead => t!("column-items-read"),
            Self::ItemsReturned => t!("column-items-returned"),
            Self::Units => t!("column-units"),
            Self::Served => t!("column-served"),
            Self::Cost => t!("figure-per-month"),
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Name | Self::Store)
    }
}

fn format_detail(access_pattern: &AccessPatternReport) -> Option<String> {
    if let Some(seconds) = access_pattern.finishes_after {
        return Some(t!(
            "load-finishes",
            time = formatting::format_duration(seconds.0)
        ));
    }
    let Some((scanned, dollars)) = access_pattern.scanned.zip(access_pattern.query_cost) else {
        let is_batched = access_pattern.api_calls < access_pattern.requests;
        return is_batched.then(|| t!("api-calls", n = access_pattern.api_calls.0));
    };
    Some(t!(
        "query-scans",
        size = formatting::format_bytes(access_pattern.bytes.0),
        partitions = scanned.partitions.0,
        files = scanned.files.0,
        price = formatting::format_dollars(dollars.0)
    ))
}

pub fn build_row(
    AnalysisResult { report, charts }: &AnalysisResult,
    id: AccessPatternId,
) -> Option<PatternRow> {
    let access_pattern = report.traffic.get(id.index())?;
    let cost = report.monthly_cost.by_operation.get(id.index())?;
    let reads_items = matches!(
        access_pattern.plan,
        ApiOperation::Get | ApiOperation::Query | ApiOperation::List | ApiOperation::Scan
    );
    let format_item_count = |count: f64| match reads_items {
        true => format_number(count),
        false => "–".to_owned(),
    };
    let build_cell = |&column: &Column| {
        let (text, figure) = match column {
            Column::Name => (access_pattern.name.clone(), None),
            Column::Store => (access_pattern.store.clone(), None),
            Column::Requests => (format_number(access_pattern.requests.0), None),
            Column::ItemsRead => (format_item_count(access_pattern.items_read.0), None),
            Column::ItemsReturned => (format_item_count(access_pattern.items_returned.0), None),
            Column::Units => (
                format_number(access_pattern.units.0),
                Some(Figure::Units(id)),
            ),
            Column::Served => (access_pattern.format_served_fraction(), None),
            Column::Cost => (
                formatting::format_dollars(cost.0),
                Some(Figure::OperationCost(id)),
            ),
        };
        Cell {
            column,
            text,
            figure: figure.filter(|figure| report.get_calculation(*figure).is_some()),
            is_warning: match column {
                Column::Served => access_pattern.served_fraction.0 < 1.0,
                Column::ItemsRead => access_pattern.plan == ApiOperation::Scan,
                _ => false,
            },
        }
    };
    Some(PatternRow {
        name: access_pattern.name.clone(),
        cells: list_columns(charts.service)
            .iter()
            .map(build_cell)
            .collect(),
        request: access_pattern.request.clone(),
        detail: format_detail(access_pattern),
    })
}

/// Returns the table for a download, in which the request is the last column.
pub fn build_download_table(analysis: &AnalysisResult) -> ChartTable {
    let ids = (0..analysis.report.traffic.len()).map(AccessPatternId::new);
    let rows = ids.filter_map(|id| build_row(analysis, id));
    let headings = list_columns(analysis.charts.service)
        .iter()
        .map(|column| column.format_heading());
    ChartTable {
        headings: headings.chain([t!("column-request")]).collect(),
        rows: rows
            .map(|row| {
                row.cells
                    .into_iter()
                    .map(|cell| cell.text)
                    .chain([row.request])
                    .collect()
            })
            .collect(),
    }
}
