//! What a source of outputs declares about itself. The sources are in `evidence/sources`.

use std::any::Any;
use std::sync::Arc;

use super::keys::{self, Key};
use super::pattern::Pattern;
use super::table::Table;

#[derive(Debug)]
pub struct Spec {
    /// The key that chooses this source.
    pub key: &'static str,
    pub about: &'static str,
    /// Goes before the subject in a sentence, where the subject alone would not say what it is.
    pub noun: &'static str,
    pub landing: Landing,
    /// The keys that only this source takes.
    pub keys: &'static [Key],
    /// Which of the shared keys it takes, beside `tolerance`, `grace` and the content checks.
    pub shared_keys: &'static [&'static str],
    /// The key that must be there for the output to have text to check.
    pub text_with: Option<&'static str>,
}

/// How a job's result gets to such an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Landing {
    Commit,
    PullRequest,
    /// The run sends it, so its time is within the run.
    Upload,
    /// It is published, here or elsewhere, at a time that identifies no run.
    Deployment,
    /// It is written to a disk, at a time that says nothing about a run on GitHub.
    Disk,
}

/// Where an output is read from. `fleet` decides by this what another repository may ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Repository,
    GitHub,
    /// Any address, with no credentials.
    Network,
    /// This machine's disk, programs or credentials. Holds why `fleet` leaves it out.
    Host(&'static str),
}

/// What an output is called.
#[derive(Debug, Clone)]
pub struct Subject {
    /// As reports show it, so it holds no secret.
    pub text: String,
    /// Picks the output's members.
    pub pattern: Option<Pattern>,
    /// Follows its name in a sentence: `on gh-pages`.
    pub suffix: Option<String>,
}

impl Subject {
    /// For an output that has no members to pick.
    pub fn named(text: String) -> Subject {
        Subject { text, pattern: None, suffix: None }
    }
}

impl From<Pattern> for Subject {
    fn from(pattern: Pattern) -> Subject {
        let text = if pattern.as_str().is_empty() { "." } else { pattern.as_str() };
        Subject { text: text.to_owned(), pattern: Some(pattern), suffix: None }
    }
}

/// What a source has read from an output's table.
pub struct Target {
    pub spec: &'static Spec,
    pub subject: Subject,
    pub repo: Option<String>,
    pub location: Location,
    pub permission: Option<&'static str>,
    /// The source's own type.
    pub source: Arc<dyn Any + Send + Sync>,
}

/// A source, as the manifest knows it.
#[derive(Debug)]
pub struct Kind {
    pub spec: Spec,
    pub read: fn(&Table<'_>) -> Option<Target>,
}

/// Every key that an output can have, beside the one that chooses its source.
pub fn options(kinds: &[Kind]) -> impl Iterator<Item = &Key> {
    keys::OUTPUT.iter().chain(kinds.iter().flat_map(|kind| kind.spec.keys))
}

pub fn output_keys(kinds: &[Kind]) -> Vec<&'static str> {
    kinds.iter().map(|kind| kind.spec.key).chain(options(kinds).map(|key| key.name)).collect()
}
