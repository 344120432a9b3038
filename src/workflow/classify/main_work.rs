//! Weighs the work that a run loses.
//!
//! What is lost and what is left decide whether the loss is worth reporting. Names then help to say
//! whether it is the workflow's main work.

use super::files_written;
use super::known_actions::WriteKind;
use super::names;
use super::step_role::{self, Role};
use super::vocabulary::{PREPARING, SETUP, first_word, is_side_name, listed};
use super::work::{self, WorkItem};
use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::shell::Handling;
use crate::workflow::interpret::value::{Name, Truth};
use crate::workflow::syntax::File;

/// If more jobs than this still work, a skipped one is only a part of the work.
const FEW: usize = 3;

pub struct Loss<'t, 'a> {
    /// The most important thing that is lost.
    pub item: WorkItem<'t, 'a>,
    pub is_main: bool,
}

/// What `after` lacks in each job, unless it is only a notice or an extra, or other work replaces it.
pub fn lost<'t, 'a>(
    file: &File,
    before: &[WorkItem<'t, 'a>],
    after: &[WorkItem],
    missing: &[Name],
) -> Vec<Loss<'t, 'a>> {
    let (mut lost, mut kept) = work::compare(&work::main(before), after);
    kept.retain(|item| !item.is_followed());
    let (all_lost, all_kept) = work::compare(before, after);
    let others = work_instead(before, after, &lost);
    if others.iter().any(|other| is_fallback(other, &lost)) {
        return Vec::new();
    }
    if lost.is_empty() {
        lost.extend(all_lost.iter().filter(|item| item.role == Role::Side && is_message(item)));
    }
    let jobs = lost.chunk_by(|a, b| a.job.key == b.job.key);
    let losses = jobs.filter_map(|lost| {
        let major = lost.iter().find(|item| item.is_major() || item.role == Role::Publish);
        let item = *major.or(lost.first())?;
        let is_main = by_structure(lost, &kept, &all_kept)?;
        let named = by_names(file, lost, &kept, &all_kept, missing);
        let is_main = others.is_empty() && named.unwrap_or(is_main);
        Some(Loss { item, is_main })
    });
    losses.collect()
}

/// The work that runs in place of the lost work. A dry run is none.
fn work_instead<'t, 'a>(
    before: &[WorkItem],
    after: &[WorkItem<'t, 'a>],
    lost: &[WorkItem],
) -> Vec<WorkItem<'t, 'a>> {
    let (gained, both) = work::compare(after, before);
    // A step that waits for another's failure may run in a healthy run too.
    let takes_over = |item: &&WorkItem| {
        let Some(run) = item.step else { return false };
        let condition = run.step.condition.as_ref().map_or("", |text| &text.value);
        let condition = condition.replace(' ', "").replace(".conclusion", ".outcome");
        let waits_for = |step: &str| {
            let mut tests = ["!='success'", "=='failure'", "=='skipped'"].iter();
            tests.any(|test| condition.contains(&format!("{step}.outcome{test}")))
        };
        let mut ids = lost.iter().filter_map(|it| it.step?.outer.id.as_ref());
        let was_open = |old: &StepRun| old.key == run.key && old.gate.truth == Truth::Maybe;
        ids.any(|id| waits_for(&format!("steps.{}", id.value)))
            || (run.gate.truth == Truth::Yes
                && waits_for("")
                && before.iter().filter_map(|old| old.step).any(was_open))
    };
    let all = gained.iter().chain(both.iter().filter(takes_over));
    all.filter(|item| (item.is_major() || item.delivers()) && !item.is_dry_run()).copied().collect()
}

/// It does the same thing in another way. Anything else might only leave a note of the skip.
fn is_fallback(other: &WorkItem, lost: &[WorkItem]) -> bool {
    let tool = |item: &WorkItem| item.call.map_or_else(|| item.what(), |call| call.word(0).into());
    let has_other_key = other.step.is_some_and(|run| {
        let is_own_step = lost.iter().filter_map(|it| it.step).any(|it| it.key == run.key);
        run.received.has_secret() && !is_own_step
    });
    other.delivers() || has_other_key || lost.iter().any(|item| tool(item) == tool(other))
}

/// Whether `lost`, all of one job, is the main work. `None` if it is not worth reporting.
fn by_structure(lost: &[WorkItem], kept: &[WorkItem], all_kept: &[WorkItem]) -> Option<bool> {
    let first = lost.first()?;
    let is_here = |item: &WorkItem| item.job.key == first.job.key;
    let comes_before = |item: &WorkItem| {
        item.order < first.order && (is_here(item) || !first.job.job.needs.is_empty())
    };
    let only_tells = lost.iter().all(is_message);
    if kept.is_empty() {
        // Plain commands in an earlier step, such as `find -delete`, may be the real work.
        let acts = |item: &WorkItem| {
            let is_own_step = item.step.map(|run| &run.key) == first.step.map(|run| &run.key);
            item.role == Role::Plumbing && !is_own_step && item.call.is_some_and(|it| !it.captured)
        };
        return Some(!(only_tells && all_kept.iter().any(|it| comes_before(it) && acts(it))));
    }
    // A plain request whose failure is ignored, such as a ping at the start.
    let is_ping = |item: &WorkItem| {
        item.call.is_some_and(|call| {
            step_role::is_request(call)
                && call.handling == Handling::Ignored
                && !(item.delivers() || step_role::sends_data(call) || call.has(&["-X"]))
                && files_written::by(call).is_none()
                && !call.captured
        })
    };
    if lost.iter().all(is_ping) && kept.iter().any(|item| is_here(item) && is_whole(item)) {
        return None;
    }
    if kept.iter().any(|item| comes_before(item) && (is_whole(item) || item.delivers())) {
        let keeps_result =
            all_kept.iter().any(|it| it.delivers() || it.kind() == Some(WriteKind::Artifact));
        if only_tells {
            return (!keeps_result && lost.iter().any(carries_result)).then_some(false);
        }
        if lost.iter().all(is_marked_extra) {
            return None;
        }
        if first.job.continues_on_error {
            return Some(false);
        }
    }
    let (here, mut elsewhere): (Vec<WorkItem>, Vec<WorkItem>) =
        kept.iter().partition(|it| is_here(it));
    elsewhere.retain(is_whole);
    let are_few = elsewhere.chunk_by(|a, b| a.job.key == b.job.key).count() <= FEW;
    let loses_delivery = lost.iter().any(WorkItem::delivers);
    let keeps_delivery = here.iter().any(WorkItem::delivers);
    let loses_maker = lost.iter().any(is_whole);
    let leads = !here.iter().any(|item| item.produces() && item.order < first.order);
    if !here.iter().any(is_whole) && (loses_maker || leads) && !(loses_delivery && keeps_delivery) {
        return Some(are_few && first.role != Role::Side);
    }
    if loses_delivery && !keeps_delivery {
        // With an artifact kept, what is lost may be a second copy.
        let is_kept = |item: &WorkItem| is_here(item) && item.kind() == Some(WriteKind::Artifact);
        return Some(are_few && !all_kept.iter().any(is_kept));
    }
    (loses_maker || loses_delivery || (leads && first.produces())).then_some(false)
}

/// A piece of work in its own right, such as a program, or the build and push of an image.
fn is_whole(item: &WorkItem) -> bool {
    item.is_major() || (item.call.is_none() && item.kind() == Some(WriteKind::Package))
}

/// A notice, an issue, or a request that sends data and keeps no answer.
fn is_message(item: &WorkItem) -> bool {
    let sends = item.call.is_some_and(|call| step_role::sends_data(call) && call.writes.is_none());
    match item.kind() {
        Some(kind) => matches!(kind, WriteKind::Issue | WriteKind::Comment),
        None => sends || item.role == Role::Side,
    }
}

/// The message is made from a file, so sending it may be what the run is for.
fn carries_result(item: &WorkItem) -> bool {
    let names_file = |key: &str| key.contains("file") || key == "attachments";
    let has_file = match item.call {
        Some(call) => {
            step_role::has_form_file(call)
                || call.words.iter().any(|word| word.text.starts_with('@') && &*word.text != "@-")
        }
        None => item.step.is_some_and(|run| run.with.keys().any(|key| names_file(key))),
    };
    has_file && !is_marked_extra(item) && item.kind().is_none()
}

/// It may fail, or runs whether or not the work before it failed.
fn is_marked_extra(item: &WorkItem) -> bool {
    let conditions = item.step.and_then(|run| run.outer.condition.as_ref());
    let mut conditions = conditions.into_iter().chain(&item.job.job.condition);
    (item.job.continues_on_error && !item.delivers())
        || item.step.is_some_and(|run| run.continues_on_error.is_some())
        || (!item.delivers() && conditions.any(|text| text.value.contains("always()")))
}

/// Whether the names say that `lost` is the main work, where they say anything.
fn by_names(
    file: &File,
    lost: &[WorkItem],
    kept: &[WorkItem],
    all_kept: &[WorkItem],
    missing: &[Name],
) -> Option<bool> {
    let first = lost.first()?;
    let step_name = |item: &WorkItem| {
        let name = item.step.and_then(|run| run.outer.name.as_ref());
        name.map_or_else(|| item.what(), |name| name.value.clone())
    };
    let makers: Vec<String> = kept.iter().filter(|it| is_whole(it)).map(step_name).collect();
    let own = missing.iter().fold(step_name(first), |all, (_, name)| format!("{all} {name}"));
    let title = names::words(file.name.as_ref().map_or("", |name| &name.value));
    let in_title = |name: &str| {
        let mut words = names::words(name);
        words.retain(|word| word.len() > 3 && title.contains(word));
        words
    };
    // A workflow that is named after a notice is there to send it.
    if in_title(&own).iter().any(|word| is_side_name(word)) {
        return Some(true);
    }
    if !kept.is_empty() && (is_side_name(&own) || is_side_name(&first.job.shown)) {
        return Some(false);
    }
    let is_source = kept.iter().all(|item| item.order > first.order)
        && makers.iter().all(|name| in_title(name).len() < in_title(&own).len());
    let goes_on = |item: &WorkItem| item.role >= Role::Side && !item.is_chore();
    let prepares =
        |name: &String| [PREPARING, SETUP].iter().any(|it| listed(it, &first_word(name)));
    let is_last_leg = !all_kept.iter().any(|item| item.order > first.order && goes_on(item))
        && !kept.iter().any(WorkItem::delivers)
        && !prepares(&own)
        && makers.iter().all(prepares);
    (!makers.is_empty() && (is_source || is_last_leg)).then_some(true)
}
