//! Commits, from the backing git repository.

use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::{Author, Hosted};
use super::super::shapes::{self, encoded, web_url};
use crate::support::{Reply, stamp};

const FORMAT: &str = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%aI%x00%cn%x00%ce%x00%cI%x00%s";

pub fn list(call: &Call, repo: &Hosted) -> Option<Reply> {
    let mut arguments =
        vec!["--literal-pathspecs".into(), "log".into(), "-F".into(), FORMAT.into()];
    for filter in ["author", "committer", "since", "until"] {
        arguments.extend(call.param(filter).map(|value| format!("--{filter}={value}")));
    }
    arguments.extend([call.param("sha").unwrap_or(&repo.default_branch).to_owned(), "--".into()]);
    arguments.extend(call.param("path").filter(|path| !path.is_empty()).map(str::to_owned));
    match repo.ask_git(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Some(log) => Some(call.page(log.lines(), |line| commit_json(call, repo, line)).bare()),
        None if repo.ask_git(&["rev-list", "-1", "--all"])?.is_empty() => {
            Some(Reply::error(409, "Git Repository is empty."))
        }
        None => None,
    }
}

pub fn one(call: &Call, repo: &Hosted, reference: &str) -> Reply {
    let Some(line) = repo.ask_git(&["log", "-1", FORMAT, reference, "--"]) else {
        return Reply::error(422, &format!("No commit found for SHA: {reference}"));
    };
    let show = ["show", "--format=", "--name-status", "--no-renames", "--first-parent", "-z"];
    let changes = repo.ask_git(&[&show[..], &[reference, "--"]].concat()).unwrap_or_default();
    let changes: Vec<&str> = changes.split_terminator('\0').collect();
    let files = changes.chunks(2).map(|change| {
        let status = match change[0] {
            "A" => "added",
            "D" => "removed",
            _ => "modified",
        };
        changed_file_json(call, repo, change[1], status)
    });
    let mut commit = commit_json(call, repo, line.trim_end_matches('\n'));
    commit["files"] = files.collect();
    Reply::json(200, commit)
}

pub fn changed_file_json(call: &Call, repo: &Hosted, file: &str, status: &str) -> Value {
    let url = call.link(repo, &format!("/contents/{}", encoded(file)));
    json!({
        "filename": file, "status": status, "sha": null, "additions": 1, "deletions": 1,
        "changes": 2, "blob_url": url, "raw_url": url, "contents_url": url,
    })
}

fn commit_json(call: &Call, repo: &Hosted, line: &str) -> Value {
    let fields: Vec<&str> = line.split('\0').collect();
    let (sha, tree, parents, message) = (fields[0], fields[1], fields[2], fields[9]);
    let (author, committer) = (&fields[3..6], &fields[6..9]);
    let signature = |who: &[&str]| json!({"name": who[0], "email": who[1], "date": stamp(who[2])});
    let account = |who: &[&str]| {
        let kind = if who[0].ends_with("[bot]") { "Bot" } else { "User" };
        shapes::user(call, &Author::new(who[0], kind, "NONE"))
    };
    let url = |sha: &str| call.link(repo, &format!("/commits/{sha}"));
    let parents = parents.split_whitespace().map(|sha| json!({"sha": sha, "url": url(sha)}));
    json!({
        "sha": sha, "node_id": format!("C_{sha}"), "url": url(sha),
        "html_url": web_url(&repo.full_name, &format!("/commit/{sha}")),
        "comments_url": url(sha) + "/comments", "parents": parents.collect::<Vec<_>>(),
        "author": account(author), "committer": account(committer),
        "commit": {
            "author": signature(author), "committer": signature(committer), "message": message,
            "comment_count": 0, "url": url(sha),
            "tree": {"sha": tree, "url": call.link(repo, &format!("/git/trees/{tree}"))},
        },
    })
}
