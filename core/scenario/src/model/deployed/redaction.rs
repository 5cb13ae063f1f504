//! Removes the private values of `[deployed]` from a link.

use crate::schema::{deployed, root};
use crate::{DeployedTable, DocumentEdit, Literal, ScenarioDocument, ScenarioPath};

const ACCOUNT_ID_DIGITS: usize = 12;

impl DeployedTable {
    /// Removes the source text, file names, tags, ARNs and account ids.
    fn redact_private_values(&mut self, inherits_source: bool) {
        let has_source = self.source.take().is_some() || inherits_source;
        for table in &mut self.other_tables {
            table.redact_private_values(has_source);
        }
        let loses_source =
            has_source && (self.has_context || !self.settings.untranslated.is_empty());
        let loses_settings = self.settings.redact_private_values();
        self.redacted |= loses_source || loses_settings;
        self.files.clear();
        self.reserved_names.clear();
        self.dependents.clear();
        for text in self.name.iter_mut().chain(&mut self.address) {
            let masked = mask_account_ids(text);
            self.redacted |= masked != *text;
            *text = masked;
        }
    }
}

/// Replaces each run of exactly 12 digits with zeros.
fn mask_account_ids(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let digit_runs = bytes.split_mut(|byte| !byte.is_ascii_digit());
    digit_runs
        .filter(|run| run.len() == ACCOUNT_ID_DIGITS)
        .for_each(|run| run.fill(b'0'));
    String::from_utf8_lossy(&bytes).into_owned()
}

impl ScenarioDocument {
    /// Removes the private values from `[deployed]` before link encoding. An invalid section is
    /// replaced by `redacted = true`.
    pub fn redact_deployed_section(&mut self) {
        let Some(node) = self.get_root_node(root::DEPLOYED.key) else {
            return;
        };
        let Ok(mut deployed) = DeployedTable::from_node(node) else {
            return self.apply_edit(&DocumentEdit::Set(
                DeployedTable::get_section_path(),
                Literal::from_entries(vec![deployed::REDACTED.encode_entry(&true)]),
            ));
        };
        // An import uses the table name as the title.
        if let Some(name) = deployed.name.as_deref()
            && self.get(&ScenarioPath::from_key(root::TITLE.key)) == Some(name.into())
        {
            self.apply_edit(&DocumentEdit::Set(
                ScenarioPath::from_key(root::TITLE.key),
                Literal::Text(mask_account_ids(name)),
            ));
        }
        deployed.redact_private_values(false);
        self.apply_edit(&DocumentEdit::Set(
            DeployedTable::get_section_path(),
            deployed.to_literal(),
        ));
    }
}
