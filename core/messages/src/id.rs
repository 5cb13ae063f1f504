//! Message ids, checked against the English catalogue at compile time.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cmp::Ordering;
use std::fmt;

/// Every id in `locales/en`, in byte order.
const NAMES: &[&str] = include!(concat!(env!("OUT_DIR"), "/names.rs"));

/// The id of a message in the catalogues. Create one with [`message_id!`](crate::message_id).
/// The default id formats as the empty string.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MessageId(&'static str);

/// `Ord::cmp` for byte strings, which is not a `const fn`.
const fn compare_bytes(left: &[u8], right: &[u8]) -> Ordering {
    match (left, right) {
        ([], []) => Ordering::Equal,
        ([], _) => Ordering::Less,
        (_, []) => Ordering::Greater,
        ([left_byte, ..], [right_byte, ..]) if *left_byte < *right_byte => Ordering::Less,
        ([left_byte, ..], [right_byte, ..]) if *left_byte > *right_byte => Ordering::Greater,
        ([_, left_rest @ ..], [_, right_rest @ ..]) => compare_bytes(left_rest, right_rest),
    }
}

impl MessageId {
    /// Returns `None` if the English catalogue does not define `name`.
    pub const fn from_name(name: &str) -> Option<Self> {
        let mut low = 0;
        let mut high = NAMES.len();
        while low < high {
            let middle = usize::midpoint(low, high);
            match compare_bytes(NAMES[middle].as_bytes(), name.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(Self(NAMES[middle])),
            }
        }
        None
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// Returns the [`MessageId`] of a literal name. An unknown name fails compilation.
///
/// ```compile_fail
/// keyheat_messages::message_id!("not-in-the-catalogue");
/// ```
#[macro_export]
macro_rules! message_id {
    ($name:literal) => {{
        const ID: $crate::MessageId = $crate::MessageId::from_name($name).expect(concat!(
            "`",
            $name,
            "` is not in the English catalogue"
        ));
        ID
    }};
}

impl fmt::Debug for MessageId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl Serialize for MessageId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for MessageId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_name(&name).ok_or_else(|| D::Error::custom("unknown message id"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_name_resolves_every_catalogue_id() {
        for name in NAMES {
            assert_eq!(
                MessageId::from_name(name).map(MessageId::as_str),
                Some(*name)
            );
        }
    }

    #[test]
    fn from_name_rejects_id_prefix() {
        assert!(MessageId::from_name("did-you-mean").is_some());
        assert_eq!(MessageId::from_name("did-you"), None);
    }
}
