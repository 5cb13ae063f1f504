//! Repairs to the keys of a DynamoDB table or index.

use super::fields::EntityFields;
use super::score::is_avoidable_scan;
use super::solver::{ShardSolver, SolverGoal};
use super::strategy::FixContext;
use super::{DesignChange, KeyEdit, StoreName, keys};
use keyheat_engine::assess::RISKY_PROBABILITY;
use keyheat_engine::plan::{Access, ApiOperation};
use keyheat_engine::simulate::StoreLimits;
use keyheat_scenario::AccessPattern;

/// Minimum load of the heaviest key, as a fraction of the partition limit, for sharding to have an
/// effect.
const MIN_KEY_LOAD: f64 = 0.01;

/// Returns changes that set the smallest sufficient shard count, and add partitions if no count
/// suffices without them.
fn solve_shard_count(context: FixContext, mut solver: ShardSolver) -> Option<Vec<DesignChange>> {
    let workload = context.get_workload();
    if solver.source.is_none() && !solver.allows_random_shards(workload) {
        // A computed shard cannot distribute the load of a single item.
        if solver.has_hot_item {
            return None;
        }
        solver.source = Some(
            context
                .find_entity_fields()?
                .find_hash_source(&solver.stored_entity.key_schema)?,
        );
    }
    let access_plans = workload.access_plans.iter_enumerated();
    let wasteful = access_plans.filter(|(_, access_plan)| {
        is_avoidable_scan(workload, access_plan) || access_plan.is_overfetching()
    });
    solver
        .excluded_reads
        .extend(wasteful.map(|(index, _)| index));
    let curve = solver.compute_shard_curve(context.design, context.assessment, SolverGoal::Fix);
    let count = curve.min_shard_count.or_else(|| {
        Some(
            curve
                .points
                .iter()
                .find(|point| point.throttle_probability <= RISKY_PROBABILITY)?
                .shard_count,
        )
    })?;
    let more_partitions = curve.assumed_capacity.map(|(access, units)| {
        DesignChange::build_partition_increase(workload, solver.store, access, units)
    });
    Some(
        std::iter::once(solver.to_change(count))
            .chain(more_partitions)
            .collect(),
    )
}

fn create_shard_solver<'a>(context: FixContext<'a>) -> Option<ShardSolver<'a>> {
    Some(ShardSolver::new(
        context.evaluator,
        context.assessment,
        context.finding.store,
        context.find_stored_entity()?,
    ))
}

pub(super) fn shard_key(context: FixContext) -> Option<Vec<DesignChange>> {
    // Sharding does not reduce the read load of a hot item, because each read must query all
    // shards.
    let reads_one_item = context
        .find_hot_key()
        .is_some_and(|hot_key| hot_key.access == Access::Read && hot_key.point.is_some());
    solve_shard_count(
        context,
        create_shard_solver(context).filter(|_| !reads_one_item)?,
    )
}

/// Increases the shard count, or shards an unsharded key. Applies if the combined load of several
/// keys exceeds a partition's limit.
pub(super) fn reshard_key(context: FixContext) -> Option<Vec<DesignChange>> {
    let workload = context.get_workload();
    let solver = create_shard_solver(context)?;
    let existing = solver
        .stored_entity
        .key_schema
        .pk
        .iter_placeholders()
        .find(|placeholder| placeholder.get_shard_counts().is_some());
    if let Some(existing) = existing {
        return solve_shard_count(
            context,
            ShardSolver {
                source: existing.field,
                ..solver
            },
        );
    }
    let access = context.finding.access?;
    let has_heavy_key =
        workload
            .iter_store_demands(solver.store, access)
            .any(|(plan_index, demand)| {
                let fraction = demand.keys.epochs[0]
                    .distribution
                    .heavy_keys
                    .first()
                    .map_or(0.0, |heavy_key| heavy_key.fraction.0);
                fraction * workload.compute_peak_units(plan_index, demand)
                    >= MIN_KEY_LOAD * StoreLimits::TABLE_PARTITION_LIMITS[access]
            });
    solve_shard_count(context, has_heavy_key.then_some(solver)?)
}

pub(super) fn shard_hot_value(context: FixContext) -> Option<Vec<DesignChange>> {
    let hot_key = context
        .find_hot_key()
        .filter(|hot_key| hot_key.access == Access::Write)?;
    let columns = &context
        .find_stored_entity()?
        .population
        .sample
        .table
        .columns;
    let hot_value = hot_key
        .values
        .iter()
        .max_by_key(|(field, _)| columns[*field].get_distinct_count())?;
    solve_shard_count(
        context,
        ShardSolver {
            only: Some(hot_value),
            ..create_shard_solver(context)?
        },
    )
}

/// Returns the highest-ranked high-cardinality field to add to the partition key. The key condition
/// then requires that field, so it must be a parameter of every read of the store.
fn find_partition_key_field(context: FixContext) -> Option<String> {
    let stored_entity = context
        .find_stored_entity()
        .filter(|_| context.is_first_step)?;
    let fields = context.find_entity_fields()?;
    let reads = context
        .get_workload()
        .iter_step_plans()
        .filter(|access_plan| {
            access_plan.access_pattern.op.is_read()
                && access_plan.plan.store == context.finding.store
                && access_plan.access_pattern.entity == stored_entity.entity
        });
    reads.clone().find(|read| {
        read.plan.method == ApiOperation::Query || stored_entity.key_schema.sk.is_none()
    })?;
    let field = fields
        .list_high_cardinality_fields()
        .into_iter()
        .find(|field| {
            !stored_entity
                .key_schema
                .pk
                .iter_placeholders()
                .any(|placeholder| placeholder.field == Some(*field) && placeholder.is_injective())
                && reads.clone().all(|read| {
                    fields
                        .list_read_parameter_fields(&read.access_pattern)
                        .contains(field)
                })
        })?;
    Some(fields.get_field_name(field))
}

pub(super) fn compose_partition_key(context: FixContext) -> Option<DesignChange> {
    context.build_key_change(KeyEdit::AppendToPartitionKey {
        field: find_partition_key_field(context)?,
    })
}

pub(super) fn replace_partition_key(context: FixContext) -> Option<DesignChange> {
    let store = &context.get_workload().stores[context.finding.store];
    if store.is_index() || store.stored_entities.len() > 1 {
        return None;
    }
    context.build_key_change(KeyEdit::ReplacePartitionKey {
        field: find_partition_key_field(context)?,
    })
}

/// Changes the table's primary key to serve the read, which is the only option for a strongly
/// consistent read.
pub(super) fn rekey_table_for_read(context: FixContext) -> Option<DesignChange> {
    let read = &context.find_access_plan()?.access_pattern;
    if !context.is_first_step && !read.consistent {
        return None;
    }
    build_table_key_change(context, read)
}

/// Replaces an LSI used by a strongly consistent read with a table key that serves the read. A GSI
/// cannot serve strongly consistent reads.
pub(super) fn promote_local_index(context: FixContext) -> Option<Vec<DesignChange>> {
    let workload = context.get_workload();
    let read = workload.iter_step_plans().find(|access_plan| {
        access_plan.access_pattern.consistent && workload.stores[access_plan.plan.store].is_lsi()
    })?;
    let table = workload.stores[read.plan.store].location.table;
    let names = vec![workload.stores[read.plan.store].name.clone()];
    Some(vec![
        build_table_key_change(context, &read.access_pattern)?,
        DesignChange::DropIndexes { table, names },
    ])
}

fn build_table_key_change(context: FixContext, read: &AccessPattern) -> Option<DesignChange> {
    let fields = EntityFields::new(context.evaluator, read.entity);
    let read_keys = fields
        .choose_read_keys(read)
        .filter(|keys| keys.when.is_empty() && !keys.is_mutable)?;
    let id = fields.format_tiebreaker(Some(
        &context
            .get_workload()
            .get_base_entity(read.entity)
            .key_schema,
    ))?;
    let sk = match read_keys.sk {
        _ if read_keys.pk == id => None,
        Some(sk) if sk != id => Some(format!("{sk}#{id}")),
        _ => Some(id),
    };
    Some(DesignChange::KeyTableForRead {
        read: read.name.clone(),
        entity: read.entity,
        pk: read_keys.pk,
        sk,
    })
}

pub(super) fn add_tiebreaker(context: FixContext) -> Option<DesignChange> {
    let stored_entities = &context.get_workload().stores[context.finding.store].stored_entities;
    let stored_entity = match stored_entities
        .iter()
        .find(|stored_entity| stored_entity.statistics.overwritten_count > 0)
    {
        Some(stored_entity) => stored_entity,
        None if context.finding.access_pattern.is_some() => context.find_stored_entity()?,
        // No entity has `overwritten_count` above 0, so the key collision is between two entities.
        None => {
            return Some(DesignChange::PrefixSortKeys {
                table: context.get_table_id(),
            });
        }
    };
    let fields = EntityFields::new(context.evaluator, stored_entity.entity);
    // Prefer a read's order field as the sort key. A later repair appends an id if keys still
    // collide.
    let order_field = fields
        .iter_reads()
        .filter_map(|read| fields.find_field(&read.order.as_ref()?.field))
        .find(|field| stored_entity.key_schema.sk.is_none() && !fields.is_mutable(*field));
    let placeholder = match order_field {
        Some(field) => keys::format_sortable_placeholder(fields.population, field),
        None => fields.format_tiebreaker(Some(&stored_entity.key_schema))?,
    };
    let edit = KeyEdit::AppendToSortKey { placeholder };
    Some(DesignChange::EditKey {
        store: StoreName::from_entity(context.get_workload(), stored_entity.entity),
        entity: stored_entity.entity,
        edit,
    })
}
