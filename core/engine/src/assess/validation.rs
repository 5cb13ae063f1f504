//! Detects configurations that AWS rejects. Validation runs after parsing, so that the scenario
//! still loads and the user can correct the field that the `Diagnostic` identifies.

use super::stored_objects::StoredObjects;
use crate::plan::{AccessPlan, Workload};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::quantity::DAY;
use keyheat_scenario::schema;
use keyheat_scenario::{
    BucketDesign, Diagnostic, ScenarioPath, StorageClass, StoragePolicy, TableDesign, limits,
};

/// True if `access_plan` fetches object data from the bucket; false for a listing without GET
/// requests.
pub(super) fn reads_object_data(access_plan: &AccessPlan) -> bool {
    access_plan.access_pattern.op.is_read()
        && access_plan.plan.bytes.0 > 0.0
        && access_plan.mean_rate.0 * (1.0 - access_plan.access_pattern.cache) > 0.0
}

/// Returns the age in seconds of the oldest object that `access_plan` can read.
pub(super) fn get_max_read_age(access_plan: &AccessPlan) -> f64 {
    access_plan
        .access_pattern
        .within
        .into_iter()
        .chain(access_plan.access_pattern.age)
        .fold(f64::INFINITY, f64::min)
}

fn check_transition(bucket: &BucketDesign, path: &ScenarioPath) -> Result<(), Diagnostic> {
    let Some((after, target)) = bucket.transition else {
        return Ok(());
    };
    let source = bucket.class;
    if !source.can_transition_to(target) {
        let targets = StorageClass::ALL
            .iter()
            .filter(|class| source.can_transition_to(**class));
        let options = targets
            .map(|class| class.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let from = source.get_label();
        let cause = match options.is_empty() {
            true => msg!("transition-no-target", from = from),
            false => msg!(
                "transition-unsupported",
                from = from,
                to = target.get_label(),
                options = options
            ),
        };
        return Err(Diagnostic::new(
            path.join(schema::transition::CLASS.key),
            cause,
        ));
    }
    if after % DAY != 0.0 {
        return Err(Diagnostic::new(
            path.join(schema::transition::AFTER.key),
            msg!("transition-whole-days"),
        ));
    }
    Ok(())
}

fn check_entity_classes(
    workload: &Workload,
    bucket: &BucketDesign,
    path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let list_names = || {
        workload
            .get_bucket()
            .stored_entities
            .iter()
            .map(|stored_entity| stored_entity.population.sample.name.as_str())
    };
    for (name, class) in &bucket.entity_classes {
        if !list_names().any(|existing| existing == name) {
            let cause = msg!("unknown-entity", name = name).with_suggestion(name, list_names());
            return Err(Diagnostic::new(path.join(name), cause));
        }
        if (*class == StorageClass::Express) != (bucket.class == StorageClass::Express) {
            return Err(Diagnostic::new(
                path.join(name),
                msg!("express-mixed-classes"),
            ));
        }
    }
    Ok(())
}

fn check_archive_read(
    workload: &Workload,
    bucket: &BucketDesign,
    access_plan: &AccessPlan,
    design_path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let stored_entity = workload.get_base_entity(access_plan.access_pattern.entity);
    let entity = &stored_entity.population.sample.name;
    let read = &access_plan.access_pattern.name;
    let StoragePolicy { class, transition } = bucket.get_storage_policy(entity);
    if class.is_archive() {
        let path = match bucket.entity_classes.iter().any(|(name, _)| name == entity) {
            true => design_path
                .join(schema::bucket::ENTITY_CLASS.key)
                .join(entity),
            false => design_path.join(schema::bucket::CLASS.key),
        };
        return Err(Diagnostic::new(
            path,
            msg!("archive-read", read = read, class = class.get_label()),
        ));
    }
    let reaches_archive = |(after, target): &(f64, StorageClass)| {
        target.is_archive() && get_max_read_age(access_plan) > *after
    };
    let Some((after, target)) = transition.filter(reaches_archive) else {
        return Ok(());
    };
    let stored = StoredObjects::new(workload, stored_entity);
    let is_archived = stored
        .cohorts
        .iter()
        .any(|cohort| cohort.fraction > 1e-9 && cohort.lifetime > after);
    if !is_archived || stored.large.count <= 0.0 {
        return Ok(());
    }
    let class = target.get_label();
    let cause = msg!(
        "archive-read-after-transition",
        read = read,
        class = class,
        after = formatting::format_duration(after)
    );
    Err(Diagnostic::new(
        design_path
            .join(schema::bucket::TRANSITION.key)
            .join(schema::transition::CLASS.key),
        cause,
    ))
}

/// Checks the bucket of `workload`: its lifecycle rule, reads of archived objects, and
/// the size of batched files. Returns `Ok` for a table.
pub fn check_bucket(workload: &Workload, design_path: &ScenarioPath) -> Result<(), Diagnostic> {
    let store = workload.get_bucket();
    let Some(bucket) = store.as_bucket() else {
        return Ok(());
    };
    check_transition(bucket, &design_path.join(schema::bucket::TRANSITION.key))?;
    check_entity_classes(
        workload,
        bucket,
        &design_path.join(schema::bucket::ENTITY_CLASS.key),
    )?;
    for access_plan in workload
        .iter_step_plans()
        .filter(|access_plan| reads_object_data(access_plan))
    {
        check_archive_read(workload, bucket, access_plan, design_path)?;
    }
    let file_layouts = if bucket.files.is_some() {
        store.list_file_layouts()
    } else {
        Vec::new()
    };
    let Some(file_layout) = file_layouts
        .iter()
        .find(|file_layout| file_layout.file_bytes.0 > limits::OBJECT_BYTES)
    else {
        return Ok(());
    };
    let cause = msg!(
        "file-too-large-for-s3",
        size = formatting::format_bytes(file_layout.file_bytes.0),
        most = formatting::format_bytes(limits::OBJECT_BYTES)
    );
    Err(Diagnostic::new(
        design_path
            .join(schema::bucket::FILES.key)
            .join(schema::files::EVERY.key),
        cause,
    ))
}

/// Checks that the `NonKeyAttributes` count, summed over the indexes of `table`, is at most
/// `MAX_PROJECTED_ATTRIBUTES`. An attribute counts once per index.
pub(crate) fn check_projections(
    table: &TableDesign,
    table_path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let mut running_count = 0;
    let first_excess = table.indexes.iter().position(|index| {
        running_count += index.project.as_fields().len();
        running_count > TableDesign::MAX_PROJECTED_ATTRIBUTES
    });
    let Some(index) = first_excess else {
        return Ok(());
    };
    let cause = msg!(
        "projection-limit",
        n = table.count_projected_attributes(),
        most = TableDesign::MAX_PROJECTED_ATTRIBUTES
    );
    Err(Diagnostic::new(
        table_path
            .join(schema::table::INDEX.key)
            .join(index)
            .join(schema::index::PROJECT.key),
        cause,
    ))
}
