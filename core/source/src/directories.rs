//! Decides which entries of a directory are not traversed. The CLI and the browser use the same
//! rules.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub const IGNORE_FILE: &str = ".gitignore";

/// Files that occur only at the root of a software project or of a CDK cloud assembly.
const PROJECT_MANIFESTS: [&str; 20] = [
    "package.json",
    "tsconfig.json",
    "deno.json",
    "pyproject.toml",
    "setup.py",
    "Pipfile",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "cdk.json",
    "cdk.out",
    "samconfig.toml",
    "serverless.yml",
    "serverless.yaml",
    "sst.config.ts",
];
const DEPENDENCY_DIRECTORIES: [&str; 7] = [
    "node_modules",
    "bower_components",
    "jspm_packages",
    "site-packages",
    "__pycache__",
    "venv",
    "#current-cloud-backend",
];
/// A directory of data may have these names too, so they are skipped only within a project.
const OUTPUT_DIRECTORIES: [&str; 6] = ["dist", "build", "out", "target", "coverage", "vendor"];

pub fn is_project_manifest(file_name: &str) -> bool {
    PROJECT_MANIFESTS.contains(&file_name)
}

/// Whether the directory entry `name` is hidden, a dependency or build output. `is_in_project` is
/// whether its directory, or an ancestor that is traversed, has a project manifest.
pub fn is_skipped_entry(name: &str, is_directory: bool, is_in_project: bool) -> bool {
    // `asset.HASH` is a copy of code or data in a CDK cloud assembly.
    let is_output =
        name.starts_with("asset.") || (is_directory && OUTPUT_DIRECTORIES.contains(&name));
    (name.starts_with('.') && name != IGNORE_FILE)
        || (is_directory && DEPENDENCY_DIRECTORIES.contains(&name))
        || (is_in_project && is_output)
}

/// The `.gitignore` files that apply to one directory, outermost first.
#[derive(Clone, Default)]
pub struct IgnoreRules(Vec<(String, std::rc::Rc<Gitignore>)>);

impl IgnoreRules {
    /// Adds the `text` of a `.gitignore` in `directory`, which is empty or ends with `/`. Like Git,
    /// skips a line that is not a valid pattern.
    pub fn add_file(&mut self, directory: &str, text: &str) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.trim_start_matches('\u{feff}').lines() {
            builder.add_line(None, line).ok();
        }
        let matcher = builder.build().ok();
        self.0
            .extend(matcher.map(|matcher| (directory.to_owned(), matcher.into())));
    }

    /// `path` has the same base as the `directory` of each file. Its ancestors are not tested.
    pub fn is_ignored(&self, path: &str, is_directory: bool) -> bool {
        let mut matches = self.0.iter().rev().filter_map(|(directory, matcher)| {
            Some(matcher.matched(path.strip_prefix(directory.as_str())?, is_directory))
        });
        matches
            .find(|rule| !rule.is_none())
            .is_some_and(|rule| rule.is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn innermost_ignore_file_takes_precedence() {
        let mut rules = IgnoreRules::default();
        rules.add_file("", "*.js\r\n/generated/\r\n");
        rules.add_file("api/", "!keep.js\n");
        let cases = [
            ("a.js", false, true),
            ("api/a.js", false, true),
            ("api/keep.js", false, false),
            ("generated", true, true),
            ("generated", false, false),
            ("api/generated", true, false),
        ];
        for (path, is_directory, expected) in cases {
            assert_eq!(rules.is_ignored(path, is_directory), expected, "{path}");
        }
    }

    #[test]
    fn build_output_is_skipped_only_in_a_project() {
        assert!(is_skipped_entry("out", true, true));
        assert!(!is_skipped_entry("out", true, false));
        assert!(is_skipped_entry("node_modules", true, false));
    }
}
