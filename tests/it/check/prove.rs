//! `freshdog prove`.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::fixtures::*;
use crate::support::*;

fn job(job_keys: &str, output_keys: &str) -> Repo {
    let repo = Repo::new();
    repo.manifest(&daily(output_keys).replace("cadence", &format!("{job_keys}\ncadence")));
    repo.write("out", "old\n")
        .write("data/a", "old")
        .write("data/b", "old")
        .write(".gitignore", "*.log\n")
        .commit(days_ago(3));
    repo.set_mtime("out", days_ago(3));
    repo
}

fn prove(repo: &Repo, flags: &str, script: &str) -> Freshdog {
    freshdog(repo, &format!("prove job {flags} -- sh -c")).arg(script)
}

#[test]
fn done_needs_proof_and_each_healthy_twin_passes() {
    let cases = [
        ("path = 'out'", "echo done", "did not write it", "echo new > out"),
        ("path = 'out'", "echo old > out", "same bytes", "echo new > out"),
        ("path = 'out'", ": > out", "is empty", "echo new > out; git commit -qam x || true"),
        ("path = 'out'", "rm out", "does not exist", "echo new > out"),
        ("path = 'data'", "rm data/a", "unchanged", "echo new > data/c"),
        (
            "path = 'data'\neach = true",
            "echo new > data/a",
            "not in data/b",
            "echo new | tee data/a data/b",
        ),
        (
            "path = 'data'",
            "echo new > data/run.log",
            "git ignores data/run.log",
            "echo new | tee data/run.log data/a",
        ),
        ("path = 'out'\nformat = 'json'", "echo '<html>' > out", "HTML page", "echo {} > out"),
        (
            "path = 'out'\nignore_lines = '^#'",
            "echo '# now' >> out",
            "ignore_lines",
            "echo new >> out",
        ),
        (
            "path = 'out'\ntimestamp_regex = '.+'",
            "echo 2026-01-01 > out",
            "days old",
            "echo 2026-08-17 > out",
        ),
        ("file = 'db-*.log'", "true", "does not exist", "echo new > db-1.log"),
    ];
    for (keys, idle, cause, working) in cases {
        prove(&job("", keys), "", idle).run().exits(1).says(cause);
        prove(&job("", keys), "", working).run().exits(0);
    }
}

#[test]
fn allow_unchanged_accepts_a_rewrite_but_not_idleness() {
    let repo = job("", "path = 'out'");
    prove(&repo, "--allow-unchanged", "true").run().exits(1);
    prove(&repo, "--allow-unchanged", "echo old > out").run().exits(0);
}

#[test]
fn it_says_how_old_the_previous_output_is() {
    prove(&job("", "path = 'out'"), "", "true").run().says("the previous out is 3 days old");
    prove(&job("", "path = 'new'"), "", "true").run().says("this is the first");
}

#[test]
fn without_its_secrets_the_command_is_not_started() {
    let repo = job("secrets = ['KEY']\noptional_secrets = ['CHAT']", "path = 'out'");
    prove(&repo, "", "echo new > out")
        .env("KEY", " ")
        .run()
        .exits(1)
        .never_says("::error")
        .says("secret KEY is empty");
    assert_eq!(repo.read("out"), "old\n");
    prove(&repo, "-vv", "echo new > out")
        .env("KEY", "hunter2")
        .json()
        .exits(0)
        .never_says("hunter2");
}

#[test]
fn streams_and_failing_exit_codes_pass_through() {
    let repo = job("", "path = 'out'");
    repo.write("input", "from stdin\n");
    let mut run = prove(&repo, "", "cat; echo to stderr >&2; echo new > out; exit 7");
    let output = run
        .command()
        .stdin(std::fs::File::open(repo.path().join("input")).unwrap())
        .output()
        .unwrap();
    let outcome = Outcome::new("prove".to_owned(), &output);
    assert!(
        outcome.exits(7).stdout.starts_with("from stdin\n") && outcome.stderr.contains("to stderr"),
        "{outcome}"
    );
    prove(&repo, "", "kill -9 $$").run().exits(137);
    freshdog(&repo, "prove job -- no-such-program").run().exits(127).says("could not be started");
}

#[test]
fn a_signal_reaches_the_command() {
    let repo = job("", "path = 'out'");
    for signal in ["TERM", "INT", "USR1"] {
        let mut run = prove(
            &repo,
            "",
            &format!("trap 'kill $!; exit 42' {signal}; tail -f /dev/null & echo ready; wait"),
        );
        let mut child = run.command().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(child.wait().unwrap().code(), Some(42));
    }
}

#[test]
fn verify_must_pass_and_may_not_fix_the_work() {
    let cases = [
        ("grep -q new out", 0, "`verify` passed"),
        ("echo row 3 has no price >&2; exit 5", 1, "row 3 has no price"),
        ("echo mended > out", 1, "may not fix the work"),
        ("rm out", 1, "may not fix the work"),
    ];
    for (verify, code, words) in cases {
        prove(&job(&format!("verify = '{verify}'"), "path = 'out'"), "", "echo new > out")
            .json()
            .exits(code)
            .says(words);
    }
}

#[test]
fn check_never_runs_verify() {
    let repo = job("verify = 'touch ran'", "path = 'out'");
    freshdog(&repo, "check").run().exits(1);
    assert!(!repo.path().join("ran").exists());
}

#[test]
fn as_a_last_step_it_compares_with_the_commit_that_the_run_started_from() {
    let clone = job("", "path = 'out'").shallow_clone();
    let start = clone.head();
    let last_step = |flags: &str| {
        freshdog(&clone, &format!("prove job {flags}")).env("GITHUB_SHA", &start).run()
    };
    last_step("").exits(1).says("did not write it");
    last_step("--allow-unchanged").exits(1);
    clone.set_mtime("out", "2100-01-01");
    last_step("").exits(1).says("same bytes");
    last_step("--allow-unchanged").exits(0);
    clone.write("out", "new\n");
    last_step("").exits(0);
    clone.commit(NOW);
    last_step("").exits(0);
    last_step("--from 0000000").exits(3).says("lacks the commit");
}

#[test]
fn an_output_elsewhere_must_have_a_newer_clock() {
    let web = Web::new();
    let repo = job("", &format!("url = '{}'", web.url("/")));
    let flag = repo.path().join("deployed");
    web.route(move |_| {
        Some(Reply::ok("x").last_modified(hours_ago(if flag.exists() { 1 } else { 5 })))
    });
    prove(&repo, "", "true").online().run().exits(1).says("no newer than before");
    prove(&repo, "", "touch deployed").online().run().exits(0);
    prove(&repo, "", "true").run().exits(3);
}

#[test]
fn a_job_with_nothing_to_prove_is_not_reviewable() {
    let repo = Repo::new();
    repo.manifest("[[job]]\nname = 'job'\nworkflow = 'a.yml'");
    prove(&repo, "", "true").run().exits(3).says("no output and no `verify`");
}

#[test]
fn an_output_that_follows_must_change_only_once_it_is_behind() {
    let repo = job("", "path = 'out'\nfollows = 'data'");
    prove(&repo, "", "true").run().exits(0).says("1 job");
    for script in ["rm out", "echo new > data/a"] {
        prove(&repo, "", script).run().exits(1);
        repo.git(&["checkout", "."]);
    }
    repo.write("data/a", "new").commit(hours_ago(1));
    prove(&repo, "", "true").run().exits(1).says("did not write it");
    prove(&repo, "", "echo new > out").run().exits(0);
}

#[test]
fn a_deployment_of_the_jobs_own_commit_is_left_to_check() {
    let repo = job("", "path = 'out'\n[[job.outputs]]\ndeployment = 'site'\nfollows = 'out'");
    prove(&repo, "", "true").run().exits(1);
    prove(&repo, "", "echo new > out").run().exits(0);
}

#[test]
fn an_output_that_follows_may_not_lose_a_file_and_ignores_what_git_does() {
    let repo = job("", "path = 'site'\nfollows = 'data'");
    repo.write("data/b", "b")
        .write("site/a", "a")
        .write("site/b", "b")
        .write(".gitignore", "*.tmp\n");
    repo.commit(hours_ago(1)).write("data/x.tmp", "left over");
    prove(&repo, "", "true").run().exits(0);
    prove(&repo, "", "rm site/a").run().exits(1);
    repo.git(&["checkout", "."]);
    prove(&repo, "", "rm data/a site/a").run().exits(0);
}
