//! `output-age` of an output that is due only after another has changed.

use std::sync::Arc;

use super::age::{Due, reading};
use crate::evidence::observation::{Member, Observation};
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, Facts};
use crate::manifest::Output;
use crate::model::{Check, Fact, Rule, Status, Unknown};
use crate::schedule::{Time, after};
use crate::text::words;

/// How many of the upstream's changes are read: a few first, and more if it is very busy.
const DEPTHS: [usize; 2] = [16, 2000];

/// `age` is the verdict by the schedule alone.
pub fn judge(facts: &Facts, due: Due<'_>, age: Check, members: &[Member]) -> Asked<Check> {
    let Some(upstream) = &due.output.follows else { return Ok(age) };
    let seen = facts.ask(Observe(upstream.clone()))?;
    let Some(changed) = age.last_change else { return Ok(age) };
    let (name, followed) =
        (due.output.describe(&due.output.subject), upstream.describe(&upstream.subject));
    let unknown = |why: &Unknown| {
        let question = format!("whether {name} has kept up with {followed}");
        Ok(why.check(Rule::OutputAge, &due.output.subject, &question).at(&due.output.at))
    };
    let newest = match seen.as_deref() {
        Ok(Observation::Missing(missing)) => {
            let why = Unknown::because(format!("{followed} {}", missing.how));
            return unknown(&why.fix("correct `follows`"));
        }
        Ok(Observation::Misread { why, fix }) => return unknown(&Unknown::because(why).fix(fix)),
        // Waiting for the upstream can only make the deadline later.
        _ if age.status == Status::Ok => return Ok(age),
        Ok(Observation::Found { members, .. }) => newest_of(upstream, members),
        Err(why) => Err(why.clone()),
    };
    let newest = match newest {
        Ok(newest) => newest,
        Err(why) => return unknown(&why),
    };
    let readings = || members.iter().map(|member| reading(member, due.output));
    let last = after(changed, readings().map(|it| it.blur).max().unwrap_or_default());
    let inexact = readings()
        .find(|it| it.changed.latest() == Some(changed))
        .and_then(|it| it.changed.exact().err());
    let old = format!("{name} is {} old", words::span(due.now - changed));
    let verdict =
        |status, deadline, message| Ok(Check { status, deadline, message, ..age.clone() });
    if newest <= last {
        return match inexact {
            Some(gap) => unknown(&gap),
            None => {
                verdict(Status::Ok, None, format!("{old}, and {followed} has not changed since"))
            }
        };
    }
    let (first, is_first) = first_change(facts, due, upstream, last, newest)?;
    let ceiling = due.job.tolerance_of(due.output).filter(|_| !is_first);
    let ceiling = ceiling.map(|tolerance| due.job.rest(due.cadence).after(last, tolerance));
    let Some(deadline) = due.deadline(first).into_iter().chain(ceiling).min() else {
        return Ok(age);
    };
    let moved = format!("{old}, and {followed} changed on {}", words::day(first));
    match inexact {
        _ if due.now > deadline => verdict(
            Status::Stale,
            Some(deadline),
            format!("{moved} (due {})", words::day(deadline)),
        ),
        Some(gap) => unknown(&gap),
        None if is_first || ceiling.is_some() => verdict(
            Status::Ok,
            Some(deadline),
            format!("{moved} (next due {})", words::day(deadline)),
        ),
        None => unknown(
            &Unknown::because(format!(
                "it is not known whether {followed} changed before {}",
                words::day(first)
            ))
            .fix("add a `tolerance`, as the longest that it may fall behind"),
        ),
    }
}

pub fn newest_of(upstream: &Output, members: &[Member]) -> Fact<Time> {
    let times: Vec<Fact<Time>> =
        members.iter().map(|it| reading(it, upstream).changed.exact()).collect();
    let newest = times.iter().flatten().max().copied().map(Ok);
    newest.or(times.into_iter().next()).unwrap_or_else(|| Err(Unknown::because("it has no member")))
}

/// The earliest change after `last` that is known, and whether there can be no earlier one.
fn first_change(
    facts: &Facts,
    due: Due<'_>,
    upstream: &Output,
    last: Time,
    newest: Time,
) -> Asked<(Time, bool)> {
    let mut first = newest;
    for depth in DEPTHS.into_iter().filter(|_| upstream.may_have_history()) {
        let seen = facts.ask(Observe(Arc::new(upstream.with_depth(depth))))?;
        let Ok(Observation::Found { members, .. }) = seen.as_deref() else { break };
        let pasts = || members.iter().map(|member| member.stamps.as_deref().unwrap_or_default());
        let later = pasts().flatten().map(|stamp| stamp.time).filter(|time| *time > last);
        first = later.fold(first, Time::min);
        if pasts().all(|stamps| stamps.iter().any(|stamp| stamp.time <= last)) {
            return Ok((first, true));
        }
        if pasts().all(<[_]>::is_empty) || due.deadline(first).is_some_and(|it| due.now > it) {
            break;
        }
    }
    Ok((first, false))
}
