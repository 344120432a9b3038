//! Judges every job and the watchdog, and puts the results into one report.

use std::collections::HashSet;

use super::context::JobContext;
use super::watchdog::{coverage, gap};
use super::{CheckInput, job, waivers};
use crate::evidence::repository::RepositoryInfo;
use crate::evidence::{Asked, Facts, together};
use crate::model::{Check, JobReport, Part, Report};

pub fn judge(input: &CheckInput<'_>, facts: &Facts) -> Asked<Report> {
    let selected = input.manifest.jobs.iter().filter(|job| input.selects(job));
    let judged = together(selected.map(|job| job::judge(&JobContext::new(input, job, facts))));
    let general = match input.is_narrowed() {
        true => Ok(Vec::new()),
        false => gap::judge(input, facts),
    };
    let (judged, mut general) = (judged?, general?);
    if input.asks(Part::Workflows) && input.jobs.is_empty() {
        general.extend(coverage::judge(input));
    }
    waivers::apply(input.manifest, input.now, &mut general);

    let (mut jobs, mut checks): (Vec<JobReport>, Vec<Check>) = (Vec::new(), Vec::new());
    let mut notes = Vec::new();
    for job in judged {
        jobs.push(job.report);
        checks.extend(job.checks);
        notes.extend(job.notes);
    }
    checks.extend(general);
    checks.extend(waivers::review(input, &checks));
    if checks.iter().any(|check| check.status.is_failure())
        && let Ok(repository) = facts.ask(RepositoryInfo)?
        && let Some(parent) =
            repository.parent.as_ref().and_then(|parent| parent.full_name.as_ref())
    {
        notes.push(format!("this is a fork; if the jobs run in its parent, add `--repo {parent}`"));
    }
    checks.iter_mut().for_each(|check| check.repo = input.repo.clone());
    let mut told = HashSet::new();
    notes.retain(|note| told.insert(note.clone()));
    Ok(Report { strict: input.strict, notes, ..Report::new(input.now, jobs, checks) })
}
