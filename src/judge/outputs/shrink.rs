//! `output-content` against earlier versions: has it shrunk, or has only its date moved?

use std::sync::Arc;

use super::age::Due;
use crate::evidence::committed::{COLLAPSE, Committed, Purpose};
use crate::evidence::history::Measures;
use crate::evidence::lineage::{self, Lineages, Measure, Write};
use crate::evidence::observation::Member;
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, Facts};
use crate::manifest::{Landing, Output, Share};
use crate::model::{Check, Fact, LoggedSize, Rule, Status, Unknown, Via};
use crate::schedule::Time;
use crate::text::{dates, is_bot, words};

/// The usual size is the median of this many versions.
const USUAL_OF: usize = 9;
/// Smaller files vary too much for their size to mean anything.
pub const SMALL: u64 = 200;
/// This many versions in a row that differ only in dates are worth a warning.
const FROZEN: usize = 5;

/// An output with more members than this gets no warnings, since each costs reads.
const ADVISED: usize = 50;

/// A time in which a member was much smaller than usual.
#[derive(Debug, Clone)]
pub struct Shrunk {
    pub name: String,
    pub from: Time,
    /// `None` while it lasts.
    pub to: Option<Time>,
    /// Of its last version in that time.
    pub size: u64,
    pub usual: u64,
}

/// A version that has lost `share` never counts towards the usual size, however long it lasts.
/// But a person who shortens a file means it, so the usual size starts again from there.
pub fn stretches(lineage: &[Write<Measure>], share: Share, since: Option<Time>) -> Vec<Shrunk> {
    let (mut sound, mut found): (Vec<(u64, &String)>, Vec<Shrunk>) = Default::default();
    for (place, write) in lineage.iter().enumerate() {
        // The version that stood on the day of `sizes_since` is the first that counts.
        let next = lineage.get(place + 1).map(|next| next.time);
        if next.is_some() && next.map(|it| it.date_naive()) <= since.map(|it| it.date_naive()) {
            continue;
        }
        let recent = || sound.iter().rev().take(USUAL_OF);
        let mut sizes: Vec<u64> = recent().map(|(size, _)| *size).collect();
        sizes.sort_unstable();
        let usual = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let is_edit = sizes.len() > 2
            && recent().filter(|(_, by)| **by == write.author).count() * 2 < sizes.len()
            && !is_bot(&write.author);
        let (size, name) = (write.content.map(|it| it.size), write.name.clone());
        match (
            size.filter(|size| share.is_lost(*size, usual)),
            found.last_mut().filter(|it| it.to.is_none()),
        ) {
            (Some(size), Some(open)) => (open.size, open.name) = (size, name),
            (Some(size), None) if is_edit && !COLLAPSE.is_lost(size, usual) => {
                sound = vec![(size, &write.author)]
            }
            (Some(size), None) => {
                found.push(Shrunk { name, from: write.time, to: None, size, usual })
            }
            (None, open) => {
                open.into_iter().for_each(|open| open.to = Some(write.time));
                sound.extend(size.map(|size| (size, &write.author)));
            }
        }
    }
    found
}

impl Shrunk {
    pub fn describe(&self, output: &Output) -> String {
        let unit = if output.content.count.is_some() { "matches of `count`" } else { "bytes" };
        let (name, Shrunk { size, usual, .. }) = (output.describe(&self.name), self);
        format!("{name} has shrunk to {size} {unit}, from a usual {usual}")
    }
}

fn check(output: &Output, status: Status, message: String) -> Check {
    Check::new(Rule::OutputContent, status, &output.subject, message)
        .via(Via::Content)
        .at(&output.at)
}

/// One `output-content` check says what is worst. The first wins a tie.
pub fn worse(one: Option<Check>, other: Option<Check>) -> Option<Check> {
    other.into_iter().chain(one).max_by_key(|check| check.status)
}

/// In bytes, or in matches of `count`.
fn size_of(output: &Output, member: &Member) -> Option<u64> {
    match output.content.count {
        Some(_) => member.text.as_ref()?.as_ref().ok()?.count.clone()?.ok(),
        None => member.size.clone()?.ok(),
    }
}

/// What a logbook should keep, for an output that has no history of its own.
pub fn to_log(due: Due<'_>, members: &[Member]) -> Vec<LoggedSize> {
    let output = due.output;
    let is_wanted = output.content.max_shrink.is_some() && !Committed::holds(output);
    let sizes = members.iter().filter(|_| is_wanted).filter_map(|member| {
        let (size, name) = (size_of(output, member)?, member.name.clone());
        Some(LoggedSize { output: log_key(due), name, size })
    });
    sizes.collect()
}

fn log_key(due: Due<'_>) -> String {
    let unit = if due.output.content.count.is_some() { "count" } else { "bytes" };
    format!("{} {} {unit}", due.job.name, due.output.subject)
}

/// The versions before `members`, and these too. `logged` is `None` where no logbook is kept.
pub fn lineages(
    facts: &Facts,
    due: Due<'_>,
    output: &Arc<Output>,
    members: &[Member],
    logged: Option<&[(Time, LoggedSize)]>,
) -> Asked<Fact<Lineages>> {
    if Committed::holds(output) {
        let read =
            facts.ask(Measures { output: Observe(output.clone()), purpose: Purpose::Check })?;
        return Ok(read.map(std::rc::Rc::unwrap_or_clone));
    }
    let key = log_key(due);
    let own = logged.into_iter().flatten().filter(|(time, it)| it.output == key && *time < due.now);
    let mut writes: Vec<Write<Measure>> =
        own.map(|(time, it)| Write::of_size(*time, &it.name, it.size)).collect();
    let first_logged = writes.first().map(|write| write.time);
    let mut past = up_to(output, members, false);
    let listed = past.all.concat().into_iter();
    writes.extend(listed.filter(|write| first_logged.is_none_or(|first| write.time < first)));
    past = Lineages { all: vec![writes], gap: past.gap.filter(|_| logged.is_none()) };
    Ok(Ok(continued(due, &past, members)))
}

/// What a source other than git lists of the sizes before `members`, and `with_own` also theirs.
pub fn up_to(output: &Output, members: &[Member], with_own: bool) -> Lineages {
    let own = members.iter().filter(|_| with_own).filter_map(|member| {
        let time = member.changed.earliest().unwrap_or_default();
        Some(Write::of_size(time, &member.name, size_of(output, member)?))
    });
    let writes = members.iter().flat_map(|member| member.earlier.clone()).chain(own);
    // The first of a series has none before it, and that is no gap.
    let is_series = output.is_glob()
        && !output.each
        && members.iter().all(|member| dates::series(&member.name).is_some());
    let fix = "give `freshdog check` a `--logbook`, or use `min_bytes` in place of `max_shrink`";
    let gap = Unknown::because("nothing keeps its earlier sizes").fix(fix);
    Lineages { all: vec![writes.collect()], gap: (!is_series && !with_own).then_some(gap) }
}

fn current(due: Due<'_>, members: &[Member]) -> Vec<Write<Measure>> {
    let write =
        |member: &Member| Some(Write::of_size(due.now, &member.name, size_of(due.output, member)?));
    members.iter().filter_map(write).collect()
}

/// The lineages of those `members`, which are newer than all versions in `past`.
pub fn continued(due: Due<'_>, past: &Lineages, members: &[Member]) -> Lineages {
    let mut writes: Vec<Write<Measure>> = past.all.concat();
    writes.iter_mut().for_each(|it| it.time = it.time.min(due.now - chrono::TimeDelta::seconds(1)));
    writes.sort_by_key(|write| write.time);
    let mut all = lineage::split([writes, current(due, members)].concat(), !due.output.each);
    all.retain(|lineage| lineage.last().is_some_and(|write| write.time == due.now));
    Lineages { all, gap: past.gap.clone() }
}

/// `max_shrink`. `None` where nothing is wrong.
pub fn judge(Due { output, now, .. }: Due<'_>, past: &Fact<Lineages>) -> Option<Check> {
    let share = output.content.max_shrink?;
    let unknown = |why: &Unknown| {
        let question = format!("whether {} has shrunk", output.describe(&output.subject));
        Some(why.check(Rule::OutputContent, &output.subject, &question).at(&output.at))
    };
    // The day may already have begun in the writer's zone.
    if output.content.sizes_since.is_some_and(|since| since - now > chrono::TimeDelta::days(1)) {
        let why = Unknown::because("`sizes_since` is in the future");
        return unknown(&why.fix("give the day on which the size dropped"));
    }
    let past = match past {
        Ok(past) => past,
        Err(why) => return unknown(why),
    };
    let open = still_shrunk(past, share, output.content.sizes_since);
    let Some((first, others)) = open.split_first() else {
        let has_no_past = past.all.iter().all(|lineage| lineage.len() < 2);
        return unknown(past.gap.as_ref().filter(|_| has_no_past)?);
    };
    let day = words::day(first.from);
    let mut message = format!("{} (since {day}; `max_shrink` is {share})", first.describe(output));
    if !others.is_empty() {
        let names: Vec<String> = others.iter().map(|other| other.name.clone()).collect();
        message += &format!("; also shrunk: {}", words::some_of(&names));
    }
    let last = open.iter().map(|it| words::day(it.from)).max().unwrap_or(day);
    let fix = format!(
        "make the job fail rather than save such a result; if the drop is real, add `sizes_since = {last}` to the output"
    );
    Some(check(output, Status::Broken, message).fix(fix))
}

fn still_shrunk(past: &Lineages, share: Share, since: Option<Time>) -> Vec<Shrunk> {
    let last = past.all.iter().filter_map(|lineage| stretches(lineage, share, since).pop());
    last.filter(|shrunk| shrunk.to.is_none()).collect()
}

/// Warnings for a fresh output whose manifest lacks the keys that would fail it.
pub fn advise(
    facts: &Facts,
    due: Due<'_>,
    output: &Arc<Output>,
    members: &[Member],
) -> Asked<Option<Check>> {
    let rules = &output.content;
    let watches_size =
        rules.max_shrink.is_some() || rules.min_bytes == Some(0) || rules.count.is_some();
    let is_here = output.spec.landing == Landing::Commit && Committed::of(output).branch.is_none();
    if !is_here || members.len() > ADVISED || (watches_size && rules.ignores_some()) {
        return Ok(None);
    }
    let asked =
        facts.ask(Measures { output: Observe(output.clone()), purpose: Purpose::Glance })?;
    let Ok(past) = asked else { return Ok(None) };
    let collapsed = still_shrunk(&past, COLLAPSE, None).into_iter().filter(|_| !watches_size);
    let collapsed = collapsed.filter(|it| it.usual >= SMALL && it.size > 0).map(|shrunk| {
        let message = format!("{} (since {})", shrunk.describe(output), words::day(shrunk.from));
        (message, "to fail on this, add `max_shrink = \"50%\"` to the output")
    });
    let frozen = || {
        let since =
            past.all.iter().map(|lineage| frozen_since(lineage)).collect::<Option<Vec<_>>>();
        let since = since?.into_iter().max().filter(|_| !rules.ignores_some())?;
        let name = output.describe(&output.subject);
        let message = format!("only dates have changed in {name} since {}", words::day(since));
        let fix = "to fail on this, add `ignore_dates = true` to the output";
        due.deadline(since).is_some_and(|deadline| due.now > deadline).then_some((message, fix))
    };
    let found = collapsed.into_iter().next().or_else(frozen);
    Ok(found.map(|(message, fix)| check(output, Status::Warning, message).fix(fix).advisory()))
}

/// When the last of a long run of versions that differ only in dates began.
fn frozen_since(lineage: &[Write<Measure>]) -> Option<Time> {
    let rest = |write: &Write<Measure>| Some(write.content?.text?.rest);
    let newest = lineage.last()?;
    let alike =
        lineage.iter().rev().take_while(|it| rest(it).is_some() && rest(it) == rest(newest));
    let (count, first) = (alike.clone().count(), alike.last()?);
    // A small file that never held more than a date is a heartbeat.
    let holds_data =
        newest.content?.size >= SMALL || lineage.iter().filter_map(rest).count() > count;
    (count > FROZEN && holds_data).then_some(first.time)
}
