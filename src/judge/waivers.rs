//! Applies waivers, and asks of each whether it is still current.

use std::collections::HashMap;

use super::CheckInput;
use crate::manifest::{Manifest, Pattern, Waiver};
use crate::model::{Check, Rule, Status, Via};
use crate::schedule::Time;
use crate::text::words;

fn is_current(waiver: &Waiver, now: Time) -> bool {
    waiver.from <= Some(now) && waiver.until.is_none_or(|until| now <= until)
}

/// `check` belongs to the waiver's job.
fn covers(waiver: &Waiver, check: &Check) -> bool {
    let is_subject = |subject: &String| {
        subject.eq_ignore_ascii_case(&check.subject)
            || Pattern::path(subject).is_ok_and(|path| path.as_str() == check.subject)
    };
    // Manifests have waived skipped work under `workflow-runs`, and those must keep working.
    let is_rule = |rule: Rule| {
        rule == check.rule || (rule, check.rule) == (Rule::WorkflowRuns, Rule::RunWork)
    };
    waiver.rule.is_none_or(is_rule) && waiver.subject.as_ref().is_none_or(is_subject)
}

/// Whether a waiver names this check's rule.
pub fn is_named(input: &CheckInput<'_>, job: &str, check: &Check) -> bool {
    let mut own = input.manifest.waivers_of(Some(job));
    own.any(|it| it.rule.is_some() && is_current(it, input.now) && covers(it, check))
}

pub fn apply(manifest: &Manifest, now: Time, checks: &mut [Check]) {
    let is_delivery = |check: &&Check| matches!(check.rule, Rule::OutputAge | Rule::WorkflowRuns);
    let is_read =
        checks.iter().filter(is_delivery).any(|check| check.status != Status::Unverifiable);
    for check in checks.iter_mut().filter(|check| check.status >= Status::Warning) {
        // A waiver for a whole job says that it may rest, and not that the watchdog may be blind.
        let is_blind = check.status == Status::Unverifiable
            && check.job.is_some()
            && (!is_read || matches!(check.rule, Rule::WorkflowState | Rule::WorkflowRuns));
        let own = manifest.waivers_of(check.job.as_deref());
        let mut own = own.filter(|waiver| !is_blind || waiver.rule.is_some());
        if let Some(waiver) = own.find(|waiver| is_current(waiver, now) && covers(waiver, check)) {
            let until = waiver.until.map(|until| format!(" until {}", words::day(until)));
            check.message += &format!("; waived{}: {}", until.unwrap_or_default(), waiver.reason);
            (check.status, check.fix, check.notify) = (Status::Waived, None, false);
        }
    }
}

/// A warning for each waiver that has expired or matches no check.
pub fn review(input: &CheckInput<'_>, checks: &[Check]) -> Vec<Check> {
    let mut by_job: HashMap<Option<String>, Vec<&Check>> = HashMap::new();
    for check in checks {
        by_job.entry(check.job.as_deref().map(str::to_lowercase)).or_default().push(check);
    }
    let is_used = |waiver: &Waiver| {
        let own = by_job.get(&waiver.job.as_deref().map(str::to_lowercase));
        own.into_iter().flatten().any(|check| covers(waiver, check))
    };
    let warnings = input.manifest.waivers.iter().filter_map(|waiver| {
        let job = waiver.job.as_ref().and_then(|name| input.manifest.job(name));
        let is_in_scope = input.jobs.is_empty() || job.is_some_and(|job| input.selects(job));
        // These two rules give a check only while something is wrong, or only with issues on.
        let may_be_absent = matches!(waiver.rule, Some(Rule::Alert | Rule::WatchdogGap))
            || !input.asks_everything();
        let (what, fix) = match waiver.until {
            _ if !is_in_scope || waiver.from > Some(input.now) => return None,
            Some(until) if !is_current(waiver, input.now) => {
                (format!("expired on {}", words::day(until)), "remove it, or move its `until`")
            }
            _ if may_be_absent || is_used(waiver) => return None,
            _ => (
                "matches no check".to_owned(),
                "remove it, or correct its `job`, `rule` or `subject`",
            ),
        };
        let subject =
            waiver.job.clone().or(waiver.rule.map(|rule| rule.to_string())).unwrap_or_default();
        let message = format!("the waiver for {subject} at {} {what}", waiver.at);
        Some(
            Check::new(Rule::Waiver, Status::Warning, subject, message)
                .via(Via::Manifest)
                .at(&waiver.at)
                .fix(fix),
        )
    });
    warnings.collect()
}
