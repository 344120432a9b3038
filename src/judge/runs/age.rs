//! `output-age` of a job without outputs: when did a scheduled run last do its work?

use super::lapse::Kind;
use super::last_success::{self, erased};
use super::standing::{Standing, Verdict};
use super::{list, work_rule};
use crate::evidence::Asked;
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::judge::waivers;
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
    let search = match last_success::find(source, from)? {
        Ok(search) => search,
        Err(why) => return Ok(unknown(&why)),
    };
    let check = |status: Status, message: String| {
        Check::new(Rule::OutputAge, status, name, message).via(Via::Api).at(&job.at)
    };
    let without_work =
        || check(Status::Stale, format!("{name} has no recent scheduled run that did its work"));
    let dated = |status: Status, what: &str, run: &Run, due: Time| {
        let age = words::span(input.now - run.created_at);
        let when = if status == Status::Ok { "next due" } else { "due" };
        let message =
            format!("{name} {what} {age} ago ({}, {when} {})", cadence.describe(), words::day(due));
        Check { last_change: Some(run.created_at), deadline: Some(due), ..check(status, message) }
    };
    if let Some(run) = search.last_good.as_ref().filter(|run| run.created_at >= from) {
        let work = match work_rule::assess(cx, source, run, &[])? {
            Ok(work) => work,
            Err(why) => return Ok(unknown(&why)),
        };
        let is_waived = |standing: &Standing| {
            waivers::is_named(
                input,
                &job.name,
                &standing.lapse.check(Status::Broken, String::new()),
            )
        };
        let standings =
            || work.standings.iter().filter(|it| !it.lapse.is_partial && !is_waived(it));
        let last_done =
            |standing: &&Standing| standing.last_done.as_ref().map(|run| run.created_at);
        let doubt = standings().find_map(|standing| match &standing.verdict {
            Verdict::Unknown(why) => Some(why),
            _ => None,
        });
        let overdue = standings().filter(|it| it.is_overdue()).min_by_key(last_done);
        return Ok(match (overdue, doubt.or(work.doubt.as_ref())) {
            (Some(Standing { last_done: Some(run), lapse, .. }), _) => {
                let is_skip = matches!(lapse.kind, Kind::Skipped(_));
                let due = match is_skip {
                    true => deadline(run.created_at),
                    false => cadence.deadline(run.created_at, job.grace),
                };
                dated(Status::Stale, "last did its work", run, due)
            }
            (Some(_), _) => without_work(),
            (None, Some(why)) => unknown(why),
            (None, None) => {
                let mut ran = dated(Status::Ok, "last ran", run, deadline(run.created_at));
                ran.message += "; no output was checked";
                ran
            }
        });
    }
    Ok(match (last_success::first_deadline(cx, &search, deadline)?, &search.last_good) {
        (Err(why), _) => unknown(&why),
        (Ok(Some(due)), _) => {
            let message = format!("{name} is new; its first work is due {}", words::day(due));
            Check { deadline: Some(due), ..check(Status::Pending, message) }
        }
        _ if last_success::is_erased(cx, &search.log, from) => unknown(&erased()),
        (_, Some(run)) => dated(Status::Stale, "last succeeded", run, deadline(run.created_at)),
        (_, None) => without_work(),
    })
}
