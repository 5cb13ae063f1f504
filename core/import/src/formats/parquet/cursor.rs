//! Decodes one column chunk in batches of rows. A dictionary's values are formatted once, and its
//! indexes become codes.

use super::pages::{self, ChunkPages, MAX_PAGE_BYTES};
use super::values::{self, ParquetValueType};
use super::{create_expansion_error, create_parquet_error};
use bytes::{Buf, Bytes};
use keyheat_columns::{CodedCells, HybridDecoder};
use keyheat_messages::{Message, msg};
use keyheat_scenario::limits;
use parquet::basic::{Encoding, Type};
use parquet::column::page::Page;
use parquet::column::reader::ColumnReader;
use parquet::schema::types::ColumnDescPtr;
use std::sync::atomic::{AtomicU64, Ordering};

/// The number of values that the parquet crate decodes between two checks of the memory usage. A
/// delta-encoded byte array may be as large as its page.
const NUMBER_STEP: usize = 4096;
const BYTE_ARRAY_STEP: usize = 4;

enum PageValues {
    DictionaryIndexes(Bytes, HybridDecoder),
    /// Each value is a 4-byte length and that many bytes.
    PlainByteArrays(Bytes),
    Other(Box<ColumnReader>),
}

struct DataPage {
    remaining_row_count: usize,
    /// The definition levels, unless the column has no nulls.
    levels: Option<(Bytes, HybridDecoder)>,
    values: PageValues,
}

pub struct ColumnCursor<'a> {
    column: ColumnDescPtr,
    value_type: ParquetValueType,
    pages: ChunkPages,
    page: Option<DataPage>,
    /// The current batch. Its values are the dictionary's, then those of plain pages.
    pub cells: CodedCells,
    dictionary_code_count: usize,
    page_bytes: u64,
    /// This cursor's part of `total_bytes`, the memory usage of all cursors of the row group.
    used_bytes: u64,
    total_bytes: &'a AtomicU64,
}

fn create_truncation_error() -> Message {
    msg!("file-cut-short")
}

fn split_bytes(bytes: &mut Bytes, length: u32) -> Option<Bytes> {
    (length as usize <= bytes.len()).then(|| bytes.split_to(length as usize))
}

impl<'a> ColumnCursor<'a> {
    pub fn new(column: ColumnDescPtr, pages: ChunkPages, total_bytes: &'a AtomicU64) -> Self {
        Self {
            value_type: ParquetValueType::from_column(&column),
            column,
            pages,
            page: None,
            cells: CodedCells::default(),
            dictionary_code_count: 1,
            page_bytes: 0,
            used_bytes: 0,
            total_bytes,
        }
    }

    fn validate_memory_usage(&mut self) -> Result<(), Message> {
        let values = &self.cells.values;
        let value_bytes =
            (values.get_total_bytes() + size_of::<u32>() * values.get_code_count()) as u64;
        let change = (self.page_bytes + value_bytes).wrapping_sub(self.used_bytes);
        self.used_bytes = self.page_bytes + value_bytes;
        let total_bytes = self.total_bytes.fetch_add(change, Ordering::Relaxed);
        match total_bytes.wrapping_add(change) {
            _ if value_bytes > MAX_PAGE_BYTES => Err(create_expansion_error(MAX_PAGE_BYTES)),
            ..=limits::DECOMPRESSED_BYTES => Ok(()),
            _ => Err(create_expansion_error(limits::DECOMPRESSED_BYTES)),
        }
    }

    fn create_values(
        &self,
        mut bytes: Bytes,
        encoding: Encoding,
        max_count: u32,
    ) -> Option<PageValues> {
        Some(match (encoding, self.column.physical_type()) {
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, _) => {
                // A page of only nulls may have no bit width.
                let decoder = HybridDecoder::new(bytes.try_get_u8().unwrap_or(0))?;
                PageValues::DictionaryIndexes(bytes, decoder)
            }
            (Encoding::PLAIN, Type::BYTE_ARRAY) => PageValues::PlainByteArrays(bytes),
            _ => PageValues::Other(
                pages::create_value_reader(&self.column, bytes, encoding, max_count).into(),
            ),
        })
    }

    /// Appends the codes of the next `count` of `values` to `cells`.
    fn read_values(&mut self, values: &mut PageValues, count: usize) -> Result<(), Message> {
        let start = self.cells.codes.len();
        match values {
            PageValues::DictionaryIndexes(bytes, decoder) => {
                let result = decoder.read_values(bytes, count, &mut self.cells.codes);
                result.ok_or_else(create_truncation_error)?;
                let indexes = &mut self.cells.codes[start..];
                if count > 0
                    && keyheat_columns::find_max(indexes) as usize >= self.dictionary_code_count - 1
                {
                    return Err(create_truncation_error());
                }
                indexes.iter_mut().for_each(|index| *index += 1);
            }
            PageValues::PlainByteArrays(bytes) => {
                let value_type = self.value_type;
                let is_text = value_type == ParquetValueType::Plain;
                let length = self
                    .cells
                    .push_byte_arrays(bytes, count, is_text, &|value, texts| {
                        value_type.push_bytes(value, texts)
                    });
                bytes.advance(length.ok_or_else(create_truncation_error)?);
            }
            PageValues::Other(reader) => {
                let step = match self.column.physical_type() {
                    Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY => BYTE_ARRAY_STEP,
                    _ => NUMBER_STEP,
                };
                for offset in (0..count).step_by(step) {
                    let step = step.min(count - offset);
                    let codes =
                        values::read_values(reader, self.value_type, step, &mut self.cells.values)
                            .map_err(create_parquet_error)?;
                    if codes.len() < step {
                        return Err(create_truncation_error());
                    }
                    self.cells.codes.extend(codes);
                    self.validate_memory_usage()?;
                }
            }
        }
        self.validate_memory_usage()
    }

    fn read_dictionary(&mut self, bytes: Bytes, value_count: u32) -> Result<(), Message> {
        let values = self.create_values(bytes, Encoding::PLAIN, value_count);
        self.read_values(
            &mut values.ok_or_else(create_truncation_error)?,
            value_count as usize,
        )?;
        // A value that is missing, such as NaN, must also occupy the code of its index.
        if self.cells.codes.contains(&0) {
            let values = std::mem::take(&mut self.cells.values);
            for code in &self.cells.codes {
                self.cells.values.push(values.get(*code));
            }
        }
        self.cells.codes.clear();
        self.dictionary_code_count = self.cells.values.get_code_count();
        Ok(())
    }

    /// Returns `None` if `page` is malformed.
    fn open_data_page(&self, page: &Page) -> Option<DataPage> {
        let max_level = self.column.max_def_level().unsigned_abs();
        let mut bytes = page.buffer().clone();
        let level_bytes = match page {
            Page::DataPageV2 {
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => {
                split_bytes(&mut bytes, *rep_levels_byte_len)?;
                *def_levels_byte_len
            }
            Page::DataPage { .. } if max_level == 0 => 0,
            Page::DataPage {
                def_level_encoding: Encoding::RLE,
                ..
            } => bytes.try_get_u32_le().ok()?,
            _ => return None,
        };
        let levels = split_bytes(&mut bytes, level_bytes)?;
        let level_decoder = HybridDecoder::new((u16::BITS - max_level.leading_zeros()) as u8)?;
        Some(DataPage {
            remaining_row_count: page.num_values() as usize,
            levels: (max_level > 0).then_some((levels, level_decoder)),
            values: self.create_values(bytes, page.encoding(), page.num_values())?,
        })
    }

    fn read_data_page(&mut self) -> Result<DataPage, Message> {
        let mut page = self.pages.read_page()?;
        // Only a chunk's first page may be a dictionary.
        if let (
            0,
            Page::DictionaryPage {
                buf, num_values, ..
            },
        ) = (self.used_bytes, &page)
        {
            self.read_dictionary(buf.clone(), *num_values)?;
            page = self.pages.read_page()?;
        }
        self.page_bytes = page.buffer().len() as u64;
        self.validate_memory_usage()?;
        self.open_data_page(&page)
            .ok_or_else(create_truncation_error)
    }

    fn read_page_rows(&mut self, page: &mut DataPage, row_count: usize) -> Result<(), Message> {
        page.remaining_row_count -= row_count;
        let Some((bytes, decoder)) = &mut page.levels else {
            return self.read_values(&mut page.values, row_count);
        };
        let mut levels = Vec::with_capacity(row_count);
        let result = decoder.read_values(bytes, row_count, &mut levels);
        result.ok_or_else(create_truncation_error)?;
        let max_level = self.column.max_def_level() as u32;
        let value_count = levels.iter().filter(|level| **level == max_level).count();
        let start = self.cells.codes.len();
        self.read_values(&mut page.values, value_count)?;
        if value_count < row_count {
            let mut codes = self.cells.codes.split_off(start).into_iter();
            let get_code = |level: &u32| {
                (*level == max_level)
                    .then(|| codes.next())
                    .flatten()
                    .unwrap_or(0)
            };
            self.cells.codes.extend(levels.iter().map(get_code));
        }
        Ok(())
    }

    /// Replaces `cells` with the next `row_count` rows.
    pub fn read_batch(&mut self, row_count: usize) -> Result<(), Message> {
        self.cells.unchanged_code_count = self.dictionary_code_count;
        self.cells.values.truncate(self.dictionary_code_count);
        self.cells.codes.clear();
        while self.cells.codes.len() < row_count {
            let mut page = match self.page.take().filter(|page| page.remaining_row_count > 0) {
                Some(page) => page,
                None => self.read_data_page()?,
            };
            let count = page
                .remaining_row_count
                .min(row_count - self.cells.codes.len());
            self.read_page_rows(&mut page, count)?;
            self.page = Some(page);
        }
        Ok(())
    }
}
