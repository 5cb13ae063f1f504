//! A static evaluator of Python. It produces the same values and calls as that of JavaScript, so
//! that one reader serves the CDK in both languages.

mod builtins;
mod calls;
mod evaluator;
mod expressions;
mod modules;
mod nesting;
mod objects;
mod statements;

pub use evaluator::{Program, evaluate_files};
pub use objects::ObjectId;
