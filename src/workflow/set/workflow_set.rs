//! The workflows of one repository.

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use chrono::TimeDelta;

use super::deployments::{self, PushDeployment};
use super::waits::{self, BrokenWait};
use crate::workflow::read::Workflow;

#[derive(Debug, Clone, Default)]
pub struct WorkflowSet {
    pub workflows: Vec<Workflow>,
    /// What git says of the paths that the workflows commit. One that is not here is unknown.
    pub paths: BTreeMap<String, PathState>,
    cache: Cache,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathState {
    Tracked,
    /// Not tracked, and matched by an ignore rule.
    Ignored,
    Absent,
}

/// Each answer reads every workflow, and the audit asks once for each workflow.
#[derive(Debug, Clone, Default)]
struct Cache {
    broken_waits: OnceLock<Vec<BrokenWait>>,
    push_deployments: OnceLock<Vec<PushDeployment>>,
    deployment_period: OnceLock<Option<TimeDelta>>,
    followed_by_deployment: OnceLock<HashSet<String>>,
}

impl WorkflowSet {
    pub fn new(workflows: Vec<Workflow>, paths: BTreeMap<String, PathState>) -> WorkflowSet {
        WorkflowSet { workflows, paths, cache: Cache::default() }
    }

    pub fn broken_waits(&self) -> &[BrokenWait] {
        self.cache.broken_waits.get_or_init(|| waits::broken(&self.workflows))
    }

    pub fn push_deployments(&self) -> &[PushDeployment] {
        self.cache.push_deployments.get_or_init(|| deployments::on_push(&self.workflows))
    }

    /// Whether some workflow deploys without a push: when `workflow` ends, or on a schedule that
    /// is daily or about as frequent as its own.
    pub fn deploys_without_push(&self, workflow: &Workflow) -> bool {
        let Cache { deployment_period, followed_by_deployment, .. } = &self.cache;
        let followed = || deployments::paths_followed(&self.workflows);
        let keeps_up = |period: TimeDelta| {
            period <= TimeDelta::days(1)
                || workflow.cadence().is_none_or(|own| period / 2 <= own.period())
        };
        deployment_period
            .get_or_init(|| deployments::shortest_period(&self.workflows))
            .is_some_and(keeps_up)
            || followed_by_deployment.get_or_init(followed).contains(&workflow.path)
    }
}
