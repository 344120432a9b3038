//! Why the last scheduled run was not green, or why none has started.

use chrono::TimeDelta;

use super::lapse::{Kind, Lapse};
use super::list::{RunHistory, RunSource};
use super::steps::{self, Leg};
use super::work::{self, Reading};
use crate::evidence::log::{AnnotationsOf, JobLog, Speaker, Trouble};
use crate::evidence::runs::{FailedStarts, JobsOf};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::model::{Check, Conclusion, Progress, Rule, Run, Status, Via};
use crate::schedule::Time;
use crate::text::words;

/// How many of a run's failed jobs are read.
const JOBS_OPENED: usize = 2;
/// GitHub stops a job on its own runners after six hours.
const DEFAULT_TIME_LIMIT: TimeDelta = TimeDelta::minutes(6 * 60 - 1);
/// It cancels a job that has waited a day for a runner.
const QUEUE_LIMIT: TimeDelta = TimeDelta::hours(23);

/// Warnings that become causes once the job fails. A run since `from` is a recent one.
pub fn judge(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    history: &RunHistory,
    from: Time,
) -> Asked<Vec<Check>> {
    let name = source.workflow.file_name();
    let cause = |message: String, fix: &str, link: &Option<String>| {
        let check = Check::new(Rule::RunWork, Status::Warning, name, message).via(Via::Api);
        Check { cause: true, ..check.fix(fix).link(link.clone()) }
    };
    let last = history.scheduled_and_ended().next().filter(|run| run.created_at >= from);
    if last.is_some_and(Run::is_green) {
        return Ok(Vec::new());
    }
    let mut checks = Vec::new();
    // Runs behind it in its group wait, and each is cancelled by the next.
    let is_stuck = |run: &&Run| {
        !run.has_ended()
            && (run.created_at < from || last.is_some_and(|it| it.created_at > run.created_at))
    };
    let is_blocked = last.is_none_or(|last| last.conclusion == Conclusion::Cancelled);
    if let Some(run) = history.runs.iter().rfind(is_stuck).filter(|_| is_blocked) {
        let (state, fix) = match run.status {
            Progress::Queued => {
                ("still waits for a runner", "check `runs-on`, and that such a runner is online")
            }
            Progress::Waiting => ("still waits for an approval", "approve or cancel that run"),
            Progress::Other => ("has hung", "cancel that run, and set `timeout-minutes`"),
        };
        let blocks = if last.is_some() {
            ", and blocks the later runs of its `concurrency` group"
        } else {
            ""
        };
        let message =
            format!("the run of {name} of {} {state}{blocks}", words::day(run.created_at));
        checks.push(cause(message, fix, &run.html_url));
    }
    let Some(last) = last else {
        let is_silent = history.scheduled().all(|run| run.created_at < from);
        let failed = if is_silent { failed_start(cx, from)? } else { None };
        checks.extend(failed.map(|run| {
            let message = format!(
                "a scheduled run failed at startup on {}, and GitHub filed it under no workflow of this repository",
                words::day(run.created_at)
            );
            cause(message, "open that run: the reason is often billing, or an action that is not allowed", &run.html_url)
        }));
        return Ok(checks);
    };
    let lapses = match &last.conclusion {
        Conclusion::Skipped => work::of_run(source, cx.job, last, Reading::None)?
            .map(|logs| logs.lapses)
            .unwrap_or_default(),
        _ if source.succeeded(last)? => Vec::new(),
        _ => of_red_run(source, last)?,
    };
    checks.extend(lapses.first().map(|lapse| {
        lapse.check(Status::Warning, format!("in the last scheduled run of {name}, {}", lapse.what))
    }));
    Ok(checks)
}

/// A run that could not start may be filed under a workflow that is no file.
fn failed_start(cx: &JobContext<'_>, from: Time) -> Asked<Option<Run>> {
    let is_stray = |run: &&Run| {
        let is_its = |path: &String| cx.input.all_workflows().iter().any(|it| it.path == *path);
        (from..=cx.input.now).contains(&run.created_at) && !run.path.as_ref().is_some_and(is_its)
    };
    Ok(cx.facts.ask(FailedStarts)?.ok().and_then(|runs| runs.iter().find(is_stray).cloned()))
}

fn of_red_run(source: RunSource<'_>, run: &Run) -> Asked<Vec<Lapse>> {
    let jobs = source.facts.ask(JobsOf(run.id))?.unwrap_or_default();
    let legs = steps::legs(&source.workflow.plan, &jobs);
    let mut red: Vec<&Leg<'_>> =
        legs.iter().filter(|leg| leg.job.conclusion.went_wrong()).collect();
    // One leg's failure cancels the others.
    red.sort_by_key(|leg| leg.job.conclusion == Conclusion::Cancelled);
    let read = red.into_iter().take(JOBS_OPENED).map(|leg| of_red_job(source, leg));
    Ok(together(read)?.into_iter().flatten().collect())
}

fn of_red_job(source: RunSource<'_>, leg: &Leg<'_>) -> Asked<Option<Lapse>> {
    let step = leg.ran().enumerate().find(|(_, step)| step.shown.conclusion.went_wrong());
    let log = step.map(|_| leg.log(source.facts)).transpose();
    let annotated = source.facts.ask(AnnotationsOf(leg.job.id))?.ok();
    let annotated = annotated.iter().flat_map(|it| it.troubles.iter().copied());
    let log = log?;
    let logged: Option<Vec<&Trouble>> = match (log.as_ref().map(|log| log.as_deref()), step) {
        (Some(Ok(JobLog::Read(log))), Some((place, _))) => {
            let seen = log.steps.get(place).into_iter().flat_map(|step| &step.seen);
            let by_runner =
                log.outside.seen.iter().filter(|it| it.trouble.speaker == Speaker::Runner);
            Some(seen.chain(by_runner).map(|seen| seen.trouble).collect())
        }
        _ => None,
    };
    let step = step.map(|(_, step)| step);
    let is_test = step.and_then(|step| step.planned).is_some_and(|(_, step)| step.is_test);
    // Annotations come from any step. With a log, only the runner's own add anything.
    let annotated = annotated.filter(|it| it.speaker == Speaker::Runner || logged.is_none());
    let all = annotated
        .map(|it| (it, Via::Api))
        .chain(logged.iter().flatten().map(|it| (*it, Via::RunLog)));
    let all =
        all.filter(|(it, _)| !it.is_empty_upload() && (it.speaker == Speaker::Runner || !is_test));
    let job = format!("the job `{}`", leg.job.name);
    let length = leg.job.length().filter(|_| leg.job.conclusion == Conclusion::Cancelled);
    let (what, fix, via) = match (all.min_by_key(|(trouble, _)| trouble.rank()), step) {
        (Some((it, via)), Some(step)) if it.speaker != Speaker::Runner => {
            (format!("{} {}", step.describe(), it.words), it.fix, via)
        }
        (Some((it, via)), _) => (format!("{job} {}", it.words), it.fix, via),
        (None, None) if length >= Some(QUEUE_LIMIT) => (
            format!("{job} got no runner for a day"),
            "check `runs-on`, and that such a runner is online",
            Via::Api,
        ),
        (None, Some(_)) if length >= Some(DEFAULT_TIME_LIMIT) => (
            format!("{job} was stopped after six hours or more"),
            "find what hangs, and set `timeout-minutes`",
            Via::Api,
        ),
        (None, _) => return Ok(None),
    };
    let at =
        step.and_then(|step| Some(&step.planned?.1.at)).or(leg.planned.map(|(_, job)| &job.at));
    Ok(Some(Lapse {
        fix: Some(fix.to_owned()),
        at: at.cloned(),
        link: leg.link(step),
        via,
        ..Lapse::new(Kind::Failed, (None, None), &leg.job.name, what)
    }))
}
