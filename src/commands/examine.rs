//! Reads what the judge asks for, until it has an answer.

use crate::evidence::{Asked, Context, Facts};
use crate::judge::{self, CheckInput};
use crate::manifest::Job;
use crate::model::{Fact, Report, Timeline};

pub async fn report(input: &CheckInput<'_>, facts: &Facts, context: &Context) -> Fact<Report> {
    let findings = facts.resolve_all(context, &judge::tasks(input, facts)).await?;
    let mut report = judge::report(input, findings);
    for job in &mut report.jobs {
        job.runbook = input.manifest.job(&job.name).and_then(|job| job.runbook.clone());
    }
    Ok(report)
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
