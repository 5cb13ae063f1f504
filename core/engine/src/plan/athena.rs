//! Models a bucket as an Athena table: its partition directories, their files, and what a query
//! scans. Athena partitions are unrelated to the key ranges that limit S3's request rate.

use super::listing::KEYS_PER_LIST;
use super::pruning::build_partition_filter;
use super::read_planner::ReadPlanner;
use super::stream::KeyDepth;
use super::{
    ApiOperation, Lookup, PartitionColumn, PlanContext, ReadRequest, RequestPlan, StoreDemand,
    StoredEntity,
};
use crate::keys::{Placeholder, RowSelection, TemplateSegment};
use keyheat_scenario::{Diagnostic, FileBatching};

use keyheat_units::{Bytes, ItemCount, PartitionCount, RequestCount, Units};
use serde::{Deserialize, Serialize};

/// The directory and file counts of one entity's stored rows, and the mean file size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileLayout {
    pub partitions: PartitionCount,
    pub files: ItemCount,
    pub file_bytes: Bytes,
    /// The number of directories written to within one batch interval.
    pub open_partition_count: PartitionCount,
}

/// The partitions, files and LIST requests of one query after partition pruning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AthenaScan {
    pub partitions: PartitionCount,
    pub files: ItemCount,
    pub(crate) lists: RequestCount,
    pub(crate) pruned: bool,
    /// The time span of one directory in seconds, if the time range selects directories.
    pub(crate) partition_span: Option<f64>,
}

/// Returns the expected number of `bin_count` bins that receive at least one of `row_count` rows.
fn estimate_occupied_bins(bin_count: f64, row_count: f64) -> f64 {
    if bin_count.is_finite() {
        (-bin_count * libm::expm1(-row_count / bin_count)).max(row_count.min(1.0))
    } else {
        row_count
    }
}

/// The directory placeholders of a key: the period in seconds of the finest time bucket, and the
/// cardinality of the others.
struct DirectoryLayout {
    period: f64,
    cardinality: f64,
}

impl DirectoryLayout {
    fn new(stored_entity: &StoredEntity, is_batched: bool) -> Self {
        let segments = &stored_entity.key_schema.pk.segments;
        let population = &stored_entity.population;
        let last_slash = segments.iter().rposition(
            |segment| matches!(segment, TemplateSegment::Text(text) if text.contains('/')),
        );
        let directories = &segments[..if is_batched {
            segments.len()
        } else {
            last_slash.unwrap_or(0)
        }];
        let placeholders: Vec<&Placeholder> = stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .take(
                directories
                    .iter()
                    .filter(|segment| matches!(segment, TemplateSegment::Placeholder(_)))
                    .count(),
            )
            .collect();
        let is_time = |placeholder: &&Placeholder| {
            !placeholder.discards_order()
                && placeholder
                    .field
                    .is_some_and(|field| population.sample.time_dependences[field].has_timestamp())
        };
        let (times, others): (Vec<&Placeholder>, Vec<&Placeholder>) =
            placeholders.iter().copied().partition(is_time);
        let period = times
            .iter()
            .map(|placeholder| population.get_period(placeholder).0)
            .fold(f64::INFINITY, f64::min);
        let cardinality = |placeholder: &&Placeholder| {
            let declared = placeholder
                .field
                .and_then(|field| {
                    population
                        .sample
                        .distributions
                        .get(field.index())?
                        .get_cardinality()
                })
                .filter(|_| placeholder.is_injective());
            let distribution =
                population.get_distribution(&[placeholder], &RowSelection::default());
            declared.unwrap_or(
                distribution.heavy_keys.len() as f64
                    + if distribution.tail_fraction.0 > 0.0 {
                        distribution.tail_fraction / distribution.get_mean_tail_key_fraction()
                    } else {
                        0.0
                    },
            )
        };
        let is_counted_exactly =
            population.sample.is_complete() && !population.sample.is_generated();
        let cardinality = if is_counted_exactly {
            (population.evaluator.group_rows(&others).first_row.len() - 1) as f64
        } else {
            others.iter().map(cardinality).product()
        };
        Self {
            period,
            cardinality,
        }
    }
}

impl FileLayout {
    pub(crate) fn new(stored_entity: &StoredEntity, files: Option<FileBatching>) -> Self {
        let directories = DirectoryLayout::new(stored_entity, files.is_some());
        let span = stored_entity.population.sample.get_span_seconds().0;
        let row_count = stored_entity.item_count.0;
        let partitions = estimate_occupied_bins(
            directories.cardinality * (span / directories.period).ceil().max(1.0),
            row_count,
        );
        let Some(FileBatching {
            interval_seconds,
            writer_count,
        }) = files
        else {
            return Self {
                partitions: PartitionCount(partitions),
                files: ItemCount(row_count),
                file_bytes: stored_entity.item_bytes,
                open_partition_count: PartitionCount::ZERO,
            };
        };
        let files = estimate_occupied_bins(
            directories.cardinality
                * writer_count
                * (span / interval_seconds.min(directories.period)).ceil(),
            row_count,
        );
        let open_partition_count = estimate_occupied_bins(
            directories.cardinality * (interval_seconds / directories.period).max(1.0),
            row_count * (interval_seconds / span).min(1.0),
        );
        Self {
            partitions: PartitionCount(partitions),
            files: ItemCount(files),
            file_bytes: row_count * stored_entity.item_bytes / files.max(1.0),
            open_partition_count: PartitionCount(open_partition_count),
        }
    }

    pub(super) fn compute_puts_per_row(
        stored_entity: &StoredEntity,
        files: FileBatching,
        rate: f64,
    ) -> f64 {
        let directories = DirectoryLayout::new(stored_entity, true);
        let row_count = (rate * files.interval_seconds).max(1.0);
        estimate_occupied_bins(
            directories.cardinality
                * files.writer_count
                * (files.interval_seconds / directories.period).max(1.0),
            row_count,
        ) / row_count
    }
}

pub(crate) fn plan_athena_query(
    context: &PlanContext,
) -> Result<(RequestPlan, Vec<StoreDemand>), Diagnostic> {
    let stored_entity = context.get_base_entity();
    let planner = ReadPlanner::new(context, stored_entity)?;
    let files = context
        .get_base_store()
        .as_bucket()
        .and_then(|bucket| bucket.files);
    let file_layout = FileLayout::new(stored_entity, files);
    // A condition on any partition column enables pruning, regardless of the column's position in
    // the path.
    let (partition_filter, time) = build_partition_filter(
        &planner,
        &PartitionColumn::list_columns(stored_entity, files.is_some()),
    );
    let known: Vec<&Placeholder> = partition_filter
        .bound_columns
        .iter()
        .map(|(_, placeholder)| placeholder)
        .collect();
    let fraction = planner.get_match_fraction(&known) * time.fraction;
    let filter = planner.list_residual_predicates(&known, &time);
    // No layout can prune much for a query that requests more than 50% of the rows.
    let excludes_directories = fraction < 1.0 - 1e-9 || planner.get_requested_fraction() > 0.5;
    let partitions = (file_layout.partitions.0 * fraction).max(1.0);
    let file_count = (file_layout.files.0 * fraction).max(1.0);
    let scanned = AthenaScan {
        partitions: PartitionCount(partitions),
        files: ItemCount(file_count),
        lists: RequestCount(partitions * (file_count / partitions / KEYS_PER_LIST).ceil()),
        pruned: (time.is_selective() || !known.is_empty()) && excludes_directories,
        partition_span: (time.is_selective() && time.cycle.is_none() && !time.is_exact)
            .then_some(time.period),
    };
    let requests = scanned.files.0 + scanned.lists.0;
    let plan = RequestPlan {
        method: ApiOperation::Athena,
        lookups: RequestCount(1.0),
        requests: RequestCount(requests),
        units: Units(requests),
        bytes: stored_entity.item_count.0 * stored_entity.item_bytes * fraction,
        items_read: stored_entity.item_count * fraction,
        lookup: Lookup {
            parameter_fields: planner.parameter_fields.clone(),
            ..Lookup::default()
        },
        request: ReadRequest {
            filter,
            partition_filter,
            ..ReadRequest::default()
        },
        athena_scan: Some(scanned),
        ..RequestPlan::default()
    };
    let window = context
        .access_pattern
        .within
        .filter(|_| time.is_selective());
    let (keys, _) = planner.create_stream_builder(window).build_stream(
        stored_entity,
        None,
        KeyDepth::Wide,
        None,
    );
    Ok((
        planner.finalize_request_plan(plan, |_| 1.0),
        vec![StoreDemand::from_read(
            context.get_base_store_id(),
            context.get_base_store_id(),
            requests,
            keys,
        )],
    ))
}
