//! Finds, reads and judges the workflows that `audit` is given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::fix::{Fixer, Repairs};
use super::overview::{merge_announcements, optional_note, programs_note, setting_note};
use super::parallel::in_parallel;
use crate::audit::{self, Finding};
use crate::commands::{Failure, Invocation, Outcome};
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
  freshdog audit ~/src --format sarif          Every repository under a folder
  freshdog audit --fix=all --diff              Show every repair, and change nothing";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Workflow files, or folders to search [default: this repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail on warnings too, except advisory ones such as top-of-hour
    #[arg(long)]
    strict: bool,

    /// Repair the files, and report what is left
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "safe")]
    fix: Option<Repairs>,

    /// Print the repairs as a patch, and change nothing
    #[arg(long)]
    diff: bool,
}

/// One repository's workflows, and which of them were asked for.
struct Audited {
    root: PathBuf,
    set: WorkflowSet,
    asked: Vec<bool>,
    /// By path, the findings of the workflows that were judged while they were read.
    started: BTreeMap<String, Vec<Finding>>,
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
    let mut repositories = read(&found, &here, invocation);
    let mut patch = None;
    if flags.fix.is_some() || flags.diff {
        let mut fixer = Fixer::new(&here, flags.fix.unwrap_or(Repairs::Safe));
        for Audited { root, set, asked, repository, .. } in &repositories {
            for (workflow, _) in set.workflows.iter().zip(asked).filter(|(_, asked)| **asked) {
                fixer.repair(workflow, root, set, repository.as_deref());
            }
        }
        if flags.diff {
            patch = Some(fixer.patch());
        } else {
            fixer.save()?;
            repositories = read(&found, &here, invocation);
        }
    }
    let asked = repositories.iter().flat_map(|audited| {
        let all = audited.set.workflows.iter().zip(&audited.asked);
        all.filter(|(_, asked)| **asked).map(move |(workflow, _)| (workflow, audited))
    });
    let asked: Vec<_> = asked
        .filter(|(workflow, _)| workflow.is_scheduled() || workflow.invalid.is_some())
        .collect();
    let cost = |(workflow, _): &(&Workflow, _)| {
        workflow.file.sources().map(|it| it.text.len() as u64).sum()
    };
    let mut judged = in_parallel(&asked, cost, |(workflow, audited)| judge(workflow, audited));
    let roots = asked.iter().map(|(_, audited)| audited.root.as_path());
    merge_announcements(roots.zip(judged.iter_mut().map(|(_, checks)| checks)));
    let (jobs, checks): (Vec<JobReport>, Vec<Vec<Check>>) = judged.into_iter().unzip();

    let is_minor = |check: &Check| check.minor && check.status == Status::Warning;
    let (minor, checks): (Vec<Check>, _) = checks.into_iter().flatten().partition(is_minor);

    let mut report = Report::new(invocation.now, jobs, checks);
    report.notes =
        asked.iter().flat_map(|(workflow, _)| workflow.summary.not_followed.clone()).collect();
    report.notes.extend(optional_note(&minor));
    report.notes.extend(setting_note(asked.iter().map(|(workflow, _)| *workflow)));
    let programs = asked.iter().flat_map(|(workflow, _)| &workflow.summary.programs);
    report.notes.extend(programs_note(programs.collect(), invocation.detail()));
    if asked.is_empty() {
        report.notes.push("no workflow with a `schedule` was found".to_owned());
    }
    report.strict = flags.strict;
    // The process is about to end, and freeing the syntax trees would take one thread a while.
    std::mem::forget(repositories);
    match patch {
        Some(patch) => Ok(Outcome::printing(patch).with_report(invocation, &report, &report)),
        None => show(report, &here, invocation),
    }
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

fn read(found: &search::Found, here: &Path, invocation: &Invocation) -> Vec<Audited> {
    let roots: Vec<&PathBuf> = found.keys().collect();
    let names = in_parallel(
        &roots,
        |_| 0,
        |root| {
            // The environment describes only the checkout that the command runs in.
            let of_run = invocation
                .environment
                .variable("GITHUB_REPOSITORY")
                .filter(|_| here.starts_with(root));
            invocation.flags.repo.clone().or(of_run).or_else(|| git::repository(root))
        },
    );
    let files = found.iter().zip(&names).flat_map(|((root, files), name)| {
        files.iter().map(move |(file, is_asked)| (file, *is_asked, root, name.as_deref()))
    });
    let files: Vec<_> = files.collect();
    let size =
        |(file, ..): &(&PathBuf, _, _, _)| file.metadata().map_or(0, |metadata| metadata.len());
    let read = in_parallel(&files, size, |(file, is_asked, root, name)| {
        let (shown, files, mut started) = (shown(file, here), OnDisk(root), None);
        let workflow = match workflows::read_limited(file) {
            Ok(bytes) => {
                Workflow::read_then(&shown, &bytes, &files, &audit::healthy(), |workflow, trace| {
                    let findings = is_asked.then(|| audit::start(workflow, trace, *name));
                    started = findings.flatten().map(|it| (shown.clone(), it));
                })
            }
            Err(_) => workflows::read_file(file, &shown, &files),
        };
        (workflow, started)
    });
    let mut read = read.into_iter();
    let audited = found.iter().zip(names.clone()).map(|((root, files), repository)| {
        let (workflows, started): (Vec<_>, Vec<_>) = read.by_ref().take(files.len()).unzip();
        Audited {
            root: root.clone(),
            set: workflows::set_of(root, workflows),
            asked: files.values().copied().collect(),
            started: started.into_iter().flatten().collect(),
            repository,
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
    let (set, repository) = (&audited.set, audited.repository.as_deref());
    let findings = match audited.started.get(&workflow.path) {
        Some(started) => audit::finish(started.clone(), workflow, set),
        None => audit::run(workflow, set, repository),
    };
    audit_findings::on_their_own(workflow, set, repository, findings)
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
