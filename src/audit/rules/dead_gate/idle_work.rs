//! Steps that run, but have been left with nothing to do.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::api_writes;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::value::{Origin, Truth};
use crate::workflow::syntax::shell::Statement;

/// Inputs of actions, each with the value that switches the delivery off.
const SWITCHES: [(&str, &str); 7] = [
    ("push", "false"),
    ("publish", "false"),
    ("upload", "false"),
    ("deploy", "false"),
    ("dry-run", "true"),
    ("dry_run", "true"),
    ("skip_push", "true"),
];

pub fn check(cx: &AuditInput) -> Vec<Check> {
    if cx.trace.cut_short {
        return Vec::new();
    }
    let main = work::main(&work::by_structure(cx.trace));
    let mut checks: Vec<Check> = main.iter().filter_map(|item| switched_off(cx, item)).collect();
    checks.extend(main.iter().filter_map(empty_output));
    checks.extend(cx.trace.jobs.iter().filter_map(|job| only_prints(cx, job)));
    checks
}

fn switched_off(cx: &AuditInput, item: &WorkItem) -> Option<Check> {
    let run = item.step?;
    let (name, off) = SWITCHES.into_iter().find(|(name, off)| {
        run.input(name).is_some_and(|it| &*it.text == *off && it.origins.has(&Origin::Event))
    })?;
    if api_writes::find(cx.trace).iter().any(|write| Some(write.kind) == item.kind()) {
        return None;
    }
    let at = run.step.with.iter().find(|(key, _)| key.value == name)?.1.place();
    let message =
        format!("{at} makes `{name}` {off} on a schedule, so `{}` delivers nothing", item.what());
    let fix = match off {
        "false" => "add `|| github.event_name == 'schedule'` to the expression",
        _ => "add `&& github.event_name != 'schedule'` to the expression",
    };
    Some(Check::new(Rule::DeadGate, Status::Warning, name, message).at(&at).fix(fix))
}

/// The work is given an output that nothing sets.
fn empty_output(item: &WorkItem) -> Option<Check> {
    let run = item.step?;
    let name = match item.call {
        Some(call) => call.words.iter().find_map(|word| word.origins.undeclared()),
        None => run.with.values().find_map(|value| value.origins.undeclared()),
    }?;
    let written = run.step.texts().find_map(|text| {
        text.value.to_ascii_lowercase().find(name).map(|offset| text.spot(offset))
    });
    let at = written.unwrap_or(item.spot()).place();
    let message = format!("{at} uses `{name}`, which nothing sets");
    Some(
        Check::new(Rule::DeadGate, Status::Warning, name, message)
            .at(&at)
            .fix(how_to_declare(name)),
    )
}

/// `name` is such as `needs.work.outputs.moved`.
pub fn how_to_declare(name: &str) -> String {
    match name.split('.').collect::<Vec<_>>().as_slice() {
        ["steps", id, _, output] => {
            format!("write `{output}` to `GITHUB_OUTPUT` in an earlier step with `id: {id}`")
        }
        [_, id, _, output] => {
            format!("list `{id}` under `needs`, and `{output}` under its `outputs`")
        }
        _ => "correct the name".to_owned(),
    }
}

/// A job that stands alone, and whose scripts do nothing but print.
fn only_prints(cx: &AuditInput, job: &JobRun) -> Option<Check> {
    let is_date =
        |it: &Statement| matches!(it, Statement::Command(it) if it.literal(0) == Some("date"));
    let prints = |run: &StepRun| match (&run.calls, run.step.script()) {
        (Some(calls), Some(script)) => {
            script.body.iter().all(|it| it.is_harmless() || is_date(it))
                && calls.iter().all(|call| call.program() == "date" && call.writes.is_none())
        }
        _ => {
            let action = run.step.action_name().unwrap_or_default();
            action.starts_with("actions/")
                && step_role::by_content(run) == Role::Setup
                && !action.contains("cache")
        }
    };
    let id = &job.job.id;
    let is_needed = |other: &JobRun| other.job.needs.iter().any(|need| need.value == id.value);
    let is_idle = job.gate.healthy() != Truth::No
        && job.job.needs.is_empty()
        && job.job.outputs.is_empty()
        && job.steps.iter().any(|run| run.calls.is_some())
        && job.steps.iter().all(prints)
        && !cx.trace.jobs.iter().any(is_needed);
    let at = is_idle.then(|| id.place())?;
    let message =
        format!("job `{}` at {at} only prints, so it is green without any work", id.value);
    let check = Check::new(Rule::DeadGate, Status::Warning, &id.value, message);
    Some(check.at(&at).fix("give the job its work, or remove the schedule"))
}
