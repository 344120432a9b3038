//! What happened over time: the model behind timelines and `replay`.

use chrono::{Datelike, Months, NaiveDate, NaiveTime, TimeDelta, Weekday};
use serde::Serialize;

use super::Rule;
use crate::schedule::Time;
use crate::text::words;

/// A stretch in which `check` would have failed an output.
#[derive(Debug, Clone, Serialize)]
pub struct Episode {
    pub job: String,
    pub subject: String,
    /// The rule that failed first.
    pub rule: Rule,
    pub last_change: Option<Time>,
    pub stale_at: Time,
    /// `None` while it lasts.
    pub recovered_at: Option<Time>,
    pub message: String,
}

/// One job's runs and outputs from `from` until the report's `now`.
#[derive(Debug, Clone)]
pub struct Timeline {
    pub job: String,
    pub from: Time,
    /// `None` for a job without a workflow, or where runs were not asked for.
    pub runs: Option<RunLane>,
    pub outputs: Vec<Lane>,
}

#[derive(Debug, Clone, Default)]
pub struct RunLane {
    /// Nothing is known of the time before this; `None` where nothing is known at all.
    pub known_from: Option<Time>,
    /// Each scheduled run that ended, and whether it was green.
    pub runs: Vec<(Time, bool)>,
    pub remark: Option<String>,
}

/// One output.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Lane {
    pub job: String,
    pub subject: String,
    /// For a sentence: `cn.txt on lists`.
    #[serde(skip)]
    pub title: String,
    /// What sets its deadline: `weekly`, `tolerance 10 days`.
    #[serde(skip)]
    pub basis: String,
    /// Nothing is known of the time before this; `None` where nothing is known at all.
    #[serde(rename = "replayed_from")]
    pub known_from: Option<Time>,
    #[serde(serialize_with = "count")]
    pub changes: Vec<Time>,
    #[serde(skip)]
    pub episodes: Vec<Episode>,
    /// Part of its history exists and could not be judged.
    pub incomplete: bool,
    /// What is not known, and why.
    #[serde(rename = "note")]
    pub remark: Option<String>,
    pub fix: Option<String>,
    /// The tolerance that its history suggests, where the manifest's deadline differs much.
    pub suggested_tolerance: Option<String>,
}

impl Lane {
    pub fn suggestion(&self) -> Option<String> {
        Some(format!(
            "its history suggests `tolerance = \"{}\"`",
            self.suggested_tolerance.as_ref()?
        ))
    }
}

fn count<S: serde::Serializer>(times: &[Time], serializer: S) -> Result<S::Ok, S::Error> {
    times.len().serialize(serializer)
}

#[derive(Debug, Clone)]
pub struct Replay {
    pub now: Time,
    pub since: Option<Time>,
    pub repo: Option<String>,
    pub timelines: Vec<Timeline>,
}

pub const NO_OUTPUTS: &str = "watched by its runs, so git has no history to replay";

impl Replay {
    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.timelines.iter().flat_map(|timeline| &timeline.outputs)
    }

    pub fn episodes(&self) -> Vec<&Episode> {
        let mut episodes: Vec<&Episode> = self.lanes().flat_map(|lane| &lane.episodes).collect();
        episodes.sort_by_key(|episode| episode.stale_at);
        episodes
    }

    pub fn is_reviewable(&self) -> bool {
        self.lanes().any(|lane| lane.known_from.is_some())
    }

    /// Finding episodes is not a failure. Incomplete history is.
    pub fn exit_code(&self) -> u8 {
        if self.is_reviewable() && !self.lanes().any(|lane| lane.incomplete) { 0 } else { 3 }
    }

    /// `3 episodes in 2 outputs, 1 still open · 1 output not replayed`.
    pub fn tally(&self) -> String {
        let episodes = self.episodes();
        let replayed = self.lanes().filter(|lane| lane.known_from.is_some()).count();
        let mut tally = format!(
            "{} replayed: {}",
            words::count(replayed, "output"),
            words::count(episodes.len(), "episode")
        );
        let open = episodes.iter().filter(|episode| episode.recovered_at.is_none()).count();
        let partial =
            self.lanes().filter(|lane| lane.incomplete && lane.known_from.is_some()).count();
        let unplayed = self.lanes().count() - replayed;
        let by_runs = self.timelines.iter().filter(|timeline| timeline.outputs.is_empty()).count();
        let parts = [
            (open, format!(", {open} still open")),
            (partial, format!(" · {partial} only in part")),
            (unplayed, format!(" · {} not replayed", words::count(unplayed, "output"))),
            (by_runs, format!(" · {} without outputs", words::count(by_runs, "job"))),
        ];
        tally.extend(parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part));
        tally
    }
}

impl Episode {
    /// `2020-09-11 to 2022-08-09`.
    pub fn dates(&self) -> String {
        let end = self.recovered_at.map_or("now".to_owned(), words::day);
        format!("{} to {end}", words::day(self.stale_at))
    }

    pub fn length(&self, now: Time) -> String {
        words::span((self.recovered_at.unwrap_or(now) - self.stale_at).max(TimeDelta::minutes(1)))
    }
}

impl Timeline {
    /// A few round dates for an axis, with their labels.
    pub fn marks(&self, now: Time) -> Vec<(Time, String)> {
        const MOST: usize = 8;
        let (first, days) = (self.from.date_naive(), (now - self.from).num_days());
        let (dates, form): (Vec<NaiveDate>, &str) = match days {
            ..70 => {
                let is_shown = |date: &NaiveDate| days < 15 || date.weekday() == Weekday::Mon;
                (first.iter_days().take(72).filter(is_shown).collect(), "%b %-d")
            }
            70..1000 => {
                let month = |count| first.with_day(1)?.checked_add_months(Months::new(count));
                ((0..36).filter_map(month).collect(), if days < 250 { "%b" } else { "%b %Y" })
            }
            _ => {
                let years = first.year()..=now.year();
                (years.filter_map(|year| NaiveDate::from_yo_opt(year, 1)).collect(), "%Y")
            }
        };
        let times = dates.into_iter().map(|date| date.and_time(NaiveTime::MIN).and_utc());
        let times: Vec<Time> = times.filter(|time| (self.from..now).contains(time)).collect();
        let spaced = times.iter().step_by(times.len().div_ceil(MOST).max(1));
        spaced.map(|time| (*time, time.format(form).to_string())).collect()
    }

    /// Where `time` lies, from 0 at the start to 1 at `now`.
    pub fn position(&self, time: Time, now: Time) -> f64 {
        let whole = (now - self.from).num_seconds().max(1);
        ((time - self.from).num_seconds() as f64 / whole as f64).clamp(0.0, 1.0)
    }
}
