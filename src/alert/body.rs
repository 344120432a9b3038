//! The words of an issue and its comments.

use super::marker::{IssueState, Topic};
use crate::model::{Block, Check};
use crate::render::markdown;
use crate::text::escape::{markdown as plain, terminal};
use crate::text::words;

/// GitHub refuses a body over 65,536 characters. This leaves room for the hidden lines.
const TEXT_LIMIT: usize = 50_000;

pub const TEST: &str =
    "This is a test: alarms from freshdog arrive here. The next ordinary run closes it.\n";

/// Where an issue may point.
#[derive(Debug, Clone, Default)]
pub struct Links {
    /// The URL below which the default branch's files are shown.
    pub files: Option<String>,
}

impl Links {
    fn line_of(&self, check: &Check) -> Option<String> {
        let path = check.file.as_ref()?;
        let mut url = url::Url::parse(self.files.as_ref()?).ok()?;
        url.path_segments_mut().ok()?.extend(path.split('/'));
        url.set_fragment(check.line.map(|line| format!("L{line}")).as_deref());
        Some(url.into())
    }
}

/// The title never changes, so that mail filters keep working.
pub fn title(topic: &Topic, manifest: &str) -> String {
    let about = match topic {
        Topic::Job(name) => format!("{} is failing", terminal(name).replace('@', "@\u{2060}")),
        Topic::Shared => "the watchdog needs attention".to_owned(),
        Topic::Test => "test alarm".to_owned(),
        Topic::Fleet => "scheduled jobs need attention".to_owned(),
    };
    let place = if manifest == "watchdog.toml" {
        String::new()
    } else {
        format!(" ({})", terminal(manifest))
    };
    format!("freshdog: {about}{place}").chars().take(250).collect()
}

pub fn of_job(block: &Block<'_>, links: &Links) -> String {
    let linked = block.checks.iter().map(|check| Check {
        link: check.link.clone().or_else(|| links.line_of(check)),
        ..Check::clone(check)
    });
    let linked: Vec<Check> = linked.collect();
    markdown::diagnosis(&Block {
        job: block.job,
        title: block.title.clone(),
        worst: block.worst,
        checks: linked.iter().collect(),
    })
}

pub fn of_shared(checks: &[&Check]) -> String {
    if checks.is_empty() {
        return "- **NOT REVIEWABLE**: the manifest has no job, so nothing is watched\n".to_owned();
    }
    let item = |check: &&Check| match &check.job {
        Some(job) => markdown::item(
            &Check { message: format!("{job} · {}", check.message), ..Check::clone(check) },
            false,
        ),
        None => markdown::item(check, false),
    };
    checks.iter().map(item).collect()
}

pub fn of_overflow(jobs: &[String]) -> String {
    let item =
        |job: &String| format!("- **failing**: {}; a later run opens its own issue\n", plain(job));
    jobs.iter().map(item).collect()
}

pub fn issue(topic: &Topic, manifest: &str, issue_state: &IssueState, text: &str) -> String {
    let place = match topic {
        Topic::Fleet => "its repository's manifest".to_owned(),
        _ => crate::text::escape::code(manifest),
    };
    let footer = match topic {
        Topic::Test => String::new(),
        _ => format!(
            "\nThis began on {}. freshdog keeps this text current, and closes the issue once it has \
             verified that all is well. To accept a finding for a while, add a `[[waive]]` to {place}.\n",
            words::minute(issue_state.began),
        ),
    };
    format!(
        "{}\n{}\n\n{}{footer}",
        topic.marker(manifest),
        issue_state.line(),
        words::cut(text, TEXT_LIMIT)
    )
}

pub fn comment(lead: &str, text: &str) -> String {
    format!("{lead}\n\n{}", words::cut(text, TEXT_LIMIT))
}
