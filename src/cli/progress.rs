//! Progress on stderr, for a person at a terminal and nobody else.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::shared::Context;

/// A bar up to `length`, or a spinner without one. It clears itself when dropped.
pub fn start(context: &Context, what: &'static str, length: Option<u64>) -> ProgressBar {
    // Log lines would tear it.
    if context.flags.quiet || context.flags.verbose > 0 || !std::io::stderr().is_terminal() {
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
