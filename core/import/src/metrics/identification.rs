//! Determines the metric and the table or GSI of each series. CloudWatch's output has neither, so
//! they come from its label, or from a prompt.

use super::documents::RawSeries;
use crate::prompts::{ImportError, ImportPrompt, PromptAnswers};
use crate::sniff::get_base_name;
use keyheat_engine::plan::Access;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Diagnostic, Scenario, TableDesign};
use keyheat_workbench::metrics::{find_deployed_table, get_live_design};

const SKIP_ANSWER: &str = "skip";

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Consumed,
    ThrottleEvents,
    /// The throttle events of one reason, such as `KeyRangeThroughput`.
    ReasonEvents(&'static str),
}

const METRICS: [(&str, Access, Measure); 4] = [
    ("ConsumedReadCapacityUnits", Access::Read, Measure::Consumed),
    (
        "ConsumedWriteCapacityUnits",
        Access::Write,
        Measure::Consumed,
    ),
    ("ReadThrottleEvents", Access::Read, Measure::ThrottleEvents),
    (
        "WriteThrottleEvents",
        Access::Write,
        Measure::ThrottleEvents,
    ),
];
const THROTTLE_REASONS: [&str; 4] = [
    "KeyRangeThroughput",
    "ProvisionedThroughput",
    "AccountLimit",
    "MaxOnDemandThroughput",
];
/// The prefixes of DynamoDB's other metrics, in lower case.
const OTHER_METRICS: [&str; 12] = [
    "provisionedread",
    "provisionedwrite",
    "throttledrequests",
    "successfulrequestlatency",
    "transactionconflict",
    "timetolivedeleted",
    "conditionalcheckfailed",
    "returneditemcount",
    "systemerrors",
    "usererrors",
    "onlineindex",
    "ondemandmax",
];
/// Label words that indicate a statistic other than `Sum`.
const OTHER_STATISTICS: [&str; 13] = [
    "average",
    "avg",
    "mean",
    "maximum",
    "max",
    "minimum",
    "samplecount",
    "p50",
    "p90",
    "p99",
    "s",
    "sec",
    "second",
];
/// Metric math that converts a sum to a rate.
const DIVISIONS: [&str; 4] = ["/60", "/300", "/3600", "/PERIOD("];
/// Label words that identify no metric, table or GSI.
const GENERIC_WORDS: [&str; 8] = [
    "aws",
    "dynamodb",
    "sum",
    "stat",
    "table",
    "tablename",
    "gsi",
    "globalsecondaryindexname",
];

pub struct LabelledSeries {
    pub raw: RawSeries,
    pub access: Access,
    pub measure: Measure,
    /// The seconds of `period=` in the label.
    pub period: Option<i64>,
    table: Option<String>,
    index: Option<String>,
    /// The other words of the label. CloudWatch's default label has the dimension values that differ
    /// between the series of a request.
    words: Vec<String>,
}

/// A table or GSI, as `[[observed]]` names it.
#[derive(Clone, PartialEq)]
pub struct StoreName {
    pub table: Option<String>,
    pub index: Option<String>,
    /// The table's name in AWS, if it is known.
    deployed_name: Option<String>,
}

impl StoreName {
    pub fn format_label(&self) -> String {
        match (&self.table, &self.index) {
            (Some(table), Some(index)) => format!("{table}/{index}"),
            (Some(name), None) | (None, Some(name)) => name.clone(),
            (None, None) => TableDesign::DEFAULT_NAME.to_owned(),
        }
    }

    fn has_table_name(&self, name: &str) -> bool {
        [&self.table, &self.deployed_name]
            .iter()
            .any(|own| own.as_deref() == Some(name))
    }
}

fn normalize_name(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_ascii_lowercase()
}

fn is_listed(word: &str, list: &[&str]) -> bool {
    list.contains(&word.to_ascii_lowercase().as_str())
}

/// Returns the metric that `text` contains the name of, with that name in lower case.
fn find_metric(text: &str) -> Option<(String, Access, Measure)> {
    let text = normalize_name(text);
    let reason_metrics = THROTTLE_REASONS.into_iter().flat_map(|reason| {
        Access::BOTH.map(|access| {
            let name = format!("{}{reason}ThrottleEvents", access.as_str());
            (name, access, Measure::ReasonEvents(reason))
        })
    });
    let metrics = METRICS.map(|(name, access, measure)| (name.to_owned(), access, measure));
    let mut metrics = metrics.into_iter().chain(reason_metrics);
    metrics.find_map(|(name, access, measure)| {
        let name = name.to_ascii_lowercase();
        text.contains(&name).then_some((name, access, measure))
    })
}

impl LabelledSeries {
    /// `metric` is the name in the label, or `None` if the label is arbitrary text.
    fn new(
        raw: RawSeries,
        metric: Option<&str>,
        access: Access,
        measure: Measure,
    ) -> Result<Self, Message> {
        let label = raw.label.clone();
        let mut series = Self {
            raw,
            access,
            measure,
            period: None,
            table: None,
            index: None,
            words: Vec::new(),
        };
        let is_separator =
            |character: char| !character.is_alphanumeric() && !"_.-".contains(character);
        let is_one_word =
            (label.split(is_separator)).any(|word| Some(normalize_name(word).as_str()) == metric);
        for token in label.split([' ', ',', ';']) {
            match token.split_once('=') {
                Some(("table" | "TableName", name)) => series.table = Some(name.to_owned()),
                Some(("index" | "GlobalSecondaryIndexName", name)) => {
                    series.index = Some(name.to_owned())
                }
                Some(("period", seconds)) => series.period = seconds.parse().ok(),
                _ => {
                    let is_significant = |word: &&str| {
                        let name = normalize_name(word);
                        let is_metric_name = metric.is_some_and(|metric| match is_one_word {
                            true => metric == name,
                            false => metric.contains(&name),
                        });
                        name.contains(char::is_alphabetic)
                            && !is_metric_name
                            && !is_listed(word, &GENERIC_WORDS)
                    };
                    series.words.extend(
                        token
                            .split(is_separator)
                            .filter(is_significant)
                            .map(str::to_owned),
                    );
                }
            }
        }
        let has_other_statistic = !series.raw.is_known_sum
            && series
                .words
                .iter()
                .any(|word| is_listed(word, &OTHER_STATISTICS));
        let is_divided = (DIVISIONS.iter()).any(|text| label.replace(' ', "").contains(text));
        if series.raw.lacks_sums || has_other_statistic || is_divided {
            return Err(series.raw.add_context(msg!("metric-not-sum")));
        }
        Ok(series)
    }

    /// Whether `other` is of the same metric, and has other values for the same times.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let [points, other_points] = [&self.raw.points, &other.raw.points];
        let mut differing = points.iter().filter(|(time, value)| {
            let position = other_points.binary_search_by_key(time, |(time, _)| *time);
            position.is_ok_and(|position| other_points[position].1 != *value)
        });
        // The last period of an earlier request may have been incomplete.
        let last_times =
            [points.last(), other_points.last()].map(|point| point.map(|(time, _)| *time));
        let is_cut_short =
            |time: i64| last_times[0] != last_times[1] && last_times.contains(&Some(time));
        (self.access, self.measure) == (other.access, other.measure)
            && differing.any(|(time, _)| !is_cut_short(*time))
    }

    /// Whether this series is indistinguishable from one in `list` that belongs to another store.
    fn is_ambiguous(&self, list: &[Self], stores: &StoreCatalogue) -> bool {
        list.iter().any(|other| {
            let is_same_request = self.raw.file == other.raw.file
                && (self.raw.id != other.raw.id)
                && (self.access, self.measure) == (other.access, other.measure);
            !std::ptr::eq(self, other)
                && (&self.table, &self.index, &self.words)
                    == (&other.table, &other.index, &other.words)
                && stores.find_hinted_index(self) == stores.find_hinted_index(other)
                && (is_same_request || self.conflicts_with(other))
        })
    }

    fn get_store_prompt_id(&self) -> String {
        format!("store:{}", self.raw.key)
    }
}

fn finish_prompts<T>(result: T, prompts: Vec<ImportPrompt>) -> Result<T, ImportError> {
    match prompts.is_empty() {
        true => Ok(result),
        false => Err(ImportError::NeedsAnswers(prompts)),
    }
}

/// Returns the series of the metrics that the model uses. Each other one gets a note or a prompt.
pub fn identify_metrics(
    list: Vec<RawSeries>,
    answers: PromptAnswers,
    notes: &mut Vec<Message>,
) -> Result<Vec<LabelledSeries>, ImportError> {
    let mut options = METRICS.map(|(name, ..)| name).to_vec();
    options.push(SKIP_ANSWER);
    let mut labelled = Vec::new();
    let mut prompts = Vec::new();
    for raw in list {
        let label = normalize_name(&raw.label);
        let id = format!("metric:{}", raw.key);
        let metric = match find_metric(&raw.label).or_else(|| find_metric(&raw.id)) {
            _ if OTHER_METRICS.iter().any(|name| label.contains(name)) => None,
            Some((name, access, measure)) => Some((Some(name), access, measure)),
            None => match answers.select_option(&id, raw.add_context(msg!("ask-metric")), &options)
            {
                Ok(position) => METRICS
                    .get(position)
                    .map(|(_, access, measure)| (None, *access, *measure)),
                Err(ImportError::NeedsAnswers(new_prompts)) => {
                    prompts.extend(new_prompts);
                    continue;
                }
                Err(error) => return Err(error),
            },
        };
        match metric {
            Some((name, access, measure)) => {
                labelled.push(LabelledSeries::new(raw, name.as_deref(), access, measure)?)
            }
            None => notes.push(raw.add_context(msg!("metric-unused"))),
        }
    }
    if labelled.is_empty() && prompts.is_empty() {
        return Err(msg!("metrics-none-usable").into());
    }
    finish_prompts(labelled, prompts)
}

/// The candidate tables and GSIs of a series. The first is a table.
pub struct StoreCatalogue(Vec<StoreName>);

impl StoreCatalogue {
    pub fn from_scenario(scenario: &Scenario) -> Result<Self, Diagnostic> {
        let tables = get_live_design(scenario)?.get_tables();
        let mut stores = Vec::new();
        for table in tables {
            let deployed_name =
                find_deployed_table(scenario, table).and_then(|deployed| deployed.name.clone());
            let indexes = table.indexes.iter().filter(|index| !index.local);
            let indexes =
                std::iter::once(None).chain(indexes.map(|index| Some(index.name.clone())));
            stores.extend(indexes.map(|index| StoreName {
                table: table.name.clone().filter(|_| tables.len() > 1),
                index,
                deployed_name: deployed_name.clone().or(table.name.clone()),
            }));
        }
        Ok(Self(stores))
    }

    /// Returns one table, with each GSI that a label or an answer names.
    pub fn from_labels(
        list: &[LabelledSeries],
        answers: PromptAnswers,
    ) -> Result<Self, ImportError> {
        let table = StoreName {
            table: None,
            index: None,
            deployed_name: list.iter().find_map(|series| series.table.clone()),
        };
        let mut stores = Self(vec![table.clone()]);
        let mut prompts = Vec::new();
        for series in list {
            let id = series.get_store_prompt_id();
            let answer = answers.get(&id);
            let index = answer.or(series.index.as_deref());
            let index =
                index.filter(|name| !["", SKIP_ANSWER, TableDesign::DEFAULT_NAME].contains(name));
            let store = StoreName {
                index: index.map(str::to_owned),
                ..table.clone()
            };
            if !stores.0.contains(&store) {
                stores.0.push(store);
            }
            if answer.is_none() && stores.find_store(series, list).is_none() {
                let question = series.raw.add_context(msg!("ask-metric-store-name"));
                prompts.push(ImportPrompt::from_options(&id, question, &[]));
            }
        }
        finish_prompts(stores, prompts)
    }

    pub fn get_title(&self) -> &str {
        self.0[0].deployed_name.as_deref().unwrap_or("CloudWatch")
    }

    pub fn iter_index_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|store| store.index.as_deref())
    }

    /// Returns the GSI whose name is in the `Id` or the file name of `series`.
    fn find_hinted_index(&self, series: &LabelledSeries) -> Option<&str> {
        let to_words = |text: &str| {
            let words = text.split(|character: char| !character.is_alphanumeric());
            format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
        };
        let hints = to_words(&format!(
            "{} {}",
            series.raw.id,
            get_base_name(&series.raw.file)
        ));
        let names = self
            .iter_index_names()
            .filter(|name| hints.contains(&to_words(name)));
        names.max_by_key(|name| name.len())
    }

    /// Returns the only store that matches the label of `series`, which is one of `list`.
    fn find_store(&self, series: &LabelledSeries, list: &[LabelledSeries]) -> Option<&StoreName> {
        let is_index_name = |word: &&String| self.iter_index_names().any(|name| name == *word);
        let index = (series
            .index
            .as_ref()
            .or_else(|| series.words.iter().find(is_index_name)))
        .map(String::as_str);
        let index = index.or_else(|| {
            self.find_hinted_index(series)
                .filter(|_| series.table.is_none())
        });
        let get_table_names = |series: &LabelledSeries| -> Vec<String> {
            let words = series.words.iter().filter(|word| !is_index_name(word));
            series.table.iter().chain(words).cloned().collect()
        };
        let names = get_table_names(series);
        let mut matches = self.0.iter().filter(|store| {
            let is_table = match store.deployed_name {
                Some(_) => names.iter().all(|name| store.has_table_name(name)),
                // A word is the name of an unnamed table if every label has it.
                None => {
                    names.is_empty() || list.iter().all(|other| get_table_names(other) == names)
                }
            };
            is_table && store.index.as_deref() == index
        });
        matches
            .next()
            .filter(|_| matches.next().is_none() && !series.is_ambiguous(list, self))
    }

    /// Returns each of `list` with its store, except those that an answer skips.
    pub fn assign_series(
        &self,
        list: Vec<LabelledSeries>,
        answers: PromptAnswers,
        notes: &mut Vec<Message>,
    ) -> Result<Vec<(StoreName, LabelledSeries)>, ImportError> {
        let labels: Vec<String> = self.0.iter().map(StoreName::format_label).collect();
        let options: Vec<&str> = labels
            .iter()
            .map(String::as_str)
            .chain([SKIP_ANSWER])
            .collect();
        let mut prompts = Vec::new();
        let mut stores = Vec::new();
        for series in &list {
            let id = series.get_store_prompt_id();
            let answer = answers.get(&id);
            // An answer that was given without the table's definition may name no store of it.
            let store = match options.iter().position(|option| Some(*option) == answer) {
                Some(position) => Some(self.0.get(position)),
                None => self
                    .find_store(series, &list)
                    .filter(|_| answer.is_none())
                    .map(Some),
            };
            match store {
                Some(Some(_)) => {}
                Some(None) => notes.push(series.raw.add_context(msg!("metric-unused"))),
                None => {
                    let question = series.raw.add_context(msg!("ask-metric-store"));
                    prompts.push(ImportPrompt::from_options(&id, question, &options));
                }
            }
            stores.push(store.flatten().cloned());
        }
        let assigned = stores
            .into_iter()
            .zip(list)
            .filter_map(|(store, series)| Some((store?, series)));
        finish_prompts(assigned.collect(), prompts)
    }
}
