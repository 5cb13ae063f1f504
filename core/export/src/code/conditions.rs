//! The expected values in a write's `ConditionExpression`. Each function returns an object of attribute values.

use super::CodeGenerator;
use super::dialect::build_string_list;
use super::items::GeneratedEntity;
use crate::layout::SourceNode;
use crate::schema::TableSchema;
use keyheat_engine::plan::AccessPlan;
use keyheat_engine::units::FieldId;
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;

/// The maximum number of comparisons, at up to 32 bytes each, within DynamoDB's 4 KB expression
/// limit.
const MAX_COMPARED_FIELDS: usize = 120;

impl CodeGenerator<'_> {
    /// Builds an object of the access pattern's `where` values. Returns `None` if `where` is empty.
    pub fn build_expected_filter_values(
        &self,
        entity: &GeneratedEntity,
        access_plan: &AccessPlan,
    ) -> Option<SourceNode> {
        let filter = &access_plan.selection.filter;
        let entries = filter.iter().map(|(field_index, value)| {
            let field = &entity.fields[*field_index];
            self.dialect
                .build_object_entry(&field.column.name, self.format_literal(value, field.kind))
        });
        (!filter.is_empty()).then(|| SourceNode::new_object(entries))
    }

    /// Builds an expression for the expected value or absence of each of `fields` in the variable
    /// `item`.
    pub fn build_expected_fields(
        &self,
        entity: &GeneratedEntity,
        item: &str,
        fields: &[FieldId],
    ) -> SourceNode {
        self.build_expected_attributes(entity, item, fields, None)
    }

    fn build_expected_attributes(
        &self,
        entity: &GeneratedEntity,
        item: &str,
        fields: &[FieldId],
        other_attribute: Option<&str>,
    ) -> SourceNode {
        let names = fields
            .iter()
            .map(|field| entity.fields[*field].column.name.as_str())
            .chain(other_attribute);
        self.dialect
            .build_helper_call("select_attributes", [item.into(), build_string_list(names)])
    }

    /// Builds the expected values of `fields` in the caller's copy, and of the list that updates
    /// append to, so that a replacement cannot lose an entry.
    fn build_expected_copy(&self, entity: &GeneratedEntity, fields: &[FieldId]) -> SourceNode {
        let list = self.find_appended_attribute(entity);
        self.build_expected_attributes(entity, &entity.variable, fields, list.as_deref())
    }

    /// Builds the expected values of all attributes in the caller's copy, for a write that replaces
    /// the item. A declared field that is missing from the copy must be absent from the stored
    /// item, so that a copy read from a partially projected index cannot delete attributes.
    pub fn build_expected_item(
        &self,
        entity: &GeneratedEntity,
        access_plan: &AccessPlan,
        schema: &TableSchema,
    ) -> SourceNode {
        let fields: Vec<FieldId> = FieldId::iter_all(entity.fields.len())
            .filter(|field| !entity.fields[*field].is_derived)
            .collect();
        if fields.len() > MAX_COMPARED_FIELDS {
            return self.build_expected_mutable_fields(entity, access_plan);
        }
        // Added key attributes are derived from the fields, and are stale in a copy that the caller
        // edited.
        let added_attributes = schema
            .list_key_attributes()
            .into_iter()
            .filter(|attribute| attribute.is_added);
        let added_names: Vec<&str> = added_attributes
            .map(|attribute| attribute.name.as_str())
            .collect();
        let parts = [
            self.build_expected_copy(entity, &fields),
            self.build_attribute_omission(&entity.variable, &added_names),
        ];
        SourceNode::new_object(parts.map(|part| self.dialect.build_spread(part)))
    }

    /// Builds the expected values of the fields that any update can modify. Used if `entity` has
    /// more than `MAX_COMPARED_FIELDS` fields.
    fn build_expected_mutable_fields(
        &self,
        entity: &GeneratedEntity,
        access_plan: &AccessPlan,
    ) -> SourceNode {
        let updates = self
            .iter_access_patterns(entity)
            .filter(|access_pattern| access_pattern.op == OperationKind::Update);
        let field_sets: Vec<Vec<FieldId>> = updates
            .map(|access_pattern| entity.list_updated_fields(access_pattern))
            .collect();
        let is_mutable = |field: &FieldId| {
            field_sets
                .iter()
                .any(|set| set.is_empty() || set.contains(field))
        };
        let fields: Vec<FieldId> = FieldId::iter_all(entity.fields.len())
            .filter(is_mutable)
            .collect();
        if fields.len() > MAX_COMPARED_FIELDS {
            self.record_error(msg!(
                "code-too-many-fields",
                name = &access_plan.access_pattern.name,
                limit = MAX_COMPARED_FIELDS
            ));
        }
        self.build_expected_copy(entity, &fields)
    }
}
