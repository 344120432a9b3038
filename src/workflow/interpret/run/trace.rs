//! The record of one followed run: its jobs, its steps, and what they tested.

use std::rc::Rc;

use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Name, Origins, Truth, Value, Values};
use crate::workflow::syntax::yaml::{Node, Scalar};
use crate::workflow::syntax::{Job, Memo, Spot, Step, Text};

#[derive(Debug, Default)]
pub struct Trace<'a> {
    /// In an order that respects `needs`. A called workflow's jobs replace the job that calls it.
    pub jobs: Vec<JobRun<'a>>,
    /// Each test of a value with an origin, in order.
    pub tests: Vec<Test<'a>>,
    pub mentions: Vec<Mention<'a>>,
    /// Credentials for which an expression has something else to fall back on.
    pub with_fallback: Vec<Name>,
    pub failures: Vec<Failure>,
    /// Every `if:` that was read.
    pub conditions: Vec<&'a Text>,
    pub not_followed: Vec<String>,
    /// The workflow was too large to follow to its end, so this record may be incomplete.
    pub cut_short: bool,
    /// The fuel that following it took.
    pub cost: usize,
}

impl<'a> Trace<'a> {
    /// Whether some path through the step ends in a failure of its own, such as `exit 1`.
    pub fn may_fail(&self, run: &StepRun) -> bool {
        self.failures.iter().any(|failure| failure.step == run.key)
    }

    /// The steps that may run, those that wait for a failure included.
    pub fn steps(&self) -> impl Iterator<Item = (&JobRun<'a>, &StepRun<'a>)> {
        let all = self.jobs.iter().flat_map(|job| job.steps.iter().map(move |step| (job, step)));
        all.filter(|(_, step)| step.gate.truth != Truth::No)
    }

    pub fn has_closed_gate(&self) -> bool {
        let steps = self.jobs.iter().flat_map(|job| &job.steps).map(|step| &step.gate);
        self.jobs.iter().map(|job| &job.gate).chain(steps).any(|gate| gate.closed_by.is_some())
    }

    pub(super) fn note(&mut self, sentence: String) {
        if !self.not_followed.contains(&sentence) {
            self.not_followed.push(sentence);
        }
    }
}

/// Whether a job or step runs. For a step, this assumes that its job runs.
#[derive(Debug, Clone)]
pub struct Gate<'a> {
    pub truth: Truth,
    /// Its own `if:`, where that is what keeps it from running.
    pub closed_by: Option<&'a Text>,
    /// What this condition and those before it depend on.
    pub origins: Origins,
    /// It runs only after a failure.
    pub on_failure: bool,
}

impl<'a> Gate<'a> {
    pub(super) fn within(mut self, outer: Option<&Gate<'a>>) -> Gate<'a> {
        if let Some(outer) = outer {
            self.truth = self.truth.min(outer.truth);
            self.on_failure |= outer.on_failure;
            self.origins.extend(&outer.origins);
        }
        self
    }

    /// Whether it runs when nothing has failed.
    pub fn healthy(&self) -> Truth {
        if self.on_failure { Truth::No } else { self.truth }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Environment {
    Named(String),
    Computed,
}

#[derive(Debug)]
pub struct JobRun<'a> {
    /// The same in every scenario.
    pub key: String,
    pub job: &'a Job,
    pub shown: String,
    pub gate: Gate<'a>,
    pub continues_on_error: bool,
    pub permissions: Option<&'a (Scalar, Node)>,
    pub environment: Option<Environment>,
    pub runners: Vec<(String, &'a Text)>,
    /// What the job's `env` holds for all its steps.
    pub ambient: Origins,
    /// What is passed to a remote workflow or a container registry.
    pub handed: Origins,
    /// A composite action's steps replace the step that uses it.
    pub steps: Vec<StepRun<'a>>,
}

#[derive(Debug)]
pub struct StepRun<'a> {
    /// The same in every scenario.
    pub key: String,
    pub step: &'a Step,
    /// The step of the job itself: this one, or the one that uses its action.
    pub outer: &'a Step,
    pub gate: Gate<'a>,
    pub continues_on_error: Option<&'a Text>,
    /// Cache of `step_role::by_content`.
    pub role: Memo,
    /// Inputs, by lower-case name.
    pub with: Rc<Values>,
    pub env: Rc<Values>,
    /// What its own `env`, `with` and `run` hold.
    pub received: Origins,
    /// `None` for an action, and for a script that could not be followed.
    pub calls: Option<Vec<Call>>,
    pub early_exits: Vec<usize>,
}

impl StepRun<'_> {
    /// An input that is not left empty.
    pub fn input(&self, name: &str) -> Option<&Value> {
        self.with.get(name).filter(|value| !value.text.is_empty())
    }

    pub fn calls(&self) -> &[Call] {
        self.calls.as_deref().unwrap_or_default()
    }
}

#[derive(Debug)]
pub struct Test<'a> {
    pub at: Spot<'a>,
    pub origins: Origins,
    pub truth: Truth,
    /// The key of the step or job that it belongs to.
    pub owner: Rc<str>,
}

#[derive(Debug)]
pub struct Mention<'a> {
    pub name: Name,
    pub at: Spot<'a>,
    pub environment: Option<Environment>,
    pub alternatives: Vec<Name>,
}

/// A point at which the run may turn red by the workflow's own logic.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    pub step: String,
    pub offset: usize,
    /// The step has no other way to end.
    pub certain: bool,
}
