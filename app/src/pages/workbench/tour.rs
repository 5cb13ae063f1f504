//! The first-visit tour: a strip under the workbench, which stays usable meanwhile.

use super::layout::{TOUR_STEPS, use_tour};
use crate::components::*;
use crate::localization::{format_message_id, render_rich_text};
use leptos::prelude::*;

#[component]
pub fn Tour() -> AnyView {
    let tour = use_tour();
    let get_step_number = move || tour.step_index.get().map_or(0, |index| index + 1);
    let render_step = move || {
        let Some(step) = tour.get_step() else {
            return render_empty();
        };
        render_fragment([
            render_span(
                "step",
                render_text(format!("{}/{}", get_step_number(), TOUR_STEPS.len())),
            ),
            render_span("title", render_text(format_message_id(step.title))),
            render_rich_text(&format_message_id(step.text)),
        ])
    };
    let is_last_step = move || get_step_number() == TOUR_STEPS.len();
    let format_next_label = move || match is_last_step() {
        true => t!("tour-finish"),
        false => t!("tour-next"),
    };
    render_if(
        move || tour.get_step().is_some(),
        move || {
            view! {
                <aside class="tour" aria-label=t!("tour")>
                    <p aria-live="polite">{render_dynamic(render_step)}</p>
                    <Button class="quiet" label=t!("tour-skip") on_click=move || tour.close_tour() />
                    <button type="button" class="primary" on:click=move |_| tour.advance_step()>
                        {format_next_label}
                    </button>
                </aside>
            }
            .into_any()
        },
    )
}
