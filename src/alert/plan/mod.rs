//! Decides what to do to which issue. Pure.

use chrono::TimeDelta;

use super::alarm::{Alarm, Alarms, State, Trouble};
use super::body;
use super::marker::{Key, Told, Topic};
use crate::rule::Rule;
use crate::schedule::Time;
use crate::text::words;

/// One broken token can fail every job at once.
const OPENED_IN_A_RUN: usize = 5;
const RELAPSE: TimeDelta = TimeDelta::days(14);

/// An issue of this manifest's, by an author who can be trusted.
#[derive(Debug, Clone)]
pub struct Known {
    pub number: u64,
    pub url: Option<String>,
    pub topic: Topic,
    pub body: String,
    pub closed: Option<Closed>,
}

#[derive(Debug, Clone, Copy)]
pub struct Closed {
    pub at: Time,
    pub as_not_planned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Create {
        topic: Topic,
        title: String,
        body: String,
        assignees: Vec<String>,
    },
    Edit {
        number: u64,
        body: String,
        comment: Option<String>,
    },
    Reopen {
        number: u64,
        body: String,
        comment: String,
    },
    Close {
        number: u64,
        comment: String,
    },
    /// Closes a twin that a racing run opened.
    Fold {
        number: u64,
        into: u64,
    },
}

pub struct Planner<'a> {
    pub manifest: &'a str,
    pub now: Time,
    pub remind: Option<TimeDelta>,
    /// Open issues, and closed ones where they were read.
    pub issues: &'a [Known],
}

impl Planner<'_> {
    pub fn plan(&self, alarms: &Alarms) -> Vec<Action> {
        let (mut actions, mut overflow, mut opened) = (Vec::new(), Vec::new(), 0);
        for alarm in &alarms.jobs {
            let planned = self.plan_one(alarm);
            let opens = planned
                .iter()
                .any(|action| matches!(action, Action::Create { .. } | Action::Reopen { .. }));
            match &alarm.topic {
                Topic::Job(name) if opens && opened == OPENED_IN_A_RUN => {
                    overflow.push(name.clone())
                }
                _ => {
                    opened += usize::from(opens);
                    actions.extend(planned);
                }
            }
        }
        actions.extend(self.plan_one(&with_overflow(alarms.shared.clone(), &overflow)));
        actions.extend(self.plan_one(&alarms.test));
        // When time is short, a new alarm matters most.
        actions
            .sort_by_key(|action| !matches!(action, Action::Create { .. } | Action::Reopen { .. }));
        actions
    }

    fn plan_one(&self, alarm: &Alarm) -> Vec<Action> {
        let mut open: Vec<&Known> = self
            .issues
            .iter()
            .filter(|issue| issue.topic == alarm.topic && issue.closed.is_none())
            .collect();
        open.sort_by_key(|issue| issue.number);
        open.dedup_by_key(|issue| issue.number);
        match (&alarm.state, open.split_first()) {
            (State::Failing(trouble), None) => self.raise(alarm, trouble).into_iter().collect(),
            _ if alarm.may_only_create => Vec::new(),
            (State::Unknown, _) => Vec::new(),
            (State::Healthy(why), _) => open
                .iter()
                .map(|issue| Action::Close { number: issue.number, comment: (*why).to_owned() })
                .collect(),
            (State::Failing(trouble), Some((first, twins))) => {
                let folds = twins
                    .iter()
                    .map(|twin| Action::Fold { number: twin.number, into: first.number });
                self.refresh(first, trouble).into_iter().chain(folds).collect()
            }
        }
    }

    /// Opens an issue for a topic that has no open one.
    fn raise(&self, alarm: &Alarm, trouble: &Trouble) -> Option<Action> {
        let told = Told::new(trouble.failures.clone(), trouble.began.unwrap_or(self.now), self.now);
        let body = body::issue(&alarm.topic, self.manifest, &told, &trouble.text);
        let of_topic = self.issues.iter().filter(|issue| issue.topic == alarm.topic);
        let last = of_topic
            .filter_map(|issue| Some((issue, issue.closed?)))
            .max_by_key(|(issue, closed)| (closed.at, issue.number));
        if let Some((issue, closed)) = last {
            // A deadline missed after the closing belongs to a new outage.
            let is_same = trouble.began.is_none_or(|began| began <= closed.at)
                && Told::of_body(&issue.body)
                    .is_some_and(|before| carry(&before, trouble).failures == before.failures);
            if closed.as_not_planned && is_same {
                return None;
            }
            if self.now - closed.at <= RELAPSE && !alarm.may_only_create {
                let comment = body::comment("This is failing again.", &trouble.text);
                return Some(Action::Reopen { number: issue.number, body, comment });
            }
        }
        let title = body::title(&alarm.topic, self.manifest);
        Some(Action::Create {
            topic: alarm.topic.clone(),
            title,
            body,
            assignees: alarm.assignees.clone(),
        })
    }

    fn refresh(&self, issue: &Known, trouble: &Trouble) -> Option<Action> {
        let blank = || Told::new(Default::default(), trouble.began.unwrap_or(self.now), self.now);
        let before = Told::of_body(&issue.body).unwrap_or_else(blank);
        let mut told = carry(&before, trouble);
        let lead = if told.failures != before.failures {
            Some("What is wrong has changed.".to_owned())
        } else {
            let is_due = self.remind.is_some_and(|remind| self.now - before.at >= remind);
            is_due.then(|| {
                format!("This is still failing, after {}.", words::span(self.now - told.began))
            })
        };
        if lead.is_some() {
            told.at = self.now;
        }
        let body = body::issue(&issue.topic, self.manifest, &told, &trouble.text);
        let comment = lead.map(|lead| body::comment(&lead, &trouble.text));
        let is_current = body.trim_end() == issue.body.replace("\r\n", "\n").trim_end();
        (!is_current).then_some(Action::Edit { number: issue.number, body, comment })
    }
}

/// What is failing now, and what failed before and could not be seen this time.
fn carry(before: &Told, trouble: &Trouble) -> Told {
    let is_unseen = |key: &&Key| {
        let is_in_the_file = key.rule().is_some_and(Rule::is_static);
        trouble
            .cleared_amid_unknowns
            .as_ref()
            .is_some_and(|cleared| !cleared.contains(key) && !is_in_the_file)
    };
    let failures = trouble.failures.iter().chain(before.failures.iter().filter(is_unseen));
    Told::new(failures.cloned().collect(), before.began, before.at)
}

fn with_overflow(mut shared: Alarm, jobs: &[String]) -> Alarm {
    if jobs.is_empty() {
        return shared;
    }
    let mut trouble = match shared.state {
        State::Failing(trouble) => trouble,
        _ => Trouble::default(),
    };
    trouble.failures.extend(jobs.iter().map(|job| Key::new(Rule::Alert, &[job])));
    trouble.text = body::of_overflow(jobs) + &trouble.text;
    shared.state = State::Failing(trouble);
    shared
}

#[cfg(test)]
mod tests;
