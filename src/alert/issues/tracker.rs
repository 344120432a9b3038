//! Reads and writes this manifest's issues.

use std::time::Duration;

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::alert::marker::Topic;
use crate::alert::plan::{Closed, Draft, TrackedIssue};
use crate::github::replies::Issue;
use crate::github::{ApiError, RepoApi, Route};
use crate::net::{Repeat, Retries};
use crate::schedule::Time;

/// How many times to try a write whose outcome is unknown.
const TRIES: usize = 6;
/// A list may not show a new issue at once.
const LIST_LAG: Duration = Duration::from_secs(2);
/// GitHub takes no more on one issue.
const ASSIGNEE_LIMIT: usize = 10;

pub struct Tracker<'a> {
    pub api: &'a RepoApi,
    pub manifest: &'a str,
}

pub struct Created {
    pub url: Option<String>,
    /// What GitHub refused to set: "labels" or "assignees".
    pub left_out: Vec<&'static str>,
}

#[derive(Deserialize)]
struct Comment {
    body: Option<String>,
}

impl Tracker<'_> {
    /// Anyone can open an issue with a marker in it, so its author must be one of ours.
    fn recognise(&self, issue: &Issue) -> Option<TrackedIssue> {
        let is_trusted = issue.user.as_ref().is_some_and(|user| user.is_bot())
            || matches!(
                issue.author_association.as_deref(),
                Some("OWNER" | "MEMBER" | "COLLABORATOR")
            );
        let reason = issue.state_reason.as_deref();
        let closed = (issue.state.as_deref() == Some("closed")).then(|| Closed {
            at: issue.closed_at.unwrap_or(Time::UNIX_EPOCH),
            as_not_planned: reason == Some("not_planned"),
        });
        let is_folded = closed.is_some() && reason == Some("duplicate");
        let body = issue
            .body
            .as_ref()
            .filter(|_| is_trusted && issue.pull_request.is_none() && !is_folded)?;
        let topic = Topic::of_body(body, self.manifest)?;
        Some(TrackedIssue {
            number: issue.number,
            url: issue.html_url.clone(),
            topic,
            body: body.clone(),
            closed,
        })
    }

    /// Reads every page. A search or a label filter could miss an issue.
    pub async fn open(&self) -> Result<Vec<TrackedIssue>, ApiError> {
        let issues = self
            .api
            .list_all(Route::new("issues").with("state", "open").with("per_page", 100), None)
            .await?;
        Ok(issues.iter().filter_map(|issue| self.recognise(issue)).collect())
    }

    /// The last 1,000 at most, and only until each of `topics` has been seen.
    pub async fn closed(&self, topics: &[&Topic]) -> Result<Vec<TrackedIssue>, ApiError> {
        let known = |issues: &[Issue]| -> Vec<TrackedIssue> {
            issues.iter().filter_map(|issue| self.recognise(issue)).collect()
        };
        let has_all = |issues: &[Issue]| {
            let known = known(issues);
            topics.iter().all(|topic| known.iter().any(|issue| issue.topic == **topic))
        };
        let route = Route::new("issues")
            .with("state", "closed")
            .with("sort", "updated")
            .with("per_page", 100);
        Ok(known(&self.api.briefly().list(route, None, 10, has_all).await?.items))
    }

    /// If GitHub refuses a label or an assignee, the issue is created without it.
    pub async fn create(&self, draft: &Draft, labels: &[String]) -> Result<Created, ApiError> {
        let Draft { topic, title, body, assignees } = draft;
        let assignees = assignees.get(..ASSIGNEE_LIMIT).unwrap_or(assignees);
        let extras = [("labels", labels), ("assignees", assignees)];
        let is_given =
            |name: &&str| extras.iter().any(|(extra, values)| extra == name && !values.is_empty());
        let choices: [&[&'static str]; 4] =
            [&[], &["assignees"], &["labels"], &["labels", "assignees"]];
        let mut choices =
            choices.into_iter().filter(|left_out| left_out.iter().all(is_given)).peekable();
        loop {
            let left_out = choices.next().unwrap_or_default();
            let kept = extras
                .iter()
                .filter(|(name, values)| !values.is_empty() && !left_out.contains(name));
            let fields = [("title", json!(title)), ("body", json!(body))]
                .into_iter()
                .chain(kept.map(|(name, values)| (*name, json!(values))));
            let request: Value = fields.collect();
            let post = async || {
                Ok(self
                    .api
                    .write::<Issue>(Method::POST, Route::new("issues"), request.clone())
                    .await?
                    .html_url)
            };
            let find = async || {
                Ok(self
                    .open()
                    .await?
                    .into_iter()
                    .find(|issue| issue.topic == *topic)
                    .map(|issue| issue.url))
            };
            match self.once(post, find).await {
                Err(error)
                    if matches!(error.status(), Some(403 | 404 | 422))
                        && choices.peek().is_some() => {}
                outcome => return outcome.map(|url| Created { url, left_out: left_out.to_vec() }),
            }
        }
    }

    pub async fn comment(&self, number: u64, text: &str) -> Result<(), ApiError> {
        let route = || Route::new("issues").segment(number).path("comments");
        let post = async || {
            self.api
                .write::<IgnoredAny>(Method::POST, route(), json!({ "body": text }))
                .await
                .map(drop)
        };
        let find = async || {
            let comments: Vec<Comment> =
                self.api.list_all(route().with("per_page", 100), None).await?;
            let last = comments.last().and_then(|comment| comment.body.as_deref());
            Ok((last.map(str::trim) == Some(text.trim())).then_some(()))
        };
        self.once(post, find).await
    }

    pub async fn update(&self, number: u64, fields: Value) -> Result<(), ApiError> {
        self.api
            .write::<IgnoredAny>(Method::PATCH, Route::new("issues").segment(number), fields)
            .await
            .map(drop)
    }

    /// Makes a write that must not happen twice. After an unknown outcome it looks before it tries again.
    async fn once<T>(
        &self,
        write: impl AsyncFn() -> Result<T, ApiError>,
        find: impl AsyncFn() -> Result<Option<T>, ApiError>,
    ) -> Result<T, ApiError> {
        let mut retries = Retries::new(self.api.client.budget(), Repeat::Unsafe);
        let mut outcome = write().await;
        for _ in 1..TRIES {
            let lag = LIST_LAG.min(self.api.client.budget().remaining() / 8);
            if !outcome.as_ref().is_err_and(ApiError::is_inconclusive)
                || !retries.back_off(lag).await
            {
                break;
            }
            match find().await {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => outcome = write().await,
                Err(_) => {}
            }
        }
        outcome
    }
}
