//! The failure conditions of a check, in addition to a verdict other than `ok`.

use keyheat_engine::assess::findings::{FindingKind, RULES};
use keyheat_messages::{Message, msg};
use keyheat_scenario::Scenario;
use keyheat_units::Dollars;

#[derive(Debug, PartialEq)]
pub struct Policy {
    denied: Vec<FindingKind>,
    /// The names of the access patterns that may scan.
    allowed_scans: Vec<String>,
    /// The limit on the monthly cost of the whole demand.
    pub(crate) max_cost: Option<Dollars>,
}

fn parse_findings(list: &str) -> Result<Vec<FindingKind>, Message> {
    let parse_id = |id: &str| {
        FindingKind::from_id(id).ok_or_else(|| {
            let ids: Vec<&str> = RULES.iter().map(|rule| rule.id).collect();
            msg!("not-one-of", value = id, options = ids.join(", ")).with_suggestion(id, ids)
        })
    };
    list.split(',').map(str::trim).map(parse_id).collect()
}

fn parse_cost(text: &str) -> Result<Dollars, Message> {
    let amount = text.strip_prefix('$').unwrap_or(text).parse::<f64>().ok();
    let amount = amount.filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount
        .map(Dollars)
        .ok_or_else(|| msg!("check-cost-invalid", value = text))
}

impl Policy {
    /// Each element of `deny` and `allow` is a comma-separated list of finding ids. One of `allow`
    /// may instead be `needs-scan=ACCESS_PATTERN`.
    pub fn from_options(
        deny: &[String],
        allow: &[String],
        max_cost: Option<&str>,
    ) -> Result<Self, Message> {
        let mut denied = Vec::new();
        for list in deny {
            denied.extend(parse_findings(list)?);
        }
        let (mut allowed, mut allowed_scans) = (Vec::new(), Vec::new());
        for option in allow {
            match option.split_once('=') {
                None => allowed.extend(parse_findings(option)?),
                Some((id, name)) if parse_findings(id)? == [FindingKind::NeedsScan] => {
                    allowed_scans.push(name.to_owned());
                }
                Some((id, _)) => return Err(msg!("check-allow-by-pattern", id = id)),
            }
        }
        if let Some(kind) = denied.iter().find(|kind| allowed.contains(*kind)) {
            return Err(msg!("check-denied-and-allowed", id = kind.as_str()));
        }
        if !allowed.contains(&FindingKind::NeedsScan) {
            denied.push(FindingKind::NeedsScan);
        }
        Ok(Self {
            denied,
            allowed_scans,
            max_cost: max_cost.map(parse_cost).transpose()?,
        })
    }

    pub(crate) fn is_denied(&self, kind: FindingKind) -> bool {
        self.denied.contains(&kind)
    }

    pub(crate) fn is_scan_denied(&self, access_pattern: &str) -> bool {
        self.is_denied(FindingKind::NeedsScan)
            && self.allowed_scans.iter().all(|name| name != access_pattern)
    }

    pub(crate) fn validate_access_patterns(&self, scenario: &Scenario) -> Result<(), Message> {
        let access_patterns = scenario.inputs.access_patterns.iter();
        let names: Vec<&str> = access_patterns.map(|it| it.name.as_str()).collect();
        match (self.allowed_scans.iter()).find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(msg!("not-one-of", value = name, options = names.join(", "))
                .with_suggestion(name, names)),
            None => Ok(()),
        }
    }
}
