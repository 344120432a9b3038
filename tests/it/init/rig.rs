//! Long histories, written in one go, and what `init` makes of them.

use std::io::Write;
use std::process::Stdio;

use chrono::TimeDelta;

use crate::support::*;

pub const DAILY: &str = "17 6 * * *";
pub const BOT: &str = "github-actions[bot]";
pub const COMMIT_ALL: &str = "./scrape && git add -A && git commit -m 'Latest data' && git push";

pub fn scheduled(cron: &str, script: &str) -> String {
    with_steps(cron, &format!("      - run: |\n          {script}\n"))
}

pub fn with_steps(cron: &str, steps: &str) -> String {
    format!(
        "on:\n  schedule:\n    - cron: '{cron}'\npermissions:\n  contents: write\njobs:\n  work:\n    \
         runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n{steps}"
    )
}

/// Ten minutes after the daily tick, this many days before [`NOW`].
pub fn tick(days: i64) -> Time {
    time("2026-08-17T06:27:00Z") - TimeDelta::days(days)
}

/// Commits in the order of their times. Each gives its files a new content.
#[derive(Default)]
pub struct Past(Vec<(Time, String)>);

impl Past {
    /// Starts with a commit that holds these workflows.
    pub fn with(workflows: &[(&str, &str)]) -> Past {
        let files =
            workflows.iter().map(|(name, text)| file(&format!(".github/workflows/{name}"), text));
        let mut past = Past::default();
        past.raw("main", "Ada", "Begin", tick(3000), &files.collect::<String>());
        past
    }

    pub fn daily() -> Past {
        Past::with(&[("scrape.yml", &scheduled(DAILY, COMMIT_ALL))])
    }

    /// A commit by the job after the tick of each of these days.
    pub fn job(&mut self, days: impl IntoIterator<Item = i64>, files: &[&str]) -> &mut Past {
        days.into_iter().fold(self, |past, day| past.by(BOT, "Latest data", tick(day), files))
    }

    pub fn by(&mut self, author: &str, subject: &str, at: Time, files: &[&str]) -> &mut Past {
        self.on("main", author, subject, at, files)
    }

    pub fn on(
        &mut self,
        branch: &str,
        author: &str,
        subject: &str,
        at: Time,
        files: &[&str],
    ) -> &mut Past {
        let changes: String =
            files.iter().map(|path| file(path, &format!("{}\n", self.0.len()))).collect();
        self.raw(branch, author, subject, at, &changes)
    }

    /// A commit by the job that gives each file this text.
    pub fn writes(&mut self, day: i64, files: &[(&str, String)]) -> &mut Past {
        let changes: String = files.iter().map(|(path, text)| file(path, text)).collect();
        self.raw("main", BOT, "Latest data", tick(day), &changes)
    }

    fn raw(
        &mut self,
        branch: &str,
        author: &str,
        subject: &str,
        at: Time,
        changes: &str,
    ) -> &mut Past {
        let (seconds, length) = (at.timestamp(), subject.len());
        let head = format!(
            "commit refs/heads/{branch}\ncommitter {author} <a@example.com> {seconds} +0000"
        );
        self.0.push((at, format!("{head}\ndata {length}\n{subject}\n{changes}")));
        self
    }

    pub fn repo(&mut self) -> Repo {
        self.0.sort_by_key(|(at, _)| *at);
        let repo = Repo::new();
        let mut git =
            repo.command().args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
        let stream: String = self.0.iter().map(|(_, commit)| commit.as_str()).collect();
        git.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
        assert!(git.wait().unwrap().success());
        repo.git(&["reset", "-q", "--hard"]);
        repo
    }
}

fn file(path: &str, content: &str) -> String {
    format!("M 100644 inline {path}\ndata {}\n{content}\n", content.len())
}

/// Each output of a job as `TARGET key=value…`, sorted, and without `format`.
#[track_caller]
pub fn outputs_in(manifest: &str, job: &str) -> Vec<String> {
    let manifest: toml::Table = manifest.parse().unwrap();
    let jobs = manifest["job"].as_array().unwrap();
    let job = jobs.iter().find(|known| known["name"].as_str() == Some(job)).unwrap();
    let plain = |value: &toml::Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let describe = |output: &toml::Value| match output.as_table() {
        None => plain(output),
        Some(table) => {
            let keys = table
                .iter()
                .filter(|(key, _)| *key != "format")
                .map(|(key, value)| format!("{key}={}", plain(value)));
            keys.collect::<Vec<_>>().join(" ").trim_start_matches("path=").to_owned()
        }
    };
    let listed = job.get("outputs").and_then(toml::Value::as_array);
    let mut outputs: Vec<String> = listed.into_iter().flatten().map(describe).collect();
    outputs.sort();
    outputs
}

#[track_caller]
pub fn drafted(repo: &Repo, job: &str) -> Vec<String> {
    outputs_in(&freshdog(repo, "init --stdout").run().exits(0).stdout, job)
}
