use super::*;
use serde_json::json;

#[test]
fn a_construct_gets_its_props_from_each_caller() {
    let construct = "import { aws_dynamodb as ddb } from 'aws-cdk-lib';
        import { Construct } from 'constructs';
        export class Store extends Construct {
          constructor(scope, id, props) {
            super(scope, id);
            this.table = new ddb.Table(this, 'Table', {
              tableName: `${id}-store`,
              partitionKey: { name: props.key, type: ddb.AttributeType.STRING },
              sortKey: props.sort ? { name: props.sort, type: ddb.AttributeType.NUMBER } : undefined,
            });
            for (const name of props.indexes ?? []) {
              this.table.addGlobalSecondaryIndex({ indexName: `by-${name}`,
                partitionKey: { name, type: ddb.AttributeType.BINARY } });
            }
          }
        }";
    let app = "import { Store } from './store';
        new Store(app, 'ferry', { key: 'route', sort: 'leg', indexes: ['hull'] });
        new Store(app, 'dock', { key: 'berth' });";
    let model = read_files(&[("lib/store.ts", construct), ("lib/app.ts", app)]);
    assert_eq!(
        format_tables(&model),
        [
            "ferry-store(route:S; leg:N) GSI by-hull(hull:B)",
            "dock-store(berth:S)"
        ]
    );
    let stores = &model.tables[0].stores;
    assert_eq!((stores[0].location.line, stores[1].location.line), (6, 12));
    assert_eq!(stores[0].sort_key.as_ref().unwrap().line, 9);
    assert_eq!(
        model.tables[0].properties["ProvisionedThroughput"],
        json!({ "ReadCapacityUnits": 5, "WriteCapacityUnits": 5 })
    );
}

#[test]
fn what_needs_the_program_to_run_is_a_question_or_a_diagnostic() {
    let files = [(
        "stack.js",
        "const { Table, AttributeType, BillingMode } = require('@aws-cdk/aws-dynamodb');
        const table = new Table(stack, 'Tolls', {
          tableName: process.env.NAME,
          partitionKey: { name: process.env.KEY, type: AttributeType.STRING },
          billingMode: process.env.LIVE ? BillingMode.PAY_PER_REQUEST : BillingMode.PROVISIONED,
        });
        table.addGlobalSecondaryIndex(loadIndex());
        table.node.defaultChild.addPropertyOverride('KeySchema', []);",
    )];
    let model = read_files(&files);
    assert_eq!(format_tables(&model), ["Tolls(?:S)"]);
    let questions: Vec<_> = (model.questions.iter())
        .map(|question| {
            (
                question.id.as_str(),
                question.guess.as_deref(),
                question.location.line,
            )
        })
        .collect();
    assert_eq!(
        questions,
        [
            ("KEY", None, 4),
            ("LIVE", Some("true"), 5),
            ("NAME", Some("Tolls"), 3)
        ]
    );
    assert_eq!(
        list_diagnostics(&model),
        [
            (DiagnosticKind::UnresolvedDeclaration, 7),
            (DiagnosticKind::UnsupportedSetting, 8)
        ]
    );
    let model = read_with_answers(
        &files,
        &[("KEY", "gate"), ("NAME", "tolls"), ("LIVE", "false")],
    );
    assert_eq!(format_tables(&model), ["tolls(gate:S)"]);
    assert_eq!(model.tables[0].properties["BillingMode"], "PROVISIONED");
}

#[test]
fn sst_tables_are_on_demand_with_recovery() {
    let v2 = "import { Table } from 'sst/constructs';
        export function Storage({ stack }) {
          const table = new Table(stack, 'Tides', {
            fields: { port: 'string', at: 'number', height: 'number', unused: 'binary' },
            primaryIndex: { partitionKey: 'port', sortKey: 'at' },
            localIndexes: { highest: { sortKey: 'height' } },
            stream: true,
          });
          table.addGlobalIndexes({ byTime: { partitionKey: 'at', projection: ['height'] } });
        }";
    let v3 = "export default $config({ async run() {
          new sst.aws.Dynamo('Tides', {
            fields: { port: 'string', at: 'number', height: 'number' },
            primaryIndex: { hashKey: 'port', rangeKey: 'at' },
            globalIndexes: { byTime: { hashKey: 'at', projection: ['height'] } },
            localIndexes: { highest: { rangeKey: 'height' } },
            stream: 'new-and-old-images',
          });
        } });";
    for text in [v2, v3] {
        let model = read_files(&[("sst.config.ts", text)]);
        assert_eq!(
            format_tables(&model),
            ["Tides(port:S; at:N) GSI byTime(at:N) LSI highest(port:S; height:N)"]
        );
        let properties = &model.tables[0].properties;
        assert_eq!(properties["BillingMode"], "PAY_PER_REQUEST");
        assert_eq!(
            properties["StreamSpecification"]["StreamViewType"],
            "NEW_AND_OLD_IMAGES"
        );
        assert_eq!(
            properties["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"],
            true
        );
        assert_eq!(
            properties["GlobalSecondaryIndexes"][0]["Projection"],
            json!({ "ProjectionType": "INCLUDE", "NonKeyAttributes": ["height"] })
        );
    }
}

#[test]
fn python_stacks_use_the_same_constructs() {
    let stack = r#"
from aws_cdk import Stack, aws_dynamodb as ddb

def key(name, kind=ddb.AttributeType.STRING):
    return ddb.Attribute(name=name, type=kind)

class Storage(Stack):
    def __init__(self, scope, construct_id, *, stage, **kwargs):
        super().__init__(scope, construct_id, **kwargs)
        self.table = ddb.Table(self, "Lifts", table_name=f"{stage}-lifts", partition_key=key("slope"),
                               sort_key=key("chair", ddb.AttributeType.NUMBER), write_capacity=9)
        for name in ("pass", "skier"):
            self.table.add_global_secondary_index(index_name="by-" + name, partition_key=key(name))
"#;
    let app = "import aws_cdk as cdk\nfrom infra.storage import Storage\nStorage(cdk.App(), 'S', stage='live')";
    let model = read_files(&[("infra/storage.py", stack), ("app.py", app)]);
    assert_eq!(
        format_tables(&model),
        ["live-lifts(slope:S; chair:N) GSI by-pass(pass:S) GSI by-skier(skier:S)"]
    );
    assert_eq!(
        model.tables[0].properties["ProvisionedThroughput"]["WriteCapacityUnits"],
        9
    );
    let alone = read_files(&[("storage.py", stack)]);
    assert!(format_tables(&alone)[0].starts_with("Lifts(slope:S; chair:N) GSI by-pass"));
}

#[test]
fn a_stage_in_an_index_name_or_a_setting_needs_no_answer() {
    let model = read_files(&[(
        "stack.ts",
        "import { Table, AttributeType } from 'aws-cdk-lib/aws-dynamodb';
        const partitionKey = { name: 'gate', type: AttributeType.STRING };
        new Table(stack, 'Tolls', { partitionKey, pointInTimeRecovery: process.env.STAGE === 'live' })
          .addGlobalSecondaryIndex({ indexName: `${process.env.STAGE}-by-gate`, partitionKey });",
    )]);
    assert_eq!(format_tables(&model), ["Tolls(gate:S) GSI by-gate(gate:S)"]);
    assert_eq!(
        list_diagnostics(&model),
        [(DiagnosticKind::UnresolvedDeclaration, 3)]
    );
}
