//! Reads Parquet, one row group at a time. Structs become columns such as `address.city`; lists and
//! maps are omitted.

mod cursor;
mod pages;
mod values;

use super::listing::is_noncurrent_version;
use super::text::create_expansion_error;
use crate::SeekableReader;
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile};
use crate::sniff::ReadError;
use cursor::ColumnCursor;
use keyheat_columns::CodedCells;
use keyheat_engine::data::pipeline::for_each_parallel;
use keyheat_engine::data::{CellType, ReadNotice, TableBuilder};
use keyheat_messages::{Message, msg};
use keyheat_scenario::limits;
use pages::ChunkPages;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use std::sync::atomic::AtomicU64;
use values::ParquetValueType;

/// A batch has at most this many rows, and about this many bytes.
const MAX_BATCH_ROWS: u64 = 32_768;
const BATCH_BYTES: u64 = 16 << 20;
/// Dictionary and run-length encoding allow an unbounded compression ratio. Beyond
/// `limits::DECOMPRESSED_BYTES`, a file may expand only as much as gzip can.
const MAX_EXPANSION: u64 = 1000;
/// The bytes that each cell counts toward that limit, in addition to its text.
const CELL_BYTES: u64 = 8;

fn create_parquet_error(cause: impl ToString) -> Message {
    msg!("not-parquet", cause = cause.to_string())
}

/// A field that is not repeated.
struct FlatField {
    name: String,
    schema_index: usize,
    column_index: usize,
    cell_type: CellType,
}

struct RowGroupReader<'a> {
    table: &'a mut TableBuilder,
    fields: Vec<FlatField>,
    /// `None` if all columns are stored.
    is_column_needed: Option<&'a dyn Fn(&str) -> bool>,
    expanded_bytes: u64,
    max_expanded_bytes: u64,
}

impl RowGroupReader<'_> {
    fn count_expanded_bytes(&mut self, bytes: u64) -> Result<(), Message> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        match self.expanded_bytes > self.max_expanded_bytes {
            true => Err(create_expansion_error(self.max_expanded_bytes)),
            false => Ok(()),
        }
    }

    /// Removes the noncurrent versions and the delete markers from the `batches` of an inventory.
    fn remove_noncurrent_versions(&mut self, batches: &mut [&mut CodedCells]) {
        let mut is_removed = vec![false; batches[0].codes.len()];
        for (field, cells) in self.fields.iter().zip(batches.iter()) {
            let mut flags = ["true", "false"].into_iter();
            if let Some(flag) = flags.find(|flag| is_noncurrent_version(&field.name, flag)) {
                for (is_removed, code) in is_removed.iter_mut().zip(&cells.codes) {
                    *is_removed |= cells.values.get(*code) == flag;
                }
            }
        }
        if is_removed.contains(&true) {
            self.table.add_notice(ReadNotice::OldVersions);
            for cells in batches {
                let mut is_removed = is_removed.iter();
                cells.codes.retain(|_| is_removed.next() == Some(&false));
            }
        }
    }

    fn add_batches(&mut self, mut batches: Vec<&mut CodedCells>) {
        if self.fields.iter().any(|field| field.name == "bucket") {
            self.remove_noncurrent_versions(&mut batches);
        }
        let columns: Vec<_> = (self.fields.iter().zip(&batches))
            .map(|(field, cells)| (field.column_index, field.cell_type, &**cells))
            .collect();
        self.table.add_coded_rows(batches[0].codes.len(), &columns);
        if let Some(is_column_needed) = self.is_column_needed {
            self.table.apply_projection(is_column_needed);
        }
    }

    fn read_row_group(
        &mut self,
        file: &mut dyn SeekableReader,
        group: &RowGroupMetaData,
    ) -> Result<(), Message> {
        let mut remaining_row_count = group.num_rows() as u64;
        let chunks = self
            .fields
            .iter()
            .map(|field| group.column(field.schema_index));
        let sum_sizes = |get_size: fn(&ColumnChunkMetaData) -> i64| {
            chunks
                .clone()
                .map(|chunk| get_size(chunk) as u64)
                .fold(0, u64::saturating_add)
        };
        if sum_sizes(ColumnChunkMetaData::compressed_size) > limits::DECOMPRESSED_BYTES {
            return Err(create_expansion_error(limits::DECOMPRESSED_BYTES));
        }
        let row_bytes = sum_sizes(ColumnChunkMetaData::uncompressed_size) / remaining_row_count;
        let row_bytes = row_bytes.saturating_add(CELL_BYTES * self.fields.len() as u64);
        let batch_row_count = (BATCH_BYTES / row_bytes).clamp(1, MAX_BATCH_ROWS);
        let total_bytes = AtomicU64::new(0);
        let mut cursors = Vec::new();
        for chunk in chunks {
            let pages = ChunkPages::new(file, chunk, remaining_row_count as usize)?;
            cursors.push((
                ColumnCursor::new(chunk.column_descr_ptr(), pages, &total_bytes),
                Ok(0),
            ));
        }
        while remaining_row_count > 0 {
            let probe_row_count =
                (TableBuilder::PROBE_ROW_COUNT as u64).checked_sub(self.table.input_row_count());
            let row_count = (probe_row_count
                .filter(|count| *count > 0)
                .unwrap_or(u64::MAX))
            .min(batch_row_count)
            .min(remaining_row_count);
            for_each_parallel(&mut cursors, |(cursor, text_bytes)| {
                let result = cursor.read_batch(row_count as usize);
                *text_bytes = result.map(|()| cursor.cells.compute_text_bytes());
            });
            for (_, text_bytes) in &cursors {
                self.count_expanded_bytes(text_bytes.clone()?)?;
            }
            self.add_batches(
                cursors
                    .iter_mut()
                    .map(|(cursor, _)| &mut cursor.cells)
                    .collect(),
            );
            remaining_row_count -= row_count;
        }
        Ok(())
    }
}

fn read_parquet(
    context: &mut ImportContext,
    mut file: Box<dyn SeekableReader + '_>,
    size: u64,
) -> Result<(), Message> {
    let metadata = pages::read_metadata(&mut file, size)?;
    let schema = metadata.file_metadata().schema_descr().columns();
    let (flat, repeated): (Vec<usize>, Vec<usize>) =
        (0..schema.len()).partition(|index| schema[*index].max_rep_level() == 0);
    if flat.len() > limits::FIELDS {
        return Err(msg!("too-many-columns", most = limits::FIELDS));
    }
    let mut names = Vec::new();
    for index in &flat {
        let mut name = schema[*index].path().string();
        while names.contains(&name) {
            name = format!("{name}_{}", index + 1);
        }
        names.push(name);
    }
    let is_column_needed = context.is_column_needed;
    let builder = context.get_builder_for_columns("", &names)?;
    let table = &mut builder.rows;
    if let Some(index) = repeated.first() {
        table.add_notice(ReadNotice::ParquetList(
            schema[*index].path().parts()[0].clone(),
        ));
    }
    let mut fields = Vec::new();
    for (name, schema_index) in names.into_iter().zip(flat) {
        let column = &schema[schema_index];
        fields.push(FlatField {
            column_index: table.get_or_add_column(&name, fields.len())?,
            cell_type: ParquetValueType::from_column(column).to_cell_type(column.physical_type()),
            name,
            schema_index,
        });
    }
    let row_bytes = CELL_BYTES * fields.len() as u64;
    let mut reader = RowGroupReader {
        table,
        fields,
        is_column_needed: (!builder.role.is_bucket()).then_some(is_column_needed),
        expanded_bytes: 0,
        max_expanded_bytes: limits::DECOMPRESSED_BYTES.max(size * MAX_EXPANSION),
    };
    let mut groups = metadata
        .row_groups()
        .iter()
        .filter(|group| group.num_rows() > 0 && row_bytes > 0);
    for group in groups.clone() {
        reader.count_expanded_bytes(row_bytes.saturating_mul(group.num_rows() as u64))?;
    }
    groups.try_for_each(|group| reader.read_row_group(&mut file, group))
}

pub struct ParquetImporter;

impl Importer for ParquetImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.has_magic_bytes(b"PAR1")
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        let stream = crate::sniff::open_stream(file.input)?;
        Ok(read_parquet(context, stream, file.input.size)?)
    }
}
