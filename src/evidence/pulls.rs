//! Pull requests in which a job's work may be waiting.

use super::{Context, Question};
use crate::github::replies::{ChangedFile, PullRequest, User};
use crate::github::{Route, needing};
use crate::model::Fact;
use crate::schedule::Time;

#[derive(Debug, Clone)]
pub struct Pull {
    pub number: u64,
    pub link: Option<String>,
    pub created_at: Time,
    pub merged_at: Option<Time>,
    /// The branch that it comes from.
    pub branch: String,
    /// A bot opened it, and not one of those that update dependencies.
    pub is_by_a_job: bool,
}

impl From<PullRequest> for Pull {
    fn from(pull: PullRequest) -> Pull {
        let is_a_job = |user: &User| {
            let login = user.login.as_deref();
            user.is_bot() && !matches!(login, Some("dependabot[bot]" | "renovate[bot]"))
        };
        Pull {
            number: pull.number,
            link: pull.html_url,
            created_at: pull.created_at,
            merged_at: pull.merged_at,
            branch: pull.head.branch,
            is_by_a_job: pull.user.as_ref().is_some_and(is_a_job),
        }
    }
}

/// The last 100 updated that come from the repository's own branches, newest first.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Pulls {
    Open,
    All,
}

impl Question for Pulls {
    type Answer = Vec<Pull>;

    async fn read(&self, context: &Context) -> Fact<Vec<Pull>> {
        let (api, unknown) = (context.api()?, needing("pull-requests: read"));
        let repository = api.repository().await.map_err(&unknown)?;
        let route =
            Route::new("pulls").with("state", if *self == Pulls::Open { "open" } else { "all" });
        let route = route.with("sort", "updated").with("direction", "desc").with("per_page", 100);
        let pulls: Vec<PullRequest> = api.get(route).await.map_err(&unknown)?;
        Ok(pulls.into_iter().filter(|pull| pull.is_from(repository)).map(Pull::from).collect())
    }
}

/// The first 300 files that a pull request changes, from the directory checked.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FilesOf(pub u64);

impl Question for FilesOf {
    type Answer = Vec<String>;

    async fn read(&self, context: &Context) -> Fact<Vec<String>> {
        let route = Route::new("pulls").segment(self.0).path("files").with("per_page", 100);
        let files = context.api()?.list::<ChangedFile>(route, None, 3, |_| false).await;
        let files = files.map_err(needing("pull-requests: read"))?.items;
        let prefix = context.checkout().map(|checkout| checkout.prefix.clone()).unwrap_or_default();
        Ok(files.iter().map(|file| prefix.localise(&file.filename)).collect())
    }
}
