//! A workflow's run on GitHub, with its jobs and steps.

use std::fmt;

use chrono::TimeDelta;
use serde::{Deserialize, Deserializer};

use crate::schedule::Time;

/// What started a run.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum Event {
    Schedule,
    Manual,
    Push,
    /// One of several events, by its name. Such a run has other code, and often no secrets.
    PullRequest(String),
    Other(String),
}

impl From<String> for Event {
    fn from(name: String) -> Event {
        match name.as_str() {
            "schedule" => Event::Schedule,
            "workflow_dispatch" => Event::Manual,
            "push" => Event::Push,
            _ if name.starts_with("pull_request") || name == "merge_group" => {
                Event::PullRequest(name)
            }
            _ => Event::Other(name),
        }
    }
}

impl Event {
    pub fn is_pull_request(&self) -> bool {
        matches!(self, Event::PullRequest(_))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Event::Schedule => "schedule",
            Event::Manual => "workflow_dispatch",
            Event::Push => "push",
            Event::PullRequest(name) | Event::Other(name) => name,
        })
    }
}

/// How a run, a job or a step ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Option<String>")]
pub enum Conclusion {
    #[default]
    NotEnded,
    Success,
    Neutral,
    Skipped,
    Failure,
    Cancelled,
    TimedOut,
    StartupFailure,
    ActionRequired,
    Other(String),
}

/// REST writes these words in lower case, and GraphQL in upper case.
impl From<Option<String>> for Conclusion {
    fn from(word: Option<String>) -> Conclusion {
        let Some(word) = word.map(|word| word.to_ascii_lowercase()) else {
            return Conclusion::NotEnded;
        };
        match word.as_str() {
            "success" => Conclusion::Success,
            "neutral" => Conclusion::Neutral,
            "skipped" => Conclusion::Skipped,
            "failure" => Conclusion::Failure,
            "cancelled" => Conclusion::Cancelled,
            "timed_out" => Conclusion::TimedOut,
            "startup_failure" => Conclusion::StartupFailure,
            "action_required" => Conclusion::ActionRequired,
            _ => Conclusion::Other(word),
        }
    }
}

impl Conclusion {
    pub fn went_wrong(&self) -> bool {
        use Conclusion::{Neutral, NotEnded, Skipped, Success};
        !matches!(self, NotEnded | Success | Skipped | Neutral)
    }
}

/// What a run that has not ended is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Queued,
    /// For an approval.
    Waiting,
    #[default]
    #[serde(other)]
    Other,
}

fn or_default<'de, D: Deserializer<'de>>(input: D) -> Result<Progress, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

#[derive(Debug, Clone, Deserialize)]
pub struct Run {
    pub id: u64,
    pub event: Event,
    #[serde(default)]
    pub conclusion: Conclusion,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Progress,
    /// The workflow's file. GitHub gives a made-up one to some runs that could not start.
    pub path: Option<String>,
    pub created_at: Time,
    /// When its latest attempt started.
    pub run_started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub html_url: Option<String>,
}

impl Run {
    pub fn is_scheduled(&self) -> bool {
        self.event == Event::Schedule
    }

    pub fn is_green(&self) -> bool {
        self.conclusion == Conclusion::Success
    }

    pub fn has_ended(&self) -> bool {
        self.conclusion != Conclusion::NotEnded
    }

    pub fn length(&self) -> Option<TimeDelta> {
        Some(self.updated_at? - self.run_started_at.unwrap_or(self.created_at))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct RunJob {
    pub id: u64,
    pub name: String,
    #[serde(default)]
    pub conclusion: Conclusion,
    pub started_at: Option<Time>,
    pub completed_at: Option<Time>,
    pub html_url: Option<String>,
    pub steps: Option<Vec<RunStep>>,
}

impl RunJob {
    pub fn steps(&self) -> impl Iterator<Item = &RunStep> {
        self.steps.iter().flatten()
    }

    pub fn length(&self) -> Option<TimeDelta> {
        Some(self.completed_at? - self.started_at?)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct RunStep {
    pub name: String,
    #[serde(default)]
    pub conclusion: Conclusion,
    pub number: Option<u32>,
    // GraphQL has the same fields under other names.
    #[serde(alias = "startedAt")]
    pub started_at: Option<Time>,
    #[serde(alias = "completedAt")]
    pub completed_at: Option<Time>,
}

/// Newest first.
#[derive(Debug, Clone)]
pub struct RunList {
    pub runs: Vec<Run>,
    /// No older run is left unread.
    pub is_whole: bool,
}

impl RunList {
    /// Whether every run since `time` is here.
    pub fn reaches(&self, time: Time) -> bool {
        self.is_whole || self.runs.last().is_some_and(|oldest| oldest.created_at < time)
    }
}
