//! `freshdog audit`: the static rules alone, with no manifest and no network.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::failure::Failure;
use super::invocation::Invocation;
use super::outcome::Outcome;
use crate::evidence::workflows::{self, FOLDER, OnDisk, git, search};
use crate::git::root_of;
use crate::judge::audit_findings;
use crate::model::{Check, JobReport, Report, Status};
use crate::render::{Format, github, snippets};
use crate::text::decode;
use crate::workflow::{Workflow, WorkflowSet};

const EXAMPLES: &str = "\
Examples:
  freshdog audit                               This repository's workflows
  freshdog audit .github/workflows/sync.yml    One of them
  freshdog audit ~/src --format sarif          Every repository under a folder";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Workflow files, or folders to search [default: this repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail on warnings too, except top-of-hour
    #[arg(long)]
    strict: bool,
}

/// One repository's workflows, and which of them were asked for.
struct Audited {
    set: WorkflowSet,
    asked: Vec<bool>,
    repository: Option<String>,
}

pub fn run(flags: &Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let here = invocation
        .flags
        .directory
        .canonicalize()
        .unwrap_or_else(|_| invocation.flags.directory.clone());
    let found = search::find(&targets(&flags.paths, &here)?)
        .map_err(|problem| Failure::usage(problem, "check that the folder may be read"))?;
    let repositories = read(found, &here, invocation);
    let asked = repositories.iter().flat_map(|audited| {
        let all = audited.set.workflows.iter().zip(&audited.asked);
        all.filter(|(_, asked)| **asked).map(move |(workflow, _)| (workflow, audited))
    });
    let asked: Vec<_> = asked
        .filter(|(workflow, _)| workflow.is_scheduled() || workflow.invalid.is_some())
        .collect();
    let judged = in_parallel(&asked, |_| 0, |(workflow, audited)| judge(workflow, audited));
    let (jobs, checks): (Vec<JobReport>, Vec<Vec<Check>>) = judged.into_iter().unzip();

    let mut report = Report::new(invocation.now, jobs, checks.concat());
    report.notes =
        asked.iter().flat_map(|(workflow, _)| workflow.summary.not_followed.clone()).collect();
    if asked.is_empty() {
        report.notes.push("no workflow with a `schedule` was found".to_owned());
    }
    report.strict = flags.strict;
    // The process is about to end, and freeing the syntax trees would take one thread a while.
    std::mem::forget(repositories);
    show(report, &here, invocation)
}

fn targets(paths: &[PathBuf], here: &Path) -> Result<Vec<PathBuf>, Failure> {
    if paths.is_empty() {
        let root = root_of(here).filter(|root| root.join(FOLDER).is_dir());
        return Ok(vec![root.filter(|_| !here.join(FOLDER).is_dir()).unwrap_or(here.to_owned())]);
    }
    let existing = paths.iter().map(|path| {
        let full = search::tidy(&here.join(path));
        let problem = || format!("`{}` does not exist", path.display());
        full.exists()
            .then_some(full)
            .ok_or_else(|| Failure::usage(problem(), "name workflow files or folders"))
    });
    existing.collect()
}

fn read(found: search::Found, here: &Path, invocation: &Invocation) -> Vec<Audited> {
    let files: Vec<_> =
        found.iter().flat_map(|(root, files)| files.keys().map(move |file| (root, file))).collect();
    let size = |(_, file): &(_, &PathBuf)| file.metadata().map_or(0, |metadata| metadata.len());
    let read = in_parallel(&files, size, |(root, file)| {
        workflows::read_file(file, &shown(file, here), &OnDisk(root))
    });
    let mut read = read.into_iter();
    let audited = found.iter().map(|(root, files)| {
        // The environment describes only the checkout that the command runs in.
        let of_run = || {
            invocation.environment.variable("GITHUB_REPOSITORY").filter(|_| here.starts_with(root))
        };
        Audited {
            set: workflows::set_of(root, read.by_ref().take(files.len()).collect()),
            asked: files.values().copied().collect(),
            repository: invocation
                .flags
                .repo
                .clone()
                .or_else(of_run)
                .or_else(|| git::repository(root)),
        }
    });
    audited.collect()
}

/// The path to show: relative to the directory checked, if the file is in it or in its repository.
fn shown(file: &Path, here: &Path) -> String {
    let in_root = |root: &&Path| root.parent().is_some() && file.starts_with(root.join(FOLDER));
    let path = match here
        .ancestors()
        .enumerate()
        .find(|(up, root)| *up == 0 && file.starts_with(root) || in_root(root))
    {
        Some((up, root)) => {
            Path::new(&"../".repeat(up)).join(file.strip_prefix(root).unwrap_or(file))
        }
        None => file.to_owned(),
    };
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn judge(workflow: &Workflow, audited: &Audited) -> (JobReport, Vec<Check>) {
    audit_findings::on_their_own(workflow, &audited.set, audited.repository.as_deref())
}

fn show(mut report: Report, here: &Path, invocation: &Invocation) -> Result<Outcome, Failure> {
    if !matches!(invocation.flags.format, Format::Text | Format::Github) {
        return Ok(Outcome::of_report(invocation, &report));
    }
    let quoted = report.checks.iter().filter(|check| check.status != Status::Ok);
    for file in quoted.filter_map(|check| check.file.as_ref()) {
        let read = || decode(&workflows::read_limited(&here.join(file)).unwrap_or_default());
        report.sources.entry(file.clone()).or_insert_with(read);
    }
    let mut shown = snippets::render(&report, invocation.detail());
    if invocation.flags.format == Format::Github {
        shown += &github::annotations(&report);
    }
    Ok(Outcome::printing(shown).with_report(invocation, &report, &report))
}

/// Results keep the order of `items`. The largest start first, so that the threads end together.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    size: impl Fn(&T) -> u64,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let mut queue: Vec<_> = items.iter().zip(&mut results).collect();
    queue.sort_by_cached_key(|(item, _)| std::cmp::Reverse(size(item)));
    let queue = Mutex::new(queue.into_iter());
    let worker = || {
        while let Some((item, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *result = Some(work(item));
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, worker)));
        worker();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
