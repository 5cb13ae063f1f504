//! Controls for an access pattern's rate: the slider and the shape.

use super::field::{FormField, build_select_option};
use super::operation::get_operation;
use super::path::FormPath;
use crate::components::*;
use crate::localization::format_message;
use crate::state::{Session, use_session};
use keyheat_messages::{message_id, msg};
use keyheat_scenario::quantity;
use keyheat_scenario::schema::{root, traffic};
use keyheat_scenario::{InputFormat, Literal, OperationKind, RateCurve, RateShape, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

/// The rate slider is logarithmic, from 1 to 1,000,000 operations per second.
const STEPS_PER_DECADE: f64 = 40.0;
const SLIDER_STEPS: u32 = 240;
const CUSTOM_SHAPE: &str = "own";
const SCHEDULED_SHAPE: &str = "scheduled";
/// Operations per second of a new access pattern.
pub const DEFAULT_RATE: f64 = 100.0;

/// Returns the rate of the access pattern at `path` and the run duration, from the last valid
/// scenario.
fn get_rate_and_duration(session: &Session, path: &ScenarioPath) -> Option<(RateCurve, f64)> {
    let inputs = &session.editor.scenario.get()?.inputs;
    Some((
        inputs
            .access_patterns
            .iter()
            .find(|access_pattern| access_pattern.path == *path)?
            .rate
            .clone(),
        inputs.duration,
    ))
}

fn compute_peak_rate(rate: &RateCurve) -> f64 {
    rate.points
        .iter()
        .map(|(_, rate)| *rate)
        .fold(0.0, f64::max)
}

/// Returns the rate of the access pattern at `path`. While the scenario has an error, a constant rate
/// is read from the document.
fn get_rate(session: &Session, path: &ScenarioPath) -> RateCurve {
    match session.editor.get_literal(&path.join(traffic::RATE.key)) {
        Some(Literal::Number(rate)) => RateCurve::from_constant(rate),
        _ => get_rate_and_duration(session, path).unwrap_or_default().0,
    }
}

pub fn describe_rate(session: &Session, path: &ScenarioPath) -> String {
    if is_scheduled(session, path) {
        return t!(
            "rate-interval",
            interval = session.editor.get_text(&path.join(traffic::EVERY.key))
        );
    }
    let rate = get_rate(session, path);
    match (rate.points.len(), compute_peak_rate(&rate)) {
        (0, _) => String::new(),
        (1, peak) => format_message(&keyheat_messages::formatting::format_rate(peak)),
        (_, peak) => t!("peak-rate", n = peak),
    }
}

#[component]
pub fn RateSlider(path: FormPath, name: String) -> AnyView {
    let session = use_session();
    let rate = Memo::new(move |_| get_rate(session, &path.get()));
    let set_rate = move |step: f64| {
        let unit = 10f64.powf((step / STEPS_PER_DECADE).floor() - 1.0).max(1.0);
        let peak = (10f64.powf(step / STEPS_PER_DECADE) / unit).round() * unit;
        let rate = rate.get_untracked();
        let is_curve = rate.points.len() > 1 && compute_peak_rate(&rate) > 0.0;
        let value = if is_curve {
            RateShape::encode_scaled_points(&rate.points, peak / compute_peak_rate(&rate))
        } else {
            peak.into()
        };
        session.set_literal(&path.get_child(traffic::RATE.key), Some(value));
    };
    // At low rates, multiple steps round to the same rate. `thumb_step` stores the exact step, so
    // that the arrow keys can advance past them.
    let thumb_step = RwSignal::new(0.0);
    let slider_step = Signal::derive(move || {
        let peak = compute_peak_rate(&rate.get()).max(1.0);
        if peak < 20.0 && 10f64.powf(thumb_step.get() / STEPS_PER_DECADE).round() == peak {
            thumb_step.get()
        } else {
            (peak.log10() * STEPS_PER_DECADE).round()
        }
    });
    let value_text = Signal::derive(move || describe_rate(session, &path.get()));
    view! {
        <Slider
            label=name
            max=SLIDER_STEPS
            value=slider_step
            value_text
            on_input=Box::new(move |step| {
                thumb_step.set(step);
                set_rate(step);
            })
            min=0
        />
    }
    .into_any()
}

fn is_scheduled(session: &Session, path: &ScenarioPath) -> bool {
    session
        .editor
        .get_literal(&path.join(traffic::EVERY.key))
        .is_some()
}

fn detect_shape(session: &Session, path: &ScenarioPath) -> &'static str {
    if is_scheduled(session, path) {
        return SCHEDULED_SHAPE;
    }
    let (rate, duration) = get_rate_and_duration(session, path).unwrap_or_default();
    let value = session.editor.get_literal(&path.join(traffic::RATE.key));
    let matches_shape = |shape: &&RateShape| match **shape {
        RateShape::Steady => !matches!(value, Some(Literal::List(_))),
        _ => Some(shape.build_rate(compute_peak_rate(&rate), duration)) == value,
    };
    let shape = RateShape::ALL.iter().find(matches_shape);
    shape.map_or(CUSTOM_SHAPE, |shape| shape.as_str())
}

/// Returns the run's duration in seconds, after undoing its extension by the periodic shape
/// `old_name` if no other access pattern repeats.
fn restore_duration(
    session: &Session,
    edit: &mut CompoundEdit,
    path: &ScenarioPath,
    old_name: &str,
) -> f64 {
    let duration_path = ScenarioPath::from_key(root::DURATION.key);
    let read_duration = |edit: &CompoundEdit| {
        let text = edit.document.get_text(&duration_path).unwrap_or_default();
        let last_valid = get_rate_and_duration(session, path).map(|(_, duration)| duration);
        quantity::parse_seconds(&text)
            .or(last_valid)
            .unwrap_or(root::DURATION.get_default())
    };
    let duration = read_duration(edit);
    let value = Literal::from_seconds(duration);
    let is_repeated = |other: &ScenarioPath| {
        other != path
            && edit
                .document
                .get(&other.join(traffic::REPEAT.key))
                .is_some()
    };
    let has_other_cycle = edit
        .document
        .list_access_pattern_paths()
        .iter()
        .any(is_repeated);
    if has_other_cycle {
        return duration;
    }
    if old_name.parse().ok().and_then(RateShape::get_period) == Some(duration) {
        session
            .editor
            .restore_value(edit, &duration_path, "shape", Some(value));
    } else {
        edit.set_value(&duration_path, value);
        session.editor.stash_value(edit, &duration_path, "shape");
    }
    read_duration(edit)
}

fn set_shape(session: &Session, edit: &mut CompoundEdit, path: &ScenarioPath, name: &str) {
    let [rate_path, repeat_path, every_path] =
        [traffic::RATE.key, traffic::REPEAT.key, traffic::EVERY.key].map(|key| path.join(key));
    let old_name = detect_shape(session, path);
    for property_path in [&rate_path, &repeat_path, &every_path] {
        session.editor.stash_value(edit, property_path, old_name);
    }
    let duration = restore_duration(session, edit, path, old_name);
    let peak = match old_name {
        SCHEDULED_SHAPE => DEFAULT_RATE,
        _ => compute_peak_rate(&get_rate(session, path)),
    };
    let (rate, every) = match name.parse::<RateShape>() {
        Ok(shape) => {
            for shape_edit in shape.build_edits(path, peak, duration) {
                edit.apply_edit(shape_edit);
            }
            // A schedule has no peak to carry over.
            if old_name == SCHEDULED_SHAPE {
                session.editor.restore_value(
                    edit,
                    &rate_path,
                    name,
                    Some(shape.build_rate(peak, duration)),
                );
            }
            return;
        }
        Err(_) if name == SCHEDULED_SHAPE => (None, Some("1h".into())),
        Err(_) => {
            let points = [(0.0, 0.5), ((duration / 2.0).ceil(), 1.0)];
            (Some(RateShape::encode_scaled_points(&points, peak)), None)
        }
    };
    for (property_path, default) in [(rate_path, rate), (repeat_path, None), (every_path, every)] {
        session
            .editor
            .restore_value(edit, &property_path, name, default);
    }
}

/// Renders the shape of the access pattern at `path`, and its rate or its interval.
pub fn render_rate_inputs(_: FormField, path: FormPath) -> AnyView {
    let session = use_session();
    let list_options = move || {
        let mut options = list_options!(RateShape::ALL);
        options.push(build_select_option(CUSTOM_SHAPE, msg!("shape-own")));
        options.push(build_select_option(
            SCHEDULED_SHAPE,
            msg!("shape-scheduled"),
        ));
        // A bulk load runs once.
        if get_operation(session, &path.get()) == Some(OperationKind::Load) {
            options.retain(|(name, _)| {
                name != SCHEDULED_SHAPE
                    && name.parse().ok().and_then(RateShape::get_period).is_none()
            });
        }
        options
    };
    let shape_select = FormField::new(path.join("shape"), message_id!("shape"))
        .render_controlled_select(
            Box::new(list_options),
            Signal::derive(move || detect_shape(session, &path.get()).to_owned()),
            Box::new(move |edit, name| set_shape(session, edit, &path.get(), name)),
        );
    let input = render_keyed(
        move || is_scheduled(session, &path.get()),
        move |is_scheduled| match is_scheduled {
            true => FormField::new(path.join(traffic::EVERY.key), message_id!("rate-every"))
                .render_required_input(InputFormat::Text, "".into()),
            false => FormField::new(path.join(traffic::RATE.key), message_id!("rate"))
                .render_input(InputFormat::Rate),
        },
    );
    render_div("rate-inputs wide", vec![input, shape_select])
}
