//! What git, REST and GraphQL each have to provide.

use super::track::{Gap, Revision, Track, Until};
use super::tree::Blob;
use crate::evidence::content::SIZE_LIMIT;
use crate::git::Prefix;
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};

pub trait Backend {
    const VIA: Via;
    /// How many files of one output may be dated or read one by one.
    const FILE_LIMIT: usize;

    fn prefix(&self) -> &Prefix;

    /// The revision that is checked. `None` before the first commit.
    fn tip(&self) -> Option<&str>;

    async fn is_tip(&self, commit: &str) -> bool {
        self.tip() == Some(commit)
    }

    /// The files at or below `path`, or else the link or submodule above it.
    async fn files(&self, revision: &str, path: &str) -> Fact<Vec<Blob>>;

    /// The past of each track, from the commit or branch `from` backwards.
    async fn history(&self, from: &str, wanted: &[Wanted<'_>]) -> Vec<Fact<Past>>;

    /// Says that these are about to be read.
    fn prefetch(&self, _blobs: &[&Blob]) {}

    async fn read(&self, blob: &Blob, limit: u64) -> Fact<Read>;

    async fn size(&self, blob: &Blob) -> Fact<u64> {
        match blob.size {
            Some(size) => Ok(size),
            None => Ok(self.read(blob, SIZE_LIMIT as u64).await?.size()),
        }
    }
}

pub enum Read {
    Bytes(Vec<u8>),
    /// It is over the limit, and at least this large.
    Size(u64),
}

impl Read {
    pub fn size(&self) -> u64 {
        match self {
            Read::Bytes(bytes) => bytes.len() as u64,
            Read::Size(size) => *size,
        }
    }
}

/// A back end reads no file, so it goes by the revisions that may count.
pub struct Wanted<'a> {
    pub track: &'a Track,
    pub until: Until,
}

#[derive(Debug, Clone, Default)]
pub struct Past {
    /// Newest first.
    pub revisions: Vec<Revision>,
    /// As [`Until::count`] gives it.
    seen: usize,
    pub gap: Option<Gap>,
}

impl Past {
    pub fn push(&mut self, revision: Revision, wanted: &Wanted<'_>) {
        let may_count = revision.may_count(&wanted.track.output);
        self.seen = wanted.until.count(self.seen, &revision, may_count);
        self.revisions.push(revision);
    }

    pub fn is_enough(&self, until: &Until) -> bool {
        !self.revisions.is_empty() && self.seen >= until.changes
    }
}

/// The folder or file, from the repository's root, that holds all of an output's members.
pub fn base(prefix: &Prefix, output: &Output) -> Option<String> {
    prefix.to_root(output.pattern()?.base())
}

pub fn too_many(limit: usize) -> Unknown {
    Unknown::because(format!("it has over {limit} files to ask GitHub about"))
        .fix("run `freshdog check` in a clone")
}
