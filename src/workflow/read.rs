//! One workflow file, read and analysed.

use std::sync::Arc;

use super::analysis::credentials;
use super::analysis::missing_secret::Skip;
use super::analysis::summary::{self, Summary};
use super::classify;
use super::interpret::paths;
use super::interpret::run::Scenario;
use super::syntax::yaml::Scalar;
use super::syntax::{File, Files, Invalid, LoadError, load};
use crate::schedule::Cadence;

#[derive(Debug, Clone)]
pub struct Workflow {
    pub path: String,
    pub name: Option<String>,
    pub summary: Summary,
    /// Set when the file could not be read as a workflow at all.
    pub invalid: Option<Invalid>,
    /// It is invalid because it is too large, or nests too deeply.
    pub is_over_limit: bool,
    pub skips: Vec<Skip>,
    pub file: Arc<File>,
}

impl Workflow {
    /// A workflow without a schedule is only parsed: its summary is empty.
    pub fn read(path: &str, bytes: &[u8], files: &dyn Files) -> Workflow {
        let file = match load(path, bytes, files) {
            Ok(file) => file,
            Err(LoadError::Malformed(invalid)) => return Workflow::refused(path, invalid),
            Err(LoadError::OverLimit(invalid)) => {
                return Workflow { is_over_limit: true, ..Workflow::refused(path, invalid) };
            }
        };
        let (mut summary, mut skips) = (Summary::default(), Vec::new());
        if file.trigger("schedule").is_some() {
            let healthy = classify::follow(&file, &Scenario::default());
            summary = summary::build(&file, &healthy);
            let found = credentials::find(&file, &healthy);
            (summary.credentials, skips) = (found.credentials, found.skips);
            if found.is_partial && !healthy.cut_short {
                summary.not_followed.push(format!(
                    "{path} has too many secrets and variables to follow the absence of each"
                ));
            }
        }
        let name = file.name.as_ref().map(|name| name.value.clone());
        Workflow {
            path: path.to_owned(),
            name,
            summary,
            invalid: None,
            is_over_limit: false,
            skips,
            file: Arc::new(file),
        }
    }

    pub fn refused(path: &str, invalid: Invalid) -> Workflow {
        Workflow {
            path: path.to_owned(),
            name: None,
            summary: Summary::default(),
            invalid: Some(invalid),
            is_over_limit: false,
            skips: Vec::new(),
            file: Arc::default(),
        }
    }

    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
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
