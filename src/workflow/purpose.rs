//! Decides whether the work that a run loses is what the workflow is there for.
//!
//! What is lost is found by following the run. Whether it matters is a judgement, made from what is
//! left, from what hands a result over, and from the names that the author chose.

use std::collections::HashSet;

use super::names;
use super::needs::Kind;
use super::role::{self, Role, has_word, listed};
use super::syntax::File;
use super::value::Name;
use super::work::{self, Piece};

/// A step that is named so is meant to be left out at times.
const OPTIONAL: &str = "optional optionally effort opt";
/// A step that is named so only says that the work is being skipped.
const EXCUSES: &str = "skip skipped skipping notice warn warning missing unconfigured unavailable";
/// First words of a step that sends the result on its way.
const SENDING: &str = "backup deploy mirror post publish push release send submit sync upload";
const COPYING: &str = "copy mirror push sync upload";
/// First words of a step that makes what tests run on.
const BUILDING: &str = "build generate migrate seed";
/// First words of a step that leaves a note.
const NOTING: &str = "emit mark note record report write";
const TESTING: &str = "test tests pytest jest vitest e2e bench benchmark benchmarks lint scan audit \
    smoke canary eval evals";
/// Titles of workflows whose message is their result.
const MESSAGES: &str = "digest reminder reminders remind newsletter briefing announce";
/// Likewise, where the rest only looks something up.
const NOTICES: &str = "notify notification notifications notifier alert alerts report summary";
/// Words that say nothing of what a workflow is for.
const FILLER: &str = "a an and the to of for on in if with from run yml yaml ci job daily nightly \
    weekly monthly hourly scheduled schedule cron auto api key token secret url id github gh";
/// With more jobs or steps than this still working, one that is skipped is an extra.
const FEW: usize = 3;

/// The first piece of main work that `after` lacks, unless what is lost is only an extra.
pub fn lost<'t, 'a>(
    file: &File,
    before: &[Piece<'t, 'a>],
    after: &[Piece],
    missing: &[Name],
) -> Option<Piece<'t, 'a>> {
    let (gained, _) = work::compare(after, before);
    if gained.iter().any(is_fallback) {
        return None;
    }
    let (lost, kept) = work::compare(&work::main(before), after);
    if kept.is_empty() {
        return foremost(&lost);
    }
    let title = Title::of(file);
    if lost.is_empty() || missing.iter().all(|(_, name)| role::is_side_name(name)) {
        return lost_message(&title, before, after, missing);
    }
    if is_second_copy(&title, &lost, &kept, after) || has_optional_setup(before, after, &kept) {
        return None;
    }
    let mut jobs: Vec<&str> = lost.iter().map(|piece| piece.job.key.as_str()).collect();
    jobs.dedup();
    jobs.into_iter().find_map(|key| {
        let is_here = |piece: &Piece| piece.job.key == key;
        let lost: Vec<Piece> = lost.iter().copied().filter(is_here).collect();
        let (kept, elsewhere): (Vec<Piece>, Vec<Piece>) = kept.iter().partition(|p| is_here(p));
        let first = foremost(&lost).filter(|piece| !has_word(&piece.label(), &[OPTIONAL]))?;
        let working = elsewhere.iter().filter(|piece| piece.is_major());
        let working: HashSet<&String> = working.map(|piece| &piece.job.key).collect();
        let job_name = format!("{} {}", first.job.key, first.job.shown);
        let is_extra_job = !working.is_empty()
            && (working.len() > FEW
                || has_word(&job_name, &[OPTIONAL])
                || role::is_side_name(&job_name))
            && title.shares(&job_name) == 0;
        (!is_extra_job && guts_job(&title, &lost, &kept, missing)).then_some(first)
    })
}

/// A backup that is still made, and kept as an artifact, is only not sent elsewhere too.
fn is_second_copy(title: &Title, lost: &[Piece], kept: &[Piece], after: &[Piece]) -> bool {
    title.shares("backup") > 0
        && kept.iter().any(Piece::is_major)
        && after.iter().any(|piece| piece.kind() == Some(Kind::Artifact))
        && lost.iter().filter(|piece| piece.is_major()).all(|piece| listed(COPYING, &piece.verb()))
}

/// What gets ready for the lost work calls it optional, and other work goes on.
fn has_optional_setup(before: &[Piece], after: &[Piece], kept: &[Piece]) -> bool {
    let (lost, _) = work::compare(before, after);
    let is_optional =
        |piece: &Piece| piece.role == Role::Setup && has_word(&piece.label(), &["optional"]);
    lost.first().is_some_and(is_optional) && kept.iter().any(Piece::is_major)
}

fn foremost<'t, 'a>(pieces: &[Piece<'t, 'a>]) -> Option<Piece<'t, 'a>> {
    let major = pieces.iter().find(|piece| piece.is_major() || piece.role == Role::Publish);
    major.or(pieces.first()).copied()
}

/// Other work that is done instead, as opposed to a dry run or a note that nothing is done.
fn is_fallback(piece: &Piece) -> bool {
    let is_note = !piece.is_major() || listed(NOTING, &piece.verb());
    let is_excuse = is_note && has_word(&piece.label(), &[EXCUSES]);
    piece.role >= Role::Work
        && !piece.is_dry_run()
        && !is_excuse
        && piece.kind() != Some(Kind::Issue)
}

/// Whether a job that keeps `kept` and loses `lost` has lost its point.
fn guts_job(title: &Title, lost: &[Piece], kept: &[Piece], missing: &[Name]) -> bool {
    let delivers = |piece: &Piece| {
        piece.role == Role::Publish && !matches!(piece.kind(), Some(Kind::Issue | Kind::Dispatch))
    };
    let keeps_delivery = kept.iter().any(delivers);
    if !kept.iter().any(Piece::produces) {
        return !keeps_delivery || lost.iter().any(Piece::produces);
    }
    let makers: Vec<&Piece> = kept.iter().filter(|piece| piece.is_major()).collect();
    let steps: HashSet<_> = makers.iter().map(|piece| piece.step.map(|step| &step.key)).collect();
    let tests = |piece: &Piece| has_word(&piece.label(), &[TESTING]);
    let sends = |piece: &Piece| listed(SENDING, &piece.verb());
    let is_testing = makers.iter().any(|piece| tests(piece));

    // Which side the workflow's title speaks of.
    let secrets = missing.iter().map(|(_, name)| &**name).collect::<Vec<&str>>().join(" ");
    let fit = |piece: &Piece, more: &str| title.shares(&format!("{} {more}", piece.label()));
    let lost_fit = lost.iter().map(|piece| fit(piece, &secrets)).max().unwrap_or(0);
    let kept_fit = makers.iter().map(|piece| fit(piece, "")).max().unwrap_or(0);

    if !keeps_delivery && lost.iter().any(delivers) {
        return !is_testing || lost_fit > kept_fit;
    }
    let Some(major) = lost.iter().find(|piece| piece.is_major()) else {
        let only_looks = kept.iter().filter(|piece| piece.produces()).all(Piece::only_looks);
        let leads = lost.iter().all(|piece| kept.iter().all(|other| other.order > piece.order));
        return makers.is_empty() && !keeps_delivery && (only_looks || leads || lost_fit > 0);
    };
    if keeps_delivery {
        // What is left only reworks and hands over what the lost step would have fetched.
        let follows = |other: &&Piece| other.order > major.order && other.verb() != major.verb();
        let leads = !kept
            .iter()
            .any(|other| other.produces() && !other.only_looks() && other.order < major.order);
        let is_source =
            makers.iter().all(follows) && steps.len() <= FEW && lost_fit >= kept_fit.max(1);
        return leads && (makers.is_empty() || is_source);
    }
    let only = |verbs| {
        makers.iter().all(|piece| listed(verbs, &piece.verb()) && piece.order < major.order)
    };
    let is_last_leg = (lost.iter().any(sends) && !kept.iter().any(sends) && !is_testing)
        || (only(BUILDING) && lost.iter().any(tests))
        || only("plan");
    makers.is_empty() || (steps.len() <= FEW && lost_fit + usize::from(is_last_leg) > kept_fit)
}

/// A notice is main work where the workflow is named for it and hands nothing else over.
fn lost_message<'t, 'a>(
    title: &Title,
    before: &[Piece<'t, 'a>],
    after: &[Piece],
    missing: &[Name],
) -> Option<Piece<'t, 'a>> {
    let (mut lost, kept) = work::compare(before, after);
    lost.retain(|piece| piece.role >= Role::Side && piece.kind() != Some(Kind::Artifact));
    let words = missing.iter().flat_map(|(_, name)| names::words(name));
    let is_named = words
        .filter(|word| role::is_product(word))
        .any(|word| title.0.iter().any(|own| own.starts_with(&word)));
    let has = |list: &str| title.0.iter().any(|word| listed(list, word));
    let is_titled =
        is_named || has(MESSAGES) || (has(NOTICES) && !kept.iter().any(Piece::is_major));
    let sends_another = kept.iter().any(|piece| {
        piece.role == Role::Publish
            || (piece.role == Role::Side && piece.kind().is_none() && !is_named)
    });
    foremost(&lost).filter(|_| is_titled && !sends_another)
}

/// The telling words of the workflow's name and file name.
struct Title(Vec<String>);

impl Title {
    fn of(file: &File) -> Title {
        let path = file.jobs.first().map_or("", |job| &job.id.source.path);
        let name = file.name.as_ref().map_or("", |name| &name.value);
        let mut words =
            names::words(&format!("{name} {}", path.rsplit('/').next().unwrap_or(path)));
        words.retain(|word| !listed(FILLER, word));
        words.sort();
        words.dedup();
        Title(words)
    }

    /// How many of its words `text` has, taking `eval` and `evals` for one.
    fn shares(&self, text: &str) -> usize {
        let words = names::words(text);
        let is_like = |a: &str, b: &str| a == b || (a.len() >= 4 && b.starts_with(a));
        self.0
            .iter()
            .filter(|own| words.iter().any(|word| is_like(own, word) || is_like(word, own)))
            .count()
    }
}
