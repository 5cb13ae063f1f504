//! The link that runs a question's own case in the workbench.

use crate::components::*;
use crate::localization::get_language;
use crate::pages::content::{self, ExamQuestion};
use crate::state::ResultTab;
use crate::state::route::{self, Page};
use keyheat_scenario::schema::root;
use keyheat_scenario::{Diagnostic, DocumentEdit, Scenario, ScenarioDocument, ScenarioPath};
use keyheat_workbench::prepare_bundled_scenario;
use keyheat_workbench::sharing::SharedScenario;
use leptos::prelude::*;

/// Returns the URL fragment that opens `scenario_text` with the values, design and tab of
/// `question`, and with its `look` as the notes.
fn format_question_fragment(
    question: &ExamQuestion,
    scenario_text: &str,
) -> Result<String, Diagnostic> {
    let mut document =
        ScenarioDocument::from_toml(&prepare_bundled_scenario(scenario_text, get_language()))?;
    for (path, value) in question.set.as_object().into_iter().flatten() {
        document.apply_edit(&DocumentEdit::Set(
            ScenarioPath::from_dotted(path),
            content::convert_to_literal(value),
        ));
    }
    document.apply_edit(&DocumentEdit::Set(
        ScenarioPath::from_key(root::NOTES.key),
        question.look.to_localized_string().as_str().into(),
    ));
    // `question.design` is the English name.
    let designs = Scenario::from_toml(scenario_text)?.designs;
    let design_index = designs
        .iter()
        .position(|design| design.name == question.design);
    let scenario = SharedScenario::from_public(&document.to_toml()).unwrap_or_default();
    let fragment = route::format_fragment(&scenario, design_index.unwrap_or(0), &Page::Workbench);
    Ok(route::append_tab(
        fragment,
        ResultTab::from_name(&question.tab),
    ))
}

#[component]
pub fn ScenarioLink(question: ExamQuestion) -> AnyView {
    let path = question.scenario.clone();
    content::render_fetched_file(&path, move |scenario_text| {
        let url = format_question_fragment(&question, scenario_text)
            .map_err(|diagnostic| diagnostic.message)?;
        let look = question.look.render_inline_text();
        Ok(
            view! { <p class="takeaway"><NewTabLink url label=t!("see-it") />" "{look}</p> }
                .into_any(),
        )
    })
}
