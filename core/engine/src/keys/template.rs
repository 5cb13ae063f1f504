use super::Placeholder;
use super::syntax::{self, PlaceholderInput, SyntaxNode, TemplateError};
use super::type_checker::{TypeChecker, build_error};
use crate::data::{ColumnTable, FieldValue, compare_numbers};
use keyheat_messages::msg;
use keyheat_units::FieldId;
use std::cmp::Ordering;

/// Separates the attributes of a multi-attribute key. It sorts before any printable character.
pub const ATTRIBUTE_SEPARATOR: &str = "\u{1f}";

#[derive(Clone, Debug, PartialEq)]
pub enum TemplateSegment {
    Text(String),
    Placeholder(Placeholder),
}

/// Equal for templates that render the same keys, regardless of their source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemplateCacheKey(Vec<SegmentCacheKey>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum SegmentCacheKey {
    Text(String),
    PlaceholderId(String),
}

/// A key template, type-checked against one entity's fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyTemplate {
    pub segments: Vec<TemplateSegment>,
}

impl KeyTemplate {
    pub fn from_source(
        text: &str,
        table: &ColumnTable,
        params: &[(String, i64)],
    ) -> Result<Self, TemplateError> {
        let parsed = syntax::parse_template(text, &table.iter_names().collect::<Vec<_>>());
        if let Some(error) = parsed.error {
            return Err(error);
        }
        let checker = TypeChecker { table, params };
        let mut template = Self::default();
        for node in parsed.nodes {
            let segment = match node {
                SyntaxNode::Text(text) => TemplateSegment::Text(text),
                SyntaxNode::Placeholder {
                    input: PlaceholderInput::Constant(constant),
                    calls,
                    ..
                } => {
                    let placeholder = Placeholder::new(
                        String::new(),
                        None,
                        checker.compile_calls(None, &constant, &calls)?.0,
                        false,
                    );
                    TemplateSegment::Text(
                        placeholder
                            .render_value(FieldValue::from_string(constant))
                            .unwrap_or_default(),
                    )
                }
                SyntaxNode::Placeholder { input, calls, span } => {
                    let (field, input_name) = match &input {
                        PlaceholderInput::Field(name, span) => (
                            Some(
                                table
                                    .require_column(name)
                                    .map_err(|cause| build_error(span, cause))?,
                            ),
                            name,
                        ),
                        _ => (None, &calls[0].name),
                    };
                    let (functions, yields_number) =
                        checker.compile_calls(field, input_name, &calls)?;
                    let placeholder = match field {
                        Some(field) if functions.is_empty() => {
                            Placeholder::from_field(table, field)
                        }
                        None if !functions[0].is_generator() => {
                            return Err(build_error(
                                &span,
                                msg!("function-needs-field", function = input_name),
                            ));
                        }
                        _ => {
                            Placeholder::new(text[span].to_owned(), field, functions, yields_number)
                        }
                    };
                    TemplateSegment::Placeholder(placeholder)
                }
            };
            template.push_segment(segment);
        }
        if template.segments.is_empty() {
            return Err(build_error(&(0..text.len()), msg!("empty-template")));
        }
        let is_in_key = |field: FieldId| {
            template.iter_placeholders().any(|placeholder| {
                placeholder.field == Some(field) && placeholder.functions.is_empty()
            })
        };
        if let Some(field) = template
            .iter_placeholders()
            .filter_map(Placeholder::get_selector_field)
            .find(|field| !is_in_key(*field))
        {
            return Err(build_error(
                &(0..text.len()),
                msg!("selector-not-in-key", field = &table.columns[field].name),
            ));
        }
        if let [TemplateSegment::Placeholder(placeholder)] = template.segments.as_mut_slice() {
            placeholder.is_number_key = placeholder.yields_number;
        }
        Ok(template)
    }

    fn push_segment(&mut self, segment: TemplateSegment) {
        match (segment, self.segments.last_mut()) {
            (TemplateSegment::Text(suffix), Some(TemplateSegment::Text(text))) => {
                text.push_str(&suffix)
            }
            (TemplateSegment::Text(text), _) if text.is_empty() => {}
            (segment, _) => self.segments.push(segment),
        }
    }

    /// Builds a multi-attribute key.
    pub fn from_attributes(attributes: Vec<Self>) -> Self {
        let mut joined = Self::default();
        for (index, attribute) in attributes.into_iter().enumerate() {
            joined.push_segment(TemplateSegment::Text(
                if index > 0 { ATTRIBUTE_SEPARATOR } else { "" }.to_owned(),
            ));
            attribute
                .segments
                .into_iter()
                .for_each(|segment| joined.push_segment(segment));
        }
        joined
    }

    pub fn iter_placeholders(&self) -> impl DoubleEndedIterator<Item = &Placeholder> + Clone {
        self.segments.iter().filter_map(|segment| {
            if let TemplateSegment::Placeholder(placeholder) = segment {
                Some(placeholder)
            } else {
                None
            }
        })
    }

    pub fn uses_field(&self, field: FieldId) -> bool {
        self.iter_placeholders()
            .any(|placeholder| placeholder.field == Some(field))
    }

    fn iter_placeholder_indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.segments.len())
            .filter(|index| matches!(self.segments[*index], TemplateSegment::Placeholder(_)))
    }

    /// Returns the template truncated before the placeholder at index `count`.
    pub(crate) fn take_placeholders(&self, count: usize) -> Self {
        let end = self
            .iter_placeholder_indexes()
            .nth(count)
            .unwrap_or(self.segments.len());
        Self {
            segments: self.segments[..end].to_vec(),
        }
    }

    /// Returns the placeholders at indexes `first..=last`, with the literal segments between them.
    pub(crate) fn slice_placeholders(&self, first: usize, last: usize) -> Self {
        let bounds = self
            .iter_placeholder_indexes()
            .nth(first)
            .zip(self.iter_placeholder_indexes().nth(last));
        Self {
            segments: bounds.map_or(Vec::new(), |(start, end)| {
                self.segments[start..=end].to_vec()
            }),
        }
    }

    /// Whether the unmodified `field` is one of the key's attributes.
    pub(crate) fn has_attribute(&self, field: FieldId) -> bool {
        self.segments.split(|segment| matches!(segment, TemplateSegment::Text(text) if text == ATTRIBUTE_SEPARATOR)).any(
            |attribute| matches!(attribute, [TemplateSegment::Placeholder(placeholder)] if placeholder.field == Some(field) && placeholder.functions.is_empty()),
        )
    }

    /// Whether the key consists of the item's existing attributes, and so adds no bytes to the
    /// item.
    pub fn has_only_existing_attributes(&self) -> bool {
        let is_existing_attribute = |segment: &TemplateSegment| match segment {
            TemplateSegment::Placeholder(placeholder) => placeholder.functions.is_empty(),
            TemplateSegment::Text(text) => text == ATTRIBUTE_SEPARATOR,
        };
        self.segments.iter().all(is_existing_attribute)
            && self.iter_placeholders().count() * 2 == self.segments.len() + 1
    }

    pub fn to_cache_key(&self) -> TemplateCacheKey {
        let to_segment_key = |segment: &TemplateSegment| match segment {
            TemplateSegment::Text(text) => SegmentCacheKey::Text(text.clone()),
            TemplateSegment::Placeholder(placeholder) => {
                SegmentCacheKey::PlaceholderId(placeholder.id.clone())
            }
        };
        TemplateCacheKey(self.segments.iter().map(to_segment_key).collect())
    }

    /// Returns the template in source syntax.
    pub fn to_source(&self) -> String {
        let text = |segment: &TemplateSegment| match segment {
            TemplateSegment::Text(text) => {
                syntax::escape_braces(&text.replace(ATTRIBUTE_SEPARATOR, " · "))
            }
            TemplateSegment::Placeholder(placeholder) => placeholder.text.clone(),
        };
        self.segments.iter().map(text).collect()
    }

    /// Returns the constant text before the first placeholder.
    pub fn get_constant_prefix(&self) -> &str {
        if let Some(TemplateSegment::Text(text)) = self.segments.first() {
            text
        } else {
            ""
        }
    }

    /// Returns a character that sorts after any text that can follow `placeholder` in its
    /// attribute, or `None` if `placeholder` ends the attribute. Without this suffix, an inclusive
    /// upper bound excludes the keys whose value equals the bound.
    pub(crate) fn get_upper_bound_suffix(&self, placeholder: &Placeholder) -> Option<char> {
        let index = self
            .segments
            .iter()
            .position(|segment| matches!(segment, TemplateSegment::Placeholder(candidate) if std::ptr::eq(candidate, placeholder)))?;
        match self.segments.get(index + 1)? {
            TemplateSegment::Text(text) if text.starts_with(ATTRIBUTE_SEPARATOR) => None,
            TemplateSegment::Text(text) => (text.chars().next()?..=char::MAX)
                .nth(1)
                .or(Some(char::MAX)),
            TemplateSegment::Placeholder(_) => Some(char::MAX),
        }
    }

    /// Renders the key up to the first placeholder for which `get_value` returns `None`. The flag
    /// is true if the key is complete.
    pub fn render_prefix<T: AsRef<str>>(
        &self,
        mut get_value: impl FnMut(&Placeholder) -> Option<T>,
    ) -> (String, bool) {
        let mut key = String::new();
        for segment in &self.segments {
            match segment {
                TemplateSegment::Text(text) => key.push_str(text),
                TemplateSegment::Placeholder(placeholder) => match get_value(placeholder) {
                    Some(text) => key.push_str(text.as_ref()),
                    None => return (key, false),
                },
            }
        }
        (key, true)
    }

    pub fn render_key<T: AsRef<str>>(
        &self,
        get_value: impl FnMut(&Placeholder) -> Option<T>,
    ) -> Option<String> {
        let (key, is_complete) = self.render_prefix(get_value);
        is_complete.then_some(key)
    }

    /// Compares two keys in DynamoDB's order: attribute by attribute, numbers by value and strings
    /// by UTF-8 bytes.
    pub fn compare_keys(&self, left: &str, right: &str) -> Ordering {
        let mut numeric_flags = vec![false];
        for segment in &self.segments {
            match segment {
                TemplateSegment::Text(text) => {
                    numeric_flags.extend(text.matches(ATTRIBUTE_SEPARATOR).map(|_| false))
                }
                TemplateSegment::Placeholder(placeholder) => numeric_flags
                    .last_mut()
                    .into_iter()
                    .for_each(|is_number| *is_number = placeholder.is_number_key),
            }
        }
        let pairs = left
            .split(ATTRIBUTE_SEPARATOR)
            .zip(right.split(ATTRIBUTE_SEPARATOR))
            .zip(numeric_flags);
        let mut orderings = pairs.map(|((left, right), is_number)| {
            if is_number {
                compare_numbers(left, right)
            } else {
                left.cmp(right)
            }
        });
        orderings
            .find(|ordering| ordering.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}
