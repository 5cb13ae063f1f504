//! The entity diagram, and the table of its relations.

mod model;

use crate::components::*;
use crate::state::use_session;
use keyheat_chart::diagram::{self, DiagramEdge, EdgeRoute, Point};
use keyheat_messages::{formatting, message_id};
use leptos::prelude::*;
use model::{AttributeRole, EntityBox, EntityModel, Relation, build_entity_model};

/// In CSS pixels, as in the style sheet's `.entity-box`.
const BOX_HEADER_HEIGHT: i32 = 52;
const ATTRIBUTE_HEIGHT: i32 = 18;

fn compute_box_height(entity: &EntityBox) -> i32 {
    let line_count = entity.attributes.len() + usize::from(entity.unlisted_count > 0);
    BOX_HEADER_HEIGHT + ATTRIBUTE_HEIGHT * line_count as i32
}

fn format_pixels(length: i32) -> String {
    format!("{length}px")
}

fn format_child_count(relation: &Relation) -> String {
    formatting::format_compact_number(formatting::round_to_significant_digits(
        relation.mean_child_count,
        3,
    ))
}

fn render_attribute((name, role): &(String, AttributeRole)) -> AnyView {
    let role = match role {
        AttributeRole::Unique => t!("role-unique"),
        AttributeRole::Reference => t!("role-reference"),
        AttributeRole::Lookup => t!("role-lookup"),
        AttributeRole::Plain => String::new(),
    };
    render_div(
        "",
        vec![
            render_code(name.clone()),
            render_span("role", render_text(role)),
        ],
    )
}

fn render_box(entity: &EntityBox, (left, top): Point) -> AnyView {
    let unlisted = (entity.unlisted_count > 0).then(|| {
        render_div(
            "about",
            vec![render_text(t!(
                "more-attributes",
                n = entity.unlisted_count
            ))],
        )
    });
    view! {
        <div
            class="entity-box" style:left=format_pixels(left) style:top=format_pixels(top)
            style:width=format_pixels(diagram::BOX_WIDTH) style:height=format_pixels(compute_box_height(entity))
        >
            <h3 title=entity.name.clone()>{entity.name.clone()}</h3>
            <p>{entity.caption.clone()}</p>
            {render_fragment(entity.attributes.iter().map(render_attribute).chain(unlisted))}
        </div>
    }
    .into_any()
}

fn render_cardinality((relation, route): (&Relation, &EdgeRoute)) -> Option<AnyView> {
    let (left, top) = route.locate_label()?;
    let label = format!("×{}", format_child_count(relation));
    Some(view! { <span class="cardinality" style:left=format_pixels(left) style:top=format_pixels(top)>{label}</span> }.into_any())
}

fn render_diagram(model: &EntityModel) -> AnyView {
    let heights: Vec<i32> = model.boxes.iter().map(compute_box_height).collect();
    let to_edge = |relation: &Relation| DiagramEdge {
        parent: relation.parent.index(),
        child: relation.child.index(),
    };
    let edges: Vec<_> = model.relations.iter().map(to_edge).collect();
    let layout = diagram::lay_out_diagram(&heights, &edges);
    let routes = model.relations.iter().zip(&layout.routes);
    let path_data: String = routes
        .clone()
        .map(|(relation, route)| route.to_path_data(relation.is_to_many))
        .collect();
    let boxes = model
        .boxes
        .iter()
        .zip(&layout.boxes)
        .map(|(entity, corner)| render_box(entity, *corner));
    view! {
        <div class="diagram" tabindex="0" role="group" aria-label=t!("entity-diagram")>
            <div style:width=format_pixels(layout.size.0) style:height=format_pixels(layout.size.1)>
                <svg aria-hidden="true"><path d=path_data /></svg>
                {render_fragment(boxes.chain(routes.filter_map(render_cardinality)))}
            </div>
        </div>
    }
    .into_any()
}

fn render_relation_table(model: &EntityModel) -> AnyView {
    if model.relations.is_empty() {
        return render_paragraph("hint", render_terms(&t!("no-relations")));
    }
    let format_row = |relation: &Relation| {
        vec![
            model.boxes[relation.parent.index()].name.clone(),
            model.boxes[relation.child.index()].name.clone(),
            relation.attribute.clone(),
            format_child_count(relation),
        ]
    };
    let headings = [
        message_id!("column-parent"),
        message_id!("column-child"),
        message_id!("column-reference"),
        message_id!("column-child-count"),
    ];
    render_table(
        &t!("relations"),
        build_table(&headings, model.relations.iter().map(format_row)),
        3,
    )
}

#[component]
pub fn EntitiesCard() -> AnyView {
    let session = use_session();
    let build_model = move || {
        let scenario = session.editor.scenario.get()?;
        let summaries = session.analysis.data_summaries;
        summaries.with(|summaries| build_entity_model(&scenario.inputs, summaries))
    };
    let content = render_keyed(build_model, |model| {
        render_fragment(
            model
                .iter()
                .flat_map(|model| [render_diagram(model), render_relation_table(model)]),
        )
    });
    view! {
        <Card id="entities" title=t!("entity-diagram") subtitle=render_text(t!("entity-diagram-about"))>{content}</Card>
    }
    .into_any()
}
