//! For how long the work that the last green run left undone has been undone.

use std::cmp::Reverse;

use super::lapse::{Kind, Lapse};
use super::list::{RunHistory, RunSource};
use super::work::{self, Reading};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::model::{Run, Unknown, Via};
use crate::schedule::{Cadence, Time, after};
use crate::workflow::plan::Opens;

/// How many runs are opened to find one that did the work: for their steps, and for their logs.
const STEPS_OPENED: usize = 30;
const LOGS_OPENED: usize = 10;

pub struct Standing {
    pub lapse: Lapse,
    /// The last run that was seen to do this work.
    pub last_done: Option<Run>,
    /// The oldest run that was seen not to do it, since then.
    pub since: Time,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// A run did the work within the time allowed.
    Recent,
    Overdue,
    /// The runs that are kept, or that were read, do not cover the time allowed.
    Young,
    /// The gate has opened before, after a pause like this one.
    Usual,
    /// The words are in every log that was read, so they may be normal.
    Always,
    Unknown(Unknown),
}

/// What each opened run showed: whether it did the work, or `None` where that cannot be read.
struct Search<'a> {
    cx: &'a JobContext<'a>,
    source: RunSource<'a>,
    lapse: &'a Lapse,
    opened: Vec<(Run, Option<bool>)>,
    doubt: Option<Unknown>,
    /// Some run rightly did not try this work.
    is_occasional: bool,
}

/// The time since which some run must have done the work. Only skipped work gets the `tolerance`.
pub fn due_from(cx: &JobContext<'_>, cadence: &Cadence, kind: Kind) -> Time {
    match cx.job.tolerance.filter(|_| matches!(kind, Kind::Skipped(_))) {
        Some(tolerance) => cx.job.rest(Some(cadence)).before(cx.input.now, tolerance),
        None => cadence.fresh_from(cx.input.now, cx.job.grace),
    }
}

pub fn of_lapse(
    cx: &JobContext<'_>,
    source: RunSource<'_>,
    newest: &Run,
    lapse: Lapse,
    from: Time,
) -> Asked<Standing> {
    let mut search =
        Search { cx, source, lapse: &lapse, opened: Vec::new(), doubt: None, is_occasional: false };
    let verdict = search.verdict(newest, from)?;
    let last_done = search.last_done().cloned();
    let undone = search.opened.iter().filter(|(_, is_done)| *is_done == Some(false));
    let undone = undone.map(|(run, _)| run.created_at);
    let since =
        undone.filter(|time| Some(*time) > last_done.as_ref().map(|run| run.created_at)).min();
    Ok(Standing { last_done, since: since.unwrap_or(newest.created_at), verdict, lapse })
}

/// Red runs are left to `workflow-runs`, unless the work was last tried in one.
fn runs_before<'h>(history: &'h RunHistory, newest: &Run) -> Vec<&'h Run> {
    let earlier = history.scheduled_and_ended().filter(|run| run.created_at < newest.created_at);
    earlier.filter(|run| run.is_green() || !newest.is_green()).collect()
}

impl Search<'_> {
    fn verdict(&mut self, newest: &Run, from: Time) -> Asked<Verdict> {
        let is_recent =
            |search: &Self| search.last_done().is_some_and(|run| run.created_at >= from);
        // The run before is the most likely one, and needs no longer list.
        if let Ok(latest) = self.source.search(from, |_| Ok(true))? {
            self.open(runs_before(&latest, newest).into_iter().take(1))?;
        }
        if is_recent(self) {
            return Ok(Verdict::Recent);
        }
        let history = match self.source.search(from, |history| Ok(history.is_confirmed))? {
            Ok(history) => history,
            Err(why) => return Ok(Verdict::Unknown(why)),
        };
        let earlier = runs_before(&history, newest);
        let (mut within, before): (Vec<&Run>, Vec<&Run>) =
            earlier.iter().partition(|run| run.created_at >= from);
        // A run that does the work takes longer than one that does not.
        within.sort_by_key(|run| Reverse(run.length()));
        let limit = if self.lapse.via == Via::RunLog { LOGS_OPENED } else { STEPS_OPENED };
        for runs in within.chunks(LOGS_OPENED).take(limit / LOGS_OPENED) {
            self.open(runs.iter().copied())?;
            if is_recent(self) {
                return Ok(Verdict::Recent);
            }
        }
        if let Some(why) = self.doubt.clone() {
            return Ok(Verdict::Unknown(why));
        }
        let lengths = |run: Option<&&Run>| run.map(|run| run.length());
        let may_hide_one =
            within.len() > limit && lengths(within.first()) == lengths(within.last());
        let reaches = history.scheduled().any(|run| run.created_at < from);
        let is_gated = matches!(self.lapse.kind, Kind::Skipped(Opens::OnData | Opens::Sometimes));
        if self.cx.job.since.is_some_and(|since| since >= from)
            || !reaches
            || (is_gated && may_hide_one)
        {
            return Ok(Verdict::Young);
        }
        if is_gated {
            let mut before = before;
            before.sort_by_key(|run| Reverse(run.length()));
            self.open(before.into_iter().take(STEPS_OPENED.saturating_sub(self.opened.len())))?;
            return Ok(if self.has_paused_as_long() { Verdict::Usual } else { Verdict::Overdue });
        }
        // Work that runs only now and then has no deadline of its own, so it must fail twice.
        if self.is_occasional || newest.created_at < from {
            self.open(before.iter().copied().take(LOGS_OPENED))?;
            let done = self.last_done().map(|run| run.created_at);
            let mut failed = self.opened.iter().filter(|(_, is_done)| *is_done == Some(false));
            let has_lasted =
                failed.any(|(run, _)| run.created_at < from && Some(run.created_at) > done);
            if !has_lasted {
                return Ok(Verdict::Young);
            }
        } else {
            self.bisect(&before)?;
        }
        if self.lapse.kind == Kind::Said && self.last_done().is_none() {
            let kept_from = after(self.cx.input.now, -self.cx.input.retention);
            match self.source.search(kept_from, |history| Ok(history.is_confirmed))? {
                Ok(kept) => self.bisect(&runs_before(&kept, newest))?,
                Err(why) => self.doubt = Some(why),
            }
            if self.last_done().is_none() {
                return Ok(self.doubt.clone().map_or(Verdict::Always, Verdict::Unknown));
            }
        }
        Ok(if is_recent(self) { Verdict::Recent } else { Verdict::Overdue })
    }

    fn last_done(&self) -> Option<&Run> {
        let done = self.opened.iter().filter(|(_, is_done)| *is_done == Some(true));
        done.map(|(run, _)| run).max_by_key(|run| run.created_at)
    }

    fn answer(&self, run: &Run) -> Option<Option<bool>> {
        self.opened.iter().find(|(opened, _)| opened.id == run.id).map(|(_, is_done)| *is_done)
    }

    fn open<'r>(&mut self, runs: impl Iterator<Item = &'r Run>) -> Asked<()> {
        let reading = if self.lapse.via == Via::RunLog { Reading::All } else { Reading::None };
        let reading = if self.lapse.kind == Kind::Failed && self.lapse.unit.1.is_some() {
            Reading::Tolerated
        } else {
            reading
        };
        let is_skip = matches!(self.lapse.kind, Kind::Skipped(_));
        let runs: Vec<&Run> = runs.filter(|run| self.answer(run).is_none()).collect();
        let read = runs.iter().map(|run| work::of_run(self.source, self.cx.job, run, reading));
        for (run, logs) in runs.iter().zip(together(read)?) {
            let is_done = match logs {
                Ok(logs) if logs.lapses.iter().any(|it| self.lapse.is_repeated_by(it)) => {
                    Some(false)
                }
                Ok(logs) if !is_skip && logs.lacks(self.lapse.unit) => {
                    self.is_occasional = true;
                    None
                }
                Ok(logs) if logs.doubt.is_none() => logs.unavailable.is_none().then_some(true),
                other => {
                    self.doubt = other.map_or_else(Some, |logs| logs.doubt);
                    None
                }
            };
            self.opened.push((Run::clone(run), is_done));
        }
        Ok(())
    }

    /// Finds where the work stopped among `runs`, newest first, on the guess that it stopped once.
    /// A run that cannot be read counts as an early one, since old logs go first.
    fn bisect(&mut self, runs: &[&Run]) -> Asked<()> {
        let (mut low, mut high) = (0, runs.len());
        while low < high {
            let middle = low.midpoint(high);
            let Some(run) = runs.get(middle) else { break };
            self.open([*run].into_iter())?;
            match self.answer(run).flatten() {
                Some(false) => low = middle + 1,
                _ => high = middle,
            }
        }
        Ok(())
    }

    /// Whether the gate has opened after a pause at least two thirds as long as this one.
    fn has_paused_as_long(&self) -> bool {
        let done = self.opened.iter().filter(|(_, is_done)| *is_done == Some(true));
        let oldest = self.opened.iter().map(|(run, _)| run.created_at).min();
        let mut times: Vec<Time> = done.map(|(run, _)| run.created_at).chain(oldest).collect();
        times.sort();
        let longest =
            times.iter().zip(times.iter().skip(1)).map(|(start, end)| *end - *start).max();
        let pause = self.last_done().map(|run| self.cx.input.now - run.created_at);
        longest.zip(pause).is_some_and(|(longest, pause)| longest * 3 >= pause * 2)
    }
}
