//! Recommended designs and their ranking.

use super::optimizer::CandidateDesign;
use super::score::{TARGET_THROTTLE_PROBABILITY, is_materially_less};
use super::{
    DesignChange, DesignEvaluator, DesignScore, MigrationEstimate, SearchObjective,
    StoreExplanation, TrafficSource,
};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::assess::Assessment;
use keyheat_engine::plan::{Service, Workload};
use keyheat_messages::Message;
use keyheat_scenario::{Design, Literal, StorageClass};
use serde::{Deserialize, Serialize};

/// Amortization period for comparing a one-time cost with a monthly cost.
const AMORTIZATION_MONTHS: f64 = 12.0;

/// The risk of migrating to a design, in increasing order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MigrationRisk {
    /// Only capacity, a lifecycle rule or the order of a load changes.
    Configuration,
    /// An index is built or dropped.
    IndexChange,
    /// Every item or object is copied.
    Migration,
    /// The design depends on a cache, whose hit ratio is assumed and whose cost is excluded.
    Cache,
    /// The data is stored in a single Availability Zone.
    SingleZone,
    /// Items or objects are deleted at some age.
    Expiration,
}

/// A simulated design that can be appended to the scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recommendation {
    /// Not serialized, because the page displays `steps` instead.
    #[serde(skip)]
    pub changes: Vec<DesignChange>,
    /// One message for each of `changes`. For a search result, the differences between its seed and
    /// the baseline precede these messages.
    pub steps: Vec<Message>,
    /// The (label, template) pairs to display. An example label is `pk`.
    pub keys: Vec<(String, String)>,
    pub score: DesignScore,
    /// Improvements over the baseline design; empty if there is no baseline.
    pub gains: Vec<Message>,
    pub migration: Option<MigrationEstimate>,
    pub risk: MigrationRisk,
    /// True if `changes` drops an index while the scenario has no read access patterns, which
    /// indicates that the scenario is probably incomplete.
    pub is_premature: bool,
    pub design: Literal,
    /// The objectives under which this is the best design of a schema search; empty for a fix.
    pub objectives: Vec<SearchObjective>,
    /// The access patterns that each key serves; empty unless `objectives` has an element.
    pub stores: Vec<StoreExplanation>,
    /// Why a schema search found no design with the verdict `ok`; `None` for a fix.
    pub unfixable_reason: Option<Message>,
}

pub(super) fn list_labeled_keys(workload: &Workload) -> Vec<(String, String)> {
    let has_several_entities = workload.get_entity_count() > 1;
    let mut keys = Vec::new();
    for store in workload.stores.iter().filter(|store| !store.is_replica()) {
        for stored_entity in &store.stored_entities {
            let owners = [
                store.is_index().then_some(&store.name),
                has_several_entities.then_some(&stored_entity.population.sample.name),
            ];
            let prefix: String = owners
                .iter()
                .flatten()
                .map(|name| format!("{name} "))
                .collect();
            keys.push((
                prefix.clone()
                    + if workload.service == Service::S3 {
                        "key"
                    } else {
                        "pk"
                    },
                stored_entity.key_schema.pk.to_source(),
            ));
            keys.extend(
                stored_entity
                    .key_schema
                    .sk
                    .as_ref()
                    .map(|sk| (prefix + "sk", sk.to_source())),
            );
        }
    }
    keys
}

fn classify_risk(changes: &[DesignChange], migration: Option<MigrationEstimate>) -> MigrationRisk {
    let migration_risk = match migration {
        None | Some(MigrationEstimate::InPlace { .. } | MigrationEstimate::Lifecycle { .. }) => {
            MigrationRisk::Configuration
        }
        Some(MigrationEstimate::NewIndex { .. } | MigrationEstimate::Backfill { .. }) => {
            MigrationRisk::IndexChange
        }
        Some(_) => MigrationRisk::Migration,
    };
    let get_change_risk = |change: &DesignChange| match change {
        DesignChange::SetStorageClass(StorageClass::Express) => MigrationRisk::SingleZone,
        DesignChange::ExpireItems { .. } => MigrationRisk::Expiration,
        DesignChange::Cache { .. } => MigrationRisk::Cache,
        DesignChange::DropIndexes { .. } => MigrationRisk::IndexChange,
        _ => MigrationRisk::Configuration,
    };
    changes
        .iter()
        .map(get_change_risk)
        .fold(migration_risk, MigrationRisk::max)
}

impl Recommendation {
    /// `baseline` is the assessment of the user's design.
    pub(super) fn new(
        evaluator: &DesignEvaluator,
        candidate: CandidateDesign,
        baseline: Option<&Assessment>,
    ) -> Option<Self> {
        let CandidateDesign {
            changes,
            design,
            score,
        } = candidate;
        let assessment = evaluator.assess_design(&design, super::evaluator::Sampling::Full)?;
        let migration = baseline.map(|baseline| {
            MigrationEstimate::from_change(
                &evaluator.inputs.prices,
                &baseline.workload,
                &design,
                &assessment.workload,
            )
        });
        Some(Self {
            steps: changes
                .iter()
                .map(|change| change.to_message(&design, evaluator))
                .collect(),
            keys: list_labeled_keys(&assessment.workload),
            gains: baseline
                .map(|baseline| {
                    score.describe_improvements(&DesignScore::from_assessment(baseline))
                })
                .unwrap_or_default(),
            risk: classify_risk(&changes, migration),
            is_premature: !evaluator.has_reads()
                && changes
                    .iter()
                    .any(|change| matches!(change, DesignChange::DropIndexes { .. })),
            design: design.to_literal(),
            objectives: Vec::new(),
            stores: Vec::new(),
            unfixable_reason: None,
            migration,
            changes,
            score,
        })
    }

    /// Returns `score` with the migration cost amortized over `AMORTIZATION_MONTHS`.
    pub fn get_amortized_score(&self) -> DesignScore {
        let monthly = self.score.monthly_dollars
            + self.migration.map_or(0.0, MigrationEstimate::get_dollars) / AMORTIZATION_MONTHS;
        DesignScore {
            monthly_dollars: monthly,
            ..self.score.clone()
        }
    }

    /// Returns true if `self` improves on `before`. The monthly cost includes the amortized
    /// migration cost, unless `score` is less severe than `before`.
    pub(super) fn is_net_improvement_over(
        &self,
        before: &DesignScore,
        traffic_source: TrafficSource,
    ) -> bool {
        self.score.is_less_severe_than(before)
            || self
                .get_amortized_score()
                .is_improvement_over(before, traffic_source)
    }

    pub(super) fn is_single_zone(&self) -> bool {
        self.risk == MigrationRisk::SingleZone
    }

    /// Returns true if `self` is no worse than `other` in severity, cost, requests and risk, and
    /// better in at least one.
    pub fn is_dominant_over(&self, other: &Self) -> bool {
        let has_advantage = |left: &Self, other: &Self| {
            left.score.get_severity() < other.score.get_severity()
                || is_materially_less(left.score.monthly_dollars, other.score.monthly_dollars)
                || is_materially_less(left.score.read_requests, other.score.read_requests)
                || left.score.throttle_probability + TARGET_THROTTLE_PROBABILITY
                    < other.score.throttle_probability
                || left.risk < other.risk
        };
        self.is_premature <= other.is_premature
            && has_advantage(self, other)
            && !has_advantage(other, self)
    }

    /// Returns true if `self` has fewer steps than `other`, and is no worse in severity, cost or
    /// risk.
    pub fn is_simpler_than(&self, other: &Self) -> bool {
        self.steps.len() < other.steps.len()
            && self.is_premature <= other.is_premature
            && self.score.get_severity() <= other.score.get_severity()
            && !other.score.is_less_severe_than(&self.score)
            && !is_materially_less(other.score.monthly_dollars, self.score.monthly_dollars)
            && self.risk <= other.risk
    }

    /// Returns the default name of a search result.
    pub fn get_name_stem(&self) -> &'static str {
        self.objectives
            .first()
            .map_or("found", |objective| objective.as_str())
    }

    /// Returns the design with a name that starts with `prefix` and is not used in `existing`.
    pub fn to_named_design(&self, prefix: &str, existing: &[Design]) -> Literal {
        let mut design = self.design.clone();
        if let Literal::Table(entries) = &mut design
            && let Some((_, name)) = entries.iter_mut().find(|(key, _)| key == "name")
        {
            *name = Design::generate_unique_name(prefix, existing)
                .as_str()
                .into();
        }
        design
    }
}

/// Sorts `recommendations` by severity, then cost, requests, risk and step count. Entries that are
/// dominated or have `is_premature` set sort last. Removes an entry if its verdict is worse than
/// the first entry's, or if `is_simpler_than` is true for another entry.
pub(super) fn rank_recommendations(recommendations: &mut Vec<Recommendation>) {
    // Costs are compared in bands of 20%, and request counts in bands of a factor of two. Later
    // criteria break ties.
    let get_cost = |recommendation: &Recommendation| {
        recommendation
            .get_amortized_score()
            .monthly_dollars
            .max(1.0)
    };
    let min_cost = recommendations
        .iter()
        .map(get_cost)
        .fold(f64::INFINITY, f64::min);
    let min_requests = recommendations
        .iter()
        .map(|recommendation| recommendation.score.read_requests)
        .fold(f64::INFINITY, f64::min)
        .max(1.0);
    let unranked = recommendations.clone();
    recommendations.retain(|recommendation| {
        !unranked
            .iter()
            .any(|other| other.is_simpler_than(recommendation))
    });
    recommendations.stable_sort_by_key(|recommendation| {
        let is_dominated = unranked
            .iter()
            .any(|other| other.is_dominant_over(recommendation));
        let cost_band =
            (libm::log(get_cost(recommendation) / min_cost) / libm::log(1.2)).floor() as i64;
        let request_band =
            libm::log2(recommendation.score.read_requests.max(1.0) / min_requests).floor() as i64;
        let safety = (
            recommendation.is_single_zone(),
            recommendation.score.get_severity(),
            recommendation.is_premature,
            is_dominated,
            recommendation.score.is_marginal(),
        );
        (
            safety,
            cost_band,
            recommendation.score.issue_count,
            request_band,
            recommendation.risk,
            recommendation.changes.len(),
        )
    });
    if let Some(best_verdict) = recommendations
        .first()
        .map(|recommendation| recommendation.score.verdict)
    {
        recommendations.retain(|recommendation| recommendation.score.verdict <= best_verdict);
    }
}
