//! `deployment`: the last successful deployment to an environment.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Deserialize;

use super::attempts::{Attempt, Ending, Search, last_success};
use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Member, Observation};
use crate::github::{RepoApi, Route, needing};
use crate::manifest::{Landing, Location, Output, Spec, Subject, Table};
use crate::model::{Fact, Via};
use crate::schedule::Time;

const PERMISSION: &str = "deployments: read";

pub struct Deployment;

impl Source for Deployment {
    const SPEC: Spec = Spec {
        key: "deployment",
        about: "The environment that is deployed to, such as github-pages",
        noun: "deployment to",
        landing: Landing::Deployment,
        keys: &[],
        shared_keys: &["repo"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Deployment)> {
        Some((Subject::named(table.text("deployment")?), Deployment))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    fn permission(&self) -> Option<&'static str> {
        Some(PERMISSION)
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let (api, environment) = (context.api()?, &output.subject);
        let route = Route::new("deployments").with("environment", environment).paged();
        let listing = api.list::<Listed>(route, None, 1, |_| false).await;
        let mut listing = listing.map_err(needing(PERMISSION))?;
        listing.items.retain(|listed| listed.environment.eq_ignore_ascii_case(environment));
        listing.items.sort_by_key(|listed| Reverse(listed.created_at));
        let look_up = async |listed: &Listed| ending(api, listed).await;
        let Search { success, latest } = last_success(output, &listing, |_| None, look_up).await?;
        let passed_over = latest.map(|how| format!("the latest one {how}"));
        Ok(match (success, passed_over) {
            (Some(member), passed_over) => Observation::Found {
                via: Via::Api,
                members: vec![Member { passed_over, ..member }],
            },
            (None, Some(why)) => Observation::missing(Via::Api, format!("never succeeded; {why}")),
            (None, None) => Observation::missing(Via::Api, "was never made"),
        })
    }
}

#[derive(Deserialize)]
struct Listed {
    id: u64,
    environment: String,
    created_at: Time,
}

impl Attempt for Listed {
    fn began(&self) -> Time {
        self.created_at
    }
}

#[derive(Deserialize)]
struct Status {
    state: String,
    created_at: Time,
    log_url: Option<String>,
}

async fn ending(api: &RepoApi, deployment: &Listed) -> Fact<Ending> {
    let route = Route::new("deployments").segment(deployment.id).path("statuses");
    let statuses = api.get::<Vec<Status>>(route.with("per_page", 100)).await;
    let statuses = statuses.map_err(needing(PERMISSION))?;
    // `inactive` only says that a later deployment took its place.
    let telling = statuses.into_iter().rev().filter(|status| status.state != "inactive");
    let Some(last) = telling.max_by_key(|status| status.created_at) else {
        return Ok(Ending::Otherwise("has no result".to_owned()));
    };
    Ok(match last.state.as_str() {
        "success" => {
            // Whoever deploys chooses this address, so only one on GitHub becomes a link.
            let home = api.repository().await.ok().and_then(|found| found.html_url.as_ref());
            let is_at_home =
                |url: &String| home.is_some_and(|it| url.starts_with(&format!("{it}/")));
            Ending::Succeeded { at: last.created_at, link: last.log_url.filter(is_at_home) }
        }
        "failure" | "error" => Ending::Otherwise("failed".to_owned()),
        "waiting" => Ending::Otherwise("is waiting for approval".to_owned()),
        _ => Ending::Otherwise("has not ended".to_owned()),
    })
}
