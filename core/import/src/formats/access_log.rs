//! S3 server access logs.

use super::lines::{estimate_line_count, read_lines};
use super::logs::{self, BucketRequest, RequestType};
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile};
use crate::sniff::{InputFileFormat, PeekedStream, ReadError};
use keyheat_engine::data::times::{self, TimeFormat};
use keyheat_messages::Message;
use keyheat_messages::msg;
use percent_encoding::percent_decode_str;
use std::borrow::Cow;

const MAX_INVALID_LINES: usize = 1000;

/// Returns the request type of an `operation` such as `REST.GET.OBJECT`. A bucket-level operation
/// has no key, and is skipped later.
fn classify_operation(operation: &str) -> Option<RequestType> {
    let (interface, rest) = operation.split_once('.')?;
    if !["REST", "SOAP", "WEBSITE", "BATCH"].contains(&interface) {
        return None;
    }
    Some(match rest.split_once('.')? {
        ("GET", "BUCKET" | "BUCKETVERSIONS" | "UPLOAD" | "UPLOADS") => RequestType::List,
        // The source of a copy has a separate log record.
        ("GET", "OBJECT") | ("POST", "SELECT") | ("COPY", "OBJECT_GET" | "PART_GET") => {
            RequestType::Get
        }
        ("GET" | "HEAD", _) => RequestType::Head,
        ("POST", "UPLOADS" | "UPLOAD") | ("PUT" | "COPY", "PART") => RequestType::Multipart,
        ("COPY", _) => RequestType::Copy,
        ("PUT", _) | ("POST", "OBJECT") => RequestType::Put,
        ("DELETE", _) => RequestType::Delete,
        _ => return None,
    })
}

/// Returns the text before and after the first `delimiter`, an ASCII character, at whose offset
/// `is_match` is true.
fn split_at_delimiter(
    text: &str,
    delimiter: u8,
    is_match: impl Fn(usize) -> bool,
) -> Option<(&str, &str)> {
    let offset =
        memchr::memchr_iter(delimiter, text.as_bytes()).find(|offset| is_match(*offset))?;
    Some((&text[..offset], &text[offset + 1..]))
}

/// Splits `text` at the first `delimiter` that follows a space.
fn split_at_field(text: &str, delimiter: u8) -> Option<(&str, &str)> {
    split_at_delimiter(text, delimiter, |offset| text[..offset].ends_with(' '))
}

/// Parses `line` from the left, because the later quoted fields may contain any character. The time
/// and key are not decoded.
fn parse_access_log_line(line: &str) -> Option<BucketRequest<'_>> {
    let (before, rest) = split_at_field(line, b'[')?;
    let (time, rest) = split_at_delimiter(rest, b']', |_| true)?;
    let (unquoted, quoted) = split_at_field(rest, b'"').unwrap_or((rest, ""));
    let mut fields = unquoted.split_ascii_whitespace().skip(3);
    let operation = fields.next()?;
    let key = fields.next()?;
    let precedes_status = |offset: usize| {
        matches!(
            quoted.as_bytes()[offset + 1..],
            [b' ', b'-', b' ', ..] | [b' ', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', ..]
        )
    };
    let (request_line, response) =
        split_at_delimiter(quoted, b'"', precedes_status).unwrap_or((quoted, ""));
    // A missing request line is logged as an unquoted dash.
    let mut response_fields = fields.skip(1).chain(response.split_ascii_whitespace());
    let status = response_fields.next().unwrap_or_default();
    let size = response_fields.nth(2).unwrap_or_default();
    let request_type = classify_operation(operation);
    let uri = (request_type == Some(RequestType::List)).then(|| request_line.split(' ').nth(1));
    let prefix = uri.flatten().and_then(|uri| {
        let mut parameters = uri.split_once('?')?.1.split('&');
        parameters.find_map(|parameter| parameter.strip_prefix("prefix="))
    });
    let [key, size, status] =
        [key, size, status].map(|field| if field == "-" { "" } else { field });
    let bucket = before.split_ascii_whitespace().nth(1)?;
    Some(BucketRequest {
        bucket,
        time,
        operation,
        request_type,
        key,
        prefix: prefix.unwrap_or_default(),
        size,
        status,
    })
}

/// Parses times such as `06/Feb/2019:00:00:38 +0000`. Consecutive lines usually differ only in the
/// minute and the second, so the start of the previous hour is cached.
#[derive(Default)]
struct LogTimeParser {
    hour: String,
    zone: String,
    hour_start_ms: Option<i64>,
}

impl LogTimeParser {
    fn parse_time(&mut self, text: &str) -> Option<i64> {
        let (hour, rest) = text.split_at_checked(text.len().checked_sub(":00:38 +0000".len())?)?;
        let (minute_and_second, zone) = rest.split_at_checked(":00:38".len())?;
        let &[
            b':',
            m @ b'0'..=b'5',
            mm @ b'0'..=b'9',
            b':',
            s @ b'0'..=b'5',
            ss @ b'0'..=b'9',
        ] = minute_and_second.as_bytes()
        else {
            return None;
        };
        if self.hour != hour || self.zone != zone {
            (self.hour, self.zone) = (hour.to_owned(), zone.to_owned());
            self.hour_start_ms = TimeFormat::Pattern("%d/%b/%Y:%H:%M:%S %z".to_owned())
                .parse_timestamp(&[hour, ":00:00", zone].concat());
        }
        let [m, mm, s, ss] = [m, mm, s, ss].map(|digit| i64::from(digit - b'0'));
        Some(self.hour_start_ms? + (m * 600 + mm * 60 + s * 10 + ss) * 1000)
    }
}

/// S3 percent-encodes the key twice in this log.
fn decode_key(key: &str) -> Cow<'_, str> {
    if memchr::memchr(b'%', key.as_bytes()).is_none() {
        return key.into();
    }
    let decoded_once = percent_decode_str(key).decode_utf8_lossy();
    match percent_decode_str(&decoded_once).decode_utf8() {
        Ok(Cow::Owned(decoded_twice)) => decoded_twice.into(),
        _ => decoded_once,
    }
}

fn read_access_log(context: &mut ImportContext, text: PeekedStream) -> Result<(), Message> {
    let mut time_parser = LogTimeParser::default();
    let mut invalid_lines = Vec::new();
    let line_count = estimate_line_count(&text, context.file_bytes);
    read_lines(
        text,
        |line_number, line, rows| {
            if let Some(request) = parse_access_log_line(line)
                && let Some(time_ms) = time_parser.parse_time(request.time)
            {
                let decoded = BucketRequest {
                    time: &times::format_iso_timestamp(time_ms),
                    key: &decode_key(request.key),
                    prefix: &percent_decode_str(request.prefix).decode_utf8_lossy(),
                    ..request
                };
                rows.push_row(decoded.to_row());
                return Ok(());
            }
            invalid_lines.push(line_number);
            match invalid_lines.len() > MAX_INVALID_LINES {
                true => Err(msg!("not-a-log-line", line = invalid_lines[0])),
                false => Ok(()),
            }
        },
        |row| {
            if let [only_builder] = context.row_set_builders.as_mut_slice() {
                only_builder.rows.reserve_expected_rows(line_count);
            }
            logs::add_bucket_row(context, row)
        },
    )?;
    if let Some(first) = invalid_lines.first() {
        context.add_note(msg!(
            "log-lines-skipped",
            file = &context.file,
            n = invalid_lines.len(),
            line = *first
        ));
    }
    Ok(())
}

pub struct AccessLogImporter;

impl Importer for AccessLogImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::AccessLog)
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        Ok(read_access_log(context, file.stream)?)
    }
}
