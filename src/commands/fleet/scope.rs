//! Which repositories a run is about.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::alert::Sighting;
use crate::github::RepoName;

const SHARD_LIMIT: u64 = 1000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum FleetTarget {
    Owner(String),
    Repository(RepoName),
}

impl FleetTarget {
    /// `OWNER`, `OWNER/NAME` or the address of either. GitHub ignores their letter case.
    pub fn parse(typed: &str) -> Result<FleetTarget, String> {
        let text = typed.trim().to_lowercase();
        let address = url::Url::parse(&text).ok();
        let path = address.as_ref().map_or(text.as_str(), url::Url::path).trim_matches('/');
        let is_login = |login: &str| {
            !login.is_empty()
                && login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        match RepoName::parse(path.strip_suffix(".git").unwrap_or(path)) {
            Some(name) => Ok(FleetTarget::Repository(name)),
            None if is_login(path) => Ok(FleetTarget::Owner(path.to_owned())),
            None => Err("write it as OWNER or OWNER/NAME".to_owned()),
        }
    }

    pub fn owner(&self) -> &str {
        match self {
            FleetTarget::Owner(owner) => owner,
            FleetTarget::Repository(name) => name.owner(),
        }
    }
}

/// One part of a fleet. Whether a repository is in it depends on the repository's name alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    pub fn parse(typed: &str) -> Result<Shard, String> {
        let number = |text: &str| text.trim().parse().ok();
        let shard = typed.split_once('/').and_then(|(index, count)| {
            Some(Shard { index: number(index)?, count: number(count)? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= SHARD_LIMIT)
            .ok_or_else(|| {
                format!(
                    "write it as I/N, such as 1/4, with I from 1 to N and N at most {SHARD_LIMIT}"
                )
            })
    }

    /// Shards of different releases must agree on this.
    pub fn holds(self, name: &RepoName) -> bool {
        digest(&name.as_str().to_lowercase()) % self.count + 1 == self.index
    }
}

fn digest(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// The `fleet` field of the JSON report.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub targets: BTreeSet<FleetTarget>,
    pub shard: Option<Shard>,
    /// Some of outputs, workflows and runs were left out, or the merged reports are old.
    pub narrowed: bool,
    /// What was asked beyond the usual, such as `secrets` or `forks`.
    pub extras: BTreeSet<String>,
    pub with_manifest: usize,
    pub inferred: usize,
    pub without_jobs: usize,
    pub unreadable: usize,
    pub skipped_archived: usize,
    pub skipped_forks: usize,
    /// The repositories that are known to be public.
    pub public: BTreeSet<String>,
    /// Those that were looked at.
    pub repositories: BTreeMap<String, Sighting>,
    /// A merge could read none of its reports.
    #[serde(skip)]
    pub has_no_report: bool,
}

impl Scope {
    /// Whether a sweep of this scope looked for the repository.
    pub fn covers(&self, repo: &str) -> bool {
        let Some(name) = RepoName::parse(&repo.to_lowercase()) else { return false };
        let is_it = |target: &FleetTarget| match target {
            FleetTarget::Owner(owner) => owner == name.owner(),
            FleetTarget::Repository(named) => *named == name,
        };
        self.targets.iter().any(is_it) && self.shard.unwrap_or(Shard::WHOLE).holds(&name)
    }
}

/// Names a fleet in its issue. Uses only the owners, because a repository may be private.
pub fn label(targets: &BTreeSet<FleetTarget>) -> String {
    let owners: BTreeSet<&str> = targets.iter().map(FleetTarget::owner).collect();
    let owners = owners.into_iter().collect::<Vec<&str>>().join(",");
    if targets.iter().all(|target| matches!(target, FleetTarget::Owner(_))) {
        return owners;
    }
    let listed: Vec<String> = targets.iter().cloned().map(String::from).collect();
    format!("{owners}+{:04x}", digest(&listed.join(",")) >> 48)
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Shard, String> {
        Shard::parse(&text)
    }
}

impl From<FleetTarget> for String {
    fn from(target: FleetTarget) -> String {
        match target {
            FleetTarget::Owner(owner) => owner,
            FleetTarget::Repository(name) => name.to_string(),
        }
    }
}

impl TryFrom<String> for FleetTarget {
    type Error = String;

    fn try_from(text: String) -> Result<FleetTarget, String> {
        FleetTarget::parse(&text)
    }
}
