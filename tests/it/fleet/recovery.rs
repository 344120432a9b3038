//! The fleet's issue closes only when each failure that it told of was seen to recover.

use serde_json::json;

use super::Fleet;
use super::sample::{MANIFEST, repository};
use crate::support::*;

fn alarmed() -> Fleet {
    let fleet = Fleet::of(1);
    fleet.host_stale("acme/stale");
    fleet.run("acme --issues on").run().exits(1);
    fleet
}

fn replace(fleet: &Fleet, repo: Repo) {
    fleet.github.repo_named("acme/stale").git = repo;
}

#[test]
fn a_failure_that_goes_out_of_sight_is_no_all_clear() {
    let left_out = MANIFEST
        .replace("\"data/scout.json\"", "{file = \"a\"}")
        .replace("[\"prices\"]", "[{file = \"b\"}]");
    let hidings: [&dyn Fn(&Fleet); 3] = [
        &|fleet| fleet.github.repo_named("acme/stale").private = true,
        &|fleet| replace(fleet, repository(Some(&left_out), 20)),
        &|fleet| {
            let empty = Repo::new();
            empty.write("README.md", "Nothing else").commit(days_ago(1));
            replace(fleet, empty);
        },
    ];
    for hide in hidings {
        let fleet = alarmed();
        hide(&fleet);
        let run = || fleet.run("acme --issues on").token(Token::Default).json();
        run().exits(3).check("coverage", "issue").says("close the issue");
        let issue = fleet.github.only_issue();
        assert!(issue.is_open() && issue.body.contains("acme/stale") && issue.comments.is_empty());
        fleet.github.repo().issue(1).close("completed", NOW);
        run().exits(0);
    }
}

#[test]
fn a_corrected_manifest_or_a_new_name_is_no_obstacle() {
    let fleet = alarmed();
    replace(&fleet, repository(Some("[[job]]\nname = 'sweep'\nworkflow = 'sweep.yml'"), 20));
    fleet.github.repo_named("acme/stale").rename("acme/renamed");
    fleet.run("acme --issues on").run().exits(0);
    assert!(!fleet.github.only_issue().is_open());
}

#[test]
fn reports_from_before_the_alarm_or_from_the_future_close_nothing() {
    let fleet = Fleet::of(1);
    fleet.host("acme/stale", &repository(Some(MANIFEST), 1));
    let healthy = fleet.run("acme").now(hours_ago(2)).json().exits(0).stdout.clone();
    fleet.folder.write("before.json", &healthy);
    fleet.folder.write("future.json", healthy.replace("2026-08-17", "2027-08-17"));
    replace(&fleet, repository(Some(MANIFEST), 20));
    fleet.run("acme --issues on").now(NOW).run().exits(1);
    for report in ["before.json", "future.json"] {
        fleet.run(&format!("acme --merge {report} --issues on")).run().exits(3);
        assert!(fleet.github.only_issue().is_open());
    }
    fleet.run("acme --merge before.json").now(days_ago(-2)).json().exits(3).verdict("unverifiable");
}

#[test]
fn a_run_with_another_manifest_has_another_issue() {
    let fleet = alarmed();
    let other = repository(Some(MANIFEST), 20);
    other
        .write("other.toml", "[[job]]\nname = 'sweep'\nworkflow = 'sweep.yml'")
        .commit(hours_ago(1));
    replace(&fleet, other);
    fleet.run("acme --manifest other.toml --issues on").run().exits(0);
    assert!(fleet.github.only_issue().is_open());
}

#[test]
fn losing_every_shard_opens_no_second_issue_and_leaves_none_behind() {
    let fleet = Fleet::of(1);
    let merge = |report: &str| fleet.run(&format!("acme --merge {report} --issues on")).run();
    fleet.run("acme --forks --report well.json").run().exits(0);
    merge("lost.json").exits(3);
    merge("well.json").exits(0);
    assert!(!fleet.github.only_issue().is_open());

    fleet.host_stale("acme/stale");
    fleet.run("acme --forks --report ill.json").run();
    merge("ill.json").exits(1);
    merge("lost.json").exits(3);
    assert_eq!(fleet.github.open_issues().len(), 1);
}

#[test]
fn a_thousand_failures_hide_neither_another_repository_nor_a_new_failure() {
    let fleet = Fleet::of(1);
    let mut report = fleet.run("acme").json().json.clone();
    let (job, check) = (report["jobs"][0].clone(), report["checks"][0].clone());
    let mut fail = |repo: &str, number: usize| {
        let (mut job, mut check) = (job.clone(), check.clone());
        (job["repo"], job["name"]) = (json!(repo), json!(format!("job{number}")));
        (check["repo"], check["job"], check["status"]) =
            (json!(repo), job["name"].clone(), json!("stale"));
        report["jobs"].as_array_mut().unwrap().push(job);
        report["checks"].as_array_mut().unwrap().push(check);
        report["fleet"]["public"].as_array_mut().unwrap().push(json!(repo));
        report.clone()
    };
    let merge = |report: serde_json::Value| {
        fleet.folder.write("all.json", report.to_string());
        fleet.run("acme --merge all.json --issues on").run().exits(1);
        fleet.github.only_issue()
    };
    (0..500).for_each(|number| _ = fail("acme/a-big", number));
    let issue = merge(fail("acme/z-small", 0));
    assert!(issue.body.contains("acme/z-small"));
    (0..900).for_each(|number| _ = fail(&format!("acme/m{}", number / 10), number));
    for number in 1..4 {
        let report = fail(&format!("acme/new{number}"), 0);
        assert_eq!([merge(report.clone()), merge(report)].map(|it| it.comments.len()), [number; 2]);
    }
}

#[test]
fn the_sweep_leaves_requests_for_the_alarm() {
    let fleet = Fleet::of(50);
    let reads = std::sync::atomic::AtomicI64::new(0);
    fleet.github.route(move |_, request| {
        let is_counted = !request.is("POST", "/graphql");
        let left = 50 - reads.fetch_add(is_counted.into(), std::sync::atomic::Ordering::SeqCst);
        let reply = match request.is("GET", "/actions/workflows") {
            _ if is_counted && left <= 0 => return Some(Reply::rate_limited(403, "2100-01-01")),
            true => Reply::json(200, json!({"total_count": 0, "workflows": []})),
            false => return None,
        };
        Some(reply.header("x-ratelimit-remaining", left - 1).header("x-ratelimit-reset", i32::MAX))
    });
    fleet.run("acme --issues on").run().says("the rate limit is spent");
    assert!(fleet.github.only_issue().is_open());
}

#[test]
fn a_token_that_may_not_read_checks_stops_asking_for_them() {
    let fleet = Fleet::of(40);
    let names = (0..40).map(|number| &*format!("acme/r{number}").leak());
    fleet.graph.set().errors = names.map(|name| (name, "runs", "FORBIDDEN")).collect();
    fleet.run("acme").json().exits(0);
    let queries = fleet.github.requests("POST", "/graphql");
    let asked: usize = queries.iter().map(|query| query.body.matches("runs(first").count()).sum();
    assert!(asked < 3 * 40, "{asked}");
}

#[test]
fn an_issue_of_the_first_release_is_taken_over_without_a_comment() {
    for runs_while_failing in [0, 2] {
        let fleet = Fleet::of(1);
        fleet.host_stale("acme/stale");
        let body = include_str!("../alerts/first_format/fleet.md");
        fleet.github.repo().open_issue("Old", days_ago(1)).body(body);
        (0..runs_while_failing).for_each(|_| _ = fleet.run("acme --issues on").run().exits(1));
        assert!(fleet.github.only_issue().comments.is_empty());
        replace(&fleet, repository(Some(MANIFEST), 1));
        fleet.run("acme --issues on").run().exits(0);
        assert!(!fleet.github.only_issue().is_open());
    }
}

#[test]
fn the_webhook_hears_of_no_recovery_until_a_person_lets_a_lost_repository_go() {
    for memory in ["--issues on", "--logbook book"] {
        let (fleet, chat) = (Fleet::of(1), Web::new());
        fleet.host_stale("acme/stale");
        let run = || {
            let run = fleet.run(&format!("acme {memory} --notify on --webhook json"));
            run.token(Token::Default)
                .env("FRESHDOG_WEBHOOK_URL", chat.serve("/", Reply::ok("")))
                .run()
        };
        run().exits(1);
        fleet.github.repo_named("acme/stale").private = true;
        run().exits(3);
        assert_eq!(chat.requests().len(), 1);
        if memory == "--issues on" {
            fleet.github.repo().issue(1).close("completed", NOW);
            run().exits(0);
            assert_eq!(chat.requests()[1].json()["events"][0]["news"], "recovered");
        }
    }
}

#[test]
fn an_unverifiable_repository_must_be_read_before_the_all_clear() {
    let fleet = Fleet::of(1);
    fleet.host("acme/stale", &repository(Some("[[job]"), 1));
    let run = || fleet.run("acme --issues on").token(Token::Default).json();
    run().exits(3);
    fleet.github.repo_named("acme/stale").private = true;
    run().exits(3).check("coverage", "issue").says("close the issue");
    fleet.github.repo_named("acme/stale").private = false;
    replace(&fleet, repository(Some(MANIFEST), 1));
    run().exits(0);
    assert!(!fleet.github.only_issue().is_open());
}

#[test]
fn a_manifest_that_ignores_every_workflow_ends_its_failures() {
    let fleet = alarmed();
    let ignore = |file| format!("[[ignore]]\nworkflow = '{file}'\nreason = 'retired'\n");
    replace(&fleet, repository(Some(&super::sample::WORKFLOWS.map(ignore).concat()), 20));
    fleet.run("acme --issues on").run().exits(0);
    assert!(!fleet.github.only_issue().is_open());
}

#[test]
fn the_logbook_remembers_that_lost_reports_came_back() {
    let (fleet, web) = (Fleet::of(1), Web::new());
    let hook = web.serve("/hook", Reply::status(200));
    fleet.folder.write("1.json", &fleet.run("acme --forks").json().exits(0).stdout);
    for (told, report) in ["lost.json", "1.json", "lost.json"].into_iter().enumerate() {
        let flags = format!("acme --notify on --webhook json --logbook log --merge {report}");
        fleet.run(&flags).env("FRESHDOG_WEBHOOK_URL", &hook).run();
        assert_eq!(web.requests().len(), told + 1);
    }
}
