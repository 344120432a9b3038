//! What the fake knows of a repository. Fields are public: set what has no method.

mod actions;
mod issues;
mod uploads;

use std::collections::BTreeMap;

pub use actions::{Job, Run, Workflow};
pub use issues::{Author, Comment, Issue, Pull};
pub use uploads::{Analysis, Artifact, Asset, Deployment, Release};

use crate::support::repo::Repo;
use crate::support::time::Time;

/// The names of secrets and variables at one level.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub secrets: Vec<String>,
    pub variables: Vec<String>,
}

impl Names {
    pub fn secret(&mut self, name: &str) -> &mut Names {
        self.secrets.push(name.to_uppercase());
        self
    }

    pub fn variable(&mut self, name: &str) -> &mut Names {
        self.variables.push(name.to_uppercase());
        self
    }
}

#[derive(Debug)]
pub struct Hosted {
    pub id: u64,
    pub full_name: String,
    pub former_names: Vec<String>,
    /// Commits, contents and the list of workflows come from here.
    pub git: Repo,
    pub default_branch: String,
    pub private: bool,
    pub archived: bool,
    pub has_issues: bool,
    /// The full name of the repository that this one is a fork of.
    pub parent: Option<String>,
    /// The default is the date of the newest commit.
    pub pushed_at: Option<Time>,

    pub names: Names,
    pub organization: Names,
    pub environments: BTreeMap<String, Names>,
    /// `read` or `write`.
    pub default_permissions: &'static str,
    pub actions_may_open_pull_requests: bool,
    /// Branches, each with the type of a rule on it.
    pub rules: Vec<(String, String)>,
    pub(super) denied: Vec<String>,

    pub workflows: Vec<Workflow>,
    pub runs: Vec<Run>,
    /// Filtered lists of runs know nothing newer, as when GitHub's search index lags.
    pub filtered_runs_end_at: Option<Time>,
    pub releases: Vec<Release>,
    pub artifacts: Vec<Artifact>,
    pub analyses: Vec<Analysis>,
    pub deployments: Vec<Deployment>,

    /// Issues and pull requests, by number.
    pub issues: Vec<Issue>,
    /// A newly created issue is missing from this many listings.
    pub issue_list_lag: usize,
    /// Labels and assignees that earn a 422.
    pub refused: Vec<String>,
}

impl Hosted {
    /// Starts with the settings of a new repository on GitHub.
    pub(super) fn new(id: u64, full_name: &str, git: &Repo) -> Hosted {
        Hosted {
            id,
            full_name: full_name.to_owned(),
            former_names: Vec::new(),
            git: git.clone(),
            default_branch: "main".to_owned(),
            private: false,
            archived: false,
            has_issues: true,
            parent: None,
            pushed_at: None,
            names: Names::default(),
            organization: Names::default(),
            environments: BTreeMap::new(),
            default_permissions: "read",
            actions_may_open_pull_requests: false,
            rules: Vec::new(),
            denied: Vec::new(),
            workflows: Vec::new(),
            runs: Vec::new(),
            filtered_runs_end_at: None,
            releases: Vec::new(),
            artifacts: Vec::new(),
            analyses: Vec::new(),
            deployments: Vec::new(),
            issues: Vec::new(),
            issue_list_lag: 0,
            refused: Vec::new(),
        }
    }

    pub fn secret(&mut self, name: &str) -> &mut Hosted {
        self.names.secret(name);
        self
    }

    pub fn variable(&mut self, name: &str) -> &mut Hosted {
        self.names.variable(name);
        self
    }

    pub fn environment(&mut self, name: &str) -> &mut Names {
        self.environments.entry(name.to_owned()).or_default()
    }

    pub fn allow_pull_requests(&mut self) -> &mut Hosted {
        self.actions_may_open_pull_requests = true;
        self
    }

    /// Puts a rule such as `pull_request` or `update` on a branch.
    pub fn rule(&mut self, branch: &str, kind: &str) -> &mut Hosted {
        self.rules.push((branch.to_owned(), kind.to_owned()));
        self
    }

    /// Takes a scope (`actions`), or only its writing (`issues:write`), from the default token.
    pub fn deny(&mut self, scope: &str) -> &mut Hosted {
        self.denied.push(scope.to_owned());
        self
    }

    /// Answers 422 to a write that holds this label or assignee.
    pub fn refuse(&mut self, name: &str) -> &mut Hosted {
        self.refused.push(name.to_owned());
        self
    }

    /// The old name redirects. A run is given the new one, unless it sets `GITHUB_REPOSITORY`.
    pub fn rename(&mut self, full_name: &str) -> &mut Hosted {
        self.former_names.push(std::mem::replace(&mut self.full_name, full_name.to_owned()));
        self
    }

    pub(super) fn is_home(&self) -> bool {
        self.id == 1
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.former_names.iter().chain([&self.full_name]).any(|it| it.eq_ignore_ascii_case(name))
    }

    pub(super) fn catch_up(&mut self) {
        self.filtered_runs_end_at = None;
        self.issue_list_lag = 0;
        self.issues.iter_mut().for_each(|issue| issue.unlisted_for = 0);
    }

    /// Git's output as text, or `None` if it fails.
    pub fn ask_git(&self, arguments: &[&str]) -> Option<String> {
        self.git.try_git(arguments).map(|output| String::from_utf8_lossy(&output).into_owned())
    }
}

fn pushed<T>(list: &mut Vec<T>, item: T) -> &mut T {
    list.push(item);
    list.last_mut().unwrap()
}
