//! Adds imported metrics to a scenario: its time range, `[[observed]]` and the rates.

use super::calibration::has_scalable_rate;
use super::{LiveScenario, list_key_fields};
use crate::Workbench;
use keyheat_engine::plan::{Access, StoredEntity};
use keyheat_messages::{Message, msg, names};
use keyheat_scenario::schema::{root, traffic};
use keyheat_scenario::{
    Diagnostic, DocumentEdit, Literal, ObservedSeries, OperationKind, ScenarioDocument,
    ScenarioPath,
};
use keyheat_units::{Seconds, StoreId};

/// The `limit` of a Query whose access pattern is unknown.
const GUESSED_QUERY_LIMIT: i64 = 10;

pub struct AttachedMetrics {
    pub document: ScenarioDocument,
    pub notes: Vec<Message>,
    /// The values to mark as guesses, each with its reason.
    pub guesses: Vec<(ScenarioPath, Message)>,
}

/// Returns the entries of an access pattern on `entity` with the rate 0. A read has the fields `by`.
pub(super) fn create_access_pattern(
    name: String,
    entity: &StoredEntity,
    op: OperationKind,
    by: &[String],
) -> Vec<(&'static str, Option<Literal>)> {
    let [_, key_fields] = list_key_fields(entity);
    let is_query = op.is_read() && (by.len() < key_fields.len() || !entity.key_schema.is_unique);
    vec![
        traffic::NAME.encode_entry(&name),
        (
            traffic::ENTITY.key,
            Some(entity.population.sample.name.as_str().into()),
        ),
        traffic::OP.encode_entry(&op),
        (
            traffic::BY.key,
            op.is_read().then(|| Literal::from_texts(by)),
        ),
        traffic::LIMIT.encode_optional_entry(is_query.then_some(&GUESSED_QUERY_LIMIT)),
        // A read of a GSI must not also consume the table's capacity.
        (
            traffic::SELECT.key,
            (op.is_read() && !entity.key_schema.is_unique).then(|| Literal::List(Vec::new())),
        ),
        (traffic::RATE.key, Some(0.0.into())),
    ]
}

impl LiveScenario {
    /// Returns the `select` of each guessed Query that fetches its items from the table. The guess
    /// would otherwise take the table's consumed capacity from the other reads.
    fn list_guessed_fetches(&self) -> Vec<ScenarioPath> {
        let mut paths = Vec::new();
        for (id, access_plan) in self.workload.access_plans.iter_enumerated() {
            let path = &self.get_access_pattern(id).path;
            let is_guessed = self
                .document
                .get_guess_reason(&path.join(traffic::RATE.key))
                .is_some();
            if is_guessed && access_plan.steps.is_empty() && access_plan.plan.items_fetched.0 > 0.0
            {
                paths.push(path.join(traffic::SELECT.key));
            }
        }
        paths
    }

    /// Returns an access pattern for `series` if capacity was consumed and none would consume it.
    fn create_missing_consumer(&self, series: &ObservedSeries, store: StoreId) -> Option<Literal> {
        let is_needed = series.consumed.iter().any(|units| units.0 > 0.0)
            && self.list_consumers(store, series.access).is_empty();
        let target = is_needed.then_some(&self.workload.stores[store])?;
        let entities = target.list_data_entities().into_iter().rev();
        let entity = entities.max_by(|left, right| left.item_count.total_cmp(&right.item_count))?;
        let entity_name = &entity.population.sample.name;
        let [pk_fields, key_fields] = list_key_fields(entity);
        let (stem, op, by) = match (series.access, &series.index) {
            (Access::Write, _) => (
                format!("add {entity_name}"),
                OperationKind::Insert,
                key_fields,
            ),
            (Access::Read, None) => (
                format!("get {entity_name}"),
                OperationKind::Read,
                key_fields,
            ),
            (Access::Read, Some(index)) => {
                (format!("query {index}"), OperationKind::Read, pk_fields)
            }
        };
        let existing = &self.scenario.inputs.access_patterns;
        let is_taken = |name: &str| existing.iter().any(|other| other.name == name);
        let name = names::generate_unique_name(&stem, is_taken);
        Some(Literal::from_entries(create_access_pattern(
            name, entity, op, &by,
        )))
    }
}

/// Returns `document` with `observed`, which begin at `start_ms`, and with the rates that they imply.
pub fn attach_metrics(
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    observed: &[ObservedSeries],
    start_ms: i64,
) -> Result<AttachedMetrics, Diagnostic> {
    let previous = document.to_scenario()?.inputs;
    let get_length = |series: &ObservedSeries| series.period * series.get_period_count() as f64;
    let duration = observed
        .iter()
        .map(get_length)
        .fold(Seconds::ZERO, Seconds::max);
    let offset = Seconds((start_ms - previous.start_ms) as f64 / 1000.0);
    let is_overlapping = offset.0 < previous.duration && offset + duration > Seconds::ZERO;
    let mut notes = Vec::new();
    notes.extend((!previous.observed.is_empty()).then(|| msg!("metrics-replaced")));

    let mut document = document.clone();
    let top_level = ScenarioPath::default();
    let observed_path = ScenarioPath::from_key(root::OBSERVED.key);
    document.apply_edit(&root::START.build_edit(&top_level, &start_ms));
    document.apply_edit(&root::DURATION.build_edit(&top_level, &duration.0));
    document.apply_edit(&DocumentEdit::Remove(observed_path.clone()));
    for series in observed {
        document.apply_edit(&DocumentEdit::Push(
            observed_path.clone(),
            series.to_literal(),
        ));
    }
    let mut live = LiveScenario::new(workbench, document)?;
    let mut guesses = Vec::new();
    for path in live.list_guessed_fetches() {
        let mut document = live.document;
        document.apply_edit(&DocumentEdit::Set(path.clone(), Literal::List(Vec::new())));
        guesses.push((path, msg!("guess-metrics-operation")));
        live = LiveScenario::new(workbench, document)?;
    }
    let traffic_path = ScenarioPath::from_key(root::TRAFFIC.key);
    for position in 0..live.list_consumed_series().len() {
        let (series, store) = live.list_consumed_series()[position];
        if let Some(access_pattern) = live.create_missing_consumer(series, store) {
            let path = traffic_path.join(live.scenario.inputs.access_patterns.len());
            guesses.push((path.join(traffic::OP.key), msg!("guess-metrics-operation")));
            let mut document = live.document;
            document.apply_edit(&DocumentEdit::Push(traffic_path.clone(), access_pattern));
            live = LiveScenario::new(workbench, document)?;
        }
    }

    let rates = live.calibrate_rates(&[], is_overlapping.then_some(offset));
    let mut names = [Vec::new(), Vec::new()];
    for (access_pattern, rate) in live.scenario.inputs.access_patterns.iter().zip(&rates) {
        names[usize::from(rate.is_calibrated)].push(access_pattern.name.as_str());
        let curve = &access_pattern.rate;
        let is_varying = (curve.points.iter()).any(|(_, value)| *value != curve.get_rate_at(0.0));
        if rate.is_calibrated && is_varying && !is_overlapping {
            notes.push(msg!("metrics-curve-replaced", name = &access_pattern.name));
        }
        if rate.has_failures && has_scalable_rate(access_pattern) {
            let path = access_pattern.path.join(traffic::RATE.key);
            guesses.push((path, msg!("guess-metrics-demand")));
        }
    }
    let [kept, scaled] = names.map(|names| (!names.is_empty()).then(|| names.join("`, `")));
    notes.extend(scaled.map(|names| msg!("metrics-rates-scaled", names = names)));
    notes.extend(kept.map(|names| msg!("metrics-rates-kept", names = names)));
    Ok(AttachedMetrics {
        document: live.apply_rates(&rates),
        notes,
        guesses,
    })
}
