//! A missing secret ends the run green without its work.

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::missing_secret::{How, Skip};
use crate::workflow::syntax::Edit;

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let skips = cx.workflow.skips.iter().chain(&cx.workflow.partial_skips);
    skips.filter_map(|skip| finding(cx, skip)).collect()
}

fn finding(cx: &AuditInput, skip: &Skip) -> Option<Finding> {
    let Skip { secrets, variables, guard, how, lost, proven, is_main, .. } = skip;
    let name = secrets.first()?;
    let stand_ins = || variables.iter().map(|name| format!("vars.{name}"));
    let names: Vec<String> = secrets.iter().cloned().chain(stand_ins()).collect();
    let when = match names.len() {
        1 => format!("when {name} is missing"),
        _ => format!("when none of {} is set", names.join(", ")),
    };
    let message = match how {
        How::Exit { line, .. } if *proven && *line == guard.line => {
            format!("{guard} exits 0 {when}")
        }
        How::Exit { .. } if *proven => {
            format!("the guard at {guard} exits 0 {when}")
        }
        _ if *proven => format!("{guard} skips {lost} {when}, and the run stays green"),
        _ => format!("{guard} skips {lost} {when}, and the run may stay green"),
    };
    let fail = format!("echo \"::error::{} is not set\"; exit 1", names.join(" or "));
    let fix = match how {
        How::Exit { .. } | How::Branch => format!("fail there instead: `{fail}`"),
        How::Condition => {
            let all = secrets.iter().map(|name| format!("secrets.{name}")).chain(stand_ins());
            let all: Vec<String> = all.collect();
            let any = match all.as_slice() {
                [only] => only.clone(),
                _ => format!("({})", all.join(" || ")),
            };
            let is_set = format!("${{{{ {any} != '' }}}}");
            format!("add a first step that runs `{is_set} || {{ {fail}; }}`")
        }
    };
    let is_broken = *proven && *is_main;
    let status = if is_broken { Status::Broken } else { Status::Warning };
    let check = Check::new(Rule::SilentSkip, status, name, message).at(guard).fix(fix);
    let check = check.group(lost.to_string());
    // A part of the work may be optional, so only a person can say that its guard should fail.
    let edit = is_broken.then(|| failing_exit(cx, skip).or_else(|| first_step(cx, skip))).flatten();
    Some(Finding { secrets: secrets.clone(), ..Finding::repaired(check, edit) })
}

fn failing_exit(cx: &AuditInput, skip: &Skip) -> Option<Edit> {
    let How::Exit { offset, .. } = skip.how else { return None };
    let (_, run) = cx.trace.steps().find(|(_, run)| run.key == skip.owner)?;
    // A healthy or a manual run may end there too, and a pull request from a fork never has the secret.
    let mut tests = cx.trace.tests.iter().filter(|test| *test.owner == skip.owner);
    let is_shared = run.early_exits.contains(&offset)
        || tests.any(|test| test.origins.inputs().next().is_some())
        || cx.workflow.file.trigger("pull_request").is_some();
    Edit::replace(run.step.spot(offset), "exit 0", "exit 1").filter(|_| !is_shared)
}

/// A step at the start of the guard's job that fails a scheduled run. Other events, such as a pull
/// request from a fork, still skip.
fn first_step(cx: &AuditInput, skip: &Skip) -> Option<Edit> {
    let key = skip.owner.split('/').next()?;
    let job = cx.trace.jobs.iter().find(|run| run.key == key)?.job;
    let first = &job.steps.first()?.start;
    let secrets = skip.secrets.iter().map(|name| format!("secrets.{name}"));
    let all: Vec<String> =
        secrets.chain(skip.variables.iter().map(|it| format!("vars.{it}"))).collect();
    let names = skip.secrets.join(" or ");
    let lines = [
        format!("name: Require {names}"),
        "if: github.event_name == 'schedule'".to_owned(),
        format!("shell: {}", if job.has_container { "sh" } else { "bash" }),
        // The job's default folder may not exist before the checkout.
        "working-directory: .".to_owned(),
        "env:".to_owned(),
        format!("  IS_SET: ${{{{ ({}) != '' }}}}", all.join(" || ")),
        "run: |".to_owned(),
        format!("  [ \"$IS_SET\" = true ] || {{ echo \"::error::{names} is not set\"; exit 1; }}"),
    ];
    let is_plain = names.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ' ');
    let is_new = !first.source.text.contains(&format!("name: Require {names}\n"));
    Edit::add_item(first.spot(0), &lines).filter(|_| is_plain && is_new)
}
