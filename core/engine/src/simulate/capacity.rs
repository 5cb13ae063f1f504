//! The read or write throughput limit of an entire table or index. It is never divided among
//! partitions.

use super::{LimitKind, is_over_limit};
use crate::plan::{Access, Workload};
use keyheat_aws::dynamodb::{BURST_SECONDS, MAX_DECREASES, SCALE_DOWN_MINUTES, SCALE_UP_MINUTES};
use keyheat_scenario::{Capacity, ScheduleTime, quantity};
use keyheat_units::Seconds;

/// Capacity decreases only when utilization is below this fraction of the target.
const SCALE_DOWN_THRESHOLD: f64 = 0.8;

#[derive(Clone, Debug)]
pub struct CapacityBudget {
    pub units: f64,
    pub limit: LimitKind,
    /// The unused capacity that is retained, in units.
    pub burst: f64,
    scaling: Option<AutoScalingState>,
}

#[derive(Clone, Debug, Default)]
struct AutoScalingState {
    target: f64,
    min_units: f64,
    max_units: f64,
    delay: f64,
    consumed_this_minute: f64,
    minutes_over: u32,
    minutes_under: u32,
    available_decreases: f64,
    /// (effective time, new `units`) of a pending capacity update. The current `units` apply before
    /// that time.
    pending_update: Option<(f64, f64)>,
    /// Each scheduled minimum, with its time.
    schedule: Vec<(ScheduleTime, f64)>,
    /// The offset of the start of the run within its week.
    week_offset: Seconds,
    /// The time in the run at which the next scheduled minimum applies.
    next_action_time: f64,
}

impl CapacityBudget {
    pub fn new(capacity: Option<&Capacity>, access: Access, workload: &Workload) -> Self {
        let assumptions = &workload.assumptions;
        let build_fixed = |units, limit| Self {
            units,
            limit,
            burst: 0.0,
            scaling: None,
        };
        match capacity {
            None => build_fixed(f64::INFINITY, LimitKind::Quota),
            Some(Capacity::OnDemand { max, .. }) => max[access]
                .filter(|max| *max <= assumptions.quota)
                .map_or(build_fixed(assumptions.quota, LimitKind::Quota), |max| {
                    build_fixed(max, LimitKind::Maximum)
                }),
            Some(Capacity::Provisioned { units, autoscale }) => {
                let mut scaling = autoscale.as_ref().map(|autoscale| AutoScalingState {
                    target: autoscale.target,
                    min_units: autoscale.min[access].unwrap_or(units[access]),
                    max_units: autoscale.max[access]
                        .unwrap_or(assumptions.quota.max(units[access])),
                    delay: assumptions.autoscale_delay,
                    available_decreases: MAX_DECREASES,
                    schedule: (autoscale.schedule.iter())
                        .filter_map(|action| Some((action.time, action.min[access]?.0)))
                        .collect(),
                    week_offset: ScheduleTime::get_week_offset(workload.start_ms),
                    ..AutoScalingState::default()
                });
                let scheduled_units = scaling
                    .as_mut()
                    .and_then(|scaling| scaling.apply_schedule(0.0));
                let units = units[access].max(scheduled_units.unwrap_or(0.0));
                Self {
                    units,
                    limit: LimitKind::Provisioned,
                    burst: units * BURST_SECONDS,
                    scaling,
                }
            }
        }
    }

    /// Returns the units available in the next second, including burst capacity.
    pub fn get_available_units(&self) -> f64 {
        self.units + self.burst
    }

    /// Returns the time of the next state change at `consumed` units per second. If `is_settling`,
    /// scaling down is ignored.
    pub fn find_next_event_time(&self, now: f64, consumed: f64, is_settling: bool) -> f64 {
        let burst_end = if self.burst > 0.0 && is_over_limit(consumed, self.units) {
            now + (self.burst / (consumed - self.units)).floor()
        } else {
            f64::INFINITY
        };
        let Some(scaling) = &self.scaling else {
            return burst_end;
        };
        let is_scaling_up = scaling.pending_update.is_some()
            || (is_over_limit(consumed, self.units * scaling.target)
                && self.units < scaling.max_units);
        let may_scale = scaling.minutes_over > 0 && self.units < scaling.max_units
            || self.units > scaling.min_units
                && (scaling.minutes_under > 0 || scaling.is_underused(consumed, self.units));
        let next_minute = if is_scaling_up || (may_scale && !is_settling) {
            ((now / quantity::MINUTE).floor() + 1.0) * quantity::MINUTE
        } else {
            f64::INFINITY
        };
        let next_action = if is_settling {
            f64::INFINITY
        } else {
            scaling.next_action_time
        };
        burst_end.min(next_minute).min(next_action).min(
            scaling
                .pending_update
                .map_or(f64::INFINITY, |(time, _)| time),
        )
    }

    /// Consumes `consumed` units per second for `seconds` from `now`. Returns true if the capacity
    /// increased.
    pub fn consume_units(&mut self, now: f64, seconds: f64, consumed: f64) -> bool {
        if self.limit != LimitKind::Provisioned {
            return false;
        }
        self.burst =
            (self.burst + (self.units - consumed) * seconds).min(self.units * BURST_SECONDS);
        self.burst = if self.burst > 1e-6 { self.burst } else { 0.0 };
        let (Some(scaling), end, previous_units) = (&mut self.scaling, now + seconds, self.units)
        else {
            return false;
        };
        if let Some((_, units)) = scaling.pending_update.take_if(|(time, _)| *time <= end) {
            self.units = units;
        }
        scaling.record_consumption(now, end, consumed, self.units);
        if end >= scaling.next_action_time
            && let Some(min_units) = scaling.apply_schedule(end)
            && min_units
                > scaling
                    .pending_update
                    .map_or(self.units, |(_, units)| units)
        {
            scaling.pending_update = Some((end + scaling.delay.round(), min_units));
        }
        self.units > previous_units
    }

    /// Whether `units` never changes, and `demand` does not exceed it.
    pub fn is_always_sufficient(&self, demand: f64) -> bool {
        self.scaling.is_none() && demand <= self.units
    }

    /// Whether auto scaling can still increase the capacity.
    pub fn can_scale_up(&self) -> bool {
        self.scaling
            .as_ref()
            .is_some_and(|scaling| self.units < scaling.max_units)
    }
}

impl AutoScalingState {
    /// Sets `min_units` to that of the last scheduled action at or before `now`, and returns it.
    fn apply_schedule(&mut self, now: f64) -> Option<f64> {
        let week_offset = self.week_offset + Seconds(now);
        let get_age = |time: &ScheduleTime| time.get_elapsed_time(week_offset).0;
        let next_times = self
            .schedule
            .iter()
            .map(|(time, _)| now + time.get_period().0 - get_age(time));
        self.next_action_time = next_times.fold(f64::INFINITY, f64::min).ceil();
        let actions = self.schedule.iter();
        let (_, units) =
            actions.min_by(|left, right| get_age(&left.0).total_cmp(&get_age(&right.0)))?;
        self.min_units = units.min(self.max_units);
        Some(self.min_units)
    }

    fn is_underused(&self, consumed: f64, units: f64) -> bool {
        consumed < units * self.target * SCALE_DOWN_THRESHOLD
    }

    /// Records `consumed` units per second from `start` to `end`. `find_next_event_time` ends a
    /// step at the next minute if the capacity can change, so only that minute is evaluated.
    fn record_consumption(&mut self, start: f64, end: f64, consumed: f64, units: f64) {
        let minute_end = ((start / quantity::MINUTE).floor() + 1.0) * quantity::MINUTE;
        self.consumed_this_minute += consumed * (end.min(minute_end) - start);
        if end < minute_end {
            return;
        }
        self.evaluate_scaling_policy(minute_end, units);
        let skipped_minutes = ((end - minute_end) / quantity::MINUTE).floor();
        if skipped_minutes > 0.0 {
            self.count_minutes(skipped_minutes as u32, consumed, units);
        }
        self.consumed_this_minute = consumed * (end % quantity::MINUTE);
    }

    /// Updates the alarms and the quota of decreases for `count` minutes at `consumed`.
    fn count_minutes(&mut self, count: u32, consumed: f64, units: f64) {
        let extend_run = |minutes: u32, continues: bool| match continues {
            true => minutes.saturating_add(count),
            false => 0,
        };
        self.minutes_over = extend_run(
            self.minutes_over,
            is_over_limit(consumed, units * self.target),
        );
        self.minutes_under = extend_run(self.minutes_under, self.is_underused(consumed, units));
        let hours = f64::from(count) * quantity::MINUTE / quantity::HOUR;
        self.available_decreases = (self.available_decreases + hours).min(MAX_DECREASES);
    }

    /// Auto scaling tracks consumed capacity, not requested capacity, so it increases in steps.
    fn evaluate_scaling_policy(&mut self, now: f64, units: f64) {
        let consumed = std::mem::take(&mut self.consumed_this_minute) / quantity::MINUTE;
        self.count_minutes(1, consumed, units);
        let desired_units = (consumed / self.target)
            .ceil()
            .max(self.min_units)
            .min(self.max_units)
            .max(1.0);
        let should_increase = self.minutes_over >= SCALE_UP_MINUTES && desired_units > units;
        let should_decrease = self.minutes_under >= SCALE_DOWN_MINUTES
            && desired_units < units
            && self.available_decreases >= 1.0;
        if self.pending_update.is_none() && (should_increase || should_decrease) {
            self.pending_update = Some((now + self.delay.round(), desired_units));
            self.available_decreases -= f64::from(should_decrease);
        }
    }
}
