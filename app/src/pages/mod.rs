//! The pages, and the forms, result cards and dialogs that they share.

mod compare;
mod content;
mod dialogs;
mod forms;
mod gallery;
mod read_only;
mod results;
pub mod shell;
mod study;
pub mod workbench;
