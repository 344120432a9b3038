//! What other workflows write to a job's branch, and so could keep a dead job's output fresh.

use std::collections::BTreeMap;

use super::steps::CommitTarget;
use crate::evidence::commit_log::Commit;
use crate::manifest::Pattern;

/// How many of a workflow's newest commits show what it writes.
const SAMPLE: usize = 15;

/// Each file, with the workflow that wrote it.
pub struct OtherWriters<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> OtherWriters<'a> {
    /// `commits` are those of each of `targets`, newest first.
    pub fn of(
        own: &CommitTarget<'_>,
        targets: &[CommitTarget<'a>],
        commits: &[Vec<&'a Commit>],
    ) -> OtherWriters<'a> {
        let mut files = BTreeMap::new();
        for (target, commits) in targets.iter().zip(commits) {
            if target.branch == own.branch && target.workflow.path != own.workflow.path {
                let wrote = commits.iter().take(SAMPLE).flat_map(|commit| &commit.wrote);
                let staged = wrote.filter(|file| target.stages(file));
                files.extend(staged.map(|file| (file.as_str(), target.workflow.file_name())));
            }
        }
        OtherWriters(files)
    }

    /// A workflow that writes something that `glob` takes in.
    pub fn within(&self, glob: &str) -> Option<&'a str> {
        let pattern = Pattern::path(glob).ok()?;
        self.0.iter().find(|(file, _)| pattern.covers(file)).map(|(_, workflow)| *workflow)
    }
}
