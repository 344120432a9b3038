//! The back end for batched GraphQL queries. What they cannot answer for certain goes to REST.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::{join, join_all};

use super::api::{self, Api};
use super::backend::{Backend, Past, Read, Wanted};
use super::history::compares;
use super::rest::Rest;
use super::track::Committed;
use super::tree::Blob;
use crate::evidence::batch::Batch;
use crate::evidence::batch::objects::{Dated, TreeEntry};
use crate::git::{Commit, Mode, Prefix};
use crate::manifest::Output;
use crate::model::{Fact, Via};

/// Past this many folders, one REST request for the whole tree is cheaper.
const FOLDER_LIMIT: usize = 40;

/// For one output.
pub struct GraphQl<'a> {
    batch: &'a Batch,
    rest: &'a Rest<'a>,
    output: &'a Output,
    /// How many commits are listed with each path.
    count: usize,
    /// One field gives both what is at a path and its commits.
    dated: RefCell<HashMap<String, Option<Rc<Dated>>>>,
    /// By revision and path.
    folders: RefCell<HashMap<(String, String), Vec<TreeEntry>>>,
}

impl<'a> GraphQl<'a> {
    pub fn new(batch: &'a Batch, rest: &'a Rest<'a>, output: &'a Output) -> GraphQl<'a> {
        let count = api::list_length::<GraphQl<'_>>(output, output.depth);
        GraphQl {
            batch,
            rest,
            output,
            count,
            dated: RefCell::default(),
            folders: RefCell::default(),
        }
    }

    /// A tag of the same name would win over a branch's short name.
    fn revision(&self) -> String {
        let branch = Committed::of(self.output).branch.as_ref();
        branch.map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"))
    }

    async fn dated(&self, path: &str) -> Option<Rc<Dated>> {
        if let Some(known) = self.dated.borrow().get(path) {
            return known.clone();
        }
        let branch = Committed::of(self.output).branch.as_deref();
        let with_parents = compares(self.output) || branch.is_some();
        let dated = self.batch.history(branch, path, self.count, with_parents).await.map(Rc::new);
        if let Some(entries) = dated.as_ref().and_then(|dated| dated.entries.clone()) {
            self.folders.borrow_mut().insert((self.revision(), path.to_owned()), entries);
        }
        self.dated.borrow_mut().insert(path.to_owned(), dated.clone());
        dated
    }

    async fn folder(&self, revision: &str, path: &str) -> Option<Vec<TreeEntry>> {
        let key = (revision.to_owned(), path.to_owned());
        if let Some(known) = self.folders.borrow().get(&key) {
            return Some(known.clone());
        }
        let entries = self.batch.folder(revision, path).await?;
        self.folders.borrow_mut().insert(key, entries.clone());
        Some(entries)
    }

    /// The files below `base` at `revision` that differ from those at `earlier`. Without it, all.
    async fn below(&self, base: &str, revision: &str, earlier: Option<&str>) -> Option<Vec<Blob>> {
        let (mut folders, mut blobs, mut opened) =
            (vec![(base.to_owned(), earlier)], Vec::new(), 0);
        while !folders.is_empty() {
            opened += folders.len();
            if opened > FOLDER_LIMIT {
                return None;
            }
            let listed = folders.drain(..).map(async |(path, earlier)| {
                let then = async {
                    let Some(earlier) = earlier else { return Some(Vec::new()) };
                    self.folder(earlier, &path).await
                };
                let (now, then) = join(self.folder(revision, &path), then).await;
                Some((path, now?, then?))
            });
            for listed in join_all(listed).await {
                let (folder, now, then) = listed?;
                let unchanged: HashSet<&TreeEntry> = then.iter().collect();
                for entry in now.iter().filter(|entry| !unchanged.contains(entry)) {
                    let path =
                        format!("{folder}/{}", entry.name).trim_start_matches('/').to_owned();
                    let is_it =
                        |old: &TreeEntry| old.name == entry.name && old.mode() == Mode::Folder;
                    if entry.mode() != Mode::Folder {
                        let (id, revision) = (Some(entry.oid.clone()), Arc::from(revision));
                        blobs.push(Blob { path, revision, mode: entry.mode(), id, size: None });
                    } else if self.may_hold_members(&path) {
                        folders.push((path, earlier.filter(|_| then.iter().any(is_it))));
                    }
                }
            }
        }
        blobs.sort_by(|one, other| one.path.cmp(&other.path));
        Some(blobs)
    }

    fn may_hold_members(&self, folder: &str) -> bool {
        let is_linked = |base: &str| super::tree::below(base, folder).is_none() && !base.is_empty();
        self.output.pattern().is_some_and(|it| is_linked(it.base()) || it.may_match_below(folder))
    }

    async fn at(&self, path: &str) -> Option<Vec<Blob>> {
        let dated = self.dated(path).await?;
        let Some(entry) = dated.entry.as_ref().filter(|_| dated.entries.is_none()) else {
            return self.below(path, &self.revision(), None).await;
        };
        let (id, revision) = (Some(entry.oid.clone()), Arc::from(self.revision()));
        Some(vec![Blob {
            path: path.to_owned(),
            revision,
            mode: entry.mode(),
            id,
            size: dated.size,
        }])
    }
}

impl Backend for GraphQl<'_> {
    const VIA: Via = Via::Api;
    const FILE_LIMIT: usize = api::FILE_LIMIT;

    fn prefix(&self) -> &Prefix {
        self.rest.prefix()
    }

    fn tip(&self) -> Option<&str> {
        self.rest.tip()
    }

    async fn is_tip(&self, commit: &str) -> bool {
        let root = self.dated("").await;
        root.is_some_and(|root| root.commits.first().is_some_and(|tip| tip.id == commit))
    }

    async fn files(&self, tip: &str, path: &str) -> Fact<Vec<Blob>> {
        let batched = if self.rest.has_listed() { None } else { self.at(path).await };
        match batched {
            Some(blobs) => Ok(blobs),
            None => self.rest.files(tip, path).await,
        }
    }

    async fn history(&self, from: &str, wanted: &[Wanted<'_>]) -> Vec<Fact<Past>> {
        api::history(self, from, wanted).await
    }

    async fn read(&self, blob: &Blob, limit: u64) -> Fact<Read> {
        match self.batch.file(&blob.revision, &blob.path).await {
            Ok(None) if blob.id.is_none() => return Ok(Read::Bytes(Vec::new())),
            Ok(Some(found)) => {
                let size = found.byte_size.filter(|size| *size > limit).map(Read::Size);
                if let Some(read) = size.or_else(|| found.into_bytes().map(Read::Bytes)) {
                    return Ok(read);
                }
            }
            _ => {}
        }
        self.rest.read(blob, limit).await
    }
}

impl Api for GraphQl<'_> {
    const SEARCHED: usize = 30;
    const OPENED: usize = 1;

    async fn commits(&self, from: &str, path: &str, count: usize) -> Fact<Vec<Commit>> {
        match self.dated(path).await.filter(|_| count <= self.count) {
            Some(dated) => Ok(dated.commits.iter().take(count).cloned().collect()),
            None => self.rest.commits(from, path, count).await,
        }
    }

    /// GraphQL does not say which files a commit changed, so the folder is compared instead.
    async fn written(
        &self,
        folder: &str,
        commit: &Commit,
        earlier: Option<&str>,
    ) -> Fact<Option<Vec<String>>> {
        let newest =
            self.dated(folder).await.and_then(|dated| Some(dated.commits.first()?.id.clone()));
        // At its newest commit the folder is as at the tip, which has been listed already.
        let revision =
            if newest.as_ref() == Some(&commit.id) { self.revision() } else { commit.id.clone() };
        match self.below(folder, &revision, earlier).await {
            Some(blobs) => Ok(Some(blobs.into_iter().map(|blob| blob.path).collect())),
            None => self.rest.written(folder, commit, earlier).await,
        }
    }
}
