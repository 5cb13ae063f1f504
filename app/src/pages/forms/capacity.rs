//! Capacity forms: a table's throughput and other settings, or a bucket's.

use super::bucket::render_bucket_fields;
use super::controls::{Control, LIST, NUMBER, PERCENT, Widget, render_controls, switch_variant};
use super::design::{DesignLayout, get_design_layout};
use super::field::{FormField, render_edit_button, render_section_diagnostic};
use super::get_design_path;
use super::path::{FormPath, render_rows};
use super::schedule::render_schedule;
use crate::components::*;
use crate::localization::format_message;
use crate::state::{Session, use_session};
use keyheat_messages::message_id;
use keyheat_scenario::schema::{autoscale, bucket, capacity, named_table, table, tables};
use keyheat_scenario::{
    Autoscale, Capacity, CapacityMode, Literal, ScenarioPath, ServiceDesign, StreamView,
    TableClass, limits,
};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

/// The console's default for a provisioned table.
const MIN_CAPACITY_UNITS: f64 = 5.0;
const UNIT_KEYS: [&str; 2] = [capacity::READ.key, capacity::WRITE.key];

/// Returns the capacity of which `peak` is auto scaling's default target utilization, rounded up to
/// two significant digits.
fn add_margin(peak: f64) -> f64 {
    let units = (peak / Autoscale::DEFAULT_TARGET).round();
    let mut step = 1.0;
    while units / step > 100.0 {
        step *= 10.0;
    }
    ((units / step).ceil() * step).clamp(MIN_CAPACITY_UNITS, limits::CAPACITY)
}

/// Returns the highest demand, as `[read, write]`, of the stores to which the capacity of the table or
/// index at `owner_path` applies.
fn compute_peak_demand(session: &Session, owner_path: &ScenarioPath) -> [f64; 2] {
    let document = session.editor.read_document();
    let result = session.analysis.result.get();
    let charts = result.iter().flat_map(|result| &result.charts.stores);
    let mut peaks = [0.0; 2];
    for (path, chart) in document
        .list_store_paths(&get_design_path(session))
        .iter()
        .zip(charts)
    {
        let is_inherited =
            path.is_within(owner_path) && document.get(&path.join(table::CAPACITY.key)).is_none();
        for frame in chart
            .frames
            .iter()
            .filter(|_| path == owner_path || is_inherited)
        {
            for (access_index, peak) in peaks.iter_mut().enumerate() {
                let demand: f64 = frame
                    .bars
                    .iter()
                    .map(|bar| f64::from(bar.offered[access_index]))
                    .sum();
                *peak = demand.max(*peak);
            }
        }
    }
    peaks
}

fn get_mode(session: &Session, capacity_path: &ScenarioPath) -> CapacityMode {
    let name = session
        .editor
        .get_text(&capacity_path.join(capacity::MODE.key));
    name.parse().unwrap_or(CapacityMode::OnDemand)
}

fn build_default_capacity(
    session: &Session,
    owner_path: &ScenarioPath,
    mode: CapacityMode,
) -> Literal {
    match mode {
        CapacityMode::OnDemand => Capacity::default(),
        CapacityMode::Provisioned => Capacity::Provisioned {
            units: compute_peak_demand(session, owner_path).map(add_margin),
            autoscale: None,
        },
    }
    .to_literal()
}

/// Returns a capacity for the GSI at `index_path`, in its table's mode.
pub fn build_index_capacity(session: &Session, index_path: &ScenarioPath) -> Literal {
    let table_capacity_path = index_path
        .get_parent()
        .get_parent()
        .join(table::CAPACITY.key);
    build_default_capacity(session, index_path, get_mode(session, &table_capacity_path))
}

/// Sets the mode of the table or index at `owner_path`, and of its GSIs that have their own capacity,
/// because AWS has one mode for all of them.
fn set_mode(
    session: &Session,
    edit: &mut CompoundEdit,
    owner_path: &ScenarioPath,
    mode: CapacityMode,
) {
    let path = owner_path.join(table::CAPACITY.key);
    let indexes = (Some(get_mode(session, &path) as usize), mode as usize);
    edit.set_value(&path.join(capacity::MODE.key), mode.as_str().into());
    let defaults = build_default_capacity(session, owner_path, mode);
    switch_variant(
        session,
        edit,
        &path,
        &list_throughput_controls(),
        indexes,
        defaults,
    );
    for index_path in edit
        .document
        .list_child_paths(&owner_path.join(table::INDEX.key))
    {
        if edit
            .document
            .get(&index_path.join(table::CAPACITY.key))
            .is_some()
        {
            set_mode(session, edit, &index_path, mode);
        }
    }
}

/// Renders the peak demand, and a button that provisions for it if the capacity is below it.
fn render_peak_demand(path: FormPath) -> AnyView {
    let session = use_session();
    let peaks =
        Memo::new(move |_| compute_peak_demand(session, &path.get().get_parent()).map(f64::round));
    let description = render_dynamic(move || {
        let [read, write] = peaks.get();
        render_text(t!("peak-demand", write = write, read = read) + " ")
    });
    let is_below_peak = move || {
        let get_units = |key| {
            session
                .editor
                .get_text(&path.get_child(key))
                .parse()
                .unwrap_or(0.0)
        };
        UNIT_KEYS
            .into_iter()
            .zip(peaks.get())
            .any(|(key, peak)| get_units(key) <= peak)
    };
    let button = render_if(is_below_peak, move || {
        render_edit_button(
            "quiet",
            message_id!("provision-for-peak"),
            path,
            |session, edit, path| {
                for (key, peak) in UNIT_KEYS
                    .into_iter()
                    .zip(compute_peak_demand(session, &path.get_parent()))
                {
                    edit.set_value(&path.join(key), add_margin(peak).into());
                }
            },
        )
    });
    render_paragraph("hint wide", render_fragment([description, button]))
}

/// Renders a check box that adds the section at `path` as `default` or removes it, and the section's
/// controls.
pub fn render_optional_section(
    field: FormField,
    path: FormPath,
    default: &'static str,
    list_controls: fn() -> Vec<Control>,
) -> AnyView {
    let session = use_session();
    let is_enabled = move || {
        session
            .editor
            .get_literal(&path.get())
            .is_some_and(|value| value != Literal::Flag(false))
    };
    render_fragment([
        field.render_toggle(false, Box::new(move || Literal::from_input(default))),
        render_if(is_enabled, move || {
            render_controls(path, None, list_controls())
        }),
    ])
}

fn render_auto_scaling(field: FormField, path: FormPath) -> AnyView {
    let section = render_optional_section(
        field,
        path.join(capacity::AUTOSCALE.key),
        "{ target = 0.7 }",
        || {
            vec![
                Control::new(&autoscale::MIN_WRITE, message_id!("min-write"), NUMBER)
                    .with_placeholder(&t!("as-provisioned")),
                Control::new(&autoscale::MIN_READ, message_id!("min-read"), NUMBER)
                    .with_placeholder(&t!("as-provisioned")),
                Control::new(&autoscale::MAX_WRITE, message_id!("max-write"), NUMBER)
                    .with_placeholder(&t!("table-quota")),
                Control::new(&autoscale::MAX_READ, message_id!("max-read"), NUMBER)
                    .with_placeholder(&t!("table-quota")),
                Control::new(&autoscale::TARGET, message_id!("autoscale-target"), PERCENT)
                    .with_placeholder("70%"),
                Control::new(
                    &autoscale::SCHEDULE,
                    message_id!("scaling-schedule"),
                    Widget::Custom(render_schedule),
                ),
            ]
        },
    );
    render_fragment([render_peak_demand(path), section])
}

fn list_throughput_controls() -> Vec<Control> {
    let none = t!("none");
    vec![
        Control::new(&capacity::WARM_WRITE, message_id!("warm-write"), NUMBER)
            .with_placeholder("4,000"),
        Control::new(&capacity::WARM_READ, message_id!("warm-read"), NUMBER)
            .with_placeholder("12,000"),
        Control::new(
            &capacity::MAX_WRITE,
            message_id!("max-write-request-units"),
            NUMBER,
        )
        .with_placeholder(&none),
        Control::new(
            &capacity::MAX_READ,
            message_id!("max-read-request-units"),
            NUMBER,
        )
        .with_placeholder(&none),
        Control::new(&capacity::WRITE, message_id!("wcu"), NUMBER),
        Control::new(&capacity::READ, message_id!("rcu"), NUMBER),
        Control::new(
            &capacity::AUTOSCALE,
            message_id!("autoscale"),
            Widget::Custom(render_auto_scaling),
        ),
    ]
}

pub fn render_throughput_fields(path: FormPath) -> AnyView {
    let session = use_session();
    let handle_change = move |edit: &mut CompoundEdit, name: &str| {
        if let Ok(mode) = name.parse() {
            set_mode(session, edit, &path.get().get_parent(), mode);
        }
    };
    render_fragment([
        FormField::new(path.join(capacity::MODE.key), message_id!("mode"))
            .with_full_width()
            .render_select_with_handler(
                Box::new(|| list_options!(CapacityMode::ALL)),
                Box::new(handle_change),
            ),
        render_keyed(
            move || get_mode(session, &path.get()),
            move |mode| render_controls(path, Some(mode as usize), list_throughput_controls()),
        ),
    ])
}

fn render_stream_select(field: FormField, table_path: FormPath) -> AnyView {
    let session = use_session();
    let path = table_path.join(table::STREAM.key);
    let selected_name = Signal::derive(move || match session.editor.get_literal(&path.get()) {
        Some(Literal::Flag(true)) => StreamView::NewAndOldImages.as_str().to_owned(),
        Some(Literal::Flag(false)) | None => String::new(),
        Some(value) => value.to_plain_text(),
    });
    let list_options = || {
        let views = StreamView::ALL
            .iter()
            .map(|view| (view.as_str().to_owned(), view.get_api_name().to_owned()));
        std::iter::once((String::new(), t!("none")))
            .chain(views)
            .collect()
    };
    let set_stream =
        move |edit: &mut CompoundEdit, name: &str| edit.set_optional_text(&path.get(), name);
    field.render_controlled_select(Box::new(list_options), selected_name, Box::new(set_stream))
}

fn render_table_fields(path: FormPath) -> AnyView {
    let capacity = path.join(table::CAPACITY.key);
    let controls = vec![
        Control::new(
            &table::CLASS,
            message_id!("table-class"),
            Widget::Select(|_, _| list_options!(TableClass::ALL)),
        )
        .with_full_width(),
        Control::new(&table::REPLICAS, message_id!("table-replicas"), LIST)
            .with_placeholder("eu-west-1, ap-northeast-2")
            .mark_rare(),
        Control::new(
            &table::STREAM,
            message_id!("table-stream"),
            Widget::Custom(render_stream_select),
        )
        .with_full_width()
        .mark_rare(),
        Control::new(&table::PITR, message_id!("table-pitr"), Widget::CheckBox).mark_rare(),
        Control::new(
            &table::LOCKED,
            message_id!("table-locked"),
            Widget::CheckBox,
        )
        .mark_rare(),
    ];
    render_div(
        "grid",
        vec![
            render_section_diagnostic(capacity),
            render_throughput_fields(capacity),
            render_controls(path, None, controls),
        ],
    )
}

fn render_named_table_fields(path: FormPath) -> AnyView {
    let session = use_session();
    let name = render_dynamic(move || {
        render_text(
            session
                .editor
                .get_text(&path.get_child(named_table::NAME.key)),
        )
    });
    view! { <fieldset class="table-capacity"><legend>{name}</legend>{render_table_fields(path)}</fieldset> }.into_any()
}

fn describe_capacity(capacity: &Capacity) -> String {
    match *capacity {
        Capacity::OnDemand {
            warm: [_, Some(writes)],
            ..
        } => t!("capacity-warm", n = writes),
        Capacity::OnDemand { .. } => t!("mode-on-demand"),
        Capacity::Provisioned { units, .. } => {
            t!("capacity-provisioned", write = units[1], read = units[0])
        }
    }
}

fn render_capacity_title(session: &Session) -> AnyView {
    let scenario = session.editor.scenario.get();
    let design = scenario
        .as_ref()
        .and_then(|scenario| scenario.designs.get(session.selection.design_index.get()));
    let (title, summary) = match design.map(|design| &design.service) {
        None => (t!("capacity"), String::new()),
        Some(ServiceDesign::Bucket(bucket)) => {
            (t!("bucket"), format_message(&bucket.class.get_label()))
        }
        Some(ServiceDesign::Tables(tables)) => {
            let mut descriptions: Vec<String> = tables
                .iter()
                .map(|table| describe_capacity(&table.capacity))
                .collect();
            descriptions.dedup();
            (t!("capacity"), descriptions.join(", "))
        }
    };
    render_collapsible_title(render_text(title), render_text(summary))
}

/// Whether `path` is within a property of a table or bucket that the capacity card edits.
fn is_capacity_path(session: &Session, path: &ScenarioPath) -> bool {
    let keys = [
        table::CAPACITY.key,
        table::CLASS.key,
        table::REPLICAS.key,
        table::STREAM.key,
        table::PITR.key,
        table::LOCKED.key,
        bucket::FILES.key,
        bucket::TRANSITION.key,
        bucket::WARM.key,
    ];
    let table_paths = session
        .editor
        .read_document()
        .list_table_paths(&get_design_path(session));
    table_paths
        .iter()
        .any(|table_path| keys.iter().any(|key| path.is_within(&table_path.join(key))))
}

#[component]
pub fn CapacityCard() -> AnyView {
    let session = use_session();
    let path = FormPath::derive(move || get_design_path(session));
    let get_layout = move || match get_design_layout(session) {
        Some(DesignLayout::Files) => Some(DesignLayout::Objects),
        layout => layout,
    };
    let render_form = move |layout| {
        let fields = match layout {
            None => return render_paragraph("hint", render_text(t!("capacity-needs-design"))),
            Some(DesignLayout::Objects | DesignLayout::Files) => return render_bucket_fields(path),
            Some(DesignLayout::OneTable) => render_table_fields(path),
            Some(DesignLayout::NamedTables) => {
                render_rows(path.join(tables::TABLE.key), render_named_table_fields)
            }
        };
        render_div(
            "stack",
            vec![
                fields,
                render_paragraph("hint", render_text(t!("capacity-hint"))),
            ],
        )
    };
    let has_target = Memo::new(move |_| {
        super::list_target_paths(session)
            .iter()
            .any(|path| is_capacity_path(session, path))
    });
    view! {
        <Collapsible
            class="card fold-card"
            summary=render_dynamic(move || render_capacity_title(session))
            should_expand=has_target
            body=Box::new(move || render_keyed(get_layout, render_form))
        />
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peak_is_at_most_70_percent_of_the_capacity() {
        assert_eq!(
            [0.0, 70.0, 500.0, 3000.0, 1e9].map(add_margin),
            [5.0, 100.0, 720.0, 4300.0, 1e7]
        );
    }
}
