//! `run-work`: did the recent scheduled runs do their work?

use chrono::TimeDelta;

use super::lapse::{Kind, Lapse};
use super::list::{self, RunSource};
use super::standing::{self, Standing, Verdict};
use super::work::{self, Reading};
use super::{ending, last_success};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::model::{Check, Fact, Rule, Run, Status, Unknown, Via};
use crate::text::words;
use crate::workflow::plan::Opens;

/// How many of one run's lapses are followed into earlier runs and told.
const LAPSE_LIMIT: usize = 3;

/// The work of the last green scheduled run.
pub struct Work {
    pub standings: Vec<Standing>,
    /// Lapses that are not followed into earlier runs.
    lesser: Vec<Lapse>,
    /// Why its log cannot be had.
    unavailable: Option<&'static str>,
    /// Why its log was not read this time.
    pub doubt: Option<Unknown>,
    reading: Reading,
}

/// `outputs` are the states of the outputs that the job declares.
pub fn assess(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    run: &Run,
    outputs: &[OutputState],
) -> Asked<Fact<Work>> {
    let delivers = outputs.iter().any(|state| state.is_sound);
    let has_stopped = outputs.iter().any(OutputState::has_failed);
    let delivered =
        |state: &OutputState| state.made.first().is_some_and(|it| it.0 >= run.created_at);
    let reading = match cx.input.spares_logs || outputs.iter().any(delivered) {
        true if !has_stopped => Reading::Tolerated,
        _ => Reading::All,
    };
    let mut logs = match work::of_run(source, cx.job, run, reading)? {
        Ok(logs) => logs,
        Err(why) => return Ok(Err(why)),
    };
    let earlier = match cx.input.spares_logs || delivers {
        true => Vec::new(),
        false => work::when_it_last_ran(source, cx.job, run, &mut logs)?,
    };
    let lapses = logs.lapses.into_iter().map(|lapse| (run.clone(), lapse)).chain(earlier);
    // Where an output shows how the job does, earlier runs only say whether words are new.
    let (mut followed, lesser): (Vec<_>, Vec<_>) =
        lapses.partition(|(_, lapse)| match lapse.kind {
            Kind::Hint => false,
            Kind::Said => true,
            Kind::Skipped(Opens::OnData | Opens::Sometimes) => outputs.is_empty(),
            Kind::Skipped(_) | Kind::Failed => !delivers && !lapse.is_partial,
        });
    let lesser = lesser.into_iter().map(|(_, lapse)| lapse).collect();
    followed.sort_by_key(|(_, lapse)| (lapse.is_partial, lapse.kind == Kind::Said));
    let cadence = cx.cadence().filter(|_| outputs.is_empty()).or(cx.schedule.as_ref());
    let standings = followed.into_iter().take(LAPSE_LIMIT).zip(cadence.into_iter().cycle());
    let standings = together(standings.map(|((run, lapse), cadence)| {
        let from = standing::due_from(cx, cadence, lapse.kind);
        standing::of_lapse(cx, source, &run, lapse, from)
    }))?;
    Ok(Ok(Work { standings, lesser, unavailable: logs.unavailable, doubt: logs.doubt, reading }))
}

impl Standing {
    pub fn is_overdue(&self) -> bool {
        self.verdict == Verdict::Overdue && !self.lapse.is_partial
    }
}

/// The checks, and a note on a log that could not be had.
pub fn judge(
    cx: &JobContext<'_>,
    states: Asked<&[OutputState]>,
) -> Asked<(Vec<Check>, Option<String>)> {
    let Some((source, schedule)) = list::of_job(cx) else { return Ok((Vec::new(), None)) };
    let from = schedule.fresh_from(cx.input.now, cx.job.grace);
    // `workflow-runs` tells of a list that cannot be read.
    let Ok(search) = last_success::find(source, from)? else { return Ok((Vec::new(), None)) };
    let states = states?;
    let outputs = if cx.job.outputs.is_empty() { &[] } else { states };
    let (delivers, has_stopped) =
        (outputs.iter().any(|state| state.is_sound), states.iter().any(OutputState::has_failed));
    let mut checks = ending::judge(cx, source, &search.log, from)?;
    let is_last =
        |run: &Run| search.log.scheduled_and_ended().next().is_some_and(|it| it.id == run.id);
    let run = search.last_good.as_ref().filter(|run| run.created_at >= from || is_last(run));
    let Some(run) = run.filter(|_| !(cx.input.spares_logs && delivers && !has_stopped)) else {
        return Ok((checks, None));
    };
    let name = source.workflow.file_name();
    // Without outputs, `output-age` has this unknown already.
    let unknown = |why: &Unknown| {
        let check = why.check(Rule::RunWork, name, &format!("whether {name} does its work"));
        let is_news = !delivers && !has_stopped && (!outputs.is_empty() || states.is_empty());
        is_news.then(|| check.link(run.html_url.clone()))
    };
    let work = match assess(cx, source, run, outputs)? {
        Ok(work) => work,
        Err(why) => return Ok((checks.into_iter().chain(unknown(&why)).collect(), None)),
    };
    let before = checks.len();
    checks.extend(work.doubt.as_ref().and_then(unknown));
    for standing in &work.standings {
        checks.extend(match &standing.verdict {
            Verdict::Unknown(why) => {
                unknown(why).or_else(|| of_standing(cx, name, standing, delivers))
            }
            _ => of_standing(cx, name, standing, delivers),
        });
    }
    let is_told = |lapse: &&Lapse| match lapse.kind {
        Kind::Hint | Kind::Skipped(Opens::OnData | Opens::Sometimes) => has_stopped,
        _ => true,
    };
    let mut lesser: Vec<&Lapse> = work.lesser.iter().filter(is_told).collect();
    lesser.sort_by_key(|lapse| (lapse.kind == Kind::Hint, lapse.is_partial));
    let lesser = lesser.into_iter().take(LAPSE_LIMIT);
    checks.extend(lesser.map(|lapse| lapse.check(Status::Warning, in_last_run(name, lapse))));
    if checks.len() == before && !has_stopped {
        let is_read =
            work.reading == Reading::All && work.unavailable.is_none() && work.doubt.is_none();
        let (what, via) = match is_read {
            true => ("neither its steps nor its log show", Via::RunLog),
            false => ("its steps do not show", Via::Api),
        };
        let message = format!(
            "{name} ran on {}, and {what} that work is overdue",
            words::day(run.created_at)
        );
        checks.push(
            Check::new(Rule::RunWork, Status::Ok, name, message)
                .via(via)
                .link(run.html_url.clone()),
        );
    }
    let note = work.unavailable.filter(|_| !delivers);
    Ok((
        checks,
        note.map(|why| {
            format!("a log of {name} was not read ({why}), so only its steps were checked")
        }),
    ))
}

fn in_last_run(name: &str, lapse: &Lapse) -> String {
    format!("in a recent run of {name}, {}", lapse.what)
}

fn of_standing(
    cx: &JobContext<'_>,
    name: &str,
    standing: &Standing,
    delivers: bool,
) -> Option<Check> {
    let Standing { lapse, last_done, since, verdict } = standing;
    let lasting = format!("in the runs of {name} since {}, {}", words::day(*since), lapse.what);
    let is_resting = matches!(lapse.kind, Kind::Skipped(Opens::OnData | Opens::Sometimes));
    let has_tolerance = cx.job.tolerance.is_some() && matches!(lapse.kind, Kind::Skipped(_));
    let warning = |aside: &str| lapse.check(Status::Warning, format!("{lasting}{aside}"));
    let mut told = match verdict {
        Verdict::Recent if is_resting || has_tolerance => return None,
        Verdict::Always if delivers => return None,
        Verdict::Recent | Verdict::Unknown(_) => {
            lapse.check(Status::Warning, in_last_run(name, lapse))
        }
        Verdict::Overdue if standing.is_overdue() && !delivers => {
            lapse.check(Status::Broken, lasting.clone())
        }
        Verdict::Overdue => warning(""),
        Verdict::Young if is_resting => {
            warning("; earlier runs do not show whether that is normal")
        }
        Verdict::Young => warning(""),
        Verdict::Usual => warning("; it has run again after such a pause before"),
        Verdict::Always => Check {
            unanswered: true,
            ..warning("; no earlier log shows that it ever worked without that")
        },
    };
    told.last_change = last_done.as_ref().map(|run| run.created_at);
    if let Kind::Skipped(opens) = lapse.kind {
        told.fix = Some(fix_for_skip(cx, opens, told.last_change.unwrap_or(*since), verdict));
    }
    Some(told)
}

fn fix_for_skip(
    cx: &JobContext<'_>,
    opens: Opens,
    since: crate::schedule::Time,
    verdict: &Verdict,
) -> String {
    let pause = (cx.input.now - since).max(cx.job.tolerance.unwrap_or_default());
    let days = [7, 14, 30, 60, 90].into_iter().find(|days| TimeDelta::days(*days) >= pause * 2);
    let line = format!("`tolerance = \"{}d\"`", days.unwrap_or(pause.num_days() * 2));
    match opens {
        _ if *verdict == Verdict::Young && cx.job.tolerance.is_some() => {
            "if the work should have run, correct the condition; to see its result, add `outputs = [\"PATH or URL\"]`".to_owned()
        }
        Opens::OnData | Opens::Sometimes => {
            format!("if the work may rest this long, give the job {line}; if not, correct the condition")
        }
        Opens::Always | Opens::OnSetting | Opens::OnFailure => {
            format!("correct the condition, or set what it reads; if the work may rest, give the job {line}")
        }
    }
}
