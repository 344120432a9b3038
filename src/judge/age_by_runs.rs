//! `output-age` of a job without outputs: when did a scheduled run last do its work?

use super::good_run::erased;
use super::job::JobCase;
use crate::evidence::runs::Run;
use crate::evidence::{Asked, Unknown};
use crate::report::{Check, Status, Via};
use crate::rule::Rule;
use crate::schedule::{Time, after};
use crate::text::words;

pub fn judge(subject: &JobCase<'_>) -> Asked<Check> {
    let JobCase { job, case, .. } = subject;
    let name = job.workflow.as_ref().map_or("", |name| name.as_str());
    let unknown = |why: &Unknown| {
        why.check(Rule::OutputAge, name, &format!("when {name} last did its work")).at(&job.at)
    };
    let (Some((source, _)), Some(cadence)) = (subject.runs(), subject.cadence()) else {
        return Ok(unknown(&Unknown::because("it gives no schedule")));
    };
    let deadline = |time: Time| {
        job.tolerance
            .map_or_else(|| cadence.deadline(time, job.grace), |tolerance| after(time, tolerance))
    };
    let from = job.tolerance.map_or_else(
        || cadence.fresh_from(case.now, job.grace),
        |tolerance| after(case.now, -tolerance),
    );
    let search = match subject.search(source, from)? {
        Ok(search) => search,
        Err(why) => return Ok(unknown(&why)),
    };
    let check = |status: Status, message: String| {
        Check::new(Rule::OutputAge, status, name, message).via(Via::Api).at(&job.at)
    };
    let worked = |status: Status, run: &Run| {
        let (age, due) = (words::span(case.now - run.created_at), deadline(run.created_at));
        let when = if status == Status::Ok { "next due" } else { "due" };
        let message = format!(
            "{name} last did its work {age} ago ({}, {when} {})",
            cadence.describe(),
            words::day(due)
        );
        Check { last_change: Some(run.created_at), deadline: Some(due), ..check(status, message) }
    };
    if let Some(run) = search.last_good.as_ref().filter(|run| run.created_at >= from) {
        return Ok(worked(Status::Ok, run));
    }
    Ok(match (subject.first_deadline(&search, deadline)?, &search.last_good) {
        (Err(why), _) => unknown(&why),
        (Ok(Some(due)), _) => {
            let message = format!("{name} is new; its first work is due {}", words::day(due));
            Check { deadline: Some(due), ..check(Status::Pending, message) }
        }
        _ if subject.is_erased(&search.log, from) => unknown(&erased()),
        (_, Some(run)) => worked(Status::Stale, run),
        (_, None) => {
            check(Status::Stale, format!("{name} has no recent scheduled run that did its work"))
        }
    })
}
