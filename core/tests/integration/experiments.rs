//! Runs the published experiments with the default assumptions, and with those that `docs/model.md`
//! names for each. Checks the manual's values and fit status.

use crate::run::{
    apply_overrides, assert_no_failures, evaluate_first_design, read_repository_file,
};
use keyheat_messages::formatting::{format_number, format_percent};

/// The relative difference from a published figure that counts as a fit.
const TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy)]
enum Metric {
    /// The operations a second of an access pattern in a minute.
    Served(usize, usize),
    PartitionCount(usize),
    ThrottledFraction(usize),
    LoadSeconds,
}

#[derive(Clone, Copy)]
enum Published {
    About(f64),
    AtMost(f64),
    NoFigure,
}

struct Experiment {
    /// Text that only this experiment's row has.
    label: &'static str,
    file: &'static str,
    design_index: usize,
    /// The changes to the scenario for each run.
    runs: &'static [&'static [&'static str]],
    figures: &'static [(Metric, Published)],
}

use Metric::{LoadSeconds, PartitionCount, Served, ThrottledFraction};
use Published::{About, AtMost, NoFigure};

const UNCHANGED: &[&[&str]] = &[&[]];
const OVERLOAD: &[&[&str]] = &[&[
    "duration=2m",
    "traffic.0.rate=300_000",
    "traffic.1.rate=300_000",
]];

#[rustfmt::skip]
const EXPERIMENTS: [Experiment; 13] = [
    Experiment {
        label: "one constant key", file: "loading", design_index: 0, runs: UNCHANGED,
        figures: &[(Served(0, 0), About(1000.0))],
    },
    Experiment {
        label: "sorted by key", file: "loading", design_index: 1, runs: UNCHANGED,
        figures: &[(Served(0, 0), About(1250.0))],
    },
    Experiment {
        label: "the same, shuffled", file: "loading", design_index: 2, runs: UNCHANGED,
        figures: &[(Served(0, 0), About(3600.0))],
    },
    Experiment {
        label: "the same on 10,000 WCU", file: "loading", design_index: 3, runs: UNCHANGED,
        figures: &[(LoadSeconds, AtMost(60.0))],
    },
    Experiment {
        label: "reads of one key", file: "one-key", design_index: 0, runs: UNCHANGED,
        figures: &[(Served(0, 5), About(9000.0)), (Served(0, 15), About(18_000.0))],
    },
    Experiment {
        label: "4,000 writes to one key", file: "one-key", design_index: 0,
        runs: &[&["traffic.0.rate=0", "traffic.1.rate=4000"]],
        figures: &[(Served(1, 5), About(1000.0)), (Served(1, 15), About(2000.0)), (Served(1, 25), About(3000.0))],
    },
    Experiment {
        label: "to 4,000 writes in a minute", file: "random-keys", design_index: 0,
        runs: &[&["duration=1m", "traffic.1.rate=[['0s', 0], ['1m', 4000]]"]],
        figures: &[(ThrottledFraction(1), AtMost(0.0))],
    },
    Experiment {
        label: "over 60 and over 90 minutes", file: "random-keys", design_index: 0,
        runs: &[
            &["duration=60m", "traffic.1.rate=[['0s', 0], ['60m', 40_000]]"],
            &["duration=90m", "traffic.1.rate=[['0s', 0], ['90m', 40_000]]"],
        ],
        figures: &[(ThrottledFraction(1), NoFigure)],
    },
    Experiment {
        label: "a new table, overloaded", file: "random-keys", design_index: 0, runs: OVERLOAD,
        figures: &[(Served(0, 0), About(16_000.0)), (Served(1, 0), About(9600.0))],
    },
    Experiment {
        label: "a new bucket, overloaded", file: "random-keys", design_index: 1, runs: OVERLOAD,
        figures: &[(Served(0, 0), About(8300.0)), (Served(1, 0), About(4100.0))],
    },
    Experiment {
        label: "reads ramped", file: "random-keys", design_index: 1,
        runs: &[&["duration=27m", "traffic.0.rate=[['0s', 6000], ['26m', 30_000]]"]],
        figures: &[(Served(0, 26), About(27_500.0)), (PartitionCount(26), About(5.0)), (ThrottledFraction(0), About(0.1))],
    },
    Experiment {
        label: "writes sustained", file: "random-keys", design_index: 1,
        runs: &[&["traffic.1.rate=12_000"]],
        figures: &[(Served(1, 119), About(3500.0))],
    },
    Experiment {
        label: "Express One Zone, overloaded", file: "random-keys", design_index: 2, runs: OVERLOAD,
        figures: &[(Served(0, 0), About(220_000.0)), (Served(1, 0), About(42_000.0))],
    },
];

impl Experiment {
    /// Returns the results for `assumptions` and their fit status, in the manual's format.
    fn format_results(&self, assumptions: &[String]) -> String {
        let source = read_repository_file(&format!("core/tests/experiments/{}.toml", self.file));
        let mut designs = source.split("[[design]]");
        let inputs = designs.next().unwrap();
        let source = format!(
            "{inputs}[[design]]{}",
            designs.nth(self.design_index).unwrap()
        );
        let mut texts = Vec::new();
        let mut fits = Vec::new();
        for changes in self.runs {
            let changes = changes.iter().copied();
            let changes: Vec<&str> = changes
                .chain(assumptions.iter().map(String::as_str))
                .collect();
            let evaluation = evaluate_first_design(&apply_overrides(&source, &changes));
            let report = &evaluation.report;
            for (metric, published) in self.figures {
                let value = match *metric {
                    Served(pattern, minute) => report.traffic[pattern].served[minute].0,
                    PartitionCount(minute) => report.stores[0].partitions[minute] as f64,
                    ThrottledFraction(pattern) => report.traffic[pattern].throttled_fraction.0,
                    LoadSeconds => report.traffic[0].finishes_after.unwrap().0,
                };
                texts.push(match metric {
                    ThrottledFraction(_) => format_percent(value),
                    LoadSeconds => format!("{value} s"),
                    _ => format_number(value),
                });
                fits.extend(match *published {
                    About(figure) => Some((value - figure).abs() <= TOLERANCE * figure),
                    AtMost(figure) => Some(value <= figure),
                    NoFigure => None,
                });
            }
        }
        let fit = match fits.iter().filter(|fits| **fits).count() {
            _ if fits.is_empty() => "unknown",
            0 => "no",
            count if count == fits.len() => "**yes**",
            _ => "in part",
        };
        format!("{}: {fit}", texts.join("; "))
    }
}

/// Converts each `` `name = value` `` in `cell` to a change of the scenario.
fn parse_assumptions(cell: &str) -> Vec<String> {
    let settings = cell.split('`').skip(1).step_by(2);
    settings
        .map(|setting| format!("assume.{}", setting.replace([' ', '"'], "")))
        .collect()
}

#[test]
fn the_manual_matches_experiment_results() {
    let manual = read_repository_file("docs/model.md");
    let (_, section) = manual
        .split_once("## Against published experiments")
        .unwrap();
    let mut failures = Vec::new();
    for experiment in EXPERIMENTS {
        let row = section.lines().find(|row| row.contains(experiment.label));
        let cells: Vec<&str> = row.unwrap().split('|').map(str::trim).collect();
        let assumptions = parse_assumptions(cells[4]);
        let mut results = vec![(experiment.format_results(&[]), cells[3])];
        results.push(match assumptions.is_empty() {
            true => (String::new(), cells[5]),
            false => (experiment.format_results(&assumptions), cells[5]),
        });
        for (actual, documented) in results {
            let label = experiment.label;
            failures.extend(
                (actual != documented).then(|| format!("{label}: {actual}, not {documented}")),
            );
        }
    }
    assert_no_failures(failures);
}
