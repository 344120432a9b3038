//! Makes one finding of many that say the same, so that a report stays short enough to be read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::model::{Check, Rule, Status};
use crate::text::words;

const NAMES_SHOWN: usize = 12;

#[derive(Default)]
pub struct Folded {
    /// One for each group.
    pub checks: Vec<Check>,
    /// By address, since two checks can be equal.
    members: HashSet<*const Check>,
}

impl Folded {
    pub fn holds(&self, check: &Check) -> bool {
        self.members.contains(&std::ptr::from_ref(check))
    }

    /// Folds the unverifiable checks that have one reason.
    pub fn unknowns(mut self, checks: &[&Check], with_repo: bool) -> Folded {
        let unknowns = checks.iter().filter(|check| check.status == Status::Unverifiable);
        for (why, group) in groups(unknowns.filter_map(|it| Some((reason(it)?, *it)))) {
            let message = format!(
                "cannot tell {} about {}: {why} ({})",
                words::count(group.len(), "thing"),
                list(group.iter().map(|check| owner(check, with_repo))),
                questions(&group),
            );
            self.add(&group, message, one_fix(&group));
        }
        self
    }

    /// Folds the warnings that differ only in their place and subject. A cause stays with its job.
    pub fn warnings(mut self, checks: &[&Check], with_repo: bool) -> Folded {
        let warnings = checks.iter().filter(|it| it.status == Status::Warning && !it.cause);
        for (_, group) in groups(warnings.map(|check| ((check.rule, pattern(check).0), *check))) {
            let Some((first, others)) = group.split_first() else { continue };
            let own = pattern(first).1;
            let variant = |check: &&Check| match (pattern(check).1, &check.repo) {
                (it, Some(repo)) if with_repo => format!("{repo} {it}").trim_end().to_owned(),
                (it, _) if it == own => owner(check, false),
                (it, _) => it,
            };
            let is_alike = others.iter().any(|check| pattern(check).1 == own);
            let job = first.job.as_ref().filter(|_| is_alike).map(|job| format!("{job} · "));
            let (job, sentence) = (job.unwrap_or_default(), first.sentence(with_repo));
            let message = format!("{job}{sentence}; likewise {}", list(others.iter().map(variant)));
            let fix =
                first.fix.clone().map(|fix| match others.iter().all(|it| it.fix == first.fix) {
                    false if !fix.contains('\n') => format!("{fix} (-v shows the fix for each)"),
                    _ => fix,
                });
            self.add(&group, message, fix);
        }
        self
    }

    fn add(&mut self, group: &[&Check], message: String, fix: Option<String>) {
        self.members.extend(group.iter().map(|check| std::ptr::from_ref(*check)));
        self.checks.extend(group.first().map(|first| Check {
            fix,
            advisory: first.advisory,
            ..Check::new(first.rule, first.status, &first.subject, message)
        }));
    }
}

/// The groups of two or more, in the order of their first members.
fn groups<'a, K: std::hash::Hash + Eq>(
    keyed: impl Iterator<Item = (K, &'a Check)>,
) -> Vec<(K, Vec<&'a Check>)> {
    let mut groups: HashMap<K, (usize, Vec<&Check>)> = HashMap::new();
    for (place, (key, check)) in keyed.enumerate() {
        groups.entry(key).or_insert((place, Vec::new())).1.push(check);
    }
    let mut groups: Vec<_> = groups.into_iter().filter(|(_, (_, all))| all.len() > 1).collect();
    groups.sort_by_key(|(_, (place, _))| *place);
    groups.into_iter().map(|(key, (_, group))| (key, group)).collect()
}

/// Read from the sentence that `Unknown::check` makes, so that saved reports fold too.
fn reason(check: &Check) -> Option<&str> {
    Some(check.message.strip_prefix("cannot tell ")?.split_once(": ")?.1)
}

fn owner(check: &Check, with_repo: bool) -> String {
    let name = check.repo.as_ref().filter(|_| with_repo).or(check.job.as_ref());
    name.unwrap_or(&check.subject).clone()
}

/// Each rule, with its subjects where the job's name does not already say what they are.
fn questions(group: &[&Check]) -> String {
    let mut by_rule: BTreeMap<Rule, Vec<String>> = BTreeMap::new();
    for check in group {
        let is_named = check.job.is_some()
            && !check.subject.ends_with(".yml")
            && !check.subject.ends_with(".yaml");
        by_rule.entry(check.rule).or_default().extend(is_named.then(|| check.subject.clone()));
    }
    let parts =
        by_rule.into_iter().map(|(rule, names)| format!("{rule} {}", list(names.into_iter())));
    parts.map(|part| part.trim_end().to_owned()).collect::<Vec<String>>().join("; ")
}

/// Where nothing at all can be read, the way to read it is the one fix. Otherwise the fixes are
/// joined, each line once.
fn one_fix(group: &[&Check]) -> Option<String> {
    let is_basic = |check: &&&Check| {
        matches!(
            check.rule,
            Rule::OutputAge | Rule::WorkflowState | Rule::WorkflowRuns | Rule::Coverage
        )
    };
    let mut basic: BTreeMap<&String, usize> = BTreeMap::new();
    for fix in group.iter().filter(is_basic).filter_map(|check| check.fix.as_ref()) {
        *basic.entry(fix).or_default() += 1;
    }
    let commonest = basic.into_iter().min_by_key(|(_, count)| Reverse(*count));
    commonest.map(|(fix, _)| fix.clone()).or_else(|| {
        let mut fixes: Vec<&String> = group.iter().filter_map(|check| check.fix.as_ref()).collect();
        fixes.sort();
        let lines = distinct(fixes.into_iter().flat_map(|fix| fix.lines().map(str::to_owned)));
        (!lines.is_empty()).then(|| lines.join("\n"))
    })
}

/// The message without its place and subject, and those.
fn pattern(check: &Check) -> (String, String) {
    let file = check.file.as_deref().and_then(|path| path.rsplit('/').next());
    let place = file.zip(check.line).map(|(file, line)| format!("{file}:{line}"));
    let (mut message, mut variant) = (check.message.clone(), Vec::new());
    for part in place.iter().chain([&check.subject]).filter(|part| !part.is_empty()) {
        if message.contains(part.as_str()) {
            message = message.replace(part.as_str(), "\0");
            variant.push(part.as_str());
        }
    }
    (message, variant.join(" "))
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(name.clone())).collect()
}

fn list(names: impl Iterator<Item = String>) -> String {
    crate::text::words::at_most(NAMES_SHOWN, &distinct(names))
}
