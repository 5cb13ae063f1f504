//! Locates a finding in the editor and in the charts.

use crate::browser;
use crate::state::{ResultTab, Session};
use keyheat_engine::assess::Finding;
use keyheat_engine::assess::findings::{FindingGroup, FindingKind};
use keyheat_engine::report::PartitionMetric;
use keyheat_scenario::ScenarioPath;
use keyheat_scenario::schema::{self, root};
use keyheat_units::StoreId;
use leptos::prelude::*;

/// Returns the properties of a table, index or bucket that a finding of `kind` is about.
fn list_key_properties(kind: FindingKind) -> &'static [&'static str] {
    const PARTITION_KEY: &str = schema::table::PK.key;
    const SORT_KEY: &str = schema::table::SK.key;
    const OBJECT_KEY: &str = schema::bucket::KEY.key;
    match kind {
        FindingKind::WrongOrder | FindingKind::FilterWaste => &[SORT_KEY, OBJECT_KEY],
        FindingKind::InvalidKey
        | FindingKind::AmbiguousKey
        | FindingKind::Overwrite
        | FindingKind::HotItem
        | FindingKind::HotTail => &[PARTITION_KEY, SORT_KEY, OBJECT_KEY],
        FindingKind::UnderProvisioned | FindingKind::ColdTable => &[schema::table::CAPACITY.key],
        _ => &[PARTITION_KEY, OBJECT_KEY],
    }
}

/// Returns the path of the section that has the keys of the finding's store.
fn find_store_path(session: &Session, finding: &Finding) -> Option<ScenarioPath> {
    let scenario = session.editor.scenario.get_untracked()?;
    let design = scenario
        .designs
        .get(session.selection.design_index.get_untracked())?;
    // A replica has the keys of the store of the same name and table in the home Region.
    let stores = &session.analysis.result.get_untracked()?.report.stores;
    let store = stores.get(finding.store.index())?;
    let home_index = stores
        .iter()
        .position(|other| other.name == store.name && other.table == store.table)?;
    Some(design.get_store_path(StoreId::new(home_index)))
}

/// Returns the name of the entity of the finding's access pattern, if that has only one.
fn find_entity_name(session: &Session, finding: &Finding) -> Option<String> {
    let inputs = &session.editor.scenario.get_untracked()?.inputs;
    let access_pattern = inputs
        .access_patterns
        .get(finding.access_pattern?.index())?;
    let has_one_entity =
        access_pattern.steps.is_empty() && access_pattern.other_entities.is_empty();
    has_one_entity.then(|| inputs.entities[access_pattern.entity.index()].name.clone())
}

/// Highlights the keys and the access pattern of `finding` in the forms.
pub fn highlight_finding(session: &Session, finding: &Finding) {
    let Some(store_path) = find_store_path(session, finding) else {
        return;
    };
    let keys = list_key_properties(finding.id).iter();
    let pattern_path = finding
        .access_pattern
        .map(|line| ScenarioPath::from_key(root::TRAFFIC.key).join(usize::from(line)));
    let entity_name = find_entity_name(session, finding);
    // A key with a template for each entity is narrowed to the finding's entity.
    let locate_key = |key: &&str| {
        let entity_path = entity_name
            .as_ref()
            .map(|name| store_path.join(key).join(name));
        let has_template =
            |path: &ScenarioPath| untrack(|| session.editor.get_literal(path).is_some());
        entity_path
            .filter(has_template)
            .unwrap_or_else(|| store_path.join(key))
    };
    let paths = keys.map(locate_key).chain(pattern_path);
    session.selection.highlighted_paths.set(paths.collect());
}

/// Scrolls the forms to the keys of `finding`, and opens the tab that displays its effect.
pub fn navigate_to_finding(session: &Session, finding: &Finding) {
    let Some(analysis) = session.analysis.result.get_untracked() else {
        return;
    };
    let selection = &session.selection;
    if let Some(name) = find_entity_name(session, finding) {
        selection.entity.set(Some(name));
    }
    let key = list_key_properties(finding.id)[0];
    selection
        .expanded_path
        .set(find_store_path(session, finding).map(|path| path.join(key)));
    highlight_finding(session, finding);
    let charts = &analysis.charts;
    let to_slot_index = |time: f64| (time / charts.duration.0 * charts.slots.len() as f64) as usize;
    selection.store.set(Some(usize::from(finding.store)));
    selection.metric.set(Some(
        finding
            .access
            .map_or(PartitionMetric::Stored, PartitionMetric::Live),
    ));
    selection
        .slot
        .set(finding.time.map(f64::from).map(to_slot_index));
    let is_plan_finding = finding.access_pattern.is_some()
        && (finding.access.is_none() || finding.group == FindingGroup::Cost);
    let (tab, card_selector) = match is_plan_finding {
        true => (ResultTab::AccessPatterns, "#operations"),
        false => (ResultTab::Distribution, "#load"),
    };
    selection.tab.set(tab);
    browser::schedule_scroll(card_selector);
    browser::schedule_scroll(".inputs .highlighted");
    browser::schedule_focus("[role=tab][aria-selected=true]");
}
