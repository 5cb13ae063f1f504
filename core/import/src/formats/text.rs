//! Decodes a file to UTF-8 text, handling gzip and detecting the character encoding.

use crate::InputFile;
use crate::sniff::{self, PeekedStream, ReadError};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use keyheat_engine::data::is_binary;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::limits;
use std::io::Read;

pub enum FileContent<'a> {
    Binary(PeekedStream<'a>),
    /// Text, with the name of its encoding if that was detected heuristically.
    Text(PeekedStream<'a>, Option<&'static str>),
}

/// A reader that fails after more than `limits::FILE_BYTES` bytes.
struct SizeLimitedReader<R>(std::io::Take<R>);

impl<R: Read> Read for SizeLimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        match self.0.limit() {
            0 => Err(std::io::Error::other(format!(
                "> {}",
                formatting::format_bytes(limits::FILE_BYTES as f64)
            ))),
            _ => self.0.read(buffer),
        }
    }
}

pub fn create_expansion_error(max_bytes: u64) -> Message {
    msg!(
        "unpacks-too-large",
        most = formatting::format_bytes(max_bytes as f64)
    )
}

/// Returns an error message if `head` starts with the magic bytes of an unsupported binary format.
fn detect_unsupported_format(head: &[u8]) -> Option<Message> {
    let format = match head {
        [b'O', b'R', b'C', ..] => "ORC",
        [b'O', b'b', b'j', 1, ..] => "Avro",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "xls",
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'B', b'Z', b'h', ..] | [0xfd, b'7', b'z', ..] => {
            return Some(msg!("unpack-first"));
        }
        _ => return None,
    };
    Some(msg!("format-unsupported", format = format))
}

/// Returns the error message for an unsupported binary file that starts with `head`.
pub fn create_binary_format_error(head: &[u8]) -> Message {
    detect_unsupported_format(head).unwrap_or(msg!("format-unknown"))
}

pub fn open_content<'a>(input: &InputFile<'a>) -> Result<FileContent<'a>, ReadError> {
    let mut bytes = PeekedStream::new(sniff::open_stream(input)?)?;
    let is_gzipped = bytes.head.starts_with(b"\x1f\x8b");
    if is_gzipped {
        let decompressed = flate2::read::MultiGzDecoder::new(bytes.into_stream());
        bytes = PeekedStream::new(Box::new(SizeLimitedReader(
            decompressed.take(limits::FILE_BYTES + 1),
        )))?;
    }
    let bom_encoding = Encoding::for_bom(&bytes.head).map(|(encoding, _)| encoding);
    let encoding = match bytes.head.as_slice() {
        _ if bytes.is_utf8() => return Ok(FileContent::Text(bytes, None)),
        // These formats require random access, which a gzip stream does not support.
        [b'P', b'A', b'R', b'1', ..] | [b'P', b'K', 3, 4, ..] if is_gzipped => {
            return Err(ReadError::Unrecognized(msg!("unpack-first")));
        }
        [b'P', b'A', b'R', b'1', ..] | [b'P', b'K', 3, 4, ..] => {
            return Ok(FileContent::Binary(bytes));
        }
        _ if bom_encoding.is_some() => bom_encoding,
        head if detect_unsupported_format(head).is_some()
            || is_binary(head)
            || sniff::has_control_characters(head) =>
        {
            return Ok(FileContent::Binary(bytes));
        }
        head => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(head, bytes.is_complete);
            Some(detector.guess(None, Utf8Detection::Deny))
        }
    };
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .build(bytes.into_stream());
    let detected_name = encoding
        .filter(|_| bom_encoding.is_none())
        .map(Encoding::name);
    Ok(FileContent::Text(
        PeekedStream::new(Box::new(decoded))?,
        detected_name,
    ))
}
