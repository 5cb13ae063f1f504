//! Formats a planned write to DynamoDB or S3.

use super::RequestFormatter;
use super::read::format_json_string;
use crate::plan::{WriteKind, WriteRequest};

impl RequestFormatter<'_> {
    pub(super) fn format_item_write(&self, write: &WriteRequest) -> String {
        let operation = match write.kind {
            WriteKind::Move => "TransactWriteItems Delete + Put",
            _ if write.is_transaction => "TransactWriteItems",
            WriteKind::Insert | WriteKind::Replace => "PutItem",
            WriteKind::Load => "BatchWriteItem",
            WriteKind::Update | WriteKind::Increment => "UpdateItem",
            WriteKind::Delete => "DeleteItem",
        };
        format!("{operation} {}", self.format_write_parameters(write))
    }

    /// Formats the primary key, and the constants of `set`.
    pub(super) fn format_write_parameters(&self, write: &WriteRequest) -> String {
        let columns = &self.stored_entity.population.sample.table.columns;
        let constants: Vec<String> = write
            .assignments
            .iter()
            .filter_map(|assignment| {
                let column = &columns[assignment.field];
                let value = assignment.value.as_ref()?;
                let value = if column.is_numeric {
                    value.clone()
                } else {
                    format_json_string(value)
                };
                Some(format!("{} = {value}", column.name))
            })
            .collect();
        let key = self.format_primary_key();
        if constants.is_empty() {
            key
        } else {
            format!("{key}, SET {}", constants.join(", "))
        }
    }

    pub(super) fn format_object_write(&self, write: &WriteRequest) -> String {
        let key = self.format_full_key(&self.stored_entity.key_schema.pk);
        match write.kind {
            WriteKind::Delete => format!("DeleteObject {key}"),
            WriteKind::Move => format!("PutObject {key} → DeleteObject"),
            _ => format!("PutObject {key}"),
        }
    }
}
