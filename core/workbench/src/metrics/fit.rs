//! Fit: searches for the hot-key fraction that explains the observed throttle events.

mod search;
mod skew;

use crate::Workbench;
use keyheat_engine::report::{DesignReport, FIT_TOLERANCE};
use keyheat_messages::formatting::format_percent;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Diagnostic, ScenarioDocument};
use keyheat_units::{Access, Fraction, StoreId};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

#[derive(Clone, Debug, PartialEq)]
pub enum SkewKind {
    /// One value of a partition key's `field`, in the data and so in every access pattern.
    Value { field: String },
    /// An access pattern on one partition key.
    Key,
    /// An access pattern on one item, whose load a partition split cannot divide.
    Item,
}

#[derive(Clone, Debug)]
pub struct SkewEstimate {
    pub kind: SkewKind,
    /// The fraction with the least error.
    pub fraction: Fraction,
    /// The least and the greatest fraction that fit, or `None` if none does.
    pub range: Option<[Fraction; 2]>,
}

/// The result for the reads or the writes of one table or GSI.
#[derive(Clone, Debug)]
pub struct SeriesFit {
    pub store: StoreId,
    pub access: Access,
    pub name: Message,
    pub is_explained: bool,
    pub error: Fraction,
    pub observed_count: f64,
    pub predicted_count: f64,
    /// `None` if no access pattern has a key that could be hot.
    pub skew: Option<SkewEstimate>,
}

pub struct FitResult {
    /// The scenario with each skew that explains its series.
    pub document: ScenarioDocument,
    /// The report of the first design of `document`.
    pub report: DesignReport,
    pub series: Vec<SeriesFit>,
    /// The new `assume.partition_limit`, if the fit needs another.
    pub partition_limit: Option<f64>,
}

impl SeriesFit {
    fn describe_result(&self) -> Message {
        let series = self.name.clone();
        let error = format_percent(self.error.0);
        let Some(SkewEstimate {
            kind,
            fraction,
            range,
        }) = &self.skew
        else {
            return match self.is_explained {
                true => msg!("fit-explained", series = series, error = error),
                false => msg!("fit-no-key", series = series),
            };
        };
        let subject = match kind {
            SkewKind::Value { field } => msg!("fit-subject-value", field = field),
            SkewKind::Key => msg!("fit-subject-key"),
            SkewKind::Item => msg!("fit-subject-item"),
        };
        let fraction = format_percent(fraction.0);
        match range {
            None => msg!(
                "fit-unexplained",
                series = series,
                subject = subject,
                fraction = fraction,
                error = error,
                observed = self.observed_count,
                predicted = self.predicted_count
            ),
            Some([min, max]) if *min == Fraction::ZERO => msg!(
                "fit-no-skew-needed",
                series = series,
                subject = subject,
                max = format_percent(max.0),
                error = error
            ),
            Some([min, max]) => msg!(
                "fit-skew",
                series = series,
                subject = subject,
                fraction = fraction,
                min = format_percent(min.0),
                max = format_percent(max.0),
                error = error,
                tolerance = format_percent(FIT_TOLERANCE.0)
            ),
        }
    }
}

impl FitResult {
    /// Whether the fitted scenario explains the throttle events of every series.
    pub fn is_explained(&self) -> bool {
        !(self.report.observed.iter()).any(|comparison| comparison.agreement.is_mismatch())
    }

    /// Returns the result for each series, and then the conclusion.
    pub fn list_messages(&self) -> Vec<Message> {
        let mut messages: Vec<Message> =
            self.series.iter().map(SeriesFit::describe_result).collect();
        messages
            .extend((self.partition_limit).map(|limit| msg!("fit-partition-limit", limit = limit)));
        messages.push(match self.is_explained() {
            true => msg!("fit-succeeded"),
            false => msg!("fit-failed"),
        });
        messages
    }
}

/// A fit in progress. It is a future that is pending before each simulation, so that a caller can
/// do other work between steps.
pub struct FitSearch(Pin<Box<dyn Future<Output = Result<FitResult, Diagnostic>>>>);

impl FitSearch {
    /// Uses the files of `workbench`, and leaves its caches unchanged.
    pub fn new(workbench: &Workbench, document: ScenarioDocument) -> Self {
        let workbench = Workbench {
            files: workbench.files.clone(),
            ..Workbench::default()
        };
        Self(Box::pin(search::fit_scenario(workbench, document)))
    }

    /// Runs one simulation. Returns the result after the last, and must not be called again.
    pub fn run_step(&mut self) -> Option<Result<FitResult, Diagnostic>> {
        match self
            .0
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        }
    }

    pub fn run_to_completion(mut self) -> Result<FitResult, Diagnostic> {
        loop {
            if let Some(result) = self.run_step() {
                return result;
            }
        }
    }
}
