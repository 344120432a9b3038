//! Does not ask for a presence line that the watchdog's workflow already has.

use crate::evidence::presence::Presence;
use crate::judge::CheckInput;
use crate::model::{Check, CredentialKind};
use crate::workflow::Workflow;

/// Such a line says nothing outside that workflow, so the fix there is a token.
pub fn correct_fixes(input: &CheckInput<'_>, checks: &mut [Check]) {
    let watchdogs = || input.all_workflows().iter().filter(|workflow| input.is_watchdog(workflow));
    for check in checks {
        let mut kinds = [CredentialKind::Secret, CredentialKind::Variable].into_iter();
        let Some(kind) = kinds.find(|kind| kind.rule() == check.rule) else { continue };
        let line = Presence::line(kind, &check.subject);
        let start = format!("{}.{}=", kind.context(), check.subject).to_lowercase();
        if check.fix.as_ref().is_some_and(|fix| fix.ends_with(&line))
            && let Some(workflow) = watchdogs().find(|workflow| has_line(workflow, &start))
        {
            check.fix = Some(format!(
                "{} has the presence line; elsewhere, set FRESHDOG_SETTINGS_TOKEN to a token that may read Secrets and Variables",
                workflow.file_name()
            ));
        }
    }
}

fn has_line(workflow: &Workflow, start: &str) -> bool {
    let steps = workflow.file.jobs.iter().flat_map(|job| &job.steps);
    let mut values = steps.flat_map(|step| step.with.iter().chain(&step.env));
    values.any(|(_, value)| {
        value.value.lines().any(|line| line.replace(' ', "").to_lowercase().starts_with(start))
    })
}
