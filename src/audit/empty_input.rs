//! An input of a manual run is relied on, though a scheduled run has none, not even its default.

use super::Subject;
use super::closed::{self, Closed};
use crate::model::{Check, Rule, Status};
use crate::workflow::role::Role;
use crate::workflow::run::{self, Scenario};
use crate::workflow::syntax::expression::Expr;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::syntax::{Spot, Text};
use crate::workflow::value::{Origin, Truth};
use crate::workflow::work;

pub fn check(subject: &Subject) -> Vec<Check> {
    let all_work =
        subject.closed.iter().filter(|closed| closed.is_all_work && closed.is_by_input());
    let mut checks: Vec<Check> = all_work.filter_map(gate).collect();
    if subject.trace.tests.iter().any(|test| test.origins.inputs().next().is_some()) {
        checks.extend(lost_without_defaults(subject));
    }
    let declared = subject.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    checks.extend(
        declared.iter().filter_map(|(name, input)| bare_value(subject, &name.value, input)),
    );
    let mut seen = std::collections::HashSet::new();
    checks.retain(|check| seen.insert(check.subject.clone()));
    checks
}

fn gate(closed: &Closed) -> Option<Check> {
    let (name, at) = (closed.origins.inputs().next()?, closed.condition.place());
    let message =
        format!("{at} skips {} on a schedule, where input `{name}` is always empty", closed.what);
    let status = if closed.is_all_work { Status::Broken } else { Status::Warning };
    let fix = "add `|| github.event_name == 'schedule'` to the condition";
    Some(Check::new(Rule::EmptyInput, status, name, message).at(&at).fix(fix))
}

/// Work that a manual run with every default would do.
fn lost_without_defaults(subject: &Subject) -> Vec<Check> {
    let scenario = Scenario { input_defaults: true, ..Scenario::default() };
    let with_defaults = run::follow(&subject.workflow.file, &scenario);
    let by_condition = closed::find(&with_defaults, subject.trace);
    if !by_condition.is_empty() {
        return by_condition.iter().filter_map(gate).collect();
    }
    let (wanted, left) = (work::pieces(&with_defaults), work::pieces(subject.trace));
    let (lost, _) = work::compare(&work::main(&wanted), &left);
    let (instead, _) = work::compare(&left, &wanted);
    let found = lost
        .first()
        .filter(|_| instead.iter().all(|piece| piece.role < Role::Work || piece.is_dry_run()));
    let check = found.and_then(|piece| {
        let mut tests = subject.trace.tests.iter().filter(|test| test.truth != Truth::Maybe);
        let test = tests.rfind(|test| {
            test.origins.inputs().next().is_some()
                && piece.step.is_some_and(|step| *step.key == *test.owner)
        })?;
        let (name, at) = (test.origins.inputs().next()?, test.at.place());
        let message = format!(
            "{at} skips {} on a schedule, where input `{name}` is always empty",
            piece.describe()
        );
        let status = if left.iter().any(|piece| piece.produces() && !piece.is_dry_run()) {
            Status::Warning
        } else {
            Status::Broken
        };
        Some(
            Check::new(Rule::EmptyInput, status, name, message)
                .at(&at)
                .fix(fallback(subject, name)),
        )
    });
    check.into_iter().collect()
}

/// An input that a manual run always has, handed to the work with nothing to fall back on.
fn bare_value(subject: &Subject, name: &str, input: &Node) -> Option<Check> {
    let default = input.get("default").filled();
    let is_required = input.get("required").scalar().is_some_and(|flag| flag.value == "true");
    let is_flag = input.get("type").scalar().is_some_and(|kind| kind.value == "boolean");
    let lower = name.to_lowercase();
    let origin = Origin::Input(lower.as_str().into());
    let matters = default
        .map_or(is_required && !is_flag, |text| !matches!(text.value.as_str(), "false" | "0"));
    if !matters || subject.trace.tests.iter().any(|test| test.origins.has(&origin)) {
        return None;
    }
    let shared = &subject.workflow.file.env;
    let at = work::main(&work::pieces(subject.trace)).iter().find_map(|piece| {
        let job = piece.job.job;
        let is_given = match (piece.step, piece.call) {
            (Some(step), Some(call)) => {
                let in_env = step.step.env.iter().any(|(_, text)| bare_use(text, &lower).is_some());
                in_env || call.words.iter().any(|word| word.origins.has(&origin))
            }
            (Some(step), None) => step.received.has(&origin),
            (None, _) => piece.job.handed.has(&origin),
        };
        let own = piece.step.into_iter().flat_map(|step| step.outer.texts());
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
            .fix(fallback(subject, name)),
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

fn fallback(subject: &Subject, name: &str) -> String {
    let declared = subject.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    let input = declared.iter().find(|(key, _)| key.value.eq_ignore_ascii_case(name));
    let default = input.and_then(|(_, input)| input.get("default").filled());
    match default.as_ref().map_or("VALUE", |text| text.value.trim()) {
        "true" => format!("`${{{{ inputs.{name} || github.event_name == 'schedule' }}}}`"),
        value => format!("`${{{{ inputs.{name} || '{}' }}}}`", value.replace('\'', "''")),
    }
}
