//! Finds the lines of a table in YAML, JSON or HCL. Evaluation discards positions, so the structure
//! is recovered from the indentation, which the three syntaxes have in common.

use crate::definition::iter_key_attributes;
use keyheat_scenario::{KeyDefinition, TableDesign};
use keyheat_source::{SourceLocation, StoreLocation};
use std::ops::Range;

/// Parts of the lowercase names of the properties that have a table's partition key or sort key.
const PARTITION_KEY_PROPERTIES: &[&str] = &[
    "keyschema",
    "key_schema",
    "hash_key",
    "partitionkey",
    "primarykey",
];
const SORT_KEY_PROPERTIES: &[&str] = &["keyschema", "key_schema", "range_key", "sortkey"];
const INDEX_PROPERTIES: &[&str] = &["secondaryindex", "secondary_index"];

struct Line {
    number: u32,
    text: String,
    lowercase: String,
    depth: usize,
    parent: Option<usize>,
}

/// The lines of a file that are neither blank nor comments.
pub struct Outline {
    pub file: String,
    lines: Vec<Line>,
}

/// A line and the lines nested in it.
pub struct Block<'a> {
    outline: &'a Outline,
    range: Range<usize>,
}

/// Whether `text` contains `name`, other than as part of a longer name.
fn contains_name(text: &str, name: &str) -> bool {
    let is_name_character =
        |character: char| character.is_alphanumeric() || "_-".contains(character);
    !name.is_empty()
        && text.match_indices(name).any(|(offset, _)| {
            !text[..offset].ends_with(is_name_character)
                && !text[offset + name.len()..].starts_with(is_name_character)
        })
}

impl Line {
    /// Whether the line starts the resource or the module call that has `label`.
    fn is_declaration(&self, label: &str) -> bool {
        let words: Vec<&str> = (self.text.split_whitespace().take(3))
            .map(|word| word.trim_matches(['"', '\'', ':', '{']))
            .collect();
        match words.as_slice() {
            ["resource", "aws_dynamodb_table", name] | ["module", name, ..] => *name == label,
            [name, ..] => *name == label,
            [] => false,
        }
    }
}

impl Outline {
    pub fn new(file: &str, text: &str) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let content = line.trim_start();
            if content.is_empty() || content.starts_with('#') || content.starts_with("//") {
                continue;
            }
            // A YAML list may have the indentation of its key.
            let depth = 2 * (line.len() - content.len()) + usize::from(content.starts_with("- "));
            let previous = lines.len().checked_sub(1);
            let parent = std::iter::successors(previous, |index| lines[*index].parent)
                .find(|index| lines[*index].depth < depth);
            lines.push(Line {
                number,
                text: content.to_owned(),
                lowercase: content.to_lowercase(),
                depth,
                parent,
            });
        }
        Self {
            file: file.to_owned(),
            lines,
        }
    }

    fn get_block(&self, start: usize) -> Block<'_> {
        let nested = self.lines[start + 1..].iter();
        let nested_count = nested
            .take_while(|line| line.depth > self.lines[start].depth)
            .count();
        Block {
            outline: self,
            range: start..start + 1 + nested_count,
        }
    }

    /// Returns the resource that has `label`, or else the object whose `TableName` is `name`.
    pub fn find_table(&self, label: &str, name: &str) -> Option<Block<'_>> {
        // A Terraform label may continue with an instance key or a module's resource.
        let label = label.split(['[', '.']).next().unwrap_or(label);
        // A parameter or an output may have the same label.
        let is_table = |block: &Block| {
            self.lines[block.range.start].text.starts_with("module")
                || self.lines[block.range.clone()].iter().any(|line| {
                    ["aws_dynamodb_table", "aws::dynamodb::", "::simpletable"]
                        .iter()
                        .any(|resource_type| line.lowercase.contains(resource_type))
                })
        };
        let resource = (0..self.lines.len())
            .filter(|index| self.lines[*index].is_declaration(label))
            .map(|index| self.get_block(index))
            .find(is_table);
        resource.or_else(|| {
            let mut lines = self.lines.iter();
            let line = lines.find(|line| {
                line.lowercase.contains("tablename") && contains_name(&line.text, name)
            })?;
            Some(line.parent.map_or(
                Block {
                    outline: self,
                    range: 0..self.lines.len(),
                },
                |parent| self.get_block(parent),
            ))
        })
    }
}

impl Block<'_> {
    fn locate_line(&self, index: usize) -> SourceLocation {
        SourceLocation {
            file: self.outline.file.clone(),
            line: self.outline.lines[index].number,
        }
    }

    pub fn get_location(&self) -> SourceLocation {
        self.locate_line(self.range.start)
    }

    /// Whether the line at `index`, or one that it is nested in, has one of `properties`.
    fn is_within(&self, index: usize, properties: &[&str]) -> bool {
        let lines = &self.outline.lines;
        std::iter::successors(Some(index), |index| lines[*index].parent)
            .take_while(|index| self.range.contains(index))
            .any(|index| (properties.iter()).any(|name| lines[index].lowercase.contains(name)))
    }

    /// Returns the line of the table's `key`, or of its property if an expression gives the name.
    fn locate_key(&self, key: &[KeyDefinition], properties: &[&str]) -> Option<SourceLocation> {
        let attribute = iter_key_attributes(key).next()?;
        let mut indexes = self.range.clone().filter(|index| {
            self.is_within(*index, properties) && !self.is_within(*index, INDEX_PROPERTIES)
        });
        let first = indexes.clone().next();
        let named =
            indexes.find(|index| contains_name(&self.outline.lines[*index].text, attribute));
        named.or(first).map(|index| self.locate_line(index))
    }

    fn locate_index(&self, name: &str) -> Option<SourceLocation> {
        let lines = &self.outline.lines;
        let has_name = |index: &usize| contains_name(&lines[*index].text, name);
        let is_index_name = |index: &usize| {
            let line = &lines[*index].lowercase;
            (line.contains("indexname") || contains_name(line, "name"))
                && self.is_within(*index, INDEX_PROPERTIES)
        };
        let declared = self.range.clone().filter(has_name).find(is_index_name);
        // A `dynamic` block takes the name from a local value or a variable.
        let index = declared.or_else(|| self.range.clone().chain(0..lines.len()).find(has_name))?;
        Some(self.locate_line(index))
    }

    /// The key templates of `design` are attribute names.
    pub fn locate_stores(&self, design: &TableDesign) -> Vec<StoreLocation> {
        let table = StoreLocation {
            index_name: None,
            location: self.get_location(),
            partition_key: self.locate_key(&design.pk, PARTITION_KEY_PROPERTIES),
            sort_key: self.locate_key(&design.sk, SORT_KEY_PROPERTIES),
        };
        let indexes = design.indexes.iter().filter_map(|index| {
            Some(StoreLocation {
                index_name: Some(index.name.clone()),
                location: self.locate_index(&index.name)?,
                ..StoreLocation::default()
            })
        });
        std::iter::once(table).chain(indexes).collect()
    }
}
