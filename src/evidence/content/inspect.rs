//! Applies the manifest's content checks to an output's bytes.

use super::format;
use super::timestamp::{self, NoTimestamp, Written};
use crate::manifest::Content;

#[derive(Debug, Clone)]
pub struct Inspection {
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

pub fn inspect(rules: &Content, bytes: &[u8]) -> Inspection {
    let text = crate::text::decode(bytes);
    let select = |needles: &[String], present: bool| {
        needles.iter().filter(|needle| text.contains(needle.as_str()) == present).cloned().collect()
    };
    Inspection {
        lines: text.lines().count() as u64,
        lacking: select(&rules.contains, false),
        forbidden: select(&rules.not_contains, true),
        malformed: rules.format.and_then(|format| format::check(format, &text).err()),
        written: rules.timestamp.as_ref().map(|place| timestamp::newest(place, rules, &text)),
    }
}
