//! Chooses the few outputs that a job is judged by, and gives each its tolerance.
//!
//! The main output is always watched. Another is watched only if it is alive and its pauses can be
//! foreseen, since each one adds its own false alarms.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::TimeDelta;

use super::job::recent;
use super::{Job, Output, normal};
use crate::evidence::committed::{Committed, Purpose};
use crate::evidence::history::Measures;
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, Facts, together};
use crate::manifest::Manifest;
use crate::schedule::{Cadence, Rhythm, Time, after, rounded_up};
use crate::text::words;

const OUTPUT_LIMIT: usize = 6;
/// A longer silence than this, or than four runs, is worth a look whatever history says.
const LONGEST: TimeDelta = TimeDelta::days(90);
/// An output that has been still for this long while others had news was dropped on purpose.
const RETIRED_AFTER: TimeDelta = TimeDelta::days(180);

/// `jobs` hold every candidate, and their text reads as `manifest`.
pub fn learn(jobs: &[Job], manifest: &Manifest, facts: &Facts, now: Time) -> Asked<Vec<Job>> {
    let mut jobs = together(jobs.iter().map(|job| {
        let known = manifest.job(&job.name).map_or(&[][..], |parsed| &parsed.outputs);
        let outputs = together(job.outputs.iter().map(|output| {
            let mut output = output.clone();
            let parsed = known.iter().find(|it| {
                (&output.target, &output.branch) == (&it.subject, &Committed::of(it).branch)
            });
            if let Some(parsed) = parsed.filter(|_| !output.changes.is_empty()) {
                let question =
                    Measures { output: Observe(parsed.clone()), purpose: Purpose::Draft };
                facts.ask(question)?.iter().for_each(|past| normal::learn(&mut output, past, now));
            }
            Ok(output)
        }))?;
        Ok(Job { outputs, ..job.clone() })
    }))?;
    share_out(&mut jobs);
    jobs.iter_mut().for_each(|job| choose(job, now));
    Ok(jobs)
}

/// An output that several jobs write is watched once, under the one that writes it most.
fn share_out(jobs: &mut [Job]) {
    let key = |output: &Output| (output.target.clone(), output.branch.clone());
    let is_learnt = |output: &&Output| {
        // Two jobs may fill one glob with files of their own.
        !output.changes.is_empty() && (output.each || !output.target.contains(['*', '?']))
    };
    let mut owners: HashMap<_, (usize, String)> = HashMap::new();
    for job in jobs.iter() {
        for output in job.outputs.iter().filter(is_learnt) {
            let claim = (output.changes.iter().map(Vec::len).max().unwrap_or(0), job.name.clone());
            let owner = owners.entry(key(output)).or_default();
            *owner = claim.max(owner.clone());
        }
    }
    for job in jobs {
        let owner = |output: &Output| {
            let owner = owners.get(&key(output)).filter(|_| is_learnt(&output));
            owner.map(|(_, name)| name).filter(|name| **name != job.name)
        };
        for output in job.outputs.extract_if(.., |output| owner(output).is_some()) {
            let why = format!(
                "the job {} writes it too, and more often",
                owner(&output).map_or("", |it| it)
            );
            job.left_out.push((output.target, why));
        }
        if job.outputs.is_empty() && job.began.take().is_some() {
            job.remarks = vec!["It has no output of its own, so it is watched by its runs.".into()];
        }
    }
}

/// An output that history knows, and what it shows.
struct Candidate {
    output: Output,
    /// Of the member that changes least.
    changes: Vec<Time>,
    rhythm: Rhythm,
    /// When its last change becomes too old.
    deadline: Time,
}

fn choose(job: &mut Job, now: Time) {
    let Some(cadence) = job.cadence.clone() else { return };
    let longest = LONGEST.max(TimeDelta::days(cadence.period().num_days() * 4));
    let learnt: Vec<Output> = job.outputs.extract_if(.., |it| !it.changes.is_empty()).collect();
    // Outputs are compared with the job's last commit, so that a dead job keeps them all.
    let Some(newest) = learnt.iter().flat_map(|it| it.changes.concat()).max() else { return };
    let mut all: Vec<Candidate> =
        learnt.into_iter().map(|it| Candidate::of(it, &cadence)).collect();
    let has_stopped = |it: &Candidate| newest > it.deadline;
    let with_news = all.iter().filter(|it| !has_stopped(it) && !it.output.is_heartbeat);
    let youngest = with_news.filter_map(|it| it.output.changes.concat().into_iter().min()).max();
    let is_replaced = |it: &Candidate| {
        let Some((youngest, last)) = youngest.zip(it.last()) else { return false };
        has_stopped(it)
            && (youngest >= after(last, -it.rhythm.usual) || newest - last > RETIRED_AFTER)
    };
    all.sort_by_cached_key(|it| {
        (is_replaced(it), it.output.is_heartbeat, Reverse(it.busyness(newest)))
    });

    let main_changes = all.first().map(|main| main.changes.clone()).unwrap_or_default();
    let mut watched = Vec::new();
    for (place, candidate) in all.into_iter().enumerate() {
        let is_too_slow = candidate.rhythm.tolerance > Some(longest);
        let why = match candidate.last() {
            _ if place == 0 => None,
            Some(last) if has_stopped(&candidate) && candidate.rhythm.is_settled() => {
                job.stopped.push((candidate.output.target, last));
                continue;
            }
            _ if is_too_slow
                || has_stopped(&candidate)
                || !candidate.is_foreseeable(&main_changes) =>
            {
                Some("changed too seldom to judge by")
            }
            _ if watched.len() == OUTPUT_LIMIT => Some("the list is long enough"),
            _ => None,
        };
        match why {
            Some(why) => job.left_out.push((candidate.output.target, why.to_owned())),
            None => watched.push(candidate.finish(&cadence, longest, now)),
        }
    }
    job.outputs.splice(..0, watched);
}

impl Candidate {
    fn of(output: Output, cadence: &Cadence) -> Candidate {
        let all = || output.changes.iter().chain(&output.real_changes);
        let rhythms = all().map(|changes| Rhythm::of(changes, Some(cadence)));
        let mut rhythm = rhythms.max_by_key(|rhythm| rhythm.tolerance).unwrap_or_default();
        // Runs without news have been seen, so one more of them than before is no outage.
        if output.repeats_itself {
            let pauses = rhythm.tolerance.unwrap_or(cadence.allowance(None)) + cadence.period();
            rhythm.tolerance = Some(rounded_up(pauses));
        }
        let counted = if output.ignore_dates { &output.real_changes } else { &output.changes };
        let changes =
            counted.iter().min_by_key(|it| (it.last(), it.len())).cloned().unwrap_or_default();
        let deadline =
            deadline(changes.last().copied().unwrap_or_default(), rhythm.tolerance, cadence);
        Candidate { output, changes, rhythm, deadline }
    }

    fn last(&self) -> Option<Time> {
        self.changes.last().copied()
    }

    /// Its commits in the job's last year, less the share of them that moved only a date.
    fn busyness(&self, newest: Time) -> usize {
        let commits = self.output.changes.first().map_or(&[][..], Vec::as_slice);
        let sampled = commits.iter().filter(|time| Some(*time) >= self.changes.first()).count();
        recent(commits, newest) * self.changes.len().min(sampled) / sampled.max(1)
    }

    /// It changes about as often as the main output, or at steady intervals.
    fn is_foreseeable(&self, main: &[Time]) -> bool {
        let from = self.changes.first().max(main.first());
        let since = |changes: &[Time]| changes.iter().filter(|time| Some(*time) >= from).count();
        let (own, main, rhythm) = (since(&self.changes), since(main), &self.rhythm);
        let is_steady = rhythm.is_settled()
            && rhythm.tolerance.is_none_or(|tolerance| tolerance <= rhythm.usual * 2);
        is_steady || own * 5 >= main * 4 || (rhythm.is_settled() && own * 4 >= main)
    }

    fn finish(self, cadence: &Cadence, longest: TimeDelta, now: Time) -> Output {
        let (last, Candidate { mut output, rhythm, .. }) = (self.last(), self);
        output.tolerance = rhythm.tolerance.map(|tolerance| tolerance.min(longest));
        let alarms = |tolerance| {
            rhythm
                .pauses
                .iter()
                .filter(|(from, to)| *to > deadline(*from, tolerance, cadence))
                .count()
        };
        let (raised, since) =
            (alarms(output.tolerance), rhythm.pauses.first().map(|it| words::day(it.0)));
        let since = since.unwrap_or_default();
        if output.tolerance.is_some() {
            let (usual, untuned) = (words::span(rounded(rhythm.usual)), alarms(None));
            output.remarks.push(format!(
                "Usual pause: {usual}. Alarms since {since}: {raised} with this tolerance, {untuned} without."
            ));
        } else if raised > 0 {
            output.remarks.push(format!("Alarms since {since}: {raised}."));
        }
        let due =
            last.map(|last| deadline(last, output.tolerance, cadence)).filter(|due| now > *due);
        output.failing_since = output.failing_since.into_iter().chain(due).min();
        let failing =
            output.failing_since.map(|time| format!("Failing since {}.", words::day(time)));
        output.remarks.extend(failing);
        output
    }
}

fn deadline(last: Time, tolerance: Option<TimeDelta>, cadence: &Cadence) -> Time {
    tolerance.map_or_else(|| cadence.deadline(last, None), |tolerance| after(last, tolerance))
}

/// So that a week less a minute reads as 7 days.
fn rounded(length: TimeDelta) -> TimeDelta {
    match length.num_hours() {
        44.. => length + TimeDelta::hours(12),
        2.. => length + TimeDelta::minutes(30),
        _ => length,
    }
}
