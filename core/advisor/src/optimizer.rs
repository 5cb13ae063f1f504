//! Adds changes until the design's verdict is `ok`, then removes redundant changes.

use super::evaluator::Sampling;
use super::score::{count_scans, degrades_reads, is_avoidable_scan};
use super::strategy::{FixContext, FixStrategy, iter_issues};
use super::{DesignChange, DesignEvaluator, DesignScore, TrafficSource};
use keyheat_engine::assess::quotas::exceeds_capacity_quota;
use keyheat_engine::assess::{Assessment, Finding, FindingKind, Verdict};
use keyheat_engine::plan::{Access, Service, Workload};
use keyheat_engine::simulate::{LimitKind, ThrottleReason, is_over_limit};

use keyheat_scenario::Design;

/// Maximum number of consecutive repairs of a candidate. The limit increases by 2 for each
/// secondary index.
const MAX_REPAIRS: usize = 8;
/// Maximum number of changes if the table's write quota is exceeded, since no repair raises that
/// quota.
const MAX_CHANGES_PAST_QUOTA: usize = 2;

/// A simulated design, with the changes that produced it.
#[derive(Clone, Debug)]
pub(super) struct CandidateDesign {
    pub changes: Vec<DesignChange>,
    pub design: Design,
    pub score: DesignScore,
}

#[derive(Clone, Copy)]
pub(super) struct DesignOptimizer<'a> {
    pub evaluator: &'a DesignEvaluator,
    /// The design that every list of changes is applied to.
    pub base: &'a Design,
    /// The user's design, whose reads a candidate must serve at least as well.
    pub baseline: Option<&'a Workload>,
    pub traffic_source: TrafficSource,
}

fn exceeds_write_quota(assessment: &Assessment) -> bool {
    assessment.bottlenecks.iter().any(|bottleneck| {
        let ThrottleReason {
            store,
            access,
            limit,
        } = bottleneck.reason;
        (access, limit) == (Access::Write, LimitKind::Quota)
            && !assessment.workload.stores[store].is_index()
            && is_over_limit(1.0, bottleneck.headroom.0)
    })
}

fn merge_changes(earlier: &[DesignChange], later: Vec<DesignChange>) -> Vec<DesignChange> {
    let mut merged = earlier.to_vec();
    for change in later {
        match merged
            .iter_mut()
            .find(|earlier| change.is_replacement_for(earlier))
        {
            Some(superseded) => *superseded = change,
            None => merged.push(change),
        }
    }
    merged
}

impl DesignOptimizer<'_> {
    /// Whether AWS accepts the capacity of `workload`. If `baseline` exceeds a quota, the account is
    /// assumed to have a higher one.
    fn is_within_quota(self, workload: &Workload) -> bool {
        !exceeds_capacity_quota(workload) || self.baseline.is_some_and(exceeds_capacity_quota)
    }

    /// Returns false if `assessment` exceeds a quota, degrades a read relative to `baseline`, or has
    /// an `LsiLimit` finding. Additional shards would only delay the writes that it rejects.
    fn is_acceptable(self, assessment: &Assessment) -> bool {
        assessment.get_finding(FindingKind::LsiLimit).is_none()
            && self.is_within_quota(&assessment.workload)
            && !self
                .baseline
                .is_some_and(|baseline| degrades_reads(baseline, &assessment.workload))
    }

    /// Returns `None` if the resulting design is invalid or fails `is_acceptable`.
    pub fn evaluate_changes(
        self,
        changes: Vec<DesignChange>,
        sampling: Sampling,
    ) -> Option<CandidateDesign> {
        let design = self.evaluator.apply_changes(self.base, &changes);
        let assessment = self.evaluator.assess_design(&design, sampling)?;
        self.is_acceptable(&assessment).then(|| CandidateDesign {
            changes,
            design,
            score: DesignScore::from_assessment(&assessment),
        })
    }

    /// Returns `changes` extended by the first repair of the first repairable issue. A repair that
    /// adds a scan is used only if every applicable repair adds one.
    fn extend_changes(
        self,
        changes: &[DesignChange],
        visited: &[Design],
        assessment: &Assessment,
    ) -> Option<Vec<DesignChange>> {
        let Self {
            evaluator,
            traffic_source,
            ..
        } = self;
        let design = visited.last()?;
        // Throttling caused by a read that lists the entire bucket requires a different key layout,
        // not additional partitions.
        let lists_bucket = assessment.workload.service == Service::S3
            && assessment
                .workload
                .iter_step_plans()
                .any(|access_plan| is_avoidable_scan(&assessment.workload, access_plan));
        let is_masking = |finding: &Finding| {
            lists_bucket && finding.symptom && finding.access == Some(Access::Read)
        };
        iter_issues(assessment)
            .filter(|(_, finding)| !is_masking(finding))
            .find_map(|(_, finding)| {
                let context = FixContext {
                    evaluator,
                    design,
                    assessment,
                    finding,
                    traffic_source,
                    is_first_step: false,
                };
                let mut fallback = None;
                for strategy in FixStrategy::list_strategies(design, finding) {
                    let Some(repair) = strategy.propose_changes(context) else {
                        continue;
                    };
                    let extended = merge_changes(changes, repair);
                    let repaired = evaluator.apply_changes(self.base, &extended);
                    if repaired == *self.base || visited.contains(&repaired) {
                        continue;
                    }
                    let workload = evaluator.plan_workload(&repaired);
                    let Some(workload) = workload.filter(|it| self.is_within_quota(it)) else {
                        continue;
                    };
                    if count_scans(&workload) <= count_scans(&assessment.workload) {
                        evaluator.cache_workload(repaired, workload);
                        return Some(extended);
                    }
                    fallback.get_or_insert(extended);
                }
                fallback
            })
    }

    /// Repairs the root cause until no repair applies, and returns the least severe design found.
    pub fn repair_design(
        self,
        changes: Vec<DesignChange>,
        sampling: Sampling,
    ) -> Option<CandidateDesign> {
        self.repair_design_until(changes, sampling, |_, _| false)
    }

    /// Like `repair_design`, but also stops if `is_finished` is true for a score and the number of
    /// repairs that produced it.
    pub fn repair_design_until(
        self,
        mut changes: Vec<DesignChange>,
        sampling: Sampling,
        is_finished: fn(&DesignScore, usize) -> bool,
    ) -> Option<CandidateDesign> {
        let mut best: Option<CandidateDesign> = None;
        let mut visited = Vec::new();
        for repair_count in 0..=MAX_REPAIRS + 2 * self.base.iter_indexes().count() {
            let design = self.evaluator.apply_changes(self.base, &changes);
            let Some(assessment) = self.evaluator.assess_design(&design, sampling) else {
                break;
            };
            let score = DesignScore::from_assessment(&assessment);
            let is_last = is_finished(&score, repair_count);
            let is_best = best
                .as_ref()
                .is_none_or(|best| score.is_less_severe_than(&best.score));
            if is_best && self.is_acceptable(&assessment) {
                best = Some(CandidateDesign {
                    changes: changes.clone(),
                    design: design.clone(),
                    score,
                });
            }
            if is_last
                || (changes.len() >= MAX_CHANGES_PAST_QUOTA && exceeds_write_quota(&assessment))
            {
                break;
            }
            visited.push(design);
            let Some(extended) = self.extend_changes(&changes, &visited, &assessment) else {
                break;
            };
            changes = extended;
        }
        best
    }

    /// Re-evaluates `candidate` on the full samples, and repairs it further if its score is worse
    /// than on the subsamples.
    pub fn verify_candidate(self, candidate: CandidateDesign) -> Option<CandidateDesign> {
        match self.evaluate_changes(candidate.changes.clone(), Sampling::Full) {
            Some(verified) if !candidate.score.is_less_severe_than(&verified.score) => {
                Some(verified)
            }
            _ => self.repair_design(candidate.changes, Sampling::Full),
        }
    }

    /// Returns `candidate` without the change at `index`, or `None` if the removal increases its
    /// severity.
    fn remove_change(self, candidate: &CandidateDesign, index: usize) -> Option<CandidateDesign> {
        let mut changes = candidate.changes.clone();
        changes.remove(index);
        let design = self.evaluator.apply_changes(self.base, &changes);
        if design == candidate.design {
            return Some(CandidateDesign {
                changes,
                design,
                score: candidate.score.clone(),
            });
        }
        // The subsamples suffice to detect an added scan or a clearly worse verdict.
        let (verdict, _) = self
            .evaluator
            .estimate_severity(&design, candidate.score.scan_count)?;
        if verdict > candidate.score.verdict.max(Verdict::Risky) {
            return None;
        }
        let reduced = self.evaluate_changes(changes, Sampling::Full)?;
        (!candidate.score.is_less_severe_than(&reduced.score)).then_some(reduced)
    }

    /// Removes changes from `candidate` until any further removal increases severity or fails
    /// `is_sufficient`. Retains at least `min_change_count` changes.
    pub fn minimize_changes(
        self,
        mut candidate: CandidateDesign,
        min_change_count: usize,
        is_sufficient: impl Fn(&DesignScore) -> bool,
    ) -> CandidateDesign {
        while candidate.changes.len() > min_change_count {
            let mut reductions = (0..candidate.changes.len())
                .filter_map(|index| self.remove_change(&candidate, index));
            let Some(reduced) = reductions.find(|reduced| is_sufficient(&reduced.score)) else {
                break;
            };
            candidate = reduced;
        }
        candidate
    }
}
