//! Explains why a storage class or a lifecycle rule does not lower the cost.

use super::{BucketPricer, SMALL_OBJECT_BYTES};
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::StorageClass;
use keyheat_units::Dollars;

/// A remark on small objects needs at least this fraction of the objects to be small.
const MIN_SMALL_FRACTION: f64 = 0.5;

impl BucketPricer<'_> {
    fn price_total(&self) -> Dollars {
        self.price_access_plans().iter().sum::<Dollars>() + self.price_storage().0
    }

    fn explain_entity(&self, index: usize) -> Option<Message> {
        let stored = &self.entities[index];
        let policy = self.policies[index];
        let entity = &self.workload.get_bucket().stored_entities[index]
            .population
            .sample
            .name;
        let small_fraction = stored.small.count / stored.get_totals().count.max(f64::MIN_POSITIVE);
        let is_small = small_fraction >= MIN_SMALL_FRACTION;
        let share = formatting::format_percent(small_fraction);
        let size = formatting::format_bytes(SMALL_OBJECT_BYTES);
        if let Some((after, _)) = policy.transition {
            let mut policies = self.policies.clone();
            policies[index].transition = None;
            let added_cost = self.price_total() - BucketPricer { policies, ..*self }.price_total();
            let price = formatting::format_dollars(added_cost.0.max(0.0));
            if is_small {
                return Some(msg!(
                    "remark-transition-small",
                    entity = entity,
                    share = share,
                    size = size
                ));
            }
            if stored.get_fraction_older_than(after, f64::INFINITY) == 0.0 {
                let after = formatting::format_duration(after);
                return Some(msg!(
                    "remark-transition-young",
                    entity = entity,
                    after = after,
                    price = price
                ));
            }
            return (added_cost > Dollars::ZERO)
                .then(|| msg!("remark-transition-costly", entity = entity, price = price));
        }
        let message = match policy.class {
            StorageClass::StandardIa | StorageClass::OneZoneIa | StorageClass::GlacierInstant => {
                msg!(
                    "remark-minimum-size",
                    entity = entity,
                    share = share,
                    size = size,
                    class = policy.class.get_label()
                )
            }
            StorageClass::IntelligentTiering => {
                msg!(
                    "remark-tiering-small",
                    entity = entity,
                    share = share,
                    size = size
                )
            }
            _ => return None,
        };
        is_small.then_some(message)
    }

    pub(super) fn list_missed_savings(&self) -> Vec<Message> {
        (0..self.entities.len())
            .filter_map(|index| self.explain_entity(index))
            .collect()
    }
}
