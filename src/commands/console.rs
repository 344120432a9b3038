//! What a command says on stderr while it works.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anstream::AutoStream;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::invocation::Invocation;

/// At a terminal, a bar up to `length`, or a spinner without one. It clears itself when dropped.
pub fn progress(invocation: &Invocation, what: &'static str, length: Option<u64>) -> ProgressBar {
    // Log lines would break up the progress bar.
    if invocation.flags.quiet || invocation.flags.verbose > 0 || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{msg} {bar:30} {pos}/{len}"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg}"),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bar.with_style(style).with_message(what).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// Writes a line to stderr. A failure is ignored, since there is nowhere to report it.
pub fn complain(text: &str) {
    writeln!(AutoStream::auto(std::io::stderr().lock()), "{text}").ok();
}
