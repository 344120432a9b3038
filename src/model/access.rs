//! What a job needs in order to do its work: secrets, variables and access.

use std::fmt;

use super::Rule;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CredentialKind {
    Secret,
    Variable,
}

impl CredentialKind {
    pub fn noun(self) -> &'static str {
        match self {
            CredentialKind::Secret => "secret",
            CredentialKind::Variable => "variable",
        }
    }

    /// Its context in a workflow's expressions.
    pub fn context(self) -> &'static str {
        match self {
            CredentialKind::Secret => "secrets",
            CredentialKind::Variable => "vars",
        }
    }

    pub fn rule(self) -> Rule {
        match self {
            CredentialKind::Secret => Rule::Secret,
            CredentialKind::Variable => Rule::Variable,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    None,
    Read,
    Write,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Level::None => "none",
            Level::Read => "read",
            Level::Write => "write",
        })
    }
}
