//! The gallery page. Each card opens a scenario; its thumbnail is the analysis result of the first
//! design.

mod previews;

use super::content::{self, GalleryCard};
use crate::components::*;
use crate::localization::get_language;
use crate::state::route;
use leptos::prelude::*;
use leptos::task::spawn_local;
use previews::{GalleryPreview, PREVIEW_CACHE, load_previews};

fn render_gallery_card(card: &GalleryCard) -> AnyView {
    let id = card.id.clone();
    let header = render_keyed(
        move || PREVIEW_CACHE.with(|cached| cached.get(&id).cloned()),
        |preview| {
            let Some(GalleryPreview {
                title,
                design_count,
                thumbnail,
            }) = preview
            else {
                return render_div("thumbnail", Vec::new());
            };
            let (svg, verdict) = thumbnail.unzip();
            let thumbnail_view =
                view! { <div class="thumbnail" aria-hidden="true" inner_html=svg></div> };
            let title = render_fragment([
                render_fragment(verdict.map(|(verdict, is_wasteful)| {
                    view! { <VerdictIcon verdict is_wasteful /> }.into_any()
                })),
                render_text(title.get(get_language())),
                render_span("about", render_text(t!("designs-count", n = design_count))),
            ]);
            render_fragment([thumbnail_view.into_any(), render_heading(title)])
        },
    );
    render_link(
        "card tile",
        route::format_content_fragment(&format!("scenarios/{}", card.id)),
        render_fragment([
            header,
            render_paragraph("", card.question.render_inline_text()),
        ]),
    )
}

#[component]
pub fn GalleryPage() -> AnyView {
    let cards = content::render_with_cards(|cards| {
        spawn_local(load_previews(
            cards.iter().map(|card| card.id.clone()).collect(),
            RwSignal::new(()),
        ));
        let render_topic = |(topic, name): (&str, &str)| {
            view! {
                <PageSection
                    title=name.to_owned()
                    body=render_div(
                        "tiles",
                        cards
                            .iter()
                            .filter(|card| card.topic == topic)
                            .map(render_gallery_card)
                            .collect(),
                    )
                />
            }
            .into_any()
        };
        render_fragment([("dynamodb", "DynamoDB"), ("s3", "S3 · Athena")].map(render_topic))
    });
    view! {
        <div class="page wide-page">
            <PageTitle title=t!("gallery") subtitle=render_text(t!("gallery-about")) />
            {cards}
        </div>
    }
    .into_any()
}
