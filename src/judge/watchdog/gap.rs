//! `watchdog-gap`: did the watchdog go silent itself, and does it run often enough?

use chrono::TimeDelta;

use crate::evidence::repository::RepositoryInfo;
use crate::evidence::{Asked, Facts};
use crate::judge::runs::list::RunSource;
use crate::judge::{CheckInput, workflow_state};
use crate::model::{Check, Conclusion, Rule, Run, Status, Via};
use crate::schedule::{Cadence, Time};
use crate::text::words;
use crate::workflow::Workflow;

pub fn judge(input: &CheckInput<'_>, facts: &Facts) -> Asked<Vec<Check>> {
    let scheduled = || input.all_workflows().iter().filter(|workflow| workflow.is_scheduled());
    let is_running = |workflow: &&Workflow| {
        input.running.as_ref().is_some_and(|running| running.workflow == workflow.path)
    };
    let own = scheduled().filter(|workflow| input.is_watchdog(workflow)).max_by_key(is_running);
    let own = own.and_then(|workflow| Some((workflow, workflow.cadence()?)));
    let tightest = tightest_allowance(input);

    let mut checks = Vec::new();
    // A narrowed run adds its line too, so it must tell of the gap that the line ends.
    if let Some(times) = &input.logbook {
        checks.extend(by_logbook(input, times, own.as_ref().map(|(_, cadence)| cadence), tightest));
    }
    let Some((workflow, cadence)) = own.filter(|_| !input.is_narrowed()) else { return Ok(checks) };
    let name = workflow.file_name();
    // Where a job has a workflow, that job's `workflow-state` already warns of an idle repository.
    let has_no_watched_workflow = input.manifest.jobs.iter().all(|job| job.workflow.is_none());
    let state = has_no_watched_workflow.then(|| workflow_state::on_github(input, facts, workflow));
    if checks.is_empty() {
        checks.extend(by_runs(input, RunSource { facts, workflow, now: input.now }, &cadence)?);
    }
    match state.transpose()? {
        Some(check) if check.status == Status::Unverifiable => {
            checks.extend(unanswered(input, facts, check)?)
        }
        state => checks.extend(state.filter(|check| check.notify)),
    }
    if let Some((allowance, job)) = tightest.filter(|(allowance, _)| cadence.period() > *allowance)
    {
        let message = format!(
            "{name} runs {}, but {job} turns stale after {}",
            cadence.describe(),
            words::span(allowance)
        );
        let check =
            Check::new(Rule::WatchdogGap, Status::Warning, "frequency", message).via(Via::Workflow);
        checks.push(
            workflow
                .summary
                .scheduled_at
                .iter()
                .fold(check, Check::at)
                .fix("run the watchdog more often"),
        );
    }
    Ok(checks)
}

/// An unknown about the watchdog does not affect any job, and is not reported without GitHub
/// access.
fn unanswered(input: &CheckInput<'_>, facts: &Facts, unknown: Check) -> Asked<Option<Check>> {
    let is_news = input.running.is_some() || facts.ask(RepositoryInfo)?.is_ok();
    Ok(is_news.then_some(Check { status: Status::Warning, unanswered: true, ..unknown }))
}

/// The shortest time in which a job can turn stale, and that job's name.
fn tightest_allowance<'a>(input: &CheckInput<'a>) -> Option<(TimeDelta, &'a str)> {
    let allowances = input.manifest.jobs.iter().filter_map(|job| {
        let cadence = input.cadence_of(job);
        let allowance = |tolerance: Option<TimeDelta>, grace: Option<TimeDelta>| {
            tolerance
                .or(job.tolerance)
                .or_else(|| Some(cadence.as_ref()?.allowance(grace.or(job.grace))))
        };
        let of_outputs =
            job.outputs.iter().filter_map(|output| allowance(output.tolerance, output.grace)).min();
        Some((of_outputs.or_else(|| allowance(None, None))?, job.name.as_str()))
    });
    allowances.min()
}

fn gap(input: &CheckInput<'_>, previous: Time, is_too_long: bool) -> Check {
    let (status, message) = match is_too_long {
        true => (
            Status::Warning,
            format!(
                "the watchdog was silent for {}, from {}",
                words::span(input.now - previous),
                words::day(previous)
            ),
        ),
        false => (Status::Ok, format!("the watchdog last ran on {}", words::day(previous))),
    };
    let fix = "check that its schedule is enabled, and set FRESHDOG_HEARTBEAT_URL to hear of the next gap at once";
    let check = Check::new(Rule::WatchdogGap, status, "gap", message);
    Check {
        last_change: Some(previous),
        fix: is_too_long.then(|| fix.to_owned()),
        notify: is_too_long,
        ..check
    }
}

/// A first run has no gap.
fn by_runs(
    input: &CheckInput<'_>,
    source: RunSource<'_>,
    cadence: &Cadence,
) -> Asked<Option<Check>> {
    let own_id = input.running.as_ref().and_then(|running| running.run_id);
    // A red run looked at the jobs too; a cancelled one may never have started.
    let looked = |run: &&Run| {
        Some(run.id) != own_id
            && run.created_at <= input.now
            && (run.is_green() || run.conclusion == Conclusion::Failure)
    };
    let from = cadence.fresh_from(input.now, None);
    let has_no_gap =
        |runs: &[Run]| runs.iter().find(looked).is_none_or(|run| run.created_at >= from);
    Ok(match source.search(from, |log| Ok(has_no_gap(&log.runs)))? {
        Ok(log) => log
            .runs
            .iter()
            .find(looked)
            .map(|run| gap(input, run.created_at, run.created_at < from).via(Via::Api)),
        Err(why) => {
            let unknown =
                why.check(Rule::WatchdogGap, "gap", "whether the watchdog has been running");
            unanswered(input, source.facts, unknown)?
        }
    })
}

fn by_logbook(
    input: &CheckInput<'_>,
    times: &[Time],
    cadence: Option<&Cadence>,
    tightest: Option<(TimeDelta, &str)>,
) -> Option<Check> {
    let earlier: Vec<Time> = times.iter().copied().filter(|time| *time <= input.now).collect();
    let previous = *earlier.last()?;
    let mut gaps: Vec<TimeDelta> =
        earlier.iter().zip(earlier.iter().skip(1)).map(|(one, next)| *next - *one).collect();
    gaps.sort();
    // Without a cron, a gap is a pause that is much longer than usual, or long enough to hide an
    // outage.
    let unusual = gaps
        .get(gaps.len() / 2)
        .filter(|_| gaps.len() >= 2)
        .map(|usual| (*usual * 3).max(*usual + TimeDelta::hours(18)));
    let is_too_long = match cadence {
        Some(cadence) => input.now > cadence.deadline(previous, None),
        None => unusual
            .into_iter()
            .chain(tightest.map(|(allowance, _)| allowance))
            .any(|limit| input.now - previous > limit),
    };
    Some(gap(input, previous, is_too_long).via(Via::Logbook))
}
