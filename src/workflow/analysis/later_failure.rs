//! Whether a later step may fail because earlier work was skipped.

use crate::workflow::classify::files_written;
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::{StepRun, Trace};
use crate::workflow::interpret::shell::{Call, Handling};
use crate::workflow::interpret::value::{Truth, Value};

/// Programs that do not fail when a file is missing.
const TOLERANT: &[&str] = &["echo", "printf", "rm", "mkdir", "touch", "tee", "git"];

/// `after` is the work of `run`.
pub fn may_fail(before: &[WorkItem], after: &[WorkItem], run: &Trace) -> bool {
    let files = |items: &[WorkItem]| -> Vec<Value> {
        items.iter().filter_map(|item| files_written::target(item.call?)).collect()
    };
    let (lost, _) = work::compare(before, after);
    let (mut gone, still_written) = (files(&lost), files(after));
    gone.retain(|file| {
        file.known().is_some() && still_written.iter().all(|other| other.text != file.text)
    });
    let writers = lost.iter().filter(|item| item.call.and_then(files_written::target).is_some());
    let first_writer = writers.filter_map(|item| item.step).next().map(|step| &step.key);
    let later = run.steps().map(|(_, step)| step).skip_while(|it| Some(&it.key) != first_writer);
    let mut steps = later.filter(|step| {
        step.gate.truth == Truth::Yes
            && step.continues_on_error.is_none()
            && step.early_exits.is_empty()
    });
    if steps.any(|step| gone.iter().any(|file| requires(step, &file.text))) {
        return true;
    }
    // A file in the workspace may have come with the checkout.
    gone.retain(|file| file.text.starts_with("/tmp/"));
    after.iter().any(|item| {
        let Some(call) = unavoidable(item) else { return false };
        let reads = |file: &Value| call.words.iter().any(|word| word.text.contains(&*file.text));
        let is_reader = !TOLERANT.contains(&call.program()) && gone.iter().any(reads);
        // A program that is given the word `skipped` may decide to fail the run.
        let is_told = item.role == Role::Work && call.has(&["skipped"]);
        is_reader || is_told
    })
}

/// Whether the step is there to fail without the file.
fn requires(step: &StepRun, file: &str) -> bool {
    let has = |name: &str, text: &str| step.input(name).is_some_and(|it| it.text.contains(text));
    let asserts = |line: &str| {
        (line.starts_with("test -") || line.starts_with("[ -"))
            && line.contains(file)
            && !line.contains("&&")
            && (!line.contains("||") || line.contains("exit 1"))
    };
    // An indented line is in a branch that the run may not take.
    let lines = step.step.run.iter().flat_map(|script| script.value.lines());
    let mut stops = true;
    let mut binding = lines.filter(|line| {
        stops = line.contains("set -e") || (stops && !line.contains("set +e"));
        stops
    });
    (has("if-no-files-found", "error") && has("path", file)) || binding.any(asserts)
}

/// The item's command, if every run comes to it and turns red when it fails.
fn unavoidable<'t>(item: &WorkItem<'t, '_>) -> Option<&'t Call> {
    let step = item.step?;
    let can_fail = step.continues_on_error.is_none() && !item.job.continues_on_error;
    let is_reached = can_fail && step.gate.truth == Truth::Yes;
    item.call.filter(|call| is_reached && call.certain && call.handling == Handling::Stops)
}
