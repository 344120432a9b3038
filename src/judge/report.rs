//! Judges every job and the watchdog, and puts the results into one report.

use std::collections::HashSet;

use super::context::JobContext;
use super::input::CheckInput;
use super::job::{self, Findings};
use super::waivers;
use super::watchdog::{coverage, gap, presence};
use crate::evidence::{Asked, Facts};
use crate::model::{Part, Report};

pub type Task<'a> = Box<dyn Fn() -> Asked<Findings> + 'a>;

/// One for each job and one for the watchdog, so that none has to wait for another's evidence.
pub fn tasks<'a>(input: &'a CheckInput<'a>, facts: &'a Facts) -> Vec<Task<'a>> {
    let jobs = input.selected_jobs().map(|job| -> Task<'a> {
        let cx = JobContext::new(input, job, facts);
        Box::new(move || job::judge(&cx))
    });
    let own: Task<'a> = Box::new(|| watchdog(input, facts));
    jobs.chain([own]).collect()
}

fn watchdog(input: &CheckInput<'_>, facts: &Facts) -> Asked<Findings> {
    let mut checks = gap::judge(input, facts)?;
    if input.asks(Part::Workflows) && input.jobs.is_empty() {
        checks.extend(coverage::judge(input));
    }
    waivers::apply(input.manifest, input.now, &mut checks);
    Ok(Findings { job: None, checks, notes: Vec::new() })
}

/// `findings` are the results of [`tasks`].
pub fn report(input: &CheckInput<'_>, findings: Vec<Findings>) -> Report {
    let mut report =
        Report { strict: input.strict, ..Report::new(input.now, Vec::new(), Vec::new()) };
    for Findings { job, checks, notes } in findings {
        report.jobs.extend(job);
        report.checks.extend(checks);
        report.notes.extend(notes);
    }
    presence::correct_fixes(input, &mut report.checks);
    report.checks.extend(waivers::review(input, &report.checks));
    report.checks.iter_mut().for_each(|check| check.repo = input.repo.clone());
    let mut seen = HashSet::new();
    report.notes.retain(|note| seen.insert(note.clone()));
    report
}
