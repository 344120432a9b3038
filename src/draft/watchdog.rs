//! The watchdog's own workflow.

use chrono::TimeDelta;

use super::presence;
use crate::manifest::Manifest;
use crate::schedule::Cadence;
use crate::workflow::{Delivery, Workflow};

/// Stands where nothing says which repository holds the Action.
pub const PLACEHOLDER: &str = "OWNER/freshdog@COMMIT";
const CHECKOUT: &str = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1";

pub struct Watchdog<'a> {
    pub manifest: &'a Manifest,
    pub workflows: &'a [Workflow],
    pub action: &'a str,
    /// Inputs of the Action that differ from their defaults.
    pub inputs: Vec<(&'static str, String)>,
}

/// The workflows that the manifest's jobs name.
pub fn watched<'a>(
    manifest: &'a Manifest,
    workflows: &'a [Workflow],
) -> impl Iterator<Item = &'a Workflow> {
    let names = manifest.jobs.iter().filter_map(|job| job.workflow.as_ref());
    workflows.iter().filter(move |workflow| names.clone().any(|name| name.names(&workflow.path)))
}

/// The reference to the Action in an existing watchdog.
pub fn action_of(workflow: &Workflow) -> Option<&str> {
    let steps = workflow.file.jobs.iter().flat_map(|job| &job.steps);
    steps
        .filter_map(|step| step.uses.as_ref())
        .map(|uses| uses.value.as_str())
        .find(|uses| is_action(uses))
}

/// Whether `uses` has the form `OWNER/freshdog@REF`.
pub fn is_action(uses: &str) -> bool {
    let is_plain = |part: &str, signs: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
    };
    let parts = uses.split_once("/freshdog@");
    parts.is_some_and(|(owner, reference)| is_plain(owner, "-_") && is_plain(reference, "-_./"))
}

impl Watchdog<'_> {
    pub fn reads_pull_requests(&self) -> bool {
        let mut outputs = self.manifest.jobs.iter().flat_map(|job| &job.outputs);
        let mut deliveries = watched(self.manifest, self.workflows)
            .flat_map(|workflow| &workflow.summary.deliveries);
        outputs.any(|output| output.kind.key == "pull_request")
            || deliveries.any(|delivery| matches!(delivery, Delivery::PullRequest { .. }))
    }

    /// Off the hour, at a time that differs between repositories, and often enough for every job.
    fn cron(&self) -> String {
        let names = self.manifest.jobs.iter().flat_map(|job| job.name.bytes());
        let seed = names.fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        let (minute, hour) = (7 + seed % 9 * 5 + seed / 9 % 2, 5 + seed / 18 % 6);
        let cadences = watched(self.manifest, self.workflows)
            .filter_map(|workflow| Cadence::of_crons(workflow.summary.crons.clone()));
        let tolerances = self
            .manifest
            .jobs
            .iter()
            .flat_map(|job| job.outputs.iter().filter_map(|output| job.tolerance_of(output)));
        let tightest = cadences.map(|cadence| cadence.allowance(None)).chain(tolerances).min();
        match tightest.is_some_and(|tightest| tightest < TimeDelta::days(1)) {
            true => format!("{minute} */6 * * *"),
            false => format!("{minute} {hour} * * *"),
        }
    }

    pub fn text(&self) -> String {
        let (cron, action) = (self.cron(), self.action);
        let pull_requests = match self.reads_pull_requests() {
            true => "      pull-requests: read # an output that waits in a pull request\n",
            false => "",
        };
        let to_do = match action {
            PLACEHOLDER => {
                "      # REPLACE the next line's OWNER and COMMIT with the account that hosts freshdog and a release.\n"
            }
            _ => "",
        };
        let mut text = format!(
            r#"name: Watchdog

on:
  schedule:
    - cron: "{cron}" # off the hour, when GitHub drops fewer runs
  workflow_dispatch:
    inputs:
      strict:
        description: Fail on warnings too, as before a release
        type: boolean
        default: false

permissions: {{}}

concurrency: freshdog

jobs:
  watchdog:
    name: Check the scheduled jobs
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read # workflows and their runs
      checks: read # the annotations of a failed run
{pull_requests}      issues: write # the alarm
    steps:
      - uses: {CHECKOUT}
        with:
          persist-credentials: false
{to_do}      - uses: {action}
        with:
          strict: ${{{{ inputs.strict || false }}}}
"#
        );
        for (name, value) in &self.inputs {
            text += &format!("          {name}: {}\n", serde_json::Value::from(value.as_str()));
        }
        let lines = presence::lines(self.manifest, self.workflows);
        if !lines.is_empty() {
            text += "          # Each line says only true or false: no secret's value reaches freshdog.\n";
            text += "          present: |\n";
            text.extend(lines.iter().map(|line| format!("            {line}\n")));
        }
        text
    }
}
