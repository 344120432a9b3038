//! The one place that starts `git`.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::model::{Fact, Unknown};
use crate::text::decode_name;
use crate::text::escape::mask_secrets;

#[derive(Clone)]
pub struct Git {
    pub(super) directory: PathBuf,
    /// Settings for every command. They may hold a credential.
    settings: Vec<(String, String)>,
}

impl Git {
    pub fn new(directory: &Path) -> Git {
        Git::with_settings(directory, Vec::new())
    }

    pub(super) fn with_settings(directory: &Path, settings: Vec<(String, String)>) -> Git {
        Git { directory: directory.to_owned(), settings }
    }

    /// A command that runs no program which the repository names, and that uses no network. That
    /// makes it safe in a repository which another user owns, as in a `container:` job.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.start(&[&["-c", "safe.directory=*"], arguments].concat())
    }

    /// A command that may run the repository's filters. Git refuses it in another user's repository.
    pub fn command_with_filters(&self, arguments: &[&str]) -> Command {
        self.start(arguments)
    }

    fn start(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]);
        command.args(arguments).current_dir(&self.directory);
        // A git hook sets these for another repository.
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
            command.env_remove(inherited);
        }
        command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        // A partial clone would fetch what it lacks. An older git knows only the second of these.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
        command.env("GIT_LITERAL_PATHSPECS", "1");
        // Through the environment, a credential reaches neither the disk nor the process list.
        for (index, (key, value)) in self.settings.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
            command.env("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Fact<String> {
        tracing::debug!("git {}", arguments.first().unwrap_or(&""));
        Git::output(&mut self.command(arguments))
    }

    /// What a command prints, if it succeeds.
    pub fn output(command: &mut Command) -> Fact<String> {
        let output = command.output().map_err(not_started)?;
        if !output.status.success() {
            return Err(complaint(&String::from_utf8_lossy(&output.stderr)));
        }
        Ok(decode_name(&output.stdout))
    }

    /// Those of `paths` that the repository's own rules ignore. A runner has none of the user's.
    pub fn ignored(&self, paths: &[String]) -> Fact<Vec<String>> {
        let arguments = ["-c", "core.excludesFile=", "check-ignore", "-z", "--stdin"];
        let mut command = self.command(&arguments);
        command.env_remove("GIT_LITERAL_PATHSPECS").stdin(as_input(&(paths.join("\0") + "\0"))?);
        let output = command.output().map_err(not_started)?;
        // It exits 1 when none is ignored.
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(complaint(&String::from_utf8_lossy(&output.stderr)));
        }
        Ok(decode_name(&output.stdout).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        let found = self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]);
        Some(found.ok()?.trim().to_owned())
    }
}

/// A git process that ends when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Fact<Running> {
        command.spawn().map(Running).map_err(not_started)
    }

    /// Waits for its end. The error is what it wrote to stderr.
    pub fn wait(&mut self) -> Result<(), String> {
        let mut errors = Vec::new();
        if let Some(mut stderr) = self.0.stderr.take() {
            stderr.read_to_end(&mut errors).ok();
        }
        match self.0.wait() {
            Ok(status) if status.success() => Ok(()),
            _ => Err(String::from_utf8_lossy(&errors).into_owned()),
        }
    }

    pub fn finish(&mut self) -> Fact<()> {
        self.wait().map_err(|stderr| complaint(&stderr))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A file as a command's input. Unlike a pipe, it cannot fill up.
pub fn as_input(text: &str) -> Fact<std::fs::File> {
    let mut file = tempfile::tempfile().map_err(broken_pipe)?;
    file.write_all(text.as_bytes()).and_then(|()| file.rewind()).map_err(broken_pipe)?;
    Ok(file)
}

pub fn not_started(error: std::io::Error) -> Unknown {
    Unknown::because(format!("git could not be run ({error})")).fix("install git")
}

pub fn complaint(stderr: &str) -> Unknown {
    let fatal = stderr.lines().find_map(|line| line.strip_prefix("fatal: "));
    let line = fatal.or(stderr.lines().last()).unwrap_or("it failed");
    let unknown = Unknown::because(format!("git says: {}", mask_secrets(line)));
    if line.contains("dubious ownership") {
        return unknown.fix("git config --global --add safe.directory \"$PWD\"");
    }
    unknown
}

pub fn broken_pipe(error: impl std::fmt::Display) -> Unknown {
    Unknown::because(format!("git's answer broke off ({error})"))
}
