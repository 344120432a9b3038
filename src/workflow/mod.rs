//! Workflow YAML to a model of what a `schedule` event reaches and needs.
//!
//! `syntax` reads the file, `run` and `shell` follow a run of it with true, false and unknown, and
//! the other modules draw facts from what was followed.

pub mod absence;
pub mod acts;
mod aftermath;
mod credentials;
mod deliveries;
pub mod git;
pub mod names;
pub mod needs;
pub mod paths;
mod purpose;
pub mod role;
pub mod run;
pub mod shell;
pub mod summarise;
mod summary;
pub mod syntax;
pub mod value;
mod watchdog;
pub mod work;
pub mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use summary::*;
pub use syntax::yaml::MAX_BYTES;

use crate::schedule::Cadence;
use crate::text::Place;

/// The other files of a workflow's repository, for local reusable workflows and actions.
pub trait Files {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>>;
}

#[derive(Debug, Clone)]
pub struct Workflow {
    pub path: String,
    pub name: Option<String>,
    pub summary: Summary,
    /// Set when the file could not be read as a workflow at all.
    pub invalid: Option<Invalid>,
    pub skips: Vec<absence::Skip>,
    pub file: Arc<syntax::File>,
}

/// The workflows of one repository.
#[derive(Debug, Clone, Default)]
pub struct WorkflowSet {
    pub workflows: Vec<Workflow>,
    /// What git says of the paths that the workflows commit. One that is not here is unknown.
    pub paths: BTreeMap<String, PathState>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathState {
    Tracked,
    /// Not tracked, and matched by an ignore rule.
    Ignored,
    Absent,
}

#[derive(Debug, Clone)]
pub struct Invalid {
    pub at: Place,
    /// Why, as the end of a sentence.
    pub message: String,
}

impl Workflow {
    /// A workflow without a schedule is only parsed: its summary is empty.
    pub fn read(path: &str, bytes: &[u8], files: &dyn Files) -> Workflow {
        let file = match syntax::load(path, bytes, files) {
            Ok(file) => file,
            Err(invalid) => return Workflow::refused(path, invalid),
        };
        let (mut summary, mut skips) = (Summary::default(), Vec::new());
        if file.trigger("schedule").is_some() {
            let healthy = run::follow(&file, &run::Scenario::default());
            summary = summarise::summarise(&file, &healthy);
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

    pub fn is_scheduled(&self) -> bool {
        self.summary.scheduled_at.is_some()
    }
}

impl WorkflowSet {
    pub fn new(workflows: Vec<Workflow>, paths: BTreeMap<String, PathState>) -> WorkflowSet {
        WorkflowSet { workflows, paths }
    }
}
