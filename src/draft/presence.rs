//! The lines by which a workflow tells freshdog which secrets are set.

use std::collections::BTreeSet;

use crate::evidence::presence::Presence;
use crate::manifest::Manifest;
use crate::workflow::Workflow;

/// One for each secret and variable that a watched job uses.
pub fn lines(manifest: &Manifest, workflows: &[Workflow]) -> Vec<String> {
    let used = watched(manifest, workflows).flat_map(|workflow| &workflow.summary.credentials);
    let used = used.flat_map(|credential| {
        let own = (credential.kind, credential.name.clone());
        credential.alternatives.iter().cloned().chain([own])
    });
    let declared = manifest.jobs.iter().flat_map(|job| &job.credentials);
    let all: BTreeSet<_> =
        used.chain(declared.map(|one| (one.kind, one.name.to_uppercase()))).collect();
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && name != "GITHUB_TOKEN"
    };
    all.iter()
        .filter(|(_, name)| is_name(name))
        .map(|(kind, name)| Presence::line(*kind, name))
        .collect()
}

/// Those of `lines` that the workflow's text does not have.
pub fn missing(text: &str, lines: Vec<String>) -> Vec<String> {
    let key = |line: &str| line.split('=').next().unwrap_or_default().trim().to_lowercase();
    let value = |line: &str| line.rsplit([':', '"']).find(|part| part.contains('=')).map(key);
    let known: BTreeSet<String> = text.lines().filter_map(value).collect();
    lines.into_iter().filter(|line| !known.contains(&key(line))).collect()
}

/// `text` with `new` lines added and every other byte kept. `None` where its layout is unusual.
pub fn insert(text: &str, new: &[String]) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_block = |line: &&str| value_of(line).is_some_and(|value| value.starts_with('|'));
    let (place, depth, heads) = match lines.iter().position(is_block) {
        Some(block) => {
            let (end, depth) = children(&lines, block)?;
            (end, depth, Vec::new())
        }
        // A new input would take the place of the lines that are there.
        None if lines.iter().any(|line| value_of(line).is_some()) => return None,
        None => new_block(&lines)?,
    };
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (before, rest) = lines.split_at_checked(place)?;
    let mut text = before.concat();
    if !text.ends_with('\n') {
        text += ending;
    }
    let added = heads.into_iter().chain(new.iter().map(|line| (depth, line.as_str())));
    text.extend(added.map(|(depth, line)| format!("{:depth$}{line}{ending}", "")));
    Some(text + &rest.concat())
}

/// What follows a key that holds presence lines.
fn value_of(line: &str) -> Option<&str> {
    let keys = ["present:", "FRESHDOG_PRESENT:"];
    keys.iter().find_map(|key| line.trim().strip_prefix(key)).map(str::trim)
}

type Heads = Vec<(usize, &'static str)>;

/// Where the Action's step takes a `present` input, how deep its lines go, and the keys above them.
fn new_block(lines: &[&str]) -> Option<(usize, usize, Heads)> {
    let is_uses = |line: &&str| key_of(line).starts_with("uses:") && line.contains("/freshdog@");
    let uses = lines.iter().position(is_uses)?;
    let depth = column(lines.get(uses)?);
    let opens = |line: &&str| line.trim_start().starts_with("- ") && column(line) == depth;
    let start = lines.get(..=uses)?.iter().rposition(opens)?;
    let is_inside = |line: &&&str| is_blank(line) || indent(line) >= depth;
    let length = lines.get(start + 1..)?.iter().take_while(is_inside).count() + 1;
    let is_with = |line: &&str| column(line) == depth && key_of(line).starts_with("with:");
    let step = lines.get(start..start + length)?;
    match step.iter().position(is_with) {
        Some(with) if !is_blank(key_of(step.get(with)?).strip_prefix("with:")?) => None,
        Some(with) => {
            let (end, inner) = children(lines, start + with)?;
            Some((end, inner + 2, vec![(inner, "present: |")]))
        }
        None => Some((uses + 1, depth + 4, vec![(depth, "with:"), (depth + 2, "present: |")])),
    }
}

/// The place after the last line nested under line `parent`, and the depth of the first.
fn children(lines: &[&str], parent: usize) -> Option<(usize, usize)> {
    let depth = column(lines.get(parent)?);
    let below = lines.iter().enumerate().skip(parent + 1).filter(|(_, line)| !is_blank(line));
    let nested: Vec<(usize, &&str)> = below.take_while(|(_, line)| indent(line) > depth).collect();
    let end = nested.last().map_or(parent, |(index, _)| *index) + 1;
    Some((end, nested.first().map_or(depth + 2, |(_, line)| indent(line))))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim().starts_with('#')
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn key_of(line: &str) -> &str {
    line.trim_start_matches([' ', '-'])
}

/// Where a line's key starts, past any list marker.
fn column(line: &str) -> usize {
    line.len() - key_of(line).len()
}

/// The workflows that the manifest's jobs name.
pub fn watched<'a>(
    manifest: &'a Manifest,
    workflows: &'a [Workflow],
) -> impl Iterator<Item = &'a Workflow> {
    let names = manifest.jobs.iter().filter_map(|job| job.workflow.as_ref());
    workflows.iter().filter(move |workflow| names.clone().any(|name| name.names(&workflow.path)))
}
