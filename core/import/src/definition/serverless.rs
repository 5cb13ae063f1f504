//! Expands the `${file(…)}` references of a Serverless Framework service.

use super::intrinsics::{IntrinsicResolver, find_top_level_delimiter};
use super::origin::SourceFile;
use super::{cloudformation, format_scalar, yaml};
use crate::InputFile;
use crate::address::split_path;
use crate::context::ImportContext;
use crate::prompts::PromptAnswers;
use crate::repository::FileTree;
use crate::sniff::get_extension;
use keyheat_scenario::limits;
use keyheat_source::SourceFiles;
use serde_json::{Map, Value};

/// The member of an expanded document that contains the included documents, for `${self:…}`.
pub(super) const INCLUDED_DOCUMENTS: &str = "keyheat-included";
/// Includes may be circular, and a path may depend on an included value.
const MAX_PASSES: usize = 8;

struct IncludedFile {
    name: String,
    text: String,
    document: Value,
}

/// A service whose includes are expanded.
pub struct Service {
    name: String,
    text: String,
    document: Value,
    included: Vec<IncludedFile>,
}

struct IncludeExpander<'a, 'b, 'c> {
    tree: &'a FileTree<'b, 'c>,
    /// The path of the service's directory, to which every include is relative.
    directory: String,
    answers: PromptAnswers<'a>,
    included: Vec<IncludedFile>,
    inlined_bytes: usize,
}

impl IncludeExpander<'_, '_, '_> {
    /// Returns the position in `included` of the YAML or JSON file at `path`, which may contain
    /// variables of `root`.
    fn load_file(&mut self, path: &str, root: &Value) -> Option<usize> {
        let resolver = IntrinsicResolver::new(root, self.answers);
        let path =
            format_scalar(&resolver.resolve_value(&path.trim().trim_matches(['\'', '"']).into()))?;
        (["yml", "yaml", "json"].contains(&get_extension(&path).as_str())
            && !path.starts_with('/'))
        .then_some(())?;
        let path = split_path(&format!("{}/{path}", self.directory)).join("/");
        let name = self.tree.format_name(&path);
        if let Some(position) = self.included.iter().position(|file| file.name == name) {
            return Some(position);
        }
        let text = self.tree.read_text(&path)?;
        let document = yaml::parse_values(&text).ok()?.pop().unwrap_or_default();
        self.included.push(IncludedFile {
            name,
            text,
            document,
        });
        Some(self.included.len() - 1)
    }

    /// Returns the included value if all of `text` is `${file(PATH)}` or `${file(PATH):KEY}`.
    fn inline_reference(&mut self, text: &str, root: &Value) -> Option<Value> {
        let reference = text.trim().strip_prefix("${")?;
        let end =
            find_top_level_delimiter(reference, '}').filter(|end| end + 1 == reference.len())?;
        let (path, key) = reference[..end].strip_prefix("file(")?.split_once(')')?;
        let position = self.load_file(path, root)?;
        let file = &self.included[position];
        let keys = key.strip_prefix(':').unwrap_or(key).split_terminator('.');
        let value = keys.fold(&file.document, |value, key| &value[key]);
        self.inlined_bytes += file.text.len();
        (!value.is_null() && self.inlined_bytes <= limits::DEFINITION_BYTES).then(|| value.clone())
    }

    /// Rewrites each `file(PATH):KEY` in `text` as a `self:` variable.
    fn redirect_references(&mut self, text: &str, root: &Value) -> String {
        let mut output = String::new();
        let mut rest = text;
        while let Some((before, (path, after))) = rest
            .split_once("file(")
            .and_then(|(before, tail)| Some((before, tail.split_once(')')?)))
        {
            output.push_str(before);
            rest = after;
            let is_variable = output.contains("${") && output.trim_end().ends_with(['{', ',']);
            match is_variable.then(|| self.load_file(path, root)).flatten() {
                Some(position) => {
                    output.push_str(&format!("self:{INCLUDED_DOCUMENTS}.{position}"));
                    if let Some(key) = after.strip_prefix(':') {
                        output.push('.');
                        rest = key;
                    }
                }
                None => output.extend(["file(", path, ")"]),
            }
        }
        output + rest
    }

    fn expand_value(&mut self, value: &mut Value, root: &Value) {
        match value {
            Value::String(text) if text.contains("file(") => {
                *value = (self.inline_reference(text, root))
                    .unwrap_or_else(|| self.redirect_references(text, root).into());
            }
            Value::Array(elements) => elements
                .iter_mut()
                .for_each(|element| self.expand_value(element, root)),
            Value::Object(map) => map
                .values_mut()
                .for_each(|member| self.expand_value(member, root)),
            _ => {}
        }
    }

    fn expand_document(&mut self, document: &mut Value) {
        for _ in 0..MAX_PASSES {
            let previous = document.clone();
            self.expand_value(document, &previous);
            for (position, file) in self.included.iter().enumerate() {
                let slot = &mut document[INCLUDED_DOCUMENTS][position.to_string()];
                if slot.is_null() {
                    slot.clone_from(&file.document);
                }
            }
            if *document == previous {
                break;
            }
        }
    }
}

/// Merges a list of maps into one map, as the framework does for `resources` and `Resources`. A list
/// that has an unexpanded include is unchanged.
fn merge_fragments(value: &mut Value) {
    let Some(fragments) = value
        .as_array()
        .filter(|list| list.iter().all(Value::is_object))
    else {
        return;
    };
    let mut merged = Map::new();
    for (name, section) in fragments.iter().filter_map(Value::as_object).flatten() {
        match (merged.get_mut(name), section) {
            (Some(Value::Object(members)), Value::Object(added)) => members.extend(added.clone()),
            _ => drop(merged.insert(name.clone(), section.clone())),
        }
    }
    *value = merged.into();
}

fn expand_service(input: &InputFile, tree: &FileTree, answers: PromptAnswers) -> Option<Service> {
    let path = tree.format_path(&input.name);
    let text = tree
        .read_text(&path)
        .filter(|text| text.contains("${file("))?;
    let mut document = yaml::parse_values(&text).ok()?.pop()?;
    (document
        .get("service")
        .or(document.get("provider"))
        .is_some()
        && document.get(INCLUDED_DOCUMENTS).is_none())
    .then_some(())?;
    let mut expander = IncludeExpander {
        tree,
        directory: path
            .rsplit_once('/')
            .map_or("", |(directory, _)| directory)
            .to_owned(),
        answers,
        included: Vec::new(),
        inlined_bytes: 0,
    };
    expander.expand_document(&mut document);
    if let Some(resources) = document.get_mut("resources") {
        merge_fragments(resources);
        resources.get_mut("Resources").map(merge_fragments);
    }
    (!expander.included.is_empty()).then(|| Service {
        name: input.name.clone(),
        text,
        document,
        included: expander.included,
    })
}

/// Returns the services among `inputs` that include a file of `tree`.
pub fn expand_services(
    inputs: &[&InputFile],
    tree: &FileTree,
    answers: PromptAnswers,
) -> Vec<Service> {
    (inputs.iter())
        .filter(|input| ["yml", "yaml"].contains(&get_extension(&input.name).as_str()))
        .filter_map(|input| expand_service(input, tree, answers))
        .collect()
}

impl Service {
    pub fn list_files(&self) -> Vec<String> {
        let included = self.included.iter().map(|file| file.name.clone());
        std::iter::once(self.name.clone()).chain(included).collect()
    }

    /// Adds the service's tables. An export edits the file that contains the table, if that has the
    /// structure of a template.
    pub fn add_candidates(&self, context: &mut ImportContext) {
        let first_index = context.candidates.len();
        context.file.clone_from(&self.name);
        cloudformation::read_template(context, &self.document, &self.text);
        let original = yaml::parse_values(&self.text).unwrap_or_default();
        for candidate in &mut context.candidates[first_index..] {
            let label = candidate.label.as_str();
            if original
                .iter()
                .any(|document| cloudformation::has_resource(document, label))
            {
                continue;
            }
            let declares_table =
                |file: &&IncludedFile| cloudformation::has_resource(&file.document, label);
            let file = self.included.iter().find(declares_table);
            let editable = file.filter(|file| file.document["Resources"][label].is_object());
            candidate.origin.files =
                Vec::from_iter(editable.map(|file| SourceFile::new(&file.name, &file.text)));
            candidate.origin.has_context = true;
            if let Some(file) = file {
                candidate.file.clone_from(&file.name);
            }
        }
    }
}
