//! The search for a job's last good scheduled run.

use super::list::{RunHistory, RunSource};
use crate::evidence::Asked;
use crate::judge::context::JobContext;
use crate::model::{Fact, Run, Unknown};
use crate::schedule::{Time, after};

/// How many red runs are opened in search of one that only freshdog's own alarm made red.
const RUNS_OPENED: usize = 10;

/// The scheduled runs up to a window's start, and the last good one among them.
pub struct Search {
    pub log: RunHistory,
    pub last_good: Option<Run>,
}

fn last_good(source: RunSource<'_>, log: &RunHistory) -> Asked<Option<Run>> {
    for (place, run) in log.scheduled_and_ended().enumerate() {
        if run.is_green() || (place < RUNS_OPENED && source.succeeded(run)?) {
            return Ok(Some(run.clone()));
        }
    }
    Ok(None)
}

/// Looks for a successful run since `from`. Finding none is certain only if the list is confirmed.
pub fn find(source: RunSource<'_>, from: Time) -> Asked<Fact<Search>> {
    let is_recent = |run: &Option<Run>| run.as_ref().is_some_and(|run| run.created_at >= from);
    let log = match source.search(from, |log| Ok(is_recent(&last_good(source, log)?)))? {
        Ok(log) => log,
        Err(unknown) => return Ok(Err(unknown)),
    };
    let last_good = last_good(source, &log)?;
    Ok(match is_recent(&last_good) || log.is_confirmed {
        true => Ok(Search { log, last_good }),
        false => {
            Err(Unknown::because("it has too many other runs to confirm GitHub's filtered list"))
        }
    })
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
