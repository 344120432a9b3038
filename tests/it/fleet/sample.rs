//! A healthy repository with three scheduled workflows, which can be hosted any number of times.

use crate::support::github::Hosted;
use crate::support::{GitHub, Job, Repo, days_ago};

/// Two commit their output, a file and a folder. The third is watched by its runs.
pub const WORKFLOWS: [&str; 3] = ["scout.yml", "prices.yml", "sweep.yml"];

pub const MANIFEST: &str = r#"
[[job]]
name = "scout"
workflow = "scout.yml"
outputs = ["data/scout.json"]

[[job]]
name = "prices"
workflow = "prices.yml"
outputs = ["prices"]

[[job]]
name = "sweep"
workflow = "sweep.yml"
"#;

/// Runs `./NAME.py` every day at 14:55, and commits `output` if there is one.
pub fn workflow(name: &str, output: Option<&str>) -> String {
    let save = output.map(|output| {
        format!(
            "      - name: Save\n        run: |\n          git add {output}\n          \
             git commit -m Update\n          git push\n"
        )
    });
    format!(
        "on:
  schedule:
    - cron: \"55 14 * * *\"
permissions:
  contents: write
jobs:
  {name}:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Work
        run: ./{name}.py
{}",
        save.unwrap_or_default()
    )
}

/// Its outputs last changed `age` days ago.
pub fn repository(manifest: Option<&str>, age: i64) -> Repo {
    let repo = Repo::new();
    repo.workflow("scout.yml", &workflow("scout", Some("data/scout.json")));
    repo.workflow("prices.yml", &workflow("prices", Some("prices/")));
    repo.workflow("sweep.yml", &workflow("sweep", None));
    manifest.iter().for_each(|manifest| _ = repo.manifest(manifest));
    repo.write("data/scout.json", "[1]").write("prices/2026/old.csv", "1").commit(days_ago(45));
    repo.write("data/scout.json", "[2]").write("prices/2026/new.csv", "2").commit(days_ago(age));
    repo
}

/// With a green run of each workflow on each of the last 40 days.
pub fn host(github: &GitHub, name: &str, repo: &Repo) {
    let mut hosted = github.host(name, repo);
    WORKFLOWS.iter().for_each(|file| run_daily(&mut hosted, file));
}

pub fn run_daily(hosted: &mut Hosted, file: &str) {
    let name = file.trim_end_matches(".yml");
    let job = Job::new(name).script("Work", &format!("./{name}.py"), &[("KEY", "***")]);
    let job = job.prints(&"fetched an item\n".repeat(20)).step("Save", "success");
    for day in (1..=40).rev() {
        hosted.run(file, days_ago(day) - chrono::TimeDelta::minutes(5)).job(job.clone());
    }
}
