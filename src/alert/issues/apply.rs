//! The writes that make up one action of a plan.

use serde_json::json;

use super::body::Body;
use super::plan::{Action, Closed, Draft, TrackedIssue};
use super::tracker::Tracker;
use crate::github::ApiError;
use crate::model::{Check, Rule, Status, Via};
use crate::schedule::Time;

pub fn describe(action: &Action) -> String {
    match action {
        Action::Create(draft) => format!("open the issue \"{}\"", draft.title),
        Action::Edit { number, comment: None, .. } => format!("update issue {number}"),
        Action::Edit { number, .. } => format!("update and comment on issue {number}"),
        Action::Reopen { number, .. } => format!("reopen issue {number}"),
        Action::Close { number, .. } => format!("close issue {number}"),
        Action::Fold { number, into } => format!("close issue {number} as a duplicate of {into}"),
    }
}

/// Writes to the owner's issues, and keeps its copy of them in step.
pub struct Writer<'a> {
    pub tracker: Tracker<'a>,
    pub labels: &'a [String],
    pub now: Time,
    pub issues: Vec<TrackedIssue>,
    pub checks: Vec<Check>,
}

impl Writer<'_> {
    /// A comment that follows a reopening or a closing may fail: everyone is notified already.
    pub async fn apply(&mut self, action: &Action) -> Result<(), ApiError> {
        match action {
            Action::Create(draft) => self.create(draft).await?,
            // With this order, the next run retries a lost comment, and failing edits cause no
            // repeated comments.
            Action::Edit { number, body, comment } => {
                self.rewrite(*number, body.clone()).await?;
                if let Some((comment, told)) = comment {
                    self.tracker.comment(*number, comment).await?;
                    self.rewrite(*number, Body { told: Some(told.clone()), ..body.clone() })
                        .await?;
                }
            }
            Action::Reopen { number, draft, comment } => {
                if !self.reopen(*number, &draft.body).await? {
                    return self.create(draft).await;
                }
                self.tracker.comment(*number, comment).await.ok();
            }
            Action::Close { number, comment } => {
                let fields = json!({ "state": "closed", "state_reason": "completed" });
                self.tracker.update(*number, fields).await?;
                let closed = Closed { at: self.now, as_not_planned: false };
                self.note(*number, |issue| issue.closed = Some(closed));
                self.tracker.comment(*number, comment).await.ok();
            }
            Action::Fold { number, into } => self.fold(*number, *into).await?,
        }
        Ok(())
    }

    pub async fn rewrite(&mut self, number: u64, body: Body) -> Result<(), ApiError> {
        self.tracker.update(number, json!({ "body": body.to_string() })).await?;
        self.note(number, |issue| issue.body = body);
        Ok(())
    }

    fn note(&mut self, number: u64, change: impl FnOnce(&mut TrackedIssue)) {
        if let Some(issue) = self.issues.iter_mut().find(|issue| issue.number == number) {
            change(issue);
        }
    }

    /// False if the issue is known to have stayed closed.
    async fn reopen(&mut self, number: u64, body: &Body) -> Result<bool, ApiError> {
        let fields = json!({ "state": "open", "body": body.to_string() });
        let is_open = match self.tracker.update(number, fields).await {
            Ok(()) => true,
            Err(error) if error.is_inconclusive() => self.tracker.is_open(number).await?,
            Err(error) if error.status().is_some() => false,
            Err(error) => return Err(error),
        };
        if is_open {
            self.note(number, |issue| (issue.closed, issue.body) = (None, body.clone()));
        }
        Ok(is_open)
    }

    /// Removes the marker, so that the duplicate is never reopened.
    async fn fold(&mut self, number: u64, into: u64) -> Result<(), ApiError> {
        let body = format!("Duplicate of #{into}, which two runs opened at the same time.");
        let fields = json!({ "state": "closed", "state_reason": "duplicate", "body": body });
        match self.tracker.update(number, fields).await {
            // An older Enterprise Server does not know that reason.
            Err(error) if error.status() == Some(422) => {
                self.tracker.update(number, json!({ "state": "closed", "body": body })).await?
            }
            outcome => outcome?,
        }
        self.issues.retain(|issue| issue.number != number);
        Ok(())
    }

    async fn create(&mut self, draft: &Draft) -> Result<(), ApiError> {
        let created = self.tracker.create(draft, self.labels).await?;
        if !created.left_out.is_empty() {
            let (refused, title) = (created.left_out.join(" and "), &draft.title);
            let message =
                format!("GitHub refused the {refused} of \"{title}\", so it was opened without");
            let fix = "correct `labels`, `assignees` or `owners` in the manifest";
            self.checks.push(check(Status::Warning, message).fix(fix));
        }
        let (number, url, body) = (created.number, created.url, draft.body.clone());
        self.issues.push(TrackedIssue { number, url, body, closed: None });
        Ok(())
    }
}

pub fn check(status: Status, message: impl Into<String>) -> Check {
    Check::new(Rule::Alert, status, "issues", message).via(Via::Api)
}
