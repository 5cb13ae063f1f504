//! The tools worker's import. The source parsers are in another module, so this one receives their
//! result with the request.

use crate::protocol::{ReadFiles, ReadOutcome};
use keyheat_import::{ImportHost, ImportOutcome, InputFile};
use keyheat_messages::{Message, msg};
use keyheat_source::SourceModel;
use serde_json::json;

/// Returns the name of the one directory that the user selected.
fn find_root(inputs: &[InputFile]) -> Option<String> {
    let mut roots = (inputs.iter()).filter_map(|input| Some(input.name.split_once('/')?.0));
    let root = roots.next()?;
    roots.all(|other| other == root).then(|| root.to_owned())
}

/// Returns `Ok(Err(outcome))` if the page must run the source parsers first.
pub(super) fn import_files(
    inputs: &[InputFile],
    request: &ReadFiles,
) -> Result<Result<ImportOutcome, ReadOutcome>, Message> {
    let model: Option<SourceModel> = (request.source_model.as_deref().map(serde_json::from_str))
        .transpose()
        .or(Err(msg!("new-release")))?;
    let get_model = |_: &dyn keyheat_source::SourceFiles, _: &keyheat_source::Answers| {
        model.clone().unwrap_or_default()
    };
    let host = ImportHost {
        root: find_root(inputs),
        ..ImportHost::with_parser(&get_model)
    };
    if model.is_none() {
        let (paths, entry_points) = keyheat_import::list_source_paths(inputs, &host);
        if !entry_points.is_empty() {
            let request =
                json!({ "paths": paths, "entryPoints": entry_points, "answers": request.answers });
            return Ok(Err(ReadOutcome::NeedsSources(request.to_string())));
        }
    }
    keyheat_import::import_files_with_host(inputs, &request.answers, &host).map(Ok)
}
