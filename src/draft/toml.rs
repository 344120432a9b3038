//! Drafted jobs as the text of a manifest.

use std::collections::BTreeMap;

use super::job::SourceKind;
use super::{Job, Output};
use crate::schedule::write_duration;
use crate::text::escape::terminal;
use crate::text::words;

const WIDTH: usize = 100;
/// The most reasons for leaving files out that one job lists.
const REASON_LIMIT: usize = 6;

const HEADER: &str = "\
# What each scheduled job delivers. An output is stale once it misses a run, or outlasts its
# tolerance. After an edit, `freshdog replay` shows when it would have raised an alarm.

# Nobody is sure to see an issue that has no assignee:
# [alert]
# assignees = [\"YOUR-LOGIN\"]
";

pub fn manifest_text(jobs: &[Job]) -> String {
    HEADER.to_owned() + &jobs_text(jobs)
}

/// Each job follows a blank line.
pub fn jobs_text(jobs: &[Job]) -> String {
    jobs.iter().map(job_text).collect()
}

fn job_text(job: &Job) -> String {
    let often = job.cadence.as_ref().map(|cadence| format!(" # {}", cadence.describe()));
    let (name, workflow) = (quoted(&job.name), quoted(&job.workflow));
    let mut text =
        format!("\n[[job]]\nname = {name}\nworkflow = {workflow}{}\n", often.unwrap_or_default());
    text += &comment("", &job.remarks.join(" "));
    if job.may_rest {
        text += "tolerance = \"90d\" # how long its work may be skipped; shorten it if you can\n";
    }
    match job.outputs.as_slice() {
        [] => {}
        [only] if only.remarks.is_empty() => text += &format!("outputs = [{}]\n", only.inline()),
        outputs => {
            text += "outputs = [\n";
            let mut outputs: Vec<&Output> = outputs.iter().collect();
            outputs.sort_by_key(|output| (output.tolerance, &output.remarks, &output.target));
            for alike in outputs.chunk_by(|one, other| one.remarks == other.remarks) {
                text.extend(alike.first().map(|first| comment("  ", &first.remarks.join(" "))));
                text.extend(alike.iter().map(|output| format!("  {},\n", output.inline())));
            }
            text += "]\n";
        }
    }
    for alike in job.suggested.chunk_by(|one, other| one.remarks == other.remarks) {
        text.extend(alike.first().map(|first| comment("", &first.remarks.join(" "))));
        text.extend(alike.iter().map(|output| format!("# {},\n", output.inline())));
    }
    text.extend(
        job.what_stopped()
            .map(|it| comment("", &format!("Already stopped, so not watched: {it}."))),
    );
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (file, why) in &job.left_out {
        by_reason.entry(why).or_default().push(file.clone());
    }
    for (why, files) in by_reason.iter().take(REASON_LIMIT) {
        text += &comment("", &format!("Not watched: {} ({why}).", words::some_of(files)));
    }
    let more: Vec<String> = by_reason.into_values().skip(REASON_LIMIT).flatten().collect();
    if !more.is_empty() {
        text += &comment("", &format!("Not watched either: {}.", words::some_of(&more)));
    }
    text
}

impl Job {
    pub fn what_stopped(&self) -> Option<String> {
        let each =
            self.stopped.iter().map(|(file, last)| format!("{file} ({})", words::day(*last)));
        (!self.stopped.is_empty()).then(|| words::some_of(&each.collect::<Vec<String>>()))
    }
}

impl Output {
    /// Without the keys that judge it.
    fn source_alone(&self) -> Output {
        let Output { kind, target, branch, exclude, asset, .. } = self.clone();
        Output { branch, exclude, asset, ..Output::new(kind, target) }
    }

    fn inline(&self) -> String {
        let excluded: Vec<String> = self.exclude.iter().map(|file| quoted(file)).collect();
        let keys = [
            self.branch.as_ref().map(|branch| format!("branch = {}", quoted(branch))),
            self.asset.as_ref().map(|asset| format!("asset = {}", quoted(asset))),
            self.each.then(|| "each = true".to_owned()),
            (!excluded.is_empty()).then(|| format!("exclude = [{}]", excluded.join(", "))),
            self.tolerance.map(|length| format!("tolerance = \"{}\"", write_duration(length))),
            self.format.map(|format| format!("format = \"{}\"", format.key())),
            self.min_bytes.map(|least| format!("min_bytes = {least}")),
            self.max_shrink.map(|share| format!("max_shrink = \"{share}\"")),
            self.ignore_dates.then(|| "ignore_dates = true".to_owned()),
            self.follows.as_ref().map(|it| format!("follows = {}", it.source_alone().inline())),
        ];
        let options = self.options.iter().map(|(key, value)| format!("{key} = {}", quoted(value)));
        let keys: String =
            options.chain(keys.into_iter().flatten()).map(|key| format!(", {key}")).collect();
        match (self.kind, quoted(&self.target)) {
            (SourceKind::Path, target) if keys.is_empty() => target,
            (kind, target) => format!("{{ {} = {target}{keys} }}", kind.key()),
        }
    }
}

/// JSON's escapes are valid in TOML, which forbids a bare DEL as well.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn comment(indent: &str, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in terminal(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}# {word}")),
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}
