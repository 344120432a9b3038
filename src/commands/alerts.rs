//! Which channels a run tells, and what it may change there.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::connect::{self, Network};
use super::environment::Environment;
use super::failure::Failure;
use super::invocation::Invocation;
use crate::alert::logbook::{self, Entry, Logbook};
use crate::alert::{Channels, IssueChannel, Owner, Webhook, WriteScope, heartbeat};
use crate::evidence::Context;
use crate::evidence::committed::branch_tip;
use crate::judge::token_expiry;
use crate::manifest::{AlertSettings, Service};
use crate::model::{Check, Event, Report, Rule, Status, Unknown};

pub const HEARTBEAT_URL: &str = "FRESHDOG_HEARTBEAT_URL";
pub const WEBHOOK_URL: &str = "FRESHDOG_WEBHOOK_URL";
/// The Action sets it to a name for the workflow step that runs it.
pub const STEP: &str = "FRESHDOG_STEP";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Issues {
    /// On in GitHub Actions on the default branch; off elsewhere, offline and with --now
    Auto,
    On,
    Off,
    /// Say what would be opened, updated or closed, and write nothing
    DryRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Notify {
    /// On in Actions on the default branch; for check and fleet, also elsewhere with a logbook
    Auto,
    On,
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Heartbeat {
    /// Append the exit code, so that the monitor is also down while a job fails
    ExitCode,
    /// Append it only if the watchdog could not start, or could not raise an alarm
    Alive,
}

#[derive(Debug, Clone, clap::Args)]
pub struct WebhookOptions {
    /// Whether to post to the webhook at FRESHDOG_WEBHOOK_URL
    #[arg(long, value_enum, value_name = "MODE", ignore_case = true, default_value_t = Notify::Auto)]
    pub notify: Notify,

    /// The kind of webhook [default: `webhook` in the manifest]
    #[arg(long, value_enum, value_name = "SERVICE", ignore_case = true)]
    pub webhook: Option<Service>,
}

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Whether to open, update and close issues
    #[arg(long, value_enum, value_name = "MODE", ignore_case = true, default_value_t = Issues::Auto)]
    pub issues: Issues,

    #[command(flatten)]
    pub posting: WebhookOptions,

    /// Append a JSON line for this run, to find gaps and to remember what the webhook has told
    #[arg(long, value_name = "FILE")]
    pub logbook: Option<PathBuf>,

    /// What a request to FRESHDOG_HEARTBEAT_URL says
    #[arg(long, value_enum, value_name = "KIND", ignore_case = true, default_value = "exit-code")]
    pub heartbeat: Heartbeat,
}

/// The channels that are on, with the check of a webhook that cannot be used.
pub struct Telling<'a> {
    pub channels: Channels<'a>,
    pub write_scope: WriteScope,
    pub obstacle: Option<Check>,
}

impl Options {
    /// For a command that has no channel but the webhook.
    pub fn of_webhook(posting: WebhookOptions) -> Options {
        Options { issues: Issues::Off, posting, logbook: None, heartbeat: Heartbeat::ExitCode }
    }

    /// False when it is plain before any read that no issue will be touched.
    pub fn may_write_issues(&self, invocation: &Invocation) -> bool {
        match self.issues {
            Issues::Auto => is_live(invocation) && invocation.environment.is_in_actions(),
            other => other != Issues::Off,
        }
    }

    fn may_post(&self, invocation: &Invocation) -> bool {
        let is_unattended = invocation.environment.is_in_actions() || self.logbook.is_some();
        match self.posting.notify {
            Notify::Auto => is_live(invocation) && is_unattended,
            other => other == Notify::On,
        }
    }

    /// `None` if no channel is on. `narrowing` is what the run's own flags allow.
    pub async fn telling<'a>(
        &self,
        invocation: &Invocation,
        (network, context): (&Network, &Context),
        (owner, settings): (Owner, &'a AlertSettings),
        narrowing: WriteScope,
    ) -> Result<Option<Telling<'a>>, Failure> {
        let environment = &invocation.environment;
        let address = environment.variable(WEBHOOK_URL);
        let service = self.posting.webhook.or(settings.webhook);
        let mut writes = self.may_write_issues(invocation);
        let mut posts = self.may_post(invocation) && (service.is_some() || address.is_some());
        if !writes && !posts {
            return Ok(None);
        }
        // On a server, whatever is checked out is what runs.
        let has_branches = writes || environment.is_in_actions();
        let write_scope = match is_on_default_branch(environment, context).await {
            _ if !has_branches => narrowing,
            Some(true) if holds_the_default_branch(environment, context).await => narrowing,
            Some(false) => {
                writes &= self.issues != Issues::Auto;
                posts &= self.posting.notify != Notify::Auto;
                WriteScope::CreateOnly
            }
            // Still raise the alarm if an outage hides which branch is the default.
            _ => WriteScope::CreateOnly,
        };
        let issues = writes.then(|| IssueChannel {
            api: context.api().map(|api| api.with_budget(network.budget.clone())),
            is_dry_run: self.issues == Issues::DryRun,
            step: environment.variable(STEP),
            is_stuck: false,
        });
        let budget = connect::budget(invocation, Duration::from_secs(30))?;
        let webhook = posts.then(|| match service {
            Some(service) => Webhook::new(service, address.as_deref(), network.web.clone(), budget),
            None => Err(Box::new(of_no_service())),
        });
        let (webhook, obstacle) = match webhook.transpose() {
            Ok(webhook) => (webhook, None),
            Err(check) => (None, Some(*check)),
        };
        let channels = Channels { owner, settings, now: invocation.now, issues, webhook };
        Ok((writes || posts).then_some(Telling { channels, write_scope, obstacle }))
    }

    /// A logbook that cannot be read cannot be written either, which is reported then.
    pub fn read_logbook(&self) -> Option<Logbook> {
        logbook::read(self.logbook.as_ref()?).ok()
    }

    pub fn open_logbook(&self, report: &mut Report) -> Option<File> {
        let opened = logbook::open(self.logbook.as_ref()?);
        opened.map_err(|error| report.checks.push(unwritable_logbook(&error))).ok()
    }

    /// Pings the heartbeat monitor. It has its own time budget, because it matters most when slow
    /// GitHub calls have used up the main one.
    pub async fn beat(
        &self,
        invocation: &Invocation,
        exit_code: u8,
        report: &mut Report,
    ) -> Result<(), Failure> {
        let has_webhook = invocation.environment.variable(WEBHOOK_URL).is_some();
        if has_webhook && invocation.flags.offline && self.posting.notify == Notify::Auto {
            report.notes.push("no message was posted, because this run is offline".to_owned());
        }
        let Some(address) = invocation.environment.variable(HEARTBEAT_URL) else { return Ok(()) };
        if invocation.flags.offline {
            report.notes.push("no heartbeat was sent, because this run is offline".to_owned());
            return Ok(());
        }
        let is_said =
            self.heartbeat == Heartbeat::ExitCode || exit_code == 2 || has_lost_an_alarm(report);
        let budget = connect::budget(invocation, Duration::from_secs(5))?;
        let exit_code = is_said.then_some(exit_code);
        let warning = heartbeat::ping(&address, exit_code, &Default::default(), &budget).await;
        report.checks.extend(warning);
        Ok(())
    }
}

fn is_live(invocation: &Invocation) -> bool {
    let flags = &invocation.flags;
    flags.now.is_none() && !flags.offline && !invocation.environment.event().is_pull_request()
}

fn of_no_service() -> Check {
    let message = format!("{WEBHOOK_URL} is set, but nothing says what kind of webhook it is");
    Check::new(Rule::Alert, Status::Unverifiable, "webhook", message).fix(
        "add `webhook = \"slack\"` (or discord, ntfy, json) under `[alert]`, or give --webhook",
    )
}

pub fn has_lost_an_alarm(report: &Report) -> bool {
    report.checks.iter().any(|check| check.rule == Rule::Alert && check.status.is_red())
}

pub fn write_logbook(file: Option<File>, entry: &Entry<'_>, report: &mut Report) {
    if let Some(Err(error)) = file.map(|file| logbook::append(file, report, entry)) {
        report.checks.push(unwritable_logbook(&error));
    }
}

fn unwritable_logbook(error: &std::io::Error) -> Check {
    let why = Unknown::because(format!("the logbook cannot be written ({error})"))
        .fix("give --logbook a writable file");
    why.check(Rule::WatchdogGap, "logbook", "of the next gap")
}

async fn is_on_default_branch(environment: &Environment, context: &Context) -> Option<bool> {
    // Schedules run only on the default branch.
    if environment.event() == Event::Schedule {
        return Some(true);
    }
    if environment.event().is_pull_request() {
        return Some(false);
    }
    match environment.variable("GITHUB_REF") {
        Some(reference) => {
            Some(reference == format!("refs/heads/{}", default_branch(environment, context).await?))
        }
        None => Some(true),
    }
}

async fn default_branch(environment: &Environment, context: &Context) -> Option<String> {
    let asked = context
        .api()
        .ok()?
        .repository()
        .await
        .ok()
        .map(|repository| repository.default_branch.clone());
    let scheduled_on =
        || environment.variable("GITHUB_REF").filter(|_| environment.event() == Event::Schedule);
    let of_run = || Some(scheduled_on()?.strip_prefix("refs/heads/")?.to_owned());
    asked.or_else(|| environment.payload("/repository/default_branch")).or_else(of_run)
}

/// A run on the default branch may still have checked another one out.
async fn holds_the_default_branch(environment: &Environment, context: &Context) -> bool {
    let (Ok(checkout), Ok(api)) = (context.checkout(), context.api()) else { return true };
    let Some(default) = default_branch(environment, context).await else { return false };
    let is_at = |commit: Option<String>| commit.is_some() && commit == checkout.head;
    match checkout.current_ref() {
        Some(reference) if reference == format!("refs/heads/{default}") => true,
        Some(_) if environment.variable("GITHUB_REF").is_none() => false,
        _ => {
            is_at(environment.variable("GITHUB_SHA")) || is_at(branch_tip(api, &default).await.ok())
        }
    }
}

/// A warning for each token that is about to expire.
pub fn expiring_tokens(invocation: &Invocation, network: &Network) -> Vec<Check> {
    let settings = invocation
        .environment
        .variable("FRESHDOG_SETTINGS_TOKEN")
        .map(|_| ("FRESHDOG_SETTINGS_TOKEN", &network.settings_client));
    let warnings = [("GITHUB_TOKEN", &network.client)].into_iter().chain(settings).filter_map(
        |(name, client)| {
            let client = client.as_ref().ok().filter(|client| !client.token_is_short_lived())?;
            token_expiry::judge(name, client.token_expiry()?, invocation.now)
        },
    );
    warnings.collect()
}
