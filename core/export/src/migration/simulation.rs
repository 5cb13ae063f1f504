//! Simulates the live traffic in each phase of a migration, and finds a backfill rate that does
//! not throttle it.

use super::{DesignSchemas, Migration};
use keyheat_engine::keys::TemplateFunction;
use keyheat_engine::plan::StoredEntity;
use keyheat_engine::units::{Dollars, EntityId, Fraction, OpsPerSecond};
use keyheat_scenario::{
    AccessPattern, Design, Diagnostic, LoadOrder, OperationKind, RateCurve, ScenarioInputs,
};
use keyheat_workbench::{Evaluation, Workbench};
use std::rc::Rc;

/// The candidate rates in items per second, in ascending order.
const BACKFILL_RATES: [f64; 14] = [
    1.0, 2.0, 5.0, 10.0, 25.0, 50.0, 100.0, 250.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0,
    20_000.0,
];
/// The increase in the throttled fraction that counts as no effect.
const THROTTLING_TOLERANCE: f64 = 0.001;
/// The script's own throttled fraction may be this multiple of the one without the backfill.
const SCRIPT_THROTTLING_FACTOR: f64 = 1.25;
/// `sync_item` reads an item before and after it writes the copy, in both stores.
const READS_PER_SYNC: f64 = 2.0;
/// The rate of a load whose only purpose is that the engine starts its store empty.
const NEGLIGIBLE_RATE: f64 = 0.001;
/// The rate of a write whose only purpose is that a design without traffic can be evaluated.
const PLACEHOLDER_RATE: f64 = 1e-6;

#[derive(Clone, Copy)]
pub enum Phase {
    /// The source design alone.
    Before,
    /// The source design with the added GSIs.
    Indexed,
    DualWrite,
    Backfill(OpsPerSecond),
    Verify(OpsPerSecond),
    /// The target design alone.
    After,
}

#[derive(Clone, Copy)]
pub struct PhaseResult {
    /// The throttled fraction of the application's operations on the stores that it reads.
    pub live: Fraction,
    /// The throttled fraction of its writes to the new stores. `None` if there are none.
    pub mirrored: Option<Fraction>,
    /// The throttled fraction of the migration's own requests.
    pub script: Fraction,
    pub monthly_cost: Dollars,
}

pub struct Simulator<'a> {
    migration: &'a Migration<'a>,
    workbench: &'a mut Workbench,
    /// The scenario's inputs without bulk loads, since the data is already stored.
    inputs: ScenarioInputs,
}

/// Returns the throttled fractions of the first `live_count` access patterns and of the rest.
fn compute_throttled_fractions(evaluation: &Evaluation, live_count: usize) -> [Fraction; 2] {
    let mut totals = [(0.0, 0.0); 2];
    let plans = evaluation.assessment.workload.access_plans.iter();
    for (position, (plan, report)) in plans.zip(&evaluation.report.traffic).enumerate() {
        let (throttled, rate) = &mut totals[usize::from(position >= live_count)];
        *throttled += plan.mean_rate.0 * report.throttled_fraction.0;
        *rate += plan.mean_rate.0;
    }
    totals.map(|(throttled, rate)| Fraction(if rate > 0.0 { throttled / rate } else { 0.0 }))
}

fn build_access_pattern(stored: &StoredEntity, op: OperationKind, rate: f64) -> AccessPattern {
    AccessPattern {
        name: format!(
            "migration {} {}",
            op.as_str(),
            stored.population.sample.name
        ),
        op,
        entity: stored.entity,
        rate: RateCurve::from_constant(rate),
        load_order: LoadOrder::Shuffled,
        speed: 1.0,
        ..AccessPattern::default()
    }
}

/// Builds `rate` strongly consistent reads per second by primary key. Returns `None` if the key has
/// no field, or is random enough that only a Scan would find an item by its fields.
fn build_key_read(side: &DesignSchemas, entity: EntityId, rate: f64) -> Option<AccessPattern> {
    let stored = side.get_workload().get_base_entity(entity);
    let mut by: Vec<String> = Vec::new();
    // The planner reads every random shard, whereas the script has the full key.
    let mut shard_count = 1.0;
    for placeholder in stored.key_schema.iter_placeholders() {
        match (placeholder.field, placeholder.functions.first()) {
            (Some(field), _) => {
                let name = stored.population.get_field_name(field).to_owned();
                by.extend((!by.contains(&name)).then_some(name));
            }
            (None, Some(TemplateFunction::Random(counts))) => {
                shard_count *= f64::from(counts.default_count);
            }
            (None, _) => return None,
        }
    }
    (rate > 0.0 && !by.is_empty()).then(|| AccessPattern {
        by,
        consistent: !side.schemas.is_empty(),
        ..build_access_pattern(stored, OperationKind::Read, rate / shard_count)
    })
}

impl<'a> Simulator<'a> {
    pub fn new(migration: &'a Migration<'a>, workbench: &'a mut Workbench) -> Self {
        let mut inputs = migration.source.context.scenario.inputs.clone();
        (inputs.access_patterns).retain(|pattern| pattern.op != OperationKind::Load);
        Self {
            migration,
            workbench,
            inputs,
        }
    }

    /// Returns the source design with the added GSIs for which `is_included` returns true. Its
    /// arguments are the positions of the table and of the index in the target design.
    pub fn build_indexed_design(&self, is_included: &dyn Fn(usize, usize) -> bool) -> Design {
        let mut design = self.migration.source.context.design.clone();
        let new_tables = self.migration.target.context.design.get_tables();
        for (table, change) in self.migration.tables.iter().enumerate() {
            let Some(position) = change.source_position else {
                continue;
            };
            let indexes = (change.added_indexes.iter())
                .filter(|index| is_included(table, **index))
                .map(|index| new_tables[table].indexes[*index].clone());
            design.get_tables_mut()[position].indexes.extend(indexes);
        }
        design
    }

    /// Evaluates `design` under `access_patterns`. Returns `None` if there are none.
    pub fn evaluate_traffic(
        &mut self,
        design: &Design,
        access_patterns: Vec<AccessPattern>,
    ) -> Result<Option<Rc<Evaluation>>, Diagnostic> {
        if access_patterns.is_empty() {
            return Ok(None);
        }
        let inputs = ScenarioInputs {
            access_patterns,
            ..self.inputs.clone()
        };
        let design = Design {
            load_order: None,
            ..design.clone()
        };
        (self.workbench.evaluate_design(&inputs, &design, None)).map(Some)
    }

    /// Returns the monthly cost that the application's reads add to `design`.
    pub fn compute_monthly_read_cost(&mut self, design: &Design) -> Result<Dollars, Diagnostic> {
        let live = self.inputs.access_patterns.clone();
        let remove_reads = |mut pattern: AccessPattern| {
            let has_write = pattern.get_steps().iter().any(|step| !step.op.is_read());
            pattern.steps.retain(|step| !step.op.is_read());
            has_write.then_some(pattern)
        };
        let mut writes: Vec<_> = live.iter().cloned().filter_map(remove_reads).collect();
        if writes.is_empty() {
            let entities = self.migration.source.get_workload().iter_base_entities();
            writes.extend(entities.take(1).map(|stored| {
                build_access_pattern(stored, OperationKind::Insert, PLACEHOLDER_RATE)
            }));
        }
        let Some(total) = self.evaluate_traffic(design, live)? else {
            return Ok(Dollars(0.0));
        };
        let other_cost = (self.evaluate_traffic(design, writes)?)
            .map_or(0.0, |evaluation| evaluation.report.monthly_cost.total.0);
        Ok(Dollars(total.report.monthly_cost.total.0 - other_cost))
    }

    /// Returns the mean rate of the application's writes to `entity`.
    fn compute_write_rate(&self, entity: EntityId) -> f64 {
        (self.migration.source.get_workload().iter_step_plans())
            .filter(|step| {
                let pattern = &step.access_pattern;
                pattern.entity == entity
                    && !pattern.op.is_read()
                    && pattern.op != OperationKind::Load
            })
            .map(|step| step.mean_rate.0)
            .sum()
    }

    /// Returns the migration's own requests in `phase`, to the source and to the target design.
    fn list_script_requests(&self, phase: Phase) -> [Vec<AccessPattern>; 2] {
        let Migration { source, target, .. } = self.migration;
        let (mut old_requests, mut new_requests) = (Vec::new(), Vec::new());
        let (total_rate, is_writing) = match phase {
            Phase::Backfill(rate) => (rate.0, true),
            Phase::Verify(rate) => (rate.0, false),
            Phase::DualWrite => (0.0, false),
            _ => return [old_requests, new_requests],
        };
        let entities = self.migration.list_written_entities();
        let item_count = self.migration.count_items(&entities).max(1.0);
        for entity in entities {
            let stored = source.get_workload().get_base_entity(entity);
            let rate = total_rate * stored.item_count.0 / item_count;
            if !self.migration.is_copied(entity) {
                old_requests.extend(build_key_read(source, entity, rate));
                old_requests.extend(
                    (is_writing && rate > 0.0)
                        .then(|| build_access_pattern(stored, OperationKind::Update, rate)),
                );
                continue;
            }
            if self.migration.has_batched_files() {
                continue;
            }
            let sync_rate = READS_PER_SYNC * self.compute_write_rate(entity);
            // The scan and the read that follows a copy count as one read each.
            old_requests.extend(build_key_read(source, entity, sync_rate + 2.0 * rate));
            let verify_rate = if is_writing { 0.0 } else { rate };
            new_requests.extend(build_key_read(target, entity, sync_rate + verify_rate));
            // Until the copy ends, the new store has only the partitions of an empty one.
            new_requests.extend((!matches!(phase, Phase::Verify(_))).then(|| {
                build_access_pattern(stored, OperationKind::Load, rate.max(NEGLIGIBLE_RATE))
            }));
        }
        [old_requests, new_requests]
    }

    pub fn simulate_phase(&mut self, phase: Phase) -> Result<PhaseResult, Diagnostic> {
        let migration = self.migration;
        let design = match phase {
            Phase::Before => migration.source.context.design.clone(),
            Phase::After => migration.target.context.design.clone(),
            _ => self.build_indexed_design(&|_, _| true),
        };
        let [old_requests, new_requests] = self.list_script_requests(phase);
        let live = self.inputs.access_patterns.clone();
        let mut result = PhaseResult {
            live: Fraction(0.0),
            mirrored: None,
            script: Fraction(0.0),
            monthly_cost: Dollars(0.0),
        };
        if let Some(evaluation) =
            self.evaluate_traffic(&design, [live.clone(), old_requests].concat())?
        {
            [result.live, result.script] = compute_throttled_fractions(&evaluation, live.len());
            result.monthly_cost = evaluation.report.monthly_cost.total;
        }
        if matches!(phase, Phase::Before | Phase::Indexed | Phase::After) {
            return Ok(result);
        }
        let is_mirrored =
            |step: &AccessPattern| !step.op.is_read() && migration.is_copied(step.entity);
        let writes: Vec<AccessPattern> = (live.into_iter())
            .filter(|pattern| is_mirrored(pattern) || pattern.steps.iter().any(is_mirrored))
            .collect();
        let write_count = writes.len();
        let design = Design {
            cache: Vec::new(),
            ..migration.target.context.design.clone()
        };
        if let Some(evaluation) = self.evaluate_traffic(&design, [writes, new_requests].concat())? {
            let [mirrored, script] = compute_throttled_fractions(&evaluation, write_count);
            result.mirrored = (write_count > 0).then_some(mirrored);
            result.script = Fraction(result.script.0.max(script.0));
            let cost = &evaluation.report.monthly_cost;
            let stores = evaluation.assessment.workload.stores.iter();
            // The tables that are changed in place are already in the first evaluation.
            let repeated: f64 = (stores.zip(&cost.by_store))
                .filter(|(store, _)| {
                    (store.stored_entities.iter()).any(|stored| !migration.is_copied(stored.entity))
                })
                .map(|(_, parts)| parts.throughput.0 + parts.storage.0)
                .sum();
            result.monthly_cost = Dollars(result.monthly_cost.0 + cost.total.0 - repeated);
        }
        Ok(result)
    }

    /// Returns the highest of `BACKFILL_RATES` that adds no throttling, or else the lowest.
    pub fn find_backfill_rate(&mut self) -> Result<OpsPerSecond, Diagnostic> {
        let baseline = self.simulate_phase(Phase::DualWrite)?;
        let get_mirrored = |result: PhaseResult| result.mirrored.map_or(0.0, |fraction| fraction.0);
        // The script cannot avoid the partitions that the application already overloads.
        let script_limit = SCRIPT_THROTTLING_FACTOR
            * (baseline.live.0.max(baseline.script.0)).max(get_mirrored(baseline));
        let (mut low, mut high) = (0, BACKFILL_RATES.len() - 1);
        while low < high {
            let middle = (low + high).div_ceil(2);
            let result =
                self.simulate_phase(Phase::Backfill(OpsPerSecond(BACKFILL_RATES[middle])))?;
            let increase = (result.live.0 - baseline.live.0)
                .max(get_mirrored(result) - get_mirrored(baseline))
                .max(result.script.0 - script_limit);
            if increase <= THROTTLING_TOLERANCE {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        Ok(OpsPerSecond(BACKFILL_RATES[low]))
    }
}
