//! The size, cost and verdict of each month up to the horizon.
//!
//! Size and cost are closed-form. Verdicts that need a simulation are computed separately, by
//! `Forecast::simulate_months`, so that they never delay today's verdict.

mod cost;
mod verdicts;

use super::findings::FindingGroup;
use super::projection::{Projection, format_date};
use super::{Assessment, AssessmentInput, FindingKind, MONTH_SECONDS, Verdict};
use keyheat_messages::{Message, MessageId, formatting, message_id, msg};
use keyheat_scenario::Design;
use keyheat_units::{Bytes, Dollars, ItemCount, RateFactor, Seconds};
use serde::{Deserialize, Serialize};
use verdicts::VerdictSolver;

/// A relative change below this value is not reported or simulated.
const MIN_CHANGE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// Indexed by month. Month 0 is today.
    pub months: Vec<ForecastMonth>,
    /// The first limit that is not exceeded today.
    pub limit: Option<ForecastLimit>,
    /// If false, `simulate_months` may still change the verdicts and `limit`.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForecastMonth {
    pub(crate) date: String,
    /// The items of the tables or the bucket, in one Region.
    pub item_count: ItemCount,
    /// The billed size of all tables, indexes and replicas.
    pub bytes: Bytes,
    pub monthly_cost: Dollars,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForecastLimit {
    pub month: usize,
    pub date: String,
    pub(crate) verdict: Verdict,
    /// Contains no text from the scenario.
    pub(crate) summary: Message,
}

fn get_month_time(month: usize) -> Seconds {
    Seconds(month as f64 * MONTH_SECONDS)
}

/// Returns the best verdict that any month can have, regardless of its load.
fn get_minimum_verdict(assessment: &Assessment) -> Verdict {
    let mut findings = assessment.findings.iter();
    if findings
        .any(|finding| finding.group == FindingGroup::WrongData && finding.limit_time.is_none())
    {
        Verdict::Broken
    } else if (assessment.get_finding(FindingKind::TransactionConflict)).is_some() {
        Verdict::Risky
    } else {
        Verdict::Ok
    }
}

/// Returns the first size limit that rejects writes after today.
fn find_size_limit(assessment: &Assessment, last_month: usize) -> Option<ForecastLimit> {
    let (time, finding) = (assessment.findings.iter())
        .filter_map(|finding| Some((finding.limit_time?, finding)))
        .min_by(|left, right| left.0.total_cmp(&right.0))?;
    let date = format_date(&assessment.workload, time);
    Some(ForecastLimit {
        month: ((time.0 / MONTH_SECONDS).ceil() as usize).min(last_month),
        summary: msg!(
            "forecast-size-limit",
            time = formatting::format_duration(time.0),
            date = &date,
            fault = finding.get_title()
        ),
        date,
        verdict: Verdict::Broken,
    })
}

impl Forecast {
    /// The headings of `format_cells`.
    pub const HEADINGS: &[MessageId] = &[
        message_id!("forecast-month"),
        message_id!("forecast-date"),
        message_id!("column-items"),
        message_id!("column-size"),
        message_id!("forecast-cost"),
        message_id!("forecast-verdict"),
    ];

    /// `headroom` is the factor by which today's rates can grow before they throttle.
    pub(crate) fn new(
        input: AssessmentInput,
        assessment: &Assessment,
        headroom: Option<RateFactor>,
    ) -> Self {
        let workload = &assessment.workload;
        let projection = Projection::new(workload);
        let last_month = (workload.horizon.0 / MONTH_SECONDS).round() as usize;
        let limit = find_size_limit(assessment, last_month);
        let pricer = cost::ForecastPricer::new(input, assessment, &projection);
        let solver = VerdictSolver::new(
            assessment,
            input.design,
            &projection,
            headroom.map(f64::from),
        );
        let minimum_verdict = get_minimum_verdict(assessment);
        let mut is_complete = true;
        let build_month = |month: usize| {
            let state = projection.project_state(get_month_time(month));
            let is_broken = minimum_verdict == Verdict::Broken
                || limit.as_ref().is_some_and(|limit| month >= limit.month);
            let verdict = match is_broken {
                true => Some(Verdict::Broken),
                false => solver.infer_verdict(&state),
            };
            is_complete &= verdict.is_some();
            let tables = workload.iter_base_store_ids();
            let item_count: f64 = tables.map(|table| state.count_items(table)).sum();
            ForecastMonth {
                date: format_date(workload, state.time),
                item_count: ItemCount(item_count.round()),
                bytes: Bytes(pricer.compute_billed_bytes(&state).0.round()),
                monthly_cost: pricer.price_month(&state),
                verdict: (verdict.unwrap_or(assessment.placement_summary.verdict))
                    .max(minimum_verdict),
            }
        };
        let months = (0..=last_month).map(build_month).collect();
        Self {
            months,
            limit,
            is_complete,
        }
    }

    /// Simulates the months whose verdict may differ from today's. The arguments are those of `new`.
    pub(crate) fn simulate_months(
        &mut self,
        design: &Design,
        assessment: &Assessment,
        headroom: Option<RateFactor>,
    ) {
        if std::mem::replace(&mut self.is_complete, true) {
            return;
        }
        let projection = Projection::new(&assessment.workload);
        let solver = VerdictSolver::new(assessment, design, &projection, headroom.map(f64::from));
        let end = (self.limit.as_ref()).map_or(self.months.len(), |limit| limit.month);
        let minimum_verdict = get_minimum_verdict(assessment);
        let verdicts = solver.solve_months(1..end);
        for (month, verdict) in self.months[1..].iter_mut().zip(verdicts) {
            month.verdict = verdict.max(minimum_verdict);
        }
        // A risk of throttling is the first limit only if no month throttles.
        let today = self.months[0].verdict;
        let find_month = |threshold: Verdict| {
            let mut months = self.months[..end].iter();
            months.position(|month| month.verdict > threshold)
        };
        let Some(month) = find_month(today.max(Verdict::Risky)).or(find_month(today)) else {
            return;
        };
        let ForecastMonth { date, verdict, .. } = self.months[month].clone();
        let summary = match (today, verdict) {
            (Verdict::Ok, Verdict::Risky) => msg!("forecast-risky", month = month, date = &date),
            (Verdict::Ok, _) => msg!("forecast-throttles", month = month, date = &date),
            _ => msg!("forecast-worsens", month = month, date = &date),
        };
        self.limit = Some(ForecastLimit {
            month,
            date,
            verdict,
            summary,
        });
    }

    /// Whether the size, the cost or the verdict of any month differs from today's.
    pub fn has_changes(&self) -> bool {
        let today = &self.months[0];
        let is_changed = |new: f64, old: f64| (new - old).abs() > MIN_CHANGE * old;
        self.months.iter().any(|month| {
            month.verdict != today.verdict
                || is_changed(month.bytes.0, today.bytes.0)
                || is_changed(month.monthly_cost.0, today.monthly_cost.0)
        })
    }

    /// Describes the first limit, or its absence.
    pub fn get_summary(&self) -> Message {
        let last_month = self.months.len() - 1;
        match &self.limit {
            _ if !self.is_complete => msg!("forecast-simulating"),
            Some(limit) => limit.summary.clone(),
            None if self.months[0].verdict != Verdict::Ok => msg!("forecast-fails-today"),
            None => msg!("forecast-holds", month = last_month),
        }
    }

    /// Returns the cells of `month` under `HEADINGS`.
    pub fn format_cells(
        &self,
        month: usize,
        catalogue: &keyheat_messages::Catalogue,
    ) -> Vec<String> {
        let row = &self.months[month];
        let label = catalogue.format_message(&row.verdict.get_label());
        vec![
            month.to_string(),
            row.date.clone(),
            formatting::format_number(row.item_count.0),
            formatting::format_bytes(row.bytes.0),
            formatting::format_dollars(row.monthly_cost.0),
            format!("{} {label}", row.verdict.get_symbol()),
        ]
    }
}

impl AssessmentInput<'_> {
    /// Returns the monthly cost of `assessment` at the horizon.
    pub fn compute_final_cost(self, assessment: &Assessment) -> Dollars {
        let projection = Projection::new(&assessment.workload);
        cost::ForecastPricer::new(self, assessment, &projection)
            .price_month(&projection.project_state(assessment.workload.horizon))
    }
}
