//! The inputs by their path under the root directory.

use super::ImportHost;
use super::file_roles::is_test_path;
use crate::InputFile;
use crate::address::split_path;
use crate::formats::text::{FileContent, open_content};
use crate::sniff::get_base_name;
use keyheat_scenario::limits;
use keyheat_source::{SourceFiles, SourceLocation, is_source_path};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::Read;

pub struct FileTree<'a, 'b> {
    host: &'a ImportHost<'a>,
    /// The root directory as a prefix of input names: empty, or with a trailing separator.
    prefix: String,
    files: BTreeMap<String, &'a InputFile<'b>>,
    entry_points: OnceCell<Vec<String>>,
}

/// Returns the longest prefix of all `names` that is empty or ends with a separator.
fn find_common_directory<'a>(names: impl Iterator<Item = &'a str>) -> &'a str {
    let get_directory = |name: &'a str| &name[..name.len() - get_base_name(name).len()];
    let narrow = |mut common: &'a str, directory: &'a str| {
        while !directory.starts_with(common) {
            common = get_directory(&common[..common.len() - 1]);
        }
        common
    };
    names.map(get_directory).reduce(narrow).unwrap_or_default()
}

/// Returns `None` if `input` is unreadable, or too large for a definition.
pub fn read_bytes(input: &InputFile) -> Option<Vec<u8>> {
    let max_bytes = limits::DEFINITION_BYTES as u64;
    let reader = (input.size <= max_bytes).then(|| (input.open)().ok())??;
    let mut bytes = Vec::with_capacity(input.size as usize);
    reader.take(input.size).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Whether `input` may be a OneTable schema in JSON, which the source parsers read.
fn is_json_schema(input: &InputFile) -> bool {
    const MAX_SCHEMA_BYTES: u64 = 256 << 10;
    let is_candidate = input.name.ends_with(".json") && input.size <= MAX_SCHEMA_BYTES;
    is_candidate
        && read_bytes(input).is_some_and(|bytes| {
            let words = ["\"indexes\"", "\"primary\"", "\"hash\"", "\"models\""];
            let contains = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
            // A NoSQL Workbench model may embed such a schema, and also has the items.
            words.into_iter().all(contains) && !contains("\"DataModel\"")
        })
}

/// Decodes `input` from its detected encoding to UTF-8.
fn decode_text(input: &InputFile) -> Option<String> {
    match String::from_utf8(read_bytes(input)?) {
        Ok(text) => Some(match text.strip_prefix('\u{feff}') {
            Some(rest) => rest.to_owned(),
            None => text,
        }),
        Err(_) => match open_content(input).ok()? {
            FileContent::Text(text, _) => text.into_text(limits::DEFINITION_BYTES).ok(),
            FileContent::Binary(_) => None,
        },
    }
}

impl<'a, 'b> FileTree<'a, 'b> {
    pub fn new(inputs: &[&'a InputFile<'b>], host: &'a ImportHost<'a>) -> Self {
        let located = inputs
            .iter()
            .filter(|input| input.is_from_directory || is_source_path(&input.name));
        let prefix = match host.root.as_deref() {
            Some("") => String::new(),
            Some(root) => format!("{}/", root.trim_end_matches(['/', '\\'])),
            None => find_common_directory(located.map(|input| input.name.as_str())).to_owned(),
        };
        let mut tree = Self {
            host,
            prefix,
            files: BTreeMap::new(),
            entry_points: OnceCell::new(),
        };
        tree.files = (inputs.iter())
            .map(|input| (tree.format_path(&input.name), *input))
            .collect();
        tree
    }

    /// Converts an input's `name` to its path under the root.
    pub fn format_path(&self, name: &str) -> String {
        let path = name.strip_prefix(&self.prefix).unwrap_or(name);
        split_path(path).join("/")
    }

    /// Converts a `path` under the root to an input's name.
    pub fn format_name(&self, path: &str) -> String {
        match self.files.get(path) {
            Some(input) => input.name.clone(),
            None => format!("{}{path}", self.prefix),
        }
    }

    pub fn qualify_location(&self, location: &mut SourceLocation) {
        location.file = self.format_name(&location.file);
    }

    /// Returns the root directory's own name, if its path has one.
    pub fn get_root_name(&self) -> Option<String> {
        let name = split_path(&self.prefix).pop().filter(|name| *name != "..");
        name.map(str::to_owned)
    }
}

impl SourceFiles for FileTree<'_, '_> {
    /// Returns the source files to search. A test is searched only if the user named it.
    fn list_paths(&self) -> Vec<String> {
        let is_entry_point = |(path, input): &(&String, &&InputFile)| {
            !(input.is_from_directory && is_test_path(path))
                && (is_source_path(path) || is_json_schema(input))
        };
        let list_entry_points = || {
            let entry_points = self.files.iter().filter(is_entry_point);
            entry_points.map(|(path, _)| path.clone()).collect()
        };
        self.entry_points.get_or_init(list_entry_points).clone()
    }

    fn read_text(&self, path: &str) -> Option<String> {
        match self.files.get(path) {
            Some(input) => decode_text(input),
            None if path.starts_with('/') || path.split('/').any(|name| name == "..") => None,
            None => decode_text(&(self.host.open_related)(&self.format_name(path))?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_directory_ends_at_a_separator() {
        let find = |names: &[&'static str]| find_common_directory(names.iter().copied());
        assert_eq!(find(&["/r/api/a.ts", "/r/app/b.ts"]), "/r/");
        assert_eq!(find(&["a.ts", "src/b.ts"]), "");
        assert_eq!(find(&["../r/a.ts"]), "../r/");
    }
}
