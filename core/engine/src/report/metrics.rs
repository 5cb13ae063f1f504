//! The figures beside a verdict. They describe the same limit as its summary.

use super::{AccessPatternReport, Calculation, DesignReport, Figure};
use crate::assess::{Assessment, Finding, Verdict, find_breaking_point};
use crate::plan::Access;
use crate::simulate::{Bottleneck, LimitKind};
use keyheat_messages::{Message, MessageId, formatting, message_id, msg};
use keyheat_scenario::{Capacity, Design};
use keyheat_units::{Fraction, OpsPerSecond, RateFactor, Seconds, StoreId};
use serde::{Deserialize, Serialize};

/// The limit that a report's summary and figures describe.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitReport {
    pub store: StoreId,
    pub access: Access,
    pub kind: LimitKind,
    /// The time of its highest utilization, or the end of the run if that is earlier.
    pub time: Seconds,
    /// The factor by which all rates can be multiplied before this limit throttles.
    pub headroom: RateFactor,
}

pub struct Metric {
    pub figure: Figure,
    pub label: Message,
    pub value: Message,
}

/// Returns the limit of the leading finding if the design throttles, and otherwise
/// `breaking_point`, which is the limit that is exceeded first.
pub(super) fn find_leading_limit(
    assessment: &Assessment,
    breaking_point: Option<&Bottleneck>,
) -> Option<Bottleneck> {
    let reason = assessment
        .findings
        .iter()
        .find_map(Finding::get_throttle_reason);
    let is_throttling = assessment.placement_summary.verdict != Verdict::Ok;
    let other_reason = reason.filter(|reason| {
        is_throttling && breaking_point.is_none_or(|bottleneck| bottleneck.reason != *reason)
    });
    let find_limit = |reason| {
        // A limit that another one hides never throttles, so the search would not find it.
        let is_visible = assessment.trace.outcome.reasons.contains(&reason);
        is_visible
            .then(|| find_breaking_point(assessment, Some(reason)))
            .flatten()
            .or_else(|| assessment.find_bottleneck(reason).cloned())
    };
    other_reason
        .and_then(find_limit)
        .or_else(|| breaking_point.cloned())
}

/// Returns the capacity mode of the tables of `design`, or the storage class of its bucket.
pub(super) fn describe_billing_mode(design: &Design) -> Message {
    if let Some(bucket) = design.as_bucket() {
        return bucket.class.get_label();
    }
    let describe_capacity = |capacity: &Capacity| match capacity {
        Capacity::Provisioned {
            autoscale: Some(_), ..
        } => msg!("mode-auto-scaling"),
        _ => capacity.get_mode().get_label(),
    };
    let modes = design
        .get_tables()
        .iter()
        .map(|table| describe_capacity(&table.capacity));
    modes
        .reduce(|left, right| {
            if left == right {
                left
            } else {
                msg!("mode-mixed")
            }
        })
        .unwrap_or_default()
}

impl AccessPatternReport {
    /// The headings of an access pattern's name and of `list_caller_cells`.
    pub const CALLER_HEADINGS: &[MessageId] = &[
        message_id!("column-operation"),
        message_id!("column-first-throttled"),
        message_id!("column-peak-attempts"),
        message_id!("column-failed"),
        message_id!("column-delay-p50"),
        message_id!("column-delay-p99"),
    ];

    /// Whether operations are throttled in the run. A bulk load slows down, and has no failures.
    pub fn has_throttled_callers(&self) -> bool {
        self.throttled_fraction > Fraction::ZERO && self.attempts != self.served
    }

    pub fn list_caller_cells(&self) -> [Message; 5] {
        let format_percent =
            |fraction: f64| msg!("text", text = formatting::format_percent(fraction));
        let peak_attempts = self
            .attempts
            .iter()
            .copied()
            .fold(OpsPerSecond::ZERO, OpsPerSecond::max);
        [
            format_percent(self.throttled_fraction.0),
            msg!("calculation-number", n = peak_attempts.0),
            format_percent(1.0 - self.served_fraction.0),
            formatting::format_duration(self.retry_delay.p50.0),
            formatting::format_duration(self.retry_delay.p99.0),
        ]
    }

    /// Formats `served_fraction`, as 100% only if no operation failed.
    pub fn format_served_fraction(&self) -> String {
        match self.served_fraction.0 {
            0.9995..1.0 => ">99.9%".to_owned(),
            fraction => formatting::format_percent(fraction),
        }
    }
}

impl DesignReport {
    /// Describes the retry policy of each throttled access pattern, or once if all have the same.
    pub fn list_retry_policies(&self) -> Vec<Message> {
        let patterns = || {
            self.traffic
                .iter()
                .filter(|pattern| pattern.has_throttled_callers())
        };
        let describe_policy = |pattern: &AccessPatternReport| {
            msg!(
                "retry-description-of",
                line = &pattern.name,
                description = pattern.retry_policy.clone()
            )
        };
        match patterns().next().map(|first| &first.retry_policy) {
            Some(policy) if patterns().all(|other| other.retry_policy == *policy) => {
                vec![policy.clone()]
            }
            _ => patterns().map(describe_policy).collect(),
        }
    }

    /// Iterates over the calculations of the headline metrics and of each access pattern. The
    /// breaking point includes the headroom, and the total cost includes that of each store.
    pub fn iter_main_calculations(&self) -> impl Iterator<Item = &Calculation> {
        let calculations = self
            .calculations
            .iter()
            .filter(|(figure, calculation)| match figure {
                Figure::Headroom | Figure::StoreCost(_) | Figure::OptionCost(_) => false,
                Figure::BilledCost => self.monthly_cost.is_billed_less(),
                _ => calculation.value > 0.0,
            });
        calculations.map(|(_, calculation)| calculation)
    }

    pub fn get_calculation(&self, figure: Figure) -> Option<&Calculation> {
        let mut calculations = self.calculations.iter();
        calculations
            .find(|(candidate, _)| *candidate == figure)
            .map(|(_, calculation)| calculation)
    }

    pub(super) fn get_breaking_point_label(&self) -> Message {
        match self.breaks_on.as_slice() {
            [name] if self.traffic.len() > 1 => msg!("figure-breaks-on", name = name),
            [name, others @ ..] if !others.is_empty() => {
                msg!("figure-breaks-on-more", name = name, n = others.len())
            }
            _ => msg!("figure-breaks-at"),
        }
    }

    pub fn list_headline_metrics(&self) -> Vec<Metric> {
        let mut metrics = Vec::new();
        let mut add_metric = |figure, label, value| {
            metrics.push(Metric {
                figure,
                label,
                value,
            })
        };
        let to_message = |text: String| msg!("text", text = text);
        if let Some((limit, rate)) = self.limit.zip(self.breaks_at) {
            let label = self.get_breaking_point_label();
            add_metric(
                Figure::BreakingPoint,
                label,
                formatting::format_rate(rate.0),
            );
            let label = match self.headroom == Some(limit.headroom) {
                true => msg!("figure-headroom"),
                false => msg!("figure-limit-headroom"),
            };
            add_metric(Figure::Headroom, label, msg!("times", n = limit.headroom.0));
            let fraction = self.throttled_fractions[limit.access];
            if fraction > Fraction::ZERO {
                let value = to_message(formatting::format_percent(fraction.0));
                add_metric(Figure::Throttled, get_throttled_label(limit.access), value);
            }
            let value = to_message(formatting::format_percent(self.throttle_chance.0));
            add_metric(Figure::ThrottleChance, msg!("figure-chance"), value);
        }
        let cost = &self.monthly_cost;
        let total = to_message(formatting::format_dollars(cost.total.0));
        if cost.is_billed_less() {
            add_metric(Figure::TotalCost, msg!("figure-total"), total);
            let billed = to_message(formatting::format_dollars(cost.billed.0));
            add_metric(Figure::BilledCost, msg!("figure-billed"), billed);
        } else {
            add_metric(Figure::TotalCost, msg!("figure-per-month"), total);
        }
        metrics
    }
}

pub(super) fn get_throttled_label(access: Access) -> Message {
    match access {
        Access::Read => msg!("figure-reads-refused"),
        Access::Write => msg!("figure-writes-refused"),
    }
}
