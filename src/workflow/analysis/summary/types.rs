//! The summary and its parts.

use std::collections::BTreeMap;

use crate::model::Level;
use crate::schedule::Cron;
use crate::text::Place;
use crate::workflow::analysis::checkouts::Branch;
use crate::workflow::analysis::credentials::Credential;
use crate::workflow::analysis::deliveries::Delivery;
use crate::workflow::classify::names::StepRef;

/// Everything here covers only what a `schedule` event reaches or may reach.
#[derive(Debug, Clone, Default)]
pub struct Summary {
    /// The crons that parse.
    pub crons: Vec<Cron>,
    /// The `schedule` key, if there is one.
    pub scheduled_at: Option<Place>,
    /// One for each name and environment. Never `GITHUB_TOKEN`.
    pub credentials: Vec<Credential>,
    pub operations: Vec<Operation>,
    pub jobs: Vec<ReachedJob>,
    pub deliveries: Vec<Delivery>,
    /// The files and folders, named in full, that it commits from the default branch.
    pub committed_paths: Vec<String>,
    /// Steps that run `freshdog check` or `fleet`, as a command or as the Action.
    pub watchdog_steps: Vec<StepRef>,
    /// It runs the watchdog and does no other work.
    pub is_watchdog: bool,
    /// One sentence for each part that could not be followed.
    pub not_followed: Vec<String>,
    /// The programs that do its work, and whose code was not followed.
    pub programs: Vec<String>,
    /// It is too large to follow to its end, so this summary may be incomplete.
    pub cut_short: bool,
}

/// What a job's default token may do.
#[derive(Debug, Clone)]
pub enum Grant {
    /// No `permissions:` block applies, so a repository setting decides.
    RepositoryDefault,
    /// `others` is the level of every scope not listed: `None`, except with `read-all` or
    /// `write-all`.
    Block { scopes: BTreeMap<String, Level>, others: Level, at: Place },
}

impl Grant {
    /// `None` when the file alone does not say.
    pub fn level(&self, scope: &str) -> Option<Level> {
        match self {
            Grant::RepositoryDefault => None,
            Grant::Block { scopes, others, .. } => Some(*scopes.get(scope).unwrap_or(others)),
        }
    }
}

/// Something a step does to GitHub with the default token. One with another token is not listed.
#[derive(Debug, Clone)]
pub struct Operation {
    /// For messages: `git push`, `gh pr create`, `actions/deploy-pages`.
    pub what: String,
    pub effect: Effect,
    pub needs: Vec<(String, Level)>,
    pub grant: Grant,
    pub at: Place,
    pub step: StepRef,
    /// False for a side step, or where the token or the need is not certain.
    pub required: bool,
    /// The step's success proves that GitHub allowed it: no swallowed error, and no branch or
    /// early exit in the step that leaves it out.
    pub proven_by_success: bool,
    /// The step is given another token, but git sends the one that the checkout left.
    pub ignores_given_token: bool,
    /// The step could succeed although GitHub refused it.
    pub can_swallow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Push(Branch),
    OpenPullRequest,
    Other,
}

#[derive(Debug, Clone)]
pub struct ReachedJob {
    pub grant: Grant,
    pub does_work: bool,
}
