//! The sources of evidence for secrets and variables.

use super::fixtures::*;
use crate::support::*;

/// The output is fresh, but from a person's hand, so no run vouches for anything.
fn unvouched(workflow: &str) -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", workflow).commit(days_ago(400));
    repo.write("data.json", "[]").commit_by("octocat", hours_ago(1));
    let github = GitHub::hosting(&repo);
    github.repo().run("sync.yml", tick(0));
    (repo, github)
}

#[test]
fn a_run_that_delivered_vouches_unless_strict() {
    let (repo, github) = synced(&sync_with_secret(), 0);
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(0)
        .rule("secret")
        .via("last-run")
        .says("worked as of 2026-08-17");
    freshdog(&repo, "--strict").github(&github).json().exits(3).rule("secret").says("--strict");
}

#[test]
fn a_green_run_alone_never_vouches() {
    let (repo, github) = unvouched(&sync_with_secret());
    let outcome = freshdog(&repo, "").github(&github).json();
    outcome.exits(3).rule("secret").says("secrets.API_KEY=${{ secrets.API_KEY != '' }}");
    outcome.check("workflow-runs", "data.json").is("warning").says("no scheduled run produced it");
}

#[test]
fn presence_comes_first_and_speaks_only_for_the_calling_repository() {
    let (repo, github) = unvouched(&sync_with_secret());
    github.repo().secret("API_KEY");
    let check = |flags: &str| {
        freshdog(&repo, flags).github(&github).present("\n Secrets.api_key = false\r\n")
    };
    check("")
        .settings_token()
        .json()
        .exits(1)
        .rule("secret")
        .via("presence")
        .says("gh secret set API_KEY");
    check("--repo acme/site")
        .env("GITHUB_REPOSITORY", "acme/other")
        .json()
        .rule("secret")
        .is("unverifiable");
    check("").env("GITHUB_EVENT_NAME", "pull_request").json().rule("secret").is("unverifiable");
}

#[test]
fn a_presence_line_with_a_value_is_refused_and_not_echoed() {
    let (repo, _) = synced(SYNC, 0);
    for lines in ["secrets.A=hunter2", "hunter2", "hunter2.A=true"] {
        freshdog(&repo, "-vv")
            .present(lines)
            .json()
            .exits(2)
            .says("line 1 of FRESHDOG_PRESENT")
            .never_says("hunter2");
    }
}

#[test]
fn the_api_is_read_through_every_page_and_store() {
    let (repo, github) = unvouched(
        &sync_with_secret()
            .replace("secrets.API_KEY }}", "secrets.API_KEY }}\n          B: ${{ vars.ZONE }}"),
    );
    for number in 0..120 {
        github.repo().secret(&format!("A{number}")).variable(&format!("A{number}"));
    }
    let check = || freshdog(&repo, "").github(&github).settings_token().json();
    check().exits(1).rule("secret").is("broken").via("api");
    github.repo().variable("ZONE").organization.secret("API_KEY");
    check().exits(0).rule("variable").is("ok");
    github.on("GET", "/organization-secrets").status(500);
    check().exits(3);
    let with_settings_token = github
        .requests("*", "")
        .into_iter()
        .filter(|request| Token::of(request) == Token::Settings);
    for request in with_settings_token {
        assert!(
            request.path.ends_with("secrets") || request.path.ends_with("variables"),
            "{}",
            request.path
        );
    }
}

#[test]
fn a_secret_counts_only_in_the_environment_that_the_job_names() {
    let (repo, github) =
        unvouched(&sync_with_secret().replace("    steps:", "    environment: live\n    steps:"));
    let check = || freshdog(&repo, "").github(&github).present("secrets.API_KEY=false");
    check().json().rule("secret").is("unverifiable");
    github.repo().environment("staging").secret("API_KEY");
    check().settings_token().json().rule("secret").is("broken").says("--env 'live'");
    github.repo().environment("live").secret("API_KEY");
    check().settings_token().json().rule("secret").is("ok");
}

#[test]
fn an_optional_secret_is_a_warning_at_most() {
    let with_fallback =
        sync_with_secret().replace("secrets.API_KEY", "secrets.API_KEY || github.token");
    for (workflow, keys) in
        [(with_fallback, ""), (sync_with_secret(), "optional_secrets = ['api_key']")]
    {
        let (repo, github) = synced(&workflow, 0);
        repo.manifest(&format!("{SYNC_JOB}{keys}"));
        freshdog(&repo, "--strict")
            .github(&github)
            .settings_token()
            .json()
            .exits(0)
            .rule("secret")
            .is("warning");
    }
}

#[test]
fn the_manifest_can_name_further_secrets() {
    let (repo, github) = synced(SYNC, 0);
    repo.manifest(&format!("{SYNC_JOB}secrets = ['EXTRA']"));
    freshdog(&repo, "")
        .github(&github)
        .settings_token()
        .json()
        .exits(1)
        .check("secret", "EXTRA")
        .has("file", "watchdog.toml");
}

#[test]
fn a_persons_commit_between_frequent_runs_vouches_for_nothing() {
    let (repo, github) = synced(&sync_with_secret().replace("17 6", "*/30 *"), 42);
    github.repo().run("sync.yml", "2026-08-17T14:00:00Z");
    repo.write("data.json", "[]").commit_by("octocat", "2026-08-17T14:22:00Z");
    freshdog(&repo, "").github(&github).json().exits(1).rule("secret").is("unverifiable");
}

#[test]
fn a_pull_request_vouches_only_for_the_change_that_it_made() {
    let workflow = sync_with_secret().split("      - name: Push").next().unwrap().to_owned()
        + "      - uses: peter-evans/create-pull-request@v7\n";
    for (merged, status, warnings) in [(during(84), "unverifiable", 1), (hours_ago(1), "ok", 0)] {
        let (repo, github) = unvouched(&workflow);
        github.repo().run("sync.yml", tick(84));
        github
            .repo()
            .open_pull("create-pull-request/patch", &["data.json"], during(84))
            .merged(merged);
        let outcome = freshdog(&repo, "").github(&github).json();
        outcome.rule("secret").is(status);
        assert_eq!(outcome.stdout.matches("no scheduled run produced it").count(), warnings);
    }
}

#[test]
fn a_variable_can_stand_in_for_a_guarded_secret() {
    let guarded = sync_with_secret()
        .replace("secrets.API_KEY", "secrets.API_KEY || vars.API_KEY")
        .replace("run: python", "run: test -n \"$KEY\" || exit 0; python");
    let (repo, github) = synced(&guarded, 0);
    let check = |variable: bool| {
        freshdog(&repo, "")
            .github(&github)
            .present(&format!("secrets.API_KEY=false\nvars.API_KEY={variable}"))
            .json()
    };
    check(true).exits(0).rule("silent-skip").is("warning");
    check(false).exits(1).rule("silent-skip").is("broken");
}
