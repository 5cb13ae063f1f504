//! Generates rows of a related entity that meet a filter, however few of its sample's rows do.

use super::{FieldModel, ParentSelector, Requirements};
use crate::data::{Column, ColumnBuilder, ColumnTable, Random, Sample};
use keyheat_units::FieldId;

/// The number of parents among which those that meet a filter are searched for.
const MIN_CANDIDATE_PARENTS: usize = 16_384;

/// Returns `count` indexes into `weights`, each approximately in proportion to its weight, in
/// random order.
fn draw_indexes(weights: &[f64], count: usize, random: &mut Random) -> Vec<usize> {
    let total: f64 = weights.iter().sum();
    let mut indexes = Vec::with_capacity(count);
    let mut sum = 0.0;
    let mut next_quantile = random.draw_stratified_quantile(0, count);
    for (index, weight) in weights.iter().enumerate() {
        sum += weight;
        while indexes.len() < count && next_quantile * total < sum {
            indexes.push(index);
            next_quantile = random.draw_stratified_quantile(indexes.len(), count);
        }
    }
    indexes.resize(count, indexes.last().copied().unwrap_or(0));
    random.shuffle_slice(&mut indexes);
    indexes
}

/// Draws `count` parents of the ref `root` that meet `requirements`. Returns `None` if any parent
/// does, or if none is found.
fn draw_parents(
    requirements: &Requirements,
    root: FieldId,
    selector: &ParentSelector,
    count: usize,
) -> Option<Vec<u64>> {
    let parents = requirements.select_parents(root, selector);
    if std::rc::Rc::ptr_eq(&parents, selector.get_weighted_parents()) {
        return None;
    }
    let mut rows = parents.rows.clone();
    let mut weights = parents.weights.clone();
    if parents.tail_fraction > 0.0 {
        let tail = selector.list_tail_parents(MIN_CANDIDATE_PARENTS);
        let matches = requirements.to_parent_requirements(root).match_rows(&tail);
        rows.extend(
            tail.iter()
                .zip(matches)
                .filter_map(|(row, is_match)| is_match.then_some(row)),
        );
        let tail_count = rows.len() - weights.len();
        weights.resize(rows.len(), parents.tail_fraction / tail_count as f64);
    }
    weights.iter().any(|weight| *weight > 0.0).then(|| {
        let indexes = draw_indexes(&weights, count, &mut Random::new(root.index() as u64));
        indexes.into_iter().map(|index| rows[index]).collect()
    })
}

fn draw_allowed_values(model: &FieldModel, values: &[String], count: usize) -> Option<Column> {
    let distribution = model
        .get_base_distribution()
        .filter(|_| !values.is_empty())?;
    let get_weight =
        |value: &String| distribution.get_value_fraction(value, model.rows.count as f64);
    let weights: Vec<f64> = values.iter().map(get_weight).collect();
    let indexes = draw_indexes(
        &weights,
        count,
        &mut Random::new(model.field.index() as u64),
    );
    let values = indexes
        .into_iter()
        .map(|index| distribution.parse_value(&values[index]));
    Some(ColumnBuilder::collect_column(&model.column, values))
}

impl Sample {
    /// Returns `row_count` rows that meet `requirements`, created in the last `span_ms`.
    pub(crate) fn generate_matching_rows(
        &self,
        requirements: &Requirements,
        row_count: usize,
        span_ms: i64,
    ) -> ColumnTable {
        let base = &self.models[0].rows.sample;
        let mut distributions = base.distributions.clone();
        for (field, distribution) in distributions.iter_mut().enumerate() {
            if requirements.requires_field(FieldId::new(field)) {
                distribution.field.missing = 0.0;
            }
        }
        let mut generator = base.build_generator();
        generator.distributions = &distributions;
        generator.span_ms = span_ms;
        generator.pinned_rows = &[];
        let mut base_columns = generator
            .generate_table(row_count, &[])
            .map(|table| table.columns)
            .unwrap_or_default();
        let mut parents: Vec<Vec<u64>> = vec![Vec::new(); base_columns.len()];
        for (field, model) in FieldId::enumerate_fields(&self.models) {
            match (
                model.find_selector(),
                requirements.find_allowed_values(field),
            ) {
                (Some(selector), _) if model.get_root_field() == field => {
                    parents[field] = draw_parents(requirements, field, selector, row_count)
                        .unwrap_or_else(|| selector.resolve_column(&base_columns[field]));
                }
                (None, Some(values)) => {
                    if let Some(column) = draw_allowed_values(model, values, row_count) {
                        base_columns[field] = column;
                    }
                }
                _ => {}
            }
        }
        // Each pass resolves the fields whose conditions are resolved. They have no cycle.
        let mut columns: Vec<Option<Column>> = vec![None; base_columns.len()];
        while columns.iter().any(Option::is_none) {
            for (field, model) in FieldId::enumerate_fields(&self.models) {
                if columns[field].is_none()
                    && model
                        .iter_condition_fields()
                        .all(|other| columns[other].is_some())
                {
                    let get_column = |other: &FieldModel| {
                        columns[other.field]
                            .as_ref()
                            .unwrap_or(&base_columns[other.field])
                            .clone()
                    };
                    let parents = &parents[model.get_root_field()];
                    columns[field] =
                        Some(model.resolve_column(&base_columns[field], parents, &get_column));
                }
            }
        }
        ColumnTable::from_columns(columns.into_iter().flatten().collect())
    }
}
