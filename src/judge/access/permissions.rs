//! `permission` and `pr-setting`: may the default token do what the steps need?

use super::logs::{self, Logged};
use super::past_runs::{Shown, as_of, shown, worked_as_of};
use crate::audit::missing_scope;
use crate::evidence::log::Refusal;
use crate::evidence::repository::RepositoryInfo;
use crate::evidence::settings::{ActionsSettings, BranchRules};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::model::{Check, Level, Rule, Status, Via};
use crate::text::{Place, words};
use crate::workflow::{Branch, Effect, Grant, Operation};

/// The types of branch rule that refuse a plain push.
const BLOCKING_RULES: &[&str] = &[
    "pull_request",
    "update",
    "required_status_checks",
    "merge_queue",
    "required_deployments",
    "required_signatures",
];

/// One scope that one step, or the manifest, needs.
struct Need<'a> {
    scope: &'a str,
    level: Level,
    grant: &'a Grant,
    at: &'a Place,
    operation: Option<&'a Operation>,
}

pub fn judge(cx: &JobContext<'_>, outputs: Asked<&[OutputState]>) -> Asked<Vec<Check>> {
    let operations = cx.workflow.iter().flat_map(|workflow| &workflow.summary.operations);
    let inferred = operations.clone().flat_map(|operation| {
        let Operation { grant, at, .. } = operation;
        operation.needs.iter().map(move |(scope, level)| Need {
            scope,
            level: *level,
            grant,
            at,
            operation: Some(operation),
        })
    });
    let declared = cx.job.permissions.iter().map(|(scope, level)| Need {
        scope,
        level: *level,
        grant: best_grant(cx, scope, *level),
        at: &cx.job.at,
        operation: None,
    });
    let scopes = inferred.chain(declared).map(|need| of_scope(cx, &need, outputs));
    let others = operations.map(|operation| match &operation.effect {
        Effect::OpenPullRequest => pull_request_setting(cx, operation, outputs),
        Effect::Push(branch) if operation.required => branch_rules(cx, operation, branch, outputs),
        _ => Ok(None),
    });
    let mut checks: Vec<Check> = together(scopes.chain(others))?.into_iter().flatten().collect();
    checks
        .sort_by_key(|check| (check.rule, check.subject.clone(), std::cmp::Reverse(check.status)));
    checks.dedup_by_key(|check| (check.rule, check.subject.clone()));
    Ok(checks)
}

/// The manifest does not say which job needs a scope, so take the best grant among those that do
/// work.
fn best_grant<'a>(cx: &JobContext<'a>, scope: &str, level: Level) -> &'a Grant {
    let jobs = cx.workflow.iter().flat_map(|workflow| &workflow.summary.jobs);
    let best = jobs.max_by_key(|job| {
        let granted = job.grant.level(scope);
        (job.does_work, granted >= Some(level), granted.is_none())
    });
    best.map_or(&Grant::RepositoryDefault, |job| &job.grant)
}

/// A need of a side step is at most a warning, and is not reported if it is unknown.
fn soften(check: Check, operation: Option<&Operation>) -> Option<Check> {
    match check.status {
        _ if operation.is_none_or(|operation| operation.required) => Some(check),
        Status::Broken => Some(Check { status: Status::Warning, ..check }),
        Status::Unverifiable => None,
        _ => Some(check),
    }
}

fn of_scope(
    cx: &JobContext<'_>,
    need: &Need<'_>,
    outputs: Asked<&[OutputState]>,
) -> Asked<Option<Check>> {
    let Need { scope, level, grant, at, operation } = *need;
    let wanted = format!("`{scope}: {level}`");
    let missing = missing_scope(
        operation.map_or(&cx.job.name, |operation| &operation.what),
        scope,
        level,
        grant,
        at,
    );
    let decided = |is_granted: bool, via: Via| match is_granted {
        true => Check::new(Rule::Permission, Status::Ok, scope, format!("the token has {wanted}"))
            .at(at)
            .via(via),
        false => missing.clone().via(via),
    };
    let by_file = match (grant.level(scope), scope) {
        (Some(granted), _) => Some(granted >= level),
        // Either default grants these, and neither grants `id-token`.
        (None, "contents" | "packages") if level == Level::Read => Some(true),
        (None, "id-token") => Some(false),
        (None, _) => None,
    };
    if let Some(is_granted) = by_file {
        return Ok(soften(decided(is_granted, Via::Workflow), operation));
    }
    let mut why = match cx.facts.ask(ActionsSettings)? {
        Ok(settings) => {
            return Ok(soften(
                decided(settings.default_workflow_permissions == "write", Via::Api),
                operation,
            ));
        }
        Err(_) if operation.is_some_and(|operation| !operation.required) => return Ok(None),
        Err(why) => why,
    };
    why.fix = missing.fix.clone();
    let unknown =
        why.check(Rule::Permission, scope, &format!("whether the token has {wanted}")).at(at);
    let job = operation.map(|operation| &operation.step.job);
    if let Some(Logged { shown: granted, run, link }) = logs::scope(cx, job, scope)? {
        let day = words::day(run.created_at);
        return Ok(Some(if granted >= level {
            as_of(cx, unknown, format!("the token had {wanted} on {day}"), Via::RunLog, &link)
        } else {
            let message = format!("{}; the run of {day} did not get it", missing.message);
            Check { message, ..missing }.via(Via::RunLog).link(link)
        }));
    }
    let refusals: &[Refusal] =
        if scope == "contents" { &[Refusal::Push, Refusal::Scope] } else { &[Refusal::Scope] };
    Ok(Some(match shown(cx, outputs?, operation, refusals)? {
        Shown::Worked(run) => worked_as_of(cx, unknown, &wanted, &run),
        Shown::Refused(run) => {
            let message =
                format!("{}; GitHub refused it on {}", missing.message, words::day(run.created_at));
            Check { message, ..missing }.via(Via::LastRun).link(run.html_url)
        }
        Shown::Nothing => unknown,
    }))
}

fn pull_request_setting(
    cx: &JobContext<'_>,
    operation: &Operation,
    outputs: Asked<&[OutputState]>,
) -> Asked<Option<Check>> {
    const SUBJECT: &str = "pull-requests";
    let check = |status: Status, message: &str| {
        Check::new(Rule::PrSetting, status, SUBJECT, message).at(&operation.at)
    };
    let forbidden = check(Status::Broken, "Actions may not open pull requests here")
        .fix("allow it in Settings → Actions → General");
    let why = match cx.facts.ask(ActionsSettings)? {
        Ok(settings) if settings.can_approve_pull_request_reviews => {
            return Ok(Some(
                check(Status::Ok, "Actions may open pull requests here").via(Via::Api),
            ));
        }
        Ok(_) => return Ok(soften(forbidden.via(Via::Api), Some(operation))),
        Err(_) if !operation.required => return Ok(None),
        Err(why) => why,
    };
    let fix = "see Settings → Actions → General, or set FRESHDOG_SETTINGS_TOKEN to a token with `Administration: read`";
    let unknown = why
        .fix(fix)
        .check(Rule::PrSetting, SUBJECT, "whether Actions may open pull requests")
        .at(&operation.at);
    Ok(Some(match shown(cx, outputs?, Some(operation), &[Refusal::PullRequest])? {
        Shown::Worked(run) => worked_as_of(cx, unknown, "opening a pull request", &run),
        Shown::Refused(run) => forbidden.via(Via::LastRun).link(run.html_url),
        Shown::Nothing => unknown,
    }))
}

/// Rules can be bypassed, and classic protection is hidden from the token, so only a refusal is proof.
fn branch_rules(
    cx: &JobContext<'_>,
    operation: &Operation,
    branch: &Branch,
    outputs: Asked<&[OutputState]>,
) -> Asked<Option<Check>> {
    let name = match (branch, cx.facts.ask(RepositoryInfo)?) {
        (Branch::Named(name), _) if !name.contains('*') => name.clone(),
        (Branch::Default, Ok(repository)) => repository.default_branch.clone(),
        _ => return Ok(None),
    };
    let rules = cx.facts.ask(BranchRules(name.clone()))?;
    let blocking = rules
        .iter()
        .flat_map(|rules| rules.iter())
        .find(|rule| BLOCKING_RULES.contains(&rule.as_str()));
    let outputs = outputs?;
    if rules.is_ok() && blocking.is_none() && !outputs.iter().any(OutputState::has_failed) {
        return Ok(None);
    }
    let check = |status: Status, message: String| {
        let fix =
            "open a pull request instead, or push with a token or key that may bypass the rule";
        Check::new(Rule::Permission, status, format!("branch {name}"), message)
            .at(&operation.at)
            .fix(fix)
    };
    Ok(match shown(cx, outputs, Some(operation), &[Refusal::ProtectedBranch])? {
        Shown::Refused(run) => {
            let message = format!("{name} is protected, and refused the push at {}", operation.at);
            Some(check(Status::Broken, message).via(Via::LastRun).link(run.html_url))
        }
        Shown::Worked(_) => None,
        // A rule only predicts a refusal, which the runs and the outputs would then show.
        Shown::Nothing if let (Err(why), Ok(_)) = (&rules, cx.facts.ask(RepositoryInfo)?) => {
            let question = format!("whether a rule on {name} refuses the push");
            let unknown = why.check(Rule::Permission, &format!("branch {name}"), &question);
            Some(Check { status: Status::Warning, unanswered: true, ..unknown.at(&operation.at) })
        }
        Shown::Nothing => blocking.map(|rule| {
            let message = format!(
                "the `{rule}` rule on {name} will likely refuse the push at {}",
                operation.at
            );
            Check { cause: true, ..check(Status::Warning, message).via(Via::Api) }
        }),
    })
}
