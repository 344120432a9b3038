//! Dates groups of files by one walk of git history.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::survey::Group;
use crate::evidence::observation::Changed;
use crate::git::{Blobs, Change, Checkout, Flow, Visit, pathspecs, walk};
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};
use crate::net::Budget;

pub fn date(checkout: &Checkout, groups: &mut [Group], budget: &Budget) -> Fact<()> {
    let Some(head) = &checkout.head else { return Ok(()) };
    let mut present: HashMap<String, Vec<usize>> = HashMap::new();
    let mut missing: Vec<(usize, Arc<Output>)> = Vec::new();
    for (index, group) in groups.iter_mut().enumerate() {
        group
            .entries
            .iter()
            .for_each(|entry| present.entry(entry.path.clone()).or_default().push(index));
        missing.extend(group.entries.is_empty().then(|| (index, group.output.clone())));
        group.settle(None, Via::Git, |_| true);
    }
    let owners = |path: &str| {
        let gone =
            missing.iter().filter(|(_, output)| output.has_member(&checkout.prefix.localise(path)));
        present
            .get(path)
            .into_iter()
            .flatten()
            .copied()
            .chain(gone.map(|(index, _)| *index))
            .collect()
    };
    let specs = pathspecs(&checkout.prefix, groups.iter().map(|group| group.output.as_ref()));
    let mut blobs = Blobs::new(&checkout.git);
    let mut boundaries: HashMap<String, bool> = HashMap::new();
    walk(&checkout.git, head, &specs, groups.len(), owners, |visit| {
        let Some(group) = groups.get_mut(visit.target) else { return Flow::Done };
        let commit = visit.commit;
        let is_boundary = || checkout.is_boundary(&commit.id);
        if commit.parents.is_empty()
            && *boundaries.entry(commit.id.clone()).or_insert_with(is_boundary)
        {
            let gap = Unknown::because("this clone is shallow");
            group.changed = Some(Changed::no_later_than(commit.time, gap.fix(FULL_HISTORY)));
            group.boundary = Some(commit.id.clone());
            return Flow::Done;
        }
        let touched = match &visit.changes.concat() {
            changes if changes.is_empty() => return Flow::Continue,
            _ if group.entries.is_empty() => Ok(vec![]),
            _ if budget.remaining().is_zero() && !group.output.content.ignore_lines.is_empty() => {
                Err(Unknown::out_of_time())
            }
            _ => match real_changes(&group.output, &visit, &mut blobs) {
                Ok(changes) if changes.is_empty() => return Flow::Continue,
                changes => changes,
            },
        };
        match touched {
            Ok(changes) => {
                let paths: HashSet<&str> =
                    changes.iter().map(|change| change.path.as_str()).collect();
                group.settle(Some(Changed::At(commit.time)), Via::Git, |path| paths.contains(path));
            }
            Err(gap) => group.changed = Some(Changed::no_later_than(commit.time, gap)),
        }
        Flow::Done
    })
}

pub const FULL_HISTORY: &str =
    "give the token `contents: read`, or check out with `fetch-depth: 0`";

/// The changes at a commit that show life: no deletion, by the right author, beyond ignored lines.
/// None unless the commit has such a change against every parent.
pub fn real_changes<'a>(
    output: &Output,
    visit: &Visit<'a>,
    blobs: &mut Blobs<'_>,
) -> Fact<Vec<&'a Change>> {
    if !output.accepts_author(&visit.commit.author) {
        return Ok(Vec::new());
    }
    let mut real = Vec::new();
    for against_parent in &visit.changes {
        let found_before = real.len();
        for change in against_parent {
            let counts = match (&change.before, &change.after) {
                (_, None) => false,
                (Some(before), Some(after)) if !output.content.ignore_lines.is_empty() => {
                    output.content.differs(&blobs.read(before)?, &blobs.read(after)?)
                }
                _ => true,
            };
            real.extend(counts.then_some(*change));
        }
        if real.len() == found_before {
            return Ok(Vec::new());
        }
    }
    Ok(real)
}
