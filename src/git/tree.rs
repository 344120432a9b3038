//! The files of one commit.

use std::collections::BTreeSet;

use super::runner::Git;
use crate::model::Fact;

/// Git tries each pathspec on each entry, so a few folders are faster than many files.
const PATHSPEC_LIMIT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Folder,
    Link,
    Submodule,
}

impl Mode {
    pub fn of_octal(mode: &str) -> Mode {
        match mode.trim_start_matches('0') {
            "40000" => Mode::Folder,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// From the repository's root.
    pub path: String,
    pub object: String,
    pub mode: Mode,
}

pub fn is_empty_blob(object: &str) -> bool {
    const IN_SHA_1: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
    const IN_SHA_256: &str = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813";
    object == IN_SHA_1 || object == IN_SHA_256
}

/// With no `pathspecs`, every file.
pub fn list(git: &Git, commit: &str, pathspecs: &[String]) -> Fact<Vec<Entry>> {
    let mut arguments = vec!["ls-tree", "-r", "-z", "--full-tree", commit, "--"];
    arguments.extend(pathspecs.iter().map(String::as_str));
    let listed = git.run(&arguments)?;
    let entries = listed.split('\0').filter_map(|line| {
        let (facts, path) = line.split_once('\t')?;
        let mut facts = facts.split(' ');
        let (mode, object) = (Mode::of_octal(facts.next()?), facts.nth(1)?.to_owned());
        Some(Entry { path: path.to_owned(), object, mode })
    });
    Ok(entries.collect())
}

/// A few paths that cover all of `paths`. An empty list stands for the whole tree.
pub fn pathspecs(paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let paths: BTreeSet<String> = paths.into_iter().collect();
    // A pathspec matches only one of an accent's two spellings, and no escaped byte.
    let is_plain = |part: &&str| part.is_ascii() && !part.contains('\\');
    let cut_at = |depth: usize| -> BTreeSet<String> {
        let cut = |path: &String| {
            path.split('/').take_while(is_plain).take(depth).collect::<Vec<_>>().join("/")
        };
        paths.iter().map(cut).collect()
    };
    let few =
        [usize::MAX, 3, 2, 1].into_iter().map(cut_at).find(|specs| specs.len() <= PATHSPEC_LIMIT);
    few.filter(|specs| !specs.contains("")).unwrap_or_default().into_iter().collect()
}
