//! What the audit says once, instead of for each workflow.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::model::{Check, Rule, Status};
use crate::render::Detail;
use crate::workflow::{Grant, Operation, Workflow};

/// How many programs the note about them names, without `-v`.
const MAX_NAMED: usize = 12;

/// A runner that will go later is named once for each repository, with a count of the other places.
pub fn merge_announcements<'a>(workflows: impl Iterator<Item = (&'a Path, &'a mut Vec<Check>)>) {
    let is_announcement = |check: &Check| {
        check.rule == Rule::RetiredRunner && check.advisory && check.status == Status::Warning
    };
    let mut workflows: Vec<_> = workflows.collect();
    let mut counts: BTreeMap<(&Path, String), usize> = BTreeMap::new();
    for (root, checks) in &workflows {
        for check in checks.iter().filter(|check| is_announcement(check)) {
            *counts.entry((root, check.subject.clone())).or_default() += 1;
        }
    }
    for (root, checks) in &mut workflows {
        checks.retain_mut(|check| {
            if !is_announcement(check) {
                return true;
            }
            let count = counts.remove(&(*root, check.subject.clone()));
            if let Some(all @ 2..) = count {
                check.message += &format!("; {all} workflows ask for it");
            }
            count.is_some()
        });
    }
}

pub fn optional_note(minor: &[Check]) -> Option<String> {
    let place = |check: &Check| Some(format!("{}:{}", check.file.as_ref()?, check.line?));
    let places: Vec<String> = minor.iter().filter_map(place).collect();
    (!places.is_empty())
        .then(|| format!("these may fail unseen, but look optional: {}", places.join(", ")))
}

pub fn setting_note<'a>(workflows: impl Iterator<Item = &'a Workflow>) -> Option<String> {
    let is_open = |operation: &&Operation| matches!(operation.grant, Grant::RepositoryDefault);
    let first = workflows.filter_map(|workflow| workflow.summary.operations.iter().find(is_open));
    let places: Vec<String> = first.map(|operation| operation.at.to_string()).collect();
    (!places.is_empty()).then(|| {
        format!(
            "with no `permissions:`, a repository setting decides whether these may write: {}",
            places.join(", ")
        )
    })
}

pub fn programs_note(programs: BTreeSet<&String>, detail: Detail) -> Option<String> {
    let limit = if detail == Detail::Verbose { usize::MAX } else { MAX_NAMED };
    let named: Vec<String> = programs.iter().take(limit).map(|it| format!("`{it}`")).collect();
    let rest = match programs.len() - named.len() {
        0 => String::new(),
        more => format!(", and {more} more that `-v` names"),
    };
    (!named.is_empty())
        .then(|| format!("these programs were not followed: {}{rest}", named.join(", ")))
}
