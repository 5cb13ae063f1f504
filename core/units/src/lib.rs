//! Quantity and index newtypes. Each serializes as the primitive or array that it wraps.

mod access;
mod index;
mod quantity;

pub use access::{Access, PerAccess};
pub use index::{
    AccessPatternId, EntityId, FieldId, Id, IdVec, StepId, StoreId, StoreLocation, TableId,
};
pub use quantity::{
    Bytes, Dollars, Fraction, ItemCount, OpsPerSecond, PartitionCount, Quantity, RateFactor,
    RequestCount, Seconds, Units, UnitsPerSecond,
};
