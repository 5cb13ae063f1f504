//! Reusable components. They depend on their props only, never on the application state.

mod chart;
mod containers;
mod control_flow;
mod controls;
mod elements;
mod popover;
mod status;
mod table;
mod tabs;
mod terms;

pub use chart::*;
pub use containers::*;
pub use control_flow::*;
pub use controls::*;
pub use elements::*;
pub use popover::*;
pub use status::*;
pub use table::*;
pub use tabs::*;
pub use terms::*;
