//! Drafts a manifest and the watchdog's workflow from workflows and history. No I/O and no clock.
//!
//! `steps` reads what a workflow says it delivers, `authorship` finds the commits that it made,
//! `files` and `groups` turn what they wrote into outputs, and `tolerance` learns their tolerances.

mod authorship;
mod dates;
mod files;
mod groups;
mod job;
mod jobs;
mod other_writers;
pub mod presence;
mod repository;
mod steps;
mod tolerance;
mod toml;
pub mod watchdog;

pub use job::{Job, Output, SourceKind};
pub use jobs::{branches, from_workflows, jobs};
pub use repository::Repository;
pub use tolerance::learn;
pub use toml::{jobs_text, manifest_text};
