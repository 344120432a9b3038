//! The one report that every command builds and every format shows. Its JSON is a public contract.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::rule::Rule;
use crate::schedule::Time;
use crate::text::Place;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    Waived,
    Pending,
    Warning,
    Unverifiable,
    Broken,
    Stale,
}

impl Status {
    /// Proven to be wrong, as opposed to unknown or only risky.
    pub fn is_failure(self) -> bool {
        matches!(self, Status::Stale | Status::Broken)
    }

    /// Rules out exit 0.
    pub fn is_red(self) -> bool {
        self >= Status::Unverifiable
    }

    pub fn word(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Waived => "waived",
            Status::Pending => "pending",
            Status::Warning => "warning",
            Status::Unverifiable => "unverifiable",
            Status::Broken => "broken",
            Status::Stale => "stale",
        }
    }
}

/// The evidence that a verdict rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    Git,
    Mtime,
    Http,
    Content,
    Workflow,
    Presence,
    Api,
    LastRun,
    Manifest,
    Logbook,
    Environment,
    Command,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub job: Option<String>,
    pub repo: Option<String>,
    pub rule: Rule,
    pub status: Status,
    pub subject: String,
    pub via: Option<Via>,
    pub last_change: Option<Time>,
    pub deadline: Option<Time>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// A sentence that stands alone, with no full stop. Backticks mark code.
    pub message: String,
    /// What to do, or the line to write.
    pub fix: Option<String>,
    /// A page on GitHub that shows the evidence.
    pub link: Option<String>,
    /// Part of the reason why the job fails.
    #[serde(default)]
    pub cause: bool,
    /// A warning that even `--strict` lets pass, and that is never a cause.
    #[serde(default)]
    pub advisory: bool,
    /// A warning about the watchdog itself, which goes into the shared issue.
    #[serde(skip)]
    pub notify: bool,
    /// A warning that stands for a question about the watchdog which could not be answered.
    #[serde(skip)]
    pub unanswered: bool,
}

impl Check {
    pub fn new(
        rule: Rule,
        status: Status,
        subject: impl Into<String>,
        message: impl Into<String>,
    ) -> Check {
        Check {
            job: None,
            repo: None,
            rule,
            status,
            subject: subject.into(),
            via: None,
            last_change: None,
            deadline: None,
            file: None,
            line: None,
            column: None,
            message: message.into(),
            fix: None,
            link: None,
            cause: false,
            advisory: false,
            notify: false,
            unanswered: false,
        }
    }

    pub fn via(self, via: Via) -> Check {
        Check { via: Some(via), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Check {
        Check { fix: Some(fix.into()), ..self }
    }

    pub fn link(self, link: Option<String>) -> Check {
        Check { link, ..self }
    }

    pub fn advisory(self) -> Check {
        Check { advisory: true, ..self }
    }

    pub fn notify(self) -> Check {
        Check { notify: true, ..self }
    }

    pub fn at(self, place: &Place) -> Check {
        Check {
            file: Some(place.file.clone()),
            line: Some(place.line),
            column: Some(place.column),
            ..self
        }
    }
}

/// Where a failing job's delivery stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    NeverStarted,
    Skipped,
    Failed,
    RanIdle,
    PullRequestWaiting,
    NotDeployed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobReport {
    pub name: String,
    pub repo: Option<String>,
    pub status: Status,
    pub green_runs_since_change: Option<usize>,
    pub causes: Vec<Rule>,
    pub stopped: Option<Stop>,
    /// What the runs did meanwhile, a sentence a line.
    #[serde(default)]
    pub story: Vec<String>,
    /// The run or pull request that the story ends on.
    pub link: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ok,
    Failing,
    Unverifiable,
    NotReviewable,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Ok => 0,
            Verdict::Failing => 1,
            Verdict::Unverifiable | Verdict::NotReviewable => 3,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    pub now: Time,
    pub verdict: Verdict,
    /// Warnings fail the verdict.
    #[serde(default)]
    pub strict: bool,
    pub jobs: Vec<JobReport>,
    pub checks: Vec<Check>,
    /// What was left out or could not be followed.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The open issues that tell of these findings.
    #[serde(default)]
    pub issues: Vec<String>,
    /// The text of files that checks point into, for formats that quote a line.
    #[serde(skip)]
    pub sources: BTreeMap<String, String>,
    /// The recent past of each job, for formats that draw it. Often none.
    #[serde(skip)]
    pub timelines: Vec<super::Timeline>,
}
