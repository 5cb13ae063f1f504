//! Builds a shared scenario that includes the original rows.

use super::ProfileInput;
use keyheat_engine::data::Column;
use keyheat_scenario::schema;
use keyheat_scenario::{DocumentEdit, Entity, EntitySource, Literal, ScenarioDocument};

const MAX_SHARED_ROWS: usize = 2000;

impl ProfileInput<'_> {
    /// Returns the scenario with its rows inline and `private = false`, so that sharing it again
    /// preserves them.
    pub fn inline_all_rows(&self) -> ScenarioDocument {
        let mut document = self.inline_entity_rows(|_| true);
        for entity in self
            .scenario
            .inputs
            .entities
            .iter()
            .filter(|entity| entity.private)
        {
            document.apply_edit(&DocumentEdit::Set(
                entity.get_path().join(schema::entity::PRIVATE.key),
                Literal::Flag(false),
            ));
        }
        super::reset_provenance(&mut document, self.scenario.is_fitted_profile());
        document
    }

    /// Returns the scenario with the file rows of each entity that satisfies `is_selected` as
    /// inline items, uniformly sampled down to `MAX_SHARED_ROWS`.
    pub(super) fn inline_entity_rows(&self, is_selected: fn(&Entity) -> bool) -> ScenarioDocument {
        let mut document = self.document.clone();
        let is_file = |index: &keyheat_engine::units::EntityId| {
            matches!(
                self.scenario.inputs.entities[index.index()].source,
                EntitySource::File(_)
            )
        };
        for entity in self.iter_entity_indexes(is_selected).filter(is_file) {
            let path = self.scenario.inputs.entities[entity.index()].get_path();
            let full_sample = &self.populations[entity.index()].sample;
            let sample = full_sample.to_subsample(MAX_SHARED_ROWS);
            let build_cell = |column: &Column, row: usize| {
                let text = column.get_value(row).into_text()?;
                let number = text
                    .parse::<f64>()
                    .ok()
                    .filter(|number| column.is_numeric && number.to_string() == text);
                Some((
                    column.name.clone(),
                    number.map_or_else(|| Literal::from(&*text), Literal::from),
                ))
            };
            let build_item = |row: usize| {
                Literal::Table(
                    sample
                        .table
                        .columns
                        .iter()
                        .filter_map(|column| build_cell(column, row))
                        .collect(),
                )
            };
            // Sizes read from a listing or from nested items cannot be derived from the column
            // values, so `size` is set explicitly.
            if full_sample.declared_size.is_none() && full_sample.table.sizes.is_some() {
                document.apply_edit(&DocumentEdit::Set(
                    path.join(schema::entity::SIZE.key),
                    self.format_item_size(entity),
                ));
            }
            document.apply_edit(&DocumentEdit::Remove(path.join(schema::entity::FILE.key)));
            document.apply_edit(&DocumentEdit::Remove(path.join(schema::entity::MATCH.key)));
            document.apply_edit(&DocumentEdit::Set(
                path.join(schema::entity::COUNT.key),
                sample.count.0.round().max(1.0).into(),
            ));
            document.apply_edit(&DocumentEdit::Set(
                path.join(schema::entity::ITEMS.key),
                Literal::List((0..sample.table.row_count).map(build_item).collect()),
            ));
        }
        document
    }
}
