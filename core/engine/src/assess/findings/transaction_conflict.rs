//! Over 1% of an access pattern's operations fail because a transaction is in progress on one of
//! their items. The verdict is then at least `risky`.

use super::{Finding, RuleContext};
use crate::plan::{AccessPlan, Workload};
use foldhash::{HashMap, HashMapExt};
use keyheat_messages::{formatting, msg};
use keyheat_units::{EntityId, Seconds};

const MAX_FAILED_FRACTION: f64 = 0.01;

/// An item's entity, the hash of its partition key, and its sort key.
type ItemKey<'a> = (EntityId, u64, &'a str);

/// The items that one step accesses in its table.
struct ItemDistribution<'a> {
    /// The items that are modeled individually, each with its fraction of the step's repetitions.
    frequent_items: Vec<(ItemKey<'a>, f64)>,
    /// The other repetitions are uniform over `tail_item_count` items.
    tail_fraction: f64,
    tail_item_count: f64,
}

fn is_transaction(step: &AccessPlan) -> bool {
    (step.plan.write.as_ref()).map_or(step.access_pattern.transaction, |write| {
        write.is_transaction
    })
}

/// Returns `None` if `step` cannot conflict: it is a plain read, or it writes new items.
fn find_items<'a>(workload: &Workload, step: &'a AccessPlan) -> Option<ItemDistribution<'a>> {
    let access_pattern = &step.access_pattern;
    if access_pattern.op.is_insertion() || (access_pattern.op.is_read() && !is_transaction(step)) {
        return None;
    }
    let entity = access_pattern.entity;
    let table = workload.get_base_store_id(entity);
    let demand = step.demands.iter().find(|demand| demand.origin == table)?;
    let mut frequent_items = Vec::new();
    for key in &demand.keys.epochs[0].distribution.heavy_keys {
        let items = key.points.iter().filter(|point| !point.is_append_point);
        frequent_items.extend(items.map(|point| {
            (
                (entity, key.hash, &*point.sort_key),
                key.fraction.0 * point.fraction.0,
            )
        }));
    }
    let stored_entity = workload.get_base_entity(entity);
    let population = &stored_entity.population;
    let recent_fraction = access_pattern
        .age
        .map_or(1.0, |age| population.get_recent_fraction(Seconds(age)).0);
    let item_count = stored_entity.item_count.0
        * population.get_matching_fraction(&step.selection.filter).0
        * recent_fraction;
    Some(ItemDistribution {
        tail_fraction: (1.0
            - frequent_items
                .iter()
                .map(|(_, fraction)| fraction)
                .sum::<f64>())
        .max(0.0),
        // The sample does not give the number of new rows, which are taken not to conflict.
        tail_item_count: if step.selection.new_rows {
            f64::INFINITY
        } else {
            item_count.max(1.0)
        },
        frequent_items,
    })
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let workload = context.workload;
    if !workload.iter_step_plans().any(is_transaction) {
        return None;
    }
    let steps: Vec<_> = (context.iter_access_plans())
        .filter_map(|(plan_index, step)| Some((plan_index, step, find_items(workload, step)?)))
        .collect();
    // The peak rates of transactions on each item. Reads do not hold an item against other reads.
    let mut item_rates: HashMap<ItemKey, f64> = HashMap::new();
    let mut tail_rates = vec![0.0; workload.get_entity_count()];
    for (_, step, items) in &steps {
        if step.plan.write.is_some() && is_transaction(step) {
            let rate = step.rate.compute_peak_rate(workload.duration.0);
            for (item, fraction) in &items.frequent_items {
                *item_rates.entry(*item).or_default() += rate * fraction;
            }
            tail_rates[step.access_pattern.entity.index()] +=
                rate * items.tail_fraction / items.tail_item_count;
        }
    }
    // With Poisson arrivals, an item is free with probability e^(-rate × time).
    let time = workload.assumptions.transaction_time.0;
    let get_conflict_fraction = |step: &AccessPlan, items: &ItemDistribution| {
        let tail_rate = tail_rates[step.access_pattern.entity.index()];
        let get_probability = |rate: f64| -libm::expm1(-(rate + tail_rate) * time);
        let conflicts = items.frequent_items.iter().map(|(item, fraction)| {
            fraction * get_probability(item_rates.get(item).copied().unwrap_or(0.0))
        });
        (conflicts.sum::<f64>() + items.tail_fraction * get_probability(0.0)).min(1.0)
    };
    let operations = steps
        .chunk_by(|left, right| left.0 == right.0)
        .filter_map(|steps| {
            let success_fractions: Vec<f64> = (steps.iter())
                .map(|(_, step, items)| {
                    libm::pow(1.0 - get_conflict_fraction(step, items), step.repetitions)
                })
                .collect();
            let pairs = steps.iter().zip(&success_fractions);
            let ((plan_index, step, _), _) =
                pairs.min_by(|left, right| left.1.total_cmp(right.1))?;
            Some((
                *plan_index,
                *step,
                1.0 - success_fractions.iter().product::<f64>(),
            ))
        });
    let (plan_index, step, failed_fraction) = operations
        .filter(|(_, step, fraction)| *fraction > MAX_FAILED_FRACTION && step.mean_rate.0 > 0.0)
        .max_by(|left, right| left.2.total_cmp(&right.2))?;
    let summary = msg!(
        "transaction-conflict-summary",
        share = formatting::format_percent(failed_fraction),
        name = &workload.access_plans[plan_index].access_pattern.name,
        entity = &context.input.inputs.entities[step.access_pattern.entity.index()].name,
        time = keyheat_scenario::quantity::format_seconds(time)
    );
    Some(Finding::new_estimated(summary).with_access_plan(plan_index, step))
}
