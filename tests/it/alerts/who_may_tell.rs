//! When issues are on, and which runs may only create.

use super::{alerting, stale_jobs};
use crate::support::*;

#[test]
fn auto_is_on_only_in_actions_on_the_default_branch_with_the_real_clock() {
    let cases = [
        (true, "schedule", "refs/heads/main", true, 1),
        (true, "workflow_dispatch", "refs/heads/main", true, 1),
        (true, "push", "refs/heads/feature", true, 0),
        (true, "pull_request_target", "refs/heads/main", true, 0),
        (true, "schedule", "refs/heads/main", false, 0),
        (false, "schedule", "refs/heads/main", true, 0),
    ];
    for (in_actions, event, reference, has_real_clock, issues) in cases {
        // An output that never existed is stale on any day.
        let (repo, github) = stale_jobs(&["a"], "");
        repo.delete("a.txt").commit(days_ago(1));
        let run = freshdog(&repo, "").github(&github).env("GITHUB_ACTIONS", in_actions.to_string());
        let run = run.env("GITHUB_EVENT_NAME", event).env("GITHUB_REF", reference);
        let outcome = if has_real_clock { run.with_real_clock() } else { run }.json();
        assert_eq!(
            (github.issues().len(), outcome.exits(1).checks("alert").len()),
            (issues, issues),
            "{event} {reference}"
        );
    }
}

#[test]
fn a_run_that_saw_only_part_of_the_truth_may_only_create() {
    let (repo, github) = stale_jobs(&["a", "b"], "");
    let run = |flags: &str| freshdog(&repo, &format!("--issues on {flags}")).github(&github).run();
    run("--only outputs").exits(1);
    assert_eq!(github.open_issues().len(), 2);
    repo.write("a.txt", "new").write("b.txt", "new").commit(hours_ago(1));
    github.forget_requests();
    run("--only outputs").exits(0);
    repo.branch("feature");
    run("").exits(0);
    assert!(github.writes().is_empty());
    repo.switch("main");
    run("--job a").exits(0);
    assert_eq!(super::titles(&github), ["freshdog: b is failing"]);
}

#[test]
fn an_alarm_that_foreseeably_cannot_be_delivered_is_unverifiable() {
    let (repo, github) = stale_jobs(&["a"], "");
    repo.write("a.txt", "new").commit(hours_ago(1));
    alerting(&repo, &github).token(Token::Anonymous).json().exits(3).rule("alert").says("no token");
    freshdog(&repo, "--issues on").json().exits(3).rule("alert").says("offline");
    github.repo().has_issues = false;
    alerting(&repo, &github).json().exits(3).rule("alert").says("Issues disabled");
}

#[test]
fn a_run_on_the_default_branch_that_checked_another_out_closes_nothing() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run().exits(1);
    repo.branch("feature").write("a.txt", "new").commit(hours_ago(1));
    alerting(&repo, &github).in_actions("watchdog.yml").run().exits(0);
    assert!(github.only_issue().is_open());
}
