//! Selects the files to parse by keyword search.

use crate::{SourceFiles, javascript::is_script_path};
use memchr::memmem::Finder;
use std::collections::BTreeSet;

/// A file is selected if it contains all the words of any one group.
type WordGroups = &'static [&'static [&'static str]];

const SCRIPT_WORDS: WordGroups = &[
    &["electrodb"],
    &["onetable"],
    &["dynamodb-toolbox"],
    &["new Entity"],
    &["indexes", "composite"],
    &["indexes", "facets"],
    &["indexes", "primary", "hash"],
    &["aws-dynamodb"],
    &["aws_dynamodb"],
    &["aws-cdk-lib", "Table"],
    &["SecondaryIndex("],
    &["sst.aws.Dynamo"],
    &["sst/constructs", "Table"],
    &["@serverless-stack", "Table"],
    &["@aws-amplify/backend"],
];
const JSON_WORDS: WordGroups = &[&["\"indexes\"", "\"primary\"", "\"hash\"", "\"models\""]];
const PYTHON_WORDS: WordGroups = &[&["pynamodb"], &["aws_cdk"]];
const GRAPHQL_WORDS: WordGroups = &[&["@model"]];

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Script,
    Json,
    Python,
    GraphQl,
}

fn detect_language(path: &str) -> Option<Language> {
    match path.rsplit_once('.')?.1 {
        "json" => Some(Language::Json),
        "py" => Some(Language::Python),
        "graphql" | "gql" => Some(Language::GraphQl),
        _ => is_script_path(path).then_some(Language::Script),
    }
}

/// Whether `path` names source code. `read_sources` also reads OneTable schemas in JSON files.
pub fn is_source_path(path: &str) -> bool {
    detect_language(path).is_some_and(|language| language != Language::Json)
}

struct WordFilter(Vec<Vec<Finder<'static>>>);

impl WordFilter {
    fn new(groups: WordGroups) -> Self {
        Self(
            groups
                .iter()
                .map(|words| words.iter().map(Finder::new).collect())
                .collect(),
        )
    }

    fn matches_text(&self, text: &str) -> bool {
        self.0.iter().any(|words| {
            words
                .iter()
                .all(|word| word.find(text.as_bytes()).is_some())
        })
    }
}

/// The paths of the selected files, by language.
#[derive(Default)]
pub struct Selection {
    /// JavaScript, TypeScript and JSON.
    pub scripts: Vec<String>,
    pub python: Vec<String>,
    pub graphql: Vec<String>,
    /// The path and text of each other script.
    other_scripts: Vec<(String, String)>,
}

impl Selection {
    pub fn new(files: &dyn SourceFiles, paths: &[String]) -> Self {
        let filters = [SCRIPT_WORDS, JSON_WORDS, PYTHON_WORDS, GRAPHQL_WORDS].map(WordFilter::new);
        let typescript_stems: BTreeSet<&str> = paths
            .iter()
            .filter_map(|path| path.strip_suffix(".ts"))
            .collect();
        let mut selection = Self::default();
        for path in paths {
            let is_compiled = path
                .strip_suffix(".js")
                .is_some_and(|stem| typescript_stems.contains(stem));
            let Some(language) = detect_language(path).filter(|_| !is_compiled) else {
                continue;
            };
            let Some(text) = files.read_text(path) else {
                continue;
            };
            match (filters[language as usize].matches_text(&text), language) {
                (true, Language::Script | Language::Json) => selection.scripts.push(path.clone()),
                (true, Language::Python) => selection.python.push(path.clone()),
                (true, Language::GraphQl) => selection.graphql.push(path.clone()),
                (false, Language::Script) => selection.other_scripts.push((path.clone(), text)),
                (false, _) => {}
            }
        }
        selection
    }

    /// Also selects the scripts that may call a function or class of `names`. Returns whether there are any.
    pub fn select_callers(&mut self, names: &BTreeSet<String>) -> bool {
        let finders: Vec<Finder> = names.iter().map(Finder::new).collect();
        let is_caller = |text: &[u8], finder: &Finder| {
            finder.find_iter(text).any(|start| {
                let previous = text[..start].last().copied().unwrap_or_default();
                !previous.is_ascii_alphanumeric()
                    && matches!(text.get(start + finder.needle().len()), Some(b'(' | b'<'))
            })
        };
        let callers = self.other_scripts.extract_if(.., |(_, text)| {
            finders
                .iter()
                .any(|finder| is_caller(text.as_bytes(), finder))
        });
        let previous_count = self.scripts.len();
        self.scripts.extend(callers.map(|(path, _)| path));
        self.scripts.len() > previous_count
    }
}
