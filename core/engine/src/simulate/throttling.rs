//! Throttling reasons and throttled rates.

use crate::plan::{Access, StoreRole};
use keyheat_units::{AccessPatternId, OpsPerSecond, StoreId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LimitKind {
    KeyRange,
    Provisioned,
    Quota,
    Maximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThrottleReason {
    pub store: StoreId,
    pub access: Access,
    pub limit: LimitKind,
}

/// The operations of one access pattern that one limit throttles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThrottledRate {
    pub plan_index: AccessPatternId,
    pub(crate) reason: ThrottleReason,
    pub rate: OpsPerSecond,
}

impl ThrottleReason {
    /// Returns the throttling reason as AWS reports it. `role` is that of `self.store`.
    pub(crate) fn format_aws_name(self, role: &StoreRole) -> String {
        let resource = match role {
            StoreRole::Table { .. } => "Table",
            StoreRole::Gsi { .. } | StoreRole::Lsi { .. } => "Index",
            StoreRole::Bucket(_) => return "SlowDown".to_owned(),
        };
        let limit = match self.limit {
            LimitKind::KeyRange => "KeyRangeThroughput",
            LimitKind::Provisioned => "ProvisionedThroughput",
            LimitKind::Quota => "AccountLimit",
            LimitKind::Maximum => "MaxOnDemandThroughput",
        };

        let access = match self.access {
            Access::Read => "Read",
            Access::Write => "Write",
        };
        format!("{resource}{access}{limit}Exceeded")
    }
}
