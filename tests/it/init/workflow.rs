//! The watchdog's own workflow.

use std::path::Path;
use std::process::Command;

use super::rig::*;
use crate::support::*;

pub const WATCHDOG: &str = ".github/workflows/watchdog.yml";

pub fn needing(secret: &str) -> String {
    with_steps(
        DAILY,
        &format!(
            "      - run: ./fetch\n        env:\n          KEY: ${{{{ secrets.{secret} }}}}\n"
        ),
    )
}

fn initialised(workflow: &str, arguments: &str) -> Repo {
    let repo = Past::with(&[("job.yml", workflow)]).repo();
    freshdog(&repo, arguments).run().exits(0);
    repo
}

#[test]
fn it_passes_a_strict_audit_and_has_a_presence_line_for_each_secret() {
    let repo = initialised(&needing("API_KEY"), "init");
    assert!(repo.read(WATCHDOG).contains("secrets.API_KEY=${{ secrets.API_KEY != '' }}\n"));
    freshdog(&repo, &format!("audit --strict {WATCHDOG}")).json().exits(0).lacks("top-of-hour");
    freshdog(&repo, "check").json().lacks("coverage");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_passes_actionlint() {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/ci-tools/conda/bin");
    let repo = initialised(&needing("API_KEY"), "init --manifest jobs.toml");
    let linted =
        Command::new(tools.join("actionlint")).arg(WATCHDOG).current_dir(repo.path()).output();
    Outcome::new("actionlint".to_owned(), &linted.unwrap()).exits(0);
}

#[test]
fn it_may_read_pull_requests_only_where_a_job_opens_them() {
    assert!(!initialised(&needing("A"), "init").read(WATCHDOG).contains("pull-requests"));
    let proposing = with_steps(DAILY, "      - uses: peter-evans/create-pull-request@v7\n");
    assert!(initialised(&proposing, "init").read(WATCHDOG).contains("pull-requests: read"));
}

#[test]
fn it_runs_often_enough_for_an_hourly_job() {
    assert!(
        initialised(&scheduled("7 * * * *", "./ping"), "init")
            .read(WATCHDOG)
            .contains(" */6 * * *")
    );
}

#[test]
fn the_action_is_a_marked_placeholder_unless_it_is_given() {
    let repo = Past::daily().repo();
    freshdog(&repo, "init").run().exits(0).says("replace OWNER/freshdog@COMMIT");
    freshdog(&repo, "init --force --action acme/freshdog@v1").run().exits(0).never_says("OWNER");
    freshdog(&repo, "init --force").run().exits(0).never_says("OWNER");
    assert!(repo.read(WATCHDOG).contains("      - uses: acme/freshdog@v1\n"));
    freshdog(&repo, "init --force --action").arg("a/freshdog@v1\n- run: x").run().exits(2);
}

#[test]
fn another_workflow_of_that_name_is_watched_and_never_replaced() {
    let repo = Past::with(&[("watchdog.yml", &needing("A"))]).repo();
    freshdog(&repo, "init --force").run().exits(0).says(".github/workflows/freshdog.yml");
    assert_eq!(repo.read(WATCHDOG), needing("A"));
    freshdog(&repo, "init --force").run().exits(0);
    assert_eq!(repo.read("watchdog.toml").matches("[[job]]").count(), 1);
}
