//! Cards that display the analysis result.

mod access_patterns;
mod arithmetic;
mod cost;
mod entities;
mod findings;
mod fixes;
mod forecast;
mod highlight;
mod items;
mod keys;
mod load;
mod metrics;
mod prefixes;
mod request;
mod search;
mod timeline;
mod trade_offs;
mod verdict;

pub use access_patterns::OperationsCard;
pub use arithmetic::FigureButton;
pub use cost::CostCard;
pub use entities::EntitiesCard;
pub use findings::{FindingCount, FindingsCard};
pub use fixes::FixesCard;
pub use forecast::ForecastCard;
pub use items::ItemsCard;
pub use keys::{KeyDistributionCard, TopKeysCard};
pub use load::{LOAD_LEGEND, LoadCard, MetricSwitch};
pub use metrics::MetricsCards;
pub use prefixes::PrefixesCard;
pub use search::{SearchCard, provide_search_state};
pub use timeline::{DEMAND_LEGEND, DemandCard, HeatMapCard};
pub use trade_offs::TradeOffs;
pub use verdict::VerdictCard;

use crate::components::*;
use crate::protocol::{AnalysisResult, InspectDesign};
use crate::state::Session;
use crate::worker::client;
use keyheat_chart::ChartTable;
use keyheat_engine::report::{Inspection, InspectionQuery, ItemTable};
use leptos::prelude::*;
use leptos::task::spawn_local;

/// Calls `render_analysis` with the last valid result, or renders nothing if there is none.
fn render_with_result(
    session: &'static Session,
    render_analysis: impl Fn(&AnalysisResult) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    render_dynamic(move || {
        session
            .analysis
            .result
            .get()
            .map_or(render_empty(), |analysis| render_analysis(&analysis))
    })
}

fn is_result_matching(session: &Session, predicate: fn(&AnalysisResult) -> bool) -> bool {
    session
        .analysis
        .result
        .with(|analysis| analysis.as_deref().is_some_and(predicate))
}

/// Tracks the worker's response to the query from `build_query`, for the displayed result. At most
/// one request is in flight.
fn track_inspection(
    session: &'static Session,
    build_query: impl Fn() -> Option<InspectionQuery> + Send + Sync + 'static,
) -> RwSignal<Option<Inspection>> {
    let response = RwSignal::new(None);
    let is_in_flight = RwSignal::new(false);
    let last_request = StoredValue::new(None);
    Effect::new(move || {
        let request = build_query().map(|query| (session.analysis.target.get(), query));
        if is_in_flight.get() || last_request.get_value() == request {
            return;
        }
        last_request.set_value(request.clone());
        let Some((target, query)) = request else {
            return response.set(None);
        };
        is_in_flight.set(true);
        spawn_local(async move {
            response.try_set(
                client::send_request(InspectDesign { target, query })
                    .await
                    .unwrap_or(None),
            );
            is_in_flight.try_set(false);
        });
    });
    response
}

#[component]
fn ItemsTable(items: ItemTable) -> AnyView {
    let caption = match items.is_projected {
        _ if items.rows.is_empty() => {
            return render_paragraph("hint", render_text(t!("items-none")));
        }
        true => t!("items-new"),
        false => t!(
            "items-shown",
            shown = items.rows.len(),
            n = items.total_count
        ),
    };
    let headings: Vec<String> = std::iter::once(t!("sort-key"))
        .chain(items.fields)
        .collect();
    let column_count = headings.len();
    let table_view = render_table(
        &t!("column-items"),
        ChartTable {
            headings,
            rows: items.rows,
        },
        column_count,
    );
    crate::components::render_div(
        "items",
        vec![render_paragraph("hint", render_text(caption)), table_view],
    )
}
