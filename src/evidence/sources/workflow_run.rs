//! `workflow_run`: the last run of another workflow that did its work on the default branch.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Deserialize;

use super::attempts::{Attempt, Ending, Search, last_success};
use super::source::Source;
use crate::evidence::content::read_file;
use crate::evidence::context::Context;
use crate::evidence::observation::{Member, Observation, list_too_long};
use crate::evidence::runs::JobsOf;
use crate::evidence::store::Question;
use crate::evidence::workflows::FOLDER;
use crate::github::replies::Named;
use crate::github::{Route, needing};
use crate::manifest::{Landing, Location, Output, Spec, Subject, Table, WorkflowName};
use crate::model::{Conclusion, Event, Fact, Unknown, Via};
use crate::schedule::Time;
use crate::text::Mistake;
use crate::workflow::{MAX_BYTES, MainSteps};

const PERMISSION: &str = "actions: read";

pub struct WorkflowRun;

impl Source for WorkflowRun {
    const SPEC: Spec = Spec {
        key: "workflow_run",
        about: "The file of a workflow that must run, such as deploy.yml",
        noun: "successful run of",
        landing: Landing::Deployment,
        keys: &[],
        shared_keys: &["repo"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, WorkflowRun)> {
        Some((Subject::named(table.parse("workflow_run", file_name)?), WorkflowRun))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    fn permission(&self) -> Option<&'static str> {
        Some(PERMISSION)
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        read(output, context).await
    }
}

fn file_name(typed: &str) -> Result<String, Mistake> {
    let name = WorkflowName::new(typed).as_str().to_owned();
    match name.ends_with(".yml") || name.ends_with(".yaml") {
        true => Ok(name),
        false => Err(Mistake::new(
            format!("`{typed}` is no workflow file"),
            "write the file's name, such as `deploy.yml`",
        )),
    }
}

#[derive(Deserialize)]
struct Listed {
    id: u64,
    event: Event,
    #[serde(default)]
    conclusion: Conclusion,
    created_at: Time,
    run_started_at: Option<Time>,
    html_url: Option<String>,
    head_branch: Option<String>,
    head_repository: Option<Named>,
}

impl Attempt for Listed {
    fn began(&self) -> Time {
        self.run_started_at.unwrap_or(self.created_at)
    }
}

impl Listed {
    /// How it ended, unless it was green.
    fn trouble(&self) -> Option<String> {
        let how = match self.conclusion {
            Conclusion::Success => return None,
            Conclusion::NotEnded => "has not ended",
            Conclusion::Skipped => "skipped every job",
            Conclusion::Cancelled => "was cancelled",
            Conclusion::ActionRequired => "is waiting for approval",
            _ => "failed",
        };
        Some(how.to_owned())
    }
}

async fn read(output: &Output, context: &Context) -> Fact<Observation> {
    let (api, file) = (context.api()?, &output.subject);
    let repository = api.repository().await.map_err(needing(PERMISSION))?;
    let branch = &repository.default_branch;
    // A fork's branch can have the same name.
    let is_ours = |run: &Listed| {
        let head = run.head_repository.as_ref().and_then(|head| head.full_name.as_ref());
        run.head_branch.as_ref() == Some(branch)
            && !run.event.is_pull_request()
            && head.is_none_or(|name| name.eq_ignore_ascii_case(&repository.full_name))
    };
    // A filtered list may be weeks out of date, so the filtering is done here.
    let route = Route::new("actions/workflows").segment(file).path("runs");
    let route = route.with("exclude_pull_requests", true).paged();
    let steps = main_steps(file, context).await?;
    let look_up = async |run: &Listed| ending(run, &steps, context).await;
    // The first green run is usually the answer. Only if it skipped its work are more pages read.
    for wanted in [1, usize::MAX] {
        let enough = |runs: &[Listed]| {
            runs.iter().filter(|run| is_ours(run) && run.trouble().is_none()).count() >= wanted
        };
        let mut listing = match api.list(route.clone(), Some("workflow_runs"), 10, enough).await {
            Err(error) if error.status() == Some(404) => {
                return Ok(Observation::missing(Via::Api, "is missing: there is no such workflow"));
            }
            listing => listing.map_err(needing(PERMISSION))?,
        };
        let may_read_on = !listing.is_whole && enough(&listing.items);
        listing.items.retain(is_ours);
        listing.items.sort_by_key(|run| Reverse(run.began()));
        let Search { success, latest } =
            last_success(output, &listing, Listed::trouble, &look_up).await?;
        let passed_over = latest.map(|how| format!("the latest run {how}"));
        return match success {
            Some(member) if may_read_on && member.changed.earliest().is_none() => continue,
            Some(member) => {
                Ok(Observation::of(Via::Api, vec![Member { passed_over, ..member }], ""))
            }
            None if !listing.is_whole => break,
            None => {
                let why = passed_over.unwrap_or(format!("GitHub has no run of it on {branch}"));
                Ok(Observation::missing(Via::Api, format!("is missing: {why}")))
            }
        };
    }
    Err(list_too_long())
}

/// From the checkout if it has the file, else from the default branch.
async fn main_steps(file: &str, context: &Context) -> Fact<MainSteps> {
    let path = format!("{FOLDER}/{file}");
    let root = context.local().ok().and_then(|local| crate::git::root_of(&local.directory));
    let on_disk = root.and_then(|root| read_file(&root.join(&path)).ok());
    let bytes = match on_disk {
        Some(bytes) => bytes,
        None => {
            let (route, raw) =
                (Route::new("contents").path(&path), "application/vnd.github.raw+json");
            match context.api()?.download(route, raw, MAX_BYTES + 1).await {
                Err(error) if error.status() == Some(404) => Vec::new(),
                reply => reply.map_err(needing("contents: read"))?.body,
            }
        }
    };
    Ok(MainSteps::of(&path, &bytes))
}

async fn ending(run: &Listed, steps: &MainSteps, context: &Context) -> Fact<Ending> {
    let jobs = JobsOf(run.id).read(context).await?;
    if jobs.is_empty() {
        return Err(Unknown::because("GitHub lists no jobs for its last run").fix("run again"));
    }
    Ok(match steps.left_out_by(&jobs) {
        Some(how) => Ending::Otherwise(how),
        None => Ending::Succeeded { at: run.began(), link: run.html_url.clone() },
    })
}
