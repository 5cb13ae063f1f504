//! Says which access patterns each key of a design serves, and why. It reads the plan of the
//! design, so it describes the requests that are priced and exported.

use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::{AccessPlan, ApiOperation, RequestKind, Store, StoredEntity, Workload};
use keyheat_engine::units::{FieldId, StoreId};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Capacity, Design, OperationKind, Projection, TableClass};
use serde::{Deserialize, Serialize};

/// A table or an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoreExplanation {
    pub name: String,
    pub is_index: bool,
    /// The projection, the condition, the capacity and the lock.
    pub summary: Vec<Message>,
    pub keys: Vec<KeyExplanation>,
}

/// The key of one entity in one store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyExplanation {
    pub entity: String,
    pub pk: String,
    pub sk: Option<String>,
    pub uses: Vec<KeyUse>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyUse {
    pub access_pattern: String,
    pub reasons: Vec<Message>,
}

fn quote_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut quoted: Vec<String> = Vec::new();
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        if !quoted.contains(&name) {
            quoted.push(name);
        }
    }
    quoted.join(", ")
}

fn quote_fields(entity: &StoredEntity, fields: impl Iterator<Item = FieldId>) -> String {
    quote_names(fields.map(|field| entity.population.get_field_name(field)))
}

/// Explains the key condition of a Query.
fn explain_key_condition(entity: &StoredEntity, step: &AccessPlan) -> Vec<Message> {
    let (keys, plan) = (&entity.key_schema, &step.plan);
    let known = keys.pk.iter_placeholders().filter_map(|it| it.field);
    let known = quote_fields(
        entity,
        known.filter(|it| plan.lookup.parameter_fields.contains(it)),
    );
    let mut reasons = vec![match known.is_empty() {
        true => msg!("why-one-collection"),
        false => msg!("why-partition-key", fields = known),
    }];
    if plan.lookups.0 > 1.0 {
        reasons.push(msg!(
            "why-lookups",
            n = (plan.lookups.0 * 10.0).round() / 10.0
        ));
    }
    let sort_parts = keys.sk.iter().flat_map(KeyTemplate::iter_placeholders);
    let prefix = sort_parts.take(plan.lookup.fixed_sort_count);
    let prefix = quote_fields(entity, prefix.filter_map(|it| it.field));
    if !prefix.is_empty() {
        reasons.push(msg!("why-sort-prefix", fields = prefix));
    }
    if plan.request.range.is_some() {
        reasons.push(msg!("why-range"));
    }
    if !keys.conditions.is_empty() || entity.statistics.stored_fraction.0 < 0.9 {
        reasons.push(msg!("why-sparse"));
    }
    if let Some(order) = &step.access_pattern.order {
        let field = &order.field;
        reasons.push(
            match (plan.lookup.key_order_field, step.access_pattern.limit) {
                (None, _) => msg!("why-client-sort", field = field),
                (Some(_), None) => msg!("why-order", field = field),
                (Some(_), Some(limit)) => msg!("why-order-limit", field = field, n = limit),
            },
        );
    }
    reasons
}

fn explain_step(entity: &StoredEntity, step: &AccessPlan) -> Vec<Message> {
    let plan = &step.plan;
    let key_fields = entity.key_schema.iter_placeholders();
    let key_fields = quote_fields(entity, key_fields.filter_map(|it| it.field));
    let mut reasons = match plan.method {
        ApiOperation::Get => vec![msg!("why-get")],
        ApiOperation::Query => explain_key_condition(entity, step),
        ApiOperation::Scan => vec![msg!("why-scan")],
        _ => match step.access_pattern.op {
            OperationKind::Update | OperationKind::Delete => {
                vec![msg!("why-addressed", fields = key_fields)]
            }
            _ if entity.statistics.overwritten_count > 0 => vec![msg!("why-not-unique")],
            _ => vec![msg!("why-unique")],
        },
    };
    let filtered = plan
        .request
        .iter_predicates()
        .filter_map(|it| it.get_field());
    let filtered = quote_fields(entity, filtered);
    if !filtered.is_empty() {
        reasons.push(msg!("why-filter", fields = filtered));
    }
    if plan.items_fetched.0 > 0.0 {
        reasons.push(msg!("why-fetch"));
    } else if entity.projected.is_some() {
        reasons.push(msg!("why-covered"));
    }
    reasons
}

/// Returns the use of the key of `entity` in `store` by `access_plan`, if it has one.
fn explain_use(
    workload: &Workload,
    store: StoreId,
    entity: &StoredEntity,
    access_plan: &AccessPlan,
) -> Option<KeyUse> {
    let uses_key = |step: &AccessPlan| {
        let pattern = &step.access_pattern;
        pattern.entity == entity.entity
            && match pattern.op.is_read() {
                true => step.plan.store == store,
                false => !workload.stores[store].is_index(),
            }
    };
    let position = access_plan.get_steps().iter().position(uses_key)?;
    let mut reasons = explain_step(entity, &access_plan.get_steps()[position]);
    let shared = access_plan.requests.iter().find(|request| {
        matches!(request.kind, RequestKind::Collection(_))
            && request.steps.iter().any(|step| step.index() == position)
    });
    if let Some(request) = shared {
        let entities = request
            .steps
            .iter()
            .map(|it| access_plan.get_step(*it).access_pattern.entity);
        let others = entities.filter(|other| *other != entity.entity);
        let names = others.map(|it| workload.get_base_entity(it).population.sample.name.as_str());
        reasons.retain(|reason| *reason != msg!("why-get"));
        reasons.insert(0, msg!("why-adjacent", entities = quote_names(names)));
    }
    Some(KeyUse {
        access_pattern: access_plan.access_pattern.name.clone(),
        reasons,
    })
}

fn summarize_store(design: &Design, id: StoreId, store: &Store) -> Vec<Message> {
    let mut summary = Vec::new();
    let index = design.find_index(id);
    let table = design.find_table(id).filter(|_| index.is_none());
    if index.is_some_and(|it| it.locked) || table.is_some_and(|it| it.locked) {
        summary.push(msg!("store-locked"));
    }
    if let Some(index) = index {
        summary.push(match &index.project {
            Projection::All => msg!("store-projects-all"),
            Projection::Keys => msg!("store-projects-keys"),
            Projection::Fields(names) => {
                let fields = quote_names(names.iter().map(String::as_str));
                msg!("store-projects-fields", fields = fields)
            }
        });
        for (field, value) in &index.when {
            summary.push(msg!("store-sparse", field = field, value = value));
        }
    }
    summary.extend(store.get_capacity().map(|capacity| match capacity {
        Capacity::OnDemand { .. } => msg!("store-on-demand"),
        Capacity::Provisioned { units, autoscale } => match autoscale {
            None => msg!("store-provisioned", read = units[0], write = units[1]),
            Some(_) => msg!("store-auto-scaling", read = units[0], write = units[1]),
        },
    }));
    if table.is_some_and(|table| table.class == TableClass::InfrequentAccess) {
        summary.push(msg!("store-infrequent-access"));
    }
    summary
}

pub(super) fn explain_stores(design: &Design, workload: &Workload) -> Vec<StoreExplanation> {
    let explain_store = |id: StoreId| {
        let store = &workload.stores[id];
        let explain_key = |entity: &StoredEntity| {
            let plans = workload.access_plans.iter();
            KeyExplanation {
                entity: entity.population.sample.name.clone(),
                pk: entity.key_schema.pk.to_source(),
                sk: entity.key_schema.sk.as_ref().map(KeyTemplate::to_source),
                uses: Vec::from_iter(plans.filter_map(|it| explain_use(workload, id, entity, it))),
            }
        };
        StoreExplanation {
            name: workload.format_store_label(id),
            is_index: store.is_index(),
            summary: summarize_store(design, id, store),
            keys: store.stored_entities.iter().map(explain_key).collect(),
        }
    };
    workload.iter_home_store_ids().map(explain_store).collect()
}
