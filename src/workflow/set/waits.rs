//! Which workflows a `workflow_run` trigger waits for.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::text::words;
use crate::workflow::interpret::value::{ANY, ONE, SOME};
use crate::workflow::read::Workflow;
use crate::workflow::syntax::yaml::Scalar;

/// Each such name is compared with every workflow, so only this many are looked into.
const MAX_COMPARED: usize = 100;

/// A name in a `workflow_run` trigger that no workflow has.
#[derive(Debug, Clone)]
pub struct BrokenWait {
    pub name: Scalar,
    /// The path of the scheduled workflow whose name is most like it.
    pub meant: String,
}

/// Empty when a workflow cannot be read, because it could have any name.
pub fn broken(workflows: &[Workflow]) -> Vec<BrokenWait> {
    if workflows.iter().any(|workflow| workflow.invalid.is_some()) {
        return Vec::new();
    }
    let index = NameIndex::new(workflows);
    let unknown = workflows.iter().flat_map(|waiting| {
        let (unknown, known): (Vec<_>, Vec<_>) =
            waiting.waits_for().into_iter().partition(|name| {
                index.find(&name.value).is_some_and(|found| found.is_empty())
                    && !is_githubs(&name.value)
// These have a meaning in a pattern, which is not worked out here.
&& !name.value.contains(['\\', '?', '[', '!'])
            });
        let known = Rc::new(known);
        unknown.into_iter().map(move |name| (waiting, name, known.clone()))
    });
    let waits = unknown.take(MAX_COMPARED).filter_map(|(waiting, name, known)| {
        let others = workflows.iter().filter(|it| it.is_scheduled() && it.path != waiting.path);
        let short = |text: &str| text.to_lowercase().chars().take(80).collect::<String>();
        let wanted = short(&name.value);
        let distance = |own: &str| strsim::levenshtein(&wanted, &short(own));
        let meant = others.min_by_key(|it| spellings(it).map(distance).min())?;
        // While another name in the trigger works, only a near miss is a mistake.
        let is_near = words::nearest(&name.value, spellings(meant)).is_some()
            && !known.iter().any(|other| meant.is_named(&other.value));
        (known.is_empty() || is_near).then(|| BrokenWait { name, meant: meant.path.clone() })
    });
    waits.collect()
}

/// What someone might call the workflow in a trigger.
fn spellings(workflow: &Workflow) -> impl Iterator<Item = &str> + Clone {
    let file = workflow.file_name();
    workflow.name.as_deref().into_iter().chain([file, file.split('.').next().unwrap_or(file)])
}

/// GitHub runs workflows of its own, which have no file.
fn is_githubs(name: &str) -> bool {
    ["pages", "dependa", "codeql", "copilot"].iter().any(|it| name.to_lowercase().starts_with(it))
}

/// Finds the workflows for which `Workflow::is_named` holds, without trying each of them.
pub struct NameIndex<'a> {
    workflows: &'a [Workflow],
    /// Each name and each path in lower case, with the position of its workflow.
    names: BTreeSet<(String, usize)>,
    /// Each end of a path that starts with `.github/`.
    path_ends: HashMap<&'a str, Vec<usize>>,
    wildcards_tried: Cell<usize>,
}

impl<'a> NameIndex<'a> {
    pub fn new(workflows: &'a [Workflow]) -> NameIndex<'a> {
        let mut index = NameIndex {
            workflows,
            names: BTreeSet::new(),
            path_ends: HashMap::new(),
            wildcards_tried: Cell::new(0),
        };
        for (position, Workflow { name, path, .. }) in workflows.iter().enumerate() {
            let names = name.iter().chain([path]).map(|name| name.trim().to_lowercase());
            index.names.extend(names.map(|name| (name, position)));
            for end in path.match_indices(".github/").filter_map(|(start, _)| path.get(start..)) {
                index.path_ends.entry(end).or_default().push(position);
            }
        }
        index
    }

    /// A workflow may be listed twice. `None` once too many names with wildcards have been tried.
    pub fn find(&self, name: &str) -> Option<Vec<&'a Workflow>> {
        if name.contains(['*', ANY, SOME, ONE]) {
            let tried = self.wildcards_tried.replace(self.wildcards_tried.get() + 1);
            let named = self.workflows.iter().filter(|workflow| workflow.is_named(name));
            return (tried < MAX_COMPARED).then(|| named.collect());
        }
        let lower = name.trim().to_lowercase();
        let same = self.names.range((lower.clone(), 0)..=(lower.clone(), usize::MAX));
        let folder = format!("{lower}/");
        let inside = self.names.range((folder.clone(), 0)..);
        let inside = inside.take_while(|(own, _)| own.starts_with(&folder));
        let by_name = same.chain(inside).map(|(_, position)| position);
        let by_path = self.path_ends.get(name).into_iter().flatten();
        Some(by_name.chain(by_path).filter_map(|position| self.workflows.get(*position)).collect())
    }
}
