//! The repository itself, its secrets, variables, Actions settings and branch rules.

use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::{Hosted, Names};
use super::super::shapes::{self, LONG_AGO};
use crate::support::{Reply, stamp, time};

pub fn repository(call: &Call, repo: &Hosted) -> Reply {
    let newest_commit = || {
        let date = repo.ask_git(&["log", "-1", "--all", "--format=%cI"]).unwrap_or_default();
        time(date.lines().next().unwrap_or(LONG_AGO))
    };
    let mut object = shapes::repository(call, repo);
    object["pushed_at"] = json!(stamp(repo.pushed_at.unwrap_or_else(newest_commit)));
    if let Some(parent) = &repo.parent {
        object["parent"] = shapes::other_repository(call, 888_888, parent);
    }
    Reply::json(200, object)
}

pub fn secrets(call: &Call, names: &Names) -> Reply {
    let shape = |name| json!({"name": name, "created_at": LONG_AGO, "updated_at": LONG_AGO});
    call.page(&names.secrets, shape).under("secrets")
}

pub fn variables(call: &Call, names: &Names) -> Reply {
    let shape = |name| {
        let value = format!("value-of-{name}");
        json!({"name": name, "value": value, "created_at": LONG_AGO, "updated_at": LONG_AGO})
    };
    call.page_sized(10, 30, &names.variables, shape).under("variables")
}

pub fn workflow_permissions(repo: &Hosted) -> Reply {
    let body = json!({
        "default_workflow_permissions": repo.default_permissions,
        "can_approve_pull_request_reviews": repo.actions_may_open_pull_requests,
    });
    Reply::json(200, body)
}

pub fn rules(call: &Call, repo: &Hosted, branch: &str) -> Reply {
    let rules = repo.rules.iter().filter(|(it, _)| it == branch);
    call.page(rules, |(_, kind)| rule_json(repo, kind)).bare()
}

fn rule_json(repo: &Hosted, kind: &str) -> Value {
    json!({
        "type": kind, "ruleset_id": 1, "ruleset_source_type": "Repository",
        "ruleset_source": repo.full_name,
    })
}
