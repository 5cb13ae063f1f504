//! The state of lessons, challenges, questions and drills. It outlives their views, which are
//! rebuilt when the language or the route changes.

use crate::browser;
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct ExerciseState {
    /// Determines the order of the options, and a drill's inputs.
    pub seed: u64,
    pub selected_options: RwSignal<Vec<usize>>,
    pub is_graded: RwSignal<bool>,
    /// A drill's answer, or the scenario text submitted for a challenge.
    pub input_text: RwSignal<String>,
    /// The selected option of each lesson control, in the controls' order.
    pub control_options: RwSignal<Vec<usize>>,
}

#[derive(Clone, PartialEq)]
pub enum ExerciseId {
    Lesson(String),
    Challenge(String),
    Question(String),
    Review(String),
    UnitsDrill,
    ShardsDrill,
}

pub struct Exercises {
    /// Owns the signals of every `ExerciseState`.
    owner: Owner,
    states: StoredValue<Vec<(ExerciseId, ExerciseState)>>,
}

impl Exercises {
    pub(super) fn new() -> Self {
        Self {
            owner: Owner::new(),
            states: StoredValue::default(),
        }
    }

    /// Returns the state of `id`, and creates it on first use.
    pub fn get_state(&self, id: &ExerciseId) -> ExerciseState {
        let mut states = self.states.write_value();
        if let Some((_, state)) = states.iter().find(|(other, _)| other == id) {
            return *state;
        }
        let state = self.owner.with(|| ExerciseState {
            seed: browser::generate_random_u64(),
            selected_options: RwSignal::default(),
            is_graded: RwSignal::default(),
            input_text: RwSignal::default(),
            control_options: RwSignal::default(),
        });
        states.push((id.clone(), state));
        state
    }

    /// Returns the id of the question that the review is showing.
    pub fn find_review_question(&self) -> Option<String> {
        self.states
            .read_value()
            .iter()
            .find_map(|(id, _)| match id {
                ExerciseId::Review(question_id) => Some(question_id.clone()),
                _ => None,
            })
    }

    /// Discards the state of every exercise but the lessons, so that each starts unanswered.
    pub fn reset_practice(&self) {
        let mut states = self.states.write_value();
        states.retain(|(id, _)| matches!(id, ExerciseId::Lesson(_)));
    }
}
