//! Which workflows deploy a site, and what starts them.

use std::collections::{BTreeSet, HashSet};

use chrono::TimeDelta;

use super::waits::NameIndex;
use crate::text::Place;
use crate::workflow::analysis::deployment;
use crate::workflow::classify;
use crate::workflow::interpret::run::{Event, Scenario};
use crate::workflow::read::Workflow;
use crate::workflow::syntax::yaml::Node;

const PUSH_FILTERS: [&str; 5] = ["branches", "branches-ignore", "tags", "paths", "paths-ignore"];

/// A workflow that deploys when a push starts it.
#[derive(Debug, Clone)]
pub struct PushDeployment {
    pub path: String,
    /// Its `push` key.
    pub at: Place,
    pub filters: Node,
}

/// Of several with the same filters, only the first is listed: the same pushes start them all.
pub fn on_push(workflows: &[Workflow]) -> Vec<PushDeployment> {
    let mut seen = HashSet::new();
    let found = workflows.iter().filter_map(|workflow| {
        let (key, filters) = workflow.file.trigger("push")?;
        let is_new = deploys_on(workflow, Event::Push) && seen.insert(patterns(filters));
        let path = workflow.path.clone();
        is_new.then(|| PushDeployment { path, at: key.place(), filters: filters.clone() })
    });
    found.collect()
}

fn patterns(filters: &Node) -> [Option<Vec<String>>; 5] {
    PUSH_FILTERS.map(|key| {
        let (_, list) = filters.entry(key)?;
        Some(list.scalars().iter().map(|pattern| pattern.value.clone()).collect())
    })
}

/// The usual time between two runs of the scheduled deployment that runs most often.
pub fn shortest_period(workflows: &[Workflow]) -> Option<TimeDelta> {
    let deploying =
        workflows.iter().filter(|it| it.is_scheduled() && deploys_on(it, Event::Schedule));
    deploying.filter_map(Workflow::cadence).map(|cadence| cadence.period()).min()
}

/// The paths of the workflows whose end starts a deployment.
pub fn paths_followed(workflows: &[Workflow]) -> HashSet<String> {
    let mut names = BTreeSet::new();
    for workflow in workflows {
        let awaited = workflow.waits_for();
        if !awaited.is_empty() && deploys_on(workflow, Event::Any) {
            names.extend(awaited.iter().map(|name| name.value.clone()));
        }
    }
    let index = NameIndex::new(workflows);
    let found = names.iter().filter_map(|name| index.find(name)).flatten();
    found.map(|workflow| workflow.path.clone()).collect()
}

pub fn deploys_on(workflow: &Workflow, event: Event) -> bool {
    deployment::deploys(&classify::follow(
        &workflow.file,
        &Scenario { event, ..Scenario::default() },
    ))
}
