//! Infers refs and lookups among imported entities, from their column names and values.

use super::default_scenario::normalize_name;
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::shapes::RowSubset;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{Column, ColumnTable, ColumnType, Dictionary};
use keyheat_messages::{Message, msg, names};
use keyheat_scenario::schema::{self, Entry};
use keyheat_scenario::{GeneratorKind, Literal, ScenarioPath};
use std::cell::{OnceCell, RefCell};

/// The maximum number of a child's rows that are compared with the parents.
const MAX_COMPARED_ROWS: usize = 2000;
/// The fraction of a column's values that must be keys of the parent, if its name suggests the
/// parent and if it does not. Examples and exports omit some parents.
const MIN_NAMED_OVERLAP: f64 = 0.5;
const MIN_UNNAMED_OVERLAP: f64 = 0.95;
const MIN_UNNAMED_VALUES: usize = 3;
/// The fraction of the children that must agree with their parent. A copy may be stale.
const MIN_LOOKUP_AGREEMENT: f64 = 0.98;

/// The rows of one imported entity.
pub struct EntityRows<'a> {
    pub name: &'a str,
    pub table: &'a ColumnTable,
    /// The fields of the primary key; empty if it is not known.
    pub identity: &'a [String],
}

/// Pairs each of `subsets` with the entity that was built from it.
pub fn list_entity_rows<'a>(
    subsets: &'a [RowSubset],
    entities: &'a [ImportedEntity],
) -> Vec<EntityRows<'a>> {
    let pairs = subsets.iter().zip(entities);
    pairs
        .map(|(subset, entity)| EntityRows {
            name: &entity.name,
            table: &subset.table,
            identity: &entity.identity,
        })
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelationKind {
    Reference,
    /// The payload is the child's column that refers to the parent.
    Lookup(usize),
}

/// A column of `child` that takes its values from a column of `parent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InferredRelation {
    pub kind: RelationKind,
    pub child: usize,
    pub column: usize,
    pub parent: usize,
    pub parent_column: usize,
}

impl InferredRelation {
    /// Returns the properties that declare the relation, and the reason for the guess.
    pub fn build_entries(&self, entities: &[EntityRows]) -> (Vec<Entry>, Message) {
        let columns = &entities[self.child].table.columns;
        let parent = &entities[self.parent];
        let parent_field = &parent.table.columns[self.parent_column].name;
        let (kind, source, reason) = match self.kind {
            RelationKind::Reference => (
                GeneratorKind::Ref,
                schema::field::ENTITY.encode_entry(&parent.name.to_owned()),
                msg!("guess-ref"),
            ),
            RelationKind::Lookup(via) => (
                GeneratorKind::Lookup,
                schema::field::VIA.encode_entry(&columns[via].name),
                msg!("guess-lookup"),
            ),
        };
        let field = Some(parent_field).filter(|name| **name != columns[self.column].name);
        let kind = schema::field::KIND.encode_entry(&kind);
        (
            vec![
                kind,
                source,
                schema::field::FIELD.encode_optional_entry(field),
            ],
            reason,
        )
    }
}

/// A column that identifies the rows of its entity.
struct ParentKey<'a> {
    entity: usize,
    column: usize,
    values: &'a Column,
    /// The row of each value. A column without duplicates has one code per row.
    index: OnceCell<RefCell<Dictionary>>,
}

impl ParentKey<'_> {
    fn find_row(&self, text: &str) -> Option<usize> {
        let index = self.index.get_or_init(|| {
            let mut dictionary = Dictionary::default();
            for code in self.values.codes.iter() {
                dictionary.encode_value(self.values.texts.get(*code));
            }
            dictionary.into()
        });
        let code = index.borrow_mut().find_code(text)?;
        (code as usize)
            .checked_sub(1)
            .filter(|row| *row < self.values.codes.len())
    }
}

/// Returns the name of what an id identifies: `order` for `orderId`, and nothing for `id`.
pub fn find_id_stem(name: &str) -> Option<String> {
    let snake_name = names::to_snake_case(name, "");
    let (stem, suffix) = snake_name.rsplit_once('_').unwrap_or(("", &snake_name));
    ["id", "uuid", "key", "no", "code"]
        .contains(&suffix)
        .then(|| normalize_name(stem))
}

/// Whether `stem` is the singular or plural of `entity`.
pub fn names_entity(stem: &str, entity: &str) -> bool {
    let entity = normalize_name(entity);
    let is_plural = |singular: &str, suffix| entity.strip_suffix(suffix) == Some(singular);
    !stem.is_empty()
        && (["", "s", "es"]
            .into_iter()
            .any(|suffix| is_plural(stem, suffix))
            || stem
                .strip_suffix('y')
                .is_some_and(|root| is_plural(root, "ies")))
}

/// Returns how strongly `column` appears to be the id of `entity`, or `None` if it does not. Few
/// examples make any column unique, so its name and its part in the key decide.
fn score_parent_key(entity: &EntityRows, column: &Column) -> Option<u8> {
    if column.kind == ColumnType::Time || column.get_distinct_count() < column.codes.len() {
        return None;
    }
    let stem = find_id_stem(&column.name);
    let is_in_key = entity.identity.contains(&column.name);
    let is_named = stem
        .as_ref()
        .is_some_and(|stem| stem.is_empty() || names_entity(stem, entity.name));
    let is_abbreviated = stem.is_some_and(|stem| normalize_name(entity.name).starts_with(&stem))
        && (!names::to_snake_case(entity.name, "").contains('_')
            || entity.identity.last() == Some(&column.name));
    let score = 4 * u8::from(is_named)
        + 2 * u8::from(is_in_key && is_abbreviated)
        + u8::from(is_in_key && entity.identity.len() == 1);
    (score > 0).then_some(score)
}

fn list_parent_keys<'a>(entities: &[EntityRows<'a>]) -> Vec<ParentKey<'a>> {
    let mut scored_keys = Vec::new();
    for (index, entity) in entities.iter().enumerate() {
        let columns = entity.table.columns.iter().enumerate();
        let scored = columns.filter_map(|(column, values)| {
            Some((score_parent_key(entity, values)?, column, values))
        });
        if let Some((score, column, values)) = scored.rev().max_by_key(|(score, ..)| *score) {
            let key = ParentKey {
                entity: index,
                column,
                values,
                index: OnceCell::new(),
            };
            scored_keys.push((score, key));
        }
    }
    scored_keys.stable_sort_by_key(|(score, key)| {
        (std::cmp::Reverse(*score), entities[key.entity].name.len())
    });
    scored_keys.into_iter().map(|(_, key)| key).collect()
}

fn iter_compared_rows(column: &Column) -> impl Iterator<Item = (usize, &str)> {
    let row_count = column.codes.len();
    let rows = (0..row_count).step_by(row_count.div_ceil(MAX_COMPARED_ROWS).max(1));
    rows.filter_map(|row| Some((row, column.get_text(row)?)))
}

/// Returns the parent key that `column` refers to. A match by name precedes one by values alone.
fn find_parent_key<'a, 'b>(
    entities: &[EntityRows],
    column: &Column,
    keys: &'a [ParentKey<'b>],
) -> Option<&'a ParentKey<'b>> {
    let stem = find_id_stem(&column.name);
    let is_bare_id = stem.as_deref() == Some("");
    let is_named = |key: &ParentKey| {
        normalize_name(&column.name) == normalize_name(&key.values.name)
            || stem
                .as_ref()
                .is_some_and(|stem| names_entity(stem, entities[key.entity].name))
    };
    let has_overlap = |key: &ParentKey, min_fraction: f64| {
        let found = iter_compared_rows(column)
            .filter(|(_, text)| key.find_row(text).is_some())
            .count();
        found > 0 && found as f64 >= min_fraction * iter_compared_rows(column).count() as f64
    };
    // Small numbers occur in any id column.
    let is_distinctive = column.kind == ColumnType::Text
        && column.get_distinct_count() >= MIN_UNNAMED_VALUES
        && !column
            .texts
            .iter_values()
            .take(MIN_UNNAMED_VALUES)
            .any(|text| text.parse::<f64>().is_ok());
    let candidates = || {
        keys.iter()
            .filter(|_| !is_bare_id && column.kind != ColumnType::Time)
    };
    candidates()
        .find(|key| is_named(key) && has_overlap(key, MIN_NAMED_OVERLAP))
        .or_else(|| {
            candidates().find(|key| is_distinctive && has_overlap(key, MIN_UNNAMED_OVERLAP))
        })
}

/// Whether `copy` equals `source` on the parent that `via` refers to, for at least two values.
fn is_copy(copy: &Column, via: &Column, key: &ParentKey, source: &Column) -> bool {
    let pairs: Vec<(Option<&str>, Option<&str>)> = iter_compared_rows(via)
        .filter_map(|(row, text)| Some((copy.get_text(row), source.get_text(key.find_row(text)?))))
        .collect();
    let equal_pairs = || pairs.iter().filter(|(left, right)| left == right);
    equal_pairs().count() as f64 >= MIN_LOOKUP_AGREEMENT * pairs.len() as f64
        && equal_pairs().any(|pair| Some(pair) != equal_pairs().next())
}

fn has_ancestor(references: &[InferredRelation], child: usize, ancestor: usize) -> bool {
    let mut entities = vec![child];
    let mut next_index = 0;
    while let Some(entity) = entities.get(next_index).copied() {
        for reference in references
            .iter()
            .filter(|reference| reference.child == entity)
        {
            if !entities.contains(&reference.parent) {
                entities.push(reference.parent);
            }
        }
        next_index += 1;
    }
    entities.contains(&ancestor)
}

/// Returns the refs and lookups among `entities`, at most one for each column.
pub fn infer_relations(entities: &[EntityRows]) -> Vec<InferredRelation> {
    if entities.len() < 2 {
        return Vec::new();
    }
    let keys = list_parent_keys(entities);
    let mut references = Vec::new();
    for (child, entity) in entities.iter().enumerate() {
        for (column, values) in entity.table.columns.iter().enumerate() {
            // An entity's own key can only refer to a stronger one, so that refs have no cycle.
            let candidates = keys
                .iter()
                .take_while(|key| (key.entity, key.column) != (child, column))
                .count();
            references.extend(
                find_parent_key(entities, values, &keys[..candidates]).map(|key| {
                    InferredRelation {
                        kind: RelationKind::Reference,
                        child,
                        column,
                        parent: key.entity,
                        parent_column: key.column,
                    }
                }),
            );
        }
    }
    // The ref with the most values comes first, because it can determine the others.
    let get_values =
        |relation: &InferredRelation| &entities[relation.child].table.columns[relation.column];
    references.stable_sort_by_key(|reference| {
        std::cmp::Reverse(get_values(reference).get_distinct_count())
    });
    let mut relations: Vec<InferredRelation> = Vec::new();
    let is_taken = |relations: &[InferredRelation], child: usize, column: usize| {
        relations
            .iter()
            .any(|relation| (relation.child, relation.column) == (child, column))
    };
    for reference in &references {
        if is_taken(&relations, reference.child, reference.column) {
            continue;
        }
        relations.push(*reference);
        let key = keys.iter().find(|key| key.entity == reference.parent);
        let Some(key) =
            key.filter(|_| !has_ancestor(&references, reference.parent, reference.child))
        else {
            continue;
        };
        let (child, parent) = (&entities[reference.child], &entities[reference.parent]);
        for (column, copy) in child.table.columns.iter().enumerate() {
            let is_own_key = keys
                .iter()
                .any(|key| (key.entity, key.column) == (reference.child, column));
            if is_own_key
                || child.identity.contains(&copy.name)
                || is_taken(&relations, reference.child, column)
            {
                continue;
            }
            let name = normalize_name(&copy.name);
            let parent_column = parent.table.columns.iter().position(|source| {
                name.ends_with(&normalize_name(&source.name))
                    && is_copy(copy, get_values(reference), key, source)
            });
            relations.extend(parent_column.map(|parent_column| InferredRelation {
                kind: RelationKind::Lookup(reference.column),
                column,
                parent_column,
                ..*reference
            }));
        }
    }
    relations
}

/// Declares the inferred relations of `entities` that read their rows from files.
pub fn add_file_relations(draft: &mut ScenarioDraft, entities: &[EntityRows]) {
    for relation in infer_relations(entities) {
        let child = &entities[relation.child];
        let (entries, reason) = relation.build_entries(entities);
        let path = ScenarioPath::from_key(schema::root::ENTITY.key)
            .join(child.name)
            .join(schema::entity::RELATIONS.key)
            .join(&child.table.columns[relation.column].name);
        draft.set_guess(path, Literal::from_entries(entries), reason);
    }
}
