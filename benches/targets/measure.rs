//! The time and memory of a process, and the tally of targets.

use std::fmt;
use std::process::{Command, ExitCode};
use std::time::Instant;

use crate::support::{Freshdog, Outcome, isolated};

pub const LAUNCH: &str = "--launch";

#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Of the process and those that it started.
    pub processor_seconds: f64,
    /// The peak of the largest of them.
    pub megabytes: f64,
}

/// Runs a program, and adds its cost as a last line on stderr. A child's peak memory starts at its
/// parent's, so the parent must be this small process and not the benchmark with its fakes.
pub fn launch(command: &[String]) -> ExitCode {
    let started = Instant::now();
    let status = Command::new(&command[0]).args(&command[1..]).status().expect("it starts");
    let (processor_seconds, megabytes) = usage_of_children();
    eprintln!("\n{} {processor_seconds} {megabytes}", started.elapsed().as_secs_f64());
    ExitCode::from(status.code().map_or(u8::MAX, |code| code as u8))
}

#[cfg(unix)]
fn usage_of_children() -> (f64, f64) {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
    (microseconds as f64 / 1e6, usage.max_rss() as f64 * unit / 1e6)
}

#[cfg(not(unix))]
fn usage_of_children() -> (f64, f64) {
    (f64::NAN, f64::NAN)
}

pub fn once(command: &Command) -> (Outcome, Cost) {
    let mut launcher = isolated(std::env::current_exe().unwrap());
    launcher.arg(LAUNCH).arg(command.get_program()).args(command.get_args());
    launcher.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    launcher.current_dir(command.get_current_dir().unwrap());
    let outcome =
        Outcome::new(command.get_program().display().to_string(), &launcher.output().unwrap());
    let figures = outcome.stderr.lines().last().unwrap().split(' ');
    let figures: Result<Vec<f64>, _> = figures.map(str::parse).collect();
    let Ok(&[seconds, processor_seconds, megabytes]) = figures.as_deref() else {
        panic!("{outcome}")
    };
    (outcome, Cost { seconds, processor_seconds, megabytes })
}

/// The median of five runs, by time.
pub fn median(command: &Command) -> (Outcome, Cost) {
    let mut runs: Vec<(Outcome, Cost)> = (0..5).map(|_| once(command)).collect();
    runs.sort_by(|(_, one), (_, other)| one.seconds.total_cmp(&other.seconds));
    runs.swap_remove(2)
}

pub fn median_of(mut run: Freshdog) -> (Outcome, Cost) {
    median(&run.command())
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cost { seconds, processor_seconds, megabytes } = self;
        write!(f, "{seconds:.3} s, {processor_seconds:.3} s of processor, {megabytes:.0} MB")
    }
}

#[derive(Default)]
pub struct Targets {
    missed: usize,
    skipped: usize,
}

impl Targets {
    pub fn at_most(&mut self, what: &str, figure: f64, limit: f64) {
        self.record(what, figure, figure <= limit, format!("at most {limit}"));
    }

    pub fn at_least(&mut self, what: &str, figure: f64, limit: f64) {
        self.record(what, figure, figure >= limit, format!("at least {limit}"));
    }

    pub fn scales(&mut self, what: &str, small: Cost, large: Cost) {
        self.at_most(
            &format!("time for ten times the {what}"),
            large.seconds / small.seconds,
            12.0,
        );
        self.at_most(
            &format!("memory for ten times the {what}"),
            large.megabytes / small.megabytes,
            12.0,
        );
    }

    pub fn skip(&mut self, why: &str) {
        self.skipped += 1;
        println!("  SKIPPED {why}");
    }

    fn record(&mut self, what: &str, figure: f64, holds: bool, target: String) {
        self.missed += usize::from(!holds);
        let shown = (figure * 100.0).round() / 100.0;
        println!("  {} {what}: {shown} ({target})", if holds { "met    " } else { "MISSED " });
    }

    pub fn finish(self) -> ExitCode {
        println!("\n{} missed, {} skipped", self.missed, self.skipped);
        ExitCode::from(u8::from(self.missed > 0))
    }
}
