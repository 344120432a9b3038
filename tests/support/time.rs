//! The fixed clock.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

/// The time of every test that sets no other: a Monday.
pub const NOW: &str = "2026-08-17T15:00:00Z";

/// A [`Time`], RFC 3339 text, or a plain date, which means midnight UTC.
pub trait IntoTime {
    fn into_time(self) -> Time;
}

impl IntoTime for Time {
    fn into_time(self) -> Time {
        self
    }
}

impl<Text: AsRef<str> + ?Sized> IntoTime for &Text {
    fn into_time(self) -> Time {
        let text = self.as_ref();
        text.parse()
            .or_else(|_| format!("{text}T00:00:00Z").parse())
            .unwrap_or_else(|_| panic!("{text:?} is not a time"))
    }
}

pub fn time(at: impl IntoTime) -> Time {
    at.into_time()
}

/// RFC 3339, as GitHub and the report write it.
pub fn stamp(at: impl IntoTime) -> String {
    time(at).to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn days_ago(days: i64) -> Time {
    time(NOW) - TimeDelta::days(days)
}

pub fn hours_ago(hours: i64) -> Time {
    time(NOW) - TimeDelta::hours(hours)
}
