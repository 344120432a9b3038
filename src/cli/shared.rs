//! The flags that every command takes, and what they resolve to.

use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta};

use super::Failure;
use crate::report::{Detail, Format};
use crate::schedule::{Time, parse_duration};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The directory to check
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    pub directory: PathBuf,

    /// The manifest, from that directory
    #[arg(long, global = true, value_name = "FILE", default_value = "watchdog.toml")]
    pub manifest: PathBuf,

    /// The repository on GitHub [default: GITHUB_REPOSITORY, else the origin remote]
    #[arg(long, global = true, value_name = "OWNER/NAME")]
    pub repo: Option<String>,

    /// Use no network; what needs it is unverifiable
    #[arg(long, global = true)]
    pub offline: bool,

    /// Judge as of this time, such as 2026-08-17T15:00:00Z
    #[arg(long, global = true, value_name = "RFC3339", value_parser = parse_time)]
    pub now: Option<Time>,

    /// How to print the report
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Format::Text)]
    pub format: Format,

    /// Also write the report to this file, as JSON
    #[arg(long, global = true, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// The time that the whole run may take
    #[arg(long, global = true, value_name = "DURATION", default_value = "5min", value_parser = parse_duration)]
    pub deadline: TimeDelta,

    /// List passing checks; twice, log each read on stderr
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,

    /// Print only what needs attention
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", ignore_case = true, default_value = "auto")]
    pub color: clap::ColorChoice,
}

/// What a command starts from.
#[derive(Debug)]
pub struct Context {
    pub flags: Shared,
    pub now: Time,
    /// The real time, even under `--now`: rate limits and tokens expire by it.
    pub wall_clock: Time,
}

impl Context {
    pub fn new(flags: Shared) -> Context {
        #[expect(clippy::disallowed_methods, reason = "the one reading of the clock")]
        let wall_clock = chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0);
        Context { now: flags.now.unwrap_or(wall_clock), wall_clock, flags }
    }

    pub fn check_directory(&self) -> Result<(), Failure> {
        let problem = || format!("`{}` is not a directory", self.flags.directory.display());
        let missing = || Failure::usage(problem(), "give -C the directory to check");
        self.flags.directory.is_dir().then_some(()).ok_or_else(missing)
    }

    pub fn detail(&self) -> Detail {
        match (self.flags.quiet, self.flags.verbose) {
            (true, _) => Detail::Quiet,
            (false, 0) => Detail::Normal,
            (false, _) => Detail::Verbose,
        }
    }
}

/// An environment variable, trimmed. Actions passes an unset value as an empty one.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

pub fn parse_time(text: &str) -> Result<Time, String> {
    let date = || NaiveDate::parse_from_str(text, "%Y-%m-%d");
    DateTime::parse_from_rfc3339(text)
        .map(|time| time.to_utc())
        .or_else(|_| date().map(|date| date.and_time(NaiveTime::MIN).and_utc()))
        .map_err(|_| {
            "write a time such as 2026-08-17T15:00:00Z, or a date such as 2026-08-17".to_owned()
        })
}
