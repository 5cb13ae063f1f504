//! An S3 key template parsed into directories and an object name. New layouts reuse these parts,
//! which preserves the root, `name=` labels, padding and the extension.

use super::keys;
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::keys::{KeyTemplate, Placeholder, Population, TemplateSegment};
use keyheat_engine::units::FieldId;
use keyheat_scenario::quantity::{DAY, HOUR};

#[derive(Clone, Copy, PartialEq)]
pub enum TimeGranularity {
    Month,
    Day,
    Hour,
}

/// A slash-delimited component of an object key template.
#[derive(Default)]
struct PathPart<'a> {
    text: String,
    placeholders: Vec<&'a Placeholder>,
}

#[derive(Default)]
pub struct ObjectKey<'a> {
    directories: Vec<PathPart<'a>>,
    name: PathPart<'a>,
    /// True if new directories use the `name=value` format.
    pub uses_labels: bool,
}

impl TimeGranularity {
    fn get_template_function(self) -> &'static str {
        match self {
            Self::Month => " | month",
            Self::Day => " | day",
            Self::Hour => " | hour",
        }
    }

    /// Returns `None` unless `placeholder` truncates a time to an hour, a day or a month.
    fn from_placeholder(placeholder: &Placeholder) -> Option<Self> {
        let seconds = placeholder.functions.first()?.get_time_step_ms()? as f64 / 1000.0;
        match seconds {
            HOUR => Some(Self::Hour),
            DAY => Some(Self::Day),
            _ => (28.0 * DAY..=31.0 * DAY)
                .contains(&seconds)
                .then_some(Self::Month),
        }
    }
}

impl PathPart<'_> {
    /// Returns the first field that is not hashed.
    fn find_field(&self) -> Option<FieldId> {
        self.placeholders
            .iter()
            .find_map(|placeholder| placeholder.field.filter(|_| !placeholder.discards_order()))
    }

    /// Returns the text before the first placeholder, such as `day=`.
    fn get_label(&self) -> &str {
        self.text.split('{').next().unwrap_or_default()
    }

    fn has_only_matching_placeholders(&self, predicate: impl Fn(&Placeholder) -> bool) -> bool {
        !self.placeholders.is_empty()
            && self
                .placeholders
                .iter()
                .all(|placeholder| predicate(placeholder))
    }
}

fn format_directories<'a>(directories: impl IntoIterator<Item = &'a PathPart<'a>>) -> String {
    directories
        .into_iter()
        .map(|directory| format!("{}/", directory.text))
        .collect()
}

impl<'a> ObjectKey<'a> {
    pub fn from_template(template: &'a KeyTemplate) -> Self {
        let mut key = Self::default();
        for segment in &template.segments {
            match segment {
                TemplateSegment::Placeholder(placeholder) => {
                    key.name.text += &placeholder.text;
                    key.name.placeholders.push(placeholder);
                }
                TemplateSegment::Text(text) => {
                    for (index, component) in text.split('/').enumerate() {
                        if index > 0 {
                            key.directories.push(std::mem::take(&mut key.name));
                        }
                        key.name.text += &escape_braces(component);
                    }
                }
            }
        }
        key.uses_labels = key
            .directories
            .iter()
            .any(|directory| directory.text.contains("={"));
        key
    }

    fn get_root_length(&self) -> usize {
        self.directories
            .iter()
            .take_while(|directory| directory.placeholders.is_empty())
            .count()
    }

    /// Returns the leading constant directories, each with its trailing slash.
    pub fn format_root(&self) -> String {
        format_directories(&self.directories[..self.get_root_length()])
    }

    /// Returns the object name. Returns an empty string if `is_batched` is true and the last
    /// component contains placeholders, because that component is then a directory.
    pub fn get_name(&self, is_batched: bool) -> &str {
        if is_batched && !self.name.placeholders.is_empty() {
            ""
        } else {
            &self.name.text
        }
    }

    fn format_new_directory(&self, label: &str, placeholder: &str) -> String {
        if self.uses_labels {
            format!("{}={placeholder}/", escape_braces(label))
        } else {
            format!("{placeholder}/")
        }
    }

    /// Returns the key's existing directory for `field`, or else a new one.
    pub fn format_field_directory(&self, population: &Population, field: FieldId) -> String {
        let renders_field = |existing: &Placeholder| {
            existing.field == Some(field) && existing.is_injective() && !existing.discards_order()
        };
        match self
            .directories
            .iter()
            .find(|directory| directory.has_only_matching_placeholders(renders_field))
        {
            Some(directory) => format_directories([directory]),
            None => {
                let placeholder = keys::format_placeholder(population, field, "");
                self.format_new_directory(population.get_field_name(field), &placeholder)
            }
        }
    }

    fn list_time_directories(&self, population: &Population) -> Vec<&PathPart<'a>> {
        let shows_clock = |hole: &Placeholder| {
            hole.field.is_some() && hole.field == population.sample.clock && !hole.discards_order()
        };
        self.directories
            .iter()
            .filter(|part| part.has_only_matching_placeholders(shows_clock))
            .collect()
    }

    /// Returns all existing time directories of the key, at every granularity.
    pub fn format_existing_time_directories(&self, population: &Population) -> String {
        format_directories(self.list_time_directories(population))
    }

    /// Returns the key's existing time directories down to `granularity`, or else a new one.
    /// Returns `None` if the entity has no clock field.
    pub fn format_time_directories(
        &self,
        population: &Population,
        granularity: TimeGranularity,
    ) -> Option<String> {
        let clock = population.sample.clock?;
        let existing = self.list_time_directories(population);
        let has_granularity = |part: &&PathPart| {
            part.placeholders
                .last()
                .and_then(|placeholder| TimeGranularity::from_placeholder(placeholder))
                == Some(granularity)
        };
        Some(match existing.iter().position(has_granularity) {
            Some(last) => format_directories(existing[..=last].iter().copied()),
            None => self.format_new_directory(
                "dt",
                &keys::format_placeholder(population, clock, granularity.get_template_function()),
            ),
        })
    }

    /// Returns true if `other` removes or relabels a directory of this key. If `is_optional`
    /// returns true for a directory's field, the directory may be removed, or, for a time
    /// directory, replaced by one of another granularity.
    pub fn has_directory_missing_from(
        &self,
        other: &ObjectKey,
        population: &Population,
        is_optional: impl Fn(FieldId) -> bool,
    ) -> bool {
        self.directories.iter().any(|directory| {
            let Some(field) = directory.find_field() else {
                return false;
            };
            let mut replacements = other
                .directories
                .iter()
                .filter(|candidate| candidate.find_field() == Some(field))
                .peekable();
            let is_replaceable =
                replacements.peek().is_none() || population.sample.clock == Some(field);
            let is_kept =
                replacements.any(|candidate| candidate.get_label() == directory.get_label());
            !(is_kept || (is_replaceable && is_optional(field)))
        })
    }

    /// Returns the key with a directory for `placeholder` inserted after the root.
    pub fn prepend_directory(&self, label: &str, placeholder: &str) -> String {
        let rest = format_directories(&self.directories[self.get_root_length()..]);
        format!(
            "{}{}{rest}{}",
            self.format_root(),
            self.format_new_directory(label, placeholder),
            self.name.text
        )
    }

    /// Returns the key with the directories whose placeholders all match `predicate` moved directly
    /// after the root, or `None` if none match.
    pub fn move_directories_to_front(
        &self,
        predicate: impl Fn(&Placeholder) -> bool,
    ) -> Option<String> {
        let (moved, rest): (Vec<&PathPart>, Vec<&PathPart>) = self.directories
            [self.get_root_length()..]
            .iter()
            .partition(|part| part.has_only_matching_placeholders(&predicate));
        (!moved.is_empty()).then(|| {
            self.format_root()
                + &format_directories(moved.into_iter().chain(rest))
                + &self.name.text
        })
    }

    /// Returns the key without hashed directories and hashed placeholders.
    pub fn remove_hashed_parts(&self) -> String {
        let format_part = |part: &PathPart| {
            let hashed = part
                .placeholders
                .iter()
                .filter(|placeholder| placeholder.discards_order());
            hashed.fold(part.text.clone(), |text, placeholder| {
                text.replace(&placeholder.text, "")
            })
        };
        let retained = self.directories.iter().filter(|directory| {
            !directory.has_only_matching_placeholders(Placeholder::discards_order)
        });
        retained
            .chain([&self.name])
            .map(format_part)
            .collect::<Vec<_>>()
            .join("/")
    }

    /// Returns the key with `placeholder` appended to the object name, before the extension.
    pub fn append_to_name(&self, placeholder: &str) -> String {
        let name = &self.name.text;
        let constant_start = name.rfind('}').map_or(0, |brace| brace + 1);
        let (stem, extension) = name.split_at(
            name[constant_start..]
                .find('.')
                .map_or(name.len(), |dot| constant_start + dot),
        );
        let separator = if stem.is_empty() { "" } else { "-" };
        format!(
            "{}{stem}{separator}{placeholder}{extension}",
            format_directories(&self.directories)
        )
    }
}
