//! The search for a job's last good scheduled run.

use super::job::JobCase;
use super::run_log::{RunLog, RunSource};
use crate::evidence::runs::Run;
use crate::evidence::{Asked, Fact, Unknown, together};
use crate::schedule::{Cadence, Time, after};

/// How many runs have their jobs read in search of one that did the work.
const RUNS_OPENED: usize = 30;

/// The scheduled runs up to a window's start, and the last good one among them.
pub struct Search {
    pub log: RunLog,
    pub last_good: Option<Run>,
}

impl<'a> JobCase<'a> {
    /// `None` where there is no workflow file with a schedule.
    pub fn runs(&self) -> Option<(RunSource<'a>, &Cadence)> {
        let source = RunSource { facts: self.facts, workflow: self.workflow?, now: self.case.now };
        Some((source, self.schedule.as_ref()?))
    }

    /// With no output to show for it, a green run counts only if it skipped none of its work.
    pub fn is_good(&self, source: RunSource<'_>, run: &Run) -> Asked<Fact<bool>> {
        let succeeded = source.succeeded(run)?;
        if !succeeded || !self.job.outputs.is_empty() {
            return Ok(Ok(succeeded));
        }
        Ok(source.skipped_work(run)?.map(|skipped| skipped.is_none()))
    }

    fn last_good(
        &self,
        source: RunSource<'_>,
        log: &RunLog,
        from: Time,
    ) -> Asked<Fact<Option<Run>>> {
        let may_be_excused = !source.workflow.summary.watchdog_steps.is_empty();
        let candidates: Vec<&Run> =
            log.scheduled_and_ended().filter(|run| run.is_green() || may_be_excused).collect();
        let (opened, unopened) = candidates.split_at(candidates.len().min(RUNS_OPENED));
        // The newest usually answers, so it is asked about alone.
        let (newest, older) = opened.split_at(opened.len().min(1));
        let mut doubt = unopened.first().filter(|run| run.created_at >= from).map(|_| {
            Unknown::because(format!(
                "the last {RUNS_OPENED} did no work, and older ones were not opened"
            ))
        });
        for runs in [newest, older] {
            for (run, verdict) in
                runs.iter().zip(together(runs.iter().map(|run| self.is_good(source, run)))?)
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

    /// Looks for a good run since `from`. Finding none counts only by a confirmed list.
    pub fn search(&self, source: RunSource<'_>, from: Time) -> Asked<Fact<Search>> {
        let is_recent = |run: &Option<Run>| run.as_ref().is_some_and(|run| run.created_at >= from);
        let log = match source.search(from, |log| {
            Ok(self.last_good(source, log, from)?.is_ok_and(|run| is_recent(&run)))
        })? {
            Ok(log) => log,
            Err(unknown) => return Ok(Err(unknown)),
        };
        Ok(self.last_good(source, &log, from)?.and_then(|last_good| {
            if !is_recent(&last_good) && !log.is_confirmed {
                return Err(Unknown::because(
                    "it has too many other runs to confirm GitHub's filtered list",
                ));
            }
            Ok(Search { log, last_good })
        }))
    }

    /// Whether GitHub may have erased the runs since `from`.
    pub fn is_erased(&self, log: &RunLog, from: Time) -> bool {
        from < after(self.case.now, -self.case.retention)
            && !log.scheduled().any(|run| run.created_at >= from)
            && !log.runs.iter().any(|run| run.created_at < from)
    }

    /// The first deadline, while a new job has not reached it.
    pub fn first_deadline(
        &self,
        search: &Search,
        deadline: impl Fn(Time) -> Time,
    ) -> Asked<Fact<Option<Time>>> {
        let is_overdue = |run: &Run| deadline(run.created_at) < self.case.now;
        let is_old = search.last_good.is_some() || search.log.scheduled().any(is_overdue);
        let since = if is_old { Ok(self.job.since) } else { self.since()? };
        Ok(since.map(|since| since.map(deadline).filter(|deadline| self.case.now <= *deadline)))
    }
}

pub fn erased() -> Unknown {
    Unknown::because("GitHub no longer keeps runs that old").fix("give the job an output to watch")
}
