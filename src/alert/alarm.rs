//! Turns a report into alarms, one for each topic.

use std::collections::BTreeSet;

use super::body::{self, Links};
use super::marker::{Key, Topic};
use crate::manifest::Manifest;
use crate::model::{Block, Check, Report, Rule, Status, Verdict};
use crate::schedule::Time;

/// What a run may do to issues. This depends on how much it has checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteScope {
    Everything,
    /// It checked only some jobs, but each of them fully.
    SomeJobs,
    /// It could not start, so it reports on the watchdog and on no job.
    NoJob,
    /// It skipped some checks of each job, or is not on the default branch.
    CreateOnly,
}

#[derive(Debug, Clone)]
pub struct Alarm {
    pub topic: Topic,
    pub state: State,
    pub assignees: Vec<String>,
    pub may_only_create: bool,
}

#[derive(Debug, Clone)]
pub enum State {
    Failing(Trouble),
    Unknown,
    /// Healthy, unless the issue lists one of these findings, which are still unknown.
    HealthyBut(BTreeSet<Key>),
    /// Holds the sentence for the closing comment.
    Healthy(&'static str),
}

#[derive(Debug, Clone, Default)]
pub struct Trouble {
    pub failures: BTreeSet<Key>,
    /// The findings that this run saw pass. Set only if some others are unknown.
    pub cleared_amid_unknowns: Option<BTreeSet<Key>>,
    /// The deadline that was missed first.
    pub began: Option<Time>,
    /// Markdown.
    pub text: String,
}

pub struct Alarms {
    /// Worst first, without the shared one.
    pub jobs: Vec<Alarm>,
    pub shared: Alarm,
    pub test: Alarm,
}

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
        let jobs = blocks.iter().map(|block| {
            let owners = manifest
                .job(&block.job.name)
                .map(|job| &job.owners)
                .filter(|owners| !owners.is_empty());
            Alarm {
                topic: Topic::Job(block.job.name.clone()),
                state: of_job(block, links),
                assignees: owners.unwrap_or(assignees).clone(),
                may_only_create: write_scope == WriteScope::CreateOnly,
            }
        });
        let may_only_create = matches!(write_scope, WriteScope::SomeJobs | WriteScope::CreateOnly);
        let owners = manifest.jobs.iter().flat_map(|job| &job.owners);
        let everyone: BTreeSet<&String> = assignees.iter().chain(owners).collect();
        let test = match is_test {
            true => State::Failing(Trouble {
                failures: [Key::new(Rule::Alert, &[&report.now.to_string()])].into(),
                text: body::TEST.to_owned(),
                ..Trouble::default()
            }),
            false => State::Healthy("The test is over."),
        };
        Alarms {
            jobs: jobs.collect(),
            shared: Alarm {
                topic: Topic::Shared,
                state: shared(report, &blocks),
                assignees: assignees.clone(),
                may_only_create,
            },
            test: Alarm {
                topic: Topic::Test,
                state: test,
                assignees: everyone.into_iter().cloned().collect(),
                may_only_create: may_only_create && !is_test,
            },
        }
    }
}

fn of_job(block: &Block<'_>, links: &Links) -> State {
    let with = |test: fn(Status) -> bool| {
        block.checks.iter().copied().filter(move |check| test(check.status))
    };
    let is_unanswered = |status: Status| matches!(status, Status::Unverifiable | Status::Pending);
    let has_unknowns = with(is_unanswered).next().is_some();
    if !block.worst.is_failure() {
        return match with(|status| status == Status::Waived).next() {
            _ if has_unknowns || block.checks.is_empty() => State::Unknown,
            Some(_) => State::Healthy("What was wrong with this job is fixed or waived."),
            None => State::Healthy("This job is verified healthy again."),
        };
    }
    let cleared = with(|status| !status.is_red() && status != Status::Pending).map(Key::of);
    State::Failing(Trouble {
        failures: with(Status::is_failure).map(Key::of).collect(),
        cleared_amid_unknowns: has_unknowns.then(|| cleared.collect()),
        began: with(Status::is_failure).filter_map(missed_deadline).min(),
        text: body::of_job(block, links),
    })
}

fn missed_deadline(check: &Check) -> Option<Time> {
    check.deadline.filter(|_| matches!(check.rule, Rule::OutputAge | Rule::WorkflowRuns))
}

/// Leaves out the unknowns of a failing job, which are in that job's own issue.
fn shared(report: &Report, blocks: &[Block<'_>]) -> State {
    let of_jobs = blocks.iter().flat_map(|block| {
        let has_own_issue = block.worst.is_failure();
        block
            .checks
            .iter()
            .copied()
            .filter(move |check| check.notify || (check.status.is_red() && !has_own_issue))
    });
    let general =
        report.general(false).into_iter().filter(|check| check.notify || check.status.is_red());
    let checks: Vec<&Check> = general.chain(of_jobs).collect();
    let mut failures: BTreeSet<Key> = checks.iter().map(|check| Key::of(check)).collect();
    // It is no fault if all jobs are waived or pending: someone chose that.
    if report.verdict() == Verdict::NotReviewable && report.jobs.is_empty() && checks.is_empty() {
        failures.insert(Key::new(Rule::Coverage, &[]));
    }
    match failures.is_empty() {
        true if report.checks.iter().any(|check| check.unanswered) => State::Unknown,
        true if report.count(Status::Unverifiable) > 0 => {
            let unknowns =
                report.checks.iter().filter(|check| check.status == Status::Unverifiable);
            State::HealthyBut(unknowns.map(Key::of).collect())
        }
        true => State::Healthy("Everything can be verified again."),
        false => State::Failing(Trouble {
            failures,
            text: body::of_shared(&checks),
            ..Trouble::default()
        }),
    }
}
