//! A tab list with its panel, after the WAI-ARIA tabs pattern.

use super::{KeyedList, render_keyed};
use crate::browser;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;

type TabRenderer = Arc<dyn Fn(&str) -> AnyView + Send + Sync>;

fn format_tab_id(name: &str) -> String {
    format!("tab-{name}")
}

/// Returns the index of the tab that the keyboard key `key` selects from the tab at `index`.
fn find_target_index(key: &str, index: usize, tab_count: usize) -> Option<usize> {
    match key {
        "ArrowLeft" => Some((index + tab_count - 1) % tab_count),
        "ArrowRight" => Some((index + 1) % tab_count),
        "Home" => Some(0),
        "End" => Some(tab_count - 1),
        _ => None,
    }
}

/// Renders a tab for each of `names`, and the panel of `selected_name` only.
#[component]
pub fn Tabs(
    label: String,
    names: Signal<Vec<String>>,
    selected_name: Signal<String>,
    on_select: Arc<dyn Fn(&str) + Send + Sync>,
    render_label: TabRenderer,
    render_panel: TabRenderer,
) -> AnyView {
    let on_select = StoredValue::new(on_select);
    let handle_key_down = move |event: KeyboardEvent| {
        let names = names.get_untracked();
        let index = names
            .iter()
            .position(|name| *name == selected_name.get_untracked());
        if let Some(index) =
            index.and_then(|index| find_target_index(&event.key(), index, names.len()))
        {
            event.prevent_default();
            on_select.get_value()(&names[index]);
            browser::focus_element(&format!("#{}", format_tab_id(&names[index])));
        }
    };
    let render_tab = move |name: String| {
        let id = format_tab_id(&name);
        let label = render_label(&name);
        let name = StoredValue::new(name);
        let is_selected = move || selected_name.get() == name.get_value();
        view! {
            <button
                type="button" role="tab" id=id aria-selected=move || is_selected().to_string()
                tabindex=move || if is_selected() { "0" } else { "-1" }
                on:click=move |_| on_select.get_value()(&name.get_value())
            >
                {label}
            </button>
        }
        .into_any()
    };
    let render_selected_panel = move |name: String| {
        view! { <div role="tabpanel" tabindex="0" aria-labelledby=format_tab_id(&name)>{render_panel(&name)}</div> }
            .into_any()
    };
    view! {
        <div role="tablist" aria-label=label on:keydown=handle_key_down>
            <KeyedList keys=names render_row=Arc::new(render_tab) />
        </div>
        {render_keyed(move || selected_name.get(), render_selected_panel)}
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrow_keys_wrap_around() {
        assert_eq!(find_target_index("ArrowLeft", 0, 3), Some(2));
        assert_eq!(find_target_index("ArrowRight", 2, 3), Some(0));
        assert_eq!(find_target_index("ArrowDown", 1, 3), None);
    }
}
