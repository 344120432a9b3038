//! The channel that keeps one GitHub issue for each alarm.

mod apply;
mod body;
mod channel;
mod owner;
mod plan;
mod tracker;

pub use channel::{IssueChannel, Issues};
pub use owner::Owner;
