//! The secrets and variables that a scheduled run reads, and which of them it cannot do without.

use super::absence::{self, Effect, Skip};
use super::role::{self, Role};
use super::run::{JobRun, Mention, StepRun, Trace};
use super::syntax::File;
use super::value::{Name, Origin, Origins, Truth};
use super::work;
use super::{Credential, CredentialKind, Environment};

/// How many credentials have a run followed without them.
const MAX_SUPPOSED: usize = 64;
/// A program that is handed more than this many seldom needs them all.
const MANY: usize = 4;

pub fn find<'a>(file: &'a File, healthy: &Trace<'a>) -> (Vec<Credential>, Vec<Skip>) {
    let mut names: Vec<&Name> = Vec::new();
    for mention in &healthy.mentions {
        if !names.contains(&&mention.name) {
            names.push(&mention.name);
        }
    }
    let is_tested =
        |name: &Name| healthy.tests.iter().any(|t| t.origins.credentials().any(|n| n == name));
    let (mut credentials, mut skips, mut spare) = (Vec::new(), Vec::new(), Vec::new());
    let mut supposed = 0;
    for name in names {
        let matters = is_tested(name) || healthy.with_fallback.contains(name);
        supposed += usize::from(matters);
        let found = (matters && supposed <= MAX_SUPPOSED)
            .then(|| absence::suppose(file, healthy, std::slice::from_ref(name)));
        let is_vital = matches!(found, Some((_, Effect::Fails | Effect::Skips(_))));
        let mentions: Vec<&Mention> = healthy.mentions.iter().filter(|m| m.name == *name).collect();
        let first = credentials.len();
        for mention in &mentions {
            let environment = &mention.environment;
            if credentials
                .iter()
                .skip(first)
                .any(|seen: &Credential| seen.environment == *environment)
            {
                continue;
            }
            let required = match &found {
                _ if is_vital => is_read(healthy, name, environment),
                Some((without, _)) if !is_tested(name) => is_used(without, name, environment),
                _ => !matters && is_used(healthy, name, environment),
            };
            let everywhere = |other: &&_| mentions.iter().all(|m| m.alternatives.contains(*other));
            credentials.push(Credential {
                kind: name.0,
                name: name.1.to_string(),
                at: mention.at.place(),
                environment: environment.clone(),
                required,
                alternatives: mention
                    .alternatives
                    .iter()
                    .filter(everywhere)
                    .map(|n| n.to_string())
                    .collect(),
            });
        }
        match found {
            Some((_, Effect::Skips(skip))) if !skip.secrets.is_empty() => skips.push(skip),
            Some((_, Effect::Carries)) if name.0 == CredentialKind::Secret => {
                spare.push(name.clone())
            }
            _ => {}
        }
        // One that is only passed on to a called job with an environment is looked for there.
        let is_passed_on = |seen: &Credential| seen.environment.is_none() && !seen.required;
        if credentials.len() > first + 1 && credentials.get(first).is_some_and(is_passed_on) {
            credentials.remove(first);
        }
    }
    if skips.is_empty() {
        skips.extend(together(file, healthy, spare));
    }
    (credentials, skips)
}

/// Secrets that can each be spared may not all be.
fn together<'a>(file: &'a File, healthy: &Trace<'a>, mut spare: Vec<Name>) -> Option<Skip> {
    for mention in
        healthy.mentions.iter().filter(|mention| mention.name.0 == CredentialKind::Secret)
    {
        let stands_in = spare.iter().any(|(_, name)| mention.alternatives.contains(name));
        if stands_in && !spare.contains(&mention.name) {
            spare.push(mention.name.clone());
        }
    }
    let skip_without = |missing: &[Name]| match absence::suppose(file, healthy, missing).1 {
        Effect::Skips(skip) => Some(skip),
        _ => None,
    };
    let mut skip = (2..=MAX_SUPPOSED).contains(&spare.len()).then(|| skip_without(&spare))??;
    for name in spare.clone() {
        let fewer: Vec<Name> = spare.iter().filter(|other| **other != name).cloned().collect();
        if let Some(smaller) = skip_without(&fewer) {
            (spare, skip) = (fewer, smaller);
        }
    }
    Some(Skip { secrets: spare.iter().map(|(_, name)| name.to_string()).collect(), ..skip })
}

/// A job or step that a variable switches on is not part of every healthy run.
fn is_switched(origins: &Origins, truth: Truth) -> bool {
    truth == Truth::Maybe && origins.has(&Origin::Switch)
}

fn counts(job: &JobRun, environment: &Option<Environment>) -> bool {
    job.environment == *environment
        && job.gate.healthy() != Truth::No
        && !is_switched(&job.gate.origins, job.gate.truth)
}

fn is_read(trace: &Trace, name: &Name, environment: &Option<Environment>) -> bool {
    let origin = Origin::Credential(name.clone());
    let tests = || trace.tests.iter().filter(|test| test.origins.has(&origin));
    trace.jobs.iter().filter(|job| counts(job, environment)).any(|job| {
        let in_step = |step: &StepRun| {
            let is_tested = tests().any(|test| *test.owner == *step.key);
            (is_tested || step.received.has(&origin))
                && !is_switched(&step.gate.origins, step.gate.truth)
        };
        // A variable in an `if:` that is not decided is a switch, and off is a choice.
        let is_switch = tests().any(|test| test.truth == Truth::Maybe);
        let in_job = tests().any(|test| *test.owner == *job.key);
        !(is_switch && name.0 == CredentialKind::Variable)
            && (in_job || job.steps.iter().any(in_step))
    })
}

/// Whether main work, or what prepares for it, is handed the credential.
fn is_used(trace: &Trace, name: &Name, environment: &Option<Environment>) -> bool {
    let origin = Origin::Credential(name.clone());
    let main = work::main(&work::pieces(trace));
    let only_notifies = main.iter().all(|piece| piece.role == Role::Side);
    if absence::sounds_optional(name) && !only_notifies {
        return false;
    }
    let is_among_few = |held: &Origins| held.has(&origin) && held.credentials().count() <= MANY;
    let mut jobs =
        trace.jobs.iter().filter(|job| counts(job, environment) && !job.continues_on_error);
    jobs.any(|job| {
        let uses = |step: &StepRun| {
            let is_main =
                main.iter().any(|piece| piece.step.is_some_and(|own| own.key == step.key));
            let named = step
                .calls()
                .iter()
                .filter(|call| role::of_call(call) != Role::Side || only_notifies);
            let is_named = named.flat_map(|call| &call.words).any(|word| word.origins.has(&origin));
            let is_handed = is_among_few(&step.received) || (is_main && is_among_few(&job.ambient));
            (is_main || step.role != Role::Side)
                && (is_named || (is_handed && (is_main || step.role == Role::Setup)))
                && step.gate.healthy() != Truth::No
                && step.continues_on_error.is_none()
                && !is_switched(&step.gate.origins, step.gate.truth)
        };
        !role::is_side_job(job) && (is_among_few(&job.handed) || job.steps.iter().any(uses))
    })
}
