//! What became of an output's files on disk while a job ran.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::content::too_large;
use super::content::{SIZE_LIMIT, read_file};
use super::disk::{self, OnDisk};
use crate::git::{self, Remote};
use crate::git::{Blobs, Checkout, Entry, Git, pathspecs};
use crate::manifest::{Output, composed};
use crate::model::{Fact, Unknown};
use crate::text::dates;

/// From least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Delta {
    Untouched,
    SameBytes,
    OnlyIgnored,
    Changed,
}

pub struct Compared {
    pub file: OnDisk,
    pub delta: Delta,
}

/// An output's files at one moment, by name.
pub struct Snapshot(BTreeMap<String, (OnDisk, Option<Digests>)>);

/// Of all bytes, and of the lines that count. A file too large to read has none.
#[derive(PartialEq, Eq)]
struct Digests([u8; 32], [u8; 32]);

impl Snapshot {
    pub fn take(directory: &Path, output: &Output) -> Fact<Snapshot> {
        let files = disk::members(directory, output)?.into_iter().map(|file| {
            let bytes =
                (file.size <= SIZE_LIMIT as u64).then(|| read_file(&file.path)).transpose()?;
            let digests = bytes.map(|bytes| {
                let whole = Sha256::digest(&bytes).into();

                Digests(
                    whole,
                    if output.content.ignores_some() {
                        Sha256::digest(output.content.essence(&bytes)).into()
                    } else {
                        whole
                    },
                )
            });
            Ok((file.name.clone(), (file, digests)))
        });
        files.collect::<Fact<_>>().map(Snapshot)
    }

    /// Each file of this snapshot, with what became of it since `before`.
    pub fn since(&self, before: &Snapshot) -> Vec<Compared> {
        let compared = self.0.iter().map(|(name, (file, digests))| {
            let delta = before.0.get(name).map_or(Delta::Changed, |(earlier, earlier_digests)| {
                let is_written = (file.written, file.size) != (earlier.written, earlier.size);
                match earlier_digests.as_ref().zip(digests.as_ref()) {
                    Some((earlier, now)) if earlier.1 != now.1 => Delta::Changed,
                    Some((earlier, now)) if earlier.0 != now.0 => Delta::OnlyIgnored,
                    _ if !is_written => Delta::Untouched,
                    Some(_) => Delta::SameBytes,
                    None => Delta::Changed,
                }
            });
            Compared { file: file.clone(), delta }
        });
        compared.collect()
    }

    /// A new file that repeats the last of its series, but for its dates, is no change either.
    pub fn discount_repeats(&self, files: &mut [Compared], output: &Output) {
        let is_work = |it: &&mut Compared| it.delta == Delta::Changed;
        let worked: HashSet<String> =
            files.iter_mut().filter(is_work).map(|it| it.file.name.clone()).collect();
        for compared in
            files.iter_mut().filter(is_work).filter(|_| output.content.ignore_dates && !output.each)
        {
            let name = &compared.file.name;
            let Some(series) = dates::series(name) else { continue };
            let mut elders =
                self.0.range::<String, _>(..name).rev().filter(|(it, _)| !worked.contains(*it));
            let elder = elders.find(|(it, _)| dates::series(it).as_ref() == Some(&series));
            let essence = |name: &String| Some(self.0.get(name)?.1.as_ref()?.1);
            if elder.is_some_and(|(it, _)| essence(it).is_some() && essence(it) == essence(name)) {
                compared.delta = Delta::OnlyIgnored;
            }
        }
    }

    /// A file that was added, changed or deleted since `before`.
    pub fn first_altered(&self, before: &Snapshot) -> Option<String> {
        let changed =
            self.since(before).into_iter().find(|compared| compared.delta > Delta::SameBytes);
        changed.map(|compared| compared.file.name).or_else(|| self.first_deleted(before))
    }

    pub fn first_deleted(&self, before: &Snapshot) -> Option<String> {
        before.0.keys().find(|name| !self.0.contains_key(*name)).cloned()
    }

    /// Each file, as changed if it was written after `start`. For files that no commit holds.
    pub fn written_after(&self, start: SystemTime) -> Vec<Compared> {
        let delta =
            |file: &OnDisk| if file.written > start { Delta::Changed } else { Delta::Untouched };
        self.0
            .values()
            .map(|(file, _)| Compared { file: file.clone(), delta: delta(file) })
            .collect()
    }

    /// Each file, with what became of it since `commit` was checked out.
    pub fn since_commit(
        &self,
        checkout: &Checkout,
        remote: Fact<Arc<Remote>>,
        commit: &str,
        output: &Output,
    ) -> Fact<Vec<Compared>> {
        let Checkout { git, prefix, .. } = checkout;
        let entries = git::list(git, commit, &pathspecs_of(checkout, output))?.into_iter();
        let committed: HashMap<String, Entry> = entries
            .map(|entry| (composed(&prefix.localise(&entry.path)).into_owned(), entry))
            .collect();
        let files: Vec<(&OnDisk, Option<&Entry>)> = self
            .0
            .values()
            .map(|(file, _)| (file, committed.get(composed(&file.name).as_ref())))
            .collect();
        let known = files.iter().filter(|(_, entry)| entry.is_some());
        let objects = objects_of(git, known.map(|(file, _)| *file).collect())?;
        let (checked_out, mut blobs) = (end_of_checkout(git), Blobs::new(git, remote));
        let compared = files.into_iter().map(|(file, entry)| {
            let mut before = |entry: &Entry| match blobs.size(&entry.object)? {
                size if size > SIZE_LIMIT as u64 => Err(too_large()),
                _ => blobs.read(&entry.object),
            };
            let is_same = |entry: &Entry, before: &mut dyn FnMut(&Entry) -> Fact<Vec<u8>>| {
                match std::fs::read_link(&file.path) {
                    Ok(target) => Ok(before(entry)? == target.as_os_str().as_encoded_bytes()),
                    Err(_) => {
                        Ok::<bool, Unknown>(objects.get(file.name.as_str()) == Some(&entry.object))
                    }
                }
            };
            let delta = match entry {
                Some(entry) if is_same(entry, &mut before)? => {
                    if checked_out.is_some_and(|end| file.written > end) {
                        Delta::SameBytes
                    } else {
                        Delta::Untouched
                    }
                }
                Some(entry)
                    if output.content.ignores_some()
                        && output.content.essence(&before(entry)?)
                            == output.content.essence(&read_file(&file.path)?) =>
                {
                    Delta::OnlyIgnored
                }
                _ => Delta::Changed,
            };
            Ok(Compared { file: file.clone(), delta })
        });
        compared.collect()
    }
}

/// The objects that the files on disk would be committed as, after line-ending and LFS filters.
fn objects_of<'a>(git: &Git, mut files: Vec<&'a OnDisk>) -> Fact<HashMap<&'a str, String>> {
    files.retain(|file| !file.path.is_symlink());
    let mut objects = HashMap::new();
    for files in files.chunks(100) {
        let paths = || files.iter().map(|file| std::path::absolute(&file.path).unwrap_or_default());
        let listed = Git::output(git.command_with_filters(&["hash-object", "--"]).args(paths()))
            .or_else(|_| {
                Git::output(git.command(&["hash-object", "--no-filters", "--"]).args(paths()))
            })?;
        objects.extend(
            files.iter().map(|file| file.name.as_str()).zip(listed.lines().map(str::to_owned)),
        );
    }
    Ok(objects)
}

fn pathspecs_of(checkout: &Checkout, output: &Output) -> Vec<String> {
    pathspecs(output.pattern().and_then(|pattern| checkout.prefix.to_root(pattern.base())))
}

fn git_file_time(git: &Git, name: &str) -> Option<SystemTime> {
    let path = git.run(&["rev-parse", "--path-format=absolute", "--git-path", name]).ok()?;
    PathBuf::from(path.trim()).metadata().ok()?.modified().ok()
}

/// When the run's checkout was made: it writes `HEAD`, which a commit on a branch leaves alone.
pub fn start_of_run(git: &Git) -> Option<SystemTime> {
    git_file_time(git, "HEAD")
}

/// A time after which no file was written by the checkout. The index is written after the files,
/// but again by every `git add`. `actions/checkout` writes `HEAD` after them too.
fn end_of_checkout(git: &Git) -> Option<SystemTime> {
    let head = start_of_run(git).filter(|_| git_file_time(git, "FETCH_HEAD").is_some());
    let head = head.and_then(|time| time.checked_add(Duration::from_secs(1)));
    git_file_time(git, "index").into_iter().chain(head).min()
}

/// The members of `output` that `git add` would leave out, by name.
pub fn ignored(checkout: &Checkout, output: &Output) -> Fact<HashSet<String>> {
    members(checkout, output, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])
}

/// Whether `commit` has a member of `output` that is no longer on disk.
pub fn lost_a_member(checkout: &Checkout, output: &Output, commit: &str) -> Fact<bool> {
    let command = ["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=D", commit];
    Ok(!members(checkout, output, &command)?.is_empty())
}

fn members(checkout: &Checkout, output: &Output, command: &[&str]) -> Fact<HashSet<String>> {
    let specs = pathspecs_of(checkout, output);
    let mut arguments = [command, &["--"]].concat();
    arguments.extend(specs.iter().map(String::as_str));
    let listed = checkout.git.run(&arguments)?;
    Ok(listed
        .split('\0')
        .map(|path| checkout.prefix.localise(path))
        .filter(|name| output.has_member(name))
        .collect())
}
