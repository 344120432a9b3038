//! One finding: a rule, a subject, and how that subject stands. Its JSON is a public contract.

use serde::{Deserialize, Serialize};

use super::Rule;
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

    /// Whether this status prevents exit 0.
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
    RunLog,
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
    /// A warning that a question could not be answered. It closes no issue.
    #[serde(skip)]
    pub unanswered: bool,
    /// Findings of one rule and file that share this come from one decision, and are told once.
    #[serde(skip)]
    pub group: Option<String>,
    /// It is likely meant, so it is reported only as the cause of a stale output.
    #[serde(skip)]
    pub minor: bool,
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
            group: None,
            minor: false,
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

    pub fn group(self, group: impl Into<String>) -> Check {
        Check { group: Some(group.into()), ..self }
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

    pub fn label(&self) -> &'static str {
        if self.cause { "cause" } else { self.status.word() }
    }

    /// The message, behind its repository's name if `with_repo`.
    pub fn sentence(&self, with_repo: bool) -> String {
        match &self.repo {
            Some(repo) if with_repo => format!("{repo} · {}", self.message),
            _ => self.message.clone(),
        }
    }
}
