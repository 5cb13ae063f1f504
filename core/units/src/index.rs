//! Typed indexes, and a vector that accepts only one index type.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// An index into an [`IdVec`].
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

macro_rules! define_ids {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(usize);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index)
            }

            pub const fn index(self) -> usize {
                self.0
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.0
            }
        }

        impl Id for $name {
            fn from_index(index: usize) -> Self {
                Self(index)
            }

            fn to_index(self) -> usize {
                self.0
            }
        }
    )*};
}

define_ids! {
    /// A table, index or bucket of a design.
    StoreId;
    /// A table of a DynamoDB design.
    TableId;
    /// An access pattern of a scenario, and its plan in a workload.
    AccessPatternId;
    /// A step of one access plan.
    StepId;
    /// An entity of a scenario.
    EntityId;
    /// A field of one entity, and its column in the entity's sample.
    FieldId;
}

impl FieldId {
    /// Returns the ids of an entity that has `field_count` fields.
    pub fn iter_all(field_count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..field_count).map(Self)
    }

    /// Pairs each of `values`, which has one element per field, with its id.
    pub fn enumerate_fields<T>(
        values: &[T],
    ) -> impl DoubleEndedIterator<Item = (Self, &T)> + Clone {
        (values.iter().enumerate()).map(|(index, value)| (Self(index), value))
    }
}

/// Indexes a container that has one element per field, such as the columns of a table.
macro_rules! index_by_field {
    ($($container:ty),*) => {$(
        impl<T> Index<FieldId> for $container {
            type Output = T;

            #[inline]
            fn index(&self, field: FieldId) -> &T {
                &self[field.0]
            }
        }

        impl<T> IndexMut<FieldId> for $container {
            #[inline]
            fn index_mut(&mut self, field: FieldId) -> &mut T {
                &mut self[field.0]
            }
        }
    )*};
}

index_by_field!([T], Vec<T>);

/// The table or index of a design that defines a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoreLocation {
    pub table: TableId,
    /// The position among the table's indexes, or `None` for the table itself.
    pub index: Option<usize>,
}

impl From<TableId> for StoreLocation {
    fn from(table: TableId) -> Self {
        Self { table, index: None }
    }
}

/// A vector that is indexed by `I`, not by `usize`. It dereferences to a slice for iteration.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IdVec<I, T> {
    values: Vec<T>,
    #[serde(skip)]
    id_type: PhantomData<fn(I)>,
}

impl<I: Id, T> IdVec<I, T> {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.values.len()).map(I::from_index)
    }

    pub fn iter_enumerated(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        let entries = self.values.iter().enumerate();
        entries.map(|(index, value)| (I::from_index(index), value))
    }

    /// Returns the id of the first value that satisfies `predicate`.
    pub fn find_id(&self, predicate: impl FnMut(&T) -> bool) -> Option<I> {
        self.values.iter().position(predicate).map(I::from_index)
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.values.get(id.to_index())
    }

    pub fn push(&mut self, value: T) {
        self.values.push(value);
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T: fmt::Debug> fmt::Debug for IdVec<I, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.values.fmt(formatter)
    }
}

impl<I, T> From<Vec<T>> for IdVec<I, T> {
    fn from(values: Vec<T>) -> Self {
        Self {
            values,
            id_type: PhantomData,
        }
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<V: IntoIterator<Item = T>>(values: V) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<I, T> IntoIterator for IdVec<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.into_iter()
    }
}

impl<'a, I, T> IntoIterator for &'a IdVec<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

impl<'a, I, T> IntoIterator for &'a mut IdVec<I, T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter_mut()
    }
}

impl<I, T> Deref for IdVec<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<I, T> DerefMut for IdVec<I, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.values[id.to_index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.values[id.to_index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn id_vec_is_indexed_by_typed_id() {
        let names: IdVec<StoreId, &str> = vec!["table", "by-date"].into();
        let id = names.find_id(|name| *name == "by-date").unwrap();
        assert_eq!((id.index(), names[id]), (1, "by-date"));
        assert_eq!(names.ids().next_back(), Some(id));
        assert_eq!(names.iter_enumerated().nth(1), Some((id, &"by-date")));
        assert_eq!(names.get(StoreId::new(2)), None);
    }

    #[test]
    fn field_id_indexes_per_field_values() {
        let mut names = vec!["id", "status"];
        let (field, _) = FieldId::enumerate_fields(&names).next_back().unwrap();
        names[field] = "state";
        assert_eq!(names.as_slice()[field], "state");
        assert_eq!(FieldId::iter_all(2).next_back(), Some(field));
    }

    #[test]
    fn ids_and_vectors_serialize_as_numbers_and_arrays() {
        let stores: IdVec<AccessPatternId, StoreId> = vec![StoreId::new(2)].into();
        assert_eq!(serde_json::to_string(&stores).unwrap(), "[2]");
        assert_eq!(serde_json::from_str("[2]").ok(), Some(stores));
    }
}
