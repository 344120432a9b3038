//! A step uses the default token for something that its `permissions:` do not allow.

use std::collections::BTreeSet;

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::{Check, Level, Rule, Status, Via};
use crate::text::Place;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::shell::Call;
use crate::workflow::syntax::Edit;
use crate::workflow::{Grant, Operation};

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    let mut told: Vec<(&str, &str)> = Vec::new();
    let mut undecided: Option<&Operation> = None;
    let mut operations: Vec<_> = cx.workflow.summary.operations.iter().collect();
    operations.sort_by_key(|it| !it.required && matches!(it.grant, Grant::Block { .. }));
    for operation in operations {
        let (what, at) = (&operation.what, &operation.at);
        for (scope, level) in &operation.needs {
            let granted = operation.grant.level(scope);
            let key = (operation.step.job.0.as_str(), scope.as_str());
            if granted >= Some(*level) || told.contains(&key) {
                continue;
            }
            // No default grants `id-token`.
            if granted.is_none() && scope != "id-token" {
                // Where a refusal would turn every run red, the setting must be right already.
                if operation.can_swallow && is_hidden(cx, at) {
                    undecided.get_or_insert(operation);
                }
                continue;
            }
            told.push(key);
            let mut check = missing_scope(what, scope, *level, &operation.grant, at);
            if !operation.required {
                check.status = Status::Warning;
            }
            found.push(if operation.ignores_given_token {
                check.message += "; git sends the checkout's token, not the one given here";
                check.fix("give `actions/checkout` `persist-credentials: false`").into()
            } else {
                Finding::repaired(check, grant(cx, &operation.grant, scope))
            });
        }
    }
    found.extend(undecided.and_then(|first| left_to_setting(cx, first)));
    found
}

/// Whether the step stays green when the work at `at` fails.
fn is_hidden(cx: &AuditInput, at: &Place) -> bool {
    let is_loud = |run: &StepRun| {
        let tidies = |call: &Call| GitCommand::of(call).is_some_and(|git| git.deletes());
        let mut calls = run.calls().iter().filter(|call| !call.swallowed || tidies(call));
        run.continues_on_error.is_none() && calls.any(|it| run.step.spot(it.offset).place() == *at)
    };
    !cx.trace.steps().any(|(_, run)| is_loud(run))
}

/// For a job with no `permissions:`. It has no edit, because a new block would take
/// away the scopes that freshdog does not know the job to need.
fn left_to_setting(cx: &AuditInput, operation: &Operation) -> Option<Finding> {
    let Operation { what, at, needs, step, .. } = operation;
    let (first, _) = needs.first()?;
    let of_job = cx.workflow.summary.operations.iter().filter(|other| other.step.job == step.job);
    let scopes: BTreeSet<&str> =
        of_job.flat_map(|it| &it.needs).map(|(scope, _)| &**scope).collect();
    let message = format!(
        "`{what}` at {at} needs `{first}: write`, and with no `permissions:` block a repository \
         setting decides"
    );
    let reads = (!scopes.contains(&"contents")).then(|| "contents: read".to_owned());
    let all: Vec<String> =
        reads.into_iter().chain(scopes.iter().map(|it| format!("{it}: write"))).collect();
    let check = Check::new(Rule::Permission, Status::Warning, first, message).at(at);
    Some(check.fix(format!("add `permissions: {{ {} }}` to the job", all.join(", "))).into())
}

/// Adds the scope to a block in the workflow's own file. A called workflow cannot widen its rights.
fn grant(cx: &AuditInput, grant: &Grant, scope: &str) -> Option<Edit> {
    let Grant::Block { at, .. } = grant else { return None };
    let mut blocks = cx.trace.jobs.iter().filter_map(|job| job.permissions);
    let (key, block) = blocks.find(|(key, _)| at.file == cx.workflow.path && key.place() == *at)?;
    // Through an anchor, other jobs would get the scope too.
    let after_key = key.source.text.get(key.spot(0).in_file()..)?.split_once(':')?.1;
    let value = after_key.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    if value?.starts_with(['&', '*']) {
        return None;
    }
    let entry = format!("{scope}: write");
    match (block.get(scope).scalar(), block.entries().first()) {
        (Some(level), _) => {
            // Through an anchor, other scopes would be widened too.
            let before = level.source.text.get(..level.spot(0).in_file())?;
            let is_shared = before.split_whitespace().next_back()?.starts_with('&');
            Edit::replace(level.spot(0), &level.value, "write").filter(|_| !is_shared)
        }
        (None, Some((first, _))) => Edit::add_entry(first.spot(0), first.spot(0), &entry),
        (None, None) => {
            let start = key.spot(0).in_file();
            let is_empty = key.source.text.get(start..)?.starts_with("permissions: {}");
            let inside = start + "permissions: {".len();
            is_empty.then(|| Edit::insert(&key.source, inside, format!(" {entry} ")))
        }
    }
}

pub fn missing_scope(what: &str, scope: &str, level: Level, grant: &Grant, at: &Place) -> Check {
    let needs = format!("`{what}` at {at} needs `{scope}: {level}`");
    let (message, fix) = match grant {
        Grant::RepositoryDefault => (
            format!("{needs}, which the repository's default does not grant"),
            match scope {
                "contents" => format!("add `permissions: {{ contents: {level} }}` to the job"),
                _ => {
                    format!("add `permissions: {{ contents: read, {scope}: {level} }}` to the job")
                }
            },
        ),
        Grant::Block { at: block, others, .. } => (
            format!("{needs}, which the `permissions:` at {block} do not grant"),
            match others {
                Level::None => format!("write `{scope}: {level}` in the `permissions:` at {block}"),
                _ => format!("list the scopes at {block}, with `{scope}: {level}` among them"),
            },
        ),
    };
    Check::new(Rule::Permission, Status::Broken, scope, message).via(Via::Workflow).at(at).fix(fix)
}
