//! One workflow file, read and analysed.

use std::sync::Arc;

use super::analysis::credentials;
use super::analysis::missing_secret::Skip;
use super::analysis::plan::{self, Plan};
use super::analysis::summary::{self, Summary};
use super::classify;
use super::interpret::paths;
use super::interpret::run::{Scenario, Trace};
use super::syntax::yaml::Scalar;
use super::syntax::{File, Files, Invalid, LoadError, load};
use crate::model::CredentialKind;
use crate::schedule::Cadence;
use crate::text::file_name;

#[derive(Debug, Clone)]
pub struct Workflow {
    pub path: String,
    pub name: Option<String>,
    pub summary: Summary,
    pub plan: Plan,
    /// Set when the file could not be read as a workflow at all.
    pub invalid: Option<Invalid>,
    /// It is invalid because it is too large, or nests too deeply.
    pub is_over_limit: bool,
    /// The ways in which a missing secret skips its main work.
    pub skips: Vec<Skip>,
    /// The ways in which one skips a part of it.
    pub partial_skips: Vec<Skip>,
    pub file: Arc<File>,
}

impl Workflow {
    /// A workflow without a schedule is only parsed: its summary is empty.
    pub fn read(path: &str, bytes: &[u8], files: &dyn Files) -> Workflow {
        Workflow::read_then(path, bytes, files, &Scenario::default(), |workflow, trace| {
            workflow.plan = plan::build(&workflow.file, trace);
            for credential in &mut workflow.summary.credentials {
                credential.required |= credential.kind == CredentialKind::Variable
                    && workflow.plan.gating_variables.contains(&credential.name);
            }
        })
    }

    /// Makes no plan, which is needed only to judge real runs. In its place, `then` is shown the
    /// healthy run of a scheduled workflow, which is too large to keep.
    pub fn read_then(
        path: &str,
        bytes: &[u8],
        files: &dyn Files,
        healthy: &Scenario,
        then: impl FnOnce(&mut Workflow, &Trace),
    ) -> Workflow {
        let file = match load(path, bytes, files) {
            Ok(file) => Arc::new(file),
            Err(LoadError::Malformed(invalid)) => return Workflow::refused(path, invalid),
            Err(LoadError::OverLimit(invalid)) => {
                return Workflow { is_over_limit: true, ..Workflow::refused(path, invalid) };
            }
        };
        let mut workflow = Workflow {
            path: path.to_owned(),
            name: file.name.as_ref().map(|name| name.value.clone()),
            summary: Summary::default(),
            plan: Plan::default(),
            invalid: None,
            is_over_limit: false,
            skips: Vec::new(),
            partial_skips: Vec::new(),
            file: file.clone(),
        };
        if file.trigger("schedule").is_none() {
            return workflow;
        }
        let trace = classify::follow_first(&file, healthy, files);
        let found = credentials::find(&file, &trace);
        workflow.summary =
            Summary { credentials: found.credentials, ..summary::build(&file, &trace) };
        (workflow.skips, workflow.partial_skips) =
            found.skips.into_iter().partition(|skip| skip.is_main);
        if found.is_partial && !trace.cut_short {
            workflow.summary.not_followed.push(format!(
                "{path} has too many secrets and variables to follow the absence of each"
            ));
        }
        then(&mut workflow, &trace);
        workflow
    }

    pub fn refused(path: &str, invalid: Invalid) -> Workflow {
        Workflow {
            path: path.to_owned(),
            name: None,
            summary: Summary::default(),
            plan: Plan::default(),
            invalid: Some(invalid),
            is_over_limit: false,
            skips: Vec::new(),
            partial_skips: Vec::new(),
            file: Arc::default(),
        }
    }

    pub fn file_name(&self) -> &str {
        file_name(&self.path)
    }

    /// `None` without a valid cron.
    pub fn cadence(&self) -> Option<Cadence> {
        Cadence::of_crons(self.summary.crons.clone())
    }

    /// The names of the workflows whose end starts this one.
    pub fn waits_for(&self) -> Vec<Scalar> {
        self.file.on.get("workflow_run").get("workflows").scalars()
    }

    /// Whether `name`, in a `workflow_run` trigger, means this workflow.
    pub fn is_named(&self, name: &str) -> bool {
        let mut own = self.name.iter().chain([&self.path]);
        own.any(|own| paths::covers(&name.trim().to_lowercase(), &own.trim().to_lowercase()))
            || (name.starts_with(".github/") && self.path.ends_with(name))
    }

    pub fn is_scheduled(&self) -> bool {
        self.summary.scheduled_at.is_some()
    }
}
