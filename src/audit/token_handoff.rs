//! The run hands over to another workflow that will never start.

use super::Subject;
use crate::model::{Check, Rule, Status};
use crate::text::words;
use crate::workflow::acts::{self, Act};
use crate::workflow::needs::Kind;
use crate::workflow::run::{self, Event, Scenario, Trace};
use crate::workflow::syntax::yaml::{Node, Scalar};
use crate::workflow::value::Truth;
use crate::workflow::{Branch, Delivery, Workflow, names, work, written};

pub fn check(subject: &Subject) -> Vec<Check> {
    let mut checks: Vec<Check> =
        subject.set.workflows.iter().filter_map(|other| wrong_name(subject, other)).collect();
    checks.extend(silent_push(subject));
    checks
}

/// The workflows whose end starts this one.
fn awaited(workflow: &Workflow) -> Vec<Scalar> {
    workflow.file.on.get("workflow_run").get("workflows").scalars()
}

fn is_named(workflow: &Workflow, name: &str) -> bool {
    let mut own = workflow.name.iter().map(String::as_str).chain([workflow.path.as_str()]);
    own.any(|own| written::covers(&name.trim().to_lowercase(), &own.trim().to_lowercase()))
        || (name.starts_with(".github/") && workflow.path.ends_with(name))
}

/// A `workflow_run` that was meant for this workflow, or is its way to a deployment.
fn wrong_name(subject: &Subject, other: &Workflow) -> Option<Check> {
    let (own, all) = (subject.workflow, &subject.set.workflows);
    let awaited = awaited(other);
    if awaited.is_empty()
        || awaited.iter().any(|name| is_named(own, &name.value))
        || all.iter().any(|w| w.invalid.is_some())
    {
        return None;
    }
    let file = own.path.rsplit('/').next().unwrap_or(&own.path);
    let likely =
        own.name.as_deref().into_iter().chain([file, file.split('.').next().unwrap_or(file)]);
    let unknown: Vec<&Scalar> =
        awaited.iter().filter(|name| !all.iter().any(|w| is_named(w, &name.value))).collect();
    let close = unknown.iter().find(|name| words::nearest(&name.value, likely.clone()).is_some());
    let is_only_one = all.iter().filter(|workflow| workflow.is_scheduled()).count() == 1;
    let is_orphan = is_only_one && unknown.len() == awaited.len() && other.path != own.path;
    // GitHub runs workflows of its own, which have no file.
    let is_githubs = |name: &&&Scalar| {
        ["pages", "dependa", "codeql", "copilot"]
            .iter()
            .any(|w| name.value.to_lowercase().starts_with(w))
    };
    let name = close.or(unknown.iter().find(|name| is_orphan && !is_githubs(name)))?;
    let (at, wanted) = (name.place(), own.name.as_deref().unwrap_or(&own.path));
    let message = format!("{at} waits for a workflow named `{}`, and there is none", name.value);
    let check = Check::new(Rule::TokenHandoff, Status::Warning, &name.value, message);
    Some(check.at(&at).fix(format!("`workflows: [\"{wanted}\"]`")))
}

/// A push with the default token starts no workflow.
fn silent_push(subject: &Subject) -> Option<Check> {
    let (own, acts) = (subject.workflow, acts::find(subject.trace));
    let is_silent = |act: &&Act| act.kind == Kind::Commit && act.uses_default_token == Truth::Yes;
    let push = acts.iter().filter(is_silent).find(|act| act.branch.is_some())?;
    let dispatches = subject.trace.steps().any(|(_, step)| {
        step.step.spot(0).text.value.contains("dispatch")
            || step.with.values().any(|value| value.text.contains("Dispatch"))
    });
    let goes_on = acts.iter().any(|act| matches!(act.kind, Kind::Dispatch | Kind::PullRequest));
    if dispatches || goes_on || deploys(subject.trace) {
        return None;
    }
    let deploys_on = |other: &Workflow, event| {
        deploys(&run::follow(&other.file, &Scenario { event, ..Scenario::default() }))
    };
    let (other, key) = subject.set.workflows.iter().find_map(|other| {
        let (key, filters) = other.file.trigger("push")?;
        (would_start(filters, push, own) && deploys_on(other, Event::Push)).then_some((other, key))
    })?;
    let deploys_anyway = |other: &Workflow| {
        let follows = awaited(other).iter().any(|name| is_named(own, &name.value));
        (follows && deploys_on(other, Event::Any))
            || (other.is_scheduled() && deploys_on(other, Event::Schedule))
    };
    if subject.set.workflows.iter().any(deploys_anyway) {
        return None;
    }
    let (at, file) = (push.spot().place(), other.path.rsplit('/').next().unwrap_or(&other.path));
    let message = format!(
        "{at} pushes with the default token, which never starts the deployment at {}",
        key.place()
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

fn deploys(trace: &Trace) -> bool {
    let by_name = work::main(&work::pieces(trace)).iter().any(|piece| {
        let name = piece.call.map_or_else(|| piece.spot().text.value.clone(), |call| call.short());
        let step = piece.step.and_then(|run| run.step.name.as_ref()).map_or("", |name| &name.value);
        names::words(&format!("{name} {step} {}", piece.job.key))
            .iter()
            .any(|word| word == "deploy")
    });
    by_name
        || acts::find(trace).iter().any(|act| matches!(act.kind, Kind::Deploy | Kind::PagesBranch))
}

/// Whether the same push by a person would pass the trigger's filters.
fn would_start(filters: &Node, push: &Act, own: &Workflow) -> bool {
    let branches: &[&str] = match &push.branch {
        Some(Branch::Default) => &["main", "master"],
        Some(Branch::Named(name)) => &[name],
        _ => return false,
    };
    let listed = |key: &str, name: &str| {
        let patterns = filters.get(key).scalars();
        patterns.iter().any(|pattern| {
            let folder = pattern.value.trim_end_matches(['*', '/']);
            written::covers(&pattern.value, name)
                || (!folder.is_empty() && written::covers(name, folder))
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
