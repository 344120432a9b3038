//! Judges one job: gathers its checks, applies waivers and marks the causes.

use chrono::TimeDelta;

use super::outputs::OutputState;
use super::{
    Case, Part, credentials, diagnosis, outputs, permissions, runs, state, statics, waivers,
};
use crate::evidence::repository::{FirstCommit, RegisteredWorkflows, RepositoryInfo};
use crate::evidence::{Asked, Fact, Facts, together};
use crate::manifest::Job;
use crate::report::{Check, JobReport, Status, Via};
use crate::rule::Rule;
use crate::schedule::{Cadence, Time};
use crate::text::words;
use crate::workflow::Workflow;

/// What every judge of one job is given.
pub struct JobCase<'a> {
    pub case: &'a Case<'a>,
    pub job: &'a Job,
    pub facts: &'a Facts,
    pub workflow: Option<&'a Workflow>,
    /// The workflow's crons, which its runs follow.
    pub schedule: Option<Cadence>,
}

pub struct Judged {
    pub report: JobReport,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
}

impl JobCase<'_> {
    /// What its outputs follow.
    pub fn cadence(&self) -> Option<&Cadence> {
        self.job.cadence.as_ref().or(self.schedule.as_ref())
    }

    /// When the job began, if anything says so.
    pub fn since(&self) -> Asked<Fact<Option<Time>>> {
        let (None, Some(workflow)) = (self.job.since, self.workflow) else {
            return Ok(Ok(self.job.since));
        };
        let created = self
            .facts
            .ask(RegisteredWorkflows)?
            .map(|all| all.iter().find(|known| known.path == workflow.path)?.created_at);
        if let Ok(Some(created)) = created {
            return Ok(Ok(Some(created)));
        }
        Ok(
            match self.facts.ask(FirstCommit(workflow.path.clone()))?.ok().and_then(|first| *first)
            {
                Some(first) => Ok(Some(first)),
                // Without GitHub there is no day to go by; with it, a failed read leaves the day unknown.
                None if self.facts.ask(RepositoryInfo)?.is_err() => Ok(None),
                None => created,
            },
        )
    }
}

pub fn judge(case: &Case<'_>, job: &Job, facts: &Facts) -> Asked<Judged> {
    let workflow = case.workflow_of(job);
    let schedule = workflow.and_then(|workflow| Cadence::of_crons(workflow.summary.crons.clone()));
    let subject = JobCase { case, job, facts, workflow, schedule };
    let uses_outputs = case.only != [Part::Workflows];
    let outputs = if uses_outputs { outputs::judge(&subject) } else { Ok(Vec::new()) };
    let states: Asked<&[OutputState]> = outputs.as_deref().map_err(|waiting| *waiting);

    let own_checks =
        |states: &[OutputState]| states.iter().flat_map(|state| state.checks.clone()).collect();
    type Judge<'a> = &'a dyn Fn() -> Asked<Vec<Check>>;
    let parts: [(Part, Judge<'_>); 6] = [
        (Part::Outputs, &|| states.map(own_checks)),
        (Part::Workflows, &|| state::judge(&subject)),
        (Part::Runs, &|| runs::judge(&subject, states)),
        (Part::Secrets, &|| credentials::judge(&subject, states)),
        (Part::Permissions, &|| permissions::judge(&subject, states)),
        (Part::Workflows, &|| statics::judge(&subject)),
    ];
    let asked = parts.iter().filter(|(part, _)| case.asks(*part));
    let mut checks: Vec<Check> = together(asked.map(|(_, judge)| judge()))?.concat();
    let states = states?;
    if !case.asks(Part::Workflows) && case.only != [Part::Outputs] {
        checks.extend(state::unreadable(&subject));
    }
    checks.extend(distant_start(case, job));
    checks.iter_mut().for_each(|check| check.job = Some(job.name.clone()));
    checks.sort_by_key(|check| check.rule);
    excuse_while_pending(&mut checks);
    waivers::apply(case.manifest, case.now, &mut checks);
    let has_stopped = mark_causes(&mut checks);

    let mut report = JobReport::new(&job.name, case.repo.as_deref(), &checks);
    if has_stopped && case.asks(Part::Runs) {
        diagnosis::tell(&subject, states, &mut report)?;
    }
    let not_followed = workflow
        .filter(|_| case.asks(Part::Workflows))
        .map(|workflow| &workflow.summary.not_followed);
    let notes =
        states.iter().flat_map(|state| &state.note).chain(not_followed.into_iter().flatten());
    Ok(Judged { report, checks, notes: notes.cloned().collect() })
}

/// A mistyped year in `since` would keep the job pending for ever.
fn distant_start(case: &Case<'_>, job: &Job) -> Option<Check> {
    let since = job.since.filter(|since| *since - case.now > TimeDelta::days(366))?;
    let message = format!("`since` is {}, over a year ahead, so nothing is due", words::day(since));
    let check = Check::new(Rule::OutputAge, Status::Unverifiable, "since", message);
    Some(check.via(Via::Manifest).at(&job.at).fix("correct `since`"))
}

/// A job that has not been due yet has had no run to vouch for its secrets and settings.
fn excuse_while_pending(checks: &mut [Check]) {
    let of = |rule: Rule| {
        checks.iter().filter(move |check| check.rule == rule).map(|check| check.status)
    };
    let all_pending =
        |rule: Rule| of(rule).count() > 0 && of(rule).all(|status| status == Status::Pending);
    if all_pending(Rule::OutputAge) || all_pending(Rule::WorkflowRuns) {
        let is_about_an_output =
            |check: &Check| matches!(check.rule, Rule::OutputAge | Rule::OutputContent);
        let unanswered = checks.iter_mut().filter(|check| check.status == Status::Unverifiable);
        unanswered
            .filter(|check| !is_about_an_output(check))
            .for_each(|check| check.status = Status::Pending);
    }
}

/// Whatever is broken is a cause. A warning that its judge marked as a suspect stays one only when
/// delivery has stopped, which is what this returns.
fn mark_causes(checks: &mut [Check]) -> bool {
    let is_symptom = |check: &Check| matches!(check.rule, Rule::OutputAge | Rule::OutputContent);
    let has_stopped = checks.iter().any(|check| is_symptom(check) && check.status.is_failure());
    for check in checks {
        let is_suspect = check.cause && check.status == Status::Warning && has_stopped;
        check.cause = !is_symptom(check) && (check.status.is_failure() || is_suspect);
    }
    has_stopped
}
