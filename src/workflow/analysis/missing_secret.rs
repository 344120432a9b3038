//! What a run does when a secret or variable is missing, found by following it both ways.

use std::collections::HashSet;

use super::later_failure;
use crate::model::CredentialKind;
use crate::text::Place;
use crate::workflow::classify::main_work::Loss;
use crate::workflow::classify::names::WorkName;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{self, main_work, watchdog};
use crate::workflow::interpret::run::{Scenario, StepRun, Test, Trace};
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
    Skips(Skip),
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
        WhenMissing::Fails
    } else {
        skip(file, healthy, &without, missing, is_proven).map_or(WhenMissing::StillWorks, |skip| {
            let is_proved = without.steps().any(|(_, step)| watchdog::runs(step, &["prove"]));
            if is_proved { WhenMissing::Fails } else { WhenMissing::Skips(skip) }
        })
    }
}

fn skip(
    file: &File,
    healthy: &Trace,
    without: &Trace,
    missing: &[Name],
    proven: bool,
) -> Option<Skip> {
    if healthy.cut_short || without.cut_short {
        return None;
    }
    let guards: Vec<&Test> =
        without.tests.iter().filter(|test| changed_result(test, healthy, missing)).collect();
    guards.first()?;
    let is_tested =
        |name: &&Name| guards.iter().any(|test| test.origins.credentials().any(|n| n == *name));
    let tested: Vec<Name> = missing.iter().filter(is_tested).cloned().collect();
    let (before, after) = (work::by_structure(healthy), work::by_structure(without));
    let Loss { item: lost, is_main } = main_work::lost(file, &before, &after, &tested)?;
    let guard = nearest(&guards, &lost)?;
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
    let how = match script {
        Some(run) if lost.step.is_some_and(|own| own.key == run.key) => {
            let exits = run.early_exits.iter().map(|offset| (*offset, run.step.spot(*offset)));
            let mut exits = exits.filter(|(_, at)| std::ptr::eq(at.text, guard.at.text));
            let exit = exits.clone().find(|(_, at)| at.offset >= guard.at.offset);
            let exit = exit.or_else(|| exits.next_back());
            exit.map_or(How::Branch, |(offset, at)| How::Exit { line: at.place().line, offset })
        }
        Some(_) => How::Branch,
        None => How::Condition,
    };
    let secrets = tested.iter().filter(|(kind, _)| *kind == CredentialKind::Secret);
    Some(Skip {
        secrets: secrets.map(|(_, name)| name.to_string()).collect(),
        variables: Vec::new(),
        guard: guard.at.place(),
        owner: guard.owner.to_string(),
        how,
        is_main,
        lost: lost.name(),
        proven: proven && !later_failure::may_fail(&before, &after, without),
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

/// The last guard before the lost work in its own step, or else the first one anywhere.
fn nearest<'t, 'a>(guards: &[&'t Test<'a>], lost: &WorkItem) -> Option<&'t Test<'a>> {
    let at = lost.spot();
    let is_own = |test: &&&Test| lost.step.is_some_and(|step| *step.key == *test.owner);
    let comes_before =
        |test: &&&Test| !std::ptr::eq(test.at.text, at.text) || test.at.offset < at.offset;
    guards.iter().filter(is_own).rfind(comes_before).or(guards.first()).copied()
}
