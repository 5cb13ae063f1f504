//! The item view's table. Each item collection is one row group.

use crate::components::*;
use keyheat_chart::ChartTable;
use keyheat_engine::report::{ItemUsage, ItemView, ItemViewCollection, ItemViewItem};
use leptos::prelude::*;

/// Returns the CSS class and the label of `usage`.
fn describe_usage(usage: ItemUsage) -> (&'static str, String) {
    match usage {
        ItemUsage::Unused => ("", String::new()),
        ItemUsage::Read => ("read", t!("usage-read")),
        ItemUsage::Returned => ("returned", t!("usage-returned")),
        ItemUsage::Written => ("written", t!("usage-written")),
    }
}

fn get_attribute_column_count(view: &ItemView) -> usize {
    view.entities
        .iter()
        .map(|entity| entity.attributes.len())
        .max()
        .unwrap_or(0)
}

/// Renders the entity and the attributes of `item`. With `has_names`, each value is under its name.
fn render_attribute_cells(view: &ItemView, item: &ItemViewItem, has_names: bool) -> AnyView {
    let entity = &view.entities[item.entity_index];
    let render_cell = |index: usize| {
        let name = entity.attributes.get(index).filter(|_| has_names);
        let value = item.values.get(index).cloned().flatten();
        view! { <td title=value.clone()>{name.map(|name| render_span("name", render_text(name)))}{value.clone()}</td> }.into_any()
    };
    view! {
        <td class="entity-name">{entity.name.clone()}</td>
        {render_fragment((0..get_attribute_column_count(view)).map(render_cell))}
    }
    .into_any()
}

/// Renders the row of the item at `index`, and a row for the items that are omitted after it.
fn render_item(view: &ItemView, collection: &ItemViewCollection, index: usize) -> AnyView {
    let items = &collection.items;
    let item = &items[index];
    let (class, label) = describe_usage(item.usage);
    let partition_key = (index == 0).then(|| {
        let row_count = items.len() + items.iter().filter(|item| item.omitted_count > 0).count();
        view! { <th scope="rowgroup" rowspan=row_count.to_string()>{collection.partition_key.clone()}</th> }
    });
    let sort_key = view
        .has_sort_key
        .then(|| view! { <td class="sort-key">{item.sort_key.clone()}</td> });
    let usage = view
        .request
        .is_some()
        .then(|| view! { <td class="usage">{label}</td> });
    let has_names = index == 0 || items[index - 1].entity_index != item.entity_index;
    let omitted_row = (item.omitted_count > 0).then(|| {
        let column_count = get_attribute_column_count(view) + 1 + usize::from(view.has_sort_key) + usize::from(view.request.is_some());
        view! { <tr class="omitted"><td colspan=column_count.to_string()>{t!("items-omitted", n = item.omitted_count)}</td></tr> }.into_any()
    });
    view! {
        <tr class=class>{partition_key}{sort_key}{usage}{render_attribute_cells(view, item, has_names)}</tr>
        {omitted_row}
    }
    .into_any()
}

/// Returns one row for each item, with a column for each distinct attribute name.
fn build_download_table(view: &ItemView, key_headings: &[String; 2]) -> ChartTable {
    let mut names: Vec<&String> = Vec::new();
    for name in view.entities.iter().flat_map(|entity| &entity.attributes) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let mut rows = Vec::new();
    for collection in &view.collections {
        for item in &collection.items {
            let entity = &view.entities[item.entity_index];
            let get_value = |name: &&String| {
                item.values[entity.attributes.iter().position(|other| other == *name)?].clone()
            };
            let keys = [&collection.partition_key, &item.sort_key, &entity.name].map(String::clone);
            rows.push(
                keys.into_iter()
                    .chain(names.iter().map(|name| get_value(name).unwrap_or_default()))
                    .collect(),
            );
        }
    }
    let headings = key_headings
        .iter()
        .cloned()
        .chain([t!("entity")])
        .chain(names.into_iter().cloned());
    ChartTable {
        headings: headings.collect(),
        rows,
    }
}

/// `key_headings` name the key that groups items and the key that sorts them.
pub fn render_item_table(view: ItemView, key_headings: [String; 2]) -> AnyView {
    if view.collections.is_empty() {
        return render_paragraph("hint", render_text(t!("items-none")));
    }
    let mut headings = key_headings[..1 + usize::from(view.has_sort_key)].to_vec();
    headings.extend(view.request.is_some().then(|| t!("column-usage")));
    headings.push(t!("entity"));
    let render_heading_cell =
        |heading: &String| view! { <th scope="col">{render_terms(heading)}</th> }.into_any();
    let attribute_count = get_attribute_column_count(&view);
    let attribute_heading = (attribute_count > 0).then(|| {
        view! { <th scope="col" colspan=attribute_count.to_string()>{render_terms(&t!("column-attributes"))}</th> }
    });
    let render_collection = |collection: &ItemViewCollection| {
        let rows = (0..collection.items.len()).map(|index| render_item(&view, collection, index));
        view! { <tbody>{render_fragment(rows)}</tbody> }.into_any()
    };
    let content = view! {
        <thead><tr>{render_fragment(headings.iter().map(render_heading_cell))}{attribute_heading}</tr></thead>
        {render_fragment(view.collections.iter().map(render_collection))}
    }
    .into_any();
    let build_data = Box::new(move || build_download_table(&view, &key_headings));
    view! { <TableFrame name=t!("sample-items") content build_data /> }.into_any()
}
