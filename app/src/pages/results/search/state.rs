//! The state of the design search. It is provided above the routes, so that a search and its results
//! survive a visit to another page.

use crate::protocol::{RunSearchStep, SearchStep};
use crate::state::{AppState, ResultTab, use_app_state};
use crate::worker::client;
use keyheat_advisor::Recommendation;
use keyheat_scenario::Diagnostic;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, Copy)]
pub struct SearchState {
    app: &'static AppState,
    /// Incremented to cancel the running search.
    run_id: StoredValue<u64>,
    pub is_running: RwSignal<bool>,
    pub completed_fraction: RwSignal<f64>,
    /// `None` until a search has found a design or has finished.
    pub recommendations: RwSignal<Option<Vec<Recommendation>>>,
}

impl SearchState {
    pub fn start_search(self) {
        self.reset_search();
        self.is_running.set(true);
        // Without a design this tab is only a fallback, which adopting a design would close.
        self.app.main.selection.tab.set(ResultTab::Search);
        spawn_local(self.run_search(self.run_id.get_value()));
    }

    /// Retains the designs found so far.
    pub fn cancel_search(self) {
        self.run_id.update_value(|run_id| *run_id += 1);
        self.is_running.set(false);
    }

    fn reset_search(self) {
        self.cancel_search();
        self.completed_fraction.set(0.0);
        self.recommendations.set(None);
    }

    async fn run_search(self, run_id: u64) {
        let target = self.app.main.to_analysis_target();
        let mut restart = true;
        loop {
            let target = target.clone();
            let response = client::send_request(RunSearchStep { target, restart }).await;
            restart = false;
            match response {
                _ if self.run_id.get_value() != run_id => return,
                Ok(step) => self.apply_step(step),
                Err(error) => {
                    self.app.show_notice(Diagnostic::from(error).message);
                    self.cancel_search();
                }
            }
            if !self.is_running.get_untracked() {
                return;
            }
        }
    }

    fn apply_step(self, step: SearchStep) {
        self.completed_fraction.set(step.completed_fraction);
        if !step.recommendations.is_empty() || !step.has_more {
            self.recommendations.set(Some(step.recommendations));
        }
        if !step.has_more {
            self.is_running.set(false);
        }
    }
}

pub fn provide_search_state() {
    let app = use_app_state();
    let state = SearchState {
        app,
        run_id: StoredValue::new(0),
        is_running: RwSignal::new(false),
        completed_fraction: RwSignal::new(0.0),
        recommendations: RwSignal::new(None),
    };
    // Results are valid only for the scenario and the `inputs` that were searched.
    let editor = &app.main.editor;
    let searched_inputs = Memo::new(move |_| {
        let inputs = editor
            .scenario
            .get()
            .map(|scenario| scenario.inputs.clone());
        (editor.generation.get(), inputs)
    });
    Effect::watch(
        move || searched_inputs.track(),
        move |(), _, _| state.reset_search(),
        false,
    );
    provide_context(state);
}

pub fn use_search_state() -> SearchState {
    expect_context()
}
