//! `output-age`: is it fresh?

use chrono::TimeDelta;

use crate::evidence::committed::Committed;
use crate::evidence::content::NoTimestamp;
use crate::evidence::observation::{Changed, Member};
use crate::manifest::{Job, Output};
use crate::model::{Check, Rule, Status, Unknown, Via};
use crate::schedule::{Cadence, Time, after};
use crate::text::words;

/// Clocks differ a little, and a date may be written in another zone. More than this is a fault.
const FUTURE_ALLOWED: TimeDelta = TimeDelta::days(1);

/// When one output is due.
#[derive(Clone, Copy)]
pub struct Due<'a> {
    pub job: &'a Job,
    pub output: &'a Output,
    pub cadence: Option<&'a Cadence>,
    pub now: Time,
}

/// When a member last changed.
pub struct Reading {
    pub changed: Changed,
    /// How much later than `changed` it may have been: a plain date stands for a whole day.
    pub blur: TimeDelta,
}

/// The time written inside, where the manifest asks for it, else the source's own.
pub fn reading(member: &Member, output: &Output) -> Reading {
    let exact = |changed: Changed| Reading { changed, blur: TimeDelta::zero() };
    let written = match (&output.content.timestamp, &member.text) {
        (Some(_), Some(Ok(inspection))) => inspection.written.as_ref(),
        (Some(_), Some(Err(unknown))) => return exact(Changed::unknown(unknown.clone())),
        _ => None,
    };
    let unknown = |why: &str, fix: &str| exact(Changed::unknown(Unknown::because(why).fix(fix)));
    match written {
        None => exact(member.changed.clone()),
        // A timestamp that moves by itself is no change either.
        Some(Ok(written))
            if output.content.ignore_dates
                && output.content.ahead.is_none()
                && member.changed.latest().is_some_and(|time| time < written.start) =>
        {
            exact(member.changed.clone())
        }
        Some(Ok(written)) => {
            Reading { changed: Changed::At(written.start), blur: written.end - written.start }
        }
        Some(Err(NoTimestamp::NotJson(why))) => unknown(
            &format!("`timestamp` reads JSON, and {why}"),
            "fix the output, or use `timestamp_regex` for another format",
        ),
        Some(Err(NoTimestamp::NoMatch)) => unknown(
            "no timestamp was found in it",
            "check `timestamp` or `timestamp_regex` against its content",
        ),
        Some(Err(NoTimestamp::Blank)) => unknown(
            "more of its timestamps are empty than `min_fresh` allows",
            "make the job fill them in, or lower `min_fresh`",
        ),
        Some(Err(NoTimestamp::Ambiguous)) => unknown(
            "its timestamp is ambiguous, since day and month could be either way round",
            "add `timestamp_format = \"%d/%m/%Y\"` or `\"%m/%d/%Y\"`",
        ),
        Some(Err(NoTimestamp::Implausible(year))) => unknown(
            &format!("its timestamp reads as the year {year}, which cannot be meant"),
            "correct `timestamp_format` (a year of two digits is `%y`), or the time that the job writes",
        ),
        Some(Err(NoTimestamp::Unrecognised)) => unknown(
            "its timestamp is in no known form",
            "give the form in `timestamp_format`, such as \"%d %b %Y\"",
        ),
    }
}

impl Due<'_> {
    /// `None` when nothing says how often the output changes.
    pub fn deadline(&self, last_change: Time) -> Option<Time> {
        self.job.deadline(self.output, self.cadence, last_change)
    }

    /// `weekly`, or `tolerance 30 hours`.
    fn basis(&self) -> String {
        match (self.job.tolerance_of(self.output), self.cadence) {
            (Some(tolerance), _) => format!("tolerance {}", words::span(tolerance)),
            (None, cadence) => cadence.map(Cadence::describe).unwrap_or_default(),
        }
    }

    pub fn check(&self, status: Status, message: String) -> Check {
        Check::new(Rule::OutputAge, status, &self.output.subject, message).at(&self.output.at)
    }

    pub fn unknown(&self, name: &str, unknown: &Unknown) -> Check {
        let question = format!("how old {} is", self.output.describe(name));
        unknown.check(Rule::OutputAge, &self.output.subject, &question).at(&self.output.at)
    }

    /// With `each` the worst member decides, otherwise the newest.
    pub fn of_members(&self, members: &[Member], via: Via) -> Check {
        let via = if self.output.content.timestamp.is_some() { Via::Content } else { via };
        let mut checks: Vec<(Check, &Member)> =
            members.iter().map(|member| (self.of_member(member, via), member)).collect();
        // Ignore an older member without a timestamp, such as a README.
        if !self.output.each && members.iter().any(|member| member.changed.earliest().is_some()) {
            checks.retain(|(check, member)| {
                check.deadline.is_some() || member.changed.earliest().is_some()
            });
        }
        checks.sort_by_key(|(check, _)| {
            (check.status, std::cmp::Reverse((check.deadline, check.last_change)))
        });
        let needed = match self.output.min_fresh {
            Some(share) => share.of(checks.len()),
            None if self.output.each => checks.len(),
            None => 1,
        };
        let chosen = checks.get(needed.saturating_sub(1));
        let Some((chosen, member)) = chosen else {
            return self.unknown(&self.output.subject, &Unknown::because("it has no member"));
        };
        let mut check = chosen.clone();
        if let Some(share) = self.output.min_fresh {
            let fresh = checks.iter().filter(|(it, _)| it.status == Status::Ok).count();
            check.message += &format!(
                "; {fresh} of {} members are fresh, and `min_fresh` is {share}",
                checks.len()
            );
        } else if self.output.each && members.len() > 1 {
            let alike = checks.iter().rev().filter(|(other, _)| other.status == check.status);
            let others: Vec<String> =
                alike.skip(1).map(|(_, member)| member.name.clone()).collect();
            check.message += &match check.status {
                Status::Ok => format!(", the oldest of {}", members.len()),
                _ if others.is_empty() => format!(", alone among {}", members.len()),
                _ => format!(", like {}", words::some_of(&others)),
            };
        }
        if check.status == Status::Stale {
            let ignored = self
                .output
                .content
                .ignored()
                .filter(|_| via != Via::Content || self.output.content.ignore_dates);
            let ignored = ignored.map(|what| format!("changes only in {what} do not count"));
            let share = self.output.content.min_fresh.map(|share| {
                format!(
                    "that is the age of the freshest {share} of its timestamps, for `min_fresh`"
                )
            });
            let author = Committed::of(self.output)
                .author
                .as_ref()
                .map(|author| format!("only commits by `{author}` count"));
            let asides = [member.passed_over.clone(), ignored, share, author];
            check.message.extend(asides.into_iter().flatten().map(|aside| format!("; {aside}")));
        }
        check
    }

    fn of_member(&self, member: &Member, via: Via) -> Check {
        let name = self.output.describe(&member.name);
        let Reading { changed, blur } = reading(member, self.output);
        if let (Some(ahead), Changed::At(time)) = (self.output.content.ahead, &changed) {
            return self.of_reach(member, after(*time, blur), ahead);
        }
        // A date without a time covers a whole day. Count from the end of that day under a cron,
        // since that day's run is already done, and when the time allowed is two days or less.
        let follows_cron = self.cadence.is_some_and(|it| !it.crons().is_empty())
            && self.job.tolerance_of(self.output).is_none();
        let deadline = |time: Time| match self.deadline(time) {
            Some(deadline) if !follows_cron && deadline - time > blur * 2 => Some(deadline),
            _ => self.deadline(after(time, blur)),
        };
        let verdict = |status: Status, time: Time, bound: &str| {
            let deadline = deadline(time)
                .filter(|deadline| (self.now > *deadline) == (status == Status::Stale))?;
            let age = format!("{bound}{} old", words::span(self.now - time));
            let due = if status == Status::Stale { "due" } else { "next due" };
            let state = if via == Via::Content { format!("{age} by its timestamp") } else { age };
            let message =
                format!("{name} is {state} ({}, {due} {})", self.basis(), words::day(deadline));
            let check = self.check(status, message).via(via).link(member.link.clone());
            Some(Check { last_change: Some(time), deadline: Some(deadline), ..check })
        };
        if let Some(time) =
            changed.earliest().filter(|time| *time > after(self.now, FUTURE_ALLOWED))
        {
            let why = Unknown::because(format!("it is dated {}, in the future", words::day(time)));
            return self
                .unknown(&member.name, &why.fix("fix the clock or the date that the job writes"))
                .via(via);
        }
        let judged = match &changed {
            Changed::At(time) => {
                verdict(Status::Ok, *time, "").or_else(|| verdict(Status::Stale, *time, ""))
            }
            Changed::Within { earliest, latest, .. } => earliest
                .and_then(|time| verdict(Status::Ok, time, "at most "))
                .or_else(|| verdict(Status::Stale, (*latest)?, "at least ")),
        };
        judged.unwrap_or_else(|| match &changed {
            Changed::Within { gap, .. }
                if self.deadline(self.now).is_some() || self.output.content.ahead.is_some() =>
            {
                self.unknown(&member.name, gap)
            }
            _ => self.without_cadence(),
        })
    }

    /// For `ahead`: the member's newest timestamp is `reach`.
    fn of_reach(&self, member: &Member, reach: Time, ahead: TimeDelta) -> Check {
        let (name, deadline) = (self.output.describe(&member.name), after(reach, -ahead));
        let (status, than) = if self.now > deadline {
            (Status::Stale, "less than")
        } else {
            (Status::Ok, "at least")
        };
        let (day, ahead) = (words::day(reach), words::span(ahead));
        let check = self.check(status, format!("{name} reaches to {day}, {than} {ahead} ahead"));
        let check = check.via(Via::Content).link(member.link.clone());
        Check { last_change: member.changed.earliest(), deadline: Some(deadline), ..check }
    }

    fn without_cadence(&self) -> Check {
        let unknown = Unknown::because("its workflow gives no schedule")
            .fix("set the job's `cadence` or `tolerance`");
        let question = format!("when {} is due", self.output.describe(&self.output.subject));
        unknown.check(Rule::OutputAge, &self.output.subject, &question).at(&self.output.at)
    }
}
