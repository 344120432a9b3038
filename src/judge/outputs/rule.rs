//! Judges what a job delivers.

use std::sync::Arc;

use super::age::{self, Due};
use super::{content, follows, missing, shrink};
use crate::evidence::committed::Committed;
use crate::evidence::history::OnDefaultBranch;
use crate::evidence::observation::{Member, Observation};
use crate::evidence::repository::{HeadTime, RepositoryInfo};
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::judge::runs::authorship;
use crate::manifest::Landing;
use crate::manifest::Output;
use crate::model::{Check, Rule, Status, Via};
use crate::schedule::{Time, after};
use crate::text::words;

pub fn judge(cx: &JobContext<'_>) -> Asked<Vec<OutputState>> {
    let readable = cx.job.outputs.iter().filter(|output| cx.input.may_judge(output));
    together(readable.map(|output| one(cx, output)))
}

fn one(cx: &JobContext<'_>, output: &Arc<Output>) -> Asked<OutputState> {
    let due = Due { job: cx.job, output, cadence: cx.cadence(), now: cx.input.now };
    let here = match cx.facts.ask(Observe(output.clone()))? {
        Ok(observation) => observation,
        Err(unknown) => return Ok(unsound(output, due.unknown(&output.subject, &unknown))),
    };
    let read_here = |deeper| Ok(cx.facts.ask(Observe(deeper))?.map(|it| Some((*it).clone())));
    let mut state = of_observation(cx, due, output, &here, &read_here)?;
    // A newer commit elsewhere only fixes the age. What this checkout broke or deleted still fails.
    let is_deleted = matches!(&*here, Observation::Missing(missing) if missing.deleted != Ok(None));
    let mut failures = state.checks.iter().filter(|check| check.status.is_failure());
    let is_only_old = state.has_failed() && failures.all(|check| check.rule == Rule::OutputAge);
    if !is_only_old || is_deleted || output.spec.landing != Landing::Commit {
        return Ok(state);
    }
    if let Some(branch) = &Committed::of(output).branch {
        let unfetched = || {
            format!(
                "{branch} may have been read from this clone; if that is behind, run `git fetch`"
            )
        };
        state.note = cx.facts.ask(RepositoryInfo)?.is_err().then(unfetched);
        return Ok(state);
    }
    match cx.facts.ask(OnDefaultBranch(Observe(output.clone())))?.as_deref() {
        Ok(None) => {}
        Ok(Some(observation)) => {
            let read = |deeper| {
                Ok(cx.facts.ask(OnDefaultBranch(Observe(deeper)))?.map(|it| (*it).clone()))
            };
            let upstream = of_observation(cx, due, output, observation, &read)?;
            if upstream.is_sound && upstream.made.first() > state.made.first() {
                return behind(cx, upstream);
            }
        }
        Err(_) => {
            let head = cx.facts.ask(HeadTime)?.ok().and_then(|time| *time);
            let head = head.filter(|head| *head <= due.now);
            state.note = head.map(|head| words::span(due.now - head)).map(|age| {
                format!("HEAD is {age} old and was not compared with GitHub; if it is behind, run `git pull`")
            });
        }
    }
    Ok(state)
}

fn unsound(output: &Arc<Output>, check: Check) -> OutputState {
    OutputState {
        output: Some(output.clone()),
        checks: vec![check],
        is_sound: false,
        made: Vec::new(),
        sizes: Vec::new(),
        note: None,
    }
}

fn of_observation(
    cx: &JobContext<'_>,
    due: Due<'_>,
    output: &Arc<Output>,
    observation: &Observation,
    read: authorship::Read<'_>,
) -> Asked<OutputState> {
    let (via, members) = match observation {
        Observation::Found { via, members } => (*via, members),
        Observation::Missing(missing) => {
            return Ok(unsound(output, missing::judge(due, missing, cx.since()?)));
        }
        Observation::Misread { why, fix } => {
            return Ok(unsound(output, due.check(Status::Unverifiable, why.clone()).fix(fix)));
        }
    };
    let own = match due.of_members(members, via).status {
        Status::Ok => authorship::own_changes(cx, output, members, read)?,
        _ => None,
    };
    let members = own.as_ref().unwrap_or(members);
    let logged = cx.input.logged_sizes.as_deref();
    let past =
        output.content.max_shrink.map(|_| shrink::lineages(cx.facts, due, output, members, logged));
    let age = follows::judge(cx.facts, due, due.of_members(members, via), members)?;
    let mut age = missing::excuse_if_new(due, age);
    // Members that were read only for their timestamp did not change last.
    let is_last = |member: &&Member| member.changed.earliest().is_some();
    let last: Vec<Member> = members.iter().filter(is_last).cloned().collect();
    let content =
        content::judge(output, if output.each || last.is_empty() { members } else { &last });
    let content = shrink::worse(content, past.transpose()?.and_then(|it| shrink::judge(due, &it)));
    let is_sound =
        age.status == Status::Ok && !content.as_ref().is_some_and(|check| check.status.is_red());
    // While the age is unknown, "not empty" is too little to count as a passed check.
    let says_much =
        |check: &Check| check.status != Status::Ok || is_sound || output.content.is_constrained();
    let committed = members.iter().filter_map(|member| member.changed.earliest()).max();
    if let (Status::Stale, Some(Via::Content), Some(committed)) = (age.status, age.via, committed)
        && committed <= due.now
        && due.deadline(committed).is_some_and(|deadline| due.now <= deadline)
    {
        age.message += &format!(", although it was saved on {}", words::day(committed));
    }
    let clock = false_clock(output, members).filter(|_| is_sound);
    let advice = is_sound.then(|| shrink::advise(cx.facts, due, output, members)).transpose()?;
    let content = shrink::worse(content, advice.flatten());
    Ok(OutputState {
        output: Some(output.clone()),
        sizes: logged.map(|_| shrink::to_log(due, members)).unwrap_or_default(),
        made: made(output, members),
        checks: [Some(age), content.filter(says_much), clock].into_iter().flatten().collect(),
        is_sound,
        note: None,
    })
}

/// A warning where an output would look fresh whatever it held.
fn false_clock(output: &Output, members: &[Member]) -> Option<Check> {
    let why = members.iter().find_map(|member| member.always_now)?;
    let message = format!("{} always looks fresh: {why}", output.describe(&output.subject));
    let check = Check::new(Rule::FalseClock, Status::Warning, &output.subject, message);
    let fix = "set `timestamp` or `timestamp_regex` to read the time written inside";
    output.content.timestamp.is_none().then(|| check.at(&output.at).fix(fix))
}

fn made(output: &Output, members: &[Member]) -> Vec<(Time, Time)> {
    let by_clock = members.iter().filter(|_| output.content.ahead.is_none()).filter_map(|member| {
        let reading = age::reading(member, output);
        reading.changed.earliest().map(|time| (time, after(time, reading.blur)))
    });
    let by_source =
        members.iter().filter_map(|member| member.changed.earliest()).map(|time| (time, time));
    // The source's own clock is exact, so it goes first.
    let mut made: Vec<(Time, Time)> = by_source.max().into_iter().chain(by_clock.max()).collect();
    made.dedup();
    made
}

fn behind(cx: &JobContext<'_>, mut upstream: OutputState) -> Asked<OutputState> {
    let repository = cx.facts.ask(RepositoryInfo)?;
    let branch =
        repository.as_ref().map_or("the default branch", |repository| &repository.default_branch);
    for check in upstream.checks.iter_mut().filter(|check| check.rule == Rule::OutputAge) {
        check.status = Status::Warning;
        check.message = format!("this checkout is behind: on {branch}, {}", check.message);
        check.fix = Some("git pull".to_owned());
    }
    Ok(upstream)
}
