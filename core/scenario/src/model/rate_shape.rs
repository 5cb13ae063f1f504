//! Preset traffic shapes, as rate points.

use crate::quantity::{DAY, HOUR};
use crate::schema::{root, traffic};
use crate::{DocumentEdit, Literal, ScenarioPath};
use keyheat_messages::formatting::round_to_significant_digits;
use keyheat_messages::{Message, msg};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum RateShape {
    Steady,
    Ramp,
    Spike,
    Wave,
    /// A burst of 15 minutes each day.
    DailyJob,
    /// `Wave`, with a lower peak on the last two days of each week.
    Week,
}

/// The rate outside a spike and at the minimum of a wave, as a fraction of the peak.
const BASELINE_FRACTION: f64 = 0.2;
/// The amplitude of the wave on the last two days of a week, relative to the first five.
const WEEKEND_FRACTION: f64 = 0.4;
const WEEK: f64 = 7.0 * DAY;

impl RateShape {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Steady => msg!("shape-steady"),
            Self::Ramp => msg!("shape-ramp"),
            Self::Spike => msg!("shape-spike"),
            Self::Wave => msg!("shape-wave"),
            Self::DailyJob => msg!("shape-daily-job"),
            Self::Week => msg!("shape-week"),
        }
    }

    /// Returns the value of `repeat` for this shape, in seconds.
    pub fn get_period(self) -> Option<f64> {
        match self {
            Self::Steady | Self::Ramp | Self::Spike => None,
            Self::Wave | Self::DailyJob => Some(DAY),
            Self::Week => Some(WEEK),
        }
    }

    /// Returns `duration` in seconds, extended if necessary to cover the entire shape.
    pub fn get_run_duration(self, duration: f64) -> f64 {
        duration.max(self.get_period().unwrap_or(0.0))
    }

    /// Returns the edits that give this shape to the access pattern at `path`.
    pub fn build_edits(self, path: &ScenarioPath, peak: f64, duration: f64) -> Vec<DocumentEdit> {
        let rate = self.build_rate(peak, duration);
        vec![
            DocumentEdit::Remove(path.join(traffic::EVERY.key)),
            DocumentEdit::Set(path.join(traffic::RATE.key), rate),
            match self.get_period() {
                Some(period) => traffic::REPEAT.build_edit(path, &period),
                None => DocumentEdit::Remove(path.join(traffic::REPEAT.key)),
            },
            root::DURATION.build_edit(&ScenarioPath::default(), &self.get_run_duration(duration)),
        ]
    }

    pub fn build_rate(self, peak: f64, duration: f64) -> Literal {
        let third = (duration / 3.0).round();
        let tenth = (duration / 10.0).round().max(1.0);
        let relative_points = match self {
            Self::Steady => return peak.into(),
            Self::Ramp => vec![(0.0, 0.0), (2.0 * third, 1.0)],
            Self::Spike => {
                vec![
                    (third, BASELINE_FRACTION),
                    (third, 1.0),
                    (third + tenth, 1.0),
                    (third + tenth, BASELINE_FRACTION),
                ]
            }
            Self::DailyJob => vec![
                (9.0 * HOUR, BASELINE_FRACTION),
                (9.0 * HOUR, 1.0),
                (9.25 * HOUR, 1.0),
                (9.25 * HOUR, BASELINE_FRACTION),
            ],
            Self::Wave | Self::Week => {
                let build_point = |index: u32| {
                    let time = f64::from(2 * index) * HOUR;
                    let wave = (1.0 - libm::cos(time / DAY * std::f64::consts::TAU)) / 2.0;
                    let amplitude = if time < 5.0 * DAY {
                        1.0
                    } else {
                        WEEKEND_FRACTION
                    };
                    (
                        time,
                        BASELINE_FRACTION + (1.0 - BASELINE_FRACTION) * amplitude * wave,
                    )
                };
                let point_count = self.get_run_duration(0.0) / (2.0 * HOUR);
                (0..=point_count as u32).map(build_point).collect()
            }
        };
        Self::encode_scaled_points(&relative_points, peak)
    }

    /// Encodes `points` with each rate multiplied by `factor` and rounded to five significant
    /// digits.
    pub fn encode_scaled_points(points: &[(f64, f64)], factor: f64) -> Literal {
        let encode_point = |(time, rate): &(f64, f64)| {
            Literal::List(vec![
                Literal::from_seconds(*time),
                round_to_significant_digits(rate * factor, 5).into(),
            ])
        };
        Literal::List(points.iter().map(encode_point).collect())
    }
}
