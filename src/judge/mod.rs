//! Facts and `now` to checks, verdicts and causes. No I/O and no clock.

pub mod age;
mod age_by_runs;
mod case;
pub mod content;
mod coverage;
mod credentials;
mod delivery;
mod diagnosis;
pub mod episodes;
mod good_run;
mod job;
mod last_run;
mod new_job;
mod outputs;
mod permissions;
pub mod proof;
mod run_log;
mod run_outcome;
mod runs;
mod state;
mod statics;
pub mod timeline;
pub mod waivers;
mod watchdog;

pub use case::{Case, Part, Running};

use crate::evidence::repository::RepositoryInfo;
use crate::evidence::{Asked, Facts, together};
use crate::report::{Check, JobReport, Report};

pub fn judge(case: &Case<'_>, facts: &Facts) -> Asked<Report> {
    let selected = case.manifest.jobs.iter().filter(|job| case.selects(job));
    let judged = together(selected.map(|job| job::judge(case, job, facts)));
    let general = match case.is_narrowed() {
        true => Ok(Vec::new()),
        false => watchdog::judge(case, facts),
    };
    let (judged, mut general) = (judged?, general?);
    if case.asks(Part::Workflows) && case.jobs.is_empty() {
        general.extend(coverage::judge(case));
    }
    waivers::apply(case.manifest, case.now, &mut general);

    let (mut jobs, mut checks): (Vec<JobReport>, Vec<Check>) = (Vec::new(), Vec::new());
    let mut notes = case.left_out();
    for job in judged {
        jobs.push(job.report);
        checks.extend(job.checks);
        notes.extend(job.notes);
    }
    checks.extend(general);
    checks.extend(waivers::review(case, &checks));
    if checks.iter().any(|check| check.status.is_failure())
        && let Ok(repository) = facts.ask(RepositoryInfo)?
        && let Some(parent) =
            repository.parent.as_ref().and_then(|parent| parent.full_name.as_ref())
    {
        notes.push(format!("this is a fork; if the jobs run in its parent, add `--repo {parent}`"));
    }
    checks.iter_mut().for_each(|check| check.repo = case.repo.clone());
    let mut told = std::collections::HashSet::new();
    notes.retain(|note| told.insert(note.clone()));

    let mut report = Report { strict: case.strict, notes, ..Report::new(case.now, jobs, checks) };
    report.settle();
    Ok(report)
}
