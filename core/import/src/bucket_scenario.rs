//! Builds the scenario of an S3 bucket from its listing or inventory, and its request log.

use super::context::{ImportContext, RowSet};
use super::default_scenario::normalize_name;
use super::draft::ScenarioDraft;
use super::entities::{self, ImportedEntity};
use super::formats::logs::RequestType;
use super::prompts::ImportError;
use super::request_log::{self, RequestLog};
use super::selection::ImportSelection;
use super::shapes::{self, RowSubset};
use super::traffic::GUESSED_RATE;
use super::{ImportedScenario, address, join};
use keyheat_engine::data::{Column, ColumnTable, split};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{
    BucketDesign, Design, KeyDefinition, MatchPattern, PatternSegment, ScenarioPath, ServiceDesign,
    StorageClass,
};

const GUESSED_OBJECT_SIZE: &str = "1MB";
/// The values of `StorageClass` in S3's API.
const CLASS_NAMES: [(&str, StorageClass); 8] = [
    ("STANDARD", StorageClass::Standard),
    ("INTELLIGENT_TIERING", StorageClass::IntelligentTiering),
    ("STANDARD_IA", StorageClass::StandardIa),
    ("ONEZONE_IA", StorageClass::OneZoneIa),
    ("GLACIER_IR", StorageClass::GlacierInstant),
    ("GLACIER", StorageClass::GlacierFlexible),
    ("DEEP_ARCHIVE", StorageClass::DeepArchive),
    ("EXPRESS_ONEZONE", StorageClass::Express),
];

/// Sets a guessed `size` for the entity of `subset` if its rows have no `size` column.
fn guess_object_size(draft: &mut ScenarioDraft, subset: &RowSubset) {
    if subset.table.find_column("size").is_none() {
        draft.set_guess(
            ScenarioPath::from_key(schema::root::ENTITY.key)
                .join(&subset.name)
                .join(schema::entity::SIZE.key),
            GUESSED_OBJECT_SIZE,
            msg!("guess-size"),
        );
    }
}

/// Starts the run in the hour of the newest object, so that new objects go to the newest prefix. The
/// exact time is omitted, because a link keeps `start`.
fn set_start_time(draft: &mut ScenarioDraft, subsets: &[RowSubset]) {
    const HOUR_MS: i64 = 3_600_000;
    let get_newest_time = |subset: &RowSubset| {
        let clock = &subset.table.columns[subset.table.infer_clock_column()?];
        Some(clock.compute_time_range()?.1)
    };
    if let Some(ms) = subsets.iter().filter_map(get_newest_time).max() {
        let edit = schema::root::START
            .build_edit(&ScenarioPath::default(), &(ms - ms.rem_euclid(HOUR_MS)));
        draft.document.apply_edit(&edit);
    }
}

fn sum_object_bytes(table: &ColumnTable) -> f64 {
    let Some(sizes) = table.find_column("size").map(|index| &table.columns[index]) else {
        return 0.0;
    };
    let get_weighted_bytes = |row: usize| {
        Some(
            sizes.get_text(row)?.parse::<f64>().ok()?
                * table.weights.as_ref().map_or(1.0, |weights| weights[row]),
        )
    };
    (0..table.row_count).filter_map(get_weighted_bytes).sum()
}

fn parse_storage_class(name: &str) -> Option<StorageClass> {
    CLASS_NAMES
        .iter()
        .find(|(class_name, _)| class_name.eq_ignore_ascii_case(name))
        .map(|(_, class)| *class)
}

fn find_storage_class_column(table: &ColumnTable) -> Option<&Column> {
    table
        .columns
        .iter()
        .find(|column| normalize_name(&column.name) == "storageclass")
}

/// Returns the storage class with the most objects in `selection`. The class also applies to logged
/// requests, so archive classes are excluded if `selection.log` is set.
fn select_default_storage_class(selection: &ImportSelection) -> StorageClass {
    let mut object_counts: Vec<_> = StorageClass::ALL.iter().map(|class| (*class, 0)).collect();
    for column in selection
        .stored
        .iter()
        .filter_map(|row_set| find_storage_class_column(&row_set.table))
    {
        for (name, count) in column
            .texts
            .iter_values()
            .zip(&column.count_rows_by_code()[1..])
        {
            object_counts[parse_storage_class(name).unwrap_or_default() as usize].1 += count;
        }
    }
    let usable = object_counts
        .into_iter()
        .filter(|(class, _)| selection.log.is_none() || !class.is_archive());
    usable
        .rev()
        .max_by_key(|(_, count)| *count)
        .map(|(class, _)| class)
        .unwrap_or_default()
}

fn create_equality_pattern(field: &str, value: &str) -> MatchPattern {
    MatchPattern {
        segments: vec![PatternSegment::Text(value.to_owned())],
        ..MatchPattern::new(field)
    }
}

/// The entities of the stored objects. Objects outside `default_class` are assigned to separate
/// entities.
struct StoredObjects {
    default_class: StorageClass,
    entities: Vec<ImportedEntity>,
    subsets: Vec<RowSubset>,
    entity_classes: Vec<(String, StorageClass)>,
}

impl StoredObjects {
    /// Returns the storage classes in `table` other than `default_class`, each with the pattern
    /// that matches its objects.
    fn find_non_default_classes(
        &self,
        draft: &mut ScenarioDraft,
        table: &ColumnTable,
    ) -> Vec<(StorageClass, MatchPattern)> {
        let Some(column) = find_storage_class_column(table) else {
            return Vec::new();
        };
        let mut classes = Vec::new();
        for name in column.texts.iter_values().take(2 * CLASS_NAMES.len()) {
            draft.preview.extend(
                parse_storage_class(name)
                    .is_none()
                    .then(|| msg!("class-unknown", value = name)),
            );
            let class = parse_storage_class(name).unwrap_or_default();
            classes.extend(
                (class != self.default_class)
                    .then(|| (class, create_equality_pattern(&column.name, name))),
            );
        }
        classes
    }

    fn add_row_set(
        &mut self,
        draft: &mut ScenarioDraft,
        row_set: &RowSet,
        scale: Option<f64>,
    ) -> Result<(), ImportError> {
        let missing_key_error = || {
            msg!(
                "items-lack-key",
                file = address::abbreviate_address(&row_set.address),
                key = "Key"
            )
        };
        let key = &row_set.table.columns[row_set
            .table
            .find_column("key")
            .ok_or_else(missing_key_error)?];
        draft.add_table_preview(&row_set.address, &row_set.table);
        let bytes = sum_object_bytes(&row_set.table);
        draft.preview.extend(
            (bytes > 0.0).then(|| msg!("read-objects", bytes = formatting::format_bytes(bytes))),
        );
        let classes = self.find_non_default_classes(draft, &row_set.table);
        let class_filters: Vec<(&str, &MatchPattern)> = classes
            .iter()
            .map(|(class, pattern)| (class.as_str(), pattern))
            .collect();
        let mut subsets =
            shapes::split_objects_by_key_shape(&row_set.table, key, "object", &class_filters)?;
        let mut entities = join::add_subset_entities(
            draft,
            row_set,
            &mut subsets,
            [std::slice::from_ref(&key.name), &[]],
        )?;
        for subset in &subsets {
            guess_object_size(draft, subset);
            let class = classes
                .iter()
                .find(|(_, pattern)| subset.patterns.contains(pattern));
            self.entity_classes
                .extend(class.map(|(class, _)| (subset.name.clone(), *class)));
        }
        join::scale_entity_counts(
            draft,
            &mut entities,
            scale.map(|scale| scale * row_set.table.get_input_row_count().0),
        );
        join::describe_entities(draft, &subsets);
        self.entities.extend(entities);
        self.subsets.extend(subsets);
        Ok(())
    }
}

/// Adds one entity for each key pattern in `log`, and one for list requests.
fn add_request_entities(
    draft: &mut ScenarioDraft,
    log: &RowSet,
    stored: &[ImportedEntity],
) -> Result<Vec<ImportedEntity>, ImportError> {
    let requests = RequestLog::new(log);
    let mut subsets = match log.table.find_column("key") {
        Some(index) => shapes::split_objects_by_key_shape(
            &log.table,
            &log.table.columns[index],
            "request",
            &[],
        )?,
        None => Vec::new(),
    };
    let keyed_subset_count = subsets.len();
    if !requests.select_rows(RequestType::List).is_empty() {
        let patterns = vec![create_equality_pattern(
            requests.columns.request_type,
            RequestType::List.as_str(),
        )];
        subsets.push(RowSubset {
            name: "prefix".to_owned(),
            table: split::select_rows(&log.table, &patterns, &[])?,
            patterns,
        });
    }
    let entities = request_log::add_log_entities(
        draft,
        log,
        &mut subsets,
        [&["key".to_owned()], &[]],
        stored,
    )?;
    let (keyed_subsets, listings) = subsets.split_at(keyed_subset_count);
    keyed_subsets
        .iter()
        .for_each(|subset| guess_object_size(draft, subset));
    // A list request stores no object, so its entity has a nominal size.
    listings.iter().for_each(|subset| {
        draft.set_value(
            ScenarioPath::from_key(schema::root::ENTITY.key)
                .join(&subset.name)
                .join(schema::entity::SIZE.key),
            "1B",
        )
    });
    Ok(entities)
}

pub fn build_scenario(
    mut draft: ScenarioDraft,
    context: &ImportContext,
    selection: &ImportSelection,
) -> Result<ImportedScenario, ImportError> {
    let class = select_default_storage_class(selection);
    let mut stored = StoredObjects {
        default_class: class,
        entities: Vec::new(),
        subsets: Vec::new(),
        entity_classes: Vec::new(),
    };
    let scale = context.manifests.iter().find_map(|manifest| manifest.scale);
    selection
        .stored
        .iter()
        .try_for_each(|row_set| stored.add_row_set(&mut draft, row_set, scale))?;
    let mut entities = stored.entities;
    match &selection.log {
        Some(log) => {
            let log_entities = add_request_entities(&mut draft, log, &entities)?;
            entities.extend(log_entities);
        }
        None => join::add_write_traffic(&mut draft, &entities, &stored.subsets, GUESSED_RATE)?,
    }
    set_start_time(&mut draft, &stored.subsets);
    entities
        .iter_mut()
        .for_each(|entity| entity.keys[0].0 = "key".to_owned());
    let key = entities::build_key_definitions(
        &KeyDefinition::build_shared_definitions("key"),
        &entities.iter().collect::<Vec<_>>(),
        entities.len(),
    );
    let bucket = BucketDesign {
        key,
        class,
        entity_classes: stored.entity_classes,
        ..BucketDesign::default()
    };
    draft.add_design(&Design::new("current", ServiceDesign::Bucket(bucket)));
    draft.into_imported_scenario()
}
