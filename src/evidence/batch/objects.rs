//! Files, folders and their history.

use serde::Deserialize;

use super::Batch;
use crate::git::{Commit, Mode};
use crate::github::ApiError;
use crate::github::graphql::{Connection, Kind, quoted};
use crate::schedule::Time;

const HISTORIES: Kind = Kind { name: "histories", per_query: 60 };
const FOLDERS: Kind = Kind { name: "folders", per_query: 100 };
const TEXTS: Kind = Kind { name: "files", per_query: 40 };

const ENTRIES: &str = "... on Tree { entries { name mode oid } }";
pub(super) const TEXT: &str = "... on Blob { byteSize isTruncated text }";

/// What is at a path now, and the last commits that touched it.
pub struct Dated {
    /// `None` for the root.
    pub entry: Option<TreeEntry>,
    /// A file has a size, a folder has entries, and a submodule has neither.
    pub size: Option<u64>,
    pub entries: Option<Vec<TreeEntry>>,
    pub commits: Vec<Commit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    byte_size: Option<u64>,
    entries: Option<Vec<TreeEntry>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct TreeEntry {
    pub name: String,
    mode: u32,
    pub oid: String,
}

impl TreeEntry {
    pub fn mode(&self) -> Mode {
        Mode::of_octal(&format!("{:o}", self.mode))
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Blob {
    pub byte_size: Option<u64>,
    is_truncated: Option<bool>,
    text: Option<String>,
}

impl Blob {
    /// `None` where GitHub cut the text short or changed its encoding.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        let is_exact = |text: &String| {
            self.is_truncated != Some(true) && self.byte_size == Some(text.len() as u64)
        };
        self.text.filter(is_exact).map(String::into_bytes)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitNode {
    oid: String,
    committed_date: Time,
    authored_date: Option<Time>,
    author: Option<Author>,
    parents: Option<Connection<Parent>>,
}

#[derive(Debug, Deserialize)]
struct Parent {
    oid: String,
}

#[derive(Debug, Default, Deserialize)]
struct Author {
    name: Option<String>,
    email: Option<String>,
}

impl From<CommitNode> for Commit {
    fn from(node: CommitNode) -> Commit {
        let Author { name, email } = node.author.unwrap_or_default();
        let author = format!("{} <{}>", name.unwrap_or_default(), email.unwrap_or_default());
        let (time, parents) = (node.committed_date, node.parents.into_iter());
        let parents = parents.flat_map(|all| all.nodes).map(|parent| parent.oid).collect();
        Commit { id: node.oid, time, authored: node.authored_date.unwrap_or(time), author, parents }
    }
}

#[derive(Deserialize)]
struct At<T> {
    object: Option<T>,
}

#[derive(Deserialize)]
struct WithHistory {
    object: Object,
    branch: Branch,
}

#[derive(Deserialize)]
struct Branch {
    target: Tip,
}

#[derive(Deserialize)]
struct Tip {
    file: Option<TreeEntry>,
    history: Connection<CommitNode>,
}

pub(super) fn object(revision: &str, path: &str, fields: &str) -> String {
    format!("object(expression: {}) {{ {fields} }}", quoted(&format!("{revision}:{path}")))
}

impl Batch {
    /// What is at `path` now, and the last `count` commits that changed it. History alone would not
    /// do: a deletion is a change too. Parents cost more of the rate limit, so they are optional.
    pub async fn history(
        &self,
        branch: Option<&str>,
        path: &str,
        count: usize,
        with_parents: bool,
    ) -> Option<Dated> {
        let parents = if with_parents { "parents(first: 8) { nodes { oid } }" } else { "" };
        let there = format!("... on Blob {{ byteSize }} {ENTRIES}");
        let there = object(branch.unwrap_or("HEAD"), path, &there);
        let branch = branch.map_or("defaultBranchRef".to_owned(), |name| {
            format!("ref(qualifiedName: {})", quoted(&format!("refs/heads/{name}")))
        });
        let (file, filter) = match path.is_empty() {
            true => (String::new(), String::new()),
            false => (
                format!("file(path: {}) {{ name mode oid }}", quoted(path)),
                format!(", path: {}", quoted(path)),
            ),
        };
        let fields = format!(
            "{there} branch: {branch} {{ target {{ ... on Commit {{ {file} history(first: {count}{filter}) \
             {{ nodes {{ oid committedDate authoredDate author {{ name email }} {parents} }} }} }} }} }}"
        );
        let WithHistory { object, branch } = self.of_repository(HISTORIES, &fields).await.ok()?;
        let Tip { file, history } = branch.target;
        let commits = history.nodes.into_iter().map(Commit::from).collect();
        Some(Dated { entry: file, size: object.byte_size, entries: object.entries, commits })
    }

    pub async fn folder(&self, revision: &str, path: &str) -> Option<Vec<TreeEntry>> {
        let found: At<Object> =
            self.of_repository(FOLDERS, &object(revision, path, ENTRIES)).await.ok()?;
        found.object?.entries
    }

    /// `Ok(None)` where there is no such file.
    pub async fn file(&self, revision: &str, path: &str) -> Result<Option<Blob>, ApiError> {
        let found: At<Blob> = self.of_repository(TEXTS, &object(revision, path, TEXT)).await?;
        Ok(found.object.filter(|blob| blob.byte_size.is_some()))
    }
}
