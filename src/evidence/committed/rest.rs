//! The back end for GitHub's REST API.

use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::OnceCell;

use super::api::{self, Api};
use super::backend::{Backend, Past, Read, Wanted};
use super::git::OnDisk;
use super::tree::{Blob, Tree};
use crate::evidence::content::SIZE_LIMIT;
use crate::evidence::context::Context;
use crate::git::{Commit, Mode, Prefix};
use crate::github::{ApiError, RepoApi, Route, needing, replies};
use crate::model::{Fact, Unknown, Via};

const RAW: &str = "application/vnd.github.raw+json";

pub struct Rest<'a> {
    api: &'a RepoApi,
    prefix: Prefix,
    tip: String,
    /// `None` where the tip has more files than GitHub lists at once.
    whole: OnceCell<Fact<Option<Tree>>>,
    /// A shallow clone, which has the files of the tip.
    clone: Option<(Arc<OnDisk>, &'a Context)>,
}

#[derive(Deserialize)]
struct Listing {
    tree: Vec<Entry>,
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct Entry {
    path: String,
    mode: String,
    sha: String,
    size: Option<u64>,
}

fn unknown(error: ApiError) -> Unknown {
    needing("contents: read")(error)
}

/// The newest commit of a branch.
pub async fn tip(api: &RepoApi, branch: &str) -> Fact<String> {
    let newest = commits(api, branch, "", 1).await?.into_iter().next();
    newest.map(|commit| commit.id).ok_or_else(|| Unknown::because("the branch has no commit"))
}

async fn commits(api: &RepoApi, from: &str, path: &str, count: usize) -> Fact<Vec<Commit>> {
    let route = Route::new("commits").with("sha", from).with("per_page", count);
    let route = if path.is_empty() { route } else { route.with("path", path) };
    let listed: Vec<replies::Commit> = api.get(route).await.map_err(unknown)?;
    let commits = listed.into_iter().map(|commit| {
        let (time, author) = (commit.time()?, commit.author());
        let authored = commit.commit.author.and_then(|author| author.date).unwrap_or(time);
        let parents = commit.parents.into_iter().map(|parent| parent.sha).collect();
        Some(Commit { id: commit.sha, time, authored, author, parents })
    });
    commits
        .collect::<Option<_>>()
        .ok_or_else(|| Unknown::because("GitHub gives no date for a commit"))
}

impl<'a> Rest<'a> {
    /// `tip` is a branch or a commit.
    pub fn new(api: &'a RepoApi, prefix: Prefix, tip: &str) -> Rest<'a> {
        Rest { api, prefix, tip: tip.to_owned(), whole: OnceCell::new(), clone: None }
    }

    /// Reads from `clone` the files whose ids are known, and remembers the sizes of the others.
    pub fn beside(self, clone: Arc<OnDisk>, context: &'a Context) -> Rest<'a> {
        Rest { clone: Some((clone, context)), ..self }
    }

    async fn in_clone(&self, blob: &Blob, limit: u64) -> Option<Read> {
        let ((clone, _), blob) = (self.clone.as_ref().filter(|_| blob.id.is_some())?, blob.clone());
        clone.run(async move |clone| clone.read(&blob, limit).await).await.ok()?.ok()
    }

    /// False unless GitHub says so.
    pub async fn lacks_branch(&self) -> bool {
        let newest = |branch: &str| {
            let route = Route::new("commits").with("sha", branch).with("per_page", 1);
            self.api.get::<serde::de::IgnoredAny>(route)
        };
        // A token that may not read contents can get a 404 too, but then for every branch.
        match (newest(&self.tip).await, self.api.repository().await) {
            (Err(error), Ok(repository)) if error.status() == Some(404) => {
                newest(&repository.default_branch).await.is_ok()
            }
            _ => false,
        }
    }

    /// Whether `files` can answer with no further request.
    pub fn has_listed(&self) -> bool {
        matches!(self.whole.get(), Some(Ok(Some(_))))
    }

    async fn list(&self, tree: &str, is_recursive: bool) -> Fact<Option<Vec<Entry>>> {
        let route = Route::new("git/trees").segment(tree);
        let route = if is_recursive { route.with("recursive", 1) } else { route };
        let listing: Listing = self.api.get(route).await.map_err(unknown)?;
        Ok((!listing.truncated).then_some(listing.tree))
    }

    /// `folder` is empty, or ends in a slash.
    fn tree(&self, folder: &str, entries: Vec<Entry>) -> Tree {
        let revision: Arc<str> = Arc::from(self.tip.as_str());
        let blobs = entries.into_iter().map(|entry| Blob {
            path: format!("{folder}{}", entry.path),
            revision: revision.clone(),
            mode: Mode::of_octal(&entry.mode),
            id: Some(entry.sha),
            size: entry.size,
        });
        Tree::new(blobs.filter(|blob| blob.mode != Mode::Folder))
    }

    /// Goes down one folder at a time, for a repository that is too large to list at once.
    async fn descend(&self, path: &str) -> Fact<Vec<Blob>> {
        let too_large = || {
            Unknown::because("it has more files than GitHub lists")
                .fix("run `freshdog check` in a clone")
        };
        let (mut tree, mut folder) = (self.tip.clone(), String::new());
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let entries = self.list(&tree, false).await?.ok_or_else(too_large)?;
            let is_it =
                |entry: &&Entry| entry.path == name && Mode::of_octal(&entry.mode) == Mode::Folder;
            match entries.iter().find(is_it) {
                Some(entry) => (tree, folder) = (entry.sha.clone(), format!("{folder}{name}/")),
                None => return Ok(self.tree(&folder, entries).at(path)),
            }
        }
        Ok(self.tree(&folder, self.list(&tree, true).await?.ok_or_else(too_large)?).at(path))
    }
}

impl Backend for Rest<'_> {
    const VIA: Via = Via::Api;
    const FILE_LIMIT: usize = api::FILE_LIMIT;

    fn prefix(&self) -> &Prefix {
        &self.prefix
    }

    fn tip(&self) -> Option<&str> {
        Some(&self.tip)
    }

    async fn is_tip(&self, commit: &str) -> bool {
        tip(self.api, &self.tip).await.is_ok_and(|tip| tip == commit)
    }

    async fn files(&self, _tip: &str, path: &str) -> Fact<Vec<Blob>> {
        let read =
            async || Ok(self.list(&self.tip, true).await?.map(|entries| self.tree("", entries)));
        match self.whole.get_or_init(read).await {
            Ok(Some(tree)) => Ok(tree.at(path)),
            Ok(None) => self.descend(path).await,
            Err(why) => Err(why.clone()),
        }
    }

    async fn history(&self, from: &str, wanted: &[Wanted<'_>]) -> Vec<Fact<Past>> {
        api::history(self, from, wanted).await
    }

    async fn size(&self, blob: &Blob) -> Fact<u64> {
        let key = (blob.revision.clone(), blob.path.clone());
        let known = self.clone.as_ref().and_then(|(_, it)| it.sizes.borrow().get(&key).copied());
        match blob.size.or(known) {
            Some(size) => Ok(size),
            None => Ok(self.read(blob, SIZE_LIMIT as u64).await?.size()),
        }
    }

    async fn read(&self, blob: &Blob, limit: u64) -> Fact<Read> {
        if let Some(read) = self.in_clone(blob, limit).await {
            return Ok(read);
        }
        let route = match &blob.id {
            Some(id) => Route::new("git/blobs").segment(id),
            None => Route::new("contents").path(&blob.path).with("ref", &blob.revision),
        };
        match self.api.download(route, RAW, usize::try_from(limit).unwrap_or(usize::MAX)).await {
            Ok(reply) if reply.is_cut => Ok(Read::Size(blob.size.unwrap_or(limit + 1))),
            Ok(reply) => {
                if let Some((_, context)) = &self.clone {
                    let key = (blob.revision.clone(), blob.path.clone());
                    context.sizes.borrow_mut().insert(key, reply.body.len() as u64);
                }
                Ok(Read::Bytes(reply.body))
            }
            // An earlier version is asked for by path, and the file may not have existed then.
            Err(error) if blob.id.is_none() && error.status() == Some(404) => {
                Ok(Read::Bytes(Vec::new()))
            }
            Err(error) => Err(unknown(error)),
        }
    }
}

impl Api for Rest<'_> {
    const SEARCHED: usize = 100;
    const OPENED: usize = 15;

    async fn commits(&self, from: &str, path: &str, count: usize) -> Fact<Vec<Commit>> {
        commits(self.api, from, path, count).await
    }

    async fn written(
        &self,
        _: &str,
        commit: &Commit,
        _: Option<&str>,
    ) -> Fact<Option<Vec<String>>> {
        const LISTED_AT_MOST: usize = 300;
        let route = Route::new("commits").segment(&commit.id);
        let commit: replies::Commit = self.api.get(route).await.map_err(unknown)?;
        let files = commit.files.filter(|files| files.len() < LISTED_AT_MOST);
        let kept = |file: replies::ChangedFile| {
            (file.status.as_deref() != Some("removed")).then_some(file.filename)
        };
        Ok(files.map(|files| files.into_iter().filter_map(kept).collect()))
    }
}
