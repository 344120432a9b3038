//! Turns a fleet's report into one alarm for all of its repositories.
//!
//! A failure's key is `r:REPOSITORY:JOB:KIND:FINDING`, so that a whole job or repository can be
//! seen to recover. The repository's part is a digest of its number, which confirms no guessed name.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::alarm::{Alarm, Alarms, Cleared, WriteScope};
use super::jobs::{is_undecided, passes};
use super::memory::{Key, OVERFLOW, Told, Topic, UNREAD};
use super::privacy::Audience;
use super::wording;
use crate::model::{Check, Report, Rule, Status, Verdict};
use crate::schedule::Time;
use crate::text::words;

/// Stays the same when a failure turns into an unknown.
const TROUBLED: &str = "fleet:troubled";
const NO_REPORT: &str = "fleet:no-report";
/// A repository with more failures has one key for all of them, and so leaves room for others.
const KEYS_OF_ONE: usize = 20;
const ALL: &str = "all";
/// The kinds of finding: about an output, and any other.
const OUTPUT: &str = "o";
const OTHER: &str = "x";

/// How a repository was read. Its JSON is a public contract.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub id: Option<u64>,
    pub at: Time,
    pub has_manifest: bool,
    /// The jobs of which an output was left out, or a question left open.
    pub partly_seen: BTreeSet<String>,
}

pub struct Fleet<'a> {
    pub report: &'a Report,
    pub sightings: &'a BTreeMap<String, Sighting>,
    pub audience: Audience,
    /// A merge could read none of its reports.
    pub has_no_report: bool,
}

impl Alarms {
    pub fn of_fleet(fleet: &Fleet<'_>, assignees: &[String], write_scope: WriteScope) -> Alarms {
        let report = fleet.report;
        let is_healthy = report.verdict() != Verdict::NotReviewable
            && !report.checks.iter().any(|check| check.status.is_red());
        let is_whole = write_scope == WriteScope::Everything;
        let shared = Alarm {
            failures: if is_healthy { Vec::new() } else { fleet.failures() },
            cleared: match write_scope {
                WriteScope::CreateOnly => Cleared::NONE,
                _ => Cleared::Only(fleet.cleared(is_whole, is_healthy)),
            },
            all_clear: is_healthy.then_some("Every job of the fleet is verified healthy again."),
            text: fleet.audience.filter(&wording::of_fleet(report, &fleet.audience)),
            assignees: assignees.to_vec(),
            may_only_create: !is_whole,
            former_keys: if is_healthy { BTreeSet::new() } else { fleet.former_keys() },
            ..Alarm::silent(Topic::Fleet)
        };
        Alarms { jobs: Vec::new(), shared, test: Alarm::silent(Topic::Test), has_every_job: false }
    }
}

impl Fleet<'_> {
    fn by_repository(&self) -> BTreeMap<&str, Vec<&Check>> {
        let mut by_repository: BTreeMap<&str, Vec<&Check>> = BTreeMap::new();
        for check in &self.report.checks {
            by_repository.entry(check.repo.as_deref().unwrap_or_default()).or_default().push(check);
        }
        by_repository
    }

    fn key_of(&self, repo: &str) -> Key {
        let all = Key::named("r");
        match self.sightings.get(repo).and_then(|sighting| sighting.id) {
            Some(id) => all.member(&[&id.to_string()], 4),
            // The first release's reports have no numbers. One byte is too little to confirm a name.
            None => all.member(&[repo], if self.audience.may_hear_of(repo) { 4 } else { 1 }),
        }
    }

    fn failures(&self) -> Vec<(Key, String)> {
        let state = Key::named(if self.has_no_report { NO_REPORT } else { TROUBLED });
        let mut failures = Vec::new();
        for (repo, checks) in self.by_repository() {
            let of_repo = self.key_of(repo);
            let failed = checks.iter().filter(|check| check.status.is_failure());
            let mut own: Vec<(Key, String)> =
                failed.map(|check| (key(&of_repo, check), sentence(check))).collect();
            if own.len() > KEYS_OF_ONE {
                let keys: BTreeSet<&Key> = own.iter().map(|(key, _)| key).collect();
                let sentence = format!("{repo} · {}", words::count(own.len(), "failure"));
                own = vec![(of_repo.part(ALL).standing_for(keys), sentence)];
            }
            failures.extend(own);
        }
        let unknowns = self.report.checks.iter().filter(|it| it.status == Status::Unverifiable);
        failures.extend(unknowns.map(|check| (state.clone(), sentence(check))));
        failures.push((state, String::new()));
        let unread = self.unread();
        // With more, the fault is GitHub's or the token's, and not theirs.
        if unread.len() <= KEYS_OF_ONE {
            let keys = unread.iter().map(|repo| unread_key(repo, self.audience.may_hear_of(repo)));
            failures.extend(keys.map(|key| (key, String::new())));
        }
        failures
    }

    fn unread(&self) -> BTreeSet<&String> {
        let unknowns = self.report.checks.iter().filter(|it| it.status == Status::Unverifiable);
        unknowns.flat_map(|check| &check.repo).filter(|repo| repo.contains('/')).collect()
    }

    fn cleared(&self, is_whole: bool, is_healthy: bool) -> BTreeMap<Key, Time> {
        let now = self.report.now;
        let mut cleared = BTreeMap::from([(Key::named(NO_REPORT), now)]);
        if is_healthy {
            cleared.insert(Key::named(TROUBLED), now);
        }
        if is_whole && self.report.count(Status::Unverifiable) == 0 {
            let oldest = self.sightings.values().map(|sighting| sighting.at).min().unwrap_or(now);
            let nameless = (0..=300).map(former_number).chain([Key::named(OVERFLOW)]);
            cleared.extend(nameless.map(|key| (key, oldest)));
        }
        let (mut by_repository, unread) = (self.by_repository(), self.unread());
        for (repo, sighting) in self.sightings {
            let checks = by_repository.remove(repo.as_str()).unwrap_or_default();
            let of_repo = self.key_of(repo);
            let passed = checks.iter().filter(|check| passes(check));
            let mut keys: Vec<Key> =
                passed.flat_map(|check| [key(&of_repo, check), former_key(check)]).collect();
            if is_whole {
                keys.extend(seen_whole(&of_repo, sighting, &checks));
            }
            if is_whole && !unread.contains(repo) {
                keys.extend([true, false].map(|is_public| unread_key(repo, is_public)));
            }
            cleared.extend(keys.into_iter().map(|key| (key, sighting.at)));
        }
        cleared
    }

    /// The keys of the first release: one for each failure that it named, and numbers for the rest.
    fn former_keys(&self) -> BTreeSet<Key> {
        let failed = self.report.checks.iter().filter(|check| check.status.is_failure());
        let (named, unnamed): (Vec<&Check>, Vec<&Check>) = failed
            .partition(|check| check.repo.as_ref().is_none_or(|it| self.audience.may_hear_of(it)));
        let unnamed: BTreeSet<_> = unnamed.iter().map(|check| &check.repo).collect();
        named.into_iter().map(former_key).chain((0..=unnamed.len()).map(former_number)).collect()
    }
}

/// The groups of which every finding was looked for. Only a manifest can say that an output or a
/// job is gone on purpose: a repository that answers with nothing looks the same as one without.
fn seen_whole(of_repo: &Key, sighting: &Sighting, checks: &[&Check]) -> Vec<Key> {
    let undecided = checks.iter().filter(|check| is_undecided(check));
    let undecided: BTreeSet<Option<&String>> = undecided.map(|check| check.job.as_ref()).collect();
    let jobs: BTreeSet<&String> = checks.iter().flat_map(|check| &check.job).collect();
    let mut groups = Vec::new();
    for job in jobs.iter().filter(|job| !undecided.contains(&Some(job))) {
        let of_job = of_repo.member(&[job], 2);
        if !sighting.partly_seen.contains(*job) {
            groups.push(if sighting.has_manifest { of_job } else { of_job.part(OTHER) });
        }
    }
    let has_answered = sighting.has_manifest || !jobs.is_empty();
    if undecided.is_empty() && sighting.partly_seen.is_empty() && has_answered {
        groups.push(if sighting.has_manifest { of_repo.clone() } else { of_repo.part(ALL) });
    }
    groups
}

/// A repository that was not read has no number. One byte is too little to confirm a private name.
fn unread_key(repo: &str, is_public: bool) -> Key {
    Key::named(UNREAD).member(&[&repo.to_lowercase()], if is_public { 4 } else { 1 })
}

fn key(of_repo: &Key, check: &Check) -> Key {
    let is_of_output = matches!(check.rule, Rule::OutputAge | Rule::OutputContent);
    let of_job = of_repo.member(&[check.job.as_deref().unwrap_or_default()], 2);
    let of_kind = of_job.part(if is_of_output { OUTPUT } else { OTHER });
    of_kind.member(&[check.rule.id(), &check.subject], 2)
}

fn sentence(check: &Check) -> String {
    let place = check.repo.iter().chain(&check.job);
    place.rev().fold(check.message.clone(), |rest, part| format!("{part} · {rest}"))
}

fn former_key(check: &Check) -> Key {
    let [repo, job] = [&check.repo, &check.job].map(|part| part.as_deref().unwrap_or_default());
    Key::new(Rule::Coverage, &[repo, job, check.rule.id(), &check.subject])
}

fn former_number(number: usize) -> Key {
    Key::new(Rule::Coverage, &[&number.to_string()])
}

pub fn is_of_the_first_format(told: &Told) -> bool {
    told.failures.iter().all(|key| key.is_in(Rule::Coverage.id()))
}

pub fn is_of_no_report(told: &Told) -> bool {
    told.failures.iter().eq([&Key::named(NO_REPORT)])
}

/// A fleet that looks healthy only because a failure is out of sight is no all-clear.
pub fn unseen(alarm: &Alarm, told: &Told, issue: Option<String>) -> Option<Check> {
    let looks_healthy =
        alarm.topic == Topic::Fleet && alarm.all_clear.is_some() && !alarm.may_only_create;
    (looks_healthy && !alarm.unseen(told).is_empty()).then(|| {
        let message = "cannot tell whether the failures reported earlier have ended: a repository, \
                       job or output is no longer seen, or its report is older than the alarm";
        let fix = format!(
            "check that the token still sees that repository; if it is gone on purpose, {}",
            if issue.is_some() { "close the issue" } else { "start a new logbook" }
        );
        Check::new(Rule::Coverage, Status::Unverifiable, "issue", message).fix(fix).link(issue)
    })
}
