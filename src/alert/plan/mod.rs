//! Decides what to do to which issue. Pure.

use chrono::TimeDelta;

use super::alarm::{Alarm, Alarms, State, Trouble};
use super::body;
use super::marker::{IssueState, Key, Topic};
use crate::model::Rule;
use crate::schedule::Time;
use crate::text::words;

/// One broken token can fail every job at once.
const OPENED_IN_A_RUN: usize = 5;
const RELAPSE: TimeDelta = TimeDelta::days(14);

/// An issue that belongs to this manifest and has a trusted author.
#[derive(Debug, Clone)]
pub struct TrackedIssue {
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
pub struct Draft {
    pub topic: Topic,
    pub title: String,
    pub body: String,
    pub assignees: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Create(Draft),
    /// `body` has the new text and the old state. A comment comes with the body that records it.
    Edit {
        number: u64,
        body: String,
        comment: Option<(String, String)>,
    },
    /// The draft is created if the issue will not reopen.
    Reopen {
        number: u64,
        draft: Draft,
        comment: String,
    },
    Close {
        number: u64,
        comment: String,
    },
    /// Closes a duplicate that a concurrent run opened.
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
    pub issues: &'a [TrackedIssue],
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
        // New alarms go first, in case time runs out.
        actions
            .sort_by_key(|action| !matches!(action, Action::Create { .. } | Action::Reopen { .. }));
        actions
    }

    fn plan_one(&self, alarm: &Alarm) -> Vec<Action> {
        let mut open: Vec<&TrackedIssue> = self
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
            (State::HealthyBut(unknowns), _) => {
                let is_settled = |issue: &&&TrackedIssue| {
                    IssueState::of_body(&issue.body)
                        .is_none_or(|issue_state| issue_state.failures.is_disjoint(unknowns))
                };
                let close = |issue: &&TrackedIssue| Action::Close {
                    number: issue.number,
                    comment: "Everything that this issue reported is resolved.".to_owned(),
                };
                open.iter().filter(is_settled).map(close).collect()
            }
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
        let issue_state =
            IssueState::new(trouble.failures.clone(), trouble.began.unwrap_or(self.now), self.now);
        let draft = Draft {
            topic: alarm.topic.clone(),
            title: body::title(&alarm.topic, self.manifest),
            body: body::issue(&alarm.topic, self.manifest, &issue_state, &trouble.text),
            assignees: alarm.assignees.clone(),
        };
        let of_topic = self.issues.iter().filter(|issue| issue.topic == alarm.topic);
        let last = of_topic
            .filter_map(|issue| Some((issue, issue.closed?)))
            .max_by_key(|(issue, closed)| (closed.at, issue.number));
        if let Some((issue, closed)) = last {
            // A partial run sees fewer failures. That does not count as a change.
            let has_the_same = |before: IssueState| match carry(&before, trouble).failures {
                failures if alarm.may_only_create => failures.is_subset(&before.failures),
                failures => failures == before.failures,
            };
            // A deadline missed after the closing belongs to a new outage.
            let is_same = trouble.began.is_none_or(|began| began <= closed.at)
                && IssueState::of_body(&issue.body).is_some_and(has_the_same);
            if closed.as_not_planned && is_same {
                return None;
            }
            if self.now - closed.at <= RELAPSE && !alarm.may_only_create {
                let comment = body::comment("This is failing again.", &trouble.text);
                return Some(Action::Reopen { number: issue.number, draft, comment });
            }
        }
        Some(Action::Create(draft))
    }

    fn refresh(&self, issue: &TrackedIssue, trouble: &Trouble) -> Option<Action> {
        let blank =
            || IssueState::new(Default::default(), trouble.began.unwrap_or(self.now), self.now);
        let before = IssueState::of_body(&issue.body).unwrap_or_else(blank);
        let issue_state = carry(&before, trouble);
        let lead = if issue_state.failures != before.failures {
            Some("What is wrong has changed.".to_owned())
        } else {
            let is_due = self.remind.is_some_and(|remind| self.now - before.at >= remind);
            is_due.then(|| {
                format!(
                    "This is still failing, after {}.",
                    words::span(self.now - issue_state.began)
                )
            })
        };
        let body_with = |issue_state: &IssueState| {
            body::issue(&issue.topic, self.manifest, issue_state, &trouble.text)
        };
        let comment = lead.map(|lead| {
            (
                body::comment(&lead, &trouble.text),
                body_with(&IssueState { at: self.now, ..issue_state }),
            )
        });
        let body = body_with(&before);
        let is_current = body.trim_end() == issue.body.replace("\r\n", "\n").trim_end();
        (!is_current || comment.is_some()).then_some(Action::Edit {
            number: issue.number,
            body,
            comment,
        })
    }
}

/// What is failing now, and what failed before and could not be seen this time.
fn carry(before: &IssueState, trouble: &Trouble) -> IssueState {
    let is_unseen = |key: &&Key| {
        let is_in_the_file = key.rule().is_some_and(Rule::is_static);
        trouble
            .cleared_amid_unknowns
            .as_ref()
            .is_some_and(|cleared| !cleared.contains(key) && !is_in_the_file)
    };
    let failures = trouble.failures.iter().chain(before.failures.iter().filter(is_unseen));
    IssueState::new(failures.cloned().collect(), before.began, before.at)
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
