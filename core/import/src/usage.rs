//! Tracks the inputs that have no effect on the scenario, so that none is dropped without a notice.

use super::InputFile;
use super::sniff::{add_file_context, get_base_name};
use keyheat_messages::Message;
use keyheat_messages::msg;
use std::collections::BTreeSet;

/// The maximum number of files listed in a notice.
pub const MAX_LISTED_FILES: usize = 10;

/// Whether `name` is a checksum or marker file of an export, an inventory or a job's output.
pub fn is_marker_file(name: &str) -> bool {
    let name = get_base_name(name);
    [
        "_started",
        "_SUCCESS",
        "symlink.txt",
        ".DS_Store",
        ".gitignore",
    ]
    .contains(&name)
        || [".md5", ".checksum", ".crc"]
            .iter()
            .any(|suffix| name.ends_with(suffix))
}

/// Formats `names` as a list in backticks, truncated to `MAX_LISTED_FILES` with a count of the
/// remainder.
pub fn format_file_list<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let omitted_count = names.len().saturating_sub(MAX_LISTED_FILES);
    let listed: Vec<String> = names
        .take(MAX_LISTED_FILES)
        .map(|name| format!("`{name}`"))
        .collect();
    let listed = listed.join(", ");
    if omitted_count == 0 {
        listed
    } else {
        format!("{listed} (+{omitted_count})")
    }
}

#[derive(Default)]
pub struct FileUsage {
    directory_files: BTreeSet<String>,
    /// Files of a directory that are unrelated to the table or bucket.
    skipped_files: BTreeSet<String>,
    /// The reason that the first unrecognized file was skipped.
    pub first_error: Option<Message>,
    /// Files that were expected to affect the scenario but are unused.
    unused_files: BTreeSet<String>,
}

impl FileUsage {
    pub fn new(inputs: &[&InputFile]) -> Self {
        let directory_files = inputs
            .iter()
            .filter(|input| input.is_from_directory)
            .map(|input| input.name.clone());
        Self {
            directory_files: directory_files.collect(),
            ..Self::default()
        }
    }

    pub fn is_from_directory(&self, file: &str) -> bool {
        self.directory_files.contains(file)
    }

    pub fn record_unrecognized_file(&mut self, input: &InputFile, cause: Message) {
        self.first_error
            .get_or_insert_with(|| add_file_context(input, cause));
        self.record_unrelated_file(&input.name);
    }

    /// Records that `file` is unrelated to the selected table or bucket: as skipped if it is from a
    /// directory, and otherwise as unused.
    pub fn record_unrelated_file(&mut self, file: &str) {
        if self.is_from_directory(file) {
            self.skipped_files.insert(file.to_owned());
        } else {
            self.record_unused_file(file);
        }
    }

    pub fn record_skipped_file(&mut self, file: &str) {
        self.skipped_files.insert(file.to_owned());
    }

    pub fn record_unused_file(&mut self, file: &str) {
        self.unused_files.insert(file.to_owned());
    }

    pub fn get_unused_files(&self) -> Vec<String> {
        self.unused_files.iter().cloned().collect()
    }

    pub fn get_notices(&self) -> Vec<Message> {
        let skipped = msg!(
            "files-skipped",
            files = format_file_list(self.skipped_files.iter())
        );
        let unused = msg!(
            "files-unused",
            files = format_file_list(self.unused_files.iter())
        );
        let notices = [(skipped, &self.skipped_files), (unused, &self.unused_files)];
        notices
            .into_iter()
            .filter(|(_, files)| !files.is_empty())
            .map(|(notice, _)| notice)
            .collect()
    }
}
