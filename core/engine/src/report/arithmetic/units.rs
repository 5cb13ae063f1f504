//! The arithmetic of the capacity units, or S3 requests, of one operation.

use super::{apply_factors, build_number, is_equal};
use crate::plan::{AccessPlan, Service, StoreDemand, Workload};
use crate::report::{Calculation, Operator, ValueFormat};
use keyheat_aws::dynamodb::{READ_UNIT_BYTES, WRITE_UNIT_BYTES};
use keyheat_messages::{Message, msg};

fn build_bytes(label: Message, bytes: f64) -> Calculation {
    Calculation::from_input(label, ValueFormat::Bytes, bytes)
}

/// Explains `units` as `size` divided by `unit_bytes`. The plan is a mean over items of different
/// sizes, or over pages, so the rounding is a separate term unless one ceiling gives `units`.
fn explain_rounding(
    size: Calculation,
    unit_bytes: f64,
    units: f64,
    remainder_label: Message,
) -> Calculation {
    let operands = vec![size, build_bytes(msg!("calculation-unit-size"), unit_bytes)];
    let divide =
        |label, operator| Calculation::new(label, ValueFormat::Number, operator, operands.clone());
    let rounded = divide(msg!("calculation-units"), Operator::CeilingQuotient);
    if is_equal(rounded.value, units) {
        return rounded;
    }
    let exact = divide(msg!("calculation-unrounded-units"), Operator::Quotient);
    let (operator, remainder) = match units - exact.value {
        remainder if remainder >= 0.0 => (Operator::Sum, build_number(remainder_label, remainder)),
        remainder => (
            Operator::Difference,
            build_number(msg!("calculation-not-read"), -remainder),
        ),
    };
    Calculation::new(
        msg!("calculation-units"),
        ValueFormat::Number,
        operator,
        vec![exact, remainder],
    )
}

fn explain_table_read(label: Message, step: &AccessPlan) -> Calculation {
    let plan = &step.plan;
    let (factor_label, factor) = match &step.access_pattern {
        pattern if pattern.transaction => (msg!("calculation-transaction"), 2.0),
        pattern if pattern.consistent => (Message::default(), 1.0),
        _ => (msg!("calculation-eventual"), 0.5),
    };
    let lookups = if plan.lookups.0 > 0.0 {
        plan.lookups.0
    } else {
        1.0
    };
    let size = vec![
        build_number(msg!("calculation-items-read"), plan.items_read.0 / lookups),
        build_bytes(
            msg!("calculation-item-size"),
            plan.bytes.0 / plan.items_read.0.max(f64::MIN_POSITIVE),
        ),
    ];
    let size = Calculation::new(
        msg!("calculation-bytes-read"),
        ValueFormat::Bytes,
        Operator::Product,
        size,
    );
    let remainder_label = match plan.items_fetched.0 > 0.0 && plan.fetch_units.0 == 0.0 {
        true => msg!("calculation-rounding-and-fetches"),
        false => msg!("calculation-read-rounding"),
    };
    let lookup_units = (plan.units.0 - plan.fetch_units.0) / factor / lookups;
    let units = explain_rounding(size, READ_UNIT_BYTES, lookup_units, remainder_label);
    let factors = vec![
        build_number(factor_label, factor),
        build_number(msg!("calculation-lookups"), lookups),
    ];
    if plan.fetch_units.0 == 0.0 {
        return apply_factors(label, units, factors);
    }
    let fetches = vec![
        build_number(msg!("calculation-items-fetched"), plan.items_fetched.0),
        build_number(
            msg!("calculation-units-each"),
            plan.fetch_units.0 / plan.items_fetched.0,
        ),
    ];
    let parts = vec![
        apply_factors(msg!("calculation-index-read"), units, factors),
        Calculation::new(
            msg!("calculation-fetches"),
            ValueFormat::Number,
            Operator::Product,
            fetches,
        ),
    ];
    Calculation::new(label, ValueFormat::Number, Operator::Sum, parts)
}

fn explain_store_write(
    workload: &Workload,
    step: &AccessPlan,
    demand: &StoreDemand,
) -> Calculation {
    let store = &workload.stores[demand.origin];
    let is_transaction = step
        .plan
        .write
        .as_ref()
        .is_some_and(|write| write.is_transaction);
    let factor = if is_transaction && !store.is_index() {
        2.0
    } else {
        1.0
    };
    let stored_entity = store.find_stored_entity(step.access_pattern.entity);
    let size = build_bytes(
        msg!("calculation-item-size"),
        stored_entity.map_or(0.0, |entity| entity.item_bytes.0),
    );
    let units = explain_rounding(
        size,
        WRITE_UNIT_BYTES,
        demand.units.0 / factor,
        msg!("calculation-write-rounding"),
    );
    let factors = vec![
        build_number(msg!("calculation-transaction"), factor),
        Calculation::from_input(
            msg!("calculation-write-fraction"),
            ValueFormat::Percent,
            demand.fraction.0,
        ),
    ];
    apply_factors(
        msg!(
            "calculation-write-to",
            store = workload.describe_store(demand.origin)
        ),
        units,
        factors,
    )
}

/// Gives the sum of `parts` the label `label`.
fn build_sum(label: Message, mut parts: Vec<Calculation>) -> Calculation {
    match parts.len() {
        1 => Calculation {
            label,
            ..parts.remove(0)
        },
        _ => Calculation::new(label, ValueFormat::Number, Operator::Sum, parts),
    }
}

fn explain_bucket_requests(label: Message, step: &AccessPlan) -> Calculation {
    let plan = &step.plan;
    let get_count = plan
        .athena_scan
        .map_or(plan.fetch_units.0, |scan| scan.files.0)
        .min(plan.units.0);
    let parts = vec![
        build_number(msg!("calculation-list-requests"), plan.units.0 - get_count),
        build_number(msg!("calculation-get-requests"), get_count),
    ];
    match get_count > 0.0 {
        true => build_sum(label, parts),
        false => build_number(label, plan.units.0),
    }
}

fn explain_step(label: Message, workload: &Workload, step: &AccessPlan) -> Calculation {
    match workload.service {
        Service::S3 => explain_bucket_requests(label, step),
        Service::DynamoDb if step.plan.write.is_none() => explain_table_read(label, step),
        Service::DynamoDb => {
            let demands = step
                .demands
                .iter()
                .filter(|demand| !workload.stores[demand.store].is_replica());
            build_sum(
                label,
                demands
                    .map(|demand| explain_store_write(workload, step, demand))
                    .collect(),
            )
        }
    }
}

pub(crate) fn explain_units(workload: &Workload, access_plan: &AccessPlan) -> Calculation {
    let name = &access_plan.access_pattern.name;
    let label = match workload.service {
        Service::DynamoDb => msg!("calculation-operation-units", name = name),
        Service::S3 => msg!("calculation-operation-requests", name = name),
    };
    let explain_repetitions = |(index, step): (usize, &AccessPlan)| {
        let entity = &workload
            .get_base_entity(step.access_pattern.entity)
            .population
            .sample
            .name;
        let label = msg!("calculation-step", n = index + 1, entity = entity);
        let once = explain_step(msg!("calculation-units-each"), workload, step);
        apply_factors(
            label,
            once,
            vec![build_number(
                msg!("calculation-repetitions"),
                step.repetitions,
            )],
        )
    };
    build_sum(
        label,
        access_plan
            .get_steps()
            .iter()
            .enumerate()
            .map(explain_repetitions)
            .collect(),
    )
}
