//! The alarm always arrives, once.

mod calm;
mod faults;
mod first_format;
mod hostile_text;
mod life_cycle;
mod once;
mod simulation;
mod webhook;
mod who_may_tell;

use crate::support::*;

/// Daily jobs, each with one output named after it, last changed nine days ago.
fn stale_jobs(names: &[&str], more: &str) -> (Repo, GitHub) {
    let repo = Repo::new();
    for name in names {
        repo.write(&format!("{name}.txt"), "old");
    }
    repo.manifest(&(manifest_of(names) + more)).commit(days_ago(9));
    let github = GitHub::hosting(&repo);
    (repo, github)
}

fn manifest_of(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| {
            format!("[[job]]\nname = '{name}'\ncadence = 'daily'\noutputs = ['{name}.txt']\n")
        })
        .collect()
}

fn alerting(repo: &Repo, github: &GitHub) -> Freshdog {
    freshdog(repo, "--issues on").github(github)
}

fn titles(github: &GitHub) -> Vec<String> {
    github.open_issues().into_iter().map(|issue| issue.title).collect()
}
