//! Imports a Contributor Insights report: the traffic fractions of the most accessed keys, and the
//! count of the other keys.

use super::definition::TableDefinition;
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::prompts::ImportError;
use super::traffic;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::simulate::StoreLimits;
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{Literal, OperationKind, ScenarioPath};
use keyheat_units::{OpsPerSecond, Seconds};
use keyheat_workbench::metrics::{build_step_curve, encode_rate};
use std::ops::Range;

const GUESSED_SORT_KEY_COUNT: f64 = 1000.0;
/// The weight of one write unit in the report, in read units.
const UNITS_PER_WRITE: f64 = 3.0;
/// The maximum number of top keys with a separate rate curve.
const MAX_TIMED_KEYS: usize = 10;
/// The report counts served units, so a key whose load is in this range, relative to the limit of
/// a partition, is throttled. Its demand is set to the end of the range.
const SATURATED_LOAD: Range<f64> = 0.99..1.001;

/// The time range of a report. `start` is in epoch seconds; `period` and `duration` are in seconds.
pub struct ReportTimeRange {
    /// `None` if the report has no data points.
    pub start: Option<i64>,
    pub period: i64,
    pub duration: i64,
}

#[derive(Clone, Default)]
pub struct Contributor {
    pub units: f64,
    /// Each data point's time and units.
    pub points: Vec<(i64, f64)>,
}

/// The capacity units that the most accessed keys consumed.
pub struct KeyTrafficReport {
    /// The keys with nonzero traffic, in descending order of units.
    pub contributors: Vec<(String, Contributor)>,
    /// The totals include the keys that are not among `contributors`. They are 0 if unknown.
    pub total_units: f64,
    pub key_count: f64,
    /// The time and the total units of each period, if the report has the metric `Sum`.
    pub total_points: Vec<(i64, f64)>,
    /// Whether each contributor is one item, identified by partition key and sort key.
    pub has_item_keys: bool,
    pub time_range: ReportTimeRange,
}

impl ReportTimeRange {
    /// Returns the operations per second in each period, given the units of `points`.
    fn compute_rates(&self, points: &[(i64, f64)], units_per_operation: f64) -> Vec<f64> {
        let mut rates = vec![0.0; (self.duration / self.period) as usize];
        for (time, units) in points {
            let period = (time - self.start.unwrap_or(*time)) / self.period;
            rates[period as usize] += units / units_per_operation / self.period as f64;
        }
        rates
    }

    fn encode_rates(&self, rates: impl Iterator<Item = f64>) -> Literal {
        let rates: Vec<OpsPerSecond> = rates.map(OpsPerSecond).collect();
        encode_rate(&build_step_curve(
            &rates,
            Seconds(self.period as f64),
            &|_| false,
        ))
    }
}

impl KeyTrafficReport {
    /// Returns the keys that have a rate curve, which are those with the highest peaks, and the rest.
    fn split_timed_keys(&self, total_units: f64) -> [Vec<(String, Contributor)>; 2] {
        let has_curve = |(_, contributor): &(String, Contributor)| {
            self.time_range.duration > self.time_range.period
                && !contributor.points.is_empty()
                && contributor.units >= total_units * 1e-5
        };
        let get_peak = |(_, contributor): &(String, Contributor)| {
            let units = contributor.points.iter().map(|(_, units)| *units);
            units.fold(0.0, f64::max)
        };
        let (mut timed, mut steady): (Vec<_>, Vec<_>) =
            self.contributors.iter().cloned().partition(has_curve);
        timed.stable_sort_by(|left, right| get_peak(right).total_cmp(&get_peak(left)));
        steady.extend(timed.drain(MAX_TIMED_KEYS.min(timed.len())..));
        [timed, steady]
    }
}

fn sum_units(contributors: &[(String, Contributor)]) -> f64 {
    contributors
        .iter()
        .map(|(_, contributor)| contributor.units)
        .sum()
}

fn create_id_field(count: f64, hot: Option<Literal>) -> Literal {
    let entries = [
        ("kind", "id".into()),
        ("prefix", "other_".into()),
        ("count", count.into()),
    ];
    Literal::from_entries(
        entries
            .into_iter()
            .map(|(key, value)| (key, Some(value)))
            .chain([("hot", hot)])
            .collect(),
    )
}

struct InsightsScenarioWriter<'a, 'b> {
    draft: &'a mut ScenarioDraft<'b>,
    primary_attributes: Vec<String>,
    /// Whether each contributor is one item, identified by partition key and sort key.
    has_item_keys: bool,
    op: OperationKind,
}

impl InsightsScenarioWriter<'_, '_> {
    /// Adds an entity whose `total_units` are distributed over `contributors` and `other_key_count`
    /// other keys.
    fn add_entity(
        &mut self,
        name: &str,
        contributors: &[(String, Contributor)],
        total_units: f64,
        other_key_count: f64,
    ) -> ImportedEntity {
        let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(name);
        // Round down, so that the fractions sum to at most 1.
        let get_fraction = |(key, contributor): &(String, Contributor)| {
            (
                key.clone(),
                ((contributor.units / total_units * 1e6).floor().max(0.0) / 1e6).into(),
            )
        };
        let fractions = (!contributors.is_empty())
            .then(|| Literal::Table(contributors.iter().map(get_fraction).collect()));
        self.draft
            .set_value(path.join(schema::entity::LOG.key), Literal::Flag(true));
        self.draft
            .set_value(path.join(schema::entity::PRIVATE.key), Literal::Flag(true));
        self.draft.set_value(
            path.join(schema::entity::COUNT.key),
            (other_key_count + contributors.len() as f64).max(1e5),
        );
        self.draft
            .set_value(path.join(schema::entity::SIZE.key), "100B");
        self.draft.set_value(
            path.join(schema::entity::FIELDS.key)
                .join(schema::bucket::KEY.key),
            create_id_field(other_key_count.max(1.0), fractions),
        );
        let keys = vec![(self.primary_attributes[0].clone(), "{key}".to_owned())];
        let mut entity = ImportedEntity {
            name: name.to_owned(),
            keys,
            identity: vec!["key".to_owned()],
            ..ImportedEntity::default()
        };
        match self.primary_attributes.get(1) {
            Some(sort_key) if self.has_item_keys => {
                entity.keys.push((sort_key.clone(), "{'*'}".to_owned()))
            }
            Some(sort_key) => {
                let field = create_id_field(GUESSED_SORT_KEY_COUNT, None);
                self.draft.set_guess(
                    path.join(schema::entity::FIELDS.key).join("item"),
                    field,
                    msg!("guess-reference"),
                );
                entity.keys.push((sort_key.clone(), "{item}".to_owned()));
                entity.identity.push("item".to_owned());
            }
            None => {}
        }
        entity
    }

    /// Adds an access pattern whose operations consume one capacity unit each. `name_suffix` is
    /// appended to its name.
    fn add_access_pattern(
        &mut self,
        entity: &ImportedEntity,
        name_suffix: &str,
        rate: Literal,
    ) -> ScenarioPath {
        let verb = if self.op.is_read() { "get" } else { "update" };
        let access_pattern_path = self.draft.add_access_pattern(traffic::create_base_entries(
            verb,
            &entity.name,
            self.op.as_str(),
        ));
        self.draft.set_value(
            access_pattern_path.join(schema::traffic::NAME.key),
            format!("{verb} {}{name_suffix}", entity.name).as_str(),
        );
        if self.op.is_read() {
            self.draft.set_value(
                access_pattern_path.join(schema::traffic::BY.key),
                Literal::from_texts(&entity.identity),
            );
            self.draft.set_value(
                access_pattern_path.join(schema::traffic::CONSISTENT.key),
                Literal::Flag(true),
            );
        }
        self.draft.set_guess(
            access_pattern_path.join(schema::traffic::RATE.key),
            rate,
            msg!("guess-insights-rate"),
        );
        access_pattern_path
    }
}

/// Adds entities for the keys in `report`, and access patterns that reproduce its load.
///
/// The report sums reads and writes, which require different fixes, so the `insights` prompt
/// selects the operation type.
pub fn add_insights_report(
    draft: &mut ScenarioDraft,
    report: &KeyTrafficReport,
    definition: &TableDefinition,
) -> Result<Vec<ImportedEntity>, ImportError> {
    let contributors = &report.contributors;
    let (_, top_contributor) = contributors.first().ok_or(msg!("no-contributors"))?;
    let (op, units_per_operation) =
        match draft
            .answers
            .select_option("insights", msg!("ask-insights"), &["reads", "writes"])?
        {
            0 => (OperationKind::Read, 1.0),
            _ => (OperationKind::Update, UNITS_PER_WRITE),
        };
    let total_units = report.total_units.max(sum_units(contributors));
    let key_count = report
        .key_count
        .clamp(contributors.len() as f64, 1e12)
        .round();
    let top_fraction = formatting::format_percent(top_contributor.units / total_units);
    draft.preview.push(msg!(
        "read-insights",
        named = contributors.len(),
        keys = key_count,
        share = top_fraction
    ));

    let time_range = &report.time_range;
    let [timed, steady] = &report.split_timed_keys(total_units);
    let limits = StoreLimits::TABLE_PARTITION_LIMITS;
    let partition_limit = if op.is_read() {
        limits.read
    } else {
        limits.write
    }
    .0;
    let mut other_rates = time_range.compute_rates(&report.total_points, units_per_operation);
    let mut writer = InsightsScenarioWriter {
        draft,
        primary_attributes: definition.list_primary_attributes(),
        has_item_keys: report.has_item_keys,
        op,
    };
    let mut entities = Vec::new();
    let mut is_saturated = false;
    if !timed.is_empty() {
        traffic::extend_duration(writer.draft, (0, (time_range.duration - 1) * 1000));
        if let Some(start) = time_range.start {
            let edit = schema::root::START.build_edit(&ScenarioPath::default(), &(start * 1000));
            writer.draft.document.apply_edit(&edit);
        }
        let entity = writer.add_entity("busy_key", timed, sum_units(timed), 0.0);
        for (index, (key, contributor)) in timed.iter().enumerate() {
            let mut rates = time_range.compute_rates(&contributor.points, units_per_operation);
            for (rate, other_rate) in rates.iter_mut().zip(&mut other_rates) {
                *other_rate = (*other_rate - *rate).max(0.0);
                if SATURATED_LOAD.contains(&(*rate / partition_limit)) {
                    *rate = SATURATED_LOAD.end * partition_limit;
                    is_saturated = true;
                }
            }
            let rate = time_range.encode_rates(rates.into_iter());
            let access_pattern_path =
                writer.add_access_pattern(&entity, &format!(" {}", index + 1), rate);
            writer.draft.set_value(
                access_pattern_path.join(schema::traffic::WHERE.key),
                Literal::from_pairs(&[("key".to_owned(), key.clone())]),
            );
        }
        entities.push(entity);
    }
    let steady_units = (total_units - sum_units(timed)).max(sum_units(steady));
    if steady_units > 0.0 {
        let name = if timed.is_empty() {
            "busy_key"
        } else {
            "other_key"
        };
        let entity = writer.add_entity(
            name,
            steady,
            steady_units,
            key_count - contributors.len() as f64,
        );
        let mean_rate = steady_units / units_per_operation / time_range.duration as f64;
        let rate = match timed.is_empty() || report.total_points.is_empty() {
            true => traffic::round_rate(mean_rate),
            false => time_range.encode_rates(other_rates.into_iter()),
        };
        writer.add_access_pattern(&entity, "", rate);
        entities.push(entity);
    }
    draft
        .preview
        .extend(is_saturated.then(|| msg!("insights-at-limit")));
    Ok(entities)
}
