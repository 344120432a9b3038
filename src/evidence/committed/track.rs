//! A track: files that are dated as one, and what has been read of their past.

use std::sync::Arc;

use super::tree::Blob;
use crate::git::Commit;
use crate::manifest::Output;
use crate::model::{Unknown, Via};
use crate::schedule::Time;

/// The keys of a `path` output.
#[derive(Debug, Default)]
pub struct Committed {
    pub branch: Option<String>,
    pub author: Option<String>,
}

impl Committed {
    /// All `None` for an output of another source.
    pub fn of(output: &Output) -> &Committed {
        static NONE: Committed = Committed { branch: None, author: None };
        output.source().unwrap_or(&NONE)
    }

    /// Whether git keeps its versions, in this repository or another.
    pub fn holds(output: &Output) -> bool {
        output.source::<Committed>().is_some()
    }

    pub fn accepts(&self, commit: &Commit) -> bool {
        let wanted = self.author.as_ref();
        wanted.is_none_or(|wanted| commit.author.to_lowercase().contains(&wanted.to_lowercase()))
    }
}

/// A member of an output.
#[derive(Debug, Clone)]
pub struct File {
    /// As the manifest would write it.
    pub name: String,
    pub blob: Blob,
    /// The symbolic links that lead to the blob.
    pub links: Vec<String>,
}

impl File {
    /// A change to any of these is a change to the member.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.links.iter().chain([&self.blob.path])
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub path: String,
    /// `None` where the file was added.
    pub before: Option<Blob>,
    /// `None` where it was deleted.
    pub after: Option<Blob>,
}

impl Change {
    /// False for a deletion, and for a new mode on the same content.
    pub fn writes(&self) -> bool {
        let before = self.before.as_ref().and_then(|blob| blob.id.as_ref());
        self.after.as_ref().is_some_and(|after| after.id.is_none() || after.id.as_ref() != before)
    }
}

/// A commit that touched a track.
#[derive(Debug, Clone)]
pub struct Revision {
    pub commit: Arc<Commit>,
    /// Against each parent.
    pub changes: Vec<Vec<Change>>,
    /// The paths whose change shows that the output is alive. A back end leaves this empty.
    pub counted: Vec<String>,
}

impl Revision {
    pub fn is_change(&self) -> bool {
        !self.counted.is_empty()
    }

    /// Whether it can count as a change, as far as can be told without reading a file.
    pub fn may_count(&self, output: &Output) -> bool {
        let writes = |changes: &Vec<Change>| changes.iter().any(Change::writes);
        Committed::of(output).accepts(&self.commit) && self.changes.iter().all(writes)
    }
}

/// Why older revisions are missing.
#[derive(Debug, Clone)]
pub struct Gap {
    pub why: Unknown,
    /// None of them is later than this.
    pub latest: Option<Time>,
    /// The commit from which another back end can go on.
    pub resume: Option<String>,
}

/// How far back to read.
#[derive(Debug, Clone, Copy)]
pub struct Until {
    /// This many changes in a row. With 0, any one revision is enough.
    pub changes: usize,
    /// Only changes before this time are counted.
    pub before: Option<Time>,
    /// The most revisions to keep.
    pub room: usize,
    /// The most commits of a clone to look at. Older ones are left out, and that is no gap.
    pub commits: usize,
}

impl Until {
    pub const ALL: Until =
        Until { changes: usize::MAX, before: None, room: usize::MAX, commits: usize::MAX };

    /// How many changes have been seen after one more revision.
    pub fn count(&self, seen: usize, revision: &Revision, is_change: bool) -> usize {
        let is_early = self.before.is_none_or(|before| revision.commit.time < before);
        if is_early { seen + usize::from(is_change) } else { 0 }
    }
}

#[derive(Debug, Clone)]
pub struct Track {
    pub output: Arc<Output>,
    /// The output's members, or with `each` one of them. None for a missing output.
    pub files: Vec<File>,
    /// Members that no longer exist are followed too.
    pub with_deleted: bool,
    pub until: Until,
    /// Newest first.
    pub revisions: Vec<Revision>,
    pub gap: Option<Gap>,
    pub via: Via,
}

impl Track {
    pub fn of(output: &Arc<Output>, files: Vec<File>, until: Until) -> Track {
        Track {
            output: output.clone(),
            with_deleted: files.is_empty(),
            files,
            until,
            revisions: Vec::new(),
            gap: None,
            via: Via::Git,
        }
    }

    /// The tracks of one output: always at least one.
    pub fn all_of(output: &Arc<Output>, files: Vec<File>, until: Until) -> Vec<Track> {
        let track = |files: Vec<File>| Track::of(output, files, until);
        if output.each && !files.is_empty() {
            files.into_iter().map(|file| track(vec![file])).collect()
        } else {
            vec![track(files)]
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().flat_map(File::paths)
    }

    pub fn resumes_at(&self) -> Option<&String> {
        self.gap.as_ref()?.resume.as_ref()
    }
}
