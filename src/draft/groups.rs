//! Keeps a list of outputs short without letting a fresh file hide a dead one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Output;
use super::job::HABIT;
use super::job::SourceKind;
use super::other_writers::OtherWriters;
use crate::manifest::Pattern;
use crate::schedule::Time;

/// Up to this many files are listed one by one.
const DOZEN: usize = 12;
/// The most update patterns to tell apart among files of one kind.
const RHYTHM_LIMIT: usize = 8;
/// The most series of dated files, of one kind, that are listed one by one.
const SERIES_LIMIT: usize = 30;
const OUTPUT_LIMIT: usize = 40;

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
    let name = file.rsplit('/').next().unwrap_or(file);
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

/// `files` are all that the branch holds.
pub fn outputs(
    units: Vec<Unit>,
    files: &BTreeSet<String>,
    other_writers: &OtherWriters<'_>,
    left_out: &mut Vec<(String, String)>,
) -> Vec<Output> {
    if units.len() <= DOZEN {
        return units.iter().map(single).collect();
    }
    let mut kinds: Vec<Vec<Unit>> = by_kind(units).collect();
    kinds.sort_by_key(|units| Reverse(units.iter().map(|unit| unit.changes.len()).max()));
    let mut outputs: Vec<Output> =
        kinds.into_iter().flat_map(|units| of_kind(units, files, other_writers)).collect();
    let excess = outputs.split_off(OUTPUT_LIMIT.min(outputs.len()));
    left_out
        .extend(excess.into_iter().map(|output| (output.target, "the list is long enough".into())));
    outputs
}

fn single(unit: &Unit) -> Output {
    Output::new(SourceKind::Path, &unit.pattern)
}

fn of_kind(
    mut units: Vec<Unit>,
    files: &BTreeSet<String>,
    other_writers: &OtherWriters<'_>,
) -> Vec<Output> {
    units.sort_by_key(|unit| Reverse(unit.changes.len()));
    let mut rhythms: Vec<Vec<&Unit>> = Vec::new();
    let mut loose: Vec<&Unit> = Vec::new();
    for unit in &units {
        let is_alike =
            |rhythm: &Vec<&Unit>| rhythm.first().is_some_and(|lead| together(lead, unit));
        let place = rhythms.iter().position(is_alike);
        let has_room = rhythms.len() < RHYTHM_LIMIT;
        match place.and_then(|place| rhythms.get_mut(place)) {
            _ if unit.is_dated => loose.push(unit),
            Some(rhythm) => rhythm.push(unit),
            None if has_room => rhythms.push(vec![unit]),
            None => loose.push(unit),
        }
    }
    // With this many update patterns, all except the busiest are likely chance.
    if rhythms.len() == RHYTHM_LIMIT && !loose.is_empty() {
        loose.extend(rhythms.drain(1..).flatten());
    }
    let mut outputs = Vec::new();
    for rhythm in rhythms {
        match every_one_of(&rhythm, files) {
            Some(output) => outputs.push(output),
            None => loose.extend(rhythm),
        }
    }
    // One glob cannot check that every dated series continues, so each gets its own output.
    if loose.iter().filter(|unit| unit.is_dated).count() <= SERIES_LIMIT {
        outputs.extend(loose.extract_if(.., |unit| unit.is_dated).map(single));
    }
    if loose.len() <= RHYTHM_LIMIT {
        outputs.extend(loose.into_iter().map(single));
    } else {
        let remark = "Too many to list, so the newest stands for all, and can hide one that stops.";
        outputs.push(Output::new(SourceKind::Path, own_glob(&loose, other_writers)).remark(remark));
    }
    outputs
}

/// Whether the two changed in the same commits for as long as `other` lived.
fn together(lead: &Unit, other: &Unit) -> bool {
    let (Some(first), Some(last)) = (other.changes.first(), other.changes.last()) else {
        return false;
    };
    let shared = other.changes.intersection(&lead.changes).count();
    let either = lead.changes.range(first..=last).count() + other.changes.len() - shared;
    shared * 10 >= either * 8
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
