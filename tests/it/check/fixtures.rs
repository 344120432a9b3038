//! Repositories that several tests start from.

use chrono::TimeDelta;

use crate::support::*;

/// A daily job that commits `data.json` at 06:22.
pub const SYNC: &str = r#"
on:
  schedule:
    - cron: "17 6 * * *"
permissions:
  contents: write
jobs:
  sync:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Fetch
        run: python fetch.py > data.json
      - name: Push
        run: |
          git add data.json
          git commit -m Update
          git push
"#;

pub const SYNC_JOB: &str =
    "[[job]]\nname = 'sync'\nworkflow = 'sync.yml'\noutputs = ['data.json']\n";

pub const BY_RUNS: &str = "[[job]]\nname = 'sync'\nworkflow = 'sync.yml'\n";

pub fn sync_with_secret() -> String {
    SYNC.replace(
        "fetch.py > data.json",
        "fetch.py > data.json\n        env:\n          KEY: ${{ secrets.API_KEY }}",
    )
}

/// 06:17, so many days ago.
pub fn tick(days: i64) -> Time {
    time("2026-08-17T06:17:00Z") - TimeDelta::days(days)
}

/// A moment at which the run of that tick was under way.
pub fn during(days: i64) -> Time {
    tick(days) + TimeDelta::minutes(5)
}

/// A year-old repository whose run of `days` ago was the last to change `data.json`.
pub fn synced(workflow: &str, days: i64) -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", workflow).commit(days_ago(400));
    repo.write("data.json", "{}").commit(during(days));
    repo.write("README.md", "news").commit_by("octocat", hours_ago(1));
    let github = GitHub::hosting(&repo);
    github.repo().run("sync.yml", tick(days));
    (repo, github)
}

/// A manifest with one daily job, whose only output has these keys.
pub fn daily(keys: &str) -> String {
    format!("[[job]]\nname = 'job'\ncadence = 'daily'\n[[job.outputs]]\n{keys}\n")
}

/// A repository with [`daily`], and nothing else yet.
pub fn watching(keys: &str) -> Repo {
    let repo = Repo::new();
    repo.manifest(&daily(keys)).commit(days_ago(100));
    repo
}

/// [`watching`] on the fake GitHub, and a way to check it.
pub fn hosted(keys: &str) -> (Repo, GitHub, impl Fn() -> Outcome) {
    let repo = watching(keys);
    let github = GitHub::hosting(&repo);
    (repo.clone(), github.clone(), move || freshdog(&repo, "").github(&github).json())
}
