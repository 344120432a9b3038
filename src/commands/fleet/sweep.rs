//! Finds a fleet's repositories, and examines a bounded number at a time.

use std::collections::{BTreeMap, HashSet};

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;

use super::report::FleetReport;
use super::repository::{Basis, Connections, Settings, examine};
use super::scope::{FleetTarget, Scope, Shard};
use crate::evidence::batch::owner;
use crate::github::RepoName;
use crate::model::{Check, Part, Rule, Unknown};

/// Enough repositories to fill the batches. For finished ones, only the findings stay in memory.
const AT_A_TIME: usize = 100;

/// `start_progress` is given the number of repositories.
pub async fn sweep(
    connections: &Connections,
    settings: &Settings,
    scope: Scope,
    start_progress: impl FnOnce(u64) -> ProgressBar,
) -> FleetReport {
    let mut fleet = FleetReport::new(settings.now, scope, settings.strict);
    let names = list(connections, settings, &mut fleet).await;
    let progress = start_progress(names.len() as u64);
    let examined = stream::iter(names).map(|name| examine(connections, settings, name));
    let mut examined = examined.buffer_unordered(AT_A_TIME);
    let gather = async {
        let mut seen = HashSet::new();
        while let Some(member) = examined.next().await {
            progress.inc(1);
            // A renamed repository may have been asked for by both of its names.
            if !seen.insert(member.name.to_lowercase()) {
                continue;
            }
            let scope = &mut fleet.scope;
            *match member.basis {
                Basis::Manifest => &mut scope.with_manifest,
                Basis::Inferred => &mut scope.inferred,
                Basis::NoJobs => &mut scope.without_jobs,
                Basis::Unreadable => &mut scope.unreadable,
            } += 1;
            scope.repositories.insert(member.name.clone(), member.sighting);
            match member.is_public {
                Some(true) => _ = scope.public.insert(member.name),
                // It may have turned private since it was listed.
                Some(false) => _ = scope.public.remove(&member.name),
                None => {}
            }
            fleet.absorb(member.report);
        }
    };
    let is_busy = || connections.rest.is_busy() || connections.settings.is_busy();
    connections.batcher.serve(gather, is_busy).await;
    fleet.report.notes.extend(left_out(&settings.parts));
    if settings.parts.contains(&Part::Runs) {
        let note =
            "logs were read only where something is wrong; `check` also reads those of green runs";
        fleet.report.notes.push(note.to_owned());
    }
    fleet.finish()
}

/// The report of a run that cannot reach GitHub at all.
pub fn unswept(settings: &Settings, scope: Scope, why: &Unknown) -> FleetReport {
    let mut fleet = FleetReport::new(settings.now, scope, settings.strict);
    fleet.report.checks.push(why.check(Rule::Coverage, "fleet", "anything of the fleet"));
    fleet.finish()
}

/// A repository that is named is examined even if it is archived or a fork.
async fn list(
    connections: &Connections,
    settings: &Settings,
    fleet: &mut FleetReport,
) -> Vec<RepoName> {
    let FleetReport { report, scope } = fleet;
    let shard = scope.shard.unwrap_or(Shard::WHOLE);
    let mut names: BTreeMap<String, RepoName> = BTreeMap::new();
    for target in &scope.targets {
        if let FleetTarget::Repository(name) = target {
            names.extend(shard.holds(name).then(|| (name.to_string(), name.clone())));
        }
    }
    for target in &scope.targets {
        let FleetTarget::Owner(login) = target else { continue };
        let owned = owner::repositories(&connections.batcher.graph, login).await;
        let none = || {
            Unknown::because("this token sees none")
                .fix("use a personal or App token that may read them")
        };
        let gap = owned.gap.or_else(|| owned.repositories.is_empty().then(none));
        report.checks.extend(gap.map(|gap| unlisted(login, &gap)));
        for listed in owned.repositories.into_iter().filter(|listed| shard.holds(&listed.name)) {
            let key = listed.name.as_str().to_lowercase();
            scope.public.extend(listed.is_public.then(|| listed.name.to_string()));
            let is_named = names.contains_key(&key);
            if listed.is_archived && !settings.with_archived && !is_named {
                scope.skipped_archived += 1;
            } else if listed.is_fork && !settings.with_forks && !is_named {
                scope.skipped_forks += 1;
            } else {
                names.insert(key, listed.name);
            }
        }
    }
    names.into_values().collect()
}

fn unlisted(owner: &str, why: &Unknown) -> Check {
    why.check(Rule::Coverage, owner, &format!("which repositories {owner} has"))
}

fn left_out(parts: &[Part]) -> Option<String> {
    let all = [
        (Part::Outputs, "outputs"),
        (Part::Workflows, "workflows"),
        (Part::Runs, "runs"),
        (Part::Secrets, "secrets"),
        (Part::Permissions, "permissions and settings"),
    ];
    let unasked = all.iter().filter(|(part, _)| !parts.contains(part));
    let unasked: Vec<&str> = unasked.map(|(_, name)| *name).collect();
    let everything = "--only outputs,workflows,runs,secrets,permissions";
    (!unasked.is_empty())
        .then(|| format!("left out: {} ({everything} asks all)", unasked.join(", ")))
}
