//! Lists, dates and reads committed files through GitHub's REST API.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::Deserialize;

use super::history::FULL_HISTORY;
use super::survey::{Group, needs_no_read, size_tells_all, unreadable, with_bytes};
use crate::evidence::Context;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::observation::{Changed, Member, Observation};
use crate::git::{Entry, Prefix, Tree};
use crate::github::replies::Commit;
use crate::github::{ApiError, RepoApi, Route, needing};
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};

/// How many of a folder's commits are opened in search of one that changed a member.
const COMMITS_OPENED: usize = 15;
/// How many files of one output are dated or read singly.
const FILE_LIMIT: usize = 50;

fn unknown(error: ApiError) -> Unknown {
    needing("contents: read")(error)
}

pub async fn tip(api: &RepoApi, branch: &str) -> Fact<String> {
    let newest = commits(api, branch, "", 1).await?.into_iter().next();
    newest.map(|commit| commit.sha).ok_or_else(|| Unknown::because("the branch has no commit"))
}

/// With no `branch`, on the default one.
pub async fn observe(
    api: &RepoApi,
    prefix: &Prefix,
    output: &Arc<Output>,
    branch: Option<&str>,
) -> Fact<Observation> {
    // Asked first in any case: it tells a missing file from a repository that is hidden from us.
    let default_branch = &api.repository().await.map_err(unknown)?.default_branch;
    let branch = branch.unwrap_or(default_branch);
    let tree = Tree::new(prefix, entries(api, prefix, output, branch).await?);
    let mut groups = Group::all_of(output, tree.members(output));
    if groups.len() > FILE_LIMIT {
        return Err(too_many());
    }
    let dated = groups.iter_mut().map(async |group| {
        if let Err(gap) = date(api, prefix, group, branch).await {
            group.settle(Some(Changed::unknown(gap)), Via::Api, |_| true);
        }
    });
    join_all(dated).await;
    if let [group] = groups.as_slice()
        && group.entries.is_empty()
    {
        return Ok(group.missing(tree.nearest(&output.subject)));
    }
    let files = groups.iter().flat_map(|group| group.members(prefix));
    let members = files.enumerate().map(async |(index, (member, entry))| {
        if needs_no_read(output, entry) {
            Member { size: Some(Ok(u64::from(!entry.is_empty()))), ..member }
        } else if index < FILE_LIMIT {
            with_content(api, member, output, entry, branch).await
        } else {
            unreadable(member, output, too_many())
        }
    });
    Ok(Observation::Found { via: Via::Api, members: join_all(members).await })
}

fn too_many() -> Unknown {
    Unknown::because(format!("it has over {FILE_LIMIT} files to ask GitHub about"))
        .fix("run `freshdog check` in a clone")
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Contents {
    File { sha: String, size: u64 },
    Folder(#[expect(dead_code, reason = "only the shape matters")] Vec<serde::de::IgnoredAny>),
}

#[derive(Deserialize)]
struct Listed {
    tree: Vec<ListedEntry>,
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct ListedEntry {
    path: String,
    mode: String,
    sha: String,
}

fn contents(path: &str, branch: &str) -> Route {
    Route::new("contents").path(path).with("ref", branch)
}

fn base(prefix: &Prefix, output: &Output) -> Fact<String> {
    let base = output.pattern().and_then(|pattern| prefix.to_root(pattern.base()));
    base.ok_or_else(|| Unknown::because("it lies outside the repository"))
}

async fn entries(
    api: &RepoApi,
    prefix: &Prefix,
    output: &Output,
    branch: &str,
) -> Fact<Vec<Entry>> {
    let path = base(prefix, output)?;
    if !path.is_empty() && output.pattern().is_some_and(|pattern| !pattern.is_glob()) {
        match api.get(contents(&path, branch)).await {
            Ok(Contents::File { sha, .. }) => {
                return Ok(vec![Entry { path, object: sha, mode: String::new() }]);
            }
            Ok(Contents::Folder(_)) => {}
            Err(error) if error.status() == Some(404) => return Ok(Vec::new()),
            Err(error) => return Err(unknown(error)),
        }
    }
    match api
        .get(Route::new("git/trees").segment(branch).with("recursive", 1))
        .await
        .map_err(unknown)?
    {
        Listed { truncated: true, .. } => Err(too_many()),
        Listed { tree, .. } => {
            let files = tree
                .into_iter()
                .filter(|entry| !entry.mode.trim_start_matches('0').starts_with('4'));
            Ok(files
                .map(|entry| Entry { path: entry.path, object: entry.sha, mode: entry.mode })
                .collect())
        }
    }
}

async fn with_content(
    api: &RepoApi,
    member: Member,
    output: &Output,
    entry: &Entry,
    branch: &str,
) -> Member {
    let size = match api.get(contents(&entry.path, branch)).await {
        Ok(Contents::File { size, .. }) => size,
        Ok(Contents::Folder(_)) => {
            return unreadable(member, output, Unknown::because("it is no file"));
        }
        Err(error) => return unreadable(member, output, unknown(error)),
    };
    if size_tells_all(output, size) || size > SIZE_LIMIT as u64 {
        return member.with_content(output, Ok(size), || Err(too_large()));
    }
    let reply = api
        .download(contents(&entry.path, branch), "application/vnd.github.raw+json", SIZE_LIMIT)
        .await;
    with_bytes(member, output, reply.map(|reply| reply.body).map_err(unknown))
}

/// Dates a group that a shallow clone could only bound, or adds why it stays so.
pub async fn date_from_boundary(context: &Context, prefix: &Prefix, group: &mut Group) {
    let (Some(boundary), Some(latest)) =
        (group.boundary.clone(), group.changed.as_ref().and_then(Changed::latest))
    else {
        return;
    };
    if let Err(gap) = async { date(context.api()?, prefix, group, &boundary).await }.await {
        let fix = match gap.fix {
            Some(fix) => format!("{fix}, or check out with `fetch-depth: 0`"),
            None => FULL_HISTORY.to_owned(),
        };
        let gap = Unknown::because(format!("this clone is shallow, and {}", gap.why)).fix(fix);
        group.changed = Some(Changed::no_later_than(latest, gap));
    }
}

async fn commits(api: &RepoApi, from: &str, path: &str, count: usize) -> Fact<Vec<Commit>> {
    let route = Route::new("commits").with("sha", from).with("per_page", count);
    api.get(if path.is_empty() { route } else { route.with("path", path) }).await.map_err(unknown)
}

async fn date(api: &RepoApi, prefix: &Prefix, group: &mut Group, from: &str) -> Fact<()> {
    let output = group.output.clone();
    if !output.content.ignore_lines.is_empty() {
        return Err(Unknown::because("`ignore_lines` needs history that could not be fetched"));
    }
    let is_glob = output.pattern().is_some_and(|pattern| pattern.is_glob());
    let (path, is_exact) = match group.entries.as_slice() {
        [entry] => (entry.path.clone(), true),
        [] if is_glob => {
            return Err(Unknown::because("GitHub cannot say whether a glob ever matched"));
        }
        entries => (base(prefix, &output)?, entries.is_empty()),
    };
    let count = if is_exact && output.author.is_none() { 1 } else { 100 };
    let listed = commits(api, from, &path, count).await?;
    let undated = || Unknown::because("GitHub lists no commit that changed it");
    if group.entries.is_empty() {
        let deleted = listed.first().map(|commit| commit.time().ok_or_else(undated)).transpose()?;
        group.settle(deleted.map(Changed::At), Via::Api, |_| true);
        return Ok(());
    }
    let candidates = listed.iter().filter(|commit| output.accepts_author(&commit.author()));
    for (index, commit) in candidates.enumerate() {
        let time = commit.time().ok_or_else(undated)?;
        // A folder's commit may only have deleted a member, or changed a neighbour.
        let files = match index {
            _ if is_exact => Some(vec![path.clone()]),
            ..COMMITS_OPENED => changed_files(api, &commit.sha).await?,
            _ => None,
        };
        let Some(files) = files else {
            group.settle(Some(Changed::no_later_than(time, too_many())), Via::Api, |_| true);
            return Ok(());
        };
        if group.entries.iter().any(|entry| files.contains(&entry.path)) {
            group.settle(Some(Changed::At(time)), Via::Api, |path| {
                files.iter().any(|file| file == path)
            });
            return Ok(());
        }
    }
    let oldest = listed.last().and_then(Commit::time).ok_or_else(undated)?;
    let gap =
        Unknown::because("none of the commits that GitHub lists changed it").fix(FULL_HISTORY);
    let changed = (listed.len() >= count || output.author.is_none())
        .then(|| Changed::no_later_than(oldest, gap));
    group.settle(changed, Via::Api, |_| true);
    Ok(())
}

/// `None` where GitHub cut the list short.
async fn changed_files(api: &RepoApi, commit: &str) -> Fact<Option<Vec<String>>> {
    const LISTED_AT_MOST: usize = 300;
    let commit: Commit = api.get(Route::new("commits").segment(commit)).await.map_err(unknown)?;
    let files = commit.files.filter(|files| files.len() < LISTED_AT_MOST);
    Ok(files.map(|files| files.into_iter().map(|file| file.filename).collect()))
}
