//! Applies the manifest's content checks to an output's bytes.

use super::limit::too_large;
use super::timestamp::{self, NoTimestamp};
use super::when::Written;
use super::{format, json};
use crate::manifest::{Content, JsonPath};
use crate::model::Fact;
use crate::text::gzip::{self, Fault};

#[derive(Debug, Clone, Default)]
pub struct Inspection {
    /// It is gzip that ends early or fails its checksum. Nothing else was looked at.
    pub is_damaged: bool,
    /// The matches of `count`, or why it is not JSON.
    pub count: Option<Result<u64, String>>,
    pub lines: u64,
    /// Those of `contains` that are not there.
    pub lacking: Vec<String>,
    /// Those of `not_contains` that are.
    pub forbidden: Vec<String>,
    /// Why it does not parse as its `format`.
    pub malformed: Option<String>,
    /// `None` where the manifest asks for no timestamp.
    pub written: Option<Result<Written, NoTimestamp>>,
}

pub fn inspect(rules: &Content, bytes: &[u8]) -> Fact<Inspection> {
    let text = match gzip::unpack(bytes) {
        Ok(bytes) => crate::text::decode(&bytes),
        Err(Fault::TooLarge) => return Err(too_large()),
        Err(Fault::Damaged) => {
            let written = rules.timestamp.as_ref().map(|_| Err(NoTimestamp::NoMatch));
            return Ok(Inspection { is_damaged: true, written, ..Inspection::default() });
        }
    };
    let select = |needles: &[String], present: bool| {
        needles.iter().filter(|needle| text.contains(needle.as_str()) == present).cloned().collect()
    };
    let not_json = || timestamp::why_not_json(&text, rules.format);
    Ok(Inspection {
        is_damaged: false,
        count: rules.count.as_ref().map(|path| matches(path, &text).ok_or_else(not_json)),
        lines: text.lines().count() as u64,
        lacking: select(&rules.contains, false),
        forbidden: select(&rules.not_contains, true),
        malformed: rules.format.and_then(|format| format::check(format, &text).err()),
        written: rules.timestamp.as_ref().map(|place| timestamp::newest(place, rules, &text)),
    })
}

/// The matches of `path`. What is not JSON has none.
pub fn count(path: &JsonPath, bytes: &[u8]) -> u64 {
    let text = gzip::unpack(bytes).ok().map(|bytes| crate::text::decode(&bytes));
    text.and_then(|text| matches(path, &text)).unwrap_or_default()
}

fn matches(path: &JsonPath, text: &str) -> Option<u64> {
    let mut count = 0;
    json::select(path, text, &mut |_| count += 1).ok().map(|()| count)
}
