//! Adds JSON objects to a table. An object's names and types determine its layout, which is reused
//! for the following objects of the same shape.

use super::{JsonType, JsonValue, TypeTag, create_depth_error, is_tagged, parse_tagged_value};
use crate::data::{CellType, TableBuilder, size};
use keyheat_messages::Message;

/// Nested objects are flattened into columns such as `address.city`, up to this depth and
/// `MAX_FLATTENED_COLUMNS` columns.
const MAX_FLATTENED_DEPTH: usize = 3;
const MAX_FLATTENED_COLUMNS: usize = 200;

/// The token indexes of an item's attributes and cells. Each index is that of
/// `JsonValue::get_descendant`.
#[derive(Default)]
pub struct RowLayout {
    /// The total length of the attributes' names.
    name_bytes: u64,
    /// The index and the type tag of each attribute's content.
    attributes: Vec<(usize, Option<TypeTag>)>,
    /// The index, the column and the type of each cell.
    cells: Vec<(usize, usize, CellType)>,
    /// The dotted name of the nested attribute that is being added.
    path: String,
}

struct LayoutBuilder<'a, 'b> {
    layout: &'a mut RowLayout,
    table: &'a mut TableBuilder,
    item: JsonValue<'b>,
    is_tagged: bool,
    /// The column that is expected next: rows usually have their members in the same order.
    next_column: usize,
}

#[inline(always)]
fn is_null(tag: Option<TypeTag>, content: JsonValue) -> bool {
    tag == Some(TypeTag::Null) || content.get_type() == JsonType::Null
}

impl<'b> LayoutBuilder<'_, 'b> {
    /// Returns the type tag of `value`, if the item has tags, and its content.
    #[inline(always)]
    fn unwrap_value(&self, value: JsonValue<'b>) -> (Option<TypeTag>, JsonValue<'b>) {
        match self.is_tagged.then_some(value).and_then(parse_tagged_value) {
            Some((tag, content)) => (Some(tag), content),
            None => (None, value),
        }
    }

    #[inline(always)]
    fn add_cell(&mut self, column: usize, tag: Option<TypeTag>, content: JsonValue<'b>) {
        self.next_column = column + 1;
        if self.table.is_column_stored(column) {
            let is_number = tag == Some(TypeTag::Number) || content.get_type() == JsonType::Number;
            let cell_type = if is_number {
                CellType::Number
            } else {
                CellType::Text
            };
            let index = self.item.get_descendant_index(content);
            self.layout.cells.push((index, column, cell_type));
        }
    }

    /// Adds the members of `object`, whose name is `layout.path`.
    fn add_nested_members(&mut self, object: JsonValue<'b>, depth: usize) -> Result<(), Message> {
        let path_length = self.layout.path.len();
        for member in object.iter_children() {
            let (tag, content) = self.unwrap_value(member);
            if is_null(tag, content) {
                continue;
            }
            let path = &mut self.layout.path;
            path.truncate(path_length);
            path.extend([".", &member.decode_name()]);
            if content.is_object() && depth < MAX_FLATTENED_DEPTH {
                self.add_nested_members(content, depth + 1)?;
            } else if self.table.get_column_count() < MAX_FLATTENED_COLUMNS {
                let column = self.table.get_or_add_column(path, self.next_column)?;
                self.add_cell(column, tag, content);
            } else if let Some(column) = self.table.find_column(path, self.next_column) {
                self.add_cell(column, tag, content);
            }
        }
        Ok(())
    }

    fn add_members(&mut self) -> Result<(), Message> {
        for member in self.item.iter_children() {
            let name = member.decode_name();
            let (tag, content) = self.unwrap_value(member);
            self.layout.name_bytes += name.len() as u64;
            self.layout
                .attributes
                .push((self.item.get_descendant_index(content), tag));
            if is_null(tag, content) {
                continue;
            }
            if content.is_object() {
                name.as_ref().clone_into(&mut self.layout.path);
                self.add_nested_members(content, 1)?;
            } else {
                let column = self.table.get_or_add_column(&name, self.next_column)?;
                self.add_cell(column, tag, content);
            }
        }
        Ok(())
    }
}

/// Sets the cells of `item`, whose layout is `table.json_layout`, and returns its size in bytes.
fn write_cells(table: &mut TableBuilder, item: JsonValue) -> Result<u64, Message> {
    let mut bytes = table.json_layout.name_bytes;
    for (index, tag) in &table.json_layout.attributes {
        match size::measure_content(*tag, item.get_descendant(*index), 0) {
            Some(content_bytes) => bytes += u64::from(content_bytes),
            None => return Err(create_depth_error(table.input_row_count() + 1)),
        }
    }
    for cell in 0..table.json_layout.cells.len() {
        let (index, column, cell_type) = table.json_layout.cells[cell];
        if table.is_column_stored(column) {
            table.set_cell(column, &item.get_descendant(index).decode_text(), cell_type);
        }
    }
    Ok(bytes)
}

/// Adds the attributes of `item` to the current row of `table`, and returns the item size in bytes.
pub fn add_attributes(table: &mut TableBuilder, item: JsonValue) -> Result<u64, Message> {
    let mut layout = std::mem::take(&mut table.json_layout);
    layout.name_bytes = 0;
    layout.attributes.clear();
    layout.cells.clear();
    let mut builder = LayoutBuilder {
        layout: &mut layout,
        table,
        item,
        is_tagged: is_tagged(item),
        next_column: 0,
    };
    builder.add_members()?;
    table.json_layout = layout;
    write_cells(table, item)
}

pub fn add_row(table: &mut TableBuilder, item: JsonValue) -> Result<(), Message> {
    let bytes = add_attributes(table, item)?;
    table.end_sized_row(bytes);
    Ok(())
}

/// Like `add_row`, for an `item` with the same shape as the last one that was added to `table`.
pub fn add_row_of_previous_shape(table: &mut TableBuilder, item: JsonValue) -> Result<(), Message> {
    let bytes = write_cells(table, item)?;
    table.end_sized_row(bytes);
    Ok(())
}
