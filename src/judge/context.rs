//! What every rule is given for one job.

use std::cell::OnceCell;

use super::CheckInput;
use crate::audit::Finding;
use crate::evidence::repository::{FirstCommit, RegisteredWorkflows, RepositoryInfo};
use crate::evidence::{Asked, Facts};
use crate::manifest::Job;
use crate::model::Fact;
use crate::schedule::{Cadence, Time};
use crate::workflow::Workflow;

/// What every judge of one job is given.
pub struct JobContext<'a> {
    pub input: &'a CheckInput<'a>,
    pub job: &'a Job,
    pub facts: &'a Facts,
    pub workflow: Option<&'a Workflow>,
    /// The workflow's crons, which its runs follow.
    pub schedule: Option<Cadence>,
    /// Cached, because a job is judged again as answers arrive and the static rules are slow.
    pub findings: OnceCell<Vec<Finding>>,
}

impl<'a> JobContext<'a> {
    pub fn new(input: &'a CheckInput<'a>, job: &'a Job, facts: &'a Facts) -> JobContext<'a> {
        let workflow = input.workflow_of(job);
        let schedule = workflow.and_then(Workflow::cadence).map(|it| job.schedule(it));
        JobContext { input, job, facts, workflow, schedule, findings: OnceCell::new() }
    }

    /// What its outputs follow.
    pub fn cadence(&self) -> Option<&Cadence> {
        self.job.cadence.as_ref().or(self.schedule.as_ref())
    }

    /// When the job began, if anything says so.
    pub fn since(&self) -> Asked<Fact<Option<Time>>> {
        let (None, Some(workflow)) = (self.job.since, self.workflow) else {
            return Ok(Ok(self.job.since));
        };
        let created =
            self.facts.ask(RegisteredWorkflows)?.map(|all| all.get(&workflow.path)?.created_at);
        if let Ok(Some(created)) = created {
            return Ok(Ok(Some(created)));
        }
        Ok(
            match self.facts.ask(FirstCommit(workflow.path.clone()))?.ok().and_then(|first| *first)
            {
                Some(first) => Ok(Some(first)),
                // Without GitHub, there is no start date. With GitHub, a failed read makes it
                // unknown.
                None if self.facts.ask(RepositoryInfo)?.is_err() => Ok(None),
                None => created,
            },
        )
    }
}
