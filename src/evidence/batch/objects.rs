//! Files, folders and their history.

use serde::Deserialize;

use super::Batch;
use crate::github::ApiError;
use crate::github::graphql::{Connection, Kind, quoted};
use crate::schedule::Time;

const HISTORIES: Kind = Kind { name: "histories", per_query: 60 };
const FOLDERS: Kind = Kind { name: "folders", per_query: 100 };
const TEXTS: Kind = Kind { name: "files", per_query: 40 };

const ENTRIES: &str = "... on Tree { entries { name type mode oid } }";
pub(super) const TEXT: &str = "... on Blob { byteSize isTruncated text }";

/// A file has a size, a folder has entries, and a submodule has neither.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub byte_size: Option<u64>,
    pub entries: Option<Vec<TreeEntry>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct TreeEntry {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub mode: u32,
    pub oid: String,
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
pub struct Commit {
    pub oid: String,
    pub committed_date: Time,
    author: Option<Author>,
}

#[derive(Debug, Deserialize)]
struct Author {
    name: Option<String>,
    email: Option<String>,
}

impl Commit {
    /// `Name <address>`, as git writes it.
    pub fn author(&self) -> String {
        let Some(Author { name, email }) = &self.author else { return String::new() };
        let [name, email] = [name, email].map(|part| part.as_deref().unwrap_or_default());
        format!("{name} <{email}>")
    }
}

#[derive(Deserialize)]
struct At<T> {
    object: Option<T>,
}

#[derive(Deserialize)]
struct Dated {
    object: Object,
    branch: Branch,
}

#[derive(Deserialize)]
struct Branch {
    target: Tip,
}

#[derive(Deserialize)]
struct Tip {
    history: Connection<Commit>,
}

pub(super) fn object(revision: &str, path: &str, fields: &str) -> String {
    format!("object(expression: {}) {{ {fields} }}", quoted(&format!("{revision}:{path}")))
}

impl Batch {
    /// What is at `path` now, and the last `count` commits that changed it. History alone would not
    /// do: a deletion is a change too.
    pub async fn history(
        &self,
        branch: Option<&str>,
        path: &str,
        count: usize,
    ) -> Option<(Object, Vec<Commit>)> {
        let there = format!("... on Blob {{ byteSize }} {ENTRIES}");
        let there = object(branch.unwrap_or("HEAD"), path, &there);
        let branch = branch.map_or("defaultBranchRef".to_owned(), |name| {
            format!("ref(qualifiedName: {})", quoted(&format!("refs/heads/{name}")))
        });
        let filter =
            if path.is_empty() { String::new() } else { format!(", path: {}", quoted(path)) };
        let fields = format!(
            "{there} branch: {branch} {{ target {{ ... on Commit {{ history(first: {count}{filter}) \
             {{ nodes {{ oid committedDate author {{ name email }} }} }} }} }} }}"
        );
        let Dated { object, branch } = self.of_repository(HISTORIES, &fields).await.ok()?;
        Some((object, branch.target.history.nodes))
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
