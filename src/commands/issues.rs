//! Whether this run writes to issues, and what it may change.

use std::time::Duration;

use super::connect::{self, Network};
use super::environment::Environment;
use super::failure::Failure;
use super::invocation::Invocation;
use crate::alert::{WriteScope, heartbeat};
use crate::evidence::Context;
use crate::evidence::committed::branch_tip;
use crate::judge::token_expiry;
use crate::model::{Check, Event, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Issues {
    /// On in GitHub Actions on the default branch; off elsewhere, offline and with --now
    Auto,
    On,
    Off,
    /// Say what would be opened, updated or closed, and write nothing
    DryRun,
}

impl Issues {
    /// False when it is plain before any read that no issue will be touched.
    pub fn may_be_on(self, invocation: &Invocation) -> bool {
        let is_live = invocation.flags.now.is_none() && !invocation.flags.offline;
        match self {
            Issues::Auto => {
                is_live
                    && invocation.environment.is_in_actions()
                    && !invocation.environment.event().is_pull_request()
            }
            other => other != Issues::Off,
        }
    }

    /// `None` with issues off. `narrowing` is what the run's own flags allow.
    pub async fn write_scope(
        self,
        invocation: &Invocation,
        context: &Context,
        narrowing: WriteScope,
    ) -> Option<WriteScope> {
        if !self.may_be_on(invocation) {
            return None;
        }
        match is_on_default_branch(&invocation.environment, context).await {
            Some(true) if holds_the_default_branch(&invocation.environment, context).await => {
                Some(narrowing)
            }
            Some(false) if self == Issues::Auto => None,
            // Still raise the alarm if an outage hides which branch is the default.
            _ => Some(WriteScope::CreateOnly),
        }
    }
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

/// Pings `FRESHDOG_HEARTBEAT_URL`. It has its own time budget, because it matters most when slow
/// GitHub calls have used up the main one.
pub async fn beat(
    invocation: &Invocation,
    exit_code: u8,
    report: &mut Report,
) -> Result<(), Failure> {
    if let Some(address) = invocation
        .environment
        .variable("FRESHDOG_HEARTBEAT_URL")
        .filter(|_| !invocation.flags.offline)
    {
        let budget = connect::budget(invocation, Duration::from_secs(5))?;
        report
            .checks
            .extend(heartbeat::ping(&address, exit_code, &Default::default(), &budget).await);
    }
    Ok(())
}
