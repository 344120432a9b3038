//! The recent commits of a branch, with who made them and what they wrote.

use super::committed::{fetch, tip_of};
use super::context::{Context, blocking};
use super::store::Question;
use crate::git::Checkout;
use crate::manifest::composed;
use crate::model::{Fact, Unknown};
use crate::schedule::Time;
use std::collections::{BTreeSet, HashSet};

/// Over a year of an hourly job.
const COMMIT_LIMIT: &str = "--max-count=10000";

/// The log of this branch, or of `HEAD`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CommitLog(pub Option<String>);

/// Paths are from the directory checked.
#[derive(Debug, Default)]
pub struct Log {
    /// Newest first, without merges and without a commit that has no parent.
    pub commits: Vec<Commit>,
    /// Those at the tip.
    pub files: BTreeSet<String>,
    /// Why older commits are missing.
    pub gap: Option<Unknown>,
}

#[derive(Debug)]
pub struct Commit {
    pub time: Time,
    /// `Name <address>`.
    pub author: String,
    pub subject: String,
    /// The files that it added or changed.
    pub wrote: Vec<String>,
    /// Those of them that were new.
    pub added: Vec<String>,
}

impl Question for CommitLog {
    type Answer = Log;

    async fn read(&self, context: &Context) -> Fact<Log> {
        let checkout = tip_of(self.0.clone(), context).await?;
        let head = checkout.head.clone().unwrap_or_default();
        let here = blocking(move || read(&checkout)).await;
        if here.as_ref().is_ok_and(|log| log.gap.is_none()) {
            return here;
        }
        match fetch(head, context).await {
            Ok(Some(fetched)) if fetched.head.is_some() => blocking(move || read(&fetched)).await,
            _ => here,
        }
    }
}

fn read(checkout: &Checkout) -> Fact<Log> {
    let head = checkout.head.as_deref().unwrap_or_default();
    let local = |path: &str| composed(&checkout.prefix.localise(path)).into_owned();
    let listed = checkout.git.run(&[
        "log",
        COMMIT_LIMIT,
        "--min-parents=1",
        "--max-parents=1",
        "--format=%ct %an <%ae>%x00%s",
        "--encoding=UTF-8",
        "--no-color",
        "--no-relative",
        "--no-renames",
        "--raw",
        "-z",
        head,
        "--",
    ])?;
    let mut fields = listed.split('\0').map(|field| field.trim_start_matches('\n')).peekable();
    let mut commits = Vec::new();
    while let Some((seconds, author)) = fields.next().and_then(|field| field.split_once(' ')) {
        let subject = fields.next().unwrap_or_default().to_owned();
        let (mut wrote, mut added) = (Vec::new(), Vec::new());
        while let Some(facts) = fields.next_if(|field| field.starts_with(':')) {
            let path = fields.next().filter(|_| !facts.ends_with('D')).map(local);
            added.extend(path.clone().filter(|_| facts.ends_with('A')));
            wrote.extend(path);
        }
        let time = seconds.parse().ok().and_then(|seconds| Time::from_timestamp(seconds, 0));
        commits.extend(time.map(|time| Commit {
            time,
            author: author.to_owned(),
            subject,
            wrote,
            added,
        }));
    }
    commits.sort_by_key(|commit| std::cmp::Reverse(commit.time));

    let tree = checkout.git.run(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", head])?;
    let files = tree.split_terminator('\0').map(local).collect();
    let shallow = || Unknown::because("this clone is shallow").fix("git fetch --unshallow");
    Ok(Log { commits, files, gap: is_cut(checkout, head).then(shallow) })
}

fn is_cut(checkout: &Checkout, head: &str) -> bool {
    if checkout.shallow.is_empty() {
        return false;
    }
    let roots = checkout.git.run(&["rev-list", "--max-parents=0", head, "--"]).unwrap_or_default();
    roots.lines().collect::<HashSet<&str>>().into_iter().any(|root| checkout.is_boundary(root))
}
