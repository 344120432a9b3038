//! Cron, cadence and deadline arithmetic.

mod cadence;
mod cron;
mod duration;
mod rest;
mod rhythm;

pub use cadence::{Cadence, Named};
pub use cron::{Cron, parse_zone};
pub use duration::{parse_duration, write_duration};
pub use rest::Rest;
pub use rhythm::{Rhythm, rounded_up, with_margin};

pub type Time = chrono::DateTime<chrono::Utc>;

/// `time + length`, held at the end of the calendar rather than overflowing.
pub fn after(time: Time, length: chrono::TimeDelta) -> Time {
    time.checked_add_signed(length).unwrap_or(Time::MAX_UTC)
}

/// A wall-clock time in `zone`: the first of a repeated hour, and a skipped hour as the one after.
pub fn in_zone(local: chrono::NaiveDateTime, zone: chrono_tz::Tz) -> Time {
    let later = local.checked_add_signed(chrono::TimeDelta::hours(1));
    let mut candidates = [Some(local), later].into_iter().flatten();
    let found = candidates.find_map(|local| local.and_local_timezone(zone).earliest());
    found.map_or(local.and_utc(), |time| time.to_utc())
}

#[cfg(test)]
mod tests;
