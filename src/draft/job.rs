//! A drafted job.

use chrono::TimeDelta;

use crate::schedule::{Cadence, Time};

/// Fewer changes than this show no pattern.
pub const HABIT: usize = 3;

#[derive(Debug, Clone)]
pub struct Job {
    pub name: String,
    /// The workflow's file name.
    pub workflow: String,
    pub cadence: Option<Cadence>,
    pub outputs: Vec<Output>,
    /// Sentences on where the outputs come from, or why there are none.
    pub remarks: Vec<String>,
    /// Files that it has written and that are not watched, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Its first commit, where any was found.
    pub began: Option<Time>,
}

/// The sources that a draft uses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SourceKind {
    #[default]
    Path,
    Release,
    Artifact,
    PullRequest,
}

impl SourceKind {
    pub fn key(self) -> &'static str {
        match self {
            SourceKind::Path => "path",
            SourceKind::Release => "release",
            SourceKind::Artifact => "artifact",
            SourceKind::PullRequest => "pull_request",
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Output {
    pub kind: SourceKind,
    pub target: String,
    pub branch: Option<String>,
    pub each: bool,
    pub exclude: Vec<String>,
    pub asset: Option<String>,
    pub tolerance: Option<TimeDelta>,
    /// It is due only after this one has changed. Only its source and that source's keys are written.
    pub follows: Option<Box<Output>>,
    pub remarks: Vec<String>,
    /// Set where `check` would already fail it.
    pub failing_since: Option<Time>,
    /// Another workflow that writes it too.
    pub shared_with: Option<String>,
}

impl Output {
    pub fn new(kind: SourceKind, target: impl Into<String>) -> Output {
        Output { kind, target: target.into(), ..Output::default() }
    }

    pub fn remark(mut self, remark: &str) -> Output {
        self.remarks.push(remark.to_owned());
        self
    }
}
