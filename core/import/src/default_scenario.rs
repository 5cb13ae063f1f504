//! Builds a default scenario for plain rows, which have no key or traffic information.

use super::ImportedScenario;
use super::draft::ScenarioDraft;
use super::prompts::{ImportError, PromptAnswers};
use super::relations::{self, EntityRows};
use super::sniff::get_base_name;
use super::traffic::{self, GUESSED_RATE};
use keyheat_engine::data::times::TimeFormat;
use keyheat_engine::data::{Column, ColumnTable, ColumnType, SAMPLE_WEIGHT};
use keyheat_engine::keys::syntax::quote_field;
use keyheat_messages::msg;
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::schema;
use keyheat_scenario::{Design, KeyDefinition, ScenarioDocument, ScenarioPath, TableDesign};

pub const PARTITION_KEY_NAMES: [&str; 3] = ["pk", "partitionkey", "hashkey"];
pub const SORT_KEY_NAMES: [&str; 3] = ["sk", "sortkey", "rangekey"];

/// Returns `name` in lower case without punctuation, such as `gsi1pk` for `GSI1-PK`.
pub fn normalize_name(name: &str) -> String {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether `names` are the columns of an S3 object list.
pub fn is_object_list<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    let names: Vec<String> = names.map(normalize_name).collect();
    let has_prefix = |prefix: &str| names.iter().any(|name| name.starts_with(prefix));
    names.iter().any(|name| name == "key") && (has_prefix("bucket") || has_prefix("lastmodified"))
}

/// Whether the column `names` include an object key or a conventional partition key name.
pub fn has_key_columns(names: &[String]) -> bool {
    is_object_list(names.iter().map(String::as_str))
        || names
            .iter()
            .any(|name| PARTITION_KEY_NAMES.contains(&normalize_name(name).as_str()))
}

/// Returns a document with one entity, `item`, that reads `file`.
pub fn create_file_document(file: &str) -> ScenarioDocument {
    let mut draft = ScenarioDraft::new(get_base_name(file), PromptAnswers(&[]));
    draft.set_value(
        ScenarioPath::from_key(schema::root::ENTITY.key)
            .join("item")
            .join(schema::entity::FILE.key),
        file,
    );
    draft.document
}

/// Whether `times` sort chronologically as text: they are in ISO 8601 form, of equal length and
/// without offsets.
fn is_sortable_as_text(times: &Column) -> bool {
    let is_iso = matches!(times.style.time_format, TimeFormat::Iso(_));
    let width = times.texts.iter_lengths().next();
    is_iso
        && !times.style.time_format.as_pattern().contains("%:z")
        && times
            .texts
            .iter_lengths()
            .all(|length| Some(length) == width)
}

/// Returns initial key templates for `table`. The partition key is the non-unique column with the
/// highest cardinality, and the sort key is the timestamp and an id.
fn propose_key_templates(table: &ColumnTable) -> (String, Option<String>) {
    let is_short = |column: &&Column| column.texts.iter_lengths().all(|length| length <= 512);
    let complete_columns = || {
        table
            .columns
            .iter()
            .filter(|column| column.kind != ColumnType::Time && !column.codes.contains(&0))
    };
    let complete_columns: Vec<&Column> = complete_columns()
        .filter(is_short)
        .filter(|column| column.name != SAMPLE_WEIGHT)
        .collect();
    let unique = complete_columns
        .iter()
        .find(|column| column.get_distinct_count() == table.row_count);
    let repeating = complete_columns
        .iter()
        .filter(|column| column.get_distinct_count() < table.row_count);
    let group = repeating
        .rev()
        .max_by_key(|column| (column.kind == ColumnType::Text, column.get_distinct_count()));
    let format_placeholder =
        |name: &str, function: &str| format!("{{{}{function}}}", quote_field(name));
    let id = unique.map_or("{uuid()}".to_owned(), |column| {
        format_placeholder(&column.name, "")
    });
    let clock = table
        .infer_clock_column()
        .map(|clock| &table.columns[clock]);
    match (
        group,
        clock.filter(|clock| (0..table.row_count).all(|row| clock.get_time_ms(row).is_some())),
    ) {
        (Some(group), Some(clock)) => (
            format_placeholder(&group.name, ""),
            Some(format!(
                "{}#{id}",
                format_placeholder(
                    &clock.name,
                    if is_sortable_as_text(clock) {
                        ""
                    } else {
                        " | iso"
                    }
                )
            )),
        ),
        (Some(group), None) => (format_placeholder(&group.name, ""), Some(id)),
        (None, _) => (id, None),
    }
}

/// Builds a scenario with one entity for each of `tables`, constant-rate inserts or a replay, and
/// an initial design.
pub(super) fn build_scenario(
    mut draft: ScenarioDraft,
    tables: Vec<(String, ColumnTable)>,
) -> Result<ImportedScenario, ImportError> {
    let table_count = tables.len();
    let mut names = Vec::new();
    let mut entity_tables = Vec::new();
    let mut design = TableDesign::default();
    for (file, source_table) in tables {
        let base = if table_count == 1 {
            "item"
        } else {
            get_base_name(&file).split('.').next().unwrap_or_default()
        };
        let name = generate_unique_name(base, |name| {
            name.is_empty() || names.iter().any(|existing| existing == name)
        });
        let entity = ScenarioPath::from_key(schema::root::ENTITY.key).join(&name);
        let mut table = source_table.merge_equal_numbers(&|_| false);
        draft.set_value(entity.join(schema::entity::FILE.key), file.as_str());
        draft.resolve_ambiguous_dates(&entity, &mut table)?;
        draft.add_table_preview(&file, &table);
        let (pk, sk) = propose_key_templates(&table);
        if table_count == 1 {
            (design.pk, design.sk) = (
                KeyDefinition::build_shared_definitions(&pk),
                sk.map_or(Vec::new(), |sk| {
                    KeyDefinition::build_shared_definitions(&sk)
                }),
            );
        } else {
            let create_key = |template: String| KeyDefinition {
                entity: Some(name.clone()),
                templates: vec![template],
            };
            design.pk.push(create_key(format!(
                "{}#{pk}",
                keyheat_engine::keys::syntax::escape_braces(&name.to_uppercase())
            )));
            design.sk.push(create_key(sk.unwrap_or("{'-'}".to_owned())));
        }
        match traffic::is_replay_requested(&draft) {
            true => traffic::add_replay_access_patterns(&mut draft, &[(&name, &table)])?,
            false => {
                traffic::add_guessed_inserts(&mut draft, &name, GUESSED_RATE / table_count as f64)
            }
        }
        draft.tables.push((file, source_table));
        names.push(name);
        entity_tables.push(table);
    }
    let entities = names.iter().zip(&entity_tables);
    let entities = entities.map(|(name, table)| EntityRows {
        name,
        table,
        identity: &[],
    });
    relations::add_file_relations(&mut draft, &entities.collect::<Vec<_>>());
    draft.add_design(&Design::from_table("design 1", design));
    draft.mark_guess(
        ScenarioPath::from_dotted("design.0.pk"),
        msg!("guess-first-key"),
    );
    draft.into_imported_scenario()
}
