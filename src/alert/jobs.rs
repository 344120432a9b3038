//! Turns the report of one manifest into alarms: one for each job, and one for all the rest.

use std::collections::BTreeSet;

use super::alarm::{Alarm, Alarms, Cleared, WriteScope};
use super::memory::{Key, Topic};
use super::wording::{self, Links};
use crate::manifest::Manifest;
use crate::model::{Block, Check, Report, Rule, Status, Verdict};
use crate::schedule::Time;

const IN_PART: &str = "What was wrong has recovered. This run checked only a part of the job.";

impl Alarms {
    pub fn of(
        report: &Report,
        manifest: &Manifest,
        write_scope: WriteScope,
        links: &Links,
        is_test: bool,
    ) -> Alarms {
        let blocks = report.blocks();
        let assignees = &manifest.alert.assignees;
        let is_partial = matches!(write_scope, WriteScope::SomeParts | WriteScope::CreateOnly);
        let jobs = blocks.iter().map(|block| {
            let owners = manifest.job(&block.job.name).map(|job| &job.owners);
            let alarm = of_job(block, links, report.now);
            Alarm {
                cleared: match write_scope {
                    WriteScope::CreateOnly => Cleared::NONE,
                    WriteScope::SomeParts => passed(&block.checks, [], report.now),
                    _ => alarm.cleared,
                },
                all_clear: alarm.all_clear.map(|it| if is_partial { IN_PART } else { it }),
                assignees: owners.filter(|owners| !owners.is_empty()).unwrap_or(assignees).clone(),
                may_only_create: is_partial,
                ..alarm
            }
        });
        let may_only_create = is_partial || write_scope == WriteScope::SomeJobs;
        let mut shared = shared(report, &blocks);
        if write_scope == WriteScope::CreateOnly {
            shared.cleared = Cleared::NONE;
        } else if may_only_create {
            let checks: Vec<&Check> = report.checks.iter().collect();
            shared.cleared = passed(&checks, [Rule::Usage, Rule::WatchdogGap], report.now);
        }
        let owners = manifest.jobs.iter().flat_map(|job| &job.owners);
        let everyone: BTreeSet<&String> = assignees.iter().chain(owners).collect();
        Alarms {
            jobs: jobs.collect(),
            shared: Alarm { assignees: assignees.clone(), may_only_create, ..shared },
            test: Alarm {
                assignees: everyone.into_iter().cloned().collect(),
                may_only_create: may_only_create && !is_test,
                ..test(is_test, report.now)
            },
            has_every_job: write_scope == WriteScope::Everything,
        }
    }
}

/// The check says neither that its subject fails nor that it works.
pub fn is_undecided(check: &Check) -> bool {
    matches!(check.status, Status::Unverifiable | Status::Pending)
        || (check.unanswered && check.status == Status::Warning)
}

pub fn passes(check: &Check) -> bool {
    !check.status.is_red() && !is_undecided(check)
}

/// The checks that pass, and all findings of the rules that give a check only while they fail.
fn passed(checks: &[&Check], rules: impl IntoIterator<Item = Rule>, now: Time) -> Cleared {
    let keys = checks.iter().filter(|check| passes(check)).map(|check| Key::of(check));
    let groups = rules.into_iter().map(|rule| Key::named(rule.id()));
    Cleared::Only(keys.chain(groups).map(|key| (key, now)).collect())
}

fn of_job(block: &Block<'_>, links: &Links, now: Time) -> Alarm {
    let topic = Topic::Job(block.job.name.clone());
    if block.checks.is_empty() {
        return Alarm::silent(topic);
    }
    let failed = || block.checks.iter().filter(|check| check.status.is_failure());
    let is_decided = !block.checks.iter().any(|check| is_undecided(check));
    let all_clear = match block.checks.iter().any(|check| check.status == Status::Waived) {
        true => "What was wrong with this job is fixed or waived.",
        false => "This job is verified healthy again.",
    };
    let in_the_file = Rule::ALL.iter().copied().filter(|rule| rule.is_static());
    Alarm {
        failures: failed().map(|check| (Key::of(check), check.message.clone())).collect(),
        cleared: if is_decided { Cleared::ALL } else { passed(&block.checks, in_the_file, now) },
        all_clear: (is_decided && !block.worst.is_failure()).then_some(all_clear),
        began: failed().filter_map(|check| missed_deadline(check)).min(),
        text: wording::of_job(block, links),
        runbook: block.job.runbook.clone(),
        ..Alarm::silent(topic)
    }
}

fn missed_deadline(check: &Check) -> Option<Time> {
    check.deadline.filter(|_| matches!(check.rule, Rule::OutputAge | Rule::WorkflowRuns))
}

/// Leaves out the unknowns of a failing job, which are in that job's own issue.
fn shared(report: &Report, blocks: &[Block<'_>]) -> Alarm {
    let of_jobs = blocks.iter().flat_map(|block| {
        let has_own_issue = block.worst.is_failure();
        let checks = block.checks.iter().copied();
        checks.filter(move |check| check.notify || (check.status.is_red() && !has_own_issue))
    });
    let general =
        report.general(false).into_iter().filter(|check| check.notify || check.status.is_red());
    let checks: Vec<&Check> = general.chain(of_jobs).collect();
    let failures = checks.iter().map(|check| (Key::of(check), wording::with_job(check)));
    let mut alarm = Alarm {
        failures: failures.collect(),
        cleared: Cleared::ALL,
        text: wording::of_shared(&checks),
        ..Alarm::silent(Topic::Shared)
    };
    // It is no fault if all jobs are waived or pending: someone chose that.
    if report.verdict() == Verdict::NotReviewable && report.jobs.is_empty() && checks.is_empty() {
        let sentence = "the manifest has no job, so nothing is watched";
        alarm.failures.push((Key::new(Rule::Coverage, &[]), sentence.to_owned()));
        alarm.text = format!("- **NOT REVIEWABLE**: {sentence}\n");
    }
    if alarm.is_failing() {
        return alarm;
    }
    let unknowns = report.checks.iter().filter(|check| is_undecided(check));
    let unknowns: Vec<&Check> = unknowns.filter(|check| check.status != Status::Pending).collect();
    if unknowns.iter().any(|check| check.job.is_none()) {
        return Alarm::silent(Topic::Shared);
    }
    Alarm {
        cleared: Cleared::AllBut(unknowns.iter().map(|check| Key::of(check)).collect()),
        all_clear: Some(match unknowns.is_empty() {
            true => "Everything can be verified again.",
            false => "Everything that was reported here is resolved.",
        }),
        text: wording::of_shared(&unknowns),
        ..alarm
    }
}

fn test(is_test: bool, now: Time) -> Alarm {
    if !is_test {
        return Alarm::over(Topic::Test, "The test is over.");
    }
    let sentence = "This is a test: alarms from freshdog arrive here.";
    Alarm {
        failures: vec![(Key::new(Rule::Alert, &[&now.to_string()]), sentence.to_owned())],
        cleared: Cleared::ALL,
        text: format!("{sentence} The next ordinary run closes it.\n"),
        ..Alarm::silent(Topic::Test)
    }
}
