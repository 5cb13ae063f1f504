//! Builds the CloudFormation properties of a table from its keys and indexes.

use crate::{Library, SourceLocation, SourceTable, StoreLocation};
use serde_json::{Map, Value, json};

/// One attribute of a key. `name` and `attribute_type` may be unresolved markers.
#[derive(Clone, Debug)]
pub struct KeyAttribute {
    pub name: Value,
    /// `S`, `N` or `B`.
    pub attribute_type: Value,
    pub location: SourceLocation,
}

/// A table or one of its indexes.
#[derive(Clone, Debug, Default)]
pub struct Store {
    /// Null for the table.
    pub index_name: Value,
    pub is_local: bool,
    /// Empty for an LSI, which has the table's.
    pub partition_key: Vec<KeyAttribute>,
    pub sort_key: Vec<KeyAttribute>,
    /// The other properties, by their CloudFormation names.
    pub properties: Map<String, Value>,
    pub location: SourceLocation,
}

/// Returns `value` without its null members, or null if it has no others.
pub fn remove_nulls(mut value: Value) -> Value {
    if let Some(members) = value.as_object_mut() {
        members.retain(|_, member| !member.is_null());
        if members.is_empty() {
            return Value::Null;
        }
    }
    value
}

impl Store {
    /// Does nothing if `value` is null, or is an object of nulls.
    pub fn set_property(&mut self, name: &str, value: Value) {
        let value = remove_nulls(value);
        if !value.is_null() {
            self.properties.insert(name.to_owned(), value);
        }
    }

    pub fn set_projection(&mut self, projection_type: Value, non_key_attributes: Value) {
        let projection =
            json!({ "ProjectionType": projection_type, "NonKeyAttributes": non_key_attributes });
        self.set_property("Projection", projection);
    }

    pub fn set_provisioned_units(&mut self, [read, write]: [Value; 2]) {
        let units = json!({ "ReadCapacityUnits": read, "WriteCapacityUnits": write });
        self.set_property("ProvisionedThroughput", units);
    }

    pub fn set_ttl_attribute(&mut self, name: Value) {
        if !name.is_null() {
            let specification = json!({ "AttributeName": name, "Enabled": true });
            self.set_property("TimeToLiveSpecification", specification);
        }
    }

    pub fn set_stream(&mut self, view_type: Value) {
        self.set_property(
            "StreamSpecification",
            json!({ "StreamViewType": view_type }),
        );
    }

    pub fn set_recovery(&mut self, is_enabled: Value) {
        let specification = json!({ "PointInTimeRecoveryEnabled": is_enabled });
        self.set_property("PointInTimeRecoverySpecification", specification);
    }

    fn locate_keys(&self) -> StoreLocation {
        let locate_key = |key: &[KeyAttribute]| Some(key.first()?.location.clone());
        StoreLocation {
            index_name: self.index_name.as_str().map(str::to_owned),
            location: self.location.clone(),
            partition_key: locate_key(&self.partition_key),
            sort_key: locate_key(&self.sort_key),
        }
    }

    /// Returns the properties with `KeySchema`, and adds the keys' attributes to `definitions`.
    fn into_properties(mut self, definitions: &mut Vec<Value>) -> Value {
        let mut schema = Vec::new();
        for (key, key_type) in [(&self.partition_key, "HASH"), (&self.sort_key, "RANGE")] {
            for attribute in key {
                schema.push(json!({ "AttributeName": attribute.name, "KeyType": key_type }));
                let is_same = |other: &Value| other["AttributeName"] == attribute.name;
                if !definitions.iter().any(is_same) {
                    definitions.push(json!({
                        "AttributeName": attribute.name,
                        "AttributeType": attribute.attribute_type,
                    }));
                }
            }
        }
        self.set_property("KeySchema", schema.into());
        self.set_property("IndexName", self.index_name.clone());
        self.properties.into()
    }

    pub fn into_table(self, label: &str, library: Library, indexes: Vec<Self>) -> SourceTable {
        let mut stores = vec![self.locate_keys()];
        let mut definitions = Vec::new();
        let partition_key = self.partition_key.clone();
        let location = self.location.clone();
        let mut properties = self.into_properties(&mut definitions);
        for mut index in indexes {
            let mut list_name = "GlobalSecondaryIndexes";
            if index.is_local {
                list_name = "LocalSecondaryIndexes";
                index.partition_key.clone_from(&partition_key);
            }
            if index.index_name.is_string() {
                stores.push(index.locate_keys());
            }
            let index = index.into_properties(&mut definitions);
            match &mut properties[list_name] {
                Value::Array(list) => list.push(index),
                absent => *absent = json!([index]),
            }
        }
        properties["AttributeDefinitions"] = definitions.into();
        SourceTable {
            stores,
            ..SourceTable::new(label, library, properties, location)
        }
    }
}
