//! Reads and writes the issues that have a marker.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::body::Body;
use super::plan::{Closed, Draft, TrackedIssue};
use crate::github::replies::{Issue, User};
use crate::github::{ApiError, RepoApi, Route};
use crate::net::{Repeat, Retries};
use crate::schedule::Time;

/// How many times to try a write whose outcome is unknown.
const TRIES: usize = 6;
/// A list may not show a new issue at once.
const LIST_LAG: Duration = Duration::from_secs(2);
/// GitHub takes no more on one issue.
const ASSIGNEE_LIMIT: usize = 10;
const PAGE_SIZE: usize = 100;
/// Strangers can open any number of issues with a marker, and each author costs a request.
const LOOKUP_LIMIT: usize = 20;

pub struct Tracker<'a> {
    api: &'a RepoApi,
    /// Whether each author who had to be looked up is one of ours.
    authors: RefCell<HashMap<String, bool>>,
}

pub struct Created {
    pub number: u64,
    pub url: Option<String>,
    /// What GitHub refused to set: "labels" or "assignees".
    pub left_out: Vec<&'static str>,
}

#[derive(Deserialize)]
struct Comment {
    body: Option<String>,
}

#[derive(Deserialize)]
struct Access {
    permission: Option<String>,
}

fn tracked(issue: &Issue) -> Option<TrackedIssue> {
    let reason = issue.state_reason.as_deref();
    let closed = (issue.state.as_deref() == Some("closed")).then(|| Closed {
        at: issue.closed_at.unwrap_or(Time::UNIX_EPOCH),
        as_not_planned: matches!(reason, Some("not_planned" | "duplicate")),
    });
    let body = issue.body.as_ref().filter(|_| issue.pull_request.is_none())?;
    let body = Body::parse(body)?;
    Some(TrackedIssue { number: issue.number, url: issue.html_url.clone(), body, closed })
}

/// A refusal is an answer: "no". An outage is none.
fn unless_refused<T>(reply: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match reply {
        Err(error) if matches!(error.status(), Some(400..500)) => Ok(None),
        reply => reply.map(Some),
    }
}

impl<'a> Tracker<'a> {
    pub fn new(api: &'a RepoApi) -> Tracker<'a> {
        Tracker { api, authors: RefCell::default() }
    }

    /// Anyone can open an issue with a marker in it, so its author must be one of ours.
    async fn recognise(&self, mut issues: Vec<Issue>) -> Result<Vec<TrackedIssue>, ApiError> {
        issues.sort_by_key(|issue| issue.author_association.as_deref() != Some("CONTRIBUTOR"));
        let mut ours = Vec::new();
        for issue in &issues {
            if let Some(tracked) = tracked(issue)
                && self.trusts(issue).await?
            {
                ours.push(tracked);
            }
        }
        Ok(ours)
    }

    async fn trusts(&self, issue: &Issue) -> Result<bool, ApiError> {
        let association = issue.author_association.as_deref();
        if issue.user.as_ref().is_some_and(User::is_bot)
            || matches!(association, Some("OWNER" | "MEMBER" | "COLLABORATOR"))
        {
            return Ok(true);
        }
        // To a token that may not read memberships, a private member looks like an outsider.
        let Some(login) = issue.user.as_ref().and_then(|user| user.login.as_ref()) else {
            return Ok(false);
        };
        let known = self.authors.borrow().get(login).copied();
        if known.is_some() || self.authors.borrow().len() >= LOOKUP_LIMIT {
            return Ok(known == Some(true));
        }
        let route = Route::new("collaborators").segment(login).path("permission");
        let access = unless_refused(self.api.get::<Access>(route).await)?;
        let is_ours =
            matches!(access.and_then(|it| it.permission).as_deref(), Some("admin" | "write"))
                || (!self.api.client.token_is_short_lived()
                    && unless_refused(self.api.viewer().await)?
                        .is_some_and(|viewer| viewer.login.as_ref() == Some(login)));
        self.authors.borrow_mut().insert(login.clone(), is_ours);
        Ok(is_ours)
    }

    /// Reads every page. A search or a label filter could miss an issue.
    pub async fn open(&self) -> Result<Vec<TrackedIssue>, ApiError> {
        let route = || Route::new("issues").with("state", "open").with("per_page", PAGE_SIZE);
        let mut issues: Vec<Issue> = self.api.list_all(route(), None).await?;
        // An issue that is closed between two pages moves another onto the page already read.
        if issues.len() >= PAGE_SIZE {
            issues.extend(self.api.list_all(route().with("direction", "asc"), None).await?);
            issues.sort_by_key(|issue| issue.number);
            issues.dedup_by_key(|issue| issue.number);
        }
        self.recognise(issues).await
    }

    /// Those among the last 1,000.
    pub async fn closed(&self) -> Result<Vec<TrackedIssue>, ApiError> {
        let route = Route::new("issues")
            .with("state", "closed")
            .with("sort", "updated")
            .with("per_page", PAGE_SIZE);
        self.recognise(self.api.briefly().list(route, None, 10, |_| false).await?.items).await
    }

    pub async fn is_open(&self, number: u64) -> Result<bool, ApiError> {
        let issue: Issue = self.api.get(Route::new("issues").segment(number)).await?;
        Ok(issue.state.as_deref() == Some("open"))
    }

    /// If GitHub refuses a label or an assignee, the issue is created without it.
    pub async fn create(&self, draft: &Draft, labels: &[String]) -> Result<Created, ApiError> {
        let Draft { title, body, assignees } = draft;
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
            let fields = [("title", json!(title)), ("body", json!(body.to_string()))]
                .into_iter()
                .chain(kept.map(|(name, values)| (*name, json!(values))));
            let request: Value = fields.collect();
            let post = async || {
                let route = Route::new("issues");
                let issue: Issue = self.api.write(Method::POST, route, request.clone()).await?;
                Ok((issue.number, issue.html_url))
            };
            let find = async || {
                let is_it =
                    |it: &TrackedIssue| it.body.owner == body.owner && it.body.topic == body.topic;
                Ok(self.open().await?.into_iter().find(is_it).map(|it| (it.number, it.url)))
            };
            match self.once(post, find).await {
                Err(error)
                    if matches!(error.status(), Some(403 | 404 | 422))
                        && choices.peek().is_some() => {}
                outcome => {
                    return outcome.map(|(number, url)| Created {
                        number,
                        url,
                        left_out: left_out.to_vec(),
                    });
                }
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
