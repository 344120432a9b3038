//! `continue-on-error` on a job or a step.

use super::job_work::{JobWork, Weight, is_always, is_read};
use super::warning::group;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::classify::names;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::work::WorkItem;
use crate::workflow::interpret::run::StepRun;
use crate::workflow::syntax::Text;

pub fn of_job(cx: &AuditInput, job: &JobWork, items: &[WorkItem]) -> Option<Check> {
    let run = items.first()?.job;
    let flag = run.job.continue_on_error.as_ref().filter(|_| run.continues_on_error)?;
    let id = &run.job.id.value;
    // In a test of pull requests, a job that may fail is an experiment, such as a nightly compiler.
    let is_experiment = cx.workflow.file.trigger("pull_request").is_some()
        && cx.trace.jobs.iter().any(|other| !other.continues_on_error)
        && !items
            .iter()
            .any(|it| it.delivers() || it.step.is_some_and(|run| run.received.has_secret()));
    let tells = |step: &StepRun| step.gate.on_failure && step_role::tells_people(step);
    let is_work =
        |step: &StepRun| items.iter().filter_map(|it| it.step).any(|it| it.key == step.key);
    let mut after_work = run.steps.iter().rev().take_while(|step| !is_work(step));
    if is_experiment || after_work.any(tells) || flag.source.text.contains(&format!("needs.{id}."))
    {
        return None;
    }
    let at = flag.place();
    let message = format!("{at} keeps the run green when job `{id}` fails");
    let check = Check::new(Rule::SwallowedError, Status::Warning, id, message);
    let minor = (job.only_follows_up() || (is_explained(flag) && job.delivers_nothing()))
        && !items.iter().any(|item| item.role == Role::Publish);
    Some(Check { minor, ..check.at(&at).fix("remove `continue-on-error`").group("jobs") })
}

pub fn of_step(job: &JobWork, item: &WorkItem) -> Option<Check> {
    let step = item.step?;
    let flag = step.continues_on_error?;
    let weight = job.weight(item);
    if weight == Weight::None || is_read(step, &["outcome", "conclusion", "outputs"]) {
        return None;
    }
    let (name, at) = (names::of_step(step.outer).0, flag.place());
    let message =
        format!("{at} stays green when step `{name}` fails, and nothing reads its outcome");
    let fix = "remove `continue-on-error`, or fail a later step on `steps.ID.outcome == 'failure'`";
    let check = Check::new(Rule::SwallowedError, Status::Warning, name, message).at(&at).fix(fix);
    let tidies_up = is_always(&step.outer.condition) && !item.job.job.needs.is_empty();
    let minor = weight == Weight::Minor
        || ((tidies_up || is_explained(flag))
            && job.delivers_nothing()
            && item.role != Role::Publish);
    Some(Check { minor, ..check.group(group(item, "steps")) })
}

/// The author has written why, beside the key or right above it.
fn is_explained(flag: &Text) -> bool {
    let mut lines = flag.source.text.lines().skip(flag.place().line.saturating_sub(2));
    let (above, own) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    // A comment that is indented further ends a script.
    let indent = |line: &str| line.len() - line.trim_start().len();
    let above = above.trim_start().strip_prefix('#').filter(|_| indent(above) <= indent(own));
    let mut comments = above.into_iter().chain(own.split_once(" #").map(|(_, words)| words));
    comments.any(|words| words.split_whitespace().count() > 3 && !words.contains("freshdog:"))
}
