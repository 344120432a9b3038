//! The workflow relies on an input, but a scheduled run has no inputs, not even their defaults.

use crate::audit::input::AuditInput;
use crate::audit::skipped_work::{self, SkippedWork};
use crate::model::{Check, Rule, Status};
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::{self, work};
use crate::workflow::interpret::run::Scenario;
use crate::workflow::interpret::value::{Origin, Truth};
use crate::workflow::syntax::expression::Expr;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::syntax::{Spot, Text};

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let all_work = cx.skipped.iter().filter(|skipped| skipped.is_all_work && skipped.is_by_input());
    let mut checks: Vec<Check> = all_work.filter_map(gate).collect();
    if cx.trace.tests.iter().any(|test| test.origins.inputs().next().is_some()) {
        checks.extend(lost_without_defaults(cx));
    }
    let declared = cx.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    checks.extend(declared.iter().filter_map(|(name, input)| bare_value(cx, &name.value, input)));
    let mut seen = std::collections::HashSet::new();
    checks.retain(|check| seen.insert(check.subject.clone()));
    checks
}

fn gate(skipped: &SkippedWork) -> Option<Check> {
    let (name, at) = (skipped.origins.inputs().next()?, skipped.condition.place());
    let message =
        format!("{at} skips {} on a schedule, where input `{name}` is always empty", skipped.what);
    let status = if skipped.is_all_work { Status::Broken } else { Status::Warning };
    let fix = "add `|| github.event_name == 'schedule'` to the condition";
    Some(Check::new(Rule::EmptyInput, status, name, message).at(&at).fix(fix))
}

/// Work that a manual run with every default would do.
fn lost_without_defaults(cx: &AuditInput) -> Vec<Check> {
    let scenario = Scenario { input_defaults: true, ..Scenario::default() };
    let with_defaults = classify::follow(&cx.workflow.file, &scenario);
    let by_condition = skipped_work::find(&with_defaults, cx.trace);
    if !by_condition.is_empty() {
        return by_condition.iter().filter_map(gate).collect();
    }
    let (wanted, left) = (work::items(&with_defaults), work::items(cx.trace));
    let (lost, _) = work::compare(&work::main(&wanted), &left);
    let (instead, _) = work::compare(&left, &wanted);
    let found = lost
        .first()
        .filter(|_| instead.iter().all(|item| item.role < Role::Work || item.is_dry_run()));
    let check = found.and_then(|item| {
        let mut tests = cx.trace.tests.iter().filter(|test| test.truth != Truth::Maybe);
        let test = tests.rfind(|test| {
            test.origins.inputs().next().is_some()
                && item.step.is_some_and(|step| *step.key == *test.owner)
        })?;
        let (name, at) = (test.origins.inputs().next()?, test.at.place());
        let message = format!(
            "{at} skips {} on a schedule, where input `{name}` is always empty",
            item.name()
        );
        let status = if left.iter().any(|item| item.produces() && !item.is_dry_run()) {
            Status::Warning
        } else {
            Status::Broken
        };
        Some(Check::new(Rule::EmptyInput, status, name, message).at(&at).fix(fallback(cx, name)))
    });
    check.into_iter().collect()
}

/// An input that is always set in a manual run, and that the work gets without a fallback.
fn bare_value(cx: &AuditInput, name: &str, input: &Node) -> Option<Check> {
    let default = input.get("default").filled();
    let is_required = input.get("required").scalar().is_some_and(|flag| flag.value == "true");
    let is_flag = input.get("type").scalar().is_some_and(|kind| kind.value == "boolean");
    let lower = name.to_lowercase();
    let origin = Origin::Input(lower.as_str().into());
    let matters = default
        .map_or(is_required && !is_flag, |text| !matches!(text.value.as_str(), "false" | "0"));
    if !matters || cx.trace.tests.iter().any(|test| test.origins.has(&origin)) {
        return None;
    }
    let shared = &cx.workflow.file.env;
    let at = work::main(&work::items(cx.trace)).iter().find_map(|item| {
        let job = item.job.job;
        let is_given = match (item.step, item.call) {
            (Some(step), Some(call)) => {
                let in_env = step.step.env.iter().any(|(_, text)| bare_use(text, &lower).is_some());
                in_env || call.words.iter().any(|word| word.origins.has(&origin))
            }
            (Some(step), None) => step.received.has(&origin),
            (None, _) => item.job.handed.has(&origin),
        };
        let own = item.step.into_iter().flat_map(|step| step.outer.texts());
        let around = job.with.iter().chain(&job.env).chain(shared).map(|(_, text)| text);
        own.chain(around).filter(|_| is_given).find_map(|text| bare_use(text, &lower))
    })?;
    let at = at.place();
    let message = format!(
        "{at} uses input `{name}`, which is empty on a schedule: its default does not apply"
    );
    Some(
        Check::new(Rule::EmptyInput, Status::Warning, lower, message)
            .at(&at)
            .fix(fallback(cx, name)),
    )
}

fn bare_use<'a>(text: &'a Text, name: &str) -> Option<Spot<'a>> {
    let is_input = |expr: &Expr| {
        let path = expr.dotted().unwrap_or_default();
        path.trim_start_matches("github.event.").strip_prefix("inputs.") == Some(name)
    };
    let hole = text.template().holes.iter().find(|(_, expr)| is_input(expr));
    hole.map(|(range, _)| text.spot(range.start))
}

fn fallback(cx: &AuditInput, name: &str) -> String {
    let declared = cx.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    let input = declared.iter().find(|(key, _)| key.value.eq_ignore_ascii_case(name));
    let default = input.and_then(|(_, input)| input.get("default").filled());
    match default.as_ref().map_or("VALUE", |text| text.value.trim()) {
        "true" => format!("`${{{{ inputs.{name} || github.event_name == 'schedule' }}}}`"),
        value => format!("`${{{{ inputs.{name} || '{}' }}}}`", value.replace('\'', "''")),
    }
}
