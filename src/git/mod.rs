//! Reads repositories through the `git` program, and never alters the user's.

mod blobs;
mod checkout;
mod remote;
mod tree;
mod walk;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub use blobs::Blobs;
pub use checkout::{Checkout, Prefix};
pub use remote::Remote;
pub use tree::{Entry, Tree, pathspecs};
pub use walk::{Change, Flow, Visit, walk};

use crate::model::{Fact, Unknown};
use crate::text::escape::mask_secrets;

#[derive(Clone)]
pub struct Git {
    directory: PathBuf,
    /// May hold a credential.
    environment: Vec<(String, String)>,
}

impl Git {
    /// For the user's repository: a partial clone must not fetch what it lacks.
    pub fn new(directory: &Path) -> Git {
        let environment = vec![("GIT_NO_LAZY_FETCH".to_owned(), "1".to_owned())];
        Git { directory: directory.to_owned(), environment }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A repository's own configuration must not make git run a program.
        command.args([
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "log.showSignature=false",
        ]);
        command.args(arguments).current_dir(&self.directory);
        // A git hook sets these for another repository.
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
            command.env_remove(inherited);
        }
        command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        command.envs(self.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Fact<String> {
        tracing::debug!("git {}", arguments.first().unwrap_or(&""));
        let output = self.command(arguments).output().map_err(not_started)?;
        if !output.status.success() {
            return Err(complaint(&String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        let found = self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]);
        Some(found.ok()?.trim().to_owned())
    }
}

/// A git process that ends when this is dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Fact<Running> {
        command.spawn().map(Running).map_err(not_started)
    }

    /// Waits for its end, and gives its complaint if it failed.
    fn finish(&mut self) -> Fact<()> {
        let mut errors = String::new();
        if let Some(mut stderr) = self.0.stderr.take() {
            stderr.read_to_string(&mut errors).ok();
        }
        match self.0.wait() {
            Ok(status) if status.success() => Ok(()),
            _ => Err(complaint(&errors)),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn not_started(error: std::io::Error) -> Unknown {
    Unknown::because(format!("git could not be run ({error})")).fix("install git")
}

fn complaint(stderr: &str) -> Unknown {
    let fatal = stderr.lines().find_map(|line| line.strip_prefix("fatal: "));
    let line = fatal.or(stderr.lines().last()).unwrap_or("it failed");
    let unknown = Unknown::because(format!("git says: {}", mask_secrets(line)));
    if line.contains("dubious ownership") {
        return unknown.fix("git config --global --add safe.directory \"$PWD\"");
    }
    unknown
}

fn broken_pipe(error: impl std::fmt::Display) -> Unknown {
    Unknown::because(format!("git's answer broke off ({error})"))
}
