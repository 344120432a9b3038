//! `freshdog replay`.

use std::path::Path;

use super::connect::Network;
use super::manifest_file::find_job;
use super::shared::{Context, parse_time, variable};
use super::{Failure, output, progress};
use crate::evidence::{Facts, Unknown, workflows};
use crate::judge::{Case, Part, timeline};
use crate::report::{Format, html, replay};
use crate::schedule::Time;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog replay                          All of history
  freshdog replay --since 2026-01-01       This year
  freshdog replay --format html > past.html

Exit codes:
  0  History was replayed, with episodes or without
  3  There was nothing to replay, or part of history could not be read")]
pub struct Flags {
    /// Leave out what ended before this date
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    since: Option<Time>,

    /// Replay only this job; may be given again
    #[arg(long, value_name = "NAME")]
    job: Vec<String>,
}

pub async fn run(flags: Flags, context: &Context) -> Result<u8, Failure> {
    let format = context.flags.format;
    if format == Format::Sarif {
        return Err(Failure::usage("replay has no SARIF form", "use text, json, markdown or html"));
    }
    if flags.since.is_some_and(|since| since >= context.now) {
        return Err(Failure::usage("--since is not in the past", "give an earlier date"));
    }
    let manifest = context.read_manifest()?;
    let jobs = flags.job.iter().map(|name| Ok(find_job(&manifest, name)?.name.clone()));
    let network = Network::open(context).await?;
    let (sources, repo) = network.local_sources(context, &network.budget)?;
    let workflows = workflows::read_checkout(&context.flags.directory).map_err(Unknown::because);
    let case = Case {
        repo: repo.ok().map(|repo| repo.to_string()),
        jobs: jobs.collect::<Result<_, Failure>>()?,
        // Only the page draws runs, so no other format asks GitHub for them.
        only: if format == Format::Html { Vec::new() } else { vec![Part::Outputs] },
        ..Case::new(&manifest, &workflows, context.now)
    };

    let progress = progress::start(context, "reading history", None);
    let facts = Facts::default();
    let replayed =
        facts.settle(&sources, |facts| timeline::replay(&case, facts, flags.since)).await;
    drop(progress);
    let replayed = replayed.map_err(|unknown| Failure::usage(unknown.why, "run again"))?;

    output::print(&match format {
        Format::Json => replayed.json(),
        Format::Html => html::of_replay(&replayed),
        Format::Markdown => replay::markdown(&replayed),
        _ => replay::text(&replayed, context.detail()),
    })?;
    if let Some(path) = variable("GITHUB_STEP_SUMMARY").filter(|_| format == Format::Github) {
        output::append(Path::new(&path), &replay::markdown(&replayed))?;
    }
    if let Some(path) = &context.flags.report {
        std::fs::write(path, replayed.json()).map_err(output::unwritable(path))?;
    }
    Ok(replayed.exit_code())
}
