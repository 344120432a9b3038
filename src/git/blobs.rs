//! The sizes and contents of committed files.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;

use super::remote::Remote;
use super::runner::{Git, Running, broken_pipe};
use crate::model::{Fact, Unknown};

/// Reads blobs by id from a clone, and fetches those that it lacks.
pub struct Blobs {
    /// The clone, and once something was missing, the temporary repository.
    stores: Vec<Store>,
    /// It becomes an error once a fetch has failed, so that no other is tried.
    remote: Fact<Arc<Remote>>,
    /// The store and the size of each blob that was found.
    found: HashMap<String, (usize, u64)>,
}

struct Store {
    git: Git,
    sizes: Option<Batch>,
    contents: Option<Batch>,
}

impl Store {
    fn new(git: Git) -> Store {
        Store { git, sizes: None, contents: None }
    }
}

impl Blobs {
    pub fn new(git: &Git, remote: Fact<Arc<Remote>>) -> Blobs {
        Blobs { stores: vec![Store::new(git.clone())], remote, found: HashMap::new() }
    }

    /// Fetches, in one request, those of `objects` that are missing.
    pub fn prefetch<'a>(&mut self, objects: impl IntoIterator<Item = &'a str>) {
        let Ok(remote) = self.remote.clone() else { return };
        let mut missing: BTreeSet<&str> = objects.into_iter().collect();
        missing.retain(|object| self.find(object).is_none());
        if missing.is_empty() {
            return;
        }
        if self.stores.len() == 1 {
            self.stores.extend(remote.repository().ok().map(Store::new));
            missing.retain(|object| self.find(object).is_none());
        }
        if !missing.is_empty()
            && let Err(why) = remote.fetch_objects(&missing)
        {
            self.remote = Err(why);
        }
    }

    pub fn size(&mut self, object: &str) -> Fact<u64> {
        Ok(self.locate(object)?.1)
    }

    pub fn read(&mut self, object: &str) -> Fact<Vec<u8>> {
        let (place, _) = self.locate(object)?;
        let store = self.stores.get_mut(place).ok_or_else(|| broken_pipe("no store"))?;
        Batch::with(&mut store.contents, &store.git, "--batch", |batch| {
            let size = batch.ask(object)?.ok_or_else(|| broken_pipe("the blob is gone"))?;
            let mut bytes = vec![0; usize::try_from(size).map_err(broken_pipe)? + 1];
            batch.answers.read_exact(&mut bytes).map_err(broken_pipe)?;
            bytes.pop();
            Ok(bytes)
        })
    }

    fn locate(&mut self, object: &str) -> Fact<(usize, u64)> {
        self.prefetch([object]);
        self.find(object).ok_or_else(|| {
            let why = self.remote.as_ref().err().map(|unknown| format!(", and {}", unknown.why));
            Unknown::because(format!("this clone lacks its content{}", why.unwrap_or_default()))
                .fix("clone without a filter")
        })
    }

    fn find(&mut self, object: &str) -> Option<(usize, u64)> {
        if let Some(found) = self.found.get(object) {
            return Some(*found);
        }
        let found = self.stores.iter_mut().enumerate().find_map(|(place, store)| {
            let size =
                Batch::with(&mut store.sizes, &store.git, "--batch-check", |it| it.ask(object));
            Some((place, size.ok()??))
        })?;
        self.found.insert(object.to_owned(), found);
        Some(found)
    }
}

/// A `git cat-file` that answers one question after another.
struct Batch {
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    _process: Running,
}

impl Batch {
    /// After a failure the process is dropped, since its answers may be out of step.
    fn with<T>(
        slot: &mut Option<Batch>,
        git: &Git,
        mode: &str,
        work: impl FnOnce(&mut Batch) -> Fact<T>,
    ) -> Fact<T> {
        let mut batch = slot.take().map_or_else(|| Batch::start(git, mode), Ok)?;
        let answer = work(&mut batch)?;
        *slot = Some(batch);
        Ok(answer)
    }

    fn start(git: &Git, mode: &str) -> Fact<Batch> {
        let mut command = git.command(&["cat-file", mode]);
        let mut process = Running::start(command.stdin(Stdio::piped()).stderr(Stdio::null()))?;
        let pipes = process.0.stdin.take().zip(process.0.stdout.take());
        let (questions, answers) = pipes.ok_or_else(|| broken_pipe("no pipe"))?;
        Ok(Batch { questions, answers: BufReader::new(answers), _process: process })
    }

    /// The blob's size, or `None` if it is missing.
    fn ask(&mut self, object: &str) -> Fact<Option<u64>> {
        self.questions.write_all(format!("{object}\n").as_bytes()).map_err(broken_pipe)?;
        let mut header = String::new();
        self.answers.read_line(&mut header).map_err(broken_pipe)?;
        match header.split_whitespace().collect::<Vec<&str>>().as_slice() {
            [_, "blob", size] => size.parse().map(Some).map_err(broken_pipe),
            [_, "missing"] => Ok(None),
            _ => Err(broken_pipe("it is no blob")),
        }
    }
}
