//! Repairs to an S3 layout.

use super::key_edit::ReplacementPurpose;
use super::score::is_full_read;
use super::strategy::FixContext;
use super::{DesignChange, KeyEdit, keys};
use keyheat_engine::assess::{PlacementSummary, Verdict};
use keyheat_engine::data::ColumnType;
use keyheat_engine::keys::Placeholder;
use keyheat_engine::simulate::{Placement, Timeline};

use keyheat_engine::units::FieldId;
use keyheat_scenario::quantity::{DAY, HOUR};

fn prepend_field(context: FixContext, field: FieldId, functions: &str) -> Option<DesignChange> {
    let fields = context.find_entity_fields()?;
    let placeholder = keys::format_placeholder(fields.population, field, functions);
    context.build_key_change(KeyEdit::PrependField {
        field: fields.get_field_name(field),
        placeholder,
    })
}

/// Prepends a high-cardinality, non-unique field for which `is_available_to_reads` is true.
pub(super) fn prepend_id_field(context: FixContext) -> Option<DesignChange> {
    let fields = context.find_entity_fields()?;
    let key = &context.find_stored_entity()?.key_schema;
    let is_usable = |field: &FieldId| {
        !fields.population.is_unique(*field) && fields.is_available_to_reads(*field, Some(key))
    };
    prepend_field(
        context,
        fields
            .list_high_cardinality_fields()
            .into_iter()
            .find(is_usable)?,
        "",
    )
}

/// Prepends a field that is a parameter of the finding's read. This can increase the cost of
/// another read, so it requires `context.is_first_step`.
pub(super) fn prepend_read_parameter_field(context: FixContext) -> Option<DesignChange> {
    let read = &context
        .find_access_plan()
        .filter(|access_plan| context.is_first_step && !is_full_read(access_plan))?
        .access_pattern;
    let fields = context.find_entity_fields()?;
    match fields
        .list_read_parameter_fields(read)
        .into_iter()
        .find(|field| !fields.is_mutable(*field))
    {
        Some(field) => prepend_field(context, field, ""),
        None => {
            let is_usable = |clock: &FieldId| {
                (read.within.is_some() || read.order.is_some()) && !fields.is_mutable(*clock)
            };
            prepend_field(
                context,
                fields.population.sample.clock.filter(is_usable)?,
                " | day",
            )
        }
    }
}

/// Inverts the order field in the object key. S3 lists keys only in ascending order, so a
/// descending read with a `limit` otherwise lists every matching object.
pub(super) fn invert_key_order(context: FixContext) -> Option<DesignChange> {
    let read = &context.find_access_plan()?.access_pattern;
    let order = read
        .order
        .as_ref()
        .filter(|order| order.descending && read.limit.is_some())?;
    let fields = context.find_entity_fields()?;
    let field = fields.find_field(&order.field)?;
    // A timestamp with a step above 1,000 ms, such as a day directory, is not replaced.
    let is_invertible = |placeholder: &&Placeholder| {
        let step_ms = placeholder
            .functions
            .first()
            .and_then(|function| function.get_time_step_ms());
        !placeholder.inverts_order() && step_ms.is_none_or(|step_ms| step_ms <= 1000)
    };
    let placeholder = context
        .find_stored_entity()?
        .key_schema
        .pk
        .iter_placeholders()
        .rfind(|placeholder| placeholder.field == Some(field) && !placeholder.discards_order())
        .filter(is_invertible)?;
    let functions = match fields.population.sample.table.columns[field].kind {
        ColumnType::Time => " | epoch_ms | invert(9999999999999)",
        ColumnType::Number => " | invert(999999999999999) | pad(16)",
        ColumnType::Text => return None,
    };
    context.build_key_change(KeyEdit::ReplacePlaceholder {
        old_id: placeholder.id.clone(),
        placeholder: keys::format_placeholder(fields.population, field, functions),
        purpose: ReplacementPurpose::DescendingOrder,
    })
}

/// Returns the change for the first of `edits` whose resulting verdict is better than `Throttles`.
fn find_sufficient_prefix(
    context: FixContext,
    edits: impl Iterator<Item = KeyEdit>,
) -> Option<DesignChange> {
    if !context.is_first_step
        && context
            .find_stored_entity()?
            .key_schema
            .pk
            .iter_placeholders()
            .any(Placeholder::discards_order)
    {
        return None;
    }
    edits
        .filter_map(|edit| context.build_key_change(edit))
        .find(|change| {
            let workload = context
                .evaluator
                .plan_workload(&context.apply_change(change));
            workload.is_some_and(|workload| {
                PlacementSummary::from_workload(&workload).verdict < Verdict::Throttles
            })
        })
}

/// Returns the name of a key field, so that the prefix is computable from the key. Batched files
/// are accessed only by listing, so any id field is valid for them.
fn find_prefix_source(context: FixContext) -> Option<String> {
    let fields = context.find_entity_fields()?;
    let source = match context.design.as_bucket()?.files {
        Some(_) => fields.find_id_field(),
        None => fields.find_hash_source(&context.find_stored_entity()?.key_schema),
    };
    Some(fields.get_field_name(source?))
}

pub(super) fn prepend_hash(context: FixContext) -> Option<DesignChange> {
    let field = find_prefix_source(context)?;
    find_sufficient_prefix(
        context,
        (1..=4).map(|digit_count| KeyEdit::PrependHash {
            field: field.clone(),
            digit_count,
        }),
    )
}

pub(super) fn prepend_shard(context: FixContext) -> Option<DesignChange> {
    // A random prefix is allowed only if the full key is already not computable from read
    // parameters.
    let is_only_listed = context.design.as_bucket()?.files.is_some()
        || context
            .find_stored_entity()?
            .key_schema
            .pk
            .iter_placeholders()
            .any(|placeholder| placeholder.field.is_none());
    let source = find_prefix_source(context);
    if source.is_none() && !is_only_listed {
        return None;
    }
    let edits = [2, 4, 8, 16, 32, 64]
        .into_iter()
        .map(|count| KeyEdit::PrependShard {
            source: source.clone(),
            count,
        });
    find_sufficient_prefix(context, edits)
}

/// S3 splits partitions only under overload, so synthetic traffic must precede production traffic.
pub(super) fn warm_bucket(context: FixContext) -> Option<DesignChange> {
    let warm_design = context.apply_change(&DesignChange::WarmBucket {
        partition_count: 1,
        seconds: 0.0,
    });
    let workload = context.evaluator.plan_workload(&warm_design)?;
    let partition_count = Timeline::compute_initial_ranges(&workload, Placement::new(0))
        [workload.get_bucket_id()]
    .get_partition_count();
    let seconds =
        (partition_count - 1) as f64 * context.evaluator.inputs.assumptions.s3_split_after;
    (partition_count > 1).then_some(DesignChange::WarmBucket {
        partition_count,
        seconds,
    })
}

pub(super) fn append_unique_suffix(context: FixContext) -> Option<DesignChange> {
    context.build_key_change(KeyEdit::AppendToObjectName {
        placeholder: context
            .find_entity_fields()?
            .format_tiebreaker(Some(&context.find_stored_entity()?.key_schema))?,
    })
}

pub(super) fn increase_file_interval(context: FixContext) -> Option<DesignChange> {
    let current = context.design.as_bucket()?.files?.interval_seconds;
    let seconds = [300.0, 900.0, HOUR, 6.0 * HOUR, DAY]
        .into_iter()
        .find(|seconds| *seconds >= 8.0 * current)?;
    Some(DesignChange::SetFileInterval { seconds })
}
