//! Findings that come from one decision are told once.

use crate::model::{Check, Status};
use crate::text::words;

/// Keeps the first warning of each group, and has it name the others. Call this after ignores and
/// waivers, so that each of those sets only its own finding aside.
pub fn join_repeats(checks: &mut Vec<Check>) {
    let mut kept: Vec<(Check, Vec<String>)> = Vec::new();
    for check in checks.drain(..) {
        let joins = |it: &Check| it.group.is_some() && it.status == Status::Warning && !it.minor;
        let is_same = |(first, _): &&mut (Check, _)| {
            joins(first)
                && (first.rule, &first.file, &first.group)
                    == (check.rule, &check.file, &check.group)
        };
        let found = joins(&check).then(|| kept.iter_mut().find(is_same)).flatten();
        let (Some((first, others)), Some(line)) = (found, check.line) else {
            kept.push((check, Vec::new()));
            continue;
        };
        let other = match first.subject == check.subject {
            true if first.line == check.line => continue,
            true => format!("line {line}"),
            false => format!("`{}` at line {line}", check.subject),
        };
        others.extend((!others.contains(&other)).then_some(other));
    }
    checks.extend(kept.into_iter().map(|(mut check, others)| {
        if !others.is_empty() {
            check.message += &format!("; the same goes for {}", words::at_most(12, &others));
        }
        check
    }));
}
