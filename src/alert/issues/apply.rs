//! The writes that make up one action of a plan.

use super::tracker::Tracker;
use crate::alert::plan::{Action, Draft};
use crate::github::ApiError;
use crate::manifest::AlertSettings;
use crate::model::{Check, Rule, Status, Via};
use serde_json::json;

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

/// Gives the URL of an issue that it created.
pub async fn apply(
    tracker: &Tracker<'_>,
    settings: &AlertSettings,
    action: &Action,
    checks: &mut Vec<Check>,
) -> Result<Option<String>, ApiError> {
    match action {
        Action::Create(draft) => return create(tracker, settings, draft, checks).await,
        // With this order, the next run retries a lost comment, and failing edits cause no repeated
        // comments.
        Action::Edit { number, body, comment } => {
            tracker.update(*number, json!({ "body": body })).await?;
            if let Some((comment, recorded)) = comment {
                tracker.comment(*number, comment).await?;
                tracker.update(*number, json!({ "body": recorded })).await?;
            }
        }
        Action::Reopen { number, draft, comment } => {
            if tracker
                .update(*number, json!({ "state": "open", "body": draft.body }))
                .await
                .is_err()
            {
                return create(tracker, settings, draft, checks).await;
            }
            // Reopening has already notified everyone, so this may fail.
            tracker.comment(*number, comment).await.ok();
        }
        Action::Close { number, comment } => {
            tracker
                .update(*number, json!({ "state": "closed", "state_reason": "completed" }))
                .await?;
            // Closing has already notified everyone, so this may fail.
            tracker.comment(*number, comment).await.ok();
        }
        Action::Fold { number, into } => {
            // Remove the marker, so that the duplicate is never reopened.
            let body = format!("Duplicate of #{into}, which two runs opened at the same time.");
            match tracker
                .update(
                    *number,
                    json!({ "state": "closed", "state_reason": "duplicate", "body": body }),
                )
                .await
            {
                // An older Enterprise Server does not know that reason.
                Err(error) if error.status() == Some(422) => {
                    tracker.update(*number, json!({ "state": "closed", "body": body })).await?
                }
                outcome => outcome?,
            }
        }
    }
    Ok(None)
}

async fn create(
    tracker: &Tracker<'_>,
    settings: &AlertSettings,
    draft: &Draft,
    checks: &mut Vec<Check>,
) -> Result<Option<String>, ApiError> {
    let created = tracker.create(draft, &settings.labels).await?;
    if !created.left_out.is_empty() {
        let (refused, title) = (created.left_out.join(" and "), &draft.title);
        let message =
            format!("GitHub refused the {refused} of \"{title}\", so it was opened without");
        checks.push(
            check(Status::Warning, message)
                .fix("correct `labels`, `assignees` or `owners` in the manifest"),
        );
    }
    Ok(created.url)
}

pub fn check(status: Status, message: impl Into<String>) -> Check {
    Check::new(Rule::Alert, status, "issues", message).via(Via::Api)
}
