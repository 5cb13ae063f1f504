//! The result pane: the verdict, and under it the selected tab. Only that tab is rendered.
//!
//! To add a tab, add a `ResultTab` variant and handle it in the three `match` expressions here.

use super::layout::use_layout;
use super::render_content_if_analyzed;
use crate::components::*;
use crate::pages::results;
use crate::state::{ResultTab, Session, use_session};
use keyheat_workbench::metrics::get_live_design;
use leptos::prelude::*;
use std::sync::Arc;

fn render_tab_label(tab: ResultTab) -> AnyView {
    match tab {
        ResultTab::Distribution => render_text(t!("tab-distribution")),
        ResultTab::Timeline => render_text(t!("tab-timeline")),
        ResultTab::AccessPatterns => render_text(t!("tab-access-patterns")),
        ResultTab::Items => render_text(t!("tab-items")),
        ResultTab::Entities => render_text(t!("tab-entities")),
        ResultTab::Cost => render_text(t!("tab-cost")),
        ResultTab::Forecast => render_text(t!("forecast-title")),
        ResultTab::Metrics => render_text(t!("metrics-tab")),
        ResultTab::Findings => view! { {t!("tab-findings")}<results::FindingCount /> }.into_any(),
        ResultTab::Search => render_text(t!("find-design")),
    }
}

fn is_tab_available(session: &Session, tab: ResultTab, has_sidebar: bool) -> bool {
    let scenario = session.editor.scenario.get();
    let scenario = scenario.as_deref();
    let has_design = scenario.is_none_or(|scenario| !scenario.designs.is_empty());
    let has_traffic = scenario.is_none_or(|scenario| !scenario.inputs.access_patterns.is_empty());
    match tab {
        ResultTab::Distribution | ResultTab::Items | ResultTab::Cost => has_design,
        ResultTab::Timeline | ResultTab::AccessPatterns | ResultTab::Forecast => {
            has_design && has_traffic
        }
        ResultTab::Entities => {
            has_design && scenario.is_some_and(|scenario| scenario.inputs.entities.len() > 1)
        }
        ResultTab::Metrics => scenario.is_none_or(|scenario| get_live_design(scenario).is_ok()),
        ResultTab::Findings => has_design && !has_sidebar,
        ResultTab::Search => true,
    }
}

fn render_findings() -> AnyView {
    view! { <results::FindingsCard /><results::FixesCard /> }.into_any()
}

/// Without a design this is the only tab, so it also has the entity diagram.
fn render_search(session: &'static Session) -> AnyView {
    let has_diagram = move || {
        let scenario = session.editor.scenario.get();
        scenario.is_some_and(|scenario| {
            scenario.designs.is_empty() && scenario.inputs.entities.len() > 1
        })
    };
    view! {
        <results::SearchCard />
        {render_if(has_diagram, || view! { <results::EntitiesCard /> }.into_any())}
    }
    .into_any()
}

fn render_tab_content(session: &'static Session, tab: ResultTab) -> AnyView {
    let render_cards: fn() -> AnyView = match tab {
        ResultTab::Distribution => || {
            view! {
                <results::LoadCard />
                <results::PrefixesCard />
                <results::TopKeysCard />
                <results::KeyDistributionCard />
                <results::TradeOffs />
            }
            .into_any()
        },
        ResultTab::Timeline => || {
            view! {
                <results::DemandCard has_access_switch=true />
                <results::HeatMapCard />
                <results::LoadCard />
            }
            .into_any()
        },
        ResultTab::AccessPatterns => {
            || view! { <results::OperationsCard has_items_tab=true /> }.into_any()
        }
        ResultTab::Items => || view! { <results::ItemsCard /> }.into_any(),
        ResultTab::Cost => || view! { <results::CostCard /> }.into_any(),
        ResultTab::Forecast => || view! { <results::ForecastCard /> }.into_any(),
        ResultTab::Metrics => || view! { <results::MetricsCards /> }.into_any(),
        ResultTab::Findings => render_findings,
        ResultTab::Entities => return view! { <results::EntitiesCard /> }.into_any(),
        ResultTab::Search => return render_search(session),
    };
    render_content_if_analyzed(session, render_cards)
}

#[component]
fn ResultTabs() -> AnyView {
    let session = use_session();
    let has_sidebar = use_layout().has_sidebar;
    let names = Memo::new(move |_| {
        let tabs = ResultTab::ALL.into_iter();
        tabs.filter(|tab| is_tab_available(session, *tab, has_sidebar.get()))
            .map(|tab| tab.as_str().to_owned())
            .collect::<Vec<_>>()
    });
    let selected_name = Memo::new(move |_| {
        let name = session.selection.tab.get().as_str().to_owned();
        names.with(|names| match names.contains(&name) {
            true => name,
            false => names[0].clone(),
        })
    });
    view! {
        <Tabs
            label=t!("results")
            names=names.into()
            selected_name=selected_name.into()
            on_select=Arc::new(move |name| session.selection.tab.set(ResultTab::from_name(name)))
            render_label=Arc::new(|name| render_tab_label(ResultTab::from_name(name)))
            render_panel=Arc::new(move |name| render_tab_content(session, ResultTab::from_name(name)))
        />
    }
    .into_any()
}

#[component]
pub fn ResultPane() -> AnyView {
    let session = use_session();
    let has_sidebar = use_layout().has_sidebar;
    let sidebar = render_if(
        move || has_sidebar.get() && session.analysis.has_result(),
        || {
            view! { <aside class="sidebar" tabindex="0" aria-label=t!("tab-findings")>{render_findings()}</aside> }.into_any()
        },
    );
    view! {
        <div class="result-pane">
            <results::VerdictCard has_rate_form=true />
            <ResultTabs />
        </div>
        {sidebar}
    }
    .into_any()
}
