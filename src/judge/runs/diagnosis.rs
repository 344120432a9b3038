//! Explains a job that stopped delivering: what its runs did since, and where delivery stopped.

use super::attribution::proposal;
use super::lapse::{Kind, Lapse};
use super::list::{self, RunHistory, RunSource};
use super::work::{self, Reading};
use crate::evidence::Asked;
use crate::evidence::pulls::Pulls;
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::manifest::Landing;
use crate::model::{Conclusion, JobReport, Run, Status, Stop};
use crate::schedule::{Time, after};
use crate::text::words;
use crate::workflow::plan::Opens;

pub fn tell(cx: &JobContext<'_>, outputs: &[OutputState], report: &mut JobReport) -> Asked<()> {
    let failed = outputs.iter().filter(|state| state.has_failed());
    let Some(state) =
        failed.min_by_key(|state| state.checks.first().and_then(|check| check.deadline))
    else {
        return Ok(());
    };
    let is_stale = state.checks.iter().any(|check| check.status == Status::Stale);
    let waiting = state
        .output
        .as_deref()
        .map(|output| proposal(cx, Pulls::Open, output, |_| true))
        .transpose();
    let is_a_site = |state: &OutputState| {
        state.output.as_ref().is_some_and(|output| output.spec.landing == Landing::Deployment)
    };
    let fresh_source = outputs
        .iter()
        .filter(|other| other.is_sound && !is_a_site(other))
        .find_map(|other| other.output.as_ref());
    // An output that follows another is stale only if that one has changed.
    let handed_on = state
        .output
        .as_deref()
        .filter(|_| is_stale && is_a_site(state) && state.last_change().is_some());
    let followed = handed_on.and_then(|output| Some((output.follows.as_deref()?, output)));
    let later_stop = match (
        waiting?.and_then(|found| found.ok().flatten()),
        fresh_source.filter(|_| is_a_site(state) && is_stale),
    ) {
        (Some(pull), _) => {
            let sentence = format!(
                "produced, but waiting in pull request {} since {}",
                pull.number,
                words::day(pull.created_at)
            );
            Some((Stop::PullRequestWaiting, sentence, pull.link))
        }
        (None, _) if let Some((followed, output)) = followed => {
            let [first, second] = [followed, output].map(|it| it.describe(&it.subject));
            Some((
                Stop::NotDeployed,
                format!("not deployed: {first} has changed, but {second} has not"),
                None,
            ))
        }
        (None, Some(fresh)) => Some((
            Stop::NotDeployed,
            format!("{} is fresh, but was not deployed", fresh.describe(&fresh.subject)),
            None,
        )),
        (None, None) => None,
    };
    if let (true, Some((source, schedule))) = (is_stale, list::of_job(cx)) {
        let changed = state.last_change().map(|time| {
            state.made.last().map_or(time, |(first, last)| after(time, *last - *first))
        });
        let since = changed.unwrap_or_else(|| after(cx.input.now, -cx.input.retention));
        if let Ok(log) = source.search(since, |log| Ok(log.is_confirmed))? {
            let overdue_from = schedule.fresh_from(cx.input.now, cx.job.grace);
            of_runs(cx, source, &log, since, overdue_from, later_stop.is_none(), report)?;
        }
    }

    if let Some((stop, sentence, link)) = later_stop {
        report.story.push(sentence);
        (report.stopped, report.link) = (Some(stop), link.or(report.link.take()));
    }
    Ok(())
}

fn of_runs(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    log: &RunHistory,
    since: Time,
    overdue_from: Time,
    were_idle: bool,
    report: &mut JobReport,
) -> Asked<()> {
    let meanwhile: Vec<&Run> =
        log.scheduled_and_ended().filter(|run| run.created_at > since).collect();
    let green = meanwhile.iter().filter(|run| run.is_green()).count();
    let were = |number: usize| {
        format!(
            "{} {}",
            words::count(number, "scheduled run"),
            if number == 1 { "was" } else { "were" }
        )
    };
    let idle = if were_idle { " and changed nothing" } else { "" };
    let at_least = if log.is_confirmed { "" } else { "at least " };
    report.green_runs_since_change = Some(green);
    report.story.extend(match (green, meanwhile.len() - green) {
        (0, 0) => log.is_confirmed.then(|| "no scheduled run has ended meanwhile".to_owned()),
        (0, red) => Some(format!("{at_least}{} not green", were(red))),
        (green, 0) => Some(format!("{at_least}{} green{idle}", were(green))),
        (green, red) => {
            Some(format!("{at_least}{} green{idle}; {red} more did not succeed", were(green)))
        }
    });
    let Some(last) = meanwhile.first().filter(|run| run.created_at >= overdue_from) else {
        report.stopped = log.is_confirmed.then_some(Stop::NeverStarted);
        return Ok(());
    };
    report.link = last.html_url.clone();
    // The checks of `workflow-runs` and `run-work` say the rest.
    let lapses = work::of_run(source, cx.job, last, Reading::Tolerated)?.unwrap_or_default().lapses;
    let undone =
        |lapse: &&Lapse| !lapse.is_partial && !matches!(lapse.kind, Kind::Hint | Kind::Said);
    report.stopped =
        Some(match lapses.iter().filter(undone).min_by_key(|it| it.kind != Kind::Failed) {
            _ if last.conclusion == Conclusion::Skipped => Stop::Skipped,
            _ if !source.succeeded(last)? => Stop::Failed,
            Some(lapse) => match lapse.kind {
                // Work that waits for a change is skipped whenever there is none.
                Kind::Skipped(Opens::OnData) if !cx.job.outputs.is_empty() => Stop::RanIdle,
                Kind::Skipped(_) => Stop::Skipped,
                _ => Stop::Failed,
            },
            None => Stop::RanIdle,
        });
    Ok(())
}
