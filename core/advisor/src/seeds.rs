//! Generates the initial candidate designs (seeds) of the design search.

use super::difference::preserves_directories;
use super::fields::EntityFields;
use super::object_key::{ObjectKey, TimeGranularity};
use super::{DesignEvaluator, keys};
use keyheat_aws::s3::BUCKET_PREFIX_LIMITS;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::keys::KeySchema;
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::plan::Workload;
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::{
    BucketDesign, Design, FileBatching, KeyDefinition, OperationKind, ServiceDesign, TableDesign,
    quantity,
};

const MAX_SEEDS: usize = 12;
const OBJECT_KEY_COUNT: usize = 8;
/// A layout is skipped if its read request rate exceeds this multiple of the lowest rate among all
/// layouts, plus one partition's read limit.
const MAX_READ_RATE_RATIO: f64 = 10.0;

/// A partition key template, and a sort key template.
type KeyPair = (String, Option<String>);

/// Returns the high-cardinality fields that satisfy `is_available_to_reads`. If `current_key` is
/// `None`, also includes those that are not measures.
fn list_grouping_fields(fields: EntityFields, current_key: Option<&KeySchema>) -> Vec<FieldId> {
    let mut candidates = fields.list_high_cardinality_fields();
    candidates.retain(|field| {
        fields.is_available_to_reads(*field, current_key)
            || (current_key.is_none() && !fields.is_measure(*field))
    });
    candidates
}

/// Returns the keys for each read by descending rate, followed by generic keys. Never empty.
fn list_key_pairs(
    evaluator: &DesignEvaluator,
    entity: EntityId,
    current_key: Option<&KeySchema>,
) -> Vec<KeyPair> {
    let fields = EntityFields::new(evaluator, entity);
    let population = fields.population;
    let duration = evaluator.inputs.duration;
    let mut reads: Vec<_> = fields
        .iter_access_patterns()
        .filter(|access_pattern| access_pattern.op == OperationKind::Read)
        .collect();
    reads.stable_sort_by(|left, right| {
        right
            .rate
            .compute_mean_rate(duration)
            .total_cmp(&left.rate.compute_mean_rate(duration))
    });
    let id = fields.format_tiebreaker(current_key);
    let make_unique = |pk: String, sk: Option<&String>| {
        let sk = match (sk, &id) {
            (_, None) => sk.cloned(),
            (_, Some(id)) if pk == *id => None,
            (Some(sk), Some(id)) if sk != id => Some(format!("{sk}#{id}")),
            _ => id.clone(),
        };
        (pk, sk)
    };
    let clock = population
        .sample
        .clock
        .filter(|clock| !fields.is_mutable(*clock));
    let mut pairs = Vec::new();
    for read in reads {
        let Some(read_keys) = fields
            .choose_read_keys(read)
            .filter(|keys| !keys.is_mutable)
        else {
            continue;
        };
        // The parameters of a read may identify an item. A sort field does not: its values can
        // repeat, even if they are unique in the sample.
        if read_keys.sk.is_none() || fields.format_identity().is_none() {
            pairs.push((read_keys.pk.clone(), read_keys.sk.clone()));
        }
        pairs.push(make_unique(read_keys.pk, read_keys.sk.as_ref()));
        if let Some(clock) = clock.filter(|_| read.by.is_empty() && read.within.is_some()) {
            pairs.push(make_unique(
                keys::format_placeholder(population, clock, " | day"),
                read_keys.sk.as_ref(),
            ));
        }
    }
    // A random partition key is not computable for lookups, so only the item's identity is a
    // candidate.
    pairs.extend(fields.format_identity().map(|identity| (identity, None)));
    let time = clock.map(|clock| keys::format_sortable_placeholder(population, clock));
    for field in list_grouping_fields(fields, current_key)
        .into_iter()
        .take(2)
    {
        pairs.push(make_unique(
            keys::format_placeholder(population, field, ""),
            time.as_ref(),
        ));
    }
    if pairs.is_empty() {
        let pk = current_key.map_or_else(|| "ALL".to_owned(), |key| keys::format_template(&key.pk));
        pairs.push(make_unique(pk, time.as_ref()));
    }
    pairs
}

fn get_current_key(current: Option<&Workload>, entity: EntityId) -> Option<&KeySchema> {
    Some(&current?.get_base_entity(entity).key_schema)
}

fn list_table_seeds(evaluator: &DesignEvaluator, current: Option<&Workload>) -> Vec<Design> {
    let entities = &evaluator.inputs.entities;
    let pairs: Vec<Vec<KeyPair>> = (0..entities.len())
        .map(EntityId::new)
        .map(|entity| list_key_pairs(evaluator, entity, get_current_key(current, entity)))
        .collect();
    // Every entity uses the key pair at index 0, except `varied_entity`, which uses the pair at
    // index `rank`.
    let create_seed = |varied_entity: usize, rank: usize| {
        let is_shared = entities.len() > 1;
        let mut table = TableDesign::default();
        for (index, entity) in entities.iter().enumerate() {
            let (pk, sk) = pairs[index][if index == varied_entity { rank } else { 0 }].clone();
            let label = escape_braces(&entity.name.to_uppercase());
            let define_key = |template: String| KeyDefinition {
                entity: is_shared.then(|| entity.name.clone()),
                templates: vec![template],
            };
            table.pk.push(define_key(if is_shared {
                format!("{label}#{pk}")
            } else {
                pk
            }));
            table
                .sk
                .extend(sk.or(is_shared.then_some(label)).map(define_key));
        }
        Design::from_table("found", table)
    };
    let choices =
        (0..MAX_SEEDS).flat_map(|rank| (0..pairs.len()).map(move |entity| (entity, rank)));
    choices
        .filter(|(entity, rank)| *rank < pairs[*entity].len())
        .map(|(entity, rank)| create_seed(entity, rank))
        .collect()
}

/// Returns the arrangements of a grouping directory and a time directory, between the root and the
/// object name of `current_key`.
fn list_object_keys(
    evaluator: &DesignEvaluator,
    entity: EntityId,
    current_key: Option<&KeySchema>,
    is_batched: bool,
) -> [String; OBJECT_KEY_COUNT] {
    let fields = EntityFields::new(evaluator, entity);
    let population = fields.population;
    let mut layout = current_key
        .map(|key| ObjectKey::from_template(&key.pk))
        .unwrap_or_default();
    layout.uses_labels |= is_batched;
    let known_fields = fields
        .iter_reads()
        .flat_map(|read| fields.list_read_parameter_fields(read));
    let group = known_fields
        .chain(list_grouping_fields(fields, current_key))
        .find(|field| {
            !population.is_unique(*field) && !fields.is_time(*field) && !fields.is_mutable(*field)
        })
        .map(|field| layout.format_field_directory(population, field))
        .unwrap_or_default();
    let is_clock_usable = population.sample.clock.is_some_and(|clock| {
        !fields.is_mutable(clock)
            && (current_key.is_none() || fields.is_available_to_reads(clock, current_key))
    });
    let [month, day, hour] = [
        TimeGranularity::Month,
        TimeGranularity::Day,
        TimeGranularity::Hour,
    ]
    .map(|granularity| {
        layout
            .format_time_directories(population, granularity)
            .filter(|_| is_clock_usable)
            .unwrap_or_default()
    });
    let mut root = layout.format_root();
    if root.is_empty() && (current_key.is_none() || is_batched || evaluator.populations.len() > 1) {
        root = escape_braces(&population.sample.name) + "/";
    }
    let name = match current_key {
        None if !is_batched => fields.format_tiebreaker(None).unwrap_or_default(),
        _ => layout.get_name(is_batched).to_owned(),
    };
    [
        format!("{day}{group}"),
        format!("{group}{day}"),
        day,
        group,
        hour,
        month,
        layout.format_existing_time_directories(population),
        String::new(),
    ]
    .map(|directories| format!("{root}{directories}{name}"))
}

fn list_bucket_seeds(
    evaluator: &DesignEvaluator,
    bucket: &BucketDesign,
    current: Option<&Workload>,
) -> Vec<Design> {
    let entities = &evaluator.inputs.entities;
    let templates: Vec<[String; OBJECT_KEY_COUNT]> = (0..entities.len())
        .map(EntityId::new)
        .map(|entity| {
            list_object_keys(
                evaluator,
                entity,
                get_current_key(current, entity),
                bucket.files.is_some(),
            )
        })
        .collect();
    let create_seed = |choice: usize| {
        let keys = entities
            .iter()
            .zip(&templates)
            .map(|(entity, templates)| KeyDefinition {
                entity: (entities.len() > 1).then(|| entity.name.clone()),
                templates: vec![templates[choice].clone()],
            });
        Design::new(
            "found",
            ServiceDesign::Bucket(BucketDesign {
                key: keys.collect(),
                ..bucket.clone()
            }),
        )
    };
    let mut seeds: Vec<(Design, f64)> = Vec::new();
    // Without reads, no directory may be dropped, so the current layout may be the only valid seed.
    let current_layout = (current.is_some() && !evaluator.has_reads())
        .then(|| Design::new("found", ServiceDesign::Bucket(bucket.clone())));
    for seed in (0..OBJECT_KEY_COUNT).map(create_seed).chain(current_layout) {
        let Some(workload) = evaluator.plan_workload(&seed).filter(|workload| {
            current.is_none_or(|current| preserves_directories(evaluator, current, workload))
        }) else {
            continue;
        };
        let reads = workload
            .access_plans
            .iter()
            .filter(|line| line.access_pattern.op.is_read());
        seeds.push((
            seed,
            reads
                .map(|line| line.mean_rate.0 * line.plan.requests.0)
                .sum(),
        ));
    }
    // Exclude seeds above `max_rate`: no repair reduces their read cost sufficiently, and the
    // required partition count is slow to simulate.
    let min_rate = seeds
        .iter()
        .map(|(_, rate)| *rate)
        .fold(f64::INFINITY, f64::min);
    let max_rate = MAX_READ_RATE_RATIO * min_rate + BUCKET_PREFIX_LIMITS.read.0;
    seeds
        .into_iter()
        .filter(|(_, rate)| *rate <= max_rate)
        .map(|(seed, _)| seed)
        .collect()
}

/// Returns up to `MAX_SEEDS` distinct seeds. `current` is the user's design, and `workload` is its
/// plan, or `None` if that design is invalid.
pub(super) fn list_seeds(
    evaluator: &DesignEvaluator,
    current: Option<&Design>,
    workload: Option<&Workload>,
) -> Vec<Design> {
    let has_queries = evaluator
        .inputs
        .access_patterns
        .iter()
        .any(|access_pattern| access_pattern.op == OperationKind::Athena);
    let batched = BucketDesign {
        files: Some(FileBatching {
            interval_seconds: quantity::HOUR,
            writer_count: 1.0,
        }),
        ..BucketDesign::default()
    };
    let candidates = match current
        .and_then(Design::as_bucket)
        .or(has_queries.then_some(&batched))
    {
        Some(bucket) => list_bucket_seeds(evaluator, bucket, workload),
        None => list_table_seeds(evaluator, workload),
    };
    let mut seeds = Vec::new();
    for seed in candidates {
        if seeds.len() < MAX_SEEDS && !seeds.contains(&seed) {
            seeds.push(seed);
        }
    }
    seeds
}
