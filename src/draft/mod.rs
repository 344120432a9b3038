//! Drafts a manifest and the watchdog's workflow from workflows and history. No I/O and no clock.
//!
//! `steps` reads what a workflow says it delivers, `authorship` finds the commits that it made,
//! `files` and `groups` turn what they wrote into outputs, and `tolerance` learns their tolerances.

mod authorship;
mod dates;
mod files;
mod groups;
mod other_writers;
pub mod presence;
mod steps;
mod tolerance;
mod toml;
pub mod watchdog;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use chrono::TimeDelta;

pub use tolerance::learn;
pub use toml::{jobs_text, manifest_text};

use crate::evidence::changes::Log;
use crate::git::Prefix;
use crate::manifest::Manifest;
use crate::model::{Fact, Unknown};
use crate::schedule::{Cadence, Time};
use crate::workflow::Workflow;
use other_writers::OtherWriters;
use steps::Target;

#[derive(Debug, Clone)]
pub struct Job {
    pub name: String,
    /// The workflow's file name.
    pub workflow: String,
    pub cadence: Option<Cadence>,
    pub outputs: Vec<Output>,
    /// Sentences on where the outputs come from, or why there are none.
    pub remarks: Vec<String>,
    /// Files that it has written and that are not watched, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Its first commit, where any was found.
    pub began: Option<Time>,
}

#[derive(Debug, Clone, Default)]
pub struct Output {
    /// `path`, `release`, `artifact` or `pull_request`.
    pub kind: &'static str,
    pub target: String,
    pub branch: Option<String>,
    pub each: bool,
    pub exclude: Vec<String>,
    pub asset: Option<String>,
    pub tolerance: Option<TimeDelta>,
    pub remarks: Vec<String>,
    /// Set where `check` would already fail it.
    pub failing_since: Option<Time>,
    /// Another workflow that writes it too.
    pub shared_with: Option<String>,
}

impl Output {
    fn new(kind: &'static str, target: impl Into<String>) -> Output {
        Output { kind, target: target.into(), ..Output::default() }
    }

    fn remark(mut self, remark: &str) -> Output {
        self.remarks.push(remark.to_owned());
        self
    }
}

/// What is known of a repository beside its workflows.
#[derive(Default)]
pub struct Repository {
    /// Turns a workflow's paths into the manifest's.
    pub prefix: Prefix,
    pub default_branch: Option<String>,
    /// By branch; `None` is the default one.
    pub logs: BTreeMap<Option<String>, Fact<Rc<Log>>>,
}

impl Repository {
    /// The branches whose logs are worth reading.
    pub fn branches(&self, workflows: &[Workflow]) -> BTreeSet<Option<String>> {
        let targets = scheduled(workflows).flat_map(|workflow| steps::targets(workflow, self));
        targets.map(|target| target.branch).collect()
    }

    fn log(&self, branch: &Option<String>) -> Option<&Log> {
        self.logs.get(branch)?.as_deref().ok()
    }

    /// Why history could not be read in full.
    pub fn gaps(&self) -> Vec<&Unknown> {
        let gaps = self.logs.values().filter_map(|log| match log {
            Ok(log) => log.gap.as_ref(),
            Err(unknown) => Some(unknown),
        });
        let mut gaps: Vec<&Unknown> = gaps.collect();
        gaps.dedup();
        gaps
    }
}

/// A manifest from the workflows alone: an output only where a step names it.
pub fn from_workflows(workflows: &[Workflow]) -> String {
    manifest_text(&jobs(workflows, &Repository::default(), &Manifest::default()))
}

fn scheduled(workflows: &[Workflow]) -> impl Iterator<Item = &Workflow> {
    workflows.iter().filter(|workflow| workflow.is_scheduled() && !workflow.summary.is_watchdog)
}

/// A job for each scheduled workflow that `existing` neither watches nor ignores.
pub fn jobs(workflows: &[Workflow], repository: &Repository, existing: &Manifest) -> Vec<Job> {
    let targets: Vec<Target<'_>> =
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
            remarks: Vec::new(),
            left_out: Vec::new(),
            began: None,
        };
        let own = targets.iter().zip(&all_commits);
        for (target, commits) in own.filter(|(target, _)| target.workflow.path == workflow.path) {
            let other_writers = OtherWriters::of(target, &targets, &all_commits);
            files::add(&mut job, target, commits, repository.log(&target.branch), &other_writers);
        }
        steps::add_uploads(&mut job, workflow, !repository.logs.is_empty());
        if job.outputs.is_empty() {
            job.remarks = vec![steps::why_no_output(workflow)];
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
