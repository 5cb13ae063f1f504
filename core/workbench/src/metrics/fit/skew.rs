//! The scenario edits that assign a fraction of a store's load to one key.

use super::SkewKind;
use crate::Workbench;
use crate::metrics::attach::create_access_pattern;
use crate::metrics::calibration::{
    CalibratedRate, Consumer, FailureFractions, get_period_middle, has_scalable_rate,
};
use crate::metrics::{LiveScenario, build_step_curve, list_key_fields};
use keyheat_engine::plan::{Access, StoredEntity};
use keyheat_messages::formatting::round_to_significant_digits;
use keyheat_scenario::schema::{ValueType, entity, field, root, traffic};
use keyheat_scenario::{
    DocumentEdit, EntitySource, FieldKind, Literal, ObservedSeries, OperationKind,
    ScenarioDocument, ScenarioPath,
};
use keyheat_units::{AccessPatternId, Fraction, OpsPerSecond, StoreId};
use std::rc::Rc;

/// The value that is added to the `hot` of an id that has none.
const HOT_ID: &str = "hot_key";

enum SkewEdit {
    None,
    /// Sets the first of `values` in the `hot` or the `weights` at `path`.
    Field {
        path: ScenarioPath,
        values: Vec<(String, f64)>,
        is_relative: bool,
    },
    /// Moves load from the other access patterns to `hot_pattern`, which has one key.
    AccessPattern {
        hot_pattern: AccessPatternId,
        series: ObservedSeries,
        consumers: Vec<Consumer>,
    },
}

pub(super) struct Skew {
    pub live: Rc<LiveScenario>,
    /// `None` for the unmodified scenario.
    pub kind: Option<SkewKind>,
    /// The fraction that the scenario already states.
    pub current: Fraction,
    edit: SkewEdit,
}

fn get_mean_load(live: &LiveScenario, consumer: &Consumer) -> f64 {
    live.workload.access_plans[consumer.id].mean_rate.0 * consumer.units.0
}

/// Returns the values of `fields` in the first row of `entity` that has all of them.
fn find_example_values(entity: &StoredEntity, fields: &[String]) -> Option<Vec<(String, String)>> {
    let table = &entity.population.sample.table;
    let rows = entity
        .population
        .select_rows(&entity.key_schema.conditions, None);
    rows.iter().find_map(|row| {
        let get_pair = |name: &String| {
            let value = table.columns[table.find_column(name)?].get_text(*row as usize)?;
            Some((name.clone(), value.to_owned()))
        };
        fields.iter().map(get_pair).collect()
    })
}

impl Skew {
    pub fn from_scenario(live: Rc<LiveScenario>) -> Self {
        Self {
            live,
            kind: None,
            current: Fraction::ZERO,
            edit: SkewEdit::None,
        }
    }

    /// Returns `None` unless the field `name` of `stored` is generated with a distribution.
    fn from_field(live: &Rc<LiveScenario>, stored: &StoredEntity, name: &String) -> Option<Self> {
        let owner = &live.scenario.inputs.entities[stored.entity.index()];
        let EntitySource::Fields(fields) = &owner.source else {
            return None;
        };
        let (mut values, is_relative) = match &fields.iter().find(|field| field.name == *name)?.kind
        {
            FieldKind::Id { hot, .. } if hot.is_empty() => (vec![(HOT_ID.to_owned(), 0.0)], false),
            FieldKind::Reference { hot, .. } if hot.is_empty() => {
                let (_, parent) = find_example_values(stored, std::slice::from_ref(name))?.pop()?;
                (vec![(parent, 0.0)], false)
            }
            FieldKind::Id { hot, .. } | FieldKind::Reference { hot, .. } => (hot.clone(), false),
            FieldKind::Choice { weights } => (weights.clone(), true),
            _ => return None,
        };
        let top = (0..values.len())
            .rev()
            .max_by(|left, right| values[*left].1.total_cmp(&values[*right].1))?;
        values[..=top].rotate_right(1);
        let total: f64 = values.iter().map(|(_, weight)| weight).sum();
        let path = ScenarioPath::from_key(root::ENTITY.key)
            .join(&owner.name)
            .join(entity::FIELDS.key)
            .join(name)
            .join(if is_relative {
                field::WEIGHTS.key
            } else {
                field::HOT.key
            });
        (!is_relative || total > values[0].1).then(|| Self {
            live: live.clone(),
            kind: Some(SkewKind::Value {
                field: name.clone(),
            }),
            current: Fraction(values[0].1 / if is_relative { total } else { 1.0 }),
            edit: SkewEdit::Field {
                path,
                values,
                is_relative,
            },
        })
    }

    /// Returns the skew of an access pattern on one partition key or item of `stored`, or `None` if
    /// that does not use `store`. A previous fit's access pattern is reused.
    fn from_access_pattern(
        workbench: &mut Workbench,
        live: &LiveScenario,
        (series, store): (&ObservedSeries, StoreId),
        (stored, is_consistent): (&StoredEntity, bool),
        kind: SkewKind,
    ) -> Option<Self> {
        let [pk_fields, key_fields] = list_key_fields(stored);
        let (noun, fields, write) = match kind {
            SkewKind::Item => ("item", key_fields, OperationKind::Update),
            _ => ("key", pk_fields, OperationKind::Insert),
        };
        let is_read = series.access == Access::Read;
        let label = live.workload.format_store_label(store);
        let name = format!("hot {noun}: {} {label}", series.access.as_str());
        let access_patterns = &live.scenario.inputs.access_patterns;
        let position = access_patterns.iter().position(|other| other.name == name);
        let mut document = live.document.clone();
        if position.is_none() {
            let op = if is_read { OperationKind::Read } else { write };
            let mut entries = create_access_pattern(name, stored, op, &fields);
            let filter = find_example_values(stored, &fields)?;
            entries.push(traffic::WHERE.encode_entry(&filter));
            entries.push(traffic::CONSISTENT.encode_non_default_entry(&(is_read && is_consistent)));
            let path = ScenarioPath::from_key(root::TRAFFIC.key);
            document.apply_edit(&DocumentEdit::Push(path, Literal::from_entries(entries)));
        }
        let hot_pattern = AccessPatternId::new(position.unwrap_or(access_patterns.len()));
        let live = LiveScenario::new(workbench, document).ok()?;
        let mut consumers = live.list_consumers(store, series.access);
        consumers.retain(|consumer| has_scalable_rate(live.get_access_pattern(consumer.id)));
        let hot = consumers
            .iter()
            .find(|consumer| consumer.id == hot_pattern)?;
        let total: f64 = (consumers
            .iter()
            .map(|consumer| get_mean_load(&live, consumer)))
        .sum();
        Some(Self {
            kind: Some(kind),
            current: Fraction(get_mean_load(&live, hot) / total.max(f64::MIN_POSITIVE)),
            live: Rc::new(live),
            edit: SkewEdit::AccessPattern {
                hot_pattern,
                series: series.clone(),
                consumers,
            },
        })
    }

    /// Returns the skews of the entity with the most load on `store`, the simplest first.
    pub fn list_skews(
        workbench: &mut Workbench,
        live: &Rc<LiveScenario>,
        series: &ObservedSeries,
        store: StoreId,
    ) -> Vec<Self> {
        let consumers = live.list_consumers(store, series.access).into_iter().rev();
        let main_consumer = consumers
            .max_by(|left, right| get_mean_load(live, left).total_cmp(&get_mean_load(live, right)));
        let main_step = main_consumer.and_then(|consumer| {
            let access_plan = &live.workload.access_plans[consumer.id];
            let mut demands = access_plan.demands.iter();
            let demand =
                demands.find(|demand| (demand.store, demand.access) == (store, series.access))?;
            let step = &access_plan.get_step(demand.step).access_pattern;
            let stored = live.workload.stores[store].find_stored_entity(step.entity)?;
            Some((stored, step.consistent))
        });
        let Some(main_step @ (stored, _)) = main_step else {
            return Vec::new();
        };
        let [pk_fields, key_fields] = list_key_fields(stored);
        let field_skew = (pk_fields.iter()).find_map(|name| Self::from_field(live, stored, name));
        let is_table = series.index.is_none();
        let kinds = [
            (!pk_fields.is_empty() && (!is_table || pk_fields != key_fields))
                .then_some(SkewKind::Key),
            (is_table && !key_fields.is_empty()).then_some(SkewKind::Item),
        ];
        let pattern_skews = kinds.into_iter().flatten().filter_map(|kind| {
            Self::from_access_pattern(workbench, live, (series, store), main_step, kind)
        });
        field_skew.into_iter().chain(pattern_skews).collect()
    }

    fn move_load(&self, rates: &mut [CalibratedRate], fraction: Fraction) {
        let SkewEdit::AccessPattern {
            hot_pattern,
            series,
            consumers,
        } = &self.edit
        else {
            return;
        };
        let compute_load = |period: usize| {
            let time = get_period_middle(series, period);
            let get_load = |consumer: &Consumer| {
                rates[consumer.id.index()].curve.get_rate_at(time) * consumer.units.0
            };
            consumers.iter().map(get_load).sum::<f64>()
        };
        let loads: Vec<f64> = (0..series.get_period_count()).map(compute_load).collect();
        let has_events = |period: usize| series.throttle_events.get(period) > Some(&0.0);
        for consumer in consumers {
            let rate = &mut rates[consumer.id.index()];
            rate.is_changed = true;
            rate.curve = if consumer.id == *hot_pattern {
                let get_rate = |load: &f64| OpsPerSecond(load * fraction.0 / consumer.units.0);
                let hot_rates: Vec<OpsPerSecond> = loads.iter().map(get_rate).collect();
                build_step_curve(&hot_rates, series.period, &has_events)
            } else {
                rate.curve
                    .to_scaled((1.0 - fraction.0) / (1.0 - self.current.0).max(1e-9))
            };
        }
    }

    /// Returns the scenario in which the hot key has `fraction` of the load, with calibrated rates.
    pub fn build_document(
        &self,
        fraction: Fraction,
        failures: &FailureFractions,
    ) -> ScenarioDocument {
        let mut rates = self
            .live
            .calibrate_rates(failures, Some(Default::default()));
        self.move_load(&mut rates, fraction);
        let mut document = self.live.apply_rates(&rates);
        if let SkewEdit::Field {
            path,
            values,
            is_relative,
        } = &self.edit
        {
            let mut values = values.clone();
            let other_total: f64 = values[1..].iter().map(|(_, weight)| weight).sum();
            if *is_relative {
                let weight = other_total * fraction.0 / (1.0 - fraction.0);
                values[0].1 = round_to_significant_digits(weight, 4);
            } else {
                if other_total > 1.0 - fraction.0 {
                    for (_, share) in &mut values {
                        *share = (*share * (1.0 - fraction.0) / other_total * 1e6).floor() / 1e6;
                    }
                }
                values[0].1 = fraction.0;
            }
            let value = field::HOT.value_type.encode(&values);
            document.apply_edit(&DocumentEdit::Set(path.clone(), value));
        }
        document
    }
}
