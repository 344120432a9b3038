//! The job that was green for six weeks.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::*;

const SCOUT: &str = include_str!("../../../examples/green-but-stale/.github/workflows/scout.yml");
const MANIFEST: &str =
    "[[job]]\nname = 'scout'\nworkflow = 'scout.yml'\noutputs = ['content/compass.json']\n";
const NOT_SET: &str = "secrets.SCOUT_SECRET=false";

fn steps() -> Job {
    Job::new("scout").step("Scout", "success").step("Propose", "success")
}

fn story() -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(MANIFEST).workflow("scout.yml", SCOUT).commit(days_ago(90));
    repo.write("content/compass.json", "{}").commit("2026-07-06T14:20:00Z");
    repo.write("README.md", "busy").commit_by("octocat", days_ago(1));
    let github = GitHub::hosting(&repo);
    for week in 0..6 {
        github
            .repo()
            .run("scout.yml", time("2026-07-06T14:17:00Z") + TimeDelta::weeks(week))
            .job(steps());
    }
    (repo, github)
}

#[test]
fn a_token_that_reads_settings_names_all_three_causes() {
    let (repo, github) = story();
    let outcome = freshdog(&repo.shallow_clone(), "check --issues on")
        .github(&github)
        .settings_token()
        .json();
    outcome.exits(1).verdict("failing");
    outcome
        .check("output-age", "content/compass.json")
        .is("stale")
        .says("42 days old")
        .has("deadline", "2026-07-16T14:17:00Z");
    outcome.job("scout").has("green_runs_since_change", 5).has("stopped", "ran-idle");
    outcome.job("scout").has("causes", json!(["secret", "silent-skip", "pr-setting"]));
    outcome.check("secret", "SCOUT_SECRET").is("broken").via("api");
    outcome.rule("silent-skip").is("broken").has("line", 17);
    let issue = github.only_issue();
    for part in [
        "42 days old",
        "5 scheduled runs were green",
        "SCOUT_SECRET is not set",
        "scout.yml:17",
        "may not open pull requests",
    ] {
        assert!(issue.body.contains(part), "{part} in {}", issue.body);
    }
}

#[test]
fn the_text_report_tells_it_as_one_story() {
    let (repo, github) = story();
    let outcome = freshdog(&repo.shallow_clone(), "").github(&github).settings_token().run();
    let without_links: Vec<&str> =
        outcome.stdout.lines().filter(|line| !line.contains("/actions/runs/")).collect();
    insta::assert_snapshot!(without_links.join("\n"));
}

#[test]
fn the_default_token_names_two_causes_and_calls_the_third_unverifiable() {
    let (repo, github) = story();
    let outcome = freshdog(&repo.shallow_clone(), "check --issues on")
        .github(&github)
        .present(NOT_SET)
        .json();
    outcome.exits(1).job("scout").has("causes", json!(["secret", "silent-skip"]));
    outcome.rule("secret").is("broken").via("presence");
    outcome.rule("pr-setting").is("unverifiable").says("FRESHDOG_SETTINGS_TOKEN");
    assert_eq!(github.only_issue().title, "freshdog: scout is failing");
}

#[test]
fn a_second_run_is_silent_and_the_repair_closes_the_issue() {
    let (repo, github) = story();
    let check = |present: &str| {
        freshdog(&repo.shallow_clone(), "check --issues on").github(&github).present(present).json()
    };
    check(NOT_SET).exits(1);
    github.forget_requests();
    check(NOT_SET).exits(1);
    assert!(github.writes().is_empty(), "{:?}", github.writes());

    repo.workflow("scout.yml", &SCOUT.replace("exit 0", "exit 1"))
        .commit_by("octocat", hours_ago(2));
    github.repo().run("scout.yml", "2026-08-17T14:17:00Z").job(steps());
    github
        .repo()
        .open_pull("scout/update", &["content/compass.json"], "2026-08-17T14:20:00Z")
        .merged("2026-08-17T14:59:00Z");
    repo.write("content/compass.json", "{\"new\": 1}").commit("2026-08-17T14:59:00Z");
    check("secrets.SCOUT_SECRET=true").exits(0).rule("pr-setting").is("ok").via("last-run");
    assert_eq!(github.only_issue().state_reason.as_deref(), Some("completed"));
}

#[test]
fn the_guard_fails_a_job_that_declares_no_output() {
    let (repo, github) = story();
    repo.manifest("[[job]]\nname = 'scout'\nworkflow = 'scout.yml'\n").commit(hours_ago(1));
    let outcome = freshdog(&repo, "check").github(&github).json();
    outcome.exits(1).rule("silent-skip").is("broken");
    outcome.rule("secret").is("unverifiable");
}

#[test]
fn the_guard_is_a_warning_while_the_secret_is_known_to_be_set() {
    let (repo, github) = story();
    let outcome =
        freshdog(&repo, "check").github(&github).present("secrets.SCOUT_SECRET=true").json();
    outcome.rule("silent-skip").is("warning").has("cause", false);
}

#[test]
fn the_example_needs_neither_git_nor_network() {
    let copy = Repo::plain_folder();
    for file in ["watchdog.toml", "content/compass.json", ".github/workflows/scout.yml"] {
        copy.write(file, std::fs::read(format!("examples/green-but-stale/{file}")).unwrap());
    }
    let unpacked = freshdog(&copy, "check").run().stdout;
    let committed_later = Repo::new();
    for file in ["watchdog.toml", "content/compass.json", ".github/workflows/scout.yml"] {
        committed_later.write(file, copy.read(file));
    }
    assert_eq!(freshdog(committed_later.commit(days_ago(-100)), "check").run().stdout, unpacked);
    freshdog(&copy, "check").run().exits(1).says("42 days old").says("scout.yml:17 exits 0");
}
