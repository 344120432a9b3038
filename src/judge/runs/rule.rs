//! `workflow-runs`: do scheduled runs happen and succeed?

use chrono::TimeDelta;

use super::attribution;
use super::last_success::{self, erased};
use super::list::{self, RunHistory, RunSource};
use crate::evidence::Asked;
use crate::evidence::runs::Selection;
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::model::{Check, Event, Rule, Run, Status, Unknown, Via};
use crate::schedule::Time;
use crate::text::words;

pub fn judge(cx: &JobContext<'_>, outputs: Asked<&[OutputState]>) -> Asked<Vec<Check>> {
    let Some((source, schedule)) = list::of_job(cx) else { return Ok(Vec::new()) };
    let (name, grace) = (source.workflow.file_name(), cx.job.grace);
    let unknown =
        |why: &Unknown| why.check(Rule::WorkflowRuns, name, &format!("whether {name} runs"));
    let from = schedule.fresh_from(cx.input.now, grace);
    let search = match last_success::find(source, from)? {
        Ok(search) => search,
        Err(why) => return Ok(vec![unknown(&why)]),
    };
    let check = |status: Status, message: String| Check {
        last_change: search.last_good.as_ref().map(|run| run.created_at),
        deadline: search.last_good.as_ref().map(|run| schedule.deadline(run.created_at, grace)),
        ..Check::new(Rule::WorkflowRuns, status, name, message).via(Via::Api)
    };
    let last = search.log.scheduled_and_ended().next();
    let setback =
        match last.filter(|run| search.last_good.as_ref().is_none_or(|good| good.id != run.id)) {
            Some(run) => Some((run, source.ending(run)?)),
            None => None,
        };
    let warning = |(run, what): &(&Run, String)| Check {
        cause: true,
        ..check(Status::Warning, format!("the last scheduled run of {name} {what}"))
            .link(run.html_url.clone())
    };

    let recent = search.last_good.as_ref().filter(|run| run.created_at >= from);
    let first_deadline =
        match last_success::first_deadline(cx, &search, |since| schedule.deadline(since, grace))? {
            Ok(due) => due,
            Err(why) => return Ok(vec![unknown(&why)]),
        };
    let verdict = if let Some(good) = recent {
        let healthy = || {
            check(
                Status::Ok,
                format!("{name} last succeeded on schedule on {}", words::day(good.created_at)),
            )
        };
        setback.as_ref().map_or_else(healthy, warning)
    } else if let Some(due) = first_deadline {
        let pending = || {
            check(
                Status::Pending,
                format!("{name} is new; its first scheduled run is due by {}", words::day(due)),
            )
        };
        return Ok(vec![setback.as_ref().map_or_else(pending, warning)]);
    } else if last_success::is_erased(cx, &search.log, from) {
        let outputs = outputs?;
        let is_answered = !outputs.is_empty()
            && outputs.iter().all(|state| state.output.is_some() && state.is_sound);
        let answered = || {
            check(
                Status::Ok,
                format!(
                    "GitHub no longer keeps the last run of {name}; its fresh output answers for it"
                ),
            )
        };
        return Ok(vec![if is_answered { answered().via(Via::Git) } else { unknown(&erased()) }]);
    } else if may_be_kept_briefly(cx, &search.log, outputs?) {
        let message = format!(
            "GitHub lists no run of {name}, but its output is fresh; runs may be kept only briefly here"
        );
        return Ok(vec![
            check(Status::Warning, message)
                .fix("set GITHUB_RETENTION_DAYS to the repository's setting"),
        ]);
    } else if let Some(run) = rescue(cx, source, outputs?, from, last)? {
        let message = format!(
            "{name} has not succeeded on schedule, but a manual run delivered on {}",
            words::day(run.created_at)
        );
        return Ok(vec![check(Status::Warning, message).link(run.html_url)]);
    } else {
        let oldest_seen =
            search.log.scheduled().last().map_or(from, |run| run.created_at.min(from));
        let since = words::day(search.last_good.as_ref().map_or(oldest_seen, |run| run.created_at));
        match setback.filter(|(run, _)| run.created_at >= from) {
            Some((run, what)) => check(
                Status::Broken,
                format!("no scheduled run of {name} has succeeded since {since}; the last {what}"),
            )
            .fix("open that run to see why")
            .link(run.html_url.clone()),
            None => not_started(&search.log, from, name, check),
        }
    };
    Ok(std::iter::once(verdict)
        .chain(attribution::unscheduled_changes(cx, source, outputs?)?)
        .collect())
}

/// A repository can keep its runs for as little as a day, and only its own runs are told how long.
fn may_be_kept_briefly(cx: &JobContext<'_>, log: &RunHistory, outputs: &[OutputState]) -> bool {
    let may_be_erased = |state: &OutputState| {
        let age = state.last_change().map(|time| cx.input.now - time);
        state.output.is_some() && state.is_sound && age > Some(TimeDelta::days(1))
    };
    cx.input.running.is_none()
        && log.runs.is_empty()
        && !outputs.is_empty()
        && outputs.iter().all(may_be_erased)
}

fn not_started(
    log: &RunHistory,
    from: Time,
    name: &str,
    check: impl Fn(Status, String) -> Check,
) -> Check {
    match log.scheduled().next() {
        Some(run) if run.created_at >= from => check(
            Status::Broken,
            format!("the scheduled run of {name} of {} has not ended", words::day(run.created_at)),
        )
        .fix("see whether it waits for a runner or an approval")
        .link(run.html_url.clone()),
        last => {
            let since = words::day(last.map_or(from, |run| run.created_at));
            check(Status::Broken, format!("no scheduled run of {name} has started since {since}"))
                .fix("check that it is enabled, and commit a change to its cron; if the schedule is new, set `since`")
        }
    }
}

/// A manual run that delivered after the schedule's last try.
fn rescue(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
    from: Time,
    last: Option<&Run>,
) -> Asked<Option<Run>> {
    let is_late_enough = |run: &Run| {
        run.event == Event::Manual
            && run.created_at >= from
            && last.is_none_or(|last| run.created_at > last.created_at)
    };
    if !cx.job.outputs.is_empty() {
        let delivered = attribution::delivering_runs(cx, source, outputs)?;
        return Ok(delivered.into_iter().map(|(run, _)| run).find(is_late_enough));
    }
    let latest = source.list(Selection::Latest)?;
    match latest.iter().flat_map(|list| &list.runs).find(|run| is_late_enough(run)) {
        Some(run) if source.succeeded(run)? => Ok(Some(run.clone())),
        _ => Ok(None),
    }
}
