//! Reads and judges one repository of a fleet. Its files are not trusted.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use crate::alert::Sighting;
use crate::commands::examine;
use crate::draft;
use crate::evidence::batch::Batch;
use crate::evidence::batch::contents::Contents;
use crate::evidence::guesses::drop_unreadable_guesses;
use crate::evidence::private_repositories::close_private_repositories;
use crate::evidence::repository::RegisteredWorkflows;
use crate::evidence::sources::KINDS;
use crate::evidence::{Context, Facts, Question};
use crate::github::graphql::Batcher;
use crate::github::{Client, RepoApi, RepoName};
use crate::judge::CheckInput;
use crate::judge::inferred::{self, DRAFT};
use crate::manifest::Location;
use crate::manifest::{Job, Manifest, Output};
use crate::model::{Check, Fact, Part, Report, Rule, Status, Unknown, Via};
use crate::net::Web;
use crate::schedule::Time;
use crate::text::words;

/// No one repository may use up the memory, or the requests, of all.
const MANIFEST_LIMIT: usize = 1 << 20;
const ENTRY_LIMIT: usize = 2000;
const REQUEST_LIMIT: usize = 300;

/// What is asked of every repository.
pub struct Settings {
    pub now: Time,
    /// The manifest's path from each repository's root.
    pub manifest: String,
    pub parts: Vec<Part>,
    pub strict: bool,
    pub fetches_urls: bool,
    pub with_archived: bool,
    pub with_forks: bool,
}

pub struct Connections {
    pub rest: Client,
    /// For secret names and settings only.
    pub settings: Client,
    pub batcher: Rc<Batcher>,
    pub web: Fact<Web>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Manifest,
    Inferred,
    NoJobs,
    Unreadable,
}

pub struct Examined {
    /// Its current name, if it could be read.
    pub name: String,
    /// `None` if it could not be read.
    pub is_public: Option<bool>,
    pub basis: Basis,
    pub report: Report,
    pub sighting: Sighting,
}

pub async fn examine(connections: &Connections, settings: &Settings, name: RepoName) -> Examined {
    let batch = Batch::new(connections.batcher.clone(), name.clone());
    let contents = batch.contents(&settings.manifest).await;
    let repository = contents.as_ref().ok().map(|contents| &contents.repository);
    let is_public = repository.map(|repository| repository.private == Some(false));
    let current = repository.map_or(name.to_string(), |repository| repository.full_name.clone());
    let id = repository.and_then(|repository| repository.id);
    let judged = match contents {
        Ok(contents) => read_and_judge(connections, settings, (name, batch), contents).await,
        Err(why) => Err(vec![unreadable(&current, &why)]),
    };
    let (basis, mut report, partly_seen) = judged.unwrap_or_else(|checks| {
        (Basis::Unreadable, Report::new(settings.now, Vec::new(), checks), BTreeSet::new())
    });
    report.checks.iter_mut().for_each(|check| check.repo = Some(current.clone()));
    report.notes.iter_mut().for_each(|note| *note = format!("{current}: {note}"));
    let has_manifest = basis == Basis::Manifest;
    let sighting = Sighting { id, at: settings.now, has_manifest, partly_seen };
    Examined { name: current, is_public, basis, report, sighting }
}

fn unreadable(name: &str, why: &Unknown) -> Check {
    why.check(Rule::Coverage, name, "whether its jobs deliver")
}

async fn read_and_judge(
    connections: &Connections,
    settings: &Settings,
    (name, batch): (RepoName, Batch),
    mut contents: Contents,
) -> Result<(Basis, Report, BTreeSet<String>), Vec<Check>> {
    let current = contents.repository.full_name.clone();
    let unreadable = |why: Unknown| vec![unreadable(&current, &why)];
    let api = RepoApi::among_many(
        connections.rest.clone(),
        name,
        contents.repository.clone(),
        REQUEST_LIMIT,
    );
    let written = contents.manifest(&api, &settings.manifest, MANIFEST_LIMIT).await;
    let written = written.map_err(unreadable)?;
    let branch = contents.repository.default_branch.clone();
    let workflows = contents.workflows(&api, &batch).await;
    let mut manifest = match &written {
        Some(bytes) => parse(&settings.manifest, bytes)?,
        None => {
            let set = workflows.as_ref().map_err(|why| unreadable(why.clone()))?;
            parse(DRAFT, draft::from_workflows(&set.workflows, &current, &branch).as_bytes())?
        }
    };

    let settings_api = Ok(api.with_token_of(connections.settings.clone()));
    let budget = connections.rest.budget().clone();
    let web = connections.web.clone().and_then(|web| match settings.fetches_urls {
        true => Ok(web),
        false => Err(Unknown::because("another repository's addresses are not fetched")),
    });
    let mut context = Context::new(budget, Ok(api), settings_api, web);
    context.batch = Some(batch);
    close_private_repositories(&mut manifest, &context).await;
    let facts = Facts::default();
    let dropped = match written.is_none() && settings.parts.contains(&Part::Outputs) {
        true => drop_unreadable_guesses(&mut manifest, &facts, &context).await,
        false => Vec::new(),
    };
    let (guessed, notes): (Vec<String>, Vec<String>) = dropped.into_iter().unzip();
    let input = CheckInput {
        repo: Some(current.clone()),
        only: settings.parts.clone(),
        strict: settings.strict,
        may_read: if settings.fetches_urls { is_on_the_web } else { is_on_github },
        doubts_unasked_secrets: false,
        spares_logs: true,
        ..CheckInput::new(&manifest, &workflows, settings.now)
    };
    let mut report = read_evidence(&input, &facts, &context).await.map_err(unreadable)?;
    report.notes.extend(notes);
    note_what_is_left_out(&input, &mut report);
    let basis = match written {
        Some(_) if manifest.jobs.is_empty() && manifest.ignores.is_empty() => {
            return Err(unreadable(
                Unknown::because("its manifest has no job").fix("add one, or remove the manifest"),
            ));
        }
        Some(_) => Basis::Manifest,
        None if manifest.jobs.is_empty() => Basis::NoJobs,
        None => Basis::Inferred,
    };
    if basis != Basis::Manifest {
        inferred::weigh(&input, &mut report);
    }
    let has_unread = |job: &&Job| !job.outputs.iter().all(|output| (input.may_read)(output));
    let unread = manifest.jobs.iter().filter(has_unread).map(|job| job.name.clone()).chain(guessed);
    let unanswered = report.checks.iter().filter(|check| check.unanswered);
    let partly_seen = unread.chain(unanswered.filter_map(|check| check.job.clone())).collect();
    Ok((basis, report, partly_seen))
}

async fn read_evidence(input: &CheckInput<'_>, facts: &Facts, context: &Context) -> Fact<Report> {
    let needs_runs = input.manifest.jobs.iter().any(|job| {
        job.workflow.is_some() && (job.outputs.is_empty() || input.only != [Part::Outputs])
    });
    // GraphQL finds a workflow's runs by an id that only this list gives, so it is read first.
    if needs_runs {
        facts.learn(RegisteredWorkflows, RegisteredWorkflows.read(context).await);
    }
    examine::report(input, facts, context).await
}

fn parse(file: &str, bytes: &[u8]) -> Result<Manifest, Vec<Check>> {
    let refusal = |why: &str, fix: &str| {
        let message = format!("nothing was checked: {why}");
        Check::new(Rule::Coverage, Status::Unverifiable, file, message).via(Via::Manifest).fix(fix)
    };
    let too_large = || {
        let why = format!(
            "{file} is over {} MiB, or has over {ENTRY_LIMIT} jobs, outputs and waivers",
            MANIFEST_LIMIT >> 20
        );
        vec![refusal(&why, "run `freshdog check` in a clone")]
    };
    if bytes.len() > MANIFEST_LIMIT {
        return Err(too_large());
    }
    let manifest = Manifest::parse(file, bytes, KINDS).map_err(|invalid| {
        let problems = invalid.problems();
        let refusals =
            problems.map(|(at, why, help)| refusal(&format!("{at}: {why}"), help).at(&at));
        refusals.collect::<Vec<Check>>()
    })?;
    let of_jobs: usize = manifest.jobs.iter().map(|job| 1 + job.outputs.len()).sum();
    if of_jobs + manifest.waivers.len() > ENTRY_LIMIT { Err(too_large()) } else { Ok(manifest) }
}

/// Another repository's manifest must not point us at this machine's disk, credentials or network.
fn is_on_github(output: &Output) -> bool {
    matches!(output.location, Location::Repository | Location::GitHub)
}

fn is_on_the_web(output: &Output) -> bool {
    is_on_github(output) || output.location == Location::Network
}

fn note_what_is_left_out(input: &CheckInput<'_>, report: &mut Report) {
    for job in input.manifest.jobs.iter().filter(|_| input.asks(Part::Outputs)) {
        let unread = job.outputs.iter().filter(|output| !input.may_judge(output));
        let unread = unread.map(|output| {
            let refused = output.with_upstream().find(|it| !(input.may_read)(it));
            let why = match refused.unwrap_or(output).location {
                Location::Host(why) => why,
                _ => "add --allow-urls",
            };
            format!("{} ({why})", output.subject)
        });
        let unread: Vec<String> = unread.collect();
        if !unread.is_empty() {
            report.notes.push(format!("left out of {}: {}", job.name, words::some_of(&unread)));
        }
    }
    let checked: HashSet<&String> = report.checks.iter().flat_map(|check| &check.job).collect();
    report.jobs.retain(|job| checked.contains(&job.name));
}
