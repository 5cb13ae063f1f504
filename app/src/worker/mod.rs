//! The web worker that runs the engine (`server`), and the page's connection to it (`client`).

pub(crate) mod client;
mod file;
mod import;
mod scheduler;
mod server;
pub(crate) mod sources;
mod tools;

pub use server::serve_default_requests;
pub use tools::serve_all_requests;
