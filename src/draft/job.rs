//! A drafted job.

use chrono::TimeDelta;

use crate::manifest::{DataFormat, Share};
use crate::schedule::{Cadence, Time, after};

/// Fewer changes than this show no pattern.
pub const HABIT: usize = 3;

/// How many of `changes` fall in the year up to `newest`.
pub fn recent<'a>(changes: impl IntoIterator<Item = &'a Time>, newest: Time) -> usize {
    let from = after(newest, -TimeDelta::days(365));
    changes.into_iter().filter(|time| **time > from).count()
}

#[derive(Debug, Clone)]
pub struct Job {
    pub name: String,
    /// The workflow's file name.
    pub workflow: String,
    pub cadence: Option<Cadence>,
    pub outputs: Vec<Output>,
    /// It has no outputs, and its work waits for something to do.
    pub may_rest: bool,
    /// Outputs that are written as comments. The remarks of each say what it needs first.
    pub suggested: Vec<Output>,
    /// Sentences on where the outputs come from, or why there are none.
    pub remarks: Vec<String>,
    /// Files that it has written and that are not watched, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Side outputs that had stopped before the draft, each with its last change.
    pub stopped: Vec<(String, Time)>,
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
    Issue,
    WorkflowRun,
    Deployment,
    CodeScanning,
    Image,
    S3,
}

impl SourceKind {
    pub fn key(self) -> &'static str {
        match self {
            SourceKind::Path => "path",
            SourceKind::Release => "release",
            SourceKind::Artifact => "artifact",
            SourceKind::PullRequest => "pull_request",
            SourceKind::Issue => "issue",
            SourceKind::WorkflowRun => "workflow_run",
            SourceKind::Deployment => "deployment",
            SourceKind::CodeScanning => "code_scanning",
            SourceKind::Image => "image",
            SourceKind::S3 => "s3",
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
    /// More keys of its source, such as `repo`.
    pub options: Vec<(&'static str, String)>,
    pub tolerance: Option<TimeDelta>,
    /// It is due only after this one has changed. Only its source and that source's keys are written.
    pub follows: Option<Box<Output>>,
    pub format: Option<DataFormat>,
    pub min_bytes: Option<u64>,
    pub max_shrink: Option<Share>,
    pub ignore_dates: bool,
    /// When the job wrote it, oldest first: one list, or with `each` one for every member.
    pub changes: Vec<Vec<Time>>,
    /// With `ignore_dates`, the recent ones among them that went beyond dates.
    pub real_changes: Vec<Vec<Time>>,
    /// With `ignore_dates`: some of its versions differed only in dates.
    pub repeats_itself: bool,
    /// Only its dates ever change, so it shows no more than that the job ran.
    pub is_heartbeat: bool,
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
