//! The role of each command, step and job: main work, or only setup or reporting.

use super::git::GitCommand;
use super::known_actions::{self, WriteKind};
use super::vocabulary::{
    FAILING_WORDS, INSTALLERS, LOGIN_VERBS, NOTICE_HOSTS, PACKAGE_MANAGERS, PLUMBING, SETUP_STEPS,
    SETUP_VERBS, SETUP_WORDS, WORK_STEPS, has_word, is_side_name, listed,
};
use super::{names, watchdog};
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Truth;
use crate::workflow::syntax::{Step, Text};

/// From least to most important.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Prints, moves files, or looks something up.
    Plumbing,
    /// Installs, logs in or restores.
    Setup,
    /// Notifies, reports coverage or keeps a copy.
    Side,
    Work,
    /// Delivers the result: a push, a pull request, a release, a deployment.
    Publish,
}

pub fn of_call(call: &Call) -> Role {
    call.role.get(|| by_program(call))
}

fn by_program(call: &Call) -> Role {
    let program = call.program();
    let arguments = call.words.iter().skip(1).map(|word| &*word.text);
    let mut verbs = arguments.filter(|word| !word.starts_with('-') || *word == "--version").take(2);
    if let Some(git) = GitCommand::of(call) {
        return match git.verb {
            "push" => Role::Publish,
            "add" | "commit" | "merge" | "rebase" | "cherry-pick" => Role::Work,
            _ => Role::Plumbing,
        };
    }
    match known_actions::of_call(call).map(|known| known.kind) {
        _ if call.words.is_empty() || listed(PLUMBING, program) => Role::Plumbing,
        _ if watchdog::of_call(call) == Some("prove") => Role::Plumbing,
        Some(WriteKind::Comment) => Role::Side,
        Some(WriteKind::Other) => Role::Work,
        Some(_) => Role::Publish,
        None if listed(INSTALLERS, program) => Role::Setup,
        None if verbs.clone().any(|verb| listed(LOGIN_VERBS, verb)) => Role::Setup,
        None if listed(PACKAGE_MANAGERS, program) && is_install(call, &mut verbs) => Role::Setup,
        None if matches!(program, "curl" | "wget") => of_request(call),
        None if matches!(program, "sh" | "bash") && call.words.len() == 1 => Role::Setup,
        None if is_side_name(program) => Role::Side,
        None => Role::Work,
    }
}

fn is_install<'a>(call: &Call, verbs: &mut impl Iterator<Item = &'a str>) -> bool {
    let runs_script = matches!(call.word(1), "run" | "run-script" | "exec")
        || (call.program().starts_with("python") && call.word(1) != "-m");
    let is_bare_yarn =
        call.program() == "yarn" && call.words.iter().skip(1).all(|w| w.text.starts_with('-'));
    is_bare_yarn || (!runs_script && verbs.any(|verb| listed(SETUP_VERBS, verb)))
}

fn of_request(call: &Call) -> Role {
    let mut names = call.words.iter().flat_map(|word| word.origins.credentials());
    let has =
        |marks: &[&str]| call.words.iter().any(|w| marks.iter().any(|mark| w.text.contains(mark)));
    if names.any(|(_, name)| is_side_name(name)) || has(NOTICE_HOSTS) {
        Role::Side
    } else if matches!(call.piped_to.as_deref(), Some("sh" | "bash" | "tar" | "gpg"))
        || has(&["/releases/download/", "/releases/latest/download/"])
    {
        Role::Setup
    } else {
        Role::Work
    }
}

/// What a step's text says about its role. This is the same in every scenario.
#[derive(Debug, Clone, Copy)]
pub struct Hints {
    action: Option<Role>,
    /// The role that the first word of its name suggests. `None` if it has no name.
    verb: Option<Role>,
    has_side_name: bool,
    /// Its text has a way to fail on purpose.
    pub can_fail: bool,
}

pub fn hints(step: &Step) -> Hints {
    step.hints.get(|| {
        let name = step.name.as_ref().map_or("", |name| &name.value);
        let by_verb = |first: &String| match first {
            _ if listed(WORK_STEPS, first) => Role::Work,
            _ if listed(SETUP_STEPS, first) => Role::Setup,
            _ => Role::Plumbing,
        };
        let fails = |text: &Text| FAILING_WORDS.iter().any(|word| text.value.contains(word));
        Hints {
            action: step.action_name().map(|action| of_action(step, &action)),
            verb: names::words(name).first().map(by_verb),
            has_side_name: is_side_name(name),
            can_fail: step.texts().any(|text| fails(text)),
        }
    })
}

pub fn of_step(run: &StepRun) -> Role {
    run.role.get(|| by_content_and_name(run))
}

fn by_content_and_name(run: &StepRun) -> Role {
    let role = match &run.calls {
        _ if run.gate.truth == Truth::No => Role::Plumbing,
        Some(calls) => calls.iter().map(of_call).max().unwrap_or(Role::Plumbing),
        None if run.step.uses.is_some() && watchdog::runs(run, &["prove"]) => Role::Plumbing,
        None => hints(run.step).action.unwrap_or(Role::Work),
    };
    match role {
        Role::Work | Role::Publish if run.gate.on_failure => Role::Side,
        Role::Work => {
            let (outer, own) = (hints(run.outer), hints(run.step));
            match outer.verb.or(own.verb) {
                Some(Role::Work) => Role::Work,
                _ if outer.has_side_name || own.has_side_name => Role::Side,
                Some(Role::Setup) => Role::Setup,
                _ => Role::Work,
            }
        }
        role => role,
    }
}

fn of_action(step: &Step, action: &str) -> Role {
    let name = action.split_once('/').map_or(action, |(_, name)| name);
    match known_actions::of_step(step).map(|known| known.kind) {
        Some(WriteKind::Comment | WriteKind::Artifact) => Role::Side,
        Some(WriteKind::Other) => Role::Work,
        Some(_) => Role::Publish,
        None if has_word(name, &[SETUP_WORDS]) || action.ends_with("/configure-pages") => {
            Role::Setup
        }
        None if is_side_name(action) => Role::Side,
        None => Role::Work,
    }
}

/// Whether the job only reports the result of other jobs.
pub fn is_side_job(run: &JobRun) -> bool {
    let name = run.job.name.as_ref().map_or("", |name| &name.value);
    let is_named = is_side_name(name) || is_side_name(&run.job.id.value);
    run.gate.on_failure || (is_named && !run.job.needs.is_empty())
}

/// The most important thing that the job does.
pub fn of_job(run: &JobRun) -> Role {
    let reached = run.steps.iter().map(of_step);
    let own = if run.job.uses.is_some() { Some(Role::Work) } else { reached.max() };
    let own = own.unwrap_or(Role::Plumbing);
    if is_side_job(run) { own.min(Role::Side) } else { own }
}
