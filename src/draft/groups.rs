//! Keeps a list of outputs short without letting a fresh file hide a dead one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Output;
use super::job::{HABIT, SourceKind, recent};
use super::other_writers::OtherWriters;
use crate::manifest::Pattern;
use crate::schedule::Time;
use crate::text::file_name;

/// Up to this many files are listed one by one.
const LISTED: usize = 6;
/// The most outputs whose versions are looked at, and the most files that a glob excludes.
const DOZEN: usize = 12;

/// A file, or a series of files in which each replaces the last.
#[derive(Debug, Clone)]
pub struct Unit {
    pub pattern: String,
    /// The job writes a new file each time, so only the newest has to be fresh.
    pub is_dated: bool,
    /// Its newest file.
    pub example: String,
    pub changes: BTreeSet<Time>,
}

/// A glob that matches only `file`.
pub fn literal(file: &str) -> String {
    let escaped = |c: char| if "*?[{}".contains(c) { format!("[{c}]") } else { c.to_string() };
    file.chars().map(escaped).collect()
}

/// By top folder and extension.
fn by_kind(units: Vec<Unit>) -> impl Iterator<Item = Vec<Unit>> {
    let mut kinds: BTreeMap<(String, String), Vec<Unit>> = BTreeMap::new();
    for unit in units {
        let folder = unit.pattern.trim_start_matches("../").split_once('/').unwrap_or_default().0;
        kinds
            .entry((folder.to_owned(), extension(&unit.example).to_owned()))
            .or_default()
            .push(unit);
    }
    kinds.into_values()
}

fn extension(file: &str) -> &str {
    let name = file_name(file);
    name.rfind('.').and_then(|dot| name.get(dot..)).unwrap_or_default()
}

/// Joins files that were each written once or twice, such as posts, where new ones keep coming.
pub fn streams(rare: Vec<Unit>, other_writers: &OtherWriters<'_>) -> Vec<Unit> {
    let joined = by_kind(rare).flat_map(|units| {
        let births: BTreeSet<&Time> =
            units.iter().filter_map(|unit| unit.changes.first()).collect();
        match units.iter().max_by_key(|unit| unit.changes.last()) {
            Some(newest) if births.len() >= HABIT => vec![Unit {
                pattern: own_glob(&units.iter().collect::<Vec<_>>(), other_writers),
                is_dated: true,
                example: newest.example.clone(),
                changes: units.iter().flat_map(|unit| &unit.changes).copied().collect(),
            }],
            _ => units,
        }
    });
    joined.collect()
}

/// The widest glob, so that future names match, that avoids other jobs' files where possible.
fn own_glob(units: &[&Unit], other_writers: &OtherWriters<'_>) -> String {
    let globs = [false, true].map(|is_narrow| common_glob(units, is_narrow));
    let own = globs.iter().find(|glob| other_writers.within(glob).is_none());
    own.or(globs.first()).cloned().unwrap_or_default()
}

/// The busiest outputs. `files` are all that the branch holds.
pub fn candidates(
    mut units: Vec<Unit>,
    files: &BTreeSet<String>,
    other_writers: &OtherWriters<'_>,
    left_out: &mut Vec<(String, String)>,
) -> Vec<Output> {
    let commits: BTreeSet<Time> = units.iter().flat_map(|unit| &unit.changes).copied().collect();
    let newest = commits.last().copied().unwrap_or_default();
    units.sort_by_cached_key(|unit| Reverse((recent(&unit.changes, newest), unit.changes.len())));
    if units.len() <= LISTED {
        return units.iter().map(single).collect();
    }
    let busiest = units.first().map_or(0, |unit| recent(&unit.changes, newest));
    let mut outputs = Vec::new();
    for kind in by_kind(units) {
        let kind: Vec<&Unit> = kind.iter().collect();
        let any: BTreeSet<Time> = kind.iter().flat_map(|unit| &unit.changes).copied().collect();
        // Where each run changes other files, only all of them together show that it works.
        if recent(&any, newest) > busiest * 2 {
            let remark =
                "They change by turns, so the newest stands for all, and can hide one that stops.";
            let all = Output::new(SourceKind::Path, own_glob(&kind, other_writers)).remark(remark);
            outputs.push(Output { changes: vec![any.into_iter().collect()], ..all });
        } else {
            outputs.extend(in_step(kind, files));
        }
    }
    outputs.sort_by_cached_key(|it| Reverse(it.changes.first().map(|all| recent(all, newest))));
    let excess = outputs.split_off(DOZEN.min(outputs.len())).into_iter();
    left_out.extend(excess.map(|output| (output.target, "the list is long enough".into())));
    outputs
}

fn single(unit: &Unit) -> Output {
    let changes = vec![unit.changes.iter().copied().collect()];
    Output { changes, ..Output::new(SourceKind::Path, &unit.pattern) }
}

/// Joins the files that change together. `units` are of one kind, the busiest first.
fn in_step(units: Vec<&Unit>, files: &BTreeSet<String>) -> Vec<Output> {
    let mut groups: Vec<Vec<&Unit>> = Vec::new();
    for unit in units {
        let is_alike =
            |group: &&mut Vec<&Unit>| group.first().is_some_and(|lead| together(lead, unit));
        match groups.iter_mut().take(DOZEN).find(is_alike) {
            Some(group) => group.push(unit),
            None => groups.push(vec![unit]),
        }
    }
    let outputs = groups.iter().flat_map(|group| match every_one_of(group, files) {
        Some(output) => vec![output],
        None => group.iter().copied().map(single).collect(),
    });
    outputs.collect()
}

/// Whether `other` has changed in the same commits as `lead` since it began, and still does.
fn together(lead: &Unit, other: &Unit) -> bool {
    let (Some(first), Some(last)) = (other.changes.first(), other.changes.last()) else {
        return false;
    };
    let shared = other.changes.intersection(&lead.changes).count();
    let either = lead.changes.range(first..).count() + other.changes.len() - shared;
    let missed = lead.changes.range(last..).filter(|time| *time > last).count();
    // One glob cannot check that each dated series goes on.
    !lead.is_dated && !other.is_dated && shared * 10 >= either * 8 && missed <= 1
}

/// One output in which each of these files has to be fresh, and no other.
fn every_one_of(units: &[&Unit], files: &BTreeSet<String>) -> Option<Output> {
    if units.len() < 2 {
        return None;
    }
    let members: BTreeSet<&String> = units.iter().map(|unit| &unit.example).collect();
    let each = |target: String, exclude: Vec<String>| Output {
        each: true,
        exclude,
        changes: units.iter().map(|unit| unit.changes.iter().copied().collect()).collect(),
        ..Output::new(SourceKind::Path, target)
    };
    let by_glob = [false, true].into_iter().filter_map(|is_narrow| {
        let glob = common_glob(units, is_narrow);
        let pattern = Pattern::path(&glob).ok()?;
        let strangers = files.iter().filter(|file| !members.contains(file) && pattern.covers(file));
        let strangers: Vec<String> = strangers.take(DOZEN + 1).map(|file| literal(file)).collect();
        (strangers.len() <= DOZEN.min(units.len() / 3)).then(|| each(glob, strangers))
    });
    by_glob.min_by_key(|output| output.exclude.len()).or_else(|| {
        let (folder, ending) = (common_folder(units), extension(&units.first()?.example));
        let stems = units.iter().map(|unit| {
            let stem = unit.pattern.strip_prefix(&folder)?.strip_suffix(ending)?;
            (!stem.is_empty() && !stem.contains([',', '['])).then_some(stem)
        });
        let stems = stems.collect::<Option<BTreeSet<&str>>>()?;
        let listed = format!("{folder}{{{}}}{ending}", Vec::from_iter(stems).join(","));
        Pattern::path(&listed).ok().map(|_| each(listed, Vec::new()))
    })
}

/// Empty, or ending in `/`.
fn common_folder(units: &[&Unit]) -> String {
    let first = units.first().map_or("", |unit| &unit.pattern);
    longest(first.match_indices('/').filter_map(|(end, _)| first.get(..=end)), |folder| {
        units.iter().all(|unit| unit.pattern.starts_with(folder))
    })
}

fn longest<'a>(parts: impl Iterator<Item = &'a str>, is_shared: impl Fn(&str) -> bool) -> String {
    parts
        .filter(|part| is_shared(part))
        .max_by_key(|part| part.len())
        .unwrap_or_default()
        .to_owned()
}

/// A glob over all of these. A narrow one keeps the words that their names start and end with.
fn common_glob(units: &[&Unit], is_narrow: bool) -> String {
    let folder = common_folder(units);
    let rests: Vec<&str> =
        units.iter().filter_map(|unit| unit.pattern.strip_prefix(&folder)).collect();
    let names: Vec<&str> = rests.iter().filter_map(|rest| rest.rsplit('/').next()).collect();
    let first = names.first().copied().unwrap_or_default();
    let depth = if rests.iter().any(|rest| rest.contains('/')) { "**/" } else { "" };
    if names.iter().all(|name| *name == first) {
        return format!("{folder}{depth}{first}");
    }
    // In the root, a bare extension would take in files such as the README.
    let is_narrow = (is_narrow || folder.is_empty()) && !first.contains('[');
    let breaks = || first.match_indices(['-', '_', '.']).filter(|_| is_narrow).map(|(at, _)| at);
    let start = longest(breaks().filter_map(|at| first.get(..=at)), |start| {
        names
            .iter()
            .all(|name| name.starts_with(start) && name.len() > start.len() + extension(name).len())
    });
    let ends = breaks().filter_map(|at| first.get(at..)).chain([extension(first)]);
    let end = longest(ends, |end| {
        names.iter().all(|name| name.get(start.len()..).is_some_and(|rest| rest.ends_with(end)))
    });
    format!("{folder}{depth}{start}*{end}")
}
