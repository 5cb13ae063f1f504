//! The monthly cost by access pattern and by store, compared with other capacity modes or storage
//! classes.

mod capacity_plans;

use super::arithmetic::render_figure_cell;
use super::render_with_result;
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::protocol::AnalysisResult;
use crate::state::use_session;
use keyheat_chart::ChartTable;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::plan::Service;
use keyheat_engine::report::{DesignReport, Figure};
use keyheat_messages::formatting::format_dollars;
use keyheat_messages::{MessageId, message_id};
use keyheat_units::{AccessPatternId, Dollars, StoreId};
use leptos::prelude::*;

const TOTAL_COLUMN: usize = 3;

fn format_cost_row(name: String, throughput: Dollars, storage: Dollars) -> Vec<String> {
    let amounts = [throughput, storage, throughput + storage];
    std::iter::once(name)
        .chain(amounts.map(|amount| format_dollars(amount.0)))
        .collect()
}

fn build_cost_table(
    name_heading: MessageId,
    service: Service,
    rows: Vec<Vec<String>>,
) -> ChartTable {
    let usage_heading = match service {
        Service::S3 => message_id!("column-requests"),
        Service::DynamoDb => message_id!("column-throughput"),
    };
    build_table(
        &[
            name_heading,
            usage_heading,
            message_id!("column-storage"),
            message_id!("column-total"),
        ],
        rows,
    )
}

fn render_option_table(report: &DesignReport, service: Service) -> AnyView {
    let options = &report.monthly_cost.options;
    let rows = options.iter().map(|option| {
        format_cost_row(
            format_message(&option.label),
            option.throughput,
            option.storage,
        )
    });
    let table = build_cost_table(message_id!("column-option"), service, rows.collect());
    render_custom_table(&t!("cost"), table, 1, &|row, column, cell| match column {
        0 if options[row].current => {
            let tag = render_span("tag", render_text(t!("this-design")));
            Some(render_span(
                "strong",
                render_fragment([render_text(cell), tag]),
            ))
        }
        TOTAL_COLUMN => render_figure_cell(
            report,
            Figure::OptionCost(row),
            &format_message(&options[row].label),
            cell,
        ),
        _ => None,
    })
}

/// Lists the charges that are neither throughput nor storage.
fn render_other_charges(report: &DesignReport) -> AnyView {
    let cost = &report.monthly_cost;
    let charges = cost.list_feature_costs().into_iter();
    let rows: Vec<_> = charges
        .map(|(label, amount)| vec![format_message(&label), format_dollars(amount.0)])
        .collect();
    let headings = [
        message_id!("column-other-charge"),
        message_id!("column-total"),
    ];
    let table = (!rows.is_empty())
        .then(|| render_table(&t!("column-other-charge"), build_table(&headings, rows), 1));
    let one_time_cost = (cost.one_off.0 > 0.0).then(|| {
        render_paragraph(
            "hint",
            render_text(t!("cost-once", price = format_dollars(cost.one_off.0))),
        )
    });
    let remarks = cost
        .remarks
        .iter()
        .map(|remark| render_paragraph("hint", render_message(remark)));
    render_fragment(table.into_iter().chain(one_time_cost).chain(remarks))
}

/// Lists the access patterns in descending order of cost.
fn render_pattern_table(report: &DesignReport) -> AnyView {
    let mut costs: Vec<(usize, Dollars)> = report
        .monthly_cost
        .by_operation
        .iter()
        .copied()
        .enumerate()
        .collect();
    costs.stable_sort_by(|left, right| right.1.0.total_cmp(&left.1.0));
    let total: f64 = costs.iter().map(|(_, cost)| cost.0).sum();
    let rows = costs
        .iter()
        .map(|(index, cost)| vec![report.traffic[*index].name.clone(), format_dollars(cost.0)]);
    let table = build_table(
        &[message_id!("column-operation"), message_id!("column-total")],
        rows,
    );
    render_custom_table(&t!("cost-by-operation"), table, 1, &|row, column, cell| {
        let (index, cost) = costs[row];
        match column {
            0 => Some(view! { {render_text(cell)}<Meter fraction=cost.0 / total.max(f64::MIN_POSITIVE) /> }.into_any()),
            _ => render_figure_cell(report, Figure::OperationCost(AccessPatternId::new(index)), &report.traffic[index].name, cell),
        }
    })
}

fn render_store_table(report: &DesignReport, service: Service) -> AnyView {
    let stores = report.stores.iter().zip(&report.monthly_cost.by_store);
    let rows = stores
        .map(|(store, cost)| format_cost_row(store.label.clone(), cost.throughput, cost.storage));
    let table = build_cost_table(message_id!("column-store"), service, rows.collect());
    render_custom_table(
        &t!("cost-by-store"),
        table,
        1,
        &|row, column, cell| match column {
            TOTAL_COLUMN => render_figure_cell(
                report,
                Figure::StoreCost(StoreId::new(row)),
                &report.stores[row].label,
                cell,
            ),
            _ => None,
        },
    )
}

fn render_cost_tables(AnalysisResult { report, charts }: &AnalysisResult) -> AnyView {
    render_fragment([
        render_option_table(report, charts.service),
        render_other_charges(report),
        render_fragment(
            (report.stores.len() > 1).then(|| render_store_table(report, charts.service)),
        ),
        render_fragment((report.traffic.len() > 1).then(|| render_pattern_table(report))),
    ])
}

#[component]
pub fn CostCard() -> AnyView {
    let session = use_session();
    let subtitle = render_dynamic(move || {
        let prices = session
            .editor
            .scenario
            .get()
            .map(|scenario| scenario.inputs.prices.clone());
        prices.map_or(render_empty(), |prices| {
            render_text(t!(
                "cost-about",
                region = prices.region,
                month = prices.as_of
            ))
        })
    });
    view! {
        <Card id="cost" title=t!("cost") subtitle>
            {render_with_result(session, render_cost_tables)}
        </Card>
        <capacity_plans::CapacityPlansCard />
    }
    .into_any()
}
