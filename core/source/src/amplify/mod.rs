//! Reads Amplify data models: GraphQL schemas, and the TypeScript schemas of Gen 2.
//!
//! Both are read into type definitions with directives, as Amplify itself does. `models` and
//! `relations` then apply the rules of its GraphQL transformers.

mod graphql;
mod models;
mod names;
mod relations;
mod schema;
mod typescript;

pub use graphql::read_graphql;
pub use names::uppercase_initial;
pub use typescript::read_typescript_schemas;
