//! The edge of the program: it reads the arguments, the environment and the clock, and writes
//! what a command made.

mod arguments;
mod describe;
mod streams;

use std::ffi::OsString;
use std::process::ExitCode;

use arguments::Command;

use crate::commands::{
    Failure, Invocation, Outcome, audit, check, explain, fleet, init, prove, replay,
};

/// Runs the command line. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match arguments::parse(arguments.into_iter().collect()) {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    streams::set_up(&cli.shared);
    #[expect(clippy::disallowed_methods, reason = "the one reading of the clock")]
    let wall_clock = chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0);
    let invocation = Invocation::new(cli.shared, variables().collect(), wall_clock);
    let outcome = invocation.check_directory().and_then(|()| dispatch(cli.command, &invocation));
    let exit_code = outcome.and_then(streams::write).or_else(|failure| {
        streams::write(Outcome::of_failure(&invocation, &failure, &failure.report(invocation.now)))
    });
    ExitCode::from(exit_code.unwrap_or(2))
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        // Windows ignores the letter case of these names.
        let name = if cfg!(windows) { name.to_uppercase() } else { name };
        Some((name, value.to_string_lossy().into_owned()))
    })
}

fn dispatch(command: Command, invocation: &Invocation) -> Result<Outcome, Failure> {
    match command {
        Command::Check(flags) => block_on(check::run(flags, invocation)),
        Command::Audit(flags) => audit::run(&flags, invocation),
        Command::Prove(flags) => block_on(prove::run(flags, invocation)),
        Command::Init(flags) => block_on(init::run(flags, invocation)),
        Command::Replay(flags) => block_on(replay::run(flags, invocation)),
        Command::Fleet(flags) => block_on(fleet::run(flags, invocation)),
        Command::Explain(flags) => explain::run(&flags),
        Command::Completions { shell } => Ok(describe::completions(shell)),
        Command::Man => describe::man(),
        Command::Schema => Ok(describe::schema()),
    }
}

/// Runs a command's reads and writes to their end.
fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| {
        Failure::usage(format!("cannot start: {error}"), "check the limit on open files")
    })?;
    let outcome = runtime.block_on(work);
    // A read that missed the deadline must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
