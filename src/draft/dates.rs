//! Recognises files that are named for the date on which they were written.

use std::sync::LazyLock;

use chrono::Datelike;
use regex::{Captures, Regex};

use super::groups::literal;
use crate::schedule::Time;
use crate::text::dates::is_unit;

static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let months = "january|february|march|april|may|june|july|august|september|october|november|\
                  december|jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec";
    let weekdays = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
    Regex::new(&format!(r"(?i)[0-9]+|\b(?:{months}|{weekdays})\b")).ok()
});

/// The years that the numbers in a path can stand for.
fn years(file: &str) -> impl Iterator<Item = i32> {
    let readings = file.split(|c: char| !c.is_ascii_digit()).flat_map(|digits| {
        let number = |part: Option<&str>| part?.parse::<i32>().ok();
        let length = digits.len();
        let seconds = digits.get(..10).filter(|_| matches!(length, 10 | 13));
        let moment = seconds.and_then(|seconds| Time::from_timestamp(seconds.parse().ok()?, 0));
        [
            number(digits.get(..4)).filter(|_| matches!(length, 4 | 6 | 8 | 10 | 12 | 14)),
            number(digits.get(4..)).filter(|_| length == 8),
            number(digits.get(..2)).filter(|_| length == 6).map(|year| 2000 + year),
            moment.map(|moment| moment.year()),
        ]
    });
    readings.flatten().filter(|year| (2000..2100).contains(year))
}

/// Whether the path holds the year of `time`. Around New Year, the one on either side will do.
pub fn is_dated_at(file: &str, time: Time) -> bool {
    let near =
        time.year() - i32::from(time.month() <= 2)..=time.year() + i32::from(time.month() == 12);
    years(file).any(|year| near.contains(&year))
}

/// A glob that the files of other dates share. `None` for a path without a year.
pub fn family(file: &str) -> Option<String> {
    years(file).next()?;
    Some(with_parts(file, |_| "*".to_owned())?.replace("**", "*"))
}

/// `????-??-??.md` rather than `*-*-*.md`, where the numbers in all of `files` are padded alike.
pub fn exact<'a>(mut files: impl Iterator<Item = &'a str>) -> Option<String> {
    let of = |file: &str| {
        let is_padded = |part: &str| part.len() > 1 && part.starts_with(char::is_numeric);
        with_parts(file, |part| if is_padded(part) { "?".repeat(part.len()) } else { "*".into() })
    };
    let first = of(files.next()?)?;
    (!first.contains('*') && files.all(|file| of(file).as_ref() == Some(&first))).then_some(first)
}

fn with_parts(file: &str, glob: impl Fn(&str) -> String) -> Option<String> {
    let file = literal(file);
    let replaced = PARTS.as_ref()?.replace_all(&file, |found: &Captures<'_>| {
        let part = found.get_match();
        let before = file.get(..part.start()).unwrap_or_default();
        let word = before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        if part.len() < 4 && !is_unit(word) {
            part.as_str().to_owned()
        } else {
            glob(part.as_str())
        }
    });
    Some(replaced.into_owned())
}
