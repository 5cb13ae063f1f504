//! Evaluates candidate designs against one `ScenarioInputs`.

use super::DesignChange;
use super::score::count_scans;
use keyheat_engine::assess::{Assessment, AssessmentInput, PlacementSummary, Verdict};
use keyheat_engine::keys::Population;
use keyheat_engine::plan::{StepExpander, Workload};
use keyheat_engine::units::Seconds;
use keyheat_scenario::quantity::HOUR;
use keyheat_scenario::{AccessPattern, Design, ScenarioInputs, limits};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// Row counts of the subsamples. Declared distributions need fewer rows than files.
const GENERATED_SUBSAMPLE_ROWS: usize = 5000;
const FILE_SUBSAMPLE_ROWS: usize = 30_000;
/// A longer run is only estimated on the subsamples. See `Workload::is_estimate`.
const MAX_DETAILED_DURATION: Seconds = Seconds(2.0 * HOUR);
const MAX_CACHED_ASSESSMENTS: usize = 12;
const MAX_CACHED_SEVERITIES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sampling {
    /// Used to evaluate many candidates quickly.
    Subsample,
    /// Used for every result that is displayed.
    Full,
}

struct CachedAssessment {
    design: Design,
    sampling: Sampling,
    assessment: Rc<Assessment>,
}

/// Scenario inputs with their full samples and subsamples.
pub struct DesignEvaluator {
    pub(super) inputs: ScenarioInputs,
    pub(super) populations: Vec<Rc<Population>>,
    /// The steps of all access patterns, each with one entity and the rate of its repetitions.
    pub(super) steps: Vec<AccessPattern>,
    subsampled_populations: Vec<Rc<Population>>,
    /// Cached assessments, most recent first.
    cache: RefCell<VecDeque<CachedAssessment>>,
    /// The verdict and the scan count of designs on the subsamples, most recent first.
    severities: RefCell<VecDeque<(Design, (Verdict, usize))>>,
    /// The design that is expected to be assessed next, planned on the subsamples.
    planned: RefCell<Option<(Design, Workload)>>,
    /// The user's design, assessed on the full samples.
    baseline: RefCell<Option<(Design, Rc<Assessment>)>>,
}

impl DesignEvaluator {
    pub fn new(inputs: &ScenarioInputs, populations: Vec<Rc<Population>>) -> Self {
        let subsample_population = |population: &Rc<Population>| {
            let max_rows = if population.sample.is_generated() {
                GENERATED_SUBSAMPLE_ROWS
            } else {
                FILE_SUBSAMPLE_ROWS
            };
            if population.sample.table.row_count <= max_rows {
                population.clone()
            } else {
                Rc::new(Population::new(Rc::new(
                    population.sample.to_subsample(max_rows),
                )))
            }
        };
        let subsampled_populations = populations.iter().map(subsample_population).collect();
        let expander = StepExpander {
            inputs,
            populations: &populations,
        };
        let groups = inputs
            .access_patterns
            .iter()
            .flat_map(|line| expander.expand_access_pattern(line).unwrap_or_default());
        let steps = groups
            .flat_map(|group| group.steps)
            .map(|step| AccessPattern {
                rate: step.rate.to_scaled(step.get_repetitions()),
                ..step
            })
            .collect();
        Self {
            steps,
            inputs: inputs.clone(),
            populations,
            subsampled_populations,
            cache: RefCell::default(),
            severities: RefCell::default(),
            planned: RefCell::default(),
            baseline: RefCell::default(),
        }
    }

    /// Applies `changes` to `design` in order.
    pub fn apply_changes(&self, design: &Design, changes: &[DesignChange]) -> Design {
        let mut design = design.clone();
        for change in changes {
            change.apply_to_design(&mut design, self);
        }
        design
    }

    pub(super) fn has_reads(&self) -> bool {
        self.steps.iter().any(|step| step.op.is_read())
    }

    /// Returns false if every subsample is the full sample.
    pub(super) fn has_subsamples(&self) -> bool {
        self.populations
            .iter()
            .zip(&self.subsampled_populations)
            .any(|(full, subsample)| !Rc::ptr_eq(full, subsample))
    }

    pub(super) fn get_populations(&self, sampling: Sampling) -> &[Rc<Population>] {
        match sampling {
            Sampling::Subsample => &self.subsampled_populations,
            Sampling::Full => &self.populations,
        }
    }

    pub(super) fn create_assessment_input<'a>(
        &'a self,
        design: &'a Design,
        sampling: Sampling,
    ) -> AssessmentInput<'a> {
        AssessmentInput {
            inputs: &self.inputs,
            design,
            populations: self.get_populations(sampling),
        }
    }

    fn build_workload(&self, design: &Design, sampling: Sampling) -> Option<Workload> {
        let input = self.create_assessment_input(design, sampling);
        let mut workload = input.build_workload().ok()?;
        workload.is_estimate = sampling == Sampling::Subsample
            && self.has_subsamples()
            && workload.duration > MAX_DETAILED_DURATION;
        Some(workload)
    }

    /// Plans `design` on the subsamples, without simulating it. Returns `None` if the design is
    /// invalid.
    pub(super) fn plan_workload(&self, design: &Design) -> Option<Workload> {
        self.build_workload(design, Sampling::Subsample)
    }

    /// Saves the next `assess_design` of `design` from repeating `plan_workload`.
    pub(super) fn cache_workload(&self, design: Design, workload: Workload) {
        self.planned.replace(Some((design, workload)));
    }

    /// Saves `assess_design` from repeating the assessment of the user's `design`.
    pub(super) fn cache_baseline(&self, design: &Design, assessment: Rc<Assessment>) {
        self.baseline.replace(Some((design.clone(), assessment)));
    }

    /// Returns the verdict and the scan count of `design` on the subsamples, or `None` if it is
    /// invalid or has more than `max_scan_count` scans. A design that has not been assessed gets no
    /// trace or findings, so its verdict is a lower bound.
    pub(super) fn estimate_severity(
        &self,
        design: &Design,
        max_scan_count: usize,
    ) -> Option<(Verdict, usize)> {
        let known = self.severities.borrow().iter().find_map(|entry| {
            let (assessed, severity) = entry;
            (assessed == design).then_some(*severity)
        });
        let severity = match known {
            Some(severity) => severity,
            None if !self.has_subsamples() => {
                let assessment = self.assess_design(design, Sampling::Full)?;
                (assessment.verdict, count_scans(&assessment.workload))
            }
            None => {
                let workload = self.plan_workload(design)?;
                let scan_count = Some(count_scans(&workload)).filter(|it| *it <= max_scan_count)?;
                let verdict = PlacementSummary::from_workload(&workload).verdict;
                self.cache_severity(design, (verdict, scan_count));
                (verdict, scan_count)
            }
        };
        (severity.1 <= max_scan_count).then_some(severity)
    }

    fn cache_severity(&self, design: &Design, severity: (Verdict, usize)) {
        let mut severities = self.severities.borrow_mut();
        severities.push_front((design.clone(), severity));
        severities.truncate(MAX_CACHED_SEVERITIES);
    }

    /// Returns `None` if `design` is invalid, which includes every configuration that AWS rejects.
    /// The assessment may have no remarks.
    pub(super) fn assess_design(
        &self,
        design: &Design,
        sampling: Sampling,
    ) -> Option<Rc<Assessment>> {
        let is_planned_on_subsamples = sampling == Sampling::Subsample || !self.has_subsamples();
        let sampling = if self.has_subsamples() {
            sampling
        } else {
            Sampling::Full
        };
        if let Some((baseline, assessment)) = &*self.baseline.borrow()
            && sampling == Sampling::Full
            && baseline == design
        {
            return Some(assessment.clone());
        }
        let mut cache = self.cache.borrow_mut();
        if let Some(cached) = cache
            .iter()
            .find(|cached| cached.sampling == sampling && cached.design == *design)
        {
            return Some(cached.assessment.clone());
        }
        let mut cached_bytes = 0.0;
        cache.retain(|cached| {
            cached_bytes += cached.assessment.workload.measure_key_memory().0;
            cached_bytes <= limits::CACHE_MEMORY
        });
        let workload = match self.planned.take() {
            Some((planned, workload)) if is_planned_on_subsamples && planned == *design => workload,
            _ => self.build_workload(design, sampling)?,
        };
        let input = self.create_assessment_input(design, sampling);
        let assessment = Rc::new(input.assess_workload(workload, None));
        if is_planned_on_subsamples {
            let scan_count = count_scans(&assessment.workload);
            self.cache_severity(design, (assessment.verdict, scan_count));
        }
        cache.push_front(CachedAssessment {
            design: design.clone(),
            sampling,
            assessment: assessment.clone(),
        });
        cache.truncate(MAX_CACHED_ASSESSMENTS);
        Some(assessment)
    }
}
