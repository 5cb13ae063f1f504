//! Different values render to the same key, or a read's prefix matches rows that it should not.

use super::{Finding, RuleContext, format_display_key};
use crate::keys::{KeyTemplate, Placeholder};
use crate::plan::{AccessPlan, ApiOperation, StoredEntity};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::msg;

fn detect_render_collision(
    stored_entity: &StoredEntity,
    template: &KeyTemplate,
) -> Option<Finding> {
    let evaluator = &stored_entity.population.evaluator;
    let (first_row, second_row) = Some(template)
        .filter(|template| !evaluator.is_unambiguous(template))
        .and_then(|template| evaluator.get_distinct_keys(template).ambiguous_rows)?;
    let format_parts = |row: usize| {
        format_display_key(
            &template
                .iter_placeholders()
                .filter_map(|placeholder| evaluator.render_placeholder(placeholder, row))
                .collect::<Vec<_>>()
                .join(" + "),
        )
    };
    Some(Finding::new_certain(msg!(
        "ambiguous-key-alike",
        one = format_parts(first_row),
        other = format_parts(second_row),
        key = format_display_key(&evaluator.render_key(template, first_row)?)
    )))
}

fn detect_prefix_collision(context: &RuleContext, access_plan: &AccessPlan) -> Option<Finding> {
    let store = &context.workload.stores[access_plan.plan.store];
    let stored_entity = store.find_stored_entity(access_plan.access_pattern.entity)?;
    let (template, fixed_count) = match access_plan.plan.method {
        ApiOperation::Query => (
            stored_entity.key_schema.sk.as_ref()?,
            access_plan.plan.lookup.fixed_sort_count,
        ),
        ApiOperation::List => (
            &stored_entity.key_schema.pk,
            access_plan.plan.lookup.bindings.len(),
        ),
        _ => return None,
    };
    let build_finding = |prefix: &str, key: &str| {
        Finding::new_certain(msg!(
            "ambiguous-key-prefix",
            read = &access_plan.access_pattern.name,
            prefix = format_display_key(prefix),
            key = format_display_key(key)
        ))
    };
    if fixed_count == 0 {
        // The prefix `ORDER` matches another entity's `ORDERITEM#…`; `ORDER#` does not.
        let literal_prefix = Some(template.get_constant_prefix()).filter(|literal_prefix| {
            literal_prefix.ends_with(char::is_alphanumeric)
                && template.iter_placeholders().next().is_some()
        })?;
        let colocated_entities = store.stored_entities.iter().filter(|candidate| {
            candidate.key_schema.pk.get_constant_prefix()
                == stored_entity.key_schema.pk.get_constant_prefix()
        });
        let longer_prefix = colocated_entities
            .filter_map(|candidate| candidate.key_schema.sk.as_ref())
            .map(KeyTemplate::get_constant_prefix)
            .find(|candidate| {
                candidate.len() > literal_prefix.len() && candidate.starts_with(literal_prefix)
            })?;
        return Some(build_finding(literal_prefix, longer_prefix));
    }
    let evaluator = &stored_entity.population.evaluator;
    // A read that specifies the full sort key uses an equality condition.
    if (access_plan.plan.method == ApiOperation::Query
        && fixed_count == template.iter_placeholders().count())
        || evaluator.is_prefix_free(template, fixed_count)
    {
        return None;
    }
    let placeholders: Vec<&Placeholder> = template.iter_placeholders().take(fixed_count).collect();
    let prefix = |row: &u32| {
        template
            .render_prefix(|placeholder| {
                evaluator
                    .render_placeholder(placeholder, *row as usize)
                    .filter(|_| placeholders.contains(&placeholder))
            })
            .0
    };
    let mut prefixes: Vec<String> = evaluator
        .group_rows(&placeholders)
        .first_row
        .iter()
        .skip(1)
        .take(100_000)
        .map(prefix)
        .collect();
    prefixes.stable_sort();
    prefixes
        .windows(2)
        .find(|pair| pair[1].len() > pair[0].len() && pair[1].starts_with(&pair[0]))
        .map(|pair| build_finding(&pair[0], &pair[1]))
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let render_collision =
        context
            .workload
            .stores
            .iter_enumerated()
            .find_map(|(store, planned_store)| {
                let mut templates =
                    planned_store
                        .stored_entities
                        .iter()
                        .flat_map(|stored_entity| {
                            std::iter::once(&stored_entity.key_schema.pk)
                                .chain(&stored_entity.key_schema.sk)
                                .map(move |template| (stored_entity, template))
                        });
                templates
                    .find_map(|(stored_entity, template)| {
                        detect_render_collision(stored_entity, template)
                    })
                    .map(|finding| Finding { store, ..finding })
            });
    render_collision.or_else(|| {
        context
            .iter_access_plans()
            .find_map(|(plan_index, access_plan)| {
                Some(
                    detect_prefix_collision(context, access_plan)?
                        .with_access_plan(plan_index, access_plan),
                )
            })
    })
}
