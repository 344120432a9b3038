//! Starts the real binary, cut off from the machine's environment and from the network.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::github::{GitHub, Token};
use super::outcome::Outcome;
use super::repo::isolated;
use super::time::{IntoTime, NOW, Time, stamp, time};

pub const BINARY: &str = env!("CARGO_BIN_EXE_freshdog");

/// A run in `folder`, with arguments split at spaces. It is `--offline` unless given a fake.
pub fn freshdog(folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> Freshdog {
    let run = Freshdog {
        folder: folder.as_ref().to_owned(),
        arguments: arguments.split_whitespace().map(str::to_owned).collect(),
        environment: BTreeMap::new(),
        github: None,
        now: None,
        has_real_clock: false,
        home: TempDir::with_prefix("freshdog-home-").unwrap(),
    };
    run.env("FRESHDOG_SKIP_WAITS", "1")
}

#[must_use = "finish with `run` or `json`"]
pub struct Freshdog {
    folder: PathBuf,
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
    github: Option<GitHub>,
    now: Option<Time>,
    has_real_clock: bool,
    home: TempDir,
}

impl Freshdog {
    /// One argument, which may hold spaces.
    pub fn arg(mut self, argument: impl Into<String>) -> Freshdog {
        self.arguments.push(argument.into());
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Freshdog {
        self.environment.insert(name.to_owned(), value.into());
        self
    }

    pub fn without_env(mut self, name: &str) -> Freshdog {
        self.environment.remove(name);
        self
    }

    /// Sets `--now` and the fake's clock. The default is the fake's clock, else [`NOW`].
    pub fn now(self, at: impl IntoTime) -> Freshdog {
        Freshdog { now: Some(at.into_time()), ..self }
    }

    /// Goes online, to the fake's first repository, with the default token.
    pub fn github(self, github: &GitHub) -> Freshdog {
        Freshdog { github: Some(github.clone()), ..self }
            .env("GITHUB_API_URL", github.url())
            .env("GITHUB_GRAPHQL_URL", github.graphql_url())
            .env("GITHUB_REPOSITORY", github.home_name())
            .token(Token::Default)
    }

    /// Goes online with no repository on GitHub, as for a `url` output on a [`super::Web`].
    pub fn online(self) -> Freshdog {
        self.github(&GitHub::new()).without_env("GITHUB_REPOSITORY").token(Token::Anonymous)
    }

    /// Call this after [`Freshdog::github`].
    pub fn token(self, token: Token) -> Freshdog {
        match token {
            Token::Anonymous => self.without_env("GITHUB_TOKEN"),
            token => self.env("GITHUB_TOKEN", token.value()),
        }
    }

    /// Leaves `--now` out, for the one thing that it switches off.
    pub fn with_real_clock(self) -> Freshdog {
        Freshdog { has_real_clock: true, ..self }
    }

    pub fn settings_token(self) -> Freshdog {
        self.env("FRESHDOG_SETTINGS_TOKEN", Token::Settings.value())
    }

    pub fn present(self, lines: &str) -> Freshdog {
        self.env("FRESHDOG_PRESENT", lines)
    }

    /// As a scheduled run of `workflow` on `main`. Call this after [`Freshdog::github`].
    pub fn in_actions(self, workflow: &str) -> Freshdog {
        let repo = self.environment.get("GITHUB_REPOSITORY").map_or("acme/site", String::as_str);
        let reference = format!("{repo}/.github/workflows/{workflow}@refs/heads/main");
        self.env("GITHUB_ACTIONS", "true")
            .env("GITHUB_EVENT_NAME", "schedule")
            .env("GITHUB_REF", "refs/heads/main")
            .env("GITHUB_RUN_ID", "1")
            .env("GITHUB_WORKFLOW_REF", reference)
    }

    /// Gives up on a request quickly, for tests in which one hangs.
    pub fn impatient(self) -> Freshdog {
        self.env("FRESHDOG_REQUEST_TIMEOUT", "200ms")
    }

    /// Runs with `--format json`.
    pub fn json(mut self) -> Outcome {
        self.add_flags(&["--format", "json"]);
        self.run()
    }

    pub fn run(mut self) -> Outcome {
        let output = self.command().output().expect("the binary starts");
        Outcome::new(format!("freshdog {}", self.arguments.join(" ")), &output)
    }

    /// The command, for a test that handles the process itself. Call it once, and keep `self` alive.
    pub fn command(&mut self) -> Command {
        let now = self.now.or(self.github.as_ref().map(GitHub::now)).unwrap_or(time(NOW));
        if !self.has_real_clock
            && !self.arguments.iter().any(|argument| argument.starts_with("--now"))
        {
            self.add_flags(&["--now", &stamp(now)]);
        }
        match &self.github {
            Some(github) => github.set_now(now),
            None if self.arguments.iter().any(|argument| argument == "--offline") => {}
            None => self.add_flags(&["--offline"]),
        }
        let mut command = isolated(BINARY);
        command.current_dir(&self.folder).args(&self.arguments).stdin(Stdio::null());
        command.env("HOME", self.home.path()).envs(&self.environment);
        command
    }

    /// Flags go ahead of a `--`, after which everything is `prove`'s command.
    fn add_flags(&mut self, flags: &[&str]) {
        let end = self.arguments.iter().take_while(|argument| *argument != "--").count();
        self.arguments.splice(end..end, flags.iter().map(|flag| flag.to_string()));
    }
}
