//! The size, cost and verdict of each month. The worker simulates later months only while this card
//! is displayed.

use crate::components::*;
use crate::localization::render_message;
use crate::protocol::{AnalysisTarget, SimulateForecast};
use crate::state::{Session, use_session};
use crate::worker::client;
use keyheat_chart::ChartOptions;
use keyheat_engine::assess::Forecast;
use keyheat_messages::formatting::{format_bytes, format_dollars};
use keyheat_messages::{MessageId, message_id};
use leptos::prelude::*;
use leptos::task::spawn_local;

const LEGEND: &[(&str, MessageId)] = &[
    ("swatch cool", message_id!("column-size")),
    ("swatch amber", message_id!("forecast-legend-risky")),
    ("swatch hatch", message_id!("forecast-legend-failing")),
    ("swatch line accent", message_id!("forecast-cost")),
];

/// Tracks the forecast of the displayed result, and replaces it with the simulated one when that
/// arrives. At most one request is in flight.
fn track_forecast(session: &'static Session) -> Memo<Option<Forecast>> {
    let response = RwSignal::new(None::<(AnalysisTarget, Option<Forecast>)>);
    let is_in_flight = StoredValue::new(false);
    let get_initial = move || Some(session.analysis.result.get()?.report.forecast.clone());
    let get_response = move || {
        let target = session.analysis.target.get();
        response.get().filter(|(requested, _)| *requested == target)
    };
    Effect::new(move || {
        let is_needed = get_initial().is_some_and(|forecast| !forecast.is_complete);
        if get_response().is_some() || !is_needed || is_in_flight.get_value() {
            return;
        }
        is_in_flight.set_value(true);
        let target = session.analysis.target.get();
        spawn_local(async move {
            let forecast = client::send_request(SimulateForecast(target.clone())).await;
            is_in_flight.try_set_value(false);
            response.try_set(Some((target, forecast.ok())));
        });
    });
    Memo::new(move |_| (get_response().and_then(|(_, forecast)| forecast)).or_else(get_initial))
}

fn render_conclusion(forecast: &Forecast) -> AnyView {
    let last_month = forecast.months.len() - 1;
    let [first, last] = [0, last_month].map(|month| &forecast.months[month]);
    let change = match forecast.has_changes() {
        true => t!(
            "forecast-change",
            month = last_month,
            size = format_bytes(first.bytes.0),
            final_size = format_bytes(last.bytes.0),
            cost = format_dollars(first.monthly_cost.0),
            final_cost = format_dollars(last.monthly_cost.0)
        ),
        false => t!("forecast-constant"),
    };
    render_fragment([
        render_paragraph("strong", render_message(&forecast.get_summary())),
        render_paragraph("", render_text(change)),
    ])
}

#[component]
pub fn ForecastCard() -> AnyView {
    let forecast = track_forecast(use_session());
    let draw_chart = move |options: ChartOptions| {
        Some(keyheat_chart::render_forecast_chart(
            options,
            &forecast.get()?,
        ))
    };
    let conclusion =
        render_dynamic(move || render_fragment(forecast.get().as_ref().map(render_conclusion)));
    view! {
        <Card id="forecast" title=t!("forecast-title") subtitle=render_text(t!("forecast-about"))>
            <div aria-live="polite">{conclusion}</div>
            <Chart name=t!("forecast-title") height=240 draw=draw_chart legend=LEGEND />
            {render_paragraph("hint", render_text(t!("forecast-assumptions")))}
        </Card>
    }
    .into_any()
}
