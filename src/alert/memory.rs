//! What a channel remembers of an alarm. It affects notifications, never a verdict.
//!
//! Issues and logbooks outlive releases, so a later release must still read what this one writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use chrono::SecondsFormat;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::model::{Check, Rule, Via};
use crate::schedule::Time;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'/').remove(b'-');
/// Two such lists leave room for an issue's text.
const KEY_LIMIT: usize = 700;
/// The group of the keys that stand for all findings past the limit.
pub const OVERFLOW: &str = "more";
/// The group of the keys that say only that something is wrong with a fleet.
pub const SUMMARY: &str = "fleet";
/// The group of the keys of repositories that could not be verified. They come and go with every
/// outage, so they are no news, but each stands against an all-clear until it is read.
pub const UNREAD: &str = "unread";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    Job(String),
    /// Unverifiable checks, and the watchdog's own problems.
    Shared,
    Test,
    /// All that is wrong in many repositories.
    Fleet,
}

impl Topic {
    pub fn parse(text: &str) -> Option<Topic> {
        match text {
            "shared" => Some(Topic::Shared),
            "test" => Some(Topic::Test),
            "fleet" => Some(Topic::Fleet),
            _ => text.strip_prefix("job=").map(|name| Topic::Job(decode(name))),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Topic::Job(name) => write!(f, "job={}", encode(name)),
            Topic::Shared => f.write_str("shared"),
            Topic::Test => f.write_str("test"),
            Topic::Fleet => f.write_str("fleet"),
        }
    }
}

/// One word that can stand in an HTML comment. `--` would end it, so a second dash is escaped too.
pub fn encode(text: &str) -> String {
    let escaped = utf8_percent_encode(text, ESCAPED).to_string();
    let pairs = std::iter::once(' ').chain(escaped.chars()).zip(escaped.chars());
    pairs
        .map(|pair| if pair == ('-', '-') { "%2D".to_owned() } else { pair.1.to_string() })
        .collect()
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Names a finding across runs, whatever its wording, as in `RULE:DIGEST`. What comes before a
/// colon names a group of findings.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(String);

impl Key {
    pub fn named(name: &str) -> Key {
        Key(name.to_owned())
    }

    pub fn new(rule: Rule, parts: &[&str]) -> Key {
        Key::named(rule.id()).member(parts, 4)
    }

    /// A key in this group, with a digest of so many bytes.
    pub fn member(&self, parts: &[&str], bytes: usize) -> Key {
        let digest = Sha256::digest(parts.join("\0"));
        let hex: String = digest.iter().take(bytes).map(|byte| format!("{byte:02x}")).collect();
        self.part(&hex)
    }

    pub fn part(&self, name: &str) -> Key {
        Key(format!("{self}:{name}"))
    }

    /// One key in this group that changes whenever `keys` do.
    pub fn standing_for<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) -> Key {
        self.member(&keys.into_iter().map(|key| key.0.as_str()).collect::<Vec<&str>>(), 4)
    }

    pub fn of(check: &Check) -> Key {
        let (job, subject) = (check.job.as_deref().unwrap_or_default(), check.subject.as_str());
        // Closing one gap, expiry or manifest error as "not planned" must not silence the next.
        match (check.last_change.or(check.deadline).filter(|_| check.notify), check.via) {
            (Some(time), _) => Key::new(check.rule, &[job, subject, &time.to_string()]),
            (None, Some(Via::Manifest)) if check.job.is_none() => {
                Key::new(check.rule, &[&check.message])
            }
            (None, _) => Key::new(check.rule, &[job, subject]),
        }
    }

    /// The groups that it is in, and itself.
    pub fn lineage(&self) -> impl Iterator<Item = Key> {
        let ends = self.0.match_indices(':').map(|(at, _)| at).chain([self.0.len()]);
        ends.filter_map(|end| self.0.get(..end)).map(Key::named)
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.0.split(':').next() == Some(group)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a channel last told people about one topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Told {
    pub failures: BTreeSet<Key>,
    pub began: Time,
    pub at: Time,
}

/// What the webhook has told.
pub type Posted = BTreeMap<Topic, Told>;

impl Told {
    /// Failures past the limit become one key, so that a change among them is still a change.
    pub fn new(failures: BTreeSet<Key>, began: Time, at: Time) -> Told {
        let (mut kept, others): (Vec<Key>, Vec<Key>) =
            failures.into_iter().partition(|key| key.is_in(OVERFLOW));
        kept.truncate(20);
        if let Some(rest) = others.get(KEY_LIMIT..).filter(|rest| !rest.is_empty()) {
            kept.push(Key::named(OVERFLOW).standing_for(rest));
        }
        Told { failures: others.into_iter().take(KEY_LIMIT).chain(kept).collect(), began, at }
    }

    pub fn parse(fields: &str) -> Option<Told> {
        let field = |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name));
        let is_key = |key: &&str| {
            !key.is_empty()
                && key.len() < 64
                && !key.contains("--")
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-:".contains(&byte))
        };
        Some(Told {
            failures: field("failures=")?.split(',').filter(is_key).map(Key::named).collect(),
            began: field("began=")?.parse().ok()?,
            at: field("told=")?.parse().ok()?,
        })
    }
}

impl fmt::Display for Told {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [began, at] =
            [self.began, self.at].map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true));
        let failures: Vec<&str> = self.failures.iter().map(|key| key.0.as_str()).collect();
        write!(f, "began={began} told={at} failures={}", failures.join(","))
    }
}
