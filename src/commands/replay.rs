//! `freshdog replay`.

use super::connect::Network;
use super::console;
use super::examine;
use super::failure::Failure;
use super::invocation::{Invocation, find_job, parse_time};
use super::outcome::Outcome;
use crate::evidence::Facts;
use crate::judge::{CheckInput, timeline};
use crate::manifest::Job;
use crate::model::Part;
use crate::model::Replay;
use crate::render::{Format, html, replay};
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
pub struct Options {
    /// Leave out what ended before this date
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    since: Option<Time>,

    /// Replay only this job; may be given again
    #[arg(long, value_name = "NAME")]
    job: Vec<String>,
}

pub async fn run(flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let format = invocation.flags.format;
    if matches!(format, Format::Sarif | Format::Prometheus) {
        let problem = "replay has no SARIF form, and no metrics";
        return Err(Failure::usage(problem, "use text, json, markdown or html"));
    }
    if flags.since.is_some_and(|since| since >= invocation.now) {
        return Err(Failure::usage("--since is not in the past", "give an earlier date"));
    }
    let manifest = invocation.read_manifest()?;
    let jobs = flags.job.iter().map(|name| Ok(find_job(&manifest, name)?.name.clone()));
    let network = Network::open(invocation).await?;
    let (context, repo) = network.local_context(invocation, &network.budget)?;
    let workflows = context.workflows();
    let input = CheckInput {
        repo: repo.ok().map(|repo| repo.to_string()),
        jobs: jobs.collect::<Result<_, Failure>>()?,
        // Only the page draws runs, so no other format asks GitHub for them.
        only: if format == Format::Html { Vec::new() } else { vec![Part::Outputs] },
        ..CheckInput::new(&manifest, &workflows, invocation.now)
    };

    let progress = console::progress(invocation, "reading history", None);
    let facts = Facts::default();
    let whole = |job: &Job| timeline::whole(&input, job, &facts, flags.since);
    let timelines = examine::timelines(&input, &facts, &context, whole).await;
    drop(progress);
    let timelines = timelines.map_err(|unknown| Failure::usage(unknown.why, "run again"))?;
    let replayed = Replay { now: input.now, since: flags.since, repo: input.repo, timelines };

    let stdout = match format {
        Format::Json => replay::json(&replayed),
        Format::Html => html::of_replay(&replayed),
        Format::Markdown => replay::markdown(&replayed),
        _ => replay::text(&replayed, invocation.detail()),
    };
    Ok(Outcome { stdout, ..Outcome::exit(replayed.exit_code()) }
        .with_step_file(invocation, "GITHUB_STEP_SUMMARY", || replay::markdown(&replayed))
        .with_json(invocation, || replay::json(&replayed)))
}
