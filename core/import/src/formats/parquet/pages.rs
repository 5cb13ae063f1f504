//! Reads a Parquet file's metadata and its decompressed pages.

use super::{create_expansion_error, create_parquet_error};
use crate::SeekableReader;
use bytes::Bytes;
use keyheat_engine::data::build_read_error;
use keyheat_messages::{Message, msg};
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;
use std::io::{Read, SeekFrom};
use std::sync::Arc;

/// The maximum decompressed size of a page. The target size is 1 MB for most writers, and 100 MB
/// for DuckDB.
pub const MAX_PAGE_BYTES: u64 = 256 << 20;

fn read_byte_range(
    file: &mut dyn SeekableReader,
    start: u64,
    length: u64,
) -> Result<Bytes, Message> {
    let mut bytes = Vec::with_capacity(length.min(MAX_PAGE_BYTES) as usize);
    file.seek(SeekFrom::Start(start))
        .and_then(|_| file.take(length).read_to_end(&mut bytes))
        .map_err(build_read_error)?;
    if bytes.len() as u64 == length {
        Ok(bytes.into())
    } else {
        Err(msg!("file-cut-short"))
    }
}

pub fn read_metadata(file: &mut dyn SeekableReader, size: u64) -> Result<ParquetMetaData, Message> {
    let footer_start = size.checked_sub(8).ok_or(msg!("file-cut-short"))?;
    let footer = read_byte_range(file, footer_start, 8)?;
    let length = footer
        .strip_suffix(b"PAR1")
        .and_then(|length| length.try_into().ok())
        .map(u32::from_le_bytes);
    let length = length
        .map(u64::from)
        .filter(|length| *length <= footer_start)
        .ok_or(msg!("file-cut-short"))?;
    ParquetMetaDataReader::decode_metadata(&read_byte_range(file, footer_start - length, length)?)
        .map_err(create_parquet_error)
}

/// The parquet crate's zstd codec is C, and is unavailable in the browser.
fn decompress_zstd(page: &mut Page) -> Result<(), Message> {
    let (buffer, level_bytes) = match page {
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        Page::DataPageV2 {
            is_compressed: false,
            ..
        } => return Ok(()),
        Page::DataPageV2 {
            buf,
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => (
            buf,
            def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize,
        ),
    };
    let (levels, compressed) = buffer.split_at(level_bytes.min(buffer.len()));
    let mut decompressed = levels.to_vec();
    if !compressed.is_empty() {
        ruzstd::decoding::StreamingDecoder::new(compressed)
            .map_err(create_parquet_error)?
            .take(MAX_PAGE_BYTES + 1)
            .read_to_end(&mut decompressed)
            .map_err(create_parquet_error)?;
    }
    *buffer = decompressed.into();
    Ok(())
}

/// The pages of one column in one row group.
pub struct ChunkPages {
    reader: SerializedPageReader<Bytes>,
    is_zstd: bool,
}

impl ChunkPages {
    pub fn new(
        file: &mut dyn SeekableReader,
        chunk: &ColumnChunkMetaData,
        row_count: usize,
    ) -> Result<Self, Message> {
        let start = chunk
            .dictionary_page_offset()
            .filter(|start| *start > 0)
            .unwrap_or(chunk.data_page_offset());
        let (start, length) = u64::try_from(start)
            .ok()
            .zip(u64::try_from(chunk.compressed_size()).ok())
            .ok_or(msg!("file-cut-short"))?;
        let bytes = Arc::new(read_byte_range(file, start, length)?);
        let is_zstd = matches!(chunk.compression(), Compression::ZSTD(_));
        let rebased = chunk
            .clone()
            .into_builder()
            .set_dictionary_page_offset(None)
            .set_data_page_offset(0);
        let rebased = match chunk.compression() {
            Compression::BROTLI(_) => {
                return Err(msg!("format-unsupported", format = "Parquet + Brotli"));
            }
            _ if is_zstd => rebased.set_compression(Compression::UNCOMPRESSED),
            _ => rebased,
        };
        let reader = rebased
            .build()
            .and_then(|rebased| SerializedPageReader::new(bytes, &rebased, row_count, None))
            .map_err(create_parquet_error)?;
        Ok(Self { reader, is_zstd })
    }

    /// Returns the next page, which must exist.
    pub fn read_page(&mut self) -> Result<Page, Message> {
        let page = self.reader.get_next_page().map_err(create_parquet_error)?;
        let mut page = page.ok_or(msg!("file-cut-short"))?;
        if self.is_zstd {
            decompress_zstd(&mut page)?;
        }
        match page.buffer().len() as u64 > MAX_PAGE_BYTES {
            true => Err(create_expansion_error(MAX_PAGE_BYTES)),
            false => Ok(page),
        }
    }
}

struct SinglePageReader(Option<Page>);

impl Iterator for SinglePageReader {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for SinglePageReader {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Ok(None)
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.0 = None;
        Ok(())
    }
}

/// Returns the parquet crate's decoder of `values`, the part of a page after its levels.
pub fn create_value_reader(
    column: &ColumnDescriptor,
    values: Bytes,
    encoding: Encoding,
    max_value_count: u32,
) -> ColumnReader {
    let page = Page::DataPage {
        buf: values,
        num_values: max_value_count,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let required = ColumnDescriptor::new(column.self_type_ptr(), 0, 0, column.path().clone());
    get_column_reader(Arc::new(required), Box::new(SinglePageReader(Some(page))))
}
