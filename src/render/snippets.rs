//! The audit's report for a terminal: each finding with the line that it is about.

use std::cmp::Reverse;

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
    let mut findings: Vec<&Check> =
        report.checks.iter().filter(|check| check.status >= Status::Warning).collect();
    findings.retain(|check| detail != Detail::Quiet || !check.advisory);
    findings.sort_by_key(|check| {
        (Reverse(check.status), check.advisory, &check.job, &check.file, check.line)
    });
    paragraphs.extend(findings.iter().map(|check| finding(check, report)));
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
        paragraphs.extend([notes.join("\n"), tally(report)]);
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.iter().map(|paragraph| format!("{paragraph}\n")).collect::<Vec<_>>().join("\n")
}

fn finding(check: &Check, report: &Report) -> String {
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
    Renderer::styled().render(&[group.elements(fix)])
}

fn tally(report: &Report) -> String {
    let mut tally = format!(
        "{}: {} broken · {}",
        words::count(report.jobs.len(), "workflow"),
        report.blocks().iter().filter(|block| block.worst.is_failure()).count(),
        words::count(report.count(Status::Warning), "warning"),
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
