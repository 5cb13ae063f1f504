//! The strategies that apply to each finding.

use super::fields::EntityFields;
use super::score::is_avoidable_scan;
use super::{DesignChange, DesignEvaluator, KeyEdit, StoreName, TrafficSource};
use super::{
    bucket_repairs, capacity_repairs, index_repairs, key_repairs, partitioning, table_repairs,
};
use keyheat_engine::assess::{Assessment, Finding, FindingKind, HotKey, Verdict};
use keyheat_engine::plan::{AccessPlan, ApiOperation, StoredEntity, Workload};
use keyheat_engine::units::{StoreId, TableId};
use keyheat_scenario::{Design, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FixStrategy {
    DefaultMissingValue,
    HashLongValue,
    AddSeparators,
    MakeSortable,
    InvertOrder,
    ShuffleLoad,
    CacheHotItem,
    AddTiebreaker,
    Shard,
    ShardHotValue,
    Reshard,
    Rekey,
    ComposeKey,
    KeyTableForRead,
    AddIndex,
    MakeSparse,
    NarrowProjection,
    WidenProjection,
    DropUnusedIndexes,
    PromoteLocalIndex,
    ConvertLocalIndexes,
    Prewarm,
    RaiseCapacity,
    SwitchToOnDemand,
    AppendUniqueSuffix,
    PrependIdField,
    PrependKnownField,
    PrependShard,
    PrependHash,
    RemoveHashPrefix,
    CacheGets,
    WarmBucket,
    UseExpress,
    Repartition,
    IncreaseFileInterval,
}

/// A design with one of its findings.
#[derive(Clone, Copy)]
pub(super) struct FixContext<'a> {
    pub evaluator: &'a DesignEvaluator,
    pub design: &'a Design,
    pub assessment: &'a Assessment,
    pub finding: &'a Finding,
    pub traffic_source: TrafficSource,
    /// True if `design` is the user's design, with no repair applied yet.
    pub is_first_step: bool,
}

/// Iterates over the findings of `assessment` that require a repair, with their indexes.
/// `index-fetch` is informational, but is included unless the verdict is `ok`, since its fetches
/// may throttle the table.
pub(super) fn iter_issues(assessment: &Assessment) -> impl Iterator<Item = (usize, &Finding)> {
    let is_suspect_fetch = |finding: &Finding| {
        finding.id == FindingKind::IndexFetch && assessment.verdict != Verdict::Ok
    };
    assessment
        .findings
        .iter()
        .enumerate()
        .filter(move |(_, finding)| !finding.is_informational() || is_suspect_fetch(finding))
}

impl FixStrategy {
    /// Returns the strategies for `finding`, most likely to succeed first.
    pub fn list_strategies(design: &Design, finding: &Finding) -> &'static [Self] {
        use FixStrategy::*;
        match (finding.id, design.as_bucket().is_some()) {
            (FindingKind::InvalidKey, _) => &[DefaultMissingValue, HashLongValue],
            (FindingKind::AmbiguousKey, _) => &[AddSeparators],
            (FindingKind::WrongOrder, _) => &[MakeSortable],
            (FindingKind::SortedLoad, _) => &[ShuffleLoad],

            (FindingKind::Overwrite, false) => &[AddTiebreaker],
            (FindingKind::LsiLimit, false) => &[
                PromoteLocalIndex,
                ConvertLocalIndexes,
                Shard,
                ComposeKey,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::HotItem, false) => {
                &[CacheHotItem, Shard, NarrowProjection, DropUnusedIndexes]
            }
            (FindingKind::Whale, false) => &[
                ShardHotValue,
                Shard,
                ComposeKey,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::IndexBackpressure, false) => &[
                MakeSparse,
                Shard,
                ComposeKey,
                Prewarm,
                RaiseCapacity,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::MovingHotKey | FindingKind::HotTail | FindingKind::HotKey, false) => &[
                MakeSparse,
                Shard,
                Rekey,
                ComposeKey,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::ShardCollision | FindingKind::HotPartition, false) => &[
                Reshard,
                Prewarm,
                RaiseCapacity,
                ComposeKey,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::ColdTable | FindingKind::HiddenBurst, false) => {
                &[Prewarm, RaiseCapacity, SwitchToOnDemand, DropUnusedIndexes]
            }
            (FindingKind::UnderProvisioned, false) => &[
                RaiseCapacity,
                SwitchToOnDemand,
                NarrowProjection,
                DropUnusedIndexes,
            ],
            (FindingKind::NeedsScan | FindingKind::FilterWaste, false) => {
                &[AddIndex, KeyTableForRead]
            }
            (FindingKind::IndexAmplification, false) => &[NarrowProjection, DropUnusedIndexes],
            (FindingKind::IndexFetch, false) => &[WidenProjection],

            (FindingKind::Overwrite, true) => &[AppendUniqueSuffix],
            (FindingKind::HotObject, true) => &[CacheHotItem],
            (FindingKind::TimeFirstKey, true) => &[PrependIdField, PrependShard, PrependHash],
            (FindingKind::ColdBucket | FindingKind::HiddenBurst, true) => {
                &[CacheGets, WarmBucket, UseExpress]
            }
            (FindingKind::HotPartition, true) => {
                &[PrependShard, PrependHash, CacheGets, WarmBucket, UseExpress]
            }
            (FindingKind::NeedsScan | FindingKind::ListingCost, true) => {
                &[RemoveHashPrefix, PrependKnownField, InvertOrder]
            }
            (FindingKind::SparseDirectories, true) => &[RemoveHashPrefix],
            (FindingKind::NoPruning | FindingKind::TooManyPartitions, true) => &[Repartition],
            (FindingKind::SmallFiles, true) => &[Repartition, IncreaseFileInterval],
            _ => &[],
        }
    }

    /// Returns `None` if the strategy does not apply to `context`.
    pub fn propose_changes(self, context: FixContext) -> Option<Vec<DesignChange>> {
        let change = match self {
            Self::Shard => return table_repairs::shard_key(context),
            Self::ShardHotValue => return table_repairs::shard_hot_value(context),
            Self::PromoteLocalIndex => return table_repairs::promote_local_index(context),
            Self::Reshard => return table_repairs::reshard_key(context),
            Self::DefaultMissingValue => key_repairs::add_default_value(context),
            Self::HashLongValue => key_repairs::hash_long_value(context),
            Self::AddSeparators => context.build_key_change(KeyEdit::AddSeparators),
            Self::MakeSortable => key_repairs::make_key_sortable(context),
            Self::InvertOrder => bucket_repairs::invert_key_order(context),
            Self::ShuffleLoad => Some(DesignChange::ShuffleLoad),
            Self::CacheHotItem => capacity_repairs::cache_hot_item(context),
            Self::AddTiebreaker => table_repairs::add_tiebreaker(context),
            Self::Rekey => table_repairs::replace_partition_key(context),
            Self::ComposeKey => table_repairs::compose_partition_key(context),
            Self::KeyTableForRead => table_repairs::rekey_table_for_read(context),
            Self::AddIndex => index_repairs::add_index(context),
            Self::MakeSparse => index_repairs::make_index_sparse(context),
            Self::NarrowProjection => index_repairs::narrow_projection(context),
            Self::WidenProjection => index_repairs::widen_projection(
                context.design,
                context.get_workload(),
                context.get_home_store_id(),
            ),
            Self::DropUnusedIndexes => index_repairs::drop_unused_indexes(context),
            Self::ConvertLocalIndexes => Some(DesignChange::ConvertLocalIndexes {
                table: context.get_table_id(),
            }),
            Self::Prewarm => capacity_repairs::prewarm_store(context),
            Self::RaiseCapacity => capacity_repairs::raise_capacity(context),
            Self::SwitchToOnDemand => capacity_repairs::switch_to_on_demand(context),
            Self::AppendUniqueSuffix => bucket_repairs::append_unique_suffix(context),
            Self::PrependIdField => bucket_repairs::prepend_id_field(context),
            Self::PrependKnownField => bucket_repairs::prepend_read_parameter_field(context),
            Self::PrependShard => bucket_repairs::prepend_shard(context),
            Self::PrependHash => bucket_repairs::prepend_hash(context),
            Self::RemoveHashPrefix => context.build_key_change(KeyEdit::RemoveHashPrefix),
            Self::CacheGets => capacity_repairs::cache_get_requests(context),
            Self::WarmBucket => bucket_repairs::warm_bucket(context),
            // A storage class change is proposed only as a separate fix, never as a later step.
            Self::UseExpress => context
                .is_first_step
                .then_some(DesignChange::SetStorageClass(StorageClass::Express)),
            Self::Repartition => partitioning::choose_partitioning(
                context.evaluator,
                context.design,
                context.assessment,
            ),
            Self::IncreaseFileInterval => bucket_repairs::increase_file_interval(context),
        };
        Some(vec![change?])
    }
}

impl<'a> FixContext<'a> {
    pub fn get_workload(self) -> &'a Workload {
        &self.assessment.workload
    }

    /// Returns the finding's step. `needs-scan` references only the first scan, which may be
    /// unavoidable, so for a scan this returns the first avoidable scan.
    pub fn find_access_plan(self) -> Option<&'a AccessPlan> {
        let access_plans = &self.get_workload().access_plans;
        let access_plan = access_plans
            .get(self.finding.access_pattern?)?
            .get_step(self.finding.step);
        if access_plan.plan.method == ApiOperation::Scan {
            self.get_workload()
                .iter_step_plans()
                .find(|access_plan| is_avoidable_scan(self.get_workload(), access_plan))
        } else {
            Some(access_plan)
        }
    }

    /// Returns the entity of the finding's access pattern, or else the entity with the highest load
    /// on the store.
    pub fn find_stored_entity(self) -> Option<&'a StoredEntity> {
        let workload = self.get_workload();
        let store = &workload.stores[self.finding.store];
        let demands = workload
            .iter_demands()
            .filter(|(_, demand)| demand.origin == self.finding.store);
        let loads = demands.map(|(plan, demand)| {
            (
                workload.get_step(plan, demand.step),
                workload.compute_peak_units(plan, demand),
            )
        });
        let busiest = loads
            .max_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(plan, _)| plan);
        self.find_access_plan()
            .or(busiest)
            .and_then(|plan| store.find_stored_entity(plan.access_pattern.entity))
            .or(store.stored_entities.first())
    }

    pub fn find_entity_fields(self) -> Option<EntityFields<'a>> {
        Some(EntityFields::new(
            self.evaluator,
            self.find_stored_entity()?.entity,
        ))
    }

    pub fn find_hot_key(self) -> Option<&'a HotKey> {
        let hot_keys = self.assessment.hot_keys.iter();
        hot_keys
            .filter(|hot_key| {
                hot_key.store == self.finding.store && Some(hot_key.access) == self.finding.access
            })
            .min_by_key(|hot_key| self.finding.key.as_deref() != Some(&*hot_key.key))
    }

    /// Returns the finding's store, or for a replica the store in the scenario's Region, which
    /// request plans refer to.
    pub fn get_home_store_id(self) -> StoreId {
        self.get_workload().get_home_store_id(self.finding.store)
    }

    pub fn get_table_id(self) -> TableId {
        self.get_workload().stores[self.finding.store]
            .location
            .table
    }

    pub fn get_store_name(self) -> StoreName {
        StoreName::from_index(self.get_workload(), self.finding.store)
    }

    /// Returns a change that applies `edit` to the finding's store and entity.
    pub fn build_key_change(self, edit: KeyEdit) -> Option<DesignChange> {
        Some(DesignChange::EditKey {
            store: self.get_store_name(),
            entity: self.find_stored_entity()?.entity,
            edit,
        })
    }

    pub fn apply_change(self, change: &DesignChange) -> Design {
        self.evaluator
            .apply_changes(self.design, std::slice::from_ref(change))
    }
}
