//! Turns a report into alarms, works out what of them is news, and tells that on each channel.

mod alarm;
mod deliver;
mod fleet;
pub mod heartbeat;
mod issues;
mod jobs;
pub mod logbook;
mod memory;
mod privacy;
mod webhook;
mod wording;

pub use alarm::{Alarms, WriteScope};
pub use deliver::Channels;
pub use fleet::{Fleet, Sighting, is_of_no_report};
pub use issues::{IssueChannel, Owner};
pub use memory::Posted;
pub use privacy::Audience;
pub use webhook::Webhook;
pub use wording::Links;
