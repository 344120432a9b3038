//! The judge of outputs, run over every version in history.

use super::age::Due;
use super::{content, shrink};
use crate::evidence::committed::Committed;
use crate::evidence::committed::{History, Series, Version};
use crate::evidence::lineage::Lineages;
use crate::evidence::observation::{Changed, Member};
use crate::model::{Check, Episode, Lane, Rule, Status, Unknown, Via};
use crate::schedule::{Rhythm, Time, write_duration};
use crate::text::words;

/// The versions up to `now`, each with a time that agrees with its place in history.
fn in_order(series: &Series, now: Time) -> Vec<(Time, &Version)> {
    let is_dated = |version: &&Version| version.time <= now && version.time > Time::UNIX_EPOCH;
    let versions: Vec<&Version> = series.versions.iter().filter(is_dated).collect();
    let time = |index: Option<usize>| Some(versions.get(index?)?.time);
    let corrected = versions.iter().enumerate().map(|(index, version)| {
        // A date that is out of order with its neighbours came from a wrong clock.
        let earliest = time(index.checked_sub(1));
        let corrected = match (earliest, time(Some(index + 1))) {
            (Some(earliest), Some(latest)) if earliest <= latest => {
                version.time.clamp(earliest, latest)
            }
            (Some(_), None) if time(index.checked_sub(2)) <= Some(version.time) => version.time,
            (Some(earliest), None) => earliest,
            _ => version.time,
        };
        (corrected, *version)
    });
    let mut versions: Vec<(Time, &Version)> = corrected.collect();
    versions.sort_by_key(|(time, _)| *time);
    versions
}

/// When the series changed, oldest first.
pub fn changes(series: &Series, now: Time) -> Vec<Time> {
    let versions = in_order(series, now).into_iter();
    versions.filter(|(_, version)| version.is_change).map(|(time, _)| time).collect()
}

/// A lane of which nothing is known yet.
pub fn lane(due: Due<'_>) -> Lane {
    let basis = match due.job.tolerance_of(due.output) {
        Some(tolerance) => format!("tolerance {}", words::span(tolerance)),
        None => due.cadence.map(|cadence| cadence.describe()).unwrap_or_default(),
    };
    Lane {
        job: due.job.name.clone(),
        subject: due.output.subject.clone(),
        title: due.output.describe(&due.output.subject),
        basis,
        ..Lane::default()
    }
}

/// What replaying an output takes besides its own versions.
#[derive(Default)]
pub struct Beside<'a> {
    /// For `max_shrink`.
    pub sizes: Option<&'a Lineages>,
    /// For `follows`: when that output changed, oldest first.
    pub upstream: Option<Vec<Time>>,
}

/// What `check` would have said at every moment from `since` until `due.now`.
pub fn replay(due: Due<'_>, history: &History, beside: &Beside<'_>, since: Option<Time>) -> Lane {
    let mut found = Findings::default();
    let (mut lane, mut stale) = (lane(due), Vec::new());
    for series in &history.series {
        found.judge(due, series, since);
        let own = found.episodes.extract_if(.., |episode| episode.rule == Rule::OutputAge);
        stale.extend(merged(own.filter_map(|it| put_off(due, it, beside)).collect()));
        lane.changes
            .extend(changes(series, due.now).into_iter().filter(|time| Some(*time) >= since));
    }
    lane.changes.sort();
    lane.changes.dedup();
    lane.known_from = found.first_judged.map(|first| since.map_or(first, |since| since.max(first)));
    let spare =
        due.output.min_fresh.map_or(0, |it| history.series.len() - it.of(history.series.len()));
    lane.episodes = merged([beyond(spare, stale), found.episodes, shrunk(due, beside)].concat());
    lane.suggested_tolerance = suggestion(due, history);
    lane.episodes.retain(|episode| episode.recovered_at.is_none_or(|end| Some(end) > since));

    let gap = history.series.iter().find_map(|series| series.gap.as_ref());
    let gap = gap.or(beside.sizes.and_then(|sizes| sizes.gap.as_ref()));
    lane.incomplete = gap.is_some() || found.unjudged.is_some();
    (lane.remark, lane.fix) = match (gap, lane.known_from, found.unjudged) {
        (Some(Unknown { why, fix }), None, None) => {
            (Some(format!("no history: {why}")), fix.clone())
        }
        (Some(Unknown { why, fix }), Some(from), _) => {
            (Some(format!("no history before {}: {why}", words::day(from))), fix.clone())
        }
        (_, _, Some((count, check))) => {
            let count = words::count(count, "version");
            (Some(format!("{count} not judged: {}", check.message)), check.fix)
        }
        (None, None, None) => {
            let by =
                Committed::of(due.output).author.as_ref().map(|author| format!(" by `{author}`"));
            (Some(format!("no history: no commit{} has changed it", by.unwrap_or_default())), None)
        }
        (None, Some(_), None) => (None, None),
    };
    lane
}

/// With `follows`, the deadline runs from the upstream's next change.
fn put_off(due: Due<'_>, episode: Episode, beside: &Beside<'_>) -> Option<Episode> {
    let (Some(upstream), Some(last)) = (&beside.upstream, episode.last_change) else {
        return Some(episode);
    };
    let next = upstream.get(upstream.partition_point(|time| *time <= last))?;
    let stale_at = due.deadline(*next)?.max(episode.stale_at);
    (stale_at < episode.recovered_at.unwrap_or(due.now)).then_some(Episode { stale_at, ..episode })
}

/// The times in which more than `spare` members were stale at once.
fn beyond(spare: usize, stale: Vec<Episode>) -> Vec<Episode> {
    if spare == 0 {
        return stale;
    }
    let ends = stale.iter().filter_map(|it| Some((it.recovered_at?, None)));
    let mut events: Vec<(Time, Option<&Episode>)> =
        ends.chain(stale.iter().map(|it| (it.stale_at, Some(it)))).collect();
    events.sort_by_key(|(time, _)| *time);
    let (mut open, mut found) = (0, Vec::new());
    for (time, start) in events {
        match (start, found.last_mut()) {
            (Some(episode), _) if open == spare => {
                found.push(Episode { recovered_at: None, ..episode.clone() })
            }
            (None, Some(Episode { recovered_at, .. })) if open == spare + 1 => {
                *recovered_at = Some(time)
            }
            _ => {}
        }
        open = if start.is_some() { open + 1 } else { open.saturating_sub(1) };
    }
    found
}

fn shrunk(due: Due<'_>, beside: &Beside<'_>) -> Vec<Episode> {
    let rules = &due.output.content;
    let Some((sizes, share)) = beside.sizes.zip(rules.max_shrink) else { return Vec::new() };
    let all = sizes.all.iter().flat_map(|it| shrink::stretches(it, share, rules.sizes_since));
    let episodes = all.map(|shrunk| Episode {
        job: due.job.name.clone(),
        subject: due.output.subject.clone(),
        rule: Rule::OutputContent,
        last_change: Some(shrunk.from),
        stale_at: shrunk.from.max(due.job.since.unwrap_or(shrunk.from)),
        recovered_at: shrunk.to.filter(|end| *end <= due.now),
        message: shrunk.describe(due.output),
    });
    episodes
        .filter(|it| it.stale_at <= due.now && it.recovered_at.is_none_or(|end| end > it.stale_at))
        .collect()
}

/// The tolerance that `init` would draft, if the manifest allows under two thirds or over twice that.
fn suggestion(due: Due<'_>, history: &History) -> Option<String> {
    let output = due.output;
    let has_own_clock = output.follows.is_some() || output.content.timestamp.is_some();
    let cadence = due.cadence.filter(|_| !has_own_clock && output.min_fresh.is_none());
    let set = due.job.tolerance_of(output);
    let usual = cadence.map(|cadence| cadence.allowance(output.grace.or(due.job.grace)));
    let rhythms = history.series.iter().map(|it| Rhythm::of(&changes(it, due.now), cadence));
    let learnt =
        rhythms.filter(|rhythm| rhythm.is_settled() && !has_own_clock).map(|it| it.tolerance);
    let (suggested, allowed) = (learnt.max()?.or(usual.filter(|_| set.is_some()))?, set.or(usual)?);
    (allowed * 3 < suggested * 2 || allowed > suggested * 2).then(|| write_duration(suggested))
}

#[derive(Default)]
struct Findings {
    episodes: Vec<Episode>,
    first_judged: Option<Time>,
    /// How many versions could not be judged, and why not the last of them.
    unjudged: Option<(usize, Check)>,
}

impl Findings {
    fn judge(&mut self, due: Due<'_>, series: &Series, since: Option<Time>) {
        let versions = in_order(series, due.now);
        let ends = versions.iter().skip(1).map(|(time, _)| Some(*time)).chain([None]);
        let mut changed = None;
        let nothing =
            Version { time: due.now, is_change: false, members: Vec::new(), withdrawn: None };
        let mut standing: Vec<(Time, &Version)> = Vec::new();
        for ((start, version), end) in versions.iter().zip(ends) {
            changed = if version.is_change { Some(*start) } else { changed };
            let Some(changed) = changed else { continue };
            standing.push((changed, version));
            // Once a version's files are deleted, `check` goes by the newest that are left.
            let mut from = Some(*start);
            while let Some(start) = from {
                let is_gone =
                    |version: &Version| version.withdrawn.is_some_and(|time| time <= start);
                while standing.pop_if(|(_, version)| is_gone(version)).is_some() {}
                let (changed, version) = standing.last().copied().unwrap_or((changed, &nothing));
                from = version
                    .withdrawn
                    .filter(|time| *time <= due.now && end.is_none_or(|end| *time < end));
                let end = from.or(end);
                if end.is_none_or(|end| Some(end) > since && end > start) {
                    self.judge_version(due, version, changed, (start, end));
                }
            }
        }
    }

    /// `version` was current from `start` to `end`, and the output last changed at `changed`.
    fn judge_version(
        &mut self,
        due: Due<'_>,
        version: &Version,
        changed: Time,
        (start, end): (Time, Option<Time>),
    ) {
        let until = end.unwrap_or(due.now);
        let mut fail = |rule: Rule, from: Time, last_change: Option<Time>, message: String| {
            let stale_at = from.max(start).max(due.job.since.unwrap_or(start));
            if stale_at < until || (end.is_none() && stale_at == until) {
                let (job, subject) = (due.job.name.clone(), due.output.subject.clone());
                self.episodes.push(Episode {
                    job,
                    subject,
                    rule,
                    last_change,
                    stale_at,
                    recovered_at: end,
                    message,
                });
            }
        };
        if version.members.is_empty() {
            return fail(Rule::OutputAge, start, Some(changed), "deleted".to_owned());
        }
        let dated = |member: &Member| Member { changed: Changed::At(changed), ..member.clone() };
        let members: Vec<Member> = version.members.iter().map(dated).collect();
        let age = Due { now: until, ..due }.of_members(&members, Via::Git);
        if let (Status::Stale, Some(last), Some(deadline)) =
            (age.status, age.last_change, age.deadline)
        {
            let first_due =
                due.job.since.filter(|since| last < *since).and_then(|since| due.deadline(since));
            let which = members
                .first()
                .filter(|_| due.output.each)
                .map(|member| format!("{} ", member.name));
            let what =
                if due.output.content.timestamp.is_some() { "dated" } else { "last changed" };
            let message = format!("{}{what} {}", which.unwrap_or_default(), words::day(last));
            fail(Rule::OutputAge, first_due.unwrap_or(deadline), Some(last), message);
        }
        let content = content::judge(due.output, &members);
        let is_broken = content.as_ref().is_some_and(|check| check.status.is_failure());
        if let Some(check) = content.as_ref().filter(|_| is_broken) {
            fail(Rule::OutputContent, start, Some(changed), check.message.clone());
        }
        if age.status != Status::Unverifiable || is_broken {
            self.first_judged = Some(self.first_judged.map_or(start, |first| first.min(start)));
        }
        let unknown = [Some(age), content]
            .into_iter()
            .flatten()
            .find(|check| check.status == Status::Unverifiable);
        if let Some(check) = unknown.filter(|_| !is_broken) {
            self.unjudged =
                Some((self.unjudged.as_ref().map_or(0, |(count, _)| *count) + 1, check));
        }
    }
}

/// Joins episodes that touch, since they would have been one alarm. The first gives the reason.
fn merged(mut episodes: Vec<Episode>) -> Vec<Episode> {
    episodes.sort_by_key(|episode| episode.stale_at);
    episodes.dedup_by(|next, kept| {
        let touches = kept.recovered_at.is_none_or(|end| next.stale_at <= end);
        if touches {
            kept.recovered_at =
                kept.recovered_at.zip(next.recovered_at).map(|(one, other)| one.max(other));
        }
        touches
    });
    episodes
}
