//! The files of one commit.

use std::collections::{BTreeMap, BTreeSet};

use super::{Git, Prefix};
use crate::manifest::{Output, Pattern, composed};
use crate::model::Fact;
use crate::text::words;

/// Git tries each pathspec on each entry, so a few folders are faster than many files.
const PATHSPEC_LIMIT: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// From the repository's root.
    pub path: String,
    pub object: String,
    pub mode: String,
}

impl Entry {
    pub fn is_empty(&self) -> bool {
        const EMPTY_BLOBS: [&str; 2] = [
            "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
            "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
        ];
        EMPTY_BLOBS.contains(&self.object.as_str())
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

/// Keyed by each path as a manifest would write it.
#[derive(Debug, Default)]
pub struct Tree(BTreeMap<String, Entry>);

impl Tree {
    pub fn new(prefix: &Prefix, entries: impl IntoIterator<Item = Entry>) -> Tree {
        let keyed = |entry: Entry| (composed(&prefix.localise(&entry.path)).into_owned(), entry);
        Tree(entries.into_iter().map(keyed).collect())
    }

    /// With no `pathspecs`, the whole tree.
    pub fn read(git: &Git, prefix: &Prefix, commit: &str, pathspecs: &[String]) -> Fact<Tree> {
        let mut arguments = vec!["ls-tree", "-r", "-z", "--full-tree", commit, "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listed = git.run(&arguments)?;
        let entries = listed.split('\0').filter_map(|line| {
            let (facts, path) = line.split_once('\t')?;
            let mut facts = facts.split(' ');
            let (mode, object) = (facts.next()?.to_owned(), facts.nth(1)?.to_owned());
            Some(Entry { path: path.to_owned(), object, mode })
        });
        Ok(Tree::new(prefix, entries))
    }

    pub fn members(&self, output: &Output) -> Vec<Entry> {
        let base = output.pattern().map_or("", Pattern::base);
        let below = self.0.range(base.to_owned()..).take_while(|(path, _)| path.starts_with(base));
        below.filter(|(path, _)| output.has_member(path)).map(|(_, entry)| entry.clone()).collect()
    }

    /// The file or folder that a mistyped `path` may have meant.
    pub fn nearest(&self, path: &str) -> Option<String> {
        let depth = path.matches('/').count();
        let at_depth = self.0.keys().filter_map(|known| {
            let end = known.match_indices('/').nth(depth).map_or(known.len(), |(end, _)| end);
            known.get(..end).filter(|known| known.len().abs_diff(path.len()) <= 3 && *known != path)
        });
        let name = format!("/{}", path.rsplit('/').next().unwrap_or(path));
        let elsewhere = || self.0.keys().find(|known| known.ends_with(&name) && *known != path);
        words::nearest(path, at_depth)
            .or_else(|| elsewhere().map(String::as_str))
            .map(str::to_owned)
    }
}

/// A few paths from the root that cover all members of `outputs`. None stands for the whole tree.
pub fn pathspecs<'a>(prefix: &Prefix, outputs: impl Iterator<Item = &'a Output>) -> Vec<String> {
    let bases: Vec<String> =
        outputs.filter_map(|output| prefix.to_root(output.pattern()?.base())).collect();
    let cut_at = |depth: usize| -> BTreeSet<String> {
        // An accent has two spellings, and a pathspec matches only one.
        let cut = |base: &String| {
            base.split('/')
                .take_while(|part| part.is_ascii())
                .take(depth)
                .collect::<Vec<_>>()
                .join("/")
        };
        bases.iter().map(cut).collect()
    };
    let few =
        [usize::MAX, 3, 2, 1].into_iter().map(cut_at).find(|specs| specs.len() <= PATHSPEC_LIMIT);
    few.filter(|specs| !specs.contains("")).unwrap_or_default().into_iter().collect()
}
