//! The pieces of work that a run may do, in a form that can be compared between scenarios.

use std::collections::HashSet;

use super::needs::{self, Kind};
use super::role::{self, Role, listed};
use super::run::{JobRun, StepRun, Trace};
use super::shell::Call;
use super::syntax::Spot;
use super::value::Truth;
use super::{git, names, written};

/// First words of a step that gets ready for the work, or tells how it went.
const AROUND: &str = "\
    assert cache calculate clean cleanup compile compute detect determine display download ensure \
    extract find format get init initialize list load parse preflight prepare print read resolve \
    restore select show start stop summarise summarize summary tear teardown validate wait";

/// A command, an action, or a call of a remote workflow.
#[derive(Debug, Clone, Copy)]
pub struct Piece<'t, 'a> {
    pub job: &'t JobRun<'a>,
    pub step: Option<&'t StepRun<'a>>,
    pub call: Option<&'t Call>,
    pub role: Role,
    /// Its position in the run.
    pub order: usize,
}

impl<'t, 'a> Piece<'t, 'a> {
    /// A command that has become a dry run is no longer the same piece.
    fn key(&self) -> (&'t str, usize, bool) {
        let owner = self.step.map_or(&self.job.key, |step| &step.key);
        (owner, self.call.map_or(0, |call| call.offset), self.is_dry_run())
    }

    pub fn is_dry_run(&self) -> bool {
        self.call.is_some_and(|call| call.has(&["--dry-run", "--dryrun", "--dry", "--dry_run"]))
    }

    /// Staging and committing only pass on what something else has made.
    pub fn produces(&self) -> bool {
        self.role == Role::Work && self.call.is_none_or(|call| git::Command::of(call).is_none())
    }

    /// It makes the result, and is more than a few lines of glue.
    pub fn is_major(&self) -> bool {
        let is_glue = match self.call {
            Some(call) => call.program() == "gh" || call.is_inline_code(),
            None => self
                .step
                .and_then(|run| run.step.action_name())
                .is_some_and(|name| name == "actions/github-script"),
        };
        self.produces() && !is_glue && !self.only_looks()
    }

    /// It looks something up, gets ready or sums up.
    pub fn only_looks(&self) -> bool {
        let words = names::words(&self.label());
        let asks = |call: &Call| call.captured && matches!(call.program(), "curl" | "gh");
        self.call.is_some_and(asks)
            || listed(AROUND, &self.verb())
            || matches!(words.as_slice(), [verb, next, ..] if verb == "check" && listed("for if whether", next))
            || matches!(words.as_slice(), [verb, rest @ ..] if verb == "dump" && rest.iter().any(|word| word == "logs"))
            || words.iter().any(|word| word == "summary" || word == "fmt")
    }

    pub fn kind(&self) -> Option<Kind> {
        let need = match self.call {
            Some(call) => needs::of_call(call),
            None => needs::of_step(self.step?.step),
        };
        need.map(|need| need.kind)
    }

    /// Its step's name, then its command or action.
    pub fn label(&self) -> String {
        let name = self.step.and_then(|run| run.outer.name.as_ref()).map_or("", |name| &name.value);
        let what = self.call.map(Call::short).or_else(|| self.step?.step.action_name());
        format!("{name} {}", what.unwrap_or_else(|| self.job.shown.clone()))
    }

    /// The first word of its label.
    pub fn verb(&self) -> String {
        names::words(&self.label()).into_iter().next().unwrap_or_default()
    }

    pub fn spot(&self) -> Spot<'a> {
        match self.step {
            Some(run) => run.step.spot(self.call.map_or(0, |call| call.offset)),
            None => self.job.job.id.spot(0),
        }
    }

    /// For a sentence.
    pub fn describe(&self) -> String {
        match (self.step, self.call) {
            (Some(run), Some(call)) if run.outer.name.is_none() => format!("`{}`", call.short()),
            (Some(run), _) => format!("step `{}`", names::of_step(run.outer).0),
            (None, _) => format!("job `{}`", self.job.key),
        }
    }
}

/// Everything that a healthy run may do, in order.
pub fn pieces<'t, 'a>(trace: &'t Trace<'a>) -> Vec<Piece<'t, 'a>> {
    let mut all = Vec::new();
    for job in trace.jobs.iter().filter(|job| job.gate.healthy() != Truth::No) {
        let ceiling = role::of_job(job);
        if job.job.uses.is_some() {
            all.push(Piece { job, step: None, call: None, role: ceiling, order: 0 });
        }
        for step in job.steps.iter().filter(|step| step.gate.healthy() != Truth::No) {
            let piece =
                Piece { job, step: Some(step), call: None, role: step.role.min(ceiling), order: 0 };
            let of_call = |call| Piece {
                call: Some(call),
                role: role::of_call(call).min(piece.role),
                ..piece
            };
            match &step.calls {
                Some(calls) => all.extend(calls.iter().map(of_call)),
                None => all.push(piece),
            }
        }
    }
    all.into_iter().enumerate().map(|(order, piece)| Piece { order, ..piece }).collect()
}

/// Each script that only prints, as one piece: all that a workflow with no other work has.
pub fn printing<'t, 'a>(trace: &'t Trace<'a>) -> Vec<Piece<'t, 'a>> {
    let bare = trace.steps().filter(|(_, step)| step.calls.as_ref().is_some_and(Vec::is_empty));
    bare.map(|(job, step)| Piece { job, step: Some(step), call: None, role: step.role, order: 0 })
        .collect()
}

/// The pieces that the workflow is there for. Where it does nothing else, that may be a notice,
/// a step that is named like a setup, or a plain command that writes a file.
pub fn main<'t, 'a>(all: &[Piece<'t, 'a>]) -> Vec<Piece<'t, 'a>> {
    let tiers: [&dyn Fn(&Piece) -> bool; 4] = [
        &|piece| piece.role >= Role::Work,
        &|piece| piece.role == Role::Side && piece.kind() != Some(Kind::Artifact),
        &|piece| piece.call.is_some_and(|call| role::of_call(call) >= Role::Work),
        &|piece| {
            piece.role == Role::Plumbing && piece.call.is_some_and(|call| call.writes.is_some())
        },
    ];
    let mut found =
        tiers.iter().map(|tier| all.iter().copied().filter(|piece| tier(piece)).collect());
    let mut main = found.find(|pieces: &Vec<Piece>| !pieces.is_empty()).unwrap_or_default();
    // Where only the commit is left, what it commits comes from such a plain command.
    if main.iter().all(|piece| piece.role >= Role::Work && !piece.produces()) {
        let writes = |piece: &&Piece| {
            piece.role == Role::Plumbing
                && piece
                    .call
                    .is_some_and(|call| call.writes.is_some() && written::by(call).is_some())
        };
        main.extend(all.iter().filter(writes).map(|piece| Piece { role: Role::Work, ..*piece }));
        main.sort_by_key(|piece| piece.order);
    }
    main
}

/// Splits `pieces` into those that `other` lacks and those that it has too.
pub fn compare<'t, 'a>(
    pieces: &[Piece<'t, 'a>],
    other: &[Piece],
) -> (Vec<Piece<'t, 'a>>, Vec<Piece<'t, 'a>>) {
    let keys: HashSet<_> = other.iter().map(Piece::key).collect();
    pieces.iter().partition(|piece| !keys.contains(&piece.key()))
}
