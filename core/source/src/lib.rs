//! Finds tables and entities in source code. The code is parsed, and never run.

mod amplify;
pub mod builder;
mod cdk;
mod clients;
pub mod directories;
mod files;
mod guesses;
pub mod javascript;
mod model;
mod prefilter;
mod pynamodb;
mod python;
mod resource;

pub use files::{Answers, SourceFiles};
pub use model::*;
pub use prefilter::is_source_path;

use builder::ModelBuilder;
use javascript::{Call, Script};
use oxc_allocator::Allocator;
use prefilter::Selection;

/// The maximum number of caller levels above a declaring function: a construct, its stack, the app.
const MAX_CALLER_ROUNDS: usize = 3;

/// Whether `call` may declare a table, an index or an entity.
fn is_declaration(call: &Call) -> bool {
    let name = call.callee.get_name();
    let class_names = [
        "Table",
        "TableV2",
        "CfnTable",
        "CfnGlobalTable",
        "Dynamo",
        "Entity",
    ];
    (call.is_new && class_names.contains(&name)) || name.ends_with("SecondaryIndex")
}

/// Returns the tables and entities that `files` declare.
pub fn read_sources(files: &dyn SourceFiles, answers: &Answers) -> SourceModel {
    let paths = files.list_paths();
    let mut selection = Selection::new(files, &paths);
    let mut builder = ModelBuilder::new(answers);
    let allocator = Allocator::new();
    let mut script = Script::new(&allocator, files, &paths);
    script.evaluate_files(&selection.scripts);
    for _ in 0..MAX_CALLER_ROUNDS {
        if !selection.select_callers(&script.list_uncalled_functions(is_declaration)) {
            break;
        }
        script.evaluate_files(&selection.scripts);
    }
    clients::read_clients(&mut script, &mut builder);
    cdk::read_constructs(&script, &mut builder);
    amplify::read_typescript_schemas(&mut script, &mut builder);
    script.add_to_model(&mut builder);
    let program = python::evaluate_files(files, &selection.python, &mut builder);
    cdk::read_constructs(&program.trace, &mut builder);
    pynamodb::read_models(&program, &mut builder);
    amplify::read_graphql(files, &selection.graphql, &mut builder);
    builder.model
}
