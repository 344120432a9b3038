//! Watching the watchdog.

use chrono::TimeDelta;

use super::fixtures::*;
use crate::support::*;

const WATCHDOG: &str = "on:\n  schedule:\n    - cron: '43 14 * * *'\njobs:\n  watch:\n    runs-on: ubuntu-latest\n    steps:\n      - run: freshdog check\n";

fn watched() -> (Repo, GitHub) {
    let (repo, github) = synced(SYNC, 0);
    repo.workflow("watchdog.yml", WATCHDOG).commit(hours_ago(1));
    (repo, github)
}

#[test]
fn the_run_that_resumes_reports_the_gap_and_the_next_one_closes_it() {
    let (repo, github) = watched();
    let check = || {
        freshdog(&repo, "--issues on")
            .github(&github)
            .in_actions("watchdog.yml")
            .env("GITHUB_RUN_ID", "999")
            .json()
    };
    check().exits(0).lacks("watchdog-gap").lacks("coverage");
    github.repo().run("watchdog.yml", days_ago(12));
    github.repo().run("watchdog.yml", days_ago(1)).conclusion("startup_failure");
    check().exits(0).rule("watchdog-gap").is("warning").says("silent for 12 days");
    assert!(github.only_issue().body.contains("silent for 12 days"));
    github.on("GET", "/watchdog.yml/runs").status(500);
    check().rule("watchdog-gap").says("cannot tell");
    assert!(github.only_issue().is_open());
    github.heal();
    github.repo().run("watchdog.yml", days_ago(1)).conclusion("failure");
    check().rule("watchdog-gap").is("ok");
    assert!(!github.only_issue().is_open());
}

#[test]
fn a_watchdog_slower_than_the_tightest_tolerance_is_warned_of() {
    let (repo, github) = watched();
    repo.manifest(&format!("{SYNC_JOB}tolerance = '12h'"));
    freshdog(&repo, "")
        .github(&github)
        .json()
        .exits(0)
        .rule("watchdog-gap")
        .says("runs daily, but sync turns stale after 12 hours");
}

#[test]
fn the_logbook_gets_a_line_a_run_and_shows_a_gap() {
    let repo = watching("path = 'out'\ntolerance = '60d'");
    repo.write("out", "x").commit(days_ago(30));
    let check = |at: Time| freshdog(&repo, "--logbook logs/book.jsonl").now(at).json();
    check(days_ago(13)).exits(0).lacks("watchdog-gap");
    check(days_ago(12)).rule("watchdog-gap").is("ok");
    repo.write("logs/book.jsonl", repo.read("logs/book.jsonl") + "{\"version\":1,\"no");
    check(days_ago(11)).rule("watchdog-gap").is("ok");
    check(days_ago(0)).exits(0).rule("watchdog-gap").is("warning").via("logbook").says("11 days");
    let last = r#"{"version":1,"now":"2026-08-17T15:00:00Z","verdict":"ok","stale":0,"broken":0,"unverifiable":0}"#;
    assert_eq!(repo.read("logs/book.jsonl").lines().nth(4), Some(last));
    freshdog(&repo, "--logbook logs").run().exits(3).says("logbook cannot be written");
}

#[test]
fn the_heartbeat_gets_the_exit_code_and_its_url_is_never_shown() {
    let ((repo, github), web) = (synced(SYNC, 0), Web::new());
    let check = || {
        freshdog(&repo, "-vv").github(&github).env("FRESHDOG_HEARTBEAT_URL", web.url("/PING-KEY/"))
    };
    check().run().exits(0).says("heartbeat was not delivered").never_says("PING-KEY");
    web.route(|_| Some(Reply::ok("OK")));
    check().now(days_ago(-9)).run().exits(1).never_says("heartbeat");
    repo.manifest("oops");
    check().run().exits(2);
    let paths: Vec<String> = web.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/PING-KEY/0", "/PING-KEY/1", "/PING-KEY/2"]);
}

#[test]
fn a_token_about_to_expire_is_a_warning() {
    for (days, warnings) in [(5, 1), (60, 0)] {
        let (repo, github) = synced(SYNC, 0);
        let expiry = (time(NOW) + TimeDelta::days(days)).format("%Y-%m-%d %H:%M:%S UTC");
        github.add_header("github-authentication-token-expiration", &expiry.to_string());
        let outcome = freshdog(&repo, "--issues on").github(&github).token(Token::Settings).json();
        assert_eq!(
            outcome.exits(0).stdout.matches("expires on 2026-08-22").count(),
            warnings,
            "{outcome}"
        );
        assert_eq!(github.open_issues().len(), warnings);
    }
}
