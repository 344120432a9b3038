//! Finds which workflow made each commit: by its message, else by the workflow's schedule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::TimeDelta;

use super::Repository;
use super::job::HABIT;
use super::steps::{CommitTarget, Sign, is_like};
use crate::evidence::commit_log::{Commit, Log};
use crate::schedule::{Time, after};
use crate::text::is_bot;
use crate::workflow::names;

/// How many recent commits are compared with the schedule. Older ones may follow an older cron.
const SAMPLE: usize = 15;
/// This many similar commits count as routine, whoever the author is.
const ROUTINE: usize = 8;
/// With a shorter period, every commit comes soon after some scheduled time.
const SHORT_PERIOD: TimeDelta = TimeDelta::hours(4);
/// Most runs have committed this long after their scheduled time.
const PROMPT: TimeDelta = TimeDelta::hours(3);
/// These commit on schedules of their own.
const OTHER_SERVICES: &[&str] = &["dependabot", "renovate", "pre-commit-ci", "imgbot", "weblate"];
const CALENDAR_WORDS: &str = "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday \
    saturday sunday jan feb mar apr may jun jul aug sep oct nov dec january february march april \
    june july august september october november december";

type Series<'a> = Vec<&'a Commit>;
type Numbered<'a> = (usize, &'a CommitTarget<'a>);

/// The commits of each target, newest first.
pub fn attribute<'a>(targets: &[CommitTarget<'_>], repository: &'a Repository) -> Vec<Series<'a>> {
    let mut owned: BTreeMap<usize, Series<'a>> = BTreeMap::new();
    for branch in repository.logs.keys() {
        let Some(log) = repository.log(branch) else { continue };
        let here = targets.iter().enumerate().filter(|(_, target)| target.branch == *branch);
        let mut here: Vec<Numbered<'_>> = here.collect();
        let unmatched = by_message(&here, log, &mut owned);
        // If a message was changed recently, it matches only a few commits. Try the schedule too.
        here.retain(|(index, _)| owned.get(index).is_none_or(|own| own.len() < ROUTINE));
        by_schedule(&here, log, unmatched.clone(), &mut owned);
        by_likeness(&here, unmatched, &mut owned);
    }
    let of = |index: usize| {
        let mut commits = owned.remove(&index).unwrap_or_default();
        commits.sort_by_key(|commit| Reverse(commit.time));
        commits
    };
    (0..targets.len()).map(of).collect()
}

/// Assigns commits by message, and returns those that match no workflow.
fn by_message<'a>(
    targets: &[Numbered<'_>],
    log: &'a Log,
    owned: &mut BTreeMap<usize, Series<'a>>,
) -> Series<'a> {
    let mut unmatched = Vec::new();
    let mut claimed: BTreeMap<(Vec<usize>, String), Series<'a>> = BTreeMap::new();
    for commit in log.commits.iter().filter(|commit| !commit.wrote.is_empty()) {
        let claims =
            targets.iter().filter_map(|(index, target)| Some((claim(target, commit)?, *index)));
        let claims: Vec<_> = claims.collect();
        let Some((best, _)) = claims.iter().max() else {
            unmatched.push(commit);
            continue;
        };
        let candidates = claims.iter().filter(|(claim, _)| claim == best).map(|(_, index)| *index);
        let file = commit.wrote.first().map(|file| file.replace(char::is_numeric, ""));
        claimed.entry((candidates.collect(), file.unwrap_or_default())).or_default().push(commit);
    }
    for ((candidates, _), series) in claimed {
        let candidates = targets.iter().filter(|(index, _)| candidates.contains(index));
        share_out(&candidates.copied().collect::<Vec<_>>(), series, owned);
    }
    unmatched
}

/// Gives `series` to the likeliest candidate, less the commits that keep another's schedule.
fn share_out<'a>(
    candidates: &[Numbered<'_>],
    mut series: Series<'a>,
    owned: &mut BTreeMap<usize, Series<'a>>,
) {
    let Some(owner) = likeliest(candidates, &series) else { return };
    let main = candidates.iter().find(|(index, _)| *index == owner).map(|(_, target)| *target);
    for (index, other) in candidates.iter().filter(|(index, _)| *index != owner) {
        let Some((main, cadence)) = main.zip(other.cadence.as_ref()) else { continue };
        let is_its = |commit: &&Commit| {
            let delays = delay(other, commit).zip(delay(main, commit));
            delays.is_some_and(|(its, mains)| its < PROMPT && its + PROMPT / 4 < mains)
        };
        let its: Vec<Time> =
            series.iter().copied().filter(is_its).take(SAMPLE).map(|it| it.time).collect();
        // Late runs of the first job fall there too, but only now and then.
        let gap = median(
            its.iter().zip(its.iter().skip(1)).map(|(later, earlier)| *later - *earlier).collect(),
        );
        if its.len() >= HABIT && gap.is_some_and(|gap| gap < cadence.period() * 3 / 2) {
            owned.entry(*index).or_default().extend(series.extract_if(.., |it| is_its(it)));
        }
    }
    owned.entry(owner).or_default().extend(series);
}

/// How well the commit fits the target's steps: by named paths first, then by the message's letters.
fn claim(target: &CommitTarget<'_>, commit: &Commit) -> Option<(bool, usize)> {
    let title = title_of_pull_request(commit).filter(|_| target.is_proposed);
    let subject = title.unwrap_or(&commit.subject);
    let fitting = target.messages.iter().filter(|message| is_like(message.trim(), subject));
    let letters = fitting.map(|message| message.matches(char::is_alphabetic).count()).max()?;
    (letters >= 3 && touches(target, commit)).then_some((!target.paths.is_empty(), letters))
}

fn touches(target: &CommitTarget<'_>, commit: &Commit) -> bool {
    commit.wrote.iter().any(|file| target.stages(file))
}

/// Whether the commit holds just what the target's pull requests do.
fn is_proposal(target: &CommitTarget<'_>, commit: &Commit) -> bool {
    target.is_proposed
        && !target.paths.is_empty()
        && commit.wrote.iter().all(|file| target.stages(file))
}

fn by_schedule<'a>(
    targets: &[Numbered<'_>],
    log: &Log,
    commits: Series<'a>,
    owned: &mut BTreeMap<usize, Series<'a>>,
) {
    let mut alike: BTreeMap<(&str, Vec<String>), Series<'a>> = BTreeMap::new();
    for commit in commits {
        let is_merged = |(_, target): &Numbered<'_>| is_proposal(target, commit);
        if is_bot(&commit.author)
            || title_of_pull_request(commit).is_none()
            || targets.iter().any(is_merged)
        {
            let opening = gist(&commit.subject).into_iter().take(3).collect();
            alike.entry((&commit.author, opening)).or_default().push(commit);
        }
    }
    for ((author, _), series) in alike {
        if OTHER_SERVICES.iter().any(|service| author.to_lowercase().contains(service)) {
            continue;
        }
        let is_bot = is_bot(author);
        let fitting = targets.iter().filter(|(_, target)| explains(target, &series, is_bot, log));
        let mut fitting: Vec<Numbered<'_>> = fitting.copied().collect();
        let standing =
            |target: &CommitTarget<'_>| (!target.paths.is_empty(), target.sign != Sign::Nothing);
        let best = fitting.iter().map(|(_, target)| standing(target)).max();
        fitting.retain(|(_, target)| Some(standing(target)) == best);
        // Workflows that name their paths can each have a share of one series.
        let owners: Vec<usize> = match best {
            Some((true, _)) => fitting.iter().map(|(index, _)| *index).collect(),
            _ => likeliest(&fitting, &series).into_iter().collect(),
        };
        for (index, target) in fitting.iter().filter(|(index, _)| owners.contains(index)) {
            let own = series.iter().filter(|commit| touches(target, commit));
            owned.entry(*index).or_default().extend(own);
        }
    }
}

/// A job's author changes with its token or its owner's name, while its message and files stay.
fn by_likeness<'a>(
    targets: &[Numbered<'_>],
    mut commits: Series<'a>,
    owned: &mut BTreeMap<usize, Series<'a>>,
) {
    let taken: HashSet<*const Commit> =
        owned.values().flatten().map(|it| std::ptr::from_ref(*it)).collect();
    commits.retain(|commit| !taken.contains(&std::ptr::from_ref(*commit)));
    let files = |commit: &'a Commit| commit.wrote.iter().map(|it| it.replace(char::is_numeric, ""));
    for (index, _) in targets {
        let Some(own) = owned.get_mut(index).filter(|own| own.len() >= ROUTINE) else { continue };
        let sample = || own.iter().copied().take(SAMPLE);
        let gists: BTreeSet<Vec<String>> = sample().map(|commit| gist(&commit.subject)).collect();
        let written: HashSet<String> = sample().flat_map(files).collect();
        let is_alike = |commit: &mut &'a Commit| {
            gists.contains(&gist(&commit.subject)) && files(commit).any(|it| written.contains(&it))
        };
        own.extend(commits.extract_if(.., is_alike));
    }
}

/// The words of a subject that are neither numbers nor dates.
fn gist(subject: &str) -> Vec<String> {
    let is_fixed = |word: &String| {
        !word.contains(char::is_numeric) && !CALENDAR_WORDS.split(' ').any(|known| known == word)
    };
    names::words(subject).into_iter().filter(is_fixed).collect()
}

/// Whether most of the newest commits share one of the traits that `of` gives.
fn mostly_share<T: Ord>(series: &[&Commit], of: impl Fn(&Commit) -> BTreeSet<T>) -> bool {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    for found in series.iter().take(SAMPLE).flat_map(|commit| of(commit)) {
        *counts.entry(found).or_default() += 1;
    }
    counts.values().any(|count| count * 10 >= series.len().min(SAMPLE) * 7)
}

/// A job repeats its message or its files. A person who commits often does not.
fn is_repetitive(series: &[&Commit], is_bot: bool, sign: Sign) -> bool {
    let files = |commit: &Commit| {
        commit.wrote.iter().map(|file| file.replace(char::is_numeric, "")).collect()
    };
    let says_the_same = mostly_share(series, |commit| BTreeSet::from([gist(&commit.subject)]));
    match (sign, is_bot) {
        (Sign::Nothing, false) => says_the_same && mostly_share(series, files),
        (Sign::Nothing, true) | (_, false) => says_the_same || mostly_share(series, files),
        (_, true) => true,
    }
}

/// GitHub ends the subject of a squashed pull request with its number.
fn title_of_pull_request(commit: &Commit) -> Option<&str> {
    Some(commit.subject.strip_suffix(')')?.rsplit_once(" (#")?.0)
}

fn explains(target: &CommitTarget<'_>, series: &[&Commit], is_bot: bool, log: &Log) -> bool {
    let own: Series<'_> = series.iter().copied().filter(|commit| touches(target, commit)).collect();
    // A pull request is merged at any time, so only its message or its paths can show it.
    if target.is_proposed && target.paths.is_empty() {
        return false;
    }
    if (is_bot || own.len() >= ROUTINE) && !target.paths.is_empty() {
        return !own.is_empty();
    }
    if own.len() >= HABIT && own.iter().all(|commit| is_proposal(target, commit)) {
        return true;
    }
    let least = if is_bot || !target.paths.is_empty() { HABIT } else { ROUTINE };
    let Some(cadence) = target.cadence.as_ref().filter(|_| own.len() >= least) else {
        return false;
    };
    if !is_repetitive(&own, is_bot, target.sign) {
        return false;
    }
    let period = cadence.period();
    let gaps = own.iter().zip(own.iter().skip(1)).map(|(later, earlier)| later.time - earlier.time);
    let Some(gap) = median(gaps.take(SAMPLE).collect()) else { return false };
    let delays = delays(target, &own);
    let prompt = delays.iter().filter(|delay| **delay <= (period / 4).min(TimeDelta::hours(18)));
    let follows = period < SHORT_PERIOD || prompt.count() * 10 >= delays.len() * 7;
    if target.sign != Sign::Nothing {
        let keeps_time = own.len() >= ROUTINE && (gap - period).abs() <= period / 10;
        let is_paced = gap >= period / 2 && (period >= SHORT_PERIOD || gap <= period * 24);
        return keeps_time || (follows && (is_bot || is_paced));
    }
    // If no step shows a commit, most scheduled times need one, while the workflow existed.
    let is_edit =
        |commit: &&Commit| commit.wrote.iter().any(|file| file.ends_with(&target.workflow.path));
    let added = || log.commits.iter().rfind(is_edit).map(|commit| commit.time);
    // A bot that is always prompt may well have news only now and then.
    let punctual = delays.iter().filter(|delay| **delay <= (period / 2).min(PROMPT)).count();
    let is_punctual = is_bot && period >= TimeDelta::hours(1) && punctual * 10 >= delays.len() * 9;
    let (least, slowest) = match is_punctual && own.len() >= SAMPLE {
        true => (SAMPLE, 50),
        false => (if period < SHORT_PERIOD { 24 } else { 5 }, 3),
    };
    follows
        && own.len() >= least
        && (period / 2..=period * slowest).contains(&gap)
        && own.first().map(|commit| commit.time) >= added()
}

/// The time from the previous scheduled time to the commit.
fn delay(target: &CommitTarget<'_>, commit: &Commit) -> Option<TimeDelta> {
    let crons = target.workflow.summary.crons.iter();
    let scheduled_times =
        crons.filter_map(|cron| cron.last_before(after(commit.time, TimeDelta::seconds(1))));
    Some(commit.time - scheduled_times.max()?)
}

fn delays(target: &CommitTarget<'_>, series: &[&Commit]) -> Vec<TimeDelta> {
    series.iter().take(SAMPLE).filter_map(|commit| delay(target, commit)).collect()
}

fn median(mut lengths: Vec<TimeDelta>) -> Option<TimeDelta> {
    lengths.sort();
    lengths.get(lengths.len() / 2).copied()
}

/// The candidate that the commits name, or whose schedule fits them best. `None` for a tie.
fn likeliest(candidates: &[Numbered<'_>], series: &[&Commit]) -> Option<usize> {
    if let [(only, _)] = candidates {
        return Some(*only);
    }
    let newest = series.first()?;
    let said = names::words(&format!("{} {}", newest.subject, newest.wrote.first()?));
    let scores = candidates.iter().map(|(index, target)| {
        let mentions = newest.wrote.iter().any(|file| target.mentions(file));
        let name = names::words(target.workflow.file_name().split('.').next().unwrap_or_default());
        let is_named = name.iter().all(|word| said.contains(word));
        // Relative to the period, so that a frequent workflow does not always win.
        let period = target.cadence.as_ref().map_or(1, |cadence| cadence.period().num_seconds());
        let delay = median(delays(target, series)).map_or(i64::MAX, |delay| delay.num_seconds());
        ((!mentions, !is_named, delay.saturating_mul(10_000) / period.max(1)), *index)
    });
    let mut scores: Vec<_> = scores.collect();
    scores.sort();
    let is_unseen =
        candidates.iter().all(|(_, it)| it.sign == Sign::Nothing && it.messages.is_empty());
    match scores.as_slice() {
        [(best, _), (next, _), ..] if best == next => None,
        // If no step shows a commit, being a few minutes closer proves nothing.
        [((mentions, named, delay), _), (next, _), ..]
            if is_unseen && (*mentions, *named, delay.saturating_mul(3) / 2) > *next =>
        {
            None
        }
        scores => scores.first().map(|(_, index)| *index),
    }
}
