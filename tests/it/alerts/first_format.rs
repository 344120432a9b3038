//! Issues and logbooks outlive releases. Those in `first_format/` were written by the first one.

use super::{alerting, stale_jobs};
use crate::support::*;

#[test]
fn its_issue_is_kept_up_without_a_comment_and_closed_on_recovery() {
    let (repo, github) = stale_jobs(&["a"], "");
    github.repo().open_issue("Renamed", days_ago(2)).body(include_str!("first_format/job.md"));
    alerting(&repo, &github).run().exits(1);
    let issue = github.only_issue();
    assert!(issue.body.contains("9 days old") && issue.comments.is_empty(), "{issue:#?}");
    repo.write("a.txt", "new").commit(hours_ago(1));
    alerting(&repo, &github).run().exits(0);
    assert!(!github.only_issue().is_open());
}

#[test]
fn its_logbook_shows_a_gap_and_is_only_added_to() {
    let (repo, _) = stale_jobs(&["a"], "");
    let old = include_str!("first_format/logbook.jsonl");
    repo.write("book", old);
    let outcome = freshdog(&repo, "--logbook book").now(days_ago(-9)).json();
    outcome.rule("watchdog-gap").is("warning").says("10 days");
    let line = r#"{"version":1,"now":"2026-08-26T15:00:00Z","verdict":"failing","stale":1,"broken":0,"unverifiable":0}"#;
    assert_eq!(repo.read("book"), format!("{old}{line}\n"));
}
