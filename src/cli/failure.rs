//! Why a command could not start its work. It ends in exit 2.

use crate::text::escape::{mask_secrets, terminal};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("error: {}\n  help: {}", terminal(&mask_secrets(.problem)), terminal(.help))]
    Usage { problem: String, help: String },
}

impl Failure {
    pub fn usage(problem: impl Into<String>, help: impl Into<String>) -> Failure {
        Failure::Usage { problem: problem.into(), help: help.into() }
    }
}
