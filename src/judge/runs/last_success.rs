//! The search for a job's last good scheduled run.

use super::list::{RunHistory, RunSource};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::model::{Fact, Run, Unknown};
use crate::schedule::{Time, after};

/// How many runs have their jobs read in search of one that did the work.
const RUNS_OPENED: usize = 30;

/// The scheduled runs up to a window's start, and the last good one among them.
pub struct Search {
    pub log: RunHistory,
    pub last_good: Option<Run>,
}

/// For a job without outputs, a green run counts only if it skipped none of its work.
pub fn is_good(cx: &JobContext<'_>, source: RunSource<'_>, run: &Run) -> Asked<Fact<bool>> {
    let succeeded = source.succeeded(run)?;
    if !succeeded || !cx.job.outputs.is_empty() {
        return Ok(Ok(succeeded));
    }
    Ok(source.skipped_work(run)?.map(|skipped| skipped.is_none()))
}

fn last_good(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    log: &RunHistory,
    from: Time,
) -> Asked<Fact<Option<Run>>> {
    let may_be_excused = !source.workflow.summary.watchdog_steps.is_empty();
    let candidates: Vec<&Run> =
        log.scheduled_and_ended().filter(|run| run.is_green() || may_be_excused).collect();
    let (opened, unopened) = candidates.split_at(candidates.len().min(RUNS_OPENED));
    // The newest run is usually enough, so read it first.
    let (newest, older) = opened.split_at(opened.len().min(1));
    let mut doubt = unopened.first().filter(|run| run.created_at >= from).map(|_| {
        Unknown::because(format!(
            "the last {RUNS_OPENED} did no work, and older ones were not opened"
        ))
    });
    for runs in [newest, older] {
        for (run, verdict) in
            runs.iter().zip(together(runs.iter().map(|run| is_good(cx, source, run)))?)
        {
            match verdict {
                Ok(true) if run.created_at >= from || doubt.is_none() => {
                    return Ok(Ok(Some(Run::clone(run))));
                }
                Err(unknown) if run.created_at >= from => doubt = Some(unknown),
                _ => {}
            }
        }
    }
    Ok(doubt.map_or(Ok(None), Err))
}

/// Looks for a good run since `from`. Finding none is certain only if the list is confirmed.
pub fn find(cx: &JobContext<'_>, source: RunSource<'_>, from: Time) -> Asked<Fact<Search>> {
    let is_recent = |run: &Option<Run>| run.as_ref().is_some_and(|run| run.created_at >= from);
    let log = match source.search(from, |log| {
        Ok(last_good(cx, source, log, from)?.is_ok_and(|run| is_recent(&run)))
    })? {
        Ok(log) => log,
        Err(unknown) => return Ok(Err(unknown)),
    };
    Ok(last_good(cx, source, &log, from)?.and_then(|last_good| {
        if !is_recent(&last_good) && !log.is_confirmed {
            return Err(Unknown::because(
                "it has too many other runs to confirm GitHub's filtered list",
            ));
        }
        Ok(Search { log, last_good })
    }))
}

/// Whether GitHub may have erased the runs since `from`.
pub fn is_erased(cx: &JobContext<'_>, log: &RunHistory, from: Time) -> bool {
    from < after(cx.input.now, -cx.input.retention)
        && !log.scheduled().any(|run| run.created_at >= from)
        && !log.runs.iter().any(|run| run.created_at < from)
}

/// The first deadline, while a new job has not reached it.
pub fn first_deadline(
    cx: &JobContext<'_>,
    search: &Search,
    deadline: impl Fn(Time) -> Time,
) -> Asked<Fact<Option<Time>>> {
    let is_overdue = |run: &Run| deadline(run.created_at) < cx.input.now;
    let is_old = search.last_good.is_some() || search.log.scheduled().any(is_overdue);
    let since = if is_old { Ok(cx.job.since) } else { cx.since()? };
    Ok(since.map(|since| since.map(deadline).filter(|deadline| cx.input.now <= *deadline)))
}

pub fn erased() -> Unknown {
    Unknown::because("GitHub no longer keeps runs that old").fix("give the job an output to watch")
}
