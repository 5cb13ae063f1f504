//! A simulated way to pay for a design's throughput. The advisor finds these on request.

use crate::assess::Verdict;
use keyheat_messages::{Message, MessageId, message_id, msg};
use keyheat_scenario::DocumentEdit;
use keyheat_units::Dollars;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CapacityPlanKind {
    OnDemand,
    Provisioned,
    AutoScaling,
    Scheduled,
    Reserved,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CapacityPlan {
    pub kind: CapacityPlanKind,
    /// The verdict on throttling alone.
    pub verdict: Verdict,
    pub monthly_cost: Dollars,
    pub description: Message,
    /// Whether this is the cheapest of the plans whose verdict is `Ok`.
    pub is_cheapest: bool,
    /// The edits that set the capacity of each table and GSI.
    pub edits: Vec<DocumentEdit>,
}

impl CapacityPlan {
    pub const HEADINGS: &[MessageId] = &[
        message_id!("column-plan"),
        message_id!("column-plan-settings"),
        message_id!("record-verdict"),
        message_id!("figure-per-month"),
    ];

    /// Says why none of `plans` is the cheapest that holds, or returns `None` if one is.
    pub fn describe_absence(plans: &[Self]) -> Option<Message> {
        match plans {
            [] => Some(msg!("plans-empty")),
            _ => plans
                .iter()
                .all(|plan| !plan.is_cheapest)
                .then(|| msg!("plans-none")),
        }
    }
}

impl CapacityPlanKind {
    pub fn get_label(self) -> Message {
        match self {
            Self::OnDemand => msg!("mode-on-demand"),
            Self::Provisioned => msg!("mode-provisioned"),
            Self::AutoScaling => msg!("capacity-plan-auto-scaling"),
            Self::Scheduled => msg!("capacity-plan-scheduled"),
            Self::Reserved => msg!("capacity-plan-reserved"),
        }
    }
}
