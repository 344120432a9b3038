//! `issue`: the newest issue with a label.

use std::sync::Arc;

use super::one_by_one;
use crate::evidence::Context;
use crate::evidence::observation::{Changed, Member, Observation, list_too_long};
use crate::github::replies::Issue;
use crate::github::{Route, needing};
use crate::manifest::{Kind, Output, Target};
use crate::model::{Fact, Via};

pub const KIND: Kind = Kind {
    key: "issue",
    about: "The label of the issues that the job opens",
    noun: "issue labelled",
    target: Target::name,
    options: &[],
    text_with: None,
};

pub async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    one_by_one(outputs, async |output| {
        // The watchdog's own alarm may carry the same label, and is no sign of life.
        let counts = |issue: &Issue| {
            issue.pull_request.is_none()
                && !issue.body.as_ref().is_some_and(|body| body.starts_with("<!-- freshdog "))
        };
        let route = Route::new("issues")
            .with("labels", &output.subject)
            .with("state", "all")
            .with("per_page", 100);
        let listing = context
            .api()?
            .list(route, None, 10, |issues: &[Issue]| issues.iter().any(counts))
            .await;
        let listing = listing.map_err(needing("issues: read"))?;
        let newest = listing.items.into_iter().filter(counts).max_by_key(|issue| issue.created_at);
        let member = newest.and_then(|issue| {
            Some(Member {
                link: issue.html_url,
                ..Member::new(&output.subject, Changed::At(issue.created_at?))
            })
        });
        if member.is_none() && !listing.is_whole {
            return Err(list_too_long());
        }
        Ok(Observation::of(Via::Api, member.into_iter().collect(), "was never opened"))
    })
    .await
}
