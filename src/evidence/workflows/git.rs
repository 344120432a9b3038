//! The few things that the static rules ask of git. Any failure leaves them unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::workflow::PathState;

const MAX_PATHS: usize = 200;

fn git(root: &Path) -> Option<Command> {
    let mut command = Command::new("git");
    // A file-system monitor is a program that the repository's settings could name.
    command.arg("-C").arg(root).args(["-c", "core.fsmonitor=false"]);
    command.stdin(Stdio::null()).stderr(Stdio::null());
    // A hook is started with these set for its own repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    root.join(".git").exists().then_some(command)
}

pub fn path_states(root: &Path, paths: BTreeSet<&str>) -> Option<BTreeMap<String, PathState>> {
    if paths.is_empty() || paths.len() > MAX_PATHS {
        return None;
    }
    let listed =
        git(root)?.args(["--literal-pathspecs", "ls-files", "-z", "--"]).args(&paths).output();
    let listed = listed.ok().filter(|output| output.status.success())?.stdout;
    let listed = String::from_utf8_lossy(&listed);
    let is_tracked = |path: &&str| {
        let mut rests = listed.split('\0').filter_map(|file| file.strip_prefix(*path));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let (tracked, others): (Vec<&str>, Vec<&str>) = paths.into_iter().partition(is_tracked);
    let ignored = if others.is_empty() { String::new() } else { ignored(root, &others)? };
    let is_ignored =
        |path: &str| ignored.split('\0').any(|name| name.trim_end_matches('/') == path);
    let others = others.into_iter().map(|path| match is_ignored(path) {
        true => (path.to_owned(), PathState::Ignored),
        false => (path.to_owned(), PathState::Absent),
    });
    Some(
        tracked
            .into_iter()
            .map(|path| (path.to_owned(), PathState::Tracked))
            .chain(others)
            .collect(),
    )
}

/// Only the repository's own rules count: a runner has none of the user's.
fn ignored(root: &Path, paths: &[&str]) -> Option<String> {
    let mut input = tempfile::tempfile().ok()?;
    for path in paths {
        // A rule that ends in a slash matches only what is known to be a folder.
        let could_be_folder = Path::new(path).extension().is_none();
        write!(input, "{path}{}\0", if could_be_folder { "/" } else { "" }).ok()?;
    }
    input.rewind().ok()?;
    let arguments = ["-c", "core.excludesFile=", "check-ignore", "-z", "--stdin"];
    let output = git(root)?.args(arguments).stdin(input).output().ok()?;
    matches!(output.status.code(), Some(0 | 1))
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// `OWNER/NAME` of the remote `upstream`, which in a fork's clone is the parent, else of `origin`.
pub fn repository(root: &Path) -> Option<String> {
    let arguments = ["config", "--local", "--get-regexp", r"^remote\.(origin|upstream)\.url$"];
    let output = git(root)?.args(arguments).output().ok()?;
    let lines = String::from_utf8_lossy(&output.stdout);
    let (_, url) = lines.lines().max()?.split_once(' ')?;
    let mut parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    parts.any(|host| host.contains("github")).then(|| format!("{owner}/{name}"))
}
