//! Only the job's own changes are a sign of life.

use super::fixtures::*;
use crate::support::*;

/// The job ran every day for 20 days, and `author` last changed `data.json` `idle` days ago.
fn delivering(author: &str, idle: i64) -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", SYNC).commit_by("octocat", days_ago(400));
    for day in (idle..idle + 4).rev() {
        repo.write("data.json", day.to_string()).commit_by(author, during(day));
    }
    let github = GitHub::hosting(&repo);
    (0..20).rev().for_each(|day| _ = github.repo().run("sync.yml", tick(day)));
    (repo, github)
}

fn amend(repo: &Repo) {
    repo.git_as("octocat", hours_ago(1), &["commit", "--amend", "--no-edit"]);
}

#[test]
fn a_change_that_the_job_did_not_make_leaves_it_stale() {
    let edit = |author: &'static str| {
        move |repo: &Repo| _ = repo.write("data.json", "typo").commit_by(author, hours_ago(1))
    };
    let touches = [
        (&edit("octocat") as &dyn Fn(&Repo), "a change by `octocat`"),
        (&edit("dependabot[bot]"), "a change by `dependabot[bot]`"),
        (&edit("github-actions[bot]"), "a change outside the job's runs"),
        (&amend, "a rebase"),
    ];
    for (touch, what) in touches {
        let (repo, github) = delivering("github-actions[bot]", 10);
        touch(&repo);
        let without_remote = repo.shallow_clone();
        without_remote.git(&["remote", "remove", "origin"]);
        for clone in [&repo, &without_remote] {
            let outcome = freshdog(clone, "").github(&github).json();
            outcome.exits(1).rule("output-age").has("last_change", stamp(during(10))).says(what);
        }
    }
}

#[test]
fn a_job_that_commits_under_its_own_name_is_known_by_its_runs() {
    let (repo, github) = delivering("Scraper", 10);
    repo.write("data.json", "typo").commit_by("octocat", during(0));
    freshdog(&repo, "").github(&github).json().exits(1).rule("output-age").says("10 days old");
    let (repo, github) = delivering("Scraper", 0);
    freshdog(&repo, "--strict").github(&github).json().exits(0);
}

#[test]
fn anyones_change_counts_where_that_is_asked_for() {
    let (repo, github) = delivering("github-actions[bot]", 10);
    repo.write("data.json", "typo").commit_by("octocat", hours_ago(1));
    freshdog(&repo, "--only outputs").github(&github).json().exits(0);
    repo.manifest(
        &SYNC_JOB.replace("'data.json'", "{ path = 'data.json', changed_by = 'anyone' }"),
    );
    freshdog(&repo, "--strict").github(&github).json().exits(0);
    repo.manifest(&SYNC_JOB.replace("'data.json'", "{ path = 'data.json', changed_by = 'me' }"));
    freshdog(&repo, "").run().exits(2).says("use `author`");
}

#[test]
fn a_new_mode_is_no_change_for_anyone() {
    let (repo, _) = delivering("github-actions[bot]", 10);
    repo.git(&["update-index", "--chmod=+x", "data.json"]);
    repo.git_as("octocat", hours_ago(1), &["commit", "-m", "Make it executable"]);
    freshdog(&repo, "--only outputs").json().exits(1).rule("output-age").says("10 days old");
}

#[test]
fn an_output_that_always_arrives_later_is_only_a_warning() {
    let (repo, github) = synced(SYNC, 19);
    for day in (0..10).rev() {
        github.repo().run("sync.yml", tick(day));
        repo.write("data.json", day.to_string()).commit(tick(day) + chrono::TimeDelta::hours(5));
    }
    let outcome = freshdog(&repo, "").github(&github).json();
    outcome.exits(0).check("workflow-runs", "data.json").is("warning");
}

#[test]
fn a_foreign_change_with_no_history_to_compare_is_unverifiable() {
    let (repo, github) = delivering("github-actions[bot]", 10);
    repo.write("data.json", "typo").commit_by("octocat", hours_ago(1));
    let clone = repo.clone_with(&["--depth=2"]);
    clone.git(&["remote", "remove", "origin"]);
    github.on("GET", "/commits").status(500);
    freshdog(&clone, "").github(&github).json().exits(3).says("may not be the job's");
}

#[test]
fn another_workflows_artifact_does_not_count() {
    let (repo, github) = delivering("github-actions[bot]", 10);
    repo.manifest(&SYNC_JOB.replace("'data.json'", "{ artifact = 'sbom' }"));
    let own = github.repo().runs[9].id;
    github.repo().artifact("sbom", during(10)).run_id = own;
    let other = github.repo().run("ci.yml", tick(0)).event("push").id;
    github.repo().artifact("sbom", during(0)).run_id = other;
    freshdog(&repo, "").github(&github).json().exits(1).says("another workflow's upload");
}

#[test]
fn a_branch_of_one_commit_always_looks_fresh() {
    let repo = watching("path = 'feed.json'\nbranch = 'pages'");
    repo.git(&["checkout", "--orphan", "pages"]);
    repo.write("feed.json", "{}").commit(hours_ago(2)).switch("main");
    freshdog(&repo, "").json().exits(0).rule("false-clock").is("warning").says("`timestamp`");
    freshdog(&repo, "--strict").json().exits(1);
    repo.switch("pages").write("index.html", "x").commit(hours_ago(1)).switch("main");
    freshdog(&repo, "--strict").json().exits(0);
}

#[test]
fn a_server_that_always_says_now_is_a_warning_and_a_sign_in_page_is_unverifiable() {
    let web = Web::new();
    let check = |url: &str, flags: &str| {
        freshdog(&watching(&format!("url = '{url}'")), flags).online().json()
    };
    let now = "Mon, 17 Aug 2026 15:00:00 GMT";
    let live =
        web.serve("/live", Reply::ok("page").header("date", now).header("last-modified", now));
    check(&live, "").exits(0).rule("false-clock").says("time of its answer");
    check(&live, "--strict").exits(1);

    let page =
        || Reply::ok("<html>").header("content-type", "text/html").last_modified(hours_ago(1));
    let moved = |from: &str, to: &str| {
        web.serve(from, Reply::status(302).header("location", web.serve(to, page())))
    };
    check(&moved("/feed.json", "/welcome"), "").exits(3).says("sign-in page");
    check(&moved("/report", "/users/sign_in"), "").exits(3).says("sign-in page");
    check(&moved("/docs", "/docs/latest/"), "").exits(0);
}
