//! The replies that several parts read. Whatever GitHub may leave out or send as null is optional.

use serde::Deserialize;

use crate::schedule::Time;

#[derive(Debug, Clone, Deserialize)]
pub struct Repository {
    pub id: Option<u64>,
    pub full_name: String,
    pub default_branch: String,
    pub html_url: Option<String>,
    pub private: Option<bool>,
    pub archived: Option<bool>,
    pub has_issues: Option<bool>,
    pub pushed_at: Option<Time>,
    /// The repository that this one is a fork of.
    pub parent: Option<Named>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Named {
    pub full_name: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot")
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub html_url: Option<String>,
    pub title: Option<String>,
    pub body: Option<String>,
    pub state: Option<String>,
    pub state_reason: Option<String>,
    pub created_at: Option<Time>,
    pub closed_at: Option<Time>,
    pub user: Option<User>,
    pub author_association: Option<String>,
    /// There when the issue is a pull request.
    pub pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub html_url: Option<String>,
    pub created_at: Time,
    pub updated_at: Option<Time>,
    pub merged_at: Option<Time>,
    pub user: Option<User>,
    pub head: Head,
    /// Only GraphQL gives it, and then only the last.
    #[serde(default)]
    pub last_commits: Vec<Pushed>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pushed {
    pub commit: Signature,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Head {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Option<String>,
    /// Null once a fork is deleted.
    pub repo: Option<Named>,
}

impl PullRequest {
    /// Anyone can open a pull request from a fork, under any branch name.
    pub fn is_from(&self, repository: &Repository) -> bool {
        let source = self.head.repo.as_ref().and_then(|repo| repo.full_name.as_ref());
        source.is_some_and(|name| name.eq_ignore_ascii_case(&repository.full_name))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Commit {
    pub sha: String,
    pub commit: CommitDetail,
    #[serde(default)]
    pub parents: Vec<Parent>,
    /// Only where one commit was asked for, and at most 300.
    pub files: Option<Vec<ChangedFile>>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Parent {
    pub sha: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct CommitDetail {
    pub author: Option<Signature>,
    pub committer: Option<Signature>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Signature {
    pub name: Option<String>,
    pub email: Option<String>,
    pub date: Option<Time>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ChangedFile {
    pub filename: String,
    pub status: Option<String>,
}

impl Commit {
    pub fn time(&self) -> Option<Time> {
        self.commit.committer.as_ref()?.date
    }

    /// `Name <address>`, as git writes it.
    pub fn author(&self) -> String {
        let Some(Signature { name, email, .. }) = &self.commit.author else { return String::new() };
        format!(
            "{} <{}>",
            name.as_deref().unwrap_or_default(),
            email.as_deref().unwrap_or_default()
        )
    }
}
