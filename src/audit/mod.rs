//! Static rules over the workflow model, one file a rule.

mod closed;
mod dead_gate;
mod empty_input;
mod false_clock;
mod invalid_workflow;
mod permission;
mod retired_runner;
mod silent_skip;
mod swallowed_error;
mod token_handoff;
mod top_of_hour;
mod unstaged_output;

use std::collections::HashSet;

pub use permission::missing_scope;

use crate::model::{Check, Rule, Via};
use crate::workflow::run::{self, Event, Scenario, Trace};
use crate::workflow::{Workflow, WorkflowSet};

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: Check,
    /// For `silent-skip`: the skip happens when all of these are missing.
    pub secrets: Vec<String>,
}

/// What a rule is given.
struct Subject<'t, 'a> {
    workflow: &'a Workflow,
    set: &'a WorkflowSet,
    /// `OWNER/NAME`, where it is known.
    repository: Option<&'a str>,
    /// A healthy scheduled run.
    trace: &'t Trace<'a>,
    /// The conditions that keep work out of that run.
    closed: Vec<closed::Closed<'t, 'a>>,
}

const RULES: &[fn(&Subject) -> Vec<Check>] = &[
    dead_gate::check,
    empty_input::check,
    swallowed_error::check,
    unstaged_output::check,
    permission::check,
    token_handoff::check,
    false_clock::check,
    retired_runner::check,
    invalid_workflow::check,
    top_of_hour::check,
];

/// A workflow without a schedule has no findings, unless it cannot be read.
pub fn run(workflow: &Workflow, set: &WorkflowSet, repository: Option<&str>) -> Vec<Finding> {
    let plain = |check: Check| Finding { check, secrets: Vec::new() };
    let mut findings = Vec::from_iter(invalid_workflow::unreadable(workflow).map(plain));
    if workflow.is_scheduled() {
        let follow = |scenario| run::follow(&workflow.file, &scenario);
        let trace = &follow(Scenario { try_failures: true, ..Scenario::default() });
        let closed = match trace.has_closed_gate() {
            true => {
                closed::find(&follow(Scenario { event: Event::Any, ..Scenario::default() }), trace)
            }
            false => Vec::new(),
        };
        let subject = Subject { workflow, set, repository, trace, closed };
        findings.extend(silent_skip::check(workflow));
        findings.extend(RULES.iter().flat_map(|rule| rule(&subject)).map(plain));
    }
    // A guard that GitHub rejects skips nothing: the file never runs.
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
