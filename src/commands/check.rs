//! `freshdog check`.

use std::path::PathBuf;

use super::connect::{self, Network};
use super::examine;
use super::failure::Failure;
use super::invocation::{Invocation, find_job};
use super::issues::{self, Issues};
use super::outcome::Outcome;
use super::{console, init};
use crate::alert::{self, Alarms, IssueChannel, Links, WriteScope, logbook};
use crate::evidence::outside::Commands;
use crate::evidence::repository::manifest_on_default_branch;
use crate::evidence::{Context, Facts};
use crate::github::RepoName;
use crate::judge::{CheckInput, timeline, waivers};
use crate::manifest::Manifest;
use crate::model::{Check, Fact, Part, Report, Rule, Status, Unknown};
use crate::render::Format;
use crate::text::words;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog check                          Every job in watchdog.toml
  freshdog check --strict                 Before a release: warnings fail too
  freshdog check --offline --only outputs Ages and contents, from this clone alone
  freshdog check --issues dry-run         What would be opened or closed")]
pub struct Options {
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

    /// Run the manifest's `command` outputs
    #[arg(long)]
    allow_commands: bool,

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

/// Used as the manifest's name in the issues of `--infer`, which has no manifest file.
const INFERRED: &str = "inferred";

struct Checking<'a> {
    flags: &'a Options,
    invocation: &'a Invocation,
    network: &'a Network,
    context: Context,
    repo: Fact<RepoName>,
}

pub async fn run(flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let (mut report, failure) = match check(flags, invocation).await {
        Ok(checked) => checked,
        Err(failure) => (failure.report(invocation.now), Some(failure)),
    };
    let exit_code = if failure.is_some() { 2 } else { report.verdict().exit_code() };
    issues::beat(invocation, exit_code, &mut report).await?;
    match &failure {
        Some(failure) => Ok(Outcome::of_failure(invocation, failure, &report)),
        None => Ok(Outcome::of_report(invocation, &report)),
    }
}

/// An `Err` is a failure that leaves no way to open an issue about it.
async fn check(
    mut flags: Options,
    invocation: &Invocation,
) -> Result<(Report, Option<Failure>), Failure> {
    match flags.issues {
        Issues::Off if flags.test_alarm => {
            return Err(Failure::usage("--test-alarm needs issues", "drop `--issues off`"));
        }
        Issues::Auto if flags.test_alarm => flags.issues = Issues::On,
        _ => {}
    }
    let network = Network::open(invocation).await?;
    let may_alarm = flags.issues.may_be_on(invocation);
    let budget = if may_alarm { network.budget.for_reads() } else { network.budget.clone() };
    let (mut context, repo) = network.local_context(invocation, &budget)?;
    if flags.allow_commands {
        let variables = invocation.environment.starting_with("");
        context.outside.commands = Some(Commands::allowed_in(&variables));
    }
    let checking = Checking { flags: &flags, invocation, network: &network, context, repo };

    let read = if flags.infer {
        init::infer(invocation, &checking.context).await
    } else {
        invocation.read_manifest()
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
            let write_scope = if is_narrowed { WriteScope::CreateOnly } else { WriteScope::NoJob };
            (failure.report(invocation.now), write_scope, Some(failure))
        }
    };
    let logbook =
        flags.logbook.as_deref().map(|path| logbook::open(path).map_err(unwritable_logbook));
    let logbook = logbook.transpose().unwrap_or_else(|check| {
        report.checks.push(*check);
        None
    });
    if let Some(write_scope) =
        flags.issues.write_scope(invocation, &checking.context, narrowing).await
    {
        checking.tell(&manifest, write_scope, &mut report).await;
    }
    // If a gap could not be reported, leave it open in the logbook so that the next run reports it.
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
    apply_waivers(&mut report, &manifest);
    Ok((report, failure))
}

fn unwritable_logbook(error: std::io::Error) -> Box<Check> {
    let why = Unknown::because(format!("the logbook cannot be written ({error})"))
        .fix("give --logbook a writable file");
    Box::new(why.check(Rule::WatchdogGap, "logbook", "of the next gap"))
}

/// Checks of the watchdog itself come after the judge's, and can be waived like them.
fn apply_waivers(report: &mut Report, manifest: &Manifest) {
    waivers::apply(manifest, report.now, &mut report.checks);
}

impl Checking<'_> {
    async fn examine(&self, manifest: &Manifest) -> Result<(Report, WriteScope), Failure> {
        let (Checking { flags, invocation, context, .. }, repo) = (self, self.repo.as_ref().ok());
        connect::settings_token(&invocation.environment)?;
        let jobs = flags.job.iter().map(|name| Ok(find_job(manifest, name)?.name.clone()));
        let workflows = context.workflows();
        let whole = CheckInput::new(manifest, &workflows, invocation.now);
        let input = CheckInput {
            repo: repo.map(RepoName::to_string),
            only: flags.only.clone(),
            jobs: jobs.collect::<Result<_, Failure>>()?,
            strict: flags.strict,
            presence: invocation.environment.presence(repo)?,
            running: invocation.environment.running(repo),
            retention: invocation.environment.retention(repo).unwrap_or(whole.retention),
            logbook: flags.logbook.as_deref().and_then(|path| logbook::read(path).ok()),
            ..whole
        };
        let (_progress, facts) =
            (console::progress(invocation, "reading the evidence", None), Facts::default());
        let judged = examine::report(&input, &facts, context).await;
        let unjudged = |why: Unknown| vec![why.check(Rule::Coverage, "evidence", "anything")];
        let mut report =
            judged.unwrap_or_else(|why| Report::new(invocation.now, Vec::new(), unjudged(why)));
        report.notes.splice(..0, left_out(&input));
        if invocation.flags.format == Format::Html {
            let timelines = examine::timelines(&input, &facts, context, |job| {
                timeline::recent(&input, job, &facts)
            })
            .await;
            report.timelines = timelines.unwrap_or_default();
        }
        report.notes.extend(match (manifest.jobs.is_empty(), flags.infer) {
            (true, true) => Some("there is no scheduled workflow to infer a job from".to_owned()),
            (true, false) => Some(format!(
                "{} has no job; add a `[[job]]`, or run `freshdog init --update`",
                invocation.manifest_name()
            )),
            (false, _) => None,
        });
        let write_scope = match (input.asks_everything(), input.jobs.is_empty()) {
            (false, _) => WriteScope::CreateOnly,
            (true, false) => WriteScope::SomeJobs,
            (true, true) => WriteScope::Everything,
        };
        Ok((report, write_scope))
    }

    async fn tell(&self, manifest: &Manifest, write_scope: WriteScope, report: &mut Report) {
        let Checking { flags, invocation, context, .. } = self;
        let api = context.api().map(|api| api.with_budget(self.network.budget.clone()));
        let path = if flags.infer {
            INFERRED.to_owned()
        } else {
            invocation.name_on_github(&invocation.manifest_name())
        };
        let repository = match &api {
            Ok(api) => api.repository().await.ok(),
            Err(_) => None,
        };
        let files = repository.and_then(|found| {
            Some(format!("{}/blob/{}", found.html_url.as_ref()?, found.default_branch))
        });
        // A token's expiry comes in an API reply, so it is not known earlier.
        report.checks.extend(issues::expiring_tokens(invocation, self.network));
        apply_waivers(report, manifest);
        let mut alarms = Alarms::of(
            &invocation.for_github(report),
            manifest,
            write_scope,
            &Links { files },
            flags.test_alarm,
        );
        alarms.shared.may_only_create |= repository.is_none();
        let has_left = async |job: &str| {
            let Some(api) = api.as_ref().ok().filter(|_| write_scope == WriteScope::Everything)
            else {
                return false;
            };
            let at_tip = manifest_on_default_branch(&api.briefly(), &path, manifest, context).await;
            at_tip.is_some_and(|at_tip| at_tip.jobs.iter().all(|known| known.name != job))
        };
        let is_dry_run = flags.issues == Issues::DryRun;
        let channel = IssueChannel {
            api: api.clone(),
            manifest: &path,
            settings: &manifest.alert,
            is_dry_run,
        };
        alert::deliver(&channel, alarms, has_left, report).await;
    }
}

fn left_out(input: &CheckInput<'_>) -> Vec<String> {
    let parts = Part::ALL.into_iter().filter(|part| !input.asks(*part)).map(Part::name);
    let jobs = input.manifest.jobs.iter().filter(|job| !input.selects(job));
    let lists: [(&str, Vec<String>); 2] =
        [("--only", parts.collect()), ("--job", jobs.map(|job| job.name.clone()).collect())];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(flag, names)| format!("left out by {flag}: {}", words::some_of(&names))).collect()
}
