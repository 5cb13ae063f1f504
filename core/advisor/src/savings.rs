//! Cost reductions for a design whose verdict is already `ok`.

use super::key_edit::ReplacementPurpose;
use super::score::TARGET_THROTTLE_PROBABILITY;
use super::{
    DesignChange, DesignEvaluator, KeyEdit, StoreName, TrafficSource, index_repairs, partitioning,
};
use keyheat_engine::assess::{
    Assessment, Cost, Finding, FindingKind, PlacementSummary, Verdict, check_bucket,
};
use keyheat_engine::keys::TemplateFunction;
use keyheat_engine::plan::{Access, StoreDemand, StoreRole};
use keyheat_engine::simulate::StoreLimits;
use keyheat_engine::units::{AccessPatternId, StoreId, TableId, UnitsPerSecond};
use keyheat_scenario::quantity::DAY;
use keyheat_scenario::{Design, StorageClass};
use std::slice;

/// Multi-AZ storage classes with immediate retrieval, which require no application change.
const STANDARD_COMPATIBLE_CLASSES: [StorageClass; 4] = [
    StorageClass::Standard,
    StorageClass::IntelligentTiering,
    StorageClass::StandardIa,
    StorageClass::GlacierInstant,
];
/// The highest target utilization that auto scaling accepts.
const MAX_UTILIZATION: f64 = 0.9;
/// The multiples of the required capacity that are tried. A higher one adds partitions.
const CAPACITY_MULTIPLES: [f64; 5] = [1.0, 1.2, 1.6, 2.0, 2.4];

pub(super) fn propose_savings(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
    traffic_source: TrafficSource,
) -> Vec<DesignChange> {
    if assessment.verdict != Verdict::Ok {
        return Vec::new();
    }
    let mut changes = Vec::new();
    if evaluator.has_reads() {
        let workload = &assessment.workload;
        changes.extend(workload.iter_base_store_ids().filter_map(|table| {
            let indexes = workload.iter_table_index_ids(table);
            index_repairs::drop_unread_indexes(design, workload, indexes, traffic_source)
        }));
    }
    if let Some(fetch) = assessment.get_finding(FindingKind::IndexFetch) {
        changes.extend(index_repairs::widen_projection(
            design,
            &assessment.workload,
            fetch.store,
        ));
    }
    changes.extend(shorten_hash_prefix(evaluator, design, assessment));
    // Capacity and storage class recommendations require stated traffic and no remaining waste
    // findings.
    if traffic_source == TrafficSource::Guessed || assessment.findings.iter().any(Finding::is_waste)
    {
        return changes;
    }
    for (table_id, table) in design.iter_tables() {
        changes.extend(match table.capacity.is_provisioned() {
            true => Some(DesignChange::SwitchToOnDemand { table: table_id }),
            false => provision_capacity(evaluator, design, table_id, assessment),
        });
    }
    if design.as_bucket().is_some() {
        changes.extend(choose_storage_class(evaluator, design, assessment));
        changes.extend(partitioning::choose_partitioning(
            evaluator, design, assessment,
        ));
    }
    changes
}

/// Returns the capacity units for the peak load of `store` with the default headroom, reduced if a
/// single key would reach the partition limit first.
pub(super) fn get_required_units(assessment: &Assessment, store: StoreId, access: Access) -> f64 {
    let workload = &assessment.workload;
    let peak = assessment.peaks[store][access];
    let get_heaviest_key_load = |(plan_index, demand): (AccessPatternId, &StoreDemand)| {
        let fraction = demand.keys.epochs[0]
            .distribution
            .heavy_keys
            .first()
            .map_or(0.0, |heavy_key| heavy_key.fraction.0);
        workload.compute_peak_units(plan_index, demand) * fraction
    };
    let heaviest = workload
        .iter_store_demands(store, access)
        .map(get_heaviest_key_load)
        .fold(UnitsPerSecond::ZERO, UnitsPerSecond::max);
    let usable_headroom =
        (StoreLimits::TABLE_PARTITION_LIMITS[access] / heaviest).max(1.0 / MAX_UTILIZATION);
    Cost::compute_provisioned_capacity(peak)
        .0
        .min((peak.0 * usable_headroom).ceil())
}

/// Returns the RCU and WCU of `home` for its peak load in any Region, at most the quota. `multiple`
/// applies only to a load above one partition's limit.
fn compute_store_units(assessment: &Assessment, home: StoreId, multiple: f64) -> [f64; 2] {
    let workload = &assessment.workload;
    Access::BOTH.map(|access| {
        let get_units = |store: StoreId| {
            let spans_partitions =
                assessment.peaks[store][access] > StoreLimits::TABLE_PARTITION_LIMITS[access];
            let factor = if spans_partitions { multiple } else { 1.0 };
            (get_required_units(assessment, store, access) * factor).ceil()
        };
        let stores = workload.stores.ids();
        let stores = stores.filter(|store| workload.get_home_store_id(*store) == home);
        let units = stores.map(get_units).fold(0.0, f64::max);
        units.min(workload.assumptions.quota.floor())
    })
}

/// Provisions `table` and each of its GSIs for its peak load. Only a store that requires additional
/// partitions gets a multiple of its peak.
pub(super) fn provision_capacity(
    evaluator: &DesignEvaluator,
    design: &Design,
    table: TableId,
    assessment: &Assessment,
) -> Option<DesignChange> {
    let workload = &assessment.workload;
    let stores = workload.iter_home_store_ids().filter(|store| {
        let store = &workload.stores[*store];
        store.location.table == table && !store.is_lsi()
    });
    let stores: Vec<StoreId> = stores.collect();
    let build_change = |units: &[[f64; 2]]| {
        let names = stores.iter().map(|it| StoreName::from_index(workload, *it));
        DesignChange::Provision {
            units: names.zip(units.iter().copied()).collect(),
        }
    };
    let max_probability = assessment
        .placement_summary
        .throttle_probability
        .0
        .max(TARGET_THROTTLE_PROBABILITY);
    let is_sufficient = |units: &[[f64; 2]]| {
        evaluate_change(evaluator, design, &build_change(units)).is_some_and(|summary| {
            summary.verdict == Verdict::Ok && summary.throttle_probability.0 <= max_probability
        })
    };
    let levels: [Vec<[f64; 2]>; _] = CAPACITY_MULTIPLES.map(|multiple| {
        let compute_units = |store: &StoreId| compute_store_units(assessment, *store, multiple);
        stores.iter().map(compute_units).collect()
    });
    // Finds one multiple that suffices for all stores, and then lowers each store's separately.
    let common_level = levels.iter().position(|units| is_sufficient(units))?;
    let mut units = levels[common_level].clone();
    for index in 0..stores.len() {
        for level in &levels[..common_level] {
            let mut lowered = units.clone();
            lowered[index] = level[index];
            if lowered == units || is_sufficient(&lowered) {
                units = lowered;
                break;
            }
        }
    }
    Some(build_change(&units))
}

fn evaluate_change(
    evaluator: &DesignEvaluator,
    design: &Design,
    change: &DesignChange,
) -> Option<PlacementSummary> {
    Some(PlacementSummary::from_workload(&evaluator.plan_workload(
        &evaluator.apply_changes(design, slice::from_ref(change)),
    )?))
}

/// Shortens a hash prefix to the minimum digit count that keeps the verdict `ok`.
fn shorten_hash_prefix(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Option<DesignChange> {
    let finding = assessment.get_finding(FindingKind::ListFanout)?;
    let step = assessment
        .workload
        .get_step(finding.access_pattern?, finding.step);
    let entity = step.access_pattern.entity;
    let hash = assessment
        .workload
        .get_base_entity(entity)
        .key_schema
        .pk
        .iter_placeholders()
        .find(|placeholder| placeholder.discards_order())?;
    let Some(TemplateFunction::First(current_digit_count)) = hash.functions.last() else {
        return None;
    };
    let (stem, _) = hash.text.rsplit_once('|')?;
    let shorten_to = |digit_count: usize| {
        let edit = KeyEdit::ReplacePlaceholder {
            old_id: hash.id.clone(),
            placeholder: format!("{stem}| first({digit_count})}}"),
            purpose: ReplacementPurpose::ShortenHash { digit_count },
        };
        DesignChange::EditKey {
            store: StoreName::from_entity(&assessment.workload, entity),
            entity,
            edit,
        }
    };
    (1..*current_digit_count.min(&5))
        .map(shorten_to)
        .find(|change| {
            evaluate_change(evaluator, design, change)
                .is_some_and(|summary| summary.verdict == Verdict::Ok)
        })
}

/// Chooses the storage class, or the transition from Standard, with the lowest cost, including
/// minimum storage duration charges.
fn choose_storage_class(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Option<DesignChange> {
    let bucket = design.as_bucket()?;
    let mut current_classes =
        std::iter::once(bucket.class).chain(bucket.transition.map(|(_, class)| class));
    if !bucket.entity_classes.is_empty()
        || !current_classes.all(|class| STANDARD_COMPATIBLE_CLASSES.contains(&class))
    {
        return None;
    }
    let transitions = [30.0 * DAY, 90.0 * DAY].into_iter().flat_map(|after| {
        STANDARD_COMPATIBLE_CLASSES[2..]
            .iter()
            .map(move |class| DesignChange::AddTransition {
                after,
                class: *class,
            })
    });
    let mut workload = assessment.workload.clone();
    let priced = STANDARD_COMPATIBLE_CLASSES
        .into_iter()
        .map(DesignChange::SetStorageClass)
        .chain(transitions)
        .filter_map(|change| {
            let changed = evaluator.apply_changes(design, slice::from_ref(&change));
            workload.stores[assessment.workload.get_bucket_id()].role =
                StoreRole::Bucket(changed.as_bucket()?.clone());
            check_bucket(&workload, &design.path).ok()?;
            Some((
                Cost::from_bucket(&evaluator.inputs.prices, &workload).total,
                change,
            ))
        });
    let (dollars, cheapest) = priced.min_by(|left, right| left.0.total_cmp(&right.0))?;
    (dollars < assessment.cost.total).then_some(cheapest)
}
