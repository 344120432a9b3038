//! Makes one report of the JSON reports of shards. Whatever is missing is unverifiable.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use walkdir::WalkDir;

use super::report::{FleetReport, JobKey, key, statuses};
use super::scope::{FleetTarget, Scope, Shard, label};
use crate::alert::Sighting;
use crate::model::{Check, Fact, Report, Rule, Status, Unknown};
use crate::schedule::Time;
use crate::text::words;

/// Room for some 30,000 repositories.
const SIZE_LIMIT: u64 = 256 << 20;
const FOLDER_DEPTH: usize = 3;
/// A report that is older is left over from another sweep.
const AGE_LIMIT: TimeDelta = TimeDelta::days(1);
/// The clocks of two machines may differ by this much.
const SKEW: TimeDelta = TimeDelta::hours(1);

/// The shards of one command line, by their index.
type Sweeps = BTreeMap<(BTreeSet<FleetTarget>, u64, Question), BTreeMap<u64, FleetReport>>;
/// Whether a sweep was narrowed, and its extras.
type Question = (bool, BTreeSet<String>);

/// `paths` are reports, or folders of them. Each of `expected` must be among their targets.
pub fn merge(
    paths: &[PathBuf],
    expected: BTreeSet<FleetTarget>,
    now: Time,
    strict: bool,
) -> FleetReport {
    let (mut sweeps, mut gaps) = (Sweeps::new(), Vec::new());
    for path in paths.iter().flat_map(|path| reports_in(path)) {
        match read(&path, now) {
            Ok(part) => keep_newest(&mut sweeps, part),
            Err(why) => {
                let shown = path.display().to_string();
                gaps.push(why.check(Rule::Coverage, &shown, &format!("what {shown} reports")));
            }
        }
    }
    let newest = sweeps.values().flat_map(BTreeMap::values).map(|part| part.report.now).max();
    let newest = newest.unwrap_or(now);
    let mut fleet = FleetReport::new(newest, Scope::default(), strict);
    fleet.scope.has_no_report = sweeps.is_empty();
    fleet.scope.public = public_in_all(&sweeps);
    // Where all are old, their findings are still worth showing.
    let are_all_old = now - newest > AGE_LIMIT;
    let oldest_allowed = if are_all_old { newest } else { now } - AGE_LIMIT;
    for ((targets, count, (_, extras)), mut parts) in sweeps {
        fleet.scope.extras.extend(extras);
        for index in 1..=count {
            let why = match parts.remove(&index) {
                Some(part) if part.report.now >= oldest_allowed => {
                    add(&mut fleet, part);
                    continue;
                }
                Some(part) => {
                    format!("its report is an old one, of {}", words::day(part.report.now))
                }
                None => "its report is missing".to_owned(),
            };
            let shard = format!("shard {}", Shard { index, count });
            let why =
                Unknown::because(why).fix("run that shard again, and give its report to --merge");
            gaps.push(why.check(
                Rule::Coverage,
                &shard,
                &format!("what {shard} of {} holds", label(&targets)),
            ));
        }
        fleet.scope.targets.extend(targets);
    }
    let unreported: BTreeSet<FleetTarget> =
        expected.difference(&fleet.scope.targets).cloned().collect();
    if !unreported.is_empty() {
        let (name, why) = (label(&unreported), Unknown::because("no report covers it"));
        gaps.push(why.check(Rule::Coverage, &name, &format!("what {name} holds")));
    }
    fleet.scope.targets.extend(unreported);
    if are_all_old {
        let message = format!(
            "these reports are {} old, and say nothing of today",
            words::span(now - newest)
        );
        gaps.push(
            Check::new(Rule::Coverage, Status::Unverifiable, "reports", message)
                .fix("run the shards again"),
        );
        fleet.scope.narrowed = true;
    }
    fleet.report.checks.extend(gaps);
    fleet.finish()
}

/// Returns the folder itself if it has no report, so that it shows up as a problem.
fn reports_in(path: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(path).max_depth(FOLDER_DEPTH).sort_by_file_name().into_iter();
    let files = entries.flatten().map(walkdir::DirEntry::into_path);
    let is_json =
        |file: &PathBuf| file.extension().is_some_and(|it| it == "json") && !file.is_dir();
    let found: Vec<PathBuf> = files.filter(is_json).collect();
    if found.is_empty() { vec![path.to_owned()] } else { found }
}

fn read(path: &Path, now: Time) -> Fact<FleetReport> {
    let unusable = |why: String| {
        Unknown::because(why)
            .fix("give --merge what `freshdog fleet --format json` or `--report` wrote")
    };
    if path.is_dir() {
        return Err(unusable("it holds no JSON file".to_owned()));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| unusable(format!("it cannot be read ({error})")))?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(unusable(format!("it is over {} MiB", SIZE_LIMIT >> 20)));
    }
    // serde's own message may quote the file.
    let part: FleetReport =
        serde_json::from_str(&crate::text::decode(&bytes)).map_err(|error| {
            unusable(match error.is_data() {
                true => "it is no report of `fleet`".to_owned(),
                false => format!("it is not whole JSON (line {})", error.line()),
            })
        })?;
    if part.report.version != Report::VERSION {
        return Err(unusable(format!("it has format version {}", part.report.version)));
    }
    if !is_consistent(&part.report) {
        return Err(unusable("its jobs and checks disagree".to_owned()));
    }
    if part.report.now - now > SKEW {
        let why = format!("it is dated {}, in the future", words::minute(part.report.now));
        return Err(Unknown::because(why).fix("run that shard again, with a correct clock"));
    }
    Ok(part)
}

/// Each job is listed once and has checks, and each check's job is listed.
fn is_consistent(report: &Report) -> bool {
    let checks = report.checks.iter();
    let checked: HashSet<_> =
        checks.filter_map(|check| Some((&check.repo, check.job.as_ref()?))).collect();
    let listed: HashSet<_> = report.jobs.iter().map(|job| (&job.repo, &job.name)).collect();
    listed == checked && listed.len() == report.jobs.len()
}

/// A repository may have turned private between two reports, so one doubt is enough.
fn public_in_all(sweeps: &Sweeps) -> BTreeSet<String> {
    let parts = || sweeps.values().flat_map(BTreeMap::values);
    let mut public: BTreeSet<String> = parts().flat_map(|part| part.scope.public.clone()).collect();
    for FleetReport { report, scope } in parts() {
        let named: HashSet<&String> = report.checks.iter().flat_map(|check| &check.repo).collect();
        let was_looked_for = |repo: &String| named.contains(repo) || scope.covers(repo);
        public.retain(|repo| scope.public.contains(repo) || !was_looked_for(repo));
    }
    public
}

/// A shard that was run again replaces its earlier report.
fn keep_newest(sweeps: &mut Sweeps, part: FleetReport) {
    let shard = part.scope.shard.unwrap_or(Shard::WHOLE);
    let question = (part.scope.narrowed, part.scope.extras.clone());
    let parts = sweeps.entry((part.scope.targets.clone(), shard.count, question)).or_default();
    if parts.get(&shard.index).is_none_or(|known| known.report.now <= part.report.now) {
        parts.insert(shard.index, part);
    }
}

fn add(fleet: &mut FleetReport, part: FleetReport) {
    let overview = part.overview();
    let FleetReport { mut report, scope: more } = part;
    let named: BTreeSet<String> = report.checks.iter().filter_map(|it| it.repo.clone()).collect();
    report.notes.retain(|note| !overview.contains(note));
    // Two sweeps may share a repository. Keep the worse report of each job.
    let (known, new) = (statuses(&fleet.report), statuses(&report));
    let is_worse = |job: &JobKey| new.get(job) > known.get(job);
    retain_jobs(&mut fleet.report, |job| !is_worse(job));
    retain_jobs(&mut report, is_worse);
    // Every shard reports an owner that cannot be listed.
    let general = fleet.report.checks.iter().filter(|check| check.job.is_none());
    let general: HashSet<_> = general.map(|check| (&check.repo, &check.message)).collect();
    report.checks.retain(|check| {
        check.job.is_some()
            || (check.rule != Rule::Alert && !general.contains(&(&check.repo, &check.message)))
    });

    let scope = &mut fleet.scope;
    for (total, number) in [
        (&mut scope.with_manifest, more.with_manifest),
        (&mut scope.inferred, more.inferred),
        (&mut scope.without_jobs, more.without_jobs),
        (&mut scope.unreadable, more.unreadable),
        (&mut scope.skipped_archived, more.skipped_archived),
        (&mut scope.skipped_forks, more.skipped_forks),
    ] {
        *total = total.saturating_add(number);
    }
    scope.narrowed |= more.narrowed;
    // The first release's reports do not say how a repository was read.
    let plain =
        Sighting { id: None, at: report.now, has_manifest: false, partly_seen: BTreeSet::new() };
    for repo in named.into_iter().chain(more.repositories.keys().cloned()) {
        let new = more.repositories.get(&repo).unwrap_or(&plain);
        let known = scope.repositories.entry(repo).or_insert_with(|| new.clone());
        (known.id, known.at) = (known.id.or(new.id), known.at.min(new.at));
        known.has_manifest &= new.has_manifest;
        known.partly_seen.extend(new.partly_seen.iter().cloned());
    }
    fleet.report.strict |= report.strict;
    fleet.absorb(report);
}

fn retain_jobs(report: &mut Report, keep: impl Fn(&JobKey) -> bool) {
    report.jobs.retain(|job| keep(&key(job)));
    report
        .checks
        .retain(|check| check.job.clone().is_none_or(|job| keep(&(check.repo.clone(), job))));
}
