//! Maps a bucket's directories to the partition columns of an Athena table.

use super::StoredEntity;
use crate::data::Column;
use crate::keys::{Placeholder, TemplateSegment};
use keyheat_messages::names::{self, NameAllocator};
use keyheat_units::FieldId;

pub struct PartitionColumn<'a> {
    pub name: String,
    pub placeholder: &'a Placeholder,
    /// Whether the directory has the form `name=value`, which `MSCK REPAIR TABLE` can discover.
    pub is_hive_style: bool,
}

/// Returns the directory part of the key template. It is empty or ends in a slash.
pub fn get_directory_segments(
    stored_entity: &StoredEntity,
    is_batched: bool,
) -> Vec<TemplateSegment> {
    let mut path = stored_entity.key_schema.pk.segments.clone();
    if is_batched
        && !matches!(path.last(), Some(TemplateSegment::Text(text)) if text.ends_with('/'))
    {
        path.push(TemplateSegment::Text("/".to_owned()));
    }
    while let Some(last) = path.pop() {
        if let TemplateSegment::Text(text) = last
            && let Some(slash) = text.rfind('/')
        {
            path.push(TemplateSegment::Text(text[..=slash].to_owned()));
            break;
        }
    }
    path
}

impl<'a> PartitionColumn<'a> {
    pub fn list_columns(stored_entity: &'a StoredEntity, is_batched: bool) -> Vec<Self> {
        let path = get_directory_segments(stored_entity, is_batched);
        let columns = &stored_entity.population.sample.table.columns;
        let (mut partitions, mut allocator): (Vec<Self>, _) =
            (Vec::new(), NameAllocator::default());
        let get_literal = |index: usize| {
            if let Some(TemplateSegment::Text(text)) = path.get(index) {
                text.as_str()
            } else {
                ""
            }
        };
        for (index, segment) in stored_entity
            .key_schema
            .pk
            .segments
            .iter()
            .enumerate()
            .take(path.len())
        {
            let TemplateSegment::Placeholder(placeholder) = segment else {
                continue;
            };
            if partitions
                .iter()
                .any(|existing| existing.placeholder.id == placeholder.id)
            {
                continue;
            }
            let preceding_text = get_literal(index.wrapping_sub(1));
            let label = preceding_text
                .rsplit('/')
                .next()
                .and_then(|directory| directory.strip_suffix('='));
            // `{created | day}` is named `created_day`; function arguments are omitted.
            let name_parts: Vec<&str> = placeholder
                .text
                .split('|')
                .filter_map(|call| call.split('(').next())
                .collect();
            let mut name = names::to_snake_case(label.unwrap_or(&name_parts.join(" ")), "folder");
            let is_other_column = |(field, column): (FieldId, &Column)| {
                column.name.to_lowercase() == name
                    && !(placeholder.field == Some(field) && placeholder.functions.is_empty())
            };
            if FieldId::enumerate_fields(columns).any(is_other_column) {
                name += "_folder";
            }
            let name = allocator.allocate_name(&name);
            let is_hive_style = label == Some(&name)
                && (index == 1 || preceding_text.contains('/'))
                && get_literal(index + 1).starts_with('/');
            partitions.push(Self {
                name,
                placeholder,
                is_hive_style,
            });
        }
        partitions
    }
}
