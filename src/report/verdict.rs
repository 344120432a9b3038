//! From checks to the verdict on a job and on the whole report.

use super::{Check, JobReport, Report, Status, Verdict};
use crate::rule::Rule;
use crate::schedule::Time;

impl Report {
    pub const VERSION: u32 = 1;

    pub fn new(now: Time, jobs: Vec<JobReport>, checks: Vec<Check>) -> Report {
        let mut report = Report {
            version: Report::VERSION,
            now,
            verdict: Verdict::NotReviewable,
            strict: false,
            jobs,
            checks,
            notes: Vec::new(),
            issues: Vec::new(),
            sources: Default::default(),
            timelines: Vec::new(),
        };
        report.settle();
        report
    }

    /// Derives the verdict again. Call it after changing `checks` or `strict`.
    pub fn settle(&mut self) {
        let any = |test: &dyn Fn(&Check) -> bool| self.checks.iter().any(test);
        let refused = |check: &Check| check.status == Status::Warning && !check.advisory;
        self.verdict = if any(&|check| check.status.is_failure()) || (self.strict && any(&refused))
        {
            Verdict::Failing
        } else if !any(&|check| check.job.is_some() && check.status == Status::Ok) {
            Verdict::NotReviewable
        } else if any(&|check| check.status == Status::Unverifiable) {
            Verdict::Unverifiable
        } else {
            Verdict::Ok
        };
    }

    pub fn count(&self, status: Status) -> usize {
        self.checks.iter().filter(|check| check.status == status).count()
    }
}

impl JobReport {
    /// A job is as bad as its worst check, and unverifiable when it has none.
    pub fn new(name: &str, repo: Option<&str>, checks: &[Check]) -> JobReport {
        let worst = checks.iter().map(|check| check.status).max();
        let causes = checks.iter().filter(|check| check.cause).map(|check| check.rule);
        let mut causes: Vec<Rule> = causes.collect();
        causes.sort();
        causes.dedup();
        JobReport {
            name: name.to_owned(),
            repo: repo.map(str::to_owned),
            status: worst.unwrap_or(Status::Unverifiable),
            green_runs_since_change: None,
            causes,
            stopped: None,
            story: Vec::new(),
            link: None,
        }
    }
}
