//! Tests of the gallery's translations.

use crate::run::{assert_no_failures, parse_scenario, read_repository_file};
use keyheat_messages::Language;
use keyheat_workbench::prepare_bundled_scenario;
use serde_json::Value;

#[test]
fn every_design_and_access_pattern_has_korean_name() {
    let cards: Vec<Value> =
        serde_json::from_str(&read_repository_file("public/scenarios/index.json")).unwrap();
    assert_no_failures(cards.iter().flat_map(|card| {
        let id = card["id"].as_str().unwrap();
        let text = read_repository_file(&format!("public/scenarios/{id}.toml"));
        let scenario = parse_scenario(&prepare_bundled_scenario(&text, Language::Korean));
        let design_names = scenario.designs.into_iter().map(|design| design.name);
        let pattern_names = scenario
            .inputs
            .access_patterns
            .into_iter()
            .map(|pattern| pattern.name);
        design_names
            .chain(pattern_names)
            .filter(move |name| !text.contains(&format!("# ko: {name}\n")))
            .map(move |name| format!("{id}: {name}"))
    }));
}
