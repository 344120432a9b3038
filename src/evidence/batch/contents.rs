//! What `check` finds in a checkout: the manifest, the workflows and the local actions that they use.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use futures_util::future::join_all;
use serde::Deserialize;

use super::Batch;
use super::objects::{Blob, TEXT, object};
use crate::evidence::workflows::{FOLDER, is_yaml};
use crate::github::graphql::Kind;
use crate::github::replies::Repository;
use crate::github::{ApiError, RepoApi, Route, needing};
use crate::model::{Fact, Unknown};
use crate::schedule::Time;
use crate::workflow::{Files, MAX_BYTES, Workflow, WorkflowSet};

const REPOSITORIES: Kind = Kind { name: "repositories", per_query: 25 };
/// Of one repository's workflows and actions together.
const TOTAL_LIMIT: usize = 8 << 20;
/// Actions nest ten deep, and each may be `action.yml` or `action.yaml`.
const ROUND_LIMIT: usize = 20;

pub struct Contents {
    pub repository: Repository,
    manifest: Option<Blob>,
    /// By path.
    workflows: Vec<(String, Option<Blob>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    database_id: Option<u64>,
    name_with_owner: String,
    url: Option<String>,
    is_private: Option<bool>,
    is_archived: Option<bool>,
    pushed_at: Option<Time>,
    default_branch_ref: Option<BranchName>,
    manifest: Option<Blob>,
    workflows: Option<Folder>,
}

#[derive(Deserialize)]
struct BranchName {
    name: String,
}

#[derive(Default, Deserialize)]
struct Folder {
    #[serde(default)]
    entries: Vec<FolderEntry>,
}

#[derive(Deserialize)]
struct FolderEntry {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    object: Option<Blob>,
}

fn unknown(error: ApiError) -> Unknown {
    needing("contents: read")(error)
}

impl Batch {
    pub async fn contents(&self, manifest: &str) -> Fact<Contents> {
        let folder = format!("... on Tree {{ entries {{ name type object {{ {TEXT} }} }} }}");
        let fields = format!(
            "databaseId nameWithOwner url isPrivate isArchived pushedAt defaultBranchRef {{ name }} \
             manifest: {} workflows: {}",
            object("HEAD", manifest, TEXT),
            object("HEAD", FOLDER, &folder),
        );
        let node: Node = self.of_repository(REPOSITORIES, &fields).await.map_err(unknown)?;
        let entries = node.workflows.unwrap_or_default().entries.into_iter();
        let files = entries.filter(|entry| entry.kind == "blob" && is_yaml(Path::new(&entry.name)));
        Ok(Contents {
            repository: Repository {
                id: node.database_id,
                full_name: node.name_with_owner,
                // An empty repository has none.
                default_branch: node.default_branch_ref.map_or("HEAD".to_owned(), |it| it.name),
                html_url: node.url,
                private: node.is_private,
                archived: node.is_archived,
                has_issues: None,
                pushed_at: node.pushed_at,
                parent: None,
            },
            manifest: node.manifest,
            workflows: files.map(|file| (format!("{FOLDER}/{}", file.name), file.object)).collect(),
        })
    }
}

impl Contents {
    /// Reads just enough past `limit` to show that it is over it.
    pub async fn manifest(
        &mut self,
        api: &RepoApi,
        path: &str,
        limit: usize,
    ) -> Fact<Option<Vec<u8>>> {
        match self.manifest.take() {
            Some(blob) => bytes(api, path, Some(blob), limit).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn workflows(self, api: &RepoApi, batch: &Batch) -> Fact<WorkflowSet> {
        let mut files = Fetched::default();
        let mut unread: Vec<String> = self.workflows.iter().map(|(path, _)| path.clone()).collect();
        for (path, blob) in self.workflows {
            let bytes = bytes(api, &path, blob, MAX_BYTES).await?;
            files.add(path, Some(bytes))?;
        }
        let mut workflows = Vec::new();
        for _ in 0..ROUND_LIMIT {
            let mut wanted = BTreeSet::new();
            unread.retain(|path| {
                let workflow = Workflow::read(path, &files.read(path).unwrap_or_default(), &files);
                let lacking = files.lacking.take();
                let is_whole = lacking.is_empty();
                workflows.extend(is_whole.then_some(workflow));
                wanted.extend(lacking);
                !is_whole
            });
            if unread.is_empty() {
                workflows.sort_by(|one, other| one.path.cmp(&other.path));
                return Ok(WorkflowSet::new(workflows, BTreeMap::new()));
            }
            let found = join_all(wanted.iter().map(|path| batch.file("HEAD", path))).await;
            for (path, blob) in wanted.into_iter().zip(found) {
                let bytes = match blob.map_err(unknown)? {
                    Some(blob) => Some(bytes(api, &path, Some(blob), MAX_BYTES).await?),
                    None => None,
                };
                files.add(path, bytes)?;
            }
        }
        Err(too_much())
    }
}

/// REST has the bytes of a file that is too long for GraphQL, or is not UTF-8.
async fn bytes(api: &RepoApi, path: &str, blob: Option<Blob>, limit: usize) -> Fact<Vec<u8>> {
    if let Some(bytes) = blob.and_then(Blob::into_bytes) {
        return Ok(bytes);
    }
    let route = Route::new("contents").path(path);
    let reply = api.download(route, "application/vnd.github.raw+json", limit + 1).await;
    Ok(reply.map_err(unknown)?.body)
}

fn too_much() -> Unknown {
    Unknown::because(format!(
        "its workflows and actions are over {} MiB, or nest too deep",
        TOTAL_LIMIT >> 20
    ))
    .fix("run `freshdog check` in a clone")
}

/// The files read so far. It remembers which others were asked for.
#[derive(Default)]
struct Fetched {
    files: BTreeMap<String, Option<Vec<u8>>>,
    size: usize,
    lacking: RefCell<BTreeSet<String>>,
}

impl Fetched {
    fn add(&mut self, path: String, bytes: Option<Vec<u8>>) -> Fact<()> {
        self.size += bytes.as_ref().map_or(0, Vec::len);
        self.files.insert(path, bytes);
        if self.size > TOTAL_LIMIT { Err(too_much()) } else { Ok(()) }
    }
}

impl Files for Fetched {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).cloned().unwrap_or_else(|| {
            self.lacking.borrow_mut().insert(path.to_owned());
            None
        })
    }
}
