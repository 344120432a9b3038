//! What one green run did, from its steps and as far as needed from its logs.

use super::failed::{self, Logs};
use super::lapse::{Kind, Lapse};
use super::list::RunSource;
use super::skipped;
use super::steps::{self, Leg};
use crate::evidence::runs::JobsOf;
use crate::evidence::{Asked, together};
use crate::manifest::Job;
use crate::model::{Conclusion, Fact, Run, Unknown};

/// Which logs to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    None,
    /// Those of jobs with a step under `continue-on-error`, whose failure only the log shows.
    Tolerated,
    All,
}

/// An error where the run's steps cannot be read.
pub fn of_run(source: RunSource<'_>, job: &Job, run: &Run, reading: Reading) -> Asked<Fact<Logs>> {
    let jobs = match source.facts.ask(JobsOf(run.id))? {
        Ok(jobs) => jobs,
        Err(why) => return Ok(Err(why)),
    };
    let is_blank = |job: &crate::model::RunJob| {
        job.conclusion == Conclusion::Success && job.steps().next().is_none()
    };
    if jobs.iter().all(is_blank) {
        let why = Unknown::because("GitHub lists no steps for its last run");
        return Ok(Err(why.fix("run again; if it lasts, give the job an output to watch")));
    }
    let plan = &source.workflow.plan;
    let legs = steps::legs(plan, &jobs);
    let not_run = skipped::places(plan, &legs);
    if !matches!(run.conclusion, Conclusion::Success | Conclusion::Skipped) {
        // After freshdog's own alarm, later steps are skipped through no fault of the job.
        let lapses = if source.succeeded(run)? { Vec::new() } else { failed::jobs(plan, &legs) };
        return Ok(Ok(Logs { lapses, not_run, ..Logs::default() }));
    }
    let mut logs = failed::in_logs(source.facts, &legs, &|leg: &Leg<'_>| match reading {
        Reading::None => false,
        Reading::Tolerated => failed::has_tolerated_step(leg),
        Reading::All => true,
    })?;
    let failed_jobs = failed::jobs(plan, &legs);
    // A failed job skips its own later steps, and that is no second fault.
    let is_new = |skip: &Lapse| failed_jobs.iter().all(|failed| failed.unit.0 != skip.unit.0);
    logs.lapses.extend(skipped::find(source.workflow, job, &legs).filter(is_new));
    logs.lapses.extend(failed_jobs);
    Ok(Ok(Logs { not_run, ..logs }))
}

/// How work that `newest` did not run fared when it last ran. With several crons, or behind a gate,
/// the last run says nothing of it. What could not be read is added to the doubt of `logs`.
pub fn when_it_last_ran(
    source: RunSource<'_>,
    job: &Job,
    newest: &Run,
    logs: &mut Logs,
) -> Asked<Vec<(Run, Lapse)>> {
    const AT_ONCE: usize = 5;
    let workflow = source.workflow;
    let may_hide_a_fault = |(job, step): &(usize, Option<usize>)| {
        let steps =
            workflow.plan.jobs.get(*job).into_iter().flat_map(|job| job.steps.iter().enumerate());
        let mut steps = steps.filter(|(place, _)| step.is_none_or(|step| step == *place));
        workflow.summary.crons.len() > 1
            || steps.any(|(_, it)| it.tolerated_at.is_some() && it.duty.is_work())
    };
    let mut unseen: Vec<(usize, Option<usize>)> =
        logs.not_run.iter().copied().filter(may_hide_a_fault).collect();
    // `workflow-runs` tells of a list that cannot be read.
    let Ok(history) = source.search(newest.created_at, |_| Ok(true))? else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    let earlier: Vec<&Run> =
        history.scheduled_and_ended().filter(|run| run.id != newest.id).collect();
    for runs in earlier.chunks(AT_ONCE) {
        if unseen.is_empty() {
            break;
        }
        let read = together(runs.iter().map(|run| of_run(source, job, run, Reading::None)))?;
        for (run, steps) in runs.iter().zip(read) {
            let Ok(steps) = steps else {
                // GitHub drops the steps of old runs, and that is no fault.
                let why = source.facts.ask(JobsOf(run.id))?.err().filter(|_| !unseen.is_empty());
                logs.doubt = logs.doubt.take().or(why);
                continue;
            };
            let here: Vec<_> =
                unseen.extract_if(.., |(job, step)| !steps.lacks((Some(*job), *step))).collect();
            if here.is_empty() {
                continue;
            }
            let is_of_it = |lapse: &Lapse| {
                let (job, step) = lapse.unit;
                matches!(lapse.kind, Kind::Failed | Kind::Said)
                    && here
                        .iter()
                        .any(|it| Some(it.0) == job && (it.1 == step || it.1.and(step).is_none()))
            };
            let Logs { lapses, doubt, .. } =
                of_run(source, job, run, Reading::All)?.unwrap_or_default();
            logs.doubt = logs.doubt.take().or(doubt);
            found.extend(lapses.into_iter().filter(is_of_it).map(|lapse| (Run::clone(run), lapse)));
        }
    }
    Ok(found)
}
