//! Static rules over the workflow model, one file a rule.

mod invalid_workflow;
mod permission;
mod silent_skip;
mod top_of_hour;

pub use permission::missing_scope;

use crate::report::{Check, Via};
use crate::workflow::Workflow;
use crate::workflow::run::{self, Scenario, Trace};

/// The workflows of one repository.
#[derive(Debug, Clone, Default)]
pub struct WorkflowSet {
    pub workflows: Vec<Workflow>,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: Check,
    /// For `silent-skip`: the skip happens when all of these are missing.
    pub secrets: Vec<String>,
}

/// What a rule is given.
struct Subject<'a> {
    workflow: &'a Workflow,
    set: &'a WorkflowSet,
    /// `OWNER/NAME`, where it is known.
    repository: Option<&'a str>,
    /// A healthy scheduled run.
    trace: Trace<'a>,
}

const RULES: &[fn(&Subject) -> Vec<Check>] =
    &[permission::check, invalid_workflow::check, top_of_hour::check];

/// A workflow without a schedule has no findings, unless it cannot be read.
pub fn run(workflow: &Workflow, set: &WorkflowSet, repository: Option<&str>) -> Vec<Finding> {
    let plain = |check: Check| Finding { check, secrets: Vec::new() };
    let mut findings: Vec<Finding> =
        invalid_workflow::unreadable(workflow).map(plain).into_iter().collect();
    if workflow.is_scheduled() {
        let trace =
            run::follow(&workflow.file, &Scenario { try_failures: true, ..Scenario::default() });
        let subject = Subject { workflow, set, repository, trace };
        findings.extend(silent_skip::check(workflow));
        findings.extend(RULES.iter().flat_map(|rule| rule(&subject)).map(plain));
    }
    // A composite action or a called workflow may be followed more than once.
    let mut seen = std::collections::HashSet::new();
    findings.retain(|Finding { check, .. }| {
        seen.insert((check.rule, check.subject.clone(), check.message.clone()))
    });
    findings.iter_mut().for_each(|finding| finding.check.via = Some(Via::Workflow));
    findings
}
