//! The static rules' findings, weighed by what is known of the repository.

use super::access::logs::{self, Delivered};
use super::access::secrets::{is_set, needed};
use super::context::JobContext;
use crate::audit::{self, Finding};
use crate::evidence::repository::RepositoryInfo;
use crate::evidence::{Asked, together};
use crate::model::{Check, CredentialKind, JobReport, Part, Rule, Status, Via};
use crate::workflow::{Workflow, WorkflowSet};

pub fn judge(cx: &JobContext<'_>) -> Asked<Vec<Check>> {
    let (Some(workflow), Ok(set)) = (cx.workflow, cx.input.workflows) else {
        return Ok(Vec::new());
    };
    // A fork guard must match the current name, which a remote may not have.
    let repository = cx.facts.ask(RepositoryInfo)?;
    let name = repository
        .as_ref()
        .map(|repository| repository.full_name.as_str())
        .ok()
        .or(cx.input.repo.as_deref());
    let findings = cx.findings.get_or_init(|| audit::run(workflow, set, name)).iter().cloned();
    // Permissions have their own judge, which can read settings and runs.
    let findings = findings.filter(|finding| finding.check.rule != Rule::Permission);
    together(findings.map(|finding| match finding.check.rule {
        Rule::SilentSkip => silent_skip(cx, finding),
        _ => Ok(Check { cause: !finding.check.advisory, ..finding.check }),
    }))
}

/// A guard counts as broken unless its secret is known to be set. Green runs do not prove that.
fn silent_skip(cx: &JobContext<'_>, Finding { check, secrets, .. }: Finding) -> Asked<Check> {
    let is_optional = |name: &String| {
        cx.job
            .credentials
            .iter()
            .any(|declared| !declared.required && declared.name.eq_ignore_ascii_case(name))
    };
    if secrets.iter().any(is_optional) {
        return Ok(Check { status: Status::Warning, ..check }.advisory());
    }
    if !cx.input.doubts_unasked_secrets && !cx.input.asks(Part::Secrets) {
        let message = format!("{}; whether it is set was not asked", check.message);
        return Ok(Check { status: Status::Warning, cause: true, message, ..check });
    }
    let needed = needed(cx);
    let answers = secrets.iter().flat_map(|name| {
        let known =
            needed.iter().find(|known| known.kind == CredentialKind::Secret && known.name == *name);
        let stand_ins = known.into_iter().flat_map(|known| &known.alternatives);
        let stand_ins = stand_ins.filter(|(kind, _)| *kind == CredentialKind::Variable);
        let names = std::iter::once((CredentialKind::Secret, name))
            .chain(stand_ins.map(|(kind, name)| (*kind, name)));
        names.map(move |(kind, name)| {
            let environment = known.and_then(|known| known.environment.as_ref());
            Ok(match is_set(cx, kind, name, environment)? {
                Ok((is_set, _)) => is_set,
                Err(_) => logs::credential(cx, kind, name, environment)?
                    .is_some_and(|logged| logged.shown == Delivered::Set),
            })
        })
    });
    Ok(match together(answers)?.contains(&true) {
        true => Check {
            status: Status::Warning,
            message: format!("{}; today it is set", check.message),
            ..check
        },
        false => Check { cause: true, ..check },
    })
}

/// One workflow as a job of `freshdog audit`, which knows nothing but the files.
pub fn on_their_own(
    workflow: &Workflow,
    set: &WorkflowSet,
    repository: Option<&str>,
    findings: Vec<Finding>,
) -> (JobReport, Vec<Check>) {
    let name = workflow.path.strip_prefix(".github/workflows/").unwrap_or(&workflow.path);
    let mut checks: Vec<Check> = findings.into_iter().map(|finding| finding.check).collect();
    audit::ignores::apply(workflow, set, &mut checks);
    checks.extend(audit::ignores::mistakes(workflow, &checks));
    audit::join_repeats(&mut checks);
    if let Some(at) = &workflow.summary.scheduled_at
        && checks.iter().all(|check| !check.status.is_red())
    {
        let passed = Check::new(Rule::WorkflowState, Status::Ok, name, "no static rule fails");
        checks.push(passed.via(Via::Workflow).at(at));
    }
    for check in &mut checks {
        (check.job, check.repo) = (Some(name.to_owned()), repository.map(str::to_owned));
    }
    (JobReport::new(name, repository), checks)
}
