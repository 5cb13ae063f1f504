//! The files of a repository, and the user's answers.

use std::collections::BTreeMap;

/// Answers by `SourceQuestion::id`.
pub type Answers = BTreeMap<String, String>;

/// The files that may be read. A path is relative to the repository's root, with `/` as its separator.
pub trait SourceFiles {
    /// Returns the files in which to look for declarations. They may import others.
    fn list_paths(&self) -> Vec<String>;

    /// Returns `None` if `path` is absent, or cannot be read as text. `path` has no `..`.
    fn read_text(&self, path: &str) -> Option<String>;
}

/// Text by path.
impl SourceFiles for BTreeMap<String, String> {
    fn list_paths(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }

    fn read_text(&self, path: &str) -> Option<String> {
        self.get(path).cloned()
    }
}
