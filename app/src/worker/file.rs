//! A seekable stream over a dropped file, which reports read progress to the page.

use js_sys::Uint8Array;
use keyheat_import::{InputFile, SeekableReader};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use wasm_bindgen::JsValue;
use web_sys::{File, FileReaderSync};

/// The chunk size. It is large because each read is an IPC round trip to the browser process.
const CHUNK_BYTES: f64 = 16.0 * 1024.0 * 1024.0;

struct FileStream {
    file: File,
    position: u64,
    /// The last chunk read. `chunk_range` is its byte range in the file.
    chunk: Uint8Array,
    chunk_range: Range<u64>,
    /// The total size of the preceding files in the batch. The progress fraction is
    /// `(preceding_bytes + position) / total_bytes`.
    preceding_bytes: f64,
    total_bytes: f64,
}

impl FileStream {
    fn load_chunk(&mut self) -> Result<(), JsValue> {
        let start = self.position as f64;
        let end = self.position as f64 + CHUNK_BYTES;
        let bytes = FileReaderSync::new()?
            .read_as_array_buffer(&self.file.slice_with_f64_and_f64(start, end)?)?;
        self.chunk = Uint8Array::new(&bytes);
        self.chunk_range = self.position..self.position + u64::from(self.chunk.length());
        super::server::post_message_to_page(
            &((self.preceding_bytes + start) / self.total_bytes.max(1.0)).into(),
        );
        Ok(())
    }
}

impl Read for FileStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.chunk_range.contains(&self.position) {
            self.load_chunk()
                .map_err(|_| io::Error::from(io::ErrorKind::NotFound))?;
        }
        let chunk_offset = (self.position - self.chunk_range.start) as u32;
        let length = buffer
            .len()
            .min((self.chunk_range.end - self.position) as usize);
        self.chunk
            .subarray(chunk_offset, chunk_offset + length as u32)
            .copy_to(&mut buffer[..length]);
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for FileStream {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.file.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub fn create_input_files(files: &[File]) -> Vec<InputFile<'static>> {
    let total_bytes = files.iter().map(|file| file.size()).sum();
    let mut cumulative_bytes = 0.0;
    let create_input = |file: &File| {
        let (file, preceding_bytes, name, size) = (
            file.clone(),
            cumulative_bytes,
            file.name(),
            file.size() as u64,
        );
        cumulative_bytes += file.size();
        let open_stream = move || {
            let stream = FileStream {
                file: file.clone(),
                position: 0,
                chunk: Uint8Array::default(),
                chunk_range: 0..0,
                preceding_bytes,
                total_bytes,
            };
            Ok(Box::new(BufReader::new(stream)) as Box<dyn SeekableReader>)
        };
        InputFile {
            // The page names a file of a directory by its path.
            is_from_directory: name.contains('/'),
            name,
            size,
            open: Box::new(open_stream),
        }
    };
    files.iter().map(create_input).collect()
}
