//! A missing secret ends the run green without its main work.

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::missing_secret::{How, Skip};

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    cx.workflow.skips.iter().filter_map(finding).collect()
}

fn finding(skip: &Skip) -> Option<Finding> {
    let Skip { secrets, variables, guard, how, lost, proven } = skip;
    let name = secrets.first()?;
    let stand_ins = || variables.iter().map(|name| format!("vars.{name}"));
    let names: Vec<String> = secrets.iter().cloned().chain(stand_ins()).collect();
    let when = match names.len() {
        1 => format!("when {name} is missing"),
        _ => format!("when none of {} is set", names.join(", ")),
    };
    let message = match how {
        How::Exit { line } if *proven && *line == guard.line => format!("{guard} exits 0 {when}"),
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
    let status = if *proven { Status::Broken } else { Status::Warning };
    let check = Check::new(Rule::SilentSkip, status, name, message).at(guard).fix(fix);
    Some(Finding { check, secrets: secrets.clone() })
}
