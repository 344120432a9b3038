//! `workflow-state`, `workflow-runs` and `coverage`.

use super::fixtures::*;
use crate::support::*;

/// The output is allowed to be old, so that only the runs are in question.
fn patient(days: i64) -> (Repo, GitHub) {
    let (repo, github) = synced(SYNC, days);
    repo.manifest(&format!("{SYNC_JOB}tolerance = '60d'"));
    (repo, github)
}

#[test]
fn a_disabled_workflow_is_broken() {
    let (repo, github) = synced(SYNC, 0);
    for state in ["disabled_inactivity", "disabled_manually", "disabled_fork", "deleted"] {
        github.repo().workflow("sync.yml").state(state);
        freshdog(&repo, "")
            .github(&github)
            .json()
            .exits(1)
            .rule("workflow-state")
            .is("broken")
            .says("gh workflow enable sync.yml");
    }
}

#[test]
fn a_workflow_without_a_schedule_or_that_does_not_parse_is_broken() {
    for (workflow, cause) in [("on: push\njobs: {}", "has no schedule"), ("on: [", "invalid")] {
        let (repo, github) = synced(workflow, 0);
        freshdog(&repo, "").github(&github).json().exits(1).rule("workflow-state").says(cause);
    }
}

#[test]
fn a_public_repository_is_warned_from_its_fiftieth_idle_day() {
    let (repo, github) = synced(SYNC, 0);
    for (idle, private, status) in [(49, false, "ok"), (50, false, "warning"), (50, true, "ok")] {
        github.repo().pushed_at = Some(days_ago(idle));
        github.repo().private = private;
        freshdog(&repo, "").github(&github).json().exits(0).rule("workflow-state").is(status);
    }
}

#[test]
fn only_success_is_health() {
    let endings = [
        ("failure", "failed"),
        ("cancelled", "cancelled"),
        ("timed_out", "timed out"),
        ("startup_failure", "startup"),
        ("action_required", "approves"),
        ("skipped", "skipped"),
    ];
    for (conclusion, words) in endings {
        for (last_success, status) in [(1, "warning"), (3, "broken")] {
            let (repo, github) = patient(last_success);
            github.repo().run("sync.yml", tick(0)).conclusion(conclusion);
            freshdog(&repo, "").github(&github).json().rule("workflow-runs").is(status).says(words);
        }
    }
}

#[test]
fn runs_of_other_events_do_not_answer_for_the_schedule() {
    let (repo, github) = patient(5);
    github.repo().run("sync.yml", hours_ago(2)).event("push");
    github.repo().run("sync.yml", hours_ago(2)).event("workflow_dispatch");
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(1)
        .rule("workflow-runs")
        .says("has started since 2026-08-12");
}

#[test]
fn a_manual_run_that_delivered_makes_a_broken_schedule_a_warning() {
    let (repo, github) = synced(SYNC, 5);
    github.repo().run("sync.yml", tick(0)).event("workflow_dispatch");
    repo.write("data.json", "[]").commit(during(0));
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(0)
        .rule("workflow-runs")
        .is("warning")
        .says("manual run");
}

#[test]
fn a_filtered_list_is_confirmed_before_it_raises_an_alarm() {
    let (repo, github) = patient(20);
    github.repo().run("sync.yml", tick(0));
    for _ in 0..150 {
        github.repo().run("sync.yml", hours_ago(1)).event("push");
    }
    github.repo().filtered_runs_end_at = Some(days_ago(15));
    freshdog(&repo, "").github(&github).json().exits(0).check("workflow-runs", "sync.yml").is("ok");
}

#[test]
fn where_retention_has_erased_the_runs_a_fresh_output_answers() {
    let (repo, github) = synced(&SYNC.replace("17 6 * * *", "17 6 1 1 *"), 228);
    github.repo().runs.clear();
    freshdog(&repo, "").github(&github).json().exits(0).rule("workflow-runs").is("ok");
    repo.manifest(BY_RUNS);
    freshdog(&repo, "").github(&github).json().exits(3).rule("output-age").says("no longer keeps");
}

#[test]
fn a_job_without_outputs_needs_a_run_that_skipped_none_of_its_work() {
    let steps = |fetch: &str| Job::new("sync").step("Fetch", fetch).step("Push", "success");
    for idle in [Job::new("sync").conclusion("skipped"), steps("skipped")] {
        let (repo, github) = synced(SYNC, 9);
        repo.manifest(BY_RUNS);
        for day in 1..9 {
            github.repo().run("sync.yml", tick(day)).job(idle.clone());
        }
        let outcome = freshdog(&repo, "").github(&github).json();
        outcome.exits(1).rule("output-age").is("stale").says("9 days ago");
        outcome.job("sync").has("stopped", "skipped");
        github.repo().run("sync.yml", tick(0)).job(steps("success"));
        freshdog(&repo, "").github(&github).run().exits(0);
        github.on("GET", "/jobs").status(500);
        freshdog(&repo, "").github(&github).run().exits(3);
    }
}

#[test]
fn freshdogs_own_alarm_does_not_count_against_the_workflow_that_runs_it() {
    let workflow = format!("{SYNC}      - name: Watch\n        run: freshdog check\n");
    for (failed, code) in [("Watch", 0), ("Fetch", 1)] {
        let (repo, github) = synced(&workflow, 0);
        github.repo().runs[0]
            .conclusion("failure")
            .job(Job::new("sync").conclusion("failure").step(failed, "failure"));
        freshdog(&repo, "").github(&github).run().exits(code);
    }
}

#[test]
fn a_scheduled_workflow_that_nothing_names_is_a_warning() {
    let (repo, github) = synced(SYNC, 0);
    repo.workflow("other.yml", SYNC).workflow("ci.yml", "on: push\njobs: {}");
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(0)
        .rule("coverage")
        .has("subject", "other.yml");
    freshdog(&repo, "--strict").github(&github).run().exits(1).says("--strict");
    repo.manifest(&format!("{SYNC_JOB}[[ignore]]\nworkflow = 'other.yml'\nreason = 'moved'"));
    freshdog(&repo, "--strict").github(&github).json().exits(0).lacks("coverage");
}

#[test]
fn top_of_hour_is_a_warning_that_even_strict_lets_pass() {
    let (repo, github) = synced(&SYNC.replace("17 6", "0 6"), 0);
    freshdog(&repo, "--strict").github(&github).json().exits(0).rule("top-of-hour").is("warning");
}

#[test]
fn no_runs_at_all_beside_a_fresh_output_may_be_a_short_retention() {
    let (repo, github) = synced(&SYNC.replace("17 6 * * *", "17 6 1 * *"), 16);
    github.repo().runs.clear();
    let check = || freshdog(&repo, "").github(&github);
    check().json().exits(0).rule("workflow-runs").is("warning").says("GITHUB_RETENTION_DAYS");
    check().env("GITHUB_RETENTION_DAYS", "14").json().exits(0);
}
