//! `freshdog check`.

use super::alerts::{self, Issues, Notify, Telling};
use super::connect::{self, Network};
use super::examine;
use super::failure::Failure;
use super::invocation::{Invocation, find_job};
use super::outcome::Outcome;
use super::{console, init};
use crate::alert::logbook::{Entry, Logbook};
use crate::alert::{Alarms, Links, Owner, Posted, WriteScope};
use crate::evidence::guesses::drop_unreadable_guesses;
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

    /// Also open a test issue and post a test message, to see that alarms arrive
    #[arg(long)]
    test_alarm: bool,

    #[command(flatten)]
    alerts: alerts::Options,
}

/// Used as the manifest's name in the issues of `--infer`, which has no manifest file.
const INFERRED: &str = "inferred";

struct Checking<'a> {
    flags: &'a Options,
    invocation: &'a Invocation,
    network: &'a Network,
    context: Context,
    repo: Fact<RepoName>,
    logbook: Option<Logbook>,
}

pub async fn run(mut flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let (mut report, failure) = match check(&mut flags, invocation).await {
        Ok(checked) => checked,
        Err(failure) => (failure.report(invocation.now), Some(failure)),
    };
    let exit_code = if failure.is_some() { 2 } else { report.verdict().exit_code() };
    flags.alerts.beat(invocation, exit_code, &mut report).await?;
    match &failure {
        Some(failure) => Ok(Outcome::of_failure(invocation, failure, &report)),
        None => Ok(Outcome::of_report(invocation, &report)),
    }
}

/// An `Err` is a failure that leaves no way to open an issue about it.
async fn check(
    flags: &mut Options,
    invocation: &Invocation,
) -> Result<(Report, Option<Failure>), Failure> {
    if flags.test_alarm {
        turn_on_for_a_test(&mut flags.alerts, invocation)?;
    }
    let (flags, alerts) = (&*flags, &flags.alerts);
    let network = Network::open(invocation).await?;
    let may_alarm = alerts.may_write_issues(invocation);
    let budget = if may_alarm { network.budget.for_reads() } else { network.budget.clone() };
    let (mut context, repo) = network.local_context(invocation, &budget)?;
    if flags.allow_commands {
        let variables = invocation.environment.starting_with("");
        context.outside.commands = Some(Commands::allowed_in(&variables));
    }
    let logbook = alerts.read_logbook();
    let checking = Checking { flags, invocation, network: &network, context, repo, logbook };

    let read = if flags.infer {
        init::infer(invocation, &checking.context).await
    } else {
        invocation.read_manifest()
    };
    let (manifest, examined) = match read {
        Ok(mut manifest) => {
            let (facts, mut notes) = (Facts::default(), Vec::new());
            if flags.infer {
                let dropped =
                    drop_unreadable_guesses(&mut manifest, &facts, &checking.context).await;
                notes.extend(dropped.into_iter().map(|(_, note)| note));
            }
            let mut examined = checking.examine(&manifest, facts).await;
            examined.iter_mut().for_each(|(report, _)| report.notes.append(&mut notes));
            (manifest, examined)
        }
        Err(failure) => (Manifest::with_only(invocation.alert_settings()), Err(failure)),
    };
    let is_narrowed = !flags.job.is_empty() || !flags.only.is_empty();
    let (mut report, narrowing, failure) = match examined {
        Ok((report, narrowing)) => (report, narrowing, None),
        Err(failure) => {
            let write_scope = if is_narrowed { WriteScope::CreateOnly } else { WriteScope::NoJob };
            (failure.report(invocation.now), write_scope, Some(failure))
        }
    };
    let file = alerts.open_logbook(&mut report);
    let path = match flags.infer {
        true => INFERRED.to_owned(),
        false => invocation.name_on_github(&invocation.manifest_name()),
    };
    let (reach, owner) = ((&network, &checking.context), Owner::Manifest(path.clone()));
    let logged = checking.logbook.as_ref().map(|logbook| logbook.posted(&path)).unwrap_or_default();
    let mut posted = logged.clone();
    if let Some(mut telling) =
        alerts.telling(invocation, reach, (owner, &manifest.alert), narrowing).await?
    {
        telling.channels.issues.iter_mut().for_each(|it| it.is_stuck = failure.is_some());
        checking.tell(&manifest, &path, telling, &mut posted, &mut report).await;
    }
    // If a gap could not be reported, leave it open in the logbook so that the next run reports it.
    let is_gap = |check: &Check| check.rule == Rule::WatchdogGap && check.status == Status::Warning;
    let is_gap_untold = report.checks.iter().any(is_gap) && alerts::has_lost_an_alarm(&report);
    let entry = Entry {
        is_partial: is_narrowed || is_gap_untold,
        owner: &path,
        posted: (!posted.is_empty() || !logged.is_empty()).then_some(&posted),
    };
    alerts::write_logbook(file.filter(|_| !is_gap_untold || posted != logged), &entry, &mut report);
    apply_waivers(&mut report, &manifest);
    Ok((report, failure))
}

fn turn_on_for_a_test(
    alerts: &mut alerts::Options,
    invocation: &Invocation,
) -> Result<(), Failure> {
    let notify = &mut alerts.posting.notify;
    if *notify == Notify::Auto {
        *notify = Notify::On;
    }
    let posts =
        *notify == Notify::On && invocation.environment.variable(alerts::WEBHOOK_URL).is_some();
    match alerts.issues {
        Issues::Off if !posts => {
            let help = "drop `--issues off`, or set FRESHDOG_WEBHOOK_URL";
            return Err(Failure::usage("--test-alarm needs issues or a webhook", help));
        }
        Issues::Auto => alerts.issues = Issues::On,
        _ => {}
    }
    Ok(())
}

/// Checks of the watchdog itself come after the judge's, and can be waived like them.
fn apply_waivers(report: &mut Report, manifest: &Manifest) {
    waivers::apply(manifest, report.now, &mut report.checks);
}

impl Checking<'_> {
    async fn examine(
        &self,
        manifest: &Manifest,
        facts: Facts,
    ) -> Result<(Report, WriteScope), Failure> {
        let (Checking { flags, invocation, context, .. }, repo) = (self, self.repo.as_ref().ok());
        connect::settings_token(&invocation.environment)?;
        let jobs = flags.job.iter().map(|name| Ok(find_job(manifest, name)?.name.clone()));
        let workflows = context.workflows();
        let whole = CheckInput::new(manifest, &workflows, invocation.now);
        let is_narrowed = !flags.job.is_empty() || !flags.only.is_empty();
        let input = CheckInput {
            repo: repo.map(RepoName::to_string),
            only: flags.only.clone(),
            jobs: jobs.collect::<Result<_, Failure>>()?,
            strict: flags.strict,
            presence: invocation.environment.presence(repo)?,
            running: invocation.environment.running(repo),
            retention: invocation.environment.retention(repo).unwrap_or(whole.retention),
            logbook: self.logbook.as_ref().map(|logbook| logbook.times(is_narrowed)),
            logged_sizes: self.logbook.as_ref().map(Logbook::sizes),
            ..whole
        };
        let _progress = console::progress(invocation, "reading the evidence", None);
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
            (false, _) => WriteScope::SomeParts,
            (true, false) => WriteScope::SomeJobs,
            (true, true) => WriteScope::Everything,
        };
        Ok((report, write_scope))
    }

    async fn tell(
        &self,
        manifest: &Manifest,
        path: &str,
        Telling { channels, write_scope, obstacle }: Telling<'_>,
        posted: &mut Posted,
        report: &mut Report,
    ) {
        let Checking { flags, invocation, context, .. } = self;
        let api = channels.issues.as_ref().and_then(|issues| issues.api.as_ref().ok());
        let repository = match api {
            Some(api) => api.repository().await.ok(),
            None => None,
        };
        let files = repository.and_then(|found| {
            Some(format!("{}/blob/{}", found.html_url.as_ref()?, found.default_branch))
        });
        // A token's expiry comes in an API reply, so it is not known earlier.
        report.checks.extend(alerts::expiring_tokens(invocation, self.network));
        report.checks.extend(obstacle);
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
            let Some(api) = api.filter(|_| write_scope == WriteScope::Everything) else {
                return false;
            };
            let at_tip = manifest_on_default_branch(&api.briefly(), path, manifest, context).await;
            at_tip.is_some_and(|at_tip| at_tip.jobs.iter().all(|known| known.name != job))
        };
        channels.deliver(alarms, has_left, posted, report).await;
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
