//! Runs the pipeline on candidate designs: fixes, the shard solver and the design search. Every
//! recommendation is simulated. The rules are documented in `docs/advice.md`.

mod bucket_repairs;
mod capacity_plans;
mod capacity_repairs;
mod change;
mod counter;
mod difference;
mod evaluator;
mod expiration;
mod explanation;
mod fields;
mod fixes;
mod index_repairs;
mod ineffective_fixes;
mod key_edit;
mod key_repairs;
mod keys;
mod lower_bound;
mod migration;
mod object_key;
mod optimizer;
mod partitioning;
mod recommendation;
mod savings;
mod schema_search;
mod score;
mod search;
mod seeds;
mod solver;
mod strategy;
mod table_repairs;
mod unfixable;

pub use capacity_plans::list_capacity_plans;
pub use change::{DesignChange, StoreName};
pub use evaluator::DesignEvaluator;
pub use explanation::{KeyExplanation, KeyUse, StoreExplanation};
pub use fixes::{Advice, FixGenerator};
pub use key_edit::KeyEdit;
pub use lower_bound::compute_throughput_lower_bound;
pub use migration::MigrationEstimate;
pub use partitioning::{PartitioningOption, list_partitioning_options};
pub use recommendation::{MigrationRisk, Recommendation};
pub use score::DesignScore;
pub use search::{DesignSearch, SearchObjective};
pub use solver::{ShardCurve, ShardPoint};

use keyheat_scenario::schema;
use keyheat_scenario::{ScenarioDocument, ScenarioInputs};

/// The origin of a scenario's access patterns. `Guessed` disables cost-only recommendations and the
/// removal of unused indexes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TrafficSource {
    #[default]
    Stated,
    Guessed,
}

impl TrafficSource {
    /// Returns `Guessed` if the `rate` of any access pattern has an importer's `# guess` comment.
    pub fn from_document(document: &ScenarioDocument, inputs: &ScenarioInputs) -> Self {
        let has_guess = inputs.access_patterns.iter().any(|access_pattern| {
            document
                .get_guess_reason(&access_pattern.path.join(schema::traffic::RATE.key))
                .is_some()
        });
        if has_guess {
            Self::Guessed
        } else {
            Self::Stated
        }
    }
}
