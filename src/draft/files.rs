//! From the files that a job's commits wrote to the outputs worth watching.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::groups::{self, Unit, literal};
use super::job::HABIT;
use super::job::SourceKind;
use super::other_writers::OtherWriters;
use super::steps::{CommitTarget, Sign, covers};
use super::{Job, Output, dates};
use crate::evidence::commit_log::{Commit, Log};
use crate::manifest::Pattern;
use crate::schedule::Time;
use crate::text::words;

/// A folder with this many authors is not one job's.
const CROWD: usize = 5;
/// A file that was deleted this long before the job's last commit is forgotten.
const FORGOTTEN_AFTER: TimeDelta = TimeDelta::days(180);

/// Adds what `target` delivers. `commits` are its own, newest first.
pub fn add(
    job: &mut Job,
    target: &CommitTarget<'_>,
    commits: &[&Commit],
    log: Option<&Log>,
    other_writers: &OtherWriters<'_>,
) {
    let is_thin = commits.len() < HABIT;
    let is_never_merged = target.is_proposed && commits.is_empty() && log.is_some();
    let mut outputs = match log {
        Some(log)
            if !is_thin
                || (target.paths.is_empty() && target.branch.is_none() && !target.is_proposed) =>
        {
            from_history(job, target, commits, log, other_writers)
        }
        _ => Vec::new(),
    };
    if let (false, Some(first)) = (outputs.is_empty(), commits.last()) {
        job.began = Some(job.began.map_or(first.time, |began| began.min(first.time)));
        let how = if target.sign == Sign::Nothing && target.messages.is_empty() {
            " that follow its schedule,"
        } else {
            ""
        };
        let (count, first) = (words::count(commits.len(), "commit"), words::day(first.time));
        job.remarks.push(format!("Drawn from {count}{how} since {first}."));
    } else if target.sign == Sign::Commit && !is_never_merged {
        outputs = from_steps(job, target, log);
    }
    let is_valid = |output: &Output| {
        let tidied = Pattern::path(&output.target);
        Pattern::relative_path(&output.target).is_ok()
            && tidied.is_ok_and(|tidied| tidied.as_str() == output.target || output.target == ".")
    };
    for mut output in outputs {
        if let Some(other_writer) = other_writers.within(&output.target).filter(|_| !output.each) {
            output.remarks.push(format!(
                "{other_writer} writes here too, and would hide a stop of this job: narrow the path, or set `author`."
            ));
            output.shared_with = Some(other_writer.to_owned());
        }
        match is_valid(&output) {
            true => job.outputs.push(Output { branch: target.branch.clone(), ..output }),
            false => job.left_out.push((output.target, "a manifest cannot spell the name".into())),
        }
    }
}

fn from_steps(job: &mut Job, target: &CommitTarget<'_>, log: Option<&Log>) -> Vec<Output> {
    if target.paths.is_empty() {
        if target.branch.is_none() {
            return Vec::new();
        }
        // A branch that a job pushes to as a whole has no other author.
        job.began = job.began.or(log.and_then(|log| Some(log.commits.last()?.time)));
        job.remarks.push("Any change to the branch that it pushes counts.".to_owned());
        return vec![Output::new(SourceKind::Path, ".")];
    }
    let is_inside_another =
        |path: &&String| target.paths.iter().any(|folder| path.starts_with(&format!("{folder}/")));
    let paths: BTreeSet<&String> =
        target.paths.iter().filter(|path| !is_inside_another(path)).collect();
    let exists =
        |path: &&String| log.is_some_and(|log| log.files.iter().any(|file| covers(path, file)));
    let (mut present, absent): (Vec<&String>, Vec<&String>) = paths.into_iter().partition(exists);
    match present.is_empty() {
        // A path that starts with a run-time value could be anywhere.
        true => present = absent.into_iter().filter(|path| !path.starts_with("*/")).collect(),
        false => job.left_out.extend(
            absent.into_iter().map(|path| (path.clone(), "staged, but never committed".into())),
        ),
    }
    // Other people's edits would keep a folder fresh long after the job has stopped.
    present.retain(|path| {
        let is_shared = log.is_some_and(|log| is_shared_folder(path, log));
        job.left_out.extend(is_shared.then(|| ((*path).clone(), "many others change it".into())));
        !is_shared
    });
    let remark = "Named by its steps, with too few commits of its own to learn a tolerance from.";
    job.remarks.extend((!present.is_empty()).then(|| remark.to_owned()));
    present.into_iter().map(|path| Output::new(SourceKind::Path, path)).collect()
}

fn is_shared_folder(path: &str, log: &Log) -> bool {
    let is_inside =
        |commit: &&Commit| commit.wrote.iter().any(|file| file != path && covers(path, file));
    let authors: BTreeSet<&String> =
        log.commits.iter().filter(is_inside).map(|commit| &commit.author).collect();
    authors.len() >= CROWD
}

fn from_history(
    job: &mut Job,
    target: &CommitTarget<'_>,
    commits: &[&Commit],
    log: &Log,
    other_writers: &OtherWriters<'_>,
) -> Vec<Output> {
    let mut changes: BTreeMap<&String, BTreeSet<Time>> = BTreeMap::new();
    for commit in commits {
        for file in commit.wrote.iter().filter(|file| target.stages(file)) {
            changes.entry(file).or_default().insert(commit.time);
        }
    }
    let units = changes.into_iter().map(|(file, changes)| Unit {
        pattern: literal(file),
        is_dated: false,
        example: file.clone(),
        changes,
    });
    let newest = commits.first().map_or(Time::MIN_UTC, |commit| commit.time);
    // A file that a step stages by name is still expected, and so is the next of a dated series.
    let is_missed = |unit: &Unit| {
        unit.changes.len() >= HABIT
            && unit.changes.last().is_some_and(|last| newest - *last < FORGOTTEN_AFTER)
    };
    let is_expected = |unit: &Unit| {
        log.files.contains(&unit.example)
            || (is_missed(unit) && (unit.is_dated || target.paths.contains(&unit.example)))
    };
    let (units, gone): (Vec<Unit>, Vec<Unit>) =
        by_date(units, target).into_iter().partition(is_expected);
    job.left_out
        .extend(gone.into_iter().filter(is_missed).map(|unit| (unit.pattern, "deleted".into())));
    let (habitual, rare): (Vec<Unit>, Vec<Unit>) =
        units.into_iter().partition(|unit| unit.changes.len() >= HABIT);
    let added: BTreeSet<&String> = commits.iter().flat_map(|commit| &commit.added).collect();
    let (new, old): (Vec<Unit>, Vec<Unit>) =
        rare.into_iter().partition(|unit| added.contains(&unit.example));
    let (mut units, rare) = (habitual, [groups::streams(new, other_writers), old].concat());
    let has_habits = units.iter().chain(&rare).any(|unit| unit.changes.len() >= HABIT);
    for unit in rare {
        // A new file counts if it changed in the last two commits: it has had no more chances.
        let is_young = commits
            .get(..2)
            .is_some_and(|last| last.iter().all(|commit| unit.changes.contains(&commit.time)));
        match unit.changes.len() < HABIT && has_habits && !is_young {
            true => job.left_out.push((unit.pattern, "changed too seldom to judge by".into())),
            false => units.push(unit),
        }
    }
    let is_written = |path: &&String| {
        commits.iter().flat_map(|commit| &commit.wrote).any(|file| covers(path, file))
    };
    let idle = target.paths.iter().filter(|path| !is_written(path));
    job.left_out
        .extend(idle.map(|path| (path.clone(), "staged, but the job has never changed it".into())));
    groups::candidates(units, &log.files, other_writers, &mut job.left_out)
}

/// Joins the files that take each other's place as the date moves on.
fn by_date(units: impl Iterator<Item = Unit>, target: &CommitTarget<'_>) -> Vec<Unit> {
    let mut families: BTreeMap<Option<String>, Vec<Unit>> = BTreeMap::new();
    units.for_each(|unit| families.entry(dates::family(&unit.example)).or_default().push(unit));
    let joined = families.into_iter().flat_map(|(family, units)| {
        let youngest = units.iter().max_by_key(|unit| (unit.changes.first(), &unit.example));
        let Some((family, youngest)) = family.zip(youngest) else { return units };
        let is_current = |time: Option<&Time>| {
            time.is_some_and(|time| dates::is_dated_at(&youngest.example, *time))
        };
        let has_elder = units.iter().any(|unit| unit.changes.first() < youngest.changes.first());
        // `census-2020.csv` goes on changing in later years, and has no successor.
        let moves_on = has_elder
            || (is_current(youngest.changes.last()) && !target.mentions(&youngest.example));
        // A series that fills in past periods has old dates in new names.
        let ends = units.iter().filter(|unit| unit.changes.last() <= youngest.changes.first());
        let is_series = (moves_on && is_current(youngest.changes.first()))
            || (has_elder && ends.count() >= HABIT);
        if !is_series {
            return units;
        }
        vec![Unit {
            pattern: dates::exact(units.iter().map(|unit| unit.example.as_str())).unwrap_or(family),
            is_dated: true,
            example: youngest.example.clone(),
            changes: units.iter().flat_map(|unit| &unit.changes).copied().collect(),
        }]
    });
    joined.collect()
}
