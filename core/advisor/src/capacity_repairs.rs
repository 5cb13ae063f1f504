//! Repairs that change no key: additional capacity, or a cache.

use super::DesignChange;
use super::strategy::FixContext;
use keyheat_engine::assess::Cost;
use keyheat_engine::plan::{Access, ApiOperation};
use keyheat_engine::simulate::StoreLimits;
use keyheat_engine::units::PerAccess;
use keyheat_scenario::{AccessPattern, Capacity, limits};

const HIT_RATIOS: [f64; 6] = [0.5, 0.8, 0.9, 0.95, 0.99, 0.999];
/// Minimum cache hit ratio for reads of an item that exceeds a partition's limit.
const HOT_ITEM_HIT_RATIO: f64 = 0.95;
/// Maximum cache hit ratio assumed for reads distributed over many objects.
const MAX_SPREAD_HIT_RATIO: f64 = 0.8;

/// Rounds `units` up to two significant digits.
pub(super) fn round_up_units(units: f64) -> f64 {
    let step = libm::pow(10.0, (libm::log10(units.max(1.0)).floor() - 1.0).max(0.0));
    ((units / step - 1e-9).ceil() * step).clamp(1.0, limits::CAPACITY)
}

fn find_capacity<'a>(context: FixContext<'a>) -> Option<&'a Capacity> {
    context.get_workload().stores[context.finding.store].get_capacity()
}

pub(super) fn prewarm_store(context: FixContext) -> Option<DesignChange> {
    find_capacity(context).filter(|capacity| !capacity.is_provisioned())?;
    let access = context.finding.access?;
    let partition_count =
        StoreLimits::new(context.get_workload(), context.finding.store).partition_count;
    let current_units = partition_count as f64 * StoreLimits::TABLE_PARTITION_LIMITS[access].0;
    let peak_units = context.assessment.peaks[context.finding.store][access].0;
    let units = round_up_units(2.0 * peak_units.max(current_units))
        .min(context.evaluator.inputs.assumptions.quota);
    (units > current_units).then(|| DesignChange::Prewarm {
        store: context.get_store_name(),
        access,
        units,
    })
}

pub(super) fn raise_capacity(context: FixContext) -> Option<DesignChange> {
    let access = context.finding.access?;
    let required = round_up_units(
        Cost::compute_provisioned_capacity(context.assessment.peaks[context.finding.store][access])
            .0,
    );
    let units = match find_capacity(context)? {
        Capacity::Provisioned { units, .. } if units[access] < required => required,
        // `units[access]` is at least `required`, but a higher value still adds partitions.
        Capacity::Provisioned { units, .. } => Some(round_up_units(2.0 * units[access]))
            .filter(|doubled| *doubled <= 8.0 * required)?,
        Capacity::OnDemand { max, .. } => max[access]
            .filter(|max| *max < required)
            .map(|_| required)?,
    };
    Some(DesignChange::RaiseCapacity {
        store: context.get_store_name(),
        access,
        units,
    })
}

pub(super) fn switch_to_on_demand(context: FixContext) -> Option<DesignChange> {
    find_capacity(context)?
        .is_provisioned()
        .then_some(DesignChange::SwitchToOnDemand {
            table: context.get_table_id(),
        })
}

/// Returns false if `pattern` is a write, a strongly consistent read or a transactional read.
pub(super) fn is_cacheable(pattern: &AccessPattern) -> bool {
    pattern.op.is_read() && !pattern.consistent && !pattern.transaction
}

fn build_cache_change(read: &AccessPattern, min_hit_ratio: f64) -> Option<DesignChange> {
    let hit_ratio = HIT_RATIOS
        .into_iter()
        .find(|ratio| *ratio >= min_hit_ratio - 1e-9)?;
    is_cacheable(read).then(|| DesignChange::Cache {
        read: read.name.clone(),
        hit_ratio,
    })
}

/// Adds a cache that reduces the hot item's load to half of the partition limit.
pub(super) fn cache_hot_item(context: FixContext) -> Option<DesignChange> {
    let hot_key = context
        .find_hot_key()
        .filter(|hot_key| hot_key.access == Access::Read)?;
    let access_plan = &context.get_workload().access_plans[hot_key.plan_index];
    let peak_units = context.get_workload().compute_peak_units(
        hot_key.plan_index,
        &access_plan.demands[hot_key.demand_index],
    );
    let required = 1.0
        - hot_key.partition_limit / 2.0 / hot_key.load * (1.0 - access_plan.access_pattern.cache);
    build_cache_change(
        &access_plan.access_pattern,
        required.max((hot_key.load / peak_units).min(1.0) * HOT_ITEM_HIT_RATIO),
    )
}

/// Adds a cache that reduces GET requests to 80% of the limit of a new bucket's single partition.
pub(super) fn cache_get_requests(context: FixContext) -> Option<DesignChange> {
    let workload = context.get_workload();
    let PerAccess {
        read: read_limit,
        write: write_limit,
    } = StoreLimits::new(workload, workload.get_bucket_id()).partition_limits;
    let PerAccess {
        read: read_peak,
        write: write_peak,
    } = context.assessment.peaks[workload.get_bucket_id()];
    // If `write_peak` exceeds `write_limit`, the bucket must split regardless of caching.
    if context.finding.access != Some(Access::Read) || write_peak > write_limit {
        return None;
    }
    let reads = workload.iter_store_demands(workload.get_bucket_id(), Access::Read);
    let loads = reads.map(|(candidate, demand)| {
        (
            &workload.access_plans[candidate],
            workload.compute_peak_units(candidate, demand),
        )
    });
    let (candidate, load) = loads
        .filter(|(candidate, _)| candidate.plan.method == ApiOperation::Get)
        .max_by(|left, right| left.1.total_cmp(&right.1))?;
    let available = 0.8 * read_limit - (read_peak - load);
    let required = 1.0 - available / load * (1.0 - candidate.access_pattern.cache);
    build_cache_change(&candidate.access_pattern, required)
        .filter(|_| required <= MAX_SPREAD_HIT_RATIO)
}
