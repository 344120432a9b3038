//! Issues and their comments.

use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::{Author, Comment, Hosted, Issue};
use super::super::shapes::{self, encoded, web_url, with_fields, with_links};
use crate::support::{Reply, stamp, time};

const MAX_BODY: usize = 65_536;
const MAX_TITLE: usize = 256;

pub fn list(call: &Call, repo: &mut Hosted) -> Reply {
    let has_labels = |issue: &Issue, labels: &str| {
        labels.split(',').all(|label| issue.labels.iter().any(|it| it.eq_ignore_ascii_case(label)))
    };
    let listed = repo.issues.iter().filter(|issue| {
        issue.unlisted_for == 0
            && (repo.has_issues || issue.pull.is_some())
            && call.allows("creator", &issue.author.login)
            && call.param("labels").is_none_or(|labels| has_labels(issue, labels))
            && call.param("since").is_none_or(|since| issue.updated_at >= time(since))
    });
    let page = call.page(in_state_and_order(call, listed, "desc"), |it| issue_json(call, repo, it));
    if call.allows("page", "1") {
        repo.issues.iter_mut().for_each(|it| it.unlisted_for = it.unlisted_for.saturating_sub(1));
    }
    page.bare()
}

pub fn one(call: &Call, repo: &Hosted, number: &str) -> Option<Reply> {
    Some(Reply::json(200, issue_json(call, repo, &repo.issues[find(repo, number)?])))
}

pub fn create(call: &Call, repo: &mut Hosted) -> Reply {
    let (fields, lag) = (call.request.json(), repo.issue_list_lag);
    if let Some(refusal) = refusal(repo, &fields, Some("title")) {
        return refusal;
    }
    let issue = repo.open_issue("", call.now).by(call.token.author());
    issue.unlisted_for = lag;
    apply(issue, &fields);
    let issue = issue.clone();
    Reply::json(201, issue_json(call, repo, &issue))
}

pub fn update(call: &Call, repo: &mut Hosted, number: &str) -> Option<Reply> {
    let (fields, index) = (call.request.json(), find(repo, number)?);
    if let Some(refusal) = refusal(repo, &fields, None) {
        return Some(refusal);
    }
    let issue = repo.issues[index].updated(call.now);
    apply(issue, &fields);
    // The reason counts only when the state changes.
    if fields["state"] == "closed" && issue.is_open() {
        issue.close(fields["state_reason"].as_str().unwrap_or("completed"), call.now);
    } else if fields["state"] == "open" && !issue.is_open() {
        (issue.closed_at, issue.state_reason) = (None, Some("reopened".to_owned()));
    }
    one(call, repo, number)
}

pub fn comments(call: &Call, repo: &Hosted, number: &str) -> Option<Reply> {
    let issue = &repo.issues[find(repo, number)?];
    let is_recent = |at| call.param("since").is_none_or(|since| at >= time(since));
    let listed = (0..issue.comments.len()).filter(|it| is_recent(issue.comments[*it].created_at));
    Some(call.page(listed, |index| comment_json(call, repo, issue, index)).bare())
}

pub fn add_comment(call: &Call, repo: &mut Hosted, number: &str) -> Option<Reply> {
    let (fields, index) = (call.request.json(), find(repo, number)?);
    if repo.issues[index].locked {
        return Some(Reply::error(403, "Unable to create comment because issue is locked."));
    }
    if let Some(refusal) = refusal(repo, &fields, Some("body")) {
        return Some(refusal);
    }
    repo.issues[index].comment(call.token.author(), fields["body"].as_str()?, call.now);
    let issue = &repo.issues[index];
    Some(Reply::json(201, comment_json(call, repo, issue, issue.comments.len() - 1)))
}

pub fn find(repo: &Hosted, number: &str) -> Option<usize> {
    repo.issues.iter().position(|issue| issue.number.to_string() == number)
}

pub fn in_state_and_order<'a>(
    call: &Call,
    issues: impl Iterator<Item = &'a Issue>,
    default_direction: &str,
) -> Vec<&'a Issue> {
    let state = call.param("state").unwrap_or("open");
    let mut issues: Vec<_> = issues.filter(|it| state == "all" || state == it.state()).collect();
    let by_update = call.param("sort") == Some("updated");
    issues.sort_by_key(|it| (if by_update { it.updated_at } else { it.created_at }, it.number));
    if call.param("direction").unwrap_or(default_direction) == "desc" {
        issues.reverse();
    }
    issues
}

fn apply(issue: &mut Issue, fields: &Value) {
    for (name, text) in [("title", &mut issue.title), ("body", &mut issue.body)] {
        if let Some(new) = fields[name].as_str() {
            *text = new.to_owned();
        }
    }
    for (name, list) in [("labels", &mut issue.labels), ("assignees", &mut issue.assignees)] {
        if fields[name].is_array() {
            *list = names(&fields[name]);
        }
    }
}

fn names(list: &Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}

fn refusal(repo: &Hosted, fields: &Value, required: Option<&str>) -> Option<Reply> {
    let length = |name: &str| fields[name].as_str().map_or(0, |text| text.chars().count());
    let is_refused = |name: &str| names(&fields[name]).iter().any(|it| repo.refused.contains(it));
    let (field, code) = match required {
        Some(field) if length(field) == 0 => (field, "missing_field"),
        _ if length("title") > MAX_TITLE => ("title", "invalid"),
        _ if length("body") > MAX_BODY => ("body", "invalid"),
        _ if is_refused("labels") => ("labels", "invalid"),
        _ if is_refused("assignees") => ("assignees", "invalid"),
        _ => return None,
    };
    let body = json!({
        "message": "Validation Failed", "documentation_url": "https://docs.github.com/rest",
        "errors": [{"resource": "Issue", "field": field, "code": code}], "status": "422",
    });
    Some(Reply::json(422, body))
}

/// The fields that an issue and a pull request share.
pub fn common_json(call: &Call, repo: &Hosted, issue: &Issue) -> Value {
    let labels = issue.labels.iter().map(|name| {
        json!({
            "id": 1, "node_id": "LA_1", "name": name, "color": "ededed", "default": false,
            "description": "", "url": call.link(repo, &format!("/labels/{}", encoded(name))),
            "archived_at": null, "archived_by": null,
        })
    });
    let member = |login: &String| shapes::user(call, &Author::new(login, "User", "MEMBER"));
    let assignees: Vec<Value> = issue.assignees.iter().map(member).collect();
    let kind = if issue.pull.is_some() { "pull" } else { "issues" };
    json!({
        "id": 9000 + issue.number, "node_id": format!("I_{}", issue.number),
        "number": issue.number, "title": issue.title, "state": issue.state(),
        "body": (!issue.body.is_empty()).then_some(&issue.body), "locked": issue.locked,
        "user": shapes::user(call, &issue.author), "author_association": issue.author.association,
        "labels": labels.collect::<Vec<_>>(), "assignee": assignees.first(),
        "assignees": assignees, "milestone": null, "created_at": stamp(issue.created_at),
        "updated_at": stamp(issue.updated_at), "closed_at": issue.closed_at.map(stamp),
        "html_url": web_url(&repo.full_name, &format!("/{kind}/{}", issue.number)),
    })
}

fn issue_json(call: &Call, repo: &Hosted, issue: &Issue) -> Value {
    let url = call.link(repo, &format!("/issues/{}", issue.number));
    let mut own = json!({
        "url": url, "repository_url": call.link(repo, ""), "comments": issue.comments.len(),
        "state_reason": issue.state_reason,
    });
    if issue.pull.is_some() {
        own["pull_request"] = with_links(json!({"url": url}), &url, "html diff patch");
    }
    with_links(with_fields(common_json(call, repo, issue), own), &url, "comments events labels")
}

fn comment_json(call: &Call, repo: &Hosted, issue: &Issue, index: usize) -> Value {
    let Comment { body, author, created_at } = &issue.comments[index];
    let (id, path) = (issue.number * 10_000 + index as u64, format!("/issues/{}", issue.number));
    json!({
        "id": id, "node_id": format!("IC_{id}"), "body": body, "user": shapes::user(call, author),
        "author_association": author.association, "created_at": stamp(*created_at),
        "updated_at": stamp(*created_at), "issue_url": call.link(repo, &path),
        "url": call.link(repo, &format!("/issues/comments/{id}")),
        "html_url": web_url(&repo.full_name, &format!("{path}#issuecomment-{id}")),
    })
}
