//! Where reports, errors and logs go.

use std::fs::OpenOptions;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Failure;
use super::shared::{Context, Shared, variable};
use crate::report::{self, Format, Report, github};

pub fn set_up(flags: &Shared) {
    let choice = match flags.color {
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Auto if std::io::stdout().is_terminal() => ColorChoice::Auto,
        _ => ColorChoice::Never,
    };
    choice.write_global();
    let level = match flags.verbose {
        0 => Level::WARN,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    // Only our own events: a library's may hold a URL or a header.
    let ours = Targets::new().with_target("freshdog", level);
    let lines = tracing_subscriber::fmt::layer().without_time().with_target(false);
    let logger = tracing_subscriber::registry().with(lines.with_writer(std::io::stderr)).with(ours);
    // A program that embeds freshdog may have set its own.
    logger.try_init().ok();
}

/// Shows the report as the flags ask, and gives its exit code.
pub fn emit(context: &Context, report: &Report) -> Result<u8, Failure> {
    let is_for_github = matches!(context.flags.format, Format::Github | Format::Sarif);
    let renamed = is_for_github.then(|| context.for_github(report));
    print(&report::render(
        renamed.as_ref().unwrap_or(report),
        context.flags.format,
        context.detail(),
    ))?;
    write_files(context, report)?;
    Ok(report.verdict.exit_code())
}

/// Says why a command could not start, also to the programs that wait for its `report`.
pub fn fail(context: &Context, failure: &Failure, report: &Report) -> u8 {
    complain(&failure.to_string());
    match (failure, context.flags.format) {
        (Failure::Unwritable { .. }, _) => None,
        (_, Format::Text) => write_files(context, report).ok(),
        _ => emit(context, report).ok().map(drop),
    };
    2
}

/// Writes `--report`, and under `--format github` the step's summary and outputs.
pub fn write_files(context: &Context, report: &Report) -> Result<(), Failure> {
    if context.flags.format == Format::Github {
        if let Some(path) = variable("GITHUB_STEP_SUMMARY") {
            append(Path::new(&path), &github::summary(report))?;
        }
        if let Some(path) = variable("GITHUB_OUTPUT") {
            append(Path::new(&path), &github::outputs(report))?;
        }
    }
    match &context.flags.report {
        Some(path) => std::fs::write(path, report::json(report)).map_err(unwritable(path)),
        None => Ok(()),
    }
}

/// Writes to stdout. A reader that has gone away is no error: the exit code still tells.
pub fn print(text: &str) -> Result<(), Failure> {
    // Stripped here in one piece: the stream would make a system call for each styled span.
    let is_plain = AutoStream::choice(&std::io::stdout()) == ColorChoice::Never;
    let stripped = is_plain.then(|| anstream::adapter::strip_str(text).to_string());
    let (text, mut stdout) = match &stripped {
        Some(plain) => (plain.as_str(), AutoStream::always_ansi(std::io::stdout().lock())),
        None => (text, AutoStream::auto(std::io::stdout().lock())),
    };
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("stdout"))(error))
        }
        _ => Ok(()),
    }
}

/// Writes a line to stderr, where there is nobody left to tell of a failure.
pub fn complain(text: &str) {
    writeln!(AutoStream::auto(std::io::stderr().lock()), "{text}").ok();
}

pub fn append(path: &Path, text: &str) -> Result<(), Failure> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(unwritable(path))
}

pub fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Failure {
    move |error| Failure::Unwritable { path: path.display().to_string(), error }
}
