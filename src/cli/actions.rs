//! What a GitHub Actions runner says of the run that freshdog is a step of.

use chrono::TimeDelta;
use serde_json::Value;

use super::Failure;
use super::shared::variable;
use crate::evidence::presence::Presence;
use crate::github::RepoName;
use crate::judge::Running;

pub fn is_in_actions() -> bool {
    variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

pub fn event() -> String {
    variable("GITHUB_EVENT_NAME").unwrap_or_default()
}

pub fn is_for_a_pull_request() -> bool {
    event().starts_with("pull_request") || event() == "merge_group"
}

/// A text field of the event's payload, by JSON pointer.
pub fn payload(pointer: &str) -> Option<String> {
    let payload: Value =
        serde_json::from_slice(&std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?).ok()?;
    payload.pointer(pointer)?.as_str().map(str::to_owned)
}

/// What the runner says holds for its own repository alone.
fn speaks_for(repo: Option<&RepoName>) -> bool {
    variable("GITHUB_REPOSITORY").zip(repo).is_none_or(|(calling, repo)| repo.is(&calling))
}

pub fn presence(repo: Option<&RepoName>) -> Result<Presence, Failure> {
    let presence =
        Presence::parse(&variable("FRESHDOG_PRESENT").unwrap_or_default()).map_err(|why| {
            Failure::usage(
                why,
                "write each line as `secrets.NAME=${{ secrets.NAME != '' }}`, never with the value",
            )
        })?;
    let is_from_here = || {
        payload("/pull_request/head/repo/full_name")
            .is_some_and(|head| variable("GITHUB_REPOSITORY") == Some(head))
    };
    let has_no_secrets = (event().starts_with("pull_request") && !is_from_here())
        || variable("GITHUB_ACTOR")
            .is_some_and(|actor| actor == "dependabot[bot]" && event() != "schedule");
    Ok(match (speaks_for(repo), has_no_secrets) {
        (false, _) => Presence::default(),
        (true, true) => presence.without_denials(),
        (true, false) => presence,
    })
}

pub fn running(repo: Option<&RepoName>) -> Option<Running> {
    // OWNER/NAME/PATH@REF
    let reference = variable("GITHUB_WORKFLOW_REF").filter(|_| speaks_for(repo))?;
    let workflow = reference.split('@').next()?.splitn(3, '/').nth(2)?.to_owned();
    Some(Running { workflow, run_id: variable("GITHUB_RUN_ID").and_then(|id| id.parse().ok()) })
}

pub fn retention(repo: Option<&RepoName>) -> Option<TimeDelta> {
    let days: u16 = variable("GITHUB_RETENTION_DAYS").filter(|_| speaks_for(repo))?.parse().ok()?;
    (days > 0).then(|| TimeDelta::days(days.into()))
}
