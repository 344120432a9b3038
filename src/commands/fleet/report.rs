//! The report of many repositories: the usual one, and what it covers.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::scope::{FleetTarget, Scope, label};
use crate::alert::{Audience, Owner};
use crate::model::{JobReport, Report, Status, worst_of};
use crate::schedule::Time;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FleetReport {
    #[serde(flatten)]
    pub report: Report,
    #[serde(rename = "fleet")]
    pub scope: Scope,
}

impl FleetReport {
    pub fn new(now: Time, scope: Scope, strict: bool) -> FleetReport {
        FleetReport { report: Report { strict, ..Report::new(now, Vec::new(), Vec::new()) }, scope }
    }

    /// A run that checks something else has another issue, and so cannot close this one.
    pub fn owner(&self) -> Owner {
        let extras = self.scope.extras.iter().cloned().collect();
        let extras = Some(extras).filter(|_| !self.scope.has_no_report);
        Owner::Fleet { label: label(&self.scope.targets), extras }
    }

    /// Anyone can read a public issue.
    pub fn public_audience(&self) -> Audience {
        let repos = self.report.checks.iter().filter_map(|check| check.repo.as_ref());
        let owners = repos.filter_map(|repo| repo.split('/').next());
        let owners = owners.chain(self.scope.targets.iter().map(FleetTarget::owner));
        Audience::Anyone {
            owners: owners.map(str::to_lowercase).collect(),
            public: self.scope.public.iter().map(|name| name.to_lowercase()).collect(),
        }
    }

    pub(super) fn absorb(&mut self, part: Report) {
        self.report.jobs.extend(part.jobs);
        self.report.checks.extend(part.checks);
        self.report.notes.extend(part.notes);
    }

    /// Puts the worst first, in an order that does not depend on which answer came first.
    pub(super) fn finish(mut self) -> FleetReport {
        let overview = self.overview();
        let statuses = statuses(&self.report);
        let Report { jobs, checks, notes, .. } = &mut self.report;
        jobs.sort_by_cached_key(|job| (Reverse(statuses.get(&key(job))), job.repo.clone()));
        checks.sort_by_cached_key(|check| (Reverse(check.status), check.repo.clone()));
        notes.sort();
        notes.dedup();
        notes.extend(overview);
        self
    }

    /// Notes about the whole fleet. They are not copied into a merged report.
    pub(super) fn overview(&self) -> Vec<String> {
        let scope = &self.scope;
        let read = [
            (scope.with_manifest, "with a manifest"),
            (scope.inferred, "inferred from workflows"),
            (scope.without_jobs, "with no scheduled job"),
            (scope.unreadable, "unreadable"),
        ];
        let total = read.iter().fold(0, |total: usize, (number, _)| total.saturating_add(*number));
        let read = read.iter().filter(|(number, _)| *number > 0);
        let read: Vec<String> = read.map(|(number, how)| format!("{number} {how}")).collect();
        let part = scope.shard.map(|shard| format!(" in shard {shard}")).unwrap_or_default();
        let colon = if read.is_empty() { "" } else { ": " };
        let mut notes =
            vec![format!("{}{part}{colon}{}", repositories(total, ""), read.join(", "))];
        if scope.skipped_archived > 0 {
            let skipped = repositories(scope.skipped_archived, "archived ");
            notes.push(format!("skipped {skipped} (add --archived)"));
        }
        if scope.skipped_forks > 0 {
            let skipped = crate::text::words::count(scope.skipped_forks, "fork");
            notes.push(format!("skipped {skipped} (add --forks)"));
        }
        // The formats name a repository only where there are several.
        let named: BTreeSet<&String> =
            self.report.checks.iter().flat_map(|check| &check.repo).collect();
        if let (1, Some(only)) = (named.len(), named.first()) {
            notes.push(format!("the findings are those of {only}"));
        }
        notes
    }
}

fn repositories(number: usize, sort: &str) -> String {
    format!("{number} {sort}{}", if number == 1 { "repository" } else { "repositories" })
}

/// A job's repository and name.
pub type JobKey = (Option<String>, String);

pub fn key(job: &JobReport) -> JobKey {
    (job.repo.clone(), job.name.clone())
}

pub fn statuses(report: &Report) -> HashMap<JobKey, Status> {
    let jobs = report.checks_by_job().into_iter();
    jobs.map(|(job, checks)| (key(job), worst_of(&checks))).collect()
}
