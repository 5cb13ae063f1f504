//! Reads the entities of the client libraries for JavaScript.
//!
//! A declaration is recognized by its shape, since projects often re-export a library from a
//! module of their own.

mod electrodb;
mod fields;
mod keys;
mod onetable;
mod tables;
mod toolbox;

use crate::{builder::ModelBuilder, javascript::Script};

pub fn read_clients(script: &mut Script, builder: &mut ModelBuilder) {
    electrodb::read_entities(script, builder);
    onetable::read_schemas(script, builder);
    toolbox::read_entities(script, builder);
}
