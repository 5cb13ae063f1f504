use foldhash::{HashMap, HashMapExt};
use keyheat_columns::sorting::StableSort;
use keyheat_units::Fraction;
use std::rc::Rc;

/// A key with at least this fraction of the operations is a heavy key and is assigned to a
/// partition individually. Other keys form the tail, because surrogate keys for them would
/// introduce false collisions.
pub const HEAVY_KEY_FRACTION: f64 = 1.0 / 4096.0;

/// The distribution of operations over the values of `placeholder_ids`. The fraction outside
/// `heavy_keys` and `tail_fraction` represents rows with a missing value.
#[derive(Clone, Debug, Default)]
pub struct ValueDistribution {
    /// The placeholder ids, in the order of each heavy key's values.
    pub(crate) placeholder_ids: Vec<String>,
    /// Each heavy key's placeholder values and fraction, in descending order of fraction.
    pub heavy_keys: Vec<(Vec<Rc<str>>, f64)>,
    pub tail_fraction: Fraction,
    /// The sum of the squared fractions of the tail keys.
    pub(crate) tail_collision: f64,
}

impl ValueDistribution {
    /// Returns the distribution over zero placeholders: one empty key with fraction 1.
    pub(crate) fn new_constant() -> Self {
        Self {
            heavy_keys: vec![(Vec::new(), 1.0)],
            ..Self::default()
        }
    }

    pub(crate) fn new_uniform(placeholder_id: &str, texts: Vec<String>) -> Self {
        let fraction = 1.0 / texts.len() as f64;
        let heavy_keys = texts
            .into_iter()
            .map(|text| (vec![Rc::from(text)], fraction))
            .collect();
        Self {
            placeholder_ids: vec![placeholder_id.to_owned()],
            heavy_keys,
            ..Self::default()
        }
        .into_canonical()
    }

    pub fn get_total_fraction(&self) -> Fraction {
        Fraction(
            self.tail_fraction.0
                + self
                    .heavy_keys
                    .iter()
                    .map(|(_, fraction)| fraction)
                    .sum::<f64>(),
        )
    }

    /// Returns the probability that two operations have the same key.
    pub fn get_collision_probability(&self) -> Fraction {
        Fraction(
            self.tail_collision
                + self
                    .heavy_keys
                    .iter()
                    .map(|(_, fraction)| fraction * fraction)
                    .sum::<f64>(),
        )
    }

    /// Returns the traffic-weighted mean fraction of one tail key.
    pub fn get_mean_tail_key_fraction(&self) -> Fraction {
        Fraction(if self.tail_fraction.0 > 0.0 {
            self.tail_collision / self.tail_fraction.0
        } else {
            0.0
        })
    }

    pub(crate) fn get_placeholder_value<'a>(
        &self,
        values: &'a [Rc<str>],
        placeholder_id: &str,
    ) -> Option<&'a Rc<str>> {
        values.get(
            self.placeholder_ids
                .iter()
                .position(|id| id == placeholder_id)?,
        )
    }

    /// Projects a heavy key's `values` onto the placeholders of `other`.
    pub(crate) fn project_values(&self, values: &[Rc<str>], other: &Self) -> Vec<Rc<str>> {
        other
            .placeholder_ids
            .iter()
            .filter_map(|placeholder_id| {
                self.get_placeholder_value(values, placeholder_id).cloned()
            })
            .collect()
    }

    pub(crate) fn to_fraction_map(&self) -> HashMap<&[Rc<str>], f64> {
        self.heavy_keys
            .iter()
            .map(|(values, fraction)| (values.as_slice(), *fraction))
            .collect()
    }

    /// Merges equal heavy keys, moves those below `HEAVY_KEY_FRACTION` to the tail, and sorts by
    /// descending fraction.
    pub(crate) fn into_canonical(mut self) -> Self {
        let mut merged: Vec<(Vec<Rc<str>>, f64)> = Vec::new();
        let mut index_by_values: HashMap<Vec<Rc<str>>, usize> =
            HashMap::with_capacity(self.heavy_keys.len());
        for (values, fraction) in self.heavy_keys {
            let index = *index_by_values
                .entry(values.clone())
                .or_insert(merged.len());
            match merged.get_mut(index) {
                Some(heavy_key) => heavy_key.1 += fraction,
                None => merged.push((values, fraction)),
            }
        }
        for (_, fraction) in merged
            .iter()
            .filter(|(_, fraction)| !is_heavy_key(*fraction))
        {
            self.tail_fraction.0 += fraction;
            self.tail_collision += fraction * fraction;
        }
        merged.retain(|(_, fraction)| is_heavy_key(*fraction));
        merged.stable_sort_by(|left, right| right.1.total_cmp(&left.1));
        Self {
            heavy_keys: merged,
            ..self
        }
    }

    /// Returns the mixture of `self` (with `weight`) and `other` (with `other_weight`), which have
    /// the same placeholders. The caller must apply `into_canonical`.
    pub(crate) fn into_mixture(mut self, weight: f64, other: &Self, other_weight: f64) -> Self {
        self.heavy_keys
            .iter_mut()
            .for_each(|heavy_key| heavy_key.1 *= weight);
        let other_keys = other.heavy_keys.iter().map(|(values, fraction)| {
            (other.project_values(values, &self), fraction * other_weight)
        });
        self.heavy_keys.extend(other_keys.collect::<Vec<_>>());
        self.tail_fraction = self.tail_fraction * weight + other.tail_fraction * other_weight;
        self.tail_collision = self.tail_collision * weight * weight
            + other.tail_collision * other_weight * other_weight;
        self
    }

    /// Returns the distribution of operations of which only `fraction` have a key.
    pub(crate) fn into_scaled(self, fraction: f64) -> Self {
        let mut scaled = self.into_mixture(fraction, &Self::default(), 0.0);
        scaled.heavy_keys.retain(|(_, fraction)| *fraction > 0.0);
        scaled
    }

    /// Returns the joint distribution of `self` and `other`, assuming independence.
    pub(crate) fn compute_joint_distribution(&self, other: &Self) -> Self {
        let mut heavy_keys = Vec::new();
        for (values, fraction) in &self.heavy_keys {
            let heavy = other
                .heavy_keys
                .iter()
                .take_while(|(_, other_fraction)| is_heavy_key(fraction * other_fraction));
            heavy_keys.extend(heavy.map(|(other_values, other_fraction)| {
                (
                    [values.as_slice(), other_values].concat(),
                    fraction * other_fraction,
                )
            }));
        }
        heavy_keys.stable_sort_by(|one, other| other.1.total_cmp(&one.1));
        let mut joint = Self {
            placeholder_ids: [self.placeholder_ids.as_slice(), &other.placeholder_ids].concat(),
            heavy_keys,
            ..Self::default()
        };
        let tail_fraction = self.get_total_fraction().0 * other.get_total_fraction().0
            - joint.get_total_fraction().0;
        if tail_fraction > 1e-9 {
            joint.tail_collision = (self.get_collision_probability().0
                * other.get_collision_probability().0
                - joint.get_collision_probability().0)
                .clamp(0.0, tail_fraction * HEAVY_KEY_FRACTION);
            joint.tail_fraction = Fraction(tail_fraction);
        }
        joint
    }
}

pub(crate) fn is_heavy_key(fraction: f64) -> bool {
    fraction >= HEAVY_KEY_FRACTION * (1.0 - 1e-9)
}
