//! How one output stands, for the rules that build on it.

use std::sync::Arc;

use crate::manifest::Output;
use crate::model::{Check, LoggedSize};
use crate::schedule::Time;

pub struct OutputState {
    /// `None` for a job that is watched by its runs.
    pub output: Option<Arc<Output>>,
    /// `output-age` first.
    pub checks: Vec<Check>,
    /// Fresh, with nothing wrong or unknown in its content.
    pub is_sound: bool,
    /// The earliest and latest possible time of its last change, by each of its clocks.
    pub made: Vec<(Time, Time)>,
    pub note: Option<String>,
    pub sizes: Vec<LoggedSize>,
}

impl OutputState {
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.status.is_failure())
    }

    pub fn last_change(&self) -> Option<Time> {
        self.checks.first()?.last_change
    }
}
