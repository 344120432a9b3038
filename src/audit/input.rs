//! What a rule is given.

use super::skipped_work::SkippedWork;
use crate::workflow::interpret::run::Trace;
use crate::workflow::{Workflow, WorkflowSet};

pub struct AuditInput<'t, 'a> {
    pub workflow: &'a Workflow,
    pub set: &'a WorkflowSet,
    /// `OWNER/NAME`, where it is known.
    pub repository: Option<&'a str>,
    /// A healthy scheduled run.
    pub trace: &'t Trace<'a>,
    /// The conditions that keep work out of that run.
    pub skipped: Vec<SkippedWork<'t, 'a>>,
}
