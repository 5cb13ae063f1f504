use super::*;
use keyheat_source::KeyPart;

fn read_schema(text: &str) -> SourceModel {
    read_files(&[("schema.graphql", text)])
}

#[test]
fn several_sort_key_fields_form_one_attribute() {
    let model = read_schema(
        r#"enum Stage { OPEN SHUT }
        type Delivery @model {
          depot: ID! @primaryKey(sortKeyFields: ["stage", "weight"])
          stage: Stage!
          # The default name has the model's plural.
          courier: String @index(sortKeyFields: "weight")
          weight: Int! @index(name: "byWeight", queryField: "heavy", projection: { type: KEYS_ONLY })
        }"#,
    );
    assert_eq!(
        format_tables(&model),
        [
            "Delivery(depot:S; stage#weight:S) GSI deliveriesByCourierAndWeight(courier:S; weight:N) GSI byWeight(weight:N)"
        ]
    );
    let indexes = &model.tables[0].properties["GlobalSecondaryIndexes"];
    assert_eq!(indexes[1]["Projection"]["ProjectionType"], "KEYS_ONLY");
    let entity = &model.entities[0];
    assert_eq!(
        entity.keys[0].sort_key[0].parts,
        [
            KeyPart::from_attribute("stage"),
            KeyPart::Literal("#".into()),
            KeyPart::from_attribute("weight")
        ]
    );
    assert_eq!(entity.keys[2].access_pattern.as_deref(), Some("heavy"));
    assert_eq!(entity.attributes[1].values, ["OPEN", "SHUT"]);
    let lines: Vec<u32> = model.tables[0]
        .stores
        .iter()
        .map(|store| store.location.line)
        .collect();
    assert_eq!(lines, [2, 6, 7]);
}

#[test]
fn relations_add_foreign_keys_indexes_and_join_tables() {
    let model = read_schema(
        r#"type Choir @model {
          code: ID! @primaryKey(sortKeyFields: ["year"])
          year: Int!
          singers: [Singer] @hasMany
          songs: [Song] @manyToMany(relationName: "Repertoire")
        }
        type Singer @model { choir: Choir @belongsTo, favorite: Song @hasOne }
        type Song @model { choirs: [Choir] @manyToMany(relationName: "Repertoire") }"#,
    );
    assert_eq!(
        format_tables(&model),
        [
            "Choir(code:S; year:N)",
            "Singer(id:S) GSI gsi-Choir.singers(choirSingersCode:S; choirSingersYear:N)",
            "Song(id:S)",
            "Repertoire(id:S) GSI byChoir(choirCode:S; choiryear:N) GSI bySong(songId:S)",
        ]
    );
    let references: Vec<String> = (model.entities[1].attributes.iter())
        .filter_map(|attribute| {
            let target = attribute.reference.as_ref()?;
            Some(format!(
                "{} = {}.{}",
                attribute.name, target.entity, target.attribute
            ))
        })
        .collect();
    assert_eq!(
        references,
        [
            "choirSingersCode = Choir.code",
            "singerFavoriteId = Song.id"
        ]
    );
}

#[test]
fn older_directives_follow_the_feature_flags() {
    let kiln = r#"type Kiln @model @key(fields: ["site", "slot"]) @key(name: "byHeat", fields: ["site", "heat"]) {
      site: ID!, slot: String!, heat: Float
      pots: [Pot] @connection(name: "KilnPots", sortField: "firedAt")
    }"#;
    let pot =
        r#"type Pot @model { firedAt: AWSTimestamp, kiln: Kiln @connection(name: "KilnPots") }"#;
    let flags = r#"{ "features": { "graphqltransformer": { "secondarykeyasgsi": true } } }"#;
    let files = [
        ("amplify/backend/api/shop/schema/kiln.graphql", kiln),
        ("amplify/backend/api/shop/schema/more/pot.graphql", pot),
        ("amplify/cli.json", flags),
    ];
    for (file_count, index_kind) in [(2, "LSI"), (3, "GSI")] {
        assert_eq!(
            format_tables(&read_files(&files[..file_count])),
            [
                format!("Kiln(site:S; slot:S) {index_kind} byHeat(site:S; heat:N)"),
                "Pot(id:S) GSI gsi-KilnPots(potKilnId:S; firedAt:N)".to_owned(),
            ]
        );
    }
}

#[test]
fn a_typescript_schema_gives_the_same_kind_of_table() {
    let model = read_files(&[(
        "amplify/data/resource.ts",
        "import { a } from '@aws-amplify/backend';
        const schema = a.schema({
          Hive: a.model({ frames: a.hasMany('Frame', 'hiveId') }),
          Frame: a
            .model({ row: a.string().required(), slot: a.integer().required(), hiveId: a.id(),
                     hive: a.belongsTo('Hive', 'hiveId'), grade: a.enum(['A', 'B']) })
            .identifier(['row', 'slot'])
            .secondaryIndexes((index) => [index('grade').sortKeys(['slot']), index('slot').name('bySlot')])
            .authorization((allow) => [allow.owner()]),
        }).authorization((allow) => [allow.guest()]);",
    )]);
    assert_eq!(
        format_tables(&model),
        [
            "Hive(id:S)",
            "Frame(row:S; slot:N) GSI bySlot(slot:N) GSI framesByGradeAndSlot(grade:S; slot:N) GSI gsi-Hive.frames(hiveId:S)",
        ]
    );
}

#[test]
fn invalid_schemas_are_reported_at_their_line() {
    let deep = format!("type A @model {{\n b: {}Int }}", "[".repeat(100_000));
    for (text, expected) in [
        ("type A @model {\n id ID }", DiagnosticKind::SyntaxError),
        (
            "type A @model {\n b: [B] @hasMany }",
            DiagnosticKind::InvalidDeclaration,
        ),
        (&deep, DiagnosticKind::LimitExceeded),
    ] {
        assert_eq!(list_diagnostics(&read_schema(text)), [(expected, 2)]);
    }
}
