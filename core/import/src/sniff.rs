//! Detects a file's format from its first bytes. This module is in the initial download, so it
//! calls no parser.

use super::{InputFile, SeekableReader, syntax_lines};
use keyheat_engine::data::delimited::Dialect;
use keyheat_engine::data::{
    BYTE_ORDER_MARK, HEAD_BYTES, build_read_error, is_binary, json, records,
};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::limits;
use std::io::Read;

const SAMPLE_LINE_COUNT: usize = 60;
const SCENARIO_KEYS: [&str; 8] = [
    "format", "title", "notes", "start", "duration", "params", "region", "entity",
];
const SCENARIO_SECTIONS: [&str; 5] = [
    "[entity",
    "[[traffic]]",
    "[[design]]",
    "entity.",
    "entity =",
];
const YAML_KEYS: [&str; 12] = [
    "Resources",
    "resources",
    "AWSTemplateFormatVersion",
    "service",
    "Transform",
    "Table",
    "TableDescription",
    "KeySchema",
    "Parameters",
    "provider",
    "apiVersion",
    "Contents",
];
const TERRAFORM_BLOCKS: [&str; 8] = [
    "resource",
    "module",
    "variable",
    "locals",
    "terraform",
    "provider",
    "output",
    "data",
];

const SOURCE_EXTENSIONS: [&str; 38] = [
    "ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "py", "ipynb", "graphql", "gql", "java",
    "kt", "kts", "scala", "gradle", "sql", "sh", "bash", "zsh", "ps1", "bat", "go", "rs", "rb",
    "php", "cs", "c", "h", "cpp", "swift", "ex", "vtl", "proto", "prisma", "vue", "css",
];
const DOCUMENT_EXTENSIONS: [&str; 14] = [
    "md",
    "mdx",
    "markdown",
    "rst",
    "adoc",
    "html",
    "xml",
    "svg",
    "ini",
    "cfg",
    "properties",
    "lock",
    "tfstate",
    "pdf",
];
/// Repository files that have no distinctive extension, and could be misdetected as a list of
/// values.
const REPOSITORY_FILES: [&str; 9] = [
    "README",
    "LICENSE",
    "NOTICE",
    "AUTHORS",
    "CODEOWNERS",
    "Makefile",
    "Dockerfile",
    "requirements.txt",
    "requirements-dev.txt",
];
const DATA_EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "jsonl", "ndjson", "parquet", "xlsx", "orc", "avro", "ion",
];

/// The reason that a file could not be read.
pub enum ReadError {
    /// The file is in no supported format. In a directory, it is skipped.
    Unrecognized(Message),
    /// The file is in a supported format, and has an error.
    Invalid(Message),
}

impl From<Message> for ReadError {
    fn from(cause: Message) -> Self {
        Self::Invalid(cause)
    }
}

impl ReadError {
    pub fn into_message(self) -> Message {
        let (Self::Unrecognized(cause) | Self::Invalid(cause)) = self;
        cause
    }
}

/// Returns the lower-case extension of `file_name`, ignoring a compression suffix, or an empty
/// string if there is none.
pub fn get_extension(file_name: &str) -> String {
    let name = get_base_name(file_name);
    let name = [".gz", ".zst", ".bz2", ".xz"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    name.rsplit_once('.')
        .map_or(String::new(), |(_, extension)| {
            extension.to_ascii_lowercase()
        })
}

pub fn has_source_extension(file_name: &str) -> bool {
    SOURCE_EXTENSIONS.contains(&get_extension(file_name).as_str())
}

pub fn has_data_extension(file_name: &str) -> bool {
    DATA_EXTENSIONS.contains(&get_extension(file_name).as_str())
}

/// Whether control characters exceed 1% of the first 4,096 bytes of `head`, which indicates binary
/// data. The fraction in random bytes is 11%.
pub fn has_control_characters(head: &[u8]) -> bool {
    let start = &head[..head.len().min(4096)];
    // NUL pads fixed-width exports, SUB ends a DOS file, and ESC starts a colour code.
    let control_count = start
        .iter()
        .filter(|byte| byte.is_ascii_control() && !b"\0\t\n\r\x1a\x1b".contains(byte))
        .count();
    control_count * 100 > start.len()
}

/// Whether `input` is a scenario. If it is from a directory, `text` must also contain a scenario
/// section, since other tools also use TOML.
pub fn is_scenario(input: &InputFile, text: &PeekedStream) -> bool {
    let has_section = |line: &str| {
        SCENARIO_SECTIONS
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    InputFileFormat::from_file(&input.name, text) == InputFileFormat::Scenario
        && (!input.is_from_directory
            || records::get_utf8_prefix(&text.head)
                .lines()
                .any(has_section))
}

pub fn add_file_context(input: &InputFile, cause: Message) -> Message {
    msg!("in-file", file = &input.name, cause = cause)
}

pub fn create_size_error(max_bytes: u64) -> Message {
    msg!(
        "file-too-large",
        most = formatting::format_bytes(max_bytes as f64)
    )
}

pub fn get_base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn open_stream<'a>(input: &InputFile<'a>) -> Result<Box<dyn SeekableReader + 'a>, Message> {
    if input.size > limits::FILE_BYTES {
        Err(create_size_error(limits::FILE_BYTES))
    } else {
        (input.open)().map_err(build_read_error)
    }
}

/// Removes a Markdown fence around `head`, and replaces `//` comment lines above JSON with blank
/// lines. Text copied from documentation often has these.
fn strip_wrappers(mut head: Vec<u8>, is_complete: bool) -> Vec<u8> {
    const FENCE: &[u8] = b"```";
    let find_line_end = |text: &[u8], from: usize| {
        memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |offset| from + offset)
    };
    if is_complete && head.starts_with(FENCE) && head.trim_ascii_end().ends_with(FENCE) {
        head.truncate(head.trim_ascii_end().len() - FENCE.len());
        head.drain(..find_line_end(&head, 0));
    }
    let mut start = 0;
    let mut line_count = 0;
    while head[start..].starts_with(b"//") {
        (start, line_count) = (
            head.len().min(find_line_end(&head, start) + 1),
            line_count + 1,
        );
    }
    if line_count > 0 && json::is_json(&head[start..]) {
        head.splice(..start, std::iter::repeat_n(b'\n', line_count));
    }
    head
}

/// A stream whose first bytes are buffered in `head`.
pub struct PeekedStream<'a> {
    pub head: Vec<u8>,
    /// Whether `head` contains the entire stream.
    pub is_complete: bool,
    rest: Box<dyn Read + 'a>,
}

impl<'a> PeekedStream<'a> {
    pub fn new(mut rest: Box<dyn Read + 'a>) -> Result<Self, Message> {
        let mut head = Vec::new();
        let is_complete = rest
            .by_ref()
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)
            .map_err(build_read_error)?
            < HEAD_BYTES;
        if head.starts_with(BYTE_ORDER_MARK) {
            head.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self {
            head: strip_wrappers(head, is_complete),
            is_complete,
            rest,
        })
    }

    /// Returns `head`, and a reader of the whole stream from its start.
    pub fn as_head_and_reader(&mut self) -> (&[u8], impl Read) {
        (&self.head, self.head.as_slice().chain(&mut self.rest))
    }

    pub fn into_stream(self) -> impl Read + 'a {
        std::io::Cursor::new(self.head).chain(self.rest)
    }

    pub fn is_utf8(&self) -> bool {
        let invalid_tail_bytes = self.head.len() - records::get_utf8_prefix(&self.head).len();
        !is_binary(&self.head)
            && !has_control_characters(&self.head)
            && invalid_tail_bytes <= if self.is_complete { 0 } else { 3 }
    }

    /// Reads the whole stream as text. Fails if it exceeds `max_bytes`.
    pub fn into_text(self, max_bytes: usize) -> Result<String, Message> {
        let text = std::io::read_to_string(self.into_stream().take(max_bytes as u64 + 1))
            .map_err(build_read_error)?;
        if text.len() > max_bytes {
            Err(create_size_error(max_bytes as u64))
        } else {
            Ok(text)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFileFormat {
    Scenario,
    Json,
    Ion,
    Yaml,
    Terraform,
    AccessLog,
    Listing,
    Keys,
    /// Source code or a command, which may define a table.
    Program,
    /// Documentation or configuration, detected from the file name.
    Document,
    Delimited,
}

fn is_scenario_line(line: &str) -> bool {
    let line = line.trim_start();
    let assigns_key = |key: &str| {
        line.strip_prefix(key)
            .is_some_and(|rest| rest.trim_start().starts_with('='))
    };
    let opens_section = SCENARIO_SECTIONS
        .iter()
        .any(|start| line.starts_with(start));
    opens_section || SCENARIO_KEYS.iter().any(|key| assigns_key(key))
}

fn is_yaml_line(line: &str) -> bool {
    let Some((key, value)) = line.split_once(':') else {
        return false;
    };
    let is_table = key.trim() == "Type"
        && ["AWS::DynamoDB::", "AWS::Serverless::"]
            .iter()
            .any(|kind| value.contains(kind));
    is_table
        || (YAML_KEYS.contains(&key)
            && (value.trim().is_empty() || key.starts_with("AWS") || key == "service"))
}

fn is_terraform_line(line: &str) -> bool {
    let opens_block = |rest: &str| rest.trim_start().starts_with(['"', '{']) && rest.contains('{');
    TERRAFORM_BLOCKS.iter().any(|block| {
        line.trim_start()
            .strip_prefix(block)
            .is_some_and(opens_block)
    })
}

fn is_log_line(line: &str) -> bool {
    let mut fields = line.split_ascii_whitespace().skip(2);
    matches!((fields.next(), fields.next(), fields.nth(3)), (Some(day), Some(zone), Some(operation))
        if day.starts_with('[') && zone.ends_with(']') && operation.contains('.') && !operation.starts_with('"'))
}

/// Matches `2026-01-26 12:00:00       1234 key`, in which the size is padded to 10 characters.
fn is_listing_line(line: &str) -> bool {
    let shape = line
        .bytes()
        .take(20)
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let get_size = || {
        line[20..]
            .split_ascii_whitespace()
            .next()
            .unwrap_or_default()
    };
    shape.eq(*b"0000-00-00 00:00:00 ")
        && get_size().starts_with(|c: char| c.is_ascii_digit())
        && get_size().parse::<f64>().is_ok()
}

/// Whether most `lines` are paths, with no header and only one column.
fn is_key_list(text: &PeekedStream, lines: &[&str]) -> bool {
    let is_extension = |extension: &str| {
        (2..=7).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let is_file = |line: &str| {
        !line.contains(['@', ',', ';', '\t'])
            && line
                .rsplit_once('.')
                .is_some_and(|(_, extension)| is_extension(extension))
    };
    // Web server log lines also contain slashes.
    let is_path = |line: &str| {
        line.contains('/') && line.contains(char::is_alphabetic) && !line.contains("] \"")
    };
    let path_count = lines
        .iter()
        .filter(|line| is_path(line) || is_file(line))
        .count();
    path_count * 2 > lines.len()
        && lines[0].contains(['/', '.'])
        && Dialect::from_head(&text.head, text.is_complete, None)
            .is_ok_and(|dialect| dialect.names.len() == 1 || !dialect.is_rectangular())
}

/// Whether `name` is that of a file in Terraform's JSON syntax.
pub fn is_terraform_json(name: &str) -> bool {
    name.ends_with(".tf.json") || name.ends_with(".tfvars.json")
}

/// Distinguishes JSON from flow-style YAML, which starts with the same brackets.
fn starts_with_json_value(head: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_str(records::get_utf8_prefix(head))
        .into_iter::<&serde_json::value::RawValue>();
    json::is_json(head)
        && values
            .next()
            .is_some_and(|value| value.err().is_none_or(|error| error.is_eof()))
}

impl InputFileFormat {
    /// Detects the format from the extension of `name`, or else from `text`. A `.toml` file is
    /// always a scenario, so that its errors are reported as scenario errors. The extension also
    /// identifies Terraform variable files, which have the same assignment syntax as a scenario.
    pub fn from_file(name: &str, text: &PeekedStream) -> Self {
        match get_extension(name).as_str() {
            "toml" => Self::Scenario,
            "tf" | "tfvars" => Self::Terraform,
            "json" if is_terraform_json(name) => Self::Terraform,
            "yaml" | "yml" if !starts_with_json_value(&text.head) => Self::Yaml,
            extension if SOURCE_EXTENSIONS.contains(&extension) => Self::Program,
            extension if DOCUMENT_EXTENSIONS.contains(&extension) => Self::Document,
            _ if REPOSITORY_FILES.contains(&get_base_name(name)) => Self::Document,
            _ => Self::from_content(text),
        }
    }

    pub fn from_content(text: &PeekedStream) -> Self {
        let head = records::get_utf8_prefix(&text.head);
        let iter_lines = || {
            head.split(['\n', '\r'])
                .filter(|line| !line.trim().is_empty())
        };
        let is_comment = |line: &&str| {
            ["#", "//", "---"]
                .iter()
                .any(|prefix| line.trim_start().starts_with(prefix))
        };
        let sample: Vec<&str> = iter_lines()
            .filter(|line| !is_comment(line))
            .take(SAMPLE_LINE_COUNT)
            .collect();
        let matches_majority = |predicate: fn(&str) -> bool| {
            sample.iter().filter(|line| predicate(line)).count() * 2 > sample.len()
        };
        let first_line = sample.first().map_or("", |line| line.trim());
        let starts_with_key = first_line
            .split_once(':')
            .is_some_and(|(key, _)| !key.contains([',', ';', '\t', '/']));
        let starts_with_assignment = first_line.split_once('=').is_some_and(|(key, _)| {
            key.trim().ends_with(char::is_alphanumeric) && key.ends_with(' ')
        }) && !first_line.contains('\t')
            && syntax_lines::count_words(first_line.split('=').next().unwrap_or_default()) == 1;
        match () {
            () if json::is_json(&text.head) => Self::Json,
            () if first_line.starts_with("$ion_1_0") => Self::Ion,
            // A scenario may embed the text of a definition in any other format.
            () if is_scenario_line(first_line)
                || sample.iter().any(|line| line.starts_with("[entity."))
                || (first_line.starts_with('[') && head.contains("\n[entity.")) =>
            {
                Self::Scenario
            }
            () if sample.iter().any(|line| is_terraform_line(line)) && !starts_with_key => {
                Self::Terraform
            }
            () if starts_with_assignment
                && sample
                    .iter()
                    .any(|line| syntax_lines::starts_with_keyword(line)) =>
            {
                Self::Program
            }
            () if starts_with_assignment => Self::Terraform,
            () if matches_majority(is_log_line) => Self::AccessLog,
            () if sample
                .iter()
                .take(1)
                .all(|line| is_listing_line(line) || line.contains(" PRE "))
                && sample.iter().any(|line| is_listing_line(line)) =>
            {
                Self::Listing
            }
            () if starts_with_key && iter_lines().any(is_yaml_line) => Self::Yaml,
            () if is_key_list(text, &sample) => Self::Keys,
            () => Self::Delimited,
        }
    }
}
