//! The objects that many replies embed, with every field that GitHub's description requires.

use serde_json::{Value, json};

use super::call::Call;
use super::model::{Author, Hosted};
use crate::support::time::stamp;

pub const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// Adds a `NAME_url` field below `base` for each name.
pub fn with_links(mut object: Value, base: &str, names: &str) -> Value {
    for name in names.split_whitespace() {
        object[format!("{name}_url")] = json!(format!("{base}/{name}"));
    }
    object
}

pub fn with_fields(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

pub fn user(call: &Call, author: &Author) -> Value {
    let url = format!("{}/users/{}", call.api, encoded(&author.login));
    let user = json!({
        "login": author.login, "id": 1, "node_id": "U_1", "url": url, "type": author.kind,
        "gravatar_id": "", "site_admin": false,
    });
    let links = "avatar html events followers following gists organizations received_events repos \
                 starred subscriptions";
    with_links(user, &url, links)
}

pub fn repository(call: &Call, repo: &Hosted) -> Value {
    with_fields(
        other_repository(call, repo.id, &repo.full_name),
        json!({
            "default_branch": repo.default_branch, "private": repo.private,
            "visibility": if repo.private { "private" } else { "public" },
            "fork": repo.parent.is_some(), "has_issues": repo.has_issues,
            "archived": repo.archived, "clone_url": repo.git.url(),
        }),
    )
}

/// A repository known only by its name, such as a parent or a fork.
pub fn other_repository(call: &Call, id: u64, full_name: &str) -> Value {
    let (owner, name) = full_name.split_once('/').unwrap();
    let url = format!("{}/repos/{full_name}", call.api);
    let mut repo = json!({
        "id": id, "node_id": format!("R_{id}"), "name": name, "full_name": full_name, "url": url,
        "owner": user(call, &Author::new(owner, "Organization", "NONE")),
        "html_url": web_url(full_name, ""), "default_branch": "main", "has_issues": true,
        "description": null, "homepage": null, "language": null, "license": null,
        "mirror_url": null, "created_at": LONG_AGO, "updated_at": LONG_AGO,
        "pushed_at": stamp(call.now),
    });
    let flags = "private fork archived disabled has_projects has_wiki has_pages has_discussions \
                 has_downloads";
    flags.split_whitespace().for_each(|flag| repo[flag] = json!(false));
    let counts = "size forks forks_count open_issues open_issues_count stargazers_count watchers \
                  watchers_count network_count subscribers_count";
    counts.split_whitespace().for_each(|count| repo[count] = json!(0));
    let links = "archive assignees blobs branches clone collaborators comments commits compare \
                 contents contributors deployments downloads events forks git git_commits git_refs \
                 git_tags hooks issue_comment issue_events issues keys labels languages merges \
                 milestones notifications pulls releases ssh stargazers statuses subscribers \
                 subscription svn tags teams trees";
    with_links(repo, &url, links)
}

/// The repository that a branch lives in: this one, or a stranger's fork of it.
pub fn head_repository(call: &Call, repo: &Hosted, from_fork: bool) -> Value {
    if from_fork {
        other_repository(call, FORK_ID, "stranger/fork")
    } else {
        repository(call, repo)
    }
}

pub const FORK_ID: u64 = 999_999;

/// A page for people. Nothing fetches it.
pub fn web_url(full_name: &str, path: &str) -> String {
    format!("https://github.example/{full_name}{path}")
}

pub fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
