//! A workflow's runs, and the jobs and steps of one run.

use chrono::{SecondsFormat, TimeDelta};

use super::{Context, Question};
use crate::github::{Listing, Route, needing};
use crate::model::{Conclusion, Fact, Run, RunJob, RunList};
use crate::schedule::Time;

/// GitHub ends a filtered list at 1,000 runs.
const PAGE_LIMIT: usize = 10;
/// How many runs are the latest.
const LATEST: usize = 30;

/// Runs of the workflow with this file name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Runs {
    pub workflow: String,
    pub selection: Selection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Selection {
    /// The last few, of any event.
    Latest,
    /// Of any event, back to this time.
    AllSince(Time),
    /// A filtered list, which GitHub may serve weeks out of date.
    ScheduledSince(Time),
    /// Those that began in the day before this time. Also a filtered list.
    Before(Time),
}

impl Question for Runs {
    type Answer = RunList;

    async fn read(&self, context: &Context) -> Fact<RunList> {
        if let (Selection::Latest, Some(batch)) = (self.selection, &context.batch)
            && let Some(latest) = batch.latest_runs(&self.workflow, LATEST).await
        {
            return Ok(latest);
        }
        let route = Route::new("actions/workflows").segment(&self.workflow).path("runs");
        let route = route.with("exclude_pull_requests", true);
        let (route, back_to) = match self.selection {
            Selection::Latest => (route.with("per_page", LATEST), None),
            Selection::AllSince(time) => (route.with("per_page", 100), Some(time)),
            Selection::ScheduledSince(time) => {
                (route.with("per_page", 100).with("event", "schedule"), Some(time))
            }
            Selection::Before(time) => {
                let start = crate::schedule::after(time, -TimeDelta::days(1));
                let [start, end] =
                    [start, time].map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true));
                (route.with("per_page", 30).with("created", format!("{start}..{end}")), None)
            }
        };
        let enough = |runs: &[Run]| {
            back_to.is_none_or(|time| runs.last().is_none_or(|run| run.created_at < time))
        };
        let listing = context.api()?.list(route, Some("workflow_runs"), PAGE_LIMIT, enough).await;
        let Listing { items: mut runs, is_whole } = listing.map_err(needing("actions: read"))?;
        runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
        let is_whole = is_whole && runs.len() < PAGE_LIMIT * 100;
        Ok(RunList { runs, is_whole })
    }
}

/// The jobs of the run with this id, as of its latest attempt.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct JobsOf(pub u64);

impl Question for JobsOf {
    type Answer = Vec<RunJob>;

    async fn read(&self, context: &Context) -> Fact<Vec<RunJob>> {
        if let Some(batch) = &context.batch
            && let Some(jobs) = batch.jobs_of(self.0).await
        {
            return Ok(jobs);
        }
        let route = Route::new("actions/runs").segment(self.0).path("jobs").with("per_page", 100);
        context.api()?.list_all(route, Some("jobs")).await.map_err(needing("actions: read"))
    }
}

/// The repository's latest scheduled runs that failed at startup, of any workflow or none.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FailedStarts;

impl Question for FailedStarts {
    type Answer = Vec<Run>;

    async fn read(&self, context: &Context) -> Fact<Vec<Run>> {
        let route = Route::new("actions/runs").with("event", "schedule").with("per_page", 100);
        let listing = context.api()?.list(route, Some("workflow_runs"), 1, |_| true).await;
        let mut runs: Vec<Run> = listing.map_err(needing("actions: read"))?.items;
        runs.retain(|run| run.conclusion == Conclusion::StartupFailure);
        Ok(runs)
    }
}
