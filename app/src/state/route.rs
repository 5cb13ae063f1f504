//! URL routing. On scenario pages the fragment encodes the scenario, and the history state contains
//! the draft id.

use super::drafts::{self, OpenDraft};
use super::{AppState, ResultTab, Session};
use crate::browser;
use crate::localization::get_language;
use keyheat_messages::{Language, Message, msg};
use keyheat_scenario::link;
use keyheat_workbench::prepare_bundled_scenario;
use keyheat_workbench::sharing::SharedScenario;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

const DEFAULT_SCENARIO: &str = include_str!("../../../public/scenarios/date-key.toml");
/// The delay that coalesces URL updates, because browsers rate-limit `replaceState`.
const URL_UPDATE_DELAY_MS: i32 = 150;

#[derive(Clone, PartialEq)]
pub enum Page {
    Workbench,
    Compare,
    Embed,
    Present,
    Gallery,
    /// The path segments after `#study/`.
    Study(Vec<String>),
    /// A link that could not be opened. The page displays `cause` and no scenario.
    InvalidLink {
        cause: Message,
        is_read_only: bool,
    },
}

const SCENARIO_PAGES: [(&str, Page); 4] = [
    ("workbench", Page::Workbench),
    ("compare", Page::Compare),
    ("embed", Page::Embed),
    ("present", Page::Present),
];

fn parse_page_name(name: &str) -> Option<Page> {
    SCENARIO_PAGES
        .into_iter()
        .find(|(page_name, _)| *page_name == name)
        .map(|(_, page)| page)
}

impl Page {
    fn to_route_name(&self) -> Option<&'static str> {
        SCENARIO_PAGES
            .into_iter()
            .find(|(_, page)| page == self)
            .map(|(name, _)| name)
    }

    pub fn is_scenario_page(&self) -> bool {
        self.to_route_name().is_some()
    }

    /// Whether the page is an embed or presenter view, which has no navigation.
    pub fn is_read_only(&self) -> bool {
        matches!(
            self,
            Self::Embed
                | Self::Present
                | Self::InvalidLink {
                    is_read_only: true,
                    ..
                }
        )
    }
}

pub fn format_fragment(scenario: &SharedScenario, design: usize, page: &Page) -> String {
    let design = if design > 0 {
        format!("&d={design}")
    } else {
        String::new()
    };
    let view = page
        .to_route_name()
        .filter(|_| *page != Page::Workbench)
        .map(|name| format!("&v={name}"))
        .unwrap_or_default();
    format!("{}{design}{view}", scenario.to_fragment())
}

/// Returns the fragment that opens `scenario` on `page`, with the design and the tab that `session`
/// displays.
pub fn format_session_fragment(
    scenario: &SharedScenario,
    session: &Session,
    page: &Page,
) -> String {
    let fragment = format_fragment(
        scenario,
        session.selection.design_index.get_untracked(),
        page,
    );
    match page.is_read_only() {
        true => fragment,
        false => append_tab(fragment, session.selection.tab.get_untracked()),
    }
}

pub fn append_tab(fragment: String, tab: ResultTab) -> String {
    match tab == ResultTab::default() {
        true => fragment,
        false => format!("{fragment}&t={}", tab.as_str()),
    }
}

/// Returns the URL fragment that opens the bundled scenario at `path`.
pub fn format_content_fragment(path: &str) -> String {
    format!("#open/{}", path.trim_end_matches(".toml"))
}

fn update_url(app: &'static AppState) {
    let session = &app.main;
    let page = app.page.get();
    let shared_scenario = session.analysis.shared_scenario.get();
    let (Some(name), Ok(history)) = (page.to_route_name(), window().history()) else {
        return;
    };
    let url = if shared_scenario.as_str().is_empty() {
        format!("#{name}")
    } else {
        format_session_fragment(&shared_scenario, session, &page)
    };
    let draft_id = app.draft.with(OpenDraft::get_saved_id);
    let _ = history.replace_state_with_url(&draft_id.into(), "", Some(&url));
}

/// Pushes a history entry, so that Back returns to the open scenario.
pub fn push_history_entry(app: &'static AppState) {
    untrack(|| update_url(app));
    let _ = window()
        .history()
        .and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some("#workbench")));
    app.page.set(Page::Workbench);
}

fn open_bundled_scenario(app: &'static AppState, text: &str) {
    app.bundled_text.set_value(text.to_owned());
    drafts::open_scenario_text(app, &prepare_bundled_scenario(text, get_language()), 0);
}

/// If the open scenario is an unedited bundled one in `previous_language`, reopens it with its names
/// in the current language.
pub(super) fn translate_bundled_scenario(app: &'static AppState, previous_language: Language) {
    let [previous_text, text] = [previous_language, get_language()]
        .map(|language| prepare_bundled_scenario(&app.bundled_text.read_value(), language));
    if previous_text != text && previous_text == app.main.editor.text.get_untracked() {
        let selection = &app.main.selection;
        let tab = selection.tab.get_untracked();
        drafts::open_scenario_text(app, &text, selection.design_index.get_untracked());
        selection.tab.set(tab);
    }
}

pub fn open_default_scenario(app: &'static AppState) {
    open_bundled_scenario(app, DEFAULT_SCENARIO);
}

fn ensure_open_scenario(app: &'static AppState) {
    if app.main.editor.generation.get_untracked() == 0 {
        match drafts::list_drafts().into_iter().next() {
            Some((id, draft)) => drafts::resume_draft(app, id, draft),
            None => open_default_scenario(app),
        }
    }
}

async fn fetch_and_open_scenario(app: &'static AppState, path: String) {
    let is_bundled_path = path
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-/".contains(character))
        && !path.starts_with('/');
    let text = if is_bundled_path {
        browser::fetch_text(&format!("{path}.toml")).await
    } else {
        Err(msg!("link-damaged"))
    };
    match text {
        Ok(text) => open_bundled_scenario(app, &text),
        Err(cause) => {
            return app.page.set(Page::InvalidLink {
                cause,
                is_read_only: false,
            });
        }
    }
    app.page.set(Page::Workbench);
    window().scroll_to_with_x_and_y(0.0, 0.0);
}

fn open_link(app: &'static AppState, url: &str) -> Result<(), Message> {
    let design = link::get_parameter(url, "d")
        .and_then(|design| design.parse().ok())
        .unwrap_or(0);
    let text = link::decode_scenario(url)?;
    // Identical scenario text can reference different files with the same name, so reuse the open
    // scenario only if `has_files` is false.
    let has_files = app
        .draft
        .with_untracked(|current| !current.draft.files.is_empty());
    match !has_files
        && !text.is_empty()
        && app
            .main
            .editor
            .text
            .with_untracked(|open_text| *open_text == text)
    {
        true => app.main.selection.select_design(design),
        false => drafts::open_scenario_text(app, &text, design),
    }
    Ok(())
}

/// Opens the draft whose id is in the history state, or else the scenario in `url`, and returns the
/// page to display.
fn open_scenario_page(app: &'static AppState, url: &str) -> Page {
    let fragment = url.trim_start_matches('#');
    let page = parse_page_name(link::get_parameter(url, "v").unwrap_or(fragment))
        .unwrap_or(Page::Workbench);
    let draft_id = window()
        .history()
        .and_then(|history| history.state())
        .ok()
        .and_then(|state| state.as_string());
    match draft_id.and_then(|id| Some((drafts::load_draft(&id)?, id))) {
        Some((_, id)) if app.draft.with_untracked(|current| current.id == id) => {}
        Some((draft, id)) => drafts::resume_draft(app, id, draft),
        None if fragment.is_empty() || parse_page_name(fragment).is_some() => {
            ensure_open_scenario(app)
        }
        None => {
            if let Err(cause) = open_link(app, url) {
                return Page::InvalidLink {
                    cause,
                    is_read_only: page.is_read_only(),
                };
            }
        }
    }
    if link::get_parameter(url, "s1").is_some() {
        let tab_name = link::get_parameter(url, "t").unwrap_or_default();
        app.main.selection.tab.set(ResultTab::from_name(tab_name));
    }
    page
}

fn navigate_to_current_url(app: &'static AppState) {
    let url = window().location().hash().unwrap_or_default();
    let segments: Vec<String> = url
        .trim_start_matches('#')
        .split('/')
        .map(str::to_owned)
        .collect();
    let page = match segments[0].as_str() {
        "gallery" => Page::Gallery,
        "study" => Page::Study(segments[1..].to_vec()),
        "open" => return spawn_local(fetch_and_open_scenario(app, segments[1..].join("/"))),
        _ => open_scenario_page(app, &url),
    };
    app.dialog.set(None);
    if matches!(page, Page::InvalidLink { .. }) {
        app.notice.set(None);
    }
    if app.page.get_untracked() != page {
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
    app.page.set(page);
}

pub fn start_router(app: &'static AppState) {
    navigate_to_current_url(app);
    std::mem::forget(window_event_listener(leptos::ev::popstate, move |_| {
        navigate_to_current_url(app)
    }));
    // Update the URL immediately when `saved_id` changes, so that a reload directly after the first
    // edit restores the draft.
    let saved_id = Memo::new(move |_| app.draft.with(OpenDraft::get_saved_id));
    Effect::new(move || {
        saved_id
            .get()
            .iter()
            .for_each(|_| untrack(|| update_url(app)))
    });
    let is_update_scheduled = StoredValue::new(false);
    Effect::new(move || {
        app.page.track();
        app.draft.track();
        app.main.analysis.shared_scenario.track();
        app.main.selection.design_index.track();
        app.main.selection.tab.track();
        if !is_update_scheduled.get_value() {
            is_update_scheduled.set_value(true);
            spawn_local(async move {
                browser::sleep_ms(URL_UPDATE_DELAY_MS).await;
                is_update_scheduled.set_value(false);
                untrack(|| update_url(app));
            });
        }
    });
}
