//! The two hidden lines at the top of an issue: its owner, and what was last reported.
//!
//! Issues outlive releases, so a later release must still read what this one writes.

use std::collections::BTreeSet;

use chrono::SecondsFormat;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::model::{Check, Rule, Via};
use crate::schedule::Time;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'/').remove(b'-');
/// Keeps the hidden lines far below the size limit of a body.
const KEY_LIMIT: usize = 300;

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
    pub fn marker(&self, manifest: &str) -> String {
        let topic = match self {
            Topic::Job(name) => format!("job={}", encode(name)),
            Topic::Shared => "shared".to_owned(),
            Topic::Test => "test".to_owned(),
            Topic::Fleet => "fleet".to_owned(),
        };
        format!("<!-- freshdog v1 manifest={} {topic} -->", encode(manifest))
    }

    /// The topic of an issue that belongs to `manifest`.
    pub fn of_body(body: &str, manifest: &str) -> Option<Topic> {
        let (path, topic) =
            comment(body.lines().next()?, "freshdog v1 manifest=")?.split_once(' ')?;
        match topic {
            _ if decode(path) != manifest => None,
            "shared" => Some(Topic::Shared),
            "test" => Some(Topic::Test),
            "fleet" => Some(Topic::Fleet),
            _ => topic.strip_prefix("job=").map(|name| Topic::Job(decode(name))),
        }
    }
}

fn comment<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    line.trim().strip_prefix("<!-- ")?.strip_prefix(start)?.strip_suffix(" -->")
}

/// `--` would end the comment, so a dash after a dash is escaped too.
fn encode(text: &str) -> String {
    let escaped = utf8_percent_encode(text, ESCAPED).to_string();
    let pairs = std::iter::once(' ').chain(escaped.chars()).zip(escaped.chars());
    pairs
        .map(|pair| if pair == ('-', '-') { "%2D".to_owned() } else { pair.1.to_string() })
        .collect()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Names a finding across runs, whatever its wording: `RULE:DIGEST`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(String);

impl Key {
    pub fn new(rule: Rule, parts: &[&str]) -> Key {
        let digest = Sha256::digest(parts.join("\0"));
        Key(digest.iter().take(4).fold(format!("{rule}:"), |key, byte| format!("{key}{byte:02x}")))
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

    pub fn rule(&self) -> Option<Rule> {
        Rule::from_id(self.0.split(':').next()?)
    }
}

/// What an issue last reported. It affects notifications, never a verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IssueState {
    pub failures: BTreeSet<Key>,
    pub began: Time,
    /// When someone was last notified.
    pub at: Time,
}

impl IssueState {
    pub fn new(failures: BTreeSet<Key>, began: Time, at: Time) -> IssueState {
        IssueState { failures: failures.into_iter().take(KEY_LIMIT).collect(), began, at }
    }

    pub fn line(&self) -> String {
        let [began, at] =
            [self.began, self.at].map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true));
        let failures: Vec<&str> = self.failures.iter().map(|key| key.0.as_str()).collect();
        format!("<!-- freshdog-state began={began} told={at} failures={} -->", failures.join(","))
    }

    /// `None` for an issue that the Action opened without the binary, or whose line was edited away.
    pub fn of_body(body: &str) -> Option<IssueState> {
        let fields = comment(body.lines().nth(1)?, "freshdog-state ")?;
        let field = |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name));
        let is_key = |key: &&str| {
            !key.is_empty()
                && key.len() < 64
                && !key.contains("--")
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-:".contains(&byte))
        };
        Some(IssueState {
            failures: field("failures=")?
                .split(',')
                .filter(is_key)
                .map(|key| Key(key.to_owned()))
                .collect(),
            began: field("began=")?.parse().ok()?,
            at: field("told=")?.parse().ok()?,
        })
    }
}
