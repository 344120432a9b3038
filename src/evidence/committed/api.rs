//! A track's past from lists of commits, which is all the history that GitHub's two APIs give.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures_util::future::join_all;

use super::backend::{Backend, Past, Read, Wanted, base, too_many};
use super::history::compares;
use super::track::{Change, Committed, Gap, Revision, Track};
use super::tree::Blob;
use crate::git::{Commit, Mode};
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::schedule::Time;

pub const FILE_LIMIT: usize = 50;
/// How many versions of a file are read in search of one that differs beyond ignored lines.
const COMPARED: usize = 30;

pub trait Api: Backend {
    /// How many commits are searched for one by the `author`.
    const SEARCHED: usize;
    /// How many of a folder's commits are opened before its files are dated one by one.
    const OPENED: usize;

    /// The last `count` commits that touched `path`, newest first.
    async fn commits(&self, from: &str, path: &str, count: usize) -> Fact<Vec<Commit>>;

    /// The files below `folder` that `commit` added or changed. `None` where GitHub cannot say.
    async fn written(
        &self,
        folder: &str,
        commit: &Commit,
        earlier: Option<&str>,
    ) -> Fact<Option<Vec<String>>>;
}

/// How many commits to list. The last of a full list only shows what the one before it changed.
pub fn list_length<A: Api>(output: &Output, changes: usize) -> usize {
    match (&Committed::of(output).author, compares(output)) {
        // The same list then serves for its age and for its sizes.
        _ if output.content.max_shrink.is_some() => A::SEARCHED,
        (_, true) => COMPARED,
        (Some(_), false) => A::SEARCHED,
        (None, false) => changes.max(1).saturating_add(A::OPENED).min(A::SEARCHED),
    }
}

pub async fn history(api: &impl Api, from: &str, wanted: &[Wanted<'_>]) -> Vec<Fact<Past>> {
    join_all(wanted.iter().map(|wanted| of_track(api, from, wanted))).await
}

async fn of_track(api: &impl Api, from: &str, wanted: &Wanted<'_>) -> Fact<Past> {
    let track = wanted.track;
    let outside = || Unknown::because("it lies outside the repository");
    let folder = base(api.prefix(), &track.output).ok_or_else(outside)?;
    let mut paths: Vec<&str> = track.paths().map(String::as_str).collect();
    paths.sort_unstable();
    paths.dedup();
    match paths.len() {
        0 if track.output.is_glob() => {
            return Err(Unknown::because("GitHub cannot say whether a glob ever matched"));
        }
        0 => paths.push(&folder),
        1 => {}
        count if track.files.iter().all(|file| file.links.is_empty()) => {
            let past = of_folder(api, from, &folder, wanted).await?;
            if past.gap.is_none() || count > FILE_LIMIT {
                return Ok(past);
            }
        }
        count if count > FILE_LIMIT => return Err(too_many(FILE_LIMIT)),
        _ => {}
    }
    of_files(api, from, &paths, wanted).await
}

/// A folder's commit may only have deleted a member, or changed a neighbour, so each is opened.
async fn of_folder<A: Api>(api: &A, from: &str, folder: &str, wanted: &Wanted<'_>) -> Fact<Past> {
    let track = wanted.track;
    let (listed, members) =
        (list(api, from, folder, track).await?, track.paths().collect::<HashSet<_>>());
    let mut past = Past::default();
    let accepted =
        listed.pairs().filter(|(commit, _)| Committed::of(&track.output).accepts(commit));
    for (opened, (commit, before)) in accepted.enumerate() {
        let earlier = before.first().copied().flatten();
        let may_open = opened + 1 < A::OPENED.saturating_add(track.until.changes);
        let written = if may_open { api.written(folder, commit, earlier).await? } else { None };
        let Some(written) = written else {
            past.gap =
                Some(Gap { why: too_many(FILE_LIMIT), latest: Some(commit.time), resume: None });
            return Ok(past);
        };
        let own = written.iter().filter(|path| members.contains(path));
        let files: Vec<Touched<'_>> =
            own.map(|path| Touched { path, mode: Mode::File, before: before.clone() }).collect();
        if !files.is_empty() {
            past.push(revision(commit, &files), wanted);
        }
        if past.is_enough(&wanted.until) {
            return Ok(past);
        }
    }
    past.gap = listed.end().map(gap);
    Ok(past)
}

async fn of_files(api: &impl Api, from: &str, paths: &[&str], wanted: &Wanted<'_>) -> Fact<Past> {
    let track = wanted.track;
    let lists = join_all(paths.iter().map(|path| list(api, from, path, track))).await;
    let lists: Vec<Listed> = lists.into_iter().collect::<Fact<_>>()?;
    // Before the point at which one list stops, the others alone would not tell the whole story.
    let end = lists.iter().filter_map(Listed::end).max();
    let mut by_commit = BTreeMap::new();
    for (path, listed) in paths.iter().zip(&lists) {
        let is_link = track.files.iter().any(|file| file.links.iter().any(|link| link == path));
        let mode = if is_link { Mode::Link } else { Mode::File };
        for (place, (commit, before)) in listed.pairs().enumerate() {
            // One file's list is in the order of history, which a wrong clock does not upset.
            let order = if paths.len() == 1 {
                (Reverse(None), place)
            } else {
                (Reverse(Some(commit.time)), 0)
            };
            if paths.len() == 1 || Some(commit.time) >= end {
                let (_, files) =
                    by_commit.entry((order, &commit.id)).or_insert((commit, Vec::new()));
                files.push((Touched { path, mode, before }, place == 0));
            }
        }
    }
    let mut past = Past::default();
    for (commit, files) in by_commit.into_values() {
        let mut kept = Vec::new();
        for (file, is_newest) in files {
            if is_newest || !may_be_passed_off(track, commit) || wrote(api, &file, commit).await? {
                kept.push(file);
            }
        }
        if !kept.is_empty() {
            past.push(revision(commit, &kept), wanted);
        }
        if past.is_enough(&wanted.until) {
            return Ok(past);
        }
    }
    past.gap = end.map(gap);
    Ok(past)
}

/// A list does not say which commits deleted the file. That matters where the `author` deleted it
/// and someone else put it back: the deletion would pass for the last change.
fn may_be_passed_off(track: &Track, commit: &Commit) -> bool {
    let committed = Committed::of(&track.output);
    committed.author.is_some() && committed.accepts(commit) && track.until.changes == 1
}

/// A file that is not there reads as empty.
async fn wrote(api: &impl Api, file: &Touched<'_>, commit: &Commit) -> Fact<bool> {
    Ok(matches!(api.read(&file.at(&commit.id), 0).await?, Read::Size(_)))
}

/// A file that a commit changed.
struct Touched<'a> {
    path: &'a str,
    mode: Mode,
    /// The commits that hold its earlier versions: one for each parent. `None` where it is new.
    before: Vec<Option<&'a str>>,
}

impl Touched<'_> {
    fn at(&self, commit: &str) -> Blob {
        let (path, revision) = (self.path.to_owned(), Arc::from(commit));
        Blob { path, revision, mode: self.mode, id: None, size: None }
    }
}

struct Listed {
    commits: Vec<Commit>,
    is_whole: bool,
}

async fn list<A: Api>(api: &A, from: &str, path: &str, track: &Track) -> Fact<Listed> {
    let count = list_length::<A>(&track.output, track.until.changes);
    let commits = api.commits(from, path, count).await?;
    Ok(Listed { is_whole: commits.len() < count, commits })
}

impl Listed {
    /// Each commit with those to compare it to. That is the next in the list, whose content is
    /// needed anyway, until a merge: from there on, the list mixes two lines of history.
    fn pairs(&self) -> impl Iterator<Item = (&Commit, Vec<Option<&str>>)> {
        let next = self.commits.iter().skip(1).map(|commit| Some(commit.id.as_str()));
        let mut is_mixed = false;
        self.commits.iter().zip(next.chain(self.is_whole.then_some(None))).map(
            move |(commit, next)| {
                is_mixed |= commit.parents.len() > 1;
                match commit.parents.as_slice() {
                    [_, ..] if is_mixed => {
                        (commit, commit.parents.iter().map(|id| Some(id.as_str())).collect())
                    }
                    _ => (commit, vec![next]),
                }
            },
        )
    }

    /// The time at which the list stops, unless it goes back to the start.
    fn end(&self) -> Option<Time> {
        self.commits.last().filter(|_| !self.is_whole).map(|commit| commit.time)
    }
}

fn gap(latest: Time) -> Gap {
    let why = Unknown::because("none of the commits that GitHub lists counts as a change");
    Gap { why: why.fix("run `freshdog check` in a full clone"), latest: Some(latest), resume: None }
}

fn revision(commit: &Commit, files: &[Touched<'_>]) -> Revision {
    let change = |file: &Touched<'_>, parent: usize| {
        let at = |commit: &str| file.at(commit);
        let before = file.before.get(parent).or(file.before.first()).copied().flatten();
        Change { path: file.path.to_owned(), before: before.map(at), after: Some(at(&commit.id)) }
    };
    let parents = files.iter().map(|file| file.before.len()).max().unwrap_or_default();
    let changes = (0..parents).map(|it| files.iter().map(|file| change(file, it)).collect());
    Revision { commit: Arc::new(commit.clone()), changes: changes.collect(), counted: Vec::new() }
}
