//! Findings that come from one decision are told once.

use crate::model::{Check, Status};
use crate::text::words;

/// Keeps the first warning of each group, and has it name the other lines. Call this after ignores
/// and waivers, so that each of those sets only its own finding aside.
pub fn join_repeats(checks: &mut Vec<Check>) {
    let mut kept: Vec<(Check, Vec<usize>)> = Vec::new();
    for check in checks.drain(..) {
        let joins = |it: &Check| it.group.is_some() && it.status == Status::Warning;
        let is_same = |(first, _): &&mut (Check, _)| {
            joins(first)
                && (first.rule, &first.file, first.minor) == (check.rule, &check.file, check.minor)
                && first.group == check.group
        };
        match joins(&check).then(|| kept.iter_mut().find(is_same)).flatten() {
            Some((first, lines)) => lines.extend(check.line.filter(|_| check.line != first.line)),
            None => kept.push((check, Vec::new())),
        }
    }
    checks.extend(kept.into_iter().map(|(mut check, mut lines)| {
        lines.sort_unstable();
        lines.dedup();
        let lines: Vec<String> = lines.iter().map(usize::to_string).collect();
        if !lines.is_empty() {
            let noun = if lines.len() == 1 { "line" } else { "lines" };
            check.message += &format!("; the same goes for {noun} {}", words::some_of(&lines));
        }
        check
    }));
}
