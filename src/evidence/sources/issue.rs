//! `issue`: the newest issue with a label.

use std::sync::Arc;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, Stamp, list_too_long};
use crate::github::{Route, needing, replies};
use crate::manifest::{Landing, Location, Output, Pattern, Spec, Subject, Table};
use crate::model::{Fact, Via};

pub struct Issue;

impl Source for Issue {
    const SPEC: Spec = Spec {
        key: "issue",
        about: "The label of the issues that the job opens",
        noun: "issue labelled",
        landing: Landing::Upload,
        keys: &[],
        shared_keys: &[],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Issue)> {
        Some((table.parse("issue", Pattern::name)?.into(), Issue))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        // The watchdog's own alarm may carry the same label, and is no sign of life.
        let counts = |issue: &replies::Issue| {
            issue.pull_request.is_none()
                && !issue.body.as_ref().is_some_and(|body| body.starts_with("<!-- freshdog "))
        };
        let route = Route::new("issues")
            .with("labels", &output.subject)
            .with("state", "all")
            .with("per_page", 100);
        let listing = context
            .api()?
            .list(route, None, 10, |issues: &[replies::Issue]| issues.iter().any(counts))
            .await;
        let listing = listing.map_err(needing("issues: read"))?;
        let stamps = listing.items.iter().filter(|issue| counts(issue)).filter_map(|issue| {
            Some(Stamp::new(issue.created_at?, issue.user.as_ref()?.login.as_ref()))
        });
        let stamps: Vec<Stamp> = stamps.collect();
        let newest = listing.items.into_iter().filter(counts).max_by_key(|issue| issue.created_at);
        let member = newest.and_then(|issue| {
            Some(Member {
                link: issue.html_url,
                ..Member::new(&output.subject, Changed::At(issue.created_at?)).with_stamps(stamps)
            })
        });
        if member.is_none() && !listing.is_whole {
            return Err(list_too_long());
        }
        Ok(Observation::of(Via::Api, member.into_iter().collect(), "was never opened"))
    }
}
