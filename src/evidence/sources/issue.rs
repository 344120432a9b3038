//! `issue`: the newest issue with a label or a title.

use std::sync::Arc;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, Stamp, list_too_long};
use crate::github::{Route, needing, replies};
use crate::manifest::{Landing, Location, Output, Pattern, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Via};

pub struct Issue {
    title: Option<Pattern>,
}

impl Source for Issue {
    const SPEC: Spec = Spec {
        key: "issue",
        about: "The label of the issues that the job opens, or * for any",
        noun: "issue labelled",
        landing: Landing::Upload,
        keys: &[key("title", Shape::Text, "A glob for the issue's title")],
        shared_keys: &["repo"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Issue)> {
        let (label, title) =
            (table.parse("issue", Pattern::name)?, table.parse("title", Pattern::name));
        let suffix = title.as_ref().map(|title| format!("and titled {}", title.as_str()));
        Some((Subject { suffix, ..label.into() }, Issue { title }))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let label = Some(output.subject.as_str()).filter(|label| *label != "*");
        let counts = |issue: &replies::Issue| {
            let title = issue.title.as_deref().unwrap_or_default();
            // The watchdog's own alarm may carry the same label, and is no sign of life.
            issue.pull_request.is_none()
                && !issue.body.as_ref().is_some_and(|body| body.starts_with("<!-- freshdog "))
                && self.title.as_ref().is_none_or(|wanted| wanted.matches(title))
                && (label.is_some() || is_by_an_insider(issue))
        };
        let has_one = |issues: &[replies::Issue]| issues.iter().any(counts);
        // In REST a comma asks for several labels at once, which GraphQL cannot.
        let batched = match output.subject.contains(',') {
            true => None,
            false => context.ask_batch(|batch| batch.issues(label, has_one)).await,
        };
        let route = Route::new("issues").with("state", "all").paged();
        let route = label.into_iter().fold(route, |route, label| route.with("labels", label));
        let listing = match batched {
            Some(listing) => listing,
            None => context
                .api()?
                .list(route, None, 10, has_one)
                .await
                .map_err(needing("issues: read"))?,
        };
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

/// A label takes rights in the repository, but anyone can choose a title.
fn is_by_an_insider(issue: &replies::Issue) -> bool {
    issue.user.as_ref().is_some_and(replies::User::is_bot)
        || matches!(issue.author_association.as_deref(), Some("OWNER" | "MEMBER" | "COLLABORATOR"))
}
