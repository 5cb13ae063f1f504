//! A table key is empty or missing, a key is too long, or an item is over 400 KB.

use super::{Finding, RuleContext};
use crate::keys::RejectionReason;
use keyheat_messages::formatting;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .workload
        .stores
        .iter_enumerated()
        .find_map(|(store, planned_store)| {
            planned_store
                .stored_entities
                .iter()
                .find_map(|stored_entity| {
                    let (row, rejection) =
                        stored_entity
                            .statistics
                            .example_rejection
                            .filter(|(_, rejection)| {
                                !planned_store.is_index() || !rejection.is_missing_key()
                            })?;
                    let population = &stored_entity.population;
                    let key_schema = &stored_entity.key_schema;
                    let empty_placeholder = key_schema.iter_placeholders().find(|placeholder| {
                        population
                            .evaluator
                            .render_placeholder(placeholder, row)
                            .is_none_or(|part| part.is_empty())
                    });
                    let cause = match rejection {
                        RejectionReason::NoPartitionKey | RejectionReason::NoSortKey => {
                            msg!(
                                "refusal-missing",
                                hole =
                                    empty_placeholder.map_or("", |placeholder| &placeholder.text)
                            )
                        }
                        RejectionReason::PartitionKeyBytes(bytes) => {
                            msg!(
                                "refusal-key-long",
                                bytes = bytes as usize,
                                most = key_schema.limits.0 as usize
                            )
                        }
                        RejectionReason::SortKeyBytes(bytes) => {
                            msg!(
                                "refusal-key-long",
                                bytes = bytes as usize,
                                most = key_schema.limits.1 as usize
                            )
                        }
                        RejectionReason::ItemBytes(bytes) => {
                            msg!("refusal-item-large", size = formatting::format_bytes(bytes))
                        }
                    };
                    let summary = msg!(
                        "invalid-key-summary",
                        n = stored_entity.statistics.rejected_count,
                        rows = population.sample.table.row_count,
                        entity = &population.sample.name,
                        row = row + 1,
                        cause = cause
                    );
                    Some(Finding {
                        store,
                        ..Finding::new_certain(summary)
                    })
                })
        })
}
