//! Ways in which an alarm could be lost, doubled or left untrue.

use serde_json::json;

use super::{alerting, manifest_of, stale_jobs};
use crate::support::*;

#[test]
fn not_planned_does_not_silence_a_relapse_after_a_recovery() {
    let (repo, github) = stale_jobs(&["a"], "");
    repo.manifest(&manifest_of(&["a"]).replace("'a.txt'", "{path = 'a.txt', format = 'json'}"));
    let on_day = |day: i64, text: &str, code: i32| {
        repo.write("a.txt", text).commit(hours_ago(1 - 24 * day));
        alerting(&repo, &github).now(days_ago(-day)).run().exits(code);
        github.open_issues().len()
    };
    assert_eq!(on_day(0, "<html>0", 1), 1);
    github.repo().issue(1).close("not_planned", NOW);
    assert_eq!([on_day(1, "<html>1", 1), on_day(2, "{}", 0), on_day(120, "<html>2", 1)], [0, 0, 1]);
}

#[test]
fn what_a_person_types_above_the_marker_stays_and_hides_nothing() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    let body = github.only_issue().body;
    github.repo().issue(1).body(&format!("I am on it.\r\n\r\n{body}"));
    for quotation in [format!("See\n```\n{body}```"), format!("> {}", body.replace('\n', "\n> "))] {
        github.repo().open_issue("Quoted", NOW).body(&quotation).by(Author::owner());
    }
    alerting(&repo, &github).now(days_ago(-1)).run().exits(1);
    let body = &github.issues()[0].body;
    assert!(body.starts_with("I am on it.") && body.contains("10 days old"), "{body}");
    assert_eq!(github.open_issues().len(), 3);
}

#[test]
fn a_reopening_that_answers_502_opens_no_second_issue() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    github.repo().issue(1).close("completed", NOW);
    github.on("PATCH", "/issues/1").performed_but(502);
    alerting(&repo, &github).run().exits(1);
    assert!(github.only_issue().is_open());
}

#[test]
fn a_list_that_shifts_between_pages_hides_no_issue() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    (0..100).for_each(|_| _ = github.repo().open_issue("Other", NOW));
    github.route(|world, request| {
        if request.param("page") == Some("2") {
            world.repos[0].issue(50).close("completed", NOW);
        }
        None
    });
    alerting(&repo, &github).run().exits(1);
    assert_eq!(github.writes().len(), 1);
}

#[test]
fn a_half_recovered_jobs_issue_says_so_once_and_stays_open() {
    let (repo, github) = stale_jobs(&["a"], "");
    repo.manifest(&manifest_of(&["a"]).replace("'a.txt'", "'a.txt', {release = 'v*'}"));
    alerting(&repo, &github).run().exits(1);
    repo.write("a.txt", "new").commit(hours_ago(1));
    github.on("GET", "/releases").status(500);
    (0..2).for_each(|_| _ = alerting(&repo, &github).run().exits(3));
    let issue = &github.issues()[0];
    assert!(issue.is_open() && issue.comments.len() == 1, "{issue:#?}");
    assert!(
        !issue.body.contains("9 days old") && issue.body.contains("unverifiable"),
        "{issue:#?}"
    );
}

#[test]
fn a_private_members_issue_is_known_by_their_permission_or_their_token() {
    for (path, reply, token) in [
        ("/collaborators/ana/permission", json!({"permission": "write"}), Token::Default),
        ("/user", json!({"login": "ana"}), Token::Settings),
    ] {
        let (repo, github) = stale_jobs(&["a"], "");
        alerting(&repo, &github).run();
        github.repo().issue(1).by(Author::new("ana", "User", "CONTRIBUTOR"));
        github.on("GET", path).reply(Reply::json(200, reply));
        alerting(&repo, &github).token(token).run().exits(1);
        github.only_issue();
    }
}

#[test]
fn a_usage_error_is_told_to_the_assignees_and_no_waiver_covers_it() {
    let waiver = "[[waive]]\nrule = 'coverage'\nuntil = 2027-01-01\nreason = 'r'\n";
    for (flags, more) in [("--job b", waiver), ("", "[[job]]\nname = 'x\n"), ("", "[oops]\n")] {
        let (repo, github) = stale_jobs(&["a"], &format!("{more}[alert]\nassignees = ['octocat']"));
        let outcome = freshdog(&repo, &format!("--issues on {flags}")).github(&github).json();
        outcome.exits(2).rule("usage").is("unverifiable");
        assert_eq!(github.only_issue().assignees, ["octocat"]);
    }
}

#[test]
fn the_step_that_could_not_start_closes_its_issue_whatever_manifest_it_named() {
    let (repo, github) = stale_jobs(&["a"], "");
    repo.write("a.txt", "new").commit(hours_ago(1));
    let run = |step: &str, flags: &str| {
        let run = freshdog(&repo, &format!("--issues on {flags}")).github(&github);
        run.env("FRESHDOG_STEP", step).run()
    };
    run("one", "--manifest wachdog.toml").exits(2);
    run("other", "").exits(0);
    assert!(github.only_issue().is_open());
    run("one", "--only outputs").exits(0);
    assert!(!github.only_issue().is_open());
}

#[test]
fn narrowed_runs_tell_a_gap_and_hide_none_from_a_full_run() {
    let (repo, _) = stale_jobs(&["a"], "");
    let gap = |flags: &str, day: i64| {
        let outcome =
            freshdog(&repo, &format!("--logbook book {flags}")).now(days_ago(-day)).json();
        outcome.checks("watchdog-gap").iter().any(|check| check["status"] == "warning")
    };
    let runs = [("", 0), ("--only outputs", 40), ("--job a", 41), ("", 41), ("", 42)];
    assert_eq!(runs.map(|(flags, day)| gap(flags, day)), [false, true, false, true, false]);
}

#[test]
fn a_heartbeat_can_say_only_that_the_watchdog_is_alive() {
    let ((repo, github), monitor) = (stale_jobs(&["a"], ""), Web::new());
    monitor.route(|_| Some(Reply::ok("OK")));
    let beat = |flags: &str| {
        let run = freshdog(&repo, &format!("--heartbeat alive {flags}")).github(&github);
        run.env("FRESHDOG_HEARTBEAT_URL", monitor.url("/ping")).run()
    };
    beat("--issues on").exits(1);
    beat("--job b").exits(2);
    github.repo().has_issues = false;
    beat("--issues on").exits(1);
    beat("--offline").says("no heartbeat was sent");
    let pings: Vec<String> = monitor.requests().into_iter().map(|ping| ping.path).collect();
    assert_eq!(pings, ["/ping", "/ping/2", "/ping/1"]);
}

#[test]
fn a_mistyped_manifest_has_no_secret_echoed() {
    for line in [
        "outputs = ['http://u:SEKRET/x@127.0.0.1:9/x']",
        "outputs = ['htps://u:SEK RET SEKRET@127.0.0.1:9/x']",
        "outputs = ['u:SEKRET@127.0.0.1:9/x']",
        "outputs = ['127.0.0.1:9/feed?key=SEKRET']",
        "outputs = [{path = '127.0.0.1:9/feed?key=SEKRET'}]",
        "outputs = [{url = '127.0.0.1:9/feed?SEKRET'}]",
        "outputs = [{url = 'http://127.0.0.1:9/x', headers={A='SEKRET'}}]",
        "outputs = [{url = 'http://127.0.0.1:9/x', headers_env = {A = SEKRET}}]",
        "outputs = [{url = 'http://127.0.0.1:9/x', headers_env = [{A = ['SEKRET']}]}]",
        "outputs = [\n  'http://127.0.0.1:9/x#SEKRET,\n]",
        "password = 'SEKRET'",
        "Authorization: SEKRET",
        "outputs = ['a']\n[alert]\nwebhook = 'https://127.0.0.1/services/SEKRET'",
    ] {
        let (repo, github) =
            stale_jobs(&["a"], &format!("[[job]]\nname = 'b'\ncadence = 'daily'\n{line}"));
        alerting(&repo, &github).run().exits(2).never_says("SEKRET");
        assert!(!github.only_issue().body.contains("SEKRET"), "{line}");
    }
}

#[test]
fn only_github_com_is_taken_for_github_com() {
    let (repo, _) = stale_jobs(&["a"], "");
    repo.git(&["remote", "add", "origin", "unset"]);
    for (host, is_github) in [
        ("github.com", true),
        ("github.com-work", true),
        ("github.company.com", false),
        ("github.com.example", false),
    ] {
        repo.git(&["remote", "set-url", "origin", &format!("git@{host}:acme/site.git")]);
        assert_eq!(freshdog(&repo, "").json().job("a")["repo"] == "acme/site", is_github, "{host}");
    }
}

#[test]
fn an_expiry_that_is_the_present_time_is_no_expiry() {
    let (repo, github) = stale_jobs(&["a"], "");
    github.add_header("github-authentication-token-expiration", "2026-08-17 15:00:01 UTC");
    github.add_header("date", "Mon, 17 Aug 2026 15:00:00 GMT");
    alerting(&repo, &github).token(Token::Settings).run().exits(1).never_says("expires");
}

#[test]
fn a_schedule_that_outlives_githubs_idle_limit_raises_no_alarm() {
    let repo = Repo::new();
    repo.workflow(
        "w.yml",
        "on: {schedule: [{cron: '5 5 * * *'}]}\njobs: {a: {runs-on: x, steps: [run: ./a]}}",
    );
    repo.manifest("[[job]]\nname = 'a'\nworkflow = 'w.yml'").commit(days_ago(200));
    let github = GitHub::hosting(&repo);
    for (idle, status) in [(55, "warning"), (200, "ok")] {
        github.repo().pushed_at = Some(days_ago(idle));
        freshdog(&repo, "--only workflows")
            .github(&github)
            .json()
            .rule("workflow-state")
            .is(status);
    }
}

#[test]
fn a_step_that_works_does_not_close_the_issue_of_one_that_cannot_start() {
    for (more, open) in
        [("", 1), ("[[job]]\nname = 'b'\ncadence = 'daily'\noutputs = [{file = 'a.txt'}]", 2)]
    {
        let (repo, github) = stale_jobs(&["a"], more);
        repo.write("a.txt", "new").commit(hours_ago(1));
        let step = |name: &str, flags: &str| {
            let run = freshdog(&repo, &format!("--issues on {flags}")).github(&github);
            run.env("FRESHDOG_STEP", name).run().code
        };
        for _ in 0..2 {
            step("daily", "");
            assert_eq!(step("gate", "--job typo"), 2);
        }
        assert_eq!((github.issues().len(), github.open_issues().len()), (open, open));
        assert_eq!(step("gate", "--job a"), 0);
        assert_eq!(github.open_issues().len(), open - 1);
    }
}

#[test]
fn stray_backticks_and_closing_as_a_duplicate_open_no_second_issue() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    let body = github.only_issue().body;
    github.repo().issue(1).body(&format!("Put it in ``` marks\n\n{body}"));
    alerting(&repo, &github).run().exits(1);
    github.repo().issue(1).close("duplicate", NOW);
    alerting(&repo, &github).run().exits(1);
    assert!(!github.only_issue().is_open());
}
