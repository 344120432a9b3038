//! Why a command could not start its work. It ends in exit 2.

use std::path::Path;

use crate::manifest::Invalid;
use crate::model::{Check, Report, Rule, Status, Via};
use crate::schedule::Time;
use crate::text::escape::{mask_secrets, terminal};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("error: {}\n  help: {}", terminal(&mask_secrets(.problem)), terminal(.help))]
    Usage { problem: String, help: String },
    #[error("error: cannot write to {}: {error}\n  help: check that its folder exists and is writable", terminal(.path))]
    Unwritable { path: String, error: std::io::Error },
    #[error(transparent)]
    Manifest(#[from] Invalid),
}

impl Failure {
    pub fn usage(problem: impl Into<String>, help: impl Into<String>) -> Failure {
        Failure::Usage { problem: problem.into(), help: help.into() }
    }

    pub fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Failure {
        move |error| Failure::Unwritable { path: path.display().to_string(), error }
    }

    /// A report that says why nothing was checked, for machine formats and the issue.
    pub fn report(&self, now: Time) -> Report {
        let check = |subject: &str, why: &str, help: &str| {
            let message = format!("nothing was checked: {}", mask_secrets(why));
            Check::new(Rule::Usage, Status::Unverifiable, subject, message)
                .via(Via::Manifest)
                .fix(help)
        };
        let checks = match self {
            Failure::Usage { problem, help } => vec![check("usage", problem, help)],
            Failure::Unwritable { path, error } => {
                vec![check(path, &error.to_string(), "make it writable")]
            }
            Failure::Manifest(invalid) => {
                let problems = invalid.problems();
                problems
                    .map(|(at, why, help)| check(&at.file, &format!("{at}: {why}"), help).at(&at))
                    .collect()
            }
        };
        Report::new(now, Vec::new(), checks)
    }
}
