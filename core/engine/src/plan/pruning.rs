//! Builds the conditions on partition columns that select exactly the directories of an Athena
//! query.

use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::{Comparison, PartitionColumn, PartitionCondition, PartitionFilter};
use crate::keys::{KeyTemplate, Placeholder, RolloverSchedule, TemplateSegment, TimeOrder};
use keyheat_columns::sorting::StableSort;

/// The maximum number of directories to enumerate when they do not sort by time.
const MAX_LISTED_DIRECTORIES: f64 = 1000.0;

fn build_partition_condition(
    column: &PartitionColumn,
    comparison: Comparison,
) -> PartitionCondition {
    PartitionCondition {
        column: column.name.clone(),
        comparison,
    }
}

fn build_equality_conditions(
    columns: &[&PartitionColumn],
    texts: &[String],
) -> Vec<PartitionCondition> {
    columns
        .iter()
        .zip(texts)
        .map(|(column, text)| build_partition_condition(column, Comparison::In(vec![text.clone()])))
        .collect()
}

/// Selects the tuples from `low` to `high` in lexicographic order.
fn build_range_filter(
    columns: &[&PartitionColumn],
    low: &[String],
    high: &[String],
) -> PartitionFilter {
    let shared_count = low
        .iter()
        .zip(high)
        .take_while(|(low, high)| low == high)
        .count();
    let mut filter = PartitionFilter {
        required: build_equality_conditions(columns, &low[..shared_count]),
        ..PartitionFilter::default()
    };
    let Some(first) = columns.get(shared_count) else {
        return filter;
    };
    let last_index = columns.len() - 1;
    if shared_count == last_index {
        filter.required.push(build_partition_condition(
            first,
            Comparison::Between(low[last_index].clone(), high[last_index].clone()),
        ));
        return filter;
    }
    type Compare = fn(String) -> Comparison;
    let build_side = |bound: &[String], exclusive: Compare, inclusive: Compare| {
        let build_alternative = |index: usize| {
            let compare = if index == last_index {
                inclusive
            } else {
                exclusive
            };
            let mut conditions =
                build_equality_conditions(&columns[shared_count..], &bound[shared_count..index]);
            conditions.push(build_partition_condition(
                columns[index],
                compare(bound[index].clone()),
            ));
            conditions
        };
        (shared_count + 1..=last_index)
            .map(build_alternative)
            .collect::<Vec<_>>()
    };
    let interior = [
        Comparison::Greater(low[shared_count].clone()),
        Comparison::Less(high[shared_count].clone()),
    ];
    filter.alternatives = build_side(low, Comparison::Greater, Comparison::GreaterOrEqual);
    filter.alternatives.reverse();
    filter.alternatives.push(
        interior
            .map(|comparison| build_partition_condition(first, comparison))
            .into(),
    );
    filter
        .alternatives
        .extend(build_side(high, Comparison::Less, Comparison::LessOrEqual));
    filter
}

/// Selects exactly `tuples`, with one `IN` on the last column for each value of the others.
fn build_list_filter(
    columns: &[&PartitionColumn],
    mut tuples: Vec<Vec<String>>,
) -> PartitionFilter {
    let last_index = columns.len() - 1;
    tuples.stable_sort();
    tuples.dedup();
    let build_alternative = |group: &[Vec<String>]| {
        let mut conditions = build_equality_conditions(columns, &group[0][..last_index]);
        let texts = group
            .iter()
            .map(|tuple| tuple[last_index].clone())
            .collect();
        conditions.push(build_partition_condition(
            columns[last_index],
            Comparison::In(texts),
        ));
        conditions
    };
    let groups = tuples.chunk_by(|left, right| left[..last_index] == right[..last_index]);
    let mut alternatives: Vec<Vec<PartitionCondition>> = groups.map(build_alternative).collect();
    let required = if alternatives.len() == 1 {
        alternatives.remove(0)
    } else {
        Vec::new()
    };
    PartitionFilter {
        required,
        alternatives,
        ..PartitionFilter::default()
    }
}

/// Returns the filter on `columns` (ordered coarsest first) for the last `within` seconds. Returns
/// `None` if it would enumerate more than `MAX_LISTED_DIRECTORIES` directories or exclude none.
fn build_time_filter(
    planner: &ReadPlanner,
    columns: &[&PartitionColumn],
    within: f64,
) -> Option<(PartitionFilter, TimeCoverage)> {
    let population = planner.context.population;
    let placeholders: Vec<&Placeholder> = columns.iter().map(|column| column.placeholder).collect();
    let time = Some(planner.get_time_coverage(&placeholders)).filter(TimeCoverage::is_selective)?;
    let schedule = RolloverSchedule::from_clock(&population.sample);
    let attributes = placeholders.iter().map(|placeholder| KeyTemplate {
        segments: vec![TemplateSegment::Placeholder((*placeholder).clone())],
    });
    let oldest = schedule.render_placeholders(&placeholders, -within);
    let newest = schedule.render_placeholders(&placeholders, 0.0);
    let filter =
        match population.get_time_order(&KeyTemplate::from_attributes(attributes.collect()), &[]) {
            Some(TimeOrder::Ascending) => build_range_filter(columns, &oldest, &newest),
            Some(TimeOrder::Descending) => build_range_filter(columns, &newest, &oldest),
            None if within / time.period <= MAX_LISTED_DIRECTORIES => {
                // Two probes in each period, because months and local days differ in length.
                let probe_count = (2.0 * within / time.period).ceil().max(1.0);
                let probe = |index: u32| {
                    schedule.render_placeholders(
                        &placeholders,
                        within * (f64::from(index) / probe_count - 1.0),
                    )
                };
                build_list_filter(columns, (0..=probe_count as u32).map(probe).collect())
            }
            None => return None,
        };
    Some((filter, time))
}

/// Returns the query's conditions on `columns`, and the `TimeCoverage` of its time conditions.
pub(crate) fn build_partition_filter(
    planner: &ReadPlanner,
    columns: &[PartitionColumn],
) -> (PartitionFilter, TimeCoverage) {
    let is_time = |column: &&PartitionColumn| {
        planner.renders_creation_time(column.placeholder)
            && !planner.is_bound_by_parameters(column.placeholder)
    };
    let mut time_columns: Vec<&PartitionColumn> = columns.iter().filter(is_time).collect();
    time_columns.stable_sort_by(|left, right| {
        planner
            .get_period(right.placeholder)
            .total_cmp(&planner.get_period(left.placeholder))
    });
    let time_filter = planner.context.access_pattern.within.and_then(|within| {
        (1..=time_columns.len())
            .rev()
            .find_map(|count| build_time_filter(planner, &time_columns[..count], within))
    });
    let (mut filter, time) =
        time_filter.unwrap_or_else(|| (PartitionFilter::default(), planner.get_time_coverage(&[])));
    let known = columns
        .iter()
        .filter(|column| planner.is_bound_by_parameters(column.placeholder));
    filter.bound_columns = known
        .map(|column| (column.name.clone(), column.placeholder.clone()))
        .collect();
    (filter, time)
}
