//! Files as git holds them.

use std::sync::Arc;

use crate::git::Mode;
use crate::manifest::composed;

/// One file at one commit.
#[derive(Debug, Clone)]
pub struct Blob {
    /// From the repository's root.
    pub path: String,
    /// A commit or a branch.
    pub revision: Arc<str>,
    pub mode: Mode,
    /// An API does not always give these.
    pub id: Option<String>,
    pub size: Option<u64>,
}

/// Sorted by path, with accents composed.
pub struct Tree(Vec<(String, Blob)>);

impl Tree {
    pub fn new(blobs: impl IntoIterator<Item = Blob>) -> Tree {
        let keyed = blobs.into_iter().map(|blob| (composed(&blob.path).into_owned(), blob));
        let mut keyed: Vec<(String, Blob)> = keyed.collect();
        keyed.sort_by(|(one, _), (other, _)| one.cmp(other));
        Tree(keyed)
    }

    /// The files at or below `path`, or else the link or submodule above it.
    pub fn at(&self, path: &str) -> Vec<Blob> {
        let path = composed(path);
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let below = self.from(&folder).take_while(|(key, _)| key.starts_with(&folder));
        let found: Vec<Blob> =
            self.exactly(&path).chain(below.map(|(_, blob)| blob)).cloned().collect();
        if !found.is_empty() {
            return found;
        }
        let above = path.match_indices('/').filter_map(|(end, _)| path.get(..end));
        above
            .flat_map(|path| self.exactly(path))
            .filter(|blob| blob.mode != Mode::File)
            .cloned()
            .collect()
    }

    fn exactly<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Blob> {
        self.from(path).take_while(move |(key, _)| key == path).map(|(_, blob)| blob)
    }

    fn from(&self, start: &str) -> impl Iterator<Item = &(String, Blob)> + use<'_> {
        let first = self.0.partition_point(|(key, _)| key.as_str() < start);
        self.0.get(first..).unwrap_or_default().iter()
    }
}

/// What is left of `path` after `folder`: nothing, or a part that starts with a slash.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
