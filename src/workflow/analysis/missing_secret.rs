//! What a run does when a secret or variable is missing, found by following it both ways.

use std::collections::HashSet;

use super::later_failure;
use crate::model::CredentialKind;
use crate::text::Place;
use crate::workflow::classify::main_work::Loss;
use crate::workflow::classify::names::WorkName;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{self, main_work, watchdog};
use crate::workflow::interpret::run::{JobRun, Scenario, StepRun, Test, Trace};
use crate::workflow::interpret::value::{Name, Origin, Truth};
use crate::workflow::syntax::File;

/// A run that ends green without its work, or a part of it.
#[derive(Debug, Clone)]
pub struct Skip {
    /// The skip happens when all of these are missing.
    pub secrets: Vec<String>,
    /// The skip also needs these variables to be missing: each can replace a secret.
    pub variables: Vec<String>,
    pub guard: Place,
    /// The key of the step or job that holds the guard.
    pub owner: String,
    pub how: How,
    /// The first work that is lost.
    pub lost: WorkName,
    /// False when the rest of the run may be the main work.
    pub is_main: bool,
    /// False when something may still fail the run.
    pub proven: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    /// The script that holds the guard exits 0 here, and its own work is lost.
    Exit { line: usize, offset: usize },
    /// A test in a script keeps work from running, there or later.
    Branch,
    /// A `${{ }}` condition keeps work from running.
    Condition,
}

pub enum WhenMissing {
    Fails,
    /// One for each guard, and those of the main work first.
    Skips(Vec<Skip>),
    /// The main work still runs.
    StillWorks,
}

/// How the run without `missing` differs from the healthy one.
pub fn effect_of(file: &File, healthy: &Trace, missing: &[Name]) -> WhenMissing {
    let without =
        classify::follow(file, &Scenario { missing: missing.to_vec(), ..Scenario::default() });
    let before: HashSet<_> = healthy.failures.iter().collect();
    let new: Vec<_> = without.failures.iter().filter(|failure| !before.contains(failure)).collect();
    // Ignore a failure that happens only when a variable turns it on: by default it is off.
    let is_switched = |step: &str| {
        let is_open = |test: &&Test| *test.owner == *step && test.truth == Truth::Maybe;
        let open: Vec<&Test> = without.tests.iter().filter(is_open).collect();
        !open.is_empty() && open.iter().all(|test| test.origins.after_test().has(&Origin::Switch))
    };
    let is_proven = new.iter().all(|failure| is_switched(&failure.step));
    if new.iter().any(|failure| failure.certain) {
        return WhenMissing::Fails;
    }
    let skips = skips(file, healthy, &without, missing, is_proven);
    if skips.is_empty() {
        return WhenMissing::StillWorks;
    }
    let is_proved = without.steps().any(|(_, step)| watchdog::runs(step, &["prove"]));
    if is_proved { WhenMissing::Fails } else { WhenMissing::Skips(skips) }
}

fn skips(
    file: &File,
    healthy: &Trace,
    without: &Trace,
    missing: &[Name],
    proven: bool,
) -> Vec<Skip> {
    let guards: Vec<&Test> =
        without.tests.iter().filter(|test| changed_result(test, healthy, missing)).collect();
    if healthy.cut_short || without.cut_short || guards.is_empty() {
        return Vec::new();
    }
    let is_tested =
        |name: &&Name| guards.iter().any(|test| test.origins.credentials().any(|n| n == *name));
    let tested: Vec<Name> = missing.iter().filter(is_tested).cloned().collect();
    let secrets = tested.iter().filter(|(kind, _)| *kind == CredentialKind::Secret);
    let (before, after) = (work::by_structure(healthy), work::by_structure(without));
    let mut losses = main_work::lost(file, &before, &after, &tested);
    losses.sort_by_key(|loss| !loss.is_main);
    let stays_green =
        proven && !losses.is_empty() && !later_failure::may_fail(&before, &after, without);
    let mut skips: Vec<Skip> = Vec::new();
    for Loss { item: lost, is_main } in losses {
        let Some(guard) = nearest(&guards, &lost, without) else { continue };
        let at = guard.at.place();
        if skips.iter().all(|skip| skip.guard != at) {
            skips.extend(how(file, without, guard, &lost, proven).map(|how| Skip {
                secrets: secrets.clone().map(|(_, name)| name.to_string()).collect(),
                variables: Vec::new(),
                guard: at,
                owner: guard.owner.to_string(),
                how,
                is_main,
                lost: lost.name(),
                proven: stays_green,
            }));
        }
    }
    skips
}

/// `None` if the guard fails its script.
fn how(file: &File, without: &Trace, guard: &Test, lost: &WorkItem, proven: bool) -> Option<How> {
    let step = without.steps().map(|(_, step)| step).find(|step| *step.key == *guard.owner);
    let script = step.filter(|run| {
        let is_own = run.step.run.as_deref().is_some_and(|text| std::ptr::eq(text, guard.at.text));
        is_own || file.scripts.all().any(|it| std::ptr::eq(&it.text, guard.at.text))
    });
    // The script may end early for reasons of its own, but once it reaches the guard, it fails.
    let always_fails = |run: &StepRun| {
        let is_later = |offset: &usize| {
            let at = run.step.spot(*offset);
            std::ptr::eq(at.text, guard.at.text) && at.offset >= guard.at.offset
        };
        !proven
            && without.failures.iter().any(|it| it.step == run.key && is_later(&it.offset))
            && !run.early_exits.is_empty()
            && !run.early_exits.iter().any(is_later)
    };
    if script.is_some_and(always_fails) {
        return None;
    }
    Some(match script {
        Some(run) if lost.step.is_some_and(|own| own.key == run.key) => {
            let exits = run.early_exits.iter().map(|offset| (*offset, run.step.spot(*offset)));
            let mut exits = exits.filter(|(_, at)| std::ptr::eq(at.text, guard.at.text));
            let exit = exits.clone().find(|(_, at)| at.offset >= guard.at.offset);
            let exit = exit.or_else(|| exits.next_back());
            exit.map_or(How::Branch, |(offset, at)| How::Exit { line: at.place().line, offset })
        }
        Some(_) => How::Branch,
        None => How::Condition,
    })
}

/// Whether the test reads a missing credential, and so has another result than in a healthy run.
fn changed_result(test: &Test, healthy: &Trace, missing: &[Name]) -> bool {
    let is_same =
        |old: &Test| old.at == test.at && old.truth == test.truth && old.origins == test.origins;
    test.truth != Truth::Maybe
        && test.origins.credentials().any(|name| missing.contains(name))
        && !healthy.tests.iter().any(is_same)
}

/// The last guard before the lost work in its own step. Or else the first in its job, in the nearest
/// job that it needs, or anywhere.
fn nearest<'t, 'a>(
    guards: &[&'t Test<'a>],
    lost: &WorkItem,
    trace: &Trace,
) -> Option<&'t Test<'a>> {
    let at = lost.spot();
    let is_own = |test: &&&Test| lost.step.is_some_and(|step| *step.key == *test.owner);
    let comes_before =
        |test: &&&Test| !std::ptr::eq(test.at.text, at.text) || test.at.offset < at.offset;
    let in_job = |job: &JobRun| {
        let owns = |key: &str| *job.key == *key || job.steps.iter().any(|run| *run.key == *key);
        guards.iter().find(|test| owns(&test.owner))
    };
    // A job comes after those that it needs.
    let mut needed: HashSet<&str> = lost.job.job.needs.iter().map(|it| &*it.value).collect();
    let mut upstream = trace.jobs.iter().rev().filter(|run| {
        let is_needed = needed.contains(&*run.job.id.value);
        needed.extend(run.job.needs.iter().filter(|_| is_needed).map(|it| &*it.value));
        is_needed
    });
    let own = guards.iter().filter(is_own).rfind(comes_before).or_else(|| in_job(lost.job));
    own.or_else(|| upstream.find_map(in_job)).or(guards.first()).copied()
}
