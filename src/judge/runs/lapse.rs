//! A piece of work that one green run left undone.

use crate::model::{Check, Rule, Status, Via};
use crate::text::Place;
use crate::workflow::plan::Opens;

#[derive(Debug, Clone)]
pub struct Lapse {
    pub kind: Kind,
    /// Its job's place in the plan, and its step's place in that job.
    pub unit: (Option<usize>, Option<usize>),
    /// The name of the step or the job.
    pub subject: String,
    /// A clause: ``the step `Backup` was skipped``.
    pub what: String,
    pub fix: Option<String>,
    pub at: Option<Place>,
    pub link: Option<String>,
    pub via: Via,
    /// The run may have done its main work all the same, so this is never more than a warning.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Skipped(Opens),
    Failed,
    /// A program's last words were of a known trouble.
    Said,
    /// Too weak to report, except as a cause of a failure that is known.
    Hint,
}

impl Lapse {
    pub fn new(
        kind: Kind,
        unit: (Option<usize>, Option<usize>),
        subject: &str,
        what: String,
    ) -> Lapse {
        let (subject, via) = (subject.to_owned(), Via::Api);
        Lapse { kind, unit, subject, what, fix: None, at: None, link: None, via, is_partial: false }
    }

    /// If it is a warning, it becomes a cause once the job fails.
    pub fn check(&self, status: Status, message: String) -> Check {
        let check = Check::new(Rule::RunWork, status, &self.subject, message);
        let check = Check { cause: true, fix: self.fix.clone(), ..check };
        self.at.iter().fold(check.via(self.via).link(self.link.clone()), Check::at)
    }

    /// Whether `other`, of another run, shows that this work was not done there either.
    pub fn is_repeated_by(&self, other: &Lapse) -> bool {
        let ((job, step), (other_job, other_step)) = (self.unit, other.unit);
        let is_same = job == other_job && (step == other_step || step.and(other_step).is_none());
        let counts = match (self.kind, other.kind) {
            (_, Kind::Hint) => self.kind == Kind::Said && self.what == other.what,
            // A run with nothing to do does not make a later failure any older.
            (Kind::Failed | Kind::Said, Kind::Skipped(opens)) => opens != Opens::OnData,
            _ => true,
        };
        is_same && counts && (self.is_partial || !other.is_partial || other.kind == Kind::Hint)
    }
}
