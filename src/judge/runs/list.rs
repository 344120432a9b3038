//! A workflow's runs, read only as far as a question needs.

use std::rc::Rc;

use crate::evidence::runs::{Runs, Selection};
use crate::evidence::{Asked, Facts};
use crate::judge::context::JobContext;
use crate::model::{Fact, Run, RunList};
use crate::schedule::{Cadence, Time};
use crate::workflow::Workflow;

pub struct RunHistory {
    /// Newest first, and none after `now`.
    pub runs: Vec<Run>,
    /// Every scheduled run since the time asked for is here, by a list that can be trusted.
    pub is_confirmed: bool,
}

#[derive(Clone, Copy)]
pub struct RunSource<'a> {
    pub facts: &'a Facts,
    pub workflow: &'a Workflow,
    pub now: Time,
}

impl RunSource<'_> {
    pub fn list(&self, selection: Selection) -> Asked<Fact<Rc<RunList>>> {
        self.facts.ask(Runs { workflow: self.workflow.file_name().to_owned(), selection })
    }

    /// Widens the search until the log is `enough`: the latest runs, then the scheduled ones since
    /// `since`, then all of them. The last is what confirms an absence, since a filtered list can be
    /// weeks out of date.
    pub fn search(
        &self,
        since: Time,
        enough: impl Fn(&RunHistory) -> Asked<bool>,
    ) -> Asked<Fact<RunHistory>> {
        let latest = match self.list(Selection::Latest)? {
            Ok(latest) => latest,
            Err(unknown) => return Ok(Err(unknown)),
        };
        let log = self.merge(since, &[&latest], None);
        if enough(&log)? {
            return Ok(Ok(log));
        }
        let filtered = self.list(Selection::ScheduledSince(since))?.ok();
        let log = self.merge(since, &[&latest], filtered.as_deref());
        if enough(&log)? {
            return Ok(Ok(log));
        }
        Ok(match self.list(Selection::AllSince(since))? {
            Ok(all) => Ok(self.merge(since, &[&latest, &all], filtered.as_deref())),
            Err(_) if log.is_confirmed => Ok(log),
            Err(unknown) => Err(unknown),
        })
    }

    fn merge(
        &self,
        since: Time,
        unfiltered: &[&RunList],
        filtered: Option<&RunList>,
    ) -> RunHistory {
        let newest_scheduled =
            |list: &RunList| list.runs.iter().find(|run| run.is_scheduled()).map(|run| run.id);
        let is_current = |filtered: &RunList| {
            let newest = newest_scheduled(filtered);
            newest.is_some() && unfiltered.iter().any(|list| newest_scheduled(list) == newest)
        };
        let is_confirmed = unfiltered.iter().any(|list| list.reaches(since))
            || filtered.is_some_and(|filtered| filtered.reaches(since) && is_current(filtered));
        let all = unfiltered.iter().rev().copied().chain(filtered).flat_map(|list| &list.runs);
        let mut runs: Vec<Run> = all.filter(|run| run.created_at <= self.now).cloned().collect();
        runs.sort_by_key(|run| std::cmp::Reverse((run.created_at, run.id)));
        runs.dedup_by_key(|run| run.id);
        RunHistory { runs, is_confirmed }
    }
}

impl RunHistory {
    pub fn scheduled(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.is_scheduled())
    }

    pub fn scheduled_and_ended(&self) -> impl Iterator<Item = &Run> {
        self.scheduled().filter(|run| run.has_ended())
    }
}

/// The job's runs and their schedule. `None` where there is no workflow file with a schedule.
pub fn of_job<'a>(cx: &'a JobContext<'_>) -> Option<(RunSource<'a>, &'a Cadence)> {
    let source = RunSource { facts: cx.facts, workflow: cx.workflow?, now: cx.input.now };
    Some((source, cx.schedule.as_ref()?))
}
