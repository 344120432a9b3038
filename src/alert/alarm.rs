//! What a run has to say about one topic, and what of that is news to a channel. Pure.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::memory::{Key, SUMMARY, Told, Topic, UNREAD};
use crate::schedule::Time;

#[derive(Debug, Clone)]
pub struct Alarm {
    pub topic: Topic,
    /// What is wrong now, each with a plain sentence for a message.
    pub failures: Vec<(Key, String)>,
    pub cleared: Cleared,
    /// Where nothing in this run stands against an all-clear, the sentence that gives it.
    pub all_clear: Option<&'static str>,
    /// The deadline that was missed first.
    pub began: Option<Time>,
    /// Markdown, for an issue.
    pub text: String,
    pub runbook: Option<String>,
    pub assignees: Vec<String>,
    pub may_only_create: bool,
    /// The keys that an earlier release gave the same failures.
    pub former_keys: BTreeSet<Key>,
}

/// Which earlier failures a run saw to be over, of those that it does not report again.
#[derive(Debug, Clone)]
pub enum Cleared {
    AllBut(BTreeSet<Key>),
    /// Keys and groups of keys, each with the time at which it was seen.
    Only(BTreeMap<Key, Time>),
}

impl Cleared {
    pub const ALL: Cleared = Cleared::AllBut(BTreeSet::new());
    pub const NONE: Cleared = Cleared::Only(BTreeMap::new());

    /// Evidence from before an alarm says nothing about its end.
    fn covers(&self, key: &Key, told_at: Time) -> bool {
        match self {
            Cleared::AllBut(unknowns) => !unknowns.contains(key),
            Cleared::Only(seen) => {
                key.lineage().any(|group| seen.get(&group).is_some_and(|at| *at >= told_at))
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum News {
    Began,
    Changed,
    Reminder,
    Recovered,
}

impl Alarm {
    /// It says nothing, and so changes nothing.
    pub fn silent(topic: Topic) -> Alarm {
        Alarm {
            topic,
            failures: Vec::new(),
            cleared: Cleared::NONE,
            all_clear: None,
            began: None,
            text: String::new(),
            runbook: None,
            assignees: Vec::new(),
            may_only_create: false,
            former_keys: BTreeSet::new(),
        }
    }

    pub fn over(topic: Topic, all_clear: &'static str) -> Alarm {
        Alarm { cleared: Cleared::ALL, all_clear: Some(all_clear), ..Alarm::silent(topic) }
    }

    pub fn of_removed_job(topic: Topic) -> Alarm {
        Alarm::over(topic, "This job is no longer in the manifest.")
    }

    pub fn is_failing(&self) -> bool {
        !self.failures.is_empty()
    }

    fn keys(&self) -> BTreeSet<Key> {
        self.failures.iter().map(|(key, _)| key.clone()).collect()
    }

    /// What a channel remembers once it has raised this alarm.
    pub fn raised(&self, now: Time) -> Told {
        Told::new(self.keys(), self.began.unwrap_or(now), now)
    }

    /// The failures told before that this run saw neither fail nor recover.
    pub fn unseen(&self, before: &Told) -> BTreeSet<Key> {
        let failing = self.raised(before.at).failures;
        let unseen = before.failures.difference(&failing);
        let is_open =
            |key: &&Key| !self.cleared.covers(key, before.at) && !self.former_keys.contains(key);
        unseen.filter(is_open).cloned().collect()
    }

    /// The one planner of every channel: what is news to one that has told `before`, and what it
    /// remembers once it has told that.
    pub fn news(
        &self,
        before: Option<&Told>,
        now: Time,
        remind: Option<TimeDelta>,
    ) -> (Option<News>, Option<Told>) {
        let Some(before) = before else {
            return self.is_failing().then(|| (News::Began, self.raised(now))).unzip();
        };
        let after = Told::new(&self.keys() | &self.unseen(before), before.began, before.at);
        let is_renamed = !self.former_keys.is_empty() && before.failures == self.former_keys;
        let mut changes = after.failures.symmetric_difference(&before.failures);
        let has_changed =
            changes.any(|key| !key.is_in(UNREAD) && (self.is_failing() || !key.is_in(SUMMARY)));
        let news = if after.failures.is_empty() && self.all_clear.is_some() {
            return (Some(News::Recovered), None);
        } else if has_changed && !is_renamed {
            News::Changed
        } else if self.is_failing() && remind.is_some_and(|remind| now - before.at >= remind) {
            News::Reminder
        } else {
            return (None, Some(after));
        };
        (Some(news), Some(Told { at: now, ..after }))
    }
}

pub struct Alarms {
    /// Worst first.
    pub jobs: Vec<Alarm>,
    /// About the watchdog, or about a whole fleet.
    pub shared: Alarm,
    pub test: Alarm,
    /// No job of the manifest is left out of `jobs`.
    pub has_every_job: bool,
}

impl Alarms {
    pub fn iter(&self) -> impl Iterator<Item = &Alarm> {
        self.jobs.iter().chain([&self.shared, &self.test])
    }
}

/// How much a run has checked. That decides what it may do to issues.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteScope {
    Everything,
    /// It checked only some jobs, but each of them fully.
    SomeJobs,
    /// It skipped some checks of each job.
    SomeParts,
    /// It could not start, so it reports on the watchdog and on no job.
    NoJob,
    /// What it saw may not be the present state of the default branch.
    CreateOnly,
}
