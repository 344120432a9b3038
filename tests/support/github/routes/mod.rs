//! The endpoints below `/repos/OWNER/NAME`. `None` is a 404.

mod actions;
mod commits;
mod contents;
mod deployments;
mod issues;
mod pulls;
mod settings;
mod uploads;

use super::call::Call;
use super::model::Hosted;
use crate::support::message::Reply;

pub fn answer(call: &Call, repo: &mut Hosted, route: &[&str]) -> Option<Reply> {
    match (call.request.method.as_str(), route) {
        ("GET", _) => read(call, repo, route),
        (_, ["issues", ..]) if !repo.has_issues => {
            Some(Reply::error(410, "Issues has been disabled in this repository."))
        }
        ("POST", ["issues"]) => Some(issues::create(call, repo)),
        ("PATCH", ["issues", number]) => issues::update(call, repo, number),
        ("POST", ["issues", number, "comments"]) => issues::add_comment(call, repo, number),
        _ => None,
    }
}

fn read(call: &Call, repo: &mut Hosted, route: &[&str]) -> Option<Reply> {
    Some(match route {
        [] => settings::repository(call, repo),
        ["actions", "workflows"] => actions::workflows(call, repo),
        ["actions", "workflows", workflow] => actions::workflow(call, repo, workflow)?,
        ["actions", "workflows", workflow, "runs"] => actions::runs_of(call, repo, workflow)?,
        ["actions", "runs"] => actions::runs(call, repo, None),
        ["actions", "runs", run, "jobs"] => actions::jobs(call, repo, run)?,
        ["actions", "jobs", job, "logs"] => actions::log(call, repo, job)?,
        ["check-runs", job, "annotations"] => actions::annotations(call, repo, job)?,
        ["actions", "secrets"] => settings::secrets(call, &repo.names),
        ["actions", "variables"] => settings::variables(call, &repo.names),
        ["actions", "organization-secrets"] => settings::secrets(call, &repo.organization),
        ["actions", "organization-variables"] => settings::variables(call, &repo.organization),
        ["environments", name, "secrets"] => settings::secrets(call, repo.environments.get(*name)?),
        ["environments", name, "variables"] => {
            settings::variables(call, repo.environments.get(*name)?)
        }
        ["actions", "permissions", "workflow"] => settings::workflow_permissions(repo),
        ["rules", "branches", branch @ ..] => settings::rules(call, repo, &branch.join("/")),
        ["commits"] => commits::list(call, repo)?,
        ["commits", reference @ ..] => commits::one(call, repo, &reference.join("/")),
        ["contents", path @ ..] => contents::at_path(call, repo, &path.join("/"))?,
        ["git", "trees", reference @ ..] => contents::tree(call, repo, &reference.join("/"))?,
        ["git", "blobs", sha] => contents::blob(call, repo, sha)?,
        ["releases"] => uploads::releases(call, repo),
        ["releases", "assets", asset] => uploads::asset(call, repo, asset)?,
        ["releases", "tags", tag @ ..] => uploads::tagged(call, repo, &tag.join("/"))?,
        ["deployments"] => deployments::list(call, repo),
        ["deployments", id, "statuses"] => deployments::statuses(call, repo, id)?,
        ["code-scanning", "analyses"] => uploads::analyses(call, repo),
        ["actions", "artifacts"] => uploads::artifacts(call, repo),
        ["pulls"] => pulls::list(call, repo),
        ["pulls", number, "files"] => pulls::files(call, repo, number)?,
        ["issues"] => issues::list(call, repo),
        ["issues", number] => issues::one(call, repo, number)?,
        ["issues", number, "comments"] => issues::comments(call, repo, number)?,
        _ => return None,
    })
}
