//! The reasons that a design fails a check, each with its location.

use crate::locations::Locator;
use crate::names::KeyRole;
use crate::policy::Policy;
use keyheat_engine::assess::findings::{FindingGroup, FindingKind};
use keyheat_engine::assess::{Finding, Verdict};
use keyheat_engine::plan::{AccessPlan, Workload};
use keyheat_engine::report::DesignReport;
use keyheat_messages::formatting::format_dollars;
use keyheat_messages::{Message, msg};
use keyheat_scenario::StoreLocation;
use keyheat_source::SourceLocation;
use keyheat_units::{AccessPatternId, Dollars, StepId};

/// The index that served an access pattern in the scenario's own design.
pub struct LostIndex {
    name: String,
    /// Whether the definition still has an index of that name.
    is_declared: bool,
}

/// A finding is identified by its position in the report, which redaction preserves.
pub enum ViolationKind {
    /// The verdict is not `ok`. Contains the finding that causes it, if any.
    Verdict(Option<usize>),
    DeniedFinding(usize),
    Scan {
        access_pattern: AccessPatternId,
        step: StepId,
        lost_index: Option<LostIndex>,
    },
    /// Contains the monthly cost limit.
    Cost(Dollars),
}

pub struct Violation {
    pub kind: ViolationKind,
    /// `None` if the scenario has no file.
    pub location: Option<SourceLocation>,
}

/// The public id and the documentation of a violated rule.
pub struct Rule {
    pub id: &'static str,
    pub title: Message,
    pub explanation: Message,
}

impl Violation {
    pub fn get_rule(&self, report: &DesignReport) -> Rule {
        let build_rule = |id, title, explanation| Rule {
            id,
            title,
            explanation,
        };
        let kind = match self.kind {
            ViolationKind::Verdict(Some(position)) | ViolationKind::DeniedFinding(position) => {
                report.findings[position].id
            }
            ViolationKind::Scan { .. } => FindingKind::NeedsScan,
            ViolationKind::Verdict(None) => {
                return build_rule(
                    "verdict",
                    msg!("check-rule-verdict"),
                    msg!("check-rule-verdict-why"),
                );
            }
            ViolationKind::Cost(_) => {
                return build_rule(
                    "max-cost",
                    msg!("check-rule-cost"),
                    msg!("check-rule-cost-why"),
                );
            }
        };
        build_rule(kind.as_str(), kind.get_title(), kind.get_explanation())
    }

    /// Takes every name and value from `report`, which may be redacted. If `has_pseudonyms`, the
    /// name of a lost index is omitted, because the report has no pseudonym for it.
    pub fn describe_violation(
        &self,
        report: &DesignReport,
        workload: &Workload,
        has_pseudonyms: bool,
    ) -> Message {
        match &self.kind {
            ViolationKind::Verdict(position) => msg!(
                "check-verdict-violation",
                verdict = report.verdict.get_label(),
                cause = position
                    .map_or(&report.summary, |it| &report.findings[it].summary)
                    .clone()
            ),
            ViolationKind::DeniedFinding(position) => report.findings[*position].summary.clone(),
            ViolationKind::Scan {
                access_pattern,
                step,
                lost_index,
            } => {
                let name = &report.traffic[access_pattern.index()].name;
                let scan = workload.describe_scan(workload.get_step(*access_pattern, *step), name);
                match lost_index.as_ref().filter(|_| !has_pseudonyms) {
                    None => scan,
                    Some(index) if index.is_declared => {
                        msg!("check-index-changed", cause = scan, index = &index.name)
                    }
                    Some(index) => msg!("check-index-dropped", cause = scan, index = &index.name),
                }
            }
            ViolationKind::Cost(limit) => msg!(
                "check-cost-violation",
                cost = format_dollars(report.monthly_cost.total.0),
                limit = format_dollars(limit.0)
            ),
        }
    }
}

fn locate_finding(
    finding: &Finding,
    workload: &Workload,
    locator: &Locator,
) -> Option<SourceLocation> {
    let store = workload.stores[finding.store].location;
    let entity = finding.access_pattern.map(|access_pattern| {
        let entity = workload
            .get_step(access_pattern, finding.step)
            .access_pattern
            .entity;
        workload
            .get_base_entity(entity)
            .population
            .sample
            .name
            .as_str()
    });
    match finding.id {
        FindingKind::UnderProvisioned
        | FindingKind::ColdTable
        | FindingKind::ItemGrowth
        | FindingKind::LargeItem
        | FindingKind::IndexFetch
        | FindingKind::IndexAmplification => locator.locate_store(store),
        FindingKind::WrongOrder => locator.locate_key(store, KeyRole::Sort, entity),
        _ => locator.locate_key(store, KeyRole::Partition, entity),
    }
}

fn build_scan_violation(
    (access_pattern, scan): (AccessPatternId, &AccessPlan),
    workload: &Workload,
    replaced: Option<&Workload>,
    locator: &Locator,
) -> Violation {
    let table = StoreLocation {
        index: None,
        ..workload.stores[scan.plan.store].location
    };
    // The store that served the access pattern with a key condition in the replaced design.
    let previous_store = replaced
        .filter(|replaced| {
            replaced
                .iter_scans()
                .all(|(other, _)| other != access_pattern)
        })
        .and_then(|replaced| {
            let steps = replaced.access_plans[access_pattern].get_steps().iter();
            let mut stores = steps.map(|step| &replaced.stores[step.plan.store]);
            let first = stores.clone().next();
            stores.find(|store| store.is_index()).or(first)
        });
    let entity = workload.get_base_entity(scan.access_pattern.entity);
    let entity = Some(entity.population.sample.name.as_str());
    let mut lost_index = None;
    let location = match (locator.get_table(table), previous_store) {
        (None, _) => {
            locator.locate_path(&workload.access_plans[access_pattern].access_pattern.path)
        }
        (Some(matched), Some(store)) if store.is_index() => {
            let indexes = (matched.declared.get_design().ok()).map_or(&[][..], |it| &it.indexes);
            lost_index = Some(LostIndex {
                name: store.name.clone(),
                is_declared: indexes.iter().any(|index| index.name == store.name),
            });
            let mut indexes = locator.design.iter_indexes();
            let remaining = indexes
                .find(|(other, index)| other.table == table.table && index.name == store.name);
            match remaining {
                Some((index, _)) => locator.locate_key(index, KeyRole::Partition, entity),
                None => locator.locate_store(table),
            }
        }
        (Some(_), Some(_)) => locator.locate_key(table, KeyRole::Partition, entity),
        (Some(_), None) => locator.locate_store(table),
    };
    Violation {
        kind: ViolationKind::Scan {
            access_pattern,
            step: scan.step_id,
            lost_index,
        },
        location,
    }
}

/// `replaced` is the workload of the scenario's own design, if definitions replaced its keys.
pub fn list_violations(
    report: &DesignReport,
    workload: &Workload,
    replaced: Option<&Workload>,
    policy: &Policy,
    locator: &Locator,
) -> Vec<Violation> {
    // The finding `needs-scan` has only the first scan, which may be an allowed one.
    let mut scans: Vec<(AccessPatternId, &AccessPlan)> = workload.iter_scans().collect();
    scans.dedup_by_key(|(access_pattern, _)| *access_pattern);
    let mut violations: Vec<Violation> = (scans.into_iter())
        .filter(|(id, _)| policy.is_scan_denied(&report.traffic[id.index()].name))
        .map(|scan| build_scan_violation(scan, workload, replaced, locator))
        .collect();

    let has_failed = report.verdict != Verdict::Ok;
    let explains_verdict = |finding: &Finding| {
        finding.group != FindingGroup::Cost || finding.id == FindingKind::TransactionConflict
    };
    let cause = (report.findings.iter().position(explains_verdict)).filter(|_| has_failed);
    let locate = |position: usize| locate_finding(&report.findings[position], workload, locator);
    if has_failed {
        let store = report
            .limit
            .map(|limit| workload.stores[limit.store].location);
        violations.push(Violation {
            kind: ViolationKind::Verdict(cause),
            location: cause.map_or_else(|| locator.locate_store(store.unwrap_or_default()), locate),
        });
    }
    for (position, finding) in report.findings.iter().enumerate() {
        if policy.is_denied(finding.id)
            && finding.id != FindingKind::NeedsScan
            && Some(position) != cause
        {
            violations.push(Violation {
                kind: ViolationKind::DeniedFinding(position),
                location: locate(position),
            });
        }
    }
    if let Some(limit) = policy
        .max_cost
        .filter(|limit| report.monthly_cost.total > *limit)
    {
        violations.push(Violation {
            kind: ViolationKind::Cost(limit),
            location: locator.locate_store(find_costliest_table(report, workload)),
        });
    }
    violations
}

fn find_costliest_table(report: &DesignReport, workload: &Workload) -> StoreLocation {
    let sum_cost = |table| -> f64 {
        let costs = workload.stores.iter().zip(&report.monthly_cost.by_store);
        costs
            .filter(|(store, _)| store.location.table == table)
            .map(|(_, cost)| cost.throughput.0 + cost.storage.0)
            .sum()
    };
    let tables = workload
        .iter_base_store_ids()
        .map(|id| workload.stores[id].location);
    tables
        .max_by(|left, right| sum_cost(left.table).total_cmp(&sum_cost(right.table)))
        .unwrap_or_default()
}
