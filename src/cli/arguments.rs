//! The command line.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{Shared, audit, check, explain, fleet, init, prove, replay};

/// A watchdog for scheduled jobs that stay green while their output goes stale.
#[derive(Debug, Parser)]
#[command(name = "freshdog", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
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
pub enum Command {
    /// Check each job's outputs, runs, secrets and permissions (the default)
    Check(check::Options),
    /// Find ways in which scheduled workflows can end green without doing their work
    Audit(audit::Options),
    /// Inside a job: fail unless its work was really done
    Prove(prove::Options),
    /// Draft watchdog.toml and the watchdog's own workflow
    Init(init::Options),
    /// Show when this manifest would have raised an alarm
    Replay(replay::Options),
    /// Check many repositories, with no clones
    Fleet(fleet::Options),
    /// Say what a rule means and how to fix it
    Explain(explain::Options),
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

/// With no command named, the arguments are those of `check`.
pub fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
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
