//! From the files that a job's commits wrote to the outputs worth watching.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use chrono::{Datelike, TimeDelta};
use regex::Regex;

use super::groups::{self, Unit, literal};
use super::steps::{Sign, Target, covers};
use super::{Job, Output};
use crate::evidence::changes::{Commit, Log};
use crate::manifest::{self, Pattern};
use crate::schedule::Time;
use crate::text::words;

/// Fewer changes than this show no habit.
pub const HABIT: usize = 3;
/// With this many commits, a job has had the chance to show every habit that it has.
const ESTABLISHED: usize = 10;
/// A file that the job has passed over for this long was given up on purpose.
const RETIRED_AFTER: TimeDelta = TimeDelta::days(180);

/// Adds what `target` delivers. `commits` are its own, newest first.
pub fn add(job: &mut Job, target: &Target<'_>, commits: &[&Commit], log: Option<&Log>) {
    let is_thin = commits.len() < HABIT;
    let mut outputs = match log {
        Some(log) if !is_thin || (target.paths.is_empty() && target.branch.is_none()) => {
            from_history(job, target, commits, log)
        }
        _ => Vec::new(),
    };
    if let (false, Some(first)) = (outputs.is_empty(), commits.last()) {
        job.began = Some(job.began.map_or(first.time, |began| began.min(first.time)));
        let how =
            if target.sign == Sign::Nothing { "that follow its schedule" } else { "that it made" };
        let (count, first) = (words::count(commits.len(), "commit"), words::day(first.time));
        job.remarks.push(format!("From {count} {how} since {first}."));
    } else if target.sign == Sign::Commit {
        outputs = from_steps(job, target, log);
    }
    let is_valid = |output: &Output| {
        let tidied = Pattern::path(&output.target);
        manifest::Target::repository_path(&output.target).is_ok()
            && tidied.is_ok_and(|tidied| tidied.as_str() == output.target || output.target == ".")
    };
    for output in outputs {
        match is_valid(&output) {
            true => job.outputs.push(Output { branch: target.branch.clone(), ..output }),
            false => job.left_out.push((output.target, "a manifest cannot spell the name".into())),
        }
    }
}

fn from_steps(job: &mut Job, target: &Target<'_>, log: Option<&Log>) -> Vec<Output> {
    if target.paths.is_empty() {
        return target.branch.iter().map(|_| Output::new("path", ".")).collect();
    }
    let paths: BTreeSet<&String> = target.paths.iter().collect();
    let exists =
        |path: &&String| log.is_some_and(|log| log.files.iter().any(|file| covers(path, file)));
    let (mut present, absent): (Vec<&String>, Vec<&String>) = paths.into_iter().partition(exists);
    match present.is_empty() {
        true => present = absent,
        false => job.left_out.extend(
            absent.into_iter().map(|path| (path.clone(), "staged, but never committed".into())),
        ),
    }
    let remark = "Named by its steps, with too few commits of its own to learn a tolerance from.";
    job.remarks.push(remark.to_owned());
    present.into_iter().map(|path| Output::new("path", path)).collect()
}

fn from_history(job: &mut Job, target: &Target<'_>, commits: &[&Commit], log: &Log) -> Vec<Output> {
    let mut units: BTreeMap<String, Unit> = BTreeMap::new();
    for commit in commits {
        for file in commit.wrote.iter().filter(|file| target.stages(file)) {
            let dated = dated_glob(file, commit.time);
            let pattern = dated.clone().unwrap_or_else(|| literal(file));
            let unit = units.entry(pattern.clone()).or_insert_with(|| Unit {
                pattern,
                is_dated: dated.is_some(),
                example: file.clone(),
                changes: BTreeSet::new(),
            });
            unit.changes.insert(commit.time);
        }
    }
    let newest = commits.first().map_or(Time::MIN_UTC, |commit| commit.time);
    let units = units.into_values().filter(|unit| log.files.contains(&unit.example));
    let (habitual, rare): (Vec<Unit>, Vec<Unit>) =
        units.partition(|unit| unit.changes.len() >= HABIT);
    let (mut units, rare) = (habitual, groups::streams(rare));
    let is_settled = commits.len() >= ESTABLISHED
        && (!units.is_empty() || rare.iter().any(|unit| unit.changes.len() >= HABIT));
    for unit in rare {
        match unit.changes.len() < HABIT && is_settled {
            true => job.left_out.push((unit.pattern, "changed too seldom to judge by".into())),
            false => units.push(unit),
        }
    }
    units.retain(|unit| match retired(unit, newest).filter(|_| !target.mentions(&unit.example)) {
        Some(last) => {
            let why = format!("the job stopped writing it on {}", words::day(last));
            job.left_out.push((unit.pattern.clone(), why));
            false
        }
        None => true,
    });
    let is_written = |path: &&String| {
        commits.iter().flat_map(|commit| &commit.wrote).any(|file| covers(path, file))
    };
    let idle = target.paths.iter().filter(|path| !is_written(path));
    job.left_out
        .extend(idle.map(|path| (path.clone(), "staged, but the job has never changed it".into())));
    groups::outputs(units, &log.files, &mut job.left_out)
}

/// The last change of a file that the job has long gone on without.
fn retired(unit: &Unit, newest: Time) -> Option<Time> {
    let last = *unit.changes.last()?;
    let pairs = unit.changes.iter().zip(unit.changes.iter().skip(1));
    let mut gaps: Vec<TimeDelta> = pairs.map(|(earlier, later)| *later - *earlier).collect();
    gaps.sort();
    let usual = gaps.get(gaps.len() / 2).copied().unwrap_or_default();
    (newest - last > RETIRED_AFTER.max(usual * 4)).then_some(last)
}

/// A glob for a path that holds the date on which it was written.
fn dated_glob(file: &str, written: Time) -> Option<String> {
    static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let months = "january|february|march|april|may|june|july|august|september|october|november|\
                      december|jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec";
        Regex::new(&format!(r"(?i)[0-9]+|\b(?:{months})\b")).ok()
    });
    let parts = PARTS.as_ref()?;
    let is_near = |digits: &str| {
        let year = |part: Option<&str>| part.and_then(|part| part.parse::<i32>().ok());
        // In January a job may still write last year's file.
        let recent = written.year() - i32::from(written.month() <= 2)..=written.year();
        let is_year = |part| year(part).is_some_and(|year| recent.contains(&year));
        let seconds = digits.get(..10).and_then(|seconds| seconds.parse::<i64>().ok());
        (matches!(digits.len(), 4 | 6 | 8 | 10 | 12 | 14) && is_year(digits.get(..4)))
            || (digits.len() == 8 && is_year(digits.get(4..)))
            || digits == written.format("%y%m%d").to_string()
            || seconds.is_some_and(|seconds| seconds.abs_diff(written.timestamp()) < 7 * 86_400)
    };
    if !parts.find_iter(file).any(|part| is_near(part.as_str())) {
        return None;
    }
    let is_iso = file.contains(&written.format("%Y-%m-").to_string());
    let file = literal(file);
    let glob = parts.replace_all(&file, |found: &regex::Captures<'_>| {
        let part = found.get_match();
        let follows_word = file.get(..part.start()).is_some_and(|before| {
            before.ends_with(|c: char| c.is_ascii_alphabetic() && !"TWQ".contains(c))
        });
        match part.as_str() {
            // `ipv4` and `top10` are names.
            digits if follows_word && digits.len() < 4 => digits.to_owned(),
            digits
                if digits.starts_with(char::is_numeric)
                    && (is_near(digits) || (is_iso && digits.len() == 2)) =>
            {
                "?".repeat(digits.len())
            }
            _ => "*".to_owned(),
        }
    });
    Some(glob.replace("**", "*"))
}
