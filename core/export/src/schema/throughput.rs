//! The capacity settings of a table or GSI in a table definition. Pairs are `[read, write]`.

use keyheat_engine::plan::Access;
use keyheat_engine::simulate::StoreLimits;
use keyheat_scenario::{Capacity, ScheduledAction};

#[derive(Clone, Copy, PartialEq)]
pub struct ScalingSettings {
    pub min_capacity: f64,
    pub max_capacity: f64,
    pub target_percent: f64,
}

/// All fields are `None` for an LSI.
#[derive(Clone, Default, PartialEq)]
pub struct ThroughputSettings {
    pub provisioned: Option<[f64; 2]>,
    pub scaling: [Option<ScalingSettings>; 2],
    pub schedule: Vec<ScheduledAction>,
    pub warm: [Option<f64>; 2],
    pub max: [Option<f64>; 2],
}

impl ThroughputSettings {
    /// Builds the settings of a new table or index. `quota` is the default maximum for auto
    /// scaling.
    pub fn new(capacity: &Capacity, quota: f64) -> Self {
        match capacity {
            Capacity::OnDemand { warm, max } => {
                let warm = Access::BOTH.map(|access| {
                    warm[access]
                        .filter(|units| *units > StoreLimits::DEFAULT_WARM_THROUGHPUT[access].0)
                });
                Self {
                    warm,
                    max: *max,
                    ..Self::default()
                }
            }
            Capacity::Provisioned { units, autoscale } => {
                let scaling = Access::BOTH.map(|access| {
                    let autoscale = autoscale.as_ref()?;
                    let max_capacity =
                        autoscale.max[access].unwrap_or(quota.max(units[access]).round());
                    let min_capacity =
                        autoscale.min[access].unwrap_or(units[access].min(max_capacity));
                    // A scenario disables scaling for reads or for writes by setting both bounds to
                    // the provisioned capacity.
                    let is_fixed = min_capacity == units[access] && max_capacity == units[access];
                    let target_percent = (autoscale.target * 1000.0).round() / 10.0;
                    (!is_fixed).then_some(ScalingSettings {
                        min_capacity,
                        max_capacity: max_capacity.max(min_capacity),
                        target_percent,
                    })
                });
                Self {
                    provisioned: Some(*units),
                    scaling,
                    schedule: autoscale
                        .iter()
                        .flat_map(|autoscale| autoscale.schedule.iter().copied())
                        .collect(),
                    ..Self::default()
                }
            }
        }
    }

    /// Builds the settings of a table or index that exists with the capacity `deployed`. Warm
    /// throughput grows automatically and cannot be lowered, so it is written only where `capacity`
    /// raises it, or if `has_explicit_warm`.
    pub fn from_existing(
        capacity: &Capacity,
        deployed: &Capacity,
        has_explicit_warm: bool,
        quota: f64,
    ) -> Self {
        let mut throughput = Self::new(capacity, quota);
        if let (Capacity::OnDemand { .. }, Capacity::OnDemand { warm: current, .. }) =
            (capacity, deployed)
        {
            throughput.warm = Access::BOTH.map(|access| {
                let raised = throughput.warm[access].filter(|units| Some(*units) > current[access]);
                raised.or(current[access].filter(|_| has_explicit_warm))
            });
        }
        throughput
    }

    pub fn get_provisioned_units(&self) -> [Option<f64>; 2] {
        self.provisioned.map_or([None; 2], |units| units.map(Some))
    }
}
