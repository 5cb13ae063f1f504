//! Generates a GitHub Actions workflow that checks a scenario on each pull request.

use crate::layout::to_single_line;
use keyheat_messages::{Catalogue, msg};
use keyheat_scenario::Design;
pub use keyheat_workbench::metrics::quote_shell_argument;

/// Returns `text` as a YAML scalar that GitHub does not evaluate as an expression.
fn quote_input(text: &str) -> String {
    let text = text.replace("${{", "${{ '${{' }}");
    serde_json::Value::from(text).to_string()
}

/// `scenario_file` is the scenario's path in the repository. Its table's definition is searched for
/// in the whole repository, unless `design` is for S3.
pub fn render_workflow(
    scenario_file: &str,
    design: Option<&Design>,
    site_url: &str,
    catalogue: &Catalogue,
) -> String {
    let mut command = "keyheat check".to_owned();
    let mut inputs = Vec::new();
    if design.is_none_or(|design| design.as_bucket().is_none()) {
        command += " .";
        inputs.push(("definitions", "."));
    }
    command += &format!(" {}", quote_shell_argument(scenario_file));
    inputs.push(("scenario", scenario_file));
    if let Some(design) = design {
        command += &format!(" --design={}", quote_shell_argument(&design.name));
        inputs.push(("design", &design.name));
    }
    inputs.extend([
        ("site", site_url),
        ("language", catalogue.language.as_tag()),
    ]);
    let inputs: String = (inputs.iter())
        .map(|(name, value)| format!("          {name}: {}\n", quote_input(value)))
        .collect();
    let comment = catalogue.format_message(&msg!("export-ci-command"));
    format!(
        "# {comment}
#   {}
name: keyheat
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/keyheat@REVISION
        with:
{inputs}",
        to_single_line(&command)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use keyheat_messages::Language;
    use keyheat_scenario::TableDesign;

    #[test]
    fn design_name_is_neither_shell_code_nor_an_expression() {
        let design = Design::from_table("it's ${{ x }}", TableDesign::default());
        let catalogue = Catalogue::new(Language::English);
        let workflow = render_workflow("a.toml", Some(&design), "/", &catalogue);
        assert!(workflow.contains(r"keyheat check . a.toml --design='it'\''s ${{ x }}'"));
        assert!(workflow.contains(r#"design: "it's ${{ '${{' }} x }}""#));
    }
}
