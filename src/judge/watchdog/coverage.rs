//! `coverage`: is there a scheduled workflow that nothing watches?

use std::collections::HashSet;

use crate::judge::CheckInput;
use crate::manifest::WorkflowName;
use crate::model::{Check, Rule, Status, Via};
use crate::text::Place;
use crate::workflow::Workflow;

pub fn judge(input: &CheckInput<'_>) -> Vec<Check> {
    if let Err(unknown) = input.workflows {
        return vec![unknown.check(
            Rule::Coverage,
            ".github/workflows",
            "which workflows there are",
        )];
    }
    let watched = input.manifest.jobs.iter().filter_map(|job| job.workflow.as_ref());
    let named = watched.chain(input.manifest.ignores.iter().map(|ignore| &ignore.workflow));
    let named: HashSet<String> = named.map(WorkflowName::key).collect();
    let is_unwatched = |workflow: &&Workflow| {
        !WorkflowName::keys_of(&workflow.path).iter().any(|key| named.contains(key))
            && !input.is_watchdog(workflow)
    };
    let unwatched = input.all_workflows().iter().filter(is_unwatched).filter_map(|workflow| {
        let name = workflow.file_name();
        let warning = |what: &str, at: &Place| {
            Check::new(Rule::Coverage, Status::Warning, name, format!("{name} {what}"))
                .via(Via::Workflow)
                .at(at)
        };
        match (&workflow.invalid, &workflow.summary.scheduled_at) {
            (Some(invalid), _) => Some(
                warning("cannot be read, and may be scheduled", &invalid.at)
                    .fix("run `freshdog audit` to see why"),
            ),
            (None, Some(at)) => Some(
                warning("is scheduled, and no job watches it", at)
                    .fix("run `freshdog init --update`, or name it under `[[ignore]]`"),
            ),
            (None, None) => None,
        }
    });
    let idle = input
        .manifest
        .ignores
        .iter()
        .filter(|ignore| !input.by_name.contains_key(&ignore.workflow.key()));
    let idle = idle.map(|ignore| {
        let name = ignore.workflow.as_str();
        let message =
            format!("the `[[ignore]]` at {} names {name}, which does not exist", ignore.at);
        Check::new(Rule::Coverage, Status::Warning, name, message)
            .via(Via::Manifest)
            .at(&ignore.at)
            .fix("correct or remove it")
    });
    unwatched.chain(idle).collect()
}
