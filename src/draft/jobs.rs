//! Makes a job of each scheduled workflow.

use std::collections::{BTreeSet, HashSet};

use super::job::Job;
use super::other_writers::OtherWriters;
use super::repository::Repository;
use super::steps::{self, CommitTarget};
use super::toml::manifest_text;
use super::{authorship, files, publications};
use crate::manifest::Manifest;
use crate::workflow::Workflow;

/// The branches whose logs are worth reading.
pub fn branches(workflows: &[Workflow], repository: &Repository) -> BTreeSet<Option<String>> {
    let targets = scheduled(workflows).flat_map(|workflow| steps::targets(workflow, repository));
    targets.map(|target| target.branch).collect()
}

/// A manifest from the workflows alone: an output only where a step names it.
pub fn from_workflows(workflows: &[Workflow], name: &str, default_branch: &str) -> String {
    let (name, default_branch) = (Some(name.to_owned()), Some(default_branch.to_owned()));
    let repository = Repository { name, default_branch, ..Repository::default() };
    manifest_text(&jobs(workflows, &repository, &Manifest::default()))
}

fn scheduled(workflows: &[Workflow]) -> impl Iterator<Item = &Workflow> {
    workflows.iter().filter(|workflow| workflow.is_scheduled() && !workflow.summary.is_watchdog)
}

/// A job for each scheduled workflow that `existing` neither watches nor ignores.
pub fn jobs(workflows: &[Workflow], repository: &Repository, existing: &Manifest) -> Vec<Job> {
    let targets: Vec<CommitTarget<'_>> =
        scheduled(workflows).flat_map(|workflow| steps::targets(workflow, repository)).collect();
    let all_commits = authorship::attribute(&targets, repository);

    let watched = existing.jobs.iter().filter_map(|job| job.workflow.as_ref());
    let known = watched.chain(existing.ignores.iter().map(|ignore| &ignore.workflow));
    let is_new = |workflow: &&Workflow| !known.clone().any(|name| name.names(&workflow.path));
    let mut names: HashSet<String> =
        existing.jobs.iter().map(|job| job.name.to_lowercase()).collect();

    let drafted = scheduled(workflows).filter(is_new).map(|workflow| {
        let mut job = Job {
            name: unused_name(workflow, &mut names),
            workflow: workflow.file_name().to_owned(),
            cadence: workflow.cadence(),
            outputs: Vec::new(),
            may_rest: false,
            suggested: Vec::new(),
            remarks: Vec::new(),
            left_out: Vec::new(),
            stopped: Vec::new(),
            began: None,
        };
        let own = targets.iter().zip(&all_commits);
        for (target, commits) in own.filter(|(target, _)| target.workflow.path == workflow.path) {
            let other_writers = OtherWriters::of(target, &targets, &all_commits);
            files::add(&mut job, target, commits, repository.log(&target.branch), &other_writers);
        }
        steps::add_uploads(&mut job, workflow, repository.is_cloned);
        let mut seen = HashSet::new();
        job.outputs.retain(|it| seen.insert((it.kind.key(), it.target.clone(), it.branch.clone())));
        publications::add(&mut job, workflow, workflows, repository);
        if job.outputs.is_empty() {
            job.remarks = vec![steps::why_no_output(workflow)];
            job.may_rest = workflow.plan.may_rest();
        }
        job
    });
    drafted.collect()
}

fn unused_name(workflow: &Workflow, names: &mut HashSet<String>) -> String {
    let file = workflow.file_name();
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let stem: String = stem.trim().chars().filter(|c| !c.is_control()).take(100).collect();
    let stem = if stem.is_empty() { "job".to_owned() } else { stem };
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let mut candidates = std::iter::once(stem.clone()).chain(numbered);
    candidates.find(|name| names.insert(name.to_lowercase())).unwrap_or_default()
}
