//! Outputs that land on GitHub: releases, artifacts, pull requests and issues.

use super::fixtures::*;
use crate::support::*;

#[test]
fn a_draft_is_no_release() {
    let (_, github, check) = hosted("release = 'data-*'");
    github.repo().release("data-2", hours_ago(1)).draft();
    github.repo().release("v1", hours_ago(1));
    check().exits(1).says("only a draft");
    github.repo().release("data-1", days_ago(9));
    check().exits(1).says("data-1 is 9 days old").says("draft");
    github.repo().release("data-3", hours_ago(2));
    for number in 0..120 {
        github.repo().release(&format!("v{number}"), hours_ago(1));
    }
    check().exits(0);
}

#[test]
fn an_asset_has_its_own_clock_and_content() {
    let (_, github, check) = hosted("release = 'nightly'\nasset = '*.json'\nformat = 'json'");
    github.repo().release("nightly", days_ago(90)).asset("notes.txt", "x", hours_ago(1));
    check().exits(1).says("has no asset *.json");
    github.repo().releases[0].asset("a.json", "<html>", hours_ago(2));
    check().exits(1).says("HTML page");
    github.repo().releases[0].asset("b.json", "{}", hours_ago(1));
    check().exits(0);
    assert!(github.downloads().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn an_artifact_counts_only_from_the_default_branch_of_this_repository() {
    let (_, github, check) = hosted("artifact = 'report'");
    github.repo().artifact("report", hours_ago(1)).in_fork();
    github.repo().artifact("report", hours_ago(1)).branch("feature");
    github.repo().artifact("report", hours_ago(1)).expired();
    check().exits(1).says("from a fork or another branch");
    github.repo().artifact("report", days_ago(9));
    check().exits(1).says("9 days old").says("from a fork or another branch");
    github.repo().artifact("report", hours_ago(5));
    check().exits(0);
}

#[test]
fn a_pull_request_is_fresh_when_opened_or_pushed_to_but_not_when_commented_on() {
    let (repo, github, check) = hosted("pull_request = 'bot/*'");
    github.repo().open_pull("bot/evil", &[], hours_ago(1)).in_fork();
    check().exits(1).says("never opened");
    repo.branch("bot/update").write("x", "1").commit(days_ago(9)).switch("main");
    github.repo().open_pull("bot/update", &["x"], days_ago(9)).updated(hours_ago(1));
    check().exits(1).says("9 days old");
    repo.switch("bot/update").write("x", "2").commit(hours_ago(2)).switch("main");
    check().exits(0);
}

#[test]
fn an_issue_counts_by_its_label() {
    let (_, github, check) = hosted("issue = 'daily report'");
    github.repo().open_issue("Report", days_ago(9)).label("daily report").updated(hours_ago(1));
    github.repo().open_pull("x", &[], hours_ago(1)).label("daily report");
    github.repo().open_issue("Other", hours_ago(1));
    check().exits(1).says("9 days old");
    github
        .repo()
        .open_issue("Report", hours_ago(3))
        .label("daily report")
        .close("completed", hours_ago(2));
    check().exits(0);
}
