//! Describes the operations of an access pattern, and the relations among entities.

use super::{format_conditions, join_lines};
use crate::record::RecordWriter;
use crate::record::page::{RichText, TextSpan};
use keyheat_engine::units::EntityId;
use keyheat_messages::{Message, MessageId, formatting, message_id, msg};
use keyheat_scenario::{AccessPattern, EntityField, OperationKind, ScenarioInputs};

fn describe_step(access_pattern: &AccessPattern) -> Vec<Message> {
    let describe_fields = |id: MessageId, fields: &[String]| {
        (!fields.is_empty())
            .then(|| Message::new(id).with_argument("fields", fields.join(", ").into()))
    };
    let order = access_pattern
        .order
        .as_ref()
        .map(|order| match order.descending {
            true => msg!("record-descending", field = &order.field),
            false => msg!("record-ascending", field = &order.field),
        });
    let details = [
        describe_fields(message_id!("record-by"), &access_pattern.by),
        match access_pattern.set_values.is_empty() {
            true => describe_fields(message_id!("record-set"), &access_pattern.set),
            false => Some(msg!(
                "record-set",
                fields = format_conditions(&access_pattern.set_values)
            )),
        },
        (access_pattern.select.as_ref())
            .and_then(|names| describe_fields(message_id!("record-select"), names)),
        (access_pattern.range.as_ref()).map(|range| {
            msg!(
                "record-where",
                conditions = crate::layout::format_range(range)
            )
        }),
        access_pattern
            .count
            .map(|count| msg!("record-step-count", n = count)),
        access_pattern
            .batch
            .map(|size| msg!("record-batch", n = f64::from(size))),
        (access_pattern.miss.0 > 0.0).then(|| {
            msg!(
                "record-miss",
                fraction = formatting::format_percent(access_pattern.miss.0)
            )
        }),
        (!access_pattern.filter.is_empty()).then(|| {
            msg!(
                "record-where",
                conditions = format_conditions(&access_pattern.filter)
            )
        }),
        access_pattern
            .within
            .map(|seconds| msg!("record-within", span = formatting::format_duration(seconds))),
        access_pattern
            .age
            .map(|seconds| msg!("record-age", span = formatting::format_duration(seconds))),
        (access_pattern.zipf > 0.0).then(|| msg!("record-zipf", n = access_pattern.zipf)),
        order,
        access_pattern
            .limit
            .map(|limit| msg!("record-limit", n = limit)),
        access_pattern.consistent.then(|| msg!("record-consistent")),
        access_pattern
            .transaction
            .then(|| msg!("record-transaction")),
        (access_pattern.cache > 0.0).then(|| {
            msg!(
                "record-cached",
                share = formatting::format_percent(access_pattern.cache)
            )
        }),
        (access_pattern.op == OperationKind::Load).then(|| {
            msg!(
                "record-load-order",
                order = access_pattern.load_order.as_str()
            )
        }),
    ];
    details.into_iter().flatten().collect()
}

/// Formats each step's operation, with its entities if the scenario has several.
pub fn format_operations(inputs: &ScenarioInputs, access_pattern: &AccessPattern) -> RichText {
    join_lines(access_pattern.get_steps().iter().map(|step| {
        let names: Vec<&str> = (step.iter_entities())
            .map(|entity| inputs.entities[entity.index()].name.as_str())
            .collect();
        let entities =
            (inputs.entities.len() > 1).then(|| TextSpan::Muted(format!(" {}", names.join(", "))));
        std::iter::once(TextSpan::Code(step.op.as_str().to_owned()))
            .chain(entities)
            .collect()
    }))
}

/// Returns a message for each ref, lookup and presence condition.
pub fn describe_relations(inputs: &ScenarioInputs) -> Vec<Message> {
    let relations = inputs.get_relations();
    let format_field =
        |field: EntityField| format!("{}.{}", relations.get_entity(field.entity).name, field.name);
    let mut messages = Vec::new();
    for (index, entity) in inputs.entities.iter().enumerate() {
        let id = EntityId::new(index);
        for definition in entity.list_declared_fields() {
            let field = format!("{}.{}", entity.name, definition.name);
            messages.extend(
                relations
                    .find_reference(id, &definition.name)
                    .map(|reference| {
                        msg!(
                            "record-reference",
                            field = &field,
                            parent = format_field(reference.parent)
                        )
                    }),
            );
            messages.extend(relations.find_lookup(id, &definition.name).map(|lookup| {
                msg!(
                    "record-lookup",
                    field = &field,
                    source = format_field(lookup.source),
                    via = lookup.via.child.name
                )
            }));
            messages.extend(definition.present_when.iter().map(|(name, values)| {
                msg!(
                    "record-present-when",
                    field = &field,
                    condition = format!("{name} = {}", values.join(", "))
                )
            }));
            messages.extend(
                definition
                    .present_with
                    .iter()
                    .map(|name| msg!("record-present-with", field = &field, other = name)),
            );
        }
    }
    messages
}

impl RecordWriter<'_> {
    /// Formats the properties of each step on a line, which is numbered if there are several.
    pub(super) fn format_operation_details(&self, access_pattern: &AccessPattern) -> RichText {
        let steps = access_pattern.get_steps();
        let format_step = |(index, step): (usize, &AccessPattern)| {
            let details: Vec<RichText> = (describe_step(step).into_iter())
                .map(|detail| self.format_rich_text(detail))
                .collect();
            let number = (steps.len() > 1 && !details.is_empty())
                .then(|| TextSpan::Muted(format!("{}. ", index + 1)));
            [
                Vec::from_iter(number),
                details.join(&TextSpan::Plain(" · ".to_owned())),
            ]
            .concat()
        };
        join_lines(steps.iter().enumerate().map(format_step))
    }
}
