//! Scheduled scaling: changes of the minimum capacity at fixed times of the day or the week.

use crate::quantity::{DAY, HOUR, MINUTE};
use crate::reader::TomlNode;
use crate::schema::{autoscale, scheduled_action};
use crate::{Diagnostic, Literal};
use keyheat_messages::msg;
use keyheat_units::{PerAccess, Seconds, UnitsPerSecond};

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// The Unix epoch is a Thursday.
const EPOCH_WEEKDAY: f64 = 3.0;

/// A time that recurs each day or each week, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScheduleTime {
    /// From 0 for Monday. `None` is every day.
    pub weekday: Option<usize>,
    pub hour: u8,
    pub minute: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScheduledAction {
    pub time: ScheduleTime,
    /// The new minimum capacity. `None` leaves it unchanged.
    pub min: PerAccess<Option<UnitsPerSecond>>,
}

impl ScheduleTime {
    pub const DAY: Seconds = Seconds(DAY);
    pub const WEEK: Seconds = Seconds(7.0 * DAY);

    /// Returns the seconds from the preceding Monday at midnight to `timestamp_ms`.
    pub fn get_week_offset(timestamp_ms: i64) -> Seconds {
        Seconds((timestamp_ms as f64 / 1000.0 + EPOCH_WEEKDAY * DAY).rem_euclid(Self::WEEK.0))
    }

    /// `offset` is from the start of `period`, which is `DAY` or `WEEK`.
    pub fn from_offset(offset: Seconds, period: Seconds) -> Self {
        let offset = offset.0.rem_euclid(period.0);
        Self {
            weekday: (period == Self::WEEK).then_some((offset / DAY) as usize),
            hour: (offset % DAY / HOUR) as u8,
            minute: (offset % HOUR / MINUTE) as u8,
        }
    }

    pub fn get_period(self) -> Seconds {
        self.weekday.map_or(Self::DAY, |_| Self::WEEK)
    }

    /// Returns the seconds from the last occurrence to `week_offset`, which is 0 at an occurrence.
    pub fn get_elapsed_time(self, week_offset: Seconds) -> Seconds {
        let offset = self.weekday.unwrap_or(0) as f64 * DAY
            + f64::from(self.hour) * HOUR
            + f64::from(self.minute) * MINUTE;
        Seconds((week_offset.0 - offset).rem_euclid(self.get_period().0))
    }

    fn from_text(text: &str) -> Option<Self> {
        let (weekday, clock) = match text.split_once(' ') {
            Some((name, clock)) => {
                let mut weekdays = WEEKDAYS.iter();
                (
                    Some(weekdays.position(|weekday| weekday.eq_ignore_ascii_case(name))?),
                    clock,
                )
            }
            None => (None, text),
        };
        let (hour, minute) = clock.split_once(':')?;
        Some(Self {
            weekday,
            hour: hour.parse().ok().filter(|hour| *hour < 24)?,
            minute: minute.parse().ok().filter(|minute| *minute < 60)?,
        })
    }

    pub fn to_text(self) -> String {
        let weekday = self
            .weekday
            .map(|weekday| format!("{} ", WEEKDAYS[weekday]));
        format!(
            "{}{:02}:{:02}",
            weekday.unwrap_or_default(),
            self.hour,
            self.minute
        )
    }

    /// Returns the schedule expression of Application Auto Scaling.
    pub fn to_cron_expression(self) -> String {
        let days = match self.weekday {
            Some(weekday) => format!("? * {}", WEEKDAYS[weekday].to_ascii_uppercase()),
            None => "* * ?".to_owned(),
        };
        format!("cron({} {} {days} *)", self.minute, self.hour)
    }
}

impl ScheduledAction {
    fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let read_time = |node: TomlNode| {
            ScheduleTime::from_text(&node.clone().read_text()?)
                .ok_or_else(|| node.build_type_diagnostic(msg!("a-schedule-time")))
        };
        let mut section = node.read_section()?;
        let time = section.read_property_with(&scheduled_action::AT, read_time)?;
        let min = PerAccess::new(
            section.read_optional(&scheduled_action::MIN_READ)?,
            section.read_optional(&scheduled_action::MIN_WRITE)?,
        );
        section.finish_section(())?;
        match time.filter(|_| min != PerAccess::default()) {
            Some(time) => Ok(Self {
                time,
                min: min.map(|units| units.map(UnitsPerSecond)),
            }),
            None => Err(node.build_diagnostic(msg!("scheduled-action-empty"))),
        }
    }

    pub(super) fn read_schedule(node: TomlNode) -> Result<Vec<Self>, Diagnostic> {
        let nodes = node.read_list()?;
        let max_length = autoscale::SCHEDULE.value_type.max_length;
        if nodes.len() > max_length {
            return Err(node.build_length_diagnostic(nodes.len(), max_length));
        }
        nodes.into_iter().map(Self::from_node).collect()
    }

    pub(super) fn to_literal(self) -> Literal {
        let min = self.min.map(|units| units.map(f64::from));
        Literal::from_entries(vec![
            scheduled_action::AT.encode_entry(&self.time.to_text()),
            scheduled_action::MIN_READ.encode_optional_entry(min.read.as_ref()),
            scheduled_action::MIN_WRITE.encode_optional_entry(min.write.as_ref()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_converts_to_text_and_cron() {
        let time = ScheduleTime::from_text("Tue 8:05").unwrap();
        assert_eq!(time.to_text(), "tue 08:05");
        assert_eq!(time.to_cron_expression(), "cron(5 8 ? * TUE *)");
        let daily = ScheduleTime::from_offset(Seconds(-600.0), ScheduleTime::DAY);
        assert_eq!(daily.to_cron_expression(), "cron(50 23 * * ? *)");
        assert_eq!(ScheduleTime::from_text("24:00"), None);
    }

    #[test]
    fn week_starts_on_monday() {
        // 2026-01-26T12:00:00Z is a Monday.
        let offset = ScheduleTime::get_week_offset(1_769_428_800_000);
        assert_eq!(offset, Seconds(12.0 * HOUR));
        let time = ScheduleTime::from_text("sun 12:00").unwrap();
        assert_eq!(time.get_elapsed_time(offset), ScheduleTime::DAY);
    }
}
