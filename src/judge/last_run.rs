//! The `last-run` rung: what recent runs show of a permission or a setting.

use super::delivery::{Route, delivering_runs, may_have_opened, opener};
use super::job::JobCase;
use super::outputs::OutputState;
use super::run_log::RunSource;
use super::run_outcome::{is, matching};
use crate::evidence::pulls::Pulls;
use crate::evidence::refusals::{Refusal, RefusalsIn};
use crate::evidence::runs::{JobsOf, Run, RunJob, Selection};
use crate::evidence::{Asked, together};
use crate::report::{Check, Status, Via};
use crate::text::words;
use crate::workflow::{Effect, Operation};

/// How many recent runs have their steps read, and how many their logs.
const RUNS_OPENED: usize = 5;
const LOGS_OPENED: usize = 3;

pub enum Shown {
    Worked(Run),
    Refused(Run),
    Nothing,
}

/// Turns an `unknown` check into one that `run` vouches for, unless `--strict` forbids that.
pub fn worked_as_of(subject: &JobCase<'_>, unknown: Check, what: &str, run: &Run) -> Check {
    let worked = format!("{what} worked as of {}", words::day(run.created_at));
    if subject.case.strict {
        return Check {
            message: format!("{worked}, but --strict does not accept a past run"),
            ..unknown
        };
    }
    Check { status: Status::Ok, message: worked, fix: None, ..unknown }
        .via(Via::LastRun)
        .link(run.html_url.clone())
}

/// `operation` is `None` for a need that only the manifest names. Any of `refusals` counts against it.
pub fn shown(
    subject: &JobCase<'_>,
    outputs: &[OutputState],
    operation: Option<&Operation>,
    refusals: &[Refusal],
) -> Asked<Shown> {
    let Some((source, _)) = subject.runs() else { return Ok(Shown::Nothing) };
    let Ok(latest) = source.list(Selection::Latest)? else { return Ok(Shown::Nothing) };
    let ended = latest
        .runs
        .iter()
        .filter(|run| run.conclusion.is_some() && run.created_at <= subject.case.now);
    let recent: Vec<&Run> =
        ended.filter(|run| !run.is_for_a_pull_request()).take(RUNS_OPENED).collect();
    let witness = witness(subject, source, outputs, operation, &recent)?;

    let later = recent
        .iter()
        .filter(|run| witness.as_ref().is_none_or(|witness| run.created_at > witness.created_at));
    let may_hide_it = operation.is_none_or(|operation| operation.can_swallow);
    let suspects = later
        .enumerate()
        .filter(|(index, run)| is(&run.conclusion, "failure") || (*index == 0 && may_hide_it));
    let suspects = suspects.take(LOGS_OPENED).map(|(_, run)| {
        Ok(was_refused(subject, run, operation, refusals)?.then(|| Shown::Refused(Run::clone(run))))
    });
    let refused = together(suspects)?.into_iter().flatten().next();
    Ok(refused.or(witness.map(Shown::Worked)).unwrap_or(Shown::Nothing))
}

/// A run that shows that the operation worked.
fn witness(
    subject: &JobCase<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
    operation: Option<&Operation>,
    recent: &[&Run],
) -> Asked<Option<Run>> {
    let effect = operation.map(|operation| &operation.effect);
    let took_that_route = |(_, route): &(Run, Route)| match effect {
        None => true,
        Some(Effect::Push(_)) => *route != Route::Other,
        Some(Effect::OpenPullRequest) => *route == Route::PullRequest,
        Some(Effect::Other) => false,
    };
    let delivered = delivering_runs(subject, source, outputs)?
        .into_iter()
        .find(took_that_route)
        .map(|(run, _)| run);
    let Some(operation) = operation else { return Ok(delivered) };
    let is_newest =
        |run: &Run| recent.first().is_none_or(|newest| newest.id == run.id || newest.is_green());
    if delivered.as_ref().is_some_and(is_newest) {
        return Ok(delivered);
    }
    // A step with nothing to deliver asks for nothing, so its success says little once work has stopped.
    let has_stopped = outputs.iter().any(OutputState::has_failed)
        || (subject.job.outputs.is_empty() && !source.workflow.skips.is_empty());
    if operation.proven_by_success || (!operation.can_swallow && !has_stopped) {
        for run in recent {
            let jobs = subject.facts.ask(JobsOf(run.id))?.unwrap_or_default();
            if matching(&jobs, &operation.step).any(|step| is(&step.conclusion, "success")) {
                return Ok(Some(Run::clone(run)));
            }
        }
    }
    if delivered.is_none() && operation.effect == Effect::OpenPullRequest && !has_stopped {
        let pulls = subject.facts.ask(Pulls::All)?.unwrap_or_default();
        let by_actions = pulls.iter().filter(|pull| {
            pull.user.as_ref().is_some_and(|user| user.is_bot())
                && may_have_opened(subject.workflow, pull)
        });
        if let Some(pull) = by_actions.max_by_key(|pull| pull.created_at) {
            return opener(subject, pull);
        }
    }
    Ok(delivered)
}

fn was_refused(
    subject: &JobCase<'_>,
    run: &Run,
    operation: Option<&Operation>,
    refusals: &[Refusal],
) -> Asked<bool> {
    let jobs = subject.facts.ask(JobsOf(run.id))?.unwrap_or_default();
    let is_its_job =
        |job: &&RunJob| operation.is_some_and(|operation| operation.step.job.matches(&job.name));
    let is_named = jobs.iter().any(|job| is_its_job(&job));
    let candidates =
        jobs.iter().filter(|job| !is(&job.conclusion, "skipped") && (!is_named || is_its_job(job)));
    let mut candidates: Vec<&RunJob> = candidates.collect();
    candidates.sort_by_key(|job| !is(&job.conclusion, "failure"));
    // Any step may be refused a scope, so that refusal counts only against the step that failed.
    let step_failed = operation.is_some_and(|operation| {
        matching(&jobs, &operation.step).any(|step| is(&step.conclusion, "failure"))
    });
    let counts = |refusal: &Refusal| {
        refusals.contains(refusal) && (*refusal != Refusal::Scope || step_failed)
    };
    let found = together(
        candidates.iter().take(LOGS_OPENED).map(|job| subject.facts.ask(RefusalsIn(job.id))),
    )?;
    Ok(found.iter().flatten().any(|found| found.iter().any(counts)))
}
