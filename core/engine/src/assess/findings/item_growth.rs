//! Updates with `append` take an item, with its LSI entries, past 400 KB within the horizon.

use super::{Finding, RuleContext};
use crate::assess::projection::{Projection, format_date, iter_entity_steps};
use crate::data::Zipf;
use crate::data::size::ITEM_LIMIT;
use crate::plan::{AccessPlan, ApiOperation};
use keyheat_messages::{formatting, msg};
use keyheat_units::{Bytes, Seconds};

/// The number of intervals over which the item count is taken to be linear.
const INTERVAL_COUNT: u32 = 4;

/// The appends of one update to the item that it selects most often.
struct AppendStream<'a> {
    projection: &'a Projection<'a>,
    step: &'a AccessPlan,
    /// The fraction of the items that `where` selects.
    selected_fraction: f64,
    /// With `zipf` or a unique `where`, the item's fraction of the updates.
    fixed_fraction: Option<f64>,
    /// The rate of the updates after which an item no longer satisfies `where`.
    exit_rate: f64,
}

impl<'a> AppendStream<'a> {
    fn new(projection: &'a Projection<'a>, step: &'a AccessPlan) -> Self {
        let update = &step.access_pattern;
        let population = &projection
            .workload
            .get_base_entity(update.entity)
            .population;
        let filter = &step.selection.filter;
        let is_exit = |other: &&AccessPlan| {
            let changed = &other.access_pattern.set;
            other.plan.method == ApiOperation::Update
                && other.selection.filter == *filter
                && update.filter.iter().any(|(name, _)| changed.contains(name))
        };
        let mut stream = Self {
            projection,
            step,
            selected_fraction: population.get_matching_fraction(filter).0,
            fixed_fraction: None,
            exit_rate: (iter_entity_steps(projection.workload, update.entity).filter(is_exit))
                .map(|other| other.get_success_rate().0)
                .sum(),
        };
        if filter.iter().any(|(field, _)| population.is_unique(*field)) {
            stream.fixed_fraction = Some(1.0);
        } else if update.zipf > 0.0 {
            let count = stream.count_selected_items(Seconds::ZERO) as u64;
            stream.fixed_fraction = Some(Zipf::new(count, update.zipf).get_probability(1).0);
        }
        stream
    }

    fn count_selected_items(&self, time: Seconds) -> f64 {
        let update = &self.step.access_pattern;
        let flow = &self.projection.entities[update.entity];
        let population = &self
            .projection
            .workload
            .get_base_entity(update.entity)
            .population;
        let count = self.projection.count_updated_items(update.entity, time);
        let recent_count = update.age.map_or(count, |age| match flow.insert_rate.0 {
            rate if rate > 0.0 => rate * self.projection.get_traffic_factor(time) * age,
            _ => count * age / population.sample.get_span_seconds().0.max(age),
        });
        (count.min(recent_count) * self.selected_fraction).max(1.0)
    }

    /// Returns the bytes appended to the oldest item that is selected at `time`.
    fn compute_appended_bytes(&self, time: Seconds) -> Bytes {
        let update = &self.step.access_pattern;
        let projection = self.projection;
        let mut window = (projection.get_lifetime(update.entity, time).min(time))
            .min(update.age.map_or(Seconds::INFINITY, Seconds));
        if self.exit_rate > 0.0 {
            let exit_rate = self.exit_rate * projection.get_traffic_factor(time);
            window = window.min(Seconds(self.count_selected_items(time) / exit_rate));
        }
        let length = window / f64::from(INTERVAL_COUNT);
        let count_appends = |index: u32| {
            let end = (time - length * f64::from(index)).max(length);
            let fraction = self.fixed_fraction.unwrap_or_else(|| {
                // The mean of 1 / count, for a count that is linear in the number of operations.
                let [first, last] = [end - length, end].map(|time| self.count_selected_items(time));
                match (last / first - 1.0).abs() < 1e-6 {
                    true => 1.0 / first,
                    false => libm::log(last / first) / (last - first),
                }
            });
            fraction * projection.count_operations(end, length)
        };
        let append_count: f64 = (0..INTERVAL_COUNT).map(count_appends).sum();
        update.append.unwrap_or_default() * append_count * self.step.get_success_rate().0
    }
}

/// Returns the initial size of the item of `step` with its LSI entries, and the time at which that
/// size exceeds the limit.
fn find_limit_time(projection: &Projection, step: &AccessPlan) -> Option<(Bytes, Seconds)> {
    let workload = projection.workload;
    let entity = step.access_pattern.entity;
    let flow = &projection.entities[entity];
    let indexes = workload.iter_table_index_ids(workload.get_base_store_id(entity));
    let mut initial_bytes = workload.get_base_entity(entity).item_bytes;
    let mut copy_count: f64 = 1.0;
    for store in indexes.map(|index| &workload.stores[index]) {
        if let Some(entry) = store.find_stored_entity(entity).filter(|_| store.is_lsi()) {
            initial_bytes += entry.item_bytes;
            copy_count += f64::from(flow.is_appended_in(entry));
        }
    }
    // Updates with different `where` conditions are assumed to select different items.
    let streams: Vec<AppendStream> = (flow.appends.iter())
        .filter(|other| {
            other.selection.filter.is_empty() || other.selection.filter == step.selection.filter
        })
        .map(|other| AppendStream::new(projection, other))
        .collect();
    let time = projection.find_first_time(&|time| {
        let appended: Bytes = (streams
            .iter()
            .map(|stream| stream.compute_appended_bytes(time)))
        .sum();
        appended > Bytes::ZERO && initial_bytes + copy_count * appended > Bytes(ITEM_LIMIT)
    })?;
    Some((initial_bytes, time))
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let mut appends = (context.iter_access_plans())
        .filter(|(_, step)| step.access_pattern.append.is_some())
        .peekable();
    appends.peek()?;
    let projection = Projection::new(context.workload);
    let ((bytes, time), plan_index, step) = appends
        .filter_map(|(plan_index, step)| {
            Some((find_limit_time(&projection, step)?, plan_index, step))
        })
        .min_by(|left, right| left.0.1.total_cmp(&right.0.1))?;
    let update = &step.access_pattern;
    let summary = msg!(
        "item-growth-summary",
        name = &update.name,
        added = formatting::format_bytes(update.append?.0),
        size = formatting::format_bytes(bytes.0),
        time = formatting::format_duration(time.0),
        date = format_date(context.workload, time)
    );
    Some(Finding {
        limit_time: Some(time),
        ..Finding::new_estimated(summary).with_access_plan(plan_index, step)
    })
}
