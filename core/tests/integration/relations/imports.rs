//! Relations that importers infer, and that a link keeps.

use super::{get_distribution, load_populations};
use crate::run::{get_repository_path, parse_scenario};
use keyheat_import::{ImportOutcome, ImportedScenario, InputFile};
use keyheat_scenario::{Scenario, ScenarioDocument};
use keyheat_workbench::Workbench;
use keyheat_workbench::sharing::{ShareOptions, build_shared_scenario};

fn import_texts(files: &[(&str, String)]) -> ImportedScenario {
    let inputs: Vec<InputFile> = files
        .iter()
        .map(|(name, text)| InputFile::from_bytes(name, text.as_bytes()))
        .collect();
    let Ok(ImportOutcome::Done(imported)) = keyheat_import::import_files(&inputs, &[]) else {
        panic!("the import fails or has prompts")
    };
    *imported
}

/// Returns each ref and lookup as `entity.field < entity.field`.
fn list_relations(scenario: &Scenario) -> Vec<String> {
    let relations = scenario.inputs.get_relations();
    let mut lines = Vec::new();
    for entity in &scenario.inputs.entities {
        let id = relations.find_entity(&entity.name).unwrap();
        for field in entity.list_declared_fields() {
            lines.extend(
                relations
                    .find_source(relations.get_field(id, &field.name))
                    .map(|source| {
                        let parent = &relations.get_entity(source.entity).name;
                        format!("{}.{} < {parent}.{}", entity.name, field.name, source.name)
                    }),
            );
        }
    }
    lines.sort();
    lines
}

/// Half of the orders belong to the customer `kumquat7`, and only shipped orders have a carrier.
fn import_shop() -> ImportedScenario {
    let get_region = |customer: usize| ["narnia", "gondor", "lilliput"][customer % 3];
    let customers =
        (0..300).map(|customer| format!("kumquat{customer},{}\n", get_region(customer)));
    let orders = (0..2000).map(|order| {
        let customer = if order % 2 == 0 { 7 } else { order / 2 % 300 };
        let shipment = if order % 5 < 2 {
            format!("zipped,falcon{}", order % 7)
        } else {
            "waiting,".to_owned()
        };
        format!(
            "{},kumquat{customer},{},{shipment}\n",
            order * 7919 % 2003,
            get_region(customer)
        )
    });
    import_texts(&[
        (
            "customers.csv",
            "id,region\n".to_owned() + &customers.collect::<String>(),
        ),
        (
            "orders.csv",
            "id,customer_id,region,status,carrier\n".to_owned() + &orders.collect::<String>(),
        ),
    ])
}

fn share_document(workbench: &mut Workbench, document: &ScenarioDocument) -> String {
    let shared = build_shared_scenario(workbench, document, 0, &ShareOptions::default());
    shared.unwrap().scenario.as_str().to_owned()
}

#[test]
fn csv_files_get_refs_and_lookups_as_guesses() {
    let imported = import_shop();
    assert_eq!(
        list_relations(&imported.document.to_scenario().unwrap()),
        [
            "orders.customer_id < customers.id",
            "orders.region < customers.region"
        ]
    );
    assert!(
        imported
            .guesses
            .iter()
            .any(|(path, _)| path.to_string() == "entity.orders.relations.region")
    );
}

#[test]
fn link_keeps_relations_and_presence_without_values() {
    let imported = import_shop();
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables);
    let text = share_document(&mut workbench, &imported.document);
    for value in [
        "kumquat", "narnia", "gondor", "lilliput", "zipped", "waiting", "falcon",
    ] {
        assert!(!text.contains(value), "{value} is in\n{text}");
    }
    assert_eq!(list_relations(&parse_scenario(&text)).len(), 2, "{text}");
    let orders = &load_populations(&text)[1];
    let hottest = get_distribution(orders, &["region", "customer_id"], &[]).heavy_keys[0].1;
    // The 2,000 generated rows have a standard error of 0.011.
    assert!((hottest - 0.5).abs() < 0.035, "{hottest}\n{text}");
    let shipped = get_distribution(orders, &["status", "carrier"], &[]);
    assert_eq!(shipped.heavy_keys.len(), 7, "{text}");
    assert!((shipped.get_total_fraction().0 - 0.4).abs() < 0.001);
}

#[test]
fn link_hides_a_private_parent_that_a_generated_child_names() {
    let document = ScenarioDocument::from_toml(
        r#"
        [entity.shop]
        items = [{ id = 48151, tier = "narnia" }, { id = 62342, tier = "narnia" }, { id = 77001, tier = "gondor" }]
        [entity.sale]
        rows = 100
        count = 1e6
        fields.shop = { kind = "ref", entity = "shop", field = "id", hot = { 62342 = 0.7 } }
        fields.tier = { kind = "lookup", via = "shop" }
        fields.gift = { kind = "uuid4", present_when = { tier = "gondor" } }
        "#,
    );
    let text = share_document(&mut Workbench::default(), &document.unwrap());
    assert!(
        !text.contains("62342") && !text.contains("gondor"),
        "{text}"
    );
    assert_eq!(
        get_distribution(&load_populations(&text)[1], &["shop"], &[]).heavy_keys[0].1,
        0.7
    );
}

#[test]
fn workbench_model_gets_the_relations_of_the_online_shop() {
    let path = get_repository_path("../shared/samples/workbench/AnOnlineShop_14.json");
    let Ok(model) = std::fs::read_to_string(&path) else {
        return eprintln!("skipped: {} is absent", path.display());
    };
    let text = import_texts(&[("shop.json", model)]).document.to_toml();
    let relations = list_relations(&parse_scenario(&text));
    for expected in [
        "order.c_id < customer.c_id",
        "orderItem.o_id < order.o_id",
        "orderItem.p_id < product.p_id",
        "shipment.w_id < warehouse.w_id",
        "shipmentItem.sh_id < shipment.sh_id",
    ] {
        assert!(
            relations.iter().any(|line| line == expected),
            "{expected} is not in {relations:#?}"
        );
    }
}
