//! The `aws` commands that fetch the last day of the table's metrics.

use crate::components::*;
use crate::localization::render_message;
use crate::pages::dialogs::{CodeBlock, render_copy_button};
use crate::state::Session;
use keyheat_units::Seconds;
use keyheat_workbench::metrics::{FetchCommand, list_fetch_commands};
use leptos::prelude::*;

const FETCHED_LENGTH: Seconds = Seconds(keyheat_scenario::quantity::DAY);

fn render_command(FetchCommand { description, text }: FetchCommand) -> AnyView {
    let status = RwSignal::new(String::new());
    let copied_text = text.clone();
    let label = text.split(" --").next().unwrap_or_default().to_owned();
    view! {
        <div class="command">
            <div class="row spread">
                <p>{render_message(&description)}</p>
                <span class="row">
                    <span class="hint" role="status">{status}</span>
                    {render_copy_button(t!("copy"), move || copied_text.clone(), status)}
                </span>
            </div>
            <CodeBlock label text />
        </div>
    }
    .into_any()
}

pub fn render_commands_card(session: &'static Session) -> AnyView {
    let now_ms = js_sys::Date::now() as i64;
    let commands = render_dynamic(move || {
        let commands = session.editor.scenario.get().and_then(|scenario| {
            (session.editor.document)
                .with(|document| list_fetch_commands(document, &scenario, now_ms, FETCHED_LENGTH))
                .ok()
        });
        render_fragment(commands.into_iter().flatten().map(render_command))
    });
    view! {
        <Card id="fetch-metrics" title=t!("fetch-title") subtitle=render_text(t!("fetch-about"))>
            {commands}
        </Card>
    }
    .into_any()
}
