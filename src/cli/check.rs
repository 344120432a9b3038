//! `freshdog check`.

use std::path::PathBuf;

use super::connect::{self, Network};
use super::issues::{self, Issues};
use super::manifest_file::find_job;
use super::shared::Context;
use super::{Failure, actions, init, output, progress};
use crate::alert::{self, Alarms, Delivery, Links, Reach};
use crate::evidence::repository::manifest_on_default_branch;
use crate::evidence::{Fact, Facts, Sources, Unknown, logbook, workflows};
use crate::github::RepoName;
use crate::judge::{self, Case, Part, timeline, waivers};
use crate::manifest::Manifest;
use crate::report::{Check, Format, Report, Status};
use crate::rule::Rule;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog check                          Every job in watchdog.toml
  freshdog check --strict                 Before a release: warnings fail too
  freshdog check --offline --only outputs Ages and contents, from this clone alone
  freshdog check --issues dry-run         What would be opened or closed")]
pub struct Flags {
    /// Check only this job; may be given again
    #[arg(long, value_name = "NAME")]
    job: Vec<String>,

    /// Ask only these questions
    #[arg(long, value_enum, value_name = "PARTS", value_delimiter = ',', ignore_case = true)]
    only: Vec<Part>,

    /// Fail on warnings, and do not accept "it worked last run"
    #[arg(long)]
    strict: bool,

    /// Draft the manifest in memory, as `init` would, and read none
    #[arg(long)]
    infer: bool,

    /// Whether to open, update and close issues
    #[arg(long, value_enum, value_name = "MODE", ignore_case = true, default_value_t = Issues::Auto)]
    issues: Issues,

    /// Also open a test issue, to see that alarms arrive
    #[arg(long)]
    test_alarm: bool,

    /// Append a JSON line for this run, and report a gap since the last one
    #[arg(long, value_name = "FILE")]
    logbook: Option<PathBuf>,
}

/// Stands for the manifest in the issues of `--infer`, which are not those of any file.
const INFERRED: &str = "inferred";

struct Checking<'a> {
    flags: &'a Flags,
    context: &'a Context,
    network: &'a Network,
    sources: Sources,
    repo: Fact<RepoName>,
}

pub async fn run(flags: Flags, context: &Context) -> Result<u8, Failure> {
    let (mut report, failure) = match check(flags, context).await {
        Ok(checked) => checked,
        Err(failure) => (failure.report(context.now), Some(failure)),
    };
    let exit_code = if failure.is_some() { 2 } else { report.verdict.exit_code() };
    issues::beat(context, exit_code, &mut report).await?;
    match &failure {
        Some(failure) => Ok(output::fail(context, failure, &report)),
        None => output::emit(context, &report),
    }
}

/// An `Err` is a failure that leaves no way to open an issue about it.
async fn check(mut flags: Flags, context: &Context) -> Result<(Report, Option<Failure>), Failure> {
    match flags.issues {
        Issues::Off if flags.test_alarm => {
            return Err(Failure::usage("--test-alarm needs issues", "drop `--issues off`"));
        }
        Issues::Auto if flags.test_alarm => flags.issues = Issues::On,
        _ => {}
    }
    let network = Network::open(context).await?;
    let may_alarm = flags.issues.may_be_on(context);
    let budget = if may_alarm { network.budget.for_reads() } else { network.budget.clone() };
    let (sources, repo) = network.local_sources(context, &budget)?;
    let checking = Checking { flags: &flags, context, network: &network, sources, repo };

    let read = if flags.infer {
        init::infer(context, &checking.sources).await
    } else {
        context.read_manifest()
    };
    let (manifest, examined) = match read {
        Ok(manifest) => {
            let examined = checking.examine(&manifest).await;
            (manifest, examined)
        }
        Err(failure) => (Manifest::default(), Err(failure)),
    };
    let (mut report, narrowing, failure) = match examined {
        Ok((report, narrowing)) => (report, narrowing, None),
        Err(failure) => {
            let is_narrowed = !flags.job.is_empty() || !flags.only.is_empty();
            let reach = if is_narrowed { Reach::CreateOnly } else { Reach::NoJob };
            (failure.report(context.now), reach, Some(failure))
        }
    };
    let logbook =
        flags.logbook.as_deref().map(|path| logbook::open(path).map_err(unwritable_logbook));
    let logbook = logbook.transpose().unwrap_or_else(|check| {
        report.checks.push(*check);
        None
    });
    if let Some(reach) = flags.issues.reach(context, &checking.sources, narrowing).await {
        checking.tell(&manifest, reach, &mut report).await;
    }
    // A gap that could not be told stays open in the logbook, for the next run to tell.
    let has = |rule: Rule, status: Status| {
        report.checks.iter().any(|check| check.rule == rule && check.status == status)
    };
    let is_gap_untold =
        has(Rule::WatchdogGap, Status::Warning) && has(Rule::Alert, Status::Unverifiable);
    if let Some(Err(error)) =
        logbook.filter(|_| !is_gap_untold).map(|file| logbook::append(file, &report))
    {
        report.checks.push(*unwritable_logbook(error));
    }
    settle(&mut report, &manifest);
    Ok((report, failure))
}

fn unwritable_logbook(error: std::io::Error) -> Box<Check> {
    let why = Unknown::because(format!("the logbook cannot be written ({error})"))
        .fix("give --logbook a writable file");
    Box::new(why.check(Rule::WatchdogGap, "logbook", "of the next gap"))
}

/// Checks of the watchdog itself come after the judge's, and can be waived like them.
fn settle(report: &mut Report, manifest: &Manifest) {
    waivers::apply(manifest, report.now, &mut report.checks);
    report.settle();
}

impl Checking<'_> {
    async fn examine(&self, manifest: &Manifest) -> Result<(Report, Reach), Failure> {
        let (Checking { flags, context, sources, .. }, repo) = (self, self.repo.as_ref().ok());
        connect::settings_token()?;
        let jobs = flags.job.iter().map(|name| Ok(find_job(manifest, name)?.name.clone()));
        let workflows =
            workflows::read_checkout(&context.flags.directory).map_err(Unknown::because);
        let whole = Case::new(manifest, &workflows, context.now);
        let case = Case {
            repo: repo.map(RepoName::to_string),
            only: flags.only.clone(),
            jobs: jobs.collect::<Result<_, Failure>>()?,
            strict: flags.strict,
            presence: actions::presence(repo)?,
            running: actions::running(repo),
            retention: actions::retention(repo).unwrap_or(whole.retention),
            logbook: flags.logbook.as_deref().and_then(|path| logbook::read(path).ok()),
            ..whole
        };
        let (_progress, facts) =
            (progress::start(context, "reading the evidence", None), Facts::default());
        let judged = facts.settle(sources, |facts| judge::judge(&case, facts)).await;
        let unjudged = |why: Unknown| vec![why.check(Rule::Coverage, "evidence", "anything")];
        let mut report =
            judged.unwrap_or_else(|why| Report::new(context.now, Vec::new(), unjudged(why)));
        if context.flags.format == Format::Html {
            let timelines = facts.settle(sources, |facts| timeline::of_jobs(&case, facts)).await;
            report.timelines = timelines.unwrap_or_default();
        }
        report.notes.extend(match (manifest.jobs.is_empty(), flags.infer) {
            (true, true) => Some("there is no scheduled workflow to infer a job from".to_owned()),
            (true, false) => Some(format!(
                "{} has no job; add a `[[job]]`, or run `freshdog init --update`",
                context.manifest_name()
            )),
            (false, _) => None,
        });
        let reach = match (case.asks_everything(), case.jobs.is_empty()) {
            (false, _) => Reach::CreateOnly,
            (true, false) => Reach::SomeJobs,
            (true, true) => Reach::Everything,
        };
        Ok((report, reach))
    }

    async fn tell(&self, manifest: &Manifest, reach: Reach, report: &mut Report) {
        let Checking { flags, context, sources, .. } = self;
        let api = sources.api().map(|api| api.with_budget(self.network.budget.clone()));
        let path = if flags.infer {
            INFERRED.to_owned()
        } else {
            context.name_on_github(&context.manifest_name())
        };
        let repository = match &api {
            Ok(api) => api.repository().await.ok(),
            Err(_) => None,
        };
        let files = repository.and_then(|found| {
            Some(format!("{}/blob/{}", found.html_url.as_ref()?, found.default_branch))
        });
        // A token's expiry comes with a reply, so it is known only now, if at all.
        report.checks.extend(issues::expiring_tokens(context, self.network));
        settle(report, manifest);
        let mut alarms = Alarms::of(
            &context.for_github(report),
            manifest,
            reach,
            &Links { files },
            flags.test_alarm,
        );
        alarms.shared.may_only_create |= repository.is_none();
        let has_left = async |job: &str| {
            let Some(api) = api.as_ref().ok().filter(|_| reach == Reach::Everything) else {
                return false;
            };
            let at_tip = manifest_on_default_branch(&api.briefly(), &path, manifest, sources).await;
            at_tip.is_some_and(|at_tip| at_tip.jobs.iter().all(|known| known.name != job))
        };
        let is_dry_run = flags.issues == Issues::DryRun;
        let delivery =
            Delivery { api: api.clone(), manifest: &path, settings: &manifest.alert, is_dry_run };
        alert::deliver(&delivery, alarms, has_left, report).await;
    }
}
