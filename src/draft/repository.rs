//! What is known about a repository, apart from its workflows.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::evidence::commit_log::Log;
use crate::git::Prefix;
use crate::model::{Fact, Unknown};

#[derive(Default)]
pub struct Repository {
    /// Turns a workflow's paths into the manifest's.
    pub prefix: Prefix,
    /// A person will read the draft beside a clone, so it may hold a guess.
    pub is_cloned: bool,
    /// `OWNER/NAME`.
    pub name: Option<String>,
    pub default_branch: Option<String>,
    /// By branch; `None` is the default one.
    pub logs: BTreeMap<Option<String>, Fact<Rc<Log>>>,
}

impl Repository {
    pub fn log(&self, branch: &Option<String>) -> Option<&Log> {
        self.logs.get(branch)?.as_deref().ok()
    }

    /// Why history could not be read in full.
    pub fn gaps(&self) -> Vec<&Unknown> {
        let gaps = self.logs.values().filter_map(|log| match log {
            Ok(log) => log.gap.as_ref(),
            Err(unknown) => Some(unknown),
        });
        let mut gaps: Vec<&Unknown> = gaps.collect();
        gaps.dedup();
        gaps
    }
}
