//! The secrets and variables that a scheduled run reads, and which of them it needs.

use std::collections::{BTreeMap, HashSet};

use super::missing_secret::{self, Skip, WhenMissing};
use crate::model::CredentialKind;
use crate::text::Place;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::is_side_name;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::{Environment, JobRun, Mention, StepRun, Trace};
use crate::workflow::interpret::value::{Name, Origin, Origins, Truth};
use crate::workflow::syntax::File;

/// More than a repository can hold.
const MAX_CREDENTIALS: usize = 300;
/// For how many credentials the run is followed again without that credential.
const MAX_EXTRA_RUNS: usize = 64;
/// The total fuel for those extra runs.
const BUDGET: usize = 200_000;
/// A program that gets more credentials than this seldom needs them all.
const MANY: usize = 8;
/// A program that gets more API keys than this seldom needs them all.
const MANY_PROVIDERS: usize = 2;

#[derive(Debug, Clone)]
pub struct Credential {
    pub kind: CredentialKind,
    /// In upper case, as the repository stores it.
    pub name: String,
    pub at: Place,
    pub environment: Option<Environment>,
    /// False when it has a fallback, or only a side step uses it.
    pub required: bool,
    /// Credentials that can replace this one, as in `secrets.A || secrets.B`.
    pub alternatives: Vec<(CredentialKind, String)>,
}

pub struct CredentialUse {
    pub credentials: Vec<Credential>,
    pub skips: Vec<Skip>,
    /// There were too many credentials to follow the run without each of them.
    pub is_partial: bool,
}

pub fn find(file: &File, healthy: &Trace) -> CredentialUse {
    let mut by_name: BTreeMap<&Name, Vec<&Mention>> = BTreeMap::new();
    for mention in &healthy.mentions {
        by_name.entry(&mention.name).or_default().push(mention);
    }
    let tested: HashSet<&Name> =
        healthy.tests.iter().flat_map(|test| test.origins.credentials()).collect();
    // A variable that is compared with a value is an on/off switch, so it may be unset on purpose.
    let undecided = healthy.tests.iter().filter(|test| test.truth == Truth::Maybe);
    let compared = undecided.flat_map(|test| test.origins.credentials());
    let switches: HashSet<&Name> =
        compared.filter(|(kind, _)| *kind == CredentialKind::Variable).collect();
    let main = work::main(&work::items(healthy));
    let (mut credentials, mut skips, mut spare) = (Vec::new(), Vec::new(), Vec::new());
    let (mut extra_runs, count) = (0, by_name.len());
    for (name, mentions) in by_name.into_iter().take(MAX_CREDENTIALS) {
        let matters = tested.contains(name) || healthy.with_fallback.contains(name);
        // Only a test can turn a missing credential into a skip or a failure.
        let can_decide = tested.contains(name) && !switches.contains(name) && !is_boilerplate(name);
        extra_runs += usize::from(can_decide);
        let found = (can_decide && extra_runs <= affordable(healthy))
            .then(|| missing_secret::effect_of(file, healthy, std::slice::from_ref(name)));
        let is_needed = match &found {
            Some(WhenMissing::Fails) => true,
            Some(WhenMissing::Skips(all)) => all.iter().any(|skip| skip.is_main),
            Some(WhenMissing::StillWorks) | None => false,
        };
        let is_required = |environment: &Option<Environment>| match is_needed {
            true => is_read(healthy, name, environment),
            false => !matters && is_used(healthy, &main, name, environment),
        };
        credentials.extend(by_environment(&mentions, is_required));
        match found {
            _ if is_boilerplate(name) => {}
            _ if name.0 == CredentialKind::Variable => {
                let stands_in = healthy.with_fallback.contains(name) && !switches.contains(name);
                let is_spared = matches!(found, None | Some(WhenMissing::StillWorks));
                spare.extend((stands_in && is_spared).then(|| name.clone()));
            }
            Some(WhenMissing::Skips(all)) => skips.extend(all),
            Some(WhenMissing::Fails) => {}
            _ => spare.push(name.clone()),
        }
    }
    let may_add_up = spare.len() > 1
        && spare.iter().any(|name| tested.contains(name))
        && spare.iter().any(|(kind, _)| *kind == CredentialKind::Secret);
    let joint = (skips.is_empty() && may_add_up).then(|| together(file, healthy, &spare));
    let joint = joint.flatten().unwrap_or_default();
    if let Some(skip) = joint.first() {
        let is_first = |own: &&mut Credential| {
            own.kind == CredentialKind::Secret && skip.secrets.first() == Some(&own.name)
        };
        for first in credentials.iter_mut().filter(is_first) {
            let secrets =
                skip.secrets.iter().skip(1).map(|name| (CredentialKind::Secret, name.clone()));
            let variables =
                skip.variables.iter().map(|name| (CredentialKind::Variable, name.clone()));
            (first.required, first.alternatives) =
                (skip.is_main, secrets.chain(variables).collect());
        }
    }
    skips.extend(joint);
    credentials.sort_by(|a, b| a.at.cmp(&b.at));
    skips.sort_by(|a, b| a.guard.cmp(&b.guard));
    CredentialUse {
        credentials,
        skips,
        is_partial: extra_runs > affordable(healthy) || count > MAX_CREDENTIALS,
    }
}

/// GitHub's agentic workflows pass on a fixed list of settings, all of them optional.
fn is_boilerplate((_, name): &Name) -> bool {
    name.starts_with("GH_AW_")
}

fn affordable(healthy: &Trace) -> usize {
    if healthy.cut_short { 0 } else { MAX_EXTRA_RUNS.min(BUDGET / healthy.cost.max(1)) }
}

/// `mentions` are all of one name.
fn by_environment(
    mentions: &[&Mention],
    is_required: impl Fn(&Option<Environment>) -> bool,
) -> Vec<Credential> {
    let mut found: Vec<Credential> = Vec::new();
    for Mention { name, at, environment, alternatives } in mentions {
        if found.iter().all(|seen| seen.environment != *environment) {
            let everywhere = |other: &&_| mentions.iter().all(|m| m.alternatives.contains(*other));
            found.push(Credential {
                kind: name.0,
                name: name.1.to_string(),
                at: at.place(),
                environment: environment.clone(),
                required: is_required(environment),
                alternatives: alternatives
                    .iter()
                    .filter(everywhere)
                    .map(|(kind, name)| (*kind, name.to_string()))
                    .collect(),
            });
        }
    }
    // A credential that is only passed on to a job with an environment is looked up in that
    // environment.
    if found.len() > 1 {
        found.retain(|own| own.required || own.environment.is_some());
    }
    found
}

/// Each secret may be optional alone, while the run needs at least one of them. Finds the smallest
/// set whose absence skips the work.
fn together(file: &File, healthy: &Trace, spare: &[Name]) -> Option<Vec<Skip>> {
    let skip_without = |missing: &[Name]| match missing_secret::effect_of(file, healthy, missing) {
        WhenMissing::Skips(all) => Some(all),
        _ => None,
    };
    let mut skips = skip_without(spare)?;
    let mut fewest = spare.to_vec();
    for name in spare.iter().take(affordable(healthy)) {
        let fewer: Vec<Name> = fewest.iter().filter(|other| *other != name).cloned().collect();
        if let Some(smaller) = skip_without(&fewer) {
            (fewest, skips) = (fewer, smaller);
        }
    }
    let named = |wanted: CredentialKind| -> Vec<String> {
        let of_kind = fewest.iter().filter(|(kind, _)| *kind == wanted);
        of_kind.map(|(_, name)| name.to_string()).collect()
    };
    let (secrets, variables) = (named(CredentialKind::Secret), named(CredentialKind::Variable));
    let named = |skip| Skip { secrets: secrets.clone(), variables: variables.clone(), ..skip };
    (!secrets.is_empty()).then(|| skips.into_iter().map(named).collect())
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

        let in_job = tests().any(|test| *test.owner == *job.key);
        in_job || job.steps.iter().any(in_step)
    })
}

/// Whether the main work, or its setup, gets the credential.
fn is_used(
    trace: &Trace,
    main: &[WorkItem],
    name: &Name,
    environment: &Option<Environment>,
) -> bool {
    let origin = Origin::Credential(name.clone());

    let only_notifies = main.iter().all(|item| item.role == Role::Side);
    if (is_side_name(&name.1) && !only_notifies) || is_boilerplate(name) {
        return false;
    }
    let main_steps: HashSet<&String> =
        main.iter().filter_map(|item| Some(&item.step?.key)).collect();
    let is_among_few = |held: &Origins| {
        let providers = held.credentials().filter(|(_, name)| name.ends_with("_API_KEY")).count();
        held.has(&origin) && held.credentials().count() <= MANY && providers <= MANY_PROVIDERS
    };
    // A step with `continue-on-error` is optional, unless no other step produces anything.
    let makers: HashSet<&String> =
        main.iter().filter(|p| p.produces()).filter_map(|item| Some(&item.step?.key)).collect();
    let mut jobs = trace.jobs.iter().filter(|job| counts(job, environment));
    jobs.any(|job| {
        let uses = |step: &StepRun| {
            let is_main = main_steps.contains(&step.key);
            let may_fail = job.continues_on_error || step.continues_on_error.is_some();
            let named = step
                .calls()
                .iter()
                .filter(|call| step_role::of_call(call) != Role::Side || only_notifies);
            let is_named = named.flat_map(|call| &call.words).any(|word| word.origins.has(&origin));
            let is_handed = is_among_few(&step.received) || (is_main && is_among_few(&job.ambient));
            (is_main || step_role::of_step(step) != Role::Side)
                && (is_named || (is_handed && (is_main || step_role::of_step(step) == Role::Setup)))
                && step.gate.healthy() != Truth::No
                && (!may_fail || (makers.len() == 1 && makers.contains(&step.key)))
                && !is_switched(&step.gate.origins, step.gate.truth)
        };
        let is_handed = is_among_few(&job.handed) && !job.continues_on_error;
        !step_role::is_side_job(job) && (is_handed || job.steps.iter().any(uses))
    })
}
