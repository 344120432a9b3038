//! `output-age` of a job without outputs: when did a scheduled run last do its work?

use super::last_success::{self, erased};
use super::list;
use crate::evidence::Asked;
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::model::{Check, Rule, Run, Status, Unknown, Via};
use crate::schedule::Time;
use crate::text::words;

pub fn judge(cx: &JobContext<'_>) -> Asked<OutputState> {
    let check = age(cx)?;
    Ok(OutputState {
        output: None,
        is_sound: check.status == Status::Ok,
        made: check.last_change.map(|time| (time, time)).into_iter().collect(),
        checks: vec![check],
        note: None,
        sizes: Vec::new(),
    })
}

fn age(cx: &JobContext<'_>) -> Asked<Check> {
    let JobContext { job, input, .. } = cx;
    let name = job.workflow.as_ref().map_or("", |name| name.as_str());
    let unknown = |why: &Unknown| {
        why.check(Rule::OutputAge, name, &format!("when {name} last did its work")).at(&job.at)
    };
    let (Some((source, _)), Some(cadence)) = (list::of_job(cx), cx.cadence()) else {
        return Ok(unknown(&Unknown::because("it gives no schedule")));
    };
    let deadline = |time: Time| {
        job.tolerance.map_or_else(
            || cadence.deadline(time, job.grace),
            |tolerance| job.rest(Some(cadence)).after(time, tolerance),
        )
    };
    let from = job.tolerance.map_or_else(
        || cadence.fresh_from(input.now, job.grace),
        |tolerance| job.rest(Some(cadence)).before(input.now, tolerance),
    );
    let search = match last_success::find(cx, source, from)? {
        Ok(search) => search,
        Err(why) => return Ok(unknown(&why)),
    };
    let check = |status: Status, message: String| {
        Check::new(Rule::OutputAge, status, name, message).via(Via::Api).at(&job.at)
    };
    let worked = |status: Status, run: &Run| {
        let (age, due) = (words::span(input.now - run.created_at), deadline(run.created_at));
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
    Ok(match (last_success::first_deadline(cx, &search, deadline)?, &search.last_good) {
        (Err(why), _) => unknown(&why),
        (Ok(Some(due)), _) => {
            let message = format!("{name} is new; its first work is due {}", words::day(due));
            Check { deadline: Some(due), ..check(Status::Pending, message) }
        }
        _ if last_success::is_erased(cx, &search.log, from) => unknown(&erased()),
        (_, Some(run)) => worked(Status::Stale, run),
        (_, None) => {
            check(Status::Stale, format!("{name} has no recent scheduled run that did its work"))
        }
    })
}
