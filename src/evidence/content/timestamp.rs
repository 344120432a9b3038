//! The time written inside an output.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use chrono_tz::Tz;
use serde_json::value::RawValue;

use super::{format, json};
use crate::manifest::{Content, DataFormat, Timestamp};
use crate::schedule::{Time, after, in_zone};

/// A moment, or for a plain date the whole day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Written {
    pub start: Time,
    pub end: Time,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoTimestamp {
    NotJson(String),
    NoMatch,
    /// Day and month could be either way round.
    Ambiguous,
    Unrecognised,
}

const ZONED: &[&str] = &["%Y-%m-%d %H:%M:%S%.f %#z", "%Y-%m-%d %H:%M %#z", "%Y%m%d %H%M%S%#z"];
const LOCAL: &[&str] = &[
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M",
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y%m%d%H%M%S",
];
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
];

/// The newest of the matches. One that cannot be read could be the newest, so it is an error.
pub fn newest(place: &Timestamp, rules: &Content, text: &str) -> Result<Written, NoTimestamp> {
    let mut newest: Result<Option<Written>, NoTimestamp> = Ok(None);
    let mut consider = |typed: &str| {
        if let (Ok(so_far), typed) = (&newest, typed.trim())
            && !typed.is_empty()
        {
            let written = match &rules.timestamp_format {
                Some(format) => {
                    with_format(typed, format, rules.zone).ok_or(NoTimestamp::Unrecognised)
                }
                None => recognise(typed, rules.zone),
            };
            newest = written.map(|written| Some(written).max(*so_far));
        }
    };
    match place {
        Timestamp::Json(path) => {
            let mut found = |value: &RawValue| match serde_json::from_str(value.get()) {
                Ok(None::<String>) => {}
                Ok(Some(string)) => consider(&string),
                // A number is written anew, so that `1.7e9` reads as seconds.
                Err(_) => match value.get().parse::<serde_json::Number>() {
                    Ok(number) => consider(&number.to_string()),
                    Err(_) => consider("no time"),
                },
            };
            json::select(path, text, &mut found).map_err(|_| not_json(text, rules.format))?;
        }
        Timestamp::Regex(regex) => {
            let found = regex
                .captures_iter(text)
                .filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
            found.for_each(|found| consider(found.as_str()));
        }
    }
    newest?.ok_or(NoTimestamp::NoMatch)
}

fn not_json(text: &str, format: Option<DataFormat>) -> NoTimestamp {
    let format = format.filter(|format| *format == DataFormat::JsonLines);
    let why = format::check(format.unwrap_or(DataFormat::Json), text).err();
    NoTimestamp::NotJson(why.unwrap_or_else(|| format!("it nests over {} deep", json::DEPTH_LIMIT)))
}

fn moment(time: Time) -> Written {
    Written { start: time, end: time }
}

fn with_format(typed: &str, format: &str, zone: Tz) -> Option<Written> {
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

fn recognise(typed: &str, zone: Tz) -> Result<Written, NoTimestamp> {
    if let Some(time) = epoch(typed) {
        return Ok(moment(time));
    }
    // A year comes first only with four digits: `03/04/26` is no day in the year 3.
    let mut numbers =
        typed.split(['/', '.', '-']).map(|part| part.len() <= 2 && part.parse::<u8>().is_ok());
    if numbers.next() == Some(true) && numbers.next() == Some(true) {
        return Err(NoTimestamp::Ambiguous);
    }
    let tidied = match typed.strip_suffix("UTC").or(typed.strip_suffix("GMT")) {
        Some(rest) => format!("{} +00:00", rest.trim_end()),
        None => typed.to_owned(),
    };
    let standard = DateTime::parse_from_rfc3339(typed)
        .or_else(|_| DateTime::parse_from_rfc2822(&tidied.replace("+00:00", "+0000")));
    if let Ok(time) = standard {
        return Ok(moment(time.to_utc()));
    }
    let tidied = if typed.starts_with(|c: char| c.is_ascii_digit()) {
        tidied.replacen('T', " ", 1)
    } else {
        tidied
    };
    let mut formats = ZONED.iter().chain(LOCAL).chain(DATES);
    let is_plausible = |written: &Written| written.start >= Time::UNIX_EPOCH;
    formats
        .find_map(|format| with_format(&tidied, format, zone).filter(is_plausible))
        .ok_or(NoTimestamp::Unrecognised)
}

/// Seconds (9 or 10 digits) or milliseconds (12 or 13). Other lengths are dates or no times.
fn epoch(typed: &str) -> Option<Time> {
    let (whole, fraction) = typed.split_once('.').unwrap_or((typed, "0"));
    let number: i64 =
        whole.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
    match whole.len() {
        9 | 10 => Time::from_timestamp(number, 0),
        12 | 13 => Time::from_timestamp(number / 1000, 0),
        _ => None,
    }
}
