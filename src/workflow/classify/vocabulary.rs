//! The word lists that tell what a step, a command or a secret is for.
//!
//! A list is one string of lower-case words with spaces between them.

pub const PLUMBING: &str = "\
    . [ awk base64 basename bc cat chmod chown cmp column comm command cp cut date df diff dirname \
    du echo env expr file find free grep gunzip gzip hash head hostname id jq kill ln ls lscpu \
    md5sum mkdir mktemp mv nproc paste pkill printenv printf ps pwd readlink realpath rg rm rmdir \
    sed seq sha1sum sha256sum shasum sleep sort source stat tail tar tee touch tr tree type ulimit \
    umask uname uniq unzip wc which whoami xargs yq zip eval let egrep fold nl xxd uuidgen";

pub const INSTALLERS: &str = "\
    add-apt-repository apk apt apt-get brew choco corepack dnf dpkg gpg nvm pyenv rustup snap \
    ssh-add ssh-agent ssh-keygen ssh-keyscan sysctl systemctl update-alternatives yum corepack";

pub const PACKAGE_MANAGERS: &str = "\
    bun bundle cargo composer conda deno gem go mamba mise npm pip pip3 pipenv pipx playwright \
    pnpm poetry python python3 uv yarn npx dotnet pdm flutter dart mix";

pub const SETUP_VERBS: &str = "install ci i add sync restore venv download get deps.get";

pub const LOGIN_VERBS: &str = "login logout auth configure config --version version whoami";

/// In an action's name.
pub const SETUP_WORDS: &str = "\
    setup install installer checkout cache toolchain login auth authenticate credentials token \
    harden download agent gpg disk space filter changed metadata buildx qemu mise secrets \
    tailscale dotenv date time cachix";

/// Places that a notice goes to.
pub const CHANNELS: &str = "\
    slack discord telegram teams msteams mattermost ntfy pushover gotify dingtalk feishu lark wecom \
    zulip pagerduty opsgenie gchat bark pushplus serverchan smtp mail email tg";

pub const NOTICES: &str = "webhook notify notification notifications notifier alert alerts announce heartbeat \
    healthcheck healthchecks keepalive cronitor";

pub const REPORTS: &str = "codecov coveralls codacy codeclimate sonar sonarcloud sonarqube sentry \
    datadog telemetry buildkite trunk cachix sccache turbo develocity indexnow badge badges snyk fossa \
    gitguardian ggshield";

/// In the name of an action that logs in or makes a token.
pub const LOGIN_WORDS: &str = "token login auth credentials";

/// First words of a step that does work, whatever follows: "Fetch Slack messages" is no notice.
pub const WORK_STEPS: &str =
    "run fetch generate build sync scrape collect export check test process update";

/// First words of a step that sets something up.
pub const SETUP_STEPS: &str = "install setup set configure login log authenticate";

/// Signs that a script fails on purpose. Used for scripts that cannot be followed.
pub const FAILING_WORDS: &[&str] =
    &["setFailed", "throw ", "exit 1", "exit(1)", "Write-Error", "raise "];

pub const NOTICE_HOSTS: &[&str] =
    &["hooks.slack.", "discord.com/api", "api.telegram.", "ntfy.sh", "hc-ping."];

/// First words of a step that prepares the work, or reports on it.
pub const SUPPORTING: &str = "\
    assert cache calculate clean cleanup compile compute detect determine display download ensure \
    extract find format get init initialize list load parse preflight prepare print read resolve \
    restore select show start stop summarise summarize summary tear teardown validate wait";

/// In the name of a step that may be skipped on purpose.
pub const OPTIONAL: &str = "optional optionally effort opt";

/// In the name of a step that only reports a skip.
pub const SKIP_NOTES: &str =
    "skip skipped skipping notice warn warning missing unconfigured unavailable";

/// First words of a step that sends the result somewhere.
pub const SENDING: &str = "backup deploy mirror post publish push release send submit sync upload";

pub const COPYING: &str = "copy mirror push sync upload";

/// First words of a step that builds what the tests need.
pub const BUILDING: &str = "build generate migrate seed";

/// First words of a step that leaves a note.
pub const NOTING: &str = "emit mark note record report write";

pub const TESTING: &str = "test tests pytest jest vitest e2e bench benchmark benchmarks lint scan audit \
    smoke canary eval evals";

/// In the title of a workflow whose result is a message.
pub const MESSAGE_TITLES: &str = "digest reminder reminders remind newsletter briefing announce";

/// In the title of a workflow whose result is a message, if its other steps only look things up.
pub const NOTICE_TITLES: &str =
    "notify notification notifications notifier alert alerts report summary";

/// Words that say nothing of what a workflow is for.
pub const FILLER: &str = "a an and the to of for on in if with from run yml yaml ci job daily nightly \
    weekly monthly hourly scheduled schedule cron auto api key token secret url id github gh";

pub fn listed(list: &str, word: &str) -> bool {
    // The search for a substring is far quicker, and rules out most words.
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

pub fn has_word(name: &str, lists: &[&str]) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.any(|word| lists.iter().any(|list| listed(list, word)))
}

/// Whether the name of a step, job, action or secret suggests a notice or an extra report.
pub fn is_side_name(name: &str) -> bool {
    has_word(name, &[CHANNELS, NOTICES, REPORTS])
}

/// A word that names a chat or a reporting service.
pub fn is_product(word: &str) -> bool {
    listed(CHANNELS, word) || listed(REPORTS, word)
}
