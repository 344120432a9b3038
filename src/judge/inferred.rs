//! What a report means when its manifest was only inferred.

use super::CheckInput;
use crate::model::{Check, JobReport, Report, Rule, Status};

/// The name that messages use for a draft, in place of a file name.
pub const DRAFT: &str = "the inferred manifest";

pub fn weigh(input: &CheckInput<'_>, report: &mut Report) {
    forget_the_draft(input, report);
    // An unreadable workflow gets no inferred job, so it would otherwise go unnoticed.
    let is_unread = |check: &&mut Check| {
        let mut invalid =
            input.all_workflows().iter().filter(|workflow| workflow.invalid.is_some());
        check.rule == Rule::Coverage
            && invalid.any(|workflow| workflow.file_name() == check.subject)
    };
    report
        .checks
        .iter_mut()
        .filter(is_unread)
        .for_each(|check| check.status = Status::Unverifiable);
    for job in &mut report.jobs {
        excuse_by_a_fresh_sibling(job, &mut report.checks);
    }
}

/// A step may stage a rarely changed file next to its real output, and a draft cannot tell which is
/// which.
fn excuse_by_a_fresh_sibling(job: &mut JobReport, checks: &mut [Check]) {
    let mut own: Vec<&mut Check> =
        checks.iter_mut().filter(|check| check.job.as_ref() == Some(&job.name)).collect();
    let has_age = |status: Status| {
        own.iter().any(|check| check.rule == Rule::OutputAge && check.status == status)
    };
    if !has_age(Status::Ok) || !has_age(Status::Stale) {
        return;
    }
    for check in &mut own {
        if check.status == Status::Stale {
            check.status = Status::Warning;
            check.fix =
                Some("if every run should change it, give the repository a manifest".to_owned());
        }
        check.cause &= check.status.is_failure();
    }
    *job = JobReport::new(&job.name, job.repo.as_deref());
}

/// A draft has no file to point to, so point to the job's schedule instead.
fn forget_the_draft(input: &CheckInput<'_>, report: &mut Report) {
    for check in report.checks.iter_mut().filter(|check| check.file.as_deref() == Some(DRAFT)) {
        let job = check.job.as_deref().and_then(|name| input.manifest.job(name));
        let at = job.and_then(|job| input.workflow_of(job)?.summary.scheduled_at.as_ref());
        check.file = at.map(|at| at.file.clone());
        (check.line, check.column) = at.map(|at| (at.line, at.column)).unzip();
    }
}
