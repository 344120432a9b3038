//! One walk of history that follows many sets of paths at once, each as `git log -- PATHS` would.
//!
//! `git log --name-only` credits changes that a merge threw away. So each set follows the first
//! parent in which it is unchanged, and is visited only at a commit that has no such parent.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, mpsc};

use super::runner::{Git, Running, broken_pipe};
use super::tree::Mode;
use crate::model::Fact;
use crate::schedule::Time;
use crate::text::decode_name;

/// Into a pipe, git otherwise writes each commit on its own.
const BUFFERED: [(&str, &str); 1] = [("GIT_FLUSH", "0")];

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub time: Time,
    /// When its author wrote it. A rebase leaves this alone, and moves `time`.
    pub authored: Time,
    /// `Name <address>`.
    pub author: String,
    pub parents: Vec<String>,
}

#[derive(Debug)]
pub struct Change {
    /// From the repository's root.
    pub path: String,
    /// The objects; `None` where the file was added or deleted.
    pub before: Option<String>,
    pub after: Option<String>,
    /// After the change.
    pub mode: Mode,
    owners: Vec<usize>,
}

pub struct Visit<'a> {
    pub target: usize,
    pub commit: &'a Arc<Commit>,
    /// The target's changes against each parent. A commit without parents has one list, which is
    /// empty where the target has no file there.
    pub changes: Vec<Vec<&'a Change>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Go on to this target's earlier changes.
    Continue,
    Done,
}

struct Record {
    commit: Arc<Commit>,
    changes: Vec<Vec<Change>>,
}

/// Targets are numbered from 0 to `targets`; `owners` gives those that a path belongs to.
/// Ends as soon as every target is done, or after `limit` commits.
pub fn walk(
    git: &Git,
    (tip, limit): (&str, usize),
    pathspecs: &[String],
    targets: usize,
    owners: impl Fn(&str) -> Vec<usize>,
    visit: impl FnMut(Visit<'_>) -> Flow,
) -> Fact<()> {
    if targets == 0 {
        return Ok(());
    }
    let listing = ["rev-list", "--format=%ct %at %P%x00%an <%ae>", tip, "--"];
    let mut commits = Running::start(git.command(&listing).envs(BUFFERED))?;
    let diffing = [
        "diff-tree",
        "--stdin",
        "-r",
        "-z",
        "--root",
        "--always",
        "--no-renames",
        "--ignore-submodules=none",
        "--",
    ];
    let mut diffs =
        Running::start(git.command(&diffing).args(pathspecs).envs(BUFFERED).stdin(Stdio::piped()))?;
    let pipes = commits.0.stdout.take().zip(diffs.0.stdin.take()).zip(diffs.0.stdout.take());
    let ((listed, to_diff), diffed) = pipes.ok_or_else(|| broken_pipe("no pipe"))?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || feed(listed, to_diff, &sender))
        .map_err(broken_pipe)?;

    let mut walker = Walker {
        waiting: HashMap::from([(tip.to_owned(), (0..targets).collect())]),
        records: HashMap::new(),
        visited: HashSet::new(),
        done: HashSet::new(),
        visit,
    };
    let mut fields = BufReader::new(diffed).split(0).map_while(Result::ok).peekable();
    'commits: for (commit, count) in receiver.into_iter().zip(1..) {
        let mut changes = Vec::new();
        for _ in 0..commit.parents.len().max(1) {
            let Some(diff) = read_diff(&mut fields, &owners) else { break 'commits };
            // The last diff is whole only if git ended well.
            if fields.peek().is_none() {
                diffs.finish()?;
            }
            changes.push(diff);
        }
        walker.arrive(Record { commit: Arc::new(commit), changes });
        if walker.waiting.is_empty() || walker.done.len() == targets || count == limit {
            return Ok(());
        }
    }
    diffs.finish()?;
    commits.finish()?;
    Err(broken_pipe("history ends early"))
}

/// Passes each commit to `diff-tree`, once for each parent.
fn feed(listed: ChildStdout, to_diff: ChildStdin, commits: &mpsc::Sender<Commit>) -> Option<()> {
    let mut to_diff = BufWriter::new(to_diff);
    let lines = BufReader::new(listed).split(b'\n').map_while(Result::ok);
    let mut lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
    loop {
        let id = lines.next()?.strip_prefix("commit ")?.to_owned();
        let line = lines.next()?;
        let (numbers, author) = line.split_once('\0')?;
        let mut numbers = numbers.split(' ');
        let mut date = || Time::from_timestamp(numbers.next()?.parse().ok()?, 0);
        let time = date().unwrap_or(Time::UNIX_EPOCH);
        let authored = date().unwrap_or(time);
        let parents: Vec<String> = numbers.filter(|id| !id.is_empty()).map(String::from).collect();
        let pairs = parents.iter().map(|parent| format!("{id} {parent}\n"));
        let lines = if parents.is_empty() { format!("{id}\n") } else { pairs.collect() };
        commits.send(Commit { id, time, authored, author: author.to_owned(), parents }).ok()?;
        to_diff.write_all(lines.as_bytes()).ok()?;
    }
}

/// A commit id, then `:MODE MODE OBJECT OBJECT STATUS` and a path for each change.
fn read_diff(
    fields: &mut std::iter::Peekable<impl Iterator<Item = Vec<u8>>>,
    owners: impl Fn(&str) -> Vec<usize>,
) -> Option<Vec<Change>> {
    fields.next()?;
    let mut changes = Vec::new();
    while let Some(facts) = fields.next_if(|field| field.starts_with(b":")) {
        let path = decode_name(&fields.next()?);
        let owners = owners(&path);
        if owners.is_empty() {
            continue;
        }
        let facts = String::from_utf8_lossy(&facts);
        let exists = |object: &&str| object.bytes().any(|digit| digit != b'0');
        let object = |index: usize| facts.split(' ').nth(index).filter(exists).map(str::to_owned);
        let mode = Mode::of_octal(facts.split(' ').nth(1).unwrap_or_default());
        changes.push(Change { path, before: object(2), after: object(3), mode, owners });
    }
    changes.shrink_to_fit();
    Some(changes)
}

struct Walker<V> {
    /// The targets that stand at each commit not listed yet.
    waiting: HashMap<String, HashSet<usize>>,
    /// Kept because a skewed clock can list a parent before its child.
    records: HashMap<String, Record>,
    visited: HashSet<(String, usize)>,
    done: HashSet<usize>,
    visit: V,
}

impl<V: FnMut(Visit<'_>) -> Flow> Walker<V> {
    fn arrive(&mut self, record: Record) {
        let mut moves: Vec<(String, HashSet<usize>)> =
            self.waiting.remove_entry(&record.commit.id).into_iter().collect();
        self.records.insert(record.commit.id.clone(), record);
        while let Some((id, mut targets)) = moves.pop() {
            if self.records.contains_key(&id) {
                moves.extend(
                    self.step(&id, targets).into_iter().filter(|(_, targets)| !targets.is_empty()),
                );
            } else {
                let standing = self.waiting.entry(id).or_default();
                if standing.len() < targets.len() {
                    std::mem::swap(standing, &mut targets);
                }
                standing.extend(targets);
            }
        }
    }

    /// Moves `targets` past one commit, and says which of them go to which parent.
    fn step(&mut self, id: &str, mut targets: HashSet<usize>) -> Vec<(String, HashSet<usize>)> {
        let Some(Record { commit, changes }) = self.records.get(id) else { return Vec::new() };
        let mut by_parent: Vec<HashMap<usize, Vec<&Change>>> =
            changes.iter().map(|diff| by_owner(diff)).collect();
        let mut moves = Vec::new();
        for (parent, diff) in commit.parents.iter().zip(&by_parent) {
            let changed = diff.keys().filter_map(|target| targets.take(target)).collect();
            moves.push((parent.clone(), std::mem::replace(&mut targets, changed)));
        }
        for target in targets {
            if self.done.contains(&target) || !self.visited.insert((id.to_owned(), target)) {
                continue;
            }
            let changes = by_parent.iter_mut().map(|diff| diff.remove(&target).unwrap_or_default());
            match (self.visit)(Visit { target, commit, changes: changes.collect() }) {
                Flow::Done => self.done.extend([target]),
                Flow::Continue => moves.iter_mut().for_each(|(_, going)| going.extend([target])),
            }
        }
        moves
    }
}

fn by_owner(diff: &[Change]) -> HashMap<usize, Vec<&Change>> {
    let mut owned: HashMap<usize, Vec<&Change>> = HashMap::new();
    for change in diff {
        for owner in &change.owners {
            owned.entry(*owner).or_default().push(change);
        }
    }
    owned
}
