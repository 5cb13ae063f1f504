//! Edits of one entity's key in one store. Each edit is relative to the current key, so any edit of
//! a fix can be omitted without reverting the others.

use super::DesignEvaluator;
use super::keys::{self, KeySlot};
use super::object_key::ObjectKey;
use keyheat_engine::keys::{
    ATTRIBUTE_SEPARATOR, KeyTemplate, Placeholder, Population, TemplateSegment, sharding, syntax,
};
use keyheat_engine::plan::Service;
use keyheat_engine::units::{EntityId, StoreLocation};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::Design;

/// The reason for a `KeyEdit::ReplacePlaceholder` edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReplacementPurpose {
    SortOrder,
    DescendingOrder,
    DefaultValue,
    HashLongValue,
    ShortenHash { digit_count: usize },
}

/// An edit of one key. Fields are identified by name, and placeholders by template text.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyEdit {
    /// Shards are computed from the field `source`, or are random if it is `None`. `only` restricts
    /// sharding to one (field, value) pair.
    Shard {
        source: Option<String>,
        only: Option<(String, String)>,
        count: u32,
    },
    AppendToPartitionKey {
        field: String,
    },
    ReplacePartitionKey {
        field: String,
    },
    AppendToSortKey {
        placeholder: String,
    },
    /// Replaces each placeholder whose `Placeholder::id` is `old_id`.
    ReplacePlaceholder {
        old_id: String,
        placeholder: String,
        purpose: ReplacementPurpose,
    },
    AddSeparators,
    /// Moves the directories of `field` to the front, or prepends a directory that contains
    /// `placeholder`.
    PrependField {
        field: String,
        placeholder: String,
    },
    PrependHash {
        field: String,
        digit_count: usize,
    },
    PrependShard {
        source: Option<String>,
        count: u32,
    },
    RemoveHashPrefix,
    AppendToObjectName {
        placeholder: String,
    },
    /// Replaces the object key with `template`. `granularity` is the display name of its
    /// partitioning.
    Repartition {
        granularity: Message,
        template: String,
    },
}

fn set_shard_placeholder(
    template: &KeyTemplate,
    source: Option<&str>,
    only: Option<&(String, String)>,
    count: u32,
) -> String {
    let arguments = match only {
        Some((field, value)) => format!(
            "{}, {} = {count}",
            syntax::quote_field(field),
            syntax::quote_text(value)
        ),
        None => count.to_string(),
    };
    let shard_text = sharding::format_shard_placeholder(source, &arguments);
    if template
        .iter_placeholders()
        .any(|placeholder| placeholder.get_shard_counts().is_some())
    {
        keys::rewrite_template(template, |placeholder| {
            placeholder.get_shard_counts().map(|_| shard_text.clone())
        })
    } else {
        format!("{}#{shard_text}", keys::format_template(template))
    }
}

/// Inserts after each placeholder the first of `separators` that none of its values contains.
fn add_separators(
    template: &KeyTemplate,
    population: &Population,
    separators: [char; 3],
) -> String {
    let mut segments = Vec::new();
    for (index, segment) in template.segments.iter().enumerate() {
        segments.push(segment.clone());
        let (TemplateSegment::Placeholder(placeholder), Some(next)) =
            (segment, template.segments.get(index + 1))
        else {
            continue;
        };
        let is_unused = |separator: &char| {
            !population
                .evaluator
                .get_placeholder_column(placeholder)
                .texts
                .contains_character(*separator)
        };
        let is_separated = matches!(next, TemplateSegment::Text(text)
            if text.starts_with(ATTRIBUTE_SEPARATOR) || text.chars().take(1).all(|first| is_unused(&first)));
        if !is_separated && let Some(separator) = separators.into_iter().find(is_unused) {
            segments.push(TemplateSegment::Text(separator.to_string()));
        }
    }
    keys::format_template(&KeyTemplate { segments })
}

impl KeyEdit {
    pub(super) fn apply_to_design(
        &self,
        design: &mut Design,
        evaluator: &DesignEvaluator,
        store: StoreLocation,
        entity: EntityId,
    ) -> Option<()> {
        for slot in [KeySlot::Partition, KeySlot::Sort] {
            let current = keys::compile_key(design, evaluator, store, slot, entity);
            let edited = match (self, slot, &current) {
                (Self::AppendToSortKey { placeholder }, KeySlot::Sort, None) => {
                    Some(placeholder.clone())
                }
                (_, _, Some(current)) => self
                    .edit_template(
                        current,
                        slot,
                        &evaluator.populations[entity.index()],
                        Service::from_design(design),
                    )
                    .filter(|edited| *edited != keys::format_template(current)),
                _ => None,
            };
            if let Some(edited) = edited {
                keys::set_key(design, &evaluator.inputs, store, slot, entity, &edited)?;
            }
        }
        Some(())
    }

    /// Returns the edited source of `template`, or `None` if the edit does not apply to `slot`.
    fn edit_template(
        &self,
        template: &KeyTemplate,
        slot: KeySlot,
        population: &Population,
        service: Service,
    ) -> Option<String> {
        let format_field =
            |field: &str, functions: &str| format!("{{{}{functions}}}", syntax::quote_field(field));
        let append =
            |placeholder: &str| format!("{}#{placeholder}", keys::format_template(template));
        let parse_object_key = || ObjectKey::from_template(template);
        Some(match (self, slot) {
            (
                Self::ReplacePlaceholder {
                    old_id,
                    placeholder,
                    purpose,
                },
                _,
            ) => {
                if *purpose == ReplacementPurpose::SortOrder
                    && slot == KeySlot::Partition
                    && service == Service::DynamoDb
                {
                    return None;
                }
                keys::rewrite_template(template, |existing| {
                    (existing.id == *old_id).then(|| placeholder.clone())
                })
            }
            (Self::AddSeparators, _) => add_separators(
                template,
                population,
                if service == Service::S3 {
                    ['/', '!', '~']
                } else {
                    ['#', '|', '~']
                },
            ),
            (Self::AppendToSortKey { placeholder }, KeySlot::Sort) => append(placeholder),
            (Self::AppendToSortKey { .. }, KeySlot::Partition) | (_, KeySlot::Sort) => return None,
            (
                Self::Shard {
                    source,
                    only,
                    count,
                },
                _,
            ) => set_shard_placeholder(template, source.as_deref(), only.as_ref(), *count),
            (Self::AppendToPartitionKey { field }, _) => append(&format_field(field, "")),
            (Self::ReplacePartitionKey { field }, _) => format_field(field, ""),
            (Self::PrependField { field, placeholder }, _) => {
                let field_index = population.sample.table.find_column(field);
                let renders_field = |existing: &Placeholder| {
                    existing.field == field_index && !existing.discards_order()
                };
                parse_object_key()
                    .move_directories_to_front(renders_field)
                    .unwrap_or_else(|| parse_object_key().prepend_directory(field, placeholder))
            }
            (Self::PrependHash { field, digit_count }, _) => parse_object_key().prepend_directory(
                "hash",
                &format_field(field, &format!(" | md5 | first({digit_count})")),
            ),
            (Self::PrependShard { source, count }, _) => parse_object_key().prepend_directory(
                "shard",
                &sharding::format_shard_placeholder(source.as_deref(), &count.to_string()),
            ),
            (Self::RemoveHashPrefix, _) => parse_object_key().remove_hashed_parts(),
            (Self::AppendToObjectName { placeholder }, _) => {
                parse_object_key().append_to_name(placeholder)
            }
            (Self::Repartition { template, .. }, _) => template.clone(),
        })
    }

    pub(super) fn is_replacement_for(&self, earlier: &Self) -> bool {
        matches!(
            (self, earlier),
            (Self::Shard { .. }, Self::Shard { .. })
                | (Self::Repartition { .. }, Self::Repartition { .. })
        )
    }

    pub(super) fn to_message(&self, store: Message) -> Message {
        match self {
            Self::Shard {
                only: Some((_, value)),
                count,
                ..
            } => {
                msg!(
                    "fix-shard-whale",
                    store = store,
                    n = f64::from(*count),
                    value = value
                )
            }
            Self::Shard {
                source: Some(field),
                count,
                ..
            } => {
                msg!(
                    "fix-shard-computed",
                    store = store,
                    n = f64::from(*count),
                    field = field
                )
            }
            Self::Shard { count, .. } => {
                msg!("fix-shard-random", store = store, n = f64::from(*count))
            }
            Self::AppendToPartitionKey { field } => {
                msg!("fix-compose", store = store, field = field)
            }
            Self::ReplacePartitionKey { field } => msg!("fix-rekey", field = field),
            Self::AppendToSortKey { placeholder } => msg!("fix-tiebreaker", hole = placeholder),
            Self::ReplacePlaceholder {
                placeholder,
                purpose,
                ..
            } => match purpose {
                ReplacementPurpose::SortOrder => msg!("fix-sortable", hole = placeholder),
                ReplacementPurpose::DescendingOrder => msg!("fix-invert", hole = placeholder),
                ReplacementPurpose::DefaultValue => msg!("fix-default", hole = placeholder),
                ReplacementPurpose::HashLongValue => msg!("fix-hash-long", hole = placeholder),
                ReplacementPurpose::ShortenHash { digit_count } => {
                    msg!("fix-shorter-hash", n = *digit_count)
                }
            },
            Self::AddSeparators => msg!("fix-separate"),
            Self::PrependField { field, .. } => msg!("fix-reorder", field = field),
            Self::PrependHash { digit_count, .. } => msg!("fix-hash-prefix", n = *digit_count),
            Self::PrependShard { count, .. } => msg!("fix-entropy-folder", n = f64::from(*count)),
            Self::RemoveHashPrefix => msg!("fix-drop-entropy"),
            Self::AppendToObjectName { placeholder } => msg!("fix-unique-name", hole = placeholder),
            Self::Repartition { granularity, .. } => {
                msg!("fix-regrain", grain = granularity.clone())
            }
        }
    }
}
