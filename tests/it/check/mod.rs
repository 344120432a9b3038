//! `freshdog check` and `freshdog prove`, from the outside.

mod authorship;
mod checkouts;
mod command_line;
mod content;
mod deadlines;
mod diagnosis;
pub mod fixtures;
mod git_history;
mod github_outputs;
mod junk;
mod logged_access;
mod manifest;
mod permissions;
mod prove;
mod runs;
mod secrets;
mod story;
mod unknowns;
mod urls;
mod waivers;
mod watchdog;
mod when_due;
mod work;
