//! Reads one date or time, as people and programs write it.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use chrono_tz::Tz;
use regex::Regex;

use crate::schedule::{Time, after, in_zone};

/// A moment, or for a plain date the whole day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Written {
    pub start: Time,
    pub end: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unread {
    /// Day and month could be either way round.
    Ambiguous,
    Unrecognised,
}

/// For text that `TIDYING` has been applied to.
const DATES: &[&str] =
    &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%B %d %Y", "%Y %B %d"];
const CLOCKS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const COMPACT: &[&str] = &["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"];

/// Abbreviations that mean one offset. `CST`, `IST` and `BST` each mean several.
#[rustfmt::skip]
const ZONES: &[(&str, &str)] = &[
    ("Z", "+0000"), ("UTC", "+0000"), ("GMT", "+0000"), ("CET", "+0100"), ("CEST", "+0200"),
    ("EET", "+0200"), ("EEST", "+0300"), ("MSK", "+0300"), ("SGT", "+0800"), ("HKT", "+0800"),
    ("JST", "+0900"), ("KST", "+0900"), ("AEST", "+1000"), ("AEDT", "+1100"), ("EST", "-0500"),
    ("EDT", "-0400"), ("CDT", "-0500"), ("MST", "-0700"), ("MDT", "-0600"), ("PST", "-0800"),
    ("PDT", "-0700"),
];

/// Rewrites, in order, that bring the many forms down to `DATE CLOCK ZONE`.
static TIDYING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rewrites = [
        (r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? +", ""),
        (r" *\([A-Za-z ]+\)$", ""),
        (r"^([0-9]{4}) ?年 ?([0-9]+) ?月 ?([0-9]+) ?日", "$1-$2-$3 "),
        (r"([0-9])(?:st|nd|rd|th)(?: of)?", "$1"),
        (r"(:[0-9]{2}),([0-9])", "$1.$2"),
        (r"^([0-9]{8})[T_ -]([0-9]{4})", "$1$2"),
        (r"([0-9])[T_]([0-9])", "$1 $2"),
        (r"(?i:sept)\.? ", "Sep "),
        (r"([a-z])\. |,| at | - ", "$1 "),
        (r"([0-9])([AaPp][Mm]|Z$|[A-Z]{3,4}$)", "$1 $2"),
        (r"(?:UTC|GMT)([+-])([0-9])$", "${1}0$2"),
        (r"(?:UTC|GMT)([+-])", "$1"),
        (r"([+-][0-9]{4}) [A-Z]{3,4}$", "$1"),
        (r"\s+", " "),
        // `date` puts the year last.
        (r"^([A-Za-z]+ [0-9]+) ([0-9]+:.*) ([0-9]{4})$", "$1 $3 $2"),
    ];
    rewrites.into_iter().filter_map(|(from, to)| Some((Regex::new(from).ok()?, to))).collect()
});

fn moment(time: Time) -> Written {
    Written { start: time, end: time }
}

pub fn with_format(typed: &str, format: &str, zone: Tz) -> Option<Written> {
    let whole_day = |date: NaiveDate| {
        let start = in_zone(date.and_time(NaiveTime::MIN), zone);
        Written { start, end: after(start, TimeDelta::seconds(86_399)) }
    };
    let zoned = DateTime::parse_from_str(typed, format).map(|time| moment(time.to_utc()));
    let zone = if format.contains("%s") { Tz::UTC } else { zone };
    let local =
        || NaiveDateTime::parse_from_str(typed, format).map(|time| moment(in_zone(time, zone)));
    let date = || NaiveDate::parse_from_str(typed, format).map(whole_day);
    zoned.or_else(|_| local()).or_else(|_| date()).ok()
}

pub fn recognise(typed: &str, zone: Tz) -> Result<Written, Unread> {
    // A year comes first only with four digits: `03/04/26` is no day in the year 3.
    let mut numbers =
        typed.split(['/', '.', '-']).map(|part| part.len() <= 2 && part.parse::<u8>().is_ok());
    if numbers.next() == Some(true) && numbers.next() == Some(true) {
        return Err(Unread::Ambiguous);
    }
    let standard =
        DateTime::parse_from_rfc3339(typed).or_else(|_| DateTime::parse_from_rfc2822(typed));
    let found = standard.ok().map(|time| moment(time.to_utc()));
    let found = found.or_else(|| compact(typed, zone)).or_else(|| unix(typed).map(moment));
    // Tidying is slow, and a file may hold a million plain dates.
    let found = found.or_else(|| in_parts(typed, zone)).or_else(|| in_parts(&tidied(typed), zone));
    found.ok_or(Unread::Unrecognised)
}

fn tidied(typed: &str) -> String {
    let text = TIDYING
        .iter()
        .fold(typed.to_owned(), |text, (from, to)| from.replace_all(&text, *to).into_owned());
    let (start, last) = text.trim().rsplit_once(' ').unwrap_or((text.trim(), ""));
    let offset = ZONES.iter().find(|(name, _)| *name == last).map_or(last, |(_, offset)| offset);
    format!("{start} {offset}").trim_end().to_owned()
}

fn in_parts(typed: &str, zone: Tz) -> Option<Written> {
    let dated = DATES.iter().find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(typed, format).ok()?;
        (date.year() >= 1000).then_some((format, rest.trim()))
    });
    let Some((date, rest)) = dated else {
        let zoned = || with_format(typed, "%Y%m%d%H%M%S %#z", zone).filter(|_| typed.len() > 14);
        return compact(typed, zone).or_else(zoned);
    };
    if rest.is_empty() {
        return with_format(typed, date, zone);
    }
    let mut clocks =
        CLOCKS.iter().flat_map(|clock| [format!("{date} {clock}"), format!("{date} {clock} %#z")]);
    // A date alone may name its zone too. That is within the day that it stands for.
    clocks
        .find_map(|format| with_format(typed, &format, zone))
        .or_else(|| with_format(typed.strip_suffix("+0000")?.trim_end(), date, Tz::UTC))
}

/// Digits alone, from the year down.
fn compact(typed: &str, zone: Tz) -> Option<Written> {
    let place = [8, 12, 14].iter().position(|length| *length == typed.len())?;
    let is_year = typed.starts_with("19") || typed.starts_with("20");
    let is_digits = typed.bytes().all(|byte| byte.is_ascii_digit());
    with_format(typed, COMPACT.get(place).filter(|_| is_year && is_digits)?, zone)
}

/// Seconds, milliseconds, microseconds or nanoseconds.
fn unix(typed: &str) -> Option<Time> {
    let (whole, fraction) = typed.split_once('.').unwrap_or((typed, "0"));
    let number: i64 =
        whole.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
    let per_second = match whole.len() {
        9 | 10 => 1,
        12 | 13 => 1_000,
        16 => 1_000_000,
        19 => 1_000_000_000,
        _ => return None,
    };
    Time::from_timestamp(number / per_second, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_in_many_forms() {
        let forms = "2026-08-17T15:00:00Z|2026-08-17 15:00|2026-08-17T15:00|2026-08-17 17:00 +02:00|\
            2026-08-17 15:00:00 UTC|2026-08-17 15:00:00,000|2026-08-17 15:00:00 +0000 UTC|2026/08/17 15:00|\
            202608171500|20260817150000|20260817T150000Z|20260817_150000|20260817 170000+0200|1786978800|\
            1786978800000|1786978800000000|Mon Aug 17 15:00:00 UTC 2026|Mon Aug 17 15:00:00 2026|\
            Mon Aug 17 03:00:00 PM UTC 2026|Mon Aug 17 17:00:00 CEST 2026|August 17, 2026 15:00 UTC|\
            Monday, August 17th, 2026 at 3:00 PM|17 Aug 2026, 11:00am EDT|Aug. 17, 2026 15:00|\
            Mon Aug 17 2026 17:00:00 GMT+0200 (Central European Summer Time)|2026-08-17 23:00 UTC+8|\
            Mon, 17 Aug 2026 15:00:00 UTC|2026年8月17日 15:00";
        let expected = moment("2026-08-17T15:00:00Z".parse().unwrap());
        for form in forms.split('|') {
            assert_eq!(recognise(form, Tz::UTC), Ok(expected), "{form}");
        }
        for form in ["17 Aug 26", "yesterday", "2026-08-17 15:00 IST", "2026", "2026-08-17 or so"] {
            assert_eq!(recognise(form, Tz::UTC), Err(Unread::Unrecognised), "{form}");
        }
    }
}
