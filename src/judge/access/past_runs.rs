//! The `last-run` evidence: what recent runs show of a permission or a setting.

use crate::evidence::log::{AnnotationsOf, JobLog, Refusal};
use crate::evidence::pulls::Pulls;
use crate::evidence::runs::{JobsOf, Selection};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::judge::runs::attribution::{delivering_runs, opener};
use crate::judge::runs::list::{self, RunSource};
use crate::judge::runs::outcome::matching;
use crate::judge::runs::steps::{self, Leg};
use crate::manifest::Landing;
use crate::model::{Check, Conclusion, Run, Status, Via};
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
    as_of(cx, unknown, worked, Via::LastRun, &run.html_url)
}

/// The same, for what a run showed in other words.
pub fn as_of(
    cx: &JobContext<'_>,
    unknown: Check,
    worked: String,
    via: Via,
    link: &Option<String>,
) -> Check {
    if cx.input.strict {
        return Check {
            message: format!("{worked}, but --strict does not accept a past run"),
            ..unknown
        };
    }
    Check { status: Status::Ok, message: worked, fix: None, ..unknown }.via(via).link(link.clone())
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
        Ok(match was_refused(source, run, operation, refusals)? {
            Some(true) => Some(Shown::Refused(Run::clone(run))),
            Some(false) => None,
            None => Some(Shown::Nothing),
        })
    });
    let later = together(suspects)?.into_iter().flatten();
    let refused = later.min_by_key(|shown| matches!(shown, Shown::Nothing));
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

/// `None` where the run may have been refused, and what would show it cannot be read.
fn was_refused(
    source: RunSource<'_>,
    run: &Run,
    operation: Option<&Operation>,
    refusals: &[Refusal],
) -> Asked<Option<bool>> {
    let Ok(jobs) = source.facts.ask(JobsOf(run.id))? else { return Ok(None) };
    let mut legs = steps::legs(&source.workflow.plan, &jobs);
    let is_its_job = |leg: &Leg<'_>| operation.is_some_and(|it| it.step.job.matches(&leg.job.name));
    let is_named = legs.iter().any(is_its_job);
    legs.retain(|leg| leg.has_run() && (!is_named || is_its_job(leg)));
    legs.sort_by_key(|leg| leg.job.conclusion != Conclusion::Failure);
    // Any step may be refused a scope, so that refusal counts only against the step that failed.
    let step_failed = operation.is_some_and(|operation| {
        matching(&jobs, &operation.step).any(|step| step.conclusion == Conclusion::Failure)
    });
    let counts = |refusal: Refusal| {
        refusals.contains(&refusal) && (refusal != Refusal::Scope || step_failed)
    };
    let answers = together(legs.iter().take(LOGS_OPENED).map(|leg| {
        let (log, annotated) = (leg.log(source.facts), source.facts.ask(AnnotationsOf(leg.job.id)));
        let (log, annotated) = (log?, annotated?.ok());
        let mut troubles: Vec<_> = annotated.iter().flat_map(|it| it.troubles.clone()).collect();
        let is_known = match log.as_deref() {
            Ok(JobLog::Read(log)) => {
                let seen = log.steps.iter().chain([&log.outside]).flat_map(|step| &step.seen);
                troubles.extend(seen.map(|seen| seen.trouble));
                true
            }
            Ok(JobLog::Unavailable(_)) => !step_failed,
            Err(_) => false,
        };
        let is_refused = troubles.iter().filter_map(|trouble| trouble.refusal).any(counts);
        Ok((is_refused || is_known).then_some(is_refused))
    }))?;
    let is_refused = answers.contains(&Some(true));
    Ok((is_refused || !answers.contains(&None)).then_some(is_refused))
}
