//! `freshdog fleet`, against the fakes of GitHub's REST and GraphQL APIs.

mod faults;
mod graph;
mod issue;
mod paths;
mod privacy;
mod recovery;
mod sample;
mod shards;
mod simulation;
mod sources;
mod sweep;

use crate::support::*;
use graph::Graph;

/// A GitHub whose first repository, `ops/home`, is the one that the fleet is run from.
struct Fleet {
    github: GitHub,
    graph: Graph,
    folder: Repo,
}

impl Fleet {
    fn new() -> Fleet {
        let (github, home) = (GitHub::new(), Repo::new());
        github.host("ops/home", home.write("README.md", "Ours").commit(days_ago(1)));
        Fleet { graph: Graph::serve(&github), github, folder: Repo::plain_folder() }
    }

    /// With `count` healthy repositories, `acme/r0` and on.
    fn of(count: usize) -> Fleet {
        let (fleet, repo) = (Fleet::new(), sample::repository(Some(sample::MANIFEST), 1));
        (0..count).for_each(|number| fleet.host(&format!("acme/r{number}"), &repo));
        fleet
    }

    fn host(&self, name: &str, repo: &Repo) {
        sample::host(&self.github, name, repo);
    }

    fn host_stale(&self, name: &str) {
        self.host(name, &sample::repository(Some(sample::MANIFEST), 20));
    }

    fn run(&self, arguments: &str) -> Freshdog {
        let run = freshdog(&self.folder, &format!("fleet {arguments}"));
        run.github(&self.github).token(Token::Settings)
    }

    fn queries(&self) -> usize {
        self.github.requests("POST", "/graphql").len()
    }

    fn reads(&self) -> usize {
        self.github.requests("GET", "").len()
    }
}

/// The repositories that have a check with this status, each once.
fn repos_with(outcome: &Outcome, status: &str) -> Vec<String> {
    let checks = outcome.json["checks"].as_array().unwrap().iter();
    let repos = checks.filter(|it| it["status"] == status).filter_map(|it| it["repo"].as_str());
    let repos: std::collections::BTreeSet<&str> = repos.collect();
    repos.into_iter().map(str::to_owned).collect()
}
