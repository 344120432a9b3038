//! Flags and environment to options: one file a command, wiring only.

mod actions;
mod audit;
mod check;
mod connect;
mod describe;
mod explain;
mod failure;
mod fleet;
mod init;
mod issues;
mod manifest_file;
mod output;
mod progress;
mod prove;
mod replay;
mod shared;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use failure::Failure;
use shared::{Context, Shared};

/// A watchdog for scheduled jobs that stay green while their output goes stale.
#[derive(Debug, Parser)]
#[command(name = "freshdog", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

const AFTER_HELP: &str = "\
Examples:
  freshdog init             Draft watchdog.toml and the watchdog's workflow
  freshdog                  Check every job in watchdog.toml
  freshdog check --strict   Before a release: warnings fail too
  freshdog audit            Find ways to end green without doing the work

Exit codes:
  0  Verified and healthy
  1  Something is stale or broken
  2  Bad usage, or a missing or invalid manifest
  3  Something could not be verified";

#[derive(Debug, Subcommand)]
enum Command {
    /// Check each job's outputs, runs, secrets and permissions (the default)
    Check(check::Flags),
    /// Find ways in which scheduled workflows can end green without doing their work
    Audit(audit::Flags),
    /// Inside a job: fail unless its work was really done
    Prove(prove::Flags),
    /// Draft watchdog.toml and the watchdog's own workflow
    Init(init::Flags),
    /// Show when this manifest would have raised an alarm
    Replay(replay::Flags),
    /// Check many repositories, with no clones
    Fleet(fleet::Flags),
    /// Say what a rule means and how to mend it
    Explain(explain::Flags),
    /// Print a completion script for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the manifest's JSON Schema
    Schema,
}

/// Runs the command line. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match parse(arguments.into_iter().collect()) {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    output::set_up(&cli.shared);
    let context = Context::new(cli.shared);
    let outcome = context.check_directory().and_then(|()| dispatch(cli.command, &context));
    ExitCode::from(
        outcome.unwrap_or_else(|failure| {
            output::fail(&context, &failure, &failure.report(context.now))
        }),
    )
}

fn dispatch(command: Command, context: &Context) -> Result<u8, Failure> {
    match command {
        Command::Check(flags) => block_on(check::run(flags, context)),
        Command::Audit(flags) => audit::run(&flags, context),
        Command::Prove(flags) => block_on(prove::run(flags, context)),
        Command::Init(flags) => block_on(init::run(flags, context)),
        Command::Replay(flags) => block_on(replay::run(flags, context)),
        Command::Fleet(flags) => block_on(fleet::run(flags, context)),
        Command::Explain(flags) => explain::run(&flags),
        Command::Completions { shell } => describe::completions(shell),
        Command::Man => describe::man(),
        Command::Schema => describe::schema(),
    }
}

/// With no command named, the arguments are those of `check`.
fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    use ErrorKind::{DisplayHelpOnMissingArgumentOrSubcommand, MissingSubcommand, UnknownArgument};
    let error = match Cli::try_parse_from(&arguments) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    if !matches!(
        error.kind(),
        MissingSubcommand | DisplayHelpOnMissingArgumentOrSubcommand | UnknownArgument
    ) {
        return Err(error);
    }
    let cli = Cli::command();
    let names_command = arguments.iter().skip(1).any(|word| cli.find_subcommand(word).is_some());
    arguments.insert(arguments.len().min(1), "check".into());
    Cli::try_parse_from(&arguments).map_err(|as_check| if names_command { error } else { as_check })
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
