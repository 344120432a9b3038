//! The manifest's other tables: waivers, ignored workflows and alert settings.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use chrono_tz::Tz;

use super::WorkflowName;
use super::table::Table;
use crate::model::Rule;
use crate::schedule::{Time, after, in_zone, parse_duration};
use crate::text::{Mistake, Place, words};

#[derive(Debug, Clone)]
pub struct Waiver {
    pub at: Place,
    /// `None` for a rule that is about the watchdog rather than a job.
    pub job: Option<String>,
    pub rule: Option<Rule>,
    pub subject: Option<String>,
    /// The first and the last moment at which it applies.
    pub from: Option<Time>,
    pub until: Option<Time>,
    pub reason: String,
}

impl Waiver {
    pub(super) fn read(table: &Table<'_>) -> Option<Waiver> {
        let rule = table.parse("rule", rule);
        let is_readable = rule.is_some() || !table.has("rule");
        if is_readable && !table.has("until") && !rule.is_some_and(Rule::is_static) {
            table.refuse_incomplete(
                "this waiver has no `until`, so it would hide the job for ever",
                "add its last day, as `until = YYYY-MM-DD`",
            );
        }
        let job = match rule {
            Some(Rule::Coverage | Rule::Alert | Rule::WatchdogGap) => table.text("job"),
            _ => Some(table.required_text("job", "waiver")?),
        };
        let from = table.parse("from", |typed| moment(typed, Tz::UTC).map(|(start, _)| start));
        let until = table.parse("until", |typed| moment(typed, Tz::UTC).map(|(_, end)| end));
        if until.is_some() && from > until {
            table.refuse("from", "this waiver ends before it starts", "correct `from` or `until`");
        }
        Some(Waiver {
            at: table.place("job"),
            job,
            rule,
            subject: table.text("subject"),
            from,
            until,
            reason: table.required_text("reason", "waiver")?,
        })
    }
}

#[derive(Debug, Clone)]
pub struct Ignore {
    pub at: Place,
    pub workflow: WorkflowName,
}

impl Ignore {
    pub(super) fn read(table: &Table<'_>) -> Option<Ignore> {
        let workflow = table.required_text("workflow", "`ignore`");
        table.required_text("reason", "`ignore`")?;
        Some(Ignore { at: table.place("workflow"), workflow: WorkflowName::new(&workflow?) })
    }
}

#[derive(Debug, Clone, Default)]
pub struct AlertSettings {
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub remind: Option<TimeDelta>,
    pub webhook: Option<Service>,
}

/// What is at the other end of the webhook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Service {
    Slack,
    Discord,
    Ntfy,
    Json,
}

impl AlertSettings {
    pub(super) fn read(table: &Table<'_>) -> AlertSettings {
        // A webhook's address is a secret, and is easily pasted here.
        table.conceal_unless("webhook", |typed| typed.len() < 12);
        AlertSettings {
            webhook: table.parse("webhook", service),
            labels: table.list("labels", |label| Ok(label.trim().to_owned())),
            assignees: table.list("assignees", login),
            remind: table.parse("remind", parse_duration),
        }
    }
}

fn service(typed: &str) -> Result<Service, Mistake> {
    clap::ValueEnum::from_str(typed.trim(), true).map_err(|_| {
        let help = "write slack, discord, ntfy or json; its address goes in FRESHDOG_WEBHOOK_URL";
        Mistake::new("this is no kind of webhook", help)
    })
}

pub(super) fn runbook(typed: &str) -> Result<String, Mistake> {
    let url = url::Url::parse(typed.trim()).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    });
    url.map(String::from).ok_or_else(|| {
        Mistake::new(
            "this is no plain web address",
            "write one that starts with `https://`, with no password",
        )
    })
}

fn rule(typed: &str) -> Result<Rule, Mistake> {
    if Rule::from_id(typed.trim()) == Some(Rule::Usage) {
        return Err(Mistake::new("a usage error cannot be waived", "remove this waiver"));
    }
    Rule::from_id(typed.trim()).ok_or_else(|| {
        let help = match words::nearest(typed, Rule::ALL.iter().map(|rule| rule.id())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`freshdog explain` lists the rules".to_owned(),
        };
        Mistake::new(format!("unknown rule `{typed}`"), help)
    })
}

pub(super) fn login(typed: &str) -> Result<String, Mistake> {
    let name = typed.trim().trim_start_matches('@');
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_[]".contains(c)) {
        return Err(Mistake::new(
            format!("`{typed}` is no GitHub user name"),
            "name a person, since a team cannot be assigned",
        ));
    }
    Ok(name.to_owned())
}

/// The first and last second of a date, or a time twice.
pub(super) fn moment(typed: &str, zone: Tz) -> Result<(Time, Time), Mistake> {
    let text = typed.trim().replacen(' ', "T", 1);
    if let Ok(time) = DateTime::parse_from_rfc3339(&text) {
        return Ok((time.to_utc(), time.to_utc()));
    }
    // Four digits first, or `01-02-03` would be a day in the year 1.
    let has_year = text.get(..4).is_some_and(|year| year.bytes().all(|byte| byte.is_ascii_digit()));
    let time = NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M:%S%.f").map(|time| (time, 0));
    let date = NaiveDate::parse_from_str(&text, "%Y-%m-%d")
        .map(|date| (date.and_time(NaiveTime::MIN), 86_399));
    match time.or(date) {
        Ok((local, seconds)) if has_year => {
            let start = in_zone(local, zone);
            Ok((start, after(start, TimeDelta::seconds(seconds))))
        }
        _ => Err(Mistake::new(format!("`{typed}` is no date"), "write it as YYYY-MM-DD")),
    }
}
