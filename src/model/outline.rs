//! The layout that all formats for people share: one block for each job, worst first.

use super::report::worst_of;
use super::{Check, JobReport, Report, Rule, Status, Verdict};
use crate::schedule::Time;
use crate::text::words;

/// How many causes a job shows, unless all its checks are asked for.
const CAUSE_LIMIT: usize = 5;
use std::cmp::Reverse;

pub struct Block<'a> {
    pub job: &'a JobReport,
    /// The job's name, behind its repository's where the report covers several.
    pub title: String,
    /// All of the job's checks.
    pub checks: Vec<&'a Check>,
    /// The status of the worst of them.
    pub worst: Status,
    /// How many unverifiable checks were taken out of `checks`, to be shown with those of other jobs.
    pub folded_unknowns: usize,
    pub now: Time,
}

impl<'a> Block<'a> {
    /// A job with nothing worse than warnings is healthy.
    pub fn status(&self) -> Status {
        let shown = self.lead().map_or(self.worst, |check| check.status);
        if self.folded_unknowns > 0 { shown.max(Status::Unverifiable) } else { shown }
    }

    /// The check that heads the block: the worst one, or what shows best that the job is healthy.
    pub fn lead(&self) -> Option<&'a Check> {
        let may_lead = |check: &&Check| {
            let is_an_age = check.rule == Rule::OutputAge && check.status != Status::Warning;
            self.folded_unknowns == 0 || check.status.is_red() || is_an_age
        };
        let checks = self.checks.iter().copied().filter(may_lead);
        checks.min_by_key(|check| {
            let weight = match (check.status, check.rule) {
                (status, _) if status.is_red() => Some(status),
                (Status::Warning, _) => None,
                (status, Rule::OutputAge | Rule::OutputContent | Rule::WorkflowRuns) => {
                    Some(status)
                }
                _ => Some(Status::Ok),
            };
            (Reverse(weight), check.rule != Rule::Proof, check.rule, check.deadline)
        })
    }

    pub fn headline(&self) -> String {
        let unknowns = format!("{} unverifiable", words::count(self.folded_unknowns, "check"));
        let Some(lead) = self.lead() else {
            return if self.folded_unknowns > 0 { unknowns } else { "nothing was checked".into() };
        };
        let fresh = self.fresh_outputs().filter(|_| lead.status == Status::Ok);
        let fresh = fresh.map(|outputs| format!("also fresh: {outputs}"));
        let unknowns = (self.folded_unknowns > 0 && !lead.status.is_red()).then_some(unknowns);
        [lead.message.clone()]
            .into_iter()
            .chain(fresh)
            .chain(unknowns)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// The fresh outputs that the headline does not name.
    pub fn fresh_row(&self) -> Option<String> {
        self.fresh_outputs().filter(|_| self.lead().is_some_and(|lead| lead.status != Status::Ok))
    }

    /// Those besides the lead, with their ages, oldest first.
    fn fresh_outputs(&self) -> Option<String> {
        let mut fresh = self.rows(true);
        fresh.retain(|check| check.rule == Rule::OutputAge && check.status == Status::Ok);
        fresh.sort_by_key(|check| check.last_change);
        let with_age = |check: &&Check| match check.last_change {
            Some(time) => format!("{} ({} old)", check.subject, words::span(self.now - time)),
            None => check.subject.clone(),
        };
        (!fresh.is_empty()).then(|| words::some_of(&fresh.iter().map(with_age).collect::<Vec<_>>()))
    }

    /// The checks below the headline: failures, causes, unknowns, then the rest.
    pub fn rows(&self, with_passing: bool) -> Vec<&'a Check> {
        let lead = self.lead();
        let mut rows = self.checks.clone();
        rows.retain(|check| !lead.is_some_and(|lead| std::ptr::eq(lead, *check)));
        rows.retain(|check| with_passing || !matches!(check.status, Status::Ok | Status::Pending));
        rows.sort_by_key(|check| {
            let status = if check.cause { Status::Broken } else { check.status };
            // Proven causes come before likely ones.
            (Reverse(status), Reverse(check.status), check.rule)
        });
        let mut causes = 0;
        rows.retain(|check| {
            causes += usize::from(check.cause);
            with_passing || !check.cause || causes <= CAUSE_LIMIT
        });
        rows
    }

    /// A line for the causes that `rows` leaves out.
    pub fn more_causes(&self) -> Option<String> {
        let more =
            self.rows(true).iter().filter(|check| check.cause).count().checked_sub(CAUSE_LIMIT)?;
        (more > 0).then(|| format!("and {}, which -v shows", words::count(more, "more cause")))
    }
}

impl Report {
    pub fn blocks(&self) -> Vec<Block<'_>> {
        let with_repo = self.spans_repositories();
        let blocks = self.checks_by_job().into_iter().map(|(job, checks)| Block {
            job,
            title: match &job.repo {
                Some(repo) if with_repo => format!("{repo} {}", job.name),
                _ => job.name.clone(),
            },
            worst: worst_of(&checks),
            folded_unknowns: 0,
            now: self.now,
            checks,
        });
        let mut blocks: Vec<Block<'_>> = blocks.collect();
        blocks.sort_by_key(|block| Reverse(block.worst));
        blocks
    }

    /// The checks that belong to no job, worst first.
    pub fn general(&self, with_passing: bool) -> Vec<&Check> {
        let general = self.checks.iter().filter(|check| check.job.is_none());
        let mut general: Vec<&Check> =
            general.filter(|check| with_passing || check.status != Status::Ok).collect();
        general.sort_by_key(|check| Reverse(check.status));
        general
    }

    /// `3 jobs: 1 stale, 2 ok · 1 warning`.
    pub fn tally(&self) -> String {
        use Status::{Broken, Ok, Pending, Stale, Unverifiable, Waived, Warning};
        let statuses: Vec<Status> = self.blocks().iter().map(Block::status).collect();
        let counts = [Stale, Broken, Unverifiable, Warning, Pending, Waived, Ok].map(|status| {
            let number = statuses.iter().filter(|other| **other == status).count();
            (number > 0).then(|| format!("{number} {}", status.word()))
        });
        let mut tally = words::count(statuses.len(), "job");
        if !statuses.is_empty() {
            tally += &format!(": {}", counts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        }
        let general = self.general(false);
        let troubles = general.iter().filter(|check| check.status.is_red()).count();
        if troubles > 0 {
            tally += &format!(" · {}", words::count(troubles, "other problem"));
        }
        let warnings = self.checks.iter().filter(|check| check.status == Warning && !check.cause);
        let warnings = warnings.count();
        if warnings > 0 {
            tally += &format!(" · {}", words::count(warnings, "warning"));
        }
        if self.verdict() == Verdict::Failing && self.count(Stale) + self.count(Broken) == 0 {
            tally += ", which --strict does not accept";
        }
        tally
    }
}
