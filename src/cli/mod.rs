//! Flags and environment to options: one file a command, wiring only.

mod shared;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the command line. The first argument is the program's name.
pub fn run(_arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    ExitCode::from(2)
}
