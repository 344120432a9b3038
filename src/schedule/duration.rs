//! Durations as people type them.

use crate::text::Mistake;
use chrono::TimeDelta;

const LONGEST: TimeDelta = TimeDelta::days(100 * 366);

/// Reads `36h`, `10d` or `2 weeks`.
pub fn parse_duration(text: &str) -> Result<TimeDelta, Mistake> {
    let typed = text.trim().to_lowercase();
    if typed.parse::<f64>().is_ok() {
        return Err(Mistake::new(
            format!("`{text}` has no unit"),
            format!("write `{typed}h` or `{typed}d`"),
        ));
    }
    if typed.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "m") {
        return Err(Mistake::new(
            format!("`{text}` is ambiguous"),
            "write `min` or `months` in place of `m`",
        ));
    }
    let length = humantime::parse_duration(&typed).map_err(|_| {
        Mistake::new(
            format!("`{text}` is no duration"),
            "write one such as `36h`, `10d` or `2 weeks`",
        )
    })?;
    TimeDelta::from_std(length)
        .ok()
        .filter(|length| *length > TimeDelta::zero() && *length <= LONGEST)
        .ok_or_else(|| {
            Mistake::new(
                format!("`{text}` is out of range"),
                "give more than nothing and at most 100 years",
            )
        })
}

/// As a manifest takes it, rounded up to the hour.
pub fn write_duration(length: TimeDelta) -> String {
    match (length + TimeDelta::seconds(3599)).num_hours() {
        hours if hours % 24 == 0 => format!("{}d", hours / 24),
        hours => format!("{hours}h"),
    }
}
