//! The JavaScript evaluator, and the entities of the client libraries. `proof/readers` compares their
//! keys with those of the libraries themselves.

use keyheat_source::{
    Answers, AttributeTest, AttributeType, DiagnosticKind, KeyPart, KeyTemplate, QuestionKind,
    SourceModel, ValueGenerator, read_sources,
};
use std::collections::BTreeMap;

fn read_files_with_answers(files: &[(&str, &str)], answers: &[(&str, &str)]) -> SourceModel {
    let to_map = |pairs: &[(&str, &str)]| -> BTreeMap<String, String> {
        pairs
            .iter()
            .map(|(name, text)| (name.to_string(), text.to_string()))
            .collect()
    };
    let answers: Answers = to_map(answers);
    read_sources(&to_map(files), &answers)
}

fn read_file(text: &str) -> SourceModel {
    read_files_with_answers(&[("app.ts", text)], &[])
}

fn format_key(template: &KeyTemplate) -> String {
    let format_part = |part: &KeyPart| match part {
        KeyPart::Literal(text) | KeyPart::Template(text) => text.clone(),
        KeyPart::Attribute { name, functions } if functions.is_empty() => format!("{{{name}}}"),
        KeyPart::Attribute { name, functions } => format!("{{{name} {functions:?}}}"),
        KeyPart::Unresolved(_) => "?".to_owned(),
    };
    format!(
        "{}={}",
        template.attribute,
        template.parts.iter().map(format_part).collect::<String>()
    )
}

/// Returns the keys of the first entity.
fn list_keys(model: &SourceModel) -> Vec<String> {
    let keys = model.entities[0].keys.iter();
    keys.flat_map(|keys| keys.partition_key.iter().chain(&keys.sort_key))
        .map(format_key)
        .collect()
}

/// Returns the code of a table whose name is `expression`.
fn declare_table(expression: &str) -> String {
    format!(
        "new (require('dynamodb-toolbox').Table)({{ name: {expression}, partitionKey: 'pk' }});"
    )
}

fn list_table_names(model: &SourceModel) -> Vec<&str> {
    model
        .tables
        .iter()
        .map(|table| table.properties["TableName"].as_str().unwrap_or("?"))
        .collect()
}

#[test]
fn constant_expressions_are_evaluated() {
    let cases = [
        ("const a = 'x', b = `${a}-${1 + 2}`;", "b + '!'", "x-3!"),
        (
            "const { a: { b }, c = 'y', ...r } = { a: { b: 'x' }, d: 'z' } as const;",
            "b + c + r.d",
            "xyz",
        ),
        (
            "enum E { A = 'a', B = `${A}b` } namespace N { export const c = 'c' }",
            "E.B + N.c",
            "abc",
        ),
        (
            "class A { static p = 'a'; q = 'b'; get r() { return A.p + this.q } }",
            "new A().r",
            "ab",
        ),
        (
            "class A { constructor(readonly p) {} } class B extends A { constructor() { super('b') } }",
            "new B().p",
            "b",
        ),
        (
            "function f(a) { switch (a) { case 1: case 2: return 'x'; default: return 'y' } }",
            "f(1) + f(3)",
            "xy",
        ),
        (
            "let s = ''; for (let i = 0; i < 3; i++) s += i; for (const c of ['a']) s += c;",
            "s",
            "012a",
        ),
        (
            "const o = { a: 1, ...{ b: 2 } } satisfies object;",
            "Object.entries(o).map(([k, v]) => k + v).join('-')",
            "a1-b2",
        ),
        (
            "const o = {};",
            "(o.a?.b ?? 'x').toUpperCase().padStart(3, '0')",
            "00X",
        ),
    ];
    for (setup, expression, expected) in cases {
        let model = read_file(&format!("{setup}\n{}", declare_table(expression)));
        assert_eq!(list_table_names(&model), [expected], "{setup}");
        assert_eq!(
            (model.questions, model.diagnostics),
            (vec![], vec![]),
            "{setup}"
        );
    }
}

#[test]
fn imports_are_followed_within_the_repository() {
    let app = format!(
        "import {{ a as first }} from './names/a.js'; import * as all from './names'; import d from '@/d';
        import {{ e }} from '@shop/core/e'; const {{ c }} = require('./c.cjs'); import f from './f.json';\n{}",
        declare_table("first + all.b + c + d + e + f.name")
    );
    let files = [
        ("src/app.ts", app.as_str()),
        ("src/names/a.ts", "import './index'; export const a = 'a';"),
        (
            "src/names/index.ts",
            "export * from './index'; export * from './a'; export { a as b } from './a';",
        ),
        ("src/c.cjs", "module.exports = { c: 'c' };"),
        ("src/d.ts", "export default 'd';"),
        ("src/f.json", r#"{ "name": "f" }"#),
        (
            "tsconfig.json",
            r#"{ /* aliases */ "compilerOptions": { "paths": { "@/*": ["./src/*"], } } }"#,
        ),
        ("packages/core/package.json", r#"{ "name": "@shop/core" }"#),
        ("packages/core/src/e.ts", "export const e = 'e';"),
        ("src/unrelated.ts", "not parsed ("),
    ];
    let model = read_files_with_answers(&files, &[]);
    assert_eq!(list_table_names(&model), ["aacdef"]);
    assert_eq!(model.diagnostics, []);
}

#[test]
fn import_above_the_root_is_a_question() {
    let app = format!(
        "import {{ name }} from '../name';\n{}",
        declare_table("name")
    );
    let model = read_files_with_answers(
        &[("app.ts", &app), ("name.ts", "export const name = 'x';")],
        &[],
    );
    assert_eq!(list_table_names(&model), ["?"]);
    assert_eq!(model.questions.len(), 1);
}

#[test]
fn environment_variable_has_its_fallback_as_the_guess() {
    let code = format!(
        "\nconst stage = process.env.STAGE ?? 'dev';\n{}",
        declare_table("stage === 'prod' ? 'orders' : `${stage}-orders`")
    );
    let model = read_file(&code);
    assert_eq!(list_table_names(&model), ["dev-orders"]);
    let [question] = &model.questions[..] else {
        panic!("{:?}", model.questions)
    };
    assert_eq!(
        (
            question.id.as_str(),
            question.guess.as_deref(),
            question.location.line
        ),
        ("STAGE", Some("dev"), 2)
    );

    let answered = read_files_with_answers(&[("app.ts", &code)], &[("STAGE", "prod")]);
    assert_eq!(
        (list_table_names(&answered), answered.questions.len()),
        (vec!["orders"], 0)
    );
}

#[test]
fn factory_takes_its_arguments_from_callers_in_other_files() {
    let factory = format!(
        "export function createTable(name) {{ {} }}",
        declare_table("name")
    );
    let files = [
        ("factory.ts", factory.as_str()),
        (
            "setup.ts",
            "import { createTable } from './factory'; export class Setup { run() { ['a', 'b'].forEach((name) => createTable(name)) } }",
        ),
    ];
    assert_eq!(
        list_table_names(&read_files_with_answers(&files, &[])),
        ["a", "b"]
    );
}

#[test]
fn syntax_error_is_located_and_hides_no_other_file() {
    let files = [
        ("a.ts", "import 'electrodb';\n\nconst = ;"),
        ("b.ts", &declare_table("'b'")),
    ];
    let model = read_files_with_answers(&files, &[]);
    assert_eq!(list_table_names(&model), ["b"]);
    let diagnostic = &model.diagnostics[0];
    assert_eq!(
        (
            diagnostic.kind,
            diagnostic.location.file.as_str(),
            diagnostic.location.line
        ),
        (DiagnosticKind::SyntaxError, "a.ts", 3)
    );
}

#[test]
fn unbounded_code_hides_no_other_file() {
    let programs = [
        "(".repeat(100_000),
        format!("x = {}1", "!".repeat(100_000)),
        format!("x = {}1", "a + ".repeat(100_000)),
        format!("x = a{}", ".b()".repeat(100_000)),
        format!("x = {}1{}", "[".repeat(120), "]".repeat(120)),
        format!("x = {}1{}", "({ a: ".repeat(40), "})".repeat(40)),
        "function f(a) { return f(a) + f(a) + f(a) } f(1); while (1) {} for (let i = 0; ; ) {}".to_owned(),
        "let s = 'x', c = q, a = [1]; for (let i = 0; i < 900; i++) { s += s; c = p ? c : [c]; a = [...a, ...a] } g(s, c, a)".to_owned(),
        "let o = {}; o.o = o; for (let i = 0; i < 900; i++) o = { a: o, b: o }; g(o)".to_owned(),
        "class A { a = new A(); b = new A() } new A()".to_owned(),
        "import { a } from './a'; export { a }; g(a)".to_owned(),
    ];
    for program in programs {
        let files = [
            ("a.ts", format!("// electrodb\n{program}")),
            ("b.ts", declare_table("'b'")),
        ];
        let model = read_files_with_answers(
            &files.each_ref().map(|(path, text)| (*path, text.as_str())),
            &[],
        );
        assert_eq!(list_table_names(&model), ["b"], "{:.40}", program);
    }
}

const ELECTRODB_SERVICE: &str = r#"import { Entity as Model, Service } from "electrodb";
const ticket = new Model({
  model: { entity: "ticket", service: "desk", version: "1" },
  attributes: {
    id: { type: "string", default: () => ulid() },
    state: { type: ["new", "open", "closed"] },
    openedAt: { type: "number", field: "at", default: () => Date.now() },
  },
  indexes: {
    active: {
      index: "gsi1", collection: "queue", projection: ["openedAt"],
      condition: ({ state }) => state === "new" || state === "open",
      pk: { field: "gsi1pk", composite: [] },
      sk: { field: "gsi1sk", composite: ["openedAt"] },
    },
    byId: { pk: { field: "pk", composite: ["id"] } },
    byState: { index: "gsi2", type: "composite", pk: { composite: ["state", "openedAt"] } },
  },
});
new Service({ ticket }, { table: "support" });"#;

#[test]
fn electrodb_entity_has_its_service_table_conditions_and_locations() {
    let model = read_file(ELECTRODB_SERVICE);
    assert_eq!(list_table_names(&model), ["support"]);
    let expected = [
        "pk=$desk$ticket_1#id_{id [Lower]}",
        "gsi1pk=$desk",
        "gsi1sk=$queue#ticket_1#openedat_{openedAt}",
        "state={state}",
        "at={openedAt}",
    ];
    assert_eq!(list_keys(&model), expected);
    let entity = &model.entities[0];
    let test = AttributeTest {
        attribute: "state".into(),
        values: vec!["new".into(), "open".into()],
        is_negated: false,
    };
    assert_eq!(entity.keys[1].condition.as_ref().unwrap().test, Some(test));
    assert_eq!(entity.keys[1].sort_key[0].location.line, 14);
    assert_eq!(entity.attributes[0].generator, Some(ValueGenerator::Ulid));
    let opened_at = entity
        .attributes
        .iter()
        .find(|attribute| attribute.name == "openedAt")
        .unwrap();
    assert_eq!(opened_at.attribute_type, AttributeType::EpochMilliseconds);
    assert_eq!(
        model.tables[0].properties["GlobalSecondaryIndexes"][0]["Projection"]["NonKeyAttributes"]
            [0],
        "at"
    );
}

#[test]
fn onetable_schema_is_read_from_json() {
    let schema = r#"{ "indexes": { "primary": { "hash": "pk" } },
        "models": { "Bin": { "pk": { "type": "string", "value": "${_type}#${row:3}#${pk2}" }, "row": { "type": "number" },
        "pk2": { "type": "string", "value": "${pk2}" } } } }"#;
    let model = read_files_with_answers(&[("schema.json", schema)], &[]);
    assert_eq!(
        list_keys(&model),
        [r#"pk=Bin#{row [PadStart { width: 3, fill: "0" }]}#{pk2}"#]
    );
    assert_eq!(model.entities[0].location.line, 2);
}

#[test]
fn toolbox_attributes_form_has_prefixes_defaults_and_composites() {
    let model = read_file(
        "import { Table, Entity } from 'dynamodb-toolbox';
        const table = new Table({ name: 'farm', partitionKey: 'PK', sortKey: 'SK', indexes: { G: { partitionKey: 'GPK' } } });
        const cow = new Entity({ name: 'Cow', attributes: {
            herd: { partitionKey: true, prefix: 'HERD#' }, sk: { sortKey: true, delimiter: '|' },
            tag: ['sk', 1], breed: ['sk', 0], GPK: { default: (data) => data.vet && `VET#${data.vet}` }, vet: 'string' } });
        cow.table = table;",
    );
    assert_eq!(
        list_keys(&model),
        ["PK=HERD#{herd}", "SK={breed}|{tag}", "GPK=VET#{vet}"]
    );
    assert_eq!(
        model.entities[0].keys[1]
            .condition
            .as_ref()
            .unwrap()
            .test
            .as_ref()
            .unwrap()
            .attribute,
        "vet"
    );
}

#[test]
fn computed_key_part_is_a_question_that_takes_a_template() {
    let code = "import { Entity, item, string } from 'dynamodb-toolbox'; import { table, PK, SK, hash } from './absent';
        const formatKey = (id) => { if (id === undefined) return 'ALL'; return `ID#${id}` };
        new Entity({ name: 'Hen', table, schema: item({ id: string().key() }),
            computeKey: ({ id }) => ({ [PK]: `SHARD#${hash(id) % 8}`, [SK]: formatKey(id) }) });";
    let model = read_file(code);
    assert_eq!(list_keys(&model), ["PK=SHARD#?", "SK=ID#{id}"]);
    let question = model
        .questions
        .iter()
        .find(|question| question.kind == QuestionKind::KeyTemplate)
        .unwrap();
    assert_eq!(
        (question.expression.as_str(), question.location.line),
        ("hash(id) % 8", 4)
    );
    let answered =
        read_files_with_answers(&[("app.ts", code)], &[(&question.id, "{id | shard(8)}")]);
    assert_eq!(list_keys(&answered)[0], "PK=SHARD#{id | shard(8)}");
}
