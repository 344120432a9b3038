//! What a workflow that already runs freshdog checks, and with which Action.

use super::steps::all_steps;
use crate::text::file_name;
use crate::workflow::Workflow;
use crate::workflow::classify::watchdog;
use crate::workflow::syntax::Step;

/// The reference to the Action in an existing watchdog.
pub fn action_of(workflow: &Workflow) -> Option<&str> {
    let steps = workflow.file.jobs.iter().flat_map(|job| &job.steps);
    steps
        .filter_map(|step| step.uses.as_ref())
        .map(|uses| uses.value.as_str())
        .find(|uses| is_action_reference(uses))
}

/// The manifest that each `freshdog check` in the workflow reads, from the repository's root.
pub fn manifests_checked(workflow: &Workflow) -> Vec<String> {
    all_steps(workflow).filter_map(manifest_checked).collect()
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
    (watchdog::is_action(step) && input("command").is_none_or(|command| command == "check"))
        .then(|| manifest_path(input("working-directory"), input("manifest")))
}

fn manifest_in_command(line: &str) -> Option<String> {
    let words = line.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty());
    let is_program = |word: &str| file_name(word) == "freshdog";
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
pub fn is_action_reference(uses: &str) -> bool {
    let is_plain = |part: &str, signs: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
    };
    let parts = uses.split_once("/freshdog@");
    parts.is_some_and(|(owner, reference)| is_plain(owner, "-_") && is_plain(reference, "-_./"))
}
