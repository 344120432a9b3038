//! Learns from an output's recent versions what is normal for it, and drafts the keys that say so.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::groups::literal;
use super::{Output, dates};
use crate::evidence::committed::{COLLAPSE, TEXT_SAMPLE};
use crate::evidence::lineage::{Lineages, Measure, Traits, Write};
use crate::judge::outputs::shrink::{self, SMALL, Shrunk};
use crate::manifest::{DataFormat, Share};
use crate::schedule::Time;

/// Fewer versions than this show nothing.
const FEW: usize = 5;
/// `fleet` reads no more of an output's files than this.
const MEMBER_LIMIT: usize = 50;
/// The most members that are excluded for their size.
const EXCLUDED: usize = 3;
/// Each `max_shrink` that may be drafted, with the smaller loss that history must not have seen.
/// Half is too tight: a change of layout can do that, and the job would stay red.
const SHRINKS: [(f64, f64); 3] = [(75.0, 50.0), (90.0, 80.0), (99.0, 95.0)];
/// Text must be known for this long to show the pauses of a week and a holiday.
const SPAN: TimeDelta = TimeDelta::days(14);
/// A collapse that has lasted longer than this was probably meant.
const SETTLED: TimeDelta = TimeDelta::days(60);

type Lineage = [Write<Measure>];

/// Adds `format`, `max_shrink` or `min_bytes`, and `ignore_dates`, where `past` shows that they hold.
pub fn learn(output: &mut Output, past: &Lineages, now: Time) {
    let living = past.all.iter().filter(|it| it.last().is_some_and(|last| last.content.is_some()));
    let all: Vec<&Lineage> = living.map(Vec::as_slice).collect();
    // Posts have nothing in common with the post before them.
    if past.gap.is_some() || all.iter().all(|lineage| lineage.len() < FEW) {
        return;
    }
    output.format = DataFormat::of_file(&output.target).filter(|_| always_parses(&all));
    let all = without_unsteady(output, all, now);
    if let Some((share, junk)) = max_shrink(&all, now) {
        output.max_shrink = Some(share);
        output.failing_since = junk.iter().filter(|it| it.to.is_none()).map(|it| it.from).min();
    } else {
        output.min_bytes = min_bytes(output, &all);
    }
    if all.iter().any(|lineage| dates_move(lineage)) {
        ignore_dates(output, &all);
    }
}

fn texts(lineage: &Lineage) -> Vec<(&Write<Measure>, Traits)> {
    lineage.iter().filter_map(|write| Some((write, write.content?.text?))).collect()
}

/// One bad version was junk. More show that the name says little.
fn always_parses(all: &[&Lineage]) -> bool {
    let parses = |lineage: &&Lineage| {
        let recent = texts(lineage).into_iter().rev().take(TEXT_SAMPLE);
        let (good, bad): (Vec<_>, Vec<_>) = recent.partition(|(_, text)| text.parses);
        !good.is_empty() && bad.len() <= usize::from(good.len() >= FEW)
    };
    all.len() <= MEMBER_LIMIT && all.iter().all(parses)
}

/// Excludes the few members that are often empty, so that the others can have a `max_shrink`. The
/// others must change whenever those do, or the tolerance would no longer fit.
fn without_unsteady<'a>(output: &mut Output, all: Vec<&'a Lineage>, now: Time) -> Vec<&'a Lineage> {
    let is_unsteady = |it: &&Lineage| {
        it.windows(2).all(|pair| pair.first().map(|it| &it.name) == pair.last().map(|it| &it.name))
            && !shrink::stretches(it, COLLAPSE, None).is_empty()
            && max_shrink(&[it], now).is_none()
    };
    let (unsteady, steady): (Vec<&Lineage>, Vec<&Lineage>) =
        all.iter().copied().partition(is_unsteady);
    let times: BTreeSet<Time> = steady.iter().flat_map(|it| it.iter()).map(|it| it.time).collect();
    let is_covered = |write: &Write<Measure>| times.contains(&write.time);
    if !(1..=EXCLUDED.min(steady.len())).contains(&unsteady.len())
        || !unsteady.iter().all(|it| it.iter().all(is_covered))
        || max_shrink(&all, now).is_some()
        || max_shrink(&steady, now).is_none()
    {
        return all;
    }
    output.exclude.extend(unsteady.iter().filter_map(|it| Some(literal(&it.last()?.name))));
    output.remarks.push("Files whose size swings too much to judge by are excluded.".to_owned());
    steady
}

/// Where no share fits, a file that has always held something should go on doing so.
fn min_bytes(output: &Output, all: &[&Lineage]) -> Option<u64> {
    let least = match output.format {
        Some(DataFormat::Json) => "null\n".len() as u64 + 1,
        // Without the key, one empty file among others is only a warning.
        _ if all.len() > 1 && !output.each => 1,
        _ => return None,
    };
    let mut sizes = all.iter().flat_map(|it| it.iter()).filter_map(|it| Some(it.content?.size));
    let is_known = all.iter().any(|it| it.len() >= FEW * 4) && !all.iter().any(may_restart);
    (is_known && sizes.all(|size| size >= least * 2)).then_some(least)
}

/// A file that fills up over a month or a year starts small again, whether or not it has yet.
fn may_restart(lineage: &&Lineage) -> bool {
    let names: BTreeSet<&String> = lineage.iter().map(|write| &write.name).collect();
    let is_dated = names.iter().any(|name| dates::family(name).is_some());
    is_dated && names.len() < FEW && lineage.len() > names.len() * 2
}

/// The tightest share that only junk has come near, and that junk.
fn max_shrink(all: &[&Lineage], now: Time) -> Option<(Share, Vec<Shrunk>)> {
    let sizes = || all.iter().flat_map(|it| it.iter()).filter_map(|it| Some(it.content?.size));
    let versions = all.iter().map(|lineage| lineage.len()).max()?;
    if sizes().max()? < SMALL || all.iter().any(may_restart) {
        return None;
    }
    let stretches = |share: f64| -> Vec<Shrunk> {
        all.iter().flat_map(|it| shrink::stretches(it, Share(share), None)).collect()
    };
    // Junk is almost nothing from start to end, and rare. A new season grows back by degrees.
    let is_junk = |it: &Shrunk| {
        Share(90.0).is_lost(it.size, it.usual) && it.to.unwrap_or(now) - it.from < SETTLED
    };
    let holds = |(_, seen): &(f64, f64)| {
        let drops = stretches(*seen);
        let times: BTreeSet<Time> = drops.iter().map(|it| it.from).collect();
        drops.iter().all(is_junk) && times.len() <= (versions / 100).clamp(1, 3)
    };
    let (share, _) = SHRINKS.into_iter().find(holds)?;
    Some((Share(share), stretches(share)))
}

/// Whether nearly every version has other dates than the one before, in its text or its name.
fn dates_move(lineage: &Lineage) -> bool {
    let texts = texts(lineage);
    let pairs = texts.iter().zip(texts.iter().skip(1));
    let moved =
        pairs.filter(|(one, next)| one.1.dates != next.1.dates || one.0.name != next.0.name);
    texts.len() >= FEW && moved.count() * 5 >= (texts.len() - 1) * 4
}

fn ignore_dates(output: &mut Output, all: &[&Lineage]) {
    let real = |lineage: &&Lineage| -> Vec<Time> {
        let texts = texts(lineage);
        let pairs = texts.iter().zip(texts.iter().skip(1));
        let changed = pairs.filter(|(one, next)| one.1.rest != next.1.rest);
        let times: BTreeSet<Time> = changed.map(|(_, next)| next.0.time).collect();
        times.into_iter().collect()
    };
    let is_known = |lineage: &&Lineage| {
        let texts = texts(lineage);
        let span = texts.first().zip(texts.last()).map(|(first, last)| last.0.time - first.0.time);
        texts.len() == lineage.len() || span >= Some(SPAN)
    };
    let mut real: Vec<Vec<Time>> = all.iter().map(real).collect();
    if !output.each {
        real = vec![real.concat().into_iter().collect::<BTreeSet<Time>>().into_iter().collect()];
    }
    output.is_heartbeat = real.iter().all(|changes| changes.len() <= 1);
    if all.iter().all(is_known) && real.iter().all(|changes| changes.len() + 1 >= FEW) {
        let versions = all.iter().map(|lineage| texts(lineage).len()).max().unwrap_or_default();
        output.repeats_itself = real.iter().any(|changes| changes.len() + 2 < versions);
        (output.ignore_dates, output.real_changes) = (true, real);
    }
}
