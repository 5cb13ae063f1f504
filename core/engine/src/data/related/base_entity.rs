//! Rewrites an entity so that it can be sampled without the rows of its parents.

use keyheat_columns::sorting::StableSort;
use keyheat_scenario::{Entity, EntitySource, FieldKind, Relations};
use keyheat_units::EntityId;

/// The number of top ranks of a Zipf ref whose parents are always in the parent's sample.
const PINNED_RANKS: u64 = 256;

/// Returns `entity` with each ref as an id, and each lookup as a constant. The ids are ranks from 1
/// among the parents that are not `hot`, and -1, -2 and so on for those that are.
pub(crate) fn build_base_entity(entity: &Entity, count_rows: &dyn Fn(&str) -> u64) -> Entity {
    let mut base = entity.clone();
    let EntitySource::Fields(fields) = &mut base.source else {
        return base;
    };
    for field in fields {
        field.kind = match &field.kind {
            FieldKind::Reference {
                entity, zipf, hot, ..
            } => FieldKind::Id {
                prefix: String::new(),
                count: count_rows(entity).saturating_sub(hot.len() as u64).max(1),
                zipf: *zipf,
                hot: (1..)
                    .zip(hot)
                    .map(|(slot, (_, fraction))| (format!("-{slot}"), *fraction))
                    .collect(),
            },
            FieldKind::Lookup { .. } => FieldKind::Choice {
                weights: vec![("1".to_owned(), 1.0)],
            },
            _ => continue,
        };
    }
    base
}

/// Returns the row of a sequence with `prefix` whose value is `text`.
pub(crate) fn parse_sequence_row(text: &str, prefix: &str) -> Option<u64> {
    let digits = text.strip_prefix(prefix)?;
    let number: u64 = digits.parse().ok()?;
    number
        .checked_sub(1)
        .filter(|_| !digits.starts_with(['0', '+']))
}

/// Returns the ascending rows of `parent` that its sample must contain, because refs favor them.
pub(crate) fn list_pinned_rows(relations: Relations, parent: EntityId) -> Vec<u64> {
    let entity = relations.get_entity(parent);
    let mut rows = Vec::new();
    for reference in relations.list_all_references() {
        let child = relations.get_entity(reference.child.entity);
        let kind = child
            .find_field(reference.child.name)
            .map(|field| &field.kind);
        let Some(FieldKind::Reference { zipf, hot, .. }) = kind else {
            continue;
        };
        if reference.parent.entity != parent {
            continue;
        }
        let target = entity.find_field(reference.parent.name);
        if let Some(FieldKind::Sequence { prefix }) = target.map(|field| &field.kind) {
            rows.extend(
                hot.iter()
                    .filter_map(|(text, _)| parse_sequence_row(text, prefix)),
            );
        }
        if *zipf > 0.0 {
            rows.extend(0..PINNED_RANKS.min(entity.rows.map_or(u64::MAX, |rows| rows as u64 / 4)));
        }
    }
    rows.retain(|row| *row < entity.get_generated_count());
    rows.stable_sort();
    rows.dedup();
    rows
}
