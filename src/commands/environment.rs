//! The environment variables, and what a GitHub Actions runner says through them.

use std::collections::HashMap;

use chrono::TimeDelta;
use serde_json::Value;

use super::failure::Failure;
use crate::evidence::presence::Presence;
use crate::github::RepoName;
use crate::judge::Running;
use crate::model::Event;

/// Values are trimmed. Actions passes an unset value as an empty one, so empty ones are left out.
pub struct Environment(HashMap<String, String>);

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Environment {
        let trimmed = variables.into_iter().map(|(name, value)| (name, value.trim().to_owned()));
        Environment(trimmed.filter(|(_, value)| !value.is_empty()).collect())
    }
}

impl Environment {
    pub fn variable(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    pub fn starting_with(&self, prefix: &str) -> HashMap<String, String> {
        let found = self.0.iter().filter(|(name, _)| name.starts_with(prefix));
        found.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub fn is_in_actions(&self) -> bool {
        self.variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
    }

    pub fn event(&self) -> Event {
        self.variable("GITHUB_EVENT_NAME").unwrap_or_default().into()
    }

    /// A text field of the event's payload, by JSON pointer.
    pub fn payload(&self, pointer: &str) -> Option<String> {
        let payload: Value =
            serde_json::from_slice(&std::fs::read(self.variable("GITHUB_EVENT_PATH")?).ok()?)
                .ok()?;
        payload.pointer(pointer)?.as_str().map(str::to_owned)
    }

    /// The runner's variables apply only to its own repository.
    fn speaks_for(&self, repo: Option<&RepoName>) -> bool {
        self.variable("GITHUB_REPOSITORY").zip(repo).is_none_or(|(calling, repo)| repo.is(&calling))
    }

    pub fn presence(&self, repo: Option<&RepoName>) -> Result<Presence, Failure> {
        let presence =
        Presence::parse(&self.variable("FRESHDOG_PRESENT").unwrap_or_default()).map_err(|why| {
            Failure::usage(
                why,
                "write each line as `secrets.NAME=${{ secrets.NAME != '' }}`, never with the value",
            )
        })?;
        let is_from_here = || {
            self.payload("/pull_request/head/repo/full_name")
                .is_some_and(|head| self.variable("GITHUB_REPOSITORY") == Some(head))
        };
        let has_no_secrets = (matches!(self.event(), Event::PullRequest(name) if name != "merge_group")
            && !is_from_here())
            || self
                .variable("GITHUB_ACTOR")
                .is_some_and(|actor| actor == "dependabot[bot]" && self.event() != Event::Schedule);
        Ok(match (self.speaks_for(repo), has_no_secrets) {
            (false, _) => Presence::default(),
            (true, true) => presence.without_denials(),
            (true, false) => presence,
        })
    }

    pub fn running(&self, repo: Option<&RepoName>) -> Option<Running> {
        // OWNER/NAME/PATH@REF
        let reference = self.variable("GITHUB_WORKFLOW_REF").filter(|_| self.speaks_for(repo))?;
        let workflow = reference.split('@').next()?.splitn(3, '/').nth(2)?.to_owned();
        Some(Running {
            workflow,
            run_id: self.variable("GITHUB_RUN_ID").and_then(|id| id.parse().ok()),
        })
    }

    pub fn retention(&self, repo: Option<&RepoName>) -> Option<TimeDelta> {
        let days: u16 = self
            .variable("GITHUB_RETENTION_DAYS")
            .filter(|_| self.speaks_for(repo))?
            .parse()
            .ok()?;
        (days > 0).then(|| TimeDelta::days(days.into()))
    }
}
