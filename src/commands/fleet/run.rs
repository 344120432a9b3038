//! `freshdog fleet`.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use url::Url;

use super::report::FleetReport;
use super::repository::{Connections, Settings};
use super::scope::{FleetTarget, Scope, Shard, label};
use super::{merge, sweep};
use crate::alert::logbook::Entry;
use crate::alert::{Alarms, Audience, Fleet, Owner, Posted, WriteScope, is_of_no_report};
use crate::commands::alerts::{self, Issues, Notify, Telling};
use crate::commands::connect::Network;
use crate::commands::console;
use crate::commands::environment::Environment;
use crate::commands::failure::Failure;
use crate::commands::invocation::Invocation;
use crate::commands::outcome::Outcome;
use crate::github::Client;
use crate::github::graphql::{Batcher, Graph};
use crate::model::{Fact, Part, Unknown};
use crate::net::Budget;
use crate::render::{self, Format};

const USUAL_PARTS: [Part; 3] = [Part::Outputs, Part::Workflows, Part::Runs];
/// GitHub allows 900 REST reads a minute. This makes 857, which leaves some for the issue.
const PACE: Duration = Duration::from_millis(70);
/// The sweep leaves so many of the token's requests for the issue.
const RESERVE: u64 = 40;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog fleet acme                               Every repository of an owner
  freshdog fleet acme/site acme/data                Two repositories
  freshdog fleet acme --shard 1/4 --report 1.json   A quarter of them
  freshdog fleet acme --merge 1.json 2.json 3.json 4.json")]
pub struct Options {
    /// An organisation, a person or one repository
    #[arg(value_name = "OWNER[/REPO]", value_parser = FleetTarget::parse, required_unless_present = "merge")]
    targets: Vec<FleetTarget>,

    /// Ask only these questions [default: outputs,workflows,runs]
    #[arg(long, value_enum, value_name = "PARTS", value_delimiter = ',', ignore_case = true)]
    only: Vec<Part>,

    /// Take only the I-th of N parts, chosen by name
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    shard: Option<Shard>,

    /// Make one report, and one issue, of these JSON reports or folders of them
    #[arg(long, value_name = "REPORT", num_args = 1..)]
    #[arg(conflicts_with_all = ["only", "shard", "archived", "forks", "allow_urls"])]
    merge: Vec<PathBuf>,

    /// Take archived repositories too
    #[arg(long)]
    archived: bool,

    /// Take forks too
    #[arg(long)]
    forks: bool,

    /// Fetch the `url` and `image` outputs that other repositories' manifests name
    #[arg(long)]
    allow_urls: bool,

    /// Fail on warnings, and do not accept "it worked last run"
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    alerts: alerts::Options,
}

pub async fn run(flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let network = Network::open(invocation).await?;
    let is_whole = flags.shard.is_none_or(|shard| shard == Shard::WHOLE);
    let tells = is_whole && flags.alerts.may_write_issues(invocation);
    let mut fleet = if flags.merge.is_empty() {
        let budget = if tells { network.budget.for_reads() } else { network.budget.clone() };
        sweep(&flags, invocation, &network, budget).await?
    } else {
        let paths = flags.merge.iter().map(|path| invocation.flags.directory.join(path));
        let paths: Vec<PathBuf> =
            paths.map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned()).collect();
        merge::merge(&paths, flags.targets.iter().cloned().collect(), invocation.now, flags.strict)
    };
    let alerts = &flags.alerts;
    if is_whole {
        tell(alerts, invocation, &network, &mut fleet).await?;
        alerts.beat(invocation, fleet.report.verdict().exit_code(), &mut fleet.report).await?;
    } else if matches!(alerts.issues, Issues::On | Issues::DryRun)
        || alerts.posting.notify == Notify::On
    {
        console::complain(
            "note: a shard writes no issue or message; `freshdog fleet --merge` does",
        );
    }
    Ok(outcome(invocation, &fleet))
}

async fn sweep(
    flags: &Options,
    invocation: &Invocation,
    network: &Network,
    budget: Budget,
) -> Result<FleetReport, Failure> {
    let settings = Settings {
        now: invocation.now,
        manifest: invocation.manifest_name(),
        parts: if flags.only.is_empty() { USUAL_PARTS.to_vec() } else { flags.only.clone() },
        strict: flags.strict,
        fetches_urls: flags.allow_urls,
        with_archived: flags.archived,
        with_forks: flags.forks,
    };
    // No repository has such a path, so all of them would seem to have no manifest.
    if invocation.flags.manifest.has_root() || settings.manifest.split('/').any(|part| part == "..")
    {
        let help = "give its path from each repository's root, such as .github/watchdog.toml";
        return Err(Failure::usage("--manifest lies outside the repositories", help));
    }
    let extras = [
        ("secrets", settings.parts.contains(&Part::Secrets)),
        ("permissions", settings.parts.contains(&Part::Permissions)),
        ("urls", flags.allow_urls),
        ("forks", flags.forks),
        ("archived", flags.archived),
    ];
    let scope = Scope {
        extras: extras
            .into_iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(name, _)| name.to_owned())
            .chain(
                (settings.manifest != "watchdog.toml")
                    .then(|| format!("manifest={}", settings.manifest)),
            )
            .collect(),
        targets: flags.targets.iter().cloned().collect(),
        shard: flags.shard,
        narrowed: !USUAL_PARTS.iter().all(|part| settings.parts.contains(part)),
        ..Scope::default()
    };
    let start_progress = |length| console::progress(invocation, "repositories", Some(length));
    Ok(match connect(&invocation.environment, network, budget)? {
        Ok(connections) => sweep::sweep(&connections, &settings, scope, start_progress).await,
        Err(why) => sweep::unswept(&settings, scope, &why),
    })
}

fn connect(
    environment: &Environment,
    network: &Network,
    budget: Budget,
) -> Result<Fact<Connections>, Failure> {
    let (client, settings) = match (&network.client, &network.settings_client) {
        (Err(why), _) | (_, Err(why)) => return Ok(Err(why.clone())),
        (Ok(client), Ok(settings)) => {
            (client.with_budget(budget.clone()), settings.with_budget(budget))
        }
    };
    if !client.has_token() {
        let why = Unknown::because("there is no token, and GitHub's GraphQL API needs one");
        return Ok(Err(
            why.fix("set GITHUB_TOKEN to a personal or App token, or run `gh auth login`")
        ));
    }
    let paced = |client: &Client, reserve| client.at(client.base().clone(), PACE, reserve);
    // A shard leaves them too: the merge may have the same token.
    let rest = paced(&client, RESERVE);
    let has_own_token = environment.variable("FRESHDOG_SETTINGS_TOKEN").is_some();
    Ok(Ok(Connections {
        settings: if has_own_token { paced(&settings, 0) } else { rest.clone() },
        rest,
        batcher: Rc::new(Batcher::new(Graph::new(
            &client,
            graphql_url(environment, client.base())?,
        ))),
        web: network.web.clone(),
    }))
}

/// A runner sets `GITHUB_GRAPHQL_URL` for its own server, which another server's token must not reach.
fn graphql_url(environment: &Environment, base: &Url) -> Result<Url, Failure> {
    let Some(given) = environment.variable("GITHUB_GRAPHQL_URL") else {
        return Ok(Graph::url_beside(base));
    };
    let is_beside = |url: &Url| {
        url.scheme() == base.scheme() && url.host() == base.host() && url.username().is_empty()
    };
    Url::parse(&given).ok().filter(is_beside).ok_or_else(|| {
        let help = format!("unset it, or set it to {}", Graph::url_beside(base));
        Failure::usage("GITHUB_GRAPHQL_URL is not on the host of GITHUB_API_URL", help)
    })
}

async fn tell(
    flags: &alerts::Options,
    invocation: &Invocation,
    network: &Network,
    fleet: &mut FleetReport,
) -> Result<(), Failure> {
    let (home, _) = network.local_context(invocation, &network.budget)?;
    let narrowing =
        if fleet.scope.narrowed { WriteScope::SomeParts } else { WriteScope::Everything };
    let (settings, owner) = (invocation.alert_settings(), fleet.owner().name(&[]));
    let logbook = flags.read_logbook();
    let posted_by = |owner: &str| logbook.as_ref().map(|it| it.posted(owner)).unwrap_or_default();
    let mut logged = posted_by(&owner);
    // A merge that had lost every report did not know the fleet's extras, and told under this name.
    let bare = Owner::Fleet { label: label(&fleet.scope.targets), extras: None }.name(&[]);
    let lost = posted_by(&bare);
    if bare != owner && !lost.is_empty() && lost.values().all(is_of_no_report) {
        logged = lost.into_iter().chain(logged).collect();
        let entry = Entry { is_partial: true, owner: &bare, posted: Some(&Posted::new()) };
        alerts::write_logbook(flags.open_logbook(&mut fleet.report), &entry, &mut fleet.report);
    }
    let (file, mut posted) = (flags.open_logbook(&mut fleet.report), logged.clone());
    let telling =
        flags.telling(invocation, (network, &home), (fleet.owner(), &settings), narrowing);
    if let Some(telling) = telling.await? {
        deliver(telling, fleet, &mut posted).await;
        fleet.report.checks.extend(alerts::expiring_tokens(invocation, network));
    }
    let posted = (!posted.is_empty() || !logged.is_empty()).then_some(&posted);
    // The line is partial, so that it hides no gap from a `check` that shares the file.
    let entry = Entry { is_partial: true, owner: &owner, posted };
    alerts::write_logbook(file, &entry, &mut fleet.report);
    Ok(())
}

async fn deliver(telling: Telling<'_>, fleet: &mut FleetReport, posted: &mut Posted) {
    let Telling { channels, write_scope, obstacle } = telling;
    let is_private = match channels.issues.as_ref().map(|issues| &issues.api) {
        Some(Ok(api)) => api.repository().await.is_ok_and(|home| home.private == Some(true)),
        _ => false,
    };
    fleet.report.checks.extend(obstacle);
    let seen = Fleet {
        report: &fleet.report,
        sightings: &fleet.scope.repositories,
        audience: if is_private { Audience::Insiders } else { fleet.public_audience() },
        has_no_report: fleet.scope.has_no_report,
    };
    let alarms = Alarms::of_fleet(&seen, &channels.settings.assignees, write_scope);
    channels.deliver(alarms, async |_| false, posted, &mut fleet.report).await;
}

/// The JSON has the `fleet` field that `--merge` needs.
fn outcome(invocation: &Invocation, fleet: &FleetReport) -> Outcome {
    let shown = match invocation.flags.format {
        Format::Json => render::json::pretty(fleet),
        Format::Github => {
            // An annotation would be attached to this repository's file of the same name.
            let mut report = fleet.report.clone();
            report.checks.iter_mut().for_each(|check| check.file = None);
            render::render(&report, Format::Github, invocation.detail())
        }
        Format::Sarif => {
            render::render(&invocation.for_sarif(&fleet.report), Format::Sarif, invocation.detail())
        }
        format => render::render(&fleet.report, format, invocation.detail()),
    };
    Outcome::printing(shown).with_report(invocation, &fleet.report, fleet)
}
