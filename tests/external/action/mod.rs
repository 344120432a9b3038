//! The Action under `act`, with GitHub and its releases on loopback.

mod act;
mod alarm;
mod binary;
mod uses;

use crate::support::*;

const MANIFEST: &str = r#"
[[job]]
name = "scout"
workflow = "scout.yml"
outputs = ["data.json"]
"#;

const WORKFLOW: &str = r#"
on:
  schedule:
    - cron: "17 6 * * 1"
permissions:
  contents: write
jobs:
  scout:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: ./scout > data.json && git commit -am Update && git push
        env:
          API_KEY: ${{ secrets.API_KEY }}
"#;

/// A weekly job that was green this morning, and last changed its output this many days ago.
fn site(age_in_days: i64) -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(MANIFEST).workflow("scout.yml", WORKFLOW).commit(days_ago(45));
    repo.write("data.json", "[1]").commit(hours_ago(24 * age_in_days + 8));
    repo.write("README.md", "A later commit").commit(hours_ago(1));
    let github = GitHub::hosting(&repo);
    github.repo().run("scout.yml", hours_ago(8) - chrono::TimeDelta::minutes(5));
    (repo, github)
}
