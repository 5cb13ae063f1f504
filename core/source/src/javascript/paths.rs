//! Resolves an import's specifier to one of the repository's files.

use super::{Script, Value, parsing::SCRIPT_EXTENSIONS};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

const MAX_EXTENDS_DEPTH: usize = 8;
const MAX_PACKAGE_DEPTH: usize = 3;
/// Packages that stay symbolic even in their own repositories.
const LIBRARY_PACKAGES: [&str; 6] = [
    "electrodb",
    "dynamodb-onetable",
    "dynamodb-toolbox",
    "aws-cdk-lib",
    "constructs",
    "sst",
];

/// The `paths` and `baseUrl` of a `tsconfig.json`: each pattern with a target relative to the root.
pub(super) type PathAliases = Rc<[(String, String)]>;

fn get_directory(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Returns `None` if the result is outside the repository.
fn join_path(directory: &str, relative_path: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in directory.split('/').chain(relative_path.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// Returns `target` with its `*` replaced by the part of `specifier` that the `*` of `pattern`
/// matches.
fn apply_alias(pattern: &str, target: &str, specifier: &str) -> Option<String> {
    let Some((prefix, suffix)) = pattern.split_once('*') else {
        return (pattern == specifier).then(|| target.to_owned());
    };
    let matched = specifier.strip_prefix(prefix)?.strip_suffix(suffix)?;
    join_path("", &target.replacen('*', matched, 1))
}

/// Returns the top directories of `paths`, by their last segment.
pub(super) fn index_package_directories(paths: &[String]) -> BTreeMap<String, BTreeSet<String>> {
    let prefixes = paths.iter().flat_map(|path| {
        path.match_indices('/')
            .take(MAX_PACKAGE_DEPTH)
            .map(|(end, _)| &path[..end])
    });
    let mut directories: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for directory in prefixes.collect::<BTreeSet<_>>() {
        let name = directory.rsplit('/').next().unwrap_or_default();
        directories
            .entry(name.to_owned())
            .or_default()
            .insert(directory.to_owned());
    }
    directories
}

impl Script<'_> {
    /// Parses the file that `specifier` names in the file `importer_index`, and returns its index.
    pub(super) fn find_imported_file(
        &mut self,
        importer_index: u32,
        specifier: &str,
    ) -> Option<u32> {
        let key = (importer_index, specifier.to_owned());
        if let Some(file_index) = self.imported_files.get(&key) {
            return *file_index;
        }
        let importer = self.get_path(importer_index).to_owned();
        let path = self.resolve_specifier(&importer, specifier);
        let file_index = path.and_then(|path| self.parse_file(&path));
        self.imported_files.insert(key, file_index);
        file_index
    }

    fn has_file(&self, path: &str) -> bool {
        self.file_indexes.contains_key(path) || self.source_files.read_text(path).is_some()
    }

    /// Returns the path of the file that `specifier` names in the file `importer`.
    fn resolve_specifier(&mut self, importer: &str, specifier: &str) -> Option<String> {
        let directory = get_directory(importer);
        if specifier.starts_with('.') {
            return self.find_file(&join_path(directory, specifier)?);
        }
        let package_name = specifier.split('/').next().unwrap_or_default();
        if LIBRARY_PACKAGES.contains(&package_name) {
            return None;
        }
        let aliases = self.get_path_aliases(directory);
        let mut targets = aliases
            .iter()
            .filter_map(|(pattern, target)| apply_alias(pattern, target, specifier));
        targets
            .find_map(|target| self.find_file(&target))
            .or_else(|| self.find_workspace_file(specifier))
    }

    fn find_file(&self, path: &str) -> Option<String> {
        let stem = SCRIPT_EXTENSIONS
            .iter()
            .find_map(|extension| path.strip_suffix(extension));
        let index_stem = join_path(path, "index")?;
        let stems = stem.into_iter().chain([path, &index_stem]);
        let candidates = stems.flat_map(|stem| {
            let extensions = SCRIPT_EXTENSIONS.iter().chain(&[".json"]);
            extensions.map(move |extension| format!("{stem}{extension}"))
        });
        // TypeScript prefers `a.ts` to `a.js`, and any other extension is exact.
        let is_exact = path.ends_with(".json") || (stem.is_some() && !path.ends_with(".js"));
        let exact_path = is_exact.then(|| path.to_owned());
        exact_path
            .into_iter()
            .chain(candidates)
            .find(|path| self.has_file(path))
    }

    /// Returns the aliases of the nearest `tsconfig.json` or `jsconfig.json`.
    fn get_path_aliases(&mut self, directory: &str) -> PathAliases {
        if let Some(aliases) = self.path_aliases.get(directory) {
            return aliases.clone();
        }
        let names = ["tsconfig.json", "jsconfig.json"];
        let config_path = names
            .iter()
            .filter_map(|name| join_path(directory, name))
            .find(|path| self.has_file(path));
        let aliases = match config_path {
            Some(path) => self.read_path_aliases(&path, 0).into(),
            None if directory.is_empty() => PathAliases::default(),
            None => self.get_path_aliases(get_directory(directory)),
        };
        self.path_aliases
            .insert(directory.to_owned(), aliases.clone());
        aliases
    }

    fn read_path_aliases(&mut self, config_path: &str, depth: usize) -> Vec<(String, String)> {
        let Some(config) = self.read_json(config_path) else {
            return Vec::new();
        };
        let directory = get_directory(config_path);
        let options = config.get("compilerOptions");
        let base_url = options.and_then(|options| options.get_str("baseUrl"));
        let base = join_path(directory, base_url.unwrap_or_default()).unwrap_or_default();
        let mut aliases = Vec::new();
        let paths = options.and_then(|options| options.get("paths"));
        for alias in paths.into_iter().flat_map(Value::iter_properties) {
            let targets = alias.value.as_array().unwrap_or_default().iter();
            let targets = targets.filter_map(|target| join_path(&base, target.as_str()?));
            aliases.extend(targets.map(|target| (alias.name.to_string(), target)));
        }
        aliases.extend(base_url.map(|_| ("*".to_owned(), format!("{base}/*"))));
        let parent = config
            .get_str("extends")
            .filter(|_| depth < MAX_EXTENDS_DEPTH);
        if let Some(parent) =
            parent.and_then(|parent| self.find_file(&join_path(directory, parent)?))
        {
            aliases.extend(self.read_path_aliases(&parent, depth + 1));
        }
        aliases
    }

    /// Resolves `@scope/name/module` in a package of the same repository.
    fn find_workspace_file(&mut self, specifier: &str) -> Option<String> {
        let segment_count = if specifier.starts_with('@') { 2 } else { 1 };
        let name_end = specifier
            .match_indices('/')
            .nth(segment_count - 1)
            .map_or(specifier.len(), |(end, _)| end);
        let (name, subpath) = specifier.split_at(name_end);
        let directories = self
            .package_directories
            .get(name.rsplit('/').next()?)?
            .clone();
        let directory = directories.into_iter().find(|directory| {
            let manifest = self.read_json(&format!("{directory}/package.json"));
            manifest.is_some_and(|manifest| manifest.get_str("name") == Some(name))
        })?;
        ["/src", "", "/lib"].iter().find_map(|source_directory| {
            self.find_file(&join_path(
                &format!("{directory}{source_directory}"),
                subpath,
            )?)
        })
    }
}
