//! Lists the files of a directory, without ignored files, dependencies and build output.

use keyheat_source::directories::{
    IGNORE_FILE, IgnoreRules, is_project_manifest, is_skipped_entry,
};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf};

pub struct FoundFile {
    /// Relative to the listed directory.
    pub path: PathBuf,
    pub size: u64,
}

struct DirectoryWalker {
    /// The listed directory, without symbolic links.
    root: PathBuf,
    /// The path of `root` under the base of the ignore rules. `None` if no rule applies.
    rule_prefix: Option<String>,
    files: Vec<FoundFile>,
}

fn read_entries(directory: &Path) -> io::Result<BTreeMap<OsString, DirEntry>> {
    let entries = fs::read_dir(directory)?;
    entries
        .map(|entry| entry.map(|entry| (entry.file_name(), entry)))
        .collect()
}

fn has_project_manifest(entries: &BTreeMap<OsString, DirEntry>) -> bool {
    (entries.keys()).any(|name| is_project_manifest(&name.to_string_lossy()))
}

/// Returns `path` with `/` after each component.
fn format_directory(path: &Path) -> String {
    let names = path.iter().map(|name| name.to_string_lossy());
    names.map(|name| format!("{name}/")).collect()
}

/// Like Git, does not read an ignore file through a symbolic link.
fn add_ignore_file(rules: &mut IgnoreRules, directory: &Path, prefix: &str) {
    let path = directory.join(IGNORE_FILE);
    if path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
        && let Ok(bytes) = fs::read(path)
    {
        rules.add_file(prefix, &String::from_utf8_lossy(&bytes));
    }
}

impl DirectoryWalker {
    /// Returns the size of `entry` if it is a regular file, or a link to one under `root`. A link to a
    /// directory is either outside `root` or a duplicate, and opening a FIFO could block.
    fn get_file_size(&self, entry: &DirEntry) -> Option<u64> {
        let mut metadata = entry.metadata().ok()?;
        if metadata.is_symlink() {
            let target = entry.path().canonicalize().ok()?;
            metadata = target
                .starts_with(&self.root)
                .then(|| target.metadata().ok())??;
        }
        metadata.is_file().then_some(metadata.len())
    }

    fn visit_directory(
        &mut self,
        path: &Path,
        mut rules: IgnoreRules,
        is_in_project: bool,
    ) -> io::Result<()> {
        let directory = self.root.join(path);
        let entries = match read_entries(&directory) {
            Err(_) if is_in_project => return Ok(()),
            entries => entries?,
        };
        let is_in_project = is_in_project || has_project_manifest(&entries);
        let prefix = self
            .rule_prefix
            .as_ref()
            .map(|prefix| format!("{prefix}{}", format_directory(path)));
        if let Some(prefix) = prefix
            .as_ref()
            .filter(|_| entries.contains_key(&OsString::from(IGNORE_FILE)))
        {
            add_ignore_file(&mut rules, &directory, prefix);
        }
        for (name, entry) in &entries {
            let is_directory = entry.file_type()?.is_dir();
            let text = name.to_string_lossy();
            let is_ignored =
                |prefix: &String| rules.is_ignored(&format!("{prefix}{text}"), is_directory);
            if is_skipped_entry(&text, is_directory, is_in_project)
                || prefix.as_ref().is_some_and(is_ignored)
            {
                continue;
            }
            let path = path.join(name);
            if is_directory {
                self.visit_directory(&path, rules.clone(), is_in_project)?;
            } else if let Some(size) = self.get_file_size(entry) {
                self.files.push(FoundFile { path, size });
            }
        }
        Ok(())
    }
}

/// Returns the ignore rules of the ancestors of `root` in its Git checkout, and the path of `root` in
/// the checkout. They do not apply to a directory of data, or to one that they ignore.
fn read_ancestor_rules(root: &Path) -> Option<(IgnoreRules, String)> {
    let checkout = root
        .ancestors()
        .find(|directory| directory.join(".git").exists())?;
    let (mut rules, mut path) = (IgnoreRules::default(), PathBuf::new());
    let mut is_in_project = has_project_manifest(&read_entries(root).ok()?);
    for name in root.strip_prefix(checkout).ok()? {
        let (directory, prefix) = (checkout.join(&path), format_directory(&path));
        add_ignore_file(&mut rules, &directory, &prefix);
        (!rules.is_ignored(&format!("{prefix}{}", name.to_string_lossy()), true)).then_some(())?;
        is_in_project |= name == "src";
        path.push(name);
    }
    is_in_project.then(|| (rules, format_directory(&path)))
}

/// Returns the files under `directory`, sorted by path. If its own `.gitignore` excludes every file,
/// as is usual for a directory of data, that file has no effect.
pub fn list_files(directory: &Path) -> io::Result<Vec<FoundFile>> {
    let root = directory.canonicalize()?;
    let (rules, prefix) = read_ancestor_rules(&root).unwrap_or_default();
    let mut walker = DirectoryWalker {
        root,
        rule_prefix: Some(prefix),
        files: Vec::new(),
    };
    walker.visit_directory(Path::new(""), rules, false)?;
    if walker
        .files
        .iter()
        .all(|file| file.path.ends_with(IGNORE_FILE))
    {
        walker.rule_prefix = None;
        walker.files.clear();
        walker.visit_directory(Path::new(""), IgnoreRules::default(), false)?;
        walker
            .files
            .retain(|file| !file.path.ends_with(IGNORE_FILE));
    }
    Ok(walker.files)
}

/// Returns the root of the project that contains `file`, as a prefix of its path: the Git checkout,
/// or else the innermost directory with a project manifest, or else the file's own directory.
fn find_project_root(file: &Path) -> &Path {
    let directory = file.parent().unwrap_or(file);
    let below_parents = |directory: &&Path| {
        let rest = file.strip_prefix(directory).unwrap_or(file);
        !rest
            .components()
            .any(|component| component == Component::ParentDir)
    };
    let iter_ancestors = || directory.ancestors().take_while(below_parents);
    let has_manifest = |directory: &&Path| {
        read_entries(&Path::new(".").join(directory))
            .is_ok_and(|entries| has_project_manifest(&entries))
    };
    let checkout = iter_ancestors().find(|directory| directory.join(".git").exists());
    (checkout.or_else(|| iter_ancestors().find(has_manifest))).unwrap_or(directory)
}

/// Returns the one directory among `arguments`, or without any, the project that contains each
/// argument that can refer to other files.
pub fn find_root(arguments: &[PathBuf]) -> Option<PathBuf> {
    let directories: Vec<&PathBuf> = arguments.iter().filter(|path| path.is_dir()).collect();
    let may_refer = |path: &&PathBuf| {
        let name = path.to_string_lossy();
        keyheat_source::is_source_path(&name) || name.ends_with(".yml") || name.ends_with(".yaml")
    };
    let mut referring = arguments.iter().filter(may_refer);
    let root = match directories[..] {
        [] => (referring.clone().map(|file| find_project_root(file)))
            .min_by_key(|root| root.as_os_str().len())?,
        [directory] => directory,
        _ => return None,
    };
    referring
        .all(|file| file.starts_with(root))
        .then(|| root.to_owned())
}
