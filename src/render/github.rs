//! The report for a GitHub Actions step: annotations, a summary and outputs.

use std::cmp::Reverse;

use super::fold::Folded;
use super::{Detail, json, markdown};
use crate::model::{Check, Report, Status};
use crate::text::escape::{command_message, command_property, terminal};

/// GitHub refuses a step summary over 1 MiB.
const SUMMARY_LIMIT: usize = 1_000_000;

/// Worst first, because a step shows only ten of each kind.
pub fn annotations(report: &Report) -> String {
    let (mut checks, with_repo) = (Vec::from_iter(&report.checks), report.spans_repositories());
    let folded = Folded::default().unknowns(&checks, with_repo);
    checks.retain(|check| check.status >= Status::Warning && !folded.holds(check));
    checks.extend(&folded.checks);
    checks.sort_by_key(|check| Reverse(check.status));
    checks.into_iter().map(|check| annotation(check, with_repo)).collect()
}

fn annotation(check: &Check, with_repo: bool) -> String {
    let level = if check.status.is_red() { "error" } else { "warning" };
    let mut properties = String::new();
    if let (Some(file), false) = (&check.file, with_repo) {
        properties += &format!("file={},", command_property(file));
        properties.extend(check.line.map(|line| format!("line={line},")));
    }
    let job = check.job.as_deref().unwrap_or("freshdog");
    let title = command_property(&format!("{job}: {} ({})", check.status.word(), check.rule));
    let fix = check.fix.as_ref().map(|fix| format!("\nfix: {fix}")).unwrap_or_default();
    let message = command_message(&(terminal(&check.sentence(with_repo)) + &fix));
    format!("::{level} {properties}title={title}::{message}\n")
}

pub fn summary(report: &Report) -> String {
    crate::text::words::cut(&markdown::render(report, Detail::Normal), SUMMARY_LIMIT)
}

/// Lines for `GITHUB_OUTPUT`.
pub fn outputs(report: &Report) -> String {
    format!(
        "verdict={}\nstale={}\nbroken={}\nunverifiable={}\nwarnings={}\nissue-urls={}\n",
        json::pretty(&report.verdict()).trim().trim_matches('"'),
        report.count(Status::Stale),
        report.count(Status::Broken),
        report.count(Status::Unverifiable),
        report.count(Status::Warning),
        terminal(&report.issues.join(" ")),
    )
}
