//! A format-independent table declaration. Values may be missing, unresolved or invalid;
//! `validation` converts a declaration to a `TableDefinition`, prompts or an error.

use super::{UNRESOLVED, format_scalar};
use keyheat_scenario::ScalingResources;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Declared<T> {
    #[default]
    Absent,
    Value(T),
    /// The value cannot be resolved from the file. Contains the id of its prompt.
    Unresolved(String),
    /// A map was expected on the path to the value. Contains the scalar found instead.
    NotMap(String),
    /// A list was expected. Contains the value found instead.
    NotList(String),
}

pub type Scalar = Declared<String>;

impl<T> Declared<T> {
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Declared<U>) -> Declared<U> {
        match self {
            Self::Absent => Declared::Absent,
            Self::Value(value) => convert(value),
            Self::Unresolved(id) => Declared::Unresolved(id),
            Self::NotMap(text) => Declared::NotMap(text),
            Self::NotList(text) => Declared::NotList(text),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn or(self, fallback: Self) -> Self {
        if self.is_absent() { fallback } else { self }
    }

    pub fn as_value(&self) -> Option<&T> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }
}

/// Returns the value at the dotted `path` of an evaluated document. An empty `path` is `value`.
pub fn find_value<'a>(mut value: &'a Value, path: &str) -> Declared<&'a Value> {
    let mut segments = path.split_terminator('.');
    loop {
        if let Some(id) = value[UNRESOLVED].as_str() {
            return Declared::Unresolved(id.to_owned());
        }
        value = match (segments.next(), value) {
            (_, Value::Null) => return Declared::Absent,
            (None, _) => return Declared::Value(value),
            (Some(segment), Value::Object(_)) => &value[segment],
            (Some(segment), Value::Array(_)) => &value[segment.parse().unwrap_or(usize::MAX)],
            (Some(_), scalar) => {
                return Declared::NotMap(format_scalar(scalar).unwrap_or_default());
            }
        };
    }
}

impl Scalar {
    pub fn from_path(value: &Value, path: &str) -> Self {
        find_value(value, path)
            .and_then(|value| format_scalar(value).map_or(Self::Absent, Self::Value))
    }

    pub fn from_json(value: &Value) -> Self {
        Self::from_path(value, "")
    }

    pub fn as_number(&self) -> Option<f64> {
        self.as_value()?.parse().ok()
    }
}

impl<T> Declared<Vec<T>> {
    pub fn from_list(value: &Value, path: &str, convert: impl Fn(&Value) -> T) -> Self {
        find_value(value, path).and_then(|list| match list {
            Value::Array(elements) => Self::Value(elements.iter().map(convert).collect()),
            other => Self::NotList(format_scalar(other).unwrap_or_else(|| other.to_string())),
        })
    }

    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::Value(elements) => elements,
            _ => Vec::new(),
        }
    }

    /// Returns the list's elements, or an empty slice for any variant other than `Value`.
    pub fn as_slice(&self) -> &[T] {
        self.as_value().map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeyType {
    Hash,
    Range,
}

pub struct KeyDeclaration {
    pub attribute: Scalar,
    pub key_type: Declared<KeyType>,
}

impl KeyDeclaration {
    pub fn new(attribute: Scalar, key_type: KeyType) -> Self {
        Self {
            attribute,
            key_type: Declared::Value(key_type),
        }
    }

    /// `key_type` is `HASH` or `RANGE`.
    pub fn from_scalars(attribute: Scalar, key_type: Scalar) -> Self {
        let key_type = key_type.and_then(|name| match name.to_uppercase().as_str() {
            "HASH" => Declared::Value(KeyType::Hash),
            "RANGE" => Declared::Value(KeyType::Range),
            _ => Declared::Absent,
        });
        Self {
            attribute,
            key_type,
        }
    }
}

pub struct AttributeDeclaration {
    pub name: Scalar,
    /// `S`, `N` or `B`.
    pub attribute_type: Scalar,
}

/// A table or one of its indexes. Each two-element array is `[read, write]`.
#[derive(Default)]
pub struct StoreDeclaration {
    pub name: Scalar,
    pub keys: Declared<Vec<KeyDeclaration>>,
    pub projection_type: Scalar,
    pub non_key_attributes: Declared<Vec<Scalar>>,
    pub provisioned_units: [Scalar; 2],
    /// Whether the provisioned units are sent to DynamoDB even in on-demand mode, which it rejects.
    pub always_sends_units: bool,
    pub warm_units: [Scalar; 2],
    pub max_on_demand_units: [Scalar; 2],
    pub item_count: Scalar,
}

/// The auto scaling of the reads or the writes of one store.
#[derive(Default)]
pub struct ScalingDeclaration {
    /// Empty for the table.
    pub index_name: String,
    /// 0 for reads and 1 for writes.
    pub access_index: usize,
    pub min_units: Scalar,
    pub max_units: Scalar,
    pub target_percent: Scalar,
    pub resources: ScalingResources,
    /// The minimum and maximum units of each scheduled action.
    pub scheduled_bounds: Vec<[Scalar; 2]>,
    /// The names of the settings that a design cannot represent.
    pub untranslated: Vec<String>,
}

#[derive(Default)]
pub struct TableDeclaration {
    pub table: StoreDeclaration,
    pub global_indexes: Declared<Vec<StoreDeclaration>>,
    pub local_indexes: Declared<Vec<StoreDeclaration>>,
    pub attributes: Declared<Vec<AttributeDeclaration>>,
    pub billing_mode: Scalar,
    pub table_class: Scalar,
    /// If several entries have the same `index_name` and `access_index`, the first applies.
    pub scaling: Vec<ScalingDeclaration>,
    pub size_bytes: Scalar,
    pub region: Option<String>,
}

impl TableDeclaration {
    /// `index_name` is empty for the table.
    pub fn find_scaling(
        &self,
        index_name: &str,
        access_index: usize,
    ) -> Option<&ScalingDeclaration> {
        self.scaling.iter().find(|scaling| {
            scaling.index_name == index_name && scaling.access_index == access_index
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::definition::create_unresolved_marker;
    use serde_json::json;

    #[test]
    fn path_lookup_distinguishes_absent_unresolved_and_malformed_values() {
        let document =
            json!({ "a": [{ "b": 5 }], "open": create_unresolved_marker("p"), "text": "t" });
        let cases = [
            ("a.0.b", Scalar::Value("5".to_owned())),
            ("a.1.b", Scalar::Absent),
            ("open.b", Scalar::Unresolved("p".to_owned())),
            ("text.b", Scalar::NotMap("t".to_owned())),
        ];
        for (path, expected) in cases {
            assert_eq!(Scalar::from_path(&document, path), expected, "{path}");
        }
        assert_eq!(
            Declared::from_list(&document, "text", Scalar::from_json),
            Declared::NotList("t".to_owned())
        );
    }
}
