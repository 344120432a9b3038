//! Which repositories are read, what is asked of them, and what that costs.

use serde_json::{Value, json};

use super::sample::{MANIFEST, repository, workflow};
use super::{Fleet, repos_with};
use crate::support::*;

#[test]
fn a_healthy_repository_costs_one_read_and_a_share_of_some_queries() {
    for manifest in [Some(MANIFEST), None] {
        let (fleet, repo) = (Fleet::new(), repository(manifest, 1));
        (0..120).for_each(|number| fleet.host(&format!("acme/r{number}"), &repo));

        let outcome = fleet.run("acme").json();
        outcome.exits(0).says("left out: secrets, permissions and settings");
        let ages = outcome.checks("output-age");
        assert_eq!(ages.iter().filter(|check| check["status"] == "ok").count(), 360);
        assert_eq!(ages.iter().filter(|check| check["subject"] == "data/scout.json").count(), 120);
        assert_eq!(fleet.reads(), 120);
        assert!(fleet.queries() <= 60, "{} queries", fleet.queries());
    }
}

#[test]
fn its_findings_are_those_of_check_in_a_clone() {
    let (fleet, repo) = (Fleet::new(), repository(Some(MANIFEST), 20));
    fleet.host("acme/site", &repo);
    fleet.github.repo_named("acme/site").workflow("prices.yml").state("disabled_inactivity");
    let idle = Job::new("sweep").step("Work", "skipped");
    fleet.github.repo_named("acme/site").run("sweep.yml", hours_ago(1)).job(idle);

    let swept = fleet.run("acme").json();
    let check = freshdog(&repo, "check --only outputs,workflows,runs --repo acme/site");
    let checked = check.github(&fleet.github).token(Token::Settings).json();
    let sorted = |outcome: &Outcome, list: &str| {
        let entries = outcome.json[list].as_array().unwrap().iter().map(Value::to_string);
        let mut entries: Vec<String> = entries.map(|it| it.replace("\"git\"", "\"api\"")).collect();
        entries.sort();
        entries
    };
    swept.exits(1).job("scout").has("green_runs_since_change", 19);
    swept.job_check("sweep", "run-work").is("warning").says("`Work` was skipped");
    assert_eq!(sorted(&swept, "jobs"), sorted(&checked, "jobs"));
    assert_eq!(sorted(&swept, "checks"), sorted(&checked, "checks"));
}

#[test]
fn the_worst_comes_first_in_every_format() {
    let fleet = Fleet::of(2);
    fleet.host_stale("acme/zebra");
    let outcome = fleet.run("acme").json();
    assert_eq!(outcome.exits(1).json["jobs"][0]["repo"], "acme/zebra");
    assert!(fleet.run("acme").run().stdout.starts_with("STALE  acme/zebra scout"));
    for format in ["markdown", "github", "html"] {
        let printed = fleet.run(&format!("acme --format {format}")).run().stdout;
        assert!(
            printed.find("acme/zebra").unwrap() < printed.find("acme/r0").unwrap(),
            "{printed}"
        );
    }
}

#[test]
fn archived_repositories_and_forks_are_counted_and_skipped_unless_asked_for() {
    let fleet = Fleet::of(1);
    fleet.host_stale("acme/old");
    fleet.host_stale("acme/copy");
    fleet.github.repo_named("acme/old").archived = true;
    fleet.github.repo_named("acme/copy").parent = Some("other/original".into());

    let plain = fleet.run("acme").run();
    plain.exits(0).says("skipped 1 archived repository").says("skipped 1 fork").says("acme/r0");
    assert_eq!(repos_with(&fleet.run("acme --forks").json(), "stale"), ["acme/copy"]);
    assert_eq!(repos_with(&fleet.run("acme --archived").json(), "stale"), ["acme/old"]);
    assert_eq!(repos_with(&fleet.run("acme acme/old").json(), "stale"), ["acme/old"]);
}

#[test]
fn a_repository_is_judged_once_however_it_is_named() {
    let fleet = Fleet::of(1);
    fleet.github.repo_named("acme/r0").rename("acme/Renamed");
    let outcome = fleet.run("ACME acme/r0 https://github.example/acme/renamed.git").json();
    outcome.exits(0).job("scout").has("repo", "acme/Renamed");
}

#[test]
fn a_fleet_without_any_job_is_no_all_clear() {
    let fleet = Fleet::new();
    fleet.github.host("ops/empty", &Repo::new());
    fleet.run("ops").json().exits(3).verdict("not-reviewable").says("2 with no scheduled job");
    assert_eq!(fleet.reads(), 0);
}

#[test]
fn an_inferred_job_points_at_its_schedule() {
    let fleet = Fleet::new();
    fleet.host("acme/site", &repository(None, 20));
    let outcome = fleet.run("acme").json();
    let check = outcome.exits(1).says("1 inferred").check("output-age", "data/scout.json");
    check.is("stale").has("file", ".github/workflows/scout.yml").has("line", 2);
}

#[test]
fn local_actions_and_files_that_graphql_cannot_carry_are_followed() {
    let (fleet, repo) = (Fleet::new(), Repo::new());
    let calling = workflow("scout", None) + "      - uses: ./.github/actions/save\n";
    let utf16 = "\u{feff}".encode_utf16().chain(calling.encode_utf16());
    repo.write(
        ".github/workflows/scout.yml",
        utf16.flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    let action = "runs:\n  using: composite\n  steps:\n    - shell: bash\n      \
                  run: git add out.json && git commit -m Update && git push\n";
    repo.write(".github/actions/save/action.yaml", action);
    fleet.host("acme/site", repo.write("out.json", "[1, 2]").commit(days_ago(20)));
    fleet.run("acme").json().exits(1).check("output-age", "out.json").is("stale");
}

fn guarded(age: i64) -> Fleet {
    let (fleet, repo) = (Fleet::new(), repository(Some(MANIFEST), age));
    let guard = "run: |\n          [ -n \"$KEY\" ] || exit 0\n          ./scout.py\n        \
                 env:\n          KEY: ${{ secrets.API_KEY }}";
    let text = workflow("scout", Some("data/scout.json")).replace("run: ./scout.py", guard);
    fleet.host("acme/site", repo.workflow("scout.yml", &text).commit(days_ago(1)));
    fleet
}

#[test]
fn a_guard_whose_secret_was_not_asked_about_is_a_warning_and_costs_nothing() {
    let fleet = guarded(1);
    fleet.run("acme").json().exits(0).rule("silent-skip").is("warning").says("was not asked");
    assert_eq!(fleet.reads(), 1);
}

#[test]
fn such_a_guard_is_a_cause_once_the_output_is_stale() {
    guarded(20).run("acme").json().exits(1).job("scout").has("causes", json!(["silent-skip"]));
}

#[test]
fn only_adds_secrets_and_settings() {
    let outcome = guarded(1).run("acme --only outputs,workflows,runs,secrets,permissions").json();
    outcome.exits(1).never_says("left out").check("secret", "API_KEY").is("broken").via("api");
    outcome.rule("silent-skip").is("broken");
}

#[test]
fn a_strangers_manifest_reaches_neither_disk_nor_headers_nor_unless_allowed_the_web() {
    let (fleet, web) = (Fleet::new(), Web::new());
    let [page, private] = ["/page", "/private"]
        .map(|path| web.serve(path, Reply::ok("content").last_modified(days_ago(30))));
    let file = fleet.folder.write("backup.sql", "rows").path().join("backup.sql");
    let manifest = format!(
        "[[job]]\nname = \"site\"\nworkflow = \"scout.yml\"\noutputs = [\"{page}\", \
         {{ url = \"{private}\", headers_env = {{ Authorization = \"FRESHDOG_HEADER_KEY\" }} }}]\n\
         [[job]]\nname = \"backup\"\ncadence = \"daily\"\noutputs = [{{ file = {file:?} }}]\n"
    );
    fleet.host("acme/site", &repository(Some(&manifest), 1));
    let run = |flags: &str| fleet.run(flags).env("FRESHDOG_HEADER_KEY", "hunter2").json();

    let plain = run("acme");
    plain.exits(0).lacks("output-age").says("left out of backup").says("add --allow-urls");
    assert_eq!(plain.json["jobs"].as_array().unwrap().len(), 1);
    assert!(web.requests().is_empty());

    let allowed = run("acme --allow-urls");
    allowed.exits(1).says("`headers_env` is never sent").rule("output-age").has("subject", page);
    assert!(
        web.requests().iter().all(|it| it.path == "/page" && it.header("authorization").is_none())
    );
}

#[test]
fn enterprise_server_needs_only_its_rest_address() {
    let fleet = Fleet::of(1);
    fleet.github.clone().enterprise();
    fleet.run("acme").without_env("GITHUB_GRAPHQL_URL").json().exits(0);
    assert_eq!(fleet.github.requests("POST", "")[0].path, "/api/graphql");
}

#[test]
fn bad_usage_is_refused_before_any_request() {
    let fleet = Fleet::of(1);
    for (arguments, help) in [
        ("", "OWNER[/REPO]"),
        ("a/b/c", "OWNER or OWNER/NAME"),
        ("acme --shard 0/4", "I from 1 to N"),
        ("acme --shard 5/4", "I from 1 to N"),
        ("--shard 1/2 --merge a.json", "cannot be used with"),
        ("acme --manifest ../watchdog.toml", "each repository's root"),
    ] {
        fleet.run(arguments).run().exits(2).says(help);
    }
    let elsewhere = fleet.github.graphql_url().replace("127.0.0.1", "localhost");
    fleet.run("acme").env("GITHUB_GRAPHQL_URL", elsewhere).run().exits(2).says("not on the host");
    assert!(fleet.github.exchanges().is_empty());
}
