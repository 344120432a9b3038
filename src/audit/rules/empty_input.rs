//! The workflow relies on an input, but a scheduled run has no inputs, not even their defaults.

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::audit::skipped_work::{self, SkippedWork};
use crate::model::{Check, Rule, Status};
use crate::workflow::classify;
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::vocabulary::has_word;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::Scenario;
use crate::workflow::interpret::value::{Origin, Truth};
use crate::workflow::syntax::expression::Expr;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::syntax::{Edit, Spot, Text};

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let all_work = cx.skipped.iter().filter(|skipped| skipped.is_all_work && skipped.is_by_input());
    let mut checks: Vec<Check> = all_work.filter_map(gate).collect();
    if cx.trace.tests.iter().any(|test| test.origins.inputs().next().is_some()) {
        checks.extend(lost_without_defaults(cx));
    }
    let mut found: Vec<Finding> = checks.into_iter().map(Finding::from).collect();
    let declared = cx.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    if !declared.is_empty() {
        let main = work::main(&work::by_structure(cx.trace));
        let inputs = declared.iter();
        found.extend(inputs.filter_map(|(name, input)| bare_value(cx, &main, &name.value, input)));
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|finding| seen.insert(finding.check.subject.clone()));
    found
}

fn gate(skipped: &SkippedWork) -> Option<Check> {
    let (name, at) = (skipped.origins.inputs().next()?, skipped.condition.place());
    let message =
        format!("{at} skips {} on a schedule, where input `{name}` is always empty", skipped.what);
    let status = if skipped.is_all_work { Status::Broken } else { Status::Warning };
    let fix = skipped.how_to_allow();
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
    let (wanted, left) = (work::by_structure(&with_defaults), work::by_structure(cx.trace));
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

/// An input with a default, which the work gets without a fallback.
fn bare_value(cx: &AuditInput, main: &[WorkItem], name: &str, input: &Node) -> Option<Finding> {
    let lower = name.to_lowercase();
    // An empty flag is off. That is its default too, or for a dry run, what a schedule wants.
    let default = input.get("default").filled().filter(|default| match default.value.as_str() {
        "true" | "True" | "TRUE" => {
            !["dry", "debug", "preview", "simulat"].iter().any(|it| lower.contains(it))
                && !has_word(name, &["test"])
        }
        other => !matches!(other, "false" | "False" | "FALSE" | "0" | "no" | "off"),
    })?;
    let origin = Origin::Input(lower.as_str().into());
    let shared = &cx.workflow.file.env;
    let (at, written) = main.iter().find_map(|item| {
        let job = item.job.job;
        let is_given = match (item.step, item.call) {
            (Some(step), Some(call)) => {
                // A script that tests the variable has dealt with it, unless it passes it on too.
                let mut tests = cx.trace.tests.iter().filter(|test| test.origins.has(&origin));
                let in_env = step.step.env.iter().any(|(_, text)| bare_use(text, &lower).is_some())
                    && !tests.any(|test| *test.owner == *step.key);
                in_env || call.words.iter().any(|word| word.origins.has(&origin))
            }
            (Some(step), None) => step.received.has(&origin),
            (None, _) => item.job.handed.has(&origin),
        };
        let own = item.step.into_iter().flat_map(|step| {
            let settings = step.outer.env.iter().chain(&step.outer.with);
            settings.map(|(_, text)| text).chain(&step.outer.run)
        });
        let around = job.with.iter().chain(&job.env).chain(shared).map(|(_, text)| text);
        own.chain(around).filter(|_| is_given).find_map(|text| bare_use(text, &lower))
    })?;
    let place = at.place();
    let message = format!(
        "{place} uses input `{name}`, which is empty on a schedule: its default does not apply"
    );
    let check = Check::new(Rule::EmptyInput, Status::Warning, lower, message).at(&place);
    let expression = written.trim_start_matches("${{").trim_end_matches("}}").trim();
    let whole = written.replacen(expression, &or_default(expression, &default.value), 1);
    // Quotes and `$` in a default could change the meaning of the script around it.
    let is_plain = !default.value.contains(|c| "\"'`$\\{}();&|<>#".contains(c));
    let edit =
        Edit::replace(at, written, &whole).filter(|_| is_plain && place.file == cx.workflow.path);
    Some(Finding::repaired(check.fix(fallback(cx, name)).group("passed on"), edit).safe())
}

/// A `${{ }}` that holds only the input, and its text.
fn bare_use<'a>(text: &'a Text, name: &str) -> Option<(Spot<'a>, &'a str)> {
    let is_input = |expr: &Expr| {
        let path = expr.dotted().unwrap_or_default();
        path.trim_start_matches("github.event.").strip_prefix("inputs.") == Some(name)
    };
    let (range, _) = text.template().holes.iter().find(|(_, expr)| is_input(expr))?;
    Some((text.spot(range.start), text.value.get(range.clone())?))
}

fn or_default(input: &str, default: &str) -> String {
    match default.trim() {
        "true" => format!("{input} || github.event_name == 'schedule'"),
        value => format!("{input} || '{}'", value.replace('\'', "''")),
    }
}

fn fallback(cx: &AuditInput, name: &str) -> String {
    let declared = cx.workflow.file.on.get("workflow_dispatch").get("inputs").entries();
    let input = declared.iter().find(|(key, _)| key.value.eq_ignore_ascii_case(name));
    let default = input.and_then(|(_, input)| input.get("default").filled());
    let default = default.as_ref().map_or("VALUE", |text| &text.value);
    format!("`${{{{ {} }}}}`", or_default(&format!("inputs.{name}"), default))
}
