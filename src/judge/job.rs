//! Judges one job: gathers its checks, applies waivers and marks the causes.

use chrono::TimeDelta;

use super::access::{permissions, secrets};
use super::context::JobContext;
use super::output_state::OutputState;
use super::outputs;
use super::runs::{self, diagnosis, suspects, work_rule};
use super::{CheckInput, audit_findings, causes, waivers, workflow_state};
use crate::evidence::repository::RepositoryInfo;
use crate::evidence::{Asked, together};
use crate::manifest::Job;
use crate::model::{Check, JobReport, Part, Rule, Status, Via};
use crate::text::words;

/// What was found of one job, or of the watchdog itself.
pub struct Findings {
    pub job: Option<JobReport>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
}

pub fn judge(cx: &JobContext<'_>) -> Asked<Findings> {
    let JobContext { input, job, workflow, .. } = *cx;
    let outputs = match job.outputs.is_empty() {
        false if input.only != [Part::Workflows] => outputs::judge(cx),
        true if input.asks(Part::Outputs) => runs::age::judge(cx).map(|state| vec![state]),
        _ => Ok(Vec::new()),
    };
    let states: Asked<&[OutputState]> = outputs.as_deref().map_err(|waiting| *waiting);

    let own_checks =
        |states: &[OutputState]| states.iter().flat_map(|state| state.checks.clone()).collect();
    let work = match input.asks(Part::Runs) {
        true => work_rule::judge(cx, states),
        false => Ok(Default::default()),
    };
    type Judge<'a> = &'a dyn Fn() -> Asked<Vec<Check>>;
    let parts: [(Part, Judge<'_>); 7] = [
        (Part::Outputs, &|| states.map(own_checks)),
        (Part::Workflows, &|| workflow_state::judge(cx)),
        (Part::Runs, &|| runs::judge(cx, states)),
        (Part::Runs, &|| suspects::judge(cx, states?)),
        (Part::Secrets, &|| secrets::judge(cx, states)),
        (Part::Permissions, &|| permissions::judge(cx, states)),
        (Part::Workflows, &|| audit_findings::judge(cx)),
    ];
    let asked = parts.iter().filter(|(part, _)| input.asks(*part));
    let mut checks: Vec<Check> = together(asked.map(|(_, judge)| judge()))?.concat();
    let (states, (work, unread_log)) = (states?, work?);
    checks.extend(work);
    if !input.asks(Part::Workflows) && input.only != [Part::Outputs] {
        checks.extend(workflow_state::unreadable(cx));
    }
    checks.extend(distant_start(input, job));
    checks.iter_mut().for_each(|check| check.job = Some(job.name.clone()));
    checks.sort_by_key(|check| check.rule);
    excuse_while_pending(&mut checks);
    if let (Some(workflow), Ok(set)) = (cx.workflow, input.workflows) {
        crate::audit::ignores::apply(workflow, set, &mut checks);
    }
    waivers::apply(input.manifest, input.now, &mut checks);

    let mut report = JobReport::new(&job.name, input.repo.as_deref());
    if causes::has_stopped(&checks) && input.asks(Part::Runs) {
        diagnosis::tell(cx, states, &mut report)?;
    }
    causes::mark(&mut checks, report.stopped);
    checks.retain(|check| !check.minor || check.cause || check.status == Status::Waived);
    crate::audit::join_repeats(&mut checks);
    outputs::quiet::suggest(cx, &mut report, &mut checks);
    report.sizes = states.iter().flat_map(|state| state.sizes.clone()).collect();
    let not_followed = workflow
        .filter(|_| input.asks(Part::Workflows))
        .map(|workflow| &workflow.summary.not_followed);
    let notes =
        states.iter().flat_map(|state| &state.note).chain(not_followed.into_iter().flatten());
    let notes = notes.cloned().chain(unread_log).chain(fork_note(cx, &checks)?).collect();
    Ok(Findings { job: Some(report), checks, notes })
}

fn fork_note(cx: &JobContext<'_>, checks: &[Check]) -> Asked<Option<String>> {
    if !checks.iter().any(|check| check.status.is_failure()) {
        return Ok(None);
    }
    let repository = cx.facts.ask(RepositoryInfo)?.ok();
    let parent = repository.and_then(|it| it.parent.as_ref()?.full_name.clone());
    Ok(parent.map(|it| format!("this is a fork; if the jobs run in its parent, add `--repo {it}`")))
}

/// A mistyped year in `since` would keep the job pending for ever.
fn distant_start(input: &CheckInput<'_>, job: &Job) -> Option<Check> {
    let since = job.since.filter(|since| *since - input.now > TimeDelta::days(366))?;
    let message = format!("`since` is {}, over a year ahead, so nothing is due", words::day(since));
    let check = Check::new(Rule::OutputAge, Status::Unverifiable, "since", message);
    Some(check.via(Via::Manifest).at(&job.at).fix("correct `since`"))
}

/// A job that has not been due yet has no run to show that its secrets and settings work.
fn excuse_while_pending(checks: &mut [Check]) {
    let of = |rule: Rule| {
        checks.iter().filter(move |check| check.rule == rule).map(|check| check.status)
    };
    let all_pending =
        |rule: Rule| of(rule).count() > 0 && of(rule).all(|status| status == Status::Pending);
    if all_pending(Rule::OutputAge) || all_pending(Rule::WorkflowRuns) {
        let is_open =
            |check: &&mut Check| check.status == Status::Unverifiable && check.rule.needs_a_run();
        checks.iter_mut().filter(is_open).for_each(|check| check.status = Status::Pending);
    }
}
