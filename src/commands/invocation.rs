//! The flags that every command takes, and what they resolve to.

use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, NaiveTime, SubsecRound, TimeDelta};

use super::environment::Environment;
use super::failure::Failure;
use crate::evidence::sources::KINDS;
use crate::git::root_of;
use crate::manifest::{AlertSettings, Job, Manifest, SIZE_LIMIT};
use crate::model::Report;
use crate::render::{Detail, Format};
use crate::schedule::{Time, parse_duration};
use crate::text::words;
use std::collections::HashMap;
use std::io::{ErrorKind, Read};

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
pub struct Invocation {
    pub flags: Shared,
    pub environment: Environment,
    pub now: Time,
    /// The real time, even under `--now`: rate limits and tokens expire by it.
    pub wall_clock: Time,
}

impl Invocation {
    pub fn new(flags: Shared, environment: Environment, wall_clock: Time) -> Invocation {
        Invocation { now: flags.now.unwrap_or(wall_clock), wall_clock, flags, environment }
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

    pub fn manifest_path(&self) -> PathBuf {
        self.flags.directory.join(&self.flags.manifest)
    }

    /// As reports name it.
    pub fn manifest_name(&self) -> String {
        self.flags.manifest.to_string_lossy().replace('\\', "/").trim_start_matches("./").to_owned()
    }

    /// A file of the directory checked, named from the repository's root as GitHub names it.
    /// Workflows of the root are named so already.
    pub fn name_on_github(&self, file: &str) -> String {
        let path = self.flags.directory.join(file);
        let below_root = || {
            let folder = path
                .parent()?
                .canonicalize()
                .ok()
                .filter(|_| path.exists() || file == self.manifest_name())?;
            let root = root_of(&self.flags.directory)?;
            Some(
                folder
                    .strip_prefix(root)
                    .ok()?
                    .join(path.file_name()?)
                    .to_string_lossy()
                    .replace('\\', "/"),
            )
        };
        below_root().unwrap_or_else(|| file.to_owned())
    }

    /// The report, with every file named as by [`Invocation::name_on_github`].
    pub fn for_github(&self, report: &Report) -> Report {
        let mut report = report.clone();
        let mut names: HashMap<String, String> = HashMap::new();
        // Another repository's files are not on this disk.
        let is_local = !report.spans_repositories();
        for file in
            report.checks.iter_mut().filter(|_| is_local).filter_map(|check| check.file.as_mut())
        {
            *file = names.entry(file.clone()).or_insert_with(|| self.name_on_github(file)).clone();
        }
        report
    }

    /// Code scanning refuses a result with no file, so one without belongs to the manifest.
    pub fn for_sarif(&self, report: &Report) -> Report {
        let (mut report, manifest) =
            (self.for_github(report), self.name_on_github(&self.manifest_name()));
        report.checks.iter_mut().for_each(|it| _ = it.file.get_or_insert_with(|| manifest.clone()));
        report
    }

    fn manifest_bytes(&self) -> std::io::Result<Vec<u8>> {
        let (file, mut bytes) = (std::fs::File::open(self.manifest_path())?, Vec::new());
        file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Also from a manifest that is invalid.
    pub fn alert_settings(&self) -> AlertSettings {
        Manifest::alert_settings(&self.manifest_bytes().unwrap_or_default())
    }

    pub fn read_manifest(&self) -> Result<Manifest, Failure> {
        let path = self.manifest_path();
        let shown = path.strip_prefix(".").unwrap_or(&path).display();
        match self.manifest_bytes() {
            Ok(bytes) => Ok(Manifest::parse(&self.manifest_name(), &bytes, KINDS)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Failure::usage(
                format!("there is no {shown}"),
                "run `freshdog init` to draft one, or `freshdog check --infer` to do without",
            )),
            Err(error) => Err(Failure::usage(
                format!("cannot read {shown}: {error}"),
                "give --manifest a readable file",
            )),
        }
    }
}

pub fn parse_time(text: &str) -> Result<Time, String> {
    let date = || NaiveDate::parse_from_str(text, "%Y-%m-%d");
    DateTime::parse_from_rfc3339(text)
        .map(|time| time.to_utc().trunc_subsecs(0))
        .or_else(|_| date().map(|date| date.and_time(NaiveTime::MIN).and_utc()))
        .map_err(|_| {
            "write a time such as 2026-08-17T15:00:00Z, or a date such as 2026-08-17".to_owned()
        })
}

pub fn find_job<'a>(manifest: &'a Manifest, name: &str) -> Result<&'a Job, Failure> {
    manifest.job(name).ok_or_else(|| {
        let names: Vec<String> = manifest.jobs.iter().map(|job| job.name.clone()).collect();
        let help = match words::nearest(name, names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.is_empty() => "it has no job at all; add a `[[job]]`".to_owned(),
            None => format!("its jobs are {}", words::some_of(&names)),
        };
        Failure::usage(format!("the manifest has no job `{name}`"), help)
    })
}
