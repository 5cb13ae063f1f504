//! The library-independent model of the tables and entities in source code.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The only member of the JSON object that represents an unresolved value. Its value is the id of
/// a `SourceQuestion`.
pub const UNRESOLVED: &str = "keyheat:unresolved";

/// Returns the JSON placeholder for the answer to the question `id`.
pub fn create_unresolved_marker(id: &str) -> Value {
    json!({ UNRESOLVED: id })
}

/// A line of a file. `file` is relative to the repository's root, with `/` as its separator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: String,
    /// Starts at 1.
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceModel {
    pub tables: Vec<SourceTable>,
    pub entities: Vec<SourceEntity>,
    pub questions: Vec<SourceQuestion>,
    pub diagnostics: Vec<SourceDiagnostic>,
    /// The paths of the files that were parsed.
    pub parsed_files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Library {
    ElectroDb,
    OneTable,
    Toolbox,
    PynamoDb,
    Cdk,
    Sst,
    Amplify,
}

impl Library {
    /// Whether the library deploys its tables. Any other library is a client, which declares only
    /// the key attributes and the indexes that it uses.
    pub fn is_infrastructure(self) -> bool {
        matches!(self, Self::Cdk | Self::Sst | Self::Amplify)
    }
}

/// A table, as the CloudFormation resource that is equivalent to its declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceTable {
    /// The table's identifier in the code, such as a construct id or a variable name. It is the
    /// resource's logical id, and the table's name if `properties` has no `TableName`.
    pub label: String,
    pub library: Library,
    /// Whether the resource's type is `AWS::DynamoDB::GlobalTable`, not `AWS::DynamoDB::Table`.
    pub is_global_table: bool,
    /// The resource's `Properties`, without intrinsic functions. Any value may be an unresolved
    /// marker. A client library omits undeclared properties, such as `BillingMode`.
    pub properties: Value,
    /// Application Auto Scaling resources by logical id. They refer to the table by `label`.
    pub scaling_resources: Map<String, Value>,
    /// The expression that gives `TableName`, if it is not a constant: `process.env.TABLE`.
    pub name_expression: Option<String>,
    pub location: SourceLocation,
    /// The locations of the table's own keys, and of each index.
    pub stores: Vec<StoreLocation>,
}

impl SourceTable {
    pub fn new(label: &str, library: Library, properties: Value, location: SourceLocation) -> Self {
        Self {
            label: label.to_owned(),
            library,
            is_global_table: false,
            properties,
            scaling_resources: Map::new(),
            name_expression: None,
            location,
            stores: Vec::new(),
        }
    }
}

/// Where a table or an index, and its keys, are declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreLocation {
    /// `None` for the table.
    pub index_name: Option<String>,
    pub location: SourceLocation,
    pub partition_key: Option<SourceLocation>,
    pub sort_key: Option<SourceLocation>,
}

/// An entity type and its keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceEntity {
    pub name: String,
    pub library: Library,
    /// An index into `SourceModel::tables`. If the code declares no table, the reader adds the one
    /// that the entity's keys imply.
    pub table_index: usize,
    /// Without the attributes that only hold a composed key.
    pub attributes: Vec<SourceAttribute>,
    /// The table's keys first, then those of each index that contains the entity.
    pub keys: Vec<EntityKeys>,
    pub location: SourceLocation,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceAttribute {
    /// The name in the code, which key templates use.
    pub name: String,
    /// The name in DynamoDB, if it differs.
    pub stored_name: Option<String>,
    pub attribute_type: AttributeType,
    /// The values of an enumeration, or the one value of a constant. Empty if any value is valid.
    pub values: Vec<String>,
    pub is_required: bool,
    pub generator: Option<ValueGenerator>,
    /// Present if the attribute is a foreign key.
    pub reference: Option<AttributeReference>,
}

/// An attribute of another entity, by the names in the code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AttributeReference {
    pub entity: String,
    pub attribute: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeType {
    #[default]
    String,
    Number,
    Boolean,
    Binary,
    /// A time that is stored as ISO 8601 text.
    IsoTime,
    /// A time that is stored as a number.
    EpochSeconds,
    EpochMilliseconds,
    List,
    Map,
    Set,
    Any,
}

/// The generator of an attribute's default value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueGenerator {
    /// A UUID, or another random id.
    Uuid,
    /// A ULID, or another id that sorts by time.
    Ulid,
    /// The time of the write, in the format of the attribute's type.
    CurrentTime,
}

/// The keys of one entity in the table or in one index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EntityKeys {
    /// `None` for the table.
    pub index_name: Option<String>,
    /// The name under which the code queries these keys.
    pub access_pattern: Option<String>,
    /// The collections that are queried through these keys, outermost first.
    pub collections: Vec<String>,
    /// One element for each attribute of the key: only a GSI may have several.
    pub partition_key: Vec<KeyTemplate>,
    pub sort_key: Vec<KeyTemplate>,
    /// Present if only some of the entity's items are in the index.
    pub condition: Option<SparseCondition>,
    pub location: SourceLocation,
}

/// How the value of one key attribute is composed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyTemplate {
    /// The key attribute's name in DynamoDB.
    pub attribute: String,
    /// Concatenated. Adjacent literals are merged.
    pub parts: Vec<KeyPart>,
    /// Whether the key's type is N. Otherwise a lone numeric attribute is converted to text.
    pub is_number: bool,
    pub location: SourceLocation,
}

impl KeyTemplate {
    /// Returns the template of a key attribute that holds the value of the entity's attribute `name`.
    pub fn from_attribute(
        key_attribute: &str,
        name: &str,
        is_number: bool,
        location: SourceLocation,
    ) -> Self {
        Self {
            attribute: key_attribute.to_owned(),
            parts: vec![KeyPart::from_attribute(name)],
            is_number,
            location,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeyPart {
    Literal(String),
    /// The value of a `SourceAttribute`, passed through `functions` from first to last.
    Attribute {
        name: String,
        functions: Vec<KeyFunction>,
    },
    /// Text that is known only at runtime. Contains the id of a `SourceQuestion`.
    Unresolved(String),
    /// The user's answer to a question of the kind `KeyTemplate`, in keyheat's template syntax.
    Template(String),
}

impl KeyPart {
    pub fn from_attribute(name: &str) -> Self {
        Self::Attribute {
            name: name.to_owned(),
            functions: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeyFunction {
    Lower,
    Upper,
    /// JavaScript's `padStart`.
    PadStart {
        width: u32,
        fill: String,
    },
    /// A prefix of the text.
    First(u32),
    /// A time as ISO 8601 text.
    Iso,
    EpochMilliseconds,
}

/// The condition under which an item is in a sparse index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SparseCondition {
    /// The condition's source text.
    pub expression: String,
    /// The equivalent attribute test, if one exists.
    pub test: Option<AttributeTest>,
    pub location: SourceLocation,
}

/// Passes if `attribute` has one of `values`, or any value if `values` is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AttributeTest {
    pub attribute: String,
    pub values: Vec<String>,
    pub is_negated: bool,
}

/// A value that is known only at runtime. An answered question is not listed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceQuestion {
    /// The key of its answer: an environment variable's name, or else `FILE:LINE:COLUMN`.
    pub id: String,
    pub kind: QuestionKind,
    /// The source text, on one line and truncated.
    pub expression: String,
    /// The value that the model uses without an answer: the code's own fallback. If it is `None`,
    /// the model contains an unresolved marker or a `KeyPart::Unresolved`.
    pub guess: Option<String>,
    pub location: SourceLocation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum QuestionKind {
    /// The answer is a constant.
    #[default]
    Value,
    /// The answer is part of a key, and may name attributes: `{id | shard(10)}`.
    KeyTemplate,
}

/// A file or declaration that was skipped or only partially read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceDiagnostic {
    pub kind: DiagnosticKind,
    /// The parser's message, or the source text concerned.
    pub detail: String,
    pub location: SourceLocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DiagnosticKind {
    /// The file was skipped.
    SyntaxError,
    /// The file is too large, nests too deeply, or takes too many steps to evaluate.
    LimitExceeded,
    /// A table, an entity or an index was skipped, since its declaration depends on a runtime
    /// value.
    UnresolvedDeclaration,
    /// A declaration is executed only under a condition that depends on a runtime value. It was
    /// read.
    ConditionalDeclaration,
    /// The library would reject the declaration, which was skipped.
    InvalidDeclaration,
    /// A setting has no equivalent in the model.
    UnsupportedSetting,
}
