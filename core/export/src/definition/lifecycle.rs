//! The S3 lifecycle rules of a design: its `transition`, and an expiration for each entity's `ttl`.

use crate::code::object_writes::get_storage_class_name;
use crate::layout::{OutputSyntax, build_json};
use keyheat_engine::keys::TemplateSegment;
use keyheat_engine::plan::{StoredEntity, Workload};
use keyheat_messages::{Message, msg};
use keyheat_scenario::Literal;
use keyheat_scenario::quantity::DAY;

pub enum LifecycleAction {
    Expiration,
    /// The API name of the target storage class.
    Transition(&'static str),
}

pub struct LifecycleRule<'a> {
    pub id: String,
    pub prefix: &'a str,
    /// The age of an object, in whole days, at which `action` applies.
    pub day_count: f64,
    pub action: LifecycleAction,
}

/// Returns the constant text with which every key of `stored_entity` starts.
fn get_key_prefix(stored_entity: &StoredEntity) -> &str {
    match stored_entity.key_schema.pk.segments.first() {
        Some(TemplateSegment::Text(text)) => text,
        _ => "",
    }
}

/// Returns the rules of the bucket. Appends a note for each expiration that is omitted because it
/// could delete objects that must be kept longer, and for one that applies to the whole bucket.
pub fn list_lifecycle_rules<'a>(
    workload: &'a Workload,
    notes: &mut Vec<Message>,
) -> Vec<LifecycleRule<'a>> {
    let mut rules = Vec::new();
    if let Some((age, class)) =
        (workload.get_bucket().as_bucket()).and_then(|bucket| bucket.transition)
        && let Some(class_name) = get_storage_class_name(class)
    {
        rules.push(LifecycleRule {
            id: "transition".to_owned(),
            prefix: "",
            day_count: (age / DAY).ceil(),
            action: LifecycleAction::Transition(class_name),
        });
    }
    for stored_entity in workload.iter_base_entities() {
        let Some(ttl) = workload.ttls[stored_entity.entity] else {
            continue;
        };
        let prefix = get_key_prefix(stored_entity);
        let name = &stored_entity.population.sample.name;
        let conflict = workload.iter_base_entities().find(|other| {
            let other_prefix = get_key_prefix(other);
            workload.ttls[other.entity].is_none_or(|other_ttl| other_ttl > ttl)
                && (other_prefix.starts_with(prefix) || prefix.starts_with(other_prefix))
        });
        if let Some(other) = conflict {
            let other = &other.population.sample.name;
            notes.push(msg!(
                "export-lifecycle-conflict",
                entity = name,
                other = other
            ));
            continue;
        }
        notes
            .extend((prefix.is_empty()).then(|| msg!("export-lifecycle-no-prefix", entity = name)));
        rules.push(LifecycleRule {
            id: format!("expire-{name}"),
            prefix,
            day_count: (ttl.0 / DAY).ceil(),
            action: LifecycleAction::Expiration,
        });
    }
    rules
}

/// Builds `rule` as `PutBucketLifecycleConfiguration` takes it.
fn build_api_rule(rule: &LifecycleRule) -> Literal {
    let build_object = |key, value: Literal| Literal::from_entries(vec![(key, Some(value))]);
    let days = Literal::Number(rule.day_count);
    let (action, settings) = match rule.action {
        LifecycleAction::Expiration => ("Expiration", build_object("Days", days)),
        LifecycleAction::Transition(class) => {
            let members = vec![("Days", Some(days)), ("StorageClass", Some(class.into()))];
            (
                "Transitions",
                Literal::List(vec![Literal::from_entries(members)]),
            )
        }
    };
    Literal::from_entries(vec![
        ("ID", Some(rule.id.as_str().into())),
        ("Status", Some("Enabled".into())),
        ("Filter", Some(build_object("Prefix", rule.prefix.into()))),
        (action, Some(settings)),
    ])
}

/// Returns the notes of `list_lifecycle_rules`, and one with the bucket's lifecycle configuration.
pub fn describe_lifecycle_rules(workload: &Workload) -> Vec<Message> {
    let mut notes = Vec::new();
    let rules = list_lifecycle_rules(workload, &mut notes);
    if !rules.is_empty() {
        let rules = Literal::List(rules.iter().map(build_api_rule).collect());
        let configuration = Literal::from_entries(vec![("Rules", Some(rules))]);
        let json = build_json(&configuration).format_inline(OutputSyntax::Json);
        notes.push(msg!("export-lifecycle", configuration = json));
    }
    notes
}
