//! Tells a workflow's main work from what only prepares for it or reports on it.

use super::needs::{self, Kind};
use super::run::{JobRun, StepRun};
use super::shell::Call;
use super::syntax::{Step, Text};
use super::{git, names, watchdog};

/// From least to most important.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Prints, moves files about, or looks at something.
    Plumbing,
    /// Installs, logs in or restores.
    Setup,
    /// Notifies, reports coverage or keeps a copy.
    Side,
    Work,
    /// Hands the result over: a push, a pull request, a release, a deployment.
    Publish,
}

const PLUMBING: &str = "\
    . [ awk base64 basename bc cat chmod chown cmp column comm command cp cut date df diff dirname \
    du echo env expr file find free grep gunzip gzip hash head hostname id jq kill ln ls lscpu \
    md5sum mkdir mktemp mv nproc paste pkill printenv printf ps pwd readlink realpath rg rm rmdir \
    sed seq sha1sum sha256sum shasum sleep sort source stat tail tar tee touch tr tree type ulimit \
    umask uname uniq unzip wc which whoami xargs yq zip eval let egrep fold nl xxd uuidgen";
const INSTALLERS: &str = "\
    add-apt-repository apk apt apt-get brew choco corepack dnf dpkg gpg nvm pyenv rustup snap \
    ssh-add ssh-agent ssh-keygen ssh-keyscan sysctl systemctl update-alternatives yum corepack";
const PACKAGE_MANAGERS: &str = "\
    bun bundle cargo composer conda deno gem go mamba mise npm pip pip3 pipenv pipx playwright \
    pnpm poetry python python3 uv yarn npx dotnet pdm flutter dart mix";
const SETUP_VERBS: &str = "install ci i add sync restore venv download get deps.get";
const LOGIN_VERBS: &str = "login logout auth configure config --version version whoami";
/// In an action's name.
const SETUP_WORDS: &str = "\
    setup install installer checkout cache toolchain login auth authenticate credentials token \
    harden download agent gpg disk space filter changed metadata buildx qemu mise secrets \
    tailscale dotenv date time cachix";
/// Places that a notice goes to.
const CHANNELS: &str = "\
    slack discord telegram teams msteams mattermost ntfy pushover gotify dingtalk feishu lark wecom \
    zulip pagerduty opsgenie gchat bark pushplus serverchan smtp mail email tg";
const NOTICES: &str = "webhook notify notification notifications notifier alert alerts announce heartbeat \
    healthcheck healthchecks keepalive cronitor";
const REPORTS: &str = "codecov coveralls codacy codeclimate sonar sonarcloud sonarqube sentry \
    datadog telemetry buildkite trunk cachix sccache turbo develocity indexnow badge badges snyk fossa \
    gitguardian ggshield";
/// First words of a step that sets something up.
const SETUP_STEPS: &str = "install setup set configure login log authenticate";
/// How scripts that are not followed fail on purpose.
const FAILING_WORDS: &[&str] =
    &["setFailed", "throw ", "exit 1", "exit(1)", "Write-Error", "raise "];
const NOTICE_HOSTS: &[&str] =
    &["hooks.slack.", "discord.com/api", "api.telegram.", "ntfy.sh", "hc-ping."];

pub fn listed(list: &str, word: &str) -> bool {
    // The search for a substring is far quicker, and rules out most words.
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

pub fn has_word(name: &str, lists: &[&str]) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.any(|word| lists.iter().any(|list| listed(list, word)))
}

/// The name of a step, job, action or secret that is there to tell someone, or to add a report.
pub fn is_side_name(name: &str) -> bool {
    has_word(name, &[CHANNELS, NOTICES, REPORTS])
}

/// A word that names a chat or a reporting service.
pub fn is_product(word: &str) -> bool {
    listed(CHANNELS, word) || listed(REPORTS, word)
}

pub fn of_call(call: &Call) -> Role {
    *call.role.get_or_init(|| by_program(call))
}

fn by_program(call: &Call) -> Role {
    let program = call.program();
    let arguments = call.words.iter().skip(1).map(|word| &*word.text);
    let mut verbs = arguments.filter(|word| !word.starts_with('-') || *word == "--version").take(2);
    if let Some(git) = git::Command::of(call) {
        return match git.verb {
            "push" => Role::Publish,
            "add" | "commit" | "merge" | "rebase" | "cherry-pick" => Role::Work,
            _ => Role::Plumbing,
        };
    }
    match needs::of_call(call).map(|need| need.kind) {
        _ if call.words.is_empty() || listed(PLUMBING, program) => Role::Plumbing,
        _ if watchdog::of_call(call) == Some("prove") => Role::Plumbing,
        Some(Kind::Comment) => Role::Side,
        Some(Kind::Other) => Role::Work,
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

/// What a step's own text says of it, in any scenario.
#[derive(Debug, Clone, Copy)]
pub struct Hints {
    action: Option<Role>,
    /// The start of its name says what it is. `None` where it has no name.
    verb: Option<Role>,
    has_side_name: bool,
    /// It is written to fail in some case, which is all that is known of one that is not followed.
    pub can_fail: bool,
}

pub fn hints(step: &Step) -> Hints {
    *step.hints.get_or_init(|| {
        let name = step.name.as_ref().map_or("", |name| &name.value);
        let by_verb = |first: &String| match first {
            _ if has_main_verb(first) => Role::Work,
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
    let role = match &run.calls {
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

/// "Fetch Slack messages" is work, whatever it names.
fn has_main_verb(first: &str) -> bool {
    listed("run fetch generate build sync scrape collect export check test process update", first)
}

fn of_action(step: &Step, action: &str) -> Role {
    let name = action.split_once('/').map_or(action, |(_, name)| name);
    match needs::of_step(step).map(|need| need.kind) {
        Some(Kind::Comment | Kind::Artifact) => Role::Side,
        Some(Kind::Other) => Role::Work,
        Some(_) => Role::Publish,
        None if has_word(name, &[SETUP_WORDS]) || action.ends_with("/configure-pages") => {
            Role::Setup
        }
        None if is_side_name(action) => Role::Side,
        None => Role::Work,
    }
}

/// A job that only tells someone how the others went.
pub fn is_side_job(run: &JobRun) -> bool {
    let name = run.job.name.as_ref().map_or("", |name| &name.value);
    let is_named = is_side_name(name) || is_side_name(&run.job.id.value);
    run.gate.on_failure || (is_named && !run.job.needs.is_empty())
}

/// The most important thing that the job does.
pub fn of_job(run: &JobRun) -> Role {
    let reached = run.steps.iter().map(|step| step.role);
    let own = if run.job.uses.is_some() { Some(Role::Work) } else { reached.max() };
    let own = own.unwrap_or(Role::Plumbing);
    if is_side_job(run) { own.min(Role::Side) } else { own }
}
