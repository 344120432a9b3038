//! The watchdog's own workflow.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::presence::{self, watched};
use crate::manifest::Manifest;
use crate::workflow::syntax::Step;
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

/// The reference to the Action in an existing watchdog.
pub fn action_of(workflow: &Workflow) -> Option<&str> {
    let steps = workflow.file.jobs.iter().flat_map(|job| &job.steps);
    steps
        .filter_map(|step| step.uses.as_ref())
        .map(|uses| uses.value.as_str())
        .find(|uses| is_action(uses))
}

/// The manifest that each `freshdog check` in the workflow reads, from the repository's root.
pub fn manifests_checked(workflow: &Workflow) -> Vec<String> {
    let called = workflow.file.jobs.iter().filter_map(|job| job.callee.as_ref());
    let jobs = workflow.file.jobs.iter().chain(called.flat_map(|file| &file.jobs));
    jobs.flat_map(|job| &job.steps).filter_map(manifest_checked).collect()
}

fn manifest_checked(step: &Step) -> Option<String> {
    if let Some(run) = &step.run {
        let script = run.value.replace("\\\n", " ");
        return script.lines().find_map(manifest_in_command);
    }
    let input = |key: &str| {
        let found = step.with.iter().find(|(name, _)| name.value.eq_ignore_ascii_case(key));
        found.map(|(_, value)| value.value.trim())
    };
    let is_local = step.action.as_ref().and_then(|action| action.name.as_ref());
    let is_freshdog = is_local.is_some_and(|name| name.value.eq_ignore_ascii_case("freshdog"))
        || step.action_name().is_some_and(|name| name.split('/').nth(1) == Some("freshdog"));
    (is_freshdog && input("command").is_none_or(|command| command == "check"))
        .then(|| manifest_path(input("working-directory"), input("manifest")))
}

fn manifest_in_command(line: &str) -> Option<String> {
    let words = line.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty());
    let is_program = |word: &str| word.rsplit('/').next() == Some("freshdog");
    let words: Vec<&str> = words.skip_while(|word| !is_program(word)).collect();
    let value = |flag: &str| words.iter().skip_while(|word| **word != flag).nth(1).copied();
    let is_check =
        words.contains(&"check") || words.get(1).is_none_or(|word| word.starts_with('-'));
    let is_other =
        ["fleet", "audit", "prove", "replay", "--version"].iter().any(|word| words.contains(word));
    let is_install = line.split_whitespace().any(|word| word == "install");
    (!words.is_empty() && is_check && !is_other && !is_install)
        .then(|| manifest_path(value("-C"), value("--manifest")))
}

pub fn manifest_path(folder: Option<&str>, file: Option<&str>) -> String {
    let parts = [folder.unwrap_or_default(), file.unwrap_or("watchdog.toml")];
    let parts = parts.into_iter().flat_map(|part| part.split('/'));
    parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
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
