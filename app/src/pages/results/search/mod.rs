//! Find a design: the invitation, the search's progress, and the designs that it finds.

mod found_design;
mod state;

pub use state::provide_search_state;

use crate::components::*;
use crate::state::use_session;
use found_design::FoundDesign;
use keyheat_advisor::Recommendation;
use leptos::prelude::*;
use state::use_search_state;
use std::sync::Arc;

/// One button starts and cancels the search, so that it retains the focus.
#[component]
fn SearchControl() -> AnyView {
    let state = use_search_state();
    let toggle_search = move |_| match state.is_running.get_untracked() {
        true => state.cancel_search(),
        false => state.start_search(),
    };
    let format_label = move || match state.is_running.get() {
        true => t!("cancel"),
        false => t!("search"),
    };
    let is_first_search =
        move || !state.is_running.get() && state.recommendations.with(Option::is_none);
    let progress = render_if(
        move || state.is_running.get(),
        move || {
            view! { <ProgressBar label=t!("search") fraction=state.completed_fraction.into() /> }
                .into_any()
        },
    );
    view! {
        <div class="row">
            <button type="button" class:primary=is_first_search on:click=toggle_search>{format_label}</button>
            {progress}
        </div>
    }
    .into_any()
}

/// A design is rendered again only if a step of the search replaces it.
#[component]
fn SearchResults() -> AnyView {
    let session = use_session();
    let recommendations = use_search_state().recommendations;
    let ranks = Signal::derive(move || {
        let count = recommendations.with(|designs| designs.as_ref().map_or(0, Vec::len));
        (0..count).map(|rank| rank.to_string()).collect()
    });
    let render_design = move |rank: String| {
        let rank = rank.parse().unwrap_or(0);
        render_keyed(
            move || recommendations.with(|designs| designs.as_ref()?.get(rank).cloned()),
            move |design: Option<Recommendation>| {
                render_fragment(
                    design.map(|design| view! { <FoundDesign design rank /> }.into_any()),
                )
            },
        )
    };
    let format_status = move || match recommendations.with(|designs| designs.as_ref().map(Vec::len))
    {
        None => String::new(),
        Some(0) if session.editor.list_designs().is_empty() => t!("found-nothing"),
        Some(0) => t!("found-no-improvement"),
        Some(count) => t!("found-count", n = count),
    };
    view! {
        <p role="status">{format_status}</p>
        <KeyedList keys=ranks render_row=Arc::new(render_design) />
    }
    .into_any()
}

#[component]
pub fn SearchCard() -> AnyView {
    let session = use_session();
    let introduction = render_dynamic(move || {
        let Some(scenario) = session.editor.scenario.get() else {
            return render_empty();
        };
        render_terms(&t!(
            "search-invitation",
            entities = scenario.inputs.entities.len(),
            patterns = scenario.inputs.access_patterns.len()
        ))
    });
    view! {
        <Card id="search" title=t!("find-design")>
            <p class="lead">{introduction}</p>
            <SearchControl />
            <SearchResults />
        </Card>
    }
    .into_any()
}
