//! Entry point of the module that parses source code. `public/parsers.js` runs it in a worker of its
//! own, which starts only when such a file, or a `.gitignore`, arrives.

use keyheat_source::SourceFiles;
use keyheat_source::directories::IgnoreRules;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

struct BrowserFiles {
    entry_points: Vec<String>,
    read_text: js_sys::Function,
}

impl SourceFiles for BrowserFiles {
    fn list_paths(&self) -> Vec<String> {
        self.entry_points.clone()
    }

    fn read_text(&self, path: &str) -> Option<String> {
        let text = self
            .read_text
            .call1(&JsValue::NULL, &JsValue::from_str(path));
        text.ok()?.as_string()
    }
}

/// Returns the `SourceModel` as JSON. `answers` is a JSON object.
#[wasm_bindgen(js_name = readSources)]
pub fn read_sources(
    entry_points: Vec<String>,
    read_text: js_sys::Function,
    answers: &str,
) -> Result<String, JsError> {
    let files = BrowserFiles {
        entry_points,
        read_text,
    };
    let model = keyheat_source::read_sources(&files, &serde_json::from_str(answers)?);
    Ok(serde_json::to_string(&model)?)
}

thread_local! {
    /// The last `ignore_files` and their rules, which most directories of a project share.
    static LAST_RULES: RefCell<(String, IgnoreRules)> = RefCell::default();
}

/// Returns 1 for each of `entries` that is ignored, and 0 for the others. `ignore_files` is a JSON
/// list of `[directory, text]`, and `entries` one of `[path, is_directory]`.
#[wasm_bindgen(js_name = matchIgnoreRules)]
pub fn match_ignore_rules(ignore_files: &str, entries: &str) -> Result<Vec<u8>, JsError> {
    let entries: Vec<(String, bool)> = serde_json::from_str(entries)?;
    LAST_RULES.with_borrow_mut(|(source, rules)| {
        if source != ignore_files {
            (*source, *rules) = (ignore_files.to_owned(), IgnoreRules::default());
            for (directory, text) in serde_json::from_str::<Vec<(String, String)>>(ignore_files)? {
                rules.add_file(&directory, &text);
            }
        }
        let match_entry =
            |(path, is_directory): &(String, bool)| u8::from(rules.is_ignored(path, *is_directory));
        Ok(entries.iter().map(match_entry).collect())
    })
}

fn main() {}
