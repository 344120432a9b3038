//! `pull_request`: the last time that one from a matching branch was opened or pushed to.

use std::sync::Arc;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, list_too_long};
use crate::github::replies::{self, Commit};
use crate::github::{RepoApi, Route, needing};
use crate::manifest::{Landing, Location, Output, Pattern, Spec, Subject, Table};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;

const PERMISSION: &str = "pull-requests: read";

pub struct PullRequest;

impl Source for PullRequest {
    const SPEC: Spec = Spec {
        key: "pull_request",
        about: "A glob for the head branch of a pull request",
        noun: "pull request from",
        landing: Landing::PullRequest,
        keys: &[],
        shared_keys: &["repo", "exclude"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, PullRequest)> {
        Some((table.parse("pull_request", Pattern::name)?.into(), PullRequest))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    fn permission(&self) -> Option<&'static str> {
        Some(PERMISSION)
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        read(output, context).await
    }
}

/// How many pull requests have their last push looked up.
const LOOKUP_LIMIT: usize = 10;

/// A comment moves `updated_at` too, so it is only an upper bound for the last push.
fn bound(pull: &replies::PullRequest) -> Time {
    pull.updated_at.unwrap_or(pull.created_at)
}

async fn read(output: &Output, context: &Context) -> Fact<Observation> {
    let api = context.api()?;
    let unknown = needing(PERMISSION);
    let repository = api.repository().await.map_err(&unknown)?;
    let is_ours = |pull: &&replies::PullRequest| {
        pull.is_from(repository) && output.is_named(&pull.head.branch)
    };
    let has_the_newest = |pulls: &[replies::PullRequest]| {
        let opened = pulls.iter().filter(is_ours).map(|pull| pull.created_at).max();
        opened.is_some() && pulls.last().map(bound) <= opened
    };
    let route =
        Route::new("pulls").with("state", "all").with("sort", "updated").with("direction", "desc");
    let head = Some(output.subject.as_str()).filter(|_| !output.is_glob());
    let listing = match context.ask_batch(|batch| batch.pulls(head, has_the_newest)).await {
        Some(listing) => listing,
        None => api.list(route.paged(), None, 10, has_the_newest).await.map_err(&unknown)?,
    };

    let mut pulls: Vec<&replies::PullRequest> = listing.items.iter().filter(is_ours).collect();
    pulls.sort_by_key(|pull| std::cmp::Reverse(bound(pull)));
    let Some(mut newest) =
        pulls.iter().map(|pull| (pull.created_at, *pull)).max_by_key(|(time, _)| *time)
    else {
        return match listing.items.last().filter(|_| !listing.is_whole) {
            Some(oldest) => Ok(found(Member::new(
                &output.subject,
                Changed::no_later_than(bound(oldest), list_too_long()),
            ))),
            None => Ok(Observation::missing(Via::Api, "was never opened")),
        };
    };
    let mut doubt = None;
    for (index, pull) in pulls.into_iter().enumerate() {
        if bound(pull) <= newest.0 {
            break;
        }
        match if index < LOOKUP_LIMIT { last_push(api, pull).await } else { Err(list_too_long()) } {
            Ok(pushed) if pushed > newest.0 => newest = (pushed, pull),
            Ok(_) => {}
            Err(gap) => doubt = doubt.or(Some((bound(pull), gap))),
        }
    }
    let (time, pull) = newest;
    let changed = match doubt {
        Some((latest, gap)) => {
            Changed::Within { earliest: Some(time), latest: Some(latest.max(time)), gap }
        }
        None => Changed::At(time),
    };
    Ok(found(Member { link: pull.html_url.clone(), ..Member::new(&pull.head.branch, changed) }))
}

fn found(member: Member) -> Observation {
    Observation::Found { via: Via::Api, members: vec![member] }
}

async fn last_push(api: &RepoApi, pull: &replies::PullRequest) -> Fact<Time> {
    if let Some(date) = pull.last_commits.first().and_then(|last| last.commit.date) {
        return Ok(date);
    }
    let undated = || Unknown::because("GitHub gives no date for its last commit");
    let route = Route::new("commits").segment(pull.head.sha.as_ref().ok_or_else(undated)?);
    let commit: Commit = api.get(route).await.map_err(needing("contents: read"))?;
    commit.time().ok_or_else(undated)
}
