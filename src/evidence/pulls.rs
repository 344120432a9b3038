//! Pull requests in which a job's work may be waiting.

use super::{Fact, Question, Sources, Unknown};
use crate::github::Route;
use crate::github::replies::{ChangedFile, PullRequest};

/// The last 100 updated that come from the repository's own branches, newest first.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Pulls {
    Open,
    All,
}

impl Question for Pulls {
    type Answer = Vec<PullRequest>;

    async fn read(&self, sources: &Sources) -> Fact<Vec<PullRequest>> {
        let (api, unknown) = (sources.api()?, Unknown::needing("pull-requests: read"));
        let repository = api.repository().await.map_err(&unknown)?;
        let route =
            Route::new("pulls").with("state", if *self == Pulls::Open { "open" } else { "all" });
        let route = route.with("sort", "updated").with("direction", "desc").with("per_page", 100);
        let mut pulls: Vec<PullRequest> = api.get(route).await.map_err(&unknown)?;
        pulls.retain(|pull| pull.is_from(repository));
        Ok(pulls)
    }
}

/// The first 300 files that a pull request changes, from the directory checked.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FilesOf(pub u64);

impl Question for FilesOf {
    type Answer = Vec<String>;

    async fn read(&self, sources: &Sources) -> Fact<Vec<String>> {
        let route = Route::new("pulls").segment(self.0).path("files").with("per_page", 100);
        let files = sources.api()?.list::<ChangedFile>(route, None, 3, |_| false).await;
        let files = files.map_err(Unknown::needing("pull-requests: read"))?.items;
        let prefix = sources.checkout().map(|checkout| checkout.prefix.clone()).unwrap_or_default();
        Ok(files.iter().map(|file| prefix.localise(&file.filename)).collect())
    }
}
