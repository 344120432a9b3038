//! The back end for a repository on disk.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::backend::{Backend, Past, Read, Wanted, base};
use super::track::{Change, Gap, Revision};
use super::tree::{Blob, Tree, below};
use crate::evidence::context::blocking;
use crate::evidence::path_index::PathIndex;
use crate::git::{self, Blobs, Checkout, Flow, Prefix, Visit, pathspecs, walk};
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};

pub const FULL_HISTORY: &str =
    "give the token `contents: read`, or check out with `fetch-depth: 0`";

pub struct OnDisk {
    pub checkout: Checkout,
    blobs: Mutex<Blobs>,
    /// The part of the tip that holds the outputs, which is all that is usually needed.
    pathspecs: Vec<String>,
    part: OnceLock<Fact<Tree>>,
    whole: OnceLock<Fact<Tree>>,
}

impl OnDisk {
    pub fn new(checkout: Checkout, blobs: Blobs, outputs: &[Arc<Output>]) -> Arc<OnDisk> {
        let pathspecs =
            pathspecs(outputs.iter().filter_map(|output| base(&checkout.prefix, output)));
        let (part, whole) = (OnceLock::new(), OnceLock::new());
        Arc::new(OnDisk { checkout, blobs: Mutex::new(blobs), pathspecs, part, whole })
    }

    /// Every read of this back end blocks, so `work` gets a thread of its own.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl AsyncFnOnce(&OnDisk) -> T + Send + 'static,
    ) -> Fact<T> {
        let backend = self.clone();
        blocking(move || Ok(tokio::runtime::Handle::current().block_on(work(&backend)))).await
    }

    fn blobs(&self) -> MutexGuard<'_, Blobs> {
        self.blobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn list(&self, revision: &str, pathspecs: &[String]) -> Fact<Tree> {
        let (entries, revision) =
            (git::list(&self.checkout.git, revision, pathspecs)?, Arc::from(revision));
        Ok(Tree::new(entries.into_iter().map(|entry| Blob {
            path: entry.path,
            revision: Arc::clone(&revision),
            mode: entry.mode,
            id: Some(entry.object),
            size: None,
        })))
    }
}

impl Backend for OnDisk {
    const VIA: Via = Via::Git;
    const FILE_LIMIT: usize = usize::MAX;

    fn prefix(&self) -> &Prefix {
        &self.checkout.prefix
    }

    fn tip(&self) -> Option<&str> {
        self.checkout.head.as_deref()
    }

    async fn files(&self, revision: &str, path: &str) -> Fact<Vec<Blob>> {
        if Some(revision) != self.tip() {
            return Ok(self.list(revision, &pathspecs([path.to_owned()]))?.at(path));
        }
        let at = |tree: &OnceLock<Fact<Tree>>, pathspecs: &[String]| {
            let tree = tree.get_or_init(|| self.list(revision, pathspecs));
            tree.as_ref().map(|tree| tree.at(path)).map_err(Unknown::clone)
        };
        let is_covered = self.pathspecs.iter().any(|spec| below(spec, path).is_some());
        match is_covered.then(|| at(&self.part, &self.pathspecs)).transpose()? {
            Some(found) if !found.is_empty() => Ok(found),
            _ => at(&self.whole, &[]),
        }
    }

    /// One walk serves all the tracks.
    async fn history(&self, from: &str, wanted: &[Wanted<'_>]) -> Vec<Fact<Past>> {
        let Checkout { git, prefix, .. } = &self.checkout;
        let tracks = || wanted.iter().map(|wanted| wanted.track).enumerate();
        let mut by_path: HashMap<&str, Vec<usize>> = HashMap::new();
        for (number, track) in tracks() {
            track.paths().for_each(|path| by_path.entry(path).or_default().push(number));
        }
        let with_deleted = tracks().filter(|(_, track)| track.with_deleted);
        let index = PathIndex::new(with_deleted.map(|(number, track)| (number, &*track.output)));
        let owners = |path: &str| {
            let mut owners = index.owners(&prefix.localise(path));
            owners.extend(by_path.get(path).into_iter().flatten());
            owners.sort_unstable();
            owners.dedup();
            owners
        };
        let linked =
            tracks().flat_map(|(_, track)| &track.files).filter(|file| !file.links.is_empty());
        let bases = tracks().filter_map(|(_, track)| base(prefix, &track.output));
        let specs = pathspecs(bases.chain(linked.flat_map(|file| file.paths().cloned())));

        let mut pasts = vec![Past::default(); wanted.len()];
        let mut boundaries: HashMap<String, bool> = HashMap::new();
        let limit = wanted.iter().map(|wanted| wanted.until.commits).max().unwrap_or_default();
        let walked = walk(git, (from, limit), &specs, wanted.len(), owners, |visit| {
            let (Some(wanted), Some(past)) =
                (wanted.get(visit.target), pasts.get_mut(visit.target))
            else {
                return Flow::Done;
            };
            let (commit, is_boundary) = (visit.commit, |id: &String| self.checkout.is_boundary(id));
            let latest = Some(commit.time);
            if commit.parents.is_empty()
                && *boundaries.entry(commit.id.clone()).or_insert_with_key(is_boundary)
            {
                let why = Unknown::because("this clone is shallow").fix(FULL_HISTORY);
                past.gap = Some(Gap { why, latest, resume: Some(commit.id.clone()) });
            } else if past.revisions.len() == wanted.until.room {
                let why = Unknown::because("its files have too many versions");
                past.gap = Some(Gap {
                    why: why.fix("replay less of it, with --since"),
                    latest,
                    resume: None,
                });
            } else if visit.changes.iter().any(|changes| !changes.is_empty()) {
                past.push(revision(&visit), wanted);
            }
            if past.gap.is_some() || past.is_enough(&wanted.until) {
                Flow::Done
            } else {
                Flow::Continue
            }
        });
        let Err(why) = walked else { return pasts.into_iter().map(Ok).collect() };
        if !self.checkout.is_partial() {
            return vec![Err(why); wanted.len()];
        }
        let why = Unknown::because("this clone lacks the trees of its history");
        let why = why.fix("clone with `--filter=blob:none`, or run without --offline");
        let mut cut = Past::default();
        cut.gap = Some(Gap { why, latest: None, resume: Some(from.to_owned()) });
        vec![Ok(cut); wanted.len()]
    }

    fn prefetch(&self, blobs: &[&Blob]) {
        self.blobs().prefetch(blobs.iter().filter_map(|blob| blob.id.as_deref()));
    }

    async fn size(&self, blob: &Blob) -> Fact<u64> {
        self.blobs().size(blob.id.as_deref().unwrap_or_default())
    }

    async fn read(&self, blob: &Blob, limit: u64) -> Fact<Read> {
        let (id, mut blobs) = (blob.id.as_deref().unwrap_or_default(), self.blobs());
        match blobs.size(id)? {
            size if size > limit => Ok(Read::Size(size)),
            _ => blobs.read(id).map(Read::Bytes),
        }
    }
}

fn revision(visit: &Visit<'_>) -> Revision {
    let revision: Arc<str> = Arc::from(visit.commit.id.as_str());
    let against_parent = visit.changes.iter().map(|changes| {
        let changes = changes.iter().map(|change| {
            // The earlier version is only ever read by its id, so its revision does not matter.
            let blob = |id: &String| Blob {
                path: change.path.clone(),
                revision: revision.clone(),
                mode: change.mode,
                id: Some(id.clone()),
                size: None,
            };
            let (before, after) =
                (change.before.as_ref().map(blob), change.after.as_ref().map(blob));
            Change { path: change.path.clone(), before, after }
        });
        changes.collect()
    });
    Revision {
        commit: visit.commit.clone(),
        changes: against_parent.collect(),
        counted: Vec::new(),
    }
}
