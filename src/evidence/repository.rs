//! What GitHub and git know of the repository and its workflows.

use std::collections::HashMap;

use serde::Deserialize;

use super::committed::branch_tip;
use super::sources::KINDS;
use super::{Context, Question, blocking};
use crate::github::replies::Repository;
use crate::github::{RepoApi, Route, needing};
use crate::manifest::{Manifest, SIZE_LIMIT};
use crate::model::Fact;
use crate::schedule::Time;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RepositoryInfo;

impl Question for RepositoryInfo {
    type Answer = Repository;

    async fn read(&self, context: &Context) -> Fact<Repository> {
        context.api()?.repository().await.cloned().map_err(needing("contents: read"))
    }
}

/// Every workflow that GitHub has registered, by path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RegisteredWorkflows;

#[derive(Debug, Clone, Deserialize)]
pub struct Registered {
    pub node_id: Option<String>,
    pub path: String,
    pub state: String,
    pub created_at: Option<Time>,
}

impl Question for RegisteredWorkflows {
    type Answer = HashMap<String, Registered>;

    async fn read(&self, context: &Context) -> Fact<HashMap<String, Registered>> {
        let route = Route::new("actions/workflows").with("per_page", 100);
        let listed = context.api()?.list_all::<Registered>(route, Some("workflows")).await;
        let listed = listed.map_err(needing("actions: read"))?;
        if let Some(batch) = &context.batch {
            let present = listed.iter().filter(|known| known.state != "deleted");
            batch.learn_workflows(
                present.filter_map(|it| Some((it.path.clone(), it.node_id.clone()?))),
            );
        }
        Ok(listed.into_iter().rev().map(|known| (known.path.clone(), known)).collect())
    }
}

/// When was a file, named from the directory checked, first committed?
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FirstCommit(pub String);

impl Question for FirstCommit {
    type Answer = Option<Time>;

    async fn read(&self, context: &Context) -> Fact<Option<Time>> {
        let (checkout, path) = (context.checkout()?.clone(), self.0.clone());
        let first = move || {
            let here = checkout.prefix.to_root(&path).and_then(|path| checkout.first_commit(&path));
            Ok(here.or_else(|| checkout.first_commit(&path)))
        };
        blocking(first).await
    }
}

/// The date of the checkout's newest commit.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct HeadTime;

impl Question for HeadTime {
    type Answer = Option<Time>;

    async fn read(&self, context: &Context) -> Fact<Option<Time>> {
        let checkout = context.checkout()?.clone();
        blocking(move || Ok(checkout.head.as_ref().and_then(|head| checkout.time_of(head)))).await
    }
}

/// The manifest at the tip of GitHub's default branch. `local` stands in where the checkout is at
/// that tip, or is no checkout at all.
pub async fn manifest_on_default_branch(
    api: &RepoApi,
    path: &str,
    local: &Manifest,
    context: &Context,
) -> Option<Manifest> {
    let branch = &api.repository().await.ok()?.default_branch;
    let route = Route::new("contents").path(path).with("ref", branch);
    if let Ok(reply) = api.download(route, "application/vnd.github.raw+json", SIZE_LIMIT + 1).await
    {
        return Manifest::parse(path, &reply.body, KINDS).ok();
    }
    match context.checkout() {
        Ok(checkout) if branch_tip(api, branch).await.ok() != checkout.head => None,
        _ => Some(local.clone()),
    }
}
