//! Decides whether the work that a run loses is the workflow's main work.
//!
//! This is a guess, made from the work that is left, from the steps that deliver a result, and from
//! the names that the author chose.

use std::collections::HashSet;

use super::known_actions::WriteKind;
use super::names;
use super::step_role::Role;
use super::vocabulary::{
    BUILDING, COPYING, FILLER, MESSAGE_TITLES, NOTICE_TITLES, NOTING, OPTIONAL, SENDING,
    SKIP_NOTES, TESTING, has_word, is_product, is_side_name, listed,
};
use super::work::{self, WorkItem};
use crate::workflow::interpret::value::Name;
use crate::workflow::syntax::File;

/// If more jobs or steps than this still work, a skipped one counts as optional.
const FEW: usize = 3;

/// The first main work that `after` lacks. `None` if only optional work is lost.
pub fn lost<'t, 'a>(
    file: &File,
    before: &[WorkItem<'t, 'a>],
    after: &[WorkItem],
    missing: &[Name],
) -> Option<WorkItem<'t, 'a>> {
    let (gained, _) = work::compare(after, before);
    if gained.iter().any(is_fallback) {
        return None;
    }
    let (lost, kept) = work::compare(&work::main(before), after);
    if kept.is_empty() {
        return most_important(&lost);
    }
    let title = Title::of(file);
    if lost.is_empty() || missing.iter().all(|(_, name)| is_side_name(name)) {
        return lost_message(&title, before, after, missing);
    }
    if is_second_copy(&title, &lost, &kept, after) || has_optional_setup(before, after, &kept) {
        return None;
    }
    let mut jobs: Vec<&str> = lost.iter().map(|item| item.job.key.as_str()).collect();
    jobs.dedup();
    jobs.into_iter().find_map(|key| {
        let is_here = |item: &WorkItem| item.job.key == key;
        let lost: Vec<WorkItem> = lost.iter().copied().filter(is_here).collect();
        let (kept, elsewhere): (Vec<WorkItem>, Vec<WorkItem>) =
            kept.iter().partition(|p| is_here(p));
        let first = most_important(&lost).filter(|item| !has_word(&item.label(), &[OPTIONAL]))?;
        let working = elsewhere.iter().filter(|item| item.is_major());
        let working: HashSet<&String> = working.map(|item| &item.job.key).collect();
        let job_name = format!("{} {}", first.job.key, first.job.shown);
        let is_extra_job = !working.is_empty()
            && (working.len() > FEW || has_word(&job_name, &[OPTIONAL]) || is_side_name(&job_name))
            && title.shares(&job_name) == 0;
        (!is_extra_job && loses_main_work(&title, &lost, &kept, missing)).then_some(first)
    })
}

/// The backup is still made and kept as an artifact. Only its copy to another place is lost.
fn is_second_copy(title: &Title, lost: &[WorkItem], kept: &[WorkItem], after: &[WorkItem]) -> bool {
    title.shares("backup") > 0
        && kept.iter().any(WorkItem::is_major)
        && after.iter().any(|item| item.kind() == Some(WriteKind::Artifact))
        && lost.iter().filter(|item| item.is_major()).all(|item| listed(COPYING, &item.verb()))
}

/// The setup step of the lost work has "optional" in its name, and other work still runs.
fn has_optional_setup(before: &[WorkItem], after: &[WorkItem], kept: &[WorkItem]) -> bool {
    let (lost, _) = work::compare(before, after);
    let is_optional =
        |item: &WorkItem| item.role == Role::Setup && has_word(&item.label(), &["optional"]);
    lost.first().is_some_and(is_optional) && kept.iter().any(WorkItem::is_major)
}

fn most_important<'t, 'a>(items: &[WorkItem<'t, 'a>]) -> Option<WorkItem<'t, 'a>> {
    let major = items.iter().find(|item| item.is_major() || item.role == Role::Publish);
    major.or(items.first()).copied()
}

/// Whether this is real work that replaces the lost work. A dry run or a note about the skip is
/// not.
fn is_fallback(item: &WorkItem) -> bool {
    let is_note = !item.is_major() || listed(NOTING, &item.verb());
    let is_skip_note = is_note && has_word(&item.label(), &[SKIP_NOTES]);
    item.role >= Role::Work
        && !item.is_dry_run()
        && !is_skip_note
        && item.kind() != Some(WriteKind::Issue)
}

/// Whether a job that keeps `kept` and loses `lost` has lost its main work.
fn loses_main_work(title: &Title, lost: &[WorkItem], kept: &[WorkItem], missing: &[Name]) -> bool {
    let delivers = |item: &WorkItem| {
        item.role == Role::Publish
            && !matches!(item.kind(), Some(WriteKind::Issue | WriteKind::Dispatch))
    };
    let keeps_delivery = kept.iter().any(delivers);
    if !kept.iter().any(WorkItem::produces) {
        return !keeps_delivery || lost.iter().any(WorkItem::produces);
    }
    let makers: Vec<&WorkItem> = kept.iter().filter(|item| item.is_major()).collect();
    let steps: HashSet<_> = makers.iter().map(|item| item.step.map(|step| &step.key)).collect();
    let tests = |item: &WorkItem| has_word(&item.label(), &[TESTING]);
    let sends = |item: &WorkItem| listed(SENDING, &item.verb());
    let is_testing = makers.iter().any(|item| tests(item));

    // Does the workflow's title describe the lost work, or the work that is left?
    let secrets = missing.iter().map(|(_, name)| &**name).collect::<Vec<&str>>().join(" ");
    let fit = |item: &WorkItem, more: &str| title.shares(&format!("{} {more}", item.label()));
    let lost_fit = lost.iter().map(|item| fit(item, &secrets)).max().unwrap_or(0);
    let kept_fit = makers.iter().map(|item| fit(item, "")).max().unwrap_or(0);

    if !keeps_delivery && lost.iter().any(delivers) {
        return !is_testing || lost_fit > kept_fit;
    }
    let Some(major) = lost.iter().find(|item| item.is_major()) else {
        let only_looks = kept.iter().filter(|item| item.produces()).all(WorkItem::only_looks);
        let leads = lost.iter().all(|item| kept.iter().all(|other| other.order > item.order));
        return makers.is_empty() && !keeps_delivery && (only_looks || leads || lost_fit > 0);
    };
    if keeps_delivery {
        // The loss matters if the remaining steps only process and deliver what the lost step
        // fetches.
        let follows = |other: &&WorkItem| other.order > major.order && other.verb() != major.verb();
        let leads = !kept
            .iter()
            .any(|other| other.produces() && !other.only_looks() && other.order < major.order);
        let is_source =
            makers.iter().all(follows) && steps.len() <= FEW && lost_fit >= kept_fit.max(1);
        return leads && (makers.is_empty() || is_source);
    }
    let only =
        |verbs| makers.iter().all(|item| listed(verbs, &item.verb()) && item.order < major.order);
    let is_last_leg = (lost.iter().any(sends) && !kept.iter().any(sends) && !is_testing)
        || (only(BUILDING) && lost.iter().any(tests))
        || only("plan");
    makers.is_empty() || (steps.len() <= FEW && lost_fit + usize::from(is_last_leg) > kept_fit)
}

/// A notice is the main work if the workflow is named after it and delivers nothing else.
fn lost_message<'t, 'a>(
    title: &Title,
    before: &[WorkItem<'t, 'a>],
    after: &[WorkItem],
    missing: &[Name],
) -> Option<WorkItem<'t, 'a>> {
    let (mut lost, kept) = work::compare(before, after);
    lost.retain(|item| item.role >= Role::Side && item.kind() != Some(WriteKind::Artifact));
    let words = missing.iter().flat_map(|(_, name)| names::words(name));
    let is_named = words
        .filter(|word| is_product(word))
        .any(|word| title.0.iter().any(|own| own.starts_with(&word)));
    let has = |list: &str| title.0.iter().any(|word| listed(list, word));
    let is_titled = is_named
        || has(MESSAGE_TITLES)
        || (has(NOTICE_TITLES) && !kept.iter().any(WorkItem::is_major));
    let sends_another = kept.iter().any(|item| {
        item.role == Role::Publish
            || (item.role == Role::Side && item.kind().is_none() && !is_named)
    });
    most_important(&lost).filter(|_| is_titled && !sends_another)
}

/// The words of the workflow's name and file name, without filler words.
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

    /// How many words of the title are in `text`. `eval` and `evals` count as the same word.
    fn shares(&self, text: &str) -> usize {
        let words = names::words(text);
        let is_like = |a: &str, b: &str| a == b || (a.len() >= 4 && b.starts_with(a));
        self.0
            .iter()
            .filter(|own| words.iter().any(|word| is_like(own, word) || is_like(word, own)))
            .count()
    }
}
