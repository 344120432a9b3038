//! The few things that the static rules ask of git. Any failure leaves them unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::git::Git;
use crate::github::RepoName;
use crate::workflow::PathState;

const MAX_PATHS: usize = 200;

fn git_at(root: &Path) -> Option<Git> {
    root.join(".git").exists().then(|| Git::new(root))
}

pub fn path_states(root: &Path, paths: BTreeSet<&str>) -> Option<BTreeMap<String, PathState>> {
    if paths.is_empty() || paths.len() > MAX_PATHS {
        return None;
    }
    let git = git_at(root)?;
    let listed = Git::output(git.command(&["ls-files", "-z", "--"]).args(&paths)).ok()?;
    let is_tracked = |path: &&str| {
        let mut rests = listed.split('\0').filter_map(|file| file.strip_prefix(*path));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let (tracked, others): (Vec<&str>, Vec<&str>) = paths.into_iter().partition(is_tracked);
    // A rule that ends in a slash matches only what is known to be a folder.
    let as_asked = |path: &&str| match Path::new(path).extension() {
        Some(_) => (*path).to_owned(),
        None => format!("{path}/"),
    };
    let asked: Vec<String> = others.iter().map(as_asked).collect();
    let ignored = if asked.is_empty() { Vec::new() } else { git.ignored(&asked).ok()? };
    let others = others.into_iter().map(|path| match ignored.contains(&as_asked(&path)) {
        true => (path, PathState::Ignored),
        false => (path, PathState::Absent),
    });
    let states = tracked.into_iter().map(|path| (path, PathState::Tracked)).chain(others);
    Some(states.map(|(path, state)| (path.to_owned(), state)).collect())
}

/// `OWNER/NAME` of the remote `upstream`, which in a fork's clone is the parent, else of `origin`.
pub fn repository(root: &Path) -> Option<String> {
    let arguments = ["config", "--local", "--get-regexp", r"^remote\.(origin|upstream)\.url$"];
    let lines = git_at(root)?.run(&arguments).ok()?;
    let (host, name) = RepoName::of_remote(lines.lines().max()?.split_once(' ')?.1)?;
    host.contains("github").then(|| name.to_string())
}
