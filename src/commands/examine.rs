//! Reads what the judge asks for, until it has an answer.

use chrono::SubsecRound;

use crate::evidence::{Asked, Context, Facts};
use crate::judge::{self, CheckInput};
use crate::manifest::Job;
use crate::model::{Check, Fact, Report, Timeline};

pub async fn report(input: &CheckInput<'_>, facts: &Facts, context: &Context) -> Fact<Report> {
    let findings = facts.resolve_all(context, &judge::tasks(input, facts)).await?;
    let mut report = judge::report(input, findings);
    for job in &mut report.jobs {
        job.runbook = input.manifest.job(&job.name).and_then(|job| job.runbook.clone());
    }
    cut_to_seconds(&mut report.checks);
    Ok(report)
}

/// Some sources give fractions of a second, which many readers of JSON cannot parse.
pub fn cut_to_seconds(checks: &mut [Check]) {
    let times = checks.iter_mut().flat_map(|it| it.last_change.iter_mut().chain(&mut it.deadline));
    times.for_each(|time| *time = time.trunc_subsecs(0));
}

pub async fn timelines(
    input: &CheckInput<'_>,
    facts: &Facts,
    context: &Context,
    of_job: impl Fn(&Job) -> Asked<Timeline>,
) -> Fact<Vec<Timeline>> {
    let tasks: Vec<_> = input.selected_jobs().map(|job| || of_job(job)).collect();
    facts.resolve_all(context, &tasks).await
}
