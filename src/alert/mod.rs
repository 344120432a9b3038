//! Plans what to do from a report and the open issues, then carries the plan out.

mod alarm;
mod body;
mod fleet;
pub mod heartbeat;
mod issues;
pub mod logbook;
mod marker;
mod plan;

pub use alarm::{Alarms, WriteScope};
pub use body::Links;
pub use issues::{IssueChannel, deliver};
