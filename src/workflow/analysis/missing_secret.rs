//! What a run does when a secret or variable is missing, found by following it both ways.

use std::collections::HashSet;

use super::later_failure;
use crate::model::CredentialKind;
use crate::text::Place;
use crate::workflow::classify::names::WorkName;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{self, main_work, watchdog};
use crate::workflow::interpret::run::{Scenario, Test, Trace};
use crate::workflow::interpret::value::{Name, Origin, Truth};
use crate::workflow::syntax::File;

/// A run that ends green without its main work.
#[derive(Debug, Clone)]
pub struct Skip {
    /// The skip happens when all of these are missing.
    pub secrets: Vec<String>,
    /// The skip also needs these variables to be missing: each can replace a secret.
    pub variables: Vec<String>,
    pub guard: Place,
    pub how: How,
    /// The first work that is lost.
    pub lost: WorkName,
    /// False when something may still fail the run.
    pub proven: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    /// The script that holds the guard exits 0 on this line, and its own work is lost.
    Exit { line: usize },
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
    let (before, after) = (work::items(healthy), work::items(without));
    let lost = main_work::lost(file, &before, &after, &tested)?;
    let guard = nearest(&guards, &lost)?;
    let step = without.steps().map(|(_, step)| step).find(|step| *step.key == *guard.owner);
    let script = step.filter(|run| {
        run.step.run.as_deref().is_some_and(|text| std::ptr::eq(text, guard.at.text))
    });
    let how = match script {
        Some(run) if lost.step.is_some_and(|own| own.key == run.key) => {
            let exits = &run.early_exits;
            let exit = exits.iter().find(|at| **at >= guard.at.offset).or(exits.last());
            exit.map_or(How::Branch, |at| How::Exit { line: run.step.spot(*at).place().line })
        }
        Some(_) => How::Branch,
        None => How::Condition,
    };
    let secrets = tested.iter().filter(|(kind, _)| *kind == CredentialKind::Secret);
    Some(Skip {
        secrets: secrets.map(|(_, name)| name.to_string()).collect(),
        variables: Vec::new(),
        guard: guard.at.place(),
        how,
        lost: lost.name(),
        proven: proven && !later_failure::may_fail(&before, &after),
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
