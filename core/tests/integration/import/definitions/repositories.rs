//! Tests project import: file selection, and the merging of tables and entities.

use super::*;
use crate::run::get_repository_path;
use keyheat_scenario::{DefinitionFormat, DeployedTable};

const MANIFEST: (&str, &str) = ("app/package.json", r#"{"name": "app"}"#);

const ENTITIES: (&str, &str) = (
    "app/src/entities.ts",
    r#"import { Entity } from "electrodb";
const options = { table: process.env.LIBRARY_TABLE };
export const Member = new Entity({
  model: { entity: "member", version: "1", service: "lib" },
  attributes: { memberId: { type: "string" }, email: { type: "string" } },
  indexes: { main: { pk: { field: "pk", composite: ["memberId"] }, sk: { field: "sk", composite: [] } } },
}, options);
export const Hold = new Entity({
  model: { entity: "hold", version: "1", service: "lib" },
  attributes: { memberId: { type: "string" }, holdId: { type: "string" }, stage: { type: ["open", "ready"] } },
  indexes: {
    main: { pk: { field: "pk", composite: ["memberId"] }, sk: { field: "sk", composite: ["holdId"] } },
    byStage: { index: "gsi1", pk: { field: "gsi1pk", composite: ["stage"] }, sk: { field: "gsi1sk", composite: ["holdId"] } },
  },
}, options);
"#,
);

const STACK: (&str, &str) = (
    "app/lib/stack.ts",
    r#"import { Stack } from "aws-cdk-lib";
import { AttributeType, Table } from "aws-cdk-lib/aws-dynamodb";
export class LibraryStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    const table = new Table(this, "Library", {
      partitionKey: { name: "pk", type: AttributeType.STRING },
      sortKey: { name: "sk", type: AttributeType.STRING },
      readCapacity: 70,
      writeCapacity: 30,
    });
    table.addGlobalSecondaryIndex({
      indexName: "gsi1",
      partitionKey: { name: "gsi1pk", type: AttributeType.STRING },
      sortKey: { name: "gsi1sk", type: AttributeType.STRING },
    });
  }
}
"#,
);

/// Returns a template with one on-demand table, whose string keys are `keys`.
fn create_template(logical_id: &str, name: Option<&str>, keys: &[&str]) -> String {
    let schema = keys.iter().zip(["HASH", "RANGE"]);
    let properties = json!({
        "TableName": name,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": schema.map(|(name, key_type)| json!({ "AttributeName": name, "KeyType": key_type })).collect::<Vec<_>>(),
        "AttributeDefinitions": keys.iter().map(|name| json!({ "AttributeName": name, "AttributeType": "S" })).collect::<Vec<_>>(),
    });
    json!({ "Resources": { logical_id: { "Type": "AWS::DynamoDB::Table", "Properties": properties } } }).to_string()
}

/// A file whose name has a `/` is from a directory.
fn try_import_project(
    files: &[(&str, &str)],
    answers: &[(&str, &str)],
) -> Result<ImportOutcome, Message> {
    let inputs: Vec<InputFile> = (files.iter())
        .map(|(name, text)| InputFile {
            is_from_directory: name.contains('/'),
            ..InputFile::from_bytes(name, text.as_bytes())
        })
        .collect();
    let answers: Vec<_> = answers
        .iter()
        .map(|(id, value)| (id.to_string(), value.to_string()))
        .collect();
    keyheat_import::import_files(&inputs, &answers)
}

/// Also checks that the scenario can be simulated.
#[track_caller]
fn import_project(files: &[(&str, &str)], answers: &[(&str, &str)]) -> ImportedScenario {
    let imported = match try_import_project(files, answers) {
        Ok(ImportOutcome::Done(imported)) => *imported,
        Ok(ImportOutcome::NeedsAnswers(prompts)) => {
            panic!("{}", format_english(&prompts[0].question))
        }
        Err(cause) => panic!("{}", format_english(&cause)),
    };
    compute_report(&imported);
    imported
}

fn get_deployed_table(imported: &ImportedScenario) -> DeployedTable {
    imported.document.to_scenario().unwrap().deployed.unwrap()
}

/// Formats each table as `name: pk sk index…`, with physical attribute names.
fn list_tables(imported: &ImportedScenario) -> Vec<String> {
    let format_table = |table: &DeployedTable| {
        let indexes = table
            .indexes
            .iter()
            .map(|index| index.name.clone())
            .collect();
        let names = [table.table.pk.clone(), table.table.sk.clone(), indexes].concat();
        format!(
            "{}: {}",
            table.name.as_ref().or(table.address.as_ref()).unwrap(),
            names.join(" ")
        )
    };
    get_deployed_table(imported)
        .iter_tables()
        .map(format_table)
        .collect()
}

#[track_caller]
fn get_template(imported: &ImportedScenario, entity: &str, attribute: &str) -> String {
    let deployed = get_deployed_table(imported);
    let attributes = deployed.iter_tables().flat_map(|table| &table.attributes);
    let mut templates = attributes
        .filter(|key| key.name == attribute)
        .flat_map(|key| &key.templates);
    let found = templates.find(|(name, _)| name == entity);
    found
        .unwrap_or_else(|| panic!("{}", imported.document.to_toml()))
        .1
        .clone()
}

fn read_directory(directory: &std::path::Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in std::fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}/{}", entry.file_name().to_string_lossy());
        match entry.path().is_dir() {
            true => read_directory(&entry.path(), &name, files),
            false => files.push((name, std::fs::read_to_string(entry.path()).unwrap())),
        }
    }
}

#[test]
fn acceptance_inputs_give_the_expected_tables() {
    let directory = get_repository_path("../shared/acceptance/repositories");
    if !directory.exists() {
        return eprintln!("skipped: {} is absent", directory.display());
    }
    type Templates = &'static [[&'static str; 3]];
    let cases: [(&str, &str, Templates); 8] = [
        (
            "mcp-schema.json",
            "Kennels: pk sk",
            &[["Dog", "pk", "KENNEL#{kennel}"], ["Dog", "sk", "DOG#{dog}"]],
        ),
        ("cdk-out", "lockers: station door", &[]),
        ("serverless-file", "dev-plants: garden plant", &[]),
        (
            "source-electrodb.ts",
            "post: pk sk gsi1",
            &[
                ["parcel", "pk", "$post#depot_{depot | lower}"],
                ["parcel", "sk", "$parcel_1#parcelid_{parcelId | lower}"],
                ["parcel", "gsi1pk", "$post#state_{state | lower}"],
            ],
        ),
        (
            "source-onetable.js",
            ": pk sk gs1",
            &[
                ["Loan", "pk", "branch#{branch}"],
                ["Loan", "sk", "loan#{id}"],
                ["Loan", "gs1pk", "loan#"],
            ],
        ),
        (
            "source-pynamodb.py",
            "visits: clinic seen_at by-ward",
            &[["Visit", "ward", "{ward}"]],
        ),
        (
            "source-amplify.graphql",
            ": id byCuisine",
            &[["Recipe", "cuisine", "{cuisine}"]],
        ),
        ("source-sst.ts", "Carts: shopper sku", &[]),
    ];
    for (name, expected_table, expected_templates) in cases {
        let mut files = Vec::new();
        match std::fs::read_to_string(directory.join(name)) {
            Ok(text) => files.push((name.to_owned(), text)),
            Err(_) => read_directory(&directory.join(name), name, &mut files),
        }
        let files: Vec<(&str, &str)> = files
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()))
            .collect();
        let imported = import_project(&files, &[]);
        let tables = list_tables(&imported);
        assert!(
            tables.len() == 1 && tables[0].ends_with(expected_table),
            "{name}: {tables:?}"
        );
        assert!(
            imported.tables.is_empty() && imported.unused_files.is_empty(),
            "{name}"
        );
        for [entity, attribute, expected] in expected_templates {
            assert_eq!(
                get_template(&imported, entity, attribute),
                *expected,
                "{name}"
            );
        }
        let traffic = summarize_traffic(&imported);
        assert!(
            traffic.iter().all(|line| !line.contains("Scan")),
            "{name}: {traffic:?}"
        );
        if name == "cdk-out" {
            assert_eq!(
                get_scenario_value(&imported, "deployed.attributes.door.type"),
                "N"
            );
        }
    }
}

#[test]
fn entities_join_the_table_of_their_stack_and_its_stale_template() {
    let template = create_template("Library0A1B2C3D", None, &["pk", "sk"]);
    let imported = import_project(
        &[
            MANIFEST,
            ENTITIES,
            STACK,
            ("app/cdk.out/Library.template.json", &template),
        ],
        &[],
    );
    assert_eq!(list_tables(&imported), ["Library: pk sk gsi1"]);
    let deployed = get_deployed_table(&imported);
    assert_eq!(
        (deployed.format, deployed.source),
        (DefinitionFormat::SourceCode, None)
    );
    assert!(matches!(
        get_design(&imported).capacity,
        Capacity::Provisioned {
            units: [70.0, 30.0],
            ..
        }
    ));
    assert_eq!(get_template(&imported, "member", "sk"), "$member_1");
    assert_eq!(
        get_scenario_value(&imported, "entity.hold.fields.memberId.entity"),
        "member"
    );
    assert_eq!(
        get_scenario_value(&imported, "entity.hold.fields.stage.weights.ready"),
        "1"
    );
    let traffic = summarize_traffic(&imported);
    assert!(
        traffic
            .iter()
            .any(|line| line.starts_with("query hold byStage: Query")),
        "{traffic:?}"
    );
}

#[test]
fn table_decides_which_indexes_exist() {
    let template = create_template("Main", Some("main"), &["pk", "sk"]);
    let imported = import_project(&[ENTITIES, ("app/template.json", &template)], &[]);
    assert_eq!(list_tables(&imported), ["main: pk sk"]);
    assert!(
        format_preview(&imported)
            .contains("uses the index `gsi1`, but the table `main` has no index")
    );
}

#[test]
fn entity_with_several_possible_tables_is_a_question() {
    let templates =
        ["north", "south"].map(|name| create_template("Main", Some(name), &["pk", "sk"]));
    let files = [
        ENTITIES,
        ("app/a.json", &templates[0]),
        ("app/b.json", &templates[1]),
    ];
    let Ok(ImportOutcome::NeedsAnswers(prompts)) = try_import_project(&files, &[]) else {
        panic!("expected a prompt")
    };
    assert!(format_english(&prompts[0].question).starts_with("app/src/entities.ts:"));
    let imported = import_project(&files, &[(&prompts[0].id, "south")]);
    let scenario = imported.document.to_scenario().unwrap();
    assert_eq!(
        scenario.designs[0].get_tables()[1].entities,
        ["member", "hold"]
    );
    // No export could edit both files.
    assert!(
        get_deployed_table(&imported)
            .iter_tables()
            .all(|table| table.source.is_none())
    );
}

#[test]
fn unresolved_name_is_a_guess_and_unresolved_key_is_a_question() {
    let imported = import_project(&[ENTITIES], &[]);
    assert!(
        imported
            .document
            .to_toml()
            .contains("# guess: the table's name comes from `process.env.LIBRARY_TABLE`")
    );

    let stack = STACK
        .1
        .replace("name: \"gsi1pk\"", "name: process.env.INDEX_KEY");
    let files = [(STACK.0, stack.as_str())];
    let Ok(ImportOutcome::NeedsAnswers(prompts)) = try_import_project(&files, &[]) else {
        panic!("expected a prompt")
    };
    assert!(
        format_english(&prompts[0].question)
            .starts_with("app/lib/stack.ts:14: `process.env.INDEX_KEY`")
    );
    let imported = import_project(&files, &[(&prompts[0].id, "owner")]);
    assert_eq!(get_deployed_table(&imported).indexes[0].store.pk, ["owner"]);
}

#[test]
fn sample_items_go_to_the_entities_that_they_match() {
    let create_item = |number: usize| {
        json!({ "pk": format!("$lib#memberid_m{}", number % 7), "sk": format!("$hold_1#holdid_h{number}"), "memberId": format!("M{}", number % 7),
            "holdId": format!("H{number}"), "stage": "open", "gsi1pk": "$lib#stage_open", "gsi1sk": format!("$hold_1#holdid_h{number}") })
    };
    let items: String = (0..30)
        .map(|number| format!("{}\n", create_item(number)))
        .collect();
    let imported = import_project(&[MANIFEST, ENTITIES, ("items.jsonl", &items)], &[]);
    assert_eq!(
        get_scenario_value(&imported, "entity.hold.file"),
        "items.jsonl"
    );
    assert_eq!(
        get_template(&imported, "hold", "pk"),
        "$lib#memberid_{memberId | lower}"
    );
    assert_eq!(
        get_scenario_value(&imported, "entity.member.fields.memberId.kind"),
        "uuid4"
    );
}

#[test]
fn unrelated_and_broken_files_of_a_project_have_no_effect() {
    let template = create_template("Main", Some("main"), &["id"]);
    let fixture = create_template("Fixture", Some("fixture"), &["id"]);
    let files = [
        MANIFEST,
        ("app/infra/template.json", &template),
        ("app/test/template.json", &fixture),
        ("app/src/entities.test.ts", ENTITIES.1),
        ("app/countries.csv", "id,name\n1,Peru\n2,Chad\n"),
        ("app/seed.json", r#"[{"id": "1"}, {"id": "2"}]"#),
        (
            "app/package-lock.json",
            r#"{"packages": [{"id": "AWS::DynamoDB::Table"}]}"#,
        ),
        ("app/broken.csv", "a,b\n\"1"),
        ("app/broken.yaml", "Type: AWS::DynamoDB::Table\n  ]: ["),
        (
            "app/keyheat.toml",
            "[entity.order]\nfields.id = { kind = 'uuid4' }\n",
        ),
    ];
    let imported = import_project(&files, &[]);
    assert_eq!(
        (list_tables(&imported), imported.tables.len()),
        (vec!["main: id".to_owned()], 0)
    );
    assert!(
        format_preview(&imported).contains("A file with an error was skipped. app/broken.yaml")
    );
    let error = try_import_project(&[files[0], files[4]], &[])
        .err()
        .unwrap();
    assert!(format_english(&error).starts_with("No DynamoDB table was found"));
}

#[test]
fn file_that_its_name_rules_out_is_not_opened() {
    let template = create_template("Main", Some("main"), &["id"]);
    let mut inputs: Vec<InputFile> = [
        "app/yarn.lock",
        "app/a.png",
        "app/b.csv",
        "app/README.md",
        "app/test/c.ts",
    ]
    .map(|name| InputFile {
        name: name.to_owned(),
        size: 10,
        is_from_directory: true,
        open: Box::new(move || panic!("{name} was opened")),
    })
    .into();
    for (name, text) in [MANIFEST, ("app/template.json", &template)] {
        inputs.insert(
            0,
            InputFile {
                is_from_directory: true,
                ..InputFile::from_bytes(name, text.as_bytes())
            },
        );
    }
    assert!(matches!(
        keyheat_import::import_files(&inputs, &[]),
        Ok(ImportOutcome::Done(_))
    ));
}

#[test]
fn data_directory_with_a_script_keeps_its_rows() {
    let files = [
        ("d/make.py", "print(1)\n"),
        ("d/orders.csv", "id,total\n1,5\n2,6\n"),
    ];
    assert_eq!(import_project(&files, &[]).tables[0].0, "d/orders.csv");
}

#[test]
fn cloud_assembly_gives_the_tables_of_all_its_stacks() {
    let nested = create_template("Audit11112222", None, &["id"]).replace(
        "\"TableName\":null",
        r#""TableName":{"Ref":"referencetoParentName"}"#,
    );
    let files = [
        ("out/cdk.out", r#"{"version": "44.0.0"}"#),
        (
            "out/A.template.json",
            &create_template("Users33334444", Some("users"), &["id"]),
        ),
        ("out/AB.nested.template.json", &nested),
        (
            "out/A.assets.json",
            r#"{"files": [{"id": "1"}, {"id": "2"}]}"#,
        ),
    ];
    assert_eq!(
        list_tables(&import_project(&files, &[])),
        ["users: id", "Audit11112222: id"]
    );
}

#[test]
fn serverless_includes_are_expanded_inside_the_directory() {
    let service = "service: shop\nprovider: { stage: prod }\ncustom: ${file(./config/${self:provider.stage}.yml)}\n\
        resources:\n  Resources:\n    Carts: ${file(tables.yml):Carts}\n";
    let tables = "Carts:\n  Type: AWS::DynamoDB::Table\n  Properties:\n    TableName: ${self:custom.site.prefix}-${file(names.json):${self:provider.stage}.carts}\n    \
        BillingMode: PAY_PER_REQUEST\n    KeySchema: [{ AttributeName: \"${self:custom.key}\", KeyType: HASH }]\n";
    let mut files = vec![
        ("s/serverless.yml", service),
        ("s/tables.yml", tables),
        ("s/sites.yml", "default: { prefix: eu }"),
        ("s/names.json", r#"{"prod": {"carts": "baskets"}}"#),
        (
            "s/config/prod.yml",
            "site: ${file(sites.yml):${self:provider.stage}, file(sites.yml):default}\nkey: shopper\nloop: ${file(config/prod.yml)}\n",
        ),
    ];
    assert_eq!(
        list_tables(&import_project(&files, &[])),
        ["eu-baskets: shopper"]
    );
    let outside = service.replace("tables.yml", "../tables.yml");
    files[0].1 = &outside;
    files.remove(1);
    assert!(try_import_project(&files, &[]).is_err());
}

#[test]
fn terraform_state_and_plan_give_the_table_without_secrets() {
    let table = json!({
        "name": "tickets", "hash_key": "id", "range_key": null, "billing_mode": "PROVISIONED", "read_capacity": 8, "write_capacity": 4,
        "attribute": [{ "name": "id", "type": "S" }, { "name": "seat", "type": "N" }],
        "global_secondary_index": [{ "name": "by-seat", "hash_key": "seat", "range_key": "", "key_schema": [], "non_key_attributes": [],
            "projection_type": "KEYS_ONLY", "read_capacity": 3, "write_capacity": 2 }],
        "ttl": [{ "attribute_name": "", "enabled": false }], "stream_enabled": false, "stream_view_type": "", "replica": [],
    });
    let target = json!({ "resource_id": "table/tickets", "scalable_dimension": "dynamodb:table:WriteCapacityUnits", "min_capacity": 4, "max_capacity": 90 });
    let resources = [
        ("aws_db_instance", json!({ "password": "hunter2" })),
        ("aws_dynamodb_table", table),
        ("aws_appautoscaling_target", target),
    ];
    let stored = resources.each_ref().map(|(kind, values)| json!({ "mode": "managed", "type": kind, "name": "main", "instances": [{ "attributes": values }] }));
    let shown = resources.each_ref().map(|(kind, values)| json!({ "mode": "managed", "type": kind, "name": "main", "values": values }));
    let module = json!({ "root_module": { "child_modules": [{ "address": "module.db", "resources": shown }] } });
    let documents = [
        (
            "terraform.tfstate",
            json!({ "version": 4, "terraform_version": "1.9.0", "resources": stored }),
        ),
        (
            "show.json",
            json!({ "format_version": "1.0", "terraform_version": "1.9.0", "values": module }),
        ),
        (
            "plan.json",
            json!({ "format_version": "1.2", "planned_values": module, "prior_state": { "values": module } }),
        ),
    ];
    for (name, document) in documents {
        let imported = import_project(&[(name, &document.to_string())], &[]);
        assert_eq!(list_tables(&imported), ["tickets: id by-seat"], "{name}");
        assert_eq!(
            get_scenario_value(&imported, "design.0.capacity.autoscale.max_write"),
            "90"
        );
        assert_eq!(
            get_scenario_value(&imported, "deployed.attributes.seat.type"),
            "N"
        );
        assert!(!imported.document.to_toml().contains("hunter2"));
    }
}

#[test]
fn mcp_schema_keeps_its_access_patterns() {
    let fields = |names: &[&str]| -> Vec<_> {
        names.iter().map(|name| json!({ "name": name, "type": if *name == "score" { "integer" } else { "string" } })).collect()
    };
    let schema = json!({
        "tables": [{
            "table_config": { "table_name": "Games", "partition_key": "pk", "sort_key": "sk" },
            "gsi_list": [{ "name": "ByScore", "partition_key": ["game", "region"], "sort_key": "rank", "projection": "KEYS_ONLY" }],
            "entities": {
                "Player": { "pk_template": "P#{player_id}", "sk_template": "name", "fields": fields(&["player_id", "name"]),
                    "access_patterns": [{ "name": "get_player", "operation": "GetItem", "consistent_read": true }, { "name": "list_players", "operation": "Scan" }] },
                "Round": { "pk_template": "P#{player_id}", "sk_template": "R#{score:05d}#{round_id}", "fields": fields(&["player_id", "round_id", "score", "game", "region"]),
                    "gsi_mappings": [{ "name": "ByScore", "pk_template": ["{game}", "{region}"], "sk_template": "{score}" }],
                    "access_patterns": [{ "name": "top_rounds", "operation": "Query", "index_name": "ByScore", "range_condition": ">=", "parameters": fields(&["game", "region", "minimum"]) }] },
            },
        }],
        "cross_table_access_patterns": [{ "name": "finish", "operation": "TransactWrite",
            "entities_involved": [{ "table": "Games", "entity": "Round", "action": "Put" }, { "table": "Games", "entity": "Player", "action": "Update" }] }],
    });
    let imported = import_project(&[("schema.json", &schema.to_string())], &[]);
    assert_eq!(
        get_template(&imported, "Round", "sk"),
        "R#{score | pad(5)}#{round_id}"
    );
    assert_eq!(get_template(&imported, "Player", "sk"), "{'name'}");
    assert_eq!(
        get_scenario_value(&imported, "deployed.attributes.rank.type"),
        "N"
    );
    assert_eq!(
        get_scenario_value(&imported, "traffic.3.step.1.op"),
        "insert"
    );
    let traffic = summarize_traffic(&imported);
    for expected in ["get_player: Get", "list_players: Scan", "top_rounds: Query"] {
        assert!(
            traffic.iter().any(|line| line.starts_with(expected)),
            "{traffic:?}"
        );
    }
}
