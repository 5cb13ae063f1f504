//! The arithmetic of each line of the monthly cost.

use super::build_number;
use crate::assess::{
    Assessment, AssessmentInput, BucketUsage, MONTH_SECONDS, PricedQuantity, TablePricer,
};
use crate::plan::{Access, AccessPlan};
use crate::report::{Calculation, Figure, Operator, ValueFormat};
use keyheat_aws::{HOURS_PER_MONTH, PriceKey};
use keyheat_messages::{Message, msg};
use keyheat_scenario::quantity::GB;
use keyheat_scenario::{StorageClass, TableClass};
use keyheat_units::{Dollars, StoreId};

fn build_dollars(label: Message, operator: Operator, operands: Vec<Calculation>) -> Calculation {
    Calculation::new(label, ValueFormat::Dollars, operator, operands)
}

fn build_amount(label: Message, dollars: Dollars) -> Calculation {
    Calculation::from_input(label, ValueFormat::Dollars, dollars.0)
}

fn build_price(label: Message, price: Dollars) -> Calculation {
    Calculation::from_input(label, ValueFormat::Price, price.0)
}

fn build_month_seconds() -> Calculation {
    build_number(msg!("calculation-month-seconds"), MONTH_SECONDS)
}

fn build_mean_rate(access_plan: &AccessPlan) -> Calculation {
    let rate = if access_plan.load_row_count.is_some() {
        0.0
    } else {
        access_plan.mean_rate.0
    };
    Calculation::from_input(msg!("calculation-mean-rate"), ValueFormat::Rate, rate)
}

fn explain_gigabytes(size: Calculation) -> Calculation {
    let operands = vec![
        size,
        Calculation::from_input(msg!("calculation-unit-size"), ValueFormat::Bytes, GB),
    ];
    Calculation::new(
        msg!("calculation-gigabytes"),
        ValueFormat::Number,
        Operator::Quotient,
        operands,
    )
}

/// `class` and `provisioned` replace the settings of the store's table.
fn explain_store(
    pricer: &TablePricer,
    store_id: StoreId,
    class: Option<TableClass>,
    provisioned: Option<bool>,
) -> Calculation {
    let store = &pricer.workload.stores[store_id];
    let class = class.unwrap_or(pricer.get_class(store_id));
    let explain_throughput = |access: Access| {
        let charge = pricer.get_throughput_charge(store_id, access, class, provisioned)?;
        let units = crate::assess::findings::get_units_label(access);
        let operands = match charge.is_provisioned {
            true => vec![
                build_number(
                    msg!("calculation-provisioned", units = units),
                    charge.units.0,
                ),
                build_number(msg!("calculation-month-hours"), HOURS_PER_MONTH),
                build_price(
                    msg!("calculation-hour-price"),
                    charge.prices.capacity_unit / HOURS_PER_MONTH,
                ),
            ],
            false => vec![
                build_number(msg!("calculation-consumed", units = units), charge.units.0),
                build_month_seconds(),
                build_price(msg!("calculation-unit-price"), charge.prices.request_unit),
            ],
        };
        let label = match access {
            Access::Read => msg!("calculation-reads"),
            Access::Write => msg!("calculation-writes"),
        };
        (charge.units.0 > 0.0).then(|| build_dollars(label, Operator::Product, operands))
    };
    let explain_throttled_load = |access: Access| {
        let charge = pricer.get_throughput_charge(store_id, access, class, provisioned)?;
        let units = crate::assess::findings::get_units_label(access);
        let load = charge.throttled_units.0;
        let operands = vec![
            build_number(msg!("calculation-throttled-units", units = units), load),
            build_month_seconds(),
            build_price(msg!("calculation-unit-price"), charge.prices.request_unit),
        ];
        let label = msg!("calculation-unprovisioned");
        (load > 0.0).then(|| build_dollars(label, Operator::Product, operands))
    };
    let item_count = store.get_item_count().0;
    let item_bytes = store.get_billed_bytes().0 / item_count.max(f64::MIN_POSITIVE);
    let size = vec![
        build_number(msg!("column-items"), item_count),
        Calculation::from_input(
            msg!("calculation-billed-size"),
            ValueFormat::Bytes,
            item_bytes,
        ),
    ];
    let size = Calculation::new(
        msg!("calculation-stored-bytes"),
        ValueFormat::Bytes,
        Operator::Product,
        size,
    );
    let price = build_price(
        msg!("calculation-gb-price"),
        pricer.get_storage_price(store_id, class),
    );
    let storage = build_dollars(
        msg!("column-storage"),
        Operator::Product,
        vec![explain_gigabytes(size), price],
    );
    let parts = Access::BOTH
        .into_iter()
        .filter_map(explain_throughput)
        .chain(Access::BOTH.into_iter().filter_map(explain_throttled_load))
        .chain([storage]);
    let label = msg!(
        "calculation-cost-of",
        part = pricer.workload.describe_store(store_id)
    );
    let label = match store.is_replica() {
        true => msg!(
            "calculation-in-region",
            label = label,
            region = &store.region
        ),
        false => label,
    };
    build_dollars(label, Operator::Sum, parts.collect())
}

fn explain_table_operation(pricer: &TablePricer, access_plan: &AccessPlan) -> Calculation {
    let explain_demand = |demand: &crate::plan::StoreDemand| {
        if build_mean_rate(access_plan).value == 0.0 {
            return None;
        }
        let class = pricer.get_class(demand.store);
        let charge = pricer.get_throughput_charge(demand.store, demand.access, class, None)?;
        let mut operands = vec![
            build_mean_rate(access_plan),
            build_number(msg!("calculation-mean-units"), demand.get_mean_units().0),
        ];
        if charge.is_provisioned {
            let consumed = pricer.sum_mean_units(demand.store, demand.access);
            let shared = vec![
                build_amount(msg!("calculation-capacity-cost"), charge.get_monthly_cost()),
                build_number(msg!("calculation-all-consumed"), consumed),
            ];
            let label = msg!("calculation-consumed-price");
            operands.push(Calculation::new(
                label,
                ValueFormat::Price,
                Operator::Quotient,
                shared,
            ));
        } else {
            let price = build_price(msg!("calculation-unit-price"), charge.prices.request_unit);
            operands.extend([build_month_seconds(), price]);
        }
        let label = msg!(
            "calculation-cost-of",
            part = pricer.workload.describe_store(demand.origin)
        );
        Some(build_dollars(label, Operator::Product, operands))
    };
    let label = msg!(
        "calculation-operation-cost",
        name = &access_plan.access_pattern.name
    );
    build_dollars(
        label,
        Operator::Sum,
        access_plan
            .demands
            .iter()
            .filter_map(explain_demand)
            .collect(),
    )
}

/// Returns the label of the quantity that `key` prices, and the number of them that one price covers.
fn describe_price_key(key: PriceKey) -> (Message, f64) {
    let describe_for_class = |class: &StorageClass| {
        let keys = class.get_price_keys();
        let class = class.get_label();
        Some(match key {
            _ if key == keys.gb_month => (msg!("calculation-class-gigabytes", class = class), 1.0),
            _ if key == keys.thousand_puts => {
                (msg!("calculation-class-puts", class = class), 1000.0)
            }
            _ if key == keys.thousand_gets => {
                (msg!("calculation-class-gets", class = class), 1000.0)
            }
            _ if Some(key) == keys.gb_retrieved => {
                (msg!("calculation-class-retrieved", class = class), 1.0)
            }
            _ if Some(key) == keys.gb_uploaded => {
                (msg!("calculation-class-uploaded", class = class), 1.0)
            }
            _ => return None,
        })
    };
    match key {
        PriceKey::AthenaTbScanned => (msg!("calculation-terabytes-scanned"), 1.0),
        PriceKey::S3IntelligentTieringThousandObjects => {
            (msg!("calculation-monitored-objects"), 1000.0)
        }
        _ => (StorageClass::ALL.iter().find_map(describe_for_class))
            .unwrap_or((msg!("calculation-discounted-gigabytes"), 1.0)),
    }
}

/// Explains the sum of `quantities`, each divided by `divisor`.
fn explain_quantities(
    label: Message,
    format: ValueFormat,
    quantities: &[PricedQuantity],
    divisor: f64,
) -> Calculation {
    let explain_charge = |priced: &PricedQuantity| {
        let (label, scale) = describe_price_key(priced.key);
        let operands = vec![
            build_number(label, priced.quantity * scale / divisor),
            build_price(msg!("calculation-price-each"), priced.price / scale),
        ];
        Calculation::new(
            msg!("calculation-charge"),
            format,
            Operator::Product,
            operands,
        )
    };
    let mut charges: Vec<Calculation> = quantities.iter().map(explain_charge).collect();
    match charges.len() {
        1 => Calculation {
            label,
            ..charges.remove(0)
        },
        _ => Calculation::new(label, format, Operator::Sum, charges),
    }
}

fn explain_bucket(label: Message, usage: &BucketUsage) -> Calculation {
    let explain_part =
        |label, quantities| explain_quantities(label, ValueFormat::Dollars, quantities, 1.0);
    let parts = vec![
        explain_part(msg!("column-requests"), &usage.throughput),
        explain_part(msg!("column-storage"), &usage.storage),
    ];
    build_dollars(label, Operator::Sum, parts)
}

fn explain_bucket_operation(
    access_plan: &AccessPlan,
    quantities: &[PricedQuantity],
) -> Calculation {
    let rate = build_mean_rate(access_plan);
    let operation_count = rate.value * MONTH_SECONDS;
    let price = explain_quantities(
        msg!("calculation-operation-price"),
        ValueFormat::Price,
        quantities,
        operation_count,
    );
    let label = msg!(
        "calculation-operation-cost",
        name = &access_plan.access_pattern.name
    );
    build_dollars(
        label,
        Operator::Product,
        vec![rate, build_month_seconds(), price],
    )
}

/// `request_costs` has the part of the cost of each access plan that is billed for each request.
fn explain_billed_cost(assessment: &Assessment, request_costs: &[Dollars]) -> Calculation {
    let mut operands = vec![build_amount(msg!("figure-total"), assessment.cost.total)];
    let access_plans = assessment.workload.access_plans.iter().zip(request_costs);
    for ((access_plan, dollars), served) in access_plans.zip(&assessment.trace.settled_fractions) {
        let factors = vec![
            build_amount(msg!("calculation-request-cost"), *dollars),
            Calculation::from_input(
                msg!("calculation-settled-throttled"),
                ValueFormat::Percent,
                1.0 - served.0,
            ),
        ];
        let label = msg!(
            "calculation-not-billed",
            name = &access_plan.access_pattern.name
        );
        operands.extend(
            Some(build_dollars(label, Operator::Product, factors)).filter(|part| part.value > 0.0),
        );
    }
    build_dollars(msg!("figure-billed"), Operator::Difference, operands)
}

pub(crate) fn append_cost_calculations(
    input: AssessmentInput,
    assessment: &Assessment,
    calculations: &mut Vec<(Figure, Calculation)>,
) {
    let Assessment { workload, cost, .. } = assessment;
    let store_costs: Vec<Calculation>;
    let operation_costs: Vec<Calculation>;
    let option_costs: Vec<Calculation>;
    let mut request_costs = cost.by_operation.clone();
    let option_labels = cost.options.iter().map(|option| option.label.clone());
    if input.design.as_bucket().is_some() {
        let usages = BucketUsage::list_option_usages(
            &input.inputs.prices,
            workload,
            &assessment.stored_objects,
        );
        let current = cost
            .options
            .iter()
            .position(|option| option.current)
            .unwrap_or(0);
        store_costs = vec![explain_bucket(msg!("figure-per-month"), &usages[current])];
        operation_costs = (workload
            .access_plans
            .iter()
            .zip(&usages[current].by_operation))
        .map(|(access_plan, quantities)| explain_bucket_operation(access_plan, quantities))
        .collect();
        option_costs = option_labels
            .zip(&usages)
            .map(|(label, usage)| explain_bucket(label, usage))
            .collect();
    } else {
        let pricer = &TablePricer::new(input, workload, &assessment.trace, &assessment.peaks);
        let explain_stores =
            |class: Option<TableClass>, provisioned: Option<bool>| -> Vec<Calculation> {
                workload
                    .stores
                    .ids()
                    .map(|store| explain_store(pricer, store, class, provisioned))
                    .collect()
            };
        store_costs = explain_stores(None, None);
        let access_plans = || workload.access_plans.iter();
        operation_costs = access_plans()
            .map(|plan| explain_table_operation(pricer, plan))
            .collect();
        request_costs = access_plans()
            .map(|plan| pricer.price_requests(plan))
            .collect();
        option_costs = (option_labels.zip(pricer.list_option_settings()))
            .map(|(label, settings)| {
                let stores = explain_stores(Some(settings.class), settings.get_mode_override());
                build_dollars(label, Operator::Sum, stores)
            })
            .collect();
    }
    let mut parts = store_costs.clone();
    for (label, dollars) in [
        (msg!("cost-backup"), cost.backup),
        (msg!("cost-stream"), cost.stream),
    ] {
        parts.extend((dollars > Dollars::ZERO).then(|| build_amount(label, dollars)));
    }
    let total = match parts.len() {
        1 => Calculation {
            label: msg!("figure-per-month"),
            ..parts.remove(0)
        },
        _ => build_dollars(msg!("figure-per-month"), Operator::Sum, parts),
    };
    calculations.push((Figure::TotalCost, total));
    calculations.push((
        Figure::BilledCost,
        explain_billed_cost(assessment, &request_costs),
    ));
    calculations.extend(
        workload
            .access_plans
            .ids()
            .map(Figure::OperationCost)
            .zip(operation_costs),
    );
    calculations.extend(
        workload
            .stores
            .ids()
            .map(Figure::StoreCost)
            .zip(store_costs),
    );
    calculations.extend((0..).map(Figure::OptionCost).zip(option_costs));
}
