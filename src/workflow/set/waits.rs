//! Which workflows a `workflow_run` trigger waits for.

use std::collections::{BTreeSet, HashMap};

use crate::workflow::interpret::value::{ANY, ONE, SOME};
use crate::workflow::read::Workflow;
use crate::workflow::syntax::yaml::Scalar;

/// A `workflow_run` trigger that names a workflow which does not exist.
#[derive(Debug, Clone)]
pub struct BrokenWait {
    /// The path of the workflow that has the trigger.
    pub path: String,
    pub unknown: Vec<Scalar>,
    /// The other names in the trigger.
    pub known: Vec<Scalar>,
}

/// Empty when a workflow cannot be read, because it could have any name.
pub fn broken(workflows: &[Workflow]) -> Vec<BrokenWait> {
    if workflows.iter().any(|workflow| workflow.invalid.is_some()) {
        return Vec::new();
    }
    let index = NameIndex::new(workflows);
    let mut exists: HashMap<String, bool> = HashMap::new();
    let waits = workflows.iter().filter_map(|workflow| {
        let (known, unknown): (Vec<_>, Vec<_>) =
            workflow.waits_for().into_iter().partition(|name| {
                *exists
                    .entry(name.value.clone())
                    .or_insert_with(|| !index.find(&name.value).is_empty())
            });
        (!unknown.is_empty()).then(|| BrokenWait { path: workflow.path.clone(), unknown, known })
    });
    waits.collect()
}

/// Finds the workflows for which `Workflow::is_named` holds, without trying each of them.
pub struct NameIndex<'a> {
    workflows: &'a [Workflow],
    /// Each name and each path in lower case, with the position of its workflow.
    names: BTreeSet<(String, usize)>,
    /// Each end of a path that starts with `.github/`.
    path_ends: HashMap<&'a str, Vec<usize>>,
}

impl<'a> NameIndex<'a> {
    pub fn new(workflows: &'a [Workflow]) -> NameIndex<'a> {
        let mut index = NameIndex { workflows, names: BTreeSet::new(), path_ends: HashMap::new() };
        for (position, Workflow { name, path, .. }) in workflows.iter().enumerate() {
            let names = name.iter().chain([path]).map(|name| name.trim().to_lowercase());
            index.names.extend(names.map(|name| (name, position)));
            for end in path.match_indices(".github/").filter_map(|(start, _)| path.get(start..)) {
                index.path_ends.entry(end).or_default().push(position);
            }
        }
        index
    }

    /// A workflow may be listed twice.
    pub fn find(&self, name: &str) -> Vec<&'a Workflow> {
        if name.contains(['*', ANY, SOME, ONE]) {
            return self.workflows.iter().filter(|workflow| workflow.is_named(name)).collect();
        }
        let lower = name.trim().to_lowercase();
        let same = self.names.range((lower.clone(), 0)..=(lower.clone(), usize::MAX));
        let folder = format!("{lower}/");
        let inside = self.names.range((folder.clone(), 0)..);
        let inside = inside.take_while(|(own, _)| own.starts_with(&folder));
        let by_name = same.chain(inside).map(|(_, position)| position);
        let by_path = self.path_ends.get(name).into_iter().flatten();
        by_name.chain(by_path).filter_map(|position| self.workflows.get(*position)).collect()
    }
}
