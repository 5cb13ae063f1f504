//! The attributes that each index projects.

use super::TableSchema;
use crate::ExportContext;
use crate::names::NameAllocator;
use keyheat_engine::plan::{RequestKind, Workload};
use keyheat_engine::units::StoreId;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{IndexDesign, Projection};

/// Whether a read of `store` must tell the items of several entities apart.
pub(super) fn reads_discriminator(workload: &Workload, store: StoreId) -> bool {
    workload.access_plans.iter().any(|access_plan| {
        access_plan.requests.iter().any(|request| {
            let is_collection = matches!(request.kind, RequestKind::Collection(_));
            (request
                .steps
                .iter()
                .map(|step| &access_plan.get_step(*step).plan))
            .any(|plan| plan.store == store && (is_collection || plan.request.has_entity_filter()))
        })
    })
}

impl TableSchema {
    /// Returns the non-key attributes to project: those that `index` declares, and those that its
    /// reads filter or sort by and that are only part of some key. `None` if all attributes are
    /// projected.
    pub(super) fn list_projected_attributes(
        &self,
        workload: &Workload,
        store: StoreId,
        index: &IndexDesign,
    ) -> Option<Vec<String>> {
        let declared = match &index.project {
            Projection::All => return None,
            Projection::Keys => &[][..],
            Projection::Fields(names) => names,
        };
        let tables = || {
            workload.stores[store]
                .stored_entities
                .iter()
                .map(|stored_entity| &stored_entity.population.sample.table)
        };
        let resolve_column_name = |name: &String| {
            tables().find_map(|table| Some(table.columns[table.find_column(name)?].name.clone()))
        };
        let mut attributes: Vec<String> = declared.iter().filter_map(resolve_column_name).collect();
        for (_, access_plan) in workload
            .iter_steps()
            .filter(|(_, step)| step.plan.store == store && step.access_pattern.op.is_read())
        {
            let request = &access_plan.plan.request;
            let population = &workload
                .get_base_entity(access_plan.access_pattern.entity)
                .population;
            attributes.extend(
                request
                    .entry_fields
                    .iter()
                    .map(|field| population.get_field_name(*field).to_owned()),
            );
        }
        attributes.extend(
            self.discriminator
                .clone()
                .filter(|_| reads_discriminator(workload, store)),
        );
        let keys = self
            .get_table()
            .iter_key_attributes()
            .chain(self.get_store(store).iter_key_attributes());
        let mut seen = NameAllocator::with_reserved(keys.map(|key| key.name.as_str()));
        attributes.retain(|name| seen.reserve_name(name));
        Some(attributes)
    }

    /// Returns a note for each index whose projection differs from what the design declares or its
    /// reads need.
    pub(crate) fn describe_projection_differences(&self, context: ExportContext) -> Vec<Message> {
        let workload = &context.evaluation.assessment.workload;
        let mut notes = Vec::new();
        for (position, index) in context
            .design
            .find_table(self.base)
            .into_iter()
            .flat_map(|table| &table.indexes)
            .enumerate()
        {
            let projected = self.stores[position + 1]
                .included
                .as_deref()
                .unwrap_or_default();
            let required = self
                .list_projected_attributes(workload, self.get_index_id(position), index)
                .unwrap_or_default();
            let is_declared = |name: &str| {
                index
                    .project
                    .as_fields()
                    .iter()
                    .any(|attribute| attribute.eq_ignore_ascii_case(name))
            };
            let undeclared = required
                .iter()
                .map(String::as_str)
                .filter(|name| !is_declared(name));
            let (added, missing): (Vec<&str>, Vec<&str>) =
                undeclared.partition(|name| projected.iter().any(|attribute| attribute == name));
            notes.extend((!added.is_empty()).then(|| {
                msg!(
                    "export-projects-more",
                    index = &index.name,
                    fields = added.join(", ")
                )
            }));
            notes.extend((!missing.is_empty()).then(|| {
                msg!(
                    "export-projects-less",
                    index = &index.name,
                    fields = missing.join(", ")
                )
            }));
        }
        notes
    }
}
