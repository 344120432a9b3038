//! Where delivery stopped.

use serde_json::json;

use super::fixtures::*;
use crate::support::*;

#[test]
fn the_last_run_says_where_delivery_stopped() {
    let cases = [
        (None, "never-started", "no scheduled run has ended"),
        (
            Some(("success", Job::new("sync").step("Fetch", "skipped"))),
            "skipped",
            "the step `Fetch` was skipped",
        ),
        (
            Some(("failure", Job::new("sync").conclusion("failure").step("Fetch", "failure"))),
            "failed",
            "failed at the step `Fetch`",
        ),
        (
            Some(("success", Job::new("sync"))),
            "ran-idle",
            "1 scheduled run was green and changed nothing",
        ),
    ];
    for (run, stopped, words) in cases {
        let (repo, github) = synced(SYNC, 9);
        if let Some((conclusion, job)) = run {
            github.repo().run("sync.yml", tick(0)).conclusion(conclusion).job(job);
        }
        freshdog(&repo, "")
            .github(&github)
            .json()
            .exits(1)
            .says(words)
            .job("sync")
            .has("stopped", stopped);
    }
}

#[test]
fn green_runs_are_counted_across_pages() {
    let (repo, github) = synced(SYNC, 250);
    for day in 0..250 {
        github.repo().run("sync.yml", tick(day)).conclusion(if day % 10 == 5 {
            "failure"
        } else {
            "success"
        });
    }
    freshdog(&repo, "")
        .github(&github)
        .json()
        .job("sync")
        .has("green_runs_since_change", 225)
        .says("25 more");
}

#[test]
fn work_that_waits_in_a_pull_request_is_named_with_its_link() {
    let (repo, github) = synced(SYNC, 9);
    github.repo().run("sync.yml", tick(0));
    github.repo().open_pull("bot/data", &["data.json"], days_ago(8));
    github.repo().open_pull("bot/other", &["other.json"], days_ago(1));
    github.repo().open_pull("bot/data", &["data.json"], days_ago(1)).in_fork();
    let outcome = freshdog(&repo, "").github(&github).json();
    let job = outcome
        .exits(1)
        .job("sync")
        .has("stopped", "pull-request-waiting")
        .says("produced, but waiting in pull request 1");
    assert!(job["link"].as_str().unwrap().ends_with("/pull/1"), "{outcome}");
}

#[test]
fn a_fresh_repository_behind_a_stale_site_was_not_deployed() {
    let ((repo, github), web) = (synced(SYNC, 0), Web::new());
    let url = web.serve("/data.json", Reply::ok("{}").last_modified(days_ago(9)));
    repo.manifest(&SYNC_JOB.replace("'data.json'", &format!("'data.json', '{url}'")));
    freshdog(&repo, "").github(&github).json().exits(1).job("sync").has("stopped", "not-deployed");
}

#[test]
fn a_static_warning_becomes_a_cause_once_the_output_is_stale() {
    let workflow = SYNC.replace("> data.json", "| tee data.json").replace("17 6", "0 6");
    for (days, causes) in [(0, json!([])), (9, json!(["swallowed-error"]))] {
        let (repo, github) = synced(&workflow, days);
        github.repo().run("sync.yml", tick(0));
        freshdog(&repo, "").github(&github).json().job("sync").has("causes", causes);
    }
}

#[test]
fn a_step_that_looks_optional_is_reported_only_as_the_cause_of_a_stale_output() {
    let workflow = SYNC.replace("> data.json", "> data.json; python extra.py || true");
    for (days, causes) in [(0, json!([])), (9, json!(["swallowed-error"]))] {
        let (repo, github) = synced(&workflow, days);
        github.repo().run("sync.yml", tick(0));
        let outcome = freshdog(&repo, "").github(&github).json();
        outcome.job("sync").has("causes", causes);
        assert_eq!(outcome.to_string().contains("extra.py` fails"), days > 0, "{outcome}");
    }
}

#[test]
fn a_failing_fork_is_pointed_to_its_parent() {
    let (repo, github) = synced(SYNC, 9);
    github.repo().parent = Some("upstream/site".to_owned());
    freshdog(&repo, "").github(&github).run().says("--repo upstream/site");
}

#[test]
fn a_site_that_did_not_follow_its_source_says_where_the_chain_broke() {
    let ((repo, github), web) = (synced(SYNC, 5), Web::new());
    let url = web.serve("/data.json", Reply::ok("{}").last_modified(days_ago(9)));
    repo.manifest(
        &SYNC_JOB.replace("'data.json'", &format!("{{ url = '{url}', follows = 'data.json' }}")),
    );
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(1)
        .job("sync")
        .says("not deployed: data.json has changed");
}
