//! The Fit card. The worker runs one simulation per request, and an edit cancels the search.

use crate::components::*;
use crate::localization::render_message;
use crate::protocol::{FitOutcome, RunFitStep};
use crate::state::Session;
use crate::worker::client;
use keyheat_scenario::Diagnostic;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, Copy)]
struct FitState {
    session: &'static Session,
    /// Incremented to cancel the running fit.
    run_id: StoredValue<u64>,
    /// The number of steps so far, or `None` if no fit is running.
    step_count: RwSignal<Option<usize>>,
    /// The last outcome, and the scenario text from which it was computed.
    outcome: RwSignal<Option<(String, FitOutcome)>>,
}

impl FitState {
    fn toggle_fit(self) {
        self.run_id.update_value(|run_id| *run_id += 1);
        self.outcome.set(None);
        let is_starting = self.step_count.get_untracked().is_none();
        self.step_count.set(is_starting.then_some(0));
        if is_starting {
            spawn_local(self.run_fit(self.run_id.get_value()));
        }
    }

    async fn run_fit(self, run_id: u64) {
        let text = self.session.editor.text;
        let scenario = text.get_untracked();
        for step_count in 1.. {
            let request = RunFitStep {
                scenario: scenario.clone(),
            };
            let response = client::send_request(request).await;
            if self.run_id.try_get_value() != Some(run_id) {
                return;
            }
            let outcome = response.unwrap_or_else(|error| {
                Some(FitOutcome {
                    messages: vec![Diagnostic::from(error).message],
                    scenario: None,
                })
            });
            if outcome.is_some() || text.with_untracked(|current| *current != scenario) {
                self.outcome.set(outcome.map(|outcome| (scenario, outcome)));
                return self.step_count.set(None);
            }
            self.step_count.set(Some(step_count));
        }
    }

    /// The outcome remains after it is applied, and is hidden by any other edit.
    fn render_outcome(self) -> AnyView {
        let session = self.session;
        let text = session.editor.text.get();
        let is_current = |(original, outcome): &(String, FitOutcome)| {
            *original == text || outcome.scenario.as_ref() == Some(&text)
        };
        let Some((_, outcome)) = self.outcome.get().filter(is_current) else {
            return render_empty();
        };
        let button = outcome
            .scenario
            .filter(|fitted| *fitted != text)
            .map(|fitted| {
                let apply_fit = move || session.replace_text(fitted.clone(), None);
                render_paragraph(
                    "",
                    view! { <Button class="primary" label=t!("apply") on_click=apply_fit /> }
                        .into_any(),
                )
            });
        let messages = outcome.messages.iter();
        let paragraphs = messages.map(|message| render_paragraph("", render_message(message)));
        render_fragment(paragraphs.chain(button))
    }
}

pub fn render_fit_card(session: &'static Session) -> AnyView {
    let state = FitState {
        session,
        run_id: StoredValue::new(0),
        step_count: RwSignal::new(None),
        outcome: RwSignal::new(None),
    };
    let format_label = move || match state.step_count.get() {
        Some(_) => t!("cancel"),
        None => t!("fit-start"),
    };
    let format_progress = move || {
        state
            .step_count
            .get()
            .map(|count| t!("fit-running", n = count))
    };
    let toolbar = view! {
        <span class="hint">{format_progress}</span>
        <button type="button" class="pill" on:click=move |_| state.toggle_fit()>{format_label}</button>
    }
    .into_any();
    view! {
        <Card id="fit" title=t!("fit-title") subtitle=render_text(t!("fit-about")) toolbar>
            <div class="stack" aria-live="polite">{render_dynamic(move || state.render_outcome())}</div>
        </Card>
    }
    .into_any()
}
