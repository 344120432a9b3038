//! A step uses the default token for something that its `permissions:` do not allow.

use crate::audit::input::AuditInput;
use crate::model::{Check, Level, Rule, Status, Via};
use crate::text::Place;
use crate::workflow::Grant;

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    let mut told: Vec<(&str, &str)> = Vec::new();
    let mut operations: Vec<_> = cx.workflow.summary.operations.iter().collect();
    operations.sort_by_key(|operation| !operation.required);
    for operation in operations {
        let (what, at) = (&operation.what, &operation.at);
        for (scope, level) in &operation.needs {
            let granted = operation.grant.level(scope);
            let key = (operation.step.job.0.as_str(), scope.as_str());
            if granted >= Some(*level) || told.contains(&key) {
                continue;
            }
            told.push(key);
            let mut check = missing_scope(what, scope, *level, &operation.grant, at);
            // No default grants `id-token`.
            if granted.is_none() && scope != "id-token" {
                check.status = Status::Warning;
                check.message = format!(
                    "`{what}` at {at} needs `{scope}: {level}`, and with no `permissions:` block \
                     a repository setting decides"
                );
            } else if !operation.required {
                check.status = Status::Warning;
            }
            if operation.ignores_given_token {
                check.message += "; git sends the checkout's token, not the one given here";
                check = check.fix("give `actions/checkout` `persist-credentials: false`");
            }
            checks.push(check);
        }
    }
    checks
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
