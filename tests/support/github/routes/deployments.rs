//! Deployments and their statuses, each newest first.

use std::cmp::Reverse;

use chrono::TimeDelta;
use serde_json::json;

use super::super::call::Call;
use super::super::model::Hosted;
use super::super::shapes::{web_url, with_links};
use crate::support::{Reply, stamp};

pub fn list(call: &Call, repo: &Hosted) -> Reply {
    let mut found: Vec<_> =
        repo.deployments.iter().filter(|it| call.allows("environment", &it.environment)).collect();
    found.sort_by_key(|deployment| Reverse(deployment.created_at));
    let page = call.page(found, |it| {
        let (url, at) = (call.link(repo, &format!("/deployments/{}", it.id)), stamp(it.created_at));
        let object = json!({
            "id": it.id, "node_id": format!("DE_{}", it.id), "sha": "0".repeat(40), "url": url,
            "ref": repo.default_branch, "task": "deploy", "payload": {}, "description": null,
            "environment": it.environment, "creator": null, "created_at": at, "updated_at": at,
        });
        with_links(object, &url, "statuses repository")
    });
    page.bare()
}

pub fn statuses(call: &Call, repo: &Hosted, id: &str) -> Option<Reply> {
    let deployment = repo.deployments.iter().find(|it| it.id.to_string() == id)?;
    let page = call.page(deployment.states.iter().enumerate().rev(), |(place, state)| {
        let url = call.link(repo, &format!("/deployments/{id}/statuses/{place}"));
        let at = stamp(deployment.created_at + TimeDelta::minutes(place as i64));
        let object = json!({
            "id": place, "node_id": format!("DES_{place}"), "state": state, "creator": null,
            "description": "", "created_at": at, "updated_at": at, "url": url,
            "log_url": web_url(&repo.full_name, &format!("/actions/runs/{id}")),
        });
        with_links(object, &url, "target deployment repository")
    });
    Some(page.bare())
}
