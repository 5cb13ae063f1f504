//! Proposes a TTL, or a lifecycle expiration, that avoids a size limit or reduces the cost at the
//! horizon.

use super::evaluator::Sampling;
use super::optimizer::CandidateDesign;
use super::score::is_significant_saving;
use super::{DesignChange, DesignEvaluator, DesignScore, Recommendation, TrafficSource};
use keyheat_engine::assess::{Assessment, Verdict};
use keyheat_engine::plan::Store;
use keyheat_engine::units::{Dollars, EntityId, Seconds};
use keyheat_messages::{formatting, msg};
use keyheat_scenario::quantity::DAY;
use keyheat_scenario::{Design, OperationKind};

/// DynamoDB and S3 delete expired data with a delay of up to days, so a shorter TTL would not bound
/// the size.
const TTL_DAYS: [f64; 6] = [7.0, 14.0, 30.0, 90.0, 180.0, 365.0];

pub(super) struct ExpirationAdvisor<'a> {
    pub evaluator: &'a DesignEvaluator,
    pub design: &'a Design,
    pub assessment: &'a Assessment,
}

impl ExpirationAdvisor<'_> {
    /// Returns the maximum age of the items that each access pattern on `entity` selects, other than
    /// an insert. It is `None` if the access pattern selects items of any age.
    fn list_access_ages(&self, entity: EntityId) -> Vec<Option<f64>> {
        (self.evaluator.steps.iter())
            .filter(|step| step.entity == entity && !step.op.is_insertion())
            .map(|step| step.within.or(step.age))
            .collect()
    }

    /// Iterates over the TTLs that retain every item that a time-bounded access pattern selects, and
    /// are shorter than the current TTL of `entity`. The shortest is first.
    fn iter_ttls(&self, entity: EntityId) -> impl DoubleEndedIterator<Item = Seconds> + use<> {
        let min_ttl = (self.list_access_ages(entity).into_iter().flatten()).fold(0.0, f64::max);
        let current = self.assessment.workload.ttls[entity].unwrap_or(Seconds::INFINITY);
        (TTL_DAYS.into_iter().map(|days| Seconds(days * DAY)))
            .filter(move |ttl| ttl.0 >= min_ttl && *ttl < current)
    }

    fn is_growing(&self, entity: EntityId) -> bool {
        self.evaluator.steps.iter().any(|step| {
            step.entity == entity && (step.op == OperationKind::Insert || step.append.is_some())
        })
    }

    fn evaluate_changes(&self, changes: Vec<DesignChange>) -> Option<CandidateDesign> {
        let design = self.evaluator.apply_changes(self.design, &changes);
        let assessment = self.evaluator.assess_design(&design, Sampling::Full)?;
        let score = DesignScore::from_assessment(&assessment);
        Some(CandidateDesign {
            changes,
            design,
            score,
        })
    }

    /// Returns the longest TTL with which no size limit is reached within the horizon.
    fn avoid_size_limit(&self) -> Option<CandidateDesign> {
        let workload = &self.assessment.workload;
        let (finding, time) = (self.assessment.findings.iter())
            .find_map(|finding| Some((finding, finding.limit_time?)))?;
        let entity = match finding.access_pattern.filter(|_| finding.key.is_none()) {
            Some(plan_index) => {
                workload
                    .get_step(plan_index, finding.step)
                    .access_pattern
                    .entity
            }
            None => self.find_fastest_growing_entity(&workload.stores[finding.store])?,
        };
        // The initial items count toward `time`, so a somewhat longer TTL can still suffice.
        (self.iter_ttls(entity).rev())
            .filter(|ttl| *ttl < 4.0 * time)
            .filter_map(|ttl| {
                self.evaluate_changes(vec![DesignChange::ExpireItems { entity, ttl }])
            })
            .find(|candidate| candidate.score.verdict < Verdict::Broken)
    }

    fn find_fastest_growing_entity(&self, store: &Store) -> Option<EntityId> {
        let inputs = &self.evaluator.inputs;
        (store.stored_entities.iter())
            .map(|stored| {
                (
                    stored.entity,
                    inputs.compute_insert_rate(stored.entity).0 * stored.item_bytes.0,
                )
            })
            .max_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(entity, _)| entity)
    }

    /// Expires each growing entity whose access patterns all select only recent items.
    fn expire_unread_items(&self) -> Option<CandidateDesign> {
        let build_change = |entity: EntityId| {
            let ages = self.list_access_ages(entity);
            let is_bounded = !ages.is_empty() && ages.iter().all(Option::is_some);
            // Items that are stored today are retained, whether or not an access pattern reads them.
            let sample = &self.evaluator.populations[entity.index()].sample;
            let mut ttls = self.iter_ttls(entity);
            let ttl = ttls.find(|ttl| ttl.0 >= sample.get_span_seconds().0)?;
            (is_bounded && self.is_growing(entity))
                .then_some(DesignChange::ExpireItems { entity, ttl })
        };
        let entities = (0..self.evaluator.inputs.entities.len()).map(EntityId::new);
        let changes: Vec<DesignChange> = entities.filter_map(build_change).collect();
        self.evaluate_changes(Some(changes).filter(|changes| !changes.is_empty())?)
    }

    fn compute_final_cost(&self, design: &Design, assessment: &Assessment) -> Dollars {
        (self
            .evaluator
            .create_assessment_input(design, Sampling::Full))
        .compute_final_cost(assessment)
    }

    pub fn recommend_expiration(&self, traffic_source: TrafficSource) -> Option<Recommendation> {
        let is_saving = self.assessment.verdict == Verdict::Ok;
        let candidate = match traffic_source {
            TrafficSource::Guessed => return None,
            _ if is_saving => self.expire_unread_items()?,
            _ => self.avoid_size_limit()?,
        };
        let assessment = self
            .evaluator
            .assess_design(&candidate.design, Sampling::Full)?;
        let before = self.compute_final_cost(self.design, self.assessment);
        let after = self.compute_final_cost(&candidate.design, &assessment);
        let is_cheaper = is_significant_saving(before.0, after.0);
        if is_saving && !is_cheaper {
            return None;
        }
        let mut recommendation =
            Recommendation::new(self.evaluator, candidate, Some(self.assessment))?;
        recommendation.keys.clear();
        recommendation.gains.extend(is_cheaper.then(|| {
            msg!(
                "gain-final-cost",
                before = formatting::format_dollars(before.0),
                after = formatting::format_dollars(after.0)
            )
        }));
        Some(recommendation)
    }
}
