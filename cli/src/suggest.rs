//! `keyheat suggest`: appends the highest-ranked fixes and search results to the scenario. Omitted
//! recommendations, and the reason for each key, are reported on standard error.

mod results;

use crate::error::CliError;
use crate::input::{CliSession, InputArguments};
use crate::print::print_notice;
use clap::{Args, ValueHint};
use keyheat_advisor::{DesignChange, DesignScore, DesignSearch, Recommendation, TrafficSource};
use keyheat_engine::assess::Verdict;
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::schema;
use keyheat_scenario::{Design, Diagnostic, DocumentEdit, Literal, ScenarioDocument, ScenarioPath};
use results::AddedDesign;
use std::path::{Path, PathBuf};

const MAX_FIXES_PER_DESIGN: usize = 2;

#[derive(Args)]
pub struct SuggestOptions {
    #[command(flatten)]
    subject: InputArguments,
    /// Print the report of each added design as JSON, with the access patterns that its keys serve
    #[arg(long)]
    json: bool,
    /// Write the scenario with the added designs to this file, which may be the input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Keep tables on on-demand capacity and in the Standard class
    #[arg(long)]
    on_demand: bool,
}

/// Formats the steps of `recommendation`, its migration estimate, and its gains over the design
/// named `baseline`.
fn format_notes(
    recommendation: &Recommendation,
    baseline: Option<&str>,
    catalogue: &Catalogue,
) -> String {
    let gains: Vec<String> = recommendation
        .gains
        .iter()
        .map(|gain| catalogue.format_message(gain))
        .collect();
    let comparison = baseline
        .filter(|_| !gains.is_empty())
        .map(|design| msg!("gains-over", design = design, gains = gains.join("; ")));
    let messages = recommendation.steps.iter().cloned().chain(
        recommendation
            .migration
            .map(|migration| migration.to_message()),
    );
    results::summarize_result(recommendation, catalogue)
        .into_iter()
        .chain(messages)
        .chain(comparison)
        .chain(results::list_served_patterns(recommendation))
        .map(|message| catalogue.format_message(&message))
        .collect::<Vec<_>>()
        .join(". ")
}

/// The name of a recommended design in the scenario.
enum Addition {
    Added(String),
    Existing(String),
}

/// Adds the design of `recommendation` to `document`, unless an equal design exists.
fn add_design(
    document: &mut ScenarioDocument,
    base_name: &str,
    recommendation: &Recommendation,
    notes: String,
) -> Result<Addition, Diagnostic> {
    let designs = document.to_scenario()?.designs;
    let mut updated = document.clone();
    updated.apply_edit(&DocumentEdit::Push(
        ScenarioPath::from_key(schema::root::DESIGN.key),
        recommendation.to_named_design(base_name, &designs),
    ));
    let added = &updated.to_scenario()?.designs[designs.len()];
    if let Some(existing) = designs
        .iter()
        .find(|existing| existing.is_equivalent_to(added))
    {
        return Ok(Addition::Existing(existing.name.clone()));
    }
    if !notes.is_empty() {
        updated.apply_edit(&DocumentEdit::Set(
            added.path.join(schema::design::NOTES.key),
            Literal::Text(notes),
        ));
    }
    *document = updated;
    Ok(Addition::Added(added.name.clone()))
}

fn has_locks(design: &Design) -> bool {
    let mut indexes = design.iter_indexes();
    design.get_tables().iter().any(|table| table.locked) || indexes.any(|(_, index)| index.locked)
}

/// Returns the best-scoring design in `scored` that uses the same service as the first element.
/// Search results must improve on this baseline.
fn choose_baseline<'a>(scored: &[(&'a Design, DesignScore)]) -> Option<&'a Design> {
    let (first, _) = scored.first()?;
    let get_rank = |score: &DesignScore| {
        (
            score.verdict,
            score.scan_count,
            score.issue_count,
            (score.monthly_dollars * 100.0) as u64,
        )
    };
    let same_service = scored
        .iter()
        .filter(|(design, _)| design.has_same_service(first));
    same_service
        .min_by_key(|(_, score)| get_rank(score))
        .map(|(design, _)| *design)
}

/// Returns the scenario with the recommended designs, and those designs.
fn append_suggestions(
    session: &mut CliSession,
    is_on_demand_only: bool,
    catalogue: &Catalogue,
) -> Result<(ScenarioDocument, Vec<AddedDesign>), CliError> {
    let scenario = session.scenario.clone();
    let mut document = session.document.clone();
    let traffic_source = TrafficSource::from_document(&document, &scenario.inputs);
    let mut recommendations = Vec::new();
    let mut scored = Vec::new();
    let mut no_fix_notices = Vec::new();
    let print_design_notice = |design: &Design, notice: &Message| {
        print_notice(format!(
            "`{}`: {}",
            design.name,
            catalogue.format_message(notice)
        ));
    };
    let mut incomplete_design_error = None;
    for design in &scenario.designs {
        let fix_generator = session.run_workbench_operation(|workbench| {
            workbench.create_fix_generator(&scenario.inputs, design)
        });
        let mut advice = match fix_generator {
            Ok(generator) => generator
                .with_traffic_source(traffic_source)
                .without_comparisons()
                .run_to_completion(),
            // A live table may have no key for a new entity yet, which the search then adds.
            Err(error) if has_locks(design) => {
                incomplete_design_error.get_or_insert(error);
                continue;
            }
            Err(error) => return Err(error),
        };
        let is_provisioning =
            |change: &DesignChange| matches!(change, DesignChange::Provision { .. });
        advice
            .fixes
            .retain(|fix| !is_on_demand_only || !fix.changes.iter().any(is_provisioning));
        let is_complete = advice.fixes.is_empty()
            && advice.full_reads.is_empty()
            && advice.inconsistent_volumes.is_empty();
        for notice in advice.inconsistent_volumes.iter().chain(&advice.full_reads) {
            print_design_notice(design, notice);
        }
        let no_fix_notice =
            (advice.unfixable_reason).or(is_complete.then(|| msg!("no-improvement")));
        no_fix_notices.extend(no_fix_notice.map(|notice| (design, notice)));
        scored.extend(advice.before.map(|score| (design, score)));
        recommendations.extend(
            advice
                .fixes
                .into_iter()
                .take(MAX_FIXES_PER_DESIGN)
                .map(|recommendation| (Some(&design.name), recommendation)),
        );
    }
    let locked = scenario.designs.iter().find(|design| has_locks(design));
    let baseline = locked.or(choose_baseline(&scored));
    if !scenario.inputs.access_patterns.is_empty() || scenario.designs.is_empty() {
        let mut search_results = session.run_workbench_operation(|workbench| {
            let mut search =
                DesignSearch::new(workbench.get_evaluator(&scenario.inputs)?, baseline)
                    .with_traffic_source(traffic_source)
                    .with_on_demand_only(is_on_demand_only);
            while search.run_step() {}
            search.diagnostic.map_or(Ok(search.recommendations), Err)
        })?;
        incomplete_design_error.take_if(|_| !search_results.is_empty());
        // A search result improves on the baseline, and therefore on every design of the same
        // service.
        if search_results
            .iter()
            .any(|result| result.score.verdict == Verdict::Ok)
        {
            no_fix_notices.retain(|(design, _)| match baseline {
                Some(baseline) => !design.has_same_service(baseline),
                None => design.as_bucket().is_some(),
            });
        }
        let baseline_fixes = recommendations
            .iter()
            .filter(|(fixed_design, _)| *fixed_design == baseline.map(|design| &design.name));
        search_results.retain(|recommendation| {
            !recommendation.objectives.is_empty()
                || !baseline_fixes.clone().any(|(_, fix)| {
                    fix.is_dominant_over(recommendation) || fix.is_simpler_than(recommendation)
                })
        });
        recommendations.extend(
            search_results
                .into_iter()
                .map(|recommendation| (None, recommendation)),
        );
    }
    if let Some(error) = incomplete_design_error {
        return Err(error);
    }
    let mut added = Vec::new();
    for (design, notice) in &no_fix_notices {
        print_design_notice(design, notice);
    }
    for (fixed_design, recommendation) in recommendations {
        let base_name = fixed_design.map_or(recommendation.get_name_stem().to_owned(), |name| {
            format!("{name}-fixed")
        });
        let compared_design = fixed_design.or(baseline.map(|design| &design.name));
        let notes = format_notes(
            &recommendation,
            compared_design.map(String::as_str),
            catalogue,
        );
        let notice = match (
            add_design(&mut document, &base_name, &recommendation, notes),
            fixed_design,
        ) {
            (Ok(Addition::Added(name)), _) => {
                added.push(AddedDesign {
                    name,
                    recommendation,
                });
                continue;
            }
            // Two designs can have the same fix.
            (Ok(Addition::Existing(existing)), _)
                if scenario
                    .designs
                    .iter()
                    .all(|design| design.name != existing) =>
            {
                continue;
            }
            (Ok(Addition::Existing(existing)), Some(design)) => {
                msg!("suggest-has-fix", design = design, known = existing)
            }
            (Ok(Addition::Existing(existing)), None) => msg!("suggest-has-found", known = existing),
            (Err(diagnostic), _) => msg!("suggest-left-out", cause = diagnostic.message),
        };
        print_notice(catalogue.format_message(&notice));
    }
    Ok((document, added))
}

/// Writes `text` to a file beside `path` and renames it, so that a failure leaves `path` intact.
fn replace_file(path: &Path, text: &str) -> std::io::Result<()> {
    if path
        .symlink_metadata()
        .is_ok_and(|metadata| !metadata.is_file())
    {
        return std::fs::write(path, text);
    }
    let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let copy_permissions = |()| match path.metadata() {
        Ok(metadata) => std::fs::set_permissions(&temporary, metadata.permissions()),
        Err(_) => Ok(()),
    };
    std::fs::write(&temporary, text)
        .and_then(copy_permissions)
        .and_then(|()| std::fs::rename(&temporary, path))
        .inspect_err(|_| drop(std::fs::remove_file(&temporary)))
}

pub fn run_suggest(options: &SuggestOptions, catalogue: &Catalogue) -> Result<String, CliError> {
    let mut session = CliSession::from_arguments(&options.subject, catalogue)?;
    let (document, added) = append_suggestions(&mut session, options.on_demand, catalogue)?;
    let text = document.to_toml();
    if let Some(path) = &options.output {
        replace_file(path, &text).map_err(|error| {
            let file = path.display().to_string();
            msg!(
                "search-output-failed",
                file = file,
                cause = error.to_string()
            )
        })?;
    }
    if options.json {
        return results::format_json(&mut session, &document, &added, catalogue);
    }
    let explanations = results::format_explanations(&added, catalogue);
    if options.output.is_some() {
        return Ok(explanations);
    }
    if !explanations.is_empty() {
        print_notice(explanations);
    }
    Ok(text)
}
