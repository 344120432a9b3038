//! Looks inside an output. Nothing of what it holds is kept, so no report can quote it.

mod format;
mod timestamp;

use std::io::Read;
use std::path::Path;

pub use timestamp::{NoTimestamp, Written};

use crate::manifest::Content;
use crate::model::{Fact, Unknown};

/// The most that is read of one output. Size and age need no read, and have no limit.
pub const SIZE_LIMIT: usize = 64 << 20;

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

pub fn read_file(path: &Path) -> Fact<Vec<u8>> {
    let unreadable =
        |error: std::io::Error| Unknown::because(format!("it cannot be read ({error})"));
    let file = std::fs::File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > SIZE_LIMIT as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > SIZE_LIMIT { Err(too_large()) } else { Ok(bytes) }
}

pub fn too_large() -> Unknown {
    Unknown::because(format!("it is over the {} MiB that content checks read", SIZE_LIMIT >> 20))
        .fix("check its size with `min_bytes` alone, or watch a smaller file that the job writes beside it")
}
