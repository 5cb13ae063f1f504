use super::*;
use keyheat_source::{AttributeType, ValueGenerator};

#[test]
fn subclasses_with_a_discriminator_are_entities_of_one_table() {
    let settings = "import os\nSTAGE = os.environ.get('STAGE', 'dev')\nTABLE = f'{STAGE}-zoo'";
    let base = "
import pynamodb.attributes as fields
from pynamodb import models
from .. import settings

class Base(models.Model):
    class Meta:
        table_name = settings.TABLE
    enclosure = fields.UnicodeAttribute(hash_key=True, attr_name='PK')
    tag = fields.NumberAttribute(range_key=True)
    kind = fields.DiscriminatorAttribute()
";
    let animals = "
from uuid import uuid4
from pynamodb.attributes import *
from pynamodb.indexes import GlobalSecondaryIndex as Gsi, AllProjection
from zoo.models.base import Base

class ByFeeding(Gsi['Otter']):
    class Meta:
        projection = AllProjection()
    fed_at = UTCDateTimeAttribute(hash_key=True)

class Otter(Base, discriminator='otter'):
    fed_at = UTCDateTimeAttribute(null=True)
    by_feeding = ByFeeding()

class Crate(Base, discriminator='crate'):
    serial = UnicodeAttribute(default=lambda: str(uuid4()))
";
    let files = [
        ("src/zoo/settings.py", settings),
        ("src/zoo/models/base.py", base),
        ("src/zoo/models/animals.py", animals),
    ];
    let model = read_files(&files);
    assert_eq!(
        format_tables(&model),
        ["dev-zoo(PK:S; tag:N) GSI by_feeding(fed_at:S)"]
    );
    let [otter, crate_entity] = &model.entities[..] else {
        panic!("expected two entities: {:?}", model.entities);
    };
    assert_eq!((otter.keys.len(), crate_entity.keys.len()), (2, 1));
    assert_eq!(otter.attributes[2].values, ["otter"]);
    assert_eq!(otter.attributes[3].attribute_type, AttributeType::IsoTime);
    assert_eq!(
        crate_entity.attributes[3].generator,
        Some(ValueGenerator::Uuid)
    );
    let key_location = &otter.keys[0].partition_key[0].location;
    assert_eq!(
        (key_location.file.as_str(), key_location.line),
        (files[1].0, 9)
    );
    let question = &model.questions[0];
    assert_eq!((question.id.as_str(), question.location.line), ("STAGE", 2));
    let answered = read_with_answers(&files, &[("STAGE", "live")]);
    assert_eq!(answered.tables[0].properties["TableName"], "live-zoo");
}

#[test]
fn table_names_follow_python_expressions() {
    for (prelude, expression, expected) in [
        ("", "'%s-%d' % ('a', 2)", "a-2"),
        ("", "'{}.{kind}'.format('a', kind='B').lower()", "a.b"),
        (
            "N = {'x': 'a'}\nN['y'] = 'b'",
            "'_'.join([N['x'], N.get('y')])",
            "a_b",
        ),
        ("def name(a, b='z'):\n    return a + b", "name('y')", "yz"),
        ("class N(Enum):\n    A = 'first'", "N.A.value", "first"),
        ("", "os.getenv('T') or 'spare'", "spare"),
        (
            "S = os.getenv('S', 'b')\nif S == 'a':\n    N = 'x'\nelif S == 'b':\n    N = 'y'\nelse:\n    N = 'z'",
            "N",
            "y",
        ),
        ("def name():\n    return name()", "name()", "Row"),
    ] {
        let text = format!(
            "import os\nfrom pynamodb import models, attributes\n{prelude}\nclass Row(models.Model):\n    \
             class Meta:\n        table_name = {expression}\n    id = attributes.BinaryAttribute(hash_key=True)"
        );
        let model = read_files(&[("row.py", &text)]);
        assert_eq!(
            format_tables(&model),
            [format!("{expected}(id:B)")],
            "{expression}"
        );
    }
}

#[test]
fn excessive_input_is_reported_without_overflow() {
    let loops = "n = list(range(400))\nfor a in n:\n for b in n:\n  for c in n:\n   d = n";
    for body in [
        format!("x = {}", "[".repeat(50_000)),
        format!("x = 1{}", " + 1".repeat(50_000)),
        format!("x = a{}", ".b()".repeat(50_000)),
        format!("x = {}1", "lambda a, b: ".repeat(50_000)),
        loops.to_owned(),
    ] {
        let model = read_files(&[("a.py", &format!("import pynamodb\n{body}"))]);
        assert_eq!(model.diagnostics[0].kind, DiagnosticKind::LimitExceeded);
    }
    let doubling = format!(
        "import pynamodb\nx = 'a'\n{}",
        "x = [x, x]\ny = f'{y}{y}a'\n".repeat(80)
    );
    let cycle = "import pynamodb\nfrom b import *\nfrom b import x\ny = x + z";
    let files = [
        ("a.py", cycle),
        ("b.py", "from a import *\nfrom a import x"),
        ("c.py", &doubling),
    ];
    assert_eq!(read_files(&files).parsed_files.len(), 3);
}

#[test]
fn capacity_is_omitted_if_an_index_has_none() {
    let text = "
from pynamodb import attributes, indexes, models
class ByRow(indexes.GlobalSecondaryIndex):
    class Meta:
        projection = indexes.AllProjection()
    row = attributes.NumberAttribute(hash_key=True)
class Seat(models.Model):
    class Meta:
        table_name = 'seats'
        read_capacity_units = write_capacity_units = 3
    id = attributes.UnicodeAttribute(hash_key=True)
";
    let get_mode =
        |text: &str| read_files(&[("seat.py", text)]).tables[0].properties["BillingMode"].clone();
    assert_eq!(get_mode(text), "PROVISIONED");
    assert_eq!(
        get_mode(&format!("{text}    by_row = ByRow()")),
        Value::Null
    );
}
