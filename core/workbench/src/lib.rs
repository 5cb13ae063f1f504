//! Caches data between edits, and recomputes a stage only when its inputs change.

mod bundled;
pub mod editing;
pub mod metrics;
pub mod sharing;
pub mod study;

pub use bundled::prepare_bundled_scenario;

use crate::sharing::ValueIndex;
use keyheat_advisor::{DesignEvaluator, FixGenerator};
use keyheat_engine::assess::{Assessment, AssessmentInput};
use keyheat_engine::data::{ColumnTable, Dataset, Sample};
use keyheat_engine::keys::Population;
use keyheat_engine::report::{CapacityPlan, ChartData, DataSummary, DesignReport, KeyCounts};
use keyheat_scenario::{Design, Diagnostic, ScenarioInputs, limits};
use std::cell::OnceCell;
use std::rc::Rc;

/// Sufficient for the displayed designs and several previous edits.
const MAX_CACHED_RESULTS: usize = 12;
const MAX_CACHED_FILES: usize = 8;

pub struct LoadedEntity {
    pub population: Rc<Population>,
    summary: OnceCell<DataSummary>,
}

impl LoadedEntity {
    pub fn get_summary(&self) -> &DataSummary {
        self.summary
            .get_or_init(|| DataSummary::from_population(&self.population))
    }
}

pub struct Evaluation {
    inputs: ScenarioInputs,
    design: Design,
    placement: Option<u64>,
    key_counts: Vec<KeyCounts>,
    pub assessment: Rc<Assessment>,
    pub report: DesignReport,
}

impl Evaluation {
    /// Returns `report` with the verdicts of later months simulated.
    pub fn build_complete_report(&self) -> DesignReport {
        let mut report = self.report.clone();
        report.complete_forecast(&self.design, &self.assessment);
        report
    }

    pub fn build_chart_data(&self) -> ChartData {
        ChartData::new(&self.assessment, &self.key_counts)
    }
}

#[derive(Default)]
pub struct Workbench {
    files: Vec<(String, ColumnTable)>,
    dataset: Dataset,
    loaded_entities: Vec<Rc<LoadedEntity>>,
    results: Vec<Rc<Evaluation>>,
    evaluator: Option<(ScenarioInputs, Rc<DesignEvaluator>)>,
    /// A workbench without data files, used to reproduce a link recipient's evaluation.
    pub(crate) recipient_workbench: Option<Box<Workbench>>,
    pub(crate) value_index: ValueIndex,
}

fn find_file<'a>(files: &'a [(String, ColumnTable)], name: &str) -> Option<&'a ColumnTable> {
    let file = files.iter().find(|(existing, _)| existing == name);
    file.map(|(_, table)| table)
}

impl Workbench {
    /// Registers each table for the entities whose `file` equals its name. Tables added in one call
    /// never evict each other.
    pub fn add_files(&mut self, tables: Vec<(String, ColumnTable)>) {
        let max_file_count = MAX_CACHED_FILES.max(self.loaded_entities.len() + tables.len());
        for (name, table) in tables {
            self.files.retain(|(existing, _)| *existing != name);
            self.dataset.invalidate_file(&name);
            self.files.insert(0, (name, table));
        }
        self.files.truncate(max_file_count);
        self.results.clear();
        self.evaluator = None;
    }

    pub fn get_file(&self, name: &str) -> Option<&ColumnTable> {
        find_file(&self.files, name)
    }

    pub fn load_entities(
        &mut self,
        inputs: &ScenarioInputs,
    ) -> Result<Vec<Rc<LoadedEntity>>, Diagnostic> {
        if self.dataset.evict_large_samples(inputs) {
            self.loaded_entities.clear();
            self.results.clear();
            self.evaluator = None;
        }
        let get_file = |name: &str| find_file(&self.files, name);
        let samples = self.dataset.load_samples(inputs, &get_file)?;
        let load_entity = |sample: Rc<Sample>| {
            let mut cached = self.loaded_entities.iter();
            let cached = cached.find(|loaded| Rc::ptr_eq(&loaded.population.sample, &sample));
            cached.cloned().unwrap_or_else(|| {
                Rc::new(LoadedEntity {
                    population: Rc::new(Population::new(sample)),
                    summary: OnceCell::new(),
                })
            })
        };
        self.loaded_entities = samples.into_iter().map(load_entity).collect();
        Ok(self.loaded_entities.clone())
    }

    pub fn load_populations(
        &mut self,
        inputs: &ScenarioInputs,
    ) -> Result<Vec<Rc<Population>>, Diagnostic> {
        Ok(self
            .load_entities(inputs)?
            .iter()
            .map(|loaded| loaded.population.clone())
            .collect())
    }

    pub fn get_evaluator(
        &mut self,
        inputs: &ScenarioInputs,
    ) -> Result<Rc<DesignEvaluator>, Diagnostic> {
        let evaluator = match self
            .evaluator
            .take()
            .filter(|(cached_inputs, _)| cached_inputs == inputs)
        {
            Some((_, evaluator)) => evaluator,
            None => Rc::new(DesignEvaluator::new(inputs, self.load_populations(inputs)?)),
        };
        Ok(self.evaluator.insert((inputs.clone(), evaluator)).1.clone())
    }

    pub fn list_capacity_plans(
        &mut self,
        inputs: &ScenarioInputs,
        design: &Design,
    ) -> Result<Vec<CapacityPlan>, Diagnostic> {
        let evaluation = self.evaluate_design(inputs, design, None)?;
        let evaluator = self.get_evaluator(inputs)?;
        Ok(keyheat_advisor::list_capacity_plans(
            &evaluator,
            design,
            &evaluation.assessment,
        ))
    }

    pub fn create_fix_generator(
        &mut self,
        inputs: &ScenarioInputs,
        design: &Design,
    ) -> Result<FixGenerator, Diagnostic> {
        let assessment = self
            .evaluate_design(inputs, design, None)?
            .assessment
            .clone();
        Ok(FixGenerator::new(
            self.get_evaluator(inputs)?,
            design,
            assessment,
        ))
    }

    /// Returns the cached or newly computed evaluation of `design`. Uses the median placement if
    /// `placement` is `None`.
    pub fn evaluate_design(
        &mut self,
        inputs: &ScenarioInputs,
        design: &Design,
        placement: Option<u64>,
    ) -> Result<Rc<Evaluation>, Diagnostic> {
        let is_cache_hit = |result: &&Rc<Evaluation>| {
            result.design == *design && result.placement == placement && result.inputs == *inputs
        };
        if let Some(result) = self.results.iter().find(is_cache_hit) {
            return Ok(result.clone());
        }
        // A result retains its sample's keys, so results for other `inputs` are evicted to free
        // memory.
        self.results.retain(|result| {
            result.inputs == *inputs
                && (result.design.name != design.name || result.placement != placement)
        });
        self.results.truncate(MAX_CACHED_RESULTS);
        let mut cached_bytes = 0.0;
        self.results.retain(|result| {
            cached_bytes += result.assessment.workload.measure_key_memory().0;
            cached_bytes <= limits::CACHE_MEMORY
        });
        let input = AssessmentInput {
            inputs,
            design,
            populations: &self.load_populations(inputs)?,
        };
        let assessment = Rc::new(input.assess_design(placement)?);
        let key_counts: Vec<KeyCounts> = assessment
            .workload
            .stores
            .iter()
            .map(KeyCounts::from_store)
            .collect();
        let report = DesignReport::new(input, &assessment, &key_counts);
        self.results.insert(
            0,
            Rc::new(Evaluation {
                inputs: inputs.clone(),
                design: design.clone(),
                placement,
                key_counts,
                assessment,
                report,
            }),
        );
        Ok(self.results[0].clone())
    }
}
