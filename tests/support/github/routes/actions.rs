//! Workflows, runs, jobs, logs and annotations.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::{Hosted, Job, Run, Workflow};
use super::super::shapes::{self, web_url, with_links};
use crate::support::{Reply, Time, stamp, time};

pub fn workflows(call: &Call, repo: &mut Hosted) -> Reply {
    repo.discover_workflows();
    call.page(&repo.workflows, |workflow| workflow_json(call, repo, workflow)).under("workflows")
}

pub fn workflow(call: &Call, repo: &mut Hosted, id_or_file: &str) -> Option<Reply> {
    let workflow = find_workflow(repo, id_or_file)?;
    Some(Reply::json(200, workflow_json(call, repo, &workflow)))
}

pub fn runs_of(call: &Call, repo: &mut Hosted, id_or_file: &str) -> Option<Reply> {
    let workflow = find_workflow(repo, id_or_file)?;
    Some(runs(call, repo, Some(&workflow.file)))
}

pub fn runs(call: &Call, repo: &Hosted, workflow: Option<&str>) -> Reply {
    let wanted = |run: &&Run| {
        workflow.is_none_or(|file| file == run.workflow)
            && call.allows("event", &run.event)
            && call.allows("branch", &run.branch)
            && (call.allows("status", &run.status)
                || call.param("status") == run.conclusion.as_deref())
            && call.param("created").is_none_or(|range| in_range(run.created_at, range))
    };
    let mut runs: Vec<&Run> = repo.runs.iter().filter(wanted).collect();
    runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
    if ["event", "branch", "status", "created"].iter().any(|name| call.param(name).is_some()) {
        runs.retain(|run| repo.filtered_runs_end_at.is_none_or(|end| run.created_at <= end));
        runs.truncate(1000);
    }
    call.page(runs, |run| run_json(call, repo, run)).under("workflow_runs")
}

pub fn jobs(call: &Call, repo: &Hosted, run: &str) -> Option<Reply> {
    let run = repo.runs.iter().find(|it| it.id.to_string() == run)?;
    let page = call.page(run.numbered_jobs(), |(id, job)| job_json(call, repo, run, id, &job));
    Some(page.under("jobs"))
}

pub fn log(call: &Call, repo: &Hosted, job: &str) -> Option<Reply> {
    let (run, found) = find_job(repo, job)?;
    let log = found.whole_log(run);
    Some(call.download(&format!("/logs/{}/{job}.txt", repo.id), log.as_bytes()))
}

pub fn annotations(call: &Call, repo: &Hosted, job: &str) -> Option<Reply> {
    let page = call.page(find_job(repo, job)?.1.annotations, |message| {
        json!({
            "path": ".github", "blob_href": web_url(&repo.full_name, "/blob/main/.github"),
            "start_line": 1, "end_line": 1, "start_column": null, "end_column": null,
            "annotation_level": "failure", "title": "", "message": message, "raw_details": "",
        })
    });
    Some(page.bare())
}

fn find_workflow(repo: &mut Hosted, id_or_file: &str) -> Option<Workflow> {
    let is_it = |it: &&Workflow| it.file == id_or_file || it.id.to_string() == id_or_file;
    if !repo.workflows.iter().any(|workflow| is_it(&workflow)) {
        repo.discover_workflows();
    }
    repo.workflows.iter().find(is_it).cloned()
}

fn find_job<'a>(repo: &'a Hosted, id: &str) -> Option<(&'a Run, Job)> {
    let id: u64 = id.parse().ok()?;
    let run = repo.runs.iter().find(|run| run.id == id / 1000)?;
    Some((run, run.numbered_jobs().into_iter().find(|(it, _)| *it == id)?.1))
}

/// GitHub's search syntax for dates, in which a plain date stands for its whole day.
fn in_range(at: Time, range: &str) -> bool {
    let compared = |bound: &str| {
        if bound.contains('T') {
            at.cmp(&time(bound))
        } else {
            at.date_naive().cmp(&time(bound).date_naive())
        }
    };
    if let Some((from, to)) = range.split_once("..") {
        return (from == "*" || compared(from).is_ge()) && (to == "*" || compared(to).is_le());
    }
    let bound = range.trim_start_matches(['<', '>', '=']);
    match range.strip_suffix(bound) {
        Some(">=") => compared(bound).is_ge(),
        Some(">") => compared(bound).is_gt(),
        Some("<=") => compared(bound).is_le(),
        Some("<") => compared(bound).is_lt(),
        _ => compared(bound).is_eq(),
    }
}

fn workflow_json(call: &Call, repo: &Hosted, workflow: &Workflow) -> Value {
    let Workflow { id, file, state, created_at } = workflow;
    // Unlike other times, these come with milliseconds and an offset.
    let created_at = created_at.format("%Y-%m-%dT%H:%M:%S.000+00:00").to_string();
    json!({
        "id": id, "node_id": format!("W_{}_{id}", repo.id), "name": file, "path": workflow.path(),
        "state": state, "created_at": created_at, "updated_at": created_at,
        "url": call.link(repo, &format!("/actions/workflows/{id}")),
        "html_url": web_url(&repo.full_name, &format!("/blob/main/{}", workflow.path())),
        "badge_url": web_url(&repo.full_name, &format!("/workflows/{file}/badge.svg")),
    })
}

fn run_json(call: &Call, repo: &Hosted, run: &Run) -> Value {
    let workflow = repo.workflows.iter().find(|it| it.file == run.workflow).unwrap();
    let path = format!("/actions/runs/{}", run.id);
    let repository = shapes::repository(call, repo);
    let object = json!({
        "id": run.id, "node_id": format!("WFR_{}", run.id), "name": run.workflow,
        "display_title": run.workflow, "run_number": run.id % 5000, "run_attempt": 1,
        "event": run.event, "status": run.status, "conclusion": run.conclusion,
        "head_branch": run.branch, "head_sha": run.sha, "head_commit": null,
        "workflow_id": workflow.id, "path": workflow.path(), "pull_requests": [],
        "created_at": stamp(run.created_at), "run_started_at": stamp(run.created_at),
        "updated_at": stamp(run.updated_at),
        "url": call.link(repo, &path), "html_url": web_url(&repo.full_name, &path),
        "repository": repository, "head_repository": repository,
    });
    let links = "jobs logs check_suite cancel rerun artifacts workflow";
    with_links(object, &call.link(repo, &path), links)
}

fn job_json(call: &Call, repo: &Hosted, run: &Run, id: u64, job: &Job) -> Value {
    let steps = job.steps.iter().zip(1..).map(|((name, conclusion), number)| {
        let [start, end] = [number - 1, number].map(|place| stamp(Job::start_of_step(run, place)));
        json!({
            "name": name, "number": number, "status": "completed", "conclusion": conclusion,
            "started_at": start, "completed_at": end,
        })
    });
    let done = job.conclusion.is_some();
    json!({
        "id": id, "node_id": format!("CR_{id}"), "run_id": run.id, "name": job.name,
        "workflow_name": run.workflow, "head_branch": run.branch, "head_sha": run.sha,
        "status": if done { "completed" } else { &run.status }, "conclusion": job.conclusion,
        "created_at": stamp(run.created_at), "started_at": stamp(run.created_at),
        "completed_at": done.then(|| stamp(run.updated_at)), "steps": steps.collect::<Vec<_>>(),
        "labels": ["ubuntu-latest"], "runner_id": null, "runner_name": null,
        "runner_group_id": null, "runner_group_name": null,
        "url": call.link(repo, &format!("/actions/jobs/{id}")),
        "run_url": call.link(repo, &format!("/actions/runs/{}", run.id)),
        "check_run_url": call.link(repo, &format!("/check-runs/{id}")),
        "html_url": web_url(&repo.full_name, &format!("/actions/runs/{}/job/{id}", run.id)),
    })
}
