//! Runs every rule on one workflow.

use std::collections::HashSet;

use super::finding::Finding;
use super::ignores;
use super::input::AuditInput;
use super::rules::{RULES, unreadable, wrong_names};
use super::skipped_work;
use crate::model::{Check, Rule, Via};
use crate::workflow::classify::git::GitCommand;
use crate::workflow::interpret::run::{Event, Scenario, Trace};
use crate::workflow::{Delivery, Workflow, WorkflowSet, classify};

/// A workflow without a schedule has no findings, unless it cannot be read.
pub fn run(workflow: &Workflow, set: &WorkflowSet, repository: Option<&str>) -> Vec<Finding> {
    if !workflow.is_scheduled() {
        return tidied(Vec::from_iter(unreadable(workflow).map(Finding::from)), workflow);
    }
    let trace = classify::follow(&workflow.file, &healthy());
    finish(on_trace(workflow, &trace, set, repository), workflow, set)
}

/// The run that the rules look at.
pub fn healthy() -> Scenario {
    Scenario { try_failures: true, ..Scenario::default() }
}

/// Judges a workflow while it is read, which saves following its run again. `None` if it stages or
/// pushes anything: then the rules need its repository, and `run` must be used.
pub fn start(workflow: &Workflow, trace: &Trace, repository: Option<&str>) -> Option<Vec<Finding>> {
    let stages = |call| {
        GitCommand::of(call).is_some_and(|git| matches!(git.verb, "add" | "commit" | "push"))
    };
    let commits =
        |it: &Delivery| matches!(it, Delivery::Commit { .. } | Delivery::PullRequest { .. });
    let uses_git = workflow.summary.deliveries.iter().any(commits)
        || trace.steps().any(|(_, step)| step.calls().iter().any(stages));
    (!uses_git).then(|| on_trace(workflow, trace, &WorkflowSet::default(), repository))
}

/// Completes what `start` found, once every workflow of the repository has been read.
pub fn finish(mut findings: Vec<Finding>, workflow: &Workflow, set: &WorkflowSet) -> Vec<Finding> {
    findings.extend(wrong_names(workflow, set).map(Finding::from));
    tidied(findings, workflow)
}

fn on_trace<'a>(
    workflow: &'a Workflow,
    trace: &Trace<'a>,
    set: &'a WorkflowSet,
    repository: Option<&'a str>,
) -> Vec<Finding> {
    let any_event = Scenario { event: Event::Any, ..Scenario::default() };
    let skipped = match trace.has_closed_gate() {
        true => skipped_work::find(&classify::follow(&workflow.file, &any_event), trace),
        false => Vec::new(),
    };
    let cx = AuditInput { workflow, set, repository, trace, skipped };
    RULES.iter().flat_map(|rule| rule(&cx)).collect()
}

fn tidied(mut findings: Vec<Finding>, workflow: &Workflow) -> Vec<Finding> {
    let line_of = |check: &Check| (check.file.clone(), check.line);
    let is_ignored = ignores::is_ignored(workflow);
    let lines = |rule: Rule| -> Vec<_> {
        let checks = findings.iter().map(|finding| &finding.check);
        checks.filter(|it| it.rule == rule && !it.minor && !is_ignored(it)).map(line_of).collect()
    };
    // If GitHub rejects a guard, the file never runs, so the guard is no silent skip.
    let rejected = lines(Rule::InvalidWorkflow);
    // Once a failure is no longer hidden, a missing permission shows by itself.
    let hidden = lines(Rule::SwallowedError);
    // Why a `git add` fails says more than that its failure is hidden.
    let unstaged = lines(Rule::UnstagedOutput);
    findings.retain(|Finding { check, .. }| match check.rule {
        Rule::SilentSkip => !rejected.contains(&line_of(check)),
        Rule::Permission if check.via.is_none() => !hidden.contains(&line_of(check)),
        Rule::SwallowedError => !unstaged.contains(&line_of(check)),
        _ => true,
    });
    // A loop, a composite action or a called workflow may be followed more than once.
    let mut seen = HashSet::new();
    findings.retain(|Finding { check, .. }| seen.insert((check.rule, check.message.clone())));
    findings.iter_mut().for_each(|finding| finding.check.via = Some(Via::Workflow));
    findings
}
