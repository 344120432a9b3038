//! Pull requests and their files.

use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::{Hosted, Issue};
use super::super::shapes::{self, with_fields, with_links};
use super::commits::changed_file_json;
use super::issues::{common_json, find, in_state_and_order};
use crate::support::{Reply, stamp};

pub fn list(call: &Call, repo: &Hosted) -> Reply {
    let pulls = repo.issues.iter().filter(|issue| issue.pull.is_some());
    // Here, unlike for issues, only the default order is descending by default.
    let direction = if call.allows("sort", "created") { "desc" } else { "asc" };
    call.page(in_state_and_order(call, pulls, direction), |it| pull_json(call, repo, it)).bare()
}

pub fn files(call: &Call, repo: &Hosted, number: &str) -> Option<Reply> {
    let pull = repo.issues[find(repo, number)?].pull.as_ref()?;
    Some(call.page(&pull.files, |file| changed_file_json(call, repo, file, "modified")).bare())
}

fn pull_json(call: &Call, repo: &Hosted, issue: &Issue) -> Value {
    let pull = issue.pull.as_ref().unwrap();
    let side = |branch: &str, from_fork| {
        let repository = shapes::head_repository(call, repo, from_fork);
        let owner = &repository["owner"];
        let sha = repo.ask_git(&["rev-parse", "--verify", branch]).unwrap_or("0".repeat(40));
        json!({
            "ref": branch, "label": format!("{}:{branch}", owner["login"].as_str().unwrap()),
            "sha": sha.trim(), "user": owner, "repo": repository,
        })
    };
    let url = call.link(repo, &format!("/pulls/{}", issue.number));
    let names = "self html issue comments commits statuses review_comment review_comments";
    let links: Value = names.split(' ').map(|name| (name, json!({"href": url}))).collect();
    let own = json!({
        "url": url, "_links": links, "draft": false, "auto_merge": null, "merge_commit_sha": null,
        "merged_at": issue.closed_at.filter(|_| pull.merged).map(stamp),
        "head": side(&pull.branch, pull.from_fork), "base": side(&repo.default_branch, false),
    });
    let links = "comments commits diff issue patch review_comment review_comments statuses";
    with_links(with_fields(common_json(call, repo, issue), own), &url, links)
}
