//! `freshdog init`.

mod files;
mod summary;

use super::connect::Network;
use super::shared::Context;
use super::{Failure, output, progress};
use crate::draft::{self, Job, Repository, watchdog};
use crate::evidence::changes::CommitLog;
use crate::evidence::outputs::KINDS;
use crate::evidence::{Facts, Sources, together, workflows};
use crate::manifest::Manifest;
use crate::workflow::Workflow;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog init            Write watchdog.toml and .github/workflows/watchdog.yml
  freshdog init --stdout   Look at the manifest first
  freshdog init --update   After adding a workflow or a secret")]
pub struct Flags {
    /// Replace the manifest and the watchdog's workflow
    #[arg(long, conflicts_with = "update")]
    force: bool,

    /// Add new jobs and presence lines, and keep everything else
    #[arg(long)]
    update: bool,

    /// Print the manifest, and write nothing
    #[arg(long)]
    stdout: bool,

    /// The Action that the watchdog's workflow runs
    #[arg(long, value_name = "OWNER/freshdog@REF", value_parser = action)]
    action: Option<String>,
}

fn action(typed: &str) -> Result<String, String> {
    match watchdog::is_action(typed) {
        true => Ok(typed.to_owned()),
        false => Err("write it as OWNER/freshdog@REF, where REF is a commit or a tag".to_owned()),
    }
}

pub async fn run(flags: Flags, context: &Context) -> Result<u8, Failure> {
    let (path, name) = (context.manifest_path(), context.manifest_name());
    let exists = path.symlink_metadata().is_ok();
    if exists && !(flags.force || flags.update || flags.stdout) {
        return Err(Failure::usage(
            format!("{name} exists already"),
            "use --update to add new jobs to it, --stdout to see a new draft, or --force to replace it",
        ));
    }
    let existing = (exists && flags.update).then(|| context.read_manifest()).transpose()?;
    let network = Network::open(context).await?;
    let (sources, _) = network.local_sources(context, &network.budget)?;
    let workflows = read_workflows(context)?;
    let (jobs, mut notes) = draft(context, &sources, &workflows, existing.as_ref()).await?;

    let bytes = match &existing {
        Some(_) => files::appended(&files::read(&path)?, &draft::jobs_text(&jobs)),
        None => draft::manifest_text(&jobs).into_bytes(),
    };
    let manifest = Manifest::parse(&name, &bytes, KINDS).map_err(|invalid| match existing {
        Some(_) => Failure::usage(
            format!("{name} does not list its jobs as `[[job]]` tables, so none can be added"),
            "copy the new jobs from `freshdog init --stdout`",
        ),
        None => invalid.into(),
    })?;
    if manifest.jobs.is_empty() {
        output::complain(&summary::nothing_found(&name, &notes));
        return Ok(3);
    }
    if flags.stdout {
        output::print(&crate::text::decode(&bytes))?;
        notes.iter().for_each(|note| output::complain(&summary::note(note)));
        return Ok(0);
    }

    let plan = files::plan_workflow(&flags, context, &manifest, &workflows, &mut notes)?;
    let mut written = Vec::new();
    if !jobs.is_empty() {
        files::write(&path, &bytes)?;
        written.push(name);
    }
    if let Some(file) = plan {
        files::write(&file.path, &file.bytes)?;
        written.push(file.shown);
    }
    output::print(&summary::render(&jobs, &written, &notes, context.detail()))?;
    Ok(0)
}

/// The manifest that `init` would write.
pub async fn infer(context: &Context, sources: &Sources) -> Result<Manifest, Failure> {
    let (jobs, notes) = draft(context, sources, &read_workflows(context)?, None).await?;
    notes.iter().for_each(|note| tracing::info!("{}", crate::text::escape::terminal(note)));
    for job in &jobs {
        for rival in job.outputs.iter().filter_map(|output| output.shared_with.as_ref()).take(1) {
            let note =
                format!("{rival} writes an output of {} too, and would hide a stop", job.name);
            tracing::warn!("{}", crate::text::escape::terminal(&note));
        }
    }
    parse(context, &jobs)
}

fn parse(context: &Context, jobs: &[Job]) -> Result<Manifest, Failure> {
    Ok(Manifest::parse(&context.manifest_name(), draft::manifest_text(jobs).as_bytes(), KINDS)?)
}

fn read_workflows(context: &Context) -> Result<Vec<Workflow>, Failure> {
    let set = workflows::read_checkout(&context.flags.directory);
    Ok(set.map_err(|why| Failure::usage(why, "make the folder readable"))?.workflows)
}

/// The jobs that `existing` lacks, and notes on what could not be read.
async fn draft(
    context: &Context,
    sources: &Sources,
    workflows: &[Workflow],
    existing: Option<&Manifest>,
) -> Result<(Vec<Job>, Vec<String>), Failure> {
    let _progress = progress::start(context, "reading history", None);
    let mut repository = Repository::default();
    if let Ok(checkout) = sources.checkout() {
        let of_origin = checkout.git.run(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        let name = of_origin.ok().or_else(|| checkout.current_ref()).unwrap_or_default();
        let name = ["refs/remotes/origin/", "refs/heads/"]
            .iter()
            .find_map(|start| name.trim().strip_prefix(start));
        repository.default_branch = name.map(str::to_owned);
        if !context.flags.directory.join(workflows::FOLDER).is_dir() {
            repository.prefix = checkout.prefix.clone();
        }
    }
    let (facts, branches) = (Facts::default(), repository.branches(workflows));
    let ask = |facts: &Facts| {
        together(branches.iter().map(|branch| facts.ask(CommitLog(branch.clone()))))
    };
    let logs = facts.settle(sources, ask).await.unwrap_or_default();
    repository.logs = branches.into_iter().zip(logs).collect();

    let jobs = draft::jobs(workflows, &repository, existing.unwrap_or(&Manifest::default()));
    let parsed = parse(context, &jobs)?;
    let learnt =
        facts.settle(sources, |facts| draft::learn(&jobs, &parsed, facts, context.now)).await;

    let gaps = repository.gaps().into_iter().filter(|_| !jobs.is_empty()).map(|gap| {
        let fix = gap.fix.as_ref().map(|fix| format!("; for a better draft: {fix}"));
        format!(
            "outputs and tolerances come from history, but {}{}",
            gap.why,
            fix.unwrap_or_default()
        )
    });
    let unread = workflows.iter().filter(|workflow| workflow.invalid.is_some()).map(|workflow| {
        format!(
            "{} cannot be read, so it has no job; `freshdog audit` says why",
            workflow.file_name()
        )
    });
    let notes = gaps.chain(unread).collect();
    Ok((learnt.unwrap_or(jobs), notes))
}
