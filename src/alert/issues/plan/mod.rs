//! Decides what to do to which issue. Pure.

use chrono::TimeDelta;

use super::body::Body;
use crate::alert::alarm::{Alarm, Alarms, News};
use crate::alert::memory::{Key, Told, Topic};
use crate::alert::wording;
use crate::model::Rule;
use crate::schedule::Time;
use crate::text::words;

/// One broken token can fail every job at once.
const OPENED_IN_A_RUN: usize = 5;
const RELAPSE: TimeDelta = TimeDelta::days(14);

/// An issue with a marker and a trusted author.
#[derive(Debug, Clone)]
pub struct TrackedIssue {
    pub number: u64,
    pub url: Option<String>,
    pub body: Body,
    pub closed: Option<Closed>,
}

#[derive(Debug, Clone, Copy)]
pub struct Closed {
    pub at: Time,
    pub as_not_planned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Draft {
    pub title: String,
    pub body: Body,
    pub assignees: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Create(Draft),
    /// `body` has the new text. A comment comes with what the issue remembers once it is made.
    Edit {
        number: u64,
        body: Body,
        comment: Option<(String, Told)>,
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

impl Action {
    pub fn opens(&self) -> bool {
        matches!(self, Action::Create(_) | Action::Reopen { .. })
    }
}

pub struct Planner<'a> {
    pub owner: &'a str,
    pub now: Time,
    pub remind: Option<TimeDelta>,
    /// The workflow step that runs us, if this run could not start.
    pub stuck_step: Option<&'a str>,
    /// The owner's open issues, and its closed ones where they were read.
    pub issues: &'a [TrackedIssue],
}

impl Planner<'_> {
    pub fn plan(&self, alarms: &Alarms) -> Vec<Action> {
        let (mut actions, mut overflow, mut opened) = (Vec::new(), Vec::new(), 0);
        for alarm in &alarms.jobs {
            let planned = self.plan_one(alarm);
            let opens = planned.iter().any(Action::opens);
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
        actions.sort_by_key(|action| !action.opens());
        actions
    }

    fn plan_one(&self, alarm: &Alarm) -> Vec<Action> {
        let of_topic = || self.issues.iter().filter(|issue| issue.body.topic == alarm.topic);
        let mut open: Vec<&TrackedIssue> = of_topic().filter(|it| it.closed.is_none()).collect();
        open.sort_by_key(|issue| issue.number);
        let last = of_topic()
            .filter_map(|issue| Some((issue, issue.closed?)))
            .max_by_key(|(issue, closed)| (closed.at, issue.number));
        match open.split_first() {
            None if alarm.is_failing() => self.raise(alarm, last).into_iter().collect(),
            _ if alarm.may_only_create => Vec::new(),
            None => last.and_then(|last| self.end_silence(alarm, last)).into_iter().collect(),
            Some((first, twins)) if alarm.is_failing() => {
                let fold =
                    |twin: &&TrackedIssue| Action::Fold { number: twin.number, into: first.number };
                self.refresh(alarm, first).into_iter().chain(twins.iter().map(fold)).collect()
            }
            Some(_) => open.iter().filter_map(|issue| self.refresh(alarm, issue)).collect(),
        }
    }

    /// Opens an issue for a topic that has no open one.
    fn raise(&self, alarm: &Alarm, last: Option<(&TrackedIssue, Closed)>) -> Option<Action> {
        let draft = |earlier: Option<&Body>| Draft {
            title: wording::title(&alarm.topic, self.owner),
            body: self.body(alarm, alarm.raised(self.now), &alarm.text, earlier),
            assignees: alarm.assignees.clone(),
        };
        if let Some((issue, closed)) = last {
            let has_the_same = |before: &Told| alarm.news(Some(before), self.now, None).0.is_none();
            // A deadline missed after the closing belongs to a new outage.
            let is_same = alarm.began.is_none_or(|began| began <= closed.at)
                && issue.body.told.as_ref().is_some_and(has_the_same);
            if closed.as_not_planned && is_same {
                return None;
            }
            if self.now - closed.at <= RELAPSE && !alarm.may_only_create {
                let comment = wording::comment("This is failing again.", &alarm.text);
                let draft = draft(Some(&issue.body));
                return Some(Action::Reopen { number: issue.number, draft, comment });
            }
        }
        Some(Action::Create(draft(None)))
    }

    /// "Not planned" is about one outage. Its end is noted, so that a relapse is told.
    fn end_silence(&self, alarm: &Alarm, last: (&TrackedIssue, Closed)) -> Option<Action> {
        let (issue, closed) = last;
        let before = issue.body.told.as_ref().filter(|_| closed.as_not_planned)?;
        let failures = alarm.unseen(before);
        (failures != before.failures).then(|| Action::Edit {
            number: issue.number,
            body: Body { told: Some(Told { failures, ..before.clone() }), ..issue.body.clone() },
            comment: None,
        })
    }

    fn refresh(&self, alarm: &Alarm, issue: &TrackedIssue) -> Option<Action> {
        let blank = || Told { failures: Default::default(), ..alarm.raised(self.now) };
        let before = issue.body.told.clone().unwrap_or_else(blank);
        let (news, Some(after)) = alarm.news(Some(&before), self.now, self.remind) else {
            return Some(Action::Close { number: issue.number, comment: alarm.all_clear?.into() });
        };
        let lead = match news {
            Some(News::Reminder) => Some(format!(
                "This is still failing, after {}.",
                words::span(self.now - after.began)
            )),
            Some(_) if alarm.is_failing() => Some("What is wrong has changed.".to_owned()),
            Some(_) => Some("Some of this has recovered. The rest is not verified.".to_owned()),
            None if alarm.is_failing() => None,
            // The run saw nothing of these failures, so the last text is still the best.
            None => return None,
        };
        let text = alarm.text.clone() + &wording::of_unseen(alarm.unseen(&before).len());
        let told = if lead.is_some() { before } else { after.clone() };
        let body = self.body(alarm, told, &text, Some(&issue.body));
        let comment = lead.map(|lead| (wording::comment(&lead, &text), after));
        (comment.is_some() || body.to_string() != issue.body.to_string()).then_some(Action::Edit {
            number: issue.number,
            body,
            comment,
        })
    }

    /// What a person or the webhook left in the `earlier` body stays.
    fn body(&self, alarm: &Alarm, told: Told, text: &str, earlier: Option<&Body>) -> Body {
        Body {
            preface: earlier.map(|body| body.preface.clone()).unwrap_or_default(),
            posted: earlier.map(|body| body.posted.clone()).unwrap_or_default(),
            owner: self.owner.to_owned(),
            topic: alarm.topic.clone(),
            step: self.stuck_step.filter(|_| alarm.topic == Topic::Shared).map(str::to_owned),
            text: wording::issue(&alarm.topic, self.owner, told.began, text),
            told: Some(told),
        }
    }
}

fn with_overflow(mut shared: Alarm, jobs: &[String]) -> Alarm {
    if jobs.is_empty() {
        return shared;
    }
    let others = if shared.is_failing() { shared.text.as_str() } else { "" };
    shared.text = wording::of_overflow(jobs) + others;
    shared.failures.extend(jobs.iter().map(|job| (Key::new(Rule::Alert, &[job]), job.clone())));
    shared
}

#[cfg(test)]
mod tests;
