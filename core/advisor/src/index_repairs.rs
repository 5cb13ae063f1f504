//! Repairs that add, drop or modify a secondary index.

use super::fields::EntityFields;
use super::strategy::FixContext;
use super::{DesignChange, TrafficSource};
use keyheat_aws::dynamodb::MAX_GLOBAL_INDEXES;
use keyheat_engine::keys::Placeholder;
use keyheat_engine::plan::{Access, AccessPlan, ClientSort, Store, Workload};
use keyheat_engine::units::{StoreId, StoreLocation, UnitsPerSecond};
use keyheat_scenario::{Design, IndexDesign, KeyDefinition, OperationKind, Projection};

fn iter_reads(workload: &Workload, store: StoreId) -> impl Iterator<Item = &AccessPlan> + Clone {
    workload.iter_step_plans().filter(move |access_plan| {
        access_plan.access_pattern.op.is_read() && access_plan.plan.store == store
    })
}

/// Returns the smallest projection with every attribute that the reads of `store` select, filter by
/// or sort by.
fn get_minimal_projection(workload: &Workload, store: StoreId) -> Projection {
    let mut attributes: Vec<String> = Vec::new();
    for read in iter_reads(workload, store) {
        let population = &workload
            .get_base_entity(read.access_pattern.entity)
            .population;
        let stored_entities =
            [workload.stores[store].base, store]
                .into_iter()
                .filter_map(|store| {
                    workload.stores[store].find_stored_entity(read.access_pattern.entity)
                });
        let key_placeholders: Vec<&Placeholder> = stored_entities
            .flat_map(|stored_entity| stored_entity.key_schema.iter_placeholders())
            .filter(|placeholder| !placeholder.discards_order())
            .collect();
        let request = &read.plan.request;
        let selected = read
            .access_pattern
            .select
            .iter()
            .flatten()
            .filter_map(|name| population.sample.table.find_column(name));
        let filtered = request
            .iter_predicates()
            .filter_map(|predicate| predicate.get_field());
        let sorted = match request.sort {
            Some(ClientSort::Field { field, .. }) => Some(field),
            _ => None,
        };
        for field in selected.chain(filtered).chain(sorted) {
            let name = population.get_field_name(field).to_owned();
            if !population.is_lossless(&key_placeholders, field) && !attributes.contains(&name) {
                attributes.push(name);
            }
        }
    }
    if attributes.is_empty() {
        Projection::Keys
    } else {
        Projection::Fields(attributes)
    }
}

fn needs_all_attributes(workload: &Workload, store: StoreId) -> bool {
    iter_reads(workload, store).any(|read| read.access_pattern.select.is_none())
}

/// Returns the smallest projection with which no read of `store` fetches from the table.
fn get_covering_projection(workload: &Workload, store: StoreId) -> Projection {
    if needs_all_attributes(workload, store) {
        Projection::All
    } else {
        get_minimal_projection(workload, store)
    }
}

pub(super) fn add_index(context: FixContext) -> Option<DesignChange> {
    let read = &context.find_access_plan()?.access_pattern;
    let base_store = context.get_workload().get_base_store(read.entity);
    let table = base_store.location.table;
    let indexes = &context.design.get_table(table)?.indexes;
    if read.consistent
        || read.transaction
        || indexes.iter().filter(|index| !index.local).count() >= MAX_GLOBAL_INDEXES
    {
        return None;
    }
    let entities = &context.evaluator.inputs.entities;
    let read_keys = EntityFields::new(context.evaluator, read.entity).choose_read_keys(read)?;
    let leading_field = (read.by.first())
        .or(read.filter.first().map(|(name, _)| name))
        .or(read.order.as_ref().map(|order| &order.field));
    let fallback = if read.within.is_some() {
        "time"
    } else {
        "entity"
    };
    let base_name: String = leading_field
        .map_or(fallback, String::as_str)
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect();
    let name = (1..)
        .map(|number| {
            if number == 1 {
                format!("by-{base_name}")
            } else {
                format!("by-{base_name}-{number}")
            }
        })
        .find(|name| indexes.iter().all(|index| index.name != *name))?;
    let define_key = |template: String| {
        let entity = (base_store.stored_entities.len() > 1)
            .then(|| entities[read.entity.index()].name.clone());
        vec![KeyDefinition {
            entity,
            templates: vec![template],
        }]
    };
    let pk = define_key(read_keys.pk);
    let sk = read_keys.sk.map(define_key).unwrap_or_default();
    let mut index = IndexDesign {
        name,
        pk,
        sk,
        when: read_keys.when,
        ..IndexDesign::default()
    };
    let is_duplicate = indexes.iter().any(|existing| {
        existing.pk == index.pk && existing.sk == index.sk && existing.when == index.when
    });
    if is_duplicate {
        return None;
    }
    let to_change = |index: &IndexDesign| DesignChange::AddIndex {
        table,
        read: read.name.clone(),
        index: Box::new(index.clone()),
    };
    if read.select.is_some() {
        let design = context.apply_change(&to_change(&index));
        let store = design.get_store_id(StoreLocation {
            table,
            index: Some(indexes.len()),
        });
        index.project = get_covering_projection(&context.evaluator.plan_workload(&design)?, store);
    }
    Some(to_change(&index))
}

/// Restricts the index to the items that match the filter of its reads.
pub(super) fn make_index_sparse(context: FixContext) -> Option<DesignChange> {
    let store = context.get_home_store_id();
    let index = context.design.find_index(store)?;
    let mut reads =
        iter_reads(context.get_workload(), store).map(|access_plan| &access_plan.access_pattern);
    let first = reads.next()?;
    let when = EntityFields::new(context.evaluator, first.entity)
        .choose_read_keys(first)?
        .when;
    (index.when.is_empty() && !when.is_empty() && reads.all(|read| read.filter == first.filter))
        .then(|| DesignChange::MakeSparse {
            table: context.get_table_id(),
            index: index.name.clone(),
            when,
        })
}

/// Returns the indexes whose writes contribute to the finding: all of its table for
/// `index-amplification`, the LSIs for a finding on the table, and otherwise the finding's index.
fn list_contributing_indexes(context: FixContext) -> Vec<StoreId> {
    let workload = context.get_workload();
    let finding_store = context.get_home_store_id();
    let table = workload.stores[finding_store].base;
    let is_contributing = |store: &StoreId| match finding_store {
        _ if context
            .design
            .find_index(*store)
            .is_some_and(|index| index.locked) =>
        {
            false
        }
        _ if context.finding.is_waste() => true,
        _ if finding_store == table => workload.stores[*store].is_lsi(),
        _ => finding_store == *store,
    };
    workload
        .iter_table_index_ids(table)
        .filter(is_contributing)
        .collect()
}

/// Narrows the projection of the contributing index that consumes the most write units.
pub(super) fn narrow_projection(context: FixContext) -> Option<DesignChange> {
    let workload = context.get_workload();
    let has_updates = workload
        .iter_step_plans()
        .any(|plan| plan.access_pattern.op == OperationKind::Update);
    let can_shrink = |store: &StoreId| {
        let has_large_entries = workload.stores[*store]
            .stored_entities
            .iter()
            .any(|stored_entity| stored_entity.write_units.0 > 1.0);
        let Some(index) = context.design.find_index(*store) else {
            return false;
        };
        let is_narrower = match (&index.project, get_minimal_projection(workload, *store)) {
            (Projection::Keys, _) => false,
            (Projection::Fields(current), Projection::Fields(required)) => {
                required.len() < current.len()
            }
            _ => true,
        };
        is_narrower && (has_large_entries || (has_updates && context.finding.is_waste()))
    };
    let sum_write_units = |store: &StoreId| -> UnitsPerSecond {
        let writes = workload
            .iter_demands()
            .filter(|(_, demand)| demand.origin == *store && demand.access == Access::Write);
        writes
            .map(|(plan, demand)| workload.compute_peak_units(plan, demand))
            .sum()
    };
    let candidates = list_contributing_indexes(context)
        .into_iter()
        .filter(can_shrink);
    let store = candidates
        .max_by(|left, right| sum_write_units(left).total_cmp(&sum_write_units(right)))?;
    Some(DesignChange::SetProjection {
        table: context.get_table_id(),
        index: workload.stores[store].name.clone(),
        projection: get_minimal_projection(workload, store),
        needs_fetch: needs_all_attributes(workload, store),
    })
}

/// Adds the attributes that reads of `store` fetch from the table to the projection of that index.
pub(super) fn widen_projection(
    design: &Design,
    workload: &Workload,
    store: StoreId,
) -> Option<DesignChange> {
    let index = design.find_index(store)?;
    let projection = match (&index.project, get_covering_projection(workload, store)) {
        (Projection::Fields(current), Projection::Fields(mut missing)) => {
            missing.retain(|name| !current.contains(name));
            Projection::Fields([current.clone(), missing].concat())
        }
        (Projection::All, _) | (_, Projection::Keys) => return None,
        (_, covering) => covering,
    };
    Some(DesignChange::SetProjection {
        table: workload.stores[store].location.table,
        index: index.name.clone(),
        projection,
        needs_fetch: false,
    })
}

/// Returns true if no read uses the index `store`. A read whose `incomplete_index` is `store`
/// counts as using it.
pub(super) fn is_unread_index(workload: &Workload, store: StoreId) -> bool {
    let is_intended = workload.iter_step_plans().any(|access_plan| {
        access_plan
            .plan
            .incomplete_index
            .is_some_and(|(intended_store, _)| intended_store == store)
    });
    !is_intended && iter_reads(workload, store).next().is_none()
}

/// Drops each of `stores`, which are indexes of one table, that no read uses and is not locked. Returns
/// `None` if `traffic_source` is `Guessed`, since the reads may be incomplete.
pub(super) fn drop_unread_indexes(
    design: &Design,
    workload: &Workload,
    stores: impl IntoIterator<Item = StoreId>,
    traffic_source: TrafficSource,
) -> Option<DesignChange> {
    let is_locked = |store: StoreId| design.find_index(store).is_some_and(|index| index.locked);
    let unused: Vec<&Store> = stores
        .into_iter()
        .filter(|store| is_unread_index(workload, *store) && !is_locked(*store))
        .map(|store| &workload.stores[store])
        .collect();
    let table = unused.first()?.location.table;
    let names = unused.iter().map(|store| store.name.clone()).collect();
    (traffic_source == TrafficSource::Stated).then_some(DesignChange::DropIndexes { table, names })
}

pub(super) fn drop_unused_indexes(context: FixContext) -> Option<DesignChange> {
    drop_unread_indexes(
        context.design,
        context.get_workload(),
        list_contributing_indexes(context),
        context.traffic_source,
    )
}
