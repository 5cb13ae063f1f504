//! The tabs of the designs, and the menu that adds one.

use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_scenario::schema::{self, root};
use keyheat_scenario::{Design, Literal, ScenarioPath};
use leptos::prelude::*;
use std::sync::Arc;

#[component]
fn DesignTab(design_index: usize) -> AnyView {
    let session = use_session();
    let name = Memo::new(move |_| {
        let get_raw_name = || {
            session.editor.get_text(
                &ScenarioPath::from_key(root::DESIGN.key)
                    .join(design_index)
                    .join(schema::design::NAME.key),
            )
        };
        session
            .editor
            .list_designs()
            .get(design_index)
            .map_or_else(get_raw_name, |design| design.name.clone())
    });
    let get_verdict = move || {
        let is_analyzed = session
            .analysis
            .target
            .with(|target| target.design_index == design_index)
            && session.selection.design_index.get() == design_index;
        let analysis = if is_analyzed {
            session.analysis.result.get()?
        } else {
            session.analysis.get_design_result(&name.get())?.ok()?
        };
        Some((analysis.report.verdict, analysis.report.is_wasteful()))
    };
    let icon = render_keyed(get_verdict, |verdict| {
        verdict.map_or(
            render_span("mark", render_text("·")),
            |(verdict, is_wasteful)| view! { <VerdictIcon verdict is_wasteful /> }.into_any(),
        )
    });
    view! {
        <ToggleButton
            label=render_fragment([icon, render_dynamic(move || render_text(name.get()))])
            is_pressed=Signal::derive(move || session.selection.design_index.get() == design_index)
            on_click=move || session.selection.select_design(design_index)
        />
    }
    .into_any()
}

/// Adds a DynamoDB design (`key` is `pk`) or an S3 design (`key` is `key`), keyed on the field with
/// the highest cardinality.
fn add_default_design(session: &Session, key: &str) {
    let data = session.analysis.data_summaries.get_untracked();
    let build_template = |summary: &keyheat_engine::report::DataSummary| {
        let field = summary
            .find_shard_source_field()
            .or(summary.fields.first().map(|field| field.name.as_str()))
            .unwrap_or_default();
        Literal::Text(format!(
            "{{{}}}",
            keyheat_engine::keys::syntax::quote_field(field)
        ))
    };
    let template = match data.as_slice() {
        [summary] => build_template(summary),
        summaries => Literal::Table(
            summaries
                .iter()
                .map(|summary| (summary.name.clone(), build_template(summary)))
                .collect(),
        ),
    };
    let name = Design::generate_unique_name(
        if key == schema::bucket::KEY.key {
            "S3"
        } else {
            "DynamoDB"
        },
        &untrack(|| session.editor.list_designs()),
    );
    session.add_design(Literal::from_entries(vec![
        (schema::design::NAME.key, Some(Literal::Text(name))),
        (key, Some(template)),
    ]));
}

fn duplicate_design(session: &Session) {
    let designs = untrack(|| session.editor.list_designs());
    if let Some(design) = designs.get(session.selection.design_index.get_untracked()) {
        session.add_design(
            Design {
                name: Design::generate_unique_name(&design.name, &designs),
                ..design.clone()
            }
            .to_literal(),
        );
    }
}

#[component]
pub fn DesignTabs() -> AnyView {
    let session = use_session();
    let keys = Signal::derive(move || {
        session
            .editor
            .list_child_keys(&ScenarioPath::from_key(root::DESIGN.key))
    });
    let render_tab =
        |key: String| view! { <DesignTab design_index=key.parse().unwrap_or(0) /> }.into_any();
    view! { <KeyedList keys render_row=Arc::new(render_tab) /> }.into_any()
}

#[component]
pub fn DesignToolbar() -> AnyView {
    let session = use_session();
    let is_menu_open = RwSignal::new(false);
    let design_count = Memo::new(move |_| {
        session
            .editor
            .list_child_keys(&ScenarioPath::from_key(root::DESIGN.key))
            .len()
    });
    let render_add_button = move |label: String, add_design: fn(&Session)| {
        view! {
            <Button
                label
                on_click={move || {
                    is_menu_open.set(false);
                    add_design(session);
                }}
            />
        }
        .into_any()
    };
    let render_menu = move || {
        let copy_button = if design_count.get() > 0 {
            render_add_button(t!("add-copy"), duplicate_design)
        } else {
            render_empty()
        };
        let table_button = render_add_button(t!("add-table"), |session| {
            add_default_design(session, schema::table::PK.key)
        });
        let bucket_button = render_add_button(t!("add-bucket"), |session| {
            add_default_design(session, schema::bucket::KEY.key)
        });
        render_div(
            "row add-design",
            vec![copy_button, table_button, bucket_button],
        )
    };
    let menu_button = view! {
        <Button
            class="pill"
            label=t!("add-design")
            on_click=move || is_menu_open.update(|is_menu_open| *is_menu_open = !*is_menu_open)
        />
    }
    .into_any();
    view! {
        <div class="tabs">
            <DesignTabs />
            {menu_button}
        </div>
        {render_if(
            move || is_menu_open.get() || design_count.get() == 0,
            render_menu,
        )}
    }
    .into_any()
}
