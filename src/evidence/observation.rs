//! What every source says of an output.

use std::sync::Arc;

use super::content::{Inspection, inspect};
use super::lineage::{Measure, Write};
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;
use crate::text::{BYTE_ORDER_MARKS, gzip};

#[derive(Debug, Clone)]
pub enum Observation {
    /// Every member with `each`, else those that changed last. Never none.
    Found {
        via: Via,
        members: Vec<Member>,
    },
    Missing(Missing),
    /// The manifest asks for a clock that would lie.
    Misread {
        why: String,
        fix: String,
    },
}

#[derive(Debug, Clone)]
pub struct Missing {
    pub via: Via,
    /// Follows the output's name in a sentence: "does not exist".
    pub how: String,
    /// `Ok(None)` where nothing shows that it ever existed.
    pub deleted: Fact<Option<Time>>,
    /// What a mistyped name may have meant.
    pub near: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Member {
    pub name: String,
    pub changed: Changed,
    /// Exact where it is below `min_bytes`; otherwise it may be only a lower bound.
    /// `None` for something that has no content.
    pub size: Option<Fact<u64>>,
    /// `None` where the manifest asks nothing of the text.
    pub text: Option<Fact<Inspection>>,
    pub link: Option<String>,
    /// Something newer that does not count, for a reader who wonders why this is stale.
    pub passed_over: Option<String>,
    /// Why the source would say that it has just changed, even if it had not.
    pub always_now: Option<&'static str>,
    /// Its last changes, newest first, where the source says who made them. Up to the output's
    /// `depth`, and more where they cost nothing.
    pub stamps: Fact<Arc<[Stamp]>>,
    /// For `max_shrink`: the members that came before it, where the source lists them.
    pub earlier: Vec<Write<Measure>>,
}

/// Who made one change.
#[derive(Debug, Clone)]
pub struct Stamp {
    pub time: Time,
    /// When it was first made. A rebase leaves this alone, and moves `time`.
    pub authored: Time,
    /// Empty where the source does not say.
    pub author: String,
    /// The run that made it, where the source says.
    pub run: Option<u64>,
}

impl Stamp {
    pub fn new(time: Time, author: Option<&String>) -> Stamp {
        Stamp { time, authored: time, author: author.cloned().unwrap_or_default(), run: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Changed {
    At(Time),
    /// Somewhere between two bounds, of which either or both may be open.
    Within {
        earliest: Option<Time>,
        latest: Option<Time>,
        gap: Unknown,
    },
}

impl Changed {
    pub fn unknown(gap: Unknown) -> Changed {
        Changed::Within { earliest: None, latest: None, gap }
    }

    pub fn no_later_than(latest: Time, gap: Unknown) -> Changed {
        Changed::Within { earliest: None, latest: Some(latest), gap }
    }

    pub fn exact(&self) -> Fact<Time> {
        match self {
            Changed::At(time) => Ok(*time),
            Changed::Within { gap, .. } => Err(gap.clone()),
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        match self {
            Changed::At(time) => Some(*time),
            Changed::Within { earliest, .. } => *earliest,
        }
    }

    pub fn latest(&self) -> Option<Time> {
        match self {
            Changed::At(time) => Some(*time),
            Changed::Within { latest, .. } => *latest,
        }
    }
}

impl Member {
    pub fn new(name: impl Into<String>, changed: Changed) -> Member {
        let (name, stamps) = (name.into(), Ok(Arc::default()));
        Member {
            name,
            changed,
            size: None,
            text: None,
            link: None,
            passed_over: None,
            always_now: None,
            stamps,
            earlier: Vec::new(),
        }
    }

    pub fn with_stamps(self, stamps: impl IntoIterator<Item = Stamp>) -> Member {
        let mut stamps: Vec<Stamp> = stamps.into_iter().collect();
        stamps.sort_by_key(|stamp| std::cmp::Reverse(stamp.time));
        Member { stamps: Ok(stamps.into()), ..self }
    }

    /// Adds the size, and if the manifest asks about the text, what `read` gives.
    pub fn with_content(
        self,
        output: &Output,
        size: Fact<u64>,
        read: impl FnOnce() -> Fact<Vec<u8>>,
    ) -> Member {
        let may_be_blank = size.as_ref().is_ok_and(|size| may_be_blank(&self.name, *size));
        let needs_text = output.content.reads(&self.name);
        let bytes = (needs_text || may_be_blank).then(read);
        let is_blank = |bytes: &[u8]| {
            let unpacked = gzip::unpack(bytes).ok().filter(|_| !bytes.is_empty());
            unpacked.is_some_and(|it| it.is_empty() || BYTE_ORDER_MARKS.contains(&&*it))
        };
        let is_blank =
            matches!(&bytes, Some(Ok(it)) if it.len() as u64 <= LONGEST_EMPTY_GZIP && is_blank(it));
        let size = if is_blank { Ok(0) } else { size };
        let text = bytes.filter(|_| needs_text).map(|bytes| inspect(&output.content, &bytes?));
        Member { size: Some(size), text, ..self }
    }
}

/// Its header may hold the name of the file that was packed.
const LONGEST_EMPTY_GZIP: u64 = 300;

/// Whether a file of this size may be only a byte-order mark, or a gzip of nothing.
pub fn may_be_blank(name: &str, size: u64) -> bool {
    (2..=3).contains(&size) || (gzip::is_named_so(name) && (1..=LONGEST_EMPTY_GZIP).contains(&size))
}

impl Observation {
    pub fn missing(via: Via, how: impl Into<String>) -> Observation {
        Observation::Missing(Missing { via, how: how.into(), deleted: Ok(None), near: None })
    }

    /// `how` says what is wrong when there is no member.
    pub fn of(via: Via, members: Vec<Member>, how: &str) -> Observation {
        if members.is_empty() {
            Observation::missing(via, how)
        } else {
            Observation::Found { via, members }
        }
    }
}

/// Keeps all of `found` for an output with `each`, else the newest.
pub fn relevant<T>(output: &Output, mut found: Vec<T>, time: impl Fn(&T) -> Time) -> Vec<T> {
    let newest = found.iter().map(&time).max();
    found.retain(|item| output.each || Some(time(item)) == newest);
    found
}

/// For a list that was not read to its end, where something newer may lie.
pub fn list_too_long() -> Unknown {
    Unknown::because("GitHub's list is longer than the 1,000 entries that are read")
}
