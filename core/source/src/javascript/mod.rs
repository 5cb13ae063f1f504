//! A static evaluator of JavaScript and TypeScript.
//!
//! It interprets the syntax trees of the repository's own files, with no I/O. An external value,
//! such as a package or an environment variable, is symbolic, and each call of it is recorded for
//! the readers. Uncalled functions are then evaluated with symbolic arguments.

mod assignments;
mod builtins;
mod classes;
mod expressions;
mod functions;
mod heap;
mod modules;
mod nesting;
mod operators;
mod parsing;
mod paths;
mod questions;
mod script;
mod speculation;
mod statements;
mod trace;
mod value;

pub use parsing::{MAX_FILE_BYTES, is_script_path};
pub use script::Script;
pub use trace::Trace;
pub use value::*;
