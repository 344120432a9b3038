//! The `last-run` evidence: what recent runs show of a permission or a setting.

use crate::evidence::permission_errors::{Refusal, RefusalsIn};
use crate::evidence::pulls::Pulls;
use crate::evidence::runs::{JobsOf, Selection};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::judge::runs::attribution::{delivering_runs, opener};
use crate::judge::runs::list::{self, RunSource};
use crate::judge::runs::outcome::matching;
use crate::manifest::Landing;
use crate::model::{Check, Conclusion, Run, RunJob, Status, Via};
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

/// Passes an `unknown` check because `run` worked, unless `--strict` forbids that.
pub fn worked_as_of(cx: &JobContext<'_>, unknown: Check, what: &str, run: &Run) -> Check {
    let worked = format!("{what} worked as of {}", words::day(run.created_at));
    if cx.input.strict {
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
    cx: &JobContext<'_>,
    outputs: &[OutputState],
    operation: Option<&Operation>,
    refusals: &[Refusal],
) -> Asked<Shown> {
    let Some((source, _)) = list::of_job(cx) else { return Ok(Shown::Nothing) };
    let Ok(latest) = source.list(Selection::Latest)? else { return Ok(Shown::Nothing) };
    let ended = latest.runs.iter().filter(|run| run.has_ended() && run.created_at <= cx.input.now);
    let recent: Vec<&Run> =
        ended.filter(|run| !run.event.is_pull_request()).take(RUNS_OPENED).collect();
    let working_run = find_working_run(cx, source, outputs, operation, &recent)?;

    let later = recent.iter().filter(|run| {
        working_run.as_ref().is_none_or(|working_run| run.created_at > working_run.created_at)
    });
    let may_hide_it = operation.is_none_or(|operation| operation.can_swallow);
    let suspects = later.enumerate().filter(|(index, run)| {
        run.conclusion == Conclusion::Failure || (*index == 0 && may_hide_it)
    });
    let suspects = suspects.take(LOGS_OPENED).map(|(_, run)| {
        Ok(was_refused(cx, run, operation, refusals)?.then(|| Shown::Refused(Run::clone(run))))
    });
    let refused = together(suspects)?.into_iter().flatten().next();
    Ok(refused.or(working_run.map(Shown::Worked)).unwrap_or(Shown::Nothing))
}

/// A run that shows that the operation worked.
fn find_working_run(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
    operation: Option<&Operation>,
    recent: &[&Run],
) -> Asked<Option<Run>> {
    let effect = operation.map(|operation| &operation.effect);
    let took_that_route = |(_, landing): &(Run, Landing)| match effect {
        None => true,
        Some(Effect::Push(_)) => matches!(landing, Landing::Commit | Landing::PullRequest),
        Some(Effect::OpenPullRequest) => *landing == Landing::PullRequest,
        Some(Effect::Other) => false,
    };
    let delivered =
        delivering_runs(cx, source, outputs)?.into_iter().find(took_that_route).map(|(run, _)| run);
    let Some(operation) = operation else { return Ok(delivered) };
    let is_newest =
        |run: &Run| recent.first().is_none_or(|newest| newest.id == run.id || newest.is_green());
    if delivered.as_ref().is_some_and(is_newest) {
        return Ok(delivered);
    }
    // A step with nothing to deliver uses no permission, so its success proves little once the job
    // has stopped.
    let has_stopped = outputs.iter().any(OutputState::has_failed)
        || (cx.job.outputs.is_empty() && !source.workflow.skips.is_empty());
    if operation.proven_by_success || (!operation.can_swallow && !has_stopped) {
        for run in recent {
            let jobs = cx.facts.ask(JobsOf(run.id))?.unwrap_or_default();
            if matching(&jobs, &operation.step).any(|step| step.conclusion == Conclusion::Success) {
                return Ok(Some(Run::clone(run)));
            }
        }
    }
    if delivered.is_none() && operation.effect == Effect::OpenPullRequest && !has_stopped {
        let pulls = cx.facts.ask(Pulls::All)?.unwrap_or_default();
        let by_actions = pulls.iter().filter(|pull| pull.is_by_a_job);
        if let Some(pull) = by_actions.max_by_key(|pull| pull.created_at) {
            return opener(cx, pull);
        }
    }
    Ok(delivered)
}

fn was_refused(
    cx: &JobContext<'_>,
    run: &Run,
    operation: Option<&Operation>,
    refusals: &[Refusal],
) -> Asked<bool> {
    let jobs = cx.facts.ask(JobsOf(run.id))?.unwrap_or_default();
    let is_its_job =
        |job: &&RunJob| operation.is_some_and(|operation| operation.step.job.matches(&job.name));
    let is_named = jobs.iter().any(|job| is_its_job(&job));
    let candidates = jobs
        .iter()
        .filter(|job| job.conclusion != Conclusion::Skipped && (!is_named || is_its_job(job)));
    let mut candidates: Vec<&RunJob> = candidates.collect();
    candidates.sort_by_key(|job| job.conclusion != Conclusion::Failure);
    // Any step may be refused a scope, so that refusal counts only against the step that failed.
    let step_failed = operation.is_some_and(|operation| {
        matching(&jobs, &operation.step).any(|step| step.conclusion == Conclusion::Failure)
    });
    let counts = |refusal: &Refusal| {
        refusals.contains(refusal) && (*refusal != Refusal::Scope || step_failed)
    };
    let found =
        together(candidates.iter().take(LOGS_OPENED).map(|job| cx.facts.ask(RefusalsIn(job.id))))?;
    Ok(found.iter().flatten().any(|found| found.iter().any(counts)))
}
