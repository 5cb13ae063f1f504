//! The title and thumbnail of each gallery card, which are computed once for each page load.

use crate::protocol::AnalysisTarget;
use crate::worker::client;
use crate::{browser, localization};
use keyheat_chart::ChartOptions;
use keyheat_engine::assess::Verdict;
use keyheat_engine::report::PartitionMetric;
use keyheat_scenario::{LocalizedText, Scenario};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Clone, PartialEq)]
pub struct GalleryPreview {
    pub title: LocalizedText,
    pub design_count: usize,
    /// The SVG, the verdict, and whether the design is wasteful.
    pub thumbnail: Option<(String, (Verdict, bool))>,
}

/// Previews by card id, cached across visits to the gallery.
pub static PREVIEW_CACHE: LazyLock<ArcRwSignal<BTreeMap<String, GalleryPreview>>> =
    LazyLock::new(ArcRwSignal::default);

async fn generate_thumbnail(scenario: String) -> Option<(String, (Verdict, bool))> {
    let analysis = client::evaluate_design(AnalysisTarget {
        scenario,
        ..AnalysisTarget::default()
    })
    .await
    .ok()??;
    let selection = analysis.resolve_selection(None, None, None);
    let options = ChartOptions {
        width: 280,
        height: 84,
        catalogue: &localization::get_catalogue(),
    };
    let charts = &analysis.charts;
    let verdict = analysis.report.verdict;
    let store = &charts.stores[selection.store];
    let rendered = match selection.metric {
        // No partition exceeds `partition_limits`, so the partition chart would not show the cause
        // of throttling.
        PartitionMetric::Live(access)
            if verdict != Verdict::Ok
                && keyheat_chart::compute_peak_load(store, selection.metric)
                    <= store.partition_limits[access].0 =>
        {
            keyheat_chart::render_demand_chart(options, charts, access, false, 0.0)
        }
        metric => keyheat_chart::render_partition_chart(
            options,
            charts,
            selection.store,
            metric,
            selection.slot,
            0.0,
        ),
    };
    Some((rendered.svg, (verdict, analysis.report.is_wasteful())))
}

/// Loads the titles of `ids`, then generates thumbnails sequentially, so that opening a card is
/// delayed by at most one analysis. Stops when `mount_signal` is disposed.
pub async fn load_previews(ids: Vec<String>, mount_signal: RwSignal<()>) {
    let mut texts = Vec::new();
    for id in ids.into_iter().filter(|id| {
        PREVIEW_CACHE.with_untracked(|cached| {
            cached
                .get(id)
                .is_none_or(|cached| cached.thumbnail.is_none())
        })
    }) {
        let text = browser::fetch_text(&format!("scenarios/{id}.toml"))
            .await
            .unwrap_or_default();
        let Ok(Scenario { title, designs, .. }) = Scenario::from_toml(&text) else {
            continue;
        };
        PREVIEW_CACHE.update(|cached| {
            drop(cached.insert(
                id.clone(),
                GalleryPreview {
                    title,
                    design_count: designs.len(),
                    thumbnail: None,
                },
            ))
        });
        texts.push((id, text));
    }
    for (id, text) in texts
        .into_iter()
        .take_while(|_| !mount_signal.is_disposed())
    {
        let thumbnail = generate_thumbnail(text).await;
        PREVIEW_CACHE.update(|cached| {
            cached
                .get_mut(&id)
                .into_iter()
                .for_each(|preview| preview.thumbnail = thumbnail.clone())
        });
    }
}
