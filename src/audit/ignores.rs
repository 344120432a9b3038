//! Comments of the form `# freshdog: ignore[RULE] reason`, which set a finding aside.

use std::cell::LazyCell;
use std::ops::RangeInclusive;

use crate::model::{Check, Rule, Status, Via};
use crate::text::Place;
use crate::workflow::syntax::Source;
use crate::workflow::{Workflow, WorkflowSet};

const MAX_PER_FILE: usize = 1000;

struct Ignore<'a> {
    at: Place,
    /// Its own command, or for a comment that stands alone, the next line of code or whole step.
    lines: RangeInclusive<usize>,
    id: &'a str,
    reason: &'a str,
}

impl Ignore<'_> {
    fn rule(&self) -> Option<Rule> {
        Rule::from_id(self.id).filter(|rule| rule.is_static() || *rule == Rule::Permission)
    }

    fn covers(&self, check: &Check) -> bool {
        check.line.is_some_and(|line| self.lines.contains(&line))
            && check.file.as_ref() == Some(&self.at.file)
            && self.rule() == Some(check.rule)
    }
}

fn read(source: &Source) -> Vec<Ignore<'_>> {
    let mut found = Vec::new();
    // This search is far quicker than the one below, and most files have no such comment.
    if !source.text.contains("freshdog:") {
        return found;
    }
    for (offset, mark) in source.text.match_indices("freshdog:").take(MAX_PER_FILE) {
        let (before, after) = source.text.split_at(offset);
        let Some(code) = before.trim_end_matches(' ').strip_suffix('#') else { continue };
        let mut lines = after.lines();
        let comment = lines.next().and_then(|line| line.strip_prefix(mark)).unwrap_or_default();
        let Some(rest) = comment.trim_start().strip_prefix("ignore") else { continue };
        let parts = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (ids, reason) = parts.unwrap_or_default();
        let stands_alone = code.rsplit('\n').next().is_some_and(|start| start.trim().is_empty());
        let at = source.place(code.len());
        let lines = if stands_alone {
            let comments = lines.clone().take_while(|it| it.trim_start().starts_with('#')).count();
            let first = at.line + 1 + comments;
            first..=first + rest_of_item(lines.skip(comments))
        } else {
            let continued = code.rsplit('\n').skip(1).take_while(|line| line.ends_with('\\'));
            at.line.saturating_sub(continued.count())..=at.line
        };
        let reason = reason.trim_matches([' ', '\t', ':', '-']);
        let ids = ids.split(',').take(Rule::ALL.len());
        found.extend(ids.map(|id| Ignore {
            at: at.clone(),
            lines: lines.clone(),
            id: id.trim(),
            reason,
        }));
    }
    found
}

/// How many lines after the first belong to it, if it starts an item of a list.
fn rest_of_item<'a>(mut lines: impl Iterator<Item = &'a str>) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let Some(first) = lines.next().filter(|it| it.trim_start().starts_with("- ")) else { return 0 };
    lines.take_while(|line| line.trim().is_empty() || indent(line) > indent(first)).count()
}

/// Whether a comment in the workflow's own files sets a check aside.
pub fn is_ignored(workflow: &Workflow) -> impl Fn(&Check) -> bool {
    let ignores: LazyCell<Vec<Ignore>, _> =
        LazyCell::new(|| workflow.file.sources().flat_map(|source| read(source)).collect());
    move |check| ignores.iter().any(|it| !it.reason.is_empty() && it.covers(check))
}

/// Marks the checks that a comment sets aside as waived.
pub fn apply<'c>(
    workflow: &Workflow,
    set: &WorkflowSet,
    checks: impl IntoIterator<Item = &'c mut Check>,
) {
    // A wrong name is reported in the file of the workflow that waits.
    let waits = set.broken_waits().iter().filter(|wait| wait.meant == workflow.path);
    let sources = workflow.file.sources().chain(waits.map(|wait| &wait.name.source));
    let ignores: Vec<Ignore> = sources.flat_map(|source| read(source)).collect();
    for check in checks.into_iter().filter(|check| check.status >= Status::Warning) {
        if let Some(ignore) = ignores.iter().find(|it| !it.reason.is_empty() && it.covers(check)) {
            check.message = format!("{}; ignored: {}", check.message, ignore.reason);
            (check.status, check.fix, check.cause) = (Status::Waived, None, false);
        }
    }
}

/// A warning for each comment that does nothing. `checks` are all of the workflow's findings.
pub fn mistakes(workflow: &Workflow, checks: &[Check]) -> Vec<Check> {
    let ignores = workflow.file.sources().flat_map(|source| read(source));
    let found = ignores.filter_map(|ignore| {
        let Ignore { at, id, reason, .. } = &ignore;
        let warning = |problem: &str, fix: &str| {
            let message = format!("the ignore at {at} {problem}");
            Check::new(Rule::Waiver, Status::Warning, *id, message)
                .via(Via::Workflow)
                .at(at)
                .fix(fix)
        };
        // Another workflow may need a comment in a file that they share.
        let is_unused = at.file == workflow.path
            && ignore.rule() != Some(Rule::TokenHandoff)
            && !checks.iter().any(|check| ignore.covers(check));
        match ignore.rule() {
            None => Some(warning(
                "names no rule of the audit",
                "write `# freshdog: ignore[RULE] reason`; `freshdog explain` lists the rules",
            )),
            Some(_) if reason.is_empty() => {
                Some(warning("gives no reason, so it does not apply", "say why, after the `]`"))
            }
            Some(_) => is_unused.then(|| {
                warning("matches no finding", "remove it, or move it to the line that is reported")
                    .advisory()
            }),
        }
    });
    found.collect()
}
