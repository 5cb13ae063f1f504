//! Reads the props that the table constructs share: names, keys, projections and settings.

use crate::amplify::uppercase_initial;
use crate::builder::ModelBuilder;
use crate::javascript::{Call, Kind, Span, Trace, Value};
use crate::resource::{KeyAttribute, Store, remove_nulls};
use crate::{DiagnosticKind, SourceTable, UNRESOLVED};
use serde_json::{Value as Json, json};

/// The enums whose values equal their members' names.
const ENUM_NAMES: [&str; 5] = [
    "BillingMode",
    "ProjectionType",
    "StreamViewType",
    "TableClass",
    "MultiRegionConsistency",
];

/// Members of `TableEncryption` and `TableEncryptionV2`.
const KMS_ENCRYPTION_NAMES: [&str; 4] = [
    "AWS_MANAGED",
    "CUSTOMER_MANAGED",
    "awsManagedKey",
    "customerManagedKey",
];

const MIN_INDEX_NAME_LENGTH: usize = 3;

pub struct PropsReader<'a, 'b> {
    pub trace: &'a Trace,
    pub builder: &'a mut ModelBuilder<'b>,
}

/// The props of one index, and the code that declares it.
pub struct IndexProps {
    pub props: Value,
    pub is_local: bool,
    pub span: Span,
}

/// Returns the value of a member of one of the library's enums.
fn get_enum_value(value: &Value) -> Option<&str> {
    let [.., enum_name, member] = &value.as_reference()?.path[..] else {
        return None;
    };
    match &**enum_name {
        // `STRING`, `NUMBER` and `BINARY` are `S`, `N` and `B`.
        "AttributeType" | "TableFieldType" => member.get(..1),
        name => ENUM_NAMES.contains(&name).then_some(&**member),
    }
}

impl PropsReader<'_, '_> {
    pub fn report_diagnostic(&mut self, kind: DiagnosticKind, span: Span) {
        self.trace.report_diagnostic(kind, span, self.builder);
    }

    /// Resolves `value` with the user's answers, and falls back to `guess`.
    pub fn resolve_with_guess(&mut self, value: &Value, guess: &str) -> String {
        self.trace.resolve_with_guess(value, guess, self.builder)
    }

    /// Selects a branch of a conditional. Its test is a question, and is assumed to pass.
    pub fn select_branch<'v>(&mut self, mut value: &'v Value) -> &'v Value {
        while let Kind::Conditional(operands) = &value.kind {
            let answer = self.resolve_with_guess(&operands[0], "true");
            let is_false = ["false", "False", "0", ""].contains(&answer.as_str());
            value = &operands[1 + usize::from(is_false)];
        }
        value
    }

    pub fn get<'v>(&mut self, props: &'v Value, name: &str) -> Option<&'v Value> {
        Some(self.select_branch(props.get(name)?)).filter(|value| value.is_defined())
    }

    /// Returns a copy of `value` without conditionals and enum members.
    fn simplify_value(&mut self, value: &Value) -> Value {
        let mut value = self.select_branch(value).clone();
        if let Some(text) = get_enum_value(&value) {
            value.kind = Kind::String(text.into());
        }
        let children: Vec<&mut Value> = match &mut value.kind {
            Kind::Array(values) | Kind::Concatenation(values) => values.iter_mut().collect(),
            Kind::Fallback(operands) => vec![&mut operands[1]],
            Kind::Object(object) => (object.properties.iter_mut())
                .map(|property| &mut property.value)
                .collect(),
            _ => Vec::new(),
        };
        for child in children {
            *child = self.simplify_value(child);
        }
        value
    }

    pub fn convert_to_json(&mut self, value: &Value) -> Json {
        let value = self.simplify_value(value);
        self.trace.resolve_json(&value, self.builder)
    }

    /// Returns null if `props` has no `name`.
    pub fn read_prop(&mut self, props: &Value, name: &str) -> Json {
        (props.get(name)).map_or(Json::Null, |value| self.convert_to_json(value))
    }

    /// Reads a prop that affects no key. If it is unresolved, it is reported and needs no answer.
    pub fn read_setting(&mut self, props: &Value, name: &str) -> Json {
        let setting = self.read_prop(props, name);
        if let Some(value) = props
            .get(name)
            .filter(|_| setting.get(UNRESOLVED).is_some())
        {
            self.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, value.span);
        }
        setting
    }

    /// Returns the properties `names` of `props`, with capitalized names.
    pub fn read_members(&mut self, props: &Value, names: &[&str]) -> Json {
        let members = names.iter().map(|name| {
            let value = self.read_setting(props, name);
            (uppercase_initial(name), value)
        });
        remove_nulls(members.collect())
    }

    /// Returns `value` if it is an object. Reports it, or its spread, if that is unresolved.
    pub fn expect_object<'v>(&mut self, value: &'v Value) -> Option<&'v Value> {
        let value = self.select_branch(value);
        let unresolved_span = match value.as_object() {
            Some(object) => object.unresolved_spread,
            None => value.is_defined().then_some(value.span),
        };
        if let Some(span) = unresolved_span {
            self.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, span);
        }
        value.as_object().map(|_| value)
    }

    /// Returns the elements of the list `name`, or the list itself if it is unresolved.
    pub fn list_elements<'v>(&mut self, props: &'v Value, name: &str) -> &'v [Value] {
        let list = self.get(props, name);
        list.map_or(&[], |list| {
            list.as_array().unwrap_or(std::slice::from_ref(list))
        })
    }

    /// Returns the first argument of each call of the method `name` on the result of `construct`.
    pub fn list_added_props(&mut self, construct: &Call, name: &str) -> Vec<(Value, Span)> {
        let mut added = Vec::new();
        for call in self.trace.list_method_calls(construct.id) {
            let argument = call
                .get_argument(0)
                .filter(|_| call.callee.get_name() == name);
            if let Some(props) = argument.and_then(|props| self.expect_object(props)) {
                if call.is_conditional && !construct.is_conditional {
                    self.report_diagnostic(DiagnosticKind::ConditionalDeclaration, call.span);
                }
                added.push((props.clone(), call.span));
            }
        }
        added
    }

    /// Returns the indexes in `props`, and those that are added to `construct`.
    pub fn list_indexes(&mut self, construct: &Call, props: &Value) -> Vec<IndexProps> {
        let mut indexes = Vec::new();
        for (is_local, list_name, method) in [
            (false, "globalSecondaryIndexes", super::INDEX_METHODS[0]),
            (true, "localSecondaryIndexes", super::INDEX_METHODS[1]),
        ] {
            let elements = self.list_elements(props, list_name).iter();
            let mut declared: Vec<(Value, Span)> = elements
                .filter_map(|index| Some((self.expect_object(index)?.clone(), index.span)))
                .collect();
            declared.extend(self.list_added_props(construct, method));
            indexes.extend(declared.into_iter().map(|(props, span)| IndexProps {
                props,
                is_local,
                span,
            }));
        }
        indexes
    }

    fn read_attribute(&mut self, attribute: &Value, span: Span) -> KeyAttribute {
        let attribute = self.select_branch(attribute);
        let location = self.trace.locate_span(span);
        if attribute.as_object().is_none() {
            // The answer is the attribute's name.
            let name = self.convert_to_json(attribute);
            let attribute_type = json!("S");
            return KeyAttribute {
                name,
                attribute_type,
                location,
            };
        }
        let attribute_type = attribute.get("type").map(|value| {
            let value = self.simplify_value(value);
            self.resolve_with_guess(&value, "S")
        });
        KeyAttribute {
            name: self.read_prop(attribute, "name"),
            attribute_type: json!(attribute_type),
            location,
        }
    }

    /// Reads the key `name`, which a multi-attribute key gives in the plural.
    fn read_key(&mut self, props: &Value, name: &str) -> Vec<KeyAttribute> {
        let plural = format!("{name}s");
        let Some(property) = props.get_property(name).or(props.get_property(&plural)) else {
            return Vec::new();
        };
        (self.list_elements(props, &property.name).iter())
            .map(|attribute| self.read_attribute(attribute, property.span))
            // An empty answer means that an optional key is absent.
            .filter(|attribute| attribute.name != "")
            .collect()
    }

    /// Returns the keys and the warm throughput of a table or an index.
    pub fn read_store(&mut self, props: &Value, span: Span) -> Store {
        let mut store = Store {
            partition_key: self.read_key(props, "partitionKey"),
            sort_key: self.read_key(props, "sortKey"),
            location: self.trace.locate_span(span),
            ..Store::default()
        };
        if let Some(throughput) = self.get(props, "warmThroughput") {
            let units = match throughput.as_object() {
                Some(_) => {
                    self.read_members(throughput, &["readUnitsPerSecond", "writeUnitsPerSecond"])
                }
                None => self.convert_to_json(throughput),
            };
            store.set_property("WarmThroughput", units);
        }
        store
    }

    /// The guess for a name such as `${stage}-by-date` is its constant part.
    fn read_index_name(&mut self, props: &Value) -> Json {
        let Some(name) = props.get("indexName").map(|name| self.simplify_value(name)) else {
            return Json::Null;
        };
        let constant: String = match &name.kind {
            Kind::Concatenation(parts) => parts.iter().filter_map(Value::as_str).collect(),
            _ => String::new(),
        };
        let guess = constant.trim_matches(|character: char| !character.is_alphanumeric());
        match guess.len() {
            0..MIN_INDEX_NAME_LENGTH => self.convert_to_json(&name),
            _ => json!(self.resolve_with_guess(&name, guess)),
        }
    }

    pub fn read_index(&mut self, index: &IndexProps) -> Store {
        let props = &index.props;
        let mut store = self.read_store(props, index.span);
        store.index_name = self.read_index_name(props);
        store.is_local = index.is_local;
        let projection_type = match self.read_prop(props, "projectionType") {
            Json::Null => json!("ALL"),
            declared => declared,
        };
        store.set_projection(projection_type, self.read_prop(props, "nonKeyAttributes"));
        store
    }

    /// Reads the settings that a global table has in each replica.
    pub fn read_regional_settings(&mut self, props: &Value, store: &mut Store) {
        store.set_property("TableClass", self.read_setting(props, "tableClass"));
        store.set_recovery(self.read_setting(props, "pointInTimeRecovery"));
        if let Some(specification) = self.get(props, "pointInTimeRecoverySpecification") {
            let names = ["pointInTimeRecoveryEnabled", "recoveryPeriodInDays"];
            let specification = self.read_members(specification, &names);
            store.set_property("PointInTimeRecoverySpecification", specification);
        }
        // This setting affects no result, so an unresolved value creates no prompt.
        let is_protected = props.get("deletionProtection").and_then(Value::as_bool);
        store.set_property("DeletionProtectionEnabled", json!(is_protected));
    }

    /// Sets `SSESpecification` if the table is encrypted with a key in the account's KMS.
    pub fn read_encryption(&mut self, props: &Value, store: &mut Store) {
        let has_name = |value: &Value| {
            let callee = (value.as_call()).map(|id| self.trace.get_call(id).callee.clone());
            let reference = callee.as_ref().or(value.as_reference());
            reference.is_some_and(|reference| KMS_ENCRYPTION_NAMES.contains(&reference.get_name()))
        };
        let encryption = props.get("encryption").map(Value::skip_fallbacks);
        if encryption.is_some_and(has_name) || props.get("encryptionKey").is_some() {
            store.set_property("SSESpecification", json!({ "SSEEnabled": true }));
        }
    }

    /// Returns the construct's id, or the name of its variable if the id is not a constant.
    pub fn get_label(&self, call: &Call, id_index: usize) -> String {
        let id = call.get_argument(id_index).map(Value::skip_fallbacks);
        let constant_part = id.and_then(|id| match &id.kind {
            Kind::Concatenation(parts) => parts.iter().rev().find_map(Value::as_str),
            _ => None,
        });
        let candidates = [
            id.and_then(Value::as_str),
            call.variable_name.as_deref(),
            constant_part,
        ];
        let is_valid = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        let labels = candidates.into_iter().flatten().map(|text| {
            let trimmed = text.trim_matches(|character: char| !character.is_alphanumeric());
            trimmed.replace(|character| !is_valid(character), "")
        });
        let mut labels = labels.filter(|label| !label.is_empty());
        labels.next().unwrap_or_else(|| "Table".to_owned())
    }

    pub fn read_table_name(&mut self, props: &Value, table: &mut SourceTable) {
        if let Some(name) = props.get("tableName") {
            let name = self.simplify_value(name);
            self.trace.set_table_name(table, &name, self.builder);
        }
    }
}
