//! The one report that every command builds and every format shows. Its JSON is a public contract.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize, Serializer};

use super::{Check, Rule, Status, Timeline};
use crate::schedule::Time;

/// Where a failing job's delivery stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    NeverStarted,
    Skipped,
    Failed,
    RanIdle,
    PullRequestWaiting,
    NotDeployed,
}

/// A job's status and causes follow from its checks: see [`Report::checks_by_job`].
#[derive(Debug, Clone, Default, Deserialize)]
pub struct JobReport {
    pub name: String,
    pub repo: Option<String>,
    pub green_runs_since_change: Option<usize>,
    pub stopped: Option<Stop>,
    /// What the runs did since delivery stopped, one sentence on each line.
    #[serde(default)]
    pub story: Vec<String>,
    /// The run or pull request that the story ends on.
    pub link: Option<String>,
    pub runbook: Option<String>,
    /// For the logbook.
    #[serde(skip)]
    pub sizes: Vec<LoggedSize>,
}

/// The size of a member of an output that keeps no history of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoggedSize {
    /// The job, the output and the unit.
    pub output: String,
    pub name: String,
    pub size: u64,
}

impl JobReport {
    pub fn new(name: &str, repo: Option<&str>) -> JobReport {
        JobReport { name: name.to_owned(), repo: repo.map(str::to_owned), ..JobReport::default() }
    }
}

/// A job is as bad as its worst check, and unverifiable when it has none.
pub fn worst_of(checks: &[&Check]) -> Status {
    checks.iter().map(|check| check.status).max().unwrap_or(Status::Unverifiable)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ok,
    Failing,
    Unverifiable,
    NotReviewable,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Ok => 0,
            Verdict::Failing => 1,
            Verdict::Unverifiable | Verdict::NotReviewable => 3,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Report {
    pub version: u32,
    pub now: Time,
    /// Warnings fail the verdict.
    #[serde(default)]
    pub strict: bool,
    pub jobs: Vec<JobReport>,
    pub checks: Vec<Check>,
    /// What was left out or could not be followed.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The open issues about these findings.
    #[serde(default)]
    pub issues: Vec<String>,
    /// The text of files that checks point into, for formats that quote a line.
    #[serde(skip)]
    pub sources: BTreeMap<String, String>,
    /// The recent past of each job, for formats that draw it. Often none.
    #[serde(skip)]
    pub timelines: Vec<Timeline>,
}

impl Report {
    pub const VERSION: u32 = 1;

    pub fn new(now: Time, jobs: Vec<JobReport>, checks: Vec<Check>) -> Report {
        Report {
            version: Report::VERSION,
            now,
            strict: false,
            jobs,
            checks,
            notes: Vec::new(),
            issues: Vec::new(),
            sources: BTreeMap::new(),
            timelines: Vec::new(),
        }
    }

    pub fn verdict(&self) -> Verdict {
        let any = |test: &dyn Fn(&Check) -> bool| self.checks.iter().any(test);
        let refused = |check: &Check| check.status == Status::Warning && !check.advisory;
        if any(&|check| check.status.is_failure()) || (self.strict && any(&refused)) {
            Verdict::Failing
        } else if !any(&|check| check.job.is_some() && check.status <= Status::Waived) {
            Verdict::NotReviewable
        } else if any(&|check| check.status == Status::Unverifiable) {
            Verdict::Unverifiable
        } else {
            Verdict::Ok
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.checks.iter().filter(|check| check.status == status).count()
    }

    /// Each job with its checks, in the order of `jobs`.
    pub fn checks_by_job(&self) -> Vec<(&JobReport, Vec<&Check>)> {
        let mut by_job: HashMap<(Option<&String>, Option<&String>), Vec<&Check>> = HashMap::new();
        for check in &self.checks {
            by_job.entry((check.repo.as_ref(), check.job.as_ref())).or_default().push(check);
        }
        let jobs = self.jobs.iter().map(|job| {
            (job, by_job.remove(&(job.repo.as_ref(), Some(&job.name))).unwrap_or_default())
        });
        jobs.collect()
    }

    pub fn spans_repositories(&self) -> bool {
        let repos: BTreeSet<&String> = self.checks.iter().flat_map(|check| &check.repo).collect();
        repos.len() > 1
    }
}

/// The JSON also holds what follows from the checks, so that no program has to work it out.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Job<'a> {
            name: &'a str,
            repo: &'a Option<String>,
            status: Status,
            green_runs_since_change: Option<usize>,
            causes: BTreeSet<Rule>,
            stopped: Option<Stop>,
            story: &'a [String],
            link: &'a Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            runbook: &'a Option<String>,
        }
        #[derive(Serialize)]
        struct Whole<'a> {
            version: u32,
            now: Time,
            verdict: Verdict,
            strict: bool,
            jobs: Vec<Job<'a>>,
            checks: &'a [Check],
            notes: &'a [String],
            issues: &'a [String],
        }
        let jobs = self.checks_by_job().into_iter().map(|(job, checks)| Job {
            name: &job.name,
            repo: &job.repo,
            status: worst_of(&checks),
            green_runs_since_change: job.green_runs_since_change,
            causes: checks.iter().filter(|check| check.cause).map(|check| check.rule).collect(),
            stopped: job.stopped,
            story: &job.story,
            link: &job.link,
            runbook: &job.runbook,
        });
        let Report { version, now, strict, ref checks, ref notes, ref issues, .. } = *self;
        let (verdict, jobs) = (self.verdict(), jobs.collect());
        Whole { version, now, verdict, strict, jobs, checks, notes, issues }.serialize(serializer)
    }
}
