//! `run-work`: a green run that skipped or failed its work is no success.

use serde_json::json;

use super::fixtures::*;
use crate::support::*;

pub const EXIT_1: &str = "##[error]Process completed with exit code 1.";
const REFUSED: &str = "Traceback (most recent call last):\n  File \"PRIVATE.py\", line 9\nHTTPError: HTTP Error 401: Unauthorized";

/// A daily workflow with one job, `sync`, whose steps start on line 8.
pub fn flow(steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("      - {{{step}}}\n")).collect();
    SYNC.split("      - uses")
        .next()
        .unwrap()
        .trim_start()
        .replace("permissions:\n  contents: write\n", "")
        + &steps
}

/// A job without outputs. `job` gives its green run of so many days ago.
pub fn history(workflow: &str, days: i64, job: impl Fn(i64) -> Job) -> (Repo, GitHub) {
    let repo = Repo::new();
    repo.manifest(BY_RUNS).workflow("sync.yml", workflow).commit(days_ago(400));
    repo.write("README.md", "news").commit_by("octocat", hours_ago(1));
    let github = GitHub::hosting(&repo);
    (0..days).rev().for_each(|day| _ = github.repo().run("sync.yml", tick(day)).job(job(day)));
    (repo, github)
}

pub fn check((repo, github): &(Repo, GitHub)) -> Outcome {
    freshdog(repo, "").github(github).json()
}

fn backup(says: &str) -> Job {
    Job::new("sync").step("Set up job", "success").script("Backup", "./backup.sh", &[]).prints(says)
}

const BACKUP: &str = "name: Backup, run: ./backup.sh";

fn gated(condition: &str) -> String {
    flow(&["name: Probe, id: p, run: ./probe.sh", &format!("{BACKUP}, if: \"{condition}\"")])
}

fn probed(has_run: bool) -> Job {
    Job::new("sync")
        .step("Probe", "success")
        .step("Backup", if has_run { "success" } else { "skipped" })
}

#[test]
fn work_that_is_always_skipped_is_broken_and_its_condition_is_the_cause() {
    for condition in
        ["steps.p.outputs.go == 'yes'", "github.ref == 'refs/heads/master'", "vars.ON == 'true'"]
    {
        let outcome = check(&history(&gated(condition), 25, |_| probed(false)));
        let found =
            outcome.exits(1).rule("run-work").is("broken").has("line", 9).has("cause", true);
        assert!(
            found.says(condition).says("tolerance = ")["link"]
                .as_str()
                .unwrap()
                .ends_with("#step:2:1")
        );
        outcome.job("sync").has("stopped", "skipped");
        check(&history(&gated(condition), 25, |_| probed(true)))
            .exits(0)
            .says("no output was checked");
    }
}

#[test]
fn work_behind_a_gate_may_rest() {
    let workflow = gated("steps.p.outputs.go == 'yes'");
    let weekly = history(&workflow, 25, |day| probed(day % 7 == 5));
    check(&weekly)
        .exits(0)
        .rule("run-work")
        .is("warning")
        .says("such a pause before")
        .says("tolerance = \"14d\"");
    weekly.0.manifest(&format!("{BY_RUNS}tolerance = '14d'"));
    check(&weekly).exits(0).rule("run-work").is("ok");

    let stopped = history(&workflow, 25, |day| probed(day >= 10));
    check(&stopped).exits(1).rule("output-age").says("10 days ago");

    let young = history(&workflow, 25, |_| probed(false));
    young.0.manifest(&format!("{BY_RUNS}tolerance = '90d'"));
    check(&young).exits(0).rule("run-work").is("warning");
}

#[test]
fn init_lets_gated_work_rest() {
    let fixture = history(&gated("steps.p.outputs.go == 'yes'"), 25, |_| probed(false));
    fixture.0.delete("watchdog.toml");
    freshdog(&fixture.0, "init").run().exits(0);
    assert!(fixture.0.read("watchdog.toml").contains("tolerance = \"90d\""));
    freshdog(&fixture.0, "--only outputs,runs").github(&fixture.1).run().exits(0);
}

#[test]
fn a_skip_that_is_part_of_a_healthy_run_is_not_reported() {
    let skipped = |name: &str| Job::new("sync").step(name, "skipped");
    let cases = [
        ("name: Compile, run: make, if: steps.c.outputs.cache-hit != 'true'", skipped("Compile")),
        (
            "name: Weekly, run: ./weekly, if: github.event.schedule == '1 1 * * 1'",
            skipped("Weekly"),
        ),
        ("name: Other way, run: ./other, if: vars.OTHER == 'true'", skipped("Other way")),
        ("name: Tell, run: ./tell, if: failure()", skipped("Tell")),
    ];
    for (step, job) in cases {
        let workflow = flow(&[step, BACKUP]).replace("jobs:", "    - cron: 1 1 * * 1\njobs:");
        let outcome = check(&history(&workflow, 9, |_| job.clone().step("Backup", "success")));
        outcome.exits(0).rule("run-work").is("ok");
    }
}

#[test]
fn a_failure_under_continue_on_error_is_a_warning_and_then_broken() {
    let workflow = flow(&[&format!("{BACKUP}, continue-on-error: true")]);
    for (days, code, status) in [(1, 0, "warning"), (8, 1, "broken")] {
        let outcome =
            check(&history(&workflow, 25, |day| backup(if day < days { EXIT_1 } else { "" })));
        outcome.exits(code).rule("run-work").is(status).via("run-log").says("`Backup` failed");
        if code == 1 {
            outcome.rule("output-age").says("8 days ago");
        }
    }
}

#[test]
fn a_tolerated_failure_that_may_be_meant_is_at_most_a_warning() {
    let failing = |name: &str, script: &str| backup("").script(name, script, &[]).prints(EXIT_1);
    let cases = [
        (vec!["name: Notify chat, run: ./notify.sh"], failing("Notify chat", "./notify.sh"), "ok"),
        (vec!["name: Lint, run: ./lint"], failing("Lint", "./lint"), "warning"),
        (
            vec![
                "name: Send, id: s, run: ./send",
                "name: Again, run: ./again, if: steps.s.outcome == 'failure'",
            ],
            failing("Send", "./send").script("Again", "./again", &[]),
            "warning",
        ),
    ];
    for (steps, job, status) in cases {
        let tolerated = format!("{}, continue-on-error: true", steps[0]);
        let workflow = flow(&[&[BACKUP, &tolerated], &steps[1..]].concat());
        check(&history(&workflow, 9, |_| job.clone())).exits(0).rule("run-work").is(status);
    }
}

#[test]
fn a_job_that_fails_inside_a_green_run_is_broken() {
    let workflow = flow(&[BACKUP]).replace("    steps:", "    continue-on-error: true\n    steps:");
    let failed = Job::new("sync").conclusion("failure").step("Backup", "failure");
    check(&history(&workflow, 9, |_| failed.clone()))
        .exits(1)
        .rule("run-work")
        .says("the job `sync` failed");
}

#[test]
fn a_fresh_output_keeps_a_tolerated_failure_a_warning() {
    let workflow = SYNC.replace("> data.json", "> data.json\n        continue-on-error: true");
    let job = Job::new("sync").script("Fetch", "python fetch.py > data.json", &[]).prints(EXIT_1);
    let fixture = history(&workflow, 9, |_| job.clone());
    fixture.0.manifest(SYNC_JOB).write("data.json", "{}").commit(during(0));
    check(&fixture).exits(0).rule("run-work").is("warning");
}

#[test]
fn a_programs_words_count_only_if_they_are_new() {
    let workflow = flow(&[BACKUP]);
    let fixture = history(&workflow, 60, |day| backup(if day < 40 { REFUSED } else { "done" }));
    let outcome = freshdog(&fixture.0, "-vv --issues on").github(&fixture.1).json();
    outcome.exits(1).never_says("PRIVATE").rule("run-work").is("broken").says("401");
    outcome.rule("output-age").has("last_change", stamp(tick(40)));
    assert!(fixture.1.downloads().len() < 20);

    // Once the last good log has expired, nothing shows that the job has recovered.
    fixture.1.repo().runs.drain(..20);
    let outcome = freshdog(&fixture.0, "--issues on").github(&fixture.1).json();
    outcome.exits(0).rule("run-work").is("warning");
    assert_eq!(fixture.1.open_issues().len(), 1);
}

#[test]
fn words_that_are_no_trouble_do_not_count() {
    let went_on = format!("HTTP Error 403: Forbidden\n{}", "saved an item\n".repeat(20));
    for says in [
        "error: 503\n3 items, 0 errors",
        "HTTP 429 Too Many Requests\nretrying in 5 s\nsaved",
        "attempt 1/3 failed: HTTP 401 Unauthorized\nsaved",
        "  ✓ answers 401 Unauthorized without a token",
        "+ echo 'API_KEY is not set, skipping'",
        "SLACK_TOKEN is not set, skipping the notification",
        "HTTP Error 403: Forbidden\n199 of 200 sites saved",
        "Release notes:\n- Fix 401 Unauthorized on token refresh",
        "Release notes:\n- fix(auth): 401 Unauthorized on token refresh",
        "@@ -1 +1 @@\n-example.com,403 Forbidden",
        &went_on,
        EXIT_1,
    ] {
        let outcome =
            check(&history(&flow(&[BACKUP]), 9, |day| backup(if day < 5 { says } else { "" })));
        outcome.exits(0).rule("run-work").is("ok");
    }
}

#[test]
fn any_known_words_are_a_cause_once_the_output_is_stale() {
    let says = format!("Could not resolve host: example\n{}", "going on\n".repeat(20));
    let job = Job::new("sync").script("Fetch", "python fetch.py > data.json", &[]).prints(&says);
    let fixture = history(SYNC, 9, |_| job.clone());
    fixture.0.manifest(SYNC_JOB).write("data.json", "{}").commit(during(8));
    let outcome = check(&fixture);
    outcome.exits(1).rule("run-work").has("cause", true).says("could not reach a server");
    outcome.never_says("may be quiet");
}

#[test]
fn a_log_that_is_gone_is_a_note_and_steps_that_are_gone_are_unverifiable() {
    let fixture = history(&flow(&[BACKUP]), 9, |_| backup(""));
    for (status, code, words) in
        [(410, 0, "only its steps"), (403, 0, "actions: read"), (500, 3, "500")]
    {
        fixture.1.heal();
        fixture.1.on("GET", "/logs").status(status);
        check(&fixture).exits(code).says(words);
    }
    check(&history(&flow(&[BACKUP]), 9, |_| Job::new("sync"))).exits(3).says("lists no steps");
}

#[test]
fn an_annotation_shows_a_tolerated_failure_when_the_log_cannot() {
    let workflow = flow(&[&format!("{BACKUP}, continue-on-error: true")]);
    let fixture =
        history(&workflow, 9, |_| backup("").annotation("Process completed with exit code 1."));
    fixture.1.on("GET", "/logs").status(403);
    check(&fixture).exits(1).rule("run-work").is("broken");
}

#[test]
fn of_a_large_matrix_only_a_few_logs_are_read() {
    let workflow = flow(&[&format!("{BACKUP}, continue-on-error: true")]);
    for (failing, status) in [(0, "ok"), (1, "warning"), (100, "broken")] {
        let fixture = history(&workflow, 0, |_| backup(""));
        for day in (0..4).rev() {
            let leg = |number: usize| Job {
                name: format!("sync ({number})"),
                ..backup(if number < failing { EXIT_1 } else { "" })
            };
            fixture.1.repo().run("sync.yml", tick(day)).jobs = (0..100).map(leg).collect();
        }
        check(&fixture).rule("run-work").is(status);
        assert!(fixture.1.downloads().len() <= if failing == 100 { 12 } else { 3 });
    }
}

#[test]
fn a_red_run_says_why_it_ended() {
    let cancelled = || Job::new("sync").conclusion("cancelled");
    let failed = |says: &str| {
        let mut job = backup(says).conclusion("failure");
        job.steps[1].1 = "failure".to_owned();
        job
    };
    let cases = [
        (
            cancelled().annotation("The job has exceeded the maximum execution time of 30m0s"),
            "time limit",
        ),
        (
            cancelled()
                .annotation("Canceling since a higher priority waiting request for x exists"),
            "concurrency",
        ),
        (
            cancelled().annotation(
                "The job has exceeded the maximum execution time while awaiting a runner",
            ),
            "no runner",
        ),
        (
            Job::new("sync")
                .conclusion("failure")
                .annotation("The job was not started because payments failed"),
            "billing",
        ),
        (failed(REFUSED), "credential refused"),
        (failed("OSError: No space left on device"), "filled the disk"),
    ];
    for (job, words) in cases {
        let fixture =
            history(&flow(&[BACKUP]), 9, |day| if day < 5 { job.clone() } else { backup("") });
        let conclusion = job.conclusion.clone().unwrap();
        fixture.1.repo().runs[4..].iter_mut().for_each(|run| _ = run.conclusion(&conclusion));
        check(&fixture).exits(1).rule("run-work").has("cause", true).says(words);
    }
}

#[test]
fn a_run_that_hangs_or_never_starts_is_named() {
    let fixture = history(&flow(&[BACKUP]), 9, |_| backup(""));
    fixture.1.repo().runs[3].unfinished("in_progress");
    fixture.1.repo().runs[4..].iter_mut().for_each(|run| _ = run.conclusion("cancelled"));
    check(&fixture).exits(1).rule("run-work").has("cause", true).says("has hung, and blocks");

    fixture.1.repo().runs.truncate(3);
    fixture.1.repo().run("BuildFailed", tick(0)).conclusion("startup_failure");
    check(&fixture).exits(1).rule("run-work").has("cause", true).says("failed at startup");
}

#[test]
fn the_commit_after_which_delivery_stopped_is_named() {
    let (repo, github) = synced(SYNC, 9);
    let mut commits = Vec::new();
    for (file, at) in [("notes", days_ago(9)), ("fetch.py", days_ago(9)), ("fetch.py", days_ago(3))]
    {
        commits.push(repo.write(file, stamp(at)).commit_by("octocat", at).head());
    }
    repo.write("README.md", "later").commit_by("octocat", hours_ago(1));
    (0..9).rev().for_each(|day| _ = github.repo().run("sync.yml", tick(day)));
    for clone in [repo.shallow_clone(), repo] {
        let outcome = freshdog(&clone, "").github(&github).json();
        outcome.exits(1).rule("suspect-change").has("subject", &commits[1][..7]).says("fetch.py");
        outcome.job("sync").has("causes", json!(["suspect-change"]));
    }
}

#[test]
fn a_static_warning_is_no_cause_of_a_job_that_never_started() {
    let (repo, github) = synced(&SYNC.replace("> data.json", "| tee data.json"), 9);
    freshdog(&repo, "").github(&github).json().exits(1).rule("swallowed-error").has("cause", false);
}

#[test]
fn a_renamed_step_is_still_seen_to_be_skipped() {
    let renamed = gated("vars.ON == 'true'").replace("name: Backup", "name: Back it up");
    check(&history(&renamed, 9, |_| probed(false))).exits(1);
}

#[test]
fn work_that_runs_now_and_then_is_judged_by_the_runs_that_try_it() {
    let workflow =
        gated("steps.p.outputs.go").replace("./backup.sh", "./backup.sh, continue-on-error: true");
    for (failing, code, status) in [(0, 0, "ok"), (2, 0, "warning"), (20, 1, "broken")] {
        let fixture = history(&workflow, 25, |day| match day % 3 {
            1 => Job::new("sync")
                .step("Probe", "success")
                .script("Backup", "./backup.sh", &[])
                .prints(if day < failing { EXIT_1 } else { "" }),
            _ => probed(false),
        });
        fixture.0.manifest(&format!("{BY_RUNS}tolerance = '14d'"));
        check(&fixture).exits(code).rule("run-work").is(status);
    }
}

#[test]
fn a_notice_does_not_excuse_a_failure_and_an_unused_second_try_is_no_skip() {
    let first = format!("{BACKUP}, id: b, continue-on-error: true");
    let told = flow(&[&first, "name: Tell, run: 'echo ${{ steps.b.outcome }}'"]);
    check(&history(&told, 9, |_| backup(EXIT_1).step("Tell", "success"))).exits(1);
    let retried = flow(&[&first, "name: Again, run: ./again, if: steps.b.outcome == 'failure'"]);
    check(&history(&retried, 9, |_| backup("").step("Again", "skipped")))
        .exits(0)
        .rule("run-work")
        .is("ok");
}

#[test]
fn an_optional_variable_may_switch_work_off_and_a_waiver_may_name_a_step() {
    let fixture = history(&gated("vars.ON != ''"), 9, |_| probed(false));
    let waiver = "[[waive]]\njob = 'sync'\nrule = 'run-work'\nsubject = 'Backup'\nuntil = 2027-01-01\nreason = 'off'";
    for (keys, code) in [("", 1), ("optional_variables = ['ON']", 0), (waiver, 0)] {
        fixture.0.manifest(&format!("{BY_RUNS}{keys}"));
        freshdog(&fixture.0, "--only outputs,runs").github(&fixture.1).json().exits(code);
    }
}

#[test]
fn at_most_five_causes_are_shown_without_v() {
    let (repo, github) = synced(SYNC, 9);
    repo.manifest(&format!("{SYNC_JOB}secrets = ['A', 'B', 'C', 'D', 'E', 'F', 'G']"));
    let causes = |flags: &str| {
        let outcome = freshdog(&repo, flags).github(&github).settings_token().run();
        (outcome.stdout.matches("  cause  ").count(), outcome.stdout.contains("3 more causes"))
    };
    assert_eq!([causes(""), causes("-v")], [(5, true), (8, false)]);
}

#[test]
fn a_fallback_that_waits_for_a_steps_own_word_of_failure_is_no_skip() {
    for test in [
        "failed == 'true'",
        "ok != 'true'",
        "status == 'error'",
        "failed == 'true' || inputs.force",
        "failed == 'true' && (github.event_name == 'schedule' || inputs.retry)",
        "failed == 'true' && !(inputs.dry)",
        "failed == 'true' || github.event_name == 'workflow_dispatch'",
        "status == 'failed' || steps.b.outputs.status == 'timeout'",
    ] {
        let again = format!("name: Again, run: ./again, if: steps.b.outputs.{test}");
        let workflow = flow(&[&format!("{BACKUP}, id: b"), &again]);
        let outcome = check(&history(&workflow, 25, |_| backup("").step("Again", "skipped")));
        outcome.exits(0).rule("run-work").is("ok");
    }
    for test in ["!(P.failed == 'true')", "P.status == 'ok' || P.status == 'error'"] {
        let workflow = gated(&test.replace("P.", "steps.p.outputs."));
        check(&history(&workflow, 25, |_| probed(false))).exits(1);
    }
}

#[test]
fn a_dry_run_does_not_stand_in_for_the_work() {
    let workflow = flow(&[
        &format!("{BACKUP}, if: vars.LIVE == 'true'"),
        "name: Try, run: ./backup.sh --dry-run, if: vars.LIVE != 'true'",
    ]);
    for (live, dry, code) in [("skipped", "success", 1), ("success", "skipped", 0)] {
        let job = Job::new("sync").step("Backup", live).step("Try", dry);
        check(&history(&workflow, 9, |_| job.clone())).exits(code);
    }
}

#[test]
fn steps_that_have_moved_are_paired_by_their_names() {
    let tell = "name: Tell, run: ./tell, if: failure()";
    let job = Job::new("sync").step("Backup", "success").step("Tell", "skipped");
    check(&history(&flow(&[tell, BACKUP]), 9, |_| job.clone())).exits(0);
}

#[test]
fn a_failed_delivery_is_not_excused_by_another_kind_or_by_an_empty_commit() {
    let upload = "aws s3 cp a s3://b/a";
    let first = format!("name: Send, run: '{upload}', continue-on-error: true");
    for (script, then, says) in [
        ("git push origin :nightly", "gh release create nightly", ""),
        ("git commit -am data", "git push", ""),
        ("git tag nightly && git push origin nightly", "gh release upload nightly a.zip", ""),
        (upload, upload, ""),
        ("git push", "git tag -f latest HEAD; git push origin HEAD", ""),
        ("./save.py", "true", "HTTP 429\nfetched 300 rows\nnothing to commit\n"),
    ] {
        let tolerated = format!("name: Try, run: '{script}', continue-on-error: true");
        let workflow = flow(&[BACKUP, &tolerated, &format!("name: Then, run: '{then}'")]);
        let job = backup("").script("Try", script, &[]).prints(&format!("{says}{EXIT_1}"));
        check(&history(&workflow, 9, |_| job.clone().script("Then", then, &[]))).exits(0);
    }
    for (script, then) in [
        ("git push", upload),
        ("git push", "git tag v1 && git push origin v1"),
        ("git push", "git push origin --tags"),
        ("git push", "git tag -f v1; git push origin tag +v1"),
        (upload, "scp log.txt host:log.txt"),
    ] {
        let tolerated = format!("name: Try, run: '{script}', continue-on-error: true");
        let workflow = flow(&[BACKUP, &tolerated, &format!("name: Then, run: '{then}'")]);
        let job = backup("").script("Try", script, &[]).prints(EXIT_1);
        check(&history(&workflow, 9, |_| job.clone().script("Then", then, &[]))).exits(1);
    }
    let mirror = format!("name: Then, run: '{upload}', env: {{AWS_PROFILE: mirror}}");
    let job = backup("").script("Send", upload, &[]).prints(EXIT_1).script("Then", upload, &[]);
    check(&history(&flow(&[BACKUP, &first, &mirror]), 9, |_| job.clone())).exits(1);
    let workflow = flow(&[&first, "name: Save, run: git push"]);
    for says in ["", "HTTP 403 Forbidden\nnothing to commit\n"] {
        let job = Job::new("sync").script("Send", upload, &[]).prints(&format!("{says}{EXIT_1}"));
        let job = job.script("Save", "git push", &[]);
        check(&history(&workflow, 9, |_| job.clone())).exits(1).rule("run-work").is("broken");
    }
}

#[test]
fn an_unread_list_of_steps_of_the_run_that_last_tried_the_work_is_unverifiable() {
    let workflow =
        gated("steps.p.outputs.go").replace("./backup.sh", "./backup.sh, continue-on-error: true");
    let tried = Job::new("sync").step("Probe", "success").script("Backup", "./backup.sh", &[]);
    let fixture = history(&workflow, 9, |day| if day == 1 { tried.clone() } else { probed(false) });
    check(&fixture).exits(0);
    let id = fixture.1.repo().runs[7].id;
    fixture.1.on("GET", &format!("/runs/{id}/jobs")).status(500);
    check(&fixture).exits(3).says("500");
}

#[test]
fn an_optional_secret_excuses_only_the_work_that_it_guards() {
    let workflow = flow(&[
        &format!("{BACKUP}, if: env.KEY != ''"),
        "name: Mirror, run: ./mirror, if: env.EXTRA != ''",
    ]);
    let env = "    env: {KEY: '${{ secrets.KEY }}', EXTRA: '${{ secrets.EXTRA }}'}\n    steps:";
    for (backup, code) in [("success", 0), ("skipped", 1)] {
        let job = Job::new("sync").step("Backup", backup).step("Mirror", "skipped");
        let fixture = history(&workflow.replace("    steps:", env), 9, |_| job.clone());
        fixture.0.manifest(&format!("{BY_RUNS}optional_secrets = ['EXTRA']"));
        freshdog(&fixture.0, "--only outputs,runs").github(&fixture.1).json().exits(code);
    }
}

#[test]
fn an_error_in_a_list_of_results_counts() {
    let says = |age: i64| if age < 8 { "- prices: 401 Unauthorized" } else { "done" };
    check(&history(&flow(&[BACKUP]), 25, |age| backup(says(age)))).exits(1);
}
