//! Runs every rule on one workflow.

use std::collections::HashSet;

use super::finding::Finding;
use super::input::AuditInput;
use super::rules::{RULES, unreadable};
use super::skipped_work;
use crate::model::{Check, Rule, Via};
use crate::workflow::interpret::run::{Event, Scenario};
use crate::workflow::{Workflow, WorkflowSet, classify};

/// A workflow without a schedule has no findings, unless it cannot be read.
pub fn run(workflow: &Workflow, set: &WorkflowSet, repository: Option<&str>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(unreadable(workflow).map(Finding::from));
    if workflow.is_scheduled() {
        let follow = |scenario| classify::follow(&workflow.file, &scenario);
        let trace = &follow(Scenario { try_failures: true, ..Scenario::default() });
        let skipped = match trace.has_closed_gate() {
            true => skipped_work::find(
                &follow(Scenario { event: Event::Any, ..Scenario::default() }),
                trace,
            ),
            false => Vec::new(),
        };
        let cx = AuditInput { workflow, set, repository, trace, skipped };
        findings.extend(RULES.iter().flat_map(|rule| rule(&cx)));
    }
    // If GitHub rejects a guard, the file never runs, so the guard is no silent skip.
    let line_of = |check: &Check| (check.file.clone(), check.line);
    let rejected = findings.iter().filter(|finding| finding.check.rule == Rule::InvalidWorkflow);
    let rejected: Vec<_> = rejected.map(|finding| line_of(&finding.check)).collect();
    findings.retain(|Finding { check, .. }| {
        check.rule != Rule::SilentSkip || !rejected.contains(&line_of(check))
    });
    // A loop, a composite action or a called workflow may be followed more than once.
    let mut seen = HashSet::new();
    findings.retain(|Finding { check, .. }| seen.insert((check.rule, check.message.clone())));
    findings.iter_mut().for_each(|finding| finding.check.via = Some(Via::Workflow));
    findings
}
