//! The flags of `init`.

use crate::draft::existing_watchdog;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog init            Write watchdog.toml and .github/workflows/watchdog.yml
  freshdog init --stdout   Look at the manifest first
  freshdog init --update   After adding a workflow or a secret")]
pub struct Options {
    /// Replace the manifest and the watchdog's workflow
    #[arg(long, conflicts_with = "update")]
    pub force: bool,

    /// Add new jobs and presence lines, and keep everything else
    #[arg(long)]
    pub update: bool,

    /// Print the manifest, and write nothing
    #[arg(long)]
    pub stdout: bool,

    /// The Action that the watchdog's workflow runs
    #[arg(long, value_name = "OWNER/freshdog@REF", value_parser = action)]
    pub action: Option<String>,
}

fn action(typed: &str) -> Result<String, String> {
    match existing_watchdog::is_action_reference(typed) {
        true => Ok(typed.to_owned()),
        false => Err("write it as OWNER/freshdog@REF, where REF is a commit or a tag".to_owned()),
    }
}
