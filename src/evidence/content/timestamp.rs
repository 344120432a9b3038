//! The time written inside an output.

use chrono::Datelike;
use serde_json::value::RawValue;

use super::when::{Unread, Written, recognise, with_format};
use super::{format, json};
use crate::manifest::{Content, DataFormat, Timestamp};

/// No job is this far behind. Such a reading comes from a wrong format or unit.
const FIRST_YEAR: i32 = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoTimestamp {
    NotJson(String),
    NoMatch,
    /// More of the matches are null or empty than `min_fresh` allows.
    Blank,
    /// Day and month could be either way round.
    Ambiguous,
    Unrecognised,
    /// It reads as this year.
    Implausible(i32),
}

/// The newest of the matches, or with `min_fresh` the oldest of that share of the newest. One that
/// cannot be read could be the newest, so it is an error.
pub fn newest(place: &Timestamp, rules: &Content, text: &str) -> Result<Written, NoTimestamp> {
    let mut all: Result<Vec<Written>, Unread> = Ok(Vec::new());
    let mut matches = 0;
    let mut consider = |typed: &str| {
        matches += 1;
        if let (Ok(so_far), typed) = (&mut all, typed.trim())
            && !typed.is_empty()
        {
            let written = match &rules.timestamp_format {
                Some(format) => with_format(typed, format, rules.zone).ok_or(Unread::Unrecognised),
                None => recognise(typed, rules.zone),
            };
            match (written, so_far.first_mut()) {
                (Ok(written), Some(newest)) if rules.min_fresh.is_none() => {
                    *newest = written.max(*newest)
                }
                (Ok(written), _) => so_far.push(written),
                (Err(unread), _) => all = Err(unread),
            }
        }
    };
    match place {
        Timestamp::Json(path) => {
            let mut found = |value: &RawValue| match serde_json::from_str(value.get()) {
                Ok(None::<String>) => consider(""),
                Ok(Some(string)) => consider(&string),
                // A number is written anew, so that `1.7e9` reads as seconds.
                Err(_) => match value.get().parse::<serde_json::Number>() {
                    Ok(number) => consider(&number.to_string()),
                    Err(_) => consider("no time"),
                },
            };
            json::select(path, text, &mut found)
                .map_err(|_| NoTimestamp::NotJson(why_not_json(text, rules.format)))?;
        }
        Timestamp::Regex(regex) => {
            let found = regex
                .captures_iter(text)
                .filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
            found.for_each(|found| consider(found.as_str()));
        }
    }
    let mut all = all.map_err(|unread| match unread {
        Unread::Ambiguous => NoTimestamp::Ambiguous,
        Unread::Unrecognised => NoTimestamp::Unrecognised,
    })?;
    all.sort_unstable_by(|one, other| other.cmp(one));
    let year = all.first().ok_or(NoTimestamp::NoMatch)?.start.year();
    if year < FIRST_YEAR {
        return Err(NoTimestamp::Implausible(year));
    }
    let needed = rules.min_fresh.map_or(1, |share| share.of(matches));
    all.into_iter().nth(needed.saturating_sub(1)).ok_or(NoTimestamp::Blank)
}

pub fn why_not_json(text: &str, format: Option<DataFormat>) -> String {
    let format = format.filter(|format| *format == DataFormat::JsonLines);
    let why = format::check(format.unwrap_or(DataFormat::Json), text).err();
    why.unwrap_or_else(|| format!("it nests over {} deep", json::DEPTH_LIMIT))
}
