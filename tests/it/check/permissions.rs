//! The rungs of evidence for token scopes, the pull-request setting and branch rules.

use super::fixtures::*;
use crate::support::*;

fn without_block() -> String {
    SYNC.replace("permissions:\n  contents: write\n", "")
}

fn proposing(step: &str) -> String {
    let start = SYNC
        .split("      - name: Push")
        .next()
        .unwrap()
        .replace("contents: write", "contents: write\n  pull-requests: write");
    format!("{start}      - name: Propose\n        {step}\n")
}

fn failed_at(step: &str) -> Job {
    Job::new("sync").conclusion("failure").step(step, "failure")
}

#[test]
fn a_block_decides_alone() {
    let (repo, _) = synced(&SYNC.replace("contents: write", "contents: read"), 0);
    freshdog(&repo, "")
        .json()
        .exits(1)
        .check("permission", "contents")
        .is("broken")
        .via("workflow");
    repo.workflow("sync.yml", SYNC)
        .manifest(&format!("{SYNC_JOB}permissions = {{ issues = 'write' }}"));
    let outcome = freshdog(&repo, "").json();
    outcome.check("permission", "contents").is("ok");
    outcome.check("permission", "issues").is("broken");
}

#[test]
fn without_a_block_the_setting_decides() {
    let (repo, github) = synced(&without_block(), 0);
    for (default, status) in [("read", "broken"), ("write", "ok")] {
        github.repo().default_permissions = default;
        freshdog(&repo, "")
            .github(&github)
            .settings_token()
            .json()
            .rule("permission")
            .is(status)
            .via("api");
    }
}

#[test]
fn a_step_that_cannot_swallow_a_refusal_vouches_by_succeeding() {
    for (push, status) in [("git push", "ok"), ("git push || true", "unverifiable")] {
        let (repo, github) = synced(&without_block().replace("git push", push), 9);
        github.repo().run("sync.yml", tick(0)).job(Job::new("sync").step("Push", "success"));
        freshdog(&repo, "").github(&github).json().rule("permission").is(status);
    }
}

#[test]
fn a_later_refusal_in_a_log_proves_the_opposite() {
    let (repo, github) = synced(&without_block(), 1);
    let log = "remote: Permission to acme/site.git denied to github-actions[bot]. PRIVATE";
    github.repo().run("sync.yml", tick(0)).conclusion("failure").job(failed_at("Push").log(log));
    let outcome = freshdog(&repo, "-vv").github(&github).json();
    outcome.exits(1).never_says("PRIVATE").rule("permission").is("broken").via("last-run");
}

#[test]
fn the_refusal_of_a_pull_request_is_found_in_an_annotation_or_a_log() {
    let refusal = "GitHub Actions is not permitted to create or approve pull requests.";
    let quoted =
        format!("##[group]Run gh pr create\ngrep '{refusal}'\n##[endgroup]\nnetwork error");
    let swallowed = "uses: peter-evans/create-pull-request@v7\n        continue-on-error: true";
    let cases = [
        (
            "uses: peter-evans/create-pull-request@v7",
            failed_at("Propose").annotation(refusal),
            "broken",
        ),
        (swallowed, Job::new("sync").step("Propose", "success").annotation(refusal), "broken"),
        (
            "run: gh pr create --fill\n        env: {GH_TOKEN: '${{ github.token }}'}",
            failed_at("Propose").log(refusal),
            "broken",
        ),
        (
            "run: gh pr create --fill\n        env: {GH_TOKEN: '${{ github.token }}'}",
            failed_at("Propose").log(&quoted),
            "unverifiable",
        ),
    ];
    for (step, job, status) in cases {
        let (repo, github) = synced(&proposing(step), 9);
        github
            .repo()
            .run("sync.yml", tick(0))
            .conclusion(&job.conclusion.clone().unwrap())
            .job(job);
        freshdog(&repo, "").github(&github).json().rule("pr-setting").is(status);
    }
}

#[test]
fn a_healthy_job_that_proposes_changes_is_green_with_the_default_token() {
    let (repo, github) = synced(&proposing("uses: peter-evans/create-pull-request@v7"), 0);
    github.repo().runs[0].job(Job::new("sync").step("Propose", "success"));
    freshdog(&repo.shallow_clone(), "")
        .github(&github)
        .json()
        .exits(0)
        .rule("pr-setting")
        .via("last-run");
}

#[test]
fn a_token_that_reads_settings_sees_that_pull_requests_are_allowed() {
    let (repo, github) = synced(&proposing("uses: peter-evans/create-pull-request@v7"), 0);
    github.repo().allow_pull_requests();
    let outcome = freshdog(&repo, "").github(&github).settings_token().json();
    outcome.exits(0).rule("pr-setting").is("ok").via("api");
}

#[test]
fn another_token_needs_neither_scope_nor_setting() {
    let step =
        "uses: peter-evans/create-pull-request@v7\n        with: {token: '${{ secrets.PAT }}'}";
    let (repo, github) = synced(&proposing(step), 0);
    freshdog(&repo, "").github(&github).json().exits(0).lacks("pr-setting");
}

#[test]
fn a_branch_rule_is_a_likely_cause_and_a_refusal_a_proven_one() {
    let (repo, github) = synced(SYNC, 9);
    github.repo().rule("main", "pull_request");
    github.repo().run("sync.yml", tick(1));
    let rule = |outcome: &Outcome, status: &str| {
        outcome.check("permission", "branch main").is(status).has("cause", true);
    };
    rule(&freshdog(&repo, "").github(&github).json(), "warning");
    let log = "remote: error: GH013: Repository rule violations found";
    github.repo().run("sync.yml", tick(0)).conclusion("failure").job(failed_at("Push").log(log));
    rule(&freshdog(&repo, "").github(&github).json(), "broken");
}
