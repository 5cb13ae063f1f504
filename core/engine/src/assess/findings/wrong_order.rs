//! The byte order of a sort key or an S3 key differs from the order that a read requests, for
//! sample values or boundary values.

use super::{Finding, RuleContext, format_display_key};
use crate::data::{Column, ColumnType, FieldValue, Sample, TimeDependence};
use crate::keys::{KeyTemplate, Placeholder, TemplateSegment};
use crate::plan::{AccessPlan, ApiOperation, Service};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::msg;
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;
use std::cmp::Ordering;

const MAX_SAMPLE_VALUES: usize = 1000;

/// Returns the values in the range of `field` at which the digit count or the sign changes.
fn list_number_boundaries(
    sample: &Sample,
    field: FieldId,
    sample_values: &[FieldValue],
) -> Vec<FieldValue<'static>> {
    let iter_integers = || sample_values.iter().filter_map(FieldValue::to_integer);
    let (lower_bound, upper_bound) = match sample
        .distributions
        .get(field.index())
        .map(|distribution| &distribution.field.kind)
    {
        Some(FieldKind::Number { min, max, .. }) => (i128::from(*min), i128::from(*max)),
        Some(FieldKind::Id { count, .. }) => (1, i128::from(*count)),
        Some(FieldKind::Sequence { .. }) => (1, (2 * sample.count.0 as i128).max(10)),
        _ => (
            iter_integers().min().unwrap_or(0),
            iter_integers().max().map_or(10, |upper_bound| {
                if upper_bound < 1000 {
                    (2 * upper_bound).max(10)
                } else {
                    upper_bound
                }
            }),
        ),
    };
    let boundaries = (0..19)
        .flat_map(|digits| [10i128.pow(digits) - 1, 10i128.pow(digits)])
        .flat_map(|boundary| [boundary, -boundary]);
    boundaries
        .chain([lower_bound, upper_bound])
        .filter(|boundary| (lower_bound..=upper_bound).contains(boundary))
        .map(FieldValue::from_integer)
        .collect()
}

/// Returns timestamps in the next 400 days at which a time or date component increases in digit
/// count or wraps around.
fn list_time_boundaries(
    sample: &Sample,
    column: &Column,
    step_ms: i64,
) -> Vec<FieldValue<'static>> {
    const DAY_MS: i64 = 86_400_000;
    let midnight = sample.start_ms - sample.start_ms.rem_euclid(DAY_MS);
    let offsets = (0..=24)
        .map(|hour| hour * DAY_MS / 24)
        .chain((2..400).map(|day| day * DAY_MS))
        .chain([9000, 10_000, 540_000, 600_000]);
    let to_value = |ms: i64| FieldValue::Time(ms, column.style.format_timestamp(ms).into());
    offsets
        .map(|offset| to_value((midnight + offset).div_euclid(step_ms) * step_ms))
        .collect()
}

/// Returns the first adjacent pair of `values` whose keys sort in the wrong order. A consistently
/// descending key is valid. `fixed` are the placeholders that are constant within a lookup.
fn find_misordered_pair(
    fixed: &[&Placeholder],
    template: &KeyTemplate,
    field: FieldId,
    mut values: Vec<FieldValue>,
) -> Option<[String; 2]> {
    values.stable_sort_by(FieldValue::compare_values);
    values.dedup_by(|left, right| left.compare_values(right).is_eq());
    let render_fixed_parts = |value: &FieldValue| {
        fixed
            .iter()
            .filter(|placeholder| placeholder.field == Some(field))
            .map(|placeholder| placeholder.render_value(value.clone()))
            .collect::<Vec<_>>()
    };
    let keys: Vec<(String, &FieldValue)> = values
        .iter()
        .filter_map(|value| {
            Some((
                template.render_key(|placeholder| placeholder.render_value(value.clone()))?,
                value,
            ))
        })
        .collect();
    let adjacent_pairs: Vec<&[(String, &FieldValue)]> = keys
        .windows(2)
        .filter(|pair| render_fixed_parts(pair[0].1) == render_fixed_parts(pair[1].1))
        .collect();
    let order = |pair: &[(String, &FieldValue)]| template.compare_keys(&pair[0].0, &pair[1].0);
    let is_descending = adjacent_pairs
        .iter()
        .filter(|pair| order(pair).is_gt())
        .count()
        * 2
        > adjacent_pairs.len();
    let is_descending =
        is_descending && template.iter_placeholders().any(Placeholder::inverts_order);
    let is_within_one_second = |pair: &[(String, &FieldValue)]| matches!((pair[0].1, pair[1].1), (FieldValue::Time(left, _), FieldValue::Time(right, _)) if right - left < 1000);
    let misordered = adjacent_pairs.into_iter().find(|pair| match order(pair) {
        Ordering::Equal => !is_within_one_second(pair),
        order => order.is_gt() != is_descending,
    })?;
    let format_key = |(key, value): &(String, &FieldValue)| {
        if misordered[0].0 == misordered[1].0 {
            format!(
                "{key} ({})",
                (*value).clone().into_text().unwrap_or_default()
            )
        } else {
            key.clone()
        }
    };
    Some([
        format_display_key(&format_key(&misordered[0])),
        format_display_key(&format_key(&misordered[1])),
    ])
}

fn check_read_order(context: &RuleContext, access_plan: &AccessPlan) -> Option<Finding> {
    let lookup = &access_plan.plan.lookup;
    let stored_entity = context.workload.stores[access_plan.plan.store]
        .find_stored_entity(access_plan.access_pattern.entity)?;
    let range = access_plan.plan.request.range.as_ref();
    let (key, open_index) = match access_plan.plan.method {
        _ if lookup.key_order_field.is_none() && range.is_none() => return None,
        ApiOperation::Query => (
            stored_entity.key_schema.sk.as_ref()?,
            lookup.fixed_sort_count,
        ),
        ApiOperation::List | ApiOperation::Scan if lookup.key_order_field.is_some() => {
            (&stored_entity.key_schema.pk, lookup.bindings.len())
        }
        _ => return None,
    };
    let population = &stored_entity.population;
    let sample = &population.sample;
    let field = key.iter_placeholders().nth(open_index)?.field?;
    if lookup.key_order_field.is_none()
        && matches!(
            sample.time_dependences[field],
            TimeDependence::TimeOrderedId(_)
        )
    {
        return None;
    }
    // Selects the placeholders of `field` and the adjacent literal text. A range condition compares
    // only its own segments.
    let field_placeholder_count = key
        .iter_placeholders()
        .skip(open_index)
        .take_while(|placeholder| placeholder.field == Some(field))
        .count();
    let start = key.take_placeholders(open_index).segments.len();
    let mut field_template = match range.filter(|_| lookup.key_order_field.is_none()) {
        Some(range) => range.template.take_placeholders(field_placeholder_count),
        None => {
            let segments = key
                .take_placeholders(open_index + field_placeholder_count)
                .segments
                .split_off(if open_index == 0 { 0 } else { start });
            KeyTemplate { segments }
        }
    };
    // S3 has no Number keys.
    if let [TemplateSegment::Placeholder(placeholder)] = field_template.segments.as_mut_slice() {
        placeholder.is_number_key &= context.workload.service == Service::DynamoDb;
    }
    // A time-ordered id after a date orders the items within that date.
    let is_timed_id = |placeholder: &Placeholder| {
        placeholder.functions.is_empty()
            && placeholder.field.is_some_and(|field| {
                matches!(
                    sample.time_dependences[field],
                    TimeDependence::TimeOrderedId(_)
                )
            })
    };
    let allows_ties = lookup.key_order_field.is_none()
        || (population.is_creation_time(field)
            && key
                .iter_placeholders()
                .nth(open_index + field_placeholder_count)
                .is_some_and(is_timed_id));

    let fixed: Vec<&Placeholder> = stored_entity
        .key_schema
        .pk
        .iter_placeholders()
        .take(lookup.bindings.len())
        .collect();
    let column = &sample.table.columns[field];
    let sample_values: Vec<FieldValue> = (1..=column.get_distinct_count() as u32)
        .step_by(
            column
                .get_distinct_count()
                .div_ceil(MAX_SAMPLE_VALUES)
                .max(1),
        )
        .map(|code| column.decode_value(code))
        .collect();
    let boundary_values = match column.kind {
        ColumnType::Number if !sample.time_dependences[field].has_timestamp() => {
            list_number_boundaries(sample, field, &sample_values)
        }
        ColumnType::Time => {
            list_time_boundaries(sample, column, population.get_time_step_ms(field))
        }
        _ => Vec::new(),
    };
    // A time range without an order requires only that its time buckets sort correctly, not the
    // rows within a bucket.
    let check_values = |mut values: Vec<FieldValue<'_>>| {
        if allows_ties {
            values.stable_sort_by(FieldValue::compare_values);
            values.dedup_by_key(|value| {
                field_template.render_key(|placeholder| placeholder.render_value(value.clone()))
            });
        }
        find_misordered_pair(&fixed, &field_template, field, values)
    };
    let [earlier, later] = check_values(boundary_values).or_else(|| check_values(sample_values))?;
    Some(Finding::new_certain(msg!(
        "wrong-order-summary",
        read = &access_plan.access_pattern.name,
        field = &column.name,
        earlier = earlier,
        later = later
    )))
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_access_plans()
        .find_map(|(plan_index, access_plan)| {
            Some(check_read_order(context, access_plan)?.with_access_plan(plan_index, access_plan))
        })
}
