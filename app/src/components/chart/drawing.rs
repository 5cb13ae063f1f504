//! Keeps a chart's SVG in the document. Unchanged elements are retained, so that the browser does
//! not lay out their text again.

use keyheat_chart::RenderedChart;
use keyheat_chart::markup::split_elements;
use leptos::html::Div;
use leptos::prelude::*;
use web_sys::Element;

/// Above this many elements, replacing the whole SVG takes less time than one DOM call for each.
const MAX_PATCHED_ELEMENTS: usize = 300;

/// Updates the children of `root` from the markup `old_children` to `new_children`.
fn patch_children(root: &Element, old_children: &[&str], new_children: &[&str]) -> Option<()> {
    let mut remaining = old_children;
    let mut cursor = root.first_element_child();
    let mut inserted_markup = String::new();
    let remove_children = |cursor: &mut Option<Element>, count: usize| {
        for _ in 0..count {
            let child = cursor.take()?;
            *cursor = child.next_element_sibling();
            child.remove();
        }
        Some(())
    };
    for markup in new_children {
        let Some(index) = remaining.iter().position(|old| old == markup) else {
            inserted_markup.push_str(markup);
            continue;
        };
        remove_children(&mut cursor, index)?;
        let kept_child = cursor?;
        if !inserted_markup.is_empty() {
            kept_child
                .insert_adjacent_html("beforebegin", &std::mem::take(&mut inserted_markup))
                .ok()?;
        }
        cursor = kept_child.next_element_sibling();
        remaining = &remaining[index + 1..];
    }
    remove_children(&mut cursor, remaining.len())?;
    root.insert_adjacent_html("beforeend", &inserted_markup)
        .ok()
}

/// Returns `None` if `container` does not show `new_svg` afterwards.
fn patch_svg(container: &Element, old_svg: &str, new_svg: &str) -> Option<()> {
    let (old_root_tag, old_children) = split_elements(old_svg);
    let (new_root_tag, new_children) = split_elements(new_svg);
    if old_root_tag != new_root_tag
        || old_children.len() + new_children.len() > MAX_PATCHED_ELEMENTS
    {
        return None;
    }
    // The line break after each element would otherwise accumulate as text nodes.
    let [old_children, new_children] = [old_children, new_children]
        .map(|children| children.into_iter().map(str::trim_end).collect::<Vec<_>>());
    patch_children(
        &container.first_element_child()?,
        &old_children,
        &new_children,
    )
}

#[component]
pub fn Drawing(chart: Memo<RenderedChart>) -> AnyView {
    let node = NodeRef::<Div>::new();
    Effect::new(move |old_svg: Option<Option<String>>| {
        let container = node.get()?;
        let new_svg = chart.with(|chart| chart.svg.clone());
        let old_svg = old_svg.flatten().unwrap_or_default();
        if patch_svg(&container, &old_svg, &new_svg).is_none() {
            container.set_inner_html(&new_svg);
        }
        Some(new_svg)
    });
    view! { <div class="drawing" aria-hidden="true" node_ref=node></div> }.into_any()
}
