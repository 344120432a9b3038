//! Follows a run from its first job to its last.

use super::classifier::Classifier;
use super::jobs::Caller;
use super::runner::Runner;
use super::scenario::Scenario;
use super::trace::Trace;
use crate::workflow::syntax::{File, Files};

/// The limit on effort, called fuel: how many steps, settings and shell statements one run may
/// follow.
const FUEL: usize = 20_000;

/// With `files`, the script files that the run reaches are read, and kept for later runs.
pub fn follow_run<'a>(
    root: &'a File,
    scenario: &Scenario,
    classifier: &dyn Classifier,
    files: Option<&dyn Files>,
) -> Trace<'a> {
    let mut runner =
        Runner { root, scenario, classifier, files, trace: Trace::default(), fuel: FUEL };
    runner.workflow(root, &Caller::default());
    runner.trace.cost = FUEL - runner.fuel;
    if runner.fuel == 0 {
        runner.trace.cut_short = true;
        let file = root.jobs.first().map_or("", |job| &job.id.source.path);
        runner.trace.note(format!("{file} is too large or too deeply nested to follow to its end"));
    }
    runner.trace
}
