//! A repository on disk, seen from the directory that is checked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::prefix::Prefix;
use super::runner::{Git, complaint, not_started};
use crate::model::Fact;
use crate::schedule::Time;
use crate::text::decode_name;

#[derive(Clone)]
pub struct Checkout {
    /// Runs at the repository's root.
    pub git: Git,
    pub prefix: Prefix,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The commits at which a shallow clone's history is cut off.
    pub shallow: Arc<HashSet<String>>,
}

impl Checkout {
    /// `None` when `directory` is in no repository.
    pub fn open(directory: &Path) -> Fact<Option<Checkout>> {
        let git = Git::new(directory);
        let arguments = ["rev-parse", "--git-path", "shallow", "--show-prefix", "--show-cdup"];
        let output = git.command(&arguments).output().map_err(not_started)?;
        let answer = match String::from_utf8_lossy(&output.stderr) {
            _ if output.status.success() => decode_name(&output.stdout),
            stderr if stderr.contains("not a git repository") => return Ok(None),
            stderr => return Err(complaint(&stderr)),
        };
        let mut lines = answer.lines();
        let shallow = std::fs::read_to_string(directory.join(lines.next().unwrap_or_default()));
        let shallow = shallow.unwrap_or_default().lines().map(str::to_owned).collect();
        let prefix = Prefix(lines.next().unwrap_or_default().to_owned());
        let git = Git::new(&directory.join(lines.next().unwrap_or_default()));
        Ok(Some(Checkout { head: git.resolve("HEAD"), git, prefix, shallow: Arc::new(shallow) }))
    }

    pub fn origin(&self) -> Option<String> {
        let address = self.git.run(&["remote", "get-url", "origin"]).ok()?.trim().to_owned();
        // A relative path would mean something else from a temporary repository.
        let on_disk = std::path::absolute(self.git.directory.join(&address))
            .ok()
            .filter(|path| path.is_dir());
        Some(on_disk.map_or(address, |path| path.to_string_lossy().into_owned()))
    }

    /// Whether it was cloned with a filter, and so may lack trees or blobs.
    pub fn is_partial(&self) -> bool {
        self.git
            .run(&["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"])
            .is_ok()
    }

    /// `refs/heads/NAME`, unless HEAD is detached.
    pub fn current_ref(&self) -> Option<String> {
        Some(self.git.run(&["symbolic-ref", "--quiet", "HEAD"]).ok()?.trim().to_owned())
    }

    /// The default branch of `origin` if the clone knows it, else the current branch.
    pub fn default_branch(&self) -> Option<String> {
        let of_origin = self.git.run(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        let name = of_origin.ok().or_else(|| self.current_ref())?;
        let mut starts = ["refs/remotes/origin/", "refs/heads/"].iter();
        starts.find_map(|start| name.trim().strip_prefix(start)).map(str::to_owned)
    }

    /// False for a folder that merely lies inside some repository.
    pub fn tracks_this_directory(&self) -> bool {
        let is_there = |head: &String| {
            self.git.run(&["cat-file", "-e", &format!("{head}:{}", self.prefix.0)]).is_ok()
        };
        self.head.as_ref().is_some_and(is_there)
    }

    /// The newer of the local and the remote-tracking branch of this name.
    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        let names = [format!("refs/remotes/origin/{branch}"), format!("refs/heads/{branch}")];
        let tips = names.iter().filter_map(|name| self.git.resolve(name));
        tips.max_by_key(|tip| self.time_of(tip))
    }

    pub fn time_of(&self, commit: &str) -> Option<Time> {
        self.times(&["-1", commit]).ok()?.pop()
    }

    /// When `path`, from the root, was first committed. A shallow clone cannot say.
    pub fn first_commit(&self, path: &str) -> Option<Time> {
        let head = self.head.as_ref().filter(|_| self.shallow.is_empty())?;
        self.times(&[head, "--", path]).ok()?.into_iter().min()
    }

    fn times(&self, selection: &[&str]) -> Fact<Vec<Time>> {
        let listed = self.git.run(&[&["rev-list", "--timestamp"], selection].concat())?;
        let seconds = listed.lines().filter_map(|line| line.split(' ').next()?.parse().ok());
        Ok(seconds.filter_map(|seconds| Time::from_timestamp(seconds, 0)).collect())
    }

    /// Whether `commit` has parents that this clone lacks. The true first commit has none.
    pub fn is_boundary(&self, commit: &str) -> bool {
        let has_parent =
            |text: String| text.lines().nth(1).is_some_and(|line| line.starts_with("parent "));
        self.shallow.contains(commit)
            && self.git.run(&["cat-file", "commit", commit]).map_or(true, has_parent)
    }
}

/// The root of the repository that holds `folder`, found without starting git.
pub fn root_of(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    folder.ancestors().find(|above| above.join(".git").exists()).map(Path::to_owned)
}
