//! Where reports, errors and logs go.

use std::fs::OpenOptions;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use crate::commands::{Failure, Outcome, Shared};
use anstream::{AutoStream, ColorChoice};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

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

/// Prints and saves what a command made, and gives its exit code.
pub fn write(outcome: Outcome) -> Result<u8, Failure> {
    print(&outcome.stdout)?;
    for file in outcome.files {
        let mut options = OpenOptions::new();
        options.create(true).write(true).append(file.appends).truncate(!file.appends);
        let opened = options.open(&file.path);
        let written = opened.and_then(|mut opened| opened.write_all(file.text.as_bytes()));
        written.map_err(Failure::unwritable(&file.path))?;
    }
    Ok(outcome.exit_code)
}

/// Writes to stdout. A closed pipe is not an error: the exit code still gives the result.
fn print(text: &str) -> Result<(), Failure> {
    // Stripped here in one piece: the stream would make a system call for each styled span.
    let is_plain = AutoStream::choice(&std::io::stdout()) == ColorChoice::Never;
    let stripped = is_plain.then(|| anstream::adapter::strip_str(text).to_string());
    let (text, mut stdout) = match &stripped {
        Some(plain) => (plain.as_str(), AutoStream::always_ansi(std::io::stdout().lock())),
        None => (text, AutoStream::auto(std::io::stdout().lock())),
    };
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::unwritable(Path::new("stdout"))(error))
        }
        _ => Ok(()),
    }
}
