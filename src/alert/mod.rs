//! A report and the open issues to a plan, which is pure; then carries the plan out.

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
pub use issues::{Delivery, deliver};
