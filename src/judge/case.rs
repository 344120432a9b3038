//! The question put to the judge, and what is known before any read.

use chrono::TimeDelta;
use clap::ValueEnum;

use crate::audit::WorkflowSet;
use crate::evidence::Fact;
use crate::evidence::presence::Presence;
use crate::manifest::{Job, Manifest, Output};
use crate::schedule::{Cadence, Time};
use crate::workflow::Workflow;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// Age and content
    Outputs,
    /// State, coverage and the static rules
    Workflows,
    /// Scheduled runs
    Runs,
    /// Secrets and variables
    Secrets,
    /// Token scopes and the pull-request setting
    Permissions,
}

/// The Actions run that freshdog is a step of.
#[derive(Debug, Clone)]
pub struct Running {
    /// The workflow's path from the repository's root.
    pub workflow: String,
    pub run_id: Option<u64>,
}

pub struct Case<'a> {
    pub manifest: &'a Manifest,
    pub workflows: &'a Fact<WorkflowSet>,
    pub now: Time,
    /// `OWNER/NAME`.
    pub repo: Option<String>,
    /// None means all.
    pub only: Vec<Part>,
    /// None means all.
    pub jobs: Vec<String>,
    pub strict: bool,
    /// An output that fails this is left out, and its job is not watched by its runs instead.
    pub may_read: fn(&Output) -> bool,
    /// Whether a guard's secret is looked up, and held against it, even with secrets left out.
    pub doubts_unasked_secrets: bool,
    pub presence: Presence,
    pub running: Option<Running>,
    /// How long GitHub keeps runs.
    pub retention: TimeDelta,
    /// The times of earlier runs, oldest first, where a logbook is kept.
    pub logbook: Option<Vec<Time>>,
}

impl<'a> Case<'a> {
    /// The whole question, with GitHub's default retention and nothing known of the caller.
    pub fn new(manifest: &'a Manifest, workflows: &'a Fact<WorkflowSet>, now: Time) -> Case<'a> {
        Case {
            manifest,
            workflows,
            now,
            repo: None,
            only: Vec::new(),
            jobs: Vec::new(),
            strict: false,
            may_read: |_| true,
            doubts_unasked_secrets: true,
            presence: Presence::default(),
            running: None,
            retention: TimeDelta::days(90),
            logbook: None,
        }
    }

    pub fn asks(&self, part: Part) -> bool {
        self.only.is_empty() || self.only.contains(&part)
    }

    pub fn asks_everything(&self) -> bool {
        Part::value_variants().iter().all(|part| self.asks(*part))
    }

    pub fn selects(&self, job: &Job) -> bool {
        self.jobs.is_empty() || self.jobs.contains(&job.name)
    }

    pub fn is_narrowed(&self) -> bool {
        !self.jobs.is_empty() || !self.asks_everything()
    }

    pub fn all_workflows(&self) -> &'a [Workflow] {
        self.workflows.as_ref().map_or(&[], |set| &set.workflows)
    }

    pub fn workflow_of(&self, job: &Job) -> Option<&'a Workflow> {
        let name = job.workflow.as_ref()?;
        // They are sorted by name, and one that is named exactly comes before a near match.
        let all = self.all_workflows();
        match all.binary_search_by(|workflow| workflow.file_name().cmp(name.as_str())) {
            Ok(index) => all.get(index),
            Err(_) => all.iter().find(|workflow| name.names(&workflow.path)),
        }
    }

    /// What the job's outputs follow.
    pub fn cadence_of(&self, job: &Job) -> Option<Cadence> {
        job.cadence
            .clone()
            .or_else(|| Cadence::of_crons(self.workflow_of(job)?.summary.crons.clone()))
    }

    /// Whether the workflow exists only to run freshdog.
    pub fn is_watchdog(&self, workflow: &Workflow) -> bool {
        let is_running =
            self.running.as_ref().is_some_and(|running| running.workflow == workflow.path);
        workflow.summary.is_watchdog || (is_running && workflow.summary.deliveries.is_empty())
    }

    pub fn left_out(&self) -> Vec<String> {
        let parts = Part::value_variants().iter().filter(|part| !self.asks(**part));
        let parts: Vec<String> = parts
            .filter_map(|part| Some(part.to_possible_value()?.get_name().to_owned()))
            .collect();
        let jobs = self.manifest.jobs.iter().filter(|job| !self.selects(job));
        let jobs: Vec<String> = jobs.map(|job| job.name.clone()).collect();
        let lists =
            [("--only", parts), ("--job", jobs)].into_iter().filter(|(_, names)| !names.is_empty());
        lists
            .map(|(flag, names)| {
                format!("left out by {flag}: {}", crate::text::words::some_of(&names))
            })
            .collect()
    }
}

impl Workflow {
    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}
