//! Which values a document edit writes under a TOML header. All others are written inline.

use super::{deployed, entity, root, table, tables};

const ENTITY: &str = root::ENTITY.key;
const TRAFFIC: &str = root::TRAFFIC.key;
const STEP: &str = super::multi_step::STEP.key;
const DESIGN: &str = root::DESIGN.key;
const OBSERVED: &str = root::OBSERVED.key;
const ASSUME: &str = root::ASSUME.key;
const PRICES: &str = root::PRICES.key;
const PROVENANCE: &str = root::PROVENANCE.key;
const DEPLOYED: &str = root::DEPLOYED.key;
const FIELDS: &str = entity::FIELDS.key;
const TABLE: &str = tables::TABLE.key;
const INDEX: &str = table::INDEX.key;
const DEPLOYED_INDEX: &str = deployed::INDEX.key;
const OTHER_TABLE: &str = deployed::OTHER_TABLE.key;
const ATTRIBUTES: &str = deployed::ATTRIBUTES.key;
const SETTINGS: &str = deployed::SETTINGS.key;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Inline,
    /// `[path]`
    Header,
    /// Only the headers of its children.
    ImplicitHeader,
    /// `key.child = value`
    DottedKeys,
    /// `[[path]]`
    ArrayOfTables,
}

pub fn get_layout(path: &[&str]) -> Layout {
    match path {
        [DEPLOYED, OTHER_TABLE] => Layout::ArrayOfTables,
        [DEPLOYED, OTHER_TABLE, _, rest @ ..] => get_layout(&[&[DEPLOYED], rest].concat()),
        [TRAFFIC | DESIGN | OBSERVED]
        | [TRAFFIC, _, STEP]
        | [DESIGN, _, INDEX | TABLE]
        | [DESIGN, _, TABLE, _, INDEX]
        | [DEPLOYED, DEPLOYED_INDEX] => Layout::ArrayOfTables,
        [ENTITY] => Layout::ImplicitHeader,
        [ENTITY, _, FIELDS] | [DEPLOYED, ATTRIBUTES | SETTINGS] => Layout::DottedKeys,
        [ASSUME | PRICES | PROVENANCE | DEPLOYED]
        | [ENTITY | TRAFFIC | DESIGN | OBSERVED, _]
        | [TRAFFIC, _, STEP, _]
        | [DESIGN, _, INDEX | TABLE, _]
        | [DESIGN, _, TABLE, _, INDEX, _]
        | [DEPLOYED, DEPLOYED_INDEX, _] => Layout::Header,
        _ => Layout::Inline,
    }
}
