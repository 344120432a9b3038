//! The plan and its parts.

use super::headers::Header;
use crate::text::Place;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::names::ShownName;
use crate::workflow::interpret::run::Environment;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// In an order that respects `needs`.
    pub jobs: Vec<PlannedJob>,
    /// The workflow, what it calls, and the scripts and settings that its steps name.
    pub files: Vec<String>,
    /// Variables without which none of the work is done.
    pub gating_variables: Vec<String>,
}

impl Plan {
    /// Whether some of its work waits for something to do, such as a new upstream release.
    pub fn may_rest(&self) -> bool {
        let waits =
            |gate: &Option<Condition>| gate.as_ref().is_some_and(|it| it.opens == Opens::OnData);
        self.jobs.iter().filter(|job| job.duty.is_work()).any(|job| {
            waits(&job.gate)
                || job.steps.iter().any(|step| step.duty.is_work() && waits(&step.gate))
        })
    }
}

#[derive(Debug, Clone)]
pub struct PlannedJob {
    pub name: ShownName,
    pub at: Place,
    /// The most important of its steps' duties.
    pub duty: Duty,
    pub gate: Option<Condition>,
    /// It waits for other jobs.
    pub has_needs: bool,
    /// Another job's condition reads its outputs.
    pub decides: bool,
    pub environment: Option<Environment>,
    /// None for a call of a workflow in another repository.
    pub steps: Vec<PlannedStep>,
}

/// A step of the job itself. A composite action is one step.
#[derive(Debug, Clone)]
pub struct PlannedStep {
    pub name: ShownName,
    pub at: Place,
    pub duty: Duty,
    pub gate: Option<Condition>,
    /// Its `continue-on-error`, unless that is known to be off.
    pub tolerated_at: Option<Place>,
    /// The places, among the job's steps, of those that read whether this one failed, and then
    /// do work or open an issue.
    pub handlers: Vec<usize>,
    /// Another step's condition reads its outputs.
    pub decides: bool,
    /// What it delivers. An upload is `Other`.
    pub writes: Vec<WriteKind>,
    /// Its script with its `env`, if it delivers something.
    pub script: Option<String>,
    pub is_action: bool,
    /// It runs tests or a linter. These print errors on purpose, and may be allowed to fail.
    pub is_test: bool,
    pub headers: Vec<Header>,
}

/// From least to most important.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// A notice, an extra copy, or an alarm that runs on failure.
    Side,
    /// It prepares the work.
    Support,
    Work,
    /// It delivers what the work made.
    Publish,
}

impl Duty {
    pub fn is_work(self) -> bool {
        self >= Duty::Work
    }
}

/// What can keep a job or a step from running.
#[derive(Debug, Clone)]
pub struct Condition {
    /// The `if:` on one line, and its place. `None` where it only follows from another condition.
    pub written: Option<(String, Place)>,
    pub opens: Opens,
    /// The variables that it reads, in upper case.
    pub variables: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opens {
    /// In every healthy scheduled run.
    Always,
    /// By a setting, such as a variable or the branch. So it opens in every run, or in none.
    OnSetting,
    /// By what an earlier step or job found.
    OnData,
    /// For one cron, one leg of a matrix, or a cache that was not found.
    Sometimes,
    /// When a step that is allowed to fail has failed.
    OnFailure,
}
