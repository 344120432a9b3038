//! The words of an issue and its comments.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::memory::Topic;
use super::privacy::Audience;
use crate::model::{Block, Check, Report, Status, Verdict};
use crate::render::fold::Folded;
use crate::render::markdown;
use crate::schedule::Time;
use crate::text::escape::{markdown as plain, terminal};
use crate::text::words;

/// GitHub refuses a body over 65,536 characters. This leaves room for the hidden lines.
const TEXT_LIMIT: usize = 50_000;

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
        title: block.title.clone(),
        checks: linked.iter().collect(),
        ..*block
    })
}

pub fn with_job(check: &Check) -> String {
    match &check.job {
        Some(job) => format!("{job} · {}", check.message),
        None => check.message.clone(),
    }
}

pub fn of_shared(checks: &[&Check]) -> String {
    let item = |check: &&Check| {
        markdown::item(&Check { message: with_job(check), ..Check::clone(check) }, false)
    };
    let folded = Folded::default().unknowns(checks, false);
    let others = checks.iter().copied().filter(|check| !folded.holds(check));
    folded.checks.iter().chain(others).map(|check| item(&check)).collect()
}

pub fn of_overflow(jobs: &[String]) -> String {
    let item =
        |job: &String| format!("- **failing**: {}; a later run opens its own issue\n", plain(job));
    jobs.iter().map(item).collect()
}

/// For failures that were reported before, and that a run could not check.
pub fn of_unseen(number: usize) -> String {
    match number {
        0 => String::new(),
        _ => format!(
            "\nThis run could not check {} reported earlier.\n",
            words::count(number, "finding")
        ),
    }
}

pub fn issue(topic: &Topic, manifest: &str, began: Time, text: &str) -> String {
    let place = match topic {
        Topic::Test => return text.to_owned(),
        Topic::Fleet => "its repository's manifest".to_owned(),
        _ => crate::text::escape::code(manifest),
    };
    format!(
        "{}\nThis began on {}. freshdog keeps this text current, and closes the issue once it has \
         verified that all is well. To accept a finding for a while, add a `[[waive]]` to {place}.",
        words::cut(text, TEXT_LIMIT),
        words::minute(began),
    )
}

pub fn comment(lead: &str, text: &str) -> String {
    format!("{lead}\n\n{}", words::cut(text, TEXT_LIMIT))
}

/// A repository that the `audience` may not hear of is only counted.
pub fn of_fleet(report: &Report, audience: &Audience) -> String {
    let mut text = format!("{}\n", plain(&report.tally()));
    if report.verdict() == Verdict::NotReviewable {
        text += "\n**NOT REVIEWABLE**: nothing was verified, so this is no all-clear.\n";
    }
    let red = report.checks.iter().filter(|check| check.status.is_red());
    let mut worst: BTreeMap<&str, Status> = BTreeMap::new();
    for (repo, status) in red.clone().filter_map(|it| Some((it.repo.as_deref()?, it.status))) {
        worst.entry(repo).and_modify(|known| *known = status.max(*known)).or_insert(status);
    }
    let (mut named, unnamed): (Vec<_>, Vec<_>) =
        worst.into_iter().partition(|(repo, _)| audience.may_hear_of(repo));
    if !unnamed.is_empty() {
        let failing = unnamed.iter().filter(|(_, status)| status.is_failure()).count();
        text += &format!(
            "\nNot named here, because they are not known to be public: {failing} failing and {} \
             unverifiable repositories. Run the fleet from a private repository to see them.\n",
            unnamed.len() - failing
        );
    }
    let of_fleet = red.clone().filter(|check| check.repo.is_none());
    let of_fleet: String = of_fleet.map(|check| markdown::item(check, false)).collect();
    if !of_fleet.is_empty() {
        text += &format!("\n### The fleet\n\n{}", words::cut(&of_fleet, TEXT_LIMIT / 10));
    }

    let mut details: BTreeMap<&str, String> = BTreeMap::new();
    for block in report.blocks().iter().filter(|block| block.worst.is_red()) {
        let repo = block.job.repo.as_deref().unwrap_or_default();
        let title = plain(&format!("{repo} · {}", block.job.name));
        let status = block.status().word().to_uppercase();
        *details.entry(repo).or_default() +=
            &format!("\n### {status}: {title}\n\n{}", markdown::diagnosis(block));
    }
    for check in red.filter(|check| check.job.is_none()) {
        *details.entry(check.repo.as_deref().unwrap_or_default()).or_default() +=
            &format!("\n{}", markdown::item(check, true));
    }
    // Each repository gets an equal share of the room, or at least its name.
    let share = (TEXT_LIMIT - TEXT_LIMIT / 5) / named.len().max(1);
    named.sort_by_key(|(_, status)| Reverse(*status));
    for (repo, status) in named {
        let own = details.remove(repo).unwrap_or_default();
        text += &match own.len() <= share || share >= 1000 {
            true => words::cut(&own, share),
            false => format!("\n- **{}**: {}\n", status.word(), plain(repo)),
        };
    }
    text
}
