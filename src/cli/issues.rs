//! Whether this run tells anyone, and how far it may go.

use std::time::Duration;

use chrono::TimeDelta;

use super::connect::{self, Network};
use super::shared::{Context, variable};
use super::{Failure, actions};
use crate::alert::{Reach, heartbeat};
use crate::evidence::Sources;
use crate::evidence::outputs::branch_tip;
use crate::report::{Check, Report, Status, Via};
use crate::rule::Rule;
use crate::text::words;

const EXPIRY_WARNING: TimeDelta = TimeDelta::days(14);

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
    pub fn may_be_on(self, context: &Context) -> bool {
        let is_live = context.flags.now.is_none() && !context.flags.offline;
        match self {
            Issues::Auto => {
                is_live && actions::is_in_actions() && !actions::is_for_a_pull_request()
            }
            other => other != Issues::Off,
        }
    }

    /// `None` with issues off. `narrowing` is what the run's own flags allow.
    pub async fn reach(
        self,
        context: &Context,
        sources: &Sources,
        narrowing: Reach,
    ) -> Option<Reach> {
        if !self.may_be_on(context) {
            return None;
        }
        match is_on_default_branch(sources).await {
            Some(true) if holds_the_default_branch(sources).await => Some(narrowing),
            Some(false) if self == Issues::Auto => None,
            // An outage that hides the default branch must not cost the alarm.
            _ => Some(Reach::CreateOnly),
        }
    }
}

async fn is_on_default_branch(sources: &Sources) -> Option<bool> {
    // Schedules run nowhere else.
    if actions::event() == "schedule" {
        return Some(true);
    }
    if actions::is_for_a_pull_request() {
        return Some(false);
    }
    match variable("GITHUB_REF") {
        Some(reference) => {
            Some(reference == format!("refs/heads/{}", default_branch(sources).await?))
        }
        None => Some(true),
    }
}

async fn default_branch(sources: &Sources) -> Option<String> {
    let asked = sources
        .api()
        .ok()?
        .repository()
        .await
        .ok()
        .map(|repository| repository.default_branch.clone());
    let scheduled_on = || variable("GITHUB_REF").filter(|_| actions::event() == "schedule");
    let of_run = || Some(scheduled_on()?.strip_prefix("refs/heads/")?.to_owned());
    asked.or_else(|| actions::payload("/repository/default_branch")).or_else(of_run)
}

/// A run on the default branch may still have checked another one out.
async fn holds_the_default_branch(sources: &Sources) -> bool {
    let (Ok(checkout), Ok(api)) = (sources.checkout(), sources.api()) else { return true };
    let Some(default) = default_branch(sources).await else { return false };
    let is_at = |commit: Option<String>| commit.is_some() && commit == checkout.head;
    match checkout.current_ref() {
        Some(reference) if reference == format!("refs/heads/{default}") => true,
        Some(_) if variable("GITHUB_REF").is_none() => false,
        _ => is_at(variable("GITHUB_SHA")) || is_at(branch_tip(api, &default).await.ok()),
    }
}

/// A warning for each token that is about to expire.
pub fn expiring_tokens(context: &Context, network: &Network) -> Vec<Check> {
    let settings = variable("FRESHDOG_SETTINGS_TOKEN")
        .map(|_| ("FRESHDOG_SETTINGS_TOKEN", &network.settings_client));
    let warnings = [("GITHUB_TOKEN", &network.client)].into_iter().chain(settings).filter_map(
        |(name, client)| {
            let client = client.as_ref().ok().filter(|client| !client.token_is_short_lived())?;
            let expiry =
                client.token_expiry().filter(|expiry| *expiry - context.now <= EXPIRY_WARNING)?;
            let message = format!("the token in {name} expires on {}", words::day(expiry));
            let check = Check::new(Rule::Alert, Status::Warning, name, message)
                .via(Via::Api)
                .fix("renew it")
                .notify();
            Some(Check { deadline: Some(expiry), ..check })
        },
    );
    warnings.collect()
}

/// Pings `FRESHDOG_HEARTBEAT_URL`, with time of its own: it matters most when GitHub has used up the rest.
pub async fn beat(context: &Context, exit_code: u8, report: &mut Report) -> Result<(), Failure> {
    if let Some(address) = variable("FRESHDOG_HEARTBEAT_URL").filter(|_| !context.flags.offline) {
        let budget = connect::budget(context, Duration::from_secs(5))?;
        report
            .checks
            .extend(heartbeat::ping(&address, exit_code, &Default::default(), &budget).await);
    }
    Ok(())
}
