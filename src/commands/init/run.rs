//! Drafts the manifest, and writes it with the watchdog's workflow.

use super::{Options, files, summary};
use crate::commands::connect::Network;
use crate::commands::console;
use crate::commands::failure::Failure;
use crate::commands::invocation::Invocation;
use crate::commands::outcome::Outcome;
use crate::draft::{self, Job, Repository};
use crate::evidence::commit_log::CommitLog;
use crate::evidence::sources::KINDS;
use crate::evidence::{Context, Facts, together, workflows};
use crate::manifest::Manifest;
use crate::workflow::Workflow;

pub async fn run(flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let (path, name) = (invocation.manifest_path(), invocation.manifest_name());
    let exists = path.symlink_metadata().is_ok();
    if exists && !(flags.force || flags.update || flags.stdout) {
        return Err(Failure::usage(
            format!("{name} exists already"),
            "use --update to add new jobs to it, --stdout to see a new draft, or --force to replace it",
        ));
    }
    let existing = (exists && flags.update).then(|| invocation.read_manifest()).transpose()?;
    let network = Network::open(invocation).await?;
    let (context, _) = network.local_context(invocation, &network.budget)?;
    let workflows = read_workflows(&context)?;
    let (jobs, mut notes) = draft(invocation, &context, &workflows, existing.as_ref()).await?;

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
        console::complain(&summary::nothing_found(&name, &notes));
        return Ok(Outcome::exit(3));
    }
    if flags.stdout {
        notes.iter().for_each(|note| console::complain(&summary::note(note)));
        return Ok(Outcome::printing(crate::text::decode(&bytes)));
    }

    let plan = files::plan_workflow(&flags, invocation, &manifest, &workflows, &mut notes)?;
    let mut written = Vec::new();
    if !jobs.is_empty() {
        files::write(&path, &bytes)?;
        written.push(name);
    }
    if let Some(file) = plan {
        files::write(&file.path, &file.bytes)?;
        written.push(file.shown);
    }
    Ok(Outcome::printing(summary::render(&jobs, &written, &notes, invocation.detail())))
}

/// The manifest that `init` would write.
pub async fn infer(invocation: &Invocation, context: &Context) -> Result<Manifest, Failure> {
    let (jobs, notes) = draft(invocation, context, &read_workflows(context)?, None).await?;
    notes.iter().for_each(|note| tracing::info!("{}", crate::text::escape::terminal(note)));
    for job in &jobs {
        for other_writer in
            job.outputs.iter().filter_map(|output| output.shared_with.as_ref()).take(1)
        {
            let note = format!(
                "{other_writer} writes an output of {} too, and would hide a stop",
                job.name
            );
            tracing::warn!("{}", crate::text::escape::terminal(&note));
        }
    }
    parse(invocation, &jobs)
}

fn parse(invocation: &Invocation, jobs: &[Job]) -> Result<Manifest, Failure> {
    Ok(Manifest::parse(&invocation.manifest_name(), draft::manifest_text(jobs).as_bytes(), KINDS)?)
}

fn read_workflows(context: &Context) -> Result<Vec<Workflow>, Failure> {
    let set = context.workflows();
    Ok(set.map_err(|why| Failure::usage(why.why, "make the folder readable"))?.workflows)
}

/// The jobs that `existing` lacks, and notes on what could not be read.
async fn draft(
    invocation: &Invocation,
    context: &Context,
    workflows: &[Workflow],
    existing: Option<&Manifest>,
) -> Result<(Vec<Job>, Vec<String>), Failure> {
    let _progress = console::progress(invocation, "reading history", None);
    let name = context.local().ok().and_then(|local| local.name.clone());
    let mut repository = Repository { name, ..Repository::default() };
    if let Ok(checkout) = context.checkout() {
        repository.is_cloned = true;
        repository.default_branch = checkout.default_branch();
        if !invocation.flags.directory.join(workflows::FOLDER).is_dir() {
            repository.prefix = checkout.prefix.clone();
        }
    }
    let (facts, branches) = (Facts::default(), draft::branches(workflows, &repository));
    let ask = || together(branches.iter().map(|branch| facts.ask(CommitLog(branch.clone()))));
    let logs = facts.resolve(context, ask).await.unwrap_or_default();
    repository.logs = branches.into_iter().zip(logs).collect();

    let jobs = draft::jobs(workflows, &repository, existing.unwrap_or(&Manifest::default()));
    let parsed = parse(invocation, &jobs)?;
    let learnt =
        facts.resolve(context, || draft::learn(&jobs, &parsed, &facts, invocation.now)).await;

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
