//! A workflow's latest runs, and the jobs and steps of one of them.

use serde::Deserialize;

use super::Batch;
use crate::evidence::workflows::FOLDER;
use crate::github::graphql::{Connection, Kind};
use crate::model::{Conclusion, Event, Progress, Run, RunJob, RunList, RunStep};
use crate::schedule::Time;

const RUNS: Kind = Kind { name: "lists of runs", per_query: 40 };
const JOBS: Kind = Kind { name: "lists of jobs", per_query: 50 };

#[derive(Deserialize)]
struct WithRuns {
    runs: Connection<RunNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunNode {
    id: String,
    database_id: u64,
    event: Event,
    created_at: Time,
    updated_at: Option<Time>,
    url: Option<String>,
    check_suite: Ending,
}

#[derive(Deserialize)]
struct Ending {
    conclusion: Conclusion,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WithSuite {
    check_suite: Suite,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    check_runs: Connection<JobNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobNode {
    database_id: u64,
    name: String,
    conclusion: Conclusion,
    started_at: Option<Time>,
    completed_at: Option<Time>,
    details_url: Option<String>,
    steps: Option<Connection<RunStep>>,
}

impl Batch {
    /// In GraphQL nothing leads from a repository to its workflows, so their ids come from REST.
    pub fn learn_workflows(&self, ids_by_path: impl Iterator<Item = (String, String)>) {
        self.workflows.borrow_mut().extend(ids_by_path);
    }

    pub async fn latest_runs(&self, file_name: &str, count: usize) -> Option<RunList> {
        if self.batcher.is_refused(RUNS) {
            return None;
        }
        let id = self.workflows.borrow().get(&format!("{FOLDER}/{file_name}"))?.clone();
        let fields = format!(
            "... on Workflow {{ runs(first: {count}) {{ pageInfo {{ hasNextPage }} nodes {{ \
             id databaseId event createdAt updatedAt url checkSuite {{ conclusion }} }} }} }}"
        );
        let WithRuns { runs } = self.of_node(RUNS, &id, &fields).await?;
        let is_whole = runs.is_whole();
        let runs = runs.nodes.into_iter().map(|node| {
            self.runs.borrow_mut().insert(node.database_id, node.id);
            Run {
                id: node.database_id,
                event: node.event,
                conclusion: node.check_suite.conclusion,
                created_at: node.created_at,
                status: Progress::Other,
                path: None,
                run_started_at: None,
                updated_at: node.updated_at,
                html_url: node.url,
            }
        });
        let mut runs: Vec<Run> = runs.collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
        Some(RunList { runs, is_whole })
    }

    pub async fn jobs_of(&self, run: u64) -> Option<Vec<RunJob>> {
        if self.batcher.is_refused(JOBS) {
            return None;
        }
        let id = self.runs.borrow().get(&run)?.clone();
        let fields = "... on WorkflowRun { checkSuite { \
            checkRuns(first: 20, filterBy: {checkType: LATEST}) { pageInfo { hasNextPage } nodes { \
            databaseId name conclusion startedAt completedAt detailsUrl \
            steps(first: 100) { pageInfo { hasNextPage } nodes { \
            name conclusion number startedAt completedAt } } } } } }";
        let found: WithSuite = self.of_node(JOBS, &id, fields).await?;
        let jobs = found.check_suite.check_runs;
        let has_all_steps = |job: &JobNode| job.steps.as_ref().is_none_or(Connection::is_whole);
        if !jobs.is_whole() || jobs.nodes.is_empty() || !jobs.nodes.iter().all(has_all_steps) {
            return None;
        }
        let jobs = jobs.nodes.into_iter().map(|job| RunJob {
            id: job.database_id,
            name: job.name,
            conclusion: job.conclusion,
            started_at: job.started_at,
            completed_at: job.completed_at,
            html_url: job.details_url,
            steps: job.steps.map(|steps| steps.nodes),
        });
        Some(jobs.collect())
    }
}
