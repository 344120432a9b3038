//! The audit's report for a terminal: each finding with the line that it is about.

use std::cmp::Reverse;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::Detail;
use super::text::style;
use crate::model::{Check, Report, Status, Verdict};
use crate::text::escape::{mask_secrets, terminal};
use crate::text::words;

/// A line that is longer is not worth quoting.
const MAX_QUOTED: usize = 2000;

pub fn render(report: &Report, detail: Detail) -> String {
    let mut paragraphs = Vec::new();
    if report.verdict() == Verdict::NotReviewable {
        let style = style(Status::Unverifiable).bold();
        paragraphs.push(format!(
            "{style}NOT REVIEWABLE{style:#}  nothing was verified, so this is no all-clear"
        ));
    }
    let findings = distinct(report);
    let shown = findings.iter().filter(|(check, _)| detail != Detail::Quiet || !check.advisory);
    paragraphs.extend(shown.map(|(check, callers)| finding(check, callers, report)));
    if detail == Detail::Verbose {
        let (style, passed) = (
            style(Status::Ok).bold(),
            report.checks.iter().filter(|check| check.status == Status::Ok),
        );
        let lines: Vec<String> = passed
            .map(|check| format!("{style}OK{style:#}  {}", terminal(&check.subject)))
            .collect();
        paragraphs.push(lines.join("\n"));
    }
    if detail != Detail::Quiet {
        let notes: Vec<String> =
            report.notes.iter().map(|note| format!("note: {}", terminal(note))).collect();
        let warnings = findings.iter().filter(|(check, _)| check.status == Status::Warning);
        paragraphs.extend([notes.join("\n"), tally(report, warnings.count())]);
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.iter().map(|paragraph| format!("{paragraph}\n")).collect::<Vec<_>>().join("\n")
}

/// The findings, worst first. One in a script or an action comes once, with the workflows that run it.
fn distinct(report: &Report) -> Vec<(&Check, Vec<String>)> {
    let mut all: Vec<&Check> =
        report.checks.iter().filter(|check| check.status >= Status::Warning).collect();
    fn key(check: &Check) -> impl Ord {
        (Reverse(check.status), check.advisory, &check.file, check.line, &check.message)
    }
    all.sort_by_key(|check| key(check));
    let is_elsewhere = |check: &&Check| {
        let place = check.file.as_ref().zip(check.job.as_ref());
        place.is_some_and(|(file, job)| !Path::new(file).ends_with(job))
    };
    let callers = |same: &[&Check]| match same.iter().any(is_elsewhere) {
        true => same.iter().filter_map(|check| check.job.clone()).collect(),
        false => Vec::new(),
    };
    let groups = all.chunk_by(|a, b| key(a) == key(b));
    groups.filter_map(|same| Some((*same.first()?, callers(same)))).collect()
}

fn finding(check: &Check, callers: &[String], report: &Report) -> String {
    let level = if check.status.is_red() { Level::ERROR } else { Level::WARNING };
    let title = level
        .with_name(check.status.word())
        .primary_title(terminal(&check.message))
        .id(check.rule.id());
    let (file, number) = (check.file.as_deref().unwrap_or_default(), check.line.unwrap_or(1));
    let line = report.sources.get(file).and_then(|text| text.lines().nth(number.saturating_sub(1)));
    let group = match line.filter(|line| line.len() <= MAX_QUOTED && !line.trim().is_empty()) {
        Some(line) => {
            let line = terminal(&mask_secrets(line));
            let end = line.trim_end().len();
            let start = line.char_indices().nth(check.column.unwrap_or(1).saturating_sub(1));
            let marked = AnnotationKind::Primary.span(start.map_or(0, |(at, _)| at.min(end))..end);
            title.element(
                Snippet::source(line).line_start(number).path(terminal(file)).annotation(marked),
            )
        }
        None => title.element(Origin::path(terminal(file)).line(number)),
    };
    let fix = check.fix.iter().map(|fix| Level::HELP.with_name("fix").message(terminal(fix)));
    let run_by = format!("run by {}", callers.join(", "));
    let run_by = (!callers.is_empty()).then(|| Level::NOTE.message(terminal(&run_by)));
    Renderer::styled().render(&[group.elements(run_by).elements(fix)])
}

fn tally(report: &Report, warnings: usize) -> String {
    let mut tally = format!(
        "{}: {} broken · {}",
        words::count(report.jobs.len(), "workflow"),
        report.blocks().iter().filter(|block| block.worst.is_failure()).count(),
        words::count(warnings, "warning"),
    );
    if report.verdict() == Verdict::Failing && report.count(Status::Broken) == 0 {
        tally += ", which --strict does not accept";
    }
    if let Some(worst) = report
        .checks
        .iter()
        .filter(|check| check.status >= Status::Warning)
        .max_by_key(|check| (check.status, !check.advisory))
    {
        tally += &format!("\nFor what a rule means, run `freshdog explain {}`.", worst.rule);
    }
    tally
}
