//! Issues, their comments, and pull requests, which GitHub counts as issues.

use super::{Hosted, pushed};
use crate::support::time::{IntoTime, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    pub login: String,
    /// `User`, `Bot` or `Organization`.
    pub kind: &'static str,
    pub association: &'static str,
}

impl Author {
    pub fn new(login: &str, kind: &'static str, association: &'static str) -> Author {
        Author { login: login.to_owned(), kind, association }
    }

    pub fn actions() -> Author {
        Author::new("github-actions[bot]", "Bot", "NONE")
    }

    pub fn owner() -> Author {
        Author::new("octocat", "User", "OWNER")
    }

    pub fn stranger() -> Author {
        Author::new("stranger", "User", "NONE")
    }
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub body: String,
    pub author: Author,
    pub created_at: Time,
}

#[derive(Clone, Debug)]
pub struct Pull {
    pub branch: String,
    pub files: Vec<String>,
    pub from_fork: bool,
    pub merged: bool,
}

#[derive(Clone, Debug)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: Author,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub comments: Vec<Comment>,
    pub created_at: Time,
    pub updated_at: Time,
    pub closed_at: Option<Time>,
    pub state_reason: Option<String>,
    pub locked: bool,
    pub pull: Option<Pull>,
    /// The number of listings that will still miss it.
    pub unlisted_for: usize,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub fn state(&self) -> &'static str {
        if self.is_open() { "open" } else { "closed" }
    }

    pub fn body(&mut self, body: &str) -> &mut Issue {
        self.body = body.to_owned();
        self
    }

    pub fn by(&mut self, author: Author) -> &mut Issue {
        self.author = author;
        self
    }

    pub fn label(&mut self, label: &str) -> &mut Issue {
        self.labels.push(label.to_owned());
        self
    }

    pub fn updated(&mut self, at: impl IntoTime) -> &mut Issue {
        self.updated_at = at.into_time();
        self
    }

    pub fn comment(&mut self, author: Author, body: &str, at: impl IntoTime) -> &mut Issue {
        let created_at = at.into_time();
        self.comments.push(Comment { body: body.to_owned(), author, created_at });
        self.updated(created_at)
    }

    /// The reason is `completed`, `not_planned` or `duplicate`.
    pub fn close(&mut self, reason: &str, at: impl IntoTime) -> &mut Issue {
        let at = at.into_time();
        (self.closed_at, self.state_reason) = (Some(at), Some(reason.to_owned()));
        self.updated(at)
    }

    pub fn merged(&mut self, at: impl IntoTime) -> &mut Issue {
        self.pull.as_mut().expect("a pull request").merged = true;
        self.close("completed", at)
    }

    pub fn in_fork(&mut self) -> &mut Issue {
        self.pull.as_mut().expect("a pull request").from_fork = true;
        self.by(Author::stranger())
    }
}

impl Hosted {
    /// Adds an open issue by `github-actions[bot]`.
    pub fn open_issue(&mut self, title: &str, at: impl IntoTime) -> &mut Issue {
        let at = at.into_time();
        let issue = Issue {
            number: self.issues.last().map_or(1, |issue| issue.number + 1),
            title: title.to_owned(),
            body: String::new(),
            author: Author::actions(),
            labels: Vec::new(),
            assignees: Vec::new(),
            comments: Vec::new(),
            created_at: at,
            updated_at: at,
            closed_at: None,
            state_reason: None,
            locked: false,
            pull: None,
            unlisted_for: 0,
        };
        pushed(&mut self.issues, issue)
    }

    /// Adds an open pull request. Its head is the tip of `branch`, if git has such a branch.
    pub fn open_pull(&mut self, branch: &str, files: &[&str], at: impl IntoTime) -> &mut Issue {
        let files = files.iter().map(|file| file.to_string()).collect();
        let issue = self.open_issue(&format!("Merge {branch}"), at);
        issue.pull =
            Some(Pull { branch: branch.to_owned(), files, from_fork: false, merged: false });
        issue
    }

    pub fn issue(&mut self, number: u64) -> &mut Issue {
        self.issues.iter_mut().find(|issue| issue.number == number).expect("the issue exists")
    }
}
