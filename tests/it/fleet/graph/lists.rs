//! Releases, pull requests and issues as GraphQL's records.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::support::github::model::{Author, Hosted, Issue};
use crate::support::stamp;

fn actor(author: &Author) -> Value {
    json!({"login": author.login.trim_end_matches("[bot]"), "__typename": author.kind})
}

fn url(repo: &Hosted, path: String) -> String {
    format!("https://github.example/{}/{path}", repo.full_name)
}

pub fn releases(repo: &Hosted) -> impl Iterator<Item = Value> {
    repo.releases.iter().rev().map(|release| {
        let assets = release.assets.iter().map(|asset| {
            json!({"name": asset.name, "size": asset.content.len(), "updatedAt": stamp(asset.updated_at)})
        });
        json!({
            "tagName": release.tag, "isDraft": release.draft, "author": actor(&Author::actions()),
            "publishedAt": (!release.draft).then(|| stamp(release.published_at)),
            "url": url(repo, format!("releases/tag/{}", release.tag)),
            "releaseAssets": assets.collect::<Vec<Value>>(),
        })
    })
}

/// `field` is `issues` or `pullRequests`.
pub fn issues(repo: &Hosted, field: &str, arguments: &Value) -> Vec<Value> {
    let is_asked = |issue: &&Issue| match (&issue.pull, field) {
        (Some(pull), "pullRequests") => {
            arguments["headRefName"].as_str().is_none_or(|head| head == pull.branch)
        }
        (None, "issues") => arguments["labels"].as_str().is_none_or(|labels| {
            issue.labels.iter().any(|label| labels.contains(&format!("{label:?}")))
        }),
        _ => false,
    };
    let mut found: Vec<&Issue> = repo.issues.iter().filter(is_asked).collect();
    found.sort_by_key(|it| Reverse(if it.pull.is_some() { it.updated_at } else { it.created_at }));
    found.into_iter().map(|issue| record(repo, issue)).collect()
}

fn record(repo: &Hosted, issue: &Issue) -> Value {
    let kind = if issue.pull.is_some() { "pull" } else { "issues" };
    let mut record = json!({
        "number": issue.number, "title": issue.title, "body": issue.body,
        "authorAssociation": issue.author.association,
        "url": url(repo, format!("{kind}/{}", issue.number)), "author": actor(&issue.author),
        "createdAt": stamp(issue.created_at), "updatedAt": stamp(issue.updated_at),
    });
    if let Some(pull) = &issue.pull {
        let tip = repo.ask_git(&["log", "-1", "--format=%cI", &pull.branch, "--"]);
        let pushed = tip.map_or(stamp(issue.created_at), |date| stamp(date.trim()));
        let owner = if pull.from_fork { "stranger/fork" } else { &repo.full_name };
        record["headRefName"] = json!(pull.branch);
        record["headRefOid"] = json!("0".repeat(40));
        record["headRepository"] = json!({"nameWithOwner": owner});
        record["commits"] = json!([{"commit": {"committedDate": pushed}}]);
    }
    record
}
