//! The role of each command, step and job: main work, or only setup or reporting.
//!
//! `by_program` and `by_content` go by what is run, so no renaming changes their answer. The `of_`
//! functions also take hints from the names of steps, jobs and secrets.

use super::files_written;
use super::git::GitCommand;
use super::known_actions::{self, WriteKind};
use super::vocabulary::{
    INSTALLERS, PACKAGE_MANAGERS, PLUMBING, SERVICES, SETUP, SETUP_ACTIONS, WORKING, first_word,
    has_word, is_side_name, listed,
};
use super::watchdog;
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Truth, Value};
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

pub fn by_program(call: &Call) -> Role {
    call.role.get(|| of_program(call))
}

/// A request to an address from a secret such as `SLACK_WEBHOOK` is a notice.
pub fn of_call(call: &Call) -> Role {
    let mut secrets = call.words.iter().flat_map(|word| word.origins.credentials());
    match by_program(call) {
        Role::Work if is_request(call) && secrets.any(|(_, name)| is_side_name(name)) => Role::Side,
        role => role,
    }
}

pub fn is_request(call: &Call) -> bool {
    matches!(call.program(), "curl" | "wget")
}

pub fn sends_data(call: &Call) -> bool {
    let has_data = call.words.iter().any(|word| word.text.starts_with("--data"));
    is_request(call) && (has_data || call.has(&["-d", "-F", "--json"]))
}

pub fn has_form_file(call: &Call) -> bool {
    let mut pairs = call.words.iter().zip(call.words.iter().skip(1));
    let is_form = |flag: &str| flag == "--form" || (flag.starts_with('-') && flag.ends_with('F'));
    pairs.any(|(flag, field)| is_form(&flag.text) && field.text.contains("=@"))
}

fn of_program(call: &Call) -> Role {
    let program = call.program();
    let arguments = call.words.iter().skip(1).map(|word| &*word.text);
    let verbs = arguments.filter(|word| !word.starts_with('-') || *word == "--version").take(2);
    if let Some(git) = GitCommand::of(call) {
        return match git.verb {
            "push" => Role::Publish,
            "add" | "commit" | "merge" | "rebase" | "cherry-pick" => Role::Work,
            _ => Role::Plumbing,
        };
    }
    if call.words.is_empty() || listed(PLUMBING, program) {
        return Role::Plumbing;
    }
    let files = || verbs.clone().filter_map(|path| path.rsplit('/').next()).chain([program]);
    let sets_up = |file: &str| file.ends_with(".sh") && listed(SETUP, &first_word(file));
    match known_actions::of_call(call).map(|known| known.kind) {
        _ if watchdog::of_call(call) == Some("prove") => Role::Plumbing,
        Some(WriteKind::Comment) => Role::Side,
        Some(WriteKind::Other) => Role::Work,
        Some(_) => Role::Publish,
        None if is_upload(call) => Role::Publish,
        None if is_request(call) => of_request(call),
        None if listed(INSTALLERS, program) && !call.word(0).starts_with("./") => Role::Setup,
        None if files().any(sets_up) => Role::Setup,
        None if verbs.clone().any(|verb| listed(SETUP, verb)) => Role::Setup,
        None if listed(PACKAGE_MANAGERS, program) && is_install(call, verbs.clone()) => Role::Setup,
        None if matches!(program, "sh" | "bash") && call.words.len() == 1 => Role::Setup,
        None if listed(SERVICES, program.trim_end_matches("-cli")) => Role::Side,
        None if files().any(|file| file.starts_with("notif")) => Role::Side,
        None => Role::Work,
    }
}

fn is_install<'a>(call: &Call, mut verbs: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_manager = |word: &str| listed(PACKAGE_MANAGERS, word);
    let runs_script = matches!(call.word(1), "run" | "run-script" | "exec")
        || (call.program().starts_with("python") && call.word(1) != "-m");
    let is_bare_yarn =
        call.program() == "yarn" && call.words.iter().skip(1).all(|w| w.text.starts_with('-'));
    // These also run the project's own modules and scripts, which may have any name.
    let known = match call.program() {
        "python" | "python3" | "npx" if !verbs.clone().take(1).any(is_manager) => "venv",
        "npm" | "yarn" | "pnpm" | "bun" => "ci i add",
        _ => "ci i add sync restore venv download get deps.get",
    };
    is_bare_yarn || (!runs_script && verbs.any(|verb| listed(known, verb)))
}

/// A copy to another machine, or to a bucket.
pub fn is_upload(call: &Call) -> bool {
    let is_remote = |word: &str| word.contains(':') && !word.starts_with('-');
    match call.program() {
        "rsync" | "scp" => call.words.last().is_some_and(|target| is_remote(&target.text)),
        "aws" | "gsutil" | "gcloud" | "rclone" | "s3cmd" => {
            let is_copy = |word: &str| listed("cp copy copyto sync rsync put", word);
            let words = call.words.iter().map(|word| &*word.text);
            let mut operands = words.skip_while(|word| !is_copy(word)).skip(1);
            operands.find(|word| !word.starts_with('-')).is_some_and(|from| !is_remote(from))
                && operands.any(is_remote)
        }
        "curl" => call.has(&["-T", "--upload-file"]),
        _ => false,
    }
}

fn of_request(call: &Call) -> Role {
    let has =
        |marks: &[&str]| call.words.iter().any(|w| marks.iter().any(|mark| w.text.contains(mark)));
    let is_local = |word: &Value| {
        let host = word.text.trim_start_matches("http://").trim_start_matches("https://");
        host.starts_with("localhost") || host.starts_with("127.0.0.1")
    };
    let works = call.captured
        || files_written::target(call).is_some_and(|file| &*file.text != "/dev/null")
        || has(&["--data", "POST"])
        || call.has(&["-d", "-x", "--proxy"]);
    let waits_for_server = call.is_retried && call.words.iter().any(is_local) && !works;
    if has(&["hooks.slack.", "discord.com/api", "api.telegram.", "ntfy.sh", "hc-ping."]) {
        Role::Side
    } else if matches!(call.reader(), Some("sh" | "bash" | "tar" | "gpg"))
        || waits_for_server
        || has(&["/releases/download/", "/releases/latest/download/"])
        || (call.piped_to.is_some() && has(&[".gpg"]))
    {
        Role::Setup
    } else {
        Role::Work
    }
}

/// What a step's text says about its role. This is the same in every scenario.
#[derive(Debug, Clone, Copy)]
struct Hints {
    action: Option<Role>,
    /// The role that its name suggests. `None` if it has no name.
    named: Option<Role>,
}

fn hints(step: &Step) -> Hints {
    step.hints.get(|| {
        let by_name = |name: &Text| match first_word(&name.value) {
            verb if listed(WORKING, &verb) => Role::Work,
            _ if is_side_name(&name.value) => Role::Side,
            verb if listed(SETUP, &verb) => Role::Setup,
            _ => Role::Work,
        };
        Hints {
            action: step.action_name().map(|action| of_action(step, &action)),
            named: step.name.as_deref().map(by_name),
        }
    })
}

pub fn by_content(run: &StepRun) -> Role {
    run.role.get(|| {
        let role = match &run.calls {
            _ if run.gate.truth == Truth::No => Role::Plumbing,
            Some(calls) => calls.iter().map(by_program).max().unwrap_or(Role::Plumbing),
            None if run.step.uses.is_some() && watchdog::runs(run, &["prove"]) => Role::Plumbing,
            None => hints(run.step).action.unwrap_or(Role::Work),
        };
        let is_inner = !std::ptr::eq(run.step, run.outer);
        let sets_up = |action: String| has_word(&action, &[SETUP, "cache disk"]);
        match role {
            Role::Work if is_inner && run.outer.action_name().is_some_and(sets_up) => Role::Setup,
            role if run.gate.on_failure => role.min(Role::Side),
            role => role,
        }
    })
}

pub fn of_step(run: &StepRun) -> Role {
    match by_content(run) {
        Role::Work if run.calls().iter().map(of_call).max() == Some(Role::Side) => Role::Side,
        Role::Work => hints(run.outer).named.or(hints(run.step).named).unwrap_or(Role::Work),
        role => role,
    }
}

/// Whether the step sends a message, or writes an issue or a comment.
pub fn tells_people(run: &StepRun) -> bool {
    let tells = |kind: WriteKind| matches!(kind, WriteKind::Issue | WriteKind::Comment);
    let by_command = |call: &Call| {
        sends_data(call) || known_actions::of_call(call).is_some_and(|known| tells(known.kind))
    };
    known_actions::of_step(run.step).is_some_and(|known| tells(known.kind))
        || run.step.action_name().is_some_and(|action| has_word(&action, &[SERVICES]))
        || run.calls().iter().any(by_command)
}

fn of_action(step: &Step, action: &str) -> Role {
    let name = action.split_once('/').map_or(action, |(_, name)| name);
    let helpers =
        ["configure-pages", "ssh-agent", "current-time", "current-date", "get-time", "get-date"];
    let helps = helpers.iter().any(|helper| name.contains(helper));
    match known_actions::of_step(step).map(|known| known.kind) {
        Some(WriteKind::Comment | WriteKind::Artifact) => Role::Side,
        Some(WriteKind::Other) => Role::Work,
        Some(_) => Role::Publish,
        None if has_word(name, &[SETUP_ACTIONS]) || helps => Role::Setup,
        None if has_word(action, &[SERVICES]) => Role::Side,
        None => Role::Work,
    }
}

/// Whether the job only reports the result of other jobs.
pub fn is_side_job(run: &JobRun) -> bool {
    let name = run.job.name.as_ref().map_or("", |name| &name.value);
    let is_named = is_side_name(name) || is_side_name(&run.job.id.value);
    run.gate.on_failure || (is_named && !run.job.needs.is_empty())
}
