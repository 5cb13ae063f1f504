//! Generates up to `MAX_FIXES` fixes for one design. The work is incremental, so that a newer edit
//! can interrupt it.

use super::evaluator::Sampling;
use super::expiration::ExpirationAdvisor;
use super::optimizer::{CandidateDesign, DesignOptimizer};
use super::recommendation::{list_labeled_keys, rank_recommendations};
use super::strategy::{FixContext, FixStrategy, iter_issues};
use super::{
    DesignChange, DesignEvaluator, DesignScore, PartitioningOption, Recommendation, ShardCurve,
    TrafficSource, ineffective_fixes, list_partitioning_options, savings, unfixable,
};
use keyheat_engine::assess::{Assessment, Finding, FindingKind, Verdict, findings::FindingGroup};
use keyheat_engine::plan::Service;
use keyheat_messages::Message;
use keyheat_scenario::Design;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const MAX_FIXES: usize = 3;
/// Maximum number of issues for which an initial change is proposed. Subsequent repairs handle the
/// remaining issues.
const MAX_STARTING_ISSUES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub before: Option<DesignScore>,
    pub fixes: Vec<Recommendation>,
    /// The title and failure reason of each ineffective fix.
    pub ineffective_fixes: Vec<(Message, Message)>,
    /// Explains why no fix has the verdict `ok`; `None` if the design or a fix has that verdict.
    pub unfixable_reason: Option<Message>,
    /// One message, with a suggested alternative, for each read whose cost is independent of the
    /// key.
    pub full_reads: Vec<Message>,
    /// One message for each entity whose inconsistent `count` invalidates the file size
    /// recommendations.
    pub inconsistent_volumes: Vec<Message>,
    pub shard_curve: Option<ShardCurve>,
    pub partitioning_options: Vec<PartitioningOption>,
}

/// One unit of incremental work.
enum FixTask {
    /// Starts a fix by applying `strategy` to the finding at index `finding`.
    Propose {
        strategy: FixStrategy,
        finding: usize,
    },
    /// Adds further repairs, evaluated on the subsamples.
    Repair(Vec<DesignChange>),
    /// Evaluates the candidate on the full samples, and removes redundant changes.
    Verify(Box<CandidateDesign>),
    ProposeSavings,
    VerifySaving(DesignChange),
}

pub struct FixGenerator {
    evaluator: Rc<DesignEvaluator>,
    design: Design,
    assessment: Rc<Assessment>,
    traffic_source: TrafficSource,
    has_comparisons: bool,
    /// Pending tasks, in last-in, first-out order.
    tasks: Vec<FixTask>,
    /// Designs that have already been proposed or verified.
    visited: Vec<Design>,
    pub advice: Advice,
}

/// Returns true if `finding` is a symptom that only a repair of its root cause can resolve.
fn is_dependent_symptom(assessment: &Assessment, finding: &Finding) -> bool {
    let mut earlier = assessment
        .findings
        .iter()
        .take_while(|earlier| earlier.id != finding.id);
    let follows_wasteful_read = earlier.any(|earlier| earlier.group == FindingGroup::Cost);
    finding.symptom
        && (follows_wasteful_read
            || assessment.workload.service == Service::S3
            || assessment.get_finding(FindingKind::SortedLoad).is_some())
}

/// Returns one task for each combination of strategy, store and access type, in finding order.
fn list_initial_tasks(design: &Design, assessment: &Assessment) -> Vec<FixTask> {
    let mut tasks = Vec::new();
    let mut tried = Vec::new();
    for (index, finding) in iter_issues(assessment).take(MAX_STARTING_ISSUES) {
        for &strategy in FixStrategy::list_strategies(design, finding) {
            // `Shard` and `Reshard` produce the same design.
            let kind = if strategy == FixStrategy::Reshard {
                FixStrategy::Shard
            } else {
                strategy
            };
            let attempt = (kind, finding.store, finding.access);
            if !tried.contains(&attempt) {
                tried.push(attempt);
                tasks.push(FixTask::Propose {
                    strategy,
                    finding: index,
                });
            }
        }
    }
    tasks.push(FixTask::ProposeSavings);
    tasks
}

impl FixGenerator {
    pub fn new(
        evaluator: Rc<DesignEvaluator>,
        design: &Design,
        assessment: Rc<Assessment>,
    ) -> Self {
        evaluator.cache_baseline(design, assessment.clone());
        let full_reads = unfixable::explain_full_reads(&assessment);
        let advice = Advice {
            before: Some(DesignScore::from_assessment(&assessment)),
            full_reads,
            inconsistent_volumes: unfixable::explain_inconsistent_volumes(&evaluator, design),
            ..Advice::default()
        };
        let tasks = list_initial_tasks(design, &assessment)
            .into_iter()
            .rev()
            .collect();
        let visited = vec![design.clone()];
        Self {
            evaluator,
            design: design.clone(),
            assessment,
            traffic_source: TrafficSource::Stated,
            has_comparisons: true,
            tasks,
            visited,
            advice,
        }
    }

    pub fn with_traffic_source(self, traffic_source: TrafficSource) -> Self {
        Self {
            traffic_source,
            ..self
        }
    }

    /// Omits `ineffective_fixes`, `shard_curve` and `partitioning_options` from the advice.
    pub fn without_comparisons(self) -> Self {
        Self {
            has_comparisons: false,
            ..self
        }
    }

    fn create_optimizer(&self) -> DesignOptimizer<'_> {
        let baseline = Some(&self.assessment.workload);
        DesignOptimizer {
            evaluator: &self.evaluator,
            base: &self.design,
            baseline,
            traffic_source: self.traffic_source,
        }
    }

    fn is_improvement(&self, score: &DesignScore) -> bool {
        self.advice
            .before
            .as_ref()
            .is_some_and(|before| score.is_improvement_over(before, self.traffic_source))
    }

    fn has_ok_fix(&self) -> bool {
        self.advice
            .fixes
            .iter()
            .any(|fix| fix.score.verdict == Verdict::Ok && !fix.is_single_zone())
    }

    fn propose_changes(
        &mut self,
        strategy: FixStrategy,
        finding: usize,
    ) -> Option<Vec<DesignChange>> {
        let finding = &self.assessment.findings[finding];
        if is_dependent_symptom(&self.assessment, finding) && self.has_ok_fix() {
            return None;
        }
        let changes = strategy.propose_changes(FixContext {
            evaluator: &self.evaluator,
            design: &self.design,
            assessment: &self.assessment,
            finding,
            traffic_source: self.traffic_source,
            is_first_step: true,
        })?;
        let design = self.evaluator.apply_changes(&self.design, &changes);
        let is_new = !self.visited.contains(&design);
        self.visited.push(design);
        is_new.then_some(changes)
    }

    fn add_recommendation(&mut self, candidate: CandidateDesign) -> Option<()> {
        let mut recommendation =
            Recommendation::new(&self.evaluator, candidate, Some(&self.assessment))?;
        let is_worthwhile = recommendation
            .is_net_improvement_over(self.advice.before.as_ref()?, self.traffic_source);
        if !is_worthwhile
            || self
                .advice
                .fixes
                .iter()
                .any(|existing| existing.design == recommendation.design)
        {
            return None;
        }
        let current_keys = list_labeled_keys(&self.assessment.workload);
        recommendation
            .keys
            .retain(|key| !current_keys.contains(key));
        self.advice.fixes.push(recommendation);
        rank_recommendations(&mut self.advice.fixes);
        self.advice.fixes.truncate(MAX_FIXES);
        Some(())
    }

    fn run_task(&mut self, task: FixTask) -> Option<()> {
        match task {
            FixTask::Propose { strategy, finding } => {
                let changes = self.propose_changes(strategy, finding)?;
                self.tasks.push(FixTask::Repair(changes));
            }
            FixTask::Repair(changes) => {
                let candidate = self
                    .create_optimizer()
                    .repair_design(changes, Sampling::Subsample)?;
                // Skip a throttling candidate if an `ok` fix exists, since ranking would remove it.
                if candidate.score.verdict <= Verdict::Risky || !self.has_ok_fix() {
                    self.tasks.push(FixTask::Verify(Box::new(candidate)));
                }
            }
            FixTask::Verify(candidate) => {
                let optimizer = self.create_optimizer();
                let verified = optimizer
                    .verify_candidate(*candidate)
                    .filter(|checked| self.is_improvement(&checked.score))?;
                let minimal =
                    optimizer.minimize_changes(verified, 1, |score| self.is_improvement(score));
                self.add_recommendation(minimal)?;
            }
            FixTask::ProposeSavings => {
                let changes = savings::propose_savings(
                    &self.evaluator,
                    &self.design,
                    &self.assessment,
                    self.traffic_source,
                );
                self.tasks
                    .extend(changes.into_iter().rev().map(FixTask::VerifySaving));
            }
            FixTask::VerifySaving(change) => {
                let candidate = self
                    .create_optimizer()
                    .evaluate_changes(vec![change], Sampling::Full)?;
                self.add_recommendation(candidate)?;
            }
        }
        Some(())
    }

    /// Runs the next task. Returns true if work remains.
    pub fn run_step(&mut self) -> bool {
        // An inapplicable strategy returns immediately, so run the next task instead of returning a
        // progress update to the page.
        while let Some(task) = self.tasks.pop() {
            let is_proposal = matches!(task, FixTask::Propose { .. });
            if self.run_task(task).is_some() || !is_proposal {
                return true;
            }
        }
        // Expiration deletes data, so it follows the ranked fixes and never replaces one. Its saving
        // is unreliable if `count` contradicts the insert rate.
        if self.advice.fixes.len() < MAX_FIXES && self.advice.inconsistent_volumes.is_empty() {
            let advisor = ExpirationAdvisor {
                evaluator: &self.evaluator,
                design: &self.design,
                assessment: &self.assessment,
            };
            let fix = advisor.recommend_expiration(self.traffic_source);
            let fix = fix.filter(|fix| !self.advice.fixes.contains(fix));
            self.advice.fixes.extend(fix);
        }
        if self.has_comparisons {
            self.advice.ineffective_fixes = ineffective_fixes::find_ineffective_fixes(
                &self.evaluator,
                &self.design,
                &self.assessment,
            );
            self.advice.shard_curve =
                ShardCurve::from_assessment(&self.evaluator, &self.design, &self.assessment);
            self.advice.partitioning_options =
                list_partitioning_options(&self.evaluator, &self.design, &self.assessment);
        }
        if self.assessment.verdict != Verdict::Ok && !self.has_ok_fix() {
            self.advice.unfixable_reason = Some(unfixable::explain_unfixable_design(
                &self.evaluator,
                &self.assessment,
            ));
        }
        false
    }

    pub fn run_to_completion(mut self) -> Advice {
        while self.run_step() {}
        self.advice
    }
}
