//! Real git repositories in temporary folders.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::time::{IntoTime, stamp};

/// A repository on branch `main`. Copies of this value share one folder.
#[derive(Clone, Debug)]
pub struct Repo {
    folder: Arc<TempDir>,
}

impl Repo {
    pub fn new() -> Repo {
        let repo = Repo::plain_folder();
        repo.git(&["init", "-q", "--template=", "--initial-branch=main"]);
        // Like GitHub, serve blobless fetches and fetches of any commit.
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        repo.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
        repo
    }

    /// An empty folder that is no repository.
    pub fn plain_folder() -> Repo {
        Repo { folder: Arc::new(TempDir::with_prefix("freshdog-test-").unwrap()) }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        url::Url::from_file_path(self.path()).unwrap().into()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Repo {
        let file = self.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    pub fn manifest(&self, toml: &str) -> &Repo {
        self.write("watchdog.toml", toml)
    }

    pub fn workflow(&self, file: &str, yaml: &str) -> &Repo {
        self.write(&format!(".github/workflows/{file}"), yaml)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn delete(&self, path: &str) -> &Repo {
        let path = self.path().join(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        self
    }

    pub fn set_mtime(&self, path: &str, at: impl IntoTime) -> &Repo {
        let file = fs::File::options().write(true).open(self.path().join(path)).unwrap();
        file.set_modified(at.into_time().into()).unwrap();
        self
    }

    /// Commits every change, or none, as `github-actions[bot]`.
    pub fn commit(&self, at: impl IntoTime) -> &Repo {
        self.commit_by("github-actions[bot]", at)
    }

    /// The author's address is `AUTHOR@users.noreply.github.com`.
    pub fn commit_by(&self, author: &str, at: impl IntoTime) -> &Repo {
        self.git(&["add", "--all"]);
        self.git_as(author, at, &["commit", "-q", "--allow-empty", "-m", "Update"])
    }

    /// Starts a branch here and switches to it.
    pub fn branch(&self, name: &str) -> &Repo {
        self.git(&["switch", "-q", "-c", name]);
        self
    }

    pub fn switch(&self, branch: &str) -> &Repo {
        self.git(&["switch", "-q", branch]);
        self
    }

    /// Always makes a merge commit.
    pub fn merge(&self, branch: &str, at: impl IntoTime) -> &Repo {
        self.git_as("octocat", at, &["merge", "-q", "--no-ff", "--no-edit", branch])
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    /// What `actions/checkout` gives: one commit of the current branch.
    pub fn shallow_clone(&self) -> Repo {
        self.clone_with(&["--depth=1", "--single-branch"])
    }

    pub fn full_clone(&self) -> Repo {
        self.clone_with(&[])
    }

    pub fn clone_with(&self, flags: &[&str]) -> Repo {
        let clone = Repo::plain_folder();
        clone.git(&[&["clone", "-q", "--template="], flags, &[&self.url(), "."]].concat());
        clone
    }

    /// Runs git, requires success, and gives its trimmed output.
    pub fn git(&self, arguments: &[&str]) -> String {
        succeed(self.command().args(arguments))
    }

    /// Runs git with an author and a date for whatever it commits.
    pub fn git_as(&self, author: &str, at: impl IntoTime, arguments: &[&str]) -> &Repo {
        let (mut git, at) = (self.command(), stamp(at));
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), author)
                .env(format!("GIT_{role}_EMAIL"), format!("{author}@users.noreply.github.com"))
                .env(format!("GIT_{role}_DATE"), &at);
        }
        succeed(git.args(arguments));
        self
    }

    /// Git's exact output, or `None` if it fails.
    pub fn try_git(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self.command().args(arguments).output().expect("git is installed");
        output.status.success().then_some(output.stdout)
    }

    /// `git` in this folder, blind to the user's configuration.
    pub fn command(&self) -> Command {
        let mut git = isolated("git");
        git.current_dir(self.path()).args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]);
        git
    }
}

impl AsRef<Path> for Repo {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

/// A command that inherits only what it needs to start.
pub fn isolated(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
    for name in ["PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "LLVM_PROFILE_FILE"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

fn succeed(git: &mut Command) -> String {
    let output = git.output().expect("git is installed");
    assert!(output.status.success(), "{git:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
