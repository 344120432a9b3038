//! The watchdog's own workflow.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::presence::{self, watched};
use crate::manifest::Manifest;
use crate::workflow::{Delivery, Workflow};

/// Used when the Action's repository is not known.
pub const PLACEHOLDER: &str = "OWNER/freshdog@COMMIT";
const CHECKOUT: &str = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1";

pub struct Watchdog<'a> {
    pub manifest: &'a Manifest,
    pub workflows: &'a [Workflow],
    pub action: &'a str,
    /// Inputs of the Action that differ from their defaults.
    pub inputs: Vec<(&'static str, String)>,
}

impl Watchdog<'_> {
    /// What the outputs need beyond the permissions that every watchdog has.
    pub fn extra_permissions(&self) -> BTreeSet<&'static str> {
        let outputs = self.manifest.jobs.iter().flat_map(|job| &job.outputs);
        let mut deliveries = watched(self.manifest, self.workflows)
            .flat_map(|workflow| &workflow.summary.deliveries);
        // A committed output may be waiting in a pull request.
        let proposes = deliveries.any(|delivery| matches!(delivery, Delivery::PullRequest { .. }));
        let needed = outputs
            .flat_map(|output| output.with_upstream())
            .filter_map(|output| output.permission);
        let needed = needed.chain(proposes.then_some("pull-requests: read"));
        needed.filter(|permission| *permission != "actions: read").collect()
    }

    /// Off the hour, at a time that differs between repositories, and often enough for every job.
    fn cron(&self) -> String {
        let names = self.manifest.jobs.iter().flat_map(|job| job.name.bytes());
        let seed = names.fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        let (minute, hour) = (7 + seed % 9 * 5 + seed / 9 % 2, 5 + seed / 18 % 6);
        let cadences =
            watched(self.manifest, self.workflows).filter_map(|workflow| workflow.cadence());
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
        let extra = self.extra_permissions().into_iter();
        let extra: String = extra.map(|it| format!("      {it} # to see an output\n")).collect();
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
{extra}      issues: write # the alarm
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
