//! Learns a tolerance from how often an output has changed.
//!
//! A pause is part of an output's rhythm when pauses of about that length keep coming back. One
//! that stands alone was an outage, and must not stretch the tolerance.

use std::collections::BTreeSet;
use std::rc::Rc;

use chrono::TimeDelta;

use super::job::HABIT;
use super::job::SourceKind;
use super::{Job, Output};
use crate::evidence::committed::{Committed, History};
use crate::evidence::history::Versions;
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, Facts, together};
use crate::judge::outputs::age::Due;
use crate::judge::outputs::replay;
use crate::manifest::{self, Manifest};
use crate::schedule::{Cadence, Time, after};
use crate::text::words;

/// Older pauses count only if there would otherwise be fewer than `ENOUGH`, since jobs change.
const MEMORY: TimeDelta = TimeDelta::days(730);
const ENOUGH: usize = 12;
/// With fewer pauses than this, nothing can be said to recur.
const FEW: usize = 8;
/// A pause that comes back less often than this in a year is an outage.
const RECURRENCES: i64 = 4;
/// In an output that mostly keeps up with its cron, a longer pause has to come back `OFTEN`.
const LONG: TimeDelta = TimeDelta::days(14);
const OFTEN: usize = 5;

#[derive(Debug, Clone, Copy)]
struct Pause {
    from: Time,
    to: Time,
}

impl Pause {
    fn length(&self) -> TimeDelta {
        self.to - self.from
    }

    fn is_late(&self, cadence: &Cadence) -> bool {
        self.to > cadence.deadline(self.from, None)
    }

    /// Whether these outages explain much of this pause.
    fn is_due_to(&self, outages: &[Pause]) -> bool {
        let overlap = |outage: &Pause| outage.to.min(self.to) - outage.from.max(self.from);
        outages.iter().any(|outage| overlap(outage) * 4 > self.length())
    }
}

/// Sets the tolerances of `jobs`, whose text reads as `manifest`.
pub fn learn(jobs: &[Job], manifest: &Manifest, facts: &Facts, now: Time) -> Asked<Vec<Job>> {
    together(jobs.iter().map(|job| {
        let (Some(parsed), Some(cadence), Some(began)) =
            (manifest.job(&job.name), &job.cadence, job.began)
        else {
            return Ok(job.clone());
        };
        let histories = together(job.outputs.iter().map(|output| {
            let is_this = |known: &&_| is_same(output, known);
            let Some(known) = parsed.outputs.iter().find(is_this) else { return Ok(None) };
            let history =
                facts.ask(Versions { output: Observe(known.clone()), since: Some(began) })?;
            Ok(history.ok().map(|history| (known.as_ref(), history)))
        }))?;
        Ok(Learner { parsed, cadence, began, now }.of_job(job, &histories))
    }))
}

fn is_same(drafted: &Output, parsed: &std::sync::Arc<manifest::Output>) -> bool {
    drafted.kind == SourceKind::Path
        && (&drafted.target, &drafted.branch) == (&parsed.subject, &Committed::of(parsed).branch)
}

struct Learner<'a> {
    parsed: &'a manifest::Job,
    cadence: &'a Cadence,
    began: Time,
    now: Time,
}

impl Learner<'_> {
    fn of_job(&self, job: &Job, histories: &[Option<(&manifest::Output, Rc<History>)>]) -> Job {
        let all = histories.iter().flatten().flat_map(|(_, history)| self.changes(history));
        let all: BTreeSet<Time> = all.flatten().collect();
        let longest = self.longest_ordinary(&recent(pauses(&all)), false).map(with_margin);
        let mut outages = pauses(&all);
        outages.retain(|pause| {
            longest.map_or_else(|| pause.is_late(self.cadence), |longest| pause.length() > longest)
        });

        let mut learnt = Job { outputs: Vec::new(), ..job.clone() };
        for (output, history) in job.outputs.iter().zip(histories) {
            let Some((parsed, history)) = history else {
                learnt.outputs.push(output.clone());
                continue;
            };
            match self.of_output(output, parsed, history, &all, &outages) {
                Some(output) => learnt.outputs.push(output),
                None => learnt
                    .left_out
                    .push((output.target.clone(), "changed too seldom to judge by".into())),
            }
        }
        learnt
    }

    /// For each track.
    fn changes(&self, history: &History) -> Vec<BTreeSet<Time>> {
        let times = history.series.iter().map(|track| replay::changes(track, self.now));
        times.map(|times| times.into_iter().filter(|time| *time >= self.began).collect()).collect()
    }

    /// `None` for an output that has no rhythm, beside others that do.
    fn of_output(
        &self,
        output: &Output,
        parsed: &manifest::Output,
        history: &History,
        all: &BTreeSet<Time>,
        outages: &[Pause],
    ) -> Option<Output> {
        let (mut tolerance, mut since, mut lengths) = (None, self.now, Vec::new());
        for changes in self.changes(history) {
            let (Some(first), Some(last)) = (changes.first(), changes.last()) else { continue };
            let mut pauses = recent(pauses(&changes));
            since = since.min(pauses.first().map_or(*first, |pause| pause.from));
            let late = pauses.iter().filter(|pause| pause.is_late(self.cadence)).count();
            let is_minor =
                changes.len() * 2 < all.range(first..=last).count() && late * 4 > pauses.len();
            if is_minor {
                pauses.retain(|pause| !pause.is_due_to(outages));
            }
            let own = self.longest_ordinary(&pauses, is_minor).map(with_margin);
            let idle = all.last().map_or(TimeDelta::zero(), |newest| *newest - *last);
            let has_no_rhythm = is_erratic(&pauses) || own.is_none_or(|own| idle > own);
            if is_minor && !output.each && pauses.len() < FEW && has_no_rhythm {
                return None;
            }
            tolerance = tolerance.max(own);
            lengths.extend(pauses.iter().map(Pause::length));
        }
        let alarms = |tolerance: Option<TimeDelta>| {
            let mut output = parsed.clone();
            output.tolerance = tolerance;
            let due = Due {
                job: self.parsed,
                output: &output,
                cadence: Some(self.cadence),
                now: self.now,
            };
            replay::replay(due, history, &Default::default(), Some(since)).episodes
        };
        let raised = alarms(tolerance);
        let mut output = Output { tolerance, ..output.clone() };
        let open = raised.last().filter(|last| last.recovered_at.is_none());
        output.failing_since = open.map(|last| last.stale_at);
        lengths.sort();
        let (since, raised) = (words::day(since), raised.len());
        if let (Some(_), Some(usual)) = (tolerance, lengths.get(lengths.len() / 2)) {
            let (usual, untuned) = (words::span(rounded(*usual)), alarms(None).len());
            output.remarks.push(format!(
                "Usual pause: {usual}. Alarms since {since}: {raised} with this tolerance, {untuned} without."
            ));
        } else if raised > 0 {
            output.remarks.push(format!("Alarms since {since}: {raised}."));
        }
        output.remarks.extend(
            output.failing_since.map(|time| format!("Failing since {}.", words::day(time))),
        );
        Some(output)
    }

    /// The longest pause that is part of the rhythm, if the schedule alone would not allow it.
    /// A minor output often pauses while the job writes others, so a long pause is less suspicious.
    fn longest_ordinary(&self, pauses: &[Pause], is_minor: bool) -> Option<TimeDelta> {
        let (late, on_time): (Vec<&Pause>, Vec<&Pause>) =
            pauses.iter().partition(|pause| pause.is_late(self.cadence));
        let mut late: Vec<TimeDelta> = late.into_iter().map(Pause::length).collect();
        late.sort();
        let days = (pauses.last()?.to - pauses.first()?.from).num_days();
        let yearly = usize::try_from(days * RECURRENCES / 365).unwrap_or(usize::MAX);
        let needed = match is_minor {
            true if pauses.len() < FEW => 1,
            true => 2,
            false => yearly.max(HABIT).min(pauses.len().div_ceil(3)).max(2),
        };
        let keeps_up = !is_minor && on_time.len() > late.len();
        let long = LONG.max(self.cadence.period() * 4);
        let recurs = |(index, length): &(usize, &TimeDelta)| {
            let needed = if keeps_up && **length > long { needed.max(OFTEN) } else { needed };
            index + 1 - late.partition_point(|other| *other * 3 < **length * 2) >= needed
        };
        let recurring = late.iter().enumerate().rfind(recurs).map(|(_, length)| *length);
        // If most pauses are long and all differ, the typical one is still not an outage.
        let typical =
            late.get(late.len() / 2).filter(|_| late.len() >= HABIT && late.len() > on_time.len());
        let ordinary = recurring.max(typical.copied())?;
        on_time.into_iter().map(Pause::length).chain([ordinary]).max()
    }
}

fn pauses(changes: &BTreeSet<Time>) -> Vec<Pause> {
    changes
        .iter()
        .zip(changes.iter().skip(1))
        .map(|(from, to)| Pause { from: *from, to: *to })
        .collect()
}

fn recent(mut pauses: Vec<Pause>) -> Vec<Pause> {
    let horizon = pauses.last().map(|last| after(last.to, -MEMORY));
    let old = pauses.partition_point(|pause| Some(pause.from) < horizon);
    pauses.split_off(old.min(pauses.len().saturating_sub(ENOUGH)))
}

/// Adds 30%, or at least 18 hours because a run may start that late. Gives whole days.
fn with_margin(pause: TimeDelta) -> TimeDelta {
    let length = pause + (pause * 3 / 10).max(TimeDelta::hours(18));
    TimeDelta::days((length + TimeDelta::hours(23)).num_days())
}

/// So that a week less a minute reads as 7 days.
fn rounded(length: TimeDelta) -> TimeDelta {
    match length.num_hours() {
        44.. => length + TimeDelta::hours(12),
        2.. => length + TimeDelta::minutes(30),
        _ => length,
    }
}

/// Whether the longest pause is out of all proportion to the usual one.
fn is_erratic(pauses: &[Pause]) -> bool {
    let mut lengths: Vec<TimeDelta> = pauses.iter().map(Pause::length).collect();
    lengths.sort();
    let usual = lengths.get(lengths.len() / 2);
    usual.zip(lengths.last()).is_none_or(|(usual, longest)| *longest > *usual * 5)
}
