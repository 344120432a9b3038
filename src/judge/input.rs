//! The question put to the judge, and what is known before any read.

use std::collections::HashMap;

use chrono::TimeDelta;

use crate::evidence::presence::Presence;
use crate::manifest::WorkflowName;
use crate::manifest::{Job, Manifest, Output};
use crate::model::{Fact, LoggedSize, Part};
use crate::schedule::{Cadence, Time};
use crate::workflow::{Workflow, WorkflowSet};

/// The Actions run that freshdog is a step of.
#[derive(Debug, Clone)]
pub struct Running {
    /// The workflow's path from the repository's root.
    pub workflow: String,
    pub run_id: Option<u64>,
}

pub struct CheckInput<'a> {
    pub manifest: &'a Manifest,
    pub workflows: &'a Fact<WorkflowSet>,
    pub now: Time,
    /// `OWNER/NAME`.
    pub repo: Option<String>,
    /// Empty means all.
    pub only: Vec<Part>,
    /// Empty means all.
    pub jobs: Vec<String>,
    pub strict: bool,
    /// Outputs for which this is false are skipped. Their job is not judged by its runs instead.
    pub may_read: fn(&Output) -> bool,
    /// Whether a `silent-skip` finding still fails when `--only` leaves secrets out.
    pub doubts_unasked_secrets: bool,
    /// Logs are read only where something is wrong, or may be hidden by `continue-on-error`.
    pub spares_logs: bool,
    pub presence: Presence,
    pub running: Option<Running>,
    /// How long GitHub keeps runs.
    pub retention: TimeDelta,
    /// The times of earlier runs, oldest first, where a logbook is kept.
    pub logbook: Option<Vec<Time>>,
    /// The sizes in that logbook, oldest first.
    pub logged_sizes: Option<Vec<(Time, LoggedSize)>>,
    /// The workflows, under every name that a manifest can use for them.
    pub by_name: HashMap<String, &'a Workflow>,
}

impl<'a> CheckInput<'a> {
    /// Asks for every check, with GitHub's default retention and nothing known about the caller.
    pub fn new(
        manifest: &'a Manifest,
        workflows: &'a Fact<WorkflowSet>,
        now: Time,
    ) -> CheckInput<'a> {
        let all = workflows.iter().flat_map(|set| set.workflows.iter().rev());
        let keyed = all.flat_map(|it| WorkflowName::keys_of(&it.path).map(|key| (key, it)));
        CheckInput {
            manifest,
            workflows,
            now,
            repo: None,
            only: Vec::new(),
            jobs: Vec::new(),
            strict: false,
            may_read: |_| true,
            doubts_unasked_secrets: true,
            spares_logs: false,
            presence: Presence::default(),
            running: None,
            retention: TimeDelta::days(90),
            logbook: None,
            logged_sizes: None,
            by_name: keyed.collect(),
        }
    }

    /// Whether it may be read, and so may the output that it follows.
    pub fn may_judge(&self, output: &Output) -> bool {
        output.with_upstream().all(self.may_read)
    }

    pub fn asks(&self, part: Part) -> bool {
        self.only.is_empty() || self.only.contains(&part)
    }

    pub fn asks_everything(&self) -> bool {
        Part::ALL.iter().all(|part| self.asks(*part))
    }

    pub fn selects(&self, job: &Job) -> bool {
        self.jobs.is_empty() || self.jobs.contains(&job.name)
    }

    pub fn selected_jobs(&self) -> impl Iterator<Item = &'a Job> {
        self.manifest.jobs.iter().filter(|job| self.selects(job))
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
            Err(_) => self.by_name.get(&name.key()).copied(),
        }
    }

    /// What the job's outputs follow.
    pub fn cadence_of(&self, job: &Job) -> Option<Cadence> {
        job.cadence.clone().or_else(|| Some(job.schedule(self.workflow_of(job)?.cadence()?)))
    }

    /// Whether the workflow exists only to run freshdog.
    pub fn is_watchdog(&self, workflow: &Workflow) -> bool {
        let is_running =
            self.running.as_ref().is_some_and(|running| running.workflow == workflow.path);
        workflow.summary.is_watchdog || (is_running && workflow.summary.deliveries.is_empty())
    }
}
