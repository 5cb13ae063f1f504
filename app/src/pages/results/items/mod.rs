//! The item view: sample items, grouped by partition key and in sort order, with those that the
//! selected access pattern reads, returns or writes.

mod table;

use super::load::StoreSwitch;
use super::request::render_requests;
use super::track_inspection;
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_engine::plan::Service;
use keyheat_engine::report::{Inspection, InspectionQuery};
use keyheat_units::{AccessPatternId, StoreId};
use leptos::prelude::*;
use std::sync::Arc;
use table::render_item_table;

fn list_pattern_names(session: &Session) -> Vec<String> {
    let analysis = session.analysis.result.get();
    let patterns = analysis
        .iter()
        .flat_map(|analysis| &analysis.report.traffic);
    patterns.map(|pattern| pattern.name.clone()).collect()
}

fn find_selected_pattern(session: &Session) -> Option<AccessPatternId> {
    let name = session.selection.access_pattern.get()?;
    let index = list_pattern_names(session)
        .iter()
        .position(|other| *other == name);
    index.map(AccessPatternId::new)
}

#[component]
fn PatternSelect() -> AnyView {
    let session = use_session();
    let selected_name = session.selection.access_pattern;
    let render_option = move |name: String| {
        let option_name = Some(name.clone());
        view! { <option value=name.clone() prop:selected=move || selected_name.get() == option_name>{name.clone()}</option> }.into_any()
    };
    let handle_change = move |event| {
        selected_name.set(Some(event_target_value(&event)).filter(|name| !name.is_empty()))
    };
    view! {
        <select aria-label=t!("highlight-pattern") on:change=handle_change>
            <option value="">{t!("highlight-nothing")}</option>
            <KeyedList keys=Signal::derive(move || list_pattern_names(session)) render_row=Arc::new(render_option) />
        </select>
    }
    .into_any()
}

fn render_item_view(session: &Session, response: Option<Inspection>) -> AnyView {
    let (Some(Inspection::ItemView(_, view)), Some(analysis)) =
        (response, session.analysis.result.get())
    else {
        return render_paragraph("about working", render_text(t!("working")));
    };
    let key_headings = match analysis.charts.service {
        Service::DynamoDb => [t!("partition-key"), t!("sort-key")],
        Service::S3 => [t!("column-prefix"), t!("name")],
    };
    let request = view.request.as_deref().map(render_requests);
    render_fragment(
        request
            .into_iter()
            .chain([render_item_table(view, key_headings)]),
    )
}

#[component]
pub fn ItemsCard() -> AnyView {
    let session = use_session();
    let access_pattern = Memo::new(move |_| find_selected_pattern(session));
    let store_count = Memo::new(move |_| {
        session
            .analysis
            .result
            .get()
            .map_or(0, |analysis| analysis.report.stores.len())
    });
    // `None` follows the access pattern to the store that serves it.
    let store_index = RwSignal::new(None::<usize>);
    Effect::watch(
        move || (access_pattern.track(), store_count.track()),
        move |_, _, _| store_index.set(None),
        false,
    );
    let response = track_inspection(session, move || {
        Some(InspectionQuery::ItemView {
            store: store_index.get().map(StoreId::new),
            access_pattern: access_pattern.get(),
        })
    });
    let displayed_index = Signal::derive(move || {
        response.with(|response| match response {
            Some(Inspection::ItemView(store, _)) => Some(store.index()),
            _ => None,
        })
    });
    let toolbar = render_if(
        move || !list_pattern_names(session).is_empty(),
        || view! { <PatternSelect /> }.into_any(),
    );
    view! {
        <Card id="items" title=t!("sample-items") toolbar>
            <StoreSwitch selected=displayed_index selection=store_index has_replicas=false />
            {render_keyed(move || response.get(), move |response| render_item_view(session, response))}
        </Card>
    }
    .into_any()
}
