//! Which run made an output's last change, and which pull request holds work that has not landed.

use chrono::TimeDelta;

use super::list::{self, RunSource};
use crate::evidence::pulls::{FilesOf, Pull, Pulls};
use crate::evidence::runs::Selection;
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::manifest::Landing;
use crate::manifest::Output;
use crate::model::{Check, Event, Fact, Rule, Run, Status, Via};
use crate::schedule::{Cadence, Time, after};
use crate::text::words;
use crate::workflow::{Delivery, ShownName, Workflow};

/// A deployment or an automatic merge lands a little after its run has ended: at most this long.
const LANDING_DELAY: TimeDelta = TimeDelta::minutes(30);
/// GitHub may update a run long after it ends, so `updated_at` is capped at this length.
const LONGEST_RUN: TimeDelta = TimeDelta::hours(24);
/// How many pull requests have their files read, and how many outputs have their run looked for.
const LOOKUPS: usize = 5;

/// Whether `run` was under way at some moment from `first` to `last`, or had ended `delay` before.
pub fn overlaps(run: &Run, (first, last): (Time, Time), delay: TimeDelta) -> bool {
    let start = run.run_started_at.unwrap_or(run.created_at);
    let longest = after(start, LONGEST_RUN);
    let end = match run.has_ended() {
        true => run.updated_at.unwrap_or(start).clamp(start, longest),
        false => longest,
    };
    // People often push several times in a row, so a change after a push's run is likely theirs.
    let delay = if run.event == Event::Push { TimeDelta::zero() } else { delay };
    // GitHub shows only the last attempt's times, so an earlier one is taken to be as long.
    let first_end = after(run.created_at, end - start);
    [(start, end), (run.created_at, first_end)]
        .iter()
        .any(|(start, end)| *start <= last && first <= after(*end, delay))
}

/// On a frequent schedule, a long delay would cover every moment.
pub fn landing_delay(schedule: &Cadence) -> TimeDelta {
    LANDING_DELAY.min(schedule.period() / 12)
}

/// The run under way at `moment`: a scheduled one if there is one, and a green one before a red one.
fn run_at(cx: &JobContext<'_>, moment: (Time, Time)) -> Asked<Fact<Option<Run>>> {
    let Some((source, schedule)) = list::of_job(cx) else { return Ok(Ok(None)) };
    let delay = landing_delay(schedule);
    // A run started by a push begins after the commit, so it is never picked for that commit.
    let pick = |runs: &[Run]| {
        let under_way =
            runs.iter().filter(|run| overlaps(run, moment, delay) && !run.event.is_pull_request());
        under_way.max_by_key(|run| (run.is_scheduled(), run.is_green())).cloned()
    };
    match source.list(Selection::Latest)? {
        Ok(latest) if pick(&latest.runs).is_none() && !latest.reaches(moment.0) => {
            Ok(source.list(Selection::Before(moment.1))?.map(|earlier| pick(&earlier.runs)))
        }
        latest => Ok(latest.map(|latest| pick(&latest.runs))),
    }
}

fn maker(cx: &JobContext<'_>, state: &OutputState) -> Asked<Fact<Option<Run>>> {
    // A plain date could match a person's commit on the day of a run, so use it only if there is no
    // other clock.
    let is_exact = |(first, last): &&(Time, Time)| first == last || state.made.len() == 1;
    for moment in state.made.iter().filter(is_exact) {
        match run_at(cx, *moment)? {
            Ok(None) => {}
            found => return Ok(found),
        }
    }
    Ok(Ok(None))
}

/// The newest few healthy outputs, one for each change.
fn freshest(outputs: &[OutputState]) -> Vec<(&OutputState, &Output)> {
    let sound = outputs.iter().filter(|state| state.is_sound);
    let mut sound: Vec<(&OutputState, &Output)> =
        sound.filter_map(|state| Some((state, state.output.as_deref()?))).collect();
    sound.sort_by_key(|(state, _)| std::cmp::Reverse(&state.made));
    sound.dedup_by_key(|(state, _)| &state.made);
    sound.truncate(LOOKUPS);
    sound
}

/// Successful runs that delivered a declared output which is still fresh, or opened a pull request with it.
pub fn delivering_runs(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
) -> Asked<Vec<(Run, Landing)>> {
    let direct = freshest(outputs).into_iter().map(|(state, output)| {
        Ok(maker(cx, state)?.ok().flatten().map(|run| (run, output.spec.landing)))
    });
    let mut found: Vec<(Run, Landing)> = together(direct)?.into_iter().flatten().collect();
    if opens_pull_requests(source.workflow) {
        for state in outputs.iter().take(LOOKUPS) {
            let Some(output) = state.output.as_deref() else { continue };
            let is_fresh = |pull: &Pull| {
                let deadline = cx.job.deadline(output, cx.cadence(), pull.created_at);
                deadline.is_some_and(|deadline| cx.input.now <= deadline)
            };
            let counts = |pull: &Pull| is_fresh(pull) || (state.is_sound && landed(pull, state));
            if let Ok(Some(pull)) = proposal(cx, Pulls::All, output, counts)? {
                found.extend(opener(cx, &pull)?.map(|run| (run, Landing::PullRequest)));
            }
        }
    }
    let succeeded = together(found.iter().map(|(run, _)| source.succeeded(run)))?;
    let mut found: Vec<(Run, Landing)> =
        found.into_iter().zip(succeeded).filter(|(_, ok)| *ok).map(|(found, _)| found).collect();
    found.sort_by_key(|(run, _)| std::cmp::Reverse(run.created_at));
    Ok(found)
}

pub fn opener(cx: &JobContext<'_>, pull: &Pull) -> Asked<Option<Run>> {
    Ok(run_at(cx, (pull.created_at, pull.created_at))?.ok().flatten())
}

pub fn opens_pull_requests(workflow: &Workflow) -> bool {
    workflow
        .summary
        .deliveries
        .iter()
        .any(|delivery| matches!(delivery, Delivery::PullRequest { .. }))
}

/// Whether the job may have opened `pull`: a bot did, or it comes from the workflow's branch.
pub fn may_have_opened(workflow: Option<&Workflow>, pull: &Pull) -> bool {
    let deliveries = workflow.iter().flat_map(|workflow| &workflow.summary.deliveries);
    let mut heads = deliveries.filter_map(|delivery| match delivery {
        Delivery::PullRequest { head, .. } => Some(head),
        _ => None,
    });
    let is_its_branch = |head: &Option<String>| {
        head.as_ref().is_none_or(|head| ShownName(head.clone()).matches(&pull.branch))
    };
    pull.is_by_a_job || heads.any(is_its_branch)
}

/// Whether merging `pull` can have made the output's last change. A true merge keeps the date of
/// the branch's commit, which is a little older than the pull request.
fn landed(pull: &Pull, state: &OutputState) -> bool {
    let span = pull
        .merged_at
        .map(|merged| after(pull.created_at, -LANDING_DELAY)..=after(merged, LANDING_DELAY));
    span.zip(state.made.first()).is_some_and(|(span, (changed, _))| span.contains(changed))
}

/// The newest pull request of the job's that `counts` and changes a `path` output.
pub fn proposal(
    cx: &JobContext<'_>,
    which: Pulls,
    output: &Output,
    counts: impl Fn(&Pull) -> bool,
) -> Asked<Fact<Option<Pull>>> {
    if output.spec.landing != Landing::Commit {
        return Ok(Ok(None));
    }
    let pulls = match cx.facts.ask(which)? {
        Ok(pulls) => pulls,
        Err(unknown) => return Ok(Err(unknown)),
    };
    let candidates = pulls.iter().filter(|pull| may_have_opened(cx.workflow, pull) && counts(pull));
    let mut doubt = None;
    for pull in candidates.take(LOOKUPS) {
        match cx.facts.ask(FilesOf(pull.number))? {
            Ok(files) if files.iter().any(|file| output.has_member(file)) => {
                return Ok(Ok(Some(pull.clone())));
            }
            files => doubt = doubt.or(files.err()),
        }
    }
    Ok(doubt.map_or(Ok(None), Err))
}

/// A warning for each output that is fresh although no scheduled run made its last change.
pub fn unscheduled_changes(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    outputs: &[OutputState],
) -> Asked<Vec<Check>> {
    let kept_since = after(cx.input.now, -cx.input.retention);
    // The time at which a site or a disk was written does not identify a run.
    let can_be_traced = |(state, output): &(&OutputState, &Output)| {
        !matches!(output.spec.landing, Landing::Deployment | Landing::Disk)
            && !output.counts_anyone
            && state.made.first().is_some_and(|(first, _)| *first > kept_since)
    };
    let warnings = freshest(outputs).into_iter().filter(can_be_traced).map(|(state, output)| {
        let origin = match maker(cx, state)? {
            Ok(None) => "no run was under way".to_owned(),
            Ok(Some(run)) if !run.is_scheduled() => format!("a `{}` run was under way", run.event),
            _ => return Ok(None),
        };
        if opens_pull_requests(source.workflow)
            && !matches!(proposal(cx, Pulls::All, output, |pull| landed(pull, state))?, Ok(None))
        {
            return Ok(None);
        }
        let when = state.made.first().map(|(first, _)| words::minute(*first)).unwrap_or_default();
        let name = output.describe(&output.subject);
        let message =
            format!("{name} is fresh, but no scheduled run produced it: at {when}, {origin}");
        let fix =
            "set `author` or `timestamp` so that only the job counts, or `changed_by = \"anyone\"`";
        let check = Check::new(Rule::WorkflowRuns, Status::Warning, &output.subject, message);
        Ok(Some(check.via(Via::Api).at(&output.at).fix(fix)))
    });
    Ok(together(warnings)?.into_iter().flatten().collect())
}
