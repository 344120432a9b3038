//! Releases, artifacts, analyses and deployments.

use super::{Hosted, pushed};
use crate::support::time::{IntoTime, Time};

#[derive(Clone, Debug)]
pub struct Release {
    pub id: u64,
    pub tag: String,
    pub published_at: Time,
    pub draft: bool,
    pub prerelease: bool,
    pub assets: Vec<Asset>,
}

#[derive(Clone, Debug)]
pub struct Asset {
    pub id: u64,
    pub name: String,
    pub content: Vec<u8>,
    pub updated_at: Time,
}

impl Release {
    pub fn draft(&mut self) -> &mut Release {
        self.draft = true;
        self
    }

    pub fn asset(
        &mut self,
        name: &str,
        content: impl Into<Vec<u8>>,
        at: impl IntoTime,
    ) -> &mut Release {
        let (id, updated_at) = (self.id * 1000 + self.assets.len() as u64, at.into_time());
        self.assets.push(Asset { id, name: name.to_owned(), content: content.into(), updated_at });
        self
    }
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub id: u64,
    pub name: String,
    pub size: u64,
    pub created_at: Time,
    pub branch: String,
    pub expired: bool,
    pub from_fork: bool,
    pub run_id: u64,
}

impl Artifact {
    pub fn branch(&mut self, branch: &str) -> &mut Artifact {
        self.branch = branch.to_owned();
        self
    }

    pub fn expired(&mut self) -> &mut Artifact {
        self.expired = true;
        self
    }

    pub fn in_fork(&mut self) -> &mut Artifact {
        self.from_fork = true;
        self
    }
}

#[derive(Clone, Debug)]
pub struct Analysis {
    pub tool: String,
    pub category: &'static str,
    pub reference: String,
    pub error: &'static str,
    pub created_at: Time,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub id: u64,
    pub environment: String,
    /// Oldest first, a minute apart.
    pub states: Vec<&'static str>,
    pub created_at: Time,
}

impl Hosted {
    /// Adds one of the default branch, with no error.
    pub fn analysis(&mut self, tool: &str, at: impl IntoTime) -> &mut Analysis {
        let (tool, reference) = (tool.to_owned(), format!("refs/heads/{}", self.default_branch));
        let analysis =
            Analysis { tool, category: "", reference, error: "", created_at: at.into_time() };
        pushed(&mut self.analyses, analysis)
    }

    pub fn deployment(&mut self, environment: &str, at: impl IntoTime, states: &[&'static str]) {
        let (id, environment) = (901 + self.deployments.len() as u64, environment.to_owned());
        let (states, created_at) = (states.to_vec(), at.into_time());
        self.deployments.push(Deployment { id, environment, states, created_at });
    }

    pub fn release(&mut self, tag: &str, at: impl IntoTime) -> &mut Release {
        let release = Release {
            id: 701 + self.releases.len() as u64,
            tag: tag.to_owned(),
            published_at: at.into_time(),
            draft: false,
            prerelease: false,
            assets: Vec::new(),
        };
        pushed(&mut self.releases, release)
    }

    /// Adds an upload of 1,024 bytes by the run that was added last, on the default branch.
    pub fn artifact(&mut self, name: &str, at: impl IntoTime) -> &mut Artifact {
        let artifact = Artifact {
            id: 801 + self.artifacts.len() as u64,
            name: name.to_owned(),
            size: 1024,
            created_at: at.into_time(),
            branch: self.default_branch.clone(),
            expired: false,
            from_fork: false,
            run_id: self.runs.last().map_or(5000, |run| run.id),
        };
        pushed(&mut self.artifacts, artifact)
    }
}
