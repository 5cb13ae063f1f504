//! The design, form and chart coordinates that the user has selected.

use crate::protocol::AnalysisResult;
use keyheat_engine::plan::Access;
use keyheat_engine::report::PartitionMetric;
use keyheat_scenario::ScenarioPath;
use leptos::prelude::*;

/// A tab of the result pane.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ResultTab {
    #[default]
    Distribution,
    Timeline,
    AccessPatterns,
    Items,
    Entities,
    Cost,
    Forecast,
    Metrics,
    Findings,
    Search,
}

impl ResultTab {
    /// In display order.
    pub const ALL: [Self; 10] = [
        Self::Distribution,
        Self::Timeline,
        Self::AccessPatterns,
        Self::Items,
        Self::Entities,
        Self::Cost,
        Self::Forecast,
        Self::Metrics,
        Self::Findings,
        Self::Search,
    ];

    /// Returns the value of a link's `t` parameter, which is a stored format.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Distribution => "distribution",
            Self::Timeline => "timeline",
            Self::AccessPatterns => "access-patterns",
            Self::Items => "items",
            Self::Entities => "entities",
            Self::Cost => "cost",
            Self::Forecast => "forecast",
            Self::Metrics => "metrics",
            Self::Findings => "findings",
            Self::Search => "search",
        }
    }

    /// An unknown `name`, such as a later release's, gives the default tab.
    pub fn from_name(name: &str) -> Self {
        let mut tabs = Self::ALL.into_iter();
        tabs.find(|tab| tab.as_str() == name).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct SelectionState {
    pub tab: RwSignal<ResultTab>,
    /// The keys and the access pattern that the selected finding is about.
    pub highlighted_paths: RwSignal<Vec<ScenarioPath>>,
    /// The name of the access pattern whose items the item view highlights.
    pub access_pattern: RwSignal<Option<String>>,
    pub design_index: RwSignal<usize>,
    pub placement_seed: RwSignal<Option<u64>>,
    /// The path that the user last added or renamed, whose form is expanded.
    pub expanded_path: RwSignal<Option<ScenarioPath>>,
    /// The entity whose keys are displayed when the form shows one entity at a time.
    pub entity: RwSignal<Option<String>>,
    pub store: RwSignal<Option<usize>>,
    pub metric: RwSignal<Option<PartitionMetric>>,
    pub slot: RwSignal<Option<usize>>,
}

impl SelectionState {
    pub(super) fn reset_selection(&self, design_index: usize) {
        self.expanded_path.set(None);
        self.entity.set(None);
        self.tab.set(ResultTab::default());
        self.access_pattern.set(None);
        self.select_design(design_index);
    }

    pub fn select_design(&self, design_index: usize) {
        self.design_index.set(design_index);
        self.placement_seed.set(None);
        self.store.set(None);
        self.metric.set(None);
        self.slot.set(None);
        self.highlighted_paths.set(Vec::new());
    }

    /// True if `path` is within one of `highlighted_paths`.
    pub fn is_highlighted(&self, path: &ScenarioPath) -> bool {
        self.highlighted_paths
            .with(|paths| paths.iter().any(|highlighted| path.is_within(highlighted)))
    }
}

/// The store, metric and time slot that the charts display.
#[derive(Clone, Copy, PartialEq)]
pub struct ChartSelection {
    pub store: usize,
    pub metric: PartitionMetric,
    pub slot: usize,
}

impl AnalysisResult {
    /// Resolves `store`, `metric` and `slot`. A `None` defaults to the limit that the verdict
    /// describes, then to the first finding, and to the hottest slot.
    pub fn resolve_selection(
        &self,
        store: Option<usize>,
        metric: Option<PartitionMetric>,
        slot: Option<usize>,
    ) -> ChartSelection {
        let charts = &self.charts;
        let finding = self.report.findings.first();
        let limit = self.report.limit.as_ref();
        let store = store
            .filter(|store| *store < charts.stores.len())
            .or(limit.map(|limit| usize::from(limit.store)))
            .or(finding.map(|finding| usize::from(finding.store)))
            .unwrap_or(0);
        let is_active = |access: &Access| charts.stores[store].active[*access];
        let default_order = [Access::Write, Access::Read];
        let throttled = default_order
            .into_iter()
            .filter(|access| !charts.series[*access][0].throttled.is_empty());
        let mut candidates = limit
            .map(|limit| limit.access)
            .into_iter()
            .chain(finding.and_then(|finding| finding.access))
            .chain(throttled)
            .chain(default_order);
        let metric = metric.unwrap_or(
            candidates
                .find(is_active)
                .map_or(PartitionMetric::Stored, PartitionMetric::Live),
        );
        ChartSelection {
            store,
            metric,
            slot: slot
                .unwrap_or(charts.hottest_slot)
                .min(charts.slots.len().saturating_sub(1)),
        }
    }
}
