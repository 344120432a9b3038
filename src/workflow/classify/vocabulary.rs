//! The words that give a command or a name its role. A list is lower-case words with spaces between them.
//!
//! The first lists describe programs and actions, and may decide whether something is reported. The
//! last four are English, for the names that people give to workflows, steps and secrets. In the
//! audit those only choose between `broken` and a warning.

/// Programs that print, move files or look something up.
pub const PLUMBING: &str = "\
    . [ awk base64 basename bc cat chmod chown cmp column comm command cp cut date df diff dirname \
    du echo env expr file find free grep gunzip gzip hash head hostname id jq kill ln ls lscpu \
    md5sum mkdir mktemp mv nproc paste pkill printenv printf ps pwd readlink realpath rg rm rmdir \
    sed seq sha1sum sha256sum shasum sleep sort source stat tail tar tee touch tr tree type ulimit \
    umask uname uniq unzip wc which whoami xargs yq zip eval egrep fold nl xxd uuidgen getopts \
    nc ping pg_isready dig nslookup";

pub const INSTALLERS: &str = "\
    add-apt-repository apk apt apt-get brew choco corepack dnf dpkg gpg nvm pyenv rustup snap \
    security ssh-add ssh-agent ssh-keygen ssh-keyscan sysctl systemctl update-alternatives yum";

pub const PACKAGE_MANAGERS: &str = "\
    bun bundle cargo composer conda deno gem go mamba mise npm pip pip3 pipenv pipx playwright \
    pnpm poetry python python3 uv yarn npx dotnet pdm flutter dart mix spacy";

/// Subcommands of any program, and first words of a script's name, that set something up.
pub const SETUP: &str =
    "install setup configure config login logout auth authenticate version --version whoami";

/// In the name of an action that sets something up.
pub const SETUP_ACTIONS: &str = "\
    setup install installer checkout cache toolchain login auth authenticate credentials token \
    harden download gpg disk space filter changed metadata buildx qemu mise secrets \
    tailscale dotenv cachix";

/// In a command or an action that tidies up or lists problems, and so makes no result.
pub const CHORES: &str = "\
    clean cleanup prune rm rmz delete remove stop down kill logs ls ps cache label outdated audit \
    fmt bandit safety pylint flake8 eslint mypy vulture radon prettier isort hadolint \
    ruff shellcheck yamllint uninstall";

/// In a command or an action that tests or lints. Such a step prints errors on purpose.
pub const TEST_PROGRAMS: &str = "\
    test tests pytest unittest jest vitest mocha tox nox rspec phpunit ctest nextest e2e cypress \
    coverage lint linter clippy eslint flake8 ruff mypy lychee fuzz";

/// In a command that makes ready what a later one runs.
pub const BUILDS: &str = "build compile tsc make cmake check validate init migrate prepare login";

/// In a command that hands a result over.
pub const UPLOADS: &str = "upload publish deploy";

/// Services that get a notice or a report about the work.
pub const SERVICES: &str = "\
    slack discord telegram teams msteams mattermost ntfy pushover gotify dingtalk feishu lark \
    irc zulip pagerduty opsgenie mail email smtp notify webhook healthchecks keepalive cronitor \
    codecov coveralls codacy codeclimate sentry datadog telemetry sccache badge badges";

/// In the name of something that is done on the side, as `SERVICES` are.
const ASIDE: &str = "\
    notification notifications notifier alert alerts announce heartbeat healthcheck optional \
    effort tg bark pushplus serverchan wecom sonar sonarcloud sonarqube snyk turbo indexnow";

/// First words of a step that does work, whatever follows: "Fetch Slack messages" is no notice.
pub const WORKING: &str = "run fetch generate build sync scrape collect export check test update";

/// First words of a step that prepares for another, as `SETUP` are.
pub const PREPARING: &str = "\
    build compile generate prepare restore start wait plan validate determine detect resolve";

/// In the name of a step that tests or lints.
pub const TEST_NAMES: &str = "test tests e2e lint";

pub fn listed(list: &str, word: &str) -> bool {
    // The search for a substring is far quicker, and rules out most words.
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

pub fn has_word(name: &str, lists: &[&str]) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.any(|word| lists.iter().any(|list| listed(list, word)))
}

/// In lower case. "Set up" and "log in" count as one word.
pub fn first_word(name: &str) -> String {
    let name = name.to_lowercase().replace("set up", "setup").replace("log in", "login");
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.find(|word| !word.is_empty()).unwrap_or_default().to_owned()
}

/// Whether the name of a step, job or secret suggests a notice or an extra.
pub fn is_side_name(name: &str) -> bool {
    has_word(name, &[SERVICES, ASIDE])
}
