//! The run relies on another workflow that will never start.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::text::file_name;
use crate::workflow::analysis::api_writes::{self, ApiWrite};
use crate::workflow::analysis::deployment;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::value::Truth;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::{Branch, BrokenWait, Delivery, Workflow, WorkflowSet};

pub fn check(cx: &AuditInput) -> Vec<Check> {
    if cx.set.push_deployments().is_empty() {
        return Vec::new();
    }
    silent_push(cx).into_iter().collect()
}

/// The `workflow_run` triggers that probably mean this workflow, but name one that does not exist.
pub fn wrong_names(own: &Workflow, set: &WorkflowSet) -> impl Iterator<Item = Check> {
    let waits = set.broken_waits().iter().filter(|wait| wait.meant == own.path);
    waits.map(|wait| wrong_name(own, wait))
}

fn wrong_name(own: &Workflow, BrokenWait { name, .. }: &BrokenWait) -> Check {
    let (at, wanted) = (name.place(), own.name.as_deref().unwrap_or(&own.path));
    let message = format!("{at} waits for a workflow named `{}`, and there is none", name.value);
    let check = Check::new(Rule::TokenHandoff, Status::Warning, &name.value, message);
    check.at(&at).fix(format!("name one that exists, as in `workflows: [\"{wanted}\"]`"))
}

/// A push with the default token starts no workflow.
fn silent_push(cx: &AuditInput) -> Option<Check> {
    let (own, writes) = (cx.workflow, api_writes::find(cx.trace));
    let is_silent = |write: &&ApiWrite| {
        write.kind == WriteKind::Commit && write.uses_default_token == Truth::Yes
    };
    let push = writes.iter().filter(is_silent).find(|write| write.branch.is_some())?;
    let dispatches = cx.trace.steps().any(|(_, step)| {
        step.step.spot(0).text.value.contains("dispatch")
            || step.with.values().any(|value| value.text.contains("Dispatch"))
    });
    let goes_on = writes
        .iter()
        .any(|write| matches!(write.kind, WriteKind::Dispatch | WriteKind::PullRequest));
    if dispatches || goes_on || deployment::deploys(cx.trace) {
        return None;
    }
    let other = cx.set.push_deployments().iter().find(|it| would_start(&it.filters, push, own))?;
    if cx.set.deploys_without_push(own) {
        return None;
    }
    let (at, file) = (push.spot().place(), file_name(&other.path));
    let message = format!(
        "{at} pushes with the default token, which never starts the deployment at {}",
        other.at
    );
    let name = own.name.as_deref().unwrap_or(&own.path);
    let fix = match other.path == own.path {
        true => "let the deployment run on `schedule` too".to_owned(),
        false => format!(
            "add `workflow_run: {{ workflows: [\"{name}\"], types: [completed] }}` to `on:` in {file}"
        ),
    };
    Some(Check::new(Rule::TokenHandoff, Status::Warning, file, message).at(&at).fix(fix))
}

/// Whether the same push by a person would pass the trigger's filters.
fn would_start(filters: &Node, push: &ApiWrite, own: &Workflow) -> bool {
    let branches: &[&str] = match &push.branch {
        Some(Branch::Default) => &["main", "master"],
        Some(Branch::Named(name)) => &[name],
        _ => return false,
    };
    let listed = |key: &str, name: &str| {
        let patterns = filters.get(key).scalars();
        patterns.iter().any(|pattern| {
            let folder = pattern.value.trim_end_matches(['*', '/']);
            paths::covers(&pattern.value, name)
                || (!folder.is_empty() && paths::covers(name, folder))
                || folder == name
        })
    };
    let is_open = |key: &str| filters.entry(key).is_none();
    let on_branch = match is_open("branches") {
        true => is_open("tags") && !branches.iter().any(|name| listed("branches-ignore", name)),
        false => branches.iter().any(|name| listed("branches", name)),
    };
    on_branch
        && own.summary.deliveries.iter().any(|delivery| match delivery {
            Delivery::Commit { messages, .. }
                if messages
                    .iter()
                    .any(|text| text.contains("skip ci") || text.contains("ci skip")) =>
            {
                false
            }
            Delivery::Commit { paths, .. } if paths.is_empty() => true,
            Delivery::Commit { paths, .. } => paths.iter().any(|path| {
                (is_open("paths") || listed("paths", path)) && !listed("paths-ignore", path)
            }),
            _ => false,
        })
}
