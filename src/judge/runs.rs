//! `workflow-runs`: do scheduled runs happen and succeed? For a job without outputs, its age too.

use super::delivery;
use super::job::JobCase;
use super::outputs::OutputState;
use super::run_log::{RunLog, RunSource};
use crate::evidence::runs::{Run, Selection};
use crate::evidence::{Asked, Fact, Unknown, together};
use crate::report::{Check, Status, Via};
use crate::rule::Rule;
use crate::schedule::{Cadence, Time, after};
use crate::text::words;

/// How many runs have their jobs read in search of one that did the work.
const RUNS_OPENED: usize = 30;

/// The scheduled runs up to a window's start, and the last good one among them.
struct Search {
    log: RunLog,
    last_good: Option<Run>,
}

impl<'a> JobCase<'a> {
    /// `None` where there is no workflow file with a schedule.
    pub fn runs(&self) -> Option<(RunSource<'a>, &Cadence)> {
        let source = RunSource { facts: self.facts, workflow: self.workflow?, now: self.case.now };
        Some((source, self.schedule.as_ref()?))
    }

    /// With no output to show for it, a green run counts only if it skipped none of its work.
    fn is_good(&self, source: RunSource<'_>, run: &Run) -> Asked<Fact<bool>> {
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
    fn search(&self, source: RunSource<'_>, from: Time) -> Asked<Fact<Search>> {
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
    fn is_erased(&self, log: &RunLog, from: Time) -> bool {
        from < after(self.case.now, -self.case.retention)
            && !log.scheduled().any(|run| run.created_at >= from)
            && !log.runs.iter().any(|run| run.created_at < from)
    }

    /// The first deadline, while a new job has not reached it.
    fn first_deadline(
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

fn erased() -> Unknown {
    Unknown::because("GitHub no longer keeps runs that old").fix("give the job an output to watch")
}

/// `output-age` of a job without outputs.
pub fn as_output(subject: &JobCase<'_>) -> Asked<Check> {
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

pub fn judge(subject: &JobCase<'_>, outputs: Asked<&[OutputState]>) -> Asked<Vec<Check>> {
    let Some((source, schedule)) = subject.runs() else { return Ok(Vec::new()) };
    let (name, grace) = (source.workflow.file_name(), subject.job.grace);
    let unknown =
        |why: &Unknown| why.check(Rule::WorkflowRuns, name, &format!("whether {name} runs"));
    let from = schedule.fresh_from(subject.case.now, grace);
    let search = match subject.search(source, from)? {
        Ok(search) => search,
        Err(why) => return Ok(vec![unknown(&why)]),
    };
    let check = |status: Status, message: String| Check {
        last_change: search.last_good.as_ref().map(|run| run.created_at),
        deadline: search.last_good.as_ref().map(|run| schedule.deadline(run.created_at, grace)),
        ..Check::new(Rule::WorkflowRuns, status, name, message).via(Via::Api)
    };
    let last = search.log.scheduled_and_ended().next();
    let setback = match last
        .filter(|run| search.last_good.as_ref().is_none_or(|good| good.id != run.id))
    {
        Some(run) => {
            let what = match run.is_green() {
                true => source.skipped_work(run)?.map_or("could not be read".to_owned(), |work| {
                    format!("skipped {}", work.unwrap_or_default())
                }),
                false => source.ending(run)?,
            };
            Some((run, what))
        }
        None => None,
    };
    let warning = |(run, what): &(&Run, String)| Check {
        cause: true,
        ..check(Status::Warning, format!("the last scheduled run of {name} {what}"))
            .link(run.html_url.clone())
    };

    let recent = search.last_good.as_ref().filter(|run| run.created_at >= from);
    let first_deadline =
        match subject.first_deadline(&search, |since| schedule.deadline(since, grace))? {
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
    } else if subject.is_erased(&search.log, from) {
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
    } else if let Some(run) = rescue(subject, source, outputs?, from, last)? {
        let message = format!(
            "{name} has not succeeded on schedule, but a manual run delivered on {}",
            words::day(run.created_at)
        );
        return Ok(vec![check(Status::Warning, message).link(run.html_url)]);
    } else {
        let since = words::day(search.last_good.as_ref().map_or(from, |run| run.created_at));
        let verb = if subject.job.outputs.is_empty() { "done its work" } else { "succeeded" };
        match setback.filter(|(run, _)| run.created_at >= from) {
            Some((run, what)) => check(
                Status::Broken,
                format!("no scheduled run of {name} has {verb} since {since}; the last {what}"),
            )
            .fix("open that run to see why")
            .link(run.html_url.clone()),
            None => not_started(&search.log, from, name, check),
        }
    };
    Ok(std::iter::once(verdict)
        .chain(delivery::by_other_hands(subject, source, outputs?)?)
        .collect())
}

fn not_started(
    log: &RunLog,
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
    subject: &JobCase<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
    from: Time,
    last: Option<&Run>,
) -> Asked<Option<Run>> {
    let is_late_enough = |run: &Run| {
        run.event == "workflow_dispatch"
            && run.created_at >= from
            && last.is_none_or(|last| run.created_at > last.created_at)
    };
    if !subject.job.outputs.is_empty() {
        let delivered = delivery::delivering_runs(subject, source, outputs)?;
        return Ok(delivered.into_iter().map(|(run, _)| run).find(is_late_enough));
    }
    let latest = source.list(Selection::Latest)?;
    match latest.iter().flat_map(|list| &list.runs).find(|run| is_late_enough(run)) {
        Some(run) if subject.is_good(source, run)? == Ok(true) => Ok(Some(run.clone())),
        _ => Ok(None),
    }
}
