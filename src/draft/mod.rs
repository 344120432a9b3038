//! Drafts a manifest and the watchdog's workflow from workflows and history. No I/O and no clock.
//!
//! `steps` reads what a workflow says it delivers, `authorship` finds the commits that it made,
//! and `files` and `groups` turn what they wrote into candidates. `normal` learns what each holds, and
//! `choice` keeps the few that are worth watching.

mod authorship;
mod choice;
mod dates;
pub mod existing_watchdog;
mod files;
mod groups;
mod hand_offs;
mod job;
mod jobs;
mod normal;
mod other_writers;
pub mod presence;
mod publications;
mod published;
mod repository;
mod steps;
mod toml;
pub mod watchdog;

pub use choice::learn;
pub use job::{Job, Output, SourceKind};
pub use jobs::{branches, from_workflows, jobs};
pub use repository::Repository;
pub use toml::{jobs_text, manifest_text};
