//! `workflow-state`: does the workflow exist, have a schedule, and is it enabled?

use chrono::TimeDelta;

use super::CheckInput;
use super::context::JobContext;
use crate::evidence::repository::{HeadTime, RegisteredWorkflows, RepositoryInfo};
use crate::evidence::{Asked, Facts};
use crate::model::{Check, Rule, Status, Unknown, Via};
use crate::schedule::after;
use crate::text::words;
use crate::workflow::Workflow;

/// GitHub disables the schedules of a public repository after this long without activity.
const IDLE_LIMIT: TimeDelta = TimeDelta::days(60);
const IDLE_WARNING: TimeDelta = TimeDelta::days(50);
/// A workflow that is still enabled after this long is kept alive in some other way than by pushes.
const KEPT_ALIVE: TimeDelta = TimeDelta::days(67);

pub fn judge(cx: &JobContext<'_>) -> Asked<Vec<Check>> {
    match (unreadable(cx), cx.workflow) {
        (Some(check), _) => Ok(vec![check]),
        (None, Some(workflow)) => Ok(vec![on_github(cx.input, cx.facts, workflow)?]),
        (None, None) => Ok(Vec::new()),
    }
}

/// Why the job's workflow file cannot be used, if it cannot.
pub fn unreadable(cx: &JobContext<'_>) -> Option<Check> {
    let name = cx.job.workflow.as_ref()?.as_str();
    let broken = |message: String| {
        Check::new(Rule::WorkflowState, Status::Broken, name, message).via(Via::Workflow)
    };
    if let Err(unknown) = cx.input.workflows {
        return Some(unknown.check(Rule::WorkflowState, name, &format!("what {name} holds")));
    }
    let Some(workflow) = cx.workflow else {
        let fix =
            match words::nearest(name, cx.input.all_workflows().iter().map(Workflow::file_name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "restore it, or correct the job's `workflow`".to_owned(),
            };
        return Some(
            broken(format!("there is no {name} in .github/workflows")).at(&cx.job.at).fix(fix),
        );
    };
    match (&workflow.invalid, &workflow.summary.scheduled_at) {
        (Some(invalid), _) => {
            Some(broken(format!("{name} cannot start, because it is invalid")).at(&invalid.at))
        }
        (None, None) => {
            let fix = "add `on: schedule:`, or drop `workflow` and give the job a `cadence`";
            Some(broken(format!("{name} has no schedule")).at(&cx.job.at).fix(fix))
        }
        (None, Some(at)) if cx.schedule.is_none() => {
            Some(broken(format!("{name} has no valid cron")).at(at))
        }
        _ => None,
    }
}

pub fn on_github(input: &CheckInput<'_>, facts: &Facts, workflow: &Workflow) -> Asked<Check> {
    let name = workflow.file_name();
    let (registered, repository) = (facts.ask(RegisteredWorkflows), facts.ask(RepositoryInfo));
    let (registered, repository) = (registered?, repository?);
    let state = registered.and_then(|all| {
        let found = all.get(&workflow.path).map(|known| known.state.clone());
        found.ok_or_else(|| {
            Unknown::because("GitHub does not list it")
                .fix("push it to the default branch, and check that Actions is on")
        })
    });
    let check = |status: Status, what: &str| {
        Check::new(Rule::WorkflowState, status, name, format!("{name} {what}")).via(Via::Api)
    };
    let disabled =
        |what: &str| check(Status::Broken, what).fix(format!("gh workflow enable {name}"));
    let unknown = |unknown: &Unknown| {
        unknown.check(Rule::WorkflowState, name, &format!("whether {name} is enabled"))
    };
    let check = match (state.as_deref(), &repository) {
        (Err(why), _) => unknown(why),
        (Ok("disabled_inactivity"), _) => {
            disabled("was disabled by GitHub after 60 days without activity")
        }
        (Ok("disabled_manually"), _) => disabled("was disabled by hand"),
        (Ok("disabled_fork"), _) => disabled("is disabled, as schedules are in a new fork"),
        (Ok("active"), Err(why)) => unknown(why),
        (Ok("active"), Ok(repository)) if repository.archived == Some(true) => {
            check(Status::Broken, "cannot run, because the repository is archived")
                .fix("unarchive it, or drop the job")
        }
        (Ok("active"), Ok(repository)) => {
            let pushed = match repository.pushed_at {
                _ if repository.private != Some(false) => None,
                Some(pushed) => Some(pushed),
                None => facts.ask(HeadTime)?.ok().and_then(|time| *time),
            };
            match pushed
                .filter(|pushed| (IDLE_WARNING..KEPT_ALIVE).contains(&(input.now - *pushed)))
            {
                Some(pushed) => {
                    let (idle, last_day) =
                        (words::span(input.now - pushed), words::day(after(pushed, IDLE_LIMIT)));
                    let what = format!(
                        "may be disabled from {last_day}: the repository has been idle for {idle}, and GitHub allows 60"
                    );
                    Check {
                        last_change: Some(pushed),
                        ..check(Status::Warning, &what).fix("push a commit").notify()
                    }
                }
                None => check(Status::Ok, "is enabled"),
            }
        }
        (Ok(other), _) => disabled(&format!("is not active: GitHub calls it `{other}`")),
    };
    Ok(workflow.summary.scheduled_at.iter().fold(check, Check::at))
}
