use keyheat_units::Fraction;

/// A Zipf distribution over ranks 1 to `count`, where rank k has weight k^-`exponent`. The head is
/// summed exactly and the tail is approximated by an integral, so the cost does not grow with
/// `count`.
#[derive(Clone, Debug)]
pub struct Zipf {
    count: u64,
    exponent: f64,
    /// Cumulative weights of the first `HEAD_RANKS` ranks.
    head: Vec<f64>,
    total: f64,
}

const HEAD_RANKS: u64 = 4096;

/// Returns the integral of x^-`exponent` from `lower` to `upper`.
fn integrate_power(lower: f64, upper: f64, exponent: f64) -> f64 {
    let power = 1.0 - exponent;
    if power.abs() < 1e-9 {
        libm::log(upper / lower)
    } else {
        (libm::pow(upper, power) - libm::pow(lower, power)) / power
    }
}

impl Zipf {
    pub fn new(count: u64, exponent: f64) -> Self {
        let ranks = 1..=if exponent == 0.0 {
            0
        } else {
            count.min(HEAD_RANKS)
        };
        let accumulate = |sum: &mut f64, rank: u64| {
            *sum += libm::pow(rank as f64, -exponent);
            Some(*sum)
        };
        let head: Vec<f64> = ranks.scan(0.0, accumulate).collect();
        let total = head.last().unwrap_or(&0.0)
            + integrate_power(head.len() as f64 + 0.5, count as f64 + 0.5, exponent);
        Self {
            count,
            exponent,
            head,
            total,
        }
    }

    pub fn get_probability(&self, rank: u64) -> Fraction {
        Fraction(if (1..=self.count).contains(&rank) {
            libm::pow(rank as f64, -self.exponent) / self.total
        } else {
            0.0
        })
    }

    /// Returns the sum of squared probabilities of all ranks above `head_count`.
    pub(crate) fn compute_tail_collision_probability(&self, head_count: u64) -> f64 {
        integrate_power(
            head_count as f64 + 0.5,
            self.count as f64 + 0.5,
            2.0 * self.exponent,
        ) / (self.total * self.total)
    }

    /// Returns the rank at `quantile`.
    pub(crate) fn find_rank(&self, quantile: f64) -> u64 {
        let weight = quantile * self.total;
        let tail_weight = weight - self.head.last().unwrap_or(&0.0);
        if tail_weight < 0.0 {
            return self.head.partition_point(|sum| *sum <= weight) as u64 + 1;
        }
        let tail_start = self.head.len() as f64 + 0.5;
        let power = 1.0 - self.exponent;
        let rank = match power {
            1.0 => tail_start + tail_weight,
            power if power.abs() < 1e-9 => tail_start * libm::exp(tail_weight),
            power => libm::pow(
                libm::pow(tail_start, power) + tail_weight * power,
                1.0 / power,
            ),
        };
        (rank.round() as u64).clamp(1, self.count)
    }
}
