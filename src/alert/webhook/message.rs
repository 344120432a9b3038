//! What one run has to post, and that as plain text of a given size.

use serde::Serialize;

use crate::alert::alarm::{Alarm, News};
use crate::alert::memory::{Told, Topic};
use crate::model::Report;
use crate::schedule::Time;
use crate::text::escape::terminal;
use crate::text::words;

const FINDINGS_LIMIT: usize = 20;
const SENTENCE_LIMIT: usize = 300;

pub struct Message<'a> {
    /// The manifest, or the fleet.
    pub about: &'a str,
    pub report: &'a Report,
    pub events: Vec<Event>,
}

/// The news about one topic. Its JSON is a public contract.
#[derive(Debug, Serialize)]
pub struct Event {
    pub news: News,
    topic: &'static str,
    job: Option<String>,
    title: String,
    /// The new ones first.
    findings: Vec<String>,
    more_findings: usize,
    pub issue: Option<String>,
    runbook: Option<String>,
}

impl Event {
    pub fn new(
        alarm: &Alarm,
        news: News,
        before: Option<&Told>,
        issue: Option<String>,
        now: Time,
    ) -> Event {
        let (topic, job, name, state) = match &alarm.topic {
            Topic::Job(name) => ("job", Some(name.clone()), name.as_str(), "failing"),
            Topic::Shared => ("watchdog", None, "The watchdog", "in need of attention"),
            Topic::Fleet => ("fleet", None, "The fleet", "in need of attention"),
            Topic::Test => ("test", None, "The alarm", "being tested"),
        };
        let lasted = words::span(before.map(|told| now - told.began).unwrap_or_default());
        let title = match news {
            News::Began => format!("{name} is {state}"),
            News::Changed if !alarm.is_failing() => {
                format!("{name} has partly recovered, and the rest is not verified")
            }
            News::Changed => format!("{name} is still {state}, and what is wrong has changed"),
            News::Reminder => format!("{name} is still {state}, after {lasted}"),
            News::Recovered => format!("{name}: resolved. {}", alarm.all_clear.unwrap_or_default()),
        };
        let mut failures: Vec<_> = alarm.failures.iter().collect();
        failures.sort_by_key(|(key, _)| before.is_some_and(|told| told.failures.contains(key)));
        let sentences = failures.iter().map(|(_, it)| it).filter(|sentence| !sentence.is_empty());
        Event {
            news,
            topic,
            job,
            title: shortened(&title),
            more_findings: sentences.clone().skip(FINDINGS_LIMIT).count(),
            findings: sentences.take(FINDINGS_LIMIT).map(|it| shortened(it)).collect(),
            issue,
            runbook: alarm.runbook.clone().filter(|_| news != News::Recovered),
        }
    }
}

fn shortened(sentence: &str) -> String {
    let line = terminal(sentence);
    match line.char_indices().nth(SENTENCE_LIMIT).and_then(|(end, _)| line.get(..end)) {
        Some(start) => format!("{start}…"),
        None => line,
    }
}

/// How a service is made to show text as it is, and how much it takes.
pub struct Dialect {
    /// In bytes, of which no service counts more than there are characters.
    pub limit: usize,
    pub escape: fn(&str) -> String,
    pub link: fn(&str) -> String,
}

impl Message<'_> {
    /// The one repository that it is about.
    pub fn repo(&self) -> Option<&str> {
        let repo = self.report.checks.iter().find_map(|check| check.repo.as_deref());
        repo.filter(|_| !self.about.starts_with("fleet:"))
    }

    pub fn is_good_news(&self) -> bool {
        self.events.iter().all(|event| event.news == News::Recovered)
    }

    /// To fit, it gives up findings first, then links, and then whole events.
    pub fn text(&self, dialect: &Dialect) -> String {
        let place = self.repo().into_iter();
        let place = place.chain(Some(self.about).filter(|it| *it != "watchdog.toml"));
        let heading = place.fold("freshdog".to_owned(), |line, part| format!("{line} · {part}"));
        let heading = plain(&heading.chars().take(150).collect::<String>(), dialect);
        let with = |findings: usize, has_links: bool| {
            let paragraphs = self.events.iter().map(|it| it.text(dialect, findings, has_links));
            heading.clone() + &paragraphs.collect::<String>()
        };
        let choices = [(5, true), (2, true), (1, true), (0, true), (0, false)].into_iter();
        let mut texts = choices.map(|(findings, has_links)| with(findings, has_links));
        texts.find(|text| text.len() <= dialect.limit).unwrap_or_else(|| {
            let mut text = heading.clone();
            for (index, event) in self.events.iter().enumerate() {
                let line = event.text(dialect, 0, false);
                let rest = format!("\n\n… and {} more", self.events.len() - index);
                if text.len() + line.len() + rest.len() > dialect.limit {
                    return text + &rest;
                }
                text += &line;
            }
            text
        })
    }
}

impl Event {
    fn text(&self, dialect: &Dialect, findings: usize, has_links: bool) -> String {
        let mut text = format!("\n\n{}", plain(&self.title, dialect));
        let shown = self.findings.iter().take(findings);
        text.extend(shown.map(|finding| format!("\n• {}", plain(finding, dialect))));
        let hidden = self.findings.len().saturating_sub(findings) + self.more_findings;
        if findings > 0 && hidden > 0 {
            text += &format!("\n• and {hidden} more");
        }
        for (label, url) in [("Issue", &self.issue), ("Runbook", &self.runbook)] {
            let url = url.as_deref().filter(|_| has_links).and_then(web_address);
            text.extend(url.map(|url| format!("\n{label}: {}", (dialect.link)(&url))));
        }
        text
    }
}

/// An invisible word joiner keeps any chat from reading a mention or a link.
fn plain(text: &str, dialect: &Dialect) -> String {
    (dialect.escape)(&terminal(text).replace('@', "@\u{2060}").replace("://", ":\u{2060}//"))
}

fn web_address(text: &str) -> Option<String> {
    let url = url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.as_str().replace('@', "%40").replace('|', "%7C"))
}
