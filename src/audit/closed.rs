//! The conditions that shut out work in one run which another run does.

use crate::workflow::git;
use crate::workflow::role::Role;
use crate::workflow::run::{JobRun, Trace};
use crate::workflow::syntax::Text;
use crate::workflow::value::{Origin, Origins, Truth};
use crate::workflow::work::{self, Piece};

pub struct Closed<'t, 'a> {
    pub condition: &'a Text,
    pub origins: &'t Origins,
    /// The job that holds the work.
    pub job: &'t JobRun<'a>,
    /// The skipped job that it needs, where the condition is that job's.
    pub needed: Option<&'t JobRun<'a>>,
    /// The job or step, for a sentence.
    pub what: String,
    /// Nothing that makes a result is left in the run.
    pub is_all_work: bool,
    /// It is the commit, and the run hands over nothing else.
    pub is_only_commit: bool,
}

impl Closed<'_, '_> {
    pub fn is_by_input(&self) -> bool {
        self.origins.inputs().next().is_some() && !self.origins.has(&Origin::Event)
    }
}

/// One for each `if:` that is false in `shut` and stands before main work of `open`.
pub fn find<'t, 'a>(open: &Trace<'a>, shut: &'t Trace<'a>) -> Vec<Closed<'t, 'a>> {
    if open.cut_short || shut.cut_short {
        return Vec::new();
    }
    let left = work::pieces(shut);
    let (lost, kept) = match work::main(&work::pieces(open)) {
        main if main.is_empty() => work::compare(&work::printing(open), &work::printing(shut)),
        main => work::compare(&main, &left),
    };
    let nothing_published = left.iter().all(|piece| piece.role != Role::Publish);
    let mut found: Vec<Closed> = Vec::new();
    for piece in &lost {
        let Some(job) = shut.jobs.iter().find(|job| holds(&job.key, &piece.job.key)) else {
            continue;
        };
        let needed = (job.gate.truth == Truth::No && job.gate.closed_by.is_none())
            .then(|| skipped_need(shut, job))
            .flatten();
        let step =
            job.steps.iter().find(|step| piece.step.is_some_and(|own| holds(&step.key, &own.key)));
        let gate = step.map_or(&needed.unwrap_or(job).gate, |step| &step.gate);
        let Some(condition) = gate.closed_by else { continue };
        let is_all_work =
            kept.is_empty() || (piece.produces() && !left.iter().any(Piece::produces));
        let is_push = piece.call.and_then(git::Command::of).is_some_and(|git| git.verb == "commit");
        let is_only_commit = nothing_published && (is_push || commits(piece));
        let same =
            |seen: &&mut Closed| std::ptr::eq(seen.condition, condition) && seen.job.key == job.key;
        if let Some(seen) = found.iter_mut().find(same) {
            seen.is_all_work |= is_all_work;
            seen.is_only_commit |= is_only_commit;
            continue;
        }
        let what = if step.is_some() { piece.describe() } else { format!("job `{}`", job.key) };
        let origins = &gate.origins;
        found.push(Closed { condition, origins, job, needed, what, is_all_work, is_only_commit });
    }
    found
}

fn commits(piece: &Piece) -> bool {
    let action = piece.step.and_then(|run| run.step.action_name());
    action.is_some_and(|name| name.contains("commit")) && piece.role == Role::Publish
}

/// A call or a composite step that is skipped stands in for all that is inside it.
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
