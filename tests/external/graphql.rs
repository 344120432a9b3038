//! Our GraphQL queries and our fake's replies against GitHub's schema.

#[path = "../it/fleet/graph/mod.rs"]
#[allow(dead_code, reason = "no fault is injected here")]
mod graph;
#[path = "../it/fleet/sample.rs"]
mod sample;

use serde_json::{Value, json};

use crate::support::*;
use crate::tools::node_script;

const ON_A_BRANCH: &str = r#"
[[job]]
name = "feed"
cadence = "daily"
outputs = [{ path = "data/*.json", branch = "main", format = "json" }, { path = "." }]

[[job]]
name = "uploads"
cadence = "daily"
outputs = [{ release = "v1", asset = "*" }, { release = "v*" }, { pull_request = "bot" }, { issue = "news" }]
"#;

#[test]
#[ignore = "needs .ci/install-tools"]
fn every_query_of_fleet_is_valid() {
    let github = GitHub::new();
    let repo = sample::repository(Some(&(sample::MANIFEST.to_owned() + ON_A_BRANCH)), 1);
    graph::Graph::serve(&github);
    sample::host(&github, "acme/site", &repo);
    github.repo().release("v1", hours_ago(1)).asset("data", "data", hours_ago(1));
    github.repo().open_pull("bot", &[], hours_ago(1));
    github.repo().open_issue("News", hours_ago(1)).label("news");
    // These make a second page.
    (0..100).for_each(|number| github.host(&format!("acme/old{number}"), &repo).archived = true);
    freshdog(&repo, "fleet acme").github(&github).token(Token::Settings).run().exits(0);

    let queries = github.exchanges().into_iter().filter(|it| it.request.is("POST", "/graphql"));
    let described = |Exchange { request, reply, .. }| {
        let reply: Value = serde_json::from_slice(&reply.body).unwrap();
        json!({"query": request.json()["query"], "data": reply["data"]})
    };
    let checked = node_script("graphql", &queries.map(described).collect());
    assert_eq!(checked.exits(0).json["problems"], json!([]));
    let reached = "RepositoryOwner.repositories Repository.pushedAt Repository.ref Tree.entries \
                   Blob.text Commit.history Workflow.runs CheckRun.steps Release.releaseAssets \
                   Repository.releases PullRequest.commits Repository.issues";
    reached.split_whitespace().for_each(|field| _ = checked.says(field));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_wrong_query_or_reply_is_noticed() {
    let repository =
        |fields: &str| format!("{{ repository(owner: \"a\", name: \"b\") {{ {fields} }} }}");
    let exchanges = json!([
        {"query": repository("workflows"), "data": null},
        {"query": repository("isPrivate"), "data": {"repository": {"isPrivate": "no"}}},
    ]);
    node_script("graphql", &exchanges).says("Cannot query field").says("Boolean cannot represent");
}
