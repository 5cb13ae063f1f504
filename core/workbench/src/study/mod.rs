//! Study mode logic: challenge grading, randomized drills and spaced-repetition scheduling.

mod drill;
mod goal;
mod progress;
mod solution;

pub use drill::Drill;
pub use goal::ChallengeGoal;
pub use progress::{AnswerRecord, Progress, generate_permutation};
pub use solution::list_design_changes;
