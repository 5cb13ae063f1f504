//! The parts of a JSON report that a check compares.

use keyheat_engine::report::{DesignReport, format_json};
use keyheat_messages::{Catalogue, Message, msg};
use keyheat_scenario::FORMAT_VERSION;
use keyheat_units::Dollars;
use serde::Deserialize;

/// A report of `keyheat run --json` or `keyheat check --format json`.
#[derive(Deserialize)]
pub struct Baseline {
    format: i64,
    designs: Vec<DesignSummary>,
}

#[derive(Deserialize)]
pub struct DesignSummary {
    pub name: String,
    pub verdict: String,
    pub headroom: Option<f64>,
    pub monthly_cost: CostSummary,
    pub findings: Vec<FindingSummary>,
    pub stores: Vec<StoreSummary>,
    pub traffic: Vec<AccessPatternSummary>,
}

#[derive(Deserialize)]
pub struct CostSummary {
    pub total: Dollars,
}

#[derive(Deserialize)]
pub struct FindingSummary {
    pub id: String,
}

#[derive(Deserialize)]
pub struct StoreSummary {
    pub name: String,
    pub role: Option<String>,
    pub region: Option<String>,
}

#[derive(Deserialize)]
pub struct AccessPatternSummary {
    pub name: String,
    pub plan: String,
    pub index: Option<String>,
    pub units: f64,
}

impl Baseline {
    pub fn from_json(json: &[u8]) -> Result<Self, Message> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let baseline: Self = serde_json::from_slice(json)
            .map_err(|error| msg!("check-baseline-invalid", cause = error.to_string()))?;
        if baseline.format > FORMAT_VERSION {
            return Err(msg!(
                "format-too-new",
                format = baseline.format as f64,
                most = FORMAT_VERSION as f64
            ));
        }
        Ok(baseline)
    }

    /// Returns the design named `name`, or else the only one.
    pub(crate) fn find_design(&self, name: &str) -> Option<&DesignSummary> {
        match self.designs.as_slice() {
            [only] => Some(only),
            designs => designs.iter().find(|design| design.name == name),
        }
    }
}

impl DesignSummary {
    /// Reads `report` through its JSON, so that both sides of a comparison have the same names.
    pub fn from_report(report: &DesignReport, catalogue: &Catalogue) -> Self {
        let json = format_json(std::slice::from_ref(report), catalogue);
        let baseline: Baseline = serde_json::from_str(&json).expect("a report is a valid baseline");
        let mut designs = baseline.designs.into_iter();
        designs.next().expect("the JSON has the one report")
    }

    pub fn find_access_pattern(&self, name: &str) -> Option<&AccessPatternSummary> {
        self.traffic.iter().find(|pattern| pattern.name == name)
    }

    /// Returns the names of the indexes, without their replicas.
    pub fn list_indexes(&self) -> Vec<&str> {
        let home_region = self.stores.first().map(|store| &store.region);
        (self.stores.iter())
            .filter(|store| matches!(store.role.as_deref(), Some("gsi" | "lsi")))
            .filter(|store| Some(&store.region) == home_region)
            .map(|store| store.name.as_str())
            .collect()
    }
}
