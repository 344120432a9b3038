//! A report says each thing once, and its JSON keeps them all.

use super::stale_jobs;
use crate::support::*;

const WORKFLOW: &str = "on:\n  schedule: [{cron: '0 2 * * *'}]\npermissions: {}\njobs:\n  work:
    runs-on: ubuntu-latest\n    steps:\n      - run: ./fetch\n        env: {KEY: '${{ secrets.KEY }}'}\n";

fn ten_fresh_jobs() -> Repo {
    let (repo, mut manifest) = (Repo::new(), String::new());
    for n in 0..10 {
        repo.workflow(&format!("w{n}.yml"), WORKFLOW).write(&format!("a{n}"), "1").write("b", "1");
        manifest +=
            &format!("[[job]]\nname = 'j{n}'\nworkflow = 'w{n}.yml'\noutputs = ['a{n}', 'b']\n");
    }
    repo.manifest(&manifest).commit(hours_ago(5));
    repo
}

#[test]
fn one_reason_and_one_kind_of_warning_are_said_once_in_every_format() {
    let repo = ten_fresh_jobs();
    for format in ["text", "markdown", "html"] {
        let outcome = freshdog(&repo, &format!("--format {format}")).run();
        outcome.exits(3).says("a9 is 5 hours old").says("b (5 hours old)").says("w9.yml:2");
        for text in ["this run is offline", "without --offline", "minute 0"] {
            assert_eq!(outcome.stdout.matches(text).count(), 1, "{text}\n{outcome}");
        }
        assert!(format == "html" || outcome.stdout.lines().count() <= 30, "{outcome}");
    }
    let annotated = freshdog(&repo, "--format github").run();
    assert_eq!(annotated.stdout.matches("::error").count(), 1, "{annotated}");
    assert_eq!(freshdog(&repo, "-v").run().stdout.matches("minute 0").count(), 10);
    assert_eq!(freshdog(&repo, "").json().checks("workflow-state").len(), 10);
}

#[test]
fn the_page_opens_with_one_row_a_job() {
    let page = freshdog(&ten_fresh_jobs(), "--format html").run().stdout;
    let (top, rest) = page.split_once("</nav>").unwrap();
    assert_eq!((top.matches("href=\"#job-").count(), rest.matches("id=\"job-").count()), (10, 10));
}

#[test]
fn a_presence_line_that_the_watchdog_has_is_not_asked_for() {
    let repo = ten_fresh_jobs();
    let check = || freshdog(&repo, "--only secrets").run();
    check().says("secrets.KEY=${{");
    let step =
        "uses: acme/freshdog@v1\n        with: {present: \"secrets.KEY=${{ secrets.KEY != '' }}\"}";
    repo.workflow("watchdog.yml", &(WORKFLOW.split("run: ").next().unwrap().to_owned() + step));
    check().never_says("secrets.KEY=").says("watchdog.yml has the presence line");
}

#[test]
fn times_have_whole_seconds_in_json_and_in_metrics() {
    let repo = Repo::plain_folder();
    repo.write("a", r#"{"at": "2026-08-17T10:00:00.123Z"}"#);
    repo.manifest(
        "[[job]]\nname = 'a'\ntolerance = '1d'\noutputs = [{file = 'a', timestamp = '$.at'}]",
    );
    let json = freshdog(&repo, "--now 2026-08-17T15:00:00.5Z").json();
    json.rule("output-age")
        .has("last_change", "2026-08-17T10:00:00Z")
        .has("deadline", "2026-08-18T10:00:00Z");
    assert_eq!(json.json["now"], NOW);
    freshdog(&repo, "--format prometheus")
        .run()
        .says("last_change_timestamp_seconds{watched_job=\"a\",output=\"a\"} 1786960800\n")
        .says("freshdog_job_status{watched_job=\"a\",status=\"ok\"} 1\n");
}

#[test]
fn sarif_names_the_manifest_and_has_what_code_scanning_needs() {
    let (repo, _) = stale_jobs(&["a"], "");
    repo.write("site/jobs.toml", repo.read("watchdog.toml"));
    let sarif = freshdog(&repo, "-C site --manifest jobs.toml --job {b} --format sarif").run().json;
    let result = &sarif["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "site/jobs.toml");
    assert!(location["region"]["endLine"].is_u64() && location["region"]["endColumn"].is_u64());
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert!(result["message"]["text"].as_str().unwrap().contains("{{b}}"));
    let empty = freshdog(&repo, "audit --format sarif").run();
    assert_eq!(
        empty.says("NOT REVIEWABLE").json["runs"][0]["invocations"][0]["executionSuccessful"],
        true
    );
}
