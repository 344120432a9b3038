//! `artifact`: the newest upload from a run on this repository's default branch.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::Deserialize;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, Stamp, list_too_long};
use crate::github::{Route, needing};
use crate::manifest::{Landing, Location, Output, Pattern, Spec, Subject, Table};
use crate::model::{Fact, Via};
use crate::schedule::Time;

pub struct Artifact;

impl Source for Artifact {
    const SPEC: Spec = Spec {
        key: "artifact",
        about: "The name of a workflow artifact, or a glob",
        noun: "artifact",
        landing: Landing::Upload,
        keys: &[],
        shared_keys: &["repo", "min_bytes", "exclude"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Artifact)> {
        Some((table.parse("artifact", Pattern::name)?.into(), Artifact))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        read(output, false, context).await
    }

    /// GraphQL has no artifacts. So in a fleet, those of one repository share a page of its list.
    fn group(&self, _: &Output) -> Option<String> {
        Some(String::new())
    }

    async fn observe_all(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
        let shares = context.batch.is_some() && outputs.len() > 1;
        join_all(outputs.iter().map(|output| read(output, shares, context))).await
    }
}

#[derive(Deserialize)]
struct Upload {
    name: String,
    size_in_bytes: u64,
    #[serde(default)]
    expired: bool,
    created_at: Option<Time>,
    workflow_run: Option<Origin>,
}

#[derive(Deserialize)]
struct Origin {
    id: Option<u64>,
    head_branch: Option<String>,
    repository_id: Option<u64>,
    head_repository_id: Option<u64>,
}

async fn read(output: &Output, shares: bool, context: &Context) -> Fact<Observation> {
    let api = context.api()?;
    let repository = api.repository().await.map_err(needing("actions: read"))?;
    let is_live = |artifact: &&Upload| !artifact.expired && output.is_named(&artifact.name);
    // A fork's pull request can upload under the same name, from a branch of the same name.
    let is_ours = |artifact: &&Upload| {
        artifact.workflow_run.as_ref().is_some_and(|run| {
            run.head_branch.as_ref() == Some(&repository.default_branch)
                && run.head_repository_id.is_some()
                && run.head_repository_id == run.repository_id.or(repository.id)
        })
    };
    let all = Route::new("actions/artifacts").paged();
    let route =
        if output.is_glob() { all.clone() } else { all.clone().with("name", &output.subject) };
    let has_one =
        |artifacts: &[Upload]| artifacts.iter().filter(is_live).any(|artifact| is_ours(&artifact));
    let shared = if shares { api.list_once(all, Some("artifacts"), 1).await.ok() } else { None };
    let listing = match shared.filter(|page| page.is_whole || has_one(&page.items)) {
        Some(page) => page,
        None => api
            .list(route, Some("artifacts"), 10, has_one)
            .await
            .map_err(needing("actions: read"))?,
    };

    let ours = listing.items.iter().filter(is_live).filter(is_ours);
    let stamps = ours.clone().filter_map(|artifact| {
        let run = artifact.workflow_run.as_ref()?.id;
        Some(Stamp { run, ..Stamp::new(artifact.created_at?, None) })
    });
    let newest = ours
        .filter_map(|artifact| Some((artifact, artifact.created_at?)))
        .max_by_key(|(_, time)| *time);
    let elsewhere = format!("from a fork or another branch than {}", repository.default_branch);
    match newest {
        Some((artifact, time)) => {
            let member = Member {
                size: Some(Ok(artifact.size_in_bytes)),
                passed_over: listing
                    .items
                    .iter()
                    .filter(is_live)
                    .any(|other| other.created_at > Some(time))
                    .then(|| format!("a newer one is {elsewhere}")),
                ..Member::new(&artifact.name, Changed::At(time)).with_stamps(stamps)
            };
            Ok(Observation::Found { via: Via::Api, members: vec![member] })
        }
        None if !listing.is_whole => Err(list_too_long()),
        None if listing.items.iter().any(|artifact| is_live(&artifact)) => {
            Ok(Observation::missing(Via::Api, format!("was uploaded only {elsewhere}")))
        }
        None => Ok(Observation::missing(Via::Api, "does not exist, or has expired")),
    }
}
