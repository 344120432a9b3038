//! A report and the open issues to a plan, which is pure; then carries the plan out.

mod alarm;
mod body;
mod carry_out;
mod deliver;
mod fleet;
pub mod heartbeat;
mod marker;
mod plan;
mod tracker;

pub use alarm::{Alarms, Reach};
pub use body::Links;
pub use deliver::{Delivery, deliver};
