//! Displays which of an entity's count, time span and insert rate is derived, or a warning if the
//! three are inconsistent.

use super::path::FormPath;
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::state::{Session, use_session};
use keyheat_messages::{formatting, msg};
use keyheat_scenario::{Volume, VolumeInput};
use leptos::prelude::*;

fn render_derivation(volume: &Volume, input: VolumeInput) -> AnyView {
    let count = volume.count;
    let span_text = formatting::format_duration(volume.span);
    let rate = formatting::format_rate(volume.insert_rate);
    let message = match input {
        VolumeInput::Count => msg!(
            "derived-count",
            count = count,
            span = span_text,
            rate = rate
        ),
        VolumeInput::Span => msg!("derived-span", count = count, span = span_text, rate = rate),
        VolumeInput::InsertRate => {
            msg!("derived-rate", count = count, span = span_text, rate = rate)
        }
    };
    render_paragraph(
        "volume hint",
        render_fragment([
            render_span("guess", render_text(t!("derived"))),
            render_message(&message),
        ]),
    )
}

fn render_volume_mismatch(session: &'static Session, volume: &Volume) -> AnyView {
    let render_edit_button = |input: VolumeInput| {
        let edits = Some(volume.build_edits(input)).filter(|edits| !edits.is_empty())?;
        Some(
            view! {
                <Button
                    class="quiet"
                    label=format_message(&volume.describe_edit(input))
                    on_click=move || session.apply_edits(&edits)
                />
            }
            .into_any(),
        )
    };
    let buttons = VolumeInput::ALL
        .into_iter()
        .filter_map(render_edit_button)
        .collect();
    render_div(
        "volume hint mismatch",
        vec![
            render_paragraph("", render_message(&volume.describe_mismatch())),
            render_div("row", buttons),
        ],
    )
}

#[component]
pub fn VolumeNote(path: FormPath) -> AnyView {
    let session = use_session();
    let get_state = move || {
        session
            .editor
            .get_volume(&path.get_key())
            .map(|volume| (session.editor.find_derived_input(&volume), volume))
    };
    render_keyed(get_state, move |state| match state {
        Some((Some(input), volume)) => render_derivation(&volume, input),
        Some((None, volume)) if !volume.is_consistent() => render_volume_mismatch(session, &volume),
        _ => render_empty(),
    })
}
