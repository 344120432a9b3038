//! This repository's own workflows, Action and manifest.

use crate::support::*;
use crate::tools::{copy_from_project, finish, in_project, tool};

#[test]
#[ignore = "needs .ci/install-tools"]
fn actionlint_accepts_our_workflows() {
    finish(tool("actionlint").arg("-verbose")).exits(0).says("Found 0 errors");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn zizmor_accepts_our_workflows_and_action() {
    let cache = Repo::plain_folder();
    let arguments = ["--offline", "--strict-collection", ".github/workflows", "action.yml"];
    finish(tool("zizmor").env("HOME", cache.path()).args(arguments)).exits(0).says("No findings");
}

/// With `uses: ./`, actionlint also holds the examples' inputs against `action.yml`.
#[test]
#[ignore = "needs .ci/install-tools"]
fn actionlint_accepts_the_workflows_in_the_manual() {
    let repo = Repo::new();
    copy_from_project(&["action.yml", "docs/action.md"], &repo);
    let manual = repo.read("docs/action.md").replace("OWNER/freshdog@COMMIT", "./");
    for (index, block) in manual.split("```yaml\nname:").skip(1).enumerate() {
        let example = block.split("```").next().unwrap();
        repo.workflow(&format!("{index}.yml"), &format!("name:{example}"));
    }
    let linted = finish(tool("actionlint").arg("-verbose").current_dir(repo.path()));
    linted.exits(0).says("Found 0 errors in 2 files");
}

#[test]
fn our_workflows_pass_a_strict_audit() {
    freshdog(&in_project(""), "audit --strict .github/workflows").run().exits(0);
}

#[test]
fn our_manifest_notices_when_our_scheduled_job_stops() {
    let repo = Repo::new();
    copy_from_project(&[".github", "action.yml", "watchdog.toml"], &repo);
    repo.write(".github/outdated-crates.md", "None.").commit("2026-08-11T05:30:00Z");
    let github = GitHub::hosting(&repo);
    github.repo().run("dependency-updates.yml", "2026-08-11T05:25:00Z");
    let clone = repo.shallow_clone();

    freshdog(&clone, "check --strict").github(&github).json().exits(0).lacks("coverage");

    github.repo().run("dependency-updates.yml", "2026-08-18T05:25:00Z");
    let late = freshdog(&clone, "check").github(&github).now("2026-08-22").json();
    late.exits(1).check("output-age", ".github/outdated-crates.md").is("stale");
}

#[test]
fn our_manifest_waits_for_the_first_run_however_late_the_project_is_published() {
    let repo = Repo::new();
    copy_from_project(&[".github", "action.yml", "watchdog.toml"], &repo);
    _ = std::fs::remove_file(repo.path().join(".github/outdated-crates.md"));
    repo.commit(days_ago(90));
    let github = GitHub::hosting(&repo);
    github.repo().workflow("dependency-updates.yml").created_at = hours_ago(2);
    let checked = freshdog(&repo.shallow_clone(), "check").github(&github).json();
    checked.check("output-age", ".github/outdated-crates.md").is("pending");
    assert_ne!(checked.code, 1, "{checked}");
}
