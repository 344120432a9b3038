//! Work that one run does and another run skips, with the `if:` that skips it.

use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::names::WorkName;
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::{JobRun, Trace};
use crate::workflow::interpret::value::{Origin, Origins, Truth};
use crate::workflow::syntax::Text;

pub struct SkippedWork<'t, 'a> {
    pub condition: &'a Text,
    pub origins: &'t Origins,
    /// The job that holds the work.
    pub job: &'t JobRun<'a>,
    /// The skipped job that it needs, if the condition belongs to that job.
    pub needed: Option<&'t JobRun<'a>>,
    pub what: WorkName,
    /// Nothing that makes a result is left in the run.
    pub is_all_work: bool,
    /// The skipped work is the commit, and the run delivers nothing else.
    pub is_only_commit: bool,
}

impl SkippedWork<'_, '_> {
    /// An `||` at the end of a condition would also pass over its other tests.
    pub fn how_to_allow(&self) -> &'static str {
        match self.condition.value.contains("&&") {
            true => {
                "wrap the test that fails on a schedule: `(TEST || github.event_name == 'schedule')`"
            }
            false => "add `|| github.event_name == 'schedule'` to the condition",
        }
    }

    pub fn is_by_input(&self) -> bool {
        self.origins.inputs().next().is_some() && !self.origins.has(&Origin::Event)
    }
}

/// One for each `if:` that is false in `skipping`, and so skips main work that `working` does.
pub fn find<'t, 'a>(working: &Trace<'a>, skipping: &'t Trace<'a>) -> Vec<SkippedWork<'t, 'a>> {
    if working.cut_short || skipping.cut_short {
        return Vec::new();
    }
    let left = work::by_structure(skipping);
    let (lost, kept) = match work::main(&work::by_structure(working)) {
        main if main.is_empty() => {
            work::compare(&work::printing(working), &work::printing(skipping))
        }
        main => work::compare(&main, &left),
    };
    let nothing_published = left.iter().all(|item| item.role != Role::Publish);
    let mut found: Vec<SkippedWork> = Vec::new();
    for item in &lost {
        let Some(job) = skipping.jobs.iter().find(|job| holds(&job.key, &item.job.key)) else {
            continue;
        };
        let needed = (job.gate.truth == Truth::No && job.gate.closed_by.is_none())
            .then(|| skipped_need(skipping, job))
            .flatten();
        let step =
            job.steps.iter().find(|step| item.step.is_some_and(|own| holds(&step.key, &own.key)));
        let gate = step.map_or(&needed.unwrap_or(job).gate, |step| &step.gate);
        let Some(condition) = gate.closed_by else { continue };
        // With its producer gone, a commit has nothing to commit. An image is still built.
        let still_makes = |other: &WorkItem| {
            other.produces()
                || other.job.key != item.job.key
                || other.kind() == Some(WriteKind::Package)
        };
        let is_all_work = kept.is_empty() || (item.produces() && !kept.iter().any(still_makes));
        let is_push = item.call.and_then(GitCommand::of).is_some_and(|git| git.verb == "commit");
        let is_only_commit = nothing_published && (is_push || commits(item));
        let same = |seen: &&mut SkippedWork| {
            std::ptr::eq(seen.condition, condition) && seen.job.key == job.key
        };
        if let Some(seen) = found.iter_mut().find(same) {
            seen.is_all_work |= is_all_work;
            seen.is_only_commit |= is_only_commit;
            continue;
        }
        let what = if step.is_some() { item.name() } else { WorkName::Job(job.key.clone()) };
        let origins = &gate.origins;
        found.push(SkippedWork {
            condition,
            origins,
            job,
            needed,
            what,
            is_all_work,
            is_only_commit,
        });
    }
    found
}

fn commits(item: &WorkItem) -> bool {
    let action = item.step.and_then(|run| run.step.action_name());
    action.is_some_and(|name| name.contains("commit")) && item.role == Role::Publish
}

/// Whether `inner` is `outer` or inside it. Skipping a call or a composite step skips all inside
/// it.
fn holds(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The job whose own `if:` started the skipping.
fn skipped_need<'t, 'a>(trace: &'t Trace<'a>, job: &'t JobRun<'a>) -> Option<&'t JobRun<'a>> {
    let mut waiting = vec![job];
    // A job comes after those that it needs, so one pass backwards finds them all.
    for earlier in trace.jobs.iter().rev() {
        let is_needed =
            |job: &&JobRun| job.job.needs.iter().any(|need| need.value == earlier.job.id.value);
        if waiting.iter().any(is_needed) {
            if earlier.gate.closed_by.is_some() {
                return Some(earlier);
            }
            waiting.push(earlier);
        }
    }
    None
}
