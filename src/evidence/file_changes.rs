//! The commits that changed some files within a span of time.

use chrono::SecondsFormat;
use futures_util::future::join_all;

use super::{Context, Question, blocking};
use crate::git::Checkout;
use crate::github::{Route, needing, replies};
use crate::model::Fact;
use crate::schedule::Time;

/// For each file. More than this, and no single commit stands out.
const COMMIT_LIMIT: usize = 30;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileChanges {
    /// From the repository's root.
    pub files: Vec<String>,
    pub after: Time,
    pub until: Time,
}

#[derive(Debug, Clone)]
pub struct FileChange {
    pub time: Time,
    pub commit: String,
    pub file: String,
}

impl Question for FileChanges {
    /// Oldest first.
    type Answer = Vec<FileChange>;

    async fn read(&self, context: &Context) -> Fact<Vec<FileChange>> {
        let clone = context.checkout().ok().filter(|it| it.shallow.is_empty() && !it.is_partial());
        let each = self.files.iter().map(async |file| {
            let commits = match clone.cloned() {
                Some(checkout) => {
                    let (question, file) = (self.clone(), file.clone());
                    blocking(move || question.by_git(&checkout, &file)).await?
                }
                None => self.by_api(file, context).await?,
            };
            let change = |(time, commit)| FileChange { time, commit, file: file.clone() };
            Ok(commits.into_iter().map(change).collect())
        });
        let all: Fact<Vec<Vec<FileChange>>> = join_all(each).await.into_iter().collect();
        let mut all = all?.concat();
        all.retain(|change| self.after < change.time && change.time <= self.until);
        all.sort_by_key(|change| change.time);
        Ok(all)
    }
}

impl FileChanges {
    fn bounds(&self) -> [String; 2] {
        [self.after, self.until].map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true))
    }

    /// Along first parents, so that a change is dated by when it reached the branch.
    fn by_git(&self, checkout: &Checkout, file: &str) -> Fact<Vec<(Time, String)>> {
        let [after, until] = self.bounds();
        let (after, until) = (format!("--since={after}"), format!("--until={until}"));
        let (head, file) =
            (checkout.head.as_deref().unwrap_or("HEAD"), checkout.prefix.to_root(file));
        let Some(file) = file else { return Ok(Vec::new()) };
        let listing =
            ["rev-list", "--timestamp", "--first-parent", &after, &until, head, "--", &file];
        let listed = checkout.git.run(&listing)?;
        let commits = listed.lines().rev().take(COMMIT_LIMIT).filter_map(|line| {
            let (seconds, id) = line.split_once(' ')?;
            Some((Time::from_timestamp(seconds.parse().ok()?, 0)?, id.to_owned()))
        });
        Ok(commits.collect())
    }

    async fn by_api(&self, file: &str, context: &Context) -> Fact<Vec<(Time, String)>> {
        let [after, until] = self.bounds();
        let route =
            Route::new("commits").with("path", file).with("since", after).with("until", until);
        let listed = context.api()?.get(route.with("per_page", COMMIT_LIMIT)).await;
        let listed: Vec<replies::Commit> = listed.map_err(needing("contents: read"))?;
        Ok(listed.into_iter().filter_map(|commit| Some((commit.time()?, commit.sha))).collect())
    }
}
