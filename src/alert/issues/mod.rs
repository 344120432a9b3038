//! The channel that keeps one GitHub issue for each alarm.

mod apply;
mod deliver;
mod tracker;

pub use deliver::{IssueChannel, deliver};
