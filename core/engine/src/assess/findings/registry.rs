//! The registration of every finding rule, which also declares [`FindingKind`].

use super::{Finding, FindingGroup, RuleContext};
use keyheat_messages::{Message, MessageId};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// The AWS service whose designs a rule applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleService {
    DynamoDb,
    S3,
    Any,
}

pub struct FindingRule {
    pub kind: FindingKind,
    /// The public id, as in the JSON report and the documentation.
    pub id: &'static str,
    pub group: FindingGroup,
    pub(crate) service: RuleService,
    title: MessageId,
    explanation: MessageId,
    pub(super) detect_finding: fn(&RuleContext) -> Option<Finding>,
}

macro_rules! register_rules {
    ($($group:ident { $($kind:ident($id:literal, $module:ident, $service:ident),)* })*) => {
        /// Identifies a rule and its findings. Serialized as the rule's id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FindingKind {
            $($($kind,)*)*
        }

        /// Ordered so that a cause precedes its symptoms, and indexed by `FindingKind`.
        pub const RULES: &[FindingRule] = &[$($(FindingRule {
            kind: FindingKind::$kind,
            id: $id,
            group: FindingGroup::$group,
            service: RuleService::$service,
            title: MessageId::from_name(concat!("finding-", $id))
                .expect(concat!("`finding-", $id, "` is not in the English catalogue")),
            explanation: MessageId::from_name(concat!("finding-", $id, "-why"))
                .expect(concat!("`finding-", $id, "-why` is not in the English catalogue")),
            detect_finding: super::$module::detect_finding,
        },)*)*];
    };
}

register_rules! {
    WrongData {
        InvalidKey("invalid-key", invalid_key, Any),
        AmbiguousKey("ambiguous-key", ambiguous_key, Any),
        Overwrite("overwrite", overwrite, Any),
        WrongOrder("wrong-order", wrong_order, Any),
        ItemGrowth("item-growth", item_growth, DynamoDb),
    }
    Throughput {
        SortedLoad("sorted-load", sorted_load, Any),
        LsiLimit("lsi-limit", lsi_limit, DynamoDb),
        HotItem("hot-item", hot_item, DynamoDb),
        HotObject("hot-object", hot_object, S3),
        MovingHotKey("moving-hot-key", moving_hot_key, DynamoDb),
        Whale("whale", whale, DynamoDb),
        HotTail("hot-tail", hot_tail, DynamoDb),
        IndexBackpressure("index-backpressure", index_backpressure, DynamoDb),
        HotKey("hot-key", hot_key, DynamoDb),
        TimeFirstKey("time-first-key", time_first_key, S3),
        HiddenBurst("hidden-burst", hidden_burst, Any),
        UnderProvisioned("under-provisioned", under_provisioned, DynamoDb),
        ShardCollision("shard-collision", shard_collision, DynamoDb),
        ColdTable("cold-table", cold_table, DynamoDb),
        ColdBucket("cold-bucket", cold_bucket, S3),
        HotPartition("hot-partition", hot_partition, Any),
        RetryStorm("retry-storm", retry_storm, Any),
    }
    Cost {
        TransactionConflict("transaction-conflict", transaction_conflict, DynamoDb),
        NeedsScan("needs-scan", needs_scan, Any),
        FilterWaste("filter-waste", filter_waste, Any),
        TooManyPartitions("too-many-partitions", too_many_partitions, S3),
        NoPruning("no-pruning", no_pruning, S3),
        SmallFiles("small-files", small_files, S3),
        ListFanout("list-fanout", list_fanout, S3),
        ListingCost("listing-cost", listing_cost, S3),
        IndexFetch("index-fetch", index_fetch, DynamoDb),
        SparseDirectories("sparse-directories", sparse_directories, S3),
        LargeItem("large-item", large_item, DynamoDb),
        IndexAmplification("index-amplification", index_amplification, DynamoDb),
        WriteFanout("write-fanout", write_fanout, Any),
        ScatterGather("scatter-gather", scatter_gather, Any),
    }
}

impl FindingKind {
    /// Returns `None` if no rule has the public id `id`.
    pub fn from_id(id: &str) -> Option<Self> {
        RULES
            .iter()
            .find(|rule| rule.id == id)
            .map(|rule| rule.kind)
    }

    fn get_rule(self) -> &'static FindingRule {
        &RULES[self as usize]
    }

    pub fn as_str(self) -> &'static str {
        self.get_rule().id
    }

    pub fn get_title(self) -> Message {
        Message::new(self.get_rule().title)
    }

    pub fn get_explanation(self) -> Message {
        Message::new(self.get_rule().explanation)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for FindingKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        Self::from_id(&id).ok_or_else(|| D::Error::custom(format!("unknown finding id `{id}`")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_round_trips_through_its_id() {
        for rule in RULES {
            let json = serde_json::to_value(rule.kind).unwrap();
            assert_eq!(json, rule.id);
            assert_eq!(FindingKind::deserialize(json).unwrap(), rule.kind);
        }
    }

    #[test]
    fn unknown_id_is_rejected() {
        let error = serde_json::from_str::<FindingKind>("\"hot-keys\"").unwrap_err();
        assert!(error.to_string().contains("`hot-keys`"));
    }
}
