//! Key streams for keys in which the request, and not the stored row, supplies some values.

use super::{
    AccessPlan, ApiOperation, HeavyKey, KeyDistribution, KeyStream, PlanContext, SortKeyPoint,
    StoredEntity, parse_field_value,
};
use crate::keys::{
    HEAVY_KEY_FRACTION, KeyTemplate, Placeholder, ShardCounts, TemplateFunction, TemplateSegment,
};
use keyheat_units::Fraction;
use std::rc::Rc;

/// The maximum number of heavy keys of one epoch that `expand_markers` creates.
const MAX_EXPANDED_KEYS: usize = 8192;

/// Returns a copy of `stored_entity` in whose keys `replace` has replaced some placeholders.
pub(crate) fn replace_placeholders(
    stored_entity: &StoredEntity,
    replace: &dyn Fn(&Placeholder) -> Option<TemplateSegment>,
) -> StoredEntity {
    let mut copy = stored_entity.clone();
    let key_schema = &mut copy.key_schema;
    let templates = std::iter::once(&mut key_schema.pk).chain(&mut key_schema.sk);
    for segment in templates.flat_map(|template: &mut KeyTemplate| &mut template.segments) {
        if let TemplateSegment::Placeholder(placeholder) = segment
            && let Some(replacement) = replace(placeholder)
        {
            *segment = replacement;
        }
    }
    copy
}

/// Returns `placeholder` with the shard count that `selector_value` selects.
pub(crate) fn bind_shard_selector(placeholder: &Placeholder, selector_value: &str) -> Placeholder {
    let mut functions = placeholder.functions.clone();
    for function in &mut functions {
        if let TemplateFunction::Random(shards) | TemplateFunction::Shard(shards) = function {
            *shards = ShardCounts {
                default_count: shards.get_count(selector_value),
                field: None,
                overrides: Vec::new(),
            };
        }
    }
    let text = placeholder.text.clone();
    Placeholder::new(
        text,
        placeholder.field,
        functions,
        placeholder.yields_number,
    )
}

/// Returns the text that `expand_markers` replaces with the value at `index`.
pub(crate) fn format_marker(index: usize) -> String {
    format!("\0{index}\0")
}

/// Returns the key stream of the GetItem `step` if its key is determined by the values of `by` that
/// `source` requests, and some of those are frequent.
pub(crate) fn build_shared_parameter_stream(
    context: &PlanContext,
    step: &AccessPlan,
    source_context: &PlanContext,
    source: &AccessPlan,
) -> Option<KeyStream> {
    if step.plan.method != ApiOperation::Get || step.plan.lookup.has_fan_out() {
        return None;
    }
    let key_schema = &context.find_stored_entity(step.plan.store)?.key_schema;
    let table = &source_context.population.sample.table;
    let placeholders: Vec<Placeholder> = source
        .access_pattern
        .by
        .iter()
        .map(|name| Some(Placeholder::from_field(table, table.find_column(name)?)))
        .collect::<Option<_>>()?;
    let distribution = source_context
        .population
        .get_distribution(&placeholders.iter().collect::<Vec<_>>(), &source.selection);
    let build_heavy_key = |(values, fraction): &(Vec<Rc<str>>, f64)| {
        let values: Vec<String> = placeholders
            .iter()
            .map(|placeholder| {
                Some(
                    distribution
                        .get_placeholder_value(values, &placeholder.id)?
                        .to_string(),
                )
            })
            .collect::<Option<_>>()?;
        let mut parameters = step.bind_parameters(context.population, source, &values);
        parameters.extend(step.selection.filter.iter().cloned());
        let render_placeholder = |placeholder: &Placeholder| {
            let (field, text) = parameters
                .iter()
                .find(|(field, _)| placeholder.field == Some(*field))?;
            placeholder.render_value(parse_field_value(context.population, *field, text))
        };
        let sort_key = match &key_schema.sk {
            Some(sk) => sk.render_key(render_placeholder)?,
            None => String::new(),
        };
        let has_variable_sort_key = step.plan.lookup.fixed_sort_count > 0;
        let point = SortKeyPoint::from_sort_key(&sort_key, !has_variable_sort_key);
        let key = key_schema.pk.render_key(render_placeholder)?;
        Some(HeavyKey {
            values: parameters.as_slice().into(),
            ..HeavyKey::new(
                key,
                Fraction(fraction / distribution.get_total_fraction().0),
                [point].into(),
            )
        })
    };
    let heavy_keys: Vec<HeavyKey> = distribution
        .heavy_keys
        .iter()
        .map(build_heavy_key)
        .collect::<Option<_>>()?;
    // Tail values that share a partition key would be missed, so each value must have its own.
    let is_injective = step.access_pattern.by.len()
        == key_schema
            .pk
            .iter_placeholders()
            .filter(|placeholder| placeholder.is_injective())
            .count();
    (is_injective && !heavy_keys.is_empty()).then(|| {
        KeyStream::from_distribution(
            KeyDistribution {
                heavy_keys,
                ..KeyDistribution::default()
            }
            .with_remainder_as_tail(),
        )
    })
}

impl KeyStream {
    /// Divides each heavy key equally among `count` keys. `render_values` returns the values that
    /// replace the markers in the key at an index below `count`. If `is_ordered`, the store has no
    /// tail, and a sample of the keys takes all the traffic.
    pub(super) fn expand_markers(
        &mut self,
        count: f64,
        is_ordered: bool,
        render_values: &dyn Fn(f64) -> Vec<String>,
    ) {
        for distribution in self.epochs.iter_mut().map(|epoch| &mut epoch.distribution) {
            let mut templates = std::mem::take(&mut distribution.heavy_keys);
            templates.retain(|key| is_ordered || key.fraction.0 / count >= HEAVY_KEY_FRACTION);
            let sample_count =
                count.min((MAX_EXPANDED_KEYS / templates.len().max(1)).max(1) as f64);
            let divisor = if is_ordered { sample_count } else { count };
            for index in (0..sample_count as usize).filter(|_| !templates.is_empty()) {
                let values = render_values((index as f64 * count / sample_count).floor());
                let expand_key = |template: &HeavyKey| {
                    let key = (values.iter().enumerate())
                        .fold(template.key.to_string(), |key, (index, value)| {
                            key.replace(&format_marker(index), value)
                        });
                    HeavyKey {
                        is_surrogate: template.is_surrogate,
                        values: Rc::clone(&template.values),
                        ..HeavyKey::new(key, template.fraction / divisor, template.points.clone())
                    }
                };
                distribution
                    .heavy_keys
                    .extend(templates.iter().map(expand_key));
            }
            *distribution = std::mem::take(distribution).with_remainder_as_tail();
        }
    }
}
