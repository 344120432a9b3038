//! Cron, cadence and deadline arithmetic.

mod cadence;
mod cron;
mod duration;

pub use cadence::{Cadence, Named};
pub use cron::{Cron, parse_zone};
pub use duration::parse_duration;

pub type Time = chrono::DateTime<chrono::Utc>;

/// `time + length`, held at the end of the calendar rather than overflowing.
pub fn after(time: Time, length: chrono::TimeDelta) -> Time {
    time.checked_add_signed(length).unwrap_or(Time::MAX_UTC)
}
